"""A formula's layout, with no meaning left in it. `tex.py` and `text.py` write it out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto


class Role(Enum):
    LETTER = auto()
    NUMBER = auto()
    WORD = auto()  # a name of several letters, which must not run into its neighbours
    FUNCTION = auto()
    OPERATOR = auto()  # ∑, ∏, ∫
    SIGN = auto()  # a leading minus, and other marks that take no space around them
    BINARY = auto()
    RELATION = auto()
    COMMA = auto()
    TIMES = auto()  # the joint between two factors


@dataclass(frozen=True)
class Glyph:
    latex: str
    text: str
    role: Role = Role.LETTER
    # On a plus or minus: it begins a group of terms, so a line is best broken here.
    opens_group: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Row:
    items: tuple[Box, ...]


@dataclass(frozen=True)
class Fraction:
    top: Box
    bottom: Box


@dataclass(frozen=True)
class Scripts:
    base: Box
    below: Box | None = None
    above: Box | None = None


@dataclass(frozen=True)
class Fence:
    """`kind` is the opening mark, or empty for grouping brackets, which vary with their depth."""

    body: Box
    kind: str = ""


@dataclass(frozen=True)
class Root:
    body: Box


@dataclass(frozen=True)
class Grid:
    """`kind` is `bmatrix`, `cases` or `binom`."""

    rows: tuple[tuple[Box, ...], ...]
    kind: str


Box = Glyph | Row | Fraction | Scripts | Fence | Root | Grid

PLUS = Glyph("+", "+", Role.BINARY)
MINUS = Glyph("-", "−", Role.BINARY)
NEGATIVE = Glyph("-", "−", Role.SIGN)
SLASH = Glyph("/", "/", Role.SIGN)
COMMA = Glyph(",", ",", Role.COMMA)
GIVEN = Glyph(r"\mid", "|", Role.RELATION)
EQUALS = Glyph("=", "=", Role.RELATION)
TIMES = Glyph("", "", Role.TIMES)
THIN_TIMES = Glyph(r"\,", " ", Role.TIMES)
DOT_TIMES = Glyph(r"\cdot", "·", Role.TIMES)
CONSTANT = Glyph(r"\mathrm{const.}", "const.", Role.WORD)


def row(*items: Box) -> Box:
    flat = [part for item in items for part in (item.items if isinstance(item, Row) else [item])]
    return flat[0] if len(flat) == 1 else Row(tuple(flat))


def joined(items: Iterable[Box], joint: Box = COMMA) -> Box:
    return row(*[part for item in items for part in (joint, item)][1:])


def number(value: object) -> Glyph:
    return Glyph(str(value), str(value), Role.NUMBER)


def words(text: str) -> Glyph:
    """A few words of our own inside a formula, with their spaces."""
    return Glyph(rf"\text{{{text}}}", text, Role.SIGN)


def parts(box: Box) -> tuple[Box, ...]:
    """The boxes inside this one that are set at its own size."""
    match box:
        case Row():
            return box.items
        case Fraction():
            return box.top, box.bottom
        case Scripts():
            return (box.base,)
        case Fence() | Root():
            return (box.body,)
        case Grid():
            return tuple(cell for line in box.rows for cell in line)
    return ()


def first(box: Box) -> Box:
    """What the eye meets first."""
    return first(parts(box)[0]) if isinstance(box, Row | Scripts) and parts(box) else box


def is_sum(box: Box) -> bool:
    items = box.items if isinstance(box, Row) else ()
    return any(item in (PLUS, MINUS, NEGATIVE) for item in items)


def is_tall(box: Box) -> bool:
    if isinstance(box, Glyph):
        return box.role is Role.OPERATOR
    return isinstance(box, Fraction | Grid) or any(map(is_tall, parts(box)))


def brackets(fence: Fence) -> str:
    """The opening mark: grouping brackets go ( ), then [ ], then { } from the inside out."""
    return fence.kind or "([{"[_depth(fence.body) % 3]


def _depth(box: Box) -> int:
    inside = max(map(_depth, parts(box)), default=0)
    if isinstance(box, Fence) and box.kind in ("", "("):
        return max(inside, 1) if box.kind else inside + 1
    return inside
