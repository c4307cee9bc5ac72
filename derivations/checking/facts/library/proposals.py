"""The few ways in which the library's results are put together for a step."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact
from derivations.checking.facts.library import (
    averages,
    bounds,
    conditions,
    cumulative,
    distributions,
    events,
    factors,
    functions,
    independence,
    information,
    integrals,
    labels,
    lists,
    moments,
    outcomes,
    samples,
)
from derivations.checking.facts.library.draft import Draft, Proposal
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.statements import Statements
from derivations.checking.facts.library.variables import spelling_of
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import MOMENTS, kinds

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope

# A step that holds none of these is plain algebra.
_SUBJECTS = frozenset(["function", "density", "ranged", "total", *MOMENTS])


class Library:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._statements = Statements(scope.chains, scope.vocabulary)
        self._samples = samples.Samples(scope.chains)

    def definitions(self, name: str, chain: Chain) -> list[Fact]:
        """What a name means by convention, if the document does not define it."""
        return self._samples.means(name, Setting(self._scope, self._statements, chain))

    def has_random_parameter(self, name: str, chain: Chain) -> bool:
        """Whether a variable's law is conditional, so that its draws are not independent."""
        setting = Setting(self._scope, self._statements, chain)
        return bool((law := setting.stated("law", name)) and setting.hidden_conditions(law))

    def knows(self, term: Node, chain: Chain) -> bool:
        """Whether a term is a measure of information, or is about a variable with a stated law."""
        setting = Setting(self._scope, self._statements, chain)
        if information.measure_of(term, setting):
            return True
        found = {own.text for own in term.walk()}.union(spelling_of(term).labels)
        stated = (
            setting.stated(kind, name) for name in found - {""} for kind in ("law", "formula")
        )
        return any(own and (own.law or own.terms) for own in stated)

    def hidden_parameter(self, sides: tuple[Node, Node], chain: Chain) -> str | None:
        """A letter that an operator moves, and on which a mean or a density depends unseen."""
        return moments.hidden_parameter(Draft(sides), Setting(self._scope, self._statements, chain))

    def proposals(self, sides: tuple[Node, Node], chain: Chain) -> Iterator[Proposal]:
        """The likeliest first."""
        if all(_SUBJECTS.isdisjoint(kinds(side)) for side in sides):
            return
        seen: set[object] = {(sides, (), ())}
        for draft in self._drafts(Draft(sides), Setting(self._scope, self._statements, chain)):
            proposal = draft.proposal
            stated = (*(fact.pattern for fact in proposal.equations), *proposal.premises)
            if (key := (draft.sides, stated, proposal.independent)) not in seen:
                seen.add(key)
                yield proposal

    def _drafts(self, draft: Draft, setting: Setting) -> Iterator[Draft]:
        yield events.without_inverses(draft)
        # What holds whatever the step is about.
        draft = bounds.with_thresholds(functions.unfolded(draft, setting), setting)
        yield bounds.with_jensen(draft, setting)
        if (averaged := bounds.as_indicators(draft, setting)) is not draft:
            yield moments.with_moments(averaged, setting)
        draft = events.solved(draft, setting)
        yield bounds.with_events(draft, setting)
        yield integrals.by_formula(draft, setting)
        draft = averages.without_parameter(draft, setting)
        draft = integrals.integrated(draft, setting)
        draft = samples.with_sample_variances(draft, setting, self._samples)
        # Moments are first left to the kernel, with what is stated of them.
        yield samples.with_constraints(moments.with_moments(draft, setting), setting, self._samples)
        if (modelled := moments.with_models(draft, setting)) is not draft:
            yield moments.with_moments(modelled, setting)
        draft = conditions.by_treatment(draft, setting)
        yield labels.counted(draft, setting)
        yield moments.with_moments(moments.with_like_draws(draft, setting), setting)
        yield averages.as_separate_averages(draft, setting)
        # Then everything becomes a sum against densities of one spelling.
        laws = {*information.laws_named(draft, setting), *averages.laws_named(draft)}
        named = averages.with_one_name(distributions.as_densities(draft, setting, laws), setting)
        named = outcomes.as_cases(distributions.under_one_law(named, setting), setting)
        named = labels.over_listed_values(outcomes.as_one_of_many(named, setting), setting)
        if named.moments() and named.has("density"):
            stated = outcomes.by_stated_probabilities(named, setting)
            if stated is not named:
                yield averages.as_sums(stated, setting)
        summed = information.as_sums(named, setting)
        if _needs_sums(summed):
            summed = functions.unfolded(averages.as_sums(summed, setting), setting)
        summed = distributions.over_whole_ranges(summed, setting)
        if not summed.has("density"):
            yield summed
            return
        yield from _of_densities(summed, setting)
        # Last, the other way: a sum against a density becomes a moment that is stated.
        averaged = moments.as_moments(distributions.over_whole_ranges(named, setting), setting)
        if averaged.moments() != named.moments():
            yield moments.with_moments(averaged, setting)


def _of_densities(draft: Draft, setting: Setting) -> Iterator[Draft]:
    """Those that leave no density unexplained come first."""
    draft = events.conditioned(lists.spelt_alike(draft), setting)
    split = outcomes.term_by_term(events.solved(draft, setting), setting)
    if (stated := outcomes.by_stated_probabilities(split, setting)) is not split:
        yield stated
    factorised = moments.with_like_draws(independence.factorised(split, setting), setting)
    cumulated = cumulative.by_distribution_function(factorised, setting)
    explicit = distributions.with_laws(cumulated, setting)
    if not explicit.has("density"):
        yield explicit
    yield outcomes.by_total_probability(cumulated, setting)
    yield explicit
    yield split
    yield conditions.by_transitions(split, setting)
    yield factors.with_idle_conditions(split, setting)
    if (whole := factors.with_parameter(split, setting)) is not split:
        yield independence.factorised(whole, setting)


def _needs_sums(draft: Draft) -> bool:
    """Whether the moments of a step say more than the kernel's one average can."""
    subscripts = {node.text for node in draft.nodes("label")}
    is_worked_out = any(kinds(side).isdisjoint(MOMENTS) for side in draft.sides)
    return draft.has("density", "given", "indicator") or len(subscripts) > 1 or is_worked_out
