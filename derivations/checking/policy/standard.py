"""First steps that quote a standard result, and may misquote it."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.fixes.edits import Edit, Slip
from derivations.checking.fixes.fixes import Suspect
from derivations.checking.fixes.proposals import any_edit, typing_slips
from derivations.checking.language import cues
from derivations.checking.policy import evidence
from derivations.checking.policy.rules import RuleList
from derivations.checking.rulings import Ruling
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import QUICK, Candidates
from derivations.checking.terms.trees import MOMENTS, kinds, letters_in, names

QUOTATIONS: RuleList[[Obligation, Candidates], Ruling] = RuleList()

_OF_CHANCE = frozenset(["density", *MOMENTS])
# After more displays than this, a letter may have another law.
_AT_HAND = 3
# As many probabilities as a split into two cases has.
_LONG = 4


def instead_of_definition(step: Obligation) -> Ruling | None:
    """A formula for an entropy defines nothing. Nor does one for Pr(X > t), once X has a law."""
    left = step.left.term
    if not (left and step.readings and step.scope.library.knows(left, step.chain)):
        return None
    if step.claims.is_standard(step.readings[0].right):
        return None  # It states the law from which it would follow.
    candidates = step.search.run(step.readings, QUICK, is_brief=True)
    if not candidates.accepted:
        return evidence.signed(QUOTATIONS.first(step, candidates))
    found = evidence.accepted(step, candidates.accepted)
    return found if found.accepted else None


@QUOTATIONS.add("misquoted-law")
def _misquoted_law(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A formula in the parameters of a law just stated is one edit from what that law gives."""
    right = step.readings[0].right
    if not names(right) or names(right) != letters_in(right) or kinds(right) & _OF_CHANCE:
        return None
    if (
        step.token.text != "="
        or step.chain.has_arrow
        or step.chain.item.cue("other-model", "clause")
    ):
        return None
    readings = [own for own in candidates.failed if _is_settled_by_law(step, own)][:2]
    return evidence.small_slip(step, readings) or evidence.slip_on_the_right(
        step, readings, _keeping_numbers, is_small=False
    )


def _is_settled_by_law(step: Obligation, reading: Reading) -> bool:
    item, facts = step.chain.item, (*reading.facts, *reading.equations)
    sources = [fact.chain.item for fact in facts if fact.chain and fact.origin]
    is_at_hand = all(
        own.division == item.division and item.displays_before - own.displays_before <= _AT_HAND
        for own in sources
    )
    # "Over two hours, E[X] = 2λ" speaks of another X than the last sentence did.
    if cues.opening("circumstance", item.sentence):
        is_at_hand &= all(own.order >= item.sentence_start for own in sources)
    is_known = reading.quantities[1] <= reading.quantities[0]
    is_firm = reading.uses_library and not (reading.is_guess or reading.unsaid)
    return bool(sources) and is_at_hand and is_known and is_firm


@QUOTATIONS.add("misquoted-rule")
def _misquoted_rule(step: Obligation, candidates: Candidates) -> Ruling | None:
    """With the sign of one term changed, a sum of probabilities or moments would always hold."""
    left, right = step.readings[0].left, step.readings[0].right
    terms = right.children if right.kind == "sum" else ()
    if len(terms) < 2 or any(
        kinds(own).isdisjoint([*_OF_CHANCE, "function"]) for own in (left, *terms)
    ):
        return None
    return evidence.slip_on_the_right(step, _general(candidates), _signs_of_terms)


@QUOTATIONS.add("misquoted-cases")
def _misquoted_cases(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A long formula in two events and their complements is one edit from holding always."""
    left, right = step.readings[0].left, step.readings[0].right
    count = sum(node.kind == "density" for node in right.walk())
    is_split = {"sum", "logic"} <= kinds(right) and left.kind == "density" and count >= _LONG
    if not is_split or len(letters_in(left) | letters_in(right)) != 2:
        return None
    return evidence.slip_on_the_right(step, _general(candidates)[:1], _other_events)


def _general(candidates: Candidates) -> list[Reading]:
    """The readings that use nothing that the document says."""
    return [
        own
        for own in candidates.failed
        if not (own.equations or own.varying or own.unsaid or any(fact.chain for fact in own.facts))
    ][:3]


def _signs_of_terms(suspect: Suspect) -> Iterator[Edit]:
    found = typing_slips(suspect)
    return (own for own in found if own.slip is Slip.SIGN and own.part.parent == suspect.term)


def _other_events(suspect: Suspect) -> Iterator[Edit]:
    return (own for own in any_edit(suspect) if own.target.kind == "variable")


def _keeping_numbers(suspect: Suspect) -> Iterator[Edit]:
    """The 2p − 1 of a coin that is coded ±1 is no slip for 2p − p."""
    found = any_edit(suspect)
    return (
        own for own in found if not (own.target.kind == "number" and own.new and names(own.new))
    )
