"""A scheme's updates, compiled for the sizes of one problem."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial

import numpy as np
from scipy import special
from sympy import Basic, Expr, S

from derivations.errors import InputError
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.kernel import matrices
from derivations.kernel.nodes import Variance
from derivations.kernel.trees import arguments, head
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes
from derivations.models.fitting.problem import rank
from derivations.models.fitting.tensors import Compiler, Formula, State
from derivations.models.schemes.scheme import Scheme, Update
from numerics.arrays import Array
from numerics.densities import DENSITIES
from numerics.densities.base import Density
from numerics.expressions import padded
from numerics.statements import Statement
from numerics.transforms import Transform

# A draw from a vague prior, as an empty component gets, may round to an end of its range.
_INSIDE = {
    Domain.POSITIVE: (1e-100, 1e100),
    Domain.UNIT: (1e-300, 1 - 2.0**-53),
    Domain.SIMPLEX: (1e-300, 1.0),
}


class Program:
    """A `State` holds the numbers: each unknown under its name, each defined name under its key."""

    def __init__(self, scheme: Scheme, problem: PlatedProblem) -> None:
        self.scheme, self.problem = scheme, problem
        variables = problem.model.variables
        self._names = {variable.leaf: variable.name for variable in variables}
        self.compiler = Compiler(problem.sizes, self.key)
        #: The size symbol of each axis of each stored array.
        self.axes = {variable.name: axis_sizes(variable) for variable in variables}
        self.updaters = [Updater(self, update) for update in scheme.updates]

    @property
    def in_model_order(self) -> list[Updater]:
        return sorted(self.updaters, key=lambda each: self.problem.unknowns.index(each.variable))

    def key(self, leaf: Basic) -> str:
        return self._names.get(leaf) or f"${leaf}"

    def state(self, points: Mapping[str, Array] | None = None) -> State:
        """With what is given, and with `points` that have a first axis for the batch."""
        state = State({name: value[None] for name, value in self.problem.given.items()})
        for name, value in (points or {}).items():
            state.store(name, value)
        return state

    @cached_property
    def objective(self) -> Formula:
        """The ELBO, which just after an E step is ln p(D, estimates)."""
        return self.compiler.formula(self.scheme.elbo, {})

    def parameters(self, state: State) -> dict[str, Array]:
        """The updated parameters of the batch's first member, by their plain names."""
        names = {self.key(leaf): name for leaf, name in self.scheme.names.items()}
        return {name: state.stored[key][0] for key, name in names.items() if key in state.stored}


