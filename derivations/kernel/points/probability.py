"""Real joint distributions, for expectations, abstract densities and unknown functions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy
from flint import fmpq

from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import add, entries, multiply, subtract
from derivations.kernel.points.world import World

Compiled = Callable[[World], Any]
_COMPONENTS = 3


@dataclass(frozen=True)
class Coefficient:
    """A leaf of the kernel's own: a positive number in an unknown function or density."""

    owner: Any


@dataclass(frozen=True)
class SpaceSize:
    space: Any


def expectation(world: World, body: Compiled) -> Any:
    values = (multiply(value, fmpq(1, share)) for share, value in world.each_outcome(body))
    return reduce(add, values)


def covariance(world: World, left: Compiled, right: Compiled) -> Any:
    def outer(a: Any, b: Any) -> Any:
        return multiply(a, b.transpose() if isinstance(b, numbers.MATRICES) else b)

    together = expectation(world, lambda own: outer(left(own), right(own)))
    return subtract(together, outer(expectation(world, left), expectation(world, right)))


def members(world: World, space: Any, shape: tuple[int, int] | None) -> list[Any]:
    """A named space is 1, 2, ..., or as many matrices."""
    count = numbers.whole(world.read(SpaceSize(space)))
    if shape is None:
        return [fmpq(k + 1) for k in range(count)]
    return [
        numbers.table(*shape, lambda i, j, k=k: world.read(Coefficient(space), (k, i, j)))  # type: ignore[misc]
        for k in range(count)
    ]


def _bump(read: Callable[[int], Any], arguments: list[Any], one: Any) -> Any:
    """A smooth positive rational function that is no product or sum of simpler ones."""
    line = sum((read(3 + at) * value for at, value in enumerate(arguments)), -read(2))
    curve = sum((read(3 + at) * value * value for at, value in enumerate(arguments[::-1])), one)
    return (line * line + read(0)) / curve + read(1) * one / 4


def unknown_function(world: World, owner: Any, arguments: list[Any]) -> Any:
    cells = [cell for argument in arguments for cell in entries(argument)]
    return _bump(lambda at: world.read(Coefficient(owner), (at,)), cells, fmpq(1))


def shown_function(world: World, owner: Any, count: int) -> sympy.Lambda:
    names = sympy.symbols(f"t1:{count + 1}" if count > 1 else "t,", real=True)

    def read(at: int) -> Any:
        return numbers.shown(world.read(Coefficient(owner), (at,)))

    return sympy.Lambda(tuple(names), _bump(read, list(names), sympy.S.One))


def joint_density(world: World, law: str, values: dict[str, Any]) -> Any:
    """A mixture of products, whose marginals are exact and whose variables all depend."""
    weights = [world.read(Coefficient(law), (k,)) for k in range(_COMPONENTS)]
    total = fmpq(0)
    for k, weight in enumerate(weights):
        for name, value in values.items():
            owner = (law, name, k)
            weight = weight * unknown_function(world, owner, [value])
            if name in world.spaces:
                shape = numbers.size(value) if isinstance(value, numbers.MATRICES) else None
                space = members(world, world.spaces[name], shape)
                weight = weight / sum(unknown_function(world, owner, [own]) for own in space)
        total = total + weight
    return total / sum(weights)
