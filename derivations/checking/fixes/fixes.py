"""Looking for the one edit with which a step is accepted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from derivations.checking.facts.chains import Row
from derivations.checking.fixes import edits
from derivations.checking.fixes.edits import Edit
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import size, symbol

# The edits to try on one side of a reading.
Proposal = Callable[[Claims, Reading, Node], Iterable[Edit]]

MAX_EDITS = 250
# Edits times the size of the side: a long row gets fewer.
_MAX_NODES = 10_000
# Where no point shows the failure, each edit takes a normal form.
_MAX_BLIND_EDITS = 8
_MAX_LETTERS = 8


@dataclass(frozen=True)
class Repair:
    """An edit to one row, and the justification that accepts the step after it."""

    row: Row
    edit: Edit
    justification: Justification
    # The reading that it mends.
    reading: Reading


def find_fix(
    claims: Claims,
    readings: Sequence[Reading],
    rows: tuple[Row | None, Row | None],
    propose: Proposal,
) -> Repair | None:
    """An edit to one of the rows, the right one first, with which the step is accepted."""
    for side in (1, 0):
        if (row := rows[side]) is None:
            continue
        for reading in readings:
            term, other = (reading.right, reading.left) if side else (reading.left, reading.right)
            proposed = edits.outside_copies(propose(claims, reading, term), term, other)
            limit = min(MAX_EDITS, _MAX_NODES // size(reading.sides[side]))
            for edit in islice(proposed, limit if claims.probe(reading) else _MAX_BLIND_EDITS):
                sides = (other, edit.term) if side else (edit.term, other)
                if justification := claims.mended(reading, reading.between(*sides)):
                    return Repair(row, edit, justification, reading)
    return None


def letters_of(*terms: Node, first: Iterable[str] = ()) -> list[Node]:
    found = {node.text for term in terms for node in term.walk() if node.kind == "symbol"}
    preferred = set(first)
    ordered = sorted(found, key=lambda name: (name not in preferred, name))
    return [symbol(name) for name in ordered[:_MAX_LETTERS]]


def any_edit(claims: Claims, reading: Reading, term: Node) -> Iterator[Edit]:
    """All that is worth offering as a fix, once a step is known to be wrong."""
    letters = letters_of(reading.left, reading.right, first=reading.varying | reading.unmatched)
    yield from edits.slips(term)
    yield from edits.repairs(term, letters)
    if arrays := claims.lowering(reading).arrays:
        yield from edits.transpositions(term, arrays)
        yield from edits.lost_matrices(term, arrays)
