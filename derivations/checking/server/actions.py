"""Code actions: make a fix, or put an `assume` or `ignore` comment above a formula."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from derivations.checking.document import Kind, Passage, Place
from derivations.checking.findings import Diagnostic, Edit, Step, line_and_column
from derivations.checking.report.delimiters import extent
from derivations.checking.report.text import comment_in, printable
from derivations.checking.server.messages import diagnostic_of
from derivations.checking.server.session import Snapshot

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.derivations"
QUICK_FIX = types.CodeActionKind.QuickFix.value
_MARGIN = re.compile(r"[ \t>]*")
_TITLE_WIDTH = 60


@dataclass(frozen=True)
class Actions:
    snapshot: Snapshot
    # Gives edits in the editor's terms, or None if their text is no longer there.
    translate: Callable[[Sequence[Edit]], types.WorkspaceEdit | None]

    def within(self, selection: types.Range) -> Iterator[types.CodeAction]:
        """What can be done about the lines of a selection."""
        buffer, report = self.snapshot.buffer, self.snapshot.report
        here = {step.place for step in report.steps}

        def is_selected(place: Place) -> bool:
            return selection.start.line <= buffer.range_of(place).start.line <= selection.end.line

        for found in report.diagnostics:
            marks = [diagnostic_of(found, buffer).range.start.line]
            if is_selected(found.place) or selection.start.line <= marks[0] <= selection.end.line:
                yield from self._about_diagnostic(found, is_step=found.place in here)
        for step in report.steps:
            if step.comment and is_selected(step.place):
                yield from self._about_step(step, step.comment)

    def fix_all(self) -> Iterator[types.CodeAction]:
        fixes = dict.fromkeys(fix for fix in self.snapshot.report.fixes if fix.safe)
        edits: list[Edit] = []
        for fix in fixes:
            if not any(_touch(new, old) for new in fix.edits for old in edits):
                edits += fix.edits
        if edits and (change := self.translate(edits)):
            yield types.CodeAction("Apply all safe fixes of derivations", FIX_ALL, edit=change)

    def _about_diagnostic(self, found: Diagnostic, *, is_step: bool) -> Iterator[types.CodeAction]:
        about = [diagnostic_of(found, self.snapshot.buffer)]
        if found.fix and found.fix.edits and (change := self.translate(found.fix.edits)):
            title = ", and ".join(map(_in_words, found.fix.edits))
            title = title[0].upper() + title[1:] + ("" if found.fix.safe else " (a guess)")
            yield types.CodeAction(
                title, QUICK_FIX, about, is_preferred=found.fix.safe, edit=change
            )
        formula = self._formula_at(found.place) if is_step else None
        if formula and formula.kind is Kind.DISPLAY:
            for words, title in (
                ("derivations: assume ", "Add a comment in which to state a missing fact"),
                ("derivations: ignore meant as written", "Ignore this display"),
            ):
                if change := self.translate([_comment_above(formula, words)]):
                    yield types.CodeAction(title, QUICK_FIX, about, edit=change)

    def _about_step(self, step: Step, words: str) -> Iterator[types.CodeAction]:
        formula = self._formula_at(step.place)
        if formula and (change := self.translate([_comment_above(formula, words)])):
            yield types.CodeAction(f"Add {_quoted(words)}", QUICK_FIX, edit=change)

    def _formula_at(self, place: Place) -> Passage | None:
        for passage in self._formulas:
            source = passage.source
            if (source.path, source.cell) == (place.path, place.cell):
                start, end = (
                    line_and_column(source.text, at) for at in (passage.start, passage.end)
                )
                if start <= (place.line, place.column) < end:
                    return passage
        return None

    @cached_property
    def _formulas(self) -> list[Passage]:
        assert self.snapshot.target
        passages = self.snapshot.run.load(self.snapshot.target).document.passages
        return [passage for passage in passages if passage.kind in (Kind.DISPLAY, Kind.INLINE)]


def _comment_above(formula: Passage, words: str) -> Edit:
    source = formula.source
    start, _ = extent(formula)
    margin = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    is_bare = start == formula.start and not formula.text.startswith("\\begin")
    # With no opening mark before it, the comment stands within math.
    comment = f"% {words}" if is_bare else comment_in(source.path, words)
    if _MARGIN.fullmatch(margin):
        return Edit.of(source, start, start, f"{comment}\n{margin}")
    return Edit.of(source, start, start, comment + ("\n" if comment.startswith("%") else " "))


def _in_words(edit: Edit) -> str:
    if not edit.replaces.strip():
        return f"insert {_quoted(edit.text)}"
    if not edit.text.strip():
        return f"delete {_quoted(edit.replaces)}"
    return f"replace {_quoted(edit.replaces)} with {_quoted(edit.text)}"


def _quoted(text: str) -> str:
    text = printable(" ".join(text.split()))
    return f"`{text[:_TITLE_WIDTH]}{'…' * (len(text) > _TITLE_WIDTH)}`"


def _touch(one: Edit, other: Edit) -> bool:
    def begins_by_end(first: Edit, second: Edit) -> bool:
        return (first.line, first.column) <= (second.end_line, second.end_column)

    same_source = (one.path, one.cell) == (other.path, other.cell)
    return same_source and begins_by_end(one, other) and begins_by_end(other, one)
