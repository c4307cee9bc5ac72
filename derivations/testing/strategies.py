"""Hypothesis strategies for any model's constants and data."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model, Variable
from derivations.models.crosscheck.scenarios import admissible, empty, held_out, is_possible
from derivations.models.fitting.fit import ModelLike, as_model
from derivations.models.fitting.inputs import as_numbers, require_known, shaped, smallest_dimension
from derivations.models.fitting.problem import Problem, columns, rank
from numerics.arrays import Array
from numerics.densities.base import Density
from numerics.expressions import padded

# These set how heavy a tail is, and have no unit: a shape of 1e-6 tests nothing but underflow.
_SHAPE_PARAMETERS = {"shape", "alpha", "beta", "df", "successes"}


@dataclass(frozen=True)
class Case:
    """One input for a model. Each field maps the model's names to numbers or arrays."""

    constants: Mapping[str, Any]
    # One row for each observation.
    data: Mapping[str, Array]
    # One more row, to predict.
    new: Mapping[str, Any]
    # A point where the posterior is positive.
    unknowns: Mapping[str, Any]
    # The number of components of each vector; 1 if the model has none.
    dimension: int = 1


def cases(
    model: ModelLike,
    *,
    constants: Mapping[str, ArrayLike] | None = None,
    min_size: int = 0,
    max_size: int = 20,
    max_scale: float = 1e6,
    max_offset: float = 1e8,
    max_dimension: int = 3,
) -> st.SearchStrategy[Case]:
    """Valid inputs for a model, which shrink towards few rows of zeros and ones.

    Values come in units from 1 / `max_scale` to `max_scale`. Real ones may all lie far from zero,
    by up to `max_offset` units. The given `constants` are held fixed.
    """
    model = as_model(model)
    require_known(constants or {}, [variable.name for variable in model.constants], "constant")
    if not 0 <= min_size <= max_size or max_scale < 1 or max_offset < 0:
        raise InputError("cases needs 0 <= min_size <= max_size, max_scale >= 1, max_offset >= 0")
    fixed = {name: as_numbers(value, name) for name, value in (constants or {}).items()}
    lengths = [len(value) for value in fixed.values() if value.size > 1]
    smallest = smallest_dimension(model)
    largest = smallest if model.dimension is None else max(smallest, max_dimension)
    decades = int(math.log10(max_scale))
    units = st.builds(
        _Units,
        st.just(1.0) | st.integers(-decades, decades).map(lambda power: 10.0**power),
        st.just(0.0) | st.sampled_from([0.0, max_offset**0.5, max_offset]),
    )
    dimensions = st.just(lengths[0]) if lengths else st.integers(smallest, largest)
    return _cases(model, fixed, units, dimensions, min_size, max_size)


def _numbers(low: float, high: float) -> st.SearchStrategy[float]:
    return st.floats(low, high).map(lambda value: round(value, 3) + 0.0)


_REAL, _POSITIVE, _SHAPE = _numbers(-10, 10), _numbers(0.1, 10), _numbers(0.8, 20)
_SHARE = st.sampled_from([0.5, 0.25]) | _numbers(0.02, 0.98)


@dataclass(frozen=True)
class _Units:
    scale: float
    offset: float

    def real(self) -> st.SearchStrategy[float]:
        return _REAL.map(lambda value: self.scale * (self.offset + value))

    def positive(self) -> st.SearchStrategy[float]:
        """A constant may be a length, a rate, a variance or a precision."""
        powers = st.sampled_from([0, 1, -1, 2, -2] if self.scale != 1 else [0])
        return st.builds(lambda value, power: value * self.scale**power, _POSITIVE, powers)


