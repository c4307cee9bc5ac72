"""Rewriting the sides of a step by the document's definitions and equations."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.rules import Rule, is_density_name, name_of
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Claims
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import is_bold, letter
from derivations.checking.terms.trees import MOMENTS, kinds, names, outside_moments
from derivations.kernel.claim import Relation

_MAX_UNFOLDINGS = 80
_MAX_RULES = 6


class Rewriter:
    """`looks_ahead` lets a name take a definition that only comes after the step."""

    def __init__(
        self, claims: Claims, cited: Sequence[Rule] = (), looks_ahead: bool = False
    ) -> None:
        self.claims, self.cited, self.looks_ahead = claims, cited, looks_ahead
        self.chain: Chain = claims.chain
        self.equations = claims.scope.equations
        # A name whose definitions were found to run in a circle.
        self.circle = ""
        self._others = cache(partial(self.equations.others, chain=self.chain))
        self._definitions: dict[str, list[Rule]] = {}

    def definitions(self, name: str) -> list[Rule]:
        if name not in self._definitions:
            found = self.equations.definitions(name, self.chain)
            if self.looks_ahead and not found:
                found = self.equations.announced(name, self.chain)
            cited = [
                rule for rule in self.cited if rule.is_definition and name_of(rule.pattern) == name
            ]
            self._definitions[name] = list(dict.fromkeys([*cited, *found]))
        return self._definitions[name]

    def _allows(self, rule: Rule, reading: Reading) -> bool:
        if rule in reading.rules:
            return False
        if rule.is_loose:
            own = {variable.text for variable in rule.pattern[0].children} | names(rule.pattern[0])
            return reading.relation is not Relation.EQUAL and reading.varying <= own
        if _is_data_model(rule) and not names(rule.value).isdisjoint(_differentiated_in(reading)):
            return False
        hidden = names(rule.pattern) - names(rule.value) - rule.parameters
        if rule.pattern.kind != "density" and not hidden.isdisjoint(reading.varying):
            return False
        # A special case such as μ = 0 would hide a slip in every term that it removes.
        is_special = rule.pattern.kind == "symbol" and (rule.is_reversed or not names(rule.value))
        return not is_special or self._is_lost(rule.pattern.text, reading)

    def _is_lost(self, name: str, reading: Reading) -> bool:
        """Whether one side has the name, and no definition brings it into the other."""
        if name not in reading.unmatched:
            return False
        other = next(own for own in reading.quantities if name not in own)
        rules = (rule for own in other for rule in self._meanings(own))
        return all(name not in self._depends_on(rule, set()) for rule in rules)

    def unfolded(self, reading: Reading, only: Iterable[str] | None = None) -> Reading:
        """Replace each defined name by its nearest definition, until none is left."""
        kept = reading.varying
        for _ in range(_MAX_UNFOLDINGS):
            wanted = (reading.names if only is None else reading.names & set(only)) - kept
            # Densities first, since they bring in the other names.
            pending = sorted(wanted, key=lambda name: (not is_density_name(name), name))
            for name in pending:
                if following := self._unfold_once(reading, name):
                    reading = following
                    break
            else:
                break
        return reading

    def _unfold_once(self, reading: Reading, name: str) -> Reading | None:
        for rule in self.definitions(name)[:6]:
            if rule.chain in self.equations.models:
                continue
            if rule in reading.rules:
                if any(rule(side) != side for side in reading.sides):
                    return self._again(reading, rule)
                continue
            following = reading.using(rule) if self._allows(rule, reading) else None
            if following and (
                self.claims.can_lower(following) or not self.claims.can_lower(reading)
            ):
                return following
        return None

    def _again(self, reading: Reading, rule: Rule) -> Reading | None:
        """A name that later definitions brought back is unfolded again, unless it is circular."""
        name = name_of(rule.pattern)
        if name in self._depends_on(rule, set()):
            self.circle = name
            return None
        return reading.using(rule)

    def _depends_on(self, rule: Rule, found: set[str]) -> set[str]:
        pending = [rule]
        while pending:
            rule = pending.pop()
            for name in names(rule.value) - rule.parameters - found:
                found.add(name)
                pending += self._meanings(name)
        return found

    def _meanings(self, name: str) -> list[Rule]:
        rules = self.definitions(name)
        return [own for own in rules if own.chain not in self.equations.models][:1]

    def exposed(self, reading: Reading) -> Reading:
        """Unfold the names that hide a variable of a constant, derivative, integral or moment."""
        moving = set(reading.varying)
        for side in reading.sides:
            if not kinds(side).isdisjoint(["derivative", "int", "total", "limit"]):
                binders = (
                    node
                    for node in side.walk()
                    if node.kind in ("derivative", "total", "limit") or node.text == "int"
                )
                moving.update(node[1].text for node in binders if node.children)
        families = self._random_in_disguise(reading) | {
            name
            for name in reading.names
            if ("|" in name or is_bold(name)) and self.claims.lowering(reading).is_own(name)
        }
        for _ in range(_MAX_RULES):
            hiding = {
                name
                for name in (reading.names - moving if moving else ())
                for rule in self._meanings(name)
                if rule.pattern.kind in ("symbol", "element")
                and not moving.isdisjoint(self._depends_on(rule, set()))
            }
            following = self.unfolded(reading, hiding | families) if hiding or families else reading
            if following is reading:
                break
            reading = following
        return reading

    def _random_in_disguise(self, reading: Reading) -> set[str]:
        """Names that would pass for constants, but are defined by what is being averaged."""
        if all(kinds(side).isdisjoint(MOMENTS) for side in reading.sides):
            return set()
        outside = outside_moments(reading.sides[0]) | outside_moments(reading.sides[1])
        averaged = reading.names - outside
        return {
            name
            for name in reading.names
            for rule in self.definitions(name)[:1]
            if (name in outside or name[0].islower())
            and (averaged - {name}) & outside_moments(rule.value)
        }

    def rules_for(self, reading: Reading) -> Iterator[Rule]:
        yield from self.cited
        for name in sorted(reading.names, key=lambda name: (name not in reading.unmatched, name)):
            if name not in reading.varying:
                yield from self.definitions(name)[:5]
            yield from self._others(name)

    def rewritten(self, start: Reading, budget: int) -> list[Reading]:
        """Readings with a few rules applied, those whose sides look most alike first."""
        tick = count()
        pending = [(0.0, next(tick), start)]
        found: dict[tuple[Node, Node], tuple[float, int, Reading]] = {start.sides: pending[0]}
        for _ in range(2 * budget):
            if not pending:
                break
            reading = heapq.heappop(pending)[2]
            if len(reading.rules) >= len(start.rules) + _MAX_RULES:
                continue
            for rule in dict.fromkeys(self.rules_for(reading)):
                following = reading.using(rule) if self._allows(rule, reading) else None
                if following and following.sides not in found:
                    found[following.sides] = entry = (self._cost(following), next(tick), following)
                    heapq.heappush(pending, entry)
                    if following.sides[0] == following.sides[1]:
                        return [following]
        del found[start.sides]
        limit = len(start.unmatched)
        ranked = [
            reading for *_, reading in sorted(found.values()) if len(reading.unmatched) <= limit
        ]
        return ranked[:budget]

    def _cost(self, reading: Reading) -> float:
        left, right = map(_features, reading.sides)
        uncited = sum(rule not in self.cited for rule in reading.rules)
        return (
            len(reading.unmatched)
            + 0.5 * len(left ^ right)
            + 0.3 * uncited
            + 0.01 * len(reading.rules)
        )


def _is_data_model(rule: Rule) -> bool:
    """In y = μ + ε the data stay fixed as μ moves, and the noise makes up for it."""
    terms = rule.value.children if rule.value.kind == "sum" else ()
    return letter(rule.pattern.text) in ("y", "Y") and any(
        letter(own[0].text) in (r"\epsilon", r"\varepsilon") for own in terms
    )


def _differentiated_in(reading: Reading) -> set[str]:
    found = (node for side in reading.sides for node in side.walk())
    return {node[1].text for node in found if node.kind == "derivative"}


def _features(term: Node) -> frozenset[str]:
    """The parts of a term that algebra alone seldom removes."""
    operators = kinds(term) & {"int", "total", "derivative", "limit", "ranged", "block", *MOMENTS}
    if operators.isdisjoint(MOMENTS):
        return operators
    return operators | {
        " ".join(sorted(names(node))) + " "
        for node in term.walk()
        if node.kind == "call" and node.text in MOMENTS
    }
