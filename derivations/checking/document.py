"""A document as the reader sees it, whatever format it was saved in."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Source:
    """One file, or one cell of a notebook, with `\\n` line ends and no byte-order mark."""

    path: str
    text: str
    cell: int | None = None


@dataclass(frozen=True)
class Place:
    """Lines and columns start at 1 and count code points; `length` is the extent on that line."""

    path: str
    line: int
    column: int
    length: int = 1
    cell: int | None = None


class Kind(StrEnum):
    PROSE = "prose"
    HEADING = "heading"
    INLINE = "inline"
    DISPLAY = "display"
    MACROS = "macros"
    DIRECTIVE = "directive"


@dataclass(frozen=True)
class Passage:
    """A stretch of one source; `text[i]` stands at offset `start + i` of it.

    Math comes without its `$`, `$$`, `\\[` or fence, but a bare environment keeps its `\\begin`
    and `\\end`. What the format ignores inside a passage (a quote's `>`) is blanked with spaces.
    Prose keeps its markup, `\\begin{theorem}` included. A directive is the text of a comment
    after its `derivations:`.
    """

    kind: Kind
    source: Source
    start: int
    text: str

    def place(self, offset: int, length: int = 1) -> Place:
        """Where `text[offset]` stands."""
        at, text = self.start + offset, self.source.text
        line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
        return Place(self.source.path, line, column, length, self.source.cell)


@dataclass(frozen=True)
class Document:
    """Passages in reading order, those of included files among them."""

    path: str
    passages: tuple[Passage, ...]
