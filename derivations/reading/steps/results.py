"""Holding a stated density against the model, or against the kernel that was derived for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy

from derivations.kernel.claim import Relation, Unsupported, Verdict
from derivations.kernel.decide import difference
from derivations.kernel.trees import contains
from derivations.latex.tree import Node
from derivations.reading.context.chains import Chain
from derivations.reading.context.rules import Rule, name_of
from derivations.reading.notation import densities
from derivations.reading.notation.terms import ONE, ZERO, kinds, multiplied, names
from derivations.reading.steps import blame, edits
from derivations.reading.steps.claims import Claims, Reading
from derivations.reading.steps.model import (
    INFINITY,
    Factor,
    Model,
    is_normalised,
    support,
    variables,
)
from derivations.reading.steps.rulings import Fix, Ruling, ruled, unknown
from derivations.reading.steps.search import Search

_MAX_EDITS = 150


class StatedResult:
    def __init__(self, claims: Claims, model: Model, density: Node, value: Node) -> None:
        self.claims, self.model, self.density, self.value = claims, model, density, value
        self.chain = claims.chain
        self.search = Search(claims, looks_ahead=True)
        self.of, self.given = variables(density)

    def ruling(self) -> Ruling | None:
        """None if neither the model nor an earlier chain says what the density is."""
        warning = None
        stated = self.search.unfolded(
            Reading(ZERO, self.value, varying=self.of | self.given)
        ).sides[1]
        if omitted := self.model.data(stated) - self.of - self.given:
            self.given |= omitted
            warning = (
                "missing-condition",
                f"this density depends on the data, but is not written as given {blame.shown(omitted)}",
            )
        fallback = None
        for reading, against in self._readings():
            ruling = self._hold(reading, against)
            if ruling.accepted:
                return replace(ruling, warning=warning)
            if ruling.verdict is Verdict.REFUTED:
                return ruling
            fallback = fallback or ruling
        return fallback

    def _readings(self) -> Iterator[tuple[Reading, str]]:
        normalised = is_normalised(self.value, self.of)
        if self.model.is_result(self.density, self.value):
            factors = self.model.ancestors(self.of | self.given, self.of | self.given)
            lines = sorted({factor.chain.line for factor in factors})
            try:
                if reading := self._from_model(factors, normalised):
                    yield (
                        reading,
                        f"the model (line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))})",
                    )
            except Unsupported:
                pass
        for rule in self.search.definitions(name_of(self.density))[:1] if normalised else ():
            if rule.is_loose and rule.chain and rule(self.density) != self.density:
                reading = Reading(rule(self.density), self.value, Relation.PROPORTIONAL, self.of)
                yield reading, f"the kernel on line {rule.chain.line}"

    def _from_model(self, factors: list[Factor], normalised: bool) -> Reading | None:
        hidden = [name for factor in factors for name in sorted(factor.of - self.of - self.given)]
        joint = multiplied(factor.value for factor in factors)
        ranges = self._ranges(factors)
        known = frozenset().union(*(factor.of for factor in factors))
        top = self._integrated(joint, hidden, ranges)
        if top is None:
            return None
        if normalised:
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
        return Reading(self._closed(top, Relation.EQUAL, known), self.value)

    def _ranges(self, factors: list[Factor]) -> dict[str, tuple[Node, Node]]:
        """The range of each variable that has a known one, children first."""
        found = {}
        for factor in factors:
            later = [row.term for row in factor.chain.rows[2:] if row.term]
            written = multiplied([factor.value, *later])
            for rule in (
                self.search.definitions(factor.value.text)[:1]
                if factor.value.kind == "function"
                else ()
            ):
                written = multiplied([written, rule(factor.value)])
            drawn = [
                node[0].text for node in written.walk() if node.kind == "function" and node.children
            ]
            for name in sorted(factor.of, key=lambda name: (*drawn, name).index(name)):
                if ends := support(name, written) or self._declared_range(name):
                    found[name] = ends
        return found

    def _declared_range(self, name: str) -> tuple[Node, Node] | None:
        domain = self.claims.scope.declarations.domain(name, self.claims.order)
        if domain is None or domain.is_integer:
            return None
        ends = [Node("sum", "", (Node("term", "-", (INFINITY,)),)), INFINITY]
        for bound in domain.relations:
            if bound.text != r"\ne":
                is_left = bound[0].text == name
                ends[(bound.text in ("<", r"\le")) == is_left] = bound[is_left]
        return ends[0], ends[1]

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
        claim, open_signs = self.claims.build(reading)
        value = difference(replace(claim, hypotheses=claim.hypotheses + open_signs))
        if value is None or contains(value, sympy.Integral):
            if sum(node.text == "int" for node in term.walk()) > 1:
                raise Unsupported("an integral in several variables with no closed form")
            return term
        return self.claims.lowering(reading).adopt(value, names(reading.sides[0]))

    def _hold(self, reading: Reading, against: str) -> Ruling:
        kept = reading.varying
        reading = self.search.unfolded(replace(reading, varying=self.of | self.given))
        reading = replace(reading, varying=kept)
        readings = [reading]
        if any(
            node.kind == "function"
            and (family := densities.family_of(node.text))
            and densities.has_open_convention(family)
            for side in reading.sides
            for node in side.walk()
        ):
            readings.append(replace(reading, others=frozenset([densities.SCALE_READING])))
        decision = None
        for own in (own for own in readings if self.claims.can_build(own)):
            found = self.claims.decide(own)
            if found.outcome.accepted:
                return ruled(found, against=against)
            decision = decision or found
        if decision is None or decision.outcome.verdict is not Verdict.REFUTED:
            return unknown(f"it could not be held against {against}", decision)
        lower = self.claims.lowering(reading)
        left, right = reading.sides
        opaque = {
            node.text
            for side in reading.sides
            for node in side.walk()
            if node.kind in ("function", "density") and not lower.is_standard(node)
        }
        standard = {node.text for node in right.walk() if lower.is_standard(node)}
        strangers = (
            (names(right) - names(left) - standard)
            | opaque
            | {
                name
                for name in self.given
                if not self.model.factor(name) and name not in names(left)
            }
        )
        if strangers:
            return unknown(f"{against} says nothing of {blame.shown(strangers)}", decision)
        return ruled(decision, against=against, fix=self._fix(reading))

    def _fix(self, reading: Reading) -> Fix | None:
        """An edit to the result itself, or to the definition of one of its parameters."""
        letters = blame.letters_of(*reading.sides)[:8]
        row = self.chain.rows[1]
        own = [rule for rule in reading.rules if is_parameter(rule, self.chain)]
        for propose in (
            edits.lost_brackets,
            edits.slips,
            lambda term: edits.repairs(term, letters),
        ):
            for rule in sorted(own, key=lambda rule: -len(rule.value.key)):
                for edit in islice(propose(rule.value), _MAX_EDITS):
                    changed = Rule(rule.pattern, edit.term, rule.chain, rule.parameters)
                    rules = tuple(changed if other is rule else other for other in reading.rules)
                    edited = replace(reading, rules=rules, known=None)
                    if decision := self.claims.mended(reading, edited):
                        return Fix(rule.chain.rows[-1], edit, decision, reading)  # type: ignore[union-attr]
            if fix := blame.find_fix(self.claims, [reading], (None, row), propose, _MAX_EDITS):
                return fix
        return None


def is_parameter(rule: Rule, result: Chain) -> bool:
    """Whether a rule is the definition of a parameter, written with or after a result."""
    chain = rule.chain
    return bool(
        chain
        and chain.order > result.order
        and len(chain.rows) == 2
        and rule.value is chain.rows[1].term
    )
