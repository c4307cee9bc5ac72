"""Sums and products over a range of integers.

A range is shifted until the index stands alone in its first subscript or Γ, and its ends are
peeled until it reads 1..N. Polynomial, geometric, binomial and exponential sums are closed.
"""

from __future__ import annotations

import itertools
import re
from typing import Any

import sympy
from flint import fmpq

from derivations.kernel import nodes
from derivations.kernel.algebra.binders import BINDER, bind
from derivations.kernel.algebra.functions import DELTA, ELEMENT, GAMMA, SYMBOL, gamma
from derivations.kernel.algebra.powers import (
    LOG,
    exp,
    is_zero,
    log,
    negativity,
    parity,
    power,
    settle,
)
from derivations.kernel.algebra.ring import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Atom,
    Scalar,
    atoms_within,
    show,
)
from derivations.kernel.algebra.signs import is_integer, is_within, require
from derivations.kernel.algebra.variables import (
    BOUND,
    SUM,
    Range,
    bound,
    on,
    polynomial_in,
    range_of,
    substitute,
)
from derivations.kernel.claim import Undefined

MAX_WRITTEN_OUT = 40


def multiply(index: Atom, body: Scalar) -> Scalar:
    """Π body, as exp Σ ln|body| with the signs counted apart."""
    terms = _written_out(index, body)
    if terms is not None:
        return body.ring.product(terms)
    return exp(bind((index,), log(body))) * parity(bind((index,), negativity(body)))


def _at(index: Atom, part: Scalar, value: Scalar) -> Scalar:
    return substitute(part, {index: value})


def _written_out(index: Atom, part: Scalar) -> list[Scalar] | None:
    span = range_of(index)
    if span.low is None or span.high is None:
        return None
    count = (span.high - span.low + 1).integer
    if count is None or count > MAX_WRITTEN_OUT:
        return None
    return [_at(index, part, span.low + step) for step in range(count)]


def closed_form(index: Atom, part: Scalar) -> Scalar | None:
    if (terms := _written_out(index, part)) is not None:
        return part.ring.sum(terms)
    for rule in (_sifted, _polynomial, _by_ratio, _shifted, _peeled, _log_factorial):
        try:
            if (value := rule(index, part)) is not None:
                return value
        except Undefined:  # The rule looked at a term outside the range, and it has no value.
            continue
    return None


def _sifted(index: Atom, part: Scalar) -> Scalar | None:
    """Σᵢ δᵢⱼ f(i) = f(j), for j in the range."""
    span, ring = range_of(index), part.ring
    for atom, count in part.terms[0][1]:
        if atom.kind is DELTA and len(line := polynomial_in(atom.args[0], index) or []) == 2:
            where = -line[0] / line[1]
            gaps = [where - span.low] if span.low is not None else []
            gaps += [span.high - where] if span.high is not None else []
            is_sure = all(is_within(gap, NONNEGATIVE) for gap in gaps)
            # A free index is meant to be in range; a bound one runs where its own range says.
            own = where.free - span.free
            is_free_index = bool(own) and not any(isinstance(name, Atom) for name in where.free)
            if is_integer(where) and (
                is_sure
                or (is_free_index and all(require(g, NONNEGATIVE, ring.provisos) for g in gaps))
            ):
                return _at(index, part / atom.value**count, where)
    return None


def sifted_in_space(index: Atom, part: Scalar) -> Scalar | None:
    """The same over a named space. A free index is meant to lie in it, and then in no other."""
    ring, span = part.ring, range_of(index)
    if not nodes.is_discrete(span.measure) or span.shape is not None:
        return None
    for atom, count in part.terms[0][1]:
        if atom.kind is DELTA and len(line := polynomial_in(atom.args[0], index) or []) == 2:
            if (other := (-line[0] / line[1]).as_atom) is None:
                continue
            if other.kind is SYMBOL and _may_lie_in(other, span.measure):
                count_of = sympy.KroneckerDelta(show(index), show(other), evaluate=False)
                total = nodes.Total(count_of, show(index), span.measure)
                ring.provisos.append(sympy.Eq(total, 1, evaluate=False))
            elif other.kind is not BOUND or range_of(other).measure != span.measure:
                continue
            return _at(index, part / atom.value**count, other.value)
    return None


