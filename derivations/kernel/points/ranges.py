"""Sums, products, series and integrals over a stated range."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import analysis, numbers
from derivations.kernel.points.numbers import Diverges, GaveUp, OutsideDomain, whole
from derivations.kernel.points.probability import Compiled
from derivations.kernel.points.special import dimension
from derivations.kernel.points.world import World
from derivations.kernel.trees import contains, interned, leaves, outermost, parts_of

Compiler = Callable[..., Compiled]
_DATA = (AppliedUndef, nodes.Density, sympy.Indexed, matrices.Member)


def compiled_range(expr: Any, compiled: Compiler) -> Compiled:
    body, (_, *limits) = outermost(expr)
    if len(limits) != 2 or limits[0] is sympy.oo or limits[1] is -sympy.oo:
        raise Unsupported("this range")
    if any(end.is_infinite for end in limits) and not _may_die_out(body):
        raise Unsupported("an unknown function over an infinite range")
    if isinstance(expr, sympy.Integral):
        return _integral(expr, compiled)
    if limits[0].is_infinite or (limits[1].is_infinite and isinstance(expr, sympy.Product)):
        raise Unsupported("this range")
    return (_series if limits[1].is_infinite else _finite)(expr, compiled)


def _finite(expr: Any, compiled: Compiler) -> Compiled:
    body, (index, *limits) = outermost(expr)
    term, (first, last), index = compiled(body), map(compiled, limits), interned(index)
    is_product, is_number = isinstance(expr, sympy.Product), body.is_commutative
    outer = leaves(sympy.Tuple(*limits))

    def evaluate(world: World) -> Any:
        low, high = whole(numbers.real(first(world))), whole(numbers.real(last(world)))
        # An inner range that has run out is empty. Free ends are taken to be in order.
        if high < low - 1 and outer.isdisjoint(world.bound):
            raise Undefined("a range that runs backwards")
        world.spend(0, ahead=high - low + 1)
        terms = world.each(term, index, map(fmpq, range(low, high + 1)))
        if is_product:
            return reduce(numbers.multiply, terms, fmpq(1))
        if is_number:
            return sum(terms, fmpq(0))
        if terms:
            return reduce(numbers.add, terms, fmpq(0))
        rows, columns = (dimension(compiled(size)(world)) for size in matrices.shape(body))
        return numbers.table(rows, columns, lambda *_: fmpq(0))

    return evaluate


def _series(expr: Any, compiled: Compiler) -> Compiled:
    body, (index, start, _) = outermost(expr)
    term, first = compiled(body), compiled(start)

    def evaluate(world: World) -> Any:
        low = whole(numbers.real(first(world)))

        def nth(count: Any) -> Any:
            return world.at(term, index, fmpq(low) + count)

        with world.changed(finest=None):
            try:
                return analysis.series(nth)
            except GaveUp:
                if _is_explicit(body, index) and analysis.series_diverges(nth):
                    raise Diverges("a series that diverges") from None
                if not _is_rational(body, index):
                    raise
                return analysis.rational_series(nth)

    return evaluate


def _integral(expr: Any, compiled: Compiler) -> Compiled:
    body, (variable, *limits) = outermost(expr)
    is_nested = any(
        isinstance(part, sympy.Integral) and variable in leaves(part) for part in parts_of(body)
    )
    if is_nested and contains(expr, type(sympy.oo), type(-sympy.oo)):
        raise Unsupported("nested integrals over an infinite range, which take too many points")
    variable = interned(variable)
    integrand, ends = (
        compiled(body, variable),
        [None if end.is_infinite else compiled(end) for end in limits],
    )
    kinks, divisors = (
        [*map(compiled, _in_scope(find(body), body, variable))] for find in (_kinks, _divisors)
    )

    def evaluate(world: World) -> Any:
        low, high = (None if end is None else numbers.real(end(world)) for end in ends)

        def along(function: Compiled) -> analysis.Function:
            return partial(world.at, function, variable)

        tolerance = analysis.FINE if world.is_test or world.derivative_depth else analysis.ROUGH
        with world.changed(finest=None, steady={}):
            try:
                return analysis.integrate(
                    along(integrand), low, high, [*map(along, kinks)], tolerance
                )
            except (OutsideDomain, Diverges):
                raise
            except Undefined:
                if (
                    not is_nested
                    and _is_explicit(body, variable)
                    and analysis.has_infinite_area(
                        along(integrand), low, high, [*map(along, divisors)]
                    )
                ):
                    raise Diverges("an integral that diverges") from None
                raise

    return evaluate


def _kinks(body: sympy.Expr) -> list[sympy.Expr]:
    found = []
    for part in parts_of(body):
        if isinstance(part, sympy.Abs | sympy.sign):
            found.append(part.args[0])
        elif isinstance(part, sympy.Max | sympy.Min | sympy.Rel):
            found.append(part.args[0] - part.args[1])
    return found


def _divisors(body: sympy.Expr) -> list[sympy.Expr]:
    below = (part.base for part in parts_of(body) if part.is_Pow and part.exp.is_negative)
    factors = (factor for base in below for factor in sympy.Mul.make_args(base))
    return [factor.base if factor.is_Pow else factor for factor in factors]


def _in_scope(found: list[sympy.Expr], body: sympy.Expr, variable: Any) -> list[sympy.Expr]:
    """Those that depend on the variable, and on none that is bound further in."""
    return [
        part
        for part in dict.fromkeys(found)
        if part.is_commutative and variable in leaves(part) and leaves(part) <= leaves(body)
    ]


def _may_die_out(body: sympy.Expr) -> bool:
    """The functions that are drawn tend to a constant, so only a known factor can tame them."""
    parts = parts_of(body)
    is_unknown = any(isinstance(part, AppliedUndef | nodes.Density) for part in parts)
    return not is_unknown or any(
        isinstance(part, sympy.exp) or (part.is_Pow and not part.exp.is_number) for part in parts
    )


def _is_explicit(body: sympy.Expr, variable: Any) -> bool:
    """Data that is drawn says nothing about convergence, which a claim takes for granted."""
    return not any(isinstance(part, _DATA) and variable in leaves(part) for part in parts_of(body))


def _is_rational(term: sympy.Expr, index: Any) -> bool:
    """Whether a term is a rational function of the index, but for a sign that alternates."""
    if term == index or index not in leaves(term):
        return bool(term.is_commutative)
    if term.is_Pow and term.base == -1:
        return bool(term.exp.as_poly(index))
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer):
        return all(_is_rational(part, index) for part in term.args)
    return False
