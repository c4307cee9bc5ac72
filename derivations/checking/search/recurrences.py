"""Unrolling a recurrence such as yₜ = c + φ yₜ₋₁, one term of the sequence at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields

from derivations.checking.facts.fact import Fact
from derivations.checking.facts.instances import Bindings
from derivations.checking.latex.tree import Node
from derivations.checking.search.readings import Reading, place_of
from derivations.checking.terms.trees import ZERO, free_elements

_MAX_TERMS = 4


@dataclass(frozen=True, eq=False)
class _AtOneIndex(Fact):
    """It leaves the other terms of its sequence as they are."""

    only: Node = ZERO

    def bindings(self, term: Node) -> Bindings | None:
        return super().bindings(term) if term == self.only else None


def is_recurrence(fact: Fact) -> bool:
    """Whether a fact gives any term of a sequence by earlier ones."""
    pattern = fact.pattern
    if pattern.kind != "element" or len(pattern.children) != 1 or not fact.parameters:
        return False
    places = [
        place_of(own[0]) for own in fact.value.walk() if own.text == pattern.text and own.children
    ]
    return bool(places) and all(own and own[0] == pattern[0].text and own[1] < 0 for own in places)


def unrolled(reading: Reading, fact: Fact) -> Iterator[Reading]:
    """With the latest term replaced each time, while there is an earlier one to come down to."""
    for _ in range(_MAX_TERMS):
        terms = (own for side in reading.sides for own in free_elements(side))
        placed = {own: place_of(own[0]) for own in terms if own.text == fact.pattern.text}
        places = {own: place for own, place in placed.items() if place}
        if len(set(places.values())) < 2 or len({place[0] for place in places.values()}) > 1:
            return
        latest = max(places, key=lambda own: (places[own], own.key))
        once = _AtOneIndex(
            **{own.name: getattr(fact, own.name) for own in fields(Fact)}, only=latest
        )
        if (following := reading.using(once)) is None:
            return
        yield (reading := following)
