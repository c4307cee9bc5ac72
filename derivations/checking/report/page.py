"""The report as one self-contained web page: each step typeset, with its verdict beside it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.report.result import Report, locate
from derivations.checking.report.text import floor_message, window
from derivations.printing.svg import FormulaSheet

# The typesetter lays out each group twice, so its work doubles with each level of nesting.
MAX_TYPESETTING_WORK = 10_000
_GROUPING = re.compile(r"(\{|\\(?:left|begin)\b)|(\}|\\(?:right|end)\b)|\\[A-Za-z]+|\\?\S")
_QUOTED = re.compile(r"`([^`]+)`")


@dataclass
class _Row:
    place: Place
    # None for a diagnostic that concerns no step.
    step: Step | None = None
    # Whether the step's left side is the right side of the row above.
    continues: bool = False
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # The diagnostic that accounts for this step, if it stands beside another.
    cause: Diagnostic | None = None


def as_html(report: Report, advance: Callable[[], None] = lambda: None) -> str:
    """`advance` is called once for each step, since typesetting a book takes a while."""
    sheet = FormulaSheet()

    def typeset(latex: str) -> Markup:
        if _typesetting_work(latex) > MAX_TYPESETTING_WORK:
            return Markup("<code>{}</code>").format(latex)
        return Markup(sheet.html(latex, display=True))

    def formula(row: _Row) -> list[Markup]:
        assert row.step
        advance()
        left = [] if row.continues or not row.step.left else [typeset(row.step.left)]
        right = typeset(row.step.relation) + Markup(" ") + typeset(row.step.right)
        return [*left, right] if row.step.right else []

    def excerpt(place: Place) -> Markup:
        before, marked, after = window(report.line_at(place), place)
        return Markup("<code>{}<mark>{}</mark>{}</code>").format(before, marked, after)

    templates = Environment(
        loader=PackageLoader("derivations.checking.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(formula=formula, excerpt=excerpt, locate=locate, worded=_worded)
    findings = (*report.diagnostics, *report.baselined)
    return templates.get_template("page.html").render(
        report=report,
        glyphs=lambda: Markup(sheet.glyphs()),
        floor=floor_message(report) if report.below_floor else None,
        files=_rows(report),
        anchors={found: number for number, found in enumerate(findings, start=1)},
    )


def _typesetting_work(latex: str) -> int:
    depth = work = 0
    for opens, closes in _GROUPING.findall(latex):
        depth = max(depth + bool(opens) - bool(closes), 0)
        work += 2 ** min(depth, 30)
    return work


def _worded(message: str) -> Markup:
    """A message, with what it quotes in backticks set as code."""
    return Markup(_QUOTED.sub(r"<code>\1</code>", str(escape(message))))


def _rows(report: Report) -> dict[str, list[_Row]]:
    """For each file, its steps and the diagnostics that concern no step, in reading order."""
    rows = {step.place: _Row(step.place, step) for step in report.steps}
    for found in (*report.diagnostics, *report.baselined):
        steps = [rows[place] for place in (found.place, *found.steps) if place in rows]
        home = steps[0] if steps else rows.setdefault(found.place, _Row(found.place))
        home.diagnostics.append(found)
        for other in (row for row in steps if row is not home):
            other.cause = found
    files: dict[str, list[_Row]] = {}
    for row in rows.values():
        files.setdefault(row.place.path, []).append(row)
    for own in files.values():
        own.sort(key=lambda row: (row.place.cell or 0, row.place.line, row.place.column))
        for above, row in pairwise(row for row in own if row.step):
            row.continues = bool(row.step and above.step and row.step.left == above.step.right)
    return files
