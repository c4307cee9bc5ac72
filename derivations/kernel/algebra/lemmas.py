"""Instances of the standard inequalities, for the sums, means and norms that a claim writes down.

The normal form multiplies (x − m)² out, and so loses what these lemmas need. They are read off the
sides as written. Each instance is a form that is not negative, and its premises are checked here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import sympy

from derivations.kernel import matrices, nodes
from derivations.kernel.algebra.averages import Average, log_sum_bound
from derivations.kernel.algebra.integrals import is_smooth
from derivations.kernel.algebra.letters import definiteness
from derivations.kernel.algebra.moments import covariance
from derivations.kernel.algebra.powers import absolute, power, settle
from derivations.kernel.algebra.ring import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, Scalar, free_in
from derivations.kernel.algebra.signs import is_within
from derivations.kernel.algebra.traces import trace
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
    Range,
    bound,
    range_of,
    slope,
    substitute,
    unknown,
)
from derivations.kernel.algebra.words import Matrix, identity, product, transpose
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.trees import contains, evaluated, parts_of, replaced

_RANGED = (sympy.Sum, sympy.Integral, nodes.Total)
_AVERAGES = (*_RANGED, nodes.Expectation)
_MAX_PARTS = 10


@dataclass(frozen=True)
class _Written:
    """An average as it was written, and the translator for what stands under it."""

    average: Average
    body: sympy.Expr
    under: Translator

    def moves(self, expr: sympy.Basic) -> bool:
        return any(map(self.average.moves, self.under(expr).atoms))


def lemmas_for(translate: Translator, *sides: sympy.Expr, depth: int = 1) -> list[Scalar]:
    translate = translate.under({}, learns=False)
    parts = list(dict.fromkeys(part for side in sides for part in _outer_parts(side)))
    written = [found for part in parts if (found := _opened(translate, part)) is not None]
    nested = (part for part in parts if isinstance(part, sympy.Sum) and _is_nested(part))
    outermost = filter(None, (_opened(translate, part, is_deep=False) for part in nested))
    families = [
        *(rule(one) for one in written for rule in (_termwise, _jensen, _norms, _markov)),
        *(_cauchy_schwarz(*pair) for pair in combinations(written, 2)),
        *(_wider(*pair) for pair in permutations(written, 2)),
        *(_of_each_term(one, depth - 1) for one in (*written, *outermost) if depth),
        _variances(translate, parts),
        _extremes(translate, parts),
        _inner_products(translate, parts),
    ]
    lemmas: list[Scalar] = []
    for family in families:
        with suppress(Undefined, Unsupported):
            lemmas.extend(family)
    return [lemma for lemma in dict.fromkeys(lemmas) if lemma]


def _outer_parts(expr: sympy.Basic) -> Iterator[sympy.Basic]:
    """The parts that stand under no operator that binds a variable."""
    yield expr
    if not isinstance(expr, (*_AVERAGES, sympy.Product, nodes.Binder, nodes.Derivative)):
        for part in expr.args:
            yield from _outer_parts(part)


def _is_nested(total: sympy.Sum) -> bool:
    return len(total.limits) > 1 or isinstance(total.function, _RANGED)


def _opened(translate: Translator, expr: Any, *, is_deep: bool = True) -> _Written | None:
    if not isinstance(expr, _AVERAGES) or not expr.is_commutative:
        return None
    if isinstance(expr, nodes.Expectation):
        return None if expr.args[1:] else _Written(Average(()), evaluated(expr.args[0]), translate)
    variables: tuple[Any, ...] = ()
    while isinstance(expr, _RANGED) and (is_deep or not variables):
        taken = frozenset(variables) | free_in(tuple(translate.values.values()))
        variable, translate, expr, _ = translate.opened(expr, taken)
        variables = (variable, *variables)
    average = Average(variables)
    return _Written(average, evaluated(expr), translate) if average.keeps_signs else None


def _of_each_term(written: _Written, depth: int) -> Iterator[Scalar]:
    """A lemma about the averages inside each term holds of their weighted sum."""
    under = written.under
    for term in sympy.Add.make_args(written.body):
        factors = sympy.Mul.make_args(term)
        inner = [factor for factor in factors if contains(factor, *_AVERAGES)]
        weight = under.ring.product(under.scalar(own) for own in factors if own not in inner)
        weight = -weight if is_within(weight, NONPOSITIVE) else weight
        if inner and is_within(weight, NONNEGATIVE):
            lemmas = lemmas_for(under, *inner, depth=depth)
            yield from (written.average(weight * lemma) for lemma in lemmas)


def _termwise(written: _Written) -> Iterator[Scalar]:
    """An average has the sign of its terms; and the log-sum inequality, which gives KL ≥ 0."""
    average, body = written.average, written.under.scalar(written.body)
    for signed in (body, -body):
        if is_within(signed, NONNEGATIVE):
            yield average(signed)
        if (least := log_sum_bound(average, signed)) is not None:
            yield average(signed) - least


def _jensen(written: _Written) -> Iterator[Scalar]:
    """Σ w φ(g) ≥ W φ(Σ w g / W), for a convex φ, weights w ≥ 0 and W = Σ w > 0."""
    average, under = written.average, written.under
    slot = sympy.Dummy("t", real=True)
    for term in sympy.Add.make_args(written.body):
        inner = [part for part in _outer_parts(term) if _is_number(part) and written.moves(part)]
        for argument in list(dict.fromkeys(inner))[:_MAX_PARTS]:
            function, weight = sympy.S.One, under.ring.one
            for factor in sympy.Mul.make_args(term):
                slotted = _with_slot(factor, argument, slot)
                rest = under.under({slot: under.ring.one + under.scalar(sympy.pi)})
                if slotted != factor and not any(map(average.moves, rest(slotted).atoms)):
                    function *= evaluated(slotted)
                else:
                    weight *= under.scalar(factor)
            weight = -weight if is_within(weight, NONPOSITIVE) else weight
            if function in (1, slot) or not is_within(weight, NONNEGATIVE):
                continue
            value = under.scalar(argument)
            if (bend := _curvature(under, function, slot, value)) and is_within(
                mass := average(weight), POSITIVE
            ):
                mean = average(weight * value) / mass
                at_each, at_mean = (
                    under.under({slot: at}).scalar(function) for at in (value, mean)
                )
                yield (average(weight * at_each) - mass * at_mean) * bend


def _is_number(part: sympy.Basic) -> bool:
    return (
        isinstance(part, sympy.Expr)
        and bool(part.is_commutative)
        and not isinstance(part, sympy.IndexedBase)
    )


def _with_slot(expr: sympy.Expr, argument: sympy.Expr, slot: sympy.Symbol) -> sympy.Expr:
    """Nothing is replaced under an inner average, where the same text means something else."""
    inner = {
        part: part
        for part in parts_of(expr)
        if isinstance(part, (*_AVERAGES, nodes.Variance, nodes.Covariance, sympy.Product))
    }
    return replaced(expr, {**inner, argument: slot})


def _curvature(under: Translator, function: sympy.Expr, slot: sympy.Symbol, value: Scalar) -> int:
    """1 if the function is convex wherever `value` may lie, −1 if it is concave, and else 0."""
    ring = under.ring
    span = Range(INTEGRAL, ring.zero if is_within(value, NONNEGATIVE) else None)
    variable = bound(ring, span, value.free)
    at = under.under({slot: variable.value}).scalar
    if isinstance(function, sympy.Abs | sympy.Max | sympy.Min):
        pieces = [at(piece) for piece in function.args]
        is_linear = all(
            is_smooth(p, variable) and not slope(slope(p, variable), variable) for p in pieces
        )
        return is_linear * (-1 if isinstance(function, sympy.Min) else 1)
    # At zero the function must be the limit of its values, which a jump is not.
    if contains(function, nodes.Indicator, sympy.Piecewise, sympy.sign, sympy.KroneckerDelta):
        return 0
    if not is_smooth(form := at(function), variable):
        return 0
    bend = settle(slope(slope(form, variable), variable))
    return is_within(bend, NONNEGATIVE) - is_within(bend, NONPOSITIVE)


def _norms(written: _Written) -> Iterator[Scalar]:
    """Jensen's inequality for a norm, ‖Σ w g‖ ≤ Σ w ‖g‖, and for its square."""
    average, under = written.average, written.under
    for square in (part for part in _outer_parts(written.body) if isinstance(part, matrices.Inner)):
        vector = under.matrix(square.args[0].args_cnc()[1][-1])
        if (size := under.scalar(square)) != _square_of(vector) or not written.moves(square):
            continue
        half = under.ring.one / 2
        for is_squared, norm in ((True, size), (False, power(size, half))):
            weight = settle(under.scalar(written.body) / norm)
            if is_within(weight, NONNEGATIVE) and not set(weight.atoms) & set(norm.atoms):
                whole, each = _square_of(average(vector * weight)), average(weight * norm)
                yield each * average(weight) - whole if is_squared else each - power(whole, half)


