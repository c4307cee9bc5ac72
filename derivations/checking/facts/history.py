"""What was said about each name, and how far it reaches."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from operator import itemgetter
from typing import Generic, TypeVar

from derivations.checking.facts.items import Item, Reach, Unit

Entry = TypeVar("Entry")
_ORDER = itemgetter(0)


class History(Generic[Entry]):
    """Entries are filed by unit, so a look-up is as fast in a long document as in a short one."""

    def __init__(self) -> None:
        self._by_unit: dict[Hashable, dict[Unit, list[tuple[int, Reach, Entry]]]] = {}
        self._all: dict[Hashable, list[tuple[int, Reach, Entry]]] = {}

    def add(self, key: Hashable, item: Item, reach: Reach, entry: Entry) -> None:
        """Entries must be added in order."""
        record = item.order, reach, entry
        self._by_unit.setdefault(key, {}).setdefault(reach.unit, []).append(record)
        self._all.setdefault(key, []).append(record)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._all)

    def until(self, key: Hashable, item: Item, count: int = 1) -> list[Entry]:
        """The last entries in reach of an item, its "where" clause included, the latest first."""
        if not (units := self._by_unit.get(key)):
            return []
        found = []
        for records in filter(None, map(units.get, item.units)):
            end = bisect_right(records, item.reach, key=_ORDER)
            found += [own for own in records[max(end - count, 0) : end] if own[1].covers(item)]
        found.sort(key=_ORDER)
        return [own[2] for own in found[: -count - 1 : -1]] if found else []

    def anywhere(self, key: Hashable, item: Item, count: int = 1) -> list[Entry]:
        """The same, whether or not they are in reach."""
        records = self._all.get(key, [])
        end = bisect_right(records, item.reach, key=_ORDER)
        return [entry for *_, entry in reversed(records[max(end - count, 0) : end])]

    def everywhere(self, key: Hashable) -> Iterator[Entry]:
        return (entry for *_, entry in self._all.get(key, ()))

    def after(self, key: Hashable, item: Item, count: int = 1) -> list[Entry]:
        """The next entries whose reach would cover an item, had they come before it."""
        records = self._all.get(key, [])
        start = bisect_right(records, item.order, key=_ORDER)
        return [entry for _, reach, entry in records[start : start + count] if reach.covers(item)]
