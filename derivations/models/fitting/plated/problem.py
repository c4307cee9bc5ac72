"""A model of any shape, with the size of each plate and the value of all that is known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sympy import Basic, Expr, Indexed, Symbol

from derivations.families.domains import COMPONENT
from derivations.kernel import matrices
from derivations.kernel.trees import arguments, head
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.fitting.lowering import Lowering
from derivations.models.fitting.problem import Problem
from numerics import statements
from numerics.arrays import Array
from numerics.expressions import Call, Expression, folded, padded
from numerics.network import Network, Shape


def axis_sizes(variable: Variable) -> tuple[Expr, ...]:
    """The size symbol of each axis of a variable's array: its plates, then its components."""
    return (*(plate.size for plate in variable.plates), *variable.shape)


def size_symbols(model: Model) -> list[Symbol]:
    found = [size for variable in model.variables for size in axis_sizes(variable)]
    found += [variable.choices.size for variable in model.variables if variable.choices]
    return [size for size in dict.fromkeys(found) if size.is_Symbol]


@dataclass(frozen=True, eq=False)
class PlatedProblem:
    """`inputs.pose_plated` builds one from a user's numbers, and checks them."""

    model: Model
    sizes: Mapping[Symbol, int]
    # The constants, covariates and data. Each has an axis for each plate, then its components.
    given: Mapping[str, Array]
    # For a variable that was given as words, the word for each of its values 1, 2, ...
    labels: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, flat: Problem) -> PlatedProblem:
        model = flat.model
        sizes = {
            size: flat.size if size == model.size else flat.dimension
            for size in size_symbols(model)
        }
        return cls(model, sizes, {**flat.constants, **flat.data})

    @property
    def size(self) -> int:
        """The number of observations: the length of the first observed variable's first plate."""
        sizes = axis_sizes(self.model.observed[0].variable)
        return self.length(sizes[0]) if sizes else 1

    @property
    def unknowns(self) -> tuple[Variable, ...]:
        return tuple(statement.variable for statement in self.model.priors)

    @property
    def data(self) -> dict[str, Array]:
        """The observations, as one point."""
        return {s.variable.name: self.given[s.variable.name][None] for s in self.model.observed}

    def length(self, size: Expr) -> int:
        return self.sizes[size] if size in self.sizes else int(size)

    def shape(self, variable: Variable) -> Shape:
        lengths = tuple(map(self.length, axis_sizes(variable)))
        return Shape(lengths[: len(variable.plates)], lengths[len(variable.plates) :])

    @cached_property
    def network(self) -> Network:
        """The model in the independent numerics."""
        return Network(
            tuple(map(self._lowered, self.model.statements)),
            {variable.name: self.shape(variable) for variable in self.model.variables},
            self.given,
        )

    def _lowered(self, statement: Statement) -> statements.Statement:
        variable, distribution = statement.variable, statement.distribution
        plates = self.shape(variable).plates
        grid = np.indices(plates).reshape(len(plates), self.shape(variable).rows) + 1.0
        lowering = _RowLowering(
            self.model,
            self.size,
            self.length(distribution.size) if distribution.size else 1,
            problem=self,
            indices={
                index: padded(at, leading=1)
                for index, at in zip(variable.indices, grid, strict=True)
            },
        )
        return lowering.statement(variable.name, distribution)


@dataclass(frozen=True, kw_only=True)
class _RowLowering(Lowering):
    """For one statement, which has a row for each combination of its `indices`."""

    problem: PlatedProblem
    indices: Mapping[Basic, Array]

    def lower(
        self, expr: Expr, components: frozenset[Basic] = frozenset([COMPONENT])
    ) -> Expression:
        match expr:
            case Symbol() if expr in self.indices:
                return self.indices[expr]
            case Symbol() if expr in self.problem.sizes:
                return padded(self.problem.sizes[expr])
            case matrices.Identity():
                return padded(np.eye(self.problem.length(expr.args[0])))
            case Indexed() | matrices.Member():
                return self._element(expr)
        return super().lower(expr, components)

    def _element(self, expr: Expr) -> Expression:
        variable = next(each for each in self.model.variables if each.leaf == head(expr))
        plates, indices = self.problem.shape(variable).plates, arguments(expr)
        found: Expression = variable.name
        if plates:
            row = self._position(indices[0])
            for size, index in zip(plates[1:], indices[1:], strict=False):
                row = Call("add", (Call("multiply", (row, padded(size))), self._position(index)))
            found = Call("rows", (found, folded(row, {})))
        if indices[len(plates) :] not in ((), (COMPONENT,)):
            found = Call("component", (found, self._position(indices[-1])))
        return found

    def _position(self, index: Expr) -> Expression:
        return Call("add", (self.lower(index), padded(-1.0)))
