"""The report as one self-contained web page: each step typeset, with its verdict beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from derivations.printing.svg import FormulaSheet
from derivations.reading.document import Place
from derivations.reading.findings import Diagnostic, Step
from derivations.report.result import Report, locate
from derivations.report.text import floor_message


@dataclass(frozen=True)
class _Row:
    place: Place
    # None for a diagnostic that concerns no step.
    step: Step | None
    # Whether the step's left side is the right side of the row above.
    continues: bool
    diagnostics: Sequence[Diagnostic]


def as_html(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("derivations.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sheet = FormulaSheet()
    templates.filters["typeset"] = lambda latex: Markup(sheet.html(latex, display=True))
    templates.filters["locate"] = locate
    rows = list(_rows(report))
    return templates.get_template("page.html").render(
        report=report,
        glyphs=lambda: Markup(sheet.glyphs()),
        floor=floor_message(report) if report.below_floor else None,
        files=[(path, list(group)) for path, group in groupby(rows, lambda row: row.place.path)],
        anchors={found: number for number, found in enumerate(report.diagnostics, start=1)},
    )


def _rows(report: Report) -> Iterator[_Row]:
    places = {step.place for step in report.steps}
    beside: dict[Place, list[Diagnostic]] = {}
    for found in (*report.diagnostics, *report.baselined):
        place = next((at for at in (found.place, *found.steps) if at in places), found.place)
        beside.setdefault(place, []).append(found)
    previous = None
    for step in report.steps:
        continues = previous is not None and step.left == previous.right
        yield _Row(step.place, step, continues, beside.pop(step.place, []))
        previous = step
    for place, diagnostics in beside.items():
        yield _Row(place, None, False, diagnostics)
