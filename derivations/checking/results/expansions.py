"""Taylor expansions, O(·) and series that end in dots are checked to the order kept."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derivations.checking.fixes.choice import best_among
from derivations.checking.fixes.fixes import Suspect
from derivations.checking.fixes.proposals import coefficient_edits
from derivations.checking.latex.tree import Node
from derivations.checking.results.shared import adopted, hesitation, resting_on
from derivations.checking.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import ELLIPSIS, added, kinds, names, rebuilt
from derivations.kernel import nodes
from derivations.kernel.claim import Relation, Unsupported, Verdict
from derivations.kernel.relations.expansion import centres

_MAX_CENTRES = 4
_REMAINDERS = {"O": nodes.BigO, "o": nodes.LittleO}


def has_remainder(term: Node) -> bool:
    return "order" in kinds(term) or ("constant" in kinds(term) and ELLIPSIS in term.walk())


class Expansion:
    def __init__(self, step: Obligation, reading: Reading) -> None:
        self._step, self._claims, self._written = step, step.claims, reading
        self._lower = step.claims.lowering(reading)
        self._remainders: dict[Node, Node] = {}
        self._is_explicit = has_remainder(reading.right)

    def ruling(self) -> Ruling | None:
        """None if the right side is no expansion in a letter of the left."""
        try:
            plain = self._written.between(*map(self._lowerable, self._written.sides))
            unfolded = self._step.search.unfolded(plain, self._defined(plain))
            if not self._claims.is_replayable(unfolded):
                return None
            readings = list(self._about_each_centre(unfolded))[:_MAX_CENTRES]
            found = [resting_on(self._claims.decide(own), unfolded) for own in readings]
        except Unsupported:
            return None
        if accepted := next((own for own in found if own.outcome.accepted), None):
            return ruled(accepted)
        if found and all(own.outcome.verdict is Verdict.REFUTED for own in found):
            for reading, justification in zip(readings, found, strict=True):
                if slip := self._slip(unfolded, reading, justification):
                    return slip
        if not self._is_explicit:
            return None
        if self._step.is_first and self._written.left.kind in ("symbol", "element", "function"):
            return None if unfolded.facts else given("a definition")
        return unknown("it was not shown to hold to the order kept", next(iter(found), None))

    def _defined(self, reading: Reading) -> set[str]:
        """Functions, and the names that only one side has."""
        nodes = (node for side in reading.sides for node in side.walk())
        return {node.text for node in nodes if node.kind == "function"} | reading.unmatched

    def _lowerable(self, term: Node) -> Node:
        if term.kind != "order" and term != ELLIPSIS:
            return rebuilt(term, map(self._lowerable, term.children))
        if term not in self._remainders:
            kind = _REMAINDERS.get(term.text)
            value = kind(self._lower.number(term[0])) if kind else nodes.Dots()
            self._remainders[term] = self._lower.adopt(value, names(term))
        return self._remainders[term]

    def _about_each_centre(self, reading: Reading) -> Iterator[Reading]:
        left, right = reading.sides
        for variable, point in centres(self._lower(right)):
            if variable.name in names(left):
                towards = adopted(self._claims, reading, point)
                varying = frozenset([variable.name])
                yield Reading(left, right, Relation.EXPANSION, varying, towards=towards)

    def _slip(self, unfolded: Reading, reading: Reading, found: Justification) -> Ruling | None:
        """It must be meant as this expansion: it starts right, or one edit makes it right."""
        step, item = self._step, self._step.chain.item
        if hesitation(item):
            return None
        if not self._is_understood(reading):
            return self._mended(unfolded, reading, found) if self._is_explicit else None
        if unfolded.unmatched:
            return None
        starts_right = self._starts_right(reading)
        if not (self._is_explicit or (starts_right and item.cue("expansion", "nearby"))):
            return self._mended(unfolded, reading, found) if starts_right else None
        ruling = self._mended(unfolded, reading, found)
        if ruling is None and starts_right and step.chain.item.is_display:
            return replace(ruled(found), rule="wrong-expansion")
        return ruling

    def _mended(self, unfolded: Reading, reading: Reading, found: Justification) -> Ruling | None:
        def reading_with(term: Node) -> Reading:
            edited = unfolded.between(unfolded.left, self._lowerable(term))
            return reading.between(*edited.sides)

        written = self._written
        suspect = Suspect(
            self._claims, reading, self._step.right, written.right, written.left, reading_with
        )
        fix = best_among([suspect], coefficient_edits)
        # An approximation that is no expansion, such as a fit, has other numbers on purpose.
        if fix is None or not (self._is_explicit or fix.edit.is_slight):
            return None
        return replace(ruled(found), fix=replace(fix, is_safe=False), rule="wrong-expansion")

    def _is_understood(self, reading: Reading) -> bool:
        """At an optimum, the derivative of an unknown function is zero and may be left out."""
        nodes = (node for side in reading.sides for node in side.walk())
        return not any(
            node.kind in ("function", "density", "total") and not self._claims.is_standard(node)
            for node in nodes
        )

    def _starts_right(self, reading: Reading) -> bool:
        """Whether the first term alone is the left side's leading term."""
        right = reading.right
        if right.kind != "sum" or right[0][0].kind == "adopted":
            return False
        first = right[0]
        gauge = self._lower.adopt(nodes.LittleO(self._lower(first[0])), names(first))
        leading = added((first.text, first[0]), ("+", gauge))
        try:
            return self._claims.decide(reading.between(reading.left, leading)).outcome.accepted
        except Unsupported:
            return False
