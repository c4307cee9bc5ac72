"""One point: the values of a claim's leaves, drawn when they are first read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any

from flint import arb

from derivations.kernel import effort
from derivations.kernel.claim import LimitExceeded

MAX_EVALUATIONS = 5_000
_READS_A_CHARGE, _EFFORT_A_DRAW = 8, 4
SHARED = "shared"

# A leaf, its indices, and for a random leaf the outcome that this value belongs to.
Cell = tuple[Any, tuple[Any, ...], int | None]


class NeedsOutcome(Exception):
    """A random leaf was read before an outcome was chosen for its source of randomness."""

    def __init__(self, source: Any) -> None:
        self.source = source


@dataclass
class World:
    draw: Callable[[World, Cell], Any]
    rng: Random
    # Each random leaf, and whether it is independent of all the others.
    random: Mapping[Any, bool]
    # The space that each variable of an abstract density is summed over.
    spaces: Mapping[str, Any]
    integers: Set[Any]
    # The number of outcomes of the shared source, or of a leaf's own, where it is not the usual.
    outcome_counts: Mapping[Any, int]
    # Each indicator with each value that it was seen to take, at any point of the search.
    switches: set[tuple[Any, bool]]
    # Whether unknown functions stay below 1.
    has_chances: bool = False
    # The factors by which unknown functions are normalised.
    scales: dict[Any, Any] = field(default_factory=dict)
    cells: dict[Cell, Any] = field(default_factory=dict)
    # The cells that there were once the equations had been met.
    constrained: set[Cell] = field(default_factory=set)
    bound: dict[Any, Any] = field(default_factory=dict)
    # None outside an expectation, where a random leaf has its first outcome.
    outcomes: dict[Any, int] | None = None
    touched: list[Cell] = field(default_factory=list)
    evaluations: int = 0
    derivative_depth: int = 0
    is_test: bool = False
    # The smallest term added so far, if that is being tracked: a test must resolve it.
    finest: arb | None = None
    # The values of whole sums and integrals, kept once no cell will change again.
    known: dict[Any, Any] | None = None
    known_at_outcome: dict[Any, Any] = field(default_factory=dict)
    # The values of the parts that the variable of the innermost integral does not move.
    steady: dict[Any, Any] = field(default_factory=dict)

    def read(self, leaf: Any, indices: tuple[Any, ...] = ()) -> Any:
        cell = self.cell(leaf, indices) if self.random else (leaf, indices, None)
        value = self.cells.get(cell)
        if value is None:
            effort.spend(_EFFORT_A_DRAW)
            value = self.cells[cell] = self.draw(self, cell)
        self.touched.append(cell)
        if len(self.touched) % _READS_A_CHARGE == 0:
            effort.spend(_READS_A_CHARGE)
        return value

    def cell(self, leaf: Any, indices: tuple[Any, ...]) -> Cell:
        if (is_independent := self.random.get(leaf)) is None:
            return leaf, indices, None
        if self.outcomes is None:
            return leaf, indices, 0
        source = (leaf, indices) if is_independent else SHARED
        if (outcome := self.outcomes.get(source)) is None:
            raise NeedsOutcome(source)
        return leaf, indices, outcome

    def source(self, leaf: Any, indices: tuple[Any, ...]) -> Any:
        return (leaf, indices) if self.random[leaf] else SHARED

    def outcome_count(self, source: Any) -> int:
        is_shared = source == SHARED
        return self.outcome_counts.get(source if is_shared else source[0], 4 if is_shared else 3)

    def spend(self, terms: int = 1, ahead: int = 0) -> None:
        """Terms that are sure to come may be told `ahead`, so as not to start on too many."""
        self.evaluations += terms
        if self.evaluations + ahead > MAX_EVALUATIONS:
            raise LimitExceeded(f"more than {MAX_EVALUATIONS} terms to evaluate at one point")

    def at(self, function: Callable[[World], Any], variable: Any, value: Any) -> Any:
        """Evaluate with a variable bound."""
        self.spend()
        outer = self.bound
        self.bound = {**outer, variable: value}
        try:
            return function(self)
        finally:
            self.bound = outer

    def each(
        self, function: Callable[[World], Any], variable: Any, values: Iterable[Any]
    ) -> list[Any]:
        bound, results = self.bound, []
        before = bound.get(variable)
        try:
            for value in values:
                self.spend()
                bound[variable] = value
                results.append(function(self))
        finally:
            if before is None:
                bound.pop(variable, None)
            else:
                bound[variable] = before
        return results

    @contextmanager
    def changed(self, **values: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)

    def each_outcome(self, function: Callable[[World], Any]) -> Iterator[tuple[int, Any]]:
        """The value at each outcome that `function` can tell apart, and 1/its probability."""
        pending: list[tuple[dict[Any, int], int]] = [({}, 1)]
        while pending:
            outcomes, share = pending.pop()
            # One outcome in so many is a sign of as many others.
            self.spend(ahead=share if share > MAX_EVALUATIONS else 0)
            outer = self.outcomes, self.known_at_outcome
            self.outcomes, self.known_at_outcome = outcomes, {}
            try:
                value = function(self)
            except NeedsOutcome as need:
                count = self.outcome_count(need.source)
                pending += [({**outcomes, need.source: k}, share * count) for k in range(count)]
                continue
            finally:
                self.outcomes, self.known_at_outcome = outer
            yield share, value
