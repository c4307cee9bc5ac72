"""Looking for the few equations of the document that make a step true."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

from derivations.checking.facts.fact import Fact, is_density_name, is_name
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Justification
from derivations.checking.search.hypotheses import name_of_leaf
from derivations.checking.search.readings import Reading
from derivations.checking.search.rewriting import Rewriter
from derivations.checking.terms.trees import kinds, names
from derivations.kernel.claim import Unsupported, Verdict
from derivations.kernel.trees import leaves

# How many rewritings are screened: for a first step, for a later one, and before a refutation.
QUICK, USUAL, THOROUGH = 4, 9, 30
_SIZES = set("ndpkmvqNDK")
_MAX_EQUATIONS, _MAX_BLIND_PROOFS = 4, 3


@dataclass
class Candidates:
    accepted: Justification | None = None
    # Readings whose sides differ at some point, and the best one that could not be decided.
    failed: list[Reading] = field(default_factory=list)
    undecided: Justification | None = None
    # Readings that have no normal form, and whose points are costly.
    put_off: list[Reading] = field(default_factory=list)
    # The reading with every defined name unfolded.
    unfolded: Reading | None = None

    def closest(self) -> list[Reading]:
        """The failed readings that leave the fewest names unexplained, then the plainest."""
        fewest = min((len(reading.unmatched) for reading in self.failed), default=0)
        best = [reading for reading in self.failed if len(reading.unmatched) == fewest]
        rest = [own for own in self.failed if len(own.unmatched) > fewest]
        plain = [own for own in rest if own.equations or own is self.unfolded or not own.facts]
        return list(dict.fromkeys([*best[:4], *plain[:2]]))


class ProofSearch(Rewriter):
    # How many proofs were tried from equations that no point meets.
    _blind_proofs = 0

    def run(self, readings: Sequence[Reading], budget: int) -> Candidates:
        """The first reading is the usual one, and gets the budget of screenings."""
        result = Candidates()
        seen: set[tuple[object, ...]] = set()
        for reading in self._candidates(readings, budget, result):
            key = (reading.sides, reading.equations, reading.sizes, reading.varying, reading.others)
            if key not in seen and self._try(reading, result):
                break
            seen.add(key)
        else:
            self._test_numerically(result)
        return result

    def _test_numerically(self, result: Candidates) -> None:
        """Integrals were only screened by normal form: give the likeliest reading its points."""
        found = [*result.failed, *result.put_off]
        likeliest = min(found, key=lambda own: len(own.unmatched), default=None)
        if likeliest is None or not self.claims.is_costly(likeliest):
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
        is_plain = not (reading.equations or reading.sizes or reading.varying)
        # Abstract densities are related by the product fact, whatever their names.
        is_related = all(map(is_density_name, reading.unmatched))
        if reading.trades_names and result.failed and is_plain and not is_related:
            return False
        agrees = self.claims.screen(reading)
        if agrees is False:
            result.failed.append(reading)
        elif agrees:
            self._record(self.claims.decide(reading), result)
        elif self.claims.can_build(reading):
            self._try_unscreened(reading, result)
        return result.accepted is not None

    def _try_unscreened(self, reading: Reading, result: Candidates) -> None:
        if self.claims.is_costly(reading):
            result.put_off.append(reading)
        elif reading.equations and self._blind_proofs < _MAX_BLIND_PROOFS:
            # No point meets these equations, but a proof may still use them.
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
        if justification.outcome.accepted:
            result.accepted = justification
        elif verdict is Verdict.REFUTED:
            result.failed.append(justification.reading)
        else:
            result.undecided = result.undecided or justification

    def _candidates(
        self, readings: Sequence[Reading], budget: int, result: Candidates
    ) -> Iterator[Reading]:
        first, *others = roots = [self.exposed(reading) for reading in readings]
        yield first
        if not first.unmatched or not self._has_facts(first):
            yield from others
        abstract = [name for name in readings[0].unmatched if is_density_name(name)]
        if len(abstract) > 1:
            yield self.exposed(self.unfolded(readings[0], abstract))
        yield from (own for own in self.rewritten(first, 1) if not own.unmatched)
        best = self.rewritten(first, budget)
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

    def _has_facts(self, reading: Reading) -> bool:
        return any(self.definitions(name) for name in reading.unmatched)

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
        scalars = _SIZES - self.claims.lowering(reading).arrays.keys()
        letters = [name for name in found if name in scalars]
        # If the prose names another size that this step lacks, that one may be meant.
        rivals = scalars.intersection(self.claims.scope.vocabulary.named).difference(found)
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
        ranked: dict[frozenset[Node], tuple[tuple[bool, int, int], int, Fact]] = {}
        for fact in self.facts_for(reading):
            if fact.is_loose or is_name(fact.pattern) or fact in reading.facts:
                continue
            if (fact.chain and self.claims.ledger.is_settled(fact.chain)) or is_name(fact.value):
                continue
            own = (names(fact.pattern) | names(fact.value)) - fact.parameters
            pair = frozenset([fact.pattern, fact.value])
            is_abstract = "density" in kinds(fact.pattern) | kinds(fact.value)
            if len(own - present) <= (fact in self.cited) and not is_abstract:
                rank = (
                    fact not in self.cited,
                    -len(own & reading.unmatched),
                    -fact.chain.order if fact.chain else 0,
                )
                ranked.setdefault(pair, (rank, len(ranked), fact))
        chosen = [fact for *_, fact in sorted(ranked.values())][:budget]
        yield from (replace(reading, equations=(fact,)) for fact in chosen)
        distinct = tuple({fact.chain: fact for fact in reversed(chosen)}.values())
        if len(distinct) > 1:
            yield replace(reading, equations=distinct)
