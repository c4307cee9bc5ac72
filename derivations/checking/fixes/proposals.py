"""The edits that count as evidence of a slip, because no missing fact could stand in for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from derivations.checking.fixes import edits
from derivations.checking.fixes.edits import Edit
from derivations.checking.fixes.fixes import letters_of
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import array_key
from derivations.checking.search.claims import Claims
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import MOMENTS, kinds, letters_in, names

_COMPOUND = ("sum", "ranged", "total", "function", "density", "call", "derivative", "limit")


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
