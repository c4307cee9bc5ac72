"""Rewriting the sides of a step by the document's definitions and equations."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from itertools import count

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact, is_density_name, is_name, name_of
from derivations.checking.facts.short_forms import short_forms
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Claims
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import is_bold, letter
from derivations.checking.terms.trees import (
    ARITHMETIC,
    MOMENTS,
    NAMES_OF_VALUES,
    kinds,
    names,
    outside_moments,
    size,
)

_MAX_UNFOLDINGS = 80
# No search looks at a reading of more nodes, and finding its shapes takes seconds.
_MAX_UNFOLDED_SIZE = 2_500
_MAX_FACTS = 6

_Test = Callable[[Reading, Reading], bool]


class Rewriter:
    """The facts that one step may use, and the readings that they lead to.

    With `looks_ahead`, a name takes any later definition in its section; with `looks_below`, only
    one that is plainly meant for it. With `lapsed`, facts that are out of reach are used too.
    """

    def __init__(
        self,
        claims: Claims,
        cited: Sequence[Fact] = (),
        looks_ahead: bool = False,
        *,
        looks_below: bool = False,
        lapsed: bool = False,
    ) -> None:
        self.claims, self.cited, self.looks_ahead = claims, cited, looks_ahead
        self._looks_below, self._lapsed = looks_below, lapsed
        self.chain: Chain = claims.chain
        self.equations = claims.scope.equations
        # A name whose definitions were found to run in a circle.
        self.circle = ""
        # If not, one equation may just have been solved for each of two names.
        self.is_circle_defined = False
        self.others = cache(partial(self.equations.others, chain=self.chain, lapsed=lapsed))
        self._stated = cache(partial(self.equations.definitions, chain=self.chain, lapsed=lapsed))
        self._definitions: dict[str, list[Fact]] = {}
        self._dependencies: dict[Fact, frozenset[str]] = {}

    def definitions(self, name: str) -> list[Fact]:
        """The document's own come before any standard one."""
        if name not in self._definitions:
            chain = self.chain
            cited = [
                fact for fact in self.cited if fact.is_definition and name_of(fact.pattern) == name
            ]
            found = (
                self._stated(name)
                or (self.looks_ahead and self.equations.announced(name, chain))
                or short_forms(name, chain, self._stated, self.claims.scope.first_use(name, chain))
                or (self._is_new(name) and self.equations.defined_below(name, chain))
                or self.claims.scope.library.definitions(name, chain)
            )
            self._definitions[name] = list(dict.fromkeys([*cited, *found]))
        return self._definitions[name]

    def _is_new(self, name: str) -> bool:
        """Whether a name comes in partway through the chain, and so wants a definition."""
        first = (row.term for row in self.chain.rows[:2] if row.term)
        return self._looks_below and all(name not in names(term) for term in first)

    def _allows(self, fact: Fact, reading: Reading) -> bool:
        if fact in reading.facts:
            return False
        if fact.is_loose:
            return bool(reading.varying) and reading.varying <= (
                fact.premise.factor_free_of or set()
            )
        is_model = fact.chain in self.equations.models
        if is_model and not names(fact.value).isdisjoint(differentiated_in(reading)):
            return False
        if fact.pattern.text in self._fellow_arguments and differentiated_in(reading):
            return False
        hidden = names(fact.pattern) - names(fact.value) - fact.parameters
        if fact.pattern.kind != "density" and not hidden.isdisjoint(reading.varying):
            return False
        if fact.chain and fact.chain.item.is_directive:
            return True
        # A special case such as μ = 0 would hide a slip in every term that it removes.
        is_point = not fact.value.children and letter(fact.value.text) == letter(fact.pattern.text)
        is_value = fact.is_reversed or is_point or not names(fact.value)
        is_special = fact.pattern.kind == "symbol" and is_value
        return not is_special or self._is_lost(fact.pattern.text, reading)

    def with_comments(self, reading: Reading) -> Reading:
        """What a comment or a setting assumes binds every counterexample."""
        stated = {
            fact.chain: fact
            for name in sorted(reading.names)
            for fact in (*self.others(name), *self._stated(name))
            if fact.chain and fact.chain.item.is_directive and not fact.is_reversed
        }
        for fact in stated.values():
            if fact.is_definition:
                reading = reading.using(fact) or reading
            elif fact not in reading.equations:
                reading = replace(reading, equations=(*reading.equations, fact))
        return reading

    def _is_lost(self, name: str, reading: Reading) -> bool:
        """Whether one side has the name, and no definition brings it into the other."""
        if name not in reading.unmatched:
            return False
        other = next(own for own in reading.quantities if name not in own)
        facts = (fact for own in other for fact in self._meanings(own))
        return all(name not in self._depends_on(fact) for fact in facts)

    def unfolded(self, reading: Reading, only: Iterable[str] | None = None) -> Reading:
        """Replace each defined name by its nearest definition, until none is left."""
        only = None if only is None else frozenset(only)
        found = self._unfolded(reading, only, lambda *_: True)
        if found is reading or self._makes_sense(reading, found):
            return found
        return self._unfolded(reading, only, self._makes_sense)

    def balanced(self, reading: Reading) -> Reading:
        """Unfold only what one side has and the other lacks, for as long as there is any."""
        for _ in range(2 * _MAX_FACTS):
            left, right = (set(filter(is_name, side.walk())) for side in reading.sides)
            found = (
                reading.using(fact)
                for node in sorted(left ^ right, key=lambda node: node.key)
                for fact in self.definitions(name_of(node))[:3]
                if name_of(node) not in reading.varying and fact(node) != node
                if fact in reading.facts or self._allows(fact, reading)
                if fact not in reading.facts or name_of(node) not in self._depends_on(fact)
            )
            if _is_huge(reading) or (following := next(filter(None, found), None)) is None:
                break
            reading = following
        return reading

    def _makes_sense(self, reading: Reading, following: Reading) -> bool:
        if _is_huge(following):
            return True
        return self.claims.can_lower(following) or not self.claims.can_lower(reading)

    def _unfolded(self, reading: Reading, only: frozenset[str] | None, fits: _Test) -> Reading:
        for _ in range(_MAX_UNFOLDINGS):
            wanted = (reading.names if only is None else reading.names & only) - reading.varying
            # Densities first, since they bring in the other names.
            pending = sorted(wanted, key=lambda name: (not is_density_name(name), name))
            found = (self._unfold_once(reading, name, fits) for name in pending)
            if _is_huge(reading) or (following := next(filter(None, found), None)) is None:
                break
            reading = following
        return reading

    def _unfold_once(self, reading: Reading, name: str, fits: _Test) -> Reading | None:
        for fact in self.definitions(name)[:6]:
            if fact.chain in self.equations.models:
                continue
            if fact in reading.facts:
                if any(fact(side) != side for side in reading.sides):
                    return self._again(reading, fact)
                continue
            following = reading.using(fact) if self._allows(fact, reading) else None
            if following and fits(reading, following):
                return following
        return None

    def _again(self, reading: Reading, fact: Fact) -> Reading | None:
        """A name that later definitions brought back is unfolded again, unless it is circular."""
        name = name_of(fact.pattern)
        if name in self._depends_on(fact):
            # N = ∑ₖ Nₖ and Nₖ = ∑ₙ γₙₖ only describe each other.
            left, right = names(reading.left), names(reading.right)
            is_written = name in left | right and self._depends_on(fact) & (left ^ right)
            if is_written and fact.pattern.kind == "symbol" and kinds(fact.value) <= ARITHMETIC:
                self.circle = name
                self.is_circle_defined |= bool(fact.chain and fact.chain.item.cue("defining"))
            return None
        return reading.using(fact)

    def _depends_on(self, fact: Fact) -> frozenset[str]:
        if fact not in self._dependencies:
            found: set[str] = set()
            pending = [fact]
            while pending:
                latest = pending.pop()
                for name in names(latest.value) - latest.parameters - found:
                    found.add(name)
                    pending += self._meanings(name)
            self._dependencies[fact] = frozenset(found)
        return self._dependencies[fact]

    def _meanings(self, name: str) -> list[Fact]:
        facts = self.definitions(name)
        return [own for own in facts if own.chain not in self.equations.models][:1]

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
        kept = moving | self._fellow_arguments
        for _ in range(_MAX_FACTS):
            hiding = {
                name
                for name in (reading.names - kept if moving else ())
                for fact in self._meanings(name)
                if fact.pattern.kind in ("symbol", "element")
                and not moving.isdisjoint(self._depends_on(fact))
            }
            following = self.unfolded(reading, hiding | families) if hiding or families else reading
            if following is reading:
                break
            reading = following
        return reading

    @cached_property
    def _fellow_arguments(self) -> frozenset[str]:
        """A chain that works out a derivative of R(μ, δ) holds its other arguments fixed."""
        head = self.chain.head
        if head is None or head.kind != "derivative" or not is_name(head[0]):
            return frozenset()
        name = name_of(head[0])
        patterns = (fact.pattern for fact in self._stated(name) or self._stated(f"{{{name}}}"))
        function = head[0] if head[0].kind == "function" else next(patterns, head[0])
        found = frozenset(own.text for own in function.children if own.kind in NAMES_OF_VALUES)
        return found if head[1].text in found else frozenset()

    def _random_in_disguise(self, reading: Reading) -> set[str]:
        """Names that would pass for constants, but are defined by what is being averaged."""
        if all(kinds(side).isdisjoint(MOMENTS) for side in reading.sides):
            return set()
        outside = outside_moments(reading.sides[0]) | outside_moments(reading.sides[1])
        averaged = reading.names - outside
        return {
            name
            for name in reading.names
            for fact in self.definitions(name)[:1]
            if (name in outside or name[0].islower())
            and (averaged - {name}) & outside_moments(fact.value)
        }

    def facts_for(self, reading: Reading) -> Iterator[Fact]:
        yield from self.cited
        for name in sorted(reading.names, key=lambda name: (name not in reading.unmatched, name)):
            if name not in reading.varying:
                yield from self.definitions(name)[:5]
            yield from self.others(name)

    def rewritten(self, start: Reading, budget: int) -> list[Reading]:
        """Readings with a few facts applied, those whose sides look most alike first."""
        tick = count()
        pending = [(0.0, next(tick), start)]
        found: dict[tuple[Node, Node], tuple[float, int, Reading]] = {start.sides: pending[0]}
        for _ in range(2 * budget):
            if not pending:
                break
            reading = heapq.heappop(pending)[2]
            if len(reading.facts) >= len(start.facts) + _MAX_FACTS:
                continue
            for fact in dict.fromkeys(self.facts_for(reading)):
                following = reading.using(fact) if self._allows(fact, reading) else None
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
        uncited = sum(fact not in self.cited for fact in reading.facts)
        return (
            len(reading.unmatched)
            + 0.5 * len(left ^ right)
            + 0.3 * uncited
            + 0.01 * len(reading.facts)
        )


def differentiated_in(reading: Reading) -> set[str]:
    found = (node for side in reading.sides for node in side.walk())
    return {node[1].text for node in found if node.kind == "derivative"}


def _features(term: Node) -> frozenset[str]:
    """The parts of a term that algebra alone seldom removes."""
    operators = kinds(term) & {"int", "total", "derivative", "limit", "ranged", "block", *MOMENTS}
    if "element" in kinds(term):
        operators |= _numbers_beside_sequences(term)
    if operators.isdisjoint(MOMENTS):
        return operators
    return operators | {
        " ".join(sorted(names(node))) + " "
        for node in term.walk()
        if node.kind == "call" and node.text in MOMENTS
    }


@lru_cache(maxsize=128)
def _numbers_beside_sequences(term: Node) -> frozenset[str]:
    """An n beside nᵢ is a quantity of its own, though the two have one name."""
    found = {(node.kind, node.text) for node in term.walk()}
    return frozenset(
        text for kind, text in found if kind == "symbol" and ("element", text) in found
    )


def _is_huge(reading: Reading) -> bool:
    return sum(map(size, reading.sides)) > _MAX_UNFOLDED_SIZE