def _square_of(vector: Matrix) -> Scalar:
    return trace(transpose(vector) @ vector)


def _markov(written: _Written) -> Iterator[Scalar]:
    """[u ≥ c] ≤ (u/c)ᵏ for c > 0: Markov's inequality if k = 1 and u ≥ 0, Chebyshev's if k = 2."""
    average, under = written.average, written.under
    for factor in sympy.Mul.make_args(written.body):
        condition = factor.args[0] if isinstance(factor, nodes.Indicator) else None
        if not isinstance(condition, sympy.Gt | sympy.Ge | sympy.Lt | sympy.Le):
            continue
        weight = under.scalar(written.body / factor)
        large, small = under.scalar(condition.gts), under.scalar(condition.lts)
        if not is_within(weight, NONNEGATIVE):
            continue
        reached = under.scalar(factor)
        for value, level, event in ((large, small, reached), (small, large, -reached + 1)):
            if is_within(level, POSITIVE):
                for bound_ in (value / level, (value / level) ** 2):
                    if is_within(bound_, NONNEGATIVE):
                        yield average(weight * (bound_ - event))


def _cauchy_schwarz(first: _Written, second: _Written) -> Iterator[Scalar]:
    """(Σ c)² ≤ Σ a · Σ b, where a, b ≥ 0 and c² = ab."""
    if (average := first.average) != second.average:
        return
    a, b = (written.under.scalar(written.body) for written in (first, second))
    if not (a and b and is_within(a, NONNEGATIVE) and is_within(b, NONNEGATIVE)):
        return
    number, factors = (a * b).factors()
    if all(count % 2 == 0 for _, count in factors):
        root = a.ring.product(factor ** (count // 2) for factor, count in factors)
        for middle in (root, absolute(root)):
            yield average(a) * average(b) - average(middle) ** 2 * number
        if number == 1:  # The square of the difference of the two roots, and of their sum.
            yield from (average(a + b + root * way) for way in (2, -2))


def _wider(wide: _Written, narrow: _Written) -> Iterator[Scalar]:
    """What lies between a range and one inside it has the sign of its terms."""
    if len(wide.average.variables) != 1 or len(narrow.average.variables) != 1:
        return
    [variable], [other] = wide.average.variables, narrow.average.variables
    outer, inner, ring = range_of(variable), range_of(other), variable.ring
    if outer == inner or outer.measure != inner.measure or outer.measure not in (SUM, INTEGRAL):
        return
    step, body, rims = int(outer.measure == SUM), wide.under.scalar(wide.body), []
    for far, near, way in ((outer.low, inner.low, 1), (outer.high, inner.high, -1)):
        if far == near:
            continue
        if near is None or (far is not None and not is_within((near - far) * way, NONNEGATIVE)):
            return
        low, high = (far, near - step * way)[::way]
        rim = bound(ring, Range(outer.measure, low, high), body.free)
        rims.append(substitute(body, {variable: rim.value}))
    for way in (1, -1):
        if all(is_within(rim * way, NONNEGATIVE) for rim in rims):
            within = narrow.average(substitute(body, {variable: other.value}))
            yield (wide.average(body) - within) * way


def _extremes(translate: Translator, parts: list[sympy.Basic]) -> Iterator[Scalar]:
    """A maximum is taken somewhere, and is no less than the value where another is taken.

    Over all numbers, it is also no less than the value at any letter.
    """
    found = [part for part in parts if isinstance(part, nodes.Extremum) and not part.is_location]
    found = [part for part in found if part.variable.is_commutative][:_MAX_PARTS]
    letters = [part for part in parts if part.is_Symbol][:_MAX_PARTS]

    def lead(extreme: nodes.Extremum, place: Scalar) -> Scalar:
        value = translate.under({extreme.variable: place}).scalar(extreme.body)
        return (translate.scalar(extreme) - value) * (1 if extreme.is_greatest else -1)

    def domain(extreme: nodes.Extremum) -> Range:
        return range_of(translate.opened(extreme)[0])

    for extreme in found:
        place = unknown(translate.ring, translate.ring.zero)
        yield -lead(extreme, place)
        yield from (lead(other, place) for other in found if domain(other) == domain(extreme))
        is_free = domain(extreme).sign == ANY and not extreme.variable.is_integer
        if is_free and not extreme.args[3].name:
            yield from (lead(extreme, translate.scalar(letter)) for letter in letters)


def _variances(translate: Translator, parts: list[sympy.Basic]) -> Iterator[Scalar]:
    """Var X ≥ 0, and Cov(X, Y)² ≤ Var X · Var Y."""
    bodies = [
        translate.scalar(body)
        for part in parts
        if isinstance(part, nodes.Variance | nodes.Covariance)
        and part.is_commutative
        and not part.given
        for body in part.operands
    ]
    bodies = list(dict.fromkeys(bodies))[:_MAX_PARTS]
    yield from (covariance(body, body) for body in bodies)
    for x, y in combinations(bodies, 2):
        yield covariance(x, x) * covariance(y, y) - covariance(x, y) ** 2
        yield from (covariance(own, own) for own in (x - y, x + y))


def _inner_products(translate: Translator, parts: list[sympy.Basic]) -> Iterator[Scalar]:
    """xᵀMx ≥ 0 for a semidefinite M, and Cauchy–Schwarz, which gives the triangle inequality."""
    by_metric: dict[Matrix, list[Matrix]] = {}
    for part in parts:
        if isinstance(part, matrices.Inner | matrices.Trace) and part.args[0].is_Mul:
            chain = [translate.matrix(factor) for factor in part.args[0].args_cnc()[1]]
            for cut in range(1, len(chain) // 2 + 1):
                vector = product(chain[-cut].shape[0], chain[-cut:])
                if transpose(product(chain[0].shape[0], chain[:cut])) == vector:
                    middle = chain[cut:-cut]
                    metric = (
                        product(vector.shape[0], middle) if middle else identity(vector.shape[0])
                    )
                    if definiteness(metric) != ANY:
                        by_metric.setdefault(metric, []).append(vector)
    for metric, vectors in by_metric.items():

        def dot(x: Matrix, y: Matrix, metric: Matrix = metric) -> Scalar:
            return trace(transpose(x) @ metric @ y)

        yield from (dot(x, x) for x in vectors)
        for x, y in combinations(vectors[:_MAX_PARTS], 2):
            if x.shape == y.shape:
                yield dot(x, x) * dot(y, y) - dot(x, y) ** 2
                yield from (dot(x, x) + dot(y, y) + dot(x, y) * way for way in (2, -2))
