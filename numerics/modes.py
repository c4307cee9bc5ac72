"""Finding where a log density has its mass, and how wide that is, at any location and scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numerics.arrays import Array, Field, impossible_if_undefined

#: `f(lines, u)`: the log density on line `lines[i]` at position `u[i]`.
Lines = Callable[[np.ndarray, Array], Array]

_MAX_MOVES = 300
_MAX_ROUNDS = 30
_MASS_LOST = 3.0  # in nats
_FAR = np.concatenate([sign * 2.0 ** np.arange(-4, 64) for sign in (1, -1)])


@dataclass(frozen=True)
class Peaks:
    """For each line, a point near the top, its log density, and the standard deviation there."""

    centre: Array
    height: Array
    width: Array


def find_peaks(f: Lines, centre: Array, width: Array) -> Peaks:
    """Climb many lines at once, from a guess at each one's centre and width.

    Three points give a parabola. The search ends when they straddle the top and the outer two
    are about one standard deviation away. It needs no derivative, and a Gaussian takes two moves.
    """
    centre, width = centre.astype(float), width.astype(float)
    height = f(np.arange(len(centre)), centre).copy()
    _leave_voids(f, centre, height)
    active = np.flatnonzero(np.isfinite(height))
    for _ in range(_MAX_MOVES):
        if not active.size:
            break
        at, top, step = centre[active], height[active], width[active]
        left, right = f(np.tile(active, 2), np.concatenate([at - step, at + step])).reshape(2, -1)
        drop = 2 * top - left - right
        straddled = (top >= left) & (top >= right)
        done = straddled & (drop > 0.2) & (drop < 5)
        curved = np.isfinite(drop) & (drop > 1e-12 * np.abs(top))
        fitted = step / np.sqrt(np.where(curved, drop, 1))

        vertex = at + np.where(curved, step * (right - left) / (2 * drop), 0)
        candidates = np.stack([at, at - step, at + step, vertex])
        heights = np.stack([top, left, right, f(active, vertex)])
        best, each = heights.argmax(axis=0), np.arange(active.size)
        centre[active], height[active] = candidates[best, each], heights[best, each]

        # A wall on one side makes the parabola far too narrow, so shrink with care.
        resized = np.where(drop > 1, np.maximum(fitted * curved, step / 16), 3 * step)
        climbing = np.where(best == 3, np.clip(fitted, step / 16, 16 * step), 2 * step)
        width[active] = np.where(done, fitted, np.where(straddled, resized, climbing))
        unresolved = width[active] < np.spacing(np.abs(centre[active]))
        active = active[~(done | unresolved)]
    return Peaks(centre, height, width)


def _leave_voids(f: Lines, centre: Array, height: Array) -> None:
    """Move each start of zero density to the best of many points, near and far."""
    lost = np.flatnonzero(~np.isfinite(height))
    if lost.size:
        heights = f(np.repeat(lost, _FAR.size), np.tile(_FAR, lost.size)).reshape(lost.size, -1)
        centre[lost], height[lost] = _FAR[heights.argmax(axis=1)], heights.max(axis=1)


@dataclass(frozen=True)
class Mode:
    """A Gaussian that fits the top of a density: `centre + axes @ z`, with z standard normal."""

    centre: Array
    axes: Array

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.centre + rng.standard_normal((count, len(self.centre))) @ self.axes.T


@np.errstate(all="ignore")
def find_mode(log_density: Field, gradient: Field, start: Array) -> Mode:
    """Climb along each axis in turn, then turn the axes so that they whiten the Hessian.

    A funnel rises for ever while its mass dwindles, so the climb ends once it loses mass.
    """
    centre, axes = np.array(start, dtype=float), np.eye(len(start))
    height, most, heaviest = -np.inf, -np.inf, None
    for _ in range(_MAX_ROUNDS):
        before = height
        for axis in axes.T:
            peak = find_peaks(_along(log_density, centre, axis), np.zeros(1), np.ones(1))
            height = peak.height[0]
            if np.isfinite(height):
                centre += peak.centre[0] * axis
                axis *= peak.width[0]
        slopes = gradient(centre + np.concatenate([axes.T, -axes.T]) / 8) @ axes
        curvature = 4 * (slopes[len(axes) :] - slopes[: len(axes)])
        if np.isfinite(curvature).all():
            sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
            if sizes[0] > 1e-14:
                axes = axes @ directions / np.sqrt(sizes)
        log_mass = height + np.linalg.slogdet(axes)[1]
        if heaviest and not log_mass > most - _MASS_LOST:
            return heaviest
        if log_mass > most:
            most, heaviest = log_mass, Mode(centre.copy(), axes.copy())
        if not height - before > 1e-3 and (np.isfinite(before) or not np.isfinite(height)):
            break
    if not np.isfinite(height):
        raise ValueError("no point was found where the density is positive")
    return Mode(centre, axes)


def _along(log_density: Field, origin: Array, axis: Array) -> Lines:
    return lambda _, u: impossible_if_undefined(log_density(origin + u[:, None] * axis))
