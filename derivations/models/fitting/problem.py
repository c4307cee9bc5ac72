"""A model together with numbers: a value for each constant, and the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from derivations.families.domains import Kind
from derivations.families.family import Parameter
from derivations.models.bayes.model import Model, Variable
from derivations.models.fitting.lowering import Lowering
from numerics.arrays import Array
from numerics.expressions import padded
from numerics.joint import Joint
from numerics.statements import Statement, Values

RANKS = {Kind.SCALAR: 0, Kind.SEQUENCE: 1, Kind.VECTOR: 1, Kind.MATRIX: 2}


def rank(variable: Variable | Parameter) -> int:
    return RANKS[variable.domain.kind]


def columns(model: Model) -> tuple[Variable, ...]:
    """The variables that have a value in each row: the observed ones, then the covariates."""
    return (*(statement.variable for statement in model.observed), *model.covariates)


def unknowns(model: Model) -> tuple[Variable, ...]:
    return tuple(statement.variable for statement in model.priors)


def entries(name: str, shape: tuple[int, ...]) -> list[tuple[str, tuple[int, ...]]]:
    """A label and an index for each entry, less those below a symmetric matrix's diagonal."""
    indices = [at for at in np.ndindex(shape) if list(at) == sorted(at)]
    return [(f"{name}[{','.join(str(i + 1) for i in at)}]" if at else name, at) for at in indices]


def entry(values: Array, at: tuple[int, ...]) -> Array:
    """One entry of each of many vectors or matrices, which lie along the last axes."""
    return values[(slice(None),) * (values.ndim - len(at)) + at]


@dataclass(frozen=True, eq=False)
class Problem:
    """`inputs.pose` builds one from a user's numbers, and checks them."""

    model: Model
    constants: Mapping[str, Array]
    data: Mapping[str, Array]
    # The number of components of each vector; 1 if the model has none.
    dimension: int = 1

    @property
    def size(self) -> int:
        return len(next(iter(self.data.values()), ()))

    @cached_property
    def lowering(self) -> Lowering:
        return Lowering(self.model, self.size, self.dimension)

    @cached_property
    def statements(self) -> dict[str, Statement]:
        return {statement.name: statement for statement in self.lowering.statements()}

    def shape(self, variable: Variable) -> tuple[int, ...]:
        return (self.dimension,) * rank(variable)

    def values(self) -> dict[str, Array]:
        """The constants and the data, with the four axes that expressions work on."""
        data = {name: padded(value, leading=1) for name, value in self.data.items()}
        return {name: padded(value) for name, value in self.constants.items()} | data

    def first(self, count: int) -> Problem:
        return replace(self, data={name: value[:count] for name, value in self.data.items()})

    def joint(self, fixed: Values | None = None, new: Values | None = None) -> Joint:
        """The log joint with some unknowns `fixed`, and with one `new` row, whole or in part."""
        statements, constants = list(self.statements.values()), {**self.constants, **(fixed or {})}
        row = {name: padded(value) for name, value in (new or {}).items()}
        for name, value in (new or {}).items():
            if name in self.statements:
                statements.append(replace(self.statements[name].given(row), name=f"{name}*"))
                constants[f"{name}*"] = value
        return Joint(statements, constants, self.data)

    def draw_rows(
        self,
        rng: np.random.Generator,
        parameters: Values,
        covariates: Values,
        size: tuple[int, int],
    ) -> dict[str, Array]:
        """Observations with axes (points, rows), given `parameters` for each point.

        One that depends on another takes that from `covariates`, if it is there.
        """
        values = self.at(parameters) | {k: padded(v, leading=1) for k, v in covariates.items()}
        drawn = {}
        for statement in self.model.observed:
            name = statement.variable.name
            drawn[name] = self.statements[name].draw(rng, values, size)
            values.setdefault(name, padded(drawn[name], leading=2))
        return drawn

    def at(self, parameters: Values) -> dict[str, Array]:
        """The constants, and `parameters` that have one value for each point, with four axes."""
        return {name: padded(value) for name, value in self.constants.items()} | per_point(
            parameters
        )


def per_point(values: Values) -> dict[str, Array]:
    return {name: padded(np.asarray(value)[:, None], leading=2) for name, value in values.items()}
