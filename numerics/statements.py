"""One line of a model, `name ~ Family(arguments)`, in numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from numerics.arrays import Array
from numerics.densities.base import Density
from numerics.expressions import (
    Call,
    Expression,
    differentiate,
    evaluate,
    folded,
    names,
    padded,
    unpadded,
)

Values = Mapping[str, Array | float]


@dataclass(frozen=True)
class Statement:
    name: str
    family: type[Density]
    arguments: Mapping[str, Expression]

    @classmethod
    def of(cls, name: str, family: type[Density], arguments: Mapping[str, Expression]) -> Statement:
        """A statement whose parameters may go by their other names, such as `sd` or `scale`."""
        converted = {}
        for parameter, argument in arguments.items():
            if parameter in family.aliases:
                parameter, power = family.aliases[parameter]
                if family.ranks.get(parameter) == 2:
                    argument = Call("inverse", (argument,))
                elif power != 1:
                    argument = Call("power", (Call("positive", (argument,)), padded(power)))
            converted[parameter] = argument
        if set(converted) != set(family.parameters()):
            raise ValueError(f"{family.__name__} takes {', '.join(family.parameters())}")
        return cls(name, family, converted)

    def rank(self, name: str) -> int:
        """0, 1 or 2, as a parameter (or the value, `x`) is a scalar, a vector or a matrix."""
        return self.family.ranks.get(name, 0)

    def inputs(self) -> set[str]:
        return set().union(*map(names, self.arguments.values()))

    def given(self, values: Mapping[str, Array]) -> Statement:
        return replace(self, arguments={k: folded(v, values) for k, v in self.arguments.items()})

    def density(self, values: Mapping[str, Array]) -> Density:
        """The density at values with four axes. Its parameters keep those of points and rows."""
        arguments = self.arguments.items()
        return self.family(**{k: unpadded(evaluate(v, values), self.rank(k)) for k, v in arguments})

    def add_gradient(
        self,
        value: Expression,
        values: Mapping[str, Array],
        weighted: Callable[[Array], Array],
        totals: dict[str, Array],
    ) -> None:
        """Add to `totals` the gradient of the log density at `value`, with its rows `weighted`."""
        inputs = {"x": value, **self.arguments}
        traced = {name: differentiate(expression, values) for name, expression in inputs.items()}
        arguments = {name: unpadded(v, self.rank(name)) for name, (v, _) in traced.items()}
        x = arguments.pop("x")
        density = self.family(**arguments)
        for name, (_, pull_back) in traced.items():
            if names(inputs[name]) and hasattr(density, f"d_{name}"):  # a count has no slope
                pull_back(weighted(padded(density.derivative(name, x), leading=2)), totals)

    @np.errstate(all="ignore")
    def draw(
        self, rng: np.random.Generator, values: Mapping[str, Array], size: tuple[int, int]
    ) -> Array:
        """`size` = (points, rows) draws."""
        return np.asarray(self.density(values).draw(rng, size), dtype=float)
