"""A full conditional against the joint: when one element moves, both change by the same ratio."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from derivations.models.bayes.model import Variable
from derivations.models.crosscheck.outcome import CrossCheck, combined, inconclusive, within
from derivations.models.crosscheck.plated_scenarios import Scenarios, scattered
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array
from numerics.network import Points

#: At each point, the log conditional of each element of one unknown, up to a constant.
Conditional = Callable[[Points], Array]

TOLERANCE = 1e-7

_POINTS = 24
_MAX_LOG_ODDS = 15  # past it, 1 − p has too few digits


def check_conditionals(
    scenarios: Scenarios, conditionals: Callable[[PlatedProblem], Mapping[str, Conditional]]
) -> CrossCheck:
    trials: dict[str, list[CrossCheck]] = {}
    for problem in (scenarios.draw(5, 2), scenarios.draw(7, 3)):
        offered = conditionals(problem)
        for variable in (each for each in problem.unknowns if each.name in offered):
            found = _ratios(problem, variable, offered[variable.name], scenarios.rng)
            trials.setdefault(variable.name, []).append(found)
    each = list(map(combined, trials.values()))
    doubts = [check for check in each if check.reason]
    return combined(doubts or each)


@np.errstate(all="ignore")
def _ratios(
    problem: PlatedProblem, variable: Variable, conditional: Conditional, rng: np.random.Generator
) -> CrossCheck:
    name, shape, members = variable.name, problem.shape(variable), np.arange(_POINTS)
    before, rows = scattered(problem, _POINTS, rng), members % shape.rows
    moved = shape.by_row(before[name]).copy()
    moved[members, rows] = shape.by_row(scattered(problem, _POINTS, rng)[name])[members, rows]
    after = before | {name: shape.unpadded(moved)}

    heights = np.array([problem.network.log_joint(points) for points in (before, after)])
    expected = heights[1] - heights[0]
    actual = (conditional(after) - conditional(before)).reshape(_POINTS, -1)[members, rows]
    limit = _MAX_LOG_ODDS if variable.domain.discrete else np.inf
    telling = (np.abs(expected) < limit) & (after[name] != before[name]).reshape(_POINTS, -1).any(1)
    if not telling.any():
        return inconclusive(f"no two likely values of {name} were found to compare")
    errors = np.nan_to_num(np.abs(actual - expected) / (1 + np.abs(heights).max(axis=0)), nan=1)
    worst = np.where(telling, errors, -1).argmax()
    return within(
        float(errors[worst]),
        TOLERANCE,
        f"when an element of {name} moves, its log conditional changes by {actual[worst]:.6g}, "
        f"but the log joint by {expected[worst]:.6g}",
    )
