"""Refuted, or merely unexplained? A counterexample is reported only on evidence of a slip."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from derivations.checking.facts.fact import index_key
from derivations.checking.fixes.choice import chosen_fix, editable
from derivations.checking.fixes.fixes import Proposal, Repair, Suspect, find_fix
from derivations.checking.fixes.proposals import (
    larger_edits,
    lost_inverses,
    small_edits,
    stray_letters,
)
from derivations.checking.latex.tree import Node
from derivations.checking.policy import hints
from derivations.checking.policy.hints import HINTS
from derivations.checking.policy.holdbacks import HOLDBACKS, Suspicion
from derivations.checking.policy.rules import RuleList, Spoken
from derivations.checking.policy.ties import TIES
from derivations.checking.policy.undecided import differing
from derivations.checking.policy.vetoes import VETOES
from derivations.checking.results.numbers import has_decimals
from derivations.checking.rulings import Ruling, ruled, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import THOROUGH, USUAL, Candidates
from derivations.checking.terms.trees import ZERO, kinds, letters_in, names, quantities
from derivations.errors import OutOfTime
from derivations.kernel.claim import Verdict

EVIDENCE: RuleList[[Obligation, Candidates], Ruling] = RuleList()

_MAX_SEARCHES = 3


def signed(spoken: Spoken[Ruling] | None) -> Ruling | None:
    """A ruling that names the innermost rule which led to it."""
    return replace(spoken.answer, rule=spoken.answer.rule or spoken.rule.id) if spoken else None


def accepted(step: Obligation, justification: Justification) -> Ruling:
    if veto := VETOES.first(step, justification) or TIES.first(step, justification):
        return replace(unknown(veto.answer), rule=veto.rule.id)
    return ruled(justification)


def refuted(
    step: Obligation, reading: Reading, fix: Repair | None = None, *, is_small: bool = False
) -> Ruling | None:
    """The last word on a suspect step: a longer search may still accept it."""
    found = step.search.run(step.readings, THOROUGH)
    if found.accepted:
        return accepted(step, found.accepted)
    # The search may not have tried these very facts on the other ways to read the rows.
    others = (replace(own, facts=reading.facts, known=None) for own in step.readings[1:])
    if reading.facts and any(step.claims.screen(own) and step.claims.holds(own) for own in others):
        return None
    # A counterexample must not give made-up values to a function that the document defines.
    functions = {
        node.text for side in reading.sides for node in side.walk() if node.kind == "function"
    }
    justification = step.claims.refute(
        step.search.with_comments(step.search.unfolded(reading, functions))
    )
    if justification is None or found.conditional:
        return None
    is_claimed = step.chain.item.is_claimed
    held = None if is_claimed else HOLDBACKS.first(Suspicion(step, reading, fix, is_small))
    # No wording excuses a row that the next one takes back.
    if held and not (held.rule.is_cue and _is_taken_back(step)):
        ruling = differing(step, justification, held.answer.reason, held.answer.missing)
        is_suspect = is_small and held.rule.is_cue
        is_discredited = held.rule.is_cue or held.answer.is_case
        ruling = replace(ruling, rule=held.rule.id, is_discredited=is_discredited)
        return replace(ruling, fix=fix) if is_suspect else ruling
    with suppress(OutOfTime):  # The counterexample stands without a fix.
        fix = chosen_fix(step, reading, fix)
    return replace(ruled(justification), fix=fix)


def _mended_by(step: Obligation, readings: Sequence[Reading], propose: Proposal) -> Ruling | None:
    fix = find_fix(step.claims, readings, editable(step), propose)
    return refuted(step, fix.reading, fix, is_small=propose is small_edits) if fix else None


def small_slip(step: Obligation, readings: Sequence[Reading]) -> Ruling | None:
    near = [
        reading
        for reading in readings
        if not reading.trades_names
        or reading.equations
        or reading.trades_only_densities
        or reading.trades_only_entries
    ]
    return _mended_by(step, near[:4], small_edits)


def slip_on_the_right(
    step: Obligation, readings: Sequence[Reading], propose: Proposal, *, is_small: bool = True
) -> Ruling | None:
    fix = find_fix(step.claims, readings, (None, step.right), propose)
    return refuted(step, fix.reading, fix, is_small=is_small) if fix else None


def _works_out_the_unread(reading: Reading) -> bool:
    """Whether a function or a density goes, and none comes in its place."""
    left, right = (
        set(map(index_key, quantities(side) - letters_in(side))) for side in reading.sides
    )
    return left > right


def larger_slip(step: Obligation, readings: Sequence[Reading]) -> Ruling | None:
    near = [
        reading
        for reading in readings
        if len(reading.unmatched_letters) <= 1 and not _works_out_the_unread(reading)
        if not (reading.equations or reading.shifts_indices or reading.is_guess)
    ]
    # A fix may need the definitions of two readings at once.
    fuller = [own for own in near[2:] if near[1].facts and set(own.facts) > set(near[1].facts)]
    chosen = [*near[:1], *(fuller or near[1:])[:1]]
    return None if hints.cites_the_unread(step) else _mended_by(step, chosen, larger_edits)


@EVIDENCE.add("sign-or-number")
def _sign_or_number(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A sign or a number mends the step."""
    return small_slip(step, candidates.closest())


