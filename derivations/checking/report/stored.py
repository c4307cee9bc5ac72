"""Where the text of a source stands in its file as it is stored.

Places count in text with `\\n` line ends and no byte-order mark and, in a notebook, within one
cell. An edit to the file, and a position for another program, need the file's own characters.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count

from derivations.checking.findings import Edit

# A run of characters that stand for themselves, or the spelling of one that does not.
_PLAIN_PIECE = re.compile(r"(?P<verbatim>[^\r]+)|\r\n?")
_JSON_PIECE = re.compile(
    r"(?P<verbatim>[^\\]+)|\\r\\n|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\."
)
_JSON_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Splice:
    """Text to put in place of `content[start:end]`."""

    start: int
    end: int
    text: str


def spliced(content: str, splices: Iterable[Splice]) -> str:
    parts: list[str] = []
    at = 0
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        parts += content[at : splice.start], splice.text
        at = splice.end
    return "".join([*parts, content[at:]])


class StoredText:
    """One source, within the whole `content` of its file.

    Raises `LookupError` if there is no such cell.
    """

    def __init__(self, content: str, cell: int | None = None) -> None:
        self.content, self._in_json = content, cell is not None
        start = int(content.startswith("\ufeff"))
        pattern = _JSON_PIECE if cell else _PLAIN_PIECE
        stretches = _cell_strings(content, start, cell) if cell else [(start, len(content))]
        self._pieces = [piece for span in stretches for piece in pattern.finditer(content, *span)]
        self._end = stretches[-1][1]
        texts = [piece["verbatim"] or self._character(piece[0]) for piece in self._pieces]
        self._piece_starts = [0, *accumulate(map(len, texts))]
        self.text = "".join(texts).encode(errors="replace").decode()
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", self.text))]

    def offset(self, line: int, column: int) -> int:
        """Where a position of the source is in the file's content."""
        return self._span(self._index(line, column))[0]

    def splices(self, edit: Edit) -> list[Splice]:
        """Raises `LookupError` if other text stands where the edit is to go."""
        first, last = (
            self._index(edit.line, edit.column),
            self._index(edit.end_line, edit.end_column),
        )
        if self.text[first:last] != edit.replaces:
            raise LookupError(edit)
        at = self._span(first)[0]
        splices = [Splice(at, at, self._spelling(edit))]
        # A notebook has a string for each line, and the punctuation between them must stay.
        for start, end in map(self._span, range(first, last)):
            previous = splices.pop() if splices[-1].end == start else Splice(start, start, "")
            splices.append(Splice(previous.start, end, previous.text))
        return splices

    def _span(self, index: int) -> tuple[int, int]:
        """What spells one character of the text."""
        if index >= len(self.text):
            return self._end, self._end
        number = bisect_right(self._piece_starts, index) - 1
        piece = self._pieces[number]
        start = piece.start() + index - self._piece_starts[number]
        return (start, start + 1) if piece.lastgroup else piece.span()

    def _index(self, line: int, column: int) -> int:
        if line > len(self._line_starts):
            return len(self.text)
        return min(self._line_starts[line - 1] + column - 1, len(self.text))

    def _character(self, spelling: str) -> str:
        character = json.loads(f'"{spelling}"') if self._in_json else spelling
        return "\n" if character[0] == "\r" else character

    def _spelling(self, edit: Edit) -> str:
        if self._in_json:
            return json.dumps(edit.text, ensure_ascii=False)[1:-1]
        next_lines = self._line_starts[1 : edit.line + 1]
        line_end = self.content[slice(*self._span(next_lines[-1] - 1))] if next_lines else "\n"
        return edit.text.replace("\n", line_end)


def _cell_strings(content: str, start: int, cell: int) -> list[tuple[int, int]]:
    """The insides of the JSON strings that make up a cell's source."""
    at = content.find("{", start)
    try:
        for key in ("cells", cell, "source"):
            at = dict(_members(content, at))[key][0]
        if content[at] == '"':
            return [(at + 1, _DECODER.raw_decode(content, at)[1] - 1)]
        strings = [(first + 1, last - 1) for _, (first, last) in _members(content, at)]
    except (ValueError, RecursionError):
        strings = []
    if not strings:
        raise LookupError(cell)
    return strings


def _members(content: str, at: int) -> Iterator[tuple[str | int, tuple[int, int]]]:
    """The keys of the JSON object at `at`, or an array's numbers from 1, with each value's span."""

    def next_token(at: int) -> int:
        return next(_JSON_PUNCTUATION.finditer(content, at)).end()

    is_object, at = content[at] == "{", next_token(at + 1)
    for key in count(1):
        if content[at] in "]}":
            return
        if is_object:
            key, at = _DECODER.raw_decode(content, at)
        start = next_token(at)
        _, end = _DECODER.raw_decode(content, start)
        yield key, (start, end)
        at = next_token(end)
