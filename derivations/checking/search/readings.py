"""One way to read a step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter

from derivations.checking.facts.fact import Fact, is_density_name
from derivations.checking.facts.library import Proposal
from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities
from derivations.checking.notation.arrays import holds, slice_of
from derivations.checking.terms.trees import free_elements, kinds, letters_in, names, quantities
from derivations.kernel.claim import Relation
from derivations.kernel.replay.records import Rewriting


@dataclass(frozen=True)
class Reading:
    """Two sides as written, and what is brought to bear on them."""

    left: Node
    right: Node
    relation: Relation = Relation.EQUAL
    varying: frozenset[str] = frozenset()
    # Facts that rewrite both sides, in order, and equations that are handed over as hypotheses.
    facts: tuple[Fact, ...] = ()
    equations: tuple[Fact, ...] = ()
    # Ambiguities that are read the less usual way, and names for sizes that were left open.
    others: frozenset[str] = frozenset()
    sizes: tuple[tuple[str, str], ...] = ()
    # Further hypotheses: inequalities, and which names are random and independent.
    premises: tuple[Node, ...] = ()
    random: frozenset[str] = frozenset()
    independent: tuple[frozenset[str], ...] = ()
    # The point about which an expansion is taken.
    towards: Node | None = None
    # What this reading needs that the text does not say. If it is needed, the step is `unknown`.
    unsaid: str = ""
    # Whether it rests on a convention, so that its failing shows nothing.
    is_guess: bool = False
    # Whether the library of standard results has a part in it.
    uses_library: bool = field(default=False, compare=False)
    # The sides after rewriting, if they are at hand.
    known: tuple[Node, Node] | None = field(default=None, compare=False)

    @cached_property
    def sides(self) -> tuple[Node, Node]:
        left, right = self.known or (self.left, self.right)
        for fact in () if self.known else self.facts:
            left, right = fact(left), fact(right)
        return left, right

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Each distinct part of the two sides, in the order written."""
        return tuple(dict.fromkeys(node for side in self.sides for node in side.walk()))

    @cached_property
    def names(self) -> frozenset[str]:
        return names(self.sides[0]) | names(self.sides[1])

    @cached_property
    def quantities(self) -> tuple[frozenset[str], frozenset[str]]:
        """A stated moment ties its names to both sides, and so does the size of an array."""
        equations = self.equations if self.uses_library else ()
        tied = frozenset().union(*(names(own.pattern) | names(own.value) for own in equations))
        tied = tied.union(name for _, name in self.sizes)
        found = quantities(self.sides[0]), quantities(self.sides[1])
        tied &= found[0] | found[1]
        return found[0] | tied, found[1] | tied

    @property
    def unmatched(self) -> frozenset[str]:
        """The names that one side has and the other lacks."""
        return self.quantities[0] ^ self.quantities[1]

    @property
    def unmatched_letters(self) -> frozenset[str]:
        return self.unmatched & (letters_in(self.sides[0]) | letters_in(self.sides[1]))

    @property
    def trades_names(self) -> bool:
        """Whether some names go and others come, as when a fact from elsewhere is put in."""
        left, right = self.quantities
        return bool(left - right and right - left)

    @property
    def trades_only_densities(self) -> bool:
        """Abstract densities are related by the product rule, whatever their names."""
        return all(map(is_density_name, self.unmatched))

    @property
    def trades_only_entries(self) -> bool:
        """Whether the names that go are the entries or the rows of those that come, as xᵢ of X."""
        left, right = self.quantities
        nodes = [node for node in self.nodes if node.text in left ^ right]
        tied = {
            own.text
            for whole in nodes
            for part in nodes
            if (whole.kind, part.kind) == ("symbol", "element")
            if holds(whole, part) or slice_of(whole, part)
            for own in (whole, part)
        }
        return left - right <= tied or right - left <= tied

    @property
    def shifts_indices(self) -> bool:
        """Whether a term such as xₜ₋₁ stands on one side only, as when a recurrence is put in."""
        left, right = (
            {
                (own.text, *(place_of(at) or at for at in own.children))
                for own in free_elements(side)
            }
            for side in self.sides
        )
        indices = (at for _, *places in left ^ right for at in places)
        return any(at.kind == "sum" if isinstance(at, Node) else all(at) for at in indices)

    def using(self, fact: Fact) -> Reading | None:
        """This reading with one more fact, or None if that changes nothing."""
        sides = fact(self.sides[0]), fact(self.sides[1])
        return None if sides == self.sides else self._but(facts=(*self.facts, fact), known=sides)

    def with_proposal(self, proposal: Proposal) -> Reading:
        reading = self
        for fact in proposal.facts:
            reading = reading.using(fact) or reading
        return replace(
            reading,
            equations=(*self.equations, *proposal.equations),
            premises=(*self.premises, *proposal.premises),
            random=self.random | proposal.random,
            independent=(*self.independent, *proposal.independent),
            is_guess=self.is_guess or not proposal.is_firm,
            uses_library=True,
        )

    def rewritings(self) -> Iterator[Rewriting]:
        """Each single use of each fact, in order."""
        sides = [self.left, self.right]
        for fact in self.facts:
            for side, term in enumerate(sides):
                if (rewritten := fact(term)) is not term:
                    yield from fact.rewritings(term, side)
                    sides[side] = rewritten

    def between(self, left: Node, right: Node) -> Reading:
        return self._but(left=left, right=right, known=None)

    def _but(self, **changes: object) -> Reading:
        """As `replace`, which takes five times as long."""
        other = object.__new__(Reading)
        vars(other).update(zip(_FIELDS, _values(self), strict=True), **changes)
        return other


_FIELDS = [own.name for own in fields(Reading)]
_values = attrgetter(*_FIELDS)


def by_scale(reading: Reading) -> Reading | None:
    """The reading with a scale for each rate, if it holds a density that may have either."""
    for side in (side for side in reading.sides if "function" in kinds(side)):
        found = (densities.family_of(node.text) for node in side.walk() if node.kind == "function")
        if any(family and densities.has_open_convention(family) for family in found):
            return replace(reading, others=reading.others | {densities.SCALE_READING})
    return None


def place_of(index: Node) -> tuple[str, int] | None:
    """An index as a letter, if it has one, and a whole number."""
    if index.kind == "number":
        return ("", int(index.text[:9])) if index.text.isdecimal() else None
    if index.kind == "symbol":
        return index.text, 0
    if index.kind != "sum" or any(part.text == "-" and names(part) for part in index.children):
        return None
    letter, offset = "", 0
    for part in index.children:
        if (found := place_of(part[0])) is None:
            return None
        letter, offset = letter + found[0], offset + found[1] * (-1 if part.text == "-" else 1)
    return letter, offset