@EVIDENCE.add("one-edit")
def _one_edit(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A letter, a factor, an exponent or a bracket mends a step whose letters all but match."""
    return larger_slip(step, candidates.closest())


@EVIDENCE.add("stray-letter")
def _stray_letter(step: Obligation, candidates: Candidates) -> Ruling | None:
    """Once, a row has a letter of its own in place of one that the rows on both sides have."""
    terms = [row.term for row in step.chain.rows[max(step.at - 1, 0) : step.at + 2]]
    if len(terms) < 3 or None in terms:
        return None
    before, own, after = (letters_in(term or ZERO) for term in terms)
    if len(own - after) != 1 or (own - after) & before or not before >= after - own:
        return None
    traded = [reading for reading in candidates.closest() if reading.trades_names]
    fix = find_fix(step.claims, traded[:1], (editable(step)[0], None), stray_letters)
    return refuted(step, fix.reading, fix) if fix else None


@EVIDENCE.add("lost-inverse")
def _lost_inverse(step: Obligation, candidates: Candidates) -> Ruling | None:
    """With a function's inverse in place of the function, a new search proves the step."""
    usual = step.readings[0]
    if "function" not in kinds(usual.right):
        return None
    readings = (
        own for own in (*candidates.closest(), candidates.unfolded) if own in candidates.failed
    )
    suspects = (
        Suspect.side(step.claims, own, step.right, is_left=False) for own in readings if own
    )
    edits = ((suspect, edit) for suspect in suspects for edit in lost_inverses(suspect))
    distinct = {edit.term: (suspect, edit) for suspect, edit in reversed(list(edits))}
    for suspect, edit in islice(reversed(distinct.values()), _MAX_SEARCHES):
        if found := step.search.run([usual.between(usual.left, edit.term)], USUAL).accepted:
            return refuted(step, suspect.reading, Repair(suspect, edit, found), is_small=True)
    return None


@EVIDENCE.add("standard-result")
def _standard_result(step: Obligation, candidates: Candidates) -> Ruling | None:
    """With one edit, the step would follow from a standard result."""
    failed = (own for own in candidates.failed if own.uses_library and not own.unsaid)
    near = sorted(failed, key=lambda own: (own.is_guess, len(own.unmatched)))[:2]
    firm = [own for own in near if not (own.is_guess or _works_out_the_unread(own))]
    firm = [] if hints.cites_the_unread(step) else firm
    return _mended_by(step, near, small_edits) or _mended_by(step, firm, larger_edits)


@EVIDENCE.add("rows-around-agree")
def _odd_row_out(step: Obligation, candidates: Candidates) -> Ruling | None:
    """The rows before and after this one agree with each other."""
    if hints.has_braced_value(step.left) or hints.has_braced_value(step.right):
        return None
    for reading in [reading for reading in candidates.closest() if not reading.trades_names][:1]:
        left, right = reading.sides
        # With a new name, function or sum, the row may be the same thing in other words.
        is_plain = bool(quantities(right)) == bool(quantities(left))
        is_plain &= quantities(right) <= quantities(left)
        is_plain &= _unread_parts(step, right) <= _unread_parts(step, left)
        if is_plain and _is_taken_back(step):
            return refuted(step, reading)
    return None


def _is_taken_back(step: Obligation) -> bool:
    following = step.chain.relations[step.at + 1 : step.at + 2]
    if not following or following[0].text != step.token.text or step.token.note:
        return False
    after = step.chain.rows[step.at + 2]
    return step.agree(step.left, after) and not step.agree(step.right, after)


def _unread_parts(step: Obligation, term: Node) -> set[Node]:
    found = (node for node in term.walk() if node.kind in ("function", "density", "total"))
    return {node for node in found if not step.claims.is_standard(node)}


@EVIDENCE.add("nothing-missing")
def nothing_missing(step: Obligation, candidates: Candidates) -> Ruling | None:
    """With every definition unfolded the sides differ, and nothing hints at a missing fact."""
    reading = candidates.unfolded
    if reading is None or all(failed.sides != reading.sides for failed in candidates.failed):
        return None
    if candidates.undecided or candidates.put_off or step.search.circle:
        return None
    return None if HINTS.first(step, reading) else refuted(step, reading)


@EVIDENCE.add("worked-out")
def worked_out(step: Obligation, candidates: Candidates) -> Ruling | None:
    """Standard results leave no moment and no abstract density, and the sides differ."""
    for reading in candidates.failed:
        if reading.uses_library and hints.is_worked_out(reading) and not reading.unsaid:
            if has_decimals(reading.right) or any(
                _unread_parts(step, own) for own in reading.sides
            ):
                return None
            # A parameter of a law drops out only by a slip.
            hint = HINTS.first(step, reading)
            is_standard = all(fact.origin for fact in reading.facts)
            is_of_law = is_standard and reading.unmatched.isdisjoint(names(reading.left))
            is_open = reading.is_guess or (hint and not (hint.rule.id == "lost-name" and is_of_law))
            return None if is_open else refuted(step, reading)
    return None


@EVIDENCE.add("claimed")
def claimed(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A `claim` comment says that the step needs nothing but what was read."""
    if step.chain.item.is_claimed and candidates.failed:
        return refuted(step, candidates.closest()[0])
    return None


def out_of_wrong_row(step: Obligation, previous: Ruling, candidates: Candidates) -> Ruling | None:
    """A wrong row refutes the step out of it too, under the diagnostic of the step into it."""
    if previous.verdict is not Verdict.REFUTED:
        return None
    cause = previous.cause or previous
    if cause.fix and cause.fix.row is step.left:
        mended = replace(step.left, term=cause.fix.edit.term)
    else:
        mended = step.chain.rows[step.at - 1]
    if not (candidates.failed and step.agree(mended, step.right)):
        return None
    justification = step.claims.refute(candidates.closest()[0])
    return replace(ruled(justification), cause=cause, rule=cause.rule) if justification else None
