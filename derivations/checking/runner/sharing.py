"""One document in the hands of several workers.

Each reads all of it, and then takes a few formulas at a time. The document's own worker waits for
its helpers at the end, and decides whatever they have left open or have decided on a wrong guess.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from derivations.checking.findings import Provisional
from derivations.checking.runner.worker import Offer, Turn

# Fewer would balance the load better, but neighbours often wait for each other.
_FORMULAS_A_TURN = 24
# Turns shorten towards the end, so that no worker is left alone with a long one.
_LAST_TURN, _TURNS_AHEAD = 6, 6
# With less to do, a helper would come too late.
_WORTH_JOINING = 4 * _FORMULAS_A_TURN

Deal = Callable[[Offer], Turn | None]


class Board:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._decided: list[tuple[int, Provisional]] = []
        self._dealt = 0
        self._count: int | None = None
        self._busy: set[object] = set()

    @property
    def wants_help(self) -> bool:
        return self._count is None or self._count - self._dealt >= _WORTH_JOINING

    @property
    def is_whole(self) -> bool:
        return all(own.decided.is_whole for _, own in self._decided)

    def close(self) -> None:
        with self._changed:
            self._count = 0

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
                self._count = offer.count if self._count is None else self._count
                self._decided += offer.decided.items()
                left = range(self._dealt, self._count)
                numbers = left[: min(_FORMULAS_A_TURN, max(_LAST_TURN, len(left) // _TURNS_AHEAD))]
                self._dealt += len(numbers)
                if numbers:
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
