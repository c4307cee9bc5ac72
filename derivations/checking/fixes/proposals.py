"""Which edits to try.

`small_edits` and `larger_edits` are evidence of a slip, because no missing fact could stand in
for them. `any_edit` adds those that are worth offering once a step is known to be wrong.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from derivations.checking.fixes import changes
from derivations.checking.fixes.edits import Change, Edit, Part, Slip, edits_of, parts_of, unplaced
from derivations.checking.fixes.fixes import Suspect
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import array_key, is_capital
from derivations.checking.terms.names import signature
from derivations.checking.terms.trees import (
    MOMENTS,
    NAMES_OF_VALUES,
    kinds,
    letters_in,
    names,
)

_MAX_LETTERS, _MAX_BORROWED = 8, 5
_COMPOUND = ("sum", "ranged", "total", "function", "density", "call", "derivative", "limit")
_MISTYPED = changes.doubled_logarithms, changes.signs, changes.digits, changes.turned_differences
_LOST = changes.logarithms, changes.squares, changes.inverses, changes.twos, changes.plus_signs
_APPLIED = ("function", "density", "derivative", "at")
# Digits and letters that are taken for each other in handwriting or in print.
_LOOK_ALIKE = {("2", "z"), ("2", "Z"), ("1", "l"), ("5", "s"), ("5", "S"), ("6", "b"), ("9", "q")}


def typing_slips(suspect: Suspect) -> Iterator[Edit]:
    """One character is wrong: a sign or a digit."""
    return edits_of(_parts(suspect), changes.signs, changes.digits)


def small_edits(suspect: Suspect) -> Iterator[Edit]:
    """A sign or a digit, or a lost logarithm, square, inverse, half or plus sign."""
    parts = [part for part in _parts(suspect) if not _is_in_unknown_function(suspect, part)]
    yield from edits_of(parts, *_MISTYPED)
    inner = (part for part in _parts(suspect) if part not in parts and _is_a_later_term(part))
    yield from edits_of(list(inner), changes.signs)
    # With σ = 1 or H² = I a letter would leave the row, and an edit could mimic that.
    lost = suspect.reading.unmatched_letters if not suspect.reading.varying else frozenset()
    for edit in edits_of(parts, *_LOST):
        if edit.slip is Slip.SQUARE and not _is_plainly_squared(suspect, edit):
            continue
        if edit.slip not in (Slip.SQUARE, Slip.INVERSE) or lost.isdisjoint(names(edit.target)):
            yield edit


def _is_a_later_term(part: Part) -> bool:
    """No symmetry of an unknown f about zero turns f(a + h) into f(a − h)."""
    return part.node.kind == "term" and part.at > 0


def lost_inverses(suspect: Suspect) -> Iterator[Edit]:
    """A function that the step also has with its inverse, the other way round."""
    nodes = (*suspect.other.walk(), *suspect.reading.nodes)
    known = {signature(own.text)[0]: own.text for own in nodes if own.kind == "function"}
    for part in parts_of(suspect.term):
        node = part.node
        if node.kind == "function" and (name := known.get(signature(node.text)[0] + "^{-1}")):
            yield Edit(Slip.INVERSE, part, Node("function", name, node.children))


def _is_plainly_squared(suspect: Suspect, edit: Edit) -> bool:
    """A letter may be binary or idempotent, unless its own row squares it too."""
    if edit.target.kind in NAMES_OF_VALUES or edit.target.kind == "function":
        return edit.new in set(suspect.term.walk()) and not _is_averaged(edit.part)
    return not holds_array(suspect, edit.target) or edit.target.kind in ("norm", "bars", "call")


def larger_edits(suspect: Suspect) -> Iterator[Edit]:
    """Only edits that no fact such as σ = 1, m = n or P² = P could stand in for.

    Putting in such a fact removes a letter from the whole row, and these edits leave it there.
    """
    parts = [part for part in _parts(suspect) if not _is_averaged(part)]
    yield from _wrong_letters(suspect, parts)
    yield from changes.running_indices(parts)
    if suspect.reading.trades_names:
        return
    parts = [part for part in parts if not _is_in_unknown_function(suspect, part)]
    present = letters_in(suspect.term)
    returning = present | _in_later_rows(suspect)
    factors = [
        letter
        for letter in _scalars(suspect, _letters(suspect))
        if letter.text in returning or letter.kind == "element"
    ]
    for edit in edits_of(parts, *_changes_of_size(factors)):
        if _could_be_a_fact(suspect, edit):
            continue
        gained = names(edit.term) - names(suspect.term)
        if names(suspect.term) <= names(edit.term) and (gained <= returning or _is_weight(edit)):
            yield edit
    transposed = changes.transpositions(_not_symmetric(suspect))
    yield from edits_of(parts, transposed, changes.exchanged_transposes)
    yield from edits_of(parts, changes.numbers, changes.repeated_terms(_borrowed(suspect, "term")))
    yield from filter(_moves_an_end_by_one, edits_of(parts, changes.limits))
    raised = edits_of(parts, changes.lost_exponents(_exponents(suspect)))
    yield from (edit for edit in raised if not holds_array(suspect, edit.target))


def _moves_an_end_by_one(edit: Edit) -> bool:
    """The first term of a sequence may be zero for a reason that was not read."""
    whole, new = edit.part.parent, edit.new
    if whole is None or new is None or whole.text == "int":
        return False
    if new.kind == "sum":
        return bool(names(new))
    is_spelt_out = kinds(whole[0]).isdisjoint(["element", "function", "density"])
    return is_spelt_out and {edit.target.text, new.text} == {"0", "1"}


def _changes_of_size(factors: list[Node]) -> list[Change]:
    return [
        changes.squares,
        changes.exponents,
        changes.omissions,
        changes.shifts,
        changes.lost_factors(factors),
        changes.brackets,
        changes.roots,
    ]


def _could_be_a_fact(suspect: Suspect, edit: Edit) -> bool:
    """Such as P² = P, HX = X, or that a whole sum or function is 1."""
    target = edit.target
    if edit.slip is Slip.FACTOR and (edit.new is None or edit.new in target.children[:1]):
        dropped = target[1] if edit.new else target
        is_one_entry = dropped.kind == "element" and not any(map(names, dropped.children))
        is_compound = not kinds(dropped).isdisjoint(_COMPOUND)
        return is_compound or is_one_entry or holds_array(suspect, dropped)
    is_power = edit.slip in (Slip.SQUARE, Slip.EXPONENT, Slip.ROOT)
    is_length = target.kind == "power" and target[0].kind in ("norm", "bars")
    return is_power and holds_array(suspect, target) and not is_length


def _is_weight(edit: Edit) -> bool:
    """Whether an edit gives each term of a sum a factor of its own."""
    indices = {node[1].text for node in edit.part.ancestors if node.kind == "ranged"}
    gained = set(edit.new.walk()) - set(edit.target.walk()) if edit.new else ()
    return any(node.kind == "element" and indices & names(node) for node in gained)


def _wrong_letters(suspect: Suspect, parts: list[Part]) -> Iterator[Edit]:
    odd, present = suspect.reading.unmatched_letters, letters_in(suspect.term)
    letters = _letters(suspect)
    if odd and odd <= present:
        # A letter that comes from nowhere stands for one that the row has elsewhere.
        yield from edits_of(parts, *map(changes.rebindings, sorted(odd)))
        strays = [part for part in parts if part.node.text in odd]
        yield from changes.swaps(strays, [letter for letter in letters if letter.text in present])
        return
    others = [letter for letter in letters if not odd or letter.text in odd]
    counts = Counter(suspect.term.walk())
    repeated = [part for part in parts if counts[part.node] > 1]
    yield from changes.swaps(repeated, others if odd else others + _applied(suspect))
    yield from changes.other_events(repeated, suspect.term, suspect.other)
    for edit in edits_of(parts, changes.letters_for_digits(others if odd else ())):
        if edit.new and (edit.target.text, edit.new.text) in _LOOK_ALIKE:
            yield edit


def stray_letters(suspect: Suspect) -> Iterator[Edit]:
    """For a letter that the other row lacks, one that this row lacks."""
    ours, theirs = letters_in(suspect.term), letters_in(suspect.other)
    strays = [part for part in _parts(suspect) if part.node.text in ours - theirs]
    return changes.swaps(strays, [own for own in _letters(suspect) if own.text in theirs - ours])


def any_edit(suspect: Suspect) -> Iterator[Edit]:
    parts, letters = _parts(suspect), _letters(suspect)
    yield from edits_of(parts, *_MISTYPED, *_LOST, changes.limits)
    yield from changes.swaps(parts, letters + _applied(suspect))
    yield from changes.other_events(parts, suspect.term, suspect.other)
    factors = _scalars(suspect, letters + _borrowed(suspect, "product"))
    yield from edits_of(
        parts,
        *_changes_of_size(factors)[1:],
        changes.dropped_terms,
        changes.complements,
        changes.wrong_operations,
    )
    missing = sorted(letters, key=lambda letter: letter.text in names(suspect.term))
    if arrays := suspect.claims.lowering(suspect.reading).arrays:
        matrices = [own for own in letters if own.text in arrays and is_capital(own.text)]
        tried = changes.transpositions(arrays), changes.reorderings, changes.lost_matrices(matrices)
        yield from edits_of(parts, *tried, changes.exchanged_transposes)
    yield from edits_of(
        parts,
        changes.numbers,
        changes.lost_exponents(_exponents(suspect)),
        changes.repeated_terms(_borrowed(suspect, "term")),
        changes.letters_for_digits(_scalars(suspect, letters)),
        changes.lost_terms(list(dict.fromkeys(_borrowed(suspect, "term") + missing))),
        *map(changes.rebindings, sorted(suspect.reading.unmatched_letters)),
    )


def coefficient_edits(suspect: Suspect) -> Iterator[Edit]:
    tried = (
        changes.signs,
        changes.digits,
        changes.twos,
        changes.shifts,
        changes.squares,
        changes.numbers,
    )
    return edits_of(_parts(suspect), *tried)


def omissions(suspect: Suspect) -> Iterator[Edit]:
    return edits_of(_parts(suspect), changes.omissions)


def _parts(suspect: Suspect) -> list[Part]:
    return parts_of(suspect.term, suspect.other if suspect.keeps_copies else None)


def _letters(suspect: Suspect) -> list[Node]:
    """The letters of both rows. Those that one row lacks, or that vary, come first."""
    reading = suspect.reading
    terms = dict.fromkeys((suspect.term, suspect.other, *reading.sides))
    nodes = (node for term in terms for node in term.walk())
    found = dict.fromkeys(node for node in nodes if node.kind in NAMES_OF_VALUES)
    odd = reading.unmatched_letters | reading.varying
    ordered = sorted(found, key=lambda node: node.text not in odd)
    return list(map(unplaced, ordered[: _MAX_LETTERS + len(odd) // 2]))


def _applied(suspect: Suspect) -> list[Node]:
    nodes = (node for term in (suspect.other, suspect.term) for node in term.walk())
    found = dict.fromkeys(node for node in nodes if node.kind in _APPLIED)
    return list(map(unplaced, found))[:_MAX_BORROWED]


def _borrowed(suspect: Suspect, role: str) -> list[Node]:
    """The factors or the terms of the other row that this one lacks."""
    present = set(suspect.term.walk())
    found = dict.fromkeys(
        child
        for node in suspect.other.walk()
        for child in (node.children if node.kind == role else ())
        if child not in present and (role == "term" or child.kind not in NAMES_OF_VALUES)
    )
    return list(map(unplaced, found))[:_MAX_BORROWED]


def _exponents(suspect: Suspect) -> list[Node]:
    """Those with a letter that the row itself has. If that letter were 1, it would have none."""
    powers = (node for node in suspect.term.walk() if node.kind == "power" and names(node[1]))
    return list(dict.fromkeys(unplaced(power[1]) for power in powers))[:_MAX_BORROWED]


def _scalars(suspect: Suspect, terms: Iterable[Node]) -> list[Node]:
    return [term for term in terms if not holds_array(suspect, term)]


def holds_array(suspect: Suspect, term: Node) -> bool:
    arrays = suspect.claims.lowering(suspect.reading).arrays
    return bool(arrays) and any(array_key(node) in arrays for node in term.walk())


def _in_later_rows(suspect: Suspect) -> frozenset[str]:
    """A letter that comes back in a later row was not set to 1."""
    later = (
        row.term
        for row in suspect.claims.chain.rows
        if row.item is suspect.row.item and row.side.start > suspect.row.side.start
    )
    terms = [term for term in later if term and term != suspect.other]
    return frozenset().union(*map(letters_in, terms))


def _not_symmetric(suspect: Suspect) -> set[str]:
    """The matrices that are oblong, or that the later row holds both ways round."""
    counts = Counter(suspect.reading.right.walk())
    both_ways = {
        node[0].text
        for node in counts
        if node.kind == "transpose" and counts[node[0]] > counts[node]
    }
    claims = suspect.claims
    arrays = claims.scope.arrays(claims.chain)
    oblong = {name for name, array in arrays.items() if array.rows != array.columns}
    return (both_ways | oblong) & claims.lowering(suspect.reading).arrays.keys()


def _is_averaged(part: Part) -> bool:
    """Under E, a binary X has X² = X, and X₁ may stand for X₂."""
    return any(node.kind == "call" and node.text in MOMENTS for node in part.ancestors)


def _is_in_unknown_function(suspect: Suspect, part: Part) -> bool:
    """f(−x) = f(x) may well hold."""
    return any(
        node.kind == "function"
        and node.text in suspect.reading.names
        and not suspect.claims.is_standard(node)
        for node in part.ancestors
    )
