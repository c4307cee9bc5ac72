"""A graph of array operations whose axes have names.

Every array has a first axis for the batch (chains, restarts), of length 1 if all share the value.
The named axes follow from the shortest to the longest, so NumPy's inner loops run over the data.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from derivations.errors import InputError
from numerics.arrays import Array

MAX_CELLS = 100_000_000


class Axis(NamedTuple):
    size: int
    name: str


Axes = tuple[Axis, ...]


@dataclass(eq=False)
class Operation:
    """`function` of the values of `operands`; or, with no function, the array stored at `key`."""

    axes: Axes
    function: Callable[..., Array] | None = None
    operands: tuple[Operation, ...] = ()
    key: str | None = None
    # Whether its value is worth keeping until one of its inputs changes.
    kept: bool = False
    inputs: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        own = frozenset([self.key] if self.key else [])
        self.inputs = own.union(*(operand.inputs for operand in self.operands))
        if cells(self.axes) > MAX_CELLS:
            sizes = " × ".join(f"{axis.size:,}" for axis in self.axes)
            raise InputError(f"an update needs {sizes} numbers, past the limit of {MAX_CELLS:,}")

    def keep_parts_without(self, key: str) -> None:
        """For a formula that is evaluated over and over, with only `key` changing."""
        self.kept |= key not in self.inputs
        for operand in () if key not in self.inputs else self.operands:
            operand.keep_parts_without(key)


class State:
    """The stored arrays, and the values that were worked out from them and still hold."""

    def __init__(self, stored: Mapping[str, Array]) -> None:
        self.stored = dict(stored)
        self._given = frozenset(stored)
        self._kept: dict[Operation, Array] = {}

    def store(self, key: str, value: Array) -> None:
        self.stored[key] = value
        self._kept = {op: kept for op, kept in self._kept.items() if key not in op.inputs}

    def select(self, members: Sequence[int] | Array) -> None:
        """Keep only these members of the batch."""
        for key, value in self.stored.items():
            if len(value) > 1:
                self.store(key, value[members])

    def value(self, operation: Operation) -> Array:
        if operation.function is None:
            return self.stored[str(operation.key)]
        if (found := self._kept.get(operation)) is None:
            found = operation.function(*map(self.value, operation.operands))
            if operation.kept or operation.inputs <= self._given:
                self._kept[operation] = found
        return found


def cells(axes: Iterable[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


def union(*groups: Iterable[Axis]) -> Axes:
    return tuple(sorted({axis for group in groups for axis in group}))


def constant(value: Array | float, axes: Axes = ()) -> Operation:
    array = np.asarray(value)[None]
    return Operation(axes, lambda: array)


def arranger(axes: Axes, wanted: Axes) -> Callable[[Array], Array]:
    """Views an array with `axes` as one with the `wanted` axes, of length 1 where it lacks them."""
    order = (0, *(1 + axes.index(axis) for axis in wanted if axis in axes))
    spread = (slice(None), *(slice(None) if axis in axes else None for axis in wanted))
    return (lambda a: a) if axes == wanted else (lambda a: a.transpose(order)[spread])


def elementwise(function: Callable[..., Array], *operands: Operation) -> Operation:
    axes = union(*(operand.axes for operand in operands))
    views = [arranger(operand.axes, axes) for operand in operands]

    def apply(*arrays: Array) -> Array:
        return function(*[view(array) for view, array in zip(views, arrays, strict=True)])

    return Operation(axes, apply if len(operands) > 1 else function, operands)


def renamed(operand: Operation, names: Mapping[str, str]) -> Operation:
    axes = tuple(Axis(size, names.get(name, name)) for size, name in operand.axes)
    if axes == operand.axes:
        return operand
    return Operation(union(axes), arranger(axes, union(axes)), (operand,))


def on_matrices(
    function: Callable[[Array], Array], operand: Operation, *, pair: Axes, scalar: bool
) -> Operation:
    """A function of the matrices that lie along this pair of axes, to a `scalar` or a matrix."""
    others = tuple(axis for axis in operand.axes if axis not in pair)
    before = arranger(operand.axes, others + pair)
    if scalar:
        return Operation(others, lambda a: function(before(a)), (operand,))
    after = arranger(others + pair, operand.axes)
    return Operation(operand.axes, lambda a: after(function(before(a))), (operand,))


def gathered(key: str, indices: Sequence[Axis | Operation]) -> Operation:
    """The stored array at these indices. An operation gives positions that count from 0."""
    source = Operation((), key=key)
    plain = tuple(index for index in indices if isinstance(index, Axis))
    if len(set(plain)) == len(indices):
        view = arranger(plain, union(plain))
        return Operation(union(plain), lambda a: np.ascontiguousarray(view(a)), (source,))
    positions = [counter(index) if isinstance(index, Axis) else index for index in indices]
    axes = union(*(position.axes for position in positions))
    views = [arranger(position.axes, axes) for position in positions]

    def gather(array: Array, *places: Array) -> Array:
        members = np.arange(len(array)).reshape(-1, *[1] * len(axes))
        return array[members, *(view(at) for view, at in zip(views, places, strict=True))]

    return Operation(axes, gather, (source, *positions))


def counter(axis: Axis) -> Operation:
    return constant(np.arange(axis.size), (axis,))


def scattered(
    terms: Operation, places: Mapping[Axis, Operation], summed: Collection[Axis]
) -> Operation:
    """Sums of the terms, each of which is added at its own position along the new axes."""
    positions = {**{a: counter(a) for a in terms.axes if a not in summed}, **places}
    axes, every = union(positions), union(terms.axes, *(at.axes for at in places.values()))
    operands = (terms, *(positions[axis] for axis in axes))
    views = [arranger(operand.axes, every) for operand in operands]

    def scatter(*arrays: Array) -> Array:
        weights, *indices = (view(array) for view, array in zip(views, arrays, strict=True))
        count = max(map(len, arrays))
        flat = np.arange(count).reshape(-1, *[1] * len(every))
        for axis, index in zip(axes, indices, strict=True):
            flat = flat * axis.size + index
        flat, weights = np.broadcast_arrays(flat, weights)
        totals = np.bincount(flat.ravel(), weights.ravel(), count * cells(axes))
        return totals.reshape(count, *(axis.size for axis in axes))

    return Operation(axes, scatter, operands)


def contracted(factors: Sequence[Operation], summed: Collection[Axis]) -> Operation:
    """The product of the factors, summed over these axes, a pair at a time, smallest first."""
    absent = set(summed).difference(*(factor.axes for factor in factors))
    factors = [*factors, *[constant(float(cells(absent)))] * bool(absent or not factors)]

    def left_after(pair: tuple[int, ...]) -> Axes:
        elsewhere = union(*(factor.axes for at, factor in enumerate(factors) if at not in pair))
        axes = union(*(factors[at].axes for at in pair))
        return tuple(axis for axis in axes if axis not in summed or axis in elsewhere)

    factors = [_summed(factor, left_after((at,))) for at, factor in enumerate(factors)]
    while len(factors) > 1:
        pair = min(combinations(range(len(factors)), 2), key=lambda pair: cells(left_after(pair)))
        product = _product(factors[pair[0]], factors[pair[1]], left_after(pair))
        factors = [product, *(factor for at, factor in enumerate(factors) if at not in pair)]
    return factors[0]


def _summed(operand: Operation, left: Axes) -> Operation:
    over = tuple(1 + at for at, axis in enumerate(operand.axes) if axis not in left)
    return Operation(left, lambda a: a.sum(axis=over), (operand,)) if over else operand


def _product(first: Operation, second: Operation, left: Axes) -> Operation:
    inner = tuple(axis for axis in first.axes if axis not in left)
    if not inner:
        return elementwise(np.multiply, first, second)
    rows = tuple(axis for axis in first.axes if axis not in second.axes)
    columns = tuple(axis for axis in second.axes if axis not in first.axes)
    if not (rows or columns):  # many short dot products, at which `matmul` is slow
        every = union(first.axes, second.axes)
        letters = dict(zip(every, ascii_letters, strict=False))
        a, b, c = (
            "".join(letters[axis] for axis in axes) for axes in (first.axes, second.axes, left)
        )
        return Operation(left, partial(np.einsum, f"...{a},...{b}->...{c}"), (first, second))
    shared = tuple(axis for axis in left if axis not in rows + columns)
    as_left = arranger(first.axes, shared + rows + inner)
    as_right = arranger(second.axes, shared + inner + columns)
    stack, result = [axis.size for axis in shared], shared + rows + columns
    restore = arranger(result, left)

    def multiply(x: Array, y: Array) -> Array:
        x = as_left(x).reshape(len(x), *stack, cells(rows), cells(inner))
        y = as_right(y).reshape(len(y), *stack, cells(inner), cells(columns))
        return restore((x @ y).reshape(max(len(x), len(y)), *(axis.size for axis in result)))

    return Operation(left, multiply, (first, second))
