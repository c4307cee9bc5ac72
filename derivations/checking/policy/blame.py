"""Refuted, or merely unexplained? A counterexample is reported only on evidence of a slip."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.checking.facts.chains import Row
from derivations.checking.fixes.fixes import Proposal, Repair, any_edit, find_fix
from derivations.checking.fixes.proposals import larger_edits, small_edits
from derivations.checking.latex.tree import Node
from derivations.checking.policy import doubts, excuses, missing
from derivations.checking.rulings import Ruling, ruled, unknown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import THOROUGH, Candidates
from derivations.checking.terms.trees import quantities
from derivations.kernel.claim import Verdict


def refuted(step: Obligation, reading: Reading, fix: Repair | None = None) -> Ruling | None:
    """The last word on a suspect step: a longer search may still accept it."""
    if justification := step.search.run(step.readings, THOROUGH).accepted:
        doubt = doubts.doubt(step, justification)
        return unknown(doubt) if doubt else ruled(justification)
    if excuse := excuses.excuse(step.claims, reading):
        return unknown(excuse)
    # A counterexample must not give made-up values to a function that the document defines.
    functions = {
        node.text for side in reading.sides for node in side.walk() if node.kind == "function"
    }
    justification = step.claims.refute(step.search.unfolded(reading, functions))
    if justification is None:
        return None
    return replace(
        ruled(justification), fix=fix or find_fix(step.claims, [reading], _editable(step), any_edit)
    )


def _editable(step: Obligation) -> tuple[Row | None, Row]:
    """A row that was proved from the one before it is not where the slip is."""
    justification = step.ledger.justification(step.chain, step.at - 1) if step.at else None
    is_sound = justification is not None and not justification.reading.facts
    return None if is_sound or step.left.item is not step.chain.item else step.left, step.right


def _mended_by(step: Obligation, readings: Sequence[Reading], propose: Proposal) -> Ruling | None:
    fix = find_fix(step.claims, readings, _editable(step), propose)
    return refuted(step, fix.reading, fix) if fix else None


def small_slip(step: Obligation, readings: Sequence[Reading]) -> Ruling | None:
    """A sign or a number mends the step."""
    return _mended_by(step, [own for own in readings if not own.trades_names], small_edits)


def larger_slip(step: Obligation, readings: Sequence[Reading]) -> Ruling | None:
    """A letter, a factor, an exponent or a bracket mends a step whose letters all but match."""
    near = [
        own
        for own in readings
        if len(own.unmatched_letters) <= 1 and not (own.equations or own.shifts_indices)
    ]
    if missing.cites_the_unread(step.search, step.at):
        return None
    return _mended_by(step, near[:2], larger_edits)


def odd_row_out(step: Obligation, readings: Sequence[Reading]) -> Ruling | None:
    """The rows before and after this one agree with each other."""
    following = step.chain.relations[step.at + 1 : step.at + 2]
    if not following or following[0].text != step.token.text or step.token.note:
        return None
    if missing.has_braced_value(step.left) or missing.has_braced_value(step.right):
        return None
    for reading in [own for own in readings if not own.trades_names][:1]:
        left, right = reading.sides
        # With a new name, function or sum, the row may be the same thing in other words.
        is_plain = quantities(right) <= quantities(left) and _unread_parts(
            step, right
        ) <= _unread_parts(step, left)
        after = step.chain.rows[step.at + 2]
        if is_plain and step.agree(step.left, after) and not step.agree(step.right, after):
            return refuted(step, reading)
    return None


def _unread_parts(step: Obligation, term: Node) -> set[Node]:
    found = (node for node in term.walk() if node.kind in ("function", "density", "total"))
    return {node for node in found if not step.claims.is_standard(node)}


def without_excuse(step: Obligation, result: Candidates) -> Ruling | None:
    """With every definition unfolded the sides differ, and nothing hints at a missing fact."""
    reading = result.unfolded
    if reading is None or all(own.sides != reading.sides for own in result.failed):
        return None
    if (
        result.undecided
        or result.put_off
        or step.search.circle
        or missing.sign_of_fact(step.search, reading, step.at)
    ):
        return None
    return refuted(step, reading)


def out_of_wrong_row(
    step: Obligation, previous: Ruling | None, result: Candidates
) -> Ruling | None:
    """A wrong row refutes the step out of it too, under the diagnostic of the step into it."""
    if not (previous and previous.verdict is Verdict.REFUTED and result.failed):
        return None
    cause = previous.cause or previous
    if cause.fix and cause.fix.row is step.left:
        mended = replace(step.left, term=cause.fix.edit.term)
    else:
        mended = step.chain.rows[step.at - 1]
    justification = (
        step.claims.refute(result.closest()[0]) if step.agree(mended, step.right) else None
    )
    return replace(ruled(justification), cause=cause) if justification else None
