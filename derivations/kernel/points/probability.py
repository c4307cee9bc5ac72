"""Real joint distributions, for expectations, abstract densities and unknown functions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mat

from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import add, entries, multiply, subtract
from derivations.kernel.points.world import World

Compiled = Callable[[World], Any]
_COMPONENTS = 3


class Coefficients(NamedTuple):
    """A leaf of the kernel's own: the positive numbers in an unknown function or density."""

    owner: Any
    length: int


@dataclass(frozen=True)
class SpaceSize:
    space: Any


def expectation(world: World, body: Compiled, given: Compiled | None = None) -> Any:
    """The mean over the outcomes at which `given` holds."""
    weighed = body if given is None else lambda inner: body(inner) if given(inner) else None
    found = [
        (fmpq(1, share), value) for share, value in world.each_outcome(weighed) if value is not None
    ]
    if not found:
        raise Undefined("a condition that never holds")
    total = reduce(add, (multiply(value, chance) for chance, value in found))
    return total if given is None else multiply(total, 1 / sum(chance for chance, _ in found))


def covariance(world: World, left: Compiled, right: Compiled, given: Compiled | None) -> Any:
    def outer(a: Any, b: Any) -> Any:
        return multiply(a, b.transpose() if isinstance(b, numbers.MATRICES) else b)

    together = expectation(world, lambda inner: outer(left(inner), right(inner)), given)
    return subtract(
        together, outer(expectation(world, left, given), expectation(world, right, given))
    )


def members(world: World, space: Any, shape: tuple[int, int] | None) -> list[Any]:
    """A named space is 1, 2, ..., or as many matrices."""
    count = numbers.whole(world.read(SpaceSize(space)))
    if shape is None:
        return [fmpq(k + 1) for k in range(count)]
    leaf = Coefficients(space, shape[0] * shape[1])
    return [fmpq_mat(*shape, world.read(leaf, (k,))) for k in range(count)]


def _bump(coefficients: list[Any], arguments: list[Any]) -> Any:
    """A smooth positive rational function that is no product or sum of simpler ones."""
    height, floor, shift, *slopes = coefficients
    line, curve = -shift, 1
    for slope, value, mirrored in zip(slopes, arguments, reversed(arguments), strict=True):
        line, curve = line + slope * value, curve + slope * mirrored * mirrored
    return (line * line + height) / curve + floor / 4


def unknown_function(world: World, owner: Any, arguments: list[Any]) -> Any:
    cells = [cell for argument in arguments for cell in entries(argument)]
    value = _bump(world.read(Coefficients(owner, 3 + len(cells))), cells)
    return value * world.scales[owner] if owner in world.scales else value


def unknown_matrix(world: World, leaf: Any, shape: tuple[int, int], arguments: list[Any]) -> Any:
    if leaf.structure not in ("general", "symmetric", "positive-definite"):
        raise Unsupported(f"a function that is {leaf.structure}")
    value = numbers.table(
        *shape, lambda i, j: unknown_function(world, (leaf.name, i, j), arguments)
    )
    if leaf.structure == "positive-definite":
        return multiply(value, value.transpose())
    return value + value.transpose() if leaf.is_symmetric else value


def shown_function(world: World, owner: Any, count: int) -> sympy.Lambda:
    names = sympy.symbols(f"t1:{count + 1}" if count > 1 else "t,", real=True)
    coefficients = [numbers.shown(own) for own in world.read(Coefficients(owner, 3 + count))]
    scale = numbers.shown(world.scales.get(owner, fmpq(1)))
    return sympy.Lambda(tuple(names), scale * _bump(coefficients, list(names)))


def joint_density(world: World, law: str, values: dict[str, Any]) -> Any:
    """A mixture of products, whose marginals are exact and whose variables all depend."""
    weights = world.read(Coefficients(law, _COMPONENTS))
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
