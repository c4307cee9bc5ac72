"""Agreement to the digits written.

A decimal stands for every number that rounds to it. The sides agree if some choice of those makes
them equal, which is shown by a change of sign between two corners; they differ if ball arithmetic
over all choices excludes zero. A single significant digit, as in 0.5, is mostly meant exactly. It
may stand for a rounded number only as a whole side.
"""

from __future__ import annotations

from typing import Any

import sympy
from flint import arb, fmpq

from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.matrices import Block
from derivations.kernel.nodes import Rounded
from derivations.kernel.points.numbers import GaveUp, ball, entries, excludes_zero, subtract
from derivations.kernel.points.trial import Observation, Trial
from derivations.kernel.relations.record import RelationRecord
from derivations.kernel.trees import contains, parts_of

# How far below and above its written value each number may lie.
Slack = dict[Rounded, tuple[fmpq, fmpq]]
# A result may be a tie, as 0.125 is for 0.13. Two ties that only meet are no agreement.
_HALF, _NEARLY_HALF = fmpq(1, 2), fmpq(499, 1000)


def _exact(number: Any) -> fmpq:
    return fmpq(number.p, number.q)


def _results(side: sympy.Basic) -> list[Rounded]:
    """The numbers of a side that is nothing but a number, or a matrix of them."""
    if isinstance(side, Block | sympy.Tuple):
        return [number for part in side.args for number in _results(part)]
    factors = [part for part in sympy.Mul.make_args(side) if not _is_scale(part)]
    return factors if len(factors) == 1 and isinstance(factors[0], Rounded) else []


def _is_scale(factor: sympy.Basic) -> bool:
    """A sign or a power of ten."""
    if factor.is_Pow:
        return _is_scale(factor.base) and not factor.exp.free_symbols
    return bool(factor.is_Rational and str(abs(factor.p) * factor.q).rstrip("0") == "1")


def _compare(trial: Trial) -> Observation:
    claim = trial.claim
    if not contains(whole := sympy.Tuple(claim.left, claim.right), Rounded):
        raise Unsupported("an approximation with no digits to hold it to")
    written = [part for part in parts_of(whole) if isinstance(part, Rounded)]
    results = _results(claim.right) or _results(claim.left)

    def slack(numbers: list[Rounded], share: fmpq) -> Slack:
        return {n: (_exact(n.args[1]) * share, _exact(n.args[1]) * share) for n in numbers}

    inputs = [number for number in written if abs(number.args[0]) >= 10 * number.args[1]]
    usual = slack(inputs, _NEARLY_HALF) | slack(results, _HALF)
    is_met = _is_attained(trial, slack(results, _HALF)) or _is_attained(trial, usual)
    if not is_met and not _is_excluded(trial, usual):
        raise GaveUp("the rounding of its numbers leaves it open")
    if not is_met:
        finest = min(number.args[1] for number in written)
        coarse = slack([number for number in written if number.args[1] == finest], _NEARLY_HALF)
        cut = {n: (fmpq(0), _exact(n.args[1]) * 2 * _NEARLY_HALF) for n in results if n.args[0] > 0}
        if not _is_excluded(trial, coarse | usual):
            raise GaveUp("it agrees only if numbers of one digit were rounded")
        if cut and not _is_excluded(trial, cut):
            raise GaveUp("its last digit is cut off, not rounded")
    trial.forget()
    return Observation(is_met, (trial.sides(trial.world),), is_sharp=is_met)


def _gaps(trial: Trial, values: dict[Rounded, Any]) -> list[Any]:
    trial.forget()
    with trial.world.changed(bound=values):
        return entries(subtract(*trial.sides(trial.world)[1]))


def _is_attained(trial: Trial, slack: Slack) -> bool:
    """Whether each entry of the gap is zero, or has both signs within the slack."""
    ends = {
        n: (_exact(n.args[0]) - low, _exact(n.args[0]) + high) for n, (low, high) in slack.items()
    }
    centre = _gaps(trial, {})
    if not any(map(excludes_zero, centre)):
        return True
    try:
        raised = {number: _gaps(trial, {number: high}) for number, (_, high) in ends.items()}
        for at, gap in enumerate(centre):
            # Move every number the way that brings this entry towards zero.
            corner = {n: ends[n][bool((raised[n][at] - gap) * gap < 0)] for n in ends}
            if excludes_zero(gap) and not _gaps(trial, corner)[at] * gap <= 0:
                return False
    except Undefined:
        return False
    return True


def _is_excluded(trial: Trial, slack: Slack) -> bool:
    balls = {
        number: ball(_exact(number.args[0]) + (high - low) / 2) + arb(0, (high + low) / 2)
        for number, (low, high) in slack.items()
    }
    try:
        return any(map(excludes_zero, _gaps(trial, balls)))
    except Undefined:
        return False


ROUNDED = RelationRecord(
    r"\approx", "≈", _compare, None, own_nodes=(Rounded,), tested="equal to the digits written"
)
