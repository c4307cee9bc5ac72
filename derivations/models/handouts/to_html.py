"""A document as one HTML file with no script, font or image to fetch."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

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
from derivations.printing.boxes import Box
from derivations.printing.svg import FormulaSheet
from derivations.printing.tex import tex

_PAGE = Page(46)
_STYLE = """\
.derivation { max-width: 48em; margin: 2em auto; padding: 0 1em; line-height: 1.55;
  font-family: "STIX Two Text", "Times New Roman", "Noto Serif CJK JP", serif; font-size: 18px; }
.derivation h1 { font-weight: normal; text-align: center; }
.derivation h2 { font-size: 1.25em; margin-top: 1.6em; }
.derivation p { margin: .6em 0; }
.derivation .scroll { overflow-x: auto; }
.derivation table { border-collapse: collapse; width: 100%; }
.derivation td, .derivation th { white-space: nowrap; vertical-align: baseline; text-align: left; }
.derivation .rows td { padding: .25em 0; }
.derivation .rows .left { width: 1%; text-align: right; padding: 0 .25em 0 1em; }
.derivation .rows .line { display: flex; justify-content: space-between; align-items: baseline; }
.derivation .rows .reason { text-align: right; font-size: .8em; opacity: .7; padding-left: 1.5em; }
.derivation .rows .reason[colspan] { white-space: normal; }
.derivation .summary { border-bottom: 1px solid; }
.derivation .summary td, .derivation .summary th { padding: .35em 1em .35em 0; }
.derivation .summary .first { border-top: 1px solid; }
@media print { .derivation { font-size: 10pt; } .derivation tr { break-inside: avoid; } }
"""


def to_html(document: Document, fragment: bool = False) -> str:
    sheet, title = FormulaSheet(), escape(document.title)
    heading = [f"<h1>{title}</h1>"] if title else []
    body = "\n".join([*heading, *_blocks(document, sheet), sheet.glyphs()])
    article = f'<article class="derivation" lang="{document.language}">\n{body}\n</article>\n'
    style = f"<style>\n{_STYLE}</style>\n"
    if fragment:
        return style + article
    return (
        f'<!DOCTYPE html>\n<html lang="{document.language}">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f"<title>{title}</title>\n{style}</head>\n<body>\n{article}</body>\n</html>\n"
    )


def _blocks(document: Document, sheet: FormulaSheet) -> Iterator[str]:
    for block in document.blocks:
        match block:
            case Heading():
                yield f"<h{block.level + 1}>{_prose(block.text, sheet)}</h{block.level + 1}>"
            case Steps():
                items = "".join(f"<li>{_prose(item, sheet)}</li>" for item in block.items)
                yield f"<ol>{items}</ol>"
            case Paragraph():
                yield f"<p>{_prose(block.text, sheet)}</p>"
            case Display():
                yield _table("rows", [_row(line, sheet) for line in _PAGE.lines(block)])
            case Summary():
                yield _table("summary", list(_summary(block, sheet)))


def _table(kind: str, rows: list[str]) -> str:
    return "\n".join([f'<div class="scroll"><table class="{kind}">', *rows, "</table></div>"])


def _prose(prose: Prose, sheet: FormulaSheet) -> str:
    return "".join(escape(p) if isinstance(p, str) else sheet.html(tex(p, True)) for p in prose)


def _formula(box: Box | None, sheet: FormulaSheet, sign: str = "") -> str:
    return "" if box is None else sheet.html(f"{sign} {tex(box)}".strip(), display=True)


def _row(line: Line, sheet: FormulaSheet) -> str:
    reason = _prose(line.reason, sheet)
    if line.right is None:
        return f'<tr><td class="reason" colspan="2">{reason}</td></tr>'
    # With nothing before it, a plus or minus would be spaced as a sign.
    sign = line.sign.latex if line.sign else r"\," * bool(line.indent)
    return (
        f'<tr><td class="left">{_formula(line.left, sheet)}</td>'
        f'<td><div class="line" style="padding-left:{line.indent}em">'
        f'<span>{_formula(line.right, sheet, sign)}</span><span class="reason">{reason}</span>'
        "</div></td></tr>"
    )


def _summary(summary: Summary, sheet: FormulaSheet) -> Iterator[str]:
    yield f'<tr class="first">{"".join(f"<th>{cell}</th>" for cell in summary.header)}</tr>'
    for label, symbol, value in _PAGE.table(summary):
        indent = r"\quad" * (symbol is None)
        cells = (label, _formula(symbol, sheet), _formula(value, sheet, indent))
        opening = '<tr class="first">' if label else "<tr>"
        yield f"{opening}{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
