"""Definite integrals of one term: known kernels, substitutions, and checked antiderivatives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from flint import fmpq

from derivations.kernel.algebra.binders import BINDER, bind
from derivations.kernel.algebra.functions import (
    ERF,
    HALF_TANGENT,
    erf,
    gamma,
    polygamma,
)
from derivations.kernel.algebra.growth import Term, as_term, is_smooth_function, limit
from derivations.kernel.algebra.powers import EXP, LOG, exp, is_zero, log, power, settle
from derivations.kernel.algebra.ring import (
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
    range_of,
    slope,
    split,
    substitute,
)
from derivations.kernel.claim import Undefined, Unsupported

HALF = fmpq(1, 2)
_MAX_PARTS = 8


def closed_form(variable: Atom, part: Scalar) -> Scalar | None:
    span = range_of(variable)
    if span.low is not None and span.high is not None:
        if span.low == span.high:
            return part.ring.zero
        if part == 1:
            return span.high - span.low
    if not part.ring.evaluates_integrals:
        return None
    for rule in (_by_kernel, _by_antiderivative, _by_logarithm, _moved):
        try:
            if (value := rule(variable, part)) is not None:
                return value
        except (Undefined, Unsupported):
            continue
    return None


def ranges_cancel(gap: Scalar) -> bool:
    """Whether integrals of the same bodies add up to nothing, since each end is met both ways."""
    found = {
        atom
        for atom in gap.numerator.atoms
        if atom.kind is BINDER and [range_of(own).measure for own in atom.args[0]] == [INTEGRAL]
    }
    if len(found) < 2:
        return False
    ends: dict[tuple[Scalar, Scalar | str], Scalar] = {}
    shared = bound(gap.ring, Range(INTEGRAL), gap.free).value
    for part, coefficient in split(gap.numerator, found.__contains__).items():
        if part.as_atom is None:
            return False
        [variable], body = part.as_atom.args
        span, body = range_of(variable), substitute(body, {variable: shared})
        for end, infinite, side in ((span.high, "+", 1), (span.low, "-", -1)):
            key = body, infinite if end is None else end
            ends[key] = ends.get(key, gap.ring.zero) + coefficient * side
    return all(map(is_zero, ends.values()))


def _moved(variable: Atom, part: Scalar) -> Scalar | None:
    """Move a half-line to (0, ∞) and an interval to (0, 1)."""
    ring, span = part.ring, range_of(variable)
    origin = span.high if span.low is None else span.low
    if origin is None:
        return None
    if span.low is not None and span.high is not None:
        scale, end = span.high - span.low, ring.one
    else:
        scale, end = ring.number(-1 if span.low is None else 1), None
    if not origin and scale == 1:
        return None
    moved = bound(ring, replace(span, low=ring.zero, high=end), part.free - {variable})
    body = substitute(part, {variable: origin + scale * moved.value})
    return bind((moved,), body) * (1 if end is None else scale)


def _by_logarithm(variable: Atom, part: Scalar) -> Scalar | None:
    """Put t = eˢ where the exponent is a polynomial in ln t, as a log-normal density's is."""
    ring, span, exponent = part.ring, range_of(variable), as_term(part, variable).exponent
    if span.low is None or not is_within(variable.value, POSITIVE):
        return None
    if [atom.value for atom in exponent.atoms if variable in atom.free] != [log(variable.value)]:
        return None
    if span.low and not is_within(span.low, POSITIVE):
        return None
    low, high = (log(end) if end else None for end in (span.low, span.high))
    moved = bound(ring, replace(span, low=low, high=high), part.free - {variable})
    return bind((moved,), substitute(part * variable.value, {variable: exp(moved.value)}))


def _converges(*positive: Scalar) -> bool:
    return all(require(value, POSITIVE, value.ring.provisos) for value in positive)


