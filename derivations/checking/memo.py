"""What was decided in earlier versions of a document, for as long as an edit leaves it true."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from derivations.checking.document import Passage, Place
from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item, place_in
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import Decided, Diagnostic, Edit
from derivations.checking.inquiry import Digests, Inquiry, Transcript
from derivations.checking.latex.rows import Formula

Subject = TypeVar("Subject")
# A half-typed `$$` hides the rest of a document for a moment, so more is kept than was last used.
_SPARE = 5_000
_LINES = re.compile(r"\b(?:lines?) \d+(?:(?:, | and | to |–)\d+)*")
# A file, a cell and a line.
_Line = tuple[str, int | None, int]


@dataclass(frozen=True)
class _Entry:
    decided: Decided
    transcript: Transcript
    # The first line of each passage of the formulas that were mentioned.
    starts: tuple[_Line, ...]


class Memo:
    """Kept by the caller from one version of a document to the next."""

    def __init__(self) -> None:
        self.scope: Scope | None = None
        self.digests: Digests | None = None
        self.formulas: dict[Hashable, Formula] = {}
        # By a formula's digest and its count among its twins; those last used stand last.
        self.entries: dict[Hashable, _Entry] = {}


class Recollection:
    """A memo, as it bears on one version of its document."""

    def __init__(self, memo: Memo, scope: Scope, chains: Mapping[Item, list[Chain]]) -> None:
        self._entries, self._digests = memo.entries, Digests(scope, chains, memo.digests)
        self._twins: Counter[int] = Counter()
        memo.scope, memo.digests = scope, self._digests
        for kept in memo.entries, memo.formulas:
            for key in list(kept)[: -len(chains) - _SPARE]:
                del kept[key]

    def decided(
        self, item: Item, subject: Subject, decide: Callable[[Subject], Decided]
    ) -> Decided:
        """`decide` must learn of the document through `subject` alone."""
        digest, _ = self._digests(item)
        self._twins[digest] += 1
        key = digest, self._twins[digest]
        entry = self._confirmed(self._entries.pop(key, None), item, subject)
        if entry is None:
            inquiry = Inquiry(item, self._digests)
            decided = decide(inquiry.stand_in(subject))
            if not (decided.is_whole and (transcript := inquiry.transcript())):
                return decided
            entry = _Entry(decided, transcript, _starts(_passages(inquiry.mentioned)))
        self._entries[key] = entry
        return entry.decided

    def _confirmed(self, entry: _Entry | None, item: Item, subject: object) -> _Entry | None:
        inquiry = Inquiry(item, self._digests)
        if entry is None or not inquiry.confirms(entry.transcript, subject):
            return None
        passages = _passages(inquiry.mentioned)
        if (starts := _starts(passages)) == entry.starts:
            return entry
        try:
            decided = _Shift(passages, entry.starts, starts).of(entry.decided)
        except LookupError:
            return None
        return _Entry(decided, entry.transcript, starts)


def _passages(items: list[Item]) -> list[Passage]:
    return [passage for item in items for passage in (item.passage, *item.ignores)]


def _starts(passages: list[Passage]) -> tuple[_Line, ...]:
    places = (place_in(passage, 0) for passage in passages)
    return tuple((place.path, place.cell, place.line) for place in places)


@dataclass(frozen=True)
class _Shift:
    """Moves findings with their passages. Raises `LookupError` if a line's new place is unclear."""

    passages: list[Passage]
    before: tuple[_Line, ...]
    after: tuple[_Line, ...]

    @cached_property
    def _lines(self) -> dict[_Line, int]:
        moves = {
            ((path, cell, old + down), new + down)
            for passage, (path, cell, old), (*_, new) in zip(
                self.passages, self.before, self.after, strict=True
            )
            for down in range(passage.text.count("\n") + 1)
        }
        is_one_to_one = (
            len(dict(moves)) == len({(*old[:2], new) for old, new in moves}) == len(moves)
        )
        # The author's own "line 3" must stay as it is.
        if not is_one_to_one or any(_LINES.search(passage.text) for passage in self.passages):
            raise LookupError
        return dict(moves)

    def _number(self, found: re.Match[str]) -> str:
        moved = {new for (*_, old), new in self._lines.items() if old == int(found[0])}
        if len(moved) != 1:
            raise LookupError
        return str(moved.pop())

    def of(self, value: Any) -> Any:
        match value:
            case str():
                return _LINES.sub(lambda found: re.sub(r"\d+", self._number, found[0]), value)
            case tuple():
                return tuple(map(self.of, value))
            case Place():
                return replace(value, line=self._lines[value.path, value.cell, value.line])
            case Edit():
                line = self._lines[value.path, value.cell, value.line]
                return replace(value, line=line, end_line=value.end_line + line - value.line)
        if not is_dataclass(value) or isinstance(value, type):
            return value
        moved = {own.name: self.of(getattr(value, own.name)) for own in fields(value)}
        if isinstance(value, Diagnostic) and value.first_line:
            moved["first_line"] = self._lines[value.place.path, value.place.cell, value.first_line]
        return type(value)(**moved)
