"""An editor's text, and the way between its positions and the checker's places."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from derivations.checking.document import Place
from derivations.checking.findings import Edit
from derivations.checking.report.stored import StoredText
from derivations.files import plain_text


@dataclass(frozen=True)
class Buffer:
    """One version of a file. The checker knows it by its resolved `path`."""

    uri: str
    path: Path
    content: str
    # None for a file that the editor does not have open.
    version: int | None
    codec: PositionCodec
    _sources: dict[int | None, StoredText] = field(default_factory=dict, compare=False)

    @cached_property
    def text(self) -> str:
        return plain_text(self.content)

    def range_of(self, place: Place) -> types.Range:
        source = self._source(place.cell)
        columns = place.column, place.column + place.length
        return self._range(*(source.offset(place.line, column) for column in columns))

    def text_edits(self, edit: Edit) -> list[types.TextEdit]:
        """Raises `LookupError` if other text stands where the edit is to go."""
        splices = self._source(edit.cell).splices(edit)
        return [types.TextEdit(self._range(one.start, one.end), one.text) for one in splices]

    def _source(self, cell: int | None) -> StoredText:
        if cell not in self._sources:
            self._sources[cell] = StoredText(self.content, cell)
        return self._sources[cell]

    def _range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def _position(self, offset: int) -> types.Position:
        line = bisect_right(self._line_starts, offset) - 1
        before = self.content[self._line_starts[line] : offset]
        return types.Position(line, self.codec.client_num_units(before))

    @cached_property
    def _line_starts(self) -> list[int]:
        # Not `splitlines`, which also ends a line at a form feed.
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.content))]
