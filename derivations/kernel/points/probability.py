"""Real joint distributions, for expectations, abstract densities and unknown functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import mul, truediv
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


def _weighed(world: World, body: Compiled, given: Compiled | None) -> list[tuple[fmpq, Any]]:
    """The chance of each outcome at which `given` holds, and the value there."""
    where = body if given is None else lambda inner: body(inner) if given(inner) else None
    outcomes = world.each_outcome(where)
    found = [(fmpq(1, share), value) for share, value in outcomes if value is not None]
    if given is None:
        return found
    if not (total := sum(chance for chance, _ in found)):
        raise Undefined("a condition that never holds")
    return [(chance / total, value) for chance, value in found]


def _mean(weighed: Iterable[tuple[fmpq, Any]]) -> Any:
    return reduce(add, (multiply(value, chance) for chance, value in weighed))


def expectation(world: World, body: Compiled, given: Compiled | None = None) -> Any:
    return _mean(_weighed(world, body, given))


def covariance(world: World, left: Compiled, right: Compiled, given: Compiled | None) -> Any:
    def outer(a: Any, b: Any) -> Any:
        return multiply(a, b.transpose() if isinstance(b, numbers.MATRICES) else b)

    def both(inner: World) -> tuple[Any, Any]:
        first = left(inner)
        return first, first if right is left else right(inner)

    pairs = _weighed(world, both, given)
    means = (_mean((chance, pair[side]) for chance, pair in pairs) for side in (0, 1))
    return subtract(_mean((chance, outer(*pair)) for chance, pair in pairs), outer(*means))


def members(world: World, space: Any, shape: tuple[int, int] | None) -> list[Any]:
    """A named space is 1, 2, ..., or as many matrices."""
    count = numbers.whole(world.read(SpaceSize(space)))
    if shape is None:
        return [fmpq(k + 1) for k in range(count)]
    leaf = Coefficients(space, shape[0] * shape[1])
    known = {} if world.known is None else world.known
    if (leaf, shape) not in known:
        known[leaf, shape] = [fmpq_mat(*shape, world.read(leaf, (k,))) for k in range(count)]
    return known[leaf, shape]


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
    if world.has_chances:
        value = 1 - 1 / (1 + value)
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
    value = _bump(coefficients, list(names))
    return sympy.Lambda(tuple(names), scale * (1 - 1 / (1 + value) if world.has_chances else value))


def joint_density(world: World, law: str, values: dict[str, Any]) -> Any:
    """A mixture of products, whose marginals are exact and whose variables all depend."""
    weights = shares = world.read(Coefficients(law, _COMPONENTS))
    for name, value in values.items():
        shares = list(map(mul, shares, _components(world, law, name, value)))
    return sum(shares) / sum(weights)


def _components(world: World, law: str, name: str, value: Any) -> list[Any]:
    """One variable's density in each component. Those at a space's members come up often."""
    is_whole = isinstance(value, fmpq) and value.q == 1
    # Any other value is slow to hash. It is known by its identity, and so is kept alive.
    key = (law, name, int(value)) if is_whole else (law, name, "at", id(value))
    known = {} if world.known is None else world.known
    if key not in known:
        heights = [unknown_function(world, (law, name, k), [value]) for k in range(_COMPONENTS)]
        if name in world.spaces:
            shape = numbers.size(value) if isinstance(value, numbers.MATRICES) else None
            if (law, name, "mass", shape) not in known:
                space = members(world, world.spaces[name], shape)
                known[law, name, "mass", shape] = [
                    sum(unknown_function(world, (law, name, k), [member]) for member in space)
                    for k in range(_COMPONENTS)
                ]
            heights = list(map(truediv, heights, known[law, name, "mass", shape]))
        known[key] = heights, value
    return known[key][0]