def _array(elements: st.SearchStrategy[Any], shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return st.tuples(*[elements] * math.prod(shape)).map(lambda v: np.reshape(v, shape) * 1.0)


def _in_domain(domain: Domain, shape: tuple[int, ...], units: _Units) -> st.SearchStrategy[Array]:
    match domain:
        case Domain.COUNT | Domain.COUNTS:
            return _array(st.integers(1, 20), shape)
        case Domain.UNIT:
            return _array(_SHARE, shape)
        case Domain.SIMPLEX:
            return _array(_POSITIVE, shape).map(lambda weights: weights / weights.sum())
        case Domain.POSITIVE | Domain.POSITIVES:
            return _array(units.positive(), shape)
        case Domain.POSITIVE_DEFINITE:
            return st.builds(
                lambda root, size: size * (root @ root.T + np.eye(len(root))),
                _array(_numbers(-2, 2), shape),
                units.positive(),
            )
    return _array(units.real(), shape)


def _constant(problem: Problem, variable: Variable, units: _Units) -> st.SearchStrategy[Array]:
    is_shape = any(
        name in _SHAPE_PARAMETERS and variable.leaf in leaves(argument)
        for statement in problem.model.statements
        for name, argument in statement.distribution.arguments.items()
    )
    if is_shape and variable.domain in (Domain.POSITIVE, Domain.POSITIVES):
        has_matrices = any(rank(each) == 2 for each in problem.model.variables)
        least = (problem.dimension - 1) * has_matrices  # for a Wishart's degrees of freedom
        return _array(_SHAPE.map(lambda value: value + least), problem.shape(variable))
    return _in_domain(variable.domain, problem.shape(variable), units)


def _observation(variable: Variable, density: Density, units: _Units) -> st.SearchStrategy[Array]:
    """A value in the density's support."""
    if variable.domain is Domain.COUNTS:
        total, (size,) = int(np.max(density.trials)), density.value_shape  # type: ignore[attr-defined]
        cuts = _array(st.integers(0, total), (size - 1,))
        return cuts.map(lambda at: np.diff(np.sort(at), prepend=0, append=total))
    if rank(variable):
        return _in_domain(variable.domain, density.value_shape, units)
    lower, upper = float(np.max(density.support.lower)), float(np.min(density.support.upper))
    if density.discrete:
        return _array(st.integers(int(lower), int(min(upper, lower + 50))), ())
    if math.isinf(lower):
        return _array(units.real(), ())
    if math.isinf(upper):
        return _array(_POSITIVE.map(lambda value: lower + value * max(units.scale, lower)), ())
    return _array(_SHARE.map(lambda share: lower + share * (upper - lower)), ())


@st.composite
def _row(
    draw: st.DrawFn, prior: Problem, point: dict[str, Array], units: _Units
) -> dict[str, Array]:
    plain = _Units(1.0, 0.0)
    row = {v.name: draw(_constant(prior, v, plain)) for v in prior.model.covariates}
    assume(admissible(replace(prior, data={**prior.data, **{k: v[None] for k, v in row.items()}})))
    for variable in (statement.variable for statement in prior.model.observed):
        values = prior.at(point) | {name: padded(value) for name, value in row.items()}
        density = prior.statements[variable.name].density(values)
        row[variable.name] = draw(_observation(variable, density, units))
    return row


@st.composite
def _cases(
    draw: st.DrawFn,
    model: Model,
    fixed: dict[str, Array],
    all_units: st.SearchStrategy[_Units],
    dimensions: st.SearchStrategy[int],
    min_size: int,
    max_size: int,
) -> Case:
    units, prior = draw(all_units), empty(model, draw(dimensions))
    constants = {
        v.name: shaped(prior, v, fixed[v.name])
        if v.name in fixed
        else draw(_constant(prior, v, units))
        for v in model.constants
    }
    prior = replace(prior, constants=constants)
    with np.errstate(all="ignore"):
        assume(admissible(prior))
        joint = prior.joint()
        point = joint.constrain(draw(_array(_numbers(-2, 2), (1, joint.dimension))))
        row = _row(prior, point, units)
        new, rows = draw(row), draw(st.lists(row, min_size=min_size, max_size=max_size))
        data = {v.name: np.array([each[v.name] for each in [*rows, new]]) for v in columns(model)}
        unknowns = {name: value[0] for name, value in point.items()}
        problem = replace(prior, data=data)
        assume(is_possible(problem, unknowns))
    problem, new = held_out(problem)
    plain = _as_users_have_them(model)
    return Case(plain(constants), plain(problem.data), plain(new), plain(unknowns), prior.dimension)


def _as_users_have_them(model: Model) -> Callable[[Mapping[str, Array]], dict[str, Any]]:
    counts = {variable.name for variable in model.variables if variable.domain.discrete}

    def plain(values: Mapping[str, Array]) -> dict[str, Any]:
        typed = {k: np.asarray(v, dtype=int if k in counts else float) for k, v in values.items()}
        return {name: value if value.ndim else value.item() for name, value in typed.items()}

    return plain


def as_problem(model: Model, case: Case) -> Problem:
    return Problem(model, as_floats(case.constants), as_floats(case.data), case.dimension)


def as_floats(values: Mapping[str, Any]) -> dict[str, Array]:
    return {name: np.asarray(value, dtype=float) for name, value in values.items()}