def _may_lie_in(letter: Atom, space: Any) -> bool:
    """Not in a space that is named after it, as the neighbours of i are."""
    ring, symbol = letter.args
    words = re.findall(r"\\?[A-Za-z]+", space.name)[1:]
    if not symbol.is_Symbol or symbol in ring.random or (symbol.name in words and words[1:]):
        return False
    return bool(ring.spaces.setdefault(letter, space) == space)


def _falling(value: Scalar, count: int) -> Scalar:
    return value.ring.product(value - step for step in range(count))


def _newton(polynomial: Scalar, index: Atom, start: Scalar) -> list[Scalar]:
    """The cⱼ in polynomial = Σⱼ cⱼ·k(k − 1)…(k − j + 1), where k = index − start."""
    degree = len(polynomial_in(polynomial, index) or [])
    values = [_at(index, polynomial, start + step) for step in range(degree)]
    found = []
    for order in range(1, degree + 1):
        found.append(values[0])
        values = [(b - a) / order for a, b in itertools.pairwise(values)]
    return found


def _polynomial(index: Atom, part: Scalar) -> Scalar | None:
    span = range_of(index)
    if span.low is None or span.high is None or polynomial_in(part, index) is None:
        return None
    count = span.high - span.low + 1
    return part.ring.sum(
        weight * _falling(count, order + 1) / (order + 1)
        for order, weight in enumerate(_newton(part, index, span.low))
    )


def _by_ratio(index: Atom, part: Scalar) -> Scalar | None:
    """A polynomial times xᵏ, xᵏ/k! or C(n, k)·xᵏ, recognised by the ratio of neighbouring terms."""
    ring, span = part.ring, range_of(index)
    data = (atom for atom in atoms_within(part) if atom.kind.is_data or atom.shape is not None)
    if span.low is None or any(map(on(index), data)):
        return None
    weight = index.value ** dict(part.terms[0][1]).get(index, 0)
    core = part / weight
    ratio = settle(_at(index, core, index.value + 1) / core)
    top, bottom = (polynomial_in(side, index) for side in (ratio.numerator, ratio.denominator))
    if not top or not bottom or len(bottom) > 2 or len(top) > len(bottom):
        return None
    x = top[-1] / bottom[-1]
    start = span.low if len(bottom) == 1 else ring.one - bottom[0] / bottom[1]
    count = -top[0] / top[1] - start if len(top) == 2 else None
    if len(bottom) == 1 and span.high is not None and weight == 1 and is_within(x - 1, NONZERO):
        return (_at(index, part, span.high + 1) - _at(index, part, span.low)) / (x - 1)
    if (count is None) != (span.high is None):
        return None
    total = ring.zero
    for order, newton in enumerate(_newton(weight, index, start)):
        if count is not None:
            if not (is_integer(count) and is_within(count, NONNEGATIVE)):
                return None
            moment = _falling(count, order) * (-x) ** order / (ring.one - x) ** order
            moment = moment * power(ring.one - x, count)
        elif len(bottom) == 2:
            moment = x**order * exp(x)
        elif require(ring.one - x * x, POSITIVE, ring.provisos):
            moment = x**order * gamma(ring.number(order + 1)) / (ring.one - x) ** (order + 1)
        else:
            return None
        total = total + newton * moment
    end = None if count is None else start + count
    missing = _ends(index, part, start, end)
    return None if missing is None else total * _at(index, core, start) + missing


def _ends(index: Atom, part: Scalar, low: Scalar, high: Scalar | None) -> Scalar | None:
    """The sum over the index's range less that over low..high, if they are a few terms apart."""
    span, ring = range_of(index), part.ring
    assert span.low is not None
    total = ring.zero
    pairs = [(span.low, low)]
    if high is not None and span.high is not None:
        pairs.append((high + 1, span.high + 1))
    for start, end in pairs:
        count = (end - start).integer
        if count is None or abs(count) > MAX_WRITTEN_OUT:
            return None
        terms = (_at(index, part, start + step) for step in range(min(count, 0), max(count, 0)))
        total = total + ring.sum(terms) * (1 if count > 0 else -1)
    return total


