"""A document before it has a format: headings, prose, equations and tables."""

from __future__ import annotations

from dataclasses import dataclass, replace

from derivations.printing.boxes import CONSTANT, EQUALS, Box, Glyph, Role, Row, row

# Plain text, which each format escapes in its own way, with formulas among it.
Prose = tuple[str | Box, ...]


@dataclass(frozen=True)
class Heading:
    text: Prose
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: Prose


@dataclass(frozen=True)
class Equation:
    """With no left side, an equation continues the one above it."""

    left: Box | None
    right: Box
    sign: Glyph = EQUALS
    reason: Prose = ()
    # A result has a number in the place of a reason.
    number: int | None = None


@dataclass(frozen=True)
class Display:
    equations: tuple[Equation, ...]


@dataclass(frozen=True)
class Steps:
    """A numbered list."""

    items: tuple[Prose, ...]


@dataclass(frozen=True)
class Entry:
    """A line of the summary. With no label, it belongs to the entry above it."""

    label: str
    symbol: Box
    value: Box


@dataclass(frozen=True)
class Summary:
    header: tuple[str, str, str]
    entries: tuple[Entry, ...]


Block = Heading | Paragraph | Display | Steps | Summary


@dataclass(frozen=True)
class Document:
    title: str
    language: str
    blocks: tuple[Block, ...]


def punctuated(document: Document, stop: str) -> Document:
    """The document with `stop` after each display, unless its sentence goes on below it."""

    def closed(block: Block, after: Block | None) -> Block:
        if not isinstance(block, Display) or not stop:
            return block
        *others, last = block.equations
        goes_on = isinstance(after, Paragraph) and str(after.text[0])[0].islower()
        end = last.right.items[-1] if isinstance(last.right, Row) else last.right
        if goes_on or end == CONSTANT:
            return block
        right = row(last.right, Glyph(stop, stop, Role.SIGN))
        return Display((*others, replace(last, right=right)))

    blocks = document.blocks
    return replace(document, blocks=tuple(map(closed, blocks, (*blocks[1:], None))))
