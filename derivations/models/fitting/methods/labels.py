"""Putting a mixture's components in a fixed order, which the model itself does not have."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from sympy import Expr

from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Variable
from derivations.models.fitting.methods.start import starting_points
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes
from numerics.arrays import Array


def reordered(values: Array, axes: Sequence[Expr], size: Expr, orders: Array) -> Array:
    """Each member of a batch with its own order along every axis of this size."""
    for at in (at for at, axis in enumerate(axes, 1) if axis == size):
        shape = [len(orders), *(-1 if other == at else 1 for other in range(1, values.ndim))]
        values = np.take_along_axis(values, orders.reshape(shape), at)
    return values


def exchangeable(problem: PlatedProblem) -> list[Expr]:
    """The sizes of the plates whose components can be renumbered with no change to the joint."""
    labels = {v.name: v.choices.size for v in problem.unknowns if v.choices}
    if not labels:
        return []
    point = starting_points(problem, range(3, 4), np.random.default_rng(0))
    before = problem.network.log_joint(point)

    def is_symmetric(size: Expr) -> bool:
        order, moved = np.roll(np.arange(problem.length(size)), 1), {}
        for variable in problem.unknowns:
            value = reordered(point[variable.name], axis_sizes(variable), size, order[None])
            is_label = labels.get(variable.name) == size
            moved[variable.name] = (
                1.0 + order.argsort()[value.astype(int) - 1] if is_label else value
            )
        return np.allclose(problem.network.log_joint(moved), before, rtol=1e-12, atol=1e-9)

    return list(filter(is_symmetric, dict.fromkeys(labels.values())))


def sorting_variable(problem: PlatedProblem, size: Expr) -> Variable | None:
    """The first unknown in the data's distribution with a value for each component: their mean."""
    real = [v for v in problem.unknowns if size in axis_sizes(v) and not v.domain.discrete]
    for statement in problem.model.statements[::-1]:
        for argument in statement.distribution.arguments.values():
            if found := [variable for variable in real if variable.leaf in leaves(argument)]:
                return found[0]
    return None


def rising_order(problem: PlatedProblem, size: Expr, centres: Mapping[str, Array]) -> Array:
    """The components by the first entry of the sorting variable, then by its next."""
    if (variable := sorting_variable(problem, size)) is None:
        return np.arange(problem.length(size))
    values = np.moveaxis(centres[variable.name], axis_sizes(variable).index(size), 0)
    return np.lexsort(values.reshape(len(values), -1).T[:3][::-1])


def matching_orders(profiles: Array, reference: Array) -> Array:
    """For each member, the order of its components' profiles (K × F) most like the reference."""
    from scipy.optimize import linear_sum_assignment

    likeness = np.nan_to_num(reference @ profiles.swapaxes(1, 2))
    return np.array([linear_sum_assignment(each, maximize=True)[1] for each in likeness])