def _shifted(index: Atom, part: Scalar) -> Scalar | None:
    """Only finite sums: shifting a series would let divergent parts of it cancel."""
    span = range_of(index)
    if span.low is None or span.high is None:
        return None
    lines = {
        (atom.kind is not ELEMENT, line[0].constant_term)
        for atom in atoms_within(part)
        if atom.kind in (ELEMENT, GAMMA, LOG) or atom.shape is not None
        for argument in atom.args
        if isinstance(argument, Scalar) and atom.kind is not GAMMA
        if len(line := polynomial_in(argument, index) or []) == 2 and line[1] == 1
        if line[0].integer is not None
    } or {
        (True, line[0].constant_term)
        for factor, _ in part.denominator.factors()[1]
        if len(line := polynomial_in(factor, index) or []) == 2 and line[1] == 1
        if line[0].integer is not None
    }
    if not lines or not (shift := min(lines)[1]):
        return None
    moved = bound(part.ring, Range(SUM, span.low + shift, span.high + shift), part.free - {index})
    return bind((moved,), _at(index, part, moved.value - shift))


def _peeled(index: Atom, part: Scalar) -> Scalar | None:
    ring, span = part.ring, range_of(index)
    if span.low is None:
        return None

    def over(low: Scalar, high: Scalar | None) -> Scalar:
        other = bound(ring, Range(SUM, low, high), part.free - {index})
        return bind((other,), _at(index, part, other.value))

    if span.low.constant is None:
        # Σ from a to b is Σ to b less Σ to a − 1, if the terms before a mean something.
        has_poles = any(map(on(index), part.denominator.atoms)) or any(
            atom.kind in (GAMMA, LOG) and index in atom.free for atom in atoms_within(part)
        )
        if span.high is None or has_poles or not is_within(span.low - 1, NONNEGATIVE):
            return None
        return over(ring.one, span.high) - over(ring.one, span.low - 1)
    high = span.high
    if high is not None and high.constant is None:
        high = high - fmpq(high.constant_term.floor())
    if (span.low, span.high) == (ring.one, high):
        return None
    missing = _ends(index, part, ring.one, high)
    return None if missing is None else over(ring.one, high) + missing


def _log_factorial(index: Atom, part: Scalar) -> Scalar | None:
    """Σ ln(k + c), which Π (k + c) comes to."""
    atom, span = part.as_atom, range_of(index)
    if atom is None or atom.kind is not LOG or span.low is None or span.high is None:
        return None
    line = polynomial_in(atom.args[0], index) or []
    if len(line) != 2 or not is_within(line[1], NONZERO):
        return None
    first, count = span.low + line[0] / line[1], span.high - span.low + 1
    if is_within(first, POSITIVE):
        return log(gamma(first + count) / gamma(first)) + log(line[1]) * count
    if is_within(-first - count + 1, POSITIVE):
        return log(gamma(-first + 1) / gamma(-first - count + 1)) + log(line[1]) * count
    return None


def by_induction(difference: Scalar) -> bool:
    """Whether a difference with one sum Σ₁ᴺ f vanishes, since the rest G has ΔG = f, G(0) = 0."""
    sums = [atom for atom in difference.atoms if atom.kind is BINDER]
    if len(sums) != 1 or len(line := difference.coefficients(sums[0]) or []) != 2:
        return False
    (index, *others), body = sums[0].args
    span, closed_form = range_of(index), -line[0] / line[1]
    if others or not span.is_finite_sum or span.low is None or span.high is None:
        return False
    size = span.high.as_atom
    if size is None or size.kind is not SYMBOL:
        return False
    name = size.args[1]
    if name in span.low.free or size in atoms_within(body):
        return False
    start, before, after = (
        substitute(closed_form, {name: at}) for at in (span.low - 1, index.value - 1, index.value)
    )
    return is_zero(start) and is_zero(after - before - body)
