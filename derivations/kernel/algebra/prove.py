"""Deciding whether a claim's difference is zero, by ever more costly means."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import sympy

from derivations.kernel import matrices
from derivations.kernel.algebra import densities, integrals, sums, words
from derivations.kernel.algebra.binders import BINDER
from derivations.kernel.algebra.gradients import probe
from derivations.kernel.algebra.hypotheses import learn
from derivations.kernel.algebra.letters import PART
from derivations.kernel.algebra.powers import IS_NEGATIVE, is_zero, settle
from derivations.kernel.algebra.ring import (
    NONZERO,
    OutOfGenerators,
    Ring,
    Scalar,
    show,
)
from derivations.kernel.algebra.signs import is_within
from derivations.kernel.algebra.traces import entry, tidy, trace
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
    Range,
    bound,
    form_of,
    on,
    range_of,
    split,
    substitute,
)
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Claim, LimitExceeded, Relation
from derivations.kernel.trees import contains

RING_SIZES = (40, 100, 240, 800)
_CLOSED_FORMS = {SUM: sums.closed_form, INTEGRAL: integrals.closed_form, None: densities.marginal}
Result = TypeVar("Result")


@dataclass(frozen=True)
class ProofAttempt:
    is_proved: bool
    # What the sides need in order to be defined; and what rules needed, such as convergence.
    conditions: tuple[sympy.Basic, ...]
    provisos: tuple[sympy.Basic, ...]
    # The difference is a number other than zero, however small.
    is_surely_false: bool = False


def _in_ring(claim: Claim, work: Callable[[Ring], Result]) -> Result:
    parts = (claim.left, claim.right, *claim.hypotheses)
    for size in RING_SIZES:
        ring = Ring(size, _CLOSED_FORMS)
        ring.uses_entries = any(contains(part, matrices.Entry) for part in parts)
        try:
            learn(ring, claim.hypotheses, frozenset(claim.varying))
            ring.conditions.clear()
            return work(ring)
        except OutOfGenerators:
            continue
    raise LimitExceeded(f"more than {RING_SIZES[-1]} distinct terms")


@lru_cache(maxsize=64)
def prove(claim: Claim) -> ProofAttempt:
    """The claim's definitions must be unfolded, and `varying` closed under its equations."""

    def work(ring: Ring) -> ProofAttempt:
        is_proved = is_false = False
        for _ in _stages(ring, claim):
            gap = _gap(ring, claim)
            if is_proved := _vanishes(gap, claim):
                break
            is_false = claim.relation is Relation.EQUAL and _is_number(gap)
        conditions, provisos = (tuple(dict.fromkeys(c)) for c in (ring.conditions, ring.provisos))
        return ProofAttempt(is_proved, conditions, provisos, is_false and not is_proved)

    return _in_ring(claim, work)


def _is_number(gap: Any) -> bool:
    return isinstance(gap, Scalar) and settle(gap).constant is not None


def _stages(ring: Ring, claim: Claim) -> Iterator[None]:
    """Yields once at first, and again whenever a stronger means might change the outcome."""
    yield

    def kinds() -> set[object]:
        return {atom.kind for atom in ring.interned.values()}

    def learnt_signs_late() -> bool:
        return IS_NEGATIVE in kinds() and bool(ring.conditions)

    def evaluate_integrals() -> bool:
        ring.evaluates_integrals = True
        return contains(claim.left, sympy.Integral) or contains(claim.right, sympy.Integral)

    def write_out_entries() -> bool:
        has_written = not ring.uses_entries and PART in kinds()
        ring.uses_entries |= has_written
        return has_written

    for strengthen in (
        learnt_signs_late,
        evaluate_integrals,
        lambda: words.complete(ring, bool),
        write_out_entries,
    ):
        if strengthen():
            ring.memo.clear()
            yield


