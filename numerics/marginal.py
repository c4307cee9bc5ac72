"""A network's log joint as a function on ℝᵈ, with its discrete unknowns summed out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from numerics.arrays import Array, impossible_if_undefined
from numerics.enumeration import Enumeration
from numerics.expressions import evaluate
from numerics.network import Network, Points
from numerics.transforms import Transform

_BLOCK = 1 << 17  # points × cases × rows at a time


class MarginalJoint:
    """It has the methods of `Joint`. Raises `ValueError` if some unknown cannot be summed out."""

    @np.errstate(all="ignore")
    def __init__(self, network: Network, *, non_centred: bool = False) -> None:
        network, self._restored = network.non_centred() if non_centred else (network, {})
        self.network = network
        self._statements = [statement.given(network.known) for statement in network.statements]
        self._blocks: dict[str, tuple[slice, Transform]] = {}
        self.dimension = 0
        ranges = {}
        for statement in network.unknowns:
            name, shape = statement.name, network.shapes[statement.name]
            prior = network.outlines[name]
            if prior.discrete:
                low, high = np.min(prior.support.lower), np.max(prior.support.upper)
                if shape.components or not np.isfinite(high):
                    raise ValueError(f"{name} has too many values to be summed out")
                ranges[name] = int(low), int(high - low) + 1
            else:
                size = shape.rows * prior.transform.size
                self._blocks[name] = slice(self.dimension, self.dimension + size), prior.transform
                self.dimension += size
        rows = {name: shape.rows for name, shape in network.shapes.items()}
        self._enumeration = Enumeration(self._statements, rows, ranges)
        #: The most densities that one statement has at one point.
        self.cells = self._enumeration.cases * max(1, *rows.values())
        self._batch = max(1, _BLOCK // self.cells)

    @property
    def start(self) -> Array:
        """A point near 0 with no two coordinates equal, so that components can part."""
        return np.cos(np.arange(1.0, self.dimension + 1))

    @np.errstate(all="ignore")
    def constrain(self, points: Array) -> dict[str, Array]:
        """The values of the real unknowns at points whose last axis is the coordinates."""
        values, _ = self._unknowns(points.reshape(-1, self.dimension))
        noise = self.network.known | self.network.padded(values)
        for name, expression in self._restored.items():
            values[name] = self.network.shapes[name].unpadded(evaluate(expression, noise))
        return {name: v.reshape(points.shape[:-1] + v.shape[1:]) for name, v in values.items()}

    @np.errstate(all="ignore")
    def log_density(self, points: Array) -> Array:
        values, log_jacobian = self._unknowns(points)
        return impossible_if_undefined(self.at_values(values, len(points)) + log_jacobian)

    @np.errstate(all="ignore")
    def at_values(self, values: Points, count: int) -> Array:
        """The log density at `count` values of the real unknowns, with no Jacobian."""
        totals = [
            self._total(self._in_each_case({k: v[part] for k, v in values.items()}, size), size)[0]
            for part, size in self._batches(count)
        ]
        return impossible_if_undefined(np.concatenate(totals))

    @np.errstate(all="ignore")
    def gradient(self, points: Array) -> Array:
        return np.concatenate([self._gradient(points[at]) for at, _ in self._batches(len(points))])

    def _gradient(self, points: Array) -> Array:
        count, cases = len(points), self._enumeration.cases
        values = self._in_each_case(self._unknowns(points)[0], count)
        weights = self._total(values, count)[1] if cases > 1 else {}
        totals = {name: np.zeros(values[name].shape) for name in values}
        for statement in self._statements:
            name, rows = statement.name, self.network.shapes[statement.name].rows
            weight = np.broadcast_to(weights.get(name, 1.0), (count, cases, rows))
            weighted = partial(np.multiply, weight.reshape(count * cases, rows, 1, 1))
            value = self.network.known.get(name, name)
            statement.add_gradient(value, values, weighted, totals)
        parts = []
        for name, (part, transform) in self._blocks.items():
            slope = totals[name].reshape(count, cases, -1).sum(axis=1)
            slope = slope.reshape(-1, *self.network.shapes[name].components)
            flat = points[:, part].reshape(-1, transform.size)
            parts.append(transform.pull_back(flat, slope).reshape(count, -1))
        return np.concatenate(parts, axis=1)

    def _batches(self, count: int) -> Iterator[tuple[slice, int]]:
        for at in range(0, count, self._batch):
            yield slice(at, at + self._batch), min(self._batch, count - at)

    def _unknowns(self, points: Array) -> tuple[dict[str, Array], Array]:
        values, log_jacobian = {}, np.zeros(len(points))
        for name, (part, transform) in self._blocks.items():
            value, term = transform.constrain(points[:, part].reshape(-1, transform.size))
            values[name] = value.reshape(len(points), *self.network.shapes[name].whole)
            log_jacobian += term.reshape(len(points), -1).sum(axis=1)
        return values, log_jacobian

    def _in_each_case(self, values: Points, count: int) -> dict[str, Array]:
        """Every unknown with four axes, the first of which runs over (point, case)."""
        real = {name: np.repeat(v, self._enumeration.cases, axis=0) for name, v in values.items()}
        discrete = {name: np.tile(v, (count, 1)) for name, v in self._enumeration.values.items()}
        return self.network.padded(real | discrete)

    def _total(self, values: Points, count: int) -> tuple[Array, dict[str, Array]]:
        values, cases, terms = {**self.network.known, **values}, self._enumeration.cases, {}
        for statement in self._statements:
            rows = self.network.shapes[statement.name].rows
            each = np.broadcast_to(self.network.terms(statement, values), (count * cases, rows))
            terms[statement.name] = each.reshape(count, cases, rows)
        return self._enumeration.total(terms)
