"""Which row of a refuted step is to blame, which edit to offer, and whether that is safe."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from derivations.checking.facts.chains import Row
from derivations.checking.facts.fact import Fact
from derivations.checking.fixes.edits import Part, Slip
from derivations.checking.fixes.fixes import Proposal, Repair, Suspect
from derivations.checking.fixes.proposals import any_edit, holds_array, small_edits, typing_slips
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Claims
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import size

_MAX_REPAIRS, _MAX_FRESH = 3, 12


def editable(step: Obligation) -> tuple[Row | None, Row]:
    """A row that was proved from the one before it is not where the slip is."""
    justification = step.ledger.justification(step.chain, step.at - 1) if step.at else None
    is_sound = justification is not None and not justification.reading.facts
    return None if is_sound or step.left.item is not step.chain.item else step.left, step.right


def chosen_fix(step: Obligation, reading: Reading, found: Repair | None = None) -> Repair | None:
    """The later row is to blame, unless an edit to the earlier one mends the step before it too.

    `found` is an edit that is already known to mend this reading.
    """
    left, right = editable(step)
    later = ranked(Suspect.side(step.claims, reading, right, is_left=False), found)
    before, after = _neighbour(step, step.at - 1), _neighbour(step, step.at + 2)
    if later and before and step.ledger.justification(step.chain, step.at - 1):
        left = None
    earlier = ranked(Suspect.side(step.claims, reading, left, is_left=True), found) if left else []
    for repairs, neighbour in ((later, after), (earlier, before)):
        # The rows on both sides of a mended row vouch for it.
        if repairs and neighbour and _joins(step, repairs[0], neighbour):
            return replace(repairs[0], is_safe=_stands_out(repairs))
    repairs = later or earlier
    if not repairs:
        return None
    is_safe = (
        bool(later)
        and _stands_out(later)
        and not (left and (earlier or _may_be_mistyped(step, reading, left)))
        and not _may_break(step, later[0], step.at + 2)
        and not any(_doubtful_facts(step.claims, reading))
    )
    return replace(repairs[0], is_safe=is_safe)


def ranked(
    suspect: Suspect, found: Repair | None = None, propose: Proposal = any_edit
) -> list[Repair]:
    """The edits that mend a row, the one that its author most likely meant first."""
    repairs = list(islice(suspect.repairs(propose), _MAX_REPAIRS))
    if found and found.row is suspect.row:
        repairs = [*(own for own in repairs if own.edit.term != found.edit.term), found]
    known = set(suspect.other.walk())

    def cost(repair: Repair) -> tuple[int, int, int]:
        term = repair.edit.term
        return _extent(repair), sum(node not in known for node in term.walk()), size(term)

    return sorted(repairs, key=cost)


def best_among(suspects: Iterable[Suspect], propose: Proposal = any_edit) -> Repair | None:
    """The slightest edit to any of these rows, the first of them if it is a tie."""
    repairs = sorted(
        (repair for suspect in suspects for repair in ranked(suspect, None, propose)), key=_extent
    )
    return replace(repairs[0], is_safe=_stands_out(repairs)) if repairs else None


def _extent(repair: Repair) -> int:
    """One character, one mark such as a square, or more."""
    edit = repair.edit
    if edit.is_one_character:
        # A minus where no sign is written is one more mark: (x + m)² was not meant as (−x + m)².
        written = repair.row.item.passage.text[edit.target.start]
        return int(edit.target.kind == "term" and written not in "+-−")
    if edit.slip is Slip.LETTER and edit.target.children and not edit.part.outer:
        return 2  # That would write the whole row anew.
    is_matrix_squared = edit.slip is Slip.SQUARE and holds_array(repair.suspect, edit.target)
    return 1 if edit.is_slight and not is_matrix_squared else 2


def _stands_out(repairs: list[Repair]) -> bool:
    """Whether no other edit to the row is as slight as the first."""
    first = _extent(repairs[0])
    return first < 2 and all(_extent(other) > first for other in repairs[1:])


def _may_be_mistyped(step: Obligation, reading: Reading, left: Row) -> bool:
    """An edited row may have no value at the counterexample, so these edits get fresh points."""
    suspect = Suspect.side(step.claims, reading, left, is_left=True)
    edits = islice(typing_slips(suspect), _MAX_FRESH)
    return any(_may_hold(step.claims, suspect.reading_with(own.term)) for own in edits)


def _may_hold(claims: Claims, reading: Reading) -> bool:
    """The first few points may all be ones at which an inverse does not exist."""
    return claims.screen(reading) is not False or claims.decide(reading).outcome.accepted


def _neighbour(step: Obligation, at: int) -> Row | None:
    """The row at this place in the chain, if it is joined to the step by the step's relation."""
    if not 0 <= at < len(step.chain.rows):
        return None
    relation = step.chain.relations[at if at < step.at else at - 1]
    return step.chain.rows[at] if relation.text == step.token.text else None


def _joins(step: Obligation, repair: Repair, neighbour: Row) -> bool:
    mended = replace(repair.row, term=repair.edit.term)
    return step.agree(mended, neighbour) and not step.agree(repair.row, neighbour)


def _may_break(step: Obligation, repair: Repair, at: int) -> bool:
    if not 0 <= at < len(step.chain.rows):
        return False
    neighbour = _neighbour(step, at)
    return neighbour is None or step.agree(repair.row, neighbour)


def _doubtful_facts(claims: Claims, reading: Reading) -> Iterator[Repair]:
    """The slip may lie in a formula that the step uses, if nothing has checked that."""
    unchecked = (
        own for own in reading.facts if own.chain and not claims.ledger.is_settled(own.chain)
    )
    for suspect in suspects_among(claims, reading, unchecked):
        yield from islice(suspect.repairs(small_edits), 1)


def suspects_among(claims: Claims, reading: Reading, facts: Iterable[Fact]) -> Iterator[Suspect]:
    """The rows that give these facts of a reading their values."""
    for fact in facts:
        for row in fact.chain.rows if fact.chain else ():
            # The value may be a root or an inverse of the row, as that of σ is in `σ² = …`.
            for part in islice(_first_operands(Part(fact.value)), 4):
                if part.node is row.term:
                    reading_with = partial(_with_value, reading, fact, part)
                    yield Suspect(
                        claims, reading, row, part.node, reading.left, reading_with, False
                    )


def _first_operands(part: Part) -> Iterator[Part]:
    yield part
    if part.node.kind in ("power", "call"):
        yield from _first_operands(part.child(0))


def _with_value(reading: Reading, fact: Fact, part: Part, term: Node) -> Reading:
    changed = replace(fact, value=part.replaced(term))
    used = tuple(changed if other is fact else other for other in reading.facts)
    return replace(reading, facts=used, known=None)
