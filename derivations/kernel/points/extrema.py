"""Where a function is least: among a few values, or over all values if it is a quadratic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import fmpq

from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import entries, sign, table

Height = Callable[[Any], Any]


def least_of(height: Height, places: list[Any]) -> Any:
    heights = [height(place) for place in places]
    for place, low in zip(places, heights, strict=True):
        if sum(sign(other - low) > 0 for other in heights if other is not low) == len(places) - 1:
            return place
    raise Undefined("a minimum in two places")


def vertex(height: Height, shape: tuple[int, int] | None) -> Any:
    """The quadratic is fitted by differences, and must then meet `height` far from there."""
    count = shape[0] * shape[1] if shape else 1

    def as_place(cells: list[Any]) -> Any:
        return table(*shape, lambda i, j: cells[i * shape[1] + j]) if shape else cells[0]

    def at(*raised: int) -> Any:
        return height(as_place([fmpq(raised.count(axis)) for axis in range(count)]))

    try:
        base, singles = at(), [at(axis) for axis in range(count)]
        bend = table(count, count, lambda i, j: at(i, j) - singles[i] - singles[j] + base)
        rise = table(count, 1, lambda i, _: singles[i] - base - bend[i, i] / 2)
        for scale in (fmpq(-997, 13), fmpq(3, 7), fmpq(10**6)):
            far = table(count, 1, lambda i, _, scale=scale: scale * (i + 1) * (-1) ** i)  # type: ignore[misc]
            slope = numbers.add(rise, numbers.multiply(bend, far) / 2)
            fitted = base + numbers.multiply(far.transpose(), slope)[0, 0]
            if not numbers.is_same(fitted, height(as_place(entries(far)))):
                raise Undefined
    except Undefined:
        raise Unsupported("the minimum of what is no quadratic") from None
    if not numbers.is_positive_definite(bend):
        raise Undefined("a quadratic with no single minimum")
    return as_place(entries(-numbers.multiply(numbers.inverse(bend), rise)))