def _by_kernel(variable: Atom, part: Scalar) -> Scalar | None:
    ring, span, term = part.ring, range_of(variable), as_term(part, variable)
    if span.low is None and span.high is None:
        return _gaussian(variable, term) if term.exponent else _student(variable, term)
    if span.low != 0 or span.high not in (None, 1):
        return None
    t = variable.value
    logs = {base: n for base, n in term.powers.items() if base.as_atom and base.as_atom.kind is LOG}
    others = [base for base in term.bases if base != t and base not in logs]
    if len(logs) > 1 or any(n != 1 or base in term.absolute for base, n in logs.items()):
        return None
    logged = next((base.atoms[0].args[0] for base in logs), None)
    a = term.total(t) + 1
    if span.high is None and not others and logged in (None, t):
        found = _gamma(variable, a, term.exponent, logged is not None)
    elif term.exponent or len(others) > 1:
        return None
    elif span.high is None:
        found = _beta_prime(variable, a, term, others[0]) if others and not logs else None
    elif set(others) <= {t - 1} and logged in (None, t, t - 1):
        b = term.total(t - 1) + 1
        if not _converges(a, b):
            return None
        found = (
            gamma(a) * gamma(b) / gamma(a + b) * power(-ring.one, term.powers.get(t - 1, ring.zero))
        )
        if logged is not None:
            found = found * (polygamma(0, a if logged == t else b) - polygamma(0, a + b))
    else:
        return None
    return None if found is None else found * part.factors()[0]


def _gaussian(variable: Atom, term: Term) -> Scalar | None:
    """∫ tᵏ exp(−p·t²/2 + h·t + c) over the line."""
    ring, t = variable.ring, variable.value
    order, square = term.total(t).integer, polynomial_in(term.exponent, variable) or []
    if term.absolute or set(term.bases) - {t} or order is None or order < 0 or len(square) != 3:
        return None
    precision = square[2] * -2
    if not _converges(precision):
        return None
    mean, moments = square[1] / precision, [ring.zero, ring.one]
    for below in range(order):
        moments.append(mean * moments[-1] + moments[-2] * below / precision)
    width = gamma(ring.number(HALF)) * power(ring.number(2) / precision, ring.number(HALF))
    return width * exp(square[0] + square[1] * mean / 2) * moments[-1]


def _student(variable: Atom, term: Term) -> Scalar | None:
    """∫ tᵏ·q(t)ᵉ over the line, for a positive quadratic q and k up to 2."""
    t, half = variable.value, variable.ring.number(HALF)
    bases, order = [base for base in term.bases if base != t], term.total(t).integer
    if len(bases) != 1 or t in term.absolute or order not in (0, 1, 2):
        return None
    square, e = polynomial_in(bases[0], variable) or [], term.total(bases[0])
    if len(square) != 3 or not is_within(square[2], POSITIVE):
        return None
    centre = -square[1] / square[2] / 2
    least = square[0] - square[2] * centre * centre
    if not is_within(least, POSITIVE) or not _converges(-e * 2 - order - 1):
        return None
    mass = (
        power(least, e + half)
        * power(square[2], -half)
        * gamma(half)
        * gamma(-e - half)
        / gamma(-e)
    )
    spread = least / square[2] / (-e * 2 - 3) if order == 2 else 0
    return mass * (centre**order + spread)


def _gamma(variable: Atom, a: Scalar, exponent: Scalar, has_log: bool) -> Scalar | None:
    """∫ tᵃ⁻¹ exp(−b·t^q) from 0 to ∞, with a factor ln t or without."""
    if not exponent:
        return None
    t = variable.value
    q = settle(t * slope(exponent, variable) / exponent)
    if variable in q.free or not is_within(q, NONZERO) or not is_smooth(exponent, variable):
        return None
    b = settle(-exponent / power(t, q))
    direction = 1 if is_within(q, POSITIVE) else -1
    if variable in b.free or not is_within(q * direction, POSITIVE) or not _converges(a / q, b):
        return None
    value = gamma(a / q) * power(b, -a / q) / q * direction
    return value * (polygamma(0, a / q) - log(b)) / q if has_log else value


def _beta_prime(variable: Atom, a: Scalar, term: Term, base: Scalar) -> Scalar | None:
    """∫ tᵃ⁻¹ (u + v·t)ᵉ from 0 to ∞."""
    line, e = polynomial_in(base, variable) or [], term.total(base)
    if len(line) != 2 or not all(is_within(part, POSITIVE) for part in line):
        return None
    if not _converges(a, -e - a):
        return None
    return power(line[0], e + a) * power(line[1], -a) * gamma(a) * gamma(-e - a) / gamma(-e)


