"""A repair in words, and as an edit to the author's file."""

from __future__ import annotations

import re
from dataclasses import dataclass

from derivations.checking import findings
from derivations.checking.document import Place
from derivations.checking.facts.chains import Chain, Row, applied_to, read_row
from derivations.checking.fixes.edits import Edit, Slip
from derivations.checking.fixes.fixes import Repair
from derivations.checking.fixes.spelling import Rewording, balanced, rewordings
from derivations.checking.latex.rows import Formula, read_formula
from derivations.checking.latex.tree import Node

# Shorter text is shown with what stands around it, up to the longer length.
_TELLING, _MAX_CONTEXT = 4, 48
_PLAIN_ORDER = re.compile(r"[≤≥]|\\[lg]eq?")
_OPPOSITES = str.maketrans("lg≤≥", "gl≥≤")


@dataclass(frozen=True)
class Suggestion:
    help: str
    # The source to underline.
    place: Place
    # None if the slip lies in a macro's definition, or the edit could not be written.
    fix: findings.Fix | None


def suggestion(repair: Repair) -> Suggestion:
    item, edit = repair.row.item, repair.edit
    source, outcome = item.passage.text, f"the step is {repair.justification.outcome.verdict}"
    rewording = _verified(repair)
    if rewording is None:
        start, end = balanced(source, edit.target.start, edit.target.end)
        change = f"with {edit.slip} changed in {_quoted(source[start:end])}"
        return Suggestion(f"{change} {outcome}", item.place(start, end), None)
    offset, file = item.passage.start, item.passage.source
    start, end = rewording.start, rewording.end
    # What the format hides within a formula, such as a quote's `>`, must stay where it is.
    is_verbatim = file.text[offset + start : offset + end] == source[start:end]
    made = findings.Edit.of(file, offset + start, offset + end, rewording.text)
    return Suggestion(
        f"{_in_words(edit, rewording, source)} {outcome}",
        item.place(start, end) if edit.new else item.place(edit.target.start, edit.target.end),
        findings.Fix(repair.is_safe, (made,)) if is_verbatim else None,
    )


def turned_round(chain: Chain, at: int) -> Suggestion:
    """For an inequality whose opposite is proved. What is drawn from it may need a change too."""
    token, passage = chain.relations[at], chain.item.passage
    written = passage.text[token.start : token.end]
    opposite = written.translate(_OPPOSITES)
    if not _PLAIN_ORDER.fullmatch(written):
        return Suggestion("the opposite inequality is proved", chain.step_place(at), None)
    span = passage.start + token.start, passage.start + token.end
    edit = findings.Edit.of(passage.source, *span, opposite)
    words = f"with {_quoted(opposite)} in place of {_quoted(written)} the step is proved"
    return Suggestion(words, chain.step_place(at), findings.Fix(False, (edit,)))


def _verified(repair: Repair) -> Rewording | None:
    """The first rewording that, read again, mends the step and changes no other row."""
    row, suspect = repair.row, repair.suspect
    source = row.item.passage.text
    target, new = repair.edit.target, repair.edit.new
    # A decimal that the author wrote out can only be read as a number.
    if new and new.kind == "number" and "." in source[target.start : target.end] == target.text:
        return Rewording(target.start, target.end, new.text)
    rows = (row, *suspect.claims.chain.rows)
    for rewording in dict.fromkeys(rewordings(repair.edit, source, rows)):
        formula = read_formula(rewording.made_in(source), row.item.macros)
        term = _term_in(formula, row, repair)
        if term and (term == repair.edit.term or suspect.mended(term)):
            return rewording
    return None


def _term_in(formula: Formula, row: Row, repair: Repair) -> Node | None:
    old, new = (
        [side for statement in own.statements for side in statement.sides]
        for own in (row.item.formula, formula)
    )
    changed = [(one, other) for one, other in zip(old, new, strict=False) if one.text != other.text]
    if len(old) != len(new) or len(changed) != 1 or changed[0][0] is not row.side:
        return None
    vocabulary = repair.suspect.claims.scope.usage.vocabulary_at(row.item)
    term = read_row(row.item, changed[0][1], vocabulary, repair.reading.others).term
    # A law such as `N(μ, σ²)` was checked as the density of its variable.
    checked = repair.suspect.term
    return (applied_to(checked[0], term) if "|" in checked.text else None) or term


def _in_words(edit: Edit, rewording: Rewording, source: str) -> str:
    start, end = rewording.start, rewording.end
    if edit.new is None:
        return f"without {_quoted(source[edit.target.start : edit.target.end])}" + (
            f" in {_quoted(source[slice(*around)])}" if (around := _around(edit, source)) else ""
        )
    is_telling = edit.slip is Slip.SIGN or end - start >= _TELLING
    first, last = (None if is_telling else _around(edit, source)) or (start, end)
    first, last = min(first, start), max(last, end)
    new = source[first:start] + rewording.text + source[end:last]
    return f"with {_quoted(new)} in place of {_quoted(source[first:last])}"


def _around(edit: Edit, source: str) -> tuple[int, int] | None:
    """The least part of the row that holds the edit and something more."""
    for node in edit.part.ancestors:
        start, end = balanced(source, node.start, node.end)
        if node.end and end - start > edit.target.end - edit.target.start + 1:
            return (start, end) if end - start <= _MAX_CONTEXT else None
    return None


def _quoted(text: str) -> str:
    return f"`{' '.join(text.split())}`"
