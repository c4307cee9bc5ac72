"""Breaking a long formula into lines.

The formula is cut into pieces at every place where a line may end, each with a cost that grows
with the depth of the brackets around it. The cheapest set of breaks that fits is then found as in
Knuth and Plass's paragraphs.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

from derivations.printing.boxes import (
    NEGATIVE,
    TIMES,
    Box,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Role,
    Root,
    Row,
    Scripts,
    number,
    row,
)
from derivations.printing.tex import fence_marks
from derivations.printing.text import fence_text

Measure = Callable[[Box], float]

_CROSS = Glyph(r"\times", "×", Role.BINARY)
_LINE_COST = 2.0
_DEPTH_COST = 4.0
# Less than nothing: one more line is worth it, if each line then holds whole groups.
_GROUP_COST = -1.5
_BREAK_COSTS = {Role.BINARY: 0.0, Role.RELATION: 3.0, Role.COMMA: 1.0, Role.TIMES: 3.5}
_SLACK_COST, _LAST_SLACK_COST = 2.0, 0.8
_OVERFLOW_COST = 1000.0
_MAX_RETRIES = 10
# A line that is wider than this has a piece that no break can help.
_MAX_EXCESS = 0.25


@dataclass(frozen=True)
class _Piece:
    box: Box
    # Of starting a line with this piece; None where no line may start.
    cost: float | None = None


def broken(box: Box, measure: Measure, first_width: float, width: float) -> list[Box]:
    """The lines of `box`: the first at most `first_width` wide, the others at most `width`."""
    if measure(box) <= first_width:
        return [box]
    pieces = _pieces(box, 0, lambda part: measure(part) > 0.9 * width)
    lines, shrunk = _cheapest(pieces, measure, first_width, width), 0.0
    # In Unicode, spaces come between pieces, so a line is wider than its pieces together.
    for _ in range(_MAX_RETRIES):
        excess = max(
            measure(line) - (width if at else first_width) for at, line in enumerate(lines)
        )
        if not 0 < excess < _MAX_EXCESS * width:
            break
        shrunk += excess
        lines = _cheapest(pieces, measure, first_width - shrunk, width - shrunk)
    return lines


def _cheapest(
    pieces: list[_Piece], measure: Measure, first_width: float, width: float
) -> list[Box]:
    starts = [0, *(at for at, piece in enumerate(pieces) if at and piece.cost is not None)]
    offsets = [0.0]
    for piece in pieces:
        offsets.append(offsets[-1] + measure(piece.box))
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for end in [*starts[1:], len(pieces)]:
        options: list[tuple[float, list[int]]] = []
        for start in reversed(starts[: bisect_left(starts, end)]):
            if options and offsets[end] - offsets[start] > 2 * width:
                break
            room = width - measure(_CROSS) * _is_joint(pieces[start]) if start else first_width
            slack = (room - offsets[end] + offsets[start]) / width
            weight = _SLACK_COST if end < len(pieces) else _LAST_SLACK_COST
            badness = weight * slack**2 if slack >= 0 else _OVERFLOW_COST * (1 - slack)
            cost = best[start][0] + _LINE_COST + (pieces[start].cost or 0) + badness
            options.append((cost, [*best[start][1], start]))
        best[end] = min(options)
    cuts = [*best[len(pieces)][1], len(pieces)]
    return [_line(pieces[start:end]) for start, end in pairwise(cuts)]


def _is_joint(piece: _Piece) -> bool:
    return isinstance(piece.box, Glyph) and piece.box.role is Role.TIMES


def _line(pieces: list[_Piece]) -> Box:
    opening = _CROSS if _is_joint(pieces[0]) else pieces[0].box
    return row(opening, *(piece.box for piece in pieces[1:]))


def _pieces(box: Box, depth: int, is_too_wide: Callable[[Box], bool]) -> list[_Piece]:
    match box:
        case Row():
            pieces: list[_Piece] = []
            for before, item in zip((None, *box.items), box.items, strict=False):
                inner = _pieces(item, depth, is_too_wide)
                if isinstance(before, Glyph) and before.role is Role.COMMA:
                    inner[0] = replace(inner[0], cost=_cost(Role.COMMA, depth))
                pieces += inner
            return pieces
        case Glyph(opens_group=True):
            return [_Piece(box, _GROUP_COST)]
        case Glyph() if box.role in _BREAK_COSTS and box.role is not Role.COMMA:
            return [_Piece(box, _cost(box.role, depth))]
        case Fence() if not isinstance(box.body, Grid):
            marks = zip(fence_marks(box), fence_text(box), strict=True)
            opening, closing = (_Piece(Glyph(*mark, Role.SIGN)) for mark in marks)
            return [opening, *_pieces(box.body, depth + 1, is_too_wide), closing]
        case Scripts(base=Fence() | Row()):
            *most, last = _pieces(box.base, depth + 1, is_too_wide)
            return [*most, _Piece(replace(box, base=last.box))]
        case Fraction() | Root() if is_too_wide(box):
            return _pieces(_on_one_level(box, is_too_wide), depth, is_too_wide)
    return [_Piece(box)]


def _cost(role: Role, depth: int) -> float:
    return _BREAK_COSTS[role] + _DEPTH_COST * depth


def _on_one_level(box: Fraction | Root, is_too_wide: Callable[[Box], bool]) -> Box:
    """The same value with no bar over or under the wide part, so that it can be broken."""
    if isinstance(box, Root):
        return Scripts(Fence(box.body), above=number("1/2"))
    reciprocal: Box = Fraction(number(1), box.bottom)
    if is_too_wide(reciprocal):
        reciprocal = Scripts(Fence(box.bottom), above=row(NEGATIVE, number(1)))
    return reciprocal if box.top == number(1) else row(reciprocal, TIMES, Fence(box.top))
