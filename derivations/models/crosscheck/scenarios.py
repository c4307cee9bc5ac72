"""Seeded constants and data for any model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.models.bayes.model import Model, Variable
from derivations.models.fitting.inputs import holds, outside, preset, shaped
from derivations.models.fitting.problem import Problem, columns
from numerics.arrays import Array
from numerics.modes import find_mode

_ATTEMPTS = 60

Source = Callable[[Generator, Problem, Variable], Array]


def _generic(rng: Generator, problem: Problem, variable: Variable) -> Array:
    return generic_value(rng, variable.domain, problem.shape(variable))


def generic_value(rng: Generator, domain: Domain, shape: tuple[int, ...]) -> Array:
    """A value with nothing special about it. Many slips vanish at 0, at 1, or on a diagonal."""
    if domain.discrete:
        return np.asarray(rng.integers(3, 9, shape), dtype=float)
    match domain:
        case Domain.UNIT:
            return rng.uniform(0.15, 0.45, shape)
        case Domain.SIMPLEX:
            return rng.dirichlet(np.full(shape, 4.0))
        case Domain.POSITIVE | Domain.POSITIVES:
            return rng.uniform(1.6, 4.5, shape)
        case Domain.POSITIVE_DEFINITE:
            root = rng.uniform(-1, 1, shape)
            return root @ root.T + 0.7 * np.eye(len(root))
    return rng.uniform(0.4, 2.2, shape) * rng.choice([-1, 1], shape)


def _typical(rng: Generator, problem: Problem, variable: Variable) -> Array:
    return shaped(problem, variable, preset(problem, variable.typical))


def _near_typical(rng: Generator, problem: Problem, variable: Variable) -> Array:
    value = _typical(rng, problem, variable)
    moved = value * rng.uniform(0.8, 1.5)
    return value if outside(variable.domain, moved[None])[0] else moved


def admissible(problem: Problem) -> bool:
    return all(holds(condition, problem).all() for condition in problem.model.conditions)


def is_possible(problem: Problem, unknowns: Mapping[str, Array]) -> bool:
    """A draw may overflow, or round to an end that its support leaves out."""
    return bool(np.isfinite(problem.joint(unknowns).log_density(np.empty((1, 0))))[0])


def empty(model: Model, dimension: int) -> Problem:
    """The model with its own (or typical) constants and no data."""
    problem, rng = Problem(model, {}, {}, dimension), np.random.default_rng(0)
    return replace(
        problem,
        constants={v.name: _typical(rng, problem, v) for v in model.constants},
        data={v.name: np.empty((0, *problem.shape(v))) for v in columns(model)},
    )


@np.errstate(all="ignore")
def scenario(
    model: Model, rng: Generator, *, size: int, dimension: int, own_constants: bool = False
) -> Problem:
    """Constants that meet the model's conditions, and `size` rows drawn from its likelihood."""
    blank = empty(model, dimension)
    for attempt in range(_ATTEMPTS):
        source = (_generic, _near_typical, _typical)[3 * attempt // _ATTEMPTS]
        varied = {variable.name: source(rng, blank, variable) for variable in model.constants}
        problem = blank if own_constants else replace(blank, constants=varied)
        if not admissible(problem):
            continue
        # Even with no data, a new row must exist for the predictive to be tried on.
        covariates = _covariates(rng, problem, source, max(size, 1))
        problem = replace(problem, data={**problem.data, **covariates})
        if admissible(problem) and (truth := _plausible_unknowns(rng, problem.first(0))):
            drawn = problem.draw_rows(rng, truth, covariates, (1, max(size, 1)))
            data = {name: rows[0] for name, rows in drawn.items()} | covariates
            if is_possible(replace(problem, data=data), {k: v[0] for k, v in truth.items()}):
                return replace(problem, data=data).first(size)
    raise InputError("no constants and data were found that meet the model's conditions")


def _covariates(rng: Generator, problem: Problem, source: Source, size: int) -> dict[str, Array]:
    found = {}
    for variable in problem.model.covariates:
        distinct = np.array([source(rng, problem, variable) for _ in range(min(size, 50))])
        found[variable.name] = distinct[np.arange(size) % len(distinct)]
    return found


def _plausible_unknowns(rng: Generator, prior: Problem) -> dict[str, Array] | None:
    """A point near the prior's mode. A draw from a vague prior would overflow."""
    joint = prior.joint()
    points = rng.uniform(-1, 1, (32, joint.dimension))
    with suppress(ValueError):  # these constants leave the prior no mass
        mode = find_mode(joint.log_density, joint.gradient, joint.start)
        points = np.vstack([mode.centre + np.tanh(points @ mode.axes.T), points])
    points = points[np.isfinite(joint.log_density(points))]
    return joint.constrain(points[:1]) if len(points) else None


def held_out(problem: Problem) -> tuple[Problem, dict[str, Array]]:
    """The problem without its last row, and that row."""
    return problem.first(problem.size - 1), {name: x[-1] for name, x in problem.data.items()}


def conditioning(problem: Problem, name: str, row: dict[str, Array]) -> dict[str, Array]:
    """The parts of a new row that the predictive of `name` takes as given."""
    return {key: row[key] for key in sorted(problem.statements[name].inputs() & row.keys())}
