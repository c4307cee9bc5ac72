"""A single term as a product of powers and one exponential, and its limits."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sympy import IndexedBase

from derivations.kernel.algebra.functions import ELEMENT, ERF, HALF_TANGENT, SYMBOL, erf
from derivations.kernel.algebra.powers import EXP, LOG, exp, log, power, settle
from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONZERO,
    POSITIVE,
    Atom,
    Scalar,
    atoms_within,
)
from derivations.kernel.algebra.signs import is_within, require
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    Range,
    bound,
    on,
    polynomial_in,
    slope,
    split,
    substitute,
)
from derivations.kernel.claim import Undefined, Unsupported

_MAX_SLOPES = 4


@dataclass(frozen=True)
class Term:
    """Π baseᵉ · exp(exponent), over irreducible bases, each e being free of the variable."""

    powers: dict[Scalar, Scalar]
    exponent: Scalar
    # The bases whose exponent applies to their absolute value, and that part of the exponent.
    absolute: dict[Scalar, Scalar]

    def total(self, base: Scalar) -> Scalar:
        zero = base.ring.zero
        return self.powers.get(base, zero) + self.absolute.get(base, zero)

    @property
    def bases(self) -> list[Scalar]:
        return list({**self.powers, **self.absolute})


def as_term(part: Scalar, variable: Atom) -> Term:
    """Take apart what `split` gives as a part. Factors free of the variable are left out."""
    ring = part.ring
    powers, absolute, exponent = {}, {}, ring.zero
    for factor, count in part.factors()[1]:
        if (atom := factor.as_atom) is not None and atom.kind is EXP:
            exponent = exponent + atom.args[0] * count
        elif variable in factor.free:
            powers[factor] = ring.number(count)
    for piece, coefficient in split(exponent, on(variable)).items():
        if (atom := piece.as_atom) is not None and atom.kind is LOG:
            absolute[atom.args[0]] = coefficient
            exponent = exponent - piece * coefficient
    return Term(powers, exponent, absolute)


def limit(value: Scalar, variable: Atom, point: Scalar | None, side: int) -> Scalar:
    """The finite limit from above (side 1) or below (−1); at infinity, `side` is its sign."""
    ring = value.ring
    name = variable.args[1] if variable.kind is SYMBOL else variable
    if point is not None and _is_continuous(value, name):
        with suppress(Undefined):
            if (found := _by_continuity(value, variable, {name: point})) is not None:
                return found
    far = bound(ring, Range(INTEGRAL, ring.one), value.free | (point.free if point else {*()}))
    moved = far.value * side if point is None else point + ring.number(side) / far.value
    return _at_infinity(substitute(value, {name: moved}), far)


def _by_continuity(value: Scalar, variable: Atom, point: dict[Any, Scalar]) -> Scalar | None:
    """The value at the point, by l'Hôpital's rule as long as that is 0/0."""
    above, below = value.numerator, value.denominator
    for _ in range(_MAX_SLOPES):
        if require(divisor := settle(substitute(below, point)), NONZERO, value.ring.conditions):
            return substitute(above, point) / divisor
        if settle(substitute(above, point)):
            break
        above, below = slope(above, variable), slope(below, variable)
    return None


def _is_continuous(value: Scalar, name: object) -> bool:
    return all(
        atom.kind.is_continuous or atom.kind is HALF_TANGENT or is_smooth_function(atom)
        for atom in atoms_within(value)
        if name in atom.free
    )


def is_smooth_function(atom: Atom) -> bool:
    return atom.kind is ELEMENT and atom.is_regular and not isinstance(atom.args[1], IndexedBase)


def _leading(value: Scalar, far: Atom) -> tuple[int, Scalar]:
    """The degree and the leading coefficient of a rational function."""
    top, bottom = (polynomial_in(part, far) for part in (value.numerator, value.denominator))
    if not top or not bottom or not is_within(bottom[-1], NONZERO):
        raise Unsupported("this limit")
    return len(top) - len(bottom), top[-1] / bottom[-1]


def _diverges(value: Scalar, far: Atom) -> int:
    """1 or −1 if the value grows like a positive power or faster, with that sign; otherwise 0."""
    try:
        degree, lead = _leading(value, far)
    except Unsupported:
        return 0
    return int(degree > 0) * (is_within(lead, POSITIVE) - is_within(lead, NEGATIVE))


def _at_infinity(value: Scalar, far: Atom) -> Scalar:
    ring, value = value.ring, settle(value)
    if all(atom is far or far not in atom.free for atom in value.atoms):
        degree, lead = _leading(value, far) if value else (0, value)
        if degree > 0:
            raise Unsupported("an infinite limit")
        return lead if degree == 0 else ring.zero
    if any(atom is not far and far in atom.free for atom in value.denominator.atoms):
        below = _at_infinity(value.denominator, far)
        if not is_within(below, NONZERO):
            raise Unsupported("this limit")
        return _at_infinity(value.numerator, far) / below
    parts = split(value, on(far)).items()
    return ring.sum(_term_limit(part, far) * coefficient for part, coefficient in parts)


def _term_limit(part: Scalar, far: Atom) -> Scalar:
    ring, term = part.ring, as_term(part, far)
    degree, lead, has_logarithm = ring.zero, ring.one, False
    for base in term.bases:
        count = term.total(base)
        if (atom := base.as_atom) is not None and atom is not far:
            if base in term.absolute or not is_within(count, POSITIVE):
                raise Unsupported("this limit")
            if atom.kind is LOG and _leading(atom.args[0], far):
                has_logarithm = True
            else:
                lead = lead * power(_bounded_limit(atom, far), count)
            continue
        own_degree, own_lead = _leading(base, far)
        if not is_within(own_lead, NONZERO):
            raise Unsupported("this limit")
        degree = degree + count * own_degree
        lead = lead * power(own_lead, term.powers.get(base, ring.zero))
        lead = lead * exp(log(own_lead) * term.absolute.get(base, ring.zero))
    if _diverges(term.exponent, far) < 0:
        return ring.zero
    rest = exp(_at_infinity(term.exponent, far))
    if is_within(degree, NEGATIVE):
        return ring.zero
    if degree or has_logarithm:
        raise Unsupported("this limit")
    return lead * rest * part.factors()[0]


def _bounded_limit(atom: Atom, far: Atom) -> Scalar:
    if atom.kind is ERF:
        direction = _diverges(atom.args[0], far)
        if direction:
            return atom.ring.number(direction)
        return erf(_at_infinity(atom.args[0], far))
    raise Unsupported("this limit")
