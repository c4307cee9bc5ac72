"""Sampling and maximising a derived log kernel that is in no family, a coordinate at a time.

The elements of an indexed unknown are independent in its kernel, so all of them move at once.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from derivations.models.fitting.methods.program import Updater
from derivations.models.fitting.tensors import State
from numerics.arrays import Array, impossible_if_undefined

Line = Callable[[Array], Array]

_STEPS_OUT = 10
_MAX_TRIALS = 100


class Lines:
    """It learns each coordinate's scale as it goes."""

    def __init__(self, updater: Updater) -> None:
        self._updater = updater
        self._widths = np.ones((updater.shape.rows, updater.transform.size))

    def slice(self, state: State, rng: np.random.Generator, *, adapt: bool) -> None:
        def move(line: Line, start: Array, width: Array) -> tuple[Array, Array]:
            end = _slice(line, start, width, rng)
            return end, 0.7 * width + np.abs(end - start).mean(axis=0) if adapt else width

        self._each_coordinate(state, move, jacobian=True)

    def maximise(self, state: State) -> None:
        self._each_coordinate(state, _climb, jacobian=False)

    def _each_coordinate(
        self,
        state: State,
        move: Callable[[Line, Array, Array], tuple[Array, Array]],
        *,
        jacobian: bool,
    ) -> None:
        updater = self._updater
        value, shape, transform = state.stored[updater.name], updater.shape, updater.transform
        points = transform.unconstrain(value.reshape(-1, *shape.components)).copy()

        def line(coordinate: int, at: Array) -> Array:
            points[:, coordinate] = at.ravel()
            moved, log_jacobian = transform.constrain(points.copy())
            state.store(updater.name, updater.inside(moved.reshape(value.shape)))
            logs = updater.log_kernel.whole(state).reshape(at.shape)
            return impossible_if_undefined(logs + jacobian * log_jacobian.reshape(at.shape))

        for coordinate in range(transform.size):
            start = points[:, coordinate].reshape(len(value), shape.rows).copy()
            end, width = move(partial(line, coordinate), start, self._widths[:, coordinate])
            self._widths[:, coordinate] = width
            line(coordinate, end)


def _slice(line: Line, start: Array, width: Array, rng: np.random.Generator) -> Array:
    """Neal's slice sampler, with stepping out and shrinkage."""
    level = line(start) - rng.standard_exponential(start.shape)
    left = start - width * rng.random(start.shape)
    ends = [left, left + width]
    to_left = rng.integers(_STEPS_OUT, size=start.shape)
    for end, sign, steps in zip(ends, (-1, 1), (to_left, _STEPS_OUT - 1 - to_left), strict=True):
        while (growing := (steps > 0) & (line(end) > level)).any():
            end += sign * width * growing
            steps = (steps - 1) * growing
    (left, right), found, waiting = ends, start.copy(), np.ones(start.shape, bool)
    for _ in range(_MAX_TRIALS):
        trial = left + (right - left) * rng.random(start.shape)
        accepted = waiting & (line(trial) > level)
        found[accepted] = trial[accepted]
        if not (waiting := waiting & ~accepted).any():
            break
        left, right = np.where(trial < start, trial, left), np.where(trial < start, right, trial)
    return found


def _climb(line: Line, at: Array, width: Array) -> tuple[Array, Array]:
    """Newton's method by differences, within a reach that shrinks wherever a step fails."""
    height, widths = line(at), np.broadcast_to(width, at.shape)
    reach = 2 * widths
    for _ in range(_MAX_TRIALS):
        gap = 1e-3 * np.minimum(widths, reach)
        below, above = line(at - gap), line(at + gap)
        slope, bend = (above - below) / (2 * gap), (2 * height - above - below) / gap**2
        step = np.nan_to_num(np.where(bend > 0, slope / bend, np.sign(slope) * reach))
        step = step.clip(-reach, reach)
        if not (np.abs(slope * step) > 1e-13 * (1 + np.abs(height))).any():
            break
        there = line(at + step)
        rises = there > height
        at, height = np.where(rises, at + step, at), np.where(rises, there, height)
        reach = np.where(rises, np.maximum(reach, 2 * np.abs(step)), np.abs(step) / 4 + 1e-300)
        widths = np.where(bend > 0, np.clip(bend**-0.5, widths / 10, widths * 10), widths)
    return at, np.median(widths, axis=0)