def is_smooth(value: Scalar, variable: Atom) -> bool:
    """Whether nothing in `value` has a pole or a jump inside the variable's range."""
    atoms = [atom for atom in atoms_within(value) if variable in atom.free and atom is not variable]
    if not all(
        atom.kind in (EXP, LOG, ERF, HALF_TANGENT) or is_smooth_function(atom) for atom in atoms
    ):
        return False
    if any(a.kind is HALF_TANGENT for atom in atoms for a in atoms_within(atom.args)):
        return False
    arguments = (own for atom in atoms for own in atom.args if isinstance(own, Scalar))
    risky = [own.denominator for own in (value, *arguments)]
    risky += [atom.args[0] for atom in atoms if atom.kind is LOG]
    # tan(θ/2) has poles, which sines and cosines, of degree 0 in it, do not inherit.
    for atom in (atom for atom in atoms if atom.kind is HALF_TANGENT):
        above, below = (side.coefficients(atom) or [] for side in (value.numerator, risky[0]))
        if len(above) > len(below) or not is_within(below[-1], NONZERO):
            return False
    return all(
        is_within(factor, NONZERO)
        for part in risky
        for factor, _ in part.factors()[1]
        if variable in factor.free
    )


def _by_antiderivative(variable: Atom, part: Scalar) -> Scalar | None:
    span = range_of(variable)
    found = _antiderivative(variable, part, _MAX_PARTS)
    if found is None or not (is_smooth(found, variable) and is_smooth(part, variable)):
        return None
    if not is_zero(slope(found, variable) - part):
        return None
    if (
        span.low is not None
        and span.high is not None
        and not is_within(span.high - span.low, POSITIVE)
    ):
        return substitute(found, {variable: span.high}) - substitute(found, {variable: span.low})
    upper = limit(found, variable, span.high, 1 if span.high is None else -1)
    return upper - limit(found, variable, span.low, -1 if span.low is None else 1)


def _guesses(variable: Atom, part: Scalar) -> Iterator[Scalar]:
    """Functions whose derivative may be a multiple of `part`."""
    ring, term = part.ring, as_term(part, variable)
    if rate := slope(term.exponent, variable):
        yield part / rate
    for base in term.bases:
        if own := slope(base, variable):
            yield log(base) if term.total(base) == -1 else part * base / own
    square = polynomial_in(term.exponent, variable) or []
    if len(square) == 3 and is_within(-square[2], POSITIVE):
        root = power(-square[2], ring.number(HALF))
        yield erf(root * (variable.value + square[1] / square[2] / 2))


def _antiderivative(variable: Atom, part: Scalar, depth: int) -> Scalar | None:
    if part == 1:
        return variable.value
    guesses = list(_guesses(variable, part))
    for guess in guesses:
        scale = settle(slope(guess, variable) / part)
        if variable not in scale.free and is_within(scale, NONZERO):
            return guess / scale
    # By parts: tᵏ·exp(g) and tᵏ·ln t leave lower powers.
    term, t = as_term(part, variable), variable.value
    order, is_exponential = term.total(t).integer, bool(term.exponent)
    polynomial = polynomial_in(term.exponent, variable)
    if depth == 0 or order is None or polynomial is None or term.absolute:
        return None
    if is_exponential and term.bases == [t] and order >= len(polynomial) - 2:
        if not is_within(polynomial[-1], NONZERO):
            return None
        guess = part / (polynomial[-1] * (len(polynomial) - 1) * t ** (len(polynomial) - 2))
    elif not is_exponential and set(term.bases) - {t} == {log(t)} and order != -1:
        guess = part * t / (order + 1)
    else:
        return None
    for rest, coefficient in split(part - slope(guess, variable), on(variable)).items():
        if (inner := _antiderivative(variable, rest, depth - 1)) is None:
            return None
        guess = guess + inner * coefficient
    return guess
