"""Rational functions in lowest terms, on FLINT: SymPy's `factor` takes a minute on some of ours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, reduce

from flint import fmpz_mpoly, fmpz_mpoly_ctx
from sympy import Add, Expr, Integer, Mul, default_sort_key

_Fraction = tuple[fmpz_mpoly, fmpz_mpoly]


def factored(value: Expr) -> Expr:
    """`value` cancelled and factored. Whatever is no sum, product or whole power is an atom."""
    atoms = sorted(set(_atoms(value)), key=default_sort_key)
    if not atoms:
        return value
    context = fmpz_mpoly_ctx.get(("t", len(atoms)))
    generators = dict(zip(atoms, context.gens(), strict=True))

    @cache
    def fraction(part: Expr) -> _Fraction:
        if part.is_Rational:
            return context.constant(part.p), context.constant(part.q)
        if part.is_Add or part.is_Mul:
            return reduce(_plus if part.is_Add else _times, map(fraction, part.args))
        base, power = _as_power(part)
        above, below = (
            (generators[base], context.constant(1)) if base in generators else fraction(base)
        )
        return (above**power, below**power) if power > 0 else (below**-power, above**-power)

    def expression(polynomial: fmpz_mpoly) -> Expr:
        return Add(
            *(
                Mul(int(number), *(atom ** int(e) for atom, e in zip(atoms, powers, strict=True)))
                for powers, number in polynomial.terms()
            )
        )

    number, brackets = Integer(1), []
    for polynomial, side in zip(fraction(value), (1, -1), strict=True):
        content, factors = polynomial.factor()
        number *= Integer(int(content)) ** side
        for factor, power in factors:
            # A bracket is written with more pluses than minuses.
            sign = -1 if sum(1 if c > 0 else -1 for c in factor.coeffs()) < 0 else 1
            number *= sign ** int(power)
            brackets.append(expression(sign * factor) ** (side * int(power)))
    for at, bracket in enumerate(brackets):
        if (
            number < 0
            and bracket.is_Add
            and any(term.as_coeff_Mul()[0] < 0 for term in bracket.args)
        ):
            number, brackets[at] = -number, -bracket
    return Mul(number, *brackets)


def _as_power(value: Expr) -> tuple[Expr, int]:
    if value.is_Pow and value.exp.is_Rational:
        return value.base ** (Integer(1) / value.exp.q), int(value.exp.p)
    return value, 1


def _atoms(value: Expr) -> Iterator[Expr]:
    base, _ = _as_power(value)
    if base.is_Add or base.is_Mul:
        for part in base.args:
            yield from _atoms(part)
    elif not base.is_Rational:
        yield base


def _plus(one: _Fraction, other: _Fraction) -> _Fraction:
    return _lowest(one[0] * other[1] + other[0] * one[1], one[1] * other[1])


def _times(one: _Fraction, other: _Fraction) -> _Fraction:
    return _lowest(one[0] * other[0], one[1] * other[1])


def _lowest(above: fmpz_mpoly, below: fmpz_mpoly) -> _Fraction:
    common = above.gcd(below)
    return above / common, below / common
