"""Deciding whether a claim's difference is zero, by ever more costly means."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import sympy

from derivations.kernel import effort, matrices
from derivations.kernel.algebra import (
    applied,
    contractions,
    densities,
    integrals,
    moments,
    sums,
    words,
)
from derivations.kernel.algebra.cases import SWITCHES
from derivations.kernel.algebra.hypotheses import learn
from derivations.kernel.algebra.letters import PART
from derivations.kernel.algebra.powers import IS_NEGATIVE, settle
from derivations.kernel.algebra.ring import (
    OutOfGenerators,
    Ring,
    Scalar,
    show,
)
from derivations.kernel.algebra.traces import tidy
from derivations.kernel.algebra.vanishing import difference_of
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
)
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Claim, LimitExceeded, Relation, Unsupported
from derivations.kernel.trees import contains

# A residual only explains a verdict, so it is not worth a long expansion.
MAX_RESIDUAL_TERMS, MAX_SHOWN_TERMS = 1_500, 200
# For a claim that no point speaks for. Nearly all proofs that are found take far fewer.
_BRIEF_STEPS = 4_000
RING_SIZES = (40, 100, 240, 800)
_CLOSED_FORMS = {
    SUM: (contractions.contracted, sums.closed_form, moments.sifted),
    INTEGRAL: (integrals.closed_form,),
    None: (densities.marginal, sums.sifted_in_space),
}
Result = TypeVar("Result")


@dataclass(frozen=True)
class ProofAttempt:
    is_proved: bool
    # What the sides need in order to be defined; and what rules needed, such as convergence.
    conditions: tuple[sympy.Basic, ...] = ()
    provisos: tuple[sympy.Basic, ...] = ()
    # The difference is a number other than zero, however small; or a side has no value.
    is_surely_false: bool = False
    obstacle: str = ""


def _has_entries(claim: Claim) -> bool:
    parts = (claim.left, claim.right, *claim.hypotheses)
    return any(contains(part, matrices.Entry, matrices.Unit) for part in parts)


def _in_ring(claim: Claim, work: Callable[[Ring], Result], uses_entries: bool) -> Result:
    for size in RING_SIZES:
        ring = Ring(size, _CLOSED_FORMS, applied.change_along)
        ring.uses_entries, ring.regular = uses_entries, claim.regular
        try:
            learn(ring, claim.hypotheses, frozenset(claim.varying))
            ring.conditions.clear()
            return work(ring)
        except OutOfGenerators:
            continue
    raise LimitExceeded(f"more than {RING_SIZES[-1]} distinct terms")


@effort.remembered
def prove(claim: Claim, holds: Callable[[Ring, Claim], bool], is_brief: bool) -> ProofAttempt:
    """The claim's definitions must be unfolded, and `varying` closed under its equations."""

    spare = _BRIEF_STEPS

    def work(ring: Ring) -> ProofAttempt:
        nonlocal spare
        ring.max_steps = spare if is_brief else ring.max_steps
        try:
            is_proved = any(holds(ring, claim) for _ in _stages(ring, claim))
        except OutOfGenerators:
            spare -= ring.steps
            raise
        except LimitExceeded:
            if is_brief and ring.steps > ring.max_steps:
                return ProofAttempt(False)
            raise
        is_false = (
            not (is_proved or is_brief)
            and claim.relation is Relation.EQUAL
            and _is_number(difference_of(ring, claim))
        )
        conditions, provisos = (tuple(dict.fromkeys(c)) for c in (ring.conditions, ring.provisos))
        return ProofAttempt(is_proved, conditions, provisos, is_false)

    if not _has_entries(claim):
        return _in_ring(claim, work, uses_entries=False)
    with suppress(Unsupported):
        if (written_out := _in_ring(claim, work, uses_entries=True)).is_proved:
            return written_out
    return _in_ring(claim, work, uses_entries=False)


def _is_number(gap: Any) -> bool:
    return isinstance(gap, Scalar) and settle(gap).constant is not None


def _stages(ring: Ring, claim: Claim) -> Iterator[None]:
    """Yields once at first, and again whenever a stronger means might change the outcome."""
    yield

    def kinds() -> set[object]:
        return {atom.kind for atom in ring.interned.values()}

    def learnt_signs_late() -> bool:
        return IS_NEGATIVE in kinds() and bool(ring.conditions)

    def cut_ranges() -> bool:
        sides = sympy.Tuple(claim.left, claim.right)
        ring.cuts_ranges = contains(sides, sympy.Integral) and not kinds().isdisjoint(SWITCHES)
        return ring.cuts_ranges

    def evaluate_integrals() -> bool:
        ring.evaluates_integrals = True
        return contains(claim.left, sympy.Integral) or contains(claim.right, sympy.Integral)

    def write_out_entries() -> bool:
        has_written = not ring.uses_entries and PART in kinds()
        ring.uses_entries |= has_written
        return has_written

    def place_the_ones() -> bool:
        ring.uses_one_hot = bool(ring.one_hot)
        return ring.uses_one_hot

    for strengthen in (
        learnt_signs_late,
        cut_ranges,
        evaluate_integrals,
        lambda: words.complete(ring, bool),
        write_out_entries,
        place_the_ones,
    ):
        if strengthen():
            ring.memo.clear()
            yield


@effort.remembered
def residual_of(claim: Claim, residual: Callable[[Ring, Claim], Any]) -> sympy.Expr:
    """What is left of the two sides, as an expression that is short enough to read."""

    def work(ring: Ring) -> sympy.Expr:
        ring.evaluates_integrals, ring.max_terms = True, MAX_RESIDUAL_TERMS
        gap = residual(ring, claim)
        gap = tidy(gap) if isinstance(gap, Matrix) else settle(gap)
        if len(gap.terms if isinstance(gap, Matrix) else gap.num) > MAX_SHOWN_TERMS:
            raise LimitExceeded(f"a difference of more than {MAX_SHOWN_TERMS} terms")
        if isinstance(gap, Matrix) or len(gap.num) > 12 or gap.constant is not None:
            return show(gap)
        number, factors = gap.factors()
        return sympy.Mul(show(ring.number(number)), *(show(p) ** k for p, k in factors))

    return _in_ring(claim, work, _has_entries(claim))
