"""An expression, compiled to a function of the point."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import sympy
from flint import acb, fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import analysis, extrema, numbers, probability, ranges
from derivations.kernel.points.numbers import OutsideDomain, ball, finite, sign, whole
from derivations.kernel.points.probability import Compiled
from derivations.kernel.points.special import CONSTANTS, FUNCTIONS, dimension
from derivations.kernel.points.world import World
from derivations.kernel.trees import (
    arguments,
    evaluated,
    head,
    interned,
    leaves,
    parts_of,
    rebuilt,
    substitute,
)

_COMPARISONS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}
_COSTLY = (
    matrices.Determinant,
    matrices.Inverse,
    matrices.MatrixRoot,
    sympy.gamma,
    sympy.polygamma,
)


@lru_cache(maxsize=8192)
def compiled(expr: Any, moving: Any = None) -> Compiled:
    """With the variable of an integral as `moving`, what is free of it is worked out once."""
    if expr.is_Rational:
        number = fmpq(expr.p, expr.q)
        return lambda _: number
    if moving is not None and moving not in leaves(expr):
        return _steady(compiled(expr))
    if expr in CONSTANTS:
        return lambda _: CONSTANTS[expr]()
    if isinstance(expr, sympy.Symbol | matrices.MatrixSymbol):
        return _symbol(interned(expr))
    if isinstance(expr, sympy.Indexed | matrices.Member):
        leaf, indices = interned(head(expr)), [compiled(index) for index in arguments(expr)]
        if len(indices) == 1:
            [only] = indices
            return lambda world: world.read(leaf, (_index(only(world)),))
        return lambda world: world.read(leaf, tuple([_index(at(world)) for at in indices]))
    if expr.is_Add or expr.is_Mul:
        return _chain(expr, moving)
    if expr.is_Pow:
        return _power(expr, moving)
    if isinstance(expr, sympy.KroneckerDelta):
        is_on = _condition(sympy.Eq(*expr.args[:2], evaluate=False))
        return lambda world: _indicator(world, is_on, expr)
    if type(expr) in FUNCTIONS:
        applied = _applied(FUNCTIONS[type(expr)], [compiled(arg, moving) for arg in expr.args])
        return _remembered(expr, applied) if type(expr) in _COSTLY and moving is None else applied
    if isinstance(expr, sympy.Sum | sympy.Product | sympy.Integral):
        return _remembered(expr, ranges.compiled_range(expr, compiled))
    if isinstance(expr, nodes.Rounded):
        written = compiled(expr.args[0])
        return lambda world: world.bound.get(expr) if expr in world.bound else written(world)
    if isinstance(expr, nodes.Node):
        return _remembered(expr, _node(expr))
    if isinstance(expr, AppliedUndef):
        parts = [compiled(arg) for arg in expr.args]
        return lambda w: probability.unknown_function(w, expr.name, [part(w) for part in parts])
    if isinstance(expr, sympy.log) and len(expr.args) == 1:
        return _logarithm(expr.args[0], moving)
    if isinstance(expr, sympy.Piecewise):
        return _piecewise(expr)
    if isinstance(expr, sympy.logic.boolalg.Boolean):
        return _condition(expr)
    raise Unsupported("an infinite value" if expr.is_infinite else type(expr).__name__)


def _symbol(leaf: Any) -> Compiled:
    def evaluate(world: World) -> Any:
        value = world.bound.get(leaf) if world.bound else None
        return world.read(leaf) if value is None else value

    return evaluate


def _applied(function: Callable[..., Any], parts: list[Compiled]) -> Compiled:
    if len(parts) == 1:
        [argument] = parts
        return lambda world: function(argument(world))
    return lambda world: function(*[part(world) for part in parts])


def _steady(function: Compiled) -> Compiled:
    def evaluate(world: World) -> Any:
        if (value := world.steady.get(function)) is None:
            value = world.steady[function] = function(world)
        return value

    return evaluate


def _remembered(expr: sympy.Expr, function: Compiled) -> Compiled:
    """A sum or a mean inside another is worked out once for each value of its own indices."""
    free = leaves(expr)
    places = {leaf: at for at, leaf in enumerate(free)}
    is_mean = isinstance(expr, nodes.Moment) and not expr.given

    def evaluate(world: World) -> Any:
        known = world.known
        if known is None or world.derivative_depth:
            return function(world)
        indices: list[int] = []
        for name, value in world.bound.items():
            if (place := places.get(name)) is not None:
                if type(value) is not fmpq or (index := int(value)) != value:
                    return function(world)
                indices += place, index
        if world.outcomes is not None and not is_mean and not free.isdisjoint(world.random):
            known = world.known_at_outcome
        if (found := known.get(key := (function, *indices))) is None:
            found = known[key] = function(world)
        return found

    return evaluate


def indices_at(world: World, name: sympy.Expr) -> tuple[Any, ...]:
    return tuple(_index(compiled(index)(world)) for index in arguments(name))


def _index(value: Any) -> int | fmpq:
    if not isinstance(value, fmpq):
        raise Undefined("an index that is not exact")
    # Hashing an fmpq costs many times what the rest of a look-up does.
    whole_part = int(value)
    return whole_part if value == whole_part else value


def _chain(expr: sympy.Expr, moving: Any) -> Compiled:
    args = expr.args
    if moving is not None and expr.is_commutative:
        steady = [arg for arg in args if moving not in leaves(arg)]
        if len(steady) > 1:
            others = (arg for arg in args if moving in leaves(arg))
            args = (*others, expr.func(*steady, evaluate=False))
    first, *rest = (compiled(arg, moving) for arg in args)
    if expr.is_commutative:
        combine = operator.add if expr.is_Add else operator.mul
    else:
        combine = numbers.add if expr.is_Add else numbers.multiply

    def evaluate(world: World) -> Any:
        result = first(world)
        for part in rest:
            result = combine(result, part(world))
        return result

    def evaluate_sum(world: World) -> Any:
        if world.finest is None:
            result = first(world)
            for part in rest:
                result = combine(result, part(world))
            return result
        terms = [first(world), *(part(world) for part in rest)]
        cells = (cell for term in terms for cell in numbers.entries(term))
        sizes = [ball(cell).abs_lower() for cell in cells if numbers.excludes_zero(cell)]
        world.finest = min([world.finest, *sizes])
        return reduce(combine, terms)

    return evaluate_sum if expr.is_Add else evaluate


def _power(expr: sympy.Pow, moving: Any) -> Compiled:
    base, exponent = (compiled(arg, moving) for arg in expr.args)
    scope = {leaf for leaf in leaves(expr.exp) if leaf.is_integer is not True}
    if expr.is_commutative and expr.exp.is_Integer:
        fixed = int(expr.exp)
        return lambda world: numbers.whole_power(base(world), fixed)

    def evaluate(world: World) -> Any:
        value, count = base(world), exponent(world)
        if isinstance(value, numbers.MATRICES):
            times = whole(count)
            value = numbers.inverse(value) if times < 0 else value
            return value ** (times and dimension(fmpq(abs(times))))
        # A negative base has no real power, even where a real exponent happens to be whole.
        is_allowed = scope <= world.integers or isinstance(value, acb) or not value < 0
        if isinstance(count, fmpq) and count.q == 1 and is_allowed:
            return numbers.whole_power(value, int(count.p))
        if isinstance(value, acb) or (side := sign(value)) > 0:
            return numbers.positive_power(value, count)
        if side < 0:
            raise OutsideDomain(sympy.Gt(expr.base, 0, evaluate=False))
        if sign(count) > 0:
            return fmpq(0)
        raise Undefined("a power of zero")

    return evaluate


def _logarithm(argument: sympy.Expr, moving: Any) -> Compiled:
    inner = compiled(argument, moving)

    def evaluate(world: World) -> Any:
        value = inner(world)
        if sign(value) < 0:
            raise OutsideDomain(sympy.Gt(argument, 0, evaluate=False))
        return fmpq(0) if isinstance(value, fmpq) and value == 1 else finite(ball(value).log())

    return evaluate


def _condition(expr: Any) -> Compiled:
    if expr.is_Relational:
        left, right, compare = compiled(expr.lhs), compiled(expr.rhs), _COMPARISONS[expr.rel_op]
        return lambda world: compare(sign(left(world) - right(world)), 0)
    if isinstance(expr, sympy.And | sympy.Or):
        parts, join = (
            [compiled(arg) for arg in expr.args],
            all if isinstance(expr, sympy.And) else any,
        )
        return lambda world: join(part(world) for part in parts)
    if isinstance(expr, sympy.Not):
        negated = compiled(expr.args[0])
        return lambda world: not negated(world)
    if expr in (sympy.true, sympy.false):
        return lambda _: bool(expr)
    raise Unsupported(type(expr).__name__)


def _piecewise(expr: sympy.Piecewise) -> Compiled:
    cases = [(compiled(value), compiled(condition)) for value, condition in expr.args]

    def evaluate(world: World) -> Any:
        for value, condition in cases:
            if condition(world):
                return value(world)
        raise Undefined("no case applies")

    return evaluate


def shape_at(world: World, expr: sympy.Expr) -> tuple[int, int]:
    rows, columns = (dimension(compiled(own)(world)) for own in matrices.shape(expr))
    return rows, columns


def _node(expr: Any) -> Compiled:
    if isinstance(expr, nodes.Density):
        return _density(expr)
    if isinstance(expr, matrices.Block):
        return _block(expr)
    if isinstance(expr, nodes.Moment):
        return _moment(expr)
    if isinstance(expr, matrices.Applied):
        parts = [compiled(argument) for argument in arguments(expr)]
        return lambda world: probability.unknown_matrix(
            world, head(expr), shape_at(world, expr), [part(world) for part in parts]
        )
    body = compiled(expr.args[0])
    match expr:
        case nodes.Extremum():
            return lambda world: _extremum(world, body, expr)
        case nodes.Indicator():
            return lambda world: _indicator(world, body, expr)
        case nodes.Total():
            name = interned(expr.variable)
            return lambda world: _total(world, body, name, expr.args[2])
        case nodes.At():
            value = compiled(expr.args[2])
            return lambda world: _at(world, body, value, expr)
        case nodes.Limit():
            is_whole = expr.variable.is_integer or expr.variable in _counted(expr.body)
            return lambda world: _limit(world, body, is_whole, *expr.args[1:])
        case nodes.Derivative():
            return lambda world: _derivative(world, body, expr)
    raise Unsupported(type(expr).__name__)


def _at(world: World, body: Compiled, value: Compiled, expr: nodes.At) -> Any:
    place = value(world)
    try:
        return world.at(body, expr.variable, place)
    except OutsideDomain as error:
        condition = error.condition
        subject = substitute(evaluated(condition.args[0]), {expr.variable: expr.args[2]})
        raise OutsideDomain(rebuilt(condition, (subject, sympy.S.Zero))) from None


def _indicator(world: World, condition: Compiled, expr: sympy.Expr) -> fmpq:
    holds = condition(world)
    world.switches.add((expr, holds))
    return fmpq(int(holds))


def _moment(expr: nodes.Moment) -> Compiled:
    left, right = compiled(expr.operands[0]), compiled(expr.operands[-1])
    events = [item for item in expr.given if not isinstance(item, sympy.Expr)]
    variables = [compiled(item) for item in expr.given if item not in events]
    conditions = [compiled(event) for event in events]
    matched = [leaves(p) for event in events for p in parts_of(event) if isinstance(p, sympy.Eq)]

    def evaluate(world: World) -> Any:
        if any(not (names & world.random.keys()) <= world.integers for names in matched):
            raise Unsupported("a mean given one value of a real variable")
        if any(leaves(item).isdisjoint(world.random) for item in expr.given):
            raise Unsupported("a mean given what is not random")
        values = [variable(world) for variable in variables]

        def is_given(inner: World) -> bool:
            pairs = zip(variables, values, strict=True)
            return all(condition(inner) for condition in conditions) and all(
                numbers.is_same(variable(inner), value) for variable, value in pairs
            )

        given = is_given if expr.given else None
        if isinstance(expr, nodes.Expectation):
            return probability.expectation(world, left, given)
        return probability.covariance(world, left, right, given)

    return evaluate


def _extremum(world: World, body: Compiled, expr: nodes.Extremum) -> Any:
    name, domain, way = expr.variable, expr.args[3], -1 if expr.is_greatest else 1
    shape = None if name.is_commutative else shape_at(world, name)

    def height(place: Any) -> Any:
        return numbers.real(world.at(body, name, place)) * way

    if domain.name:
        place = extrema.least_of(height, probability.members(world, domain, shape))
    elif name.assumptions0.keys() & {"positive", "negative", "integer"} or (
        shape and name.structure != "general"
    ):
        raise Unsupported("a minimum over these values")
    else:
        place = extrema.vertex(height, shape)
    return place if expr.is_location else height(place) * way


def _density(expr: nodes.Density) -> Compiled:
    law = str(expr.args[0])
    of, given = ({str(name): compiled(value) for name, value in side} for side in expr.args[1:])
    if not of.keys().isdisjoint(given):
        raise Unsupported("a variable on both sides of a density's bar")

    def evaluate(world: World) -> Any:
        below = {name: value(world) for name, value in given.items()}
        above = {name: value(world) for name, value in of.items()} | below
        return probability.joint_density(world, law, above) / probability.joint_density(
            world, law, below
        )

    return evaluate


def _block(expr: matrices.Block) -> Compiled:
    cells = [[compiled(cell) for cell in row] for row in expr.args]
    sizes = [[compiled(size) for size in own] for own in matrices.block_sizes(expr)]

    def evaluate(world: World) -> Any:
        rows, columns = (
            [(at, k) for at, size in enumerate(own) for k in range(dimension(size(world)))]
            for own in sizes
        )
        values = [[cell(world) for cell in row] for row in cells]

        def cell(i: int, j: int) -> Any:
            value = values[rows[i][0]][columns[j][0]]
            return (
                value[rows[i][1], columns[j][1]] if isinstance(value, numbers.MATRICES) else value
            )

        return numbers.table(len(rows), len(columns), cell)

    return evaluate


def _total(world: World, body: Compiled, variable: sympy.Expr, space: sympy.Basic) -> Any:
    shape = None if variable.is_commutative else shape_at(world, variable)
    members = probability.members(world, space, shape)
    return reduce(numbers.add, world.each(body, variable, members))


def _counted(body: sympy.Expr) -> set[Any]:
    """The leaves that only whole numbers can stand for: ends of sums, indices, powers of −1."""
    found: list[sympy.Basic] = []
    for part in parts_of(body):
        if isinstance(part, sympy.Sum | sympy.Product):
            found += [end for limit in part.limits for end in limit[1:]]
        elif isinstance(part, sympy.Indexed):
            found += part.indices
        elif part.is_Pow and part.base.is_negative:
            found.append(part.exp)
    return set().union(*map(leaves, found))


def _limit(
    world: World, body: Compiled, is_whole: bool, variable: Any, point: Any, side: Any
) -> Any:
    target = None if point.is_infinite else compiled(point)(world)
    sides = [1 if point > 0 else -1] if target is None else [int(side)] if side else [1, -1]
    with world.changed(finest=None):
        found = [
            analysis.limit(lambda x: world.at(body, variable, x), target, own, is_whole)
            for own in sides
        ]
    if not numbers.is_same(found[0], found[-1]):
        raise numbers.Unsettled("a limit whose two sides differ")
    return found[0]


def _derivative(world: World, body: Compiled, expr: nodes.Derivative) -> Any:
    named = expr.args[1]
    variable = named.args[0] if isinstance(named, matrices.Entry) else named
    kinds = sympy.Symbol | sympy.Indexed | matrices.MatrixSymbol | matrices.Member
    if not isinstance(variable, kinds) or head(variable) in world.random:
        raise Unsupported("a derivative in this variable")
    here, depth = compiled(variable)(world), world.derivative_depth

    def moved(value: Any) -> Any:
        if not arguments(variable):
            return world.at(body, variable, value)
        cell = world.cell(head(variable), indices_at(world, variable))
        world.cells[cell] = value
        try:
            return body(world)
        finally:
            world.cells[cell] = here

    def along(direction: Any) -> Any:
        with world.changed(derivative_depth=depth + 1, finest=None):
            return analysis.derivative(
                lambda step: moved(numbers.add(here, numbers.multiply(direction, step))), depth
            )

    if variable.is_commutative:
        return along(fmpq(1))
    leaf, size = head(variable), numbers.size(here)

    def in_entry(i: int, j: int) -> Any:
        unit = numbers.table(*size, lambda a, b: fmpq(int((a, b) == (i, j))))
        return along((unit + unit.transpose()) / 2 if leaf.is_symmetric else unit)

    if leaf.structure != "general" and (named is not variable or not leaf.is_symmetric):
        raise Unsupported("a derivative in a matrix whose entries are tied")
    if named is not variable:
        compiled(named)(world)  # This raises if there is no such entry.
        return in_entry(*(whole(compiled(index)(world)) - 1 for index in named.args[1:]))
    if expr.args[0].is_commutative:
        return numbers.table(*size, in_entry)
    columns = [numbers.entries(in_entry(j, 0)) for j in range(size[0])]
    return numbers.table(len(columns[0]), size[0], lambda i, j: columns[j][i])
