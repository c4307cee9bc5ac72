"""Products: what goes above and below the fraction bar, what stands beside it, and the joints."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sympy import (
    Add,
    Expr,
    Integer,
    Limit,
    Mul,
    Pow,
    Rational,
    S,
    Sum,
    Symbol,
    exp,
    factorial,
    gamma,
)

from derivations.kernel.matrices import Identity, Inner, Kronecker, Trace
from derivations.printing import boxes
from derivations.printing.boxes import Box, Fence, Fraction, Glyph, Role, Root, first, row
from derivations.printing.order import LOGARITHMS, OPERATORS, base_of, factors_of, is_density

if TYPE_CHECKING:
    from derivations.printing.layout import Layout

# Before a bracket, these letters would be taken for a density or a function.
_FUNCTION_LETTERS = frozenset("pfgPEBΓψ")
_MAX_PLACES = 16


@dataclass
class _Parts:
    negative: bool = False
    top: list[Expr] = field(default_factory=list)
    bottom: list[Expr] = field(default_factory=list)
    matrices: list[Expr] = field(default_factory=list)


def signed_product(layout: Layout, term: Expr) -> tuple[bool, Box]:
    """Whether the term has a minus sign, and the rest of it."""
    parts = _split(term)
    top = layout.order.factors(parts.top)
    bottom = layout.order.factors(parts.bottom)
    if not bottom:
        rest = top + parts.matrices
        if parts.negative and len(rest) == 1 and isinstance(rest[0], Add):
            return True, Fence(layout.box(rest[0]))
        return parts.negative, _chain(layout, rest)
    if layout.small and not parts.matrices:
        return parts.negative, _slashed(layout, top, bottom)
    beside = [factor for factor in top if _stands_beside(layout, factor, parts)]
    above = [factor for factor in top if factor not in beside]
    fraction = Fraction(_chain(layout, above), _chain(layout, bottom))
    return parts.negative, _chain(layout, beside + parts.matrices, after=fraction)


def _split(term: Expr) -> _Parts:
    parts, coefficient = _Parts(), S.One
    for factor in factors_of(term):
        if factor.is_Rational:
            coefficient *= factor
        elif factor.is_Number and factor.is_extended_negative:
            coefficient *= -1
            parts.top.append(-factor)
        elif not factor.is_commutative and not isinstance(factor, Limit):
            parts.matrices.append(factor)
        elif isinstance(factor, Pow) and factor.exp.is_Rational and factor.exp < 0:
            parts.bottom.append(inert_power(factor.base, -factor.exp))
        else:
            parts.top.append(factor)
    parts.matrices = [m for m in parts.matrices if not isinstance(m, Identity)] or parts.matrices[
        :1
    ]
    parts.negative = bool(coefficient < 0)
    coefficient = _gather_roots(parts, abs(coefficient))
    if decimal_digits(coefficient):
        parts.top.append(coefficient)
    else:
        parts.top += [Integer(coefficient.p)] * (coefficient.p != 1)
        parts.bottom += [Integer(coefficient.q)] * (coefficient.q != 1)
    return parts


def decimal_digits(value: Rational) -> str | None:
    """`2.718` for 1359/500, exactly: a fraction that can only have been written as a decimal."""
    places = next((n for n in range(1, _MAX_PLACES) if 10**n % value.q == 0), None)
    if places is None or value.q % 5 or value.p < 10 or value >= 10**_MAX_PLACES:
        return None
    digits = str(value.p * 10**places // value.q).rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}"


def inert_power(base: Expr, exponent: Expr) -> Expr:
    return base if exponent == 1 else Pow(base, exponent, evaluate=False)


def _gather_roots(parts: _Parts, coefficient: Rational) -> Rational:
    """Put back under one root what SymPy spreads out: √2·√λ/(2√π) is √(λ/2π)."""

    def take_radicands(factors: list[Expr]) -> list[Expr]:
        roots = [
            f for f in factors if isinstance(f, Pow) and f.exp == S.Half and f.base.is_positive
        ]
        factors[:] = [factor for factor in factors if factor not in roots]
        return [root.base for root in roots]

    over, under = take_radicands(parts.top), take_radicands(parts.bottom)
    for whole in [radicand for radicand in over if radicand.is_Integer]:
        if coefficient.q % whole == 0 and (under or len(over) > 1):
            over.remove(whole)
            under.append(whole)
            coefficient *= whole
    if over:
        under = [Pow(radicand, -1, evaluate=False) for radicand in under]
        parts.top.append(inert_power(Mul(*over, *under, evaluate=False), S.Half))
    elif under:
        parts.bottom.append(inert_power(Mul(*under, evaluate=False), S.Half))
    return coefficient


def _stands_beside(layout: Layout, factor: Expr, parts: _Parts) -> bool:
    """Whether a factor is written after the fraction, not on top of it."""
    if isinstance(factor, exp) and any(isinstance(below, Sum) for below in parts.bottom):
        return False
    if isinstance(factor, (*OPERATORS, *LOGARITHMS, exp, Inner, Trace)):
        return True
    if factor.is_number or isinstance(factor, gamma | factorial):
        return False
    if boxes.is_tall(layout.box(factor)):
        return not (isinstance(factor, Add) and _fits_on_bar(layout, factor, parts))
    varies = layout.order.varies
    others = [other for other in parts.top if other != factor and not other.is_number]
    if all(below.is_Number for below in parts.bottom):
        if isinstance(factor, Add):
            return varies(factor) or len(factor.args) > 3 or any(f.is_Symbol for f in others)
        return not base_of(factor).is_Atom or (varies(factor) and not all(map(varies, others)))
    if others and all(isinstance(below, gamma | factorial) for below in parts.bottom):
        return varies(factor)
    is_coefficient = not any(map(varies, parts.bottom)) and not all(map(varies, others))
    return varies(factor) and is_coefficient and not is_density(factor)


def _fits_on_bar(layout: Layout, factor: Add, parts: _Parts) -> bool:
    """A sum with ∑ in it can stand on a bar; one with fractions, only over others like it."""
    if any(boxes.is_tall(layout.box(below)) for below in parts.bottom):
        return True
    has_fractions = any(_split(term).bottom for term in factor.args)
    is_halved = all(below.is_Number for below in parts.bottom)
    return parts.top == [factor] and not has_fractions and not is_halved


def _slashed(layout: Layout, top: list[Expr], bottom: list[Expr]) -> Box:
    def side(factors: list[Expr], bracket: bool) -> Box:
        box = _chain(layout, factors)
        is_open = any(isinstance(factor, OPERATORS + LOGARITHMS) for factor in factors)
        return Fence(box) if bracket or is_open or boxes.is_sum(box) else box

    return row(side(top, False), boxes.SLASH, side(bottom, len(bottom) > 1))


def _chain(layout: Layout, factors: list[Expr], after: Box | None = None) -> Box:
    if after is None and len(factors) <= 1:
        return layout.single(factors[0]) if factors else boxes.number(1)
    items = [] if after is None else [after]
    shaped = sum(isinstance(f, Inner) or not f.is_commutative for f in factors)
    for at, factor in enumerate(factors):
        box, rest = layout.single(factor), factors[at + 1 :]
        reaches_on = isinstance(factor, OPERATORS + LOGARITHMS) and bool(rest)
        if (
            isinstance(factor, Add | Kronecker)
            or reaches_on
            or (isinstance(factor, Inner) and shaped > 1)
        ):
            box = Fence(box)
        if items:
            items.append(_joint(factors[at - 1] if at else None, factor, items[-1], box))
        items.append(box)
    return row(*items)


def _joint(previous: Expr | None, factor: Expr, left: Box, right: Box) -> Glyph:
    start = first(right)
    if isinstance(start, Glyph) and start.role is Role.NUMBER:
        return boxes.DOT_TIMES
    if isinstance(start, Fence) and start.kind != "|" and isinstance(previous, Symbol):
        return boxes.DOT_TIMES if getattr(left, "text", "") in _FUNCTION_LETTERS else boxes.TIMES
    if isinstance(start, Glyph) and start.role in (Role.FUNCTION, Role.OPERATOR):
        return boxes.TIMES
    is_call = isinstance(left, boxes.Row) and not isinstance(previous, Inner)
    is_word = any(getattr(first(box), "role", None) is Role.WORD for box in (left, right))
    if is_call or is_word or is_density(factor) or isinstance(left, Root):
        return boxes.THIN_TIMES
    return boxes.THIN_TIMES if isinstance(previous, factorial) else boxes.TIMES