def _gap(ring: Ring, claim: Claim) -> Any:
    translate = Translator(ring)
    left, right = translate(claim.left), translate(claim.right)
    if claim.relation is Relation.PROPORTIONAL:
        return translate.scalar(claim.left) / translate.scalar(claim.right)
    if isinstance(left, Matrix) == isinstance(right, Matrix):
        return left - right
    matrix, number = (left, right * -1) if isinstance(left, Matrix) else (right * -1, left)
    if matrix.shape == (1, 1):
        return trace(matrix) + number
    if number:
        raise matrices.ShapeError("a matrix on one side and a number on the other")
    return matrix


def _vanishes(gap: Any, claim: Claim) -> bool:
    if claim.relation is not Relation.EQUAL:
        forms = gap.atoms if isinstance(gap, Matrix) else settle(gap).atoms
        is_free = not any(map(on(*claim.varying), forms))
        return is_free and (claim.relation is Relation.UP_TO_CONSTANT or not is_zero(gap))
    if isinstance(gap, Scalar):
        tests = (_sums_cancel, integrals.ranges_cancel, sums.by_induction)
        return is_zero(gap) or any(test(settle(gap)) for test in tests)
    return not gap or all(map(is_zero, _readings(gap)))


def _readings(gap: Matrix) -> Iterator[Scalar]:
    """Scalars that all vanish only if the matrix does."""
    ring, (rows, columns) = gap.ring, gap.shape
    if not ring.uses_entries:
        yield trace(probe("u", ring.one, rows) @ gap @ probe("v", columns, ring.one))
        return
    taken, choices = gap.free, []
    for size in gap.shape:
        if size.integer is not None and size.integer <= sums.MAX_WRITTEN_OUT:
            choices.append([ring.number(at + 1) for at in range(size.integer)])
        else:
            index = bound(ring, Range(SUM, ring.one, size), taken)
            taken |= {index}
            choices.append([index.value])
    yield from (entry(gap, row, column) for row in choices[0] for column in choices[1])


def _sums_cancel(gap: Scalar) -> bool:
    """Put the sums over one range under one sign, where partial fractions recombine."""
    ring = gap.ring
    binders = [atom for atom in gap.atoms if atom.kind is BINDER and len(atom.args[0]) == 1]
    spans = {range_of(atom.args[0][0]) for atom in binders}
    if len(spans) != 1:
        return False
    span = spans.pop()
    index = bound(ring, span, gap.free)
    body = ring.zero
    for part, coefficient in split(gap.numerator, lambda atom: atom in binders).items():
        if (atom := part.as_atom) is not None:
            body += substitute(atom.args[1], {atom.args[0][0]: form_of(index)}) * coefficient
        elif part == 1 and span.low is not None and span.high is not None:
            count = span.high - span.low + int(span.measure == SUM)
            if not count:
                return False
            # An empty range would hide the rest, unless the rest vanishes with it.
            share = coefficient / count
            if not is_within(count, NONZERO) and share.denominator != coefficient.denominator:
                return False
            body += share
        else:
            return False
    return is_zero(body)


def normal_difference(claim: Claim) -> sympy.Expr:
    """The difference (or ratio) as an expression, without what is free of `varying`."""

    def work(ring: Ring) -> sympy.Expr:
        ring.evaluates_integrals = True
        gap = _gap(ring, claim)
        if isinstance(gap, Matrix):
            return show(tidy(gap))
        gap, varies = settle(gap), on(*claim.varying)
        if claim.relation is Relation.UP_TO_CONSTANT:
            gap = gap - split(gap, varies).get(ring.one, 0)
        elif claim.relation is Relation.PROPORTIONAL and len(parts := split(gap, varies)) == 1:
            [gap] = parts
        number, factors = gap.factors()
        if len(gap.num) > 12 or not factors:
            return show(gap)
        return sympy.Mul(show(ring.number(number)), *(show(p) ** k for p, k in factors))

    return _in_ring(claim, work)
