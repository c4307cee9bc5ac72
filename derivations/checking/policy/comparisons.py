"""Inequalities: which are claims, and when a counterexample to one is a slip."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.domains import relation
from derivations.checking.policy import evidence
from derivations.checking.policy.hints import HINTS
from derivations.checking.policy.rules import RuleList
from derivations.checking.policy.undecided import undecided
from derivations.checking.rulings import Ruling, given
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import QUICK, Candidates
from derivations.checking.terms.trees import ZERO, letters_in, names
from derivations.kernel.claim import Relation

COMPARISONS: RuleList[[Obligation, Candidates], Ruling] = RuleList()

_REVERSED = {
    Relation.LESS: Relation.AT_LEAST,
    Relation.AT_MOST: Relation.AT_LEAST,
    Relation.GREATER: Relation.AT_MOST,
    Relation.AT_LEAST: Relation.AT_MOST,
}


@COMPARISONS.add("imposed-inequality")
def _imposed(step: Obligation, _: Candidates) -> Ruling | None:
    """An inequality that the text requires, or that follows an arrow, is there to be solved."""
    item = step.chain.item
    is_alone = len(step.chain.relations) == 1 and not step.chain.continues
    is_system = is_alone and len(item.formula.statements) > 1
    is_required = item.cue("imposing") and (is_alone or step.at == len(step.chain.relations) - 1)
    if not item.is_claimed and (step.chain.has_arrow or is_system or is_required):
        return given("an inequality that is imposed or being solved")
    return None


@COMPARISONS.add("wrong-way-round")
def wrong_way_round(step: Obligation, candidates: Candidates) -> Ruling | None:
    """The opposite inequality is proved, with no sign assumed but those that its terms need.

    A letter that is divided by, and has no stated domain, is taken to be positive.
    """
    usual = step.readings[0]
    unfolded = candidates.unfolded or step.search.unfolded(usual)
    quotients = (node for node in (*usual.nodes, *unfolded.nodes) if node.kind == "quotient")
    divisors = {node for own in quotients for node in own[1].walk() if node.kind == "symbol"}
    signs = tuple(
        relation(">", node, ZERO)
        for node in sorted(divisors, key=lambda node: node.text)
        if not step.scope.declarations.domain(node.text, step.chain.item)
    )
    opposite = replace(usual, relation=_REVERSED[usual.relation])
    signed = replace(opposite, premises=(*usual.premises, *signs))
    found = step.search.run([signed], QUICK).accepted
    # What holds for one value of a letter says nothing of the others.
    if found is None or any(not names(fact.value) for fact in found.reading.facts if fact.chain):
        return None
    return evidence.refuted(step, replace(found.reading, relation=usual.relation), is_small=True)


@COMPARISONS.add("fails-in-its-domain")
def _fails_in_its_domain(step: Obligation, candidates: Candidates) -> Ruling | None:
    """Every letter has a stated domain, the inequality fails within it, and no fact is missing."""
    reading, item = candidates.unfolded, step.chain.item
    is_claim = not step.is_first or len(step.chain.relations) > 1 or item.cue("universal")
    if reading is None or not (is_claim or not reading.names):
        return None
    letters = letters_in(reading.sides[0]) | letters_in(reading.sides[1])
    declared = step.scope.declarations
    if not all(
        declared.domain(name, item) and not declared.is_qualified(name, item) for name in letters
    ):
        return None
    hint = HINTS.first(step, reading)
    return None if hint and hint.rule.id != "lost-name" else evidence.refuted(step, reading)


def ruling(step: Obligation, candidates: Candidates) -> Ruling:
    """For an inequality that is no condition and was not proved."""
    found = evidence.signed(COMPARISONS.first(step, candidates))
    return found or evidence.claimed(step, candidates) or undecided(step, candidates)
