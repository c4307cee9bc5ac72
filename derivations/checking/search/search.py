"""Looking for the few equations of the document that make a step true."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse, islice, permutations

from derivations.checking.facts.fact import Fact, is_density_name, is_name, name_of
from derivations.checking.latex.tree import Node
from derivations.checking.search import recurrences
from derivations.checking.search.claims import Justification
from derivations.checking.search.hypotheses import name_of_leaf
from derivations.checking.search.readings import Reading
from derivations.checking.search.rewriting import Rewriter, differentiated_in
from derivations.checking.terms.trees import kinds, names, quantities, size
from derivations.kernel import effort
from derivations.kernel.claim import Unsupported, Verdict
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.trees import leaves

# How many rewritings are screened: for a first step, for a later one, and before a refutation.
QUICK, USUAL, THOROUGH = 4, 9, 30
# The kernel's effort after which a search ends, and the size past which a reading is left alone.
_EFFORT, _EFFORT_PER_SCREENING = 25_000, 3_000
_MAX_SIZE, _MAX_GROWTH = 1000, 4
_SIZES = set("dkmnpqrvDJKLMNPW")
_WITH_SIZES = ("bars", "det", "tr", "ones")
_MAX_EQUATIONS, _MAX_BLIND_PROOFS = 4, 3


@dataclass
class Candidates:
    """What became of the readings that were tried."""

    accepted: Justification | None = None
    # One that is accepted only with something that the text does not say.
    conditional: Justification | None = None
    # Readings whose sides differ at some point, and the best one that could not be decided.
    failed: list[Reading] = field(default_factory=list)
    undecided: Justification | None = None
    # Readings that have no normal form, and whose points are costly.
    put_off: list[Reading] = field(default_factory=list)
    # The reading with every defined name unfolded.
    unfolded: Reading | None = None

    def closest(self) -> list[Reading]:
        """The failed readings that leave the fewest names unexplained, then the plainest."""
        failed = [reading for reading in self.failed if not reading.unsaid] or self.failed
        fewest = min((len(reading.unmatched) for reading in failed), default=0)
        best = [reading for reading in failed if len(reading.unmatched) == fewest]
        plain = [
            reading
            for reading in failed
            if len(reading.unmatched) > fewest
            if reading.equations or reading is self.unfolded or not reading.facts
        ]
        return list(dict.fromkeys([*best[:4], *plain[:2]]))


class ProofSearch(Rewriter):
    # How many proofs were tried from equations that no point meets.
    _blind_proofs = 0

    def run(
        self, readings: Sequence[Reading], budget: int, *, is_brief: bool = False
    ) -> Candidates:
        """The first reading is the usual one, and gets the budget of screenings.

        A brief search tries it as it stands, unfolded and with standard results, and no more.
        """
        result = Candidates()
        seen: set[tuple[object, ...]] = set()
        found = (
            self._at_first_sight(readings[0])
            if is_brief
            else self._candidates(readings, budget, result)
        )
        enough = effort.spent() + _EFFORT + _EFFORT_PER_SCREENING * budget
        for reading in found:
            key = (reading.sides, *_hypotheses(reading), reading.varying, reading.others)
            if key in seen or _is_too_large(reading):
                continue
            if self._try(reading, result) or effort.spent() > enough:
                return result
            seen.add(key)
        self._test_numerically(result)
        return result

    def _test_numerically(self, result: Candidates) -> None:
        """Integrals were only screened by normal form: give the likeliest reading its points."""
        found = [*result.failed, *result.put_off]
        likeliest = min(found, key=lambda own: len(own.unmatched), default=None)
        if likeliest is None or not self.claims.is_costly(likeliest):
            return
        if not self.claims.is_replayable(likeliest):
            return
        if likeliest in result.failed and (likeliest.trades_names or self.claims.probe(likeliest)):
            return
        if self.claims.probe(likeliest):
            result.failed.append(likeliest)
            return
        justification = self.claims.decide(likeliest)
        if justification.outcome.accepted or likeliest not in result.failed:
            self._record(justification, result)

    def _try(self, reading: Reading, result: Candidates) -> bool:
        is_plain = not (any(_hypotheses(reading)) or reading.varying or reading.is_guess)
        is_plain = is_plain and not reading.uses_library
        if (
            reading.trades_names
            and result.failed
            and is_plain
            and not reading.trades_only_densities
        ):
            return False
        agrees = self.claims.screen(reading)
        if agrees is False:
            result.failed.append(reading)
        elif not self.claims.is_replayable(reading):
            return False
        elif agrees:
            self._record(self.claims.decide(reading), result)
        elif self.claims.can_build(reading):
            self._try_unscreened(reading, result)
        return result.accepted is not None

    def _try_unscreened(self, reading: Reading, result: Candidates) -> None:
        if self.claims.is_costly(reading):
            result.put_off.append(reading)
        elif (
            reading.equations or (result.undecided and (reading.uses_library or reading.sizes))
        ) and self._blind_proofs < _MAX_BLIND_PROOFS:
            # No point meets these equations or conditions, but a proof may still use them.
            self._blind_proofs += 1
            justification = self.claims.decide(reading)
            result.accepted = justification if justification.outcome.accepted else None
        elif not reading.equations and not result.undecided:
            self._record(self.claims.decide(reading), result)

    @staticmethod
    def _record(justification: Justification, result: Candidates) -> None:
        verdict = justification.outcome.verdict
        if verdict is Verdict.TESTED and justification.reading.equations:
            return  # The points may have met an equation by σ = 1, and so have tested nothing.
        if justification.outcome.accepted and justification.reading.unsaid:
            result.conditional = result.conditional or justification
        elif justification.outcome.accepted:
            result.accepted = justification
        elif verdict is Verdict.REFUTED:
            result.failed.append(justification.reading)
        else:
            result.undecided = result.undecided or justification

    def _at_first_sight(self, reading: Reading) -> Iterator[Reading]:
        yield (first := self.exposed(reading))
        yield (unfolded := self.unfolded(first))
        yield from self._with_standard_results(unfolded)

    def _candidates(
        self, readings: Sequence[Reading], budget: int, result: Candidates
    ) -> Iterator[Reading]:
        """Readings to screen, those that are cheapest and oftenest right first."""
        first, *others = roots = [self.exposed(reading) for reading in readings]
        if first.facts and self.claims.scope.usage.says("held-fixed", self.chain.item):
            yield from self._with_names_fixed(readings[0], first)
        # Half of all true steps are identities as they stand, in one reading or another.
        yield first
        if not first.unmatched or not self._has_facts(first):
            yield from others
        if first.unmatched and first.unmatched <= _SIZES:
            yield from self._with_sizes(first)
        # A product of the model's densities wants all of their formulas at once.
        abstract = [name for name in readings[0].unmatched if is_density_name(name)]
        if len(abstract) > 1:
            yield self.exposed(self.unfolded(readings[0], abstract))
        # Most of the rest put in one or two facts, after which both sides hold the same names.
        yield from (reading for reading in self.rewritten(first, 1) if not reading.unmatched)
        best = self.rewritten(first, budget)
        yield from best[:2]
        if not (balanced := self.balanced(first)).unmatched:
            yield balanced
        yield from self._with_one_range(balanced)
        result.unfolded = self.unfolded(first)
        yield result.unfolded
        yield from others
        bases = list(filterfalse(_is_too_large, dict.fromkeys([first, *best[:1], result.unfolded])))
        for reading in bases:
            yield from self._with_standard_results(reading)
        yield from self._with_recurrences(first)
        yield from (own for own in best[2:] if budget > QUICK or not own.unmatched)
        # What is left needs the kernel's help: a size with a name, or an equation to solve.
        for reading in bases:
            yield from self._with_sizes(reading)
        for reading in bases:
            yield from self._with_equations(reading, min(budget // 3, _MAX_EQUATIONS))
        yield from map(self.unfolded, roots[1 : 2 if budget == QUICK else None])

    def _with_standard_results(self, reading: Reading) -> Iterator[Reading]:
        for proposal in self.claims.scope.library.proposals(reading.sides, self.chain):
            if (proposed := reading.with_proposal(proposal)) != replace(
                reading, is_guess=proposed.is_guess
            ):
                yield proposed
                yield from self.rewritten(proposed, 1)
                yield self.unfolded(proposed)

    def _with_recurrences(self, reading: Reading) -> Iterator[Reading]:
        for name in (
            sorted(reading.names) if any("element" in kinds(own) for own in reading.sides) else ()
        ):
            for fact in islice(filter(recurrences.is_recurrence, self.others(name)), 2):
                for unrolled in recurrences.unrolled(reading, fact):
                    yield unrolled
                    yield self.unfolded(unrolled)

    def _with_names_fixed(self, plain: Reading, exposed: Reading) -> Iterator[Reading]:
        """Where the text holds some names fixed, those that outlast a derivative stay folded."""
        kept = names(plain.right)
        facts = tuple(fact for fact in exposed.facts if name_of(fact.pattern) not in kept)
        if facts != exposed.facts and differentiated_in(exposed):
            others = plain.others | {"the names that are left are held fixed"}
            yield replace(plain, facts=facts, others=others, known=None)

    def _has_facts(self, reading: Reading) -> bool:
        return any(self.definitions(name) for name in reading.unmatched)

    def _with_one_range(self, reading: Reading) -> Iterator[Reading]:
        """A sum with no range runs as far as the one over its index in a definition."""
        sources = [self.chain, *(fact.chain for fact in reading.facts if fact.chain)]
        trees = [row.side.tree for source in sources for row in source.rows if row.side.tree]
        sums = [node for node in reading.nodes if node.kind == "ranged" and node.text != "int"]
        for one, other in permutations(sums, 2) if reading.facts else ():
            if (
                one.children[1:3] == other.children[1:3]
                and one[3].kind == other[3].kind == "symbol"
            ):
                ends = one[3].text, other[3].text
                written = {node.text for tree in trees for node in tree.walk()}
                if ends[0] not in written and ends[1] in written:
                    yield replace(reading, sizes=(ends,))
                    return

    def _with_sizes(self, reading: Reading) -> Iterator[Reading]:
        """Letters such as n may be the sizes that the document leaves open."""
        is_plain = all(kinds(side).isdisjoint(_WITH_SIZES) for side in reading.sides)
        if is_plain and not any(map(self.claims.is_standard, reading.nodes)):
            return
        try:
            claim = self.claims.build(reading).claim
        except Unsupported:
            return
        found = sorted(map(name_of_leaf, leaves(claim.left) | leaves(claim.right)))
        sizes = [name for name in found if name.startswith(r"\mathrm{dim}")]
        scalars = _SIZES - self.claims.lowering(reading).arrays.keys()
        letters = [name for name in found if name in scalars]
        # If the prose last named a size that this step lacks, that one may be meant.
        mentions, item = self.claims.scope.declarations.mentions, self.chain.item
        named = [(own.order, name) for name in scalars for own in mentions.until(name, item)]
        has_rival = bool(named) and max(named)[1] not in found
        # The columns of a matrix that is not square do not count observations.
        shapes = [
            shape(leaf)
            for leaf in leaves(claim.left) | leaves(claim.right)
            if isinstance(leaf, MatrixSymbol)
        ]
        widths = {name_of_leaf(columns) for rows, columns in shapes if rows != columns}
        if 0 < len(sizes) <= 3 and not has_rival:
            paired = min(len(sizes), len(letters), 2)
            choices = {
                tuple(sorted(zip(own, chosen, strict=True)))
                for own in permutations(sizes, paired)
                for chosen in permutations(letters, paired)
            }
            for choice in sorted(choices)[:6]:
                if choice and not any(own in widths and name in "nN" for own, name in choice):
                    yield replace(reading, sizes=choice)

    def _with_equations(self, reading: Reading, budget: int) -> Iterator[Reading]:
        """Equations that are no definitions, left to the kernel to solve."""
        present, moving = reading.names, differentiated_in(reading)
        ranked: dict[frozenset[Node], tuple[tuple[bool, int, int], int, Fact]] = {}
        for fact in self.facts_for(reading):
            if fact.is_loose or fact.conditions or is_name(fact.pattern) or fact in reading.facts:
                continue
            if is_name(fact.value) and quantities(fact.value):
                continue
            own = (quantities(fact.pattern) | quantities(fact.value)) - fact.parameters
            pair = frozenset([fact.pattern, fact.value])
            is_abstract = "density" in kinds(fact.pattern) | kinds(fact.value)
            # To the kernel an equation holds for one value of each name, and so has no derivative.
            is_moved = not own.isdisjoint(moving) and "derivative" not in kinds(fact.pattern)
            if len(own - present) > (fact in self.cited) or is_abstract or is_moved:
                continue
            is_settled = fact.chain and self.claims.ledger.is_settled(fact.chain)
            if fact in self.cited or not is_settled:
                rank = (
                    fact not in self.cited,
                    -len(own & reading.unmatched),
                    -fact.chain.order if fact.chain else 0,
                )
                ranked.setdefault(pair, (rank, len(ranked), fact))
        chosen = [fact for *_, fact in sorted(ranked.values())][:budget]
        distinct = tuple({fact.chain: fact for fact in reversed(chosen)}.values())
        new = reading.unmatched_letters & reading.quantities[1]
        for facts in dict.fromkeys([*((fact,) for fact in chosen), distinct]):
            # Solving is costly, and accounts for no letter that the equations lack.
            tied = (names(side) for fact in facts for side in (fact.pattern, fact.value))
            if facts and not new.difference(*tied):
                yield replace(reading, equations=facts)


def _is_too_large(reading: Reading) -> bool:
    written = size(reading.left) + size(reading.right)
    return sum(map(size, reading.sides)) > _MAX_SIZE + _MAX_GROWTH * written


def _hypotheses(reading: Reading) -> tuple[object, ...]:
    """All that a reading hands to the kernel beside its sides."""
    return reading.equations, reading.sizes, reading.premises, reading.random, reading.independent