class Updater:
    """One `Update`. Arrays have the axes (batch, plates, components)."""

    def __init__(self, program: Program, update: Update) -> None:
        self.update, self.variable, self._program = update, update.variable, program
        self.name, self.shape = self.variable.name, program.problem.shape(self.variable)
        self._indices = dict(zip(self.variable.indices, self.shape.plates, strict=True))
        self.is_discrete = self.variable.domain.discrete
        if update.obstacle and (update.log_kernel is None or self.is_discrete):
            raise InputError(f"{self.name} cannot be updated: {update.obstacle.message}")
        self._definitions = [self._assignment(d.name, d.value) for d in update.definitions]
        if update.log_weight is not None:  # the last definition normalises it, which needs logs
            weights = program.key(head(update.log_weight))
            normalise = _softmax if self.variable.choices else special.expit
            key = self._definitions[-1][0]
            self._definitions[-1] = key, lambda state: normalise(state.stored[weights])
        self._moments = [self._assignment(moment.name, moment.value) for moment in update.moments]
        self._arguments = self._compiled_arguments()

    def define(self, state: State) -> None:
        for key, value in self._definitions:
            state.store(key, value(state))

    def average(self, state: State) -> None:
        """Store the expectations that other updates need."""
        for key, value in self._moments:
            state.store(key, value(state))

    def moments_at_point(self, state: State) -> dict[str, Array]:
        """The same expectations, were all the mass at the variable's stored value."""
        return {key: value(state) for key, value in self._point_moments}

    def arguments(self, state: State) -> dict[str, Array]:
        """Those of the derived distribution, once `define` has run."""
        return {name: formula.whole(state) for name, formula in self._arguments.items()}

    def density(self, state: State) -> Density:
        """The derived distribution, with the axes (batch, rows), once `define` has run."""
        values, plates = {}, len(self.shape.plates)
        for name, formula in self._arguments.items():
            value, components = formula(state), formula.shape[plates:]
            # One matrix that all rows share is then factorised once.
            shared = value.shape[1 : 1 + plates] == (1,) * plates
            rows = (1,) * plates if shared else self.shape.plates
            if value.shape[1:] != rows + components:
                value = np.broadcast_to(value, (len(value), *rows, *components))
            values[name] = padded(value.reshape(len(value), -1, *components), leading=2)
        return self._statement.density(values)

    def draw(self, state: State, rng: np.random.Generator, count: int) -> Array:
        drawn = self.density(state).draw(rng, (count, self.shape.rows))
        return self.inside(self.shape.unpadded(np.asarray(drawn, dtype=float)))

    def inside(self, value: Array) -> Array:
        limits = _INSIDE.get(self.variable.domain)
        return value.clip(*limits) if limits else value

    @cached_property
    def estimate(self) -> Formula:
        return self._of_value(self.update.estimate, self.variable.domain, self.shape.components)

    @cached_property
    def log_kernel(self) -> Formula:
        formula = self._program.compiler.formula(self.update.log_kernel, self._indices)
        formula.operation.keep_parts_without(self.name)
        return formula

    @cached_property
    def transform(self) -> Transform:
        return self._program.problem.network.outlines[self.name].transform

    @cached_property
    def _statement(self) -> Statement:
        assert self.update.distribution
        family = DENSITIES[self.update.distribution.family.name]
        return Statement.of(self.name, family, {name: name for name in self._arguments})

    @cached_property
    def _point_moments(self) -> list[tuple[str, Callable[[State], Array]]]:
        meanings = {moment.name: moment.meaning for moment in self.update.moments}
        return [
            self._assignment(name, S.Zero if isinstance(meaning, Variance) else meaning.args[0])
            for name, meaning in meanings.items()
        ]

    def _compiled_arguments(self) -> dict[str, Formula]:
        if (distribution := self.update.distribution) is None:
            return {}
        size = self._program.problem.length(distribution.size) if distribution.size else 1
        parameters = {name: distribution.family.parameter(name) for name in distribution.arguments}
        return {
            name: self._of_value(distribution.arguments[name], each.domain, (size,) * rank(each))
            for name, each in parameters.items()
        }

    def _of_value(self, expr: Expr, domain: Domain, components: tuple[int, ...]) -> Formula:
        compile_at = partial(self._program.compiler.formula, expr)
        if domain.kind is Kind.SEQUENCE:
            return compile_at({**self._indices, COMPONENT: components[0]})
        return compile_at(self._indices, components)

    def _assignment(self, name: Expr, value: Expr) -> tuple[str, Callable[[State], Array]]:
        program, variable = self._program, self.variable
        plates = {plate.index: plate.size for plate in variable.plates}
        # Any other index numbers the variable's categories or components.
        categories = variable.choices.size if variable.choices else (*variable.shape, 1)[0]
        sizes = {index: plates.get(index, categories) for index in arguments(name)}
        sides = [size for size in matrices.shape(name) if size != 1]
        key, length = program.key(head(name)), program.problem.length
        program.axes[key] = (*sizes.values(), *sides)
        indices = {index: length(size) for index, size in sizes.items()}
        return key, program.compiler.formula(value, indices, list(map(length, sides))).whole


def _softmax(log_weights: Array) -> Array:
    weights = log_weights - log_weights.max(axis=-1, keepdims=True)
    # The floor keeps far categories from the slow arithmetic of subnormal numbers.
    is_possible = weights > -600
    np.exp(np.maximum(weights, -600, out=weights), out=weights)
    weights *= is_possible
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights
