"""The report as one self-contained web page: the documents themselves, with each step marked."""

from __future__ import annotations

import base64
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from derivations.checking.document import Document, Kind, Passage, Place, Source
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.latex.lexer import LatexError, Token, tokenize
from derivations.checking.latex.macros import Macros
from derivations.checking.report.mathml import MAX_TYPESET_CHARACTERS, typeset
from derivations.checking.report.prose import SLOT, markdown_html, tex_html
from derivations.checking.report.result import Report, locate
from derivations.checking.report.text import details, floor_message, window
from derivations.checking.sources.formats import is_tex

# Each document, with the macros that its settings write out.
Texts = Iterable[tuple[Document, Sequence[str]]]

_QUOTED = re.compile(r"`([^`]+)`")
_KANA = re.compile("[\u3041-\u30ff]")


@dataclass
class _Formula:
    passage: Passage
    # With macros expanded; None if they cannot be.
    tokens: list[Token] | None
    steps: list[tuple[int, Step]] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def is_display(self) -> bool:
        return self.passage.kind is Kind.DISPLAY

    @property
    def math(self) -> Markup:
        if self.tokens is not None and not "".join(token.text for token in self.tokens).strip():
            return Markup()  # it only defines macros
        marks = [(offset, step.verdict) for offset, step in self.steps]
        math = self.tokens and typeset(self.tokens, marks, display=self.is_display)
        return Markup(math) if math else Markup("<code>{}</code>").format(self.passage.text.strip())


class _Section:
    """One source, and what was found in it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.passages: list[Passage] = []
        # By their numbers among the passages.
        self.formulas: dict[int, _Formula] = {}
        # What stands in no formula.
        self.steps: list[Step] = []
        self.diagnostics: list[Diagnostic] = []

    @property
    def is_printed(self) -> bool:
        silent = Kind.MACROS, Kind.DIRECTIVE
        return any(passage.kind not in silent and passage.text.strip() for passage in self.passages)

    def take(self, steps: Iterable[Step], diagnostics: Iterable[Diagnostic]) -> None:
        lines = [0, *(end.end() for end in re.finditer("\n", self.source.text))]
        formulas = sorted(self.formulas.values(), key=lambda formula: formula.passage.start)
        starts = [formula.passage.start for formula in formulas]

        def find(place: Place) -> tuple[_Formula | None, int]:
            at = lines[min(place.line, len(lines)) - 1] + place.column - 1
            index = bisect_right(starts, at) - 1
            if index < 0 or at >= formulas[index].passage.end:
                return None, 0
            return formulas[index], at - starts[index]

        for step in sorted(steps, key=lambda step: (step.place.line, step.place.column)):
            formula, offset = find(step.place)
            if formula:
                formula.steps.append((offset, step))
            else:
                self.steps.append(step)
        for found in diagnostics:
            (find(found.place)[0] or self).diagnostics.append(found)

    def text(self, show: Callable[[_Formula], str]) -> Markup:
        if is_tex(Path(self.source.path), self.source.text):
            prose = tex_html(self.passages)
        else:
            prose = markdown_html(self.source, self.passages)
        left = dict(self.formulas)

        def fill(slot: re.Match[str]) -> str:
            formula = left.pop(int(slot[1]), None)
            return str(show(formula)) if formula else ""

        filled = SLOT.sub(fill, prose)
        # Markup may swallow a slot, but no finding goes unseen.
        rest = (str(show(one)) for one in left.values() if one.steps or one.diagnostics)
        return Markup(filled + "".join(rest))


def as_html(
    report: Report, texts: Texts, advance: Callable[[int], None] = lambda steps: None
) -> str:
    """`advance` is told how many more steps have been set."""
    templates = Environment(
        loader=PackageLoader("derivations.checking.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def excerpt(place: Place) -> Markup:
        before, marked, after = window(report.line_at(place), place)
        return Markup("<code>{}<mark>{}</mark>{}</code>").format(before, marked, after)

    templates.filters.update(excerpt=excerpt, locate=locate, worded=_worded, details=details)
    findings = (*report.diagnostics, *report.baselined)
    return templates.get_template("page.html").render(
        report=report,
        floor=floor_message(report) if report.below_floor else None,
        files=_files(report, texts),
        advance=advance,
        anchors={found: number for number, found in enumerate(findings, start=1)},
        causes={
            place: found for found in findings for place in found.steps if place != found.place
        },
        is_japanese=_KANA.search,
        font=_math_font(),
    )


def _files(report: Report, texts: Texts) -> dict[str, list[_Section]]:
    sections: dict[tuple[str, int | None], _Section] = {}
    checked = {(source.path, source.cell): source for source in report.sources}
    for document, macros in texts:
        shown_before = set(sections)
        for passage, tokens in _expanded(document, macros):
            key = passage.source.path, passage.source.cell
            if key not in shown_before and checked.get(key) == passage.source:
                section = sections.setdefault(key, _Section(passage.source))
                if passage.kind in (Kind.DISPLAY, Kind.INLINE):
                    section.formulas[len(section.passages)] = _Formula(passage, tokens)
                section.passages.append(passage)
    steps, diagnostics = defaultdict(list), defaultdict(list)
    for step in report.steps:
        steps[step.place.path, step.place.cell].append(step)
    for found in (*report.diagnostics, *report.baselined):
        diagnostics[found.place.path, found.place.cell].append(found)
    files = defaultdict(list)
    for path, cell in dict.fromkeys([*sections, *steps, *diagnostics]):
        section = sections.get((path, cell)) or _Section(Source(path, "", cell))
        section.take(steps[path, cell], diagnostics[path, cell])
        if section.is_printed or section.steps or section.diagnostics:
            files[path].append(section)
    return files


def _expanded(
    document: Document, definitions: Sequence[str]
) -> Iterator[tuple[Passage, list[Token] | None]]:
    macros = Macros()

    def expand(text: str) -> list[Token] | None:
        with suppress(LatexError, RecursionError):
            return macros.expand(tokenize(text))
        return None

    for text in definitions:
        expand(text)
    for passage in document.passages:
        is_math = passage.kind in (Kind.DISPLAY, Kind.INLINE)
        fits = is_math and len(passage.text) <= MAX_TYPESET_CHARACTERS
        yield passage, expand(passage.text) if fits or passage.kind is Kind.MACROS else None


def _worded(message: str) -> Markup:
    """A message, with what it quotes in backticks set as code."""
    return Markup(_QUOTED.sub(r"<code>\1</code>", str(escape(message))))


def _math_font() -> str:
    """Brackets stretch only in a math font, and not every system has one. ziamath brings STIX."""
    package = find_spec("ziamath")
    assert package and package.origin
    file = Path(package.origin).with_name("fonts") / "STIXTwoMath-Regular.ttf"
    return base64.b64encode(file.read_bytes()).decode()
