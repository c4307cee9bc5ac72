"""Looking for the edits with which a step is accepted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product, takewhile

from derivations.checking.facts.chains import Row
from derivations.checking.fixes.edits import Edit, Slip
from derivations.checking.fixes.screen import EQUALITIES, Screen
from derivations.checking.latex.tree import Node
from derivations.checking.notation.resolver import SLASH
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import size
from derivations.kernel import effort
from derivations.kernel.claim import Unsupported

# How many edits are tried: in floating point; by the kernel at one point; and, where no point
# shows the failure, by normal form.
_MAX_SCREENED, _MAX_PROBED, _MAX_BLIND = 1200, 60, 6
_BLIND = (Slip.LOGARITHM, Slip.SIGN, Slip.NUMBER)
# How many of those that pass in floating point go to the kernel.
_MAX_ADMITTED = 12
# Edits times the size of the sides: a long row gets fewer.
_MAX_NODES = 100_000
# The kernel's effort after which a search for a fix takes up no more rows. At twice that it ends.
_EFFORT = 30_000


@dataclass(frozen=True, eq=False)
class Suspect:
    """A row that may hold the slip for which a reading fails."""

    claims: Claims
    reading: Reading
    row: Row
    # The row's term as it was read, and the term that it should agree with.
    term: Node
    other: Node
    # The reading with another term in this one's place.
    reading_with: Callable[[Node], Reading]
    # Whether a part that `other` has letter for letter is taken to be right.
    keeps_copies: bool = True

    @classmethod
    def side(cls, claims: Claims, reading: Reading, row: Row, *, is_left: bool) -> Suspect:
        left, right = reading.left, reading.right
        if is_left:
            return cls(claims, reading, row, left, right, lambda new: reading.between(new, right))
        return cls(claims, reading, row, right, left, lambda new: reading.between(left, new))

    def mended(self, term: Node) -> Justification | None:
        edited = self.reading_with(term)
        if edited.relation in EQUALITIES:
            return self.claims.mended(self.reading, edited)
        try:
            found = self.claims.decide(edited) if self.claims.screen(edited) else None
        except Unsupported:
            return None
        return found if found and found.outcome.accepted else None

    def repairs(self, propose: Proposal) -> Iterator[Repair]:
        try:
            tried = {self.term}
            for edit in self._screened(propose(self)):
                if edit.term not in tried and (justification := self.mended(edit.term)):
                    yield Repair(self, edit, justification)
                tried.add(edit.term)
        except Unsupported:
            return

    def _screened(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        if self.reading.relation not in EQUALITIES:
            return islice(edits, _MAX_PROBED)
        if self.claims.probe(self.reading) is None:
            return takewhile(lambda edit: edit.slip in _BLIND, islice(edits, _MAX_BLIND))
        if (screen := _screen(self.claims, self.reading)) is None:
            return islice(edits, _MAX_PROBED)
        screen.renew_budget()
        edits = islice(edits, min(_MAX_SCREENED, _MAX_NODES // size(self.term)))
        admitted = (edit for edit in edits if screen.admits(*self.reading_with(edit.term).sides))
        return islice(admitted, _MAX_ADMITTED)

    def repair(self, propose: Proposal) -> Repair | None:
        return next(self.repairs(propose), None)


# The edits to try on a row, the likeliest first.
Proposal = Callable[[Suspect], Iterable[Edit]]


@dataclass(frozen=True)
class Repair:
    """An edit to one row, and the justification that accepts the step after it."""

    suspect: Suspect
    edit: Edit
    justification: Justification
    # Whether it is the one edit that mends the step, and breaks no neighbour.
    is_safe: bool = False

    @property
    def row(self) -> Row:
        return self.suspect.row

    @property
    def reading(self) -> Reading:
        """The reading that it mends."""
        return self.suspect.reading

    @property
    def may_be_misread(self) -> bool:
        """Whether it only takes a factor across a slash whose reach is open, as in `n/s² y`."""
        used = (row for fact in self.reading.facts if fact.chain for row in fact.chain.rows)
        is_open = any(SLASH in row.ambiguities for row in (self.row, *used))
        return is_open and self.edit.slip in (Slip.INVERSE, Slip.BRACKET)


@lru_cache(maxsize=8)
def _screen(claims: Claims, reading: Reading) -> Screen | None:
    probe = claims.probe(reading)
    return Screen.of(probe, claims.lowering(reading), reading) if probe else None


def find_fix(
    claims: Claims,
    readings: Sequence[Reading],
    rows: tuple[Row | None, Row | None],
    propose: Proposal,
) -> Repair | None:
    """An edit to one of the rows, the right one first, with which the step is accepted."""

    def likeliest(suspect: Suspect) -> Iterable[Edit]:
        edits = islice(propose(suspect), _MAX_NODES // sum(map(size, suspect.reading.sides)))
        return takewhile(lambda _: effort.spent() <= enough + _EFFORT, edits)

    enough = effort.spent() + _EFFORT
    for (row, is_left), reading in product(((rows[1], False), (rows[0], True)), readings):
        search = reading, is_left, propose
        if row is None or search in claims.fruitless or effort.spent() > enough:
            continue
        if found := Suspect.side(claims, reading, row, is_left=is_left).repair(likeliest):
            return found
        claims.fruitless.add(search)
    return None
