"""A document before it has a format: headings, prose, equations and tables."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.printing.boxes import EQUALS, Box, Glyph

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


@dataclass(frozen=True)
class Display:
    equations: tuple[Equation, ...]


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


Block = Heading | Paragraph | Display | Summary


@dataclass(frozen=True)
class Document:
    title: str
    language: str
    blocks: tuple[Block, ...]
