"""Walking and rewriting expressions without capturing a bound variable."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Indexed,
    IndexedBase,
    Integral,
    Mul,
    Pow,
    Product,
    Sum,
    Symbol,
    Tuple,
    exp,
    log,
)
from sympy.core.function import AppliedUndef

from derivations.kernel.claim import Definition, LimitExceeded
from derivations.kernel.facts import Every
from derivations.kernel.matrices import Applied, MatrixSymbol, Member
from derivations.kernel.nodes import At, Binder, Derivative

RANGED = (Sum, Product, Integral)
_ARITHMETIC = (Add, Mul, Pow, exp, log)
MAX_UNFOLDED_NODES = 50_000


@lru_cache(maxsize=8192)
def interned(leaf: Basic) -> Basic:
    """One object for equal leaves. Comparing two in SymPy costs many times a look-up."""
    return leaf


@lru_cache(maxsize=8192)
def leaves(expr: Basic) -> frozenset[Basic]:
    """The free symbols, matrix symbols, sequence bases and unknown functions (as classes)."""
    match expr:
        case Symbol() | IndexedBase():
            return frozenset([interned(expr)])
        case MatrixSymbol():
            return frozenset([interned(expr)]) | leaves(expr.args[1]) | leaves(expr.args[2])
        case Sum() | Product() | Integral():
            found = leaves(expr.function)
            for variable, *ends in expr.limits:
                found = (found - {variable} if ends else found | {variable}).union(
                    *map(leaves, ends)
                )
            return found
        case Binder():
            return (leaves(expr.body) - {expr.variable}).union(*map(leaves, expr.args[2:]))
        case Every():
            return leaves(expr.args[1]) - set(expr.args[0])
        case AppliedUndef():
            return frozenset([expr.func]).union(*map(leaves, expr.args))
    return frozenset().union(*map(leaves, expr.args))


@lru_cache(maxsize=8192)
def node_types(expr: Basic) -> frozenset[type]:
    return frozenset([type(expr)]).union(*map(node_types, expr.args))


@lru_cache(maxsize=512)
def parts_of(expr: Basic) -> tuple[Basic, ...]:
    """Every distinct subexpression, in a fixed order."""
    seen: dict[Basic, None] = {}
    pending = [expr]
    while pending:
        count, part = len(seen), pending.pop()
        seen[part] = None
        if len(seen) > count:
            pending += part.args
    return tuple(seen)


def parts_like(expr: Basic, *kinds: type) -> list[Basic]:
    """The distinct subexpressions of exactly these types."""
    return (
        [part for part in parts_of(expr) if type(part) in kinds] if contains(expr, *kinds) else []
    )


def contains(expr: Basic, *kinds: type) -> bool:
    return not node_types(expr).isdisjoint(kinds)


@lru_cache(maxsize=4096)
def evaluated(expr: Expr) -> Expr:
    """An expression that was kept as written, in the form that SymPy's arithmetic expects.

    That arithmetic is wrong on other forms: it multiplies some unevaluated powers out to 1.
    """
    if isinstance(expr, _ARITHMETIC):
        return expr.func(*map(evaluated, expr.args))
    return expr


def replaced(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """Like `xreplace`, but safe on expressions that were kept as written."""
    if expr in values:
        return values[expr]
    args = tuple(replaced(arg, values) for arg in expr.args)
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return rebuilt(expr, args)


def rebuilt(expr: Basic, args: tuple[Basic, ...]) -> Basic:
    """`expr` with other arguments, and still as written."""
    if expr.is_Relational:
        return expr.func(*args, evaluate=False)
    if isinstance(expr, _ARITHMETIC):
        return (
            expr.func(*args, evaluate=False)
            if expr.is_commutative
            else expr.func(*map(evaluated, args))
        )
    return expr.func(*args)


def head(name: Basic) -> Basic:
    """The leaf that a name such as `f(t)` or `x[n]` is built on."""
    if isinstance(name, AppliedUndef):
        return name.func
    return name.args[0] if isinstance(name, Indexed | Member | Applied) else name


def arguments(name: Basic) -> tuple[Expr, ...]:
    if isinstance(name, AppliedUndef):
        return tuple(name.args)
    return tuple(name.args[1:]) if isinstance(name, Indexed | Member | Applied) else ()


@lru_cache(maxsize=1024)
def outermost(expr: Sum | Product | Integral) -> tuple[Expr, Tuple]:
    """The body and the range of the outermost operator, which SymPy stores last."""
    *inner, outer = expr.limits
    return (expr.func(expr.function, *inner) if inner else expr.function), outer


def substitute(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """Replace free symbols, matrix symbols and sequence bases, all at once."""
    values = {name: value for name, value in values.items() if name in leaves(expr)}
    if not values:
        return expr
    if expr in values:
        return values[expr]
    match expr:
        case Sum() | Product() | Integral():
            body, (variable, *ends) = outermost(expr)
            if not ends and variable in values:
                return _after(expr, variable, values)
            body, variable = _under(body, variable, values)
            return expr.func(body, (variable, *(substitute(end, values) for end in ends)))
        case Binder():
            rest = (substitute(arg, values) for arg in expr.args[2:])
            return expr.func(*_under(expr.body, expr.variable, values), *rest)
        case Every():
            names, statement = expr.args
            fresh = {name: _fresh(name) for name in names}
            return Every(tuple(fresh.values()), substitute(statement, {**values, **fresh}))
        case Derivative() if head(expr.args[1]) in values:
            return _after(expr, head(expr.args[1]), values)
        case Derivative() if isinstance(expr.args[1], Symbol | MatrixSymbol):
            body, variable = _under(expr.args[0], expr.args[1], values)
            derivative = Derivative(body, variable)
            if variable == expr.args[1]:
                return derivative
            return At(derivative, variable, expr.args[1])
    return expr.func(*(substitute(arg, values) for arg in expr.args))


def _fresh(variable: Basic) -> Basic:
    if isinstance(variable, MatrixSymbol):
        name = variable.args[0]
        return MatrixSymbol(name.func(f"{name}{Dummy().dummy_index}"), *variable.args[1:])
    return Dummy(variable.name, **variable.assumptions0)


def _under(body: Basic, variable: Basic, values: Mapping[Basic, Basic]) -> tuple[Basic, Basic]:
    inner = {name: value for name, value in values.items() if name != variable}
    if any(variable in leaves(value) for value in inner.values()):
        inner[variable] = _fresh(variable)
    return substitute(body, inner), inner.get(variable, variable)


def _after(expr: Basic, variable: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """Put in a value for the variable of a derivative, once the derivative is taken."""
    body, renamed = _under(expr, variable, values) if len(values) > 1 else (expr, variable)
    return At(body, renamed, values[variable])


def unfold(expr: Basic, definitions: Iterable[Definition]) -> Basic:
    """Replace every defined name by its value, until none is left.

    A name means its value where it stands: with `r = x[n] - m`, the `n` in `Sum(r, (n, 1, N))`
    is the sum's. Raises `LimitExceeded` if definitions run in a circle or grow without bound.
    """
    by_head: dict[Basic, list[Definition]] = {}
    for definition in definitions:
        by_head.setdefault(head(definition.name), []).append(definition)
    return _Unfolding(by_head).walk(expr, frozenset(), ()) if by_head else expr


class _Unfolding:
    def __init__(self, by_head: dict[Basic, list[Definition]]) -> None:
        self.by_head = by_head
        self.budget = MAX_UNFOLDED_NODES

    def walk(self, expr: Basic, bound: frozenset[Basic], trail: tuple[Definition, ...]) -> Basic:
        self.budget -= 1
        if self.budget < 0:
            raise LimitExceeded(f"definitions that unfold to over {MAX_UNFOLDED_NODES} terms")
        if (leaves(expr) - bound).isdisjoint(self.by_head):
            return expr
        match expr:
            case Sum() | Product() | Integral():
                body, (variable, *ends) = outermost(expr)
                limits = (variable, *(self.walk(end, bound, trail) for end in ends))
                return expr.func(self.walk(body, bound | {variable}, trail), limits)
            case Binder():
                body = self.walk(expr.body, bound | {expr.variable}, trail)
                rest = (self.walk(arg, bound, trail) for arg in expr.args[2:])
                return expr.func(body, expr.variable, *rest)
            case Every():
                return Every(expr.args[0], self.walk(expr.args[1], bound | {*expr.args[0]}, trail))
            case Derivative() if expr.args[1] in self.by_head and expr.args[1] not in bound:
                body, variable = expr.args
                inner = Derivative(self.walk(body, bound | {variable}, trail), variable)
                return At(inner, variable, self.walk(variable, bound, trail))
        if head(expr) in self.by_head and head(expr) not in bound:
            given = tuple(self.walk(arg, bound, trail) for arg in arguments(expr))
            for definition in self.by_head[head(expr)]:
                if (values := _match(definition, given)) is not None:
                    return self._value(definition, values, bound, trail)
        return (
            expr.func(*(self.walk(arg, bound, trail) for arg in expr.args)) if expr.args else expr
        )

    def _value(
        self,
        definition: Definition,
        values: dict[Basic, Basic],
        bound: frozenset[Basic],
        trail: tuple[Definition, ...],
    ) -> Basic:
        if definition in trail:
            raise LimitExceeded("definitions that run in a circle")
        value = self.walk(definition.value, bound | {*values}, (*trail, definition))
        return substitute(value, values)


def _match(definition: Definition, given: tuple[Basic, ...]) -> dict[Basic, Basic] | None:
    parameters = arguments(definition.name)
    if len(parameters) != len(given):
        return None
    values: dict[Basic, Basic] = {}
    for parameter, argument in zip(parameters, given, strict=True):
        is_variable = isinstance(parameter, Symbol | MatrixSymbol)
        if (values.setdefault(parameter, argument) if is_variable else parameter) != argument:
            return None
    return values
