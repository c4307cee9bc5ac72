"""A document as a list of formulas, each with the prose around it and its place in a theorem."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from derivations.checking.document import Document, Kind, Passage, Place, Source
from derivations.checking.findings import Diagnostic
from derivations.checking.language import prose
from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import Formula, read_formula
from derivations.checking.options import Options
from derivations.errors import InputError

_MAX_PROSE = 600


@dataclass
class Item:
    """One formula: a display, inline math, or what a comment or a setting assumes."""

    passage: Passage
    formula: Formula
    order: int
    section: int
    # The theorem that it states or proves, if any, and whether that asserts or assumes it.
    theorem: int = 0
    is_assertion: bool = False
    is_premise: bool = False
    displays_before: int = 0
    # How many cases have ended before it, and whether it stands within one such as "if n = 1".
    cases_ended: int = 0
    is_in_case: bool = False
    # The prose since the last display, and between it and the formulas on either side.
    paragraph: str = ""
    before: str = ""
    after: str = ""
    # The last formula of the "where" clause that follows it, or itself.
    reach: int = 0
    ignores: list[Passage] = field(default_factory=list)

    @property
    def is_display(self) -> bool:
        return self.passage.kind is Kind.DISPLAY

    @property
    def is_directive(self) -> bool:
        return self.passage.kind is Kind.DIRECTIVE

    @cached_property
    def sentence(self) -> str:
        """The sentence that leads up to it."""
        return prose.SENTENCE_END.split(self.paragraph.rstrip())[-1]

    @property
    def part(self) -> tuple[int, int]:
        return self.section, self.theorem

    @cached_property
    def is_goal(self) -> bool:
        """Whether the words before it ask for a proof of it, or deny it."""
        return bool(
            prose.GOAL.search(self.sentence.rpartition(prose.FORMULA)[2])
            or prose.GOAL_AFTER.match(self.after)
        )

    @property
    def is_aside(self) -> bool:
        """Whether it stands in an "if" sentence that ends with no formula."""
        return bool(prose.CONDITION.search(self.sentence) and prose.SENTENCE_END.search(self.after))

    def place(self, start: int, end: int | None = None) -> Place:
        return place_in(self.passage, start, end)


@lru_cache(maxsize=16)
def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text))]


def place_in(passage: Passage, start: int, end: int | None = None) -> Place:
    starts, at = _line_starts(passage.source.text), passage.start + start
    line = bisect_right(starts, at)
    length = len(passage.text[start:end].partition("\n")[0].rstrip()) if end else 1
    return Place(
        passage.source.path, line, at - starts[line - 1] + 1, max(length, 1), passage.source.cell
    )


@dataclass
class Outline:
    items: list[Item] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)


def outline_of(document: Document, options: Options) -> Outline:
    reader = _Reader()
    for text in options.macros:
        if error := reader.error_in(read_formula(text, reader.macros)):
            raise InputError(f"the macro setting `{text}` cannot be read: {error}")
    for passage in _settings(options):
        reader.read(passage)
        if reader.outline.problems:
            raise InputError(f"the setting `{passage.text}`: {reader.outline.problems[0].message}")
    for passage in document.passages:
        reader.read(passage)
    for passage in reader.ignores:
        reader.warn("unused-ignore", "no display follows this `ignore`", passage)
    _link_where_clauses(reader.outline.items)
    return reader.outline


def _opens_case(item: Item) -> bool:
    sets_number = any(
        [token.text for token in own.relations] == ["="] and own.sides[1].text.isdecimal()
        for own in item.formula.statements
    )
    return sets_number and not item.is_display and bool(prose.CONDITION.search(item.sentence))


def _settings(options: Options) -> Iterator[Passage]:
    for verb, texts in (("assume", options.assume), ("define", options.define)):
        for text in texts:
            yield Passage(Kind.DIRECTIVE, Source("", f"{verb} {text}"), 0, f"{verb} {text}")


class _Reader:
    def __init__(self) -> None:
        self.outline, self.macros = Outline(), Macros()
        self.ignores: list[Passage] = []
        self._formulas: dict[tuple[str, int], Formula] = {}
        self.labelled: dict[str, int] = {}
        self.section = self.theorems = self.theorem = self.displays = 0
        self.paragraph = self.before = ""
        self.in_statement = self.asserts = False
        self.follows_display = self.is_in_case = False
        self.cases_ended = 0

    def read(self, passage: Passage) -> None:
        if passage.kind is Kind.PROSE:
            self._prose(passage.text)
            if self.is_in_case and prose.NEXT_CASE.search(passage.text):
                self.is_in_case, self.cases_ended = False, self.cases_ended + 1
        elif passage.kind is Kind.HEADING:
            self._heading(passage.text)
        elif passage.kind is Kind.MACROS:
            read_formula(passage.text, self.macros)
        elif passage.kind is Kind.DIRECTIVE:
            self._directive(passage)
        else:
            item = self._add(passage, self._formula(passage.text))
            item.is_assertion = self.in_statement and self.asserts
            self.is_in_case = self.is_in_case or _opens_case(item)
            item.is_in_case, item.cases_ended = self.is_in_case, self.cases_ended
            item.is_premise = self.in_statement and not self.asserts
            item.displays_before, self.displays = self.displays, self.displays + item.is_display
            self.before, self.follows_display = "", item.is_display
            self.paragraph = "" if item.is_display else self.paragraph + prose.FORMULA
            if item.is_display:
                item.ignores, self.ignores = self.ignores, []

    def _formula(self, text: str) -> Formula:
        """The same short formulas come again and again."""
        key = text, self.macros.definitions
        if key not in self._formulas:
            self._formulas[key] = read_formula(text, self.macros)
        return self._formulas[key]

    def _add(self, passage: Passage, formula: Formula) -> Item:
        order = len(self.outline.items)
        item = Item(passage, formula, order, self.section, self.theorem, reach=order)
        if not item.is_directive:
            item.paragraph, item.before = self.paragraph, self.before
        self.outline.items.append(item)
        return item

    def _heading(self, text: str) -> None:
        mark = prose.THEOREM_HEADING.match(text)
        if not (mark and mark["proof"]):
            self.section += 1
        self._landmark(str(mark.lastgroup) if mark else "proved")
        self._note(".\n\n")
        self.paragraph = self.before = ""
        self.is_in_case, self.cases_ended = False, self.cases_ended + 1

    def _landmark(self, kind: str) -> None:
        self.in_statement = self.asserts = kind == "theorem"
        if kind == "theorem" or kind == "exercise":
            self.theorem = self.theorems = self.theorems + 1
        elif kind == "proved":
            self.theorem = 0

    def _prose(self, text: str) -> None:
        start, opens = 0, False
        for mark in prose.LANDMARK.finditer(text):
            self._landmark(str(mark.lastgroup))
            if mark.lastgroup == "proof" and (proved := prose.PROOF_OF.match(text, mark.end())):
                self.theorem = self.labelled.get(proved[1], self.theorem)
            start, opens = mark.end(), True
        if self.in_statement:
            self.labelled |= dict.fromkeys(prose.LABEL.findall(text[start:]), self.theorem)
        words = prose.cleaned(text[start:])
        if self.in_statement:
            self._follow_statement(words, opens)
        self._note((prose.cleaned(text[:start]) + ". " if opens else "") + words)
        self.follows_display = self.follows_display and not words.strip()

    def _note(self, words: str) -> None:
        self.paragraph = (self.paragraph + words)[-_MAX_PROSE:]
        self.before = (self.before + words)[-_MAX_PROSE:]
        if self.outline.items:
            last = self.outline.items[-1]
            last.after = (last.after + words)[:_MAX_PROSE]

    def _follow_statement(self, words: str, opens: bool) -> None:
        """Whether a theorem's next formula is assumed or asserted."""
        for at, sentence in enumerate(prose.SENTENCE_END.split(words.strip())):
            sentence = sentence.strip()
            if not at and not opens and prose.WHERE.match(sentence):
                self.asserts = self.asserts and not (
                    self.follows_display or "where" in sentence[:9]
                )
            elif sentence and (at or opens or (self.follows_display and sentence[0].isupper())):
                self.asserts = not prose.PREMISE.match(sentence)
            elif self.follows_display and re.match(r"\W*(?:the|we|is|it)\b", sentence):
                self.asserts = True
            self.asserts = self.asserts or bool(prose.CONCLUSION.search(sentence))

    def _directive(self, passage: Passage) -> None:
        verb, _, rest = " ".join(passage.text.split()).partition(" ")
        if verb == "ignore" and rest:
            self.ignores.append(passage)
        elif verb in ("assume", "define"):
            self._assumption(passage, verb)
        else:
            usage = "write `assume FORMULA`, `define NAME = VALUE` or `ignore REASON`"
            self.warn("bad-directive", f"this comment was not understood: {usage}", passage)

    def _assumption(self, passage: Passage, verb: str) -> None:
        text = passage.text.replace(verb, " " * len(verb), 1).replace("$", " ")
        formula = read_formula(text, self.macros)
        relations = [own.text for statement in formula.statements for own in statement.relations]
        has_words = any(
            statement.lead.strip(", ") or statement.sides[-1].remark
            for statement in formula.statements
        )
        error = self.error_in(formula)
        if not error and not (
            {"=", ":="} & {*relations} if verb == "define" else relations or has_words
        ):
            error = (
                "it holds no `=`" if verb == "define" else "it holds no relation such as `=` or `>`"
            )
        if error:
            self.warn("bad-directive", f"this `{verb}` cannot be read: {error}", passage)
        else:
            self._add(passage, formula)

    @staticmethod
    def error_in(formula: Formula) -> str:
        errors = (side.error for statement in formula.statements for side in statement.sides)
        return str(next(filter(None, errors), ""))

    def warn(self, code: str, message: str, passage: Passage) -> None:
        start = len(passage.text) - len(passage.text.lstrip())
        place = place_in(passage, start, len(passage.text))
        self.outline.problems.append(Diagnostic("warning", code, message, place))


def _link_where_clauses(items: list[Item]) -> None:
    for item in items:
        if not (
            item.is_display and (prose.WHERE.match(item.after) or prose.PROVISO.match(item.after))
        ):
            continue
        for following in items[item.order + 1 : item.order + 16]:
            words = following.before.strip()
            begins_anew = following.order > item.order + 1 and items[following.order - 1].is_display
            if prose.SENTENCE_END.search(words) or (
                begins_anew and not re.match(r"\W*(?:and\b|$)", words)
            ):
                break
            item.reach = following.order
