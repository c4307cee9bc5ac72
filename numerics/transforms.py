"""Maps from ℝᵈ onto the set where a parameter lives, with their Jacobians.

Each takes points as rows. `constrain` gives the values and ln |Jacobian|. `unconstrain` is the
way back. `pull_back` turns the gradient of a log density in the values into that of log density +
ln |Jacobian| in the points.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import special

from numerics.arrays import Array, Field, transposed


class Transform(Protocol):
    @property
    def size(self) -> int: ...

    def constrain(self, points: Array) -> tuple[Array, Array]: ...

    def unconstrain(self, values: Array) -> Array: ...

    def pull_back(self, points: Array, gradient: Array) -> Array: ...


def unconstrained(
    transform: Transform, log_density: Field, gradient: Field | None
) -> tuple[Field, Field | None]:
    """A log density of the transform's values and its gradient, carried over to ℝᵈ."""

    def on_points(points: Array) -> Array:
        values, log_jacobian = transform.constrain(points)
        return log_density(values) + log_jacobian

    if gradient is None:
        return on_points, None
    return on_points, lambda u: transform.pull_back(u, gradient(transform.constrain(u)[0]))


@dataclass(frozen=True)
class Unbounded:
    """Any real number, or any array of this shape."""

    shape: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def constrain(self, points: Array) -> tuple[Array, Array]:
        return points.reshape(-1, *self.shape), np.zeros(len(points))

    def unconstrain(self, values: Array) -> Array:
        return values.reshape(-1, self.size)

    def pull_back(self, points: Array, gradient: Array) -> Array:
        return gradient.reshape(points.shape)


@dataclass(frozen=True)
class HalfLine:
    """The numbers above `end`, or below it if `direction` is −1."""

    end: float = 0.0
    direction: int = 1
    size = 1

    def constrain(self, points: Array) -> tuple[Array, Array]:
        return self.end + self.direction * np.exp(points[:, 0]), points[:, 0]

    def unconstrain(self, values: Array) -> Array:
        return np.log(self.direction * (values - self.end))[:, None]

    def pull_back(self, points: Array, gradient: Array) -> Array:
        return gradient[:, None] * self.direction * np.exp(points) + 1


@dataclass(frozen=True)
class Interval:
    """The numbers between two finite ends."""

    lower: float = 0.0
    upper: float = 1.0
    size = 1

    def constrain(self, points: Array) -> tuple[Array, Array]:
        u, width = points[:, 0], self.upper - self.lower
        margin = width * special.expit(-np.abs(u))  # from the nearer end, which keeps its digits
        values = np.where(u < 0, self.lower + margin, self.upper - margin)
        return values, np.log(width) + special.log_expit(u) + special.log_expit(-u)

    def unconstrain(self, values: Array) -> Array:
        return np.log((values - self.lower) / (self.upper - values))[:, None]

    def pull_back(self, points: Array, gradient: Array) -> Array:
        share, rest = special.expit(points), special.expit(-points)
        return gradient[:, None] * (self.upper - self.lower) * share * rest + rest - share


def between(lower: float, upper: float) -> Transform:
    """The transform for an interval whose ends may be infinite."""
    if np.isfinite(lower):
        return Interval(lower, upper) if np.isfinite(upper) else HalfLine(lower)
    return HalfLine(upper, -1) if np.isfinite(upper) else Unbounded()


@dataclass(frozen=True)
class Simplex:
    """Probabilities of this many categories. Densities are in all but the last of them."""

    categories: int

    @property
    def size(self) -> int:
        return self.categories - 1

    def constrain(self, points: Array) -> tuple[Array, Array]:
        logs = special.log_softmax(np.column_stack([points, np.zeros(len(points))]), axis=1)
        return np.exp(logs), logs.sum(axis=1)

    def unconstrain(self, values: Array) -> Array:
        return np.log(values[:, :-1] / values[:, -1:])

    def pull_back(self, points: Array, gradient: Array) -> Array:
        values, _ = self.constrain(points)
        in_logs = gradient * values + 1
        return (in_logs - values * in_logs.sum(axis=1, keepdims=True))[:, :-1]


@dataclass(frozen=True)
class PositiveDefinite:
    """Matrices LDLᵀ, by the logs of the diagonal D, then what is below the unit diagonal of L.

    Given D, those entries are Gaussian under a Wishart and an inverse Wishart alike.
    """

    order: int

    @property
    def size(self) -> int:
        return self.order * (self.order + 1) // 2

    def constrain(self, points: Array) -> tuple[Array, Array]:
        triangle, scaled = self._factors(points)
        return scaled @ transposed(triangle), points[:, : self.order] @ self._powers

    def unconstrain(self, values: Array) -> Array:
        root = np.linalg.cholesky(values)
        lengths = np.diagonal(root, axis1=1, axis2=2)
        return np.hstack([2 * np.log(lengths), (root / lengths[:, None])[:, self._below]])

    def pull_back(self, points: Array, gradient: Array) -> Array:
        triangle, scaled = self._factors(points)
        in_triangle = (gradient + transposed(gradient)) @ scaled
        in_diagonal = (in_triangle * triangle).sum(axis=1) / 2 + self._powers
        return np.hstack([in_diagonal, in_triangle[:, self._below]])

    def _factors(self, points: Array) -> tuple[Array, Array]:
        """L and LD."""
        triangle = np.tile(np.eye(self.order), (len(points), 1, 1))
        triangle[:, self._below] = points[:, self.order :]
        return triangle, triangle * np.exp(points[:, None, : self.order])

    @cached_property
    def _below(self) -> np.ndarray:
        return np.tri(self.order, k=-1, dtype=bool)

    @cached_property
    def _powers(self) -> Array:
        """The Jacobian is ∏ Dᵢ^(d − i + 1), counting i from 1."""
        return np.arange(self.order, 0.0, -1)
