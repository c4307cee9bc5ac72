"""What was said about each name, and when. Look-ups are local, so long documents stay fast."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Generic, TypeVar

Entry = TypeVar("Entry")
_ORDER = itemgetter(0)


class History(Generic[Entry]):
    """What a theorem or an exercise says of its names is forgotten at its end.

    `theorems` gives the theorem that each formula belongs to, or 0, by the formula's order.
    """

    def __init__(self, theorems: Sequence[int]) -> None:
        self._theorems = theorems
        self._entries: dict[tuple[Hashable, int], list[tuple[int, Entry]]] = {}

    def add(self, key: Hashable, order: int, entry: Entry) -> None:
        """Entries must be added in order."""
        self._entries.setdefault((key, self._theorems[order]), []).append((order, entry))

    def until(self, key: Hashable, order: int, count: int = 1) -> list[Entry]:
        """The last entries up to and including `order`, the latest first."""
        found = []
        for theorem in dict.fromkeys([0, self._theorems[order]]):
            if entries := self._entries.get((key, theorem)):
                end = bisect_right(entries, order, key=_ORDER)
                found += entries[max(end - count, 0) : end]
        return [entry for _, entry in reversed(sorted(found, key=_ORDER)[-count:])]

    def after(self, key: Hashable, order: int, count: int = 1) -> list[Entry]:
        entries = self._entries.get((key, self._theorems[order]), [])
        start = bisect_right(entries, order, key=_ORDER)
        return [entry for _, entry in entries[start : start + count]]
