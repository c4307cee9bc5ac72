"""A document as an amsmath article, or as a fragment to `\\input`."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.models.handouts.document import (
    Display,
    Document,
    Heading,
    Paragraph,
    Prose,
    Steps,
    Summary,
)
from derivations.models.handouts.page import Line, Page
from derivations.printing.boxes import is_tall
from derivations.printing.names import GREEK
from derivations.printing.tex import tex

# A4 with margins of 22 mm is 47.2 em of 10 pt type, less the indent of displays. A fragment has
# to fit the 34.5 em of a plain article.
_ARTICLE, _FRAGMENT = Page(45.5), Page(34)

_MAX_UNBROKEN_LINES = 5
# In ex. A table cannot cross pages, so one that is taller goes on as a second table.
_MAX_TABLE_HEIGHT = 100

_CLASSES = {
    "en": "\\documentclass[a4paper,fleqn]{article}\n",
    "ja": (
        "% !TeX program = lualatex\n"
        "\\documentclass[a4paper,fleqn]{article}\n"
        "\\usepackage{luatexja}\n"
        "\\linespread{1.2}\n"
    ),
}
_PREAMBLE = r"""\usepackage[margin=22mm]{geometry}
\usepackage{amsmath,amssymb}
\setlength{\mathindent}{1.2em}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5ex}
\setlength{\emergencystretch}{4em}
\setlength{\jot}{4pt}
\allowdisplaybreaks
"""
_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        **{letter: f"$\\{name}$" for name, letter in GREEK.items()},
        **{chr(code): " " for code in (*range(32), 127)},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "’": "'",
        "“": "``",
        "”": "''",
        "−": "$-$",
        "–": "--",
    }
)
INDENTS = ("", r"\quad ", r"\qquad ", r"\qquad\quad ")


def to_latex(document: Document, fragment: bool = False) -> str:
    body = "".join(_blocks(document, _FRAGMENT if fragment else _ARTICLE)).lstrip()
    if fragment:
        return f"% Needs \\usepackage{{amsmath,amssymb}}.\n{body}"
    title = f"\\begin{{center}}\n\\LARGE {escaped(document.title)}\n\\end{{center}}\n\n"
    opening = _CLASSES[document.language] + _PREAMBLE + "\n\\begin{document}\n\n"
    return f"{opening}{title * bool(document.title)}{body}\n\\end{{document}}\n"


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def aligned_row(line: Line) -> str:
    """A line as a row of `align` or `aligned`, without its reason."""
    left = "" if line.left is None else tex(line.left) + " "
    sign = "" if line.sign is None else line.sign.latex + " "
    right = "" if line.right is None else tex(line.right)
    return f"{left}&{INDENTS[line.indent]}{sign}{right}"


def _blocks(document: Document, page: Page) -> Iterator[str]:
    # No empty line stands next to a display: it would start a paragraph, and add space.
    after_display = False
    for block in document.blocks:
        match block:
            case Heading():
                command = "section" if block.level == 1 else "subsection*"
                yield f"\n\\{command}{{{_prose(block.text)}}}\n"
            case Steps():
                items = "".join(f"  \\item {_prose(item)}\n" for item in block.items)
                yield f"\\begin{{enumerate}}\n{items}\\end{{enumerate}}\n"
            case Paragraph():
                yield "\n" * (not after_display) + _prose(block.text) + "\n"
            case Display():
                rows = "".join(_rows(list(page.lines(block))))
                yield f"\\begin{{align*}}\n{rows}\n\\end{{align*}}\n"
            case Summary():
                yield from _table(block, page)
        after_display = isinstance(block, Display)


def _prose(prose: Prose) -> str:
    return "".join(escaped(p) if isinstance(p, str) else f"${tex(p, small=True)}$" for p in prose)


def _rows(lines: list[Line]) -> Iterator[str]:
    """A page may end only between two steps of a long display."""
    for at, line in enumerate(lines):
        may_break = line.sign is not None and len(lines) > _MAX_UNBROKEN_LINES
        yield (" \\\\\n" if may_break else " \\\\*\n") * bool(at) + f"  {_row(line)}"


def _row(line: Line) -> str:
    if not line.reason:
        return aligned_row(line)
    reason = _prose(line.reason)
    if line.is_numbered:
        return rf"{aligned_row(line)} \tag{{{reason.strip('()')}}}"
    if line.right is None:
        reason = rf"\parbox[t]{{0.7\linewidth}}{{\raggedleft {reason}}}"
    return rf"{aligned_row(line)} \tag*{{\footnotesize {reason}}}"


def _table(summary: Summary, page: Page) -> Iterator[str]:
    opening = "\n\\noindent\n\\begin{tabular}{@{}lll@{}}\n"
    yield opening + "  \\hline\n"
    filled = 0.0
    yield rf"  \rule[-1.2ex]{{0pt}}{{4ex}}{' & '.join(summary.header)} \\" + "\n"
    for label, symbol, value in page.table(summary):
        name = "" if symbol is None else f"${tex(symbol)}$"
        indent = INDENTS[symbol is None]
        # A rule of no width keeps tall formulas off the lines above and below them.
        formula = rf"$\displaystyle {indent}{tex(value)}$"
        depth, height = (3.4, 8) if is_tall(value) else (1.4, 4.6)
        if label and filled > _MAX_TABLE_HEIGHT:
            yield "\\end{tabular}\n" + opening
            filled = 0
        filled += height
        yield "  \\hline\n" * bool(label)
        yield rf"  \rule[-{depth}ex]{{0pt}}{{{height}ex}}{label} & {name} & {formula} \\" + "\n"
    yield "  \\hline\n\\end{tabular}\n"
