"""Compass search for a counterexample: move one value, and keep the move if the gap falls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mat

from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.matrices import MatrixSymbol
from derivations.kernel.points.compare import PRECISION, PointSearch
from derivations.kernel.points.numbers import size, table
from derivations.kernel.points.probability import SpaceSize
from derivations.kernel.points.trial import Trial, Witness
from derivations.kernel.points.world import Cell

_STARTS, _MOVES = 3, 90


@dataclass
class _Axis:
    """One number of a point: a cell, and a place in it if the cell is a matrix or a list."""

    cell: Cell
    place: Any
    step: fmpq
    is_whole: bool = False

    def moved(self, value: Any) -> Any:
        if isinstance(value, list):
            # The coefficients of an unknown function stay positive.
            scale = 1 + self.step if self.step > 0 else 1 / (1 - self.step)
            return [old * scale if at == self.place else old for at, old in enumerate(value)]
        if self.place is None:
            return value + self.step
        places = {self.place, self.place[::-1]} if self.cell[0].is_symmetric else {self.place}
        return value + table(*size(value), lambda i, j: self.step * int((i, j) in places))

    def turn(self) -> None:
        """After a move that failed: the other way, and shorter."""
        self.step = -self.step if self.is_whole and abs(self.step) == 1 else -self.step / 2


def descend(search: PointSearch, measure: Callable[[Witness], arb]) -> None:
    """From the points that came nearest to failing. Any counterexample goes to `search`."""
    starts = sorted(search.passed, key=lambda pair: measure(pair[1].witnesses[0]))
    with ctx.workprec(PRECISION):
        for trial, seen in starts[:_STARTS]:
            _descend_from(search, trial, measure(seen.witnesses[0]), measure)


def _descend_from(
    search: PointSearch, trial: Trial, least: arb, measure: Callable[[Witness], arb]
) -> None:
    axes = list(_axes(trial))
    for move in range(min(_MOVES, 30 * len(axes))):
        if search.is_over:
            return
        axis = axes[move % len(axes)]
        try:
            value = axis.moved(trial.world.cells[axis.cell])
            other = search.trial(trial.sampler.moved(trial.world, axis.cell, value), trial.style)
            seen = search.compare(other)
            if not seen.holds:
                search.refute(other, seen)
        except (Undefined, Unsupported):
            axis.turn()
            continue
        if (gap := measure(seen.witnesses[0])) < least:
            trial, least, axis.step = other, gap, axis.step * 2
        else:
            axis.turn()


def _axes(trial: Trial) -> Iterator[_Axis]:
    domains = trial.sampler.survey.domains
    for cell, value in trial.world.cells.items():
        leaf = cell[0]
        if isinstance(value, list):
            yield from (_Axis(cell, at, fmpq(1)) for at in range(len(value)))
        elif isinstance(leaf, MatrixSymbol) and isinstance(value, fmpq_mat):
            rows, columns = size(value)
            yield from (
                _Axis(cell, (i, j), fmpq(1, 2)) for i in range(rows) for j in range(columns)
            )
        elif isinstance(value, fmpq) and not isinstance(leaf, SpaceSize):
            if leaf not in trial.world.integers:
                yield _Axis(cell, None, -value / 2 or fmpq(1))
            elif not domains[leaf].is_dimension:
                yield _Axis(cell, None, fmpq(1), is_whole=True)
