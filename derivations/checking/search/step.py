"""One relation of a chain, with the ways to read it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from derivations.checking.facts.chains import Chain, Row, read_row
from derivations.checking.facts.scope import Scope
from derivations.checking.language import prose
from derivations.checking.policy import missing
from derivations.checking.policy.wording import settling, shown
from derivations.checking.search import integrals
from derivations.checking.search.claims import Claims, Decision
from derivations.checking.search.extents import OutOfRange
from derivations.checking.search.readings import Reading, by_scale
from derivations.checking.search.rulings import Ruling, unknown
from derivations.checking.search.search import QUICK, Result, Search
from derivations.checking.search.variables import varying_choices
from derivations.kernel.claim import Outcome, Relation, Verdict
from derivations.printing import pretty

_MAX_AMBIGUITIES = 4


class OpenStep:
    """A step that has no ruling yet. `rulings` holds those of the steps before it."""

    def __init__(
        self, scope: Scope, chain: Chain, at: int, rulings: Mapping[tuple[Chain, int], Ruling]
    ) -> None:
        self.scope, self.chain, self.at = scope, chain, at
        self.left, self.right = chain.rows[at : at + 2]
        self.token = chain.relations[at]
        self.is_first = not chain.continues and (at == 0 or chain.relations[at - 1].text == r"\sim")
        self.earlier = [rulings.get((chain, own)) for own in range(at)]
        self.previous = self.earlier[-1] if at else None
        self.claims = Claims(scope, chain, (self.left, self.right))
        labels = prose.references(
            f"{self.token.note} {self.right.side.remark} {chain.item.sentence}"
        )
        self.search = Search(self.claims, scope.equations.cited(labels, chain))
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
        for ruling in self.earlier:
            if ruling and ruling.accepted and ruling.decision and ruling.decision.reading.varying:
                return [ruling.decision.reading.varying]
        return varying_choices(self.scope, self.chain)

    def agree(self, left: Row, right: Row) -> bool:
        """Whether two rows stand in this step's relation."""
        readings = list(self.readings_of(left, right))
        return bool(readings and self.search.run(readings, QUICK).accepted)

    def unread(self) -> Ruling:
        for row in (self.left, self.right):
            if row.error:
                place = row.item.place(row.error.offset or row.side.start)
                return unknown(f"not read at line {place.line}, column {place.column}: {row.error}")
        if self.left.term is None or self.right.term is None:
            return unknown("one side is missing, or is in words")
        advice = "write “as a function of $x$” before it"
        return unknown(f"it is not said what the constant is free of: {advice}")

    def undecided(self, result: Result) -> Ruling:
        if circle := self.search.circle:
            return unknown(
                f"past a limit: definitions that run in a circle through {shown([circle])}"
            )
        if isinstance(self.claims.obstacle, OutOfRange):
            return unknown(str(self.claims.obstacle))
        if decision := result.undecided:
            needs = ", ".join(map(pretty, decision.outcome.needs))
            advice = f"; it would be accepted if {needs}" if needs else ""
            return unknown(decision.outcome.method + advice, decision)
        if not result.failed:
            return unknown(f"not read: {self.claims.obstacle or 'no rule applies'}")
        reading = result.closest()[0]
        sign = missing.sign_of_fact(self.search, reading, self.at)
        claim = self.claims.build(reading).claim
        opening = (
            "it was not proved"
            if self.claims.is_costly(reading)
            else "it is no identity as it was read"
        )
        failure = Decision(reading, claim, Outcome(Verdict.UNKNOWN, "the sides differ"))
        return unknown(", and ".join(filter(None, [opening, sign])) + settling(claim), failure)
