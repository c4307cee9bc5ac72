"""Where the checks of results come in, before and after the search for a proof."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.scope import Scope
from derivations.checking.results import pairs
from derivations.checking.results.densities import StatedResult
from derivations.checking.results.expansions import Expansion, has_remainder
from derivations.checking.results.laws import Law, law_of
from derivations.checking.results.model import Model, stated_density
from derivations.checking.results.numbers import Figures, has_decimals, result_in
from derivations.checking.results.parameters import StatedLaw
from derivations.checking.results.solving import solving
from derivations.checking.results.solving.premises import halves_of, stated_by
from derivations.checking.results.theorems import Theorems
from derivations.checking.rulings import Ruling
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import Candidates
from derivations.checking.terms.trees import INFINITY, kinds, names
from derivations.kernel.claim import Relation, Verdict


class ResultIndex:
    """What the whole document says that bears on the result in one chain."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self.theorems = scope, Theorems(scope)

    def model_at(self, chain: Chain) -> Model:
        return self._models[chain]

    def law_at(self, chain: Chain) -> Law | None:
        return self._laws.get(chain)

    @cached_property
    def _models(self) -> dict[Chain, Model]:
        # A theorem starts from the document's model, and keeps what it adds to itself.
        found, latest = {}, {0: Model()}
        for chain in self._scope.chains:
            model = latest.setdefault(chain.item.theorem, Model(latest[0].factors))
            found[chain] = Model(model.factors)
            model.take_in(chain, self._scope)
        return found

    @cached_property
    def _laws(self) -> dict[Chain, Law]:
        """The law that a chain states, or else the first one of which it defines a parameter."""
        chains = self._scope.chains
        found: dict[Chain, Law] = {}
        for chain in chains:
            if chain not in found and (law := law_of(chains, chain)):
                found |= {own: law for own in (chain, *law.parameters) if own not in found}
        return found


class Results:
    """Each method gives a ruling, or None to leave the step to the usual rules.

    Each formula gets its own. What is known of earlier steps comes from their ledger.
    """

    def __init__(self, index: ResultIndex) -> None:
        self._index = index
        self._checked: dict[Law, StatedLaw] = {}
        self._figures: dict[tuple[Chain, int], Ruling | None] = {}

    def before_search(self, step: Obligation) -> Ruling | None:
        if step.is_first and (found := self._of_law(step)):
            return found
        left, right, sign = step.left.term, step.right.term, step.token.text
        if left is None or right is None:
            return pairs.ruling(step) if sign in ("=", r"\approx") else None
        if sign in (r"\sim", r"\propto"):
            return None
        if sign == "=" and has_remainder(right) and names(right):
            return self._expansion(step)
        if sign == "=" and not names(left) | names(right) and has_decimals(left, right):
            return self._of_figures(step, step.readings)
        conclusion = stated_by(step.chain) if step.is_first else None
        if step.chain.has_arrow and (halves := halves_of(step.chain)):
            conclusion = halves[step.at]
        if conclusion and (found := solving.ruling(step, conclusion)):
            return found
        return self._approximation(step) if sign == r"\approx" and step.readings else None

    def instead_of_definition(self, step: Obligation) -> Ruling | None:
        """For a first step whose left side is a new name, such as `ln p(θ | D) = … + const.`"""
        if (stated := stated_density(step.chain, loosely=True)) is None:
            return None
        law = Law(step.chain, *stated, None, ())
        return StatedResult(
            step.claims, self._index.model_at(step.chain), law, is_loose=True
        ).ruling()

    def after_search(self, step: Obligation, candidates: Candidates) -> Ruling | None:
        """For a step that was not accepted as it stands."""
        readings = dict.fromkeys(filter(None, (*candidates.closest()[:2], candidates.unfolded)))
        with_digits = [
            reading
            for reading in readings
            if reading.relation is Relation.EQUAL and not reading.equations
            if has_decimals(*reading.sides) or (not reading.names and result_in(reading.right))
        ]
        return (with_digits and self._of_figures(step, with_digits)) or solving.imposed(step)

    def assertion(self, step: Obligation) -> Ruling:
        """For what a theorem asserts, if its premises alone neither prove nor refute it."""
        return self._index.theorems.ruling(step)

    def _of_law(self, step: Obligation) -> Ruling | None:
        if (law := self._index.law_at(step.chain)) is None:
            return None
        if law not in self._checked:
            self._checked[law] = StatedLaw(step.ledger, self._index.model_at(law.chain), law)
        if step.chain in law.parameters:
            return self._checked[law].of_parameter(step.chain)
        return self._checked[law].of_statement()

    def _expansion(self, step: Obligation) -> Ruling | None:
        """A series is easier to expand as the function that it was shown to equal."""
        left, at = step.left, step.at - 1
        is_series = left.term and INFINITY in left.term.walk() and "ranged" in kinds(left.term)
        is_summed = is_series and at >= 0 and step.chain.relations[at].text == "="
        summed = step.ledger.justification(step.chain, at) if is_summed else None
        readings = step.readings_of(step.chain.rows[at] if summed else left, step.right)
        plain = [reading for reading in readings if reading.relation is Relation.EQUAL]
        ruling = Expansion(step, plain[0]).ruling() if plain else None
        if ruling and ruling.accepted and summed and summed.outcome.verdict is Verdict.TESTED:
            return replace(ruling, verdict=Verdict.TESTED, reason=summed.outcome.method)
        return ruling

    def _approximation(self, step: Obligation) -> Ruling | None:
        usual = step.readings[0]
        if usual.relation is not Relation.EQUAL:
            return None
        if names(usual.right) and not has_decimals(usual.right):
            return self._expansion(step)
        if not usual.names:
            return self._of_figures(step, step.readings)
        return self._of_figures(step, [step.search.unfolded(usual)])

    def _of_figures(self, step: Obligation, readings: list[Reading]) -> Ruling | None:
        """A wrong number spoils the step out of it too, under the same diagnostic."""
        ruling = Figures(step).ruling(readings)
        if ruling and ruling.verdict is Verdict.REFUTED and step.at:
            step.ledger.justification(step.chain, step.at - 1)
            previous = self._figures.get((step.chain, step.at - 1))
            if previous and previous.verdict is Verdict.REFUTED:
                around = list(step.readings_of(step.chain.rows[step.at - 1], step.right))
                if (found := Figures(step).ruling(around)) and found.accepted:
                    ruling = replace(ruling, cause=previous, fix=None)
        self._figures[step.chain, step.at] = ruling
        return ruling
