"""The log joint density of a model's statements, as a function on ℝᵈ."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from numerics.arrays import Array, impossible_if_undefined
from numerics.densities.base import Density
from numerics.expressions import Expression, evaluate, names, padded, unpadded
from numerics.statements import Statement, Values
from numerics.transforms import Transform, between

_BLOCK = 1 << 16  # points × rows at a time, so that the work stays in the processor's cache


@dataclass(frozen=True)
class _Factor:
    """A statement with all that is known put in; `value` is its variable's name if unknown."""

    statement: Statement
    value: Array | str
    rows: int = 1
    # How often each row stands in the data, where equal rows were merged.
    repeats: Array | None = None

    def weighted(self, terms: Array) -> Array:
        """`terms` has four axes. One that is the same in every row may have only one row."""
        if self.repeats is not None:
            return terms * self.repeats[:, None, None]
        return terms if terms.shape[1] == self.rows else terms * np.ones((self.rows, 1, 1))


class Joint:
    """ln p(unknowns, what is given) + ln |Jacobian|, in unconstrained coordinates.

    `constants` holds scalars, vectors and matrices; `data` holds one of those for each row. A
    statement's variable that is in neither is unknown, and comes before any that depends on it.
    """

    @np.errstate(all="ignore")
    def __init__(self, statements: Sequence[Statement], constants: Values, data: Values) -> None:
        known = {name: padded(value) for name, value in constants.items()}
        self._factors = [f for each in statements for f in _factors(each, known, data)]
        self._rows = max((factor.rows for factor in self._factors), default=1)
        self._blocks: dict[str, tuple[slice, Transform]] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self.dimension = 0
        undecided: dict[str, Array] = {}
        for factor in self._factors:
            if isinstance(name := factor.value, str):
                prior = factor.statement.density(undecided)
                if prior.discrete:
                    raise ValueError(f"{name} is discrete, and only real unknowns have a gradient")
                self._shapes[name] = prior.value_shape
                undecided[name] = padded(np.full(prior.value_shape, np.nan))
                transform = prior.transform if prior.value_shape else self._narrowed(name, prior)
                self._blocks[name] = (
                    slice(self.dimension, self.dimension + transform.size),
                    transform,
                )
                self.dimension += transform.size

    @property
    def start(self) -> Array:
        """A point near 0 with no two coordinates equal: on a funnel's axis there is no top."""
        return np.cos(np.arange(1.0, self.dimension + 1))

    @np.errstate(all="ignore")
    def constrain(self, points: Array) -> dict[str, Array]:
        """The values of the unknowns at points whose last axis is the coordinates."""
        flat = points.reshape(-1, self.dimension)
        values = {name: t.constrain(flat[:, part])[0] for name, (part, t) in self._blocks.items()}
        return {name: v.reshape(points.shape[:-1] + v.shape[1:]) for name, v in values.items()}

    @np.errstate(all="ignore")
    def log_density(self, points: Array) -> Array:
        totals = []
        for batch in self._batches(points):
            values, total = self._unknowns(batch)
            total = total.astype(np.longdouble)  # a million rows come in many large parts
            for factor in self._factors:
                statement = factor.statement
                x = unpadded(evaluate(factor.value, values), statement.rank("x"))
                terms = statement.density(values).log_pdf(x)
                total += factor.weighted(terms[..., None, None]).sum(axis=(1, 2, 3))
            totals.append(total.astype(float))
        return impossible_if_undefined(np.concatenate(totals))

    @np.errstate(all="ignore")
    def gradient(self, points: Array) -> Array:
        gradients = []
        for batch in self._batches(points):
            values, _ = self._unknowns(batch)
            totals = {name: np.zeros(value.shape) for name, value in values.items()}
            for factor in self._factors:
                factor.statement.add_gradient(factor.value, values, factor.weighted, totals)
            parts = [
                transform.pull_back(batch[:, part], totals[name].reshape(-1, *self._shapes[name]))
                for name, (part, transform) in self._blocks.items()
            ]
            gradients.append(np.concatenate(parts, axis=1))
        return np.concatenate(gradients)

    def _batches(self, points: Array) -> Iterator[Array]:
        size = max(1, _BLOCK // self._rows)
        return (points[at : at + size] for at in range(0, max(len(points), 1), size))

    def _unknowns(self, points: Array) -> tuple[dict[str, Array], Array]:
        values, log_jacobian = {}, np.zeros(len(points))
        for name, (part, transform) in self._blocks.items():
            value, term = transform.constrain(points[:, part])
            values[name] = padded(value[:, None], leading=2)
            log_jacobian += term
        return values, log_jacobian

    def _narrowed(self, name: str, prior: Density) -> Transform:
        """The prior's support, less the part that the data rule out by lying past an end of theirs.

        That leaves an integrand without a jump, and a sampler without a wall.
        """
        lower, upper = np.min(prior.support.lower), np.max(prior.support.upper)
        lower, upper = np.fmax(lower, -np.inf), np.fmin(upper, np.inf)
        for factor in self._factors:
            for parameter, side in factor.statement.family.ends.items():
                end, x = factor.statement.arguments[parameter], factor.value
                if names(end) == {name} and not isinstance(x, str):
                    lower, upper = _where(partial(_covers, end, side, x, name), lower, upper)
        return between(float(lower), float(upper))


def _covers(end: Expression, side: int, x: Array, name: str, value: float) -> bool:
    return bool((side * (evaluate(end, {name: padded(value)}) - x) >= 0).all())


def _where(holds: Callable[[float], bool], lower: float, upper: float) -> tuple[float, float]:
    """The part of an interval where a condition holds, if that is one of its two ends."""
    largest = np.finfo(float).max / 4
    left, right = np.nextafter(np.clip([lower, upper], -largest, largest), [upper, lower])
    on_right = holds(right)
    if holds(left) == on_right:
        return lower, upper
    while True:
        middle = np.sinh((np.arcsinh(left) + np.arcsinh(right)) / 2)
        if not left < middle < right:
            middle = (left + right) / 2
        if not left < middle < right:
            return (right, upper) if on_right else (lower, left)
        left, right = (left, middle) if holds(middle) == on_right else (middle, right)


def _factors(statement: Statement, known: Mapping[str, Array], data: Values) -> Iterator[_Factor]:
    if statement.name not in data:
        yield _Factor(statement.given(known), known.get(statement.name, statement.name))
        return
    used = {statement.name} | statement.inputs() & data.keys()
    columns = {name: np.asarray(data[name], dtype=float) for name in sorted(used)}
    count = len(columns[statement.name])
    if statement.family.discrete and count:
        parts = [_distinct_rows(columns)]
    else:
        starts = range(0, count, _BLOCK)
        parts = [({k: v[at : at + _BLOCK] for k, v in columns.items()}, None) for at in starts]
    for part, repeats in parts:
        block = {name: padded(column, leading=1) for name, column in part.items()}
        value = block[statement.name]
        yield _Factor(statement.given({**known, **block}), value, value.shape[1], repeats)


def _distinct_rows(columns: dict[str, Array]) -> tuple[dict[str, Array], Array | None]:
    table = np.column_stack([column.reshape(len(column), -1) for column in columns.values()])
    order = np.lexsort(table.T)
    starts = np.flatnonzero(np.diff(table[order], axis=0, prepend=np.nan).any(axis=1))
    distinct = {name: column[order[starts]] for name, column in columns.items()}
    return distinct, np.diff(starts, append=len(table)).astype(float)
