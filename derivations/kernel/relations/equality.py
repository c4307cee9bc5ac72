"""Equal; equal up to a constant; and proportional. The last two compare a point with its twin."""

from __future__ import annotations

from operator import truediv
from typing import Any

from flint import arb

from derivations.kernel.algebra.powers import is_zero, settle
from derivations.kernel.algebra.rearranging import is_rearrangement
from derivations.kernel.algebra.ring import Ring, Scalar
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.vanishing import difference_of, vanishes
from derivations.kernel.algebra.variables import on, split
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Claim, Undefined
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import ball, entries, excludes_zero, subtract
from derivations.kernel.points.trial import Observation, Trial, Witness
from derivations.kernel.relations.record import RelationRecord


def _observed(trial: Trial, left: Any, right: Any, *witnesses: Witness) -> Observation:
    """Sharp, if even the smallest term of either side would have shown."""
    gap = entries(numbers.finite(subtract(left, right)))
    if any(map(excludes_zero, gap)):
        return Observation(False, witnesses)
    if not trial.is_test:
        return Observation(True, witnesses)
    cells = (*entries(left), *entries(right))
    sizes = [ball(cell).abs_lower() for cell in cells if excludes_zero(cell)]
    scale = min(max(sizes, default=arb(1)), *(world.finest or arb(1) for world, _ in witnesses))
    tolerance = scale * arb(2) ** (-24 if trial.is_approximate else -160)
    return Observation(True, witnesses, all(ball(cell).abs_upper() <= tolerance for cell in gap))


def _compare_values(trial: Trial) -> Observation:
    here = trial.sides(trial.world)
    return _observed(trial, *here[1], here)


def _compare_gaps(trial: Trial) -> Observation:
    here, there = trial.sides(trial.world), trial.sides(trial.twin())
    return _observed(trial, subtract(*here[1]), subtract(*there[1]), here, there)


def _compare_ratios(trial: Trial) -> Observation:
    here, there = trial.sides(trial.world), trial.sides(trial.twin())
    if not all(excludes_zero(numbers.real(side)) for side in (*here[1], *there[1])):
        raise Undefined("a side is zero, so there is no ratio")
    return _observed(trial, truediv(*here[1]), truediv(*there[1]), here, there)


def _ratio(ring: Ring, claim: Claim) -> Scalar:
    translate = Translator(ring)
    return settle(translate.scalar(claim.left) / translate.scalar(claim.right))


def _is_constant(value: Any, claim: Claim) -> bool:
    atoms = value.atoms if isinstance(value, Matrix) else settle(value).atoms
    return not any(map(on(*claim.varying), atoms))


def _is_proportional(ring: Ring, claim: Claim) -> bool:
    ratio = _ratio(ring, claim)
    return _is_constant(ratio, claim) and not is_zero(ratio)


def _varying_terms(ring: Ring, claim: Claim) -> Any:
    gap = difference_of(ring, claim)
    if isinstance(gap, Matrix):
        return gap
    return settle(gap) - split(gap, on(*claim.varying)).get(ring.one, 0)


def _varying_factors(ring: Ring, claim: Claim) -> Scalar:
    ratio = _ratio(ring, claim)
    parts = split(ratio, on(*claim.varying))
    return next(iter(parts)) if len(parts) == 1 else ratio


EQUAL = RelationRecord(
    "=",
    "=",
    _compare_values,
    lambda ring, claim: vanishes(difference_of(ring, claim)) or is_rearrangement(ring, claim),
    difference_of,
    needs_values=True,
)
UP_TO_CONSTANT = RelationRecord(
    "=",
    "=",
    _compare_gaps,
    lambda ring, claim: _is_constant(difference_of(ring, claim), claim),
    _varying_terms,
    needs_varying=True,
)
PROPORTIONAL = RelationRecord(
    r"\propto", "∝", _compare_ratios, _is_proportional, _varying_factors, needs_varying=True
)
