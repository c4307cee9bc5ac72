"""A document as Markdown, with math in the two forms that GitHub leaves untouched."""

from __future__ import annotations

import re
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
from derivations.models.handouts.to_latex import INDENTS, aligned_row
from derivations.printing.boxes import Box
from derivations.printing.tex import tex

_PAGE = Page(46, has_reason_column=True)
# MathJax takes no commands inside `\text`, so what is special there gives way to a look-alike.
_IN_TEXT = str.maketrans("\\{}$%#&_^~`<>", "＼｛｝＄％＃＆＿＾～｀＜＞")


def to_markdown(document: Document) -> str:
    title = [f"# {escaped(document.title)}"] if document.title else []
    return "\n\n".join([*title, *_blocks(document)]) + "\n"


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&#~!]", r"\\\g<0>", re.sub(r"\s+", " ", text))


def inline_math(box: Box, prefix: str = "") -> str:
    return f"$`{prefix}{tex(box, small=not prefix)}`$"


def _blocks(document: Document) -> Iterator[str]:
    for block in document.blocks:
        match block:
            case Heading():
                yield f"#{'#' * block.level} {_prose(block.text)}"
            case Steps():
                yield "\n".join(f"{at}. {_prose(item)}" for at, item in enumerate(block.items, 1))
            case Paragraph():
                yield _prose(block.text)
            case Display():
                rows = " \\\\\n".join(map(_row, _PAGE.lines(block)))
                yield f"```math\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n```"
            case Summary():
                yield "\n".join(_table(block))


def _prose(prose: Prose) -> str:
    written = "".join(escaped(p) if isinstance(p, str) else inline_math(p) for p in prose)
    # GitHub sees no formula that follows Japanese punctuation without a space.
    return re.sub(r"(?<=[、。])(?=\$`)", " ", written)


def _row(line: Line) -> str:
    reason = " ".join(_in_math(p) if isinstance(p, str) else tex(p) for p in line.reason)
    if line.right is None:
        return rf"&\qquad {reason}"
    return f"{aligned_row(line)} && {reason}" if reason else aligned_row(line)


def _in_math(text: str) -> str:
    return "\\text{" + re.sub(r"\s+", " ", text).translate(_IN_TEXT) + "}"


def _table(summary: Summary) -> Iterator[str]:
    yield f"| {' | '.join(summary.header)} |"
    yield "|---|---|---|"
    for label, symbol, value in _PAGE.table(summary):
        name = "" if symbol is None else inline_math(symbol)
        formula = inline_math(value, rf"\displaystyle {INDENTS[symbol is None]}")
        yield f"| {label} | {name} | {formula} |"
