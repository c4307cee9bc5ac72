"""Where the checks of stated results come in, before and after the search for a proof."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.scope import Scope
from derivations.checking.results.model import Model, stated_density
from derivations.checking.results.results import StatedResult, is_parameter
from derivations.checking.results.theorems import Theorems
from derivations.checking.rulings import Ruling, ruled
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import Candidates


class Results:
    """Each method gives a ruling, or None to leave the step to the usual rules.

    Steps may be asked about in any order: what is known of earlier ones comes from their ledger.
    """

    def __init__(self, scope: Scope) -> None:
        self._theorems = Theorems(scope)
        self._models: dict[Chain, Model] = {}
        # A theorem starts from the document's model, and keeps what it adds to itself.
        latest = {0: Model()}
        for chain in scope.chains:
            model = latest.setdefault(chain.item.theorem, Model(latest[0].factors))
            self._models[chain] = Model(model.factors)
            model.take_in(chain)

    def before_search(self, step: Obligation) -> Ruling | None:
        return self._stated_result(step) if step.is_first and step.chain.item.is_display else None

    def instead_of_definition(self, step: Obligation) -> Ruling | None:
        """For a first step whose left side is a new name, such as `ln p(θ | D) = … + const.`"""
        stated = stated_density(step.chain, loosely=True)
        model = self._models[step.chain]
        return StatedResult(step.claims, model, *stated, is_loose=True).ruling() if stated else None

    def after_search(self, step: Obligation, candidates: Candidates) -> Ruling | None:
        """For a step that was not accepted as it stands."""
        return None

    def assertion(self, step: Obligation) -> Ruling:
        """For what a theorem asserts, if its premises alone neither prove nor refute it."""
        return self._theorems.ruling(step)

    def _stated_result(self, step: Obligation) -> Ruling | None:
        """The definitions of a result's parameters stand or fall with it."""
        stated, model = stated_density(step.chain), self._models[step.chain]
        ruling = StatedResult(step.claims, model, *stated).ruling() if stated else None
        if not ruling or not ruling.justification:
            return ruling
        sound = ruling.fix.justification if ruling.fix else ruling.justification
        covers = []
        for fact in sound.reading.facts if sound.outcome.accepted else ():
            if not fact.chain:
                continue
            if ruling.fix and ruling.fix.row is fact.chain.rows[-1]:
                covers.append((fact.chain, ruling))
            elif is_parameter(fact, step.chain) and fact.chain.item is step.chain.item:
                covers.append((fact.chain, ruled(sound, against=ruling.against)))
        return replace(ruling, covers=tuple(covers))
