"""Giving random variables the means, variances and covariances that hypotheses state.

Variables that stated covariances tie together form a group. Its outcomes are whitened, and then
coloured by the Cholesky factor of the stated covariance matrix.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy
from flint import fmpq

from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import as_matrix, entries, table
from derivations.kernel.points.world import Cell, World
from derivations.kernel.trees import evaluated

# A leaf, its indices, and the place of a number among its entries.
Component = tuple[Any, tuple[Any, ...], int]
_VARIABLES = (sympy.Symbol, sympy.Indexed, matrices.MatrixSymbol, matrices.Member)


@dataclass(frozen=True)
class StatedMoment:
    """The mean of one variable; or the covariance of two, or the mean of their product."""

    variables: tuple[sympy.Expr, ...]
    is_central: bool
    value: sympy.Expr


def stated_moment(equation: Any) -> StatedMoment | None:
    for moment, value in (equation.args, equation.args[::-1]):
        if not isinstance(moment, nodes.Moment) or moment.given:
            continue
        body = evaluated(moment.args[0])
        variables: tuple[Any, ...]
        if not isinstance(moment, nodes.Expectation):
            variables = (moment.operands[0], moment.operands[-1])
        elif body.is_Pow and body.exp == 2 and body.is_commutative:
            variables = (body.base, body.base)
        elif body.is_Mul and len(body.args) == 2 and isinstance(body.args[1], matrices.Transpose):
            variables = (body.args[0], body.args[1].args[0])
        else:
            variables = body.args if body.is_Mul and body.is_commutative else (body,)
        is_vector = len(variables) == 1 or all(matrices.shape(v)[1] == 1 for v in variables)
        if len(variables) <= 2 and is_vector and all(isinstance(v, _VARIABLES) for v in variables):
            return StatedMoment(variables, not isinstance(moment, nodes.Expectation), value)
    return None


class Standardiser:
    """Takes the stated moments of one point, and then changes its outcomes to have them."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.means: dict[Component, Any] = {}
        self.products: dict[tuple[Component, Component], tuple[Any, bool]] = {}

    def state(
        self, elements: list[tuple[Any, tuple[Any, ...]]], is_central: bool, value: Any
    ) -> None:
        counts = [len(entries(self._values(*element)[0])) for element in elements]
        is_zero = isinstance(value, fmpq) and value == 0
        size = counts[0] * counts[-1] if len(elements) == 2 else counts[0]
        cells = [value] * size if is_zero else entries(as_matrix(value))
        if len(cells) != size:
            raise Unsupported("a moment of another shape")
        for at, cell in enumerate(cells):
            if len(elements) == 1:
                self._agree(self.means.setdefault((*elements[0], at), cell), cell)
                continue
            first, second = (*elements[0], at // counts[1]), (*elements[1], at % counts[1])
            for pair in ((first, second), (second, first)):
                known = self.products.setdefault(pair, (cell, is_central))
                if known[1] != is_central:
                    raise Unsupported("a second moment that is stated twice")
                self._agree(known[0], cell)

    @staticmethod
    def _agree(known: Any, stated: Any) -> None:
        if not numbers.is_same(known, stated):
            raise Unsupported("moments that differ")

    def apply(self) -> list[Cell]:
        """The cells that were changed."""
        groups = {
            component: [component] for component in (*self.means, *(a for a, _ in self.products))
        }
        for first, second in self.products:
            if self.world.source(*first[:2]) != self.world.source(*second[:2]):
                self._agree(self._covariance(first, second), fmpq(0))
            elif groups[first] is not groups[second]:
                groups[first] += (others := groups[second])
                groups.update(dict.fromkeys(others, groups[first]))
        distinct = {id(group): group for group in groups.values()}.values()
        return [cell for group in distinct for cell in self._standardise(group)]

    def _values(self, leaf: Any, indices: tuple[Any, ...]) -> list[Any]:
        source, values = self.world.source(leaf, indices), []
        for outcome in range(self.world.outcome_count(source)):
            with self.world.changed(outcomes={source: outcome}):
                values.append(self.world.read(leaf, indices))
        return values

    def _outcomes(self, component: Component) -> list[Any]:
        return [entries(value)[component[2]] for value in self._values(*component[:2])]

    def _mean(self, component: Component) -> Any:
        if component not in self.means:
            self.means[component] = _average(self._outcomes(component))
        return self.means[component]

    def _covariance(self, first: Component, second: Component) -> Any:
        value, is_central = self.products[first, second]
        return value if is_central else value - self._mean(first) * self._mean(second)

    def _standardise(self, group: list[Component]) -> Iterable[Cell]:
        rows = [self._outcomes(component) for component in group]
        rows = [[value - _average(row) for value in row] for row in rows]
        if any((a, b) in self.products for a in group for b in group):
            rows = self._coloured(group, rows)
        for component, row in zip(group, rows, strict=True):
            (leaf, indices, place), mean = component, self._mean(component)
            for outcome, value in enumerate(row):
                old = self.world.cells[cell := (leaf, indices, outcome)]
                self.world.cells[cell] = _with_entry(old, place, value + mean)
                yield cell

    def _coloured(self, group: list[Component], rows: list[list[Any]]) -> list[list[Any]]:
        size = len(group)
        if size >= len(rows[0]):
            raise Unsupported("more correlated variables than outcomes")
        centred = table(size, len(rows[0]), lambda i, k: rows[i][k])
        drawn = centred * centred.transpose() / len(rows[0])
        spreads = [
            self._covariance(a, a) if (a, a) in self.products else drawn[i, i]
            for i, a in enumerate(group)
        ]
        white = numbers.multiply(numbers.inverse(_cholesky(drawn)), centred)

        def stated(i: int, j: int) -> Any:
            if (group[i], group[j]) in self.products:
                return self._covariance(group[i], group[j])
            # What is not stated keeps the correlation that was drawn.
            return drawn[i, j] * _root(spreads[i] * spreads[j] / (drawn[i, i] * drawn[j, j]))

        coloured = numbers.multiply(_cholesky(table(size, size, stated)), white)
        return [[coloured[i, k] for k in range(len(rows[0]))] for i in range(size)]


def _average(values: list[Any]) -> Any:
    return sum(values, fmpq(0)) / len(values)


def _root(value: Any) -> Any:
    if not value > 0:
        raise Undefined("moments that no distribution has")
    return numbers.positive_power(value, fmpq(1, 2))


def _cholesky(square: Any) -> Any:
    lower: dict[tuple[int, int], Any] = {}
    for i in range(square.nrows()):
        for j in range(i + 1):
            rest = square[i, j] - sum((lower[i, k] * lower[j, k] for k in range(j)), fmpq(0))
            lower[i, j] = _root(rest) if i == j else rest / lower[j, j]
    return table(*numbers.size(square), lambda i, j: lower.get((i, j), fmpq(0)))


def _with_entry(old: Any, place: int, value: Any) -> Any:
    if not isinstance(old, numbers.MATRICES):
        return value
    return table(
        *numbers.size(old), lambda i, j: value if i * old.ncols() + j == place else old[i, j]
    )
