"""One relation of a chain, with the ways to read it."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.facts.chains import Chain, Row, read_row
from derivations.checking.language import prose
from derivations.checking.search import integrals
from derivations.checking.search.claims import Claims
from derivations.checking.search.ledger import Ledger
from derivations.checking.search.readings import Reading, by_scale
from derivations.checking.search.search import QUICK, ProofSearch
from derivations.checking.search.variables import varying_choices
from derivations.kernel.claim import Relation

_MAX_AMBIGUITIES = 4


class Obligation:
    """A step that has no ruling yet: two rows, a relation, and all that is in reach of them."""

    def __init__(self, ledger: Ledger, chain: Chain, at: int) -> None:
        scope = ledger.scope
        self.ledger, self.scope, self.chain, self.at = ledger, scope, chain, at
        self.left, self.right = chain.rows[at : at + 2]
        self.token = chain.relations[at]
        self.is_first = not chain.continues and (at == 0 or chain.relations[at - 1].text == r"\sim")
        self.claims = Claims(ledger, chain, (self.left, self.right))
        labels = prose.references(
            f"{self.token.note} {self.right.side.remark} {chain.item.sentence}"
        )
        self.search = ProofSearch(self.claims, scope.equations.cited(labels, chain))
        self.readings = list(self.readings_of(self.left, self.right))

    def readings_of(self, left: Row, right: Row) -> Iterator[Reading]:
        """The usual reading, then one for each ambiguity read the other way."""
        if self.token.text == r"\propto":
            relation = Relation.PROPORTIONAL
        elif left.has_constant or right.has_constant:
            relation = Relation.UP_TO_CONSTANT
        else:
            relation = Relation.EQUAL
        choices = self.varying() if relation is not Relation.EQUAL else [frozenset()]
        for one, other, others in self._pairs(left, right):
            if one.term and other.term:
                found = [
                    self.claims.extents.clipped(
                        Reading(one.term, other.term, relation, own, others=others)
                    )
                    for own in choices
                ]
                yield from found
                if not others:
                    yield from (
                        () if self.scope.says(prose.RATE) else filter(None, map(by_scale, found))
                    )
                    yield from (
                        other
                        for own in found
                        for other in integrals.readings(self.scope, self.chain.item.reach, own)
                    )

    def _pairs(self, left: Row, right: Row) -> Iterator[tuple[Row, Row, frozenset[str]]]:
        yield left, right, frozenset()
        for ambiguity in sorted(left.ambiguities | right.ambiguities)[:_MAX_AMBIGUITIES]:
            others = frozenset([ambiguity])
            one, other = (
                read_row(row.item, row.side, self.scope.vocabulary, others)
                if ambiguity in row.ambiguities
                else row
                for row in (left, right)
            )
            yield from ((one, other, others), (one, right, others), (left, other, others))

    def varying(self) -> list[frozenset[str]]:
        """A chain keeps to the variables with which its earlier steps were accepted."""
        for at in range(self.at):
            if (earlier := self.ledger.justification(self.chain, at)) and earlier.reading.varying:
                return [earlier.reading.varying]
        return varying_choices(self.scope, self.chain)

    def agree(self, left: Row, right: Row) -> bool:
        """Whether two rows stand in this step's relation."""
        readings = list(self.readings_of(left, right))
        return bool(readings and self.search.run(readings, QUICK).accepted)
