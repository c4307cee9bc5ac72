"""One document in the hands of several workers.

Each reads all of it, and works through a run of formulas, since neighbours share much of their
work. One that has none left takes the later half of the longest run. The document's own worker
waits for its helpers at the end, and decides what they have left open or decided on a wrong guess.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from derivations.checking.findings import Provisional
from derivations.checking.runner.worker import Offer, Turn

# After so many a worker hands in what it has decided, which another may be about to need.
_FORMULAS_A_TURN = 2
# With less to do, a helper would come too late.
_WORTH_JOINING = 96

Deal = Callable[[Offer], Turn | None]


class Board:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._decided: list[tuple[int, Provisional]] = []
        # What each worker has still to do. The first one starts with all.
        self._runs: dict[Deal, range] = {}
        self._is_closed = False
        self._busy: set[object] = set()

    @property
    def wants_help(self) -> bool:
        with self._changed:
            is_long = not self._runs or sum(map(len, self._runs.values())) >= _WORTH_JOINING
            return is_long and not self._is_closed

    @property
    def is_whole(self) -> bool:
        return all(own.decided.is_whole for _, own in self._decided)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True

    def _turn_of(self, worker: Deal, count: int) -> range:
        if not self._runs:
            self._runs[worker] = range(count)
        if not (run := self._runs.get(worker)):
            other, longest = max(self._runs.items(), key=lambda entry: len(entry[1]))
            kept = (len(longest) + 1) // 2 if other in self._busy else 0
            self._runs[other], run = longest[:kept], longest[kept:]
        self._runs[worker] = run[_FORMULAS_A_TURN:]
        return range(0) if self._is_closed else run[:_FORMULAS_A_TURN]

    @contextmanager
    def dealer(self, *, is_helper: bool) -> Iterator[Deal]:
        """Answers the offers of one worker, for as long as it is at work."""
        told = 0

        def rest() -> None:
            with self._changed:
                self._busy.discard(deal)
                self._changed.notify_all()

        def deal(offer: Offer) -> Turn | None:
            nonlocal told
            with self._changed:
                self._decided += offer.decided.items()
                if numbers := self._turn_of(deal, offer.count):
                    self._busy.add(deal)
                else:
                    rest()
                    if is_helper:
                        return None
                    self._changed.wait_for(lambda: not self._busy)
                others, told = dict(self._decided[told:]), len(self._decided)
            return Turn(numbers, {own: others[own] for own in others.keys() - offer.decided})

        try:
            yield deal
        finally:
            rest()
