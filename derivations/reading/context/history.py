"""What was said about each name, and when. Look-ups are local, so long documents stay fast."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable
from typing import Generic, TypeVar

Entry = TypeVar("Entry")


class History(Generic[Entry]):
    def __init__(self) -> None:
        self._orders: dict[Hashable, list[int]] = {}
        self._entries: dict[Hashable, list[Entry]] = {}

    def add(self, key: Hashable, order: int, entry: Entry) -> None:
        """Entries must be added in order."""
        self._orders.setdefault(key, []).append(order)
        self._entries.setdefault(key, []).append(entry)

    def until(self, key: Hashable, order: int, count: int = 1) -> list[Entry]:
        """The last entries up to and including `order`, the latest first."""
        end = bisect_right(self._orders.get(key, ()), order)
        return self._entries[key][max(end - count, 0) : end][::-1] if end else []

    def after(self, key: Hashable, order: int, count: int = 1) -> list[Entry]:
        start = bisect_right(self._orders.get(key, ()), order)
        return self._entries.get(key, [])[start : start + count]
