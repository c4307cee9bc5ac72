"""A fit by any method, in the one form that the figures are drawn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from sympy import Symbol

from derivations.models.bayes.model import Variable
from derivations.models.fitting.distributions import Frozen, entries_in_scipy
from derivations.models.fitting.fit import Solution
from derivations.models.fitting.methods.inference import Inference
from derivations.models.fitting.methods.posteriors import Categories, Factor, Sampled
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes
from derivations.models.fitting.problem import Problem
from derivations.models.fitting.sampling import Samples
from numerics.arrays import Array
from numerics.densities.base import Density

_DRAWS = 2000
_MAX_CELLS = 2_000_000


class NotDrawable(Exception):
    """The model has nothing for this figure to show. The message says what is needed."""


@dataclass(frozen=True)
class Subject:
    problem: PlatedProblem
    # Joint draws of the real unknowns, along a first axis. An estimate is repeated.
    draws: Mapping[str, Array]
    # Exact or variational marginals, as `entries_in_scipy` gives them.
    curves: Mapping[str, Frozen] = field(default_factory=dict)
    result: Inference | None = None
    truth: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of_inference(cls, result: Inference) -> Subject:
        rng, draws, curves = np.random.default_rng(0), {}, {}
        for variable in (v for v in result.problem.unknowns if not v.domain.discrete):
            name, shape = variable.name, result.problem.shape(variable)
            count = int(np.clip(_MAX_CELLS // np.prod(shape.whole), 1, _DRAWS))
            match posterior := result.posterior.get(name):
                case Sampled():
                    pooled = posterior.draws.reshape(-1, *shape.whole)
                    draws[name] = pooled[
                        np.linspace(0, len(pooled) - 1, _DRAWS).astype(int)[:count]
                    ]
                case Factor():
                    draws[name] = shape.unpadded(posterior.density.draw(rng, (count, shape.rows)))
                    curves[name] = posterior.entries
                case _:
                    point = result.estimate[name] if posterior is None else posterior.mean()
                    draws[name] = np.broadcast_to(point, (count, *shape.whole))
        return cls(result.problem, draws, curves, result)

    @classmethod
    def of_solution(cls, solution: Solution) -> Subject:
        rng, exact, draws = np.random.default_rng(0), solution.exact, dict[str, Array]()
        for result in exact.derivation.posterior[::-1]:
            density = exact.given(draws).density(result)
            draws[result.variable.name] = density.draw(rng, (_DRAWS, 1))[:, 0]
        curves = {name: marginal.entries() for name, marginal in solution.posterior.items()}
        return cls(PlatedProblem.of(exact.problem), draws, curves)

    @classmethod
    def of_samples(cls, problem: Problem, samples: Samples) -> Subject:
        posterior = {name: Sampled(draws) for name, draws in samples.posterior.items()}
        return cls.of_inference(Inference(PlatedProblem.of(problem), "hmc", posterior))

    @property
    def response(self) -> Variable:
        return self.problem.model.observed[0].variable

    @property
    def rows(self) -> Symbol | None:
        """The size of the observations' first plate."""
        return self.response.plates[0].size if self.response.plates else None

    def is_local(self, variable: Variable) -> bool:
        return self.rows in axis_sizes(variable)

    @property
    def label(self) -> Variable | None:
        """The discrete unknown that each observation has of its own, if there is one."""
        local = (v for v in self.problem.unknowns if v.plates == self.response.plates[:1])
        return next((v for v in local if v.plates and v.domain.discrete and not v.shape), None)

    def values_of(self, label: Variable) -> Array:
        if label.choices:
            return np.arange(1.0, self.problem.length(label.choices.size) + 1)
        return np.array([0.0, 1.0])

    def memberships(self, label: Variable) -> Array | None:
        """The chance of each of the label's values in each row, if the method gives it."""
        posterior = self.result.posterior.get(label.name) if self.result else None
        if posterior is None or isinstance(posterior, Categories):
            return posterior.probabilities if posterior else None
        return np.column_stack([1 - posterior.mean(), posterior.mean()])

    def densities(self, rows: Mapping[str, Array], count: int) -> dict[str, Density]:
        """Each statement's density in new `rows`, by (draw, row), for `count` posterior draws.

        A local unknown that the rows do not fix is drawn anew.
        """
        problem, length = self.problem, len(next(iter(rows.values())))
        local = {v.name for v in problem.model.variables if self.is_local(v)}
        given = {k: v[np.zeros(length, int)] if k in local else v for k, v in problem.given.items()}
        network = replace(
            problem, sizes={**problem.sizes, self.rows: length}, given=given | dict(rows)
        ).network
        fixed = {
            name: draws[np.arange(count) % len(draws)]
            for name, draws in self.draws.items()
            if name not in local
        }
        fixed |= {name: value[None] for name, value in rows.items()}
        drawn = network.draw(np.random.default_rng(0), count, fixed)
        values = network.known | network.padded(drawn | fixed)
        return {statement.name: statement.density(values) for statement in network.statements}


def mean_of(density: Density) -> Array:
    """By (draw, row). Where the mean does not exist, the median stands in."""
    distribution = entries_in_scipy(density)
    mean = distribution.mean()
    return mean if np.isfinite(mean).all() else distribution.median()


def evenly(count: int, most: int) -> Array:
    """At most so many of `count` positions, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
