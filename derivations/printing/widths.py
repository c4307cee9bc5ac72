"""How wide TeX will set a layout, in ems of Computer Modern. Errs on the wide side."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

from derivations.printing.boxes import (
    Box,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Role,
    Root,
    Row,
    Scripts,
)
from derivations.printing.tex import fence_size

_LETTERS = {
    **dict.fromkeys(".,!|′ ", 0.3),
    **dict.fromkeys("ijlt()[]ι", 0.42),
    **dict.fromkeys("0123456789abcegorsz/*{}θ", 0.52),
    **dict.fromkeys("+−=<>≤≥≠∝∈≻×wΓΛΣΨΩΦΘ", 0.78),
    **dict.fromkeys("mHKNXVY", 0.92),
    **dict.fromkeys("MW…", 1.1),
}
# The space that TeX adds around each kind of glyph, outside scripts.
_SPACE = {
    Role.BINARY: 0.45,
    Role.RELATION: 0.56,
    Role.COMMA: 0.17,
    Role.FUNCTION: 0.3,
    Role.OPERATOR: 0.34,
}
_BRACKET = (0.4, 0.56, 0.75, 0.8)
_SCRIPT_SCALE = 0.82


def width(box: Box, depth: int = 0) -> float:
    """`depth` is 0 in a display, 1 in the parts of a fraction, and 2 in scripts."""
    match box:
        case Glyph():
            return _glyph(box, depth) + (_SPACE.get(box.role, 0) if depth < 2 else 0)
        case Row():
            return sum(width(item, depth) for item in box.items)
        case Fraction():
            return max(width(part, max(depth, 1)) for part in (box.top, box.bottom)) + 0.25
        case Scripts():
            base = width(box.base, depth)
            scripts = max((width(s, 2) for s in (box.below, box.above) if s), default=0)
            has_limits = depth == 0 and getattr(box.base, "text", "") in ("∑", "∏")
            scripts *= _SCRIPT_SCALE
            return max(base, scripts + 0.34) if has_limits else base + scripts + 0.05
        case Fence():
            return width(box.body, depth) + 2 * _BRACKET[fence_size(box) if depth < 2 else 0]
        case Root():
            return width(box.body, depth) + 1
        case Grid():
            columns = zip(*box.rows, strict=True)
            return 0.6 + sum(max(width(cell, 1) for cell in column) + 1 for column in columns)


def prose_width(text: str) -> float:
    return sum(1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.5 for letter in text)


@lru_cache(maxsize=1024)
def _glyph(glyph: Glyph, depth: int) -> float:
    if glyph.role is Role.OPERATOR:
        return 1.06 if depth else 1.45
    if glyph.role is Role.TIMES:
        return {"": 0, r"\,": 0.17}.get(glyph.latex, 0.73)
    if glyph.latex.startswith((r"\big", r"\Big")):
        return _BRACKET[-1]
    if glyph.role in (Role.WORD, Role.FUNCTION) or glyph.latex.startswith(r"\text"):
        return prose_width(glyph.text) + 0.3 * sum(c.isupper() or c == "m" for c in glyph.text)
    letters = [letter for letter in glyph.text if not unicodedata.combining(letter)]
    total = sum(_LETTERS.get(letter, 0.84 if letter.isupper() else 0.6) for letter in letters)
    return total * (1.15 if "bf{" in glyph.latex or "bold" in glyph.latex else 1)
