"""Inequalities: which are claims, and when a counterexample to one is a slip."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.chains import ORDER_SIGNS
from derivations.checking.facts.domains import relation
from derivations.checking.language import cues, prose
from derivations.checking.policy import evidence
from derivations.checking.policy.hints import HINTS
from derivations.checking.policy.rules import RuleList
from derivations.checking.policy.undecided import undecided
from derivations.checking.rulings import Ruling, given
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import QUICK, Candidates
from derivations.checking.terms.trees import MOMENTS, ZERO, kinds, letters_in, names
from derivations.kernel.claim import Relation, Verdict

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
    words = item.sentence if is_alone else prose.without("obeying", item.sentence)
    is_required = cues.find("imposing", words) and step.at == len(step.chain.relations) - 1
    is_imposed = not item.is_claimed and (step.chain.has_arrow or is_system or is_required)
    if is_imposed or _rearranges(step):
        return given("an inequality that is imposed or being solved")
    return None


def _rearranges(step: Obligation) -> bool:
    """Whether the display before is an open inequality in these letters, as in a reductio."""
    chain = step.chain
    earlier = (own for own in reversed(step.scope.chains[: chain.order]) if own.item.is_display)
    last = next(earlier, None)
    if not (step.is_first and last and last.relations and last.item.section == chain.item.section):
        return False
    letters = frozenset[str]().union(*(names(row.term) for row in last.rows if row.term))
    is_same = bool(letters) and letters == step.readings[0].names
    return is_same and last.relations[0].text in ORDER_SIGNS and not step.ledger.is_settled(last)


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
    # Sides that are equal as they were read point neither way.
    if step.claims.holds(replace(found.reading, relation=Relation.EQUAL)):
        return None
    ruling = evidence.refuted(step, replace(found.reading, relation=usual.relation), is_small=True)
    # A slip of one character in a row is likelier than a sign that points the wrong way.
    if ruling and ruling.verdict is Verdict.REFUTED:
        is_mistyped = ruling.fix and ruling.fix.edit.is_one_character
        return ruling if is_mistyped else replace(ruling, fix=None, is_reversed=True)
    return ruling


@COMPARISONS.add("fails-in-its-domain")
def _fails_in_its_domain(step: Obligation, candidates: Candidates) -> Ruling | None:
    """Every letter has a stated domain, the inequality fails within it, and no fact is missing."""
    reading, item = candidates.unfolded, step.chain.item
    is_claim = not step.is_first or len(step.chain.relations) > 1 or item.cue("universal")
    if reading is None or not (is_claim or not reading.names):
        return None
    if step.is_first and any(own.pattern == reading.left for own in reading.facts if own.chain):
        return None  # It says something new of its left side, perhaps in another case.
    letters = letters_in(reading.sides[0]) | letters_in(reading.sides[1])
    declared = step.scope.declarations
    if not all(
        declared.domain(name, item) and not declared.is_qualified(name, item) for name in letters
    ):
        return None
    hint = HINTS.first(step, reading)
    return None if hint and hint.rule.id != "lost-name" else evidence.refuted(step, reading)


def of_condition(step: Obligation) -> Ruling:
    """Nobody supposes what a general lemma, such as Jensen's, rules out."""
    sides = step.readings[0].sides if step.readings and not step.chain.item.is_premise else ()
    is_general = sides and all(kinds(side) & MOMENTS for side in sides)
    found = is_general and wrong_way_round(step, Candidates(unfolded=step.readings[0]))
    if found and found.justification and not found.justification.reading.facts:
        return replace(found, rule=found.rule or "wrong-way-round")
    return given("a condition")


def ruling(step: Obligation, candidates: Candidates) -> Ruling:
    """For an inequality that is no condition and was not proved."""
    found = evidence.signed(COMPARISONS.first(step, candidates))
    return found or evidence.claimed(step, candidates) or undecided(step, candidates)
