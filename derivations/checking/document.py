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


class BlockKind(StrEnum):
    THEOREM = "theorem"
    PROOF = "proof"
    EXERCISE = "exercise"
    EXAMPLE = "example"
    SOLUTION = "solution"
    DEFINITION = "definition"
    # Any other block with a title, such as a note or an environment of the author's own.
    REMARK = "remark"
    ITEM = "item"
    FRAME = "frame"
    FILE = "file"
    FOOTNOTE = "footnote"


@dataclass(frozen=True)
class Block:
    """A part of a document that the markup opens and closes."""

    kind: BlockKind
    # Blocks are numbered through the document, in the order in which they open.
    number: int
    # The word that it is printed under; for an item, "numbered" or "bullet".
    name: str = ""
    label: str = ""
    # The label that its title cites, as in "Proof of Theorem 2".
    cites: str = ""


@dataclass(frozen=True)
class Passage:
    """A stretch of one source; `text[i]` stands at offset `start + i` of it.

    Math comes without its `$`, `$$`, `\\[` or fence, but a bare environment keeps its `\\begin`
    and `\\end`. What the format ignores inside a passage (a quote's `>`) is blanked with spaces.
    Prose keeps its markup, `\\begin{theorem}` included. A directive is the text of a comment
    after its `derivations:`.

    A label is spelt `\\label{x}` and a citation `\\eqref{x}` in every format. Where the author
    spelt it otherwise, it is the last thing in its passage, and stands at no offset. So are the
    words that a macro prints in prose.
    """

    kind: Kind
    source: Source
    start: int
    text: str
    # The blocks around it, outermost first.
    within: tuple[Block, ...] = ()
    # Of a heading: its depth, from 1, and its words without markup.
    level: int = 0
    title: str = ""
    # Whether a display takes up the rows of the one before, as after `\intertext`.
    continues: bool = False
    # By how many characters `text` is longer than what the author wrote.
    added: int = 0

    @property
    def end(self) -> int:
        """The offset in the source at which it ends."""
        return self.start + len(self.text) - self.added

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
