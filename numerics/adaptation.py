"""Tuning HMC during warm-up: the step size by dual averaging, the mass from the chains."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from numerics.arrays import Array

_WINDOW_SHARES = (0.1, 0.2, 0.45, 0.25)
_SHRINKAGE, _PATIENCE, _FORGETTING = 0.1, 10, 0.75  # γ, t₀ and κ of Hoffman and Gelman (2014)


def windows(iterations: int) -> list[int]:
    """The lengths of the stretches of warm-up between changes of the mass."""
    ends = np.round(iterations * np.cumsum(_WINDOW_SHARES)).astype(int)
    return [int(length) for length in np.diff(ends, prepend=0) if length]


@dataclass(frozen=True)
class DualAveraging:
    """Steers the log of the step size until the mean acceptance probability meets a target."""

    target: float
    anchor: float
    log_step: float
    mean_log_step: float
    mean_shortfall: float = 0.0
    count: int = 0

    @classmethod
    def starting_at(cls, step_size: float, target: float) -> DualAveraging:
        log_step = math.log(step_size)
        return cls(target, log_step, log_step, log_step)

    @property
    def step_size(self) -> float:
        return math.exp(self.log_step)

    @property
    def settled_step_size(self) -> float:
        return math.exp(self.mean_log_step)

    def updated(self, acceptance: float) -> DualAveraging:
        count = self.count + 1
        shortfall = self.mean_shortfall
        shortfall += (self.target - acceptance - shortfall) / (count + _PATIENCE)
        log_step = self.anchor - math.sqrt(count) / _SHRINKAGE * shortfall
        mean = self.mean_log_step + count**-_FORGETTING * (log_step - self.mean_log_step)
        return replace(
            self, log_step=log_step, mean_log_step=mean, mean_shortfall=shortfall, count=count
        )


def fit_axes(axes: Array, positions: Array, gradients: Array) -> tuple[Array, float]:
    """Axes that whiten the density, and its longest standard deviation along them.

    The inverse mass Σ solves Σ·cov(gradients)·Σ = cov(positions). For a Gaussian that is its
    covariance even before the chains have spread out, so a few short windows are enough.
    """
    if len(positions) <= 2 * len(axes):
        return axes, 1.0
    spread = _covariance(np.linalg.solve(axes, (positions - positions[0]).T).T)
    stiffness = _covariance(gradients @ axes)
    if not (np.isfinite(spread + stiffness).all() and spread.trace() > 0 < stiffness.trace()):
        return axes, 1.0
    root, inverse_root = _power(stiffness, 0.5), _power(stiffness, -0.5)
    turn = _power(inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root, 0.5)
    whitened = np.linalg.solve(turn, np.linalg.solve(turn, spread).T)
    return axes @ turn, max(1.0, math.sqrt(np.linalg.eigvalsh(whitened)[-1]))


def _covariance(rows: Array) -> Array:
    return np.atleast_2d(np.cov(rows, rowvar=False))


def _power(matrix: Array, exponent: float) -> Array:
    sizes, directions = np.linalg.eigh(matrix)
    return directions * np.maximum(sizes, 1e-12 * sizes[-1]) ** exponent @ directions.T
