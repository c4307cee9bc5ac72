"""Maps from ℝᵈ onto the set where a parameter lives, with their Jacobians.

Each takes points as rows. `constrain` gives the values and ln |Jacobian|. `pull_back` turns the
gradient of a log density in the values into that of log density + ln |Jacobian| in the points.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from numerics.arrays import Array, Field, transposed


class Transform(Protocol):
    @property
    def size(self) -> int: ...

    def constrain(self, points: Array) -> tuple[Array, Array]: ...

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
        return int(np.prod(self.shape))

    def constrain(self, points: Array) -> tuple[Array, Array]:
        return points.reshape(-1, *self.shape), np.zeros(len(points))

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

    def pull_back(self, points: Array, gradient: Array) -> Array:
        values, _ = self.constrain(points)
        in_logs = gradient * values + 1
        return (in_logs - values * in_logs.sum(axis=1, keepdims=True))[:, :-1]


@dataclass(frozen=True)
class PositiveDefinite:
    """Matrices LLᵀ, by the lower triangle of L with the logs of its diagonal."""

    order: int

    @property
    def size(self) -> int:
        return self.order * (self.order + 1) // 2

    def constrain(self, points: Array) -> tuple[Array, Array]:
        factor = self._factor(points)
        return factor @ transposed(factor), self.order * np.log(2) + points @ self._powers()

    def pull_back(self, points: Array, gradient: Array) -> Array:
        rows, columns = np.tril_indices(self.order)
        in_factor = ((gradient + transposed(gradient)) @ self._factor(points))[:, rows, columns]
        return in_factor * np.where(rows == columns, np.exp(points), 1) + self._powers()

    def _factor(self, points: Array) -> Array:
        rows, columns = np.tril_indices(self.order)
        factor = np.zeros((len(points), self.order, self.order))
        factor[:, rows, columns] = np.where(rows == columns, np.exp(points), points)
        return factor

    def _powers(self) -> Array:
        """The Jacobian is 2ᵈ ∏ Lᵢᵢ^(d − i + 2), counting i from 1."""
        rows, columns = np.tril_indices(self.order)
        return np.where(rows == columns, self.order - rows + 1.0, 0.0)
