"""Exponentials, logarithms, powers and absolute values.

ln|·| splits over factors whatever their signs, and bᵉ is exp(e·ln|b|) for b ≥ 0. Signs are kept
apart, as powers of −1, and vanish where the hypotheses settle them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy
from flint import fmpq, fmpz

from derivations.kernel.algebra.ring import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Atom,
    Kind,
    Powers,
    Ring,
    Scalar,
    show,
)
from derivations.kernel.algebra.signs import assume, is_indicator, is_integer, is_within, sign
from derivations.kernel.claim import Undefined

_FACTORED_BITS = 16


def by_cases(function: Callable[[Scalar], Scalar], value: Scalar) -> Scalar | None:
    """f(δ) = f(0) + δ·(f(1) − f(0)), if `value` has an atom δ that is 0 or 1."""
    ring = value.ring
    for atom in value.atoms:
        if is_indicator(atom):
            with suppress(Undefined):
                off, on = (function(value.replace({atom: own})) for own in (ring.zero, ring.one))
                return off + atom.value * (on - off)
    return None


def exp(exponent: Scalar) -> Scalar:
    """Whole multiples of a logarithm leave the exponent, so x^(3/2) is x·exp(½ ln x)."""
    ring = exponent.ring
    exponent, outside = settle(exponent), ring.one
    if (cases := by_cases(exp, exponent)) is not None:
        return cases
    for atom in exponent.atoms:
        if atom.kind is LOG and len(parts := exponent.coefficients(atom) or []) == 2:
            whole = int(parts[1].constant_term.floor())
            if whole:
                exponent = exponent - atom.value * whole
                outside = outside * absolute(atom.args[0]) ** whole
    return outside * ring.atom(EXP, exponent) if exponent else outside


def log(value: Scalar) -> Scalar:
    """ln|value|."""
    if not value:
        raise Undefined("the logarithm of zero")
    if (cases := by_cases(log, value)) is not None:
        return cases
    number, factors = value.factors()
    ring = value.ring
    parts = [_log_irreducible(factor) * power for factor, power in factors]
    for whole, direction in ((abs(number.p), 1), (number.q, -1)):
        for prime, power in fmpz(whole).factor_smooth(_FACTORED_BITS):
            parts.append(ring.atom(LOG, ring.number(fmpq(prime))) * (direction * int(power)))
    return ring.sum(parts)


def _log_irreducible(factor: Scalar) -> Scalar:
    ring, atom = factor.ring, factor.as_atom
    ring.spend()
    if atom is not None and atom.kind is EXP:
        return atom.args[0]
    if atom is not None and atom.kind is PARITY:
        return ring.zero
    if (settled := settle(factor)) != factor:
        return log(settled)
    # 1 + e⁻ˣ and eˣ + 1 share an atom: divide by the exponential that is least in a fixed order.
    least = None
    for _, powers in factor.terms:
        own = ring.sum(atom.args[0] for atom, _ in powers if atom.kind is EXP)
        if least is None or (own != least and (own - least).num.leading_coefficient() < 0):
            least = own
    if least and not any(atom.kind is LOG for atom in least.atoms):
        return least + log(settle(factor * exp(-least)))
    return ring.atom(LOG, factor)


def power(base: Scalar, exponent: Scalar) -> Scalar:
    """The base must not be negative unless the exponent is an integer."""
    ring = base.ring
    exponent = settle(exponent)
    if (whole := exponent.integer) is not None:
        return base**whole
    if not settle(base):
        if is_within(exponent, POSITIVE):
            return ring.zero
        raise Undefined("a power of zero")
    size = exp(exponent * log(base))
    return size * parity(exponent * negativity(base)) if is_integer(exponent) else size


def absolute(value: Scalar) -> Scalar:
    return value * parity(negativity(value)) if value else value


def extreme(is_greatest: bool, left: Scalar, right: Scalar) -> Scalar:
    result = (left + right + absolute(left - right) * (1 if is_greatest else -1)) / 2
    for mask, is_helped in ((POSITIVE, is_greatest), (NEGATIVE, not is_greatest)):
        if (any if is_helped else all)(is_within(value, mask) for value in (left, right)):
            assume(result, mask)
    return result


def negativity(value: Scalar) -> Scalar:
    """An integer that is odd where `value` is negative and even where it is positive."""
    ring = value.ring
    if is_within(value, NONNEGATIVE):
        return ring.zero
    if is_within(value, NONPOSITIVE):
        return ring.one
    if (cases := by_cases(negativity, value)) is not None:
        return cases
    number, factors = value.factors()
    count = ring.number(int(number < 0))
    for factor, multiplicity in factors:
        atom = factor.as_atom
        if multiplicity % 2 == 0 or is_within(factor, NONNEGATIVE):
            continue
        if is_within(factor, NONPOSITIVE):
            count = count + 1
        elif atom is not None and atom.kind is PARITY:
            count = count + atom.args[0]
        elif factor in ring.signums:
            count = count + ring.signums[factor]
        else:
            count = count + ring.atom(IS_NEGATIVE, factor)
    return count


def assume_sign(value: Scalar, mask: int) -> None:
    """As `assume`; and of a product of open signs, one factor's follows from the others'."""
    ring = value.ring
    unsure = [factor for factor, _ in assume(value, mask) if factor not in ring.signums]
    if len(unsure) > 1 and mask in (POSITIVE, NEGATIVE):
        rest = negativity(value / unsure[0]) + int(mask == NEGATIVE)
        ring.signums[unsure[0]] = rest


def parity(count: Scalar) -> Scalar:
    """(−1)^count, for an integer."""
    ring = count.ring
    if not is_integer(count):
        return ring.atom(PARITY, count)
    result = ring.one
    for number, powers in count.terms:
        if number.p % 2:
            odd_part = ring.monomial((atom, 1) for atom, _ in powers)
            result = result * (ring.atom(PARITY, odd_part) if powers else -1)
    return result


def settle(value: Scalar) -> Scalar:
    """Regroup, so that a term has at most one exponential and no square of a sign or of i.

    Arithmetic leaves exponentials as they are, since that is what lets factors cancel.
    """
    if (cases := by_cases(settle, value)) is not None:
        return cases
    while any(atom.kind in _REGROUPED for atom in value.atoms):
        value.ring.spend()
        top, bottom = _regrouped(value.numerator), _regrouped(value.denominator)
        if not bottom:
            raise Undefined("division by zero")
        shared = Scalar(value.ring, bottom.num.term_content(), value.ring.unit).terms[0][1]
        for atom, count in shared:
            if atom.kind in _REGROUPED:
                top, bottom = top * _reciprocal(atom) ** count, bottom / atom.value**count
        if (result := top / bottom) == value:
            break
        value = result
    return value


def _reciprocal(atom: Atom) -> Scalar:
    if atom.kind is EXP:
        return exp(-atom.args[0])
    return atom.value if atom.kind is PARITY else -atom.value


def _regrouped(polynomial: Scalar) -> Scalar:
    ring = polynomial.ring
    special = [
        [pair for pair in powers if pair[0].kind in _REGROUPED] for _, powers in polynomial.terms
    ]
    if all(_is_regrouped(tuple(pairs)) for pairs in special):
        return polynomial
    return ring.sum(
        ring.monomial(pair for pair in powers if pair not in pairs)
        * _merged(ring, tuple(pairs))
        * number
        for (number, powers), pairs in zip(polynomial.terms, special, strict=True)
    )


def _is_regrouped(powers: Powers) -> bool:
    return all(count == 1 for _, count in powers) and sum(a.kind is EXP for a, _ in powers) < 2


def _merged(ring: Ring, powers: Powers) -> Scalar:
    if _is_regrouped(powers):
        return ring.monomial(powers)
    if ("merged", powers) not in ring.memo:
        result = exp(ring.sum(atom.args[0] * k for atom, k in powers if atom.kind is EXP))
        for atom, count in powers:
            if atom.kind is not EXP:
                turns = count // 2 if atom.kind is IMAGINARY else 0
                result = result * atom.value ** (count % 2) * (-1) ** turns
        ring.memo["merged", powers] = result
    return ring.memo["merged", powers]


def is_zero(value: Scalar) -> bool:
    return not settle(value)


def _show_exp(exponent: Scalar) -> sympy.Expr:
    powers = []
    for atom in exponent.atoms:
        if atom.kind is LOG and len(parts := exponent.coefficients(atom) or []) == 2:
            exponent = parts[0]
            powers.append(show(atom).args[0] ** show(parts[1]))
    return sympy.Mul(*powers, sympy.exp(show(exponent)))


def _show_log(factor: Scalar) -> sympy.Expr:
    if sign(factor) & NONZERO == NONZERO:
        return sympy.log(sympy.Abs(show(factor)), evaluate=False)
    return sympy.log(show(factor if sign(factor) & POSITIVE else -factor), evaluate=False)


def _show_parity(count: Scalar) -> sympy.Expr:
    if (atom := count.as_atom) is not None and atom.kind is IS_NEGATIVE:
        return sympy.sign(show(atom.args[0]))
    return sympy.S.NegativeOne ** show(count)


def _log_sign(factor: Scalar) -> int:
    return sign(factor - 1) if is_within(factor, POSITIVE) else ANY


EXP = Kind(
    "an exponential",
    exp,
    _show_exp,
    sign=lambda _: POSITIVE,
    derive=lambda derive, exponent: exp(exponent) * derive(exponent),
)
LOG = Kind("a logarithm", log, _show_log, _log_sign, derive=lambda derive, p: derive(p) / p)
# Only its parity means anything, and it stands only in the argument of a PARITY.
IS_NEGATIVE = Kind(
    "a sign",
    negativity,
    lambda factor: sympy.Heaviside(-show(factor)),
    is_integer=lambda _: True,
    derive=lambda _, factor: factor.ring.zero,
    is_continuous=False,
)
PARITY = Kind(
    "a sign",
    parity,
    _show_parity,
    sign=lambda _: NONZERO,
    is_integer=lambda _: True,
    derive=lambda _, count: count.ring.zero,
    is_continuous=False,
)
IMAGINARY = Kind("the imaginary unit", None, lambda: sympy.I)
_REGROUPED = (EXP, PARITY, IMAGINARY)
