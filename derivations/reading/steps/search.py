"""Looking for the few equations of the document that make a step true."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, permutations

from derivations.kernel.claim import Relation, Unsupported, Verdict
from derivations.kernel.trees import leaves
from derivations.latex.tree import Node
from derivations.reading.context.chains import Chain
from derivations.reading.context.rules import Rule, is_density_name, is_name, name_of
from derivations.reading.notation.terms import MOMENTS, kinds, names, outside_moments
from derivations.reading.notation.vocabulary import is_bold
from derivations.reading.steps.claims import Claims, Decision
from derivations.reading.steps.hypotheses import name_of_leaf
from derivations.reading.steps.readings import Reading

# How many rewritings are screened: for a first step, for a later one, and before a refutation.
QUICK, USUAL, THOROUGH = 4, 9, 30
_MAX_UNFOLDINGS = 80
_MAX_RULES = 6
_SIZES = set("ndpkmvqNDK")
_MAX_EQUATIONS, _MAX_BLIND_PROOFS = 4, 3


@dataclass
class Result:
    accepted: Decision | None = None
    # Readings whose sides differ at some point, and the best one that could not be decided.
    failed: list[Reading] = field(default_factory=list)
    undecided: Decision | None = None
    # Readings that have no normal form, and whose points are costly.
    put_off: list[Reading] = field(default_factory=list)
    # The reading with every defined name unfolded.
    unfolded: Reading | None = None

    def closest(self) -> list[Reading]:
        """The failed readings that leave the fewest names unexplained, then the plainest."""
        fewest = min((len(reading.unmatched) for reading in self.failed), default=0)
        best = [reading for reading in self.failed if len(reading.unmatched) == fewest]
        rest = [own for own in self.failed if len(own.unmatched) > fewest]
        plain = [own for own in rest if own.equations or own is self.unfolded or not own.rules]
        return list(dict.fromkeys([*best[:4], *plain[:2]]))


class Search:
    def __init__(
        self, claims: Claims, cited: Sequence[Rule] = (), looks_ahead: bool = False
    ) -> None:
        self.claims, self.cited, self.looks_ahead = claims, cited, looks_ahead
        self.chain: Chain = claims.chain
        self.equations = claims.scope.equations
        self.circle = ""
        self._blind_proofs = 0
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

    def run(self, readings: Sequence[Reading], budget: int) -> Result:
        """The first reading is the usual one, and gets the budget of screenings."""
        result = Result()
        seen: set[tuple[object, ...]] = set()
        for reading in self._candidates(readings, budget, result):
            key = (reading.sides, reading.equations, reading.sizes, reading.varying, reading.others)
            if key not in seen and self._try(reading, result):
                break
            seen.add(key)
        else:
            self._test_numerically(result)
        return result

    def _test_numerically(self, result: Result) -> None:
        """Integrals were only screened by normal form: give the likeliest reading its points."""
        found = [*result.failed, *result.put_off]
        likeliest = min(found, key=lambda own: len(own.unmatched), default=None)
        if likeliest is None or not self.claims.is_costly(likeliest):
            return
        if likeliest in result.failed and (likeliest.trades_names or self.claims.probe(likeliest)):
            return
        if self.claims.probe(likeliest):
            result.failed.append(likeliest)
        elif (
            decision := self.claims.decide(likeliest)
        ).outcome.accepted or likeliest not in result.failed:
            self._record(decision, result)

    def _try(self, reading: Reading, result: Result) -> bool:
        is_plain = not (reading.equations or reading.sizes or reading.varying)
        if reading.trades_names and result.failed and is_plain:
            return False
        agrees = self.claims.screen(reading)
        if agrees is False:
            result.failed.append(reading)
        elif agrees:
            self._record(self.claims.decide(reading), result)
        elif self.claims.can_build(reading):
            self._try_unscreened(reading, result)
        return result.accepted is not None

    def _try_unscreened(self, reading: Reading, result: Result) -> None:
        if self.claims.is_costly(reading):
            result.put_off.append(reading)
        elif reading.equations and self._blind_proofs < _MAX_BLIND_PROOFS:
            # No point meets these equations, but a proof may still use them.
            self._blind_proofs += 1
            decision = self.claims.decide(reading)
            result.accepted = decision if decision.outcome.accepted else None
        elif not reading.equations and not result.undecided:
            self._record(self.claims.decide(reading), result)

    @staticmethod
    def _record(decision: Decision, result: Result) -> None:
        verdict = decision.outcome.verdict
        if verdict is Verdict.TESTED and decision.reading.equations:
            return  # The points may have met an equation by σ = 1, and so have tested nothing.
        if decision.outcome.accepted:
            result.accepted = decision
        elif verdict is Verdict.REFUTED:
            result.failed.append(decision.reading)
        else:
            result.undecided = result.undecided or decision

    def _candidates(
        self, readings: Sequence[Reading], budget: int, result: Result
    ) -> Iterator[Reading]:
        first, *others = roots = [self.exposed(reading) for reading in readings]
        yield first
        if not first.unmatched or not self._has_rules(first):
            yield from others
        abstract = [name for name in readings[0].unmatched if is_density_name(name)]
        if len(abstract) > 1:
            yield self.exposed(self.unfolded(readings[0], abstract))
        best = list(self._rewritten(first, budget))
        yield from best[:2]
        result.unfolded = self.unfolded(first)
        yield result.unfolded
        yield from others
        yield from best[2:]
        for reading in dict.fromkeys([first, *best[:1], result.unfolded]):
            yield from self._with_sizes(reading)
        for reading in dict.fromkeys([first, *best[:1], result.unfolded]):
            yield from self._with_equations(reading, min(budget // 3, _MAX_EQUATIONS))
        yield from map(self.unfolded, roots[1:])

    def _has_rules(self, reading: Reading) -> bool:
        return any(self.definitions(name) for name in reading.unmatched)

    def _allows(self, rule: Rule, reading: Reading) -> bool:
        if rule in reading.rules:
            return False
        if rule.is_loose:
            own = {variable.text for variable in rule.pattern[0].children}
            return reading.relation is not Relation.EQUAL and reading.varying <= own | names(
                rule.pattern[0]
            )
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
                if (
                    rule(reading.sides[0]) != reading.sides[0]
                    or rule(reading.sides[1]) != reading.sides[1]
                ):
                    return self._again(reading, rule)
                continue
            following = reading.using(rule) if self._allows(rule, reading) else None
            if following and (
                self.claims.can_build(following) or not self.claims.can_build(reading)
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

    def _rules_for(self, reading: Reading) -> Iterator[Rule]:
        yield from self.cited
        for name in sorted(reading.names, key=lambda name: (name not in reading.unmatched, name)):
            if name not in reading.varying:
                yield from self.definitions(name)[:5]
            yield from self.equations.others(name, self.chain)

    def _rewritten(self, start: Reading, budget: int) -> list[Reading]:
        """Readings with a few rules applied, those whose sides look most alike first."""
        tick = count()
        pending = [(0.0, next(tick), start)]
        found: dict[tuple[Node, Node], tuple[float, int, Reading]] = {start.sides: pending[0]}
        for _ in range(2 * budget):
            if not pending:
                break
            reading = heapq.heappop(pending)[2]
            for rule in (
                dict.fromkeys(self._rules_for(reading))
                if len(reading.rules) < len(start.rules) + _MAX_RULES
                else ()
            ):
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

    def _with_sizes(self, reading: Reading) -> Iterator[Reading]:
        """Letters such as n may be the sizes that the document leaves open."""
        if all(kinds(side).isdisjoint(["bars", "det", "tr", "ones"]) for side in reading.sides):
            return
        try:
            claim = self.claims.build(reading).claim
        except Unsupported:
            return
        found = sorted(map(name_of_leaf, leaves(claim.left) | leaves(claim.right)))
        sizes = [name for name in found if name.startswith(r"\mathrm{dim}")]
        letters = [
            name
            for name in found
            if name in _SIZES and name not in self.claims.lowering(reading).arrays
        ]
        # If the prose names another size that this step lacks, that one may be meant.
        rivals = (
            _SIZES
            & self.claims.scope.vocabulary.named
            - set(found)
            - self.claims.lowering(reading).arrays.keys()
        )
        if 0 < len(sizes) <= 3 and not rivals:
            paired = min(len(sizes), len(letters), 2)
            choices = {
                tuple(sorted(zip(own, named, strict=True)))
                for own in permutations(sizes, paired)
                for named in permutations(letters, paired)
            }
            yield from (replace(reading, sizes=own) for own in sorted(choices)[:6] if own)

    def _with_equations(self, reading: Reading, budget: int) -> Iterator[Reading]:
        """Equations that are no definitions, left to the kernel to solve."""
        present = reading.names
        ranked: dict[frozenset[Node], tuple[tuple[bool, int, int], int, Rule]] = {}
        for rule in self._rules_for(reading):
            if rule.is_loose or is_name(rule.pattern) or rule in reading.rules:
                continue
            if rule.chain in self.claims.scope.settled or is_name(rule.value):
                continue
            own = (names(rule.pattern) | names(rule.value)) - rule.parameters
            pair = frozenset([rule.pattern, rule.value])
            if len(own - present) <= (rule in self.cited) and "density" not in kinds(
                rule.pattern
            ) | kinds(rule.value):
                rank = (
                    rule not in self.cited,
                    -len(own & reading.unmatched),
                    -rule.chain.order if rule.chain else 0,
                )
                ranked.setdefault(pair, (rank, len(ranked), rule))
        chosen = [rule for *_, rule in sorted(ranked.values())][:budget]
        yield from (replace(reading, equations=(rule,)) for rule in chosen)
        distinct = tuple({rule.chain: rule for rule in reversed(chosen)}.values())
        if len(distinct) > 1:
            yield replace(reading, equations=distinct)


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
