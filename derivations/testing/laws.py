"""A user's distribution for an unknown: frozen `scipy.stats` ones, or a label's probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from derivations.errors import InputError
from derivations.models.bayes.model import Variable
from derivations.models.crosscheck.methods.variational import Law
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array
from numerics.densities import DENSITIES
from numerics.network import Shape


def as_law(problem: PlatedProblem, variable: Variable, given: Any) -> Law:
    name, shape = variable.name, problem.shape(variable)
    if variable.choices:
        wanted = (*shape.plates, problem.length(variable.choices.size))
        if np.shape(given) != wanted:
            raise InputError(f"{name} takes an array of probabilities with the shape {wanted}")
        chances = np.array(given, float).reshape(1, shape.rows, -1)
        if not np.allclose(chances.sum(axis=-1), 1):
            raise AssertionError(f"the probabilities of {name} do not add up to 1: {given}")
        return DENSITIES["Categorical"](chances)  # type: ignore[call-arg]
    parts = list(np.array(given, dtype=object).ravel())
    if all(hasattr(part, "rvs") for part in parts):
        if len(parts) == 1 and not shape.components:
            return _Entries(parts[0], shape)
        if len(parts) == shape.rows:
            return _Rows(parts, shape)
    raise InputError(
        f"{name} takes a frozen scipy.stats distribution, or a list with one for each of its "
        f"{shape.rows} elements; got {given!r}"
    )


def _log_density(frozen: Any, x: Array) -> Array:
    return frozen.logpmf(x) if hasattr(frozen, "pmf") else frozen.logpdf(x)


@dataclass(frozen=True)
class _Entries:
    """One distribution of scalars, whose parameters have an axis for each plate."""

    frozen: Any
    shape: Shape

    def draw(self, rng: Generator, size: tuple[int, int]) -> Array:
        return self.frozen.rvs(size=(size[0], *self.shape.plates), random_state=rng).reshape(size)

    def log_pdf(self, x: Array) -> Array:
        return self.shape.by_row(_log_density(self.frozen, self.shape.unpadded(x)))


@dataclass(frozen=True)
class _Rows:
    """A distribution for each element."""

    parts: list[Any]
    shape: Shape

    def draw(self, rng: Generator, size: tuple[int, int]) -> Array:
        drawn = (part.rvs(size=size[0], random_state=rng) for part in self.parts)
        return np.stack([np.reshape(x, (size[0], *self.shape.components)) for x in drawn], axis=1)

    def log_pdf(self, x: Array) -> Array:
        def of_row(part: Any, values: Array) -> Array:
            # SciPy's Dirichlet and Wishart distributions count their points along the last axis.
            is_last = values.ndim == 3 or hasattr(part, "alpha")
            return np.ravel(_log_density(part, np.moveaxis(values, 0, -1) if is_last else values))

        return np.stack([of_row(part, x[:, at]) for at, part in enumerate(self.parts)], axis=1)
