"""Refuted, or merely unexplained? A counterexample is reported only on evidence of a slip."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from derivations.checking.facts.chains import Row
from derivations.checking.fixes import edits
from derivations.checking.fixes.edits import Edit
from derivations.checking.fixes.fixes import Proposal, any_edit, find_fix, letters_of
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import array_key
from derivations.checking.policy import doubts, excuses, missing
from derivations.checking.search.claims import Claims
from derivations.checking.search.readings import Reading
from derivations.checking.search.rulings import Fix, Ruling, ruled, unknown
from derivations.checking.search.search import THOROUGH, Result
from derivations.checking.search.step import OpenStep
from derivations.checking.terms.trees import MOMENTS, kinds, letters_in, names, quantities
from derivations.kernel.claim import Verdict

_COMPOUND = ("sum", "ranged", "total", "function", "density", "call", "derivative", "limit")


def refuted(step: OpenStep, reading: Reading, fix: Fix | None = None) -> Ruling | None:
    """The last word on a suspect step: a longer search may still accept it."""
    if decision := step.search.run(step.readings, THOROUGH).accepted:
        doubt = doubts.doubt(step, decision)
        return unknown(doubt) if doubt else ruled(decision)
    if excuse := excuses.excuse(step.claims, reading):
        return unknown(excuse)
    # A counterexample must not give made-up values to a function that the document defines.
    functions = {
        node.text for side in reading.sides for node in side.walk() if node.kind == "function"
    }
    decision = step.claims.refute(step.search.unfolded(reading, functions))
    if decision is None:
        return None
    return replace(
        ruled(decision), fix=fix or find_fix(step.claims, [reading], _editable(step), any_edit)
    )


def _editable(step: OpenStep) -> tuple[Row | None, Row]:
    """A row that was proved from the one before it is not where the slip is."""
    decision = step.previous.decision if step.previous and step.previous.accepted else None
    is_sound = decision is not None and not decision.reading.rules
    return None if is_sound or step.left.item is not step.chain.item else step.left, step.right


def _mended_by(step: OpenStep, readings: Sequence[Reading], propose: Proposal) -> Ruling | None:
    fix = find_fix(step.claims, readings, _editable(step), propose)
    return refuted(step, fix.reading, fix) if fix else None


def small_slip(step: OpenStep, readings: Sequence[Reading]) -> Ruling | None:
    """A sign or a number mends the step."""
    return _mended_by(step, [own for own in readings if not own.trades_names], small_edits)


def larger_slip(step: OpenStep, readings: Sequence[Reading]) -> Ruling | None:
    """A letter, a factor, an exponent or a bracket mends a step whose letters all but match."""
    near = [
        own
        for own in readings
        if len(own.unmatched_letters) <= 1 and not (own.equations or own.shifts_indices)
    ]
    if missing.cites_the_unread(step.search, step.at):
        return None
    return _mended_by(step, near[:2], larger_edits)


def small_edits(claims: Claims, reading: Reading, term: Node) -> Iterator[Edit]:
    """No sign inside an unknown function: f(−x) = f(x) may well hold."""
    opaque = _opaque(claims, reading, term)
    # Nor a lost square under E: a binary X has X² = X.
    moments = [node for node in term.walk() if node.kind == "call" and node.text in MOMENTS]
    for edit in edits.slips(term):
        doubtful = opaque if edit.is_sign else moments if edit.template == "1" else []
        if not any(map(edit.is_inside, doubtful)):
            yield edit


def larger_edits(claims: Claims, reading: Reading, term: Node) -> Iterator[Edit]:
    """Only edits that no fact such as σ = 1, m = n or P² = P could stand in for.

    Putting in such a fact removes a letter from the whole row, and these edits leave it there.
    """
    lower, own = claims.lowering(reading), letters_in(term)
    moments = [node for node in term.walk() if node.kind == "call" and node.text in MOMENTS]
    odd = reading.unmatched_letters
    letters = letters_of(term, *reading.sides, first=odd)
    scalars = [letter for letter in letters if letter.text not in lower.arrays]
    if odd <= own:
        yield from (edit for name in odd for edit in edits.rebindings(term, name))
    swapped = (
        edit
        for edit in edits.swaps(
            term, letters if odd <= own else [own for own in letters if own.text in odd]
        )
        if (
            edit.target.text in odd and edit.template in own
            if odd and odd <= own
            else edit.target.text in letters_in(edit.term)
        )
    )
    yield from _outside(swapped, moments)
    if reading.unmatched:
        return
    arrays = [node for node in term.walk() if array_key(node) in lower.arrays]
    resized = edits.of_size(term, [letter for letter in scalars if letter.text in own])
    # A whole sum or function that drops out may well be 1.
    simple = (own for own in resized if own.template or kinds(own.target).isdisjoint(_COMPOUND))
    kept = (edit for edit in simple if names(edit.term) == names(term))
    hidden = [*moments, *_opaque(claims, reading, term)]
    yield from (edit for edit in _outside(kept, hidden) if not edits.repeats_matrix(edit, arrays))
    # A matrix that the new row holds both ways round is not thought to be symmetric.
    both_ways = {
        node[0].text
        for node in reading.right.walk()
        if node.kind == "transpose"
        if sum(other == node[0] for other in reading.right.walk())
        > sum(other == node for other in reading.right.walk())
    }
    oblong = {
        name
        for name, array in claims.scope.arrays(claims.chain).items()
        if array.rows != array.columns
    }
    yield from _outside(
        edits.transpositions(term, (both_ways | oblong) & lower.arrays.keys()), hidden
    )


def _opaque(claims: Claims, reading: Reading, term: Node) -> list[Node]:
    return [
        node
        for node in term.walk()
        if node.kind == "function" and node.text in reading.names and not claims.is_standard(node)
    ]


def _outside(found: Iterable[Edit], parts: Sequence[Node]) -> Iterator[Edit]:
    return (edit for edit in found if not any(edit.is_inside(part) for part in parts))


def odd_row_out(step: OpenStep, readings: Sequence[Reading]) -> Ruling | None:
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


def _unread_parts(step: OpenStep, term: Node) -> set[Node]:
    found = (node for node in term.walk() if node.kind in ("function", "density", "total"))
    return {node for node in found if not step.claims.is_standard(node)}


def without_excuse(step: OpenStep, result: Result) -> Ruling | None:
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


def out_of_wrong_row(step: OpenStep, result: Result) -> Ruling | None:
    """A wrong row refutes the step out of it too, under the diagnostic of the step into it."""
    if not (step.previous and step.previous.verdict is Verdict.REFUTED and result.failed):
        return None
    cause = step.previous.cause or step.previous
    if cause.fix and cause.fix.row is step.left:
        mended = replace(step.left, term=cause.fix.edit.term)
    else:
        mended = step.chain.rows[step.at - 1]
    decision = step.claims.refute(result.closest()[0]) if step.agree(mended, step.right) else None
    return replace(ruled(decision), cause=cause) if decision else None
