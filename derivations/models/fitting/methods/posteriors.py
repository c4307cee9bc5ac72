"""The posterior of one unknown, as a derived distribution or as draws."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from derivations.models.fitting.distributions import Frozen, entries_in_scipy, in_scipy
from derivations.models.fitting.methods.program import Updater
from derivations.models.fitting.problem import entry
from derivations.models.fitting.tensors import State
from numerics.arrays import Array
from numerics.densities.base import Density
from numerics.diagnostics import Summary, summarize
from numerics.network import Shape

MAX_DIAGNOSED = 100  # entries of one variable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior(ABC):
    """The marginal of each entry of an unknown. Results have an axis for each of its indices."""

    # The name and the arguments of the derived distribution, if there is one.
    family: str | None = None
    parameters: Mapping[str, Array] = field(default_factory=dict)

    @abstractmethod
    def mean(self) -> Array: ...

    @abstractmethod
    def std(self) -> Array: ...

    @abstractmethod
    def ppf(self, q: ArrayLike) -> Array:
        """The quantiles, with the axes of `q` first. NaN where they are not known."""

    def interval(self, confidence: float) -> tuple[Array, Array]:
        lower, upper = self.ppf([(1 - confidence) / 2, (1 + confidence) / 2])
        return lower, upper

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=12):
            return f"<Posterior with mean {self.mean()} and sd {self.std()}>"


@dataclass(frozen=True, eq=False, repr=False)
class Categories(Posterior):
    # The chance of each value 1, 2, ... along a last axis.
    probabilities: Array

    def _average(self, power: int) -> Array:
        return self.probabilities @ np.arange(1.0, self.probabilities.shape[-1] + 1) ** power

    def mean(self) -> Array:
        return self._average(1)

    def std(self) -> Array:
        return np.sqrt(np.maximum(self._average(2) - self.mean() ** 2, 0))

    def ppf(self, q: ArrayLike) -> Array:
        below = self.probabilities.cumsum(axis=-1)[..., :-1]
        return 1.0 + np.greater.outer(q, below).sum(axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Factor(Posterior):
    # With the axes (batch of one, rows).
    density: Density
    shape: Shape

    def mean(self) -> Array:
        return self._moment("mean")

    def std(self) -> Array:
        return np.sqrt(self._moment("var"))

    def ppf(self, q: ArrayLike) -> Array:
        levels = np.asarray(q, dtype=float)
        found = self.entries.ppf(levels.reshape(-1, 1, *[1] * bool(self.shape.components)))
        if len(self.shape.components) == 2:
            found = found[..., None] * np.where(np.eye(found.shape[-1]), 1, np.nan)
        return found.reshape(levels.shape + self.shape.whole)

    @cached_property
    def entries(self) -> Frozen:
        """Of each row's scalar, vector's entries or matrix's diagonal."""
        return entries_in_scipy(self.rows(slice(None)))

    def rows(self, at: int | slice) -> Density:
        found = {name: getattr(self.density, name)[0] for name in self.density.parameters()}
        whole = {k: np.broadcast_to(v, (self.shape.rows, *v.shape[1:])) for k, v in found.items()}
        return replace(self.density, **{name: value[at] for name, value in whole.items()})

    def _moment(self, name: str) -> Array:
        with warnings.catch_warnings(action="ignore"):  # a moment that does not exist is NaN or ∞
            if len(self.shape.components) < 2:
                return getattr(self.entries, name)().reshape(self.shape.whole)[()]
            each = (getattr(in_scipy(self.rows(at)), name)() for at in range(self.shape.rows))
            zero = np.zeros(self.shape.components)
            return np.reshape([zero + np.array(one, dtype=float) for one in each], self.shape.whole)


def factor(updater: Updater, state: State) -> Posterior:
    """The derived distribution in a batch of one."""
    assert updater.update.distribution
    family = updater.update.distribution.family.name
    parameters = {name: value[0] for name, value in updater.arguments(state).items()}
    if updater.variable.choices:
        return Categories(parameters["p"], family=family)
    return Factor(updater.density(state), updater.shape, family=family, parameters=parameters)


@dataclass(frozen=True, eq=False, repr=False)
class Averaged(Posterior):
    """What is left of draws that were too many to keep."""

    average: Array
    variance: Array

    def mean(self) -> Array:
        return self.average

    def std(self) -> Array:
        return np.sqrt(self.variance)

    def ppf(self, q: ArrayLike) -> Array:
        return np.full(np.shape(q) + self.average.shape, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class Sampled(Posterior):
    # With the axes (chain, draw, ...).
    draws: Array

    def mean(self) -> Array:
        return self.draws.mean(axis=(0, 1))

    def std(self) -> Array:
        return self.draws.std(axis=(0, 1), ddof=1)

    def ppf(self, q: ArrayLike) -> Array:
        return np.quantile(self.draws, np.asarray(q), axis=(0, 1), method="inverted_cdf")

    @cached_property
    def summaries(self) -> dict[tuple[int, ...], Summary]:
        """R-hat and ESS of each entry that varies; of evenly spaced ones if there are many."""
        places = list(np.ndindex(self.draws.shape[2:]))
        chosen = places[:: -(-len(places) // MAX_DIAGNOSED) or 1]
        columns = {at: entry(self.draws, at) for at in chosen}
        return {at: summarize(column) for at, column in columns.items() if np.ptp(column)}

    def diagnostic(self, name: str) -> Array:
        """`r_hat`, `ess` or `mcse` of each entry, and NaN where it was not worked out."""
        found = np.full(self.draws.shape[2:], np.nan)
        for at, summary in self.summaries.items():
            found[at] = getattr(summary, name)
        return found[()]
