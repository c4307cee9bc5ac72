"""Seeded sizes, constants and data for a model with plates."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator
from sympy import Symbol

from derivations.errors import InputError
from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model, Variable
from derivations.models.crosscheck.scenarios import generic_value
from derivations.models.fitting.inputs import filled, outside
from derivations.models.fitting.plated.inputs import holds, preset
from derivations.models.fitting.plated.problem import PlatedProblem, size_symbols
from numerics.arrays import Array

_ATTEMPTS = 60
_TAME = 1e4


@dataclass(frozen=True)
class Scenarios:
    """A supply of small problems. These `sizes` and `constants` are the same in all."""

    model: Model
    rng: Generator
    sizes: Mapping[Symbol, int] = field(default_factory=dict)
    constants: Mapping[str, Array] = field(default_factory=dict)
    # The constants that keep the values which the model gives them.
    assumed: Collection[str] = ()

    def draw(self, rows: int, others: int = 2) -> PlatedProblem:
        sizes = {**small_sizes(self.model, rows, others), **self.sizes}
        own = {
            v.name: preset(PlatedProblem(self.model, sizes, {}), v.default)
            for v in self.model.constants
            if v.name in self.assumed and v.default is not None
        }
        return plated_scenario(self.model, self.rng, sizes, {**own, **self.constants})


def scattered(problem: PlatedProblem, count: int, rng: Generator) -> dict[str, Array]:
    """`count` moderate values of each unknown, which owe nothing to the data or the priors."""
    points = {}
    for variable in problem.unknowns:
        shape, prior = problem.shape(variable), problem.network.outlines[variable.name]
        if prior.discrete:
            low = int(np.min(prior.support.lower))
            high = int(min(np.max(prior.support.upper), low + 9))
            values = rng.integers(low, high + 1, (count, *shape.whole)).astype(float)
        else:
            coordinates = rng.uniform(-1, 1, (count * shape.rows, prior.transform.size))
            values, _ = prior.transform.constrain(coordinates)
        points[variable.name] = values.reshape(count, *shape.whole)
    return points


def small_sizes(model: Model, rows: int, others: int) -> dict[Symbol, int]:
    """`rows` for the data's longest plate, and `others` or one more, in turn, for the rest.

    Sizes that differ show a slip that takes one for another.
    """
    symbols = size_symbols(model)
    main = {
        each.variable.plates[-1].size for each in model.observed if len(each.variable.plates) == 1
    }
    main = main or {model.size}
    rest = [size for size in symbols if size not in main]
    return dict.fromkeys(main & set(symbols), rows) | {
        s: others + at % 2 for at, s in enumerate(rest)
    }


@np.errstate(all="ignore")
def plated_scenario(
    model: Model,
    rng: Generator,
    sizes: Mapping[Symbol, int],
    fixed: Mapping[str, Array] | None = None,
) -> PlatedProblem:
    """Constants with nothing special about them, unless `fixed`, and data drawn from the model."""
    blank, fixed = PlatedProblem(model, sizes, {}), fixed or {}
    for attempt in range(_ATTEMPTS):
        given = {
            v.name: _value(rng, blank, v, fixed.get(v.name), generic=attempt < _ATTEMPTS // 2)
            for v in (*model.constants, *model.covariates)
        }
        problem = replace(blank, given=given)
        with suppress(ValueError):  # NumPy refuses to draw with a parameter that is out of range
            drawn = _plausible(problem, rng, is_vague=attempt % 10 > 4)
            data = {s.variable.name: drawn[s.variable.name][0] for s in model.observed}
            problem = replace(blank, given=given | data)
            is_tame = all(np.abs(value).max(initial=0) < _TAME for value in drawn.values())
            is_possible = np.isfinite(problem.network.log_joint(drawn)).all()
            if is_tame and is_possible and all(holds(c, problem) for c in model.conditions):
                return problem
    raise InputError("no constants and data were found that meet the model's conditions")


def _plausible(problem: PlatedProblem, rng: Generator, *, is_vague: bool) -> dict[str, Array]:
    """A draw of everything. Under vague priors, the topmost unknowns are put near 0 or 1."""
    network, moderate = problem.network, scattered(problem, 1, rng)
    tops = {
        each.name: moderate[each.name]
        for each in network.unknowns
        if is_vague and not each.family.discrete and each.inputs() <= problem.given.keys()
        if each.name in moderate
    }
    return tops | network.draw(rng, 1, tops)


def _value(
    rng: Generator,
    problem: PlatedProblem,
    variable: Variable,
    fixed: Array | None,
    *,
    generic: bool,
) -> Array:
    shape = problem.shape(variable)
    if fixed is not None:
        whole = fixed.shape == shape.whole
        return (
            fixed
            if whole
            else np.broadcast_to(filled(variable, shape.components, fixed), shape.whole)
        )
    if variable.choices:
        groups = np.arange(shape.rows) % problem.length(variable.choices.size)
        return 1.0 + rng.permutation(groups).reshape(shape.whole)
    is_bound = any(variable.leaf in leaves(condition) for condition in problem.model.conditions)
    if not generic and variable.typical is not None and (is_bound or not variable.plates):
        typical = filled(variable, shape.components, preset(problem, variable.typical))
        moved = typical * rng.uniform(1, 1.5)
        return np.broadcast_to(
            typical if outside(variable.domain, moved[None])[0] else moved, shape.whole
        )
    values = [generic_value(rng, variable.domain, shape.components) for _ in range(shape.rows)]
    return np.reshape(values, shape.whole)
