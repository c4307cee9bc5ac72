"""One relation of a chain, with the ways to read it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from derivations.checking.facts.chains import Chain, Row, density_in, read_row, unscaled
from derivations.checking.language import prose
from derivations.checking.search import integrals
from derivations.checking.search.claims import Claims
from derivations.checking.search.ledger import Ledger
from derivations.checking.search.naming import shown
from derivations.checking.search.readings import Reading, by_scale
from derivations.checking.search.search import QUICK, ProofSearch
from derivations.checking.search.variables import Choice, varying_choices
from derivations.checking.terms.trees import names, symbol
from derivations.kernel.claim import Relation

_MAX_AMBIGUITIES = 4
_CONSTANTS = (symbol("C"), symbol("c"))
_RELATIONS = {
    r"\propto": Relation.PROPORTIONAL,
    "<": Relation.LESS,
    ">": Relation.GREATER,
    r"\le": Relation.AT_MOST,
    r"\ge": Relation.AT_LEAST,
}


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
        self.search = ProofSearch(
            self.claims, scope.equations.cited(labels, chain), looks_below=not self.is_first
        )

    @cached_property
    def readings(self) -> list[Reading]:
        return list(self.readings_of(self.left, self.right))

    def readings_of(self, left: Row, right: Row) -> Iterator[Reading]:
        """The usual reading, then one for each ambiguity read the other way."""
        left, right = self.with_constant(left), self.with_constant(right)
        has_constant = left.has_constant or right.has_constant
        relation = _RELATIONS.get(self.token.text, Relation.EQUAL)
        if has_constant and relation is Relation.EQUAL:
            relation = Relation.UP_TO_CONSTANT
        elif has_constant and relation is not Relation.PROPORTIONAL:
            return
        is_loose = relation in (Relation.UP_TO_CONSTANT, Relation.PROPORTIONAL)
        choices = self.varying() if is_loose else [Choice(frozenset())]
        for one, other, others in self._pairs(left, right):
            if not (one.term and other.term):
                continue
            plain = Reading(one.term, other.term, relation, others=others)
            found = [self.claims.extents.clipped(with_choice(plain, choice)) for choice in choices]
            forms = [self.parametrised(reading) for reading in found]
            yield from (usual for usual, *_ in forms)
            if not others:
                yield from (reading for _, *rest in forms for reading in rest)
                for usual, *_ in forms:
                    yield from integrals.readings(self.scope, self.chain.item, usual)

    def with_constant(self, row: Row) -> Row:
        """After a log density, a last `+ C` that nothing defines is a `+ const.`"""
        term, head = row.term, unscaled(self.chain.head)
        if not (term and term.kind == "sum" and head and head.kind == "call" and density_in(head)):
            return row
        *kept, last = term.children
        is_letter = last.text == "+" and last[0] in _CONSTANTS and kept
        if not is_letter or any(last[0].text in names(part) for part in kept):
            return row
        if self.search.definitions(last[0].text):
            return row
        return replace(row, term=term.become("sum", "", *kept), has_constant=True)

    def parametrised(self, reading: Reading) -> list[Reading]:
        """By rate or by scale, as the text says. If it says neither or both, by each in turn."""
        if (scaled := by_scale(reading)) is None:
            return [reading]
        for item in (self.chain.item, None):
            has_rate, has_scale = (self.scope.usage.says(kind, item) for kind in ("rate", "scale"))
            if has_rate != has_scale:
                return [reading if has_rate else scaled]
            if has_rate:
                break
        return [reading, scaled]

    def _pairs(self, left: Row, right: Row) -> Iterator[tuple[Row, Row, frozenset[str]]]:
        yield left, right, frozenset()
        for ambiguity in sorted(left.ambiguities | right.ambiguities)[:_MAX_AMBIGUITIES]:
            others = frozenset([ambiguity])
            one, other = (
                read_row(row.item, row.side, self.scope.usage.vocabulary_at(row.item), others)
                if ambiguity in row.ambiguities
                else row
                for row in (left, right)
            )
            one, other = self.with_constant(one), self.with_constant(other)
            yield from ((one, other, others), (one, right, others), (left, other, others))

    def varying(self) -> list[Choice]:
        """A chain keeps to the variables with which its earlier steps were accepted."""
        for at in range(self.at):
            if (earlier := self.ledger.justification(self.chain, at)) and earlier.reading.varying:
                return [Choice(earlier.reading.varying)]
        return varying_choices(self.scope, self.chain)

    def agree(self, left: Row, right: Row) -> bool:
        """Whether two rows stand in this step's relation."""
        readings = list(self.readings_of(left, right))
        return bool(readings and self.search.run(readings, QUICK).accepted)


def with_choice(reading: Reading, choice: Choice) -> Reading:
    unsaid = f"as a function of {shown(choice.variables)} alone" if choice.is_unlikely else ""
    return replace(reading, varying=choice.variables, unsaid=unsaid, is_guess=choice.is_guess)
