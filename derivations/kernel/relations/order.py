"""Inequalities between numbers.

One that fails only in a small region passes any number of drawn points, so points never test it.
It is proved (`algebra/inequalities.py`), or refuted by a point sought by minimising the gap.
"""

from __future__ import annotations

from functools import partial

from flint import arb

from derivations.kernel.algebra.inequalities import is_nonnegative
from derivations.kernel.algebra.lemmas import lemmas_for
from derivations.kernel.algebra.ring import Ring
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.vanishing import difference_of
from derivations.kernel.claim import Claim
from derivations.kernel.points.compare import PointSearch
from derivations.kernel.points.descent import descend
from derivations.kernel.points.numbers import ball, real, subtract
from derivations.kernel.points.trial import Observation, Trial, Witness
from derivations.kernel.relations.record import RelationRecord

_ALWAYS_EQUAL = 8


def _compare(direction: int, trial: Trial) -> Observation:
    """Sharp, if the inequality is seen to be strict."""
    here = trial.sides(trial.world)
    gap = subtract(*map(real, here[1])) * direction
    return Observation(not gap < 0, (here,), is_sharp=bool(gap > 0))


def _holds(direction: int, is_strict: bool, ring: Ring, claim: Claim) -> bool:
    translate = Translator(ring)
    gap = (translate.scalar(claim.left) - translate.scalar(claim.right)) * direction
    return is_nonnegative(gap, is_strict, lambda: lemmas_for(translate, claim.left, claim.right))


def _pursue(direction: int, is_strict: bool, search: PointSearch) -> None:
    def gap(witness: Witness) -> arb:
        return ball(subtract(*witness[1])).mid() * direction

    def relative_gap(witness: Witness) -> arb:
        size = sum(abs(ball(side)) for side in witness[1])
        return (gap(witness) / size).mid() if size > 0 else arb(0)

    # Sides that only touch are no slip. Sides that are always equal are not in strict order.
    equal = [seen for _, seen in search.passed if subtract(*seen.witnesses[0][1]) == 0]
    is_exhaustive = len(equal) >= _ALWAYS_EQUAL or search.is_closed
    if is_strict and equal and len(equal) == len(search.passed) and is_exhaustive:
        search.refute(*search.passed[0])
    for measure in (relative_gap, gap):
        descend(search, measure)


def _record(sign: str, symbol: str, direction: int, is_strict: bool) -> RelationRecord:
    return RelationRecord(
        sign,
        symbol,
        partial(_compare, direction),
        partial(_holds, direction, is_strict),
        difference_of,
        tested=None,
        pursue=partial(_pursue, direction, is_strict),
    )


LESS = _record("<", "<", -1, True)
AT_MOST = _record(r"\le", "≤", -1, False)
GREATER = _record(">", ">", 1, True)
AT_LEAST = _record(r"\ge", "≥", 1, False)
