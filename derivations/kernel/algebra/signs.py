"""What the hypotheses say about signs. An answer may be too wide, never too narrow."""

from __future__ import annotations

from functools import reduce

import sympy
from flint import fmpq

from derivations.kernel.algebra.ring import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Atom,
    Powers,
    Scalar,
    show,
)

RELATIONS = {
    POSITIVE: sympy.Gt,
    NONNEGATIVE: sympy.Ge,
    NEGATIVE: sympy.Lt,
    NONPOSITIVE: sympy.Le,
    NONZERO: sympy.Ne,
}
_SEARCH_DEPTH, _SEARCH_TRIES = 3, 24


def negated(mask: int) -> int:
    return (mask & ZERO) | (POSITIVE if mask & NEGATIVE else 0) | (mask & POSITIVE) >> 2


def times(left: int, right: int) -> int:
    found = (left | right) & ZERO
    if left & POSITIVE:
        found |= right & NONZERO
    return found | (negated(right) & NONZERO if left & NEGATIVE else 0)


def plus(left: int, right: int) -> int:
    either = (left | right) & NONZERO
    return ANY if either == NONZERO else either | (left & right & ZERO)


def power_sign(mask: int, exponent: int) -> int:
    if exponent % 2 == 0:
        mask = (mask & ZERO) | (POSITIVE if mask & NONZERO else 0)
    return mask & NONZERO if exponent < 0 else mask


def number_sign(number: fmpq) -> int:
    return POSITIVE if number > 0 else NEGATIVE if number < 0 else ZERO


def is_within(value: Scalar, mask: int) -> bool:
    return not sign(value) & ~mask


def is_integer(value: Scalar) -> bool:
    return (
        value.den.is_one()
        and all(number.q == 1 for number in value.num.coeffs())
        and all(atom.kind.is_integer(*atom.args) for atom in value.atoms)
    )


def is_indicator(atom: Atom) -> bool:
    """Whether the atom is known to be 0 or 1."""
    if not atom.kind.is_integer(*atom.args) or _atom_sign(atom) != NONNEGATIVE:
        return False
    return atom.kind.is_indicator or not atom.ring.facts.get(atom.value - 1, ANY) & POSITIVE


def sign(value: Scalar) -> int:
    if value.constant is not None:
        return number_sign(value.constant)
    cache = value.ring.sign_cache
    if value not in cache:
        cache[value] = ANY  # Atoms ask about their arguments; a loop learns nothing.
        number, factors = value.factors()
        signs = (power_sign(_irreducible_sign(factor), power) for factor, power in factors)
        mask = reduce(times, signs, number_sign(number))
        if mask & NONZERO == NONZERO and len(factors) > 1:
            mask &= times(_polynomial_sign(value), _polynomial_sign(value.denominator) & NONZERO)
        cache[value] = mask
    return cache[value]


def _atom_sign(atom: Atom) -> int:
    return atom.kind.sign(*atom.args) & atom.ring.facts.get(atom.value, ANY)


def _term_sign(number: fmpq, powers: Powers) -> int:
    mask = reduce(times, (power_sign(_atom_sign(a), k) for a, k in powers), POSITIVE)
    if (
        mask & NONZERO == NONZERO
        and len(powers) > 1
        and (ring := powers[0][0].ring).has_signed_products
    ):
        mask &= ring.facts.get(ring.monomial(powers), ANY)
    return times(mask, number_sign(number))


def _polynomial_sign(value: Scalar) -> int:
    """The sign of the numerator, term by term or as a known polynomial."""
    mask = reduce(plus, (_term_sign(*term) for term in value.terms), ZERO)
    if len(value.num) < 2:
        return mask
    lead = value.num.leading_coefficient()
    return mask & times(number_sign(lead), value.ring.facts.get(value.numerator / lead, ANY))


