"""A model with plates: its log joint, and draws from it.

A variable's array has the axes (points, its plates, its components). Inside, the plates are
flattened into the rows that expressions work on, and `mu[z[n]]` is the operation `rows`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numerics.arrays import Array, impossible_if_undefined
from numerics.densities.base import Density
from numerics.expressions import Call, Expression, names, padded, replaced, unpadded
from numerics.statements import Statement

Points = Mapping[str, Array]


@dataclass(frozen=True)
class Shape:
    plates: tuple[int, ...] = ()
    components: tuple[int, ...] = ()

    @property
    def rows(self) -> int:
        return math.prod(self.plates)

    @property
    def whole(self) -> tuple[int, ...]:
        return self.plates + self.components

    def padded(self, value: Array) -> Array:
        """From the axes (points, plates, components) to the four of an expression."""
        return padded(self.by_row(value), leading=2)

    def by_row(self, value: Array) -> Array:
        """With the plates flattened into one axis."""
        return np.reshape(value, (len(value), self.rows, *self.components))

    def unpadded(self, value: Array) -> Array:
        return value.reshape(len(value), *self.whole)


@dataclass(frozen=True, eq=False)
class Network:
    """Each statement comes after those that it depends on.

    `given` has the constants, the covariates and the data, with no axis for points.
    """

    statements: tuple[Statement, ...]
    shapes: Mapping[str, Shape]
    given: Mapping[str, Array]

    @cached_property
    def unknowns(self) -> tuple[Statement, ...]:
        return tuple(each for each in self.statements if each.name not in self.given)

    @cached_property
    def known(self) -> dict[str, Array]:
        return self.padded({name: np.asarray(value)[None] for name, value in self.given.items()})

    def padded(self, points: Points) -> dict[str, Array]:
        return {name: self.shapes[name].padded(value) for name, value in points.items()}

    def terms(self, statement: Statement, values: Points) -> Array:
        """The log density in each (point, row), at values with four axes."""
        x = unpadded(values[statement.name], statement.rank("x"))
        return impossible_if_undefined(statement.density(values).log_pdf(x))

    @np.errstate(all="ignore")
    def log_joint(self, points: Points, only: Collection[str] | None = None) -> Array:
        """At each point, which may bring its own data. `only` keeps these variables' densities."""
        values = self.known | self.padded(points)
        chosen = (each for each in self.statements if only is None or each.name in only)
        return sum((self.terms(each, values).sum(axis=1) for each in chosen), np.zeros(1))

    @cached_property
    @np.errstate(all="ignore")
    def outlines(self) -> dict[str, Density]:
        """Each density with the real unknowns left as NaN. It still shows its support."""
        values, found = dict(self.known), {}
        for statement in self.statements:
            density = found[statement.name] = statement.density(values)
            shape = self.shapes[statement.name]
            filler = np.min(density.support.lower) if density.discrete else np.nan
            values.setdefault(statement.name, shape.padded(np.full((1, *shape.whole), filler)))
        return found

    def draw(
        self, rng: np.random.Generator, count: int, fixed: Points | None = None
    ) -> dict[str, Array]:
        """`count` draws of each variable that is not `fixed`, the observed ones too."""
        values, drawn = self.known | self.padded(fixed or {}), {}
        for statement in self.statements:
            if (name := statement.name) not in (fixed or {}):
                shape = self.shapes[name]
                drawn[name] = shape.unpadded(statement.draw(rng, values, (count, shape.rows)))
                values[name] = shape.padded(drawn[name])
        return drawn

    def non_centred(self) -> tuple[Network, dict[str, Expression]]:
        """The same model, with each Gaussian unknown of unknown width written as mean + sd × noise.

        That takes the funnel out of a hierarchy with little data. The noise keeps the name, and
        the expressions give the old values back.
        """
        statements, restored = list(self.statements), dict[str, Expression]()
        unknown = {each.name for each in self.unknowns}
        discrete = {each.name for each in self.unknowns if each.family.discrete}
        for at in range(len(statements)):
            name, arguments = statements[at].name, statements[at].arguments
            is_gaussian = name in unknown and statements[at].family.__name__ == "Normal"
            is_real = not discrete & statements[at].inputs()
            if not (is_gaussian and is_real and names(arguments["precision"]) & unknown):
                continue
            sd = Call("power", (arguments["precision"], padded(-0.5)))
            restored[name] = Call("add", (arguments["mean"], Call("multiply", (sd, name))))
            standard = {"mean": padded(0.0), "precision": padded(1.0)}
            statements[at] = replace(statements[at], arguments=standard)
            statements[at + 1 :] = _with(statements[at + 1 :], name, restored[name])
        return replace(self, statements=tuple(statements)), restored


def _with(statements: list[Statement], name: str, value: Expression) -> Iterator[Statement]:
    for each in statements:
        arguments = {key: replaced(old, name, value) for key, old in each.arguments.items()}
        yield replace(each, arguments=arguments)
