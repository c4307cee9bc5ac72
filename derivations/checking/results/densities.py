"""Holding a stated density against the model, or against the kernel that was derived for it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.domains import range_of
from derivations.checking.facts.fact import Fact, name_of
from derivations.checking.fixes.choice import best_among, suspects_among
from derivations.checking.fixes.fixes import Repair, Suspect
from derivations.checking.latex.tree import Node
from derivations.checking.results.laws import Law
from derivations.checking.results.model import (
    Factor,
    Model,
    is_approximation,
    is_normalised,
    variables,
)
from derivations.checking.rulings import Ruling, ruled, unknown
from derivations.checking.search.claims import Claims
from derivations.checking.search.naming import shown
from derivations.checking.search.readings import Reading, by_scale
from derivations.checking.search.search import QUICK, ProofSearch
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    ZERO,
    free_elements,
    kinds,
    letters_in,
    multiplied,
    names,
    quantities,
    substituted,
)
from derivations.kernel.claim import Relation, Unsupported, Verdict
from derivations.kernel.decide import difference
from derivations.kernel.trees import contains


@dataclass(frozen=True)
class _Source:
    """What a result is held against, as a reading and in words."""

    reading: Reading
    against: str
    # What the result is conditioned on, though the source says nothing of it.
    unmodelled: frozenset[str] = frozenset()
    may_refute: bool = True
    # Whether only an edit that mends the result shows that it is meant to follow.
    needs_fix: bool = False
    # Those that worked the density out before, as opposed to the model.
    chains: tuple[Chain, ...] = ()


class StatedResult:
    def __init__(self, claims: Claims, model: Model, law: Law, *, is_loose: bool = False) -> None:
        self.claims, self.law, self.density, self.value = claims, law, law.density, law.value
        self.model = Model() if is_approximation(law.density) else model
        self.chain, self.is_loose = claims.chain, is_loose
        self.search = ProofSearch(claims, law.definitions, looks_ahead=True)
        self.of, given = variables(law.density)
        self.given = self.model.observed(given)

    def ruling(self) -> Ruling | None:
        """None if neither the model nor an earlier chain says what the density is."""
        warning = None
        stated = self.search.unfolded(
            Reading(ZERO, self.value, varying=self.of | self.given)
        ).sides[1]
        if omitted := self.model.data(stated) - self.of - self.given:
            self.given |= omitted
            words = (
                f"this density depends on the data, but is not written as given {shown(omitted)}"
            )
            warning = "missing-condition", words
        best = None
        for source in self._sources():
            ruling = self._hold(source)
            if ruling.verdict in (Verdict.PROVED, Verdict.REFUTED):
                best = ruling
                break
            if not (ruling.accepted or source.may_refute):
                continue
            best = best if best and (best.accepted or not ruling.accepted) else ruling
        return replace(best, warning=warning) if best and best.accepted else best

    def _sources(self) -> Iterator[_Source]:
        """A chain whose steps were all accepted is as good as the model, and needs no integral."""
        ledger = self.claims.ledger
        normalised = self.is_loose or is_normalised(self.value, self.of)
        is_result = self.model.is_result(self.density, self.value)
        fact, derived = self._derived(normalised)
        if fact and derived and is_result and fact.chain and ledger.is_settled(fact.chain):
            yield replace(derived, may_refute=False)
        if is_result:
            factors = self.model.ancestors(self.of | self.given, self.of | self.given)
            lines = sorted({factor.chain.line for factor in factors})
            against = f"the model (line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))})"
            unmodelled = frozenset(name for name in self.given if not self.model.factor(name))
            with suppress(Unsupported):
                if reading := self._from_model(factors, normalised):
                    # The model does not tell a sequence from its members.
                    is_single = "prod" not in kinds(self.value)
                    is_drawn = any(factor.is_drawn for factor in factors)
                    yield _Source(reading, against, unmodelled, is_single, needs_fix=is_drawn)
        if kernel := self.law.kernel:
            if normalised and not ledger.is_faulty(kernel.chain):
                reading = Reading(kernel.value, self.value, Relation.PROPORTIONAL, self.of)
                yield _Source(reading, f"the kernel on line {kernel.chain.line}")
        elif fact and derived and fact.is_loose and fact.chain and not ledger.is_faulty(fact.chain):
            yield derived

    def _derived(self, normalised: bool) -> tuple[Fact | None, _Source | None]:
        """The latest chain that ends in this density, or in its kernel."""
        for fact in self.search.definitions(name_of(self.density))[:1]:
            value = fact(self.density)
            if fact.chain is None or value == self.density or self._is_outdated(fact.chain, value):
                break
            # p(x) may stand in for p(x | θ) in a proof, but is no evidence against it.
            is_same = name_of(fact.pattern) == name_of(self.density)
            if not fact.is_loose:
                return fact, _Source(
                    Reading(value, self.value), f"line {fact.chain.line}", chains=(fact.chain,)
                )
            if normalised:
                reading = Reading(value, self.value, Relation.PROPORTIONAL, self.of)
                against = f"the kernel on line {fact.chain.line}"
                return fact, _Source(reading, against, may_refute=is_same, chains=(fact.chain,))
        return None, None

    def _is_outdated(self, source: Chain, value: Node) -> bool:
        """Whether this result gives new values to names in an earlier one."""
        earlier = self.claims.scope.equations.definitions
        return any(
            is_parameter(fact, self.chain)
            and any(own is not fact for own in earlier(name, source)[:1])
            for name in names(value)
            for fact in self.search.definitions(name)[:1]
        )

    def _from_model(self, factors: list[Factor], normalised: bool) -> Reading | None:
        hidden = [name for factor in factors for name in sorted(factor.of - self.of - self.given)]
        joint = multiplied(factor.value for factor in factors)
        ranges = self._ranges(factors)
        known = frozenset().union(*(factor.of for factor in factors))
        top = self._integrated(joint, hidden, ranges)
        if top is None:
            return None
        values = {
            own.text: own[0]
            for part in self.density.children
            for own in part.children
            if own[0].kind == "number"
        }
        if normalised and not values:
            return Reading(
                self._closed(top, Relation.PROPORTIONAL, known),
                self.value,
                Relation.PROPORTIONAL,
                self.of,
            )
        if not self.given.isdisjoint(known):
            below = self.model.ancestors(self.given, self.of | self.given)
            summed = [name for factor in below for name in sorted(factor.of - self.given)]
            bottom = self._integrated(multiplied(factor.value for factor in below), summed, ranges)
            if bottom is None:
                return None
            top = Node("quotient", "", (top, bottom))
        return Reading(self._closed(substituted(top, values), Relation.EQUAL, known), self.value)

    def _ranges(self, factors: list[Factor]) -> dict[str, tuple[Node, Node]]:
        """The range of each variable that has a known one, children first."""
        found = {}
        for factor in factors:
            later = [row.term for row in factor.chain.rows[2:] if row.term]
            written = multiplied([factor.value, *later])
            for fact in (
                self.search.definitions(factor.value.text)[:1]
                if factor.value.kind == "function"
                else ()
            ):
                written = multiplied([written, fact(factor.value)])
            drawn = [
                node[0].text for node in written.walk() if node.kind == "function" and node.children
            ]
            for name in sorted(factor.of, key=lambda name: (*drawn, name).index(name)):
                if ends := range_of(name, written) or self._declared_range(name):
                    found[name] = ends
        return found

    def _declared_range(self, name: str) -> tuple[Node, Node] | None:
        domain = self.claims.scope.declarations.domain(name, self.claims.item)
        return domain.ends(name) if domain and not domain.is_integer else None

    def _integrated(
        self, body: Node, hidden: list[str], ranges: dict[str, tuple[Node, Node]]
    ) -> Node | None:
        if not set(hidden) <= ranges.keys():
            return None
        for name in (name for name in ranges if name in hidden):
            body = Node("ranged", "int", (body, Node("symbol", name), *ranges[name]))
        return body

    def _closed(self, term: Node, relation: Relation, known: frozenset[str]) -> Node:
        """The kernel's closed form of an integral, so that it is worked out only once."""
        if "int" not in kinds(term):
            return term
        neutral = ONE if relation is Relation.PROPORTIONAL else ZERO
        reading = self.search.unfolded(Reading(term, neutral, relation, self.of | known))
        reading = replace(reading, varying=self.of if neutral == ONE else frozenset())
        value = difference(self.claims.build(reading).narrowed)
        if value is None or contains(value, sympy.Integral):
            if sum(node.text == "int" for node in term.walk()) > 1:
                raise Unsupported("an integral in several variables with no closed form")
            return term
        return self.claims.lowering(reading).adopt(value, names(reading.sides[0]))

    def _hold(self, source: _Source) -> Ruling:
        reading, against = source.reading, source.against
        unfolded = self.search.unfolded(replace(reading, varying=self.of | self.given))
        reading = replace(unfolded, varying=reading.varying)
        justification = None
        other = None if self.claims.scope.usage.says("rate") else by_scale(reading)
        built = [own for own in (reading, other) if own and self.claims.can_build(own)]
        if not built:
            # Shapes may clash only once every name is unfolded, which a restatement does not need.
            exposed = self.search.exposed(source.reading)
            built = [exposed] * self.claims.can_build(exposed)
            source = replace(source, may_refute=False)
        for own in built:
            found = self.claims.decide(own)
            if found.outcome.accepted and own.varying and (cut := truncated(self.claims, self.law)):
                return unknown(f"the stated domain of {shown(cut)} cuts this density short")
            if found.outcome.accepted:
                return ruled(found, against)
            justification = justification or found
        if (
            justification is None
            or justification.outcome.verdict is not Verdict.REFUTED
            or not source.may_refute
        ):
            return unknown(f"it could not be held against {against}", justification)
        if not truncated(self.claims, self.law) and (
            found_there := self.search.run([reading], QUICK).accepted
        ):
            return ruled(found_there, against)
        if "total" in kinds(self.value):
            return unknown(f"its integral may have another range than in {against}", justification)
        if strangers := self._strangers(reading, source.unmodelled):
            return unknown(f"{against} says nothing of {shown(strangers)}", justification)
        if cue := self.chain.item.cue("other-model"):
            return unknown(
                f"it does not follow from {against}, but may not be meant to (“{cue.words}”)",
                justification,
            )
        # A letter may be a dimension that nothing names as one.
        has_arrays = not reading.names.isdisjoint(self.claims.lowering(reading).arrays)
        is_far = any(own.item.division != self.chain.item.division for own in source.chains)
        # A law in numbers alone may have values put in that only the words give.
        is_example = letters_in(reading.sides[1]) <= self.of < letters_in(reading.sides[0])
        fix = self._fix(reading)
        if fix.may_be_misread if fix else (source.needs_fix or has_arrays or is_far or is_example):
            return unknown(f"it does not follow from {against} as that was read", justification)
        return replace(ruled(justification, against), fix=fix)

    def _strangers(self, reading: Reading, unmodelled: frozenset[str]) -> frozenset[str]:
        """The names that could mean anything, as far as the left side goes."""
        left, right = reading.sides
        parts = [
            node
            for side in reading.sides
            for node in side.walk()
            if node.kind in ("function", "density")
        ]
        standard = {node.text for node in parts if self.claims.is_standard(node)}
        # A normaliser that is left unexplained does not bear on a shape.
        shaping = [
            node
            for node in parts
            if not reading.varying or not reading.varying.isdisjoint(names(node))
        ]
        opaque = {node.text for node in shaping} - standard
        standard |= {node.text for node in parts} - opaque
        singles = {own.text for own in free_elements(right) - free_elements(left)}
        return ((quantities(right) | unmodelled) - names(left) - standard) | opaque | singles

    def _fix(self, reading: Reading) -> Repair | None:
        """An edit to the definition of one of the result's parameters, or to the result itself."""
        if not self.claims.probe(reading):
            return None
        fix = best_among(suspects_among(self.claims, reading, self.law.facts_in(reading)))
        if fix or not self.law.has_step:
            return fix
        return best_among([Suspect.side(self.claims, reading, self.chain.rows[1], is_left=False)])


def is_parameter(fact: Fact, result: Chain) -> bool:
    """Whether a fact is the definition of a parameter, written with or after a result."""
    chain = fact.chain
    return bool(
        chain
        and chain.order > result.order
        and len(chain.rows) == 2
        and fact.value is chain.rows[1].term
    )


def truncated(claims: Claims, law: Law) -> list[str]:
    """The variables whose stated domain makes the family's own constant the wrong one."""
    items = [claims.item, *([law.kernel.chain.item] if law.kernel else [])]
    found = []
    for name in sorted(variables(law.density)[0]):
        whole = range_of(name, law.value) or ()
        domains = (claims.scope.declarations.domain(name, item) for item in items)
        if any(
            end != own and INFINITY not in end.walk() and not names(own)
            for domain in domains
            if domain and not domain.is_integer
            for end, own in zip(domain.ends(name), whole, strict=False)
        ):
            found.append(name)
    return found