def _irreducible_sign(polynomial: Scalar) -> int:
    mask = _polynomial_sign(polynomial)
    if mask in (POSITIVE, NEGATIVE):
        return mask
    # A fact about a bound variable implies that its range is not empty: no use outside its scope.
    facts = [
        (-known, negated(own)) if own & NEGATIVE else (known, own)
        for known, own in polynomial.ring.facts.items()
        if own & NONZERO != NONZERO
        and all(name in polynomial.free for name in known.free if isinstance(name, Atom))
    ]
    found = _from_facts(polynomial, facts, _SEARCH_DEPTH, [_SEARCH_TRIES])
    if found == ANY:
        found = negated(_from_facts(-polynomial, facts, _SEARCH_DEPTH, [_SEARCH_TRIES]))
    return mask & found or mask


def _from_facts(goal: Scalar, facts: list[tuple[Scalar, int]], depth: int, tries: list[int]) -> int:
    """Show `goal ≥ 0` by taking away multiples of known facts until no doubtful term is left."""
    ring = goal.ring
    doubtful = [term for term in goal.terms if _term_sign(*term) & NEGATIVE]
    if not doubtful:
        return _polynomial_sign(goal)
    number, powers = doubtful[0]
    target = ring.monomial(powers) * number
    for fact, mask in facts if depth else ():
        if len(fact.num) < 2 or set(fact.atoms).isdisjoint(goal.atoms):
            continue
        for own_number, own_powers in fact.terms:
            if own_powers != powers and not (own_powers and {*own_powers} <= {*powers}):
                continue
            multiple = target / (ring.monomial(own_powers) * own_number)
            scale = _polynomial_sign(multiple)
            if scale & NEGATIVE or tries[0] == 0:
                continue
            tries[0] -= 1
            rest = _from_facts(goal - multiple * fact, facts, depth - 1, tries)
            if not rest & NEGATIVE:
                return plus(rest, times(scale, mask))
    return ANY


def assume(value: Scalar, mask: int) -> list[tuple[Scalar, int]]:
    """Learn that `value` has one of these signs. Returns its factors whose sign stays open."""
    if value.constant is not None:
        return []
    number, factors = value.factors()
    if not mask & ZERO:
        for factor, _ in factors:
            _record(factor, NONZERO)
    if mask == NONZERO:
        return []
    signs = [power_sign(sign(factor), power) for factor, power in factors]
    unsure = [at for at, own in enumerate(signs) if own not in (POSITIVE, NEGATIVE)]
    sure = (own for at, own in enumerate(signs) if at not in unsure)
    wanted = times(mask, reduce(times, sure, number_sign(number)))
    if len(unsure) == 1 and factors[unsure[0]][1] % 2:
        _record(factors[unsure[0]][0], wanted)
        return []
    if unsure and (below := sign(value.denominator) & NONZERO) != NONZERO:
        _record(value.numerator / number, times(times(mask, below), number_sign(number)))
    return [(factor, power) for factor, power in factors if power % 2 and _is_open(factor)]


def _is_open(factor: Scalar) -> bool:
    return sign(factor) & NONZERO == NONZERO


def _record(polynomial: Scalar, mask: int) -> None:
    ring = polynomial.ring
    before = ring.facts.get(polynomial, ANY)
    if before & mask == before:
        return
    ring.facts[polynomial] = before & mask
    ring.has_signed_products |= len(polynomial.num) == 1 < len(polynomial.atoms)
    ring.sign_cache.clear()
    if before & mask in (POSITIVE, NEGATIVE) and is_integer(polynomial):
        step = 1 if before & mask == POSITIVE else -1
        nearer = polynomial - step
        ring.facts[nearer] = ring.facts.get(nearer, ANY) & (before & mask | ZERO)


def require(value: Scalar, mask: int, listed: list[sympy.Basic]) -> bool:
    """Take a condition on: list it, unless it follows already. False if it cannot hold."""
    if not sign(value) & mask:
        return False
    if not is_within(value, mask):
        listed.append(RELATIONS[mask](show(value), 0, evaluate=False))
        assume(value, mask)
    return True
