"""A layout as LaTeX that amsmath, MathJax and KaTeX all accept."""

from __future__ import annotations

import re
from collections.abc import Iterable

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
    brackets,
    parts,
)

_MARKS = {
    "(": ("(", ")"),
    "[": ("[", "]"),
    "{": (r"\{", r"\}"),
    "|": (r"\lvert", r"\rvert"),
    "⌊": (r"\lfloor", r"\rfloor"),
    "⌈": (r"\lceil", r"\rceil"),
}
# Fixed sizes, unlike `\left` and `\right`, can open on one line and close on the next.
_SIZES = ("", r"\big", r"\bigg", r"\Bigg")


def tex(box: Box, small: bool = False) -> str:
    """`small` is for scripts and running text, where brackets keep their natural size."""
    match box:
        case Glyph():
            return box.latex
        case Row():
            return spaced((tex(item, small) for item in box.items), tight=small)
        case Fraction():
            return rf"\frac{{{_in_fraction(box.top)}}}{{{_in_fraction(box.bottom)}}}"
        case Scripts():
            return tex(box.base, small) + scripts(box)
        case Fence():
            opening, closing = fence_marks(box, small)
            return spaced([opening, tex(box.body, small), closing], tight=small)
        case Root():
            return rf"\sqrt{{{tex(box.body, small)}}}"
        case Grid(kind="binom"):
            return r"\binom" + "".join(f"{{{tex(cell, True)}}}" for cell in parts(box))
        case Grid():
            lines = r" \\ ".join(" & ".join(map(tex, line)) for line in box.rows)
            return rf"\begin{{{box.kind}}} {lines} \end{{{box.kind}}}"


def scripts(box: Scripts) -> str:
    written = ""
    for mark, script in (("_", box.below), ("^", box.above)):
        if script is not None:
            inside = tex(script, small=True)
            written += mark + (inside if len(inside) == 1 else f"{{{inside}}}")
    return written


def fence_marks(fence: Fence, small: bool = False) -> tuple[str, str]:
    opening, closing = _MARKS[brackets(fence)]
    if isinstance(fence.body, Grid) and fence.body.kind != "binom":
        return rf"\left{opening}", rf"\right{closing}"
    size = "" if small else _SIZES[fence_size(fence)]
    return (f"{size}l{opening}", f"{size}r{closing}") if size else (opening, closing)


def fence_size(fence: Fence) -> int:
    """0 around plain letters, 1 around other brackets, 2 around fractions, 3 around sums."""
    return _height(fence.body)


def _height(box: Box) -> int:
    match box:
        case Glyph():
            return 3 if box.role is Role.OPERATOR else 0
        case Fraction() | Grid():
            return 2
        case Fence():
            return max(_height(box.body), 1)
    return max(map(_height, parts(box)), default=0)


def _in_fraction(box: Box) -> str:
    # TeX sets the parts of a fraction in text style, where a sum is low.
    return re.sub(r"\\[Bb]igg([lr])", r"\\big\1", tex(box))


def spaced(pieces: Iterable[str], tight: bool = False) -> str:
    """Join pieces with the spaces that make the source easy to read. TeX ignores them."""
    written = ""
    for piece in filter(None, pieces):
        runs_on = re.search(r"\\[A-Za-z]+$", written) and piece[0].isalpha()
        hugs = written in ("", "-") or written.endswith(("(", "[", "/")) or piece[0] in "()],!/."
        after_operator = written.endswith((" +", " -", " =", ",", r"\mid")) and not tight
        written += (" " if runs_on or after_operator or not (hugs or tight) else "") + piece
    return written
