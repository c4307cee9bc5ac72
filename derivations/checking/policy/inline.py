"""Inline math, which is a claim only if it is no definition, no condition and no case."""

from __future__ import annotations

from derivations.checking.facts.conditions import is_condition
from derivations.checking.facts.domains import ORDERS
from derivations.checking.facts.fact import Fact, named
from derivations.checking.facts.items import Item
from derivations.checking.policy import evidence
from derivations.checking.policy.comparisons import wrong_way_round
from derivations.checking.policy.rules import RuleList
from derivations.checking.rulings import Ruling
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import QUICK, Candidates
from derivations.checking.terms.trees import ZERO, size

INLINE: RuleList[[Obligation, Candidates], Ruling] = RuleList()

# Short formulas are one edit away from each other by chance.
_TELLING_SIZE = 10


def _is_at_hand(fact: Fact, item: Item) -> bool:
    """Running text uses its letters loosely, so only what was just said is held against it."""
    source = fact.chain and fact.chain.item
    if source and source.is_imposed and not source.cue("defining"):
        return False
    return not source or item.displays_before - source.displays_before <= 1


@INLINE.add("inline-slip")
def _inline_slip(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A sign or a number makes an identity of an inline equation that nothing sets up.

    An inequality must hold the other way round.
    """
    item, reading = step.chain.item, step.readings[0]
    if step.token.text != "=":
        return wrong_way_round(step, candidates)
    if item.opens_case or item.is_premise or (step.is_first and item.is_imposed):
        return None
    if ZERO in reading.sides:
        return None
    plain = [
        found
        for found in candidates.closest()
        if not (found.unmatched or found.equations)
        if max(size(found.left) + size(found.right), sum(map(size, found.sides))) > _TELLING_SIZE
        if all(_is_at_hand(fact, item) for fact in found.facts)
    ]
    return evidence.small_slip(step, plain[:1])


def ruling(step: Obligation) -> Ruling | None:
    """None unless the step is accepted or refuted."""
    left, right = step.left.term, step.right.term
    is_claim = step.token.text == "=" or (
        step.token.text in ORDERS and not is_condition(step.chain)
    )
    if not is_claim or left is None or right is None or left == right:
        return None
    if (step.is_first and step.token.text == "=" and named(left)) or not step.readings:
        return None
    # Only what can be settled from its own names is worth a search.
    if step.readings[0].trades_names and step.search.unfolded(step.readings[0]).unmatched:
        return None
    candidates = step.search.run(step.readings[:1], QUICK, is_brief=True)
    if candidates.accepted:
        return evidence.accepted(step, candidates.accepted)
    return evidence.signed(INLINE.first(step, candidates))
