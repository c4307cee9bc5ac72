"""The first step of a chain, which is more often a definition or an equation than an identity."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from derivations.checking.facts.fact import name_of, named
from derivations.checking.facts.units import sets_value
from derivations.checking.fixes.edits import Slip
from derivations.checking.fixes.fixes import find_fix
from derivations.checking.fixes.proposals import any_edit
from derivations.checking.latex.tree import Node
from derivations.checking.notation import events
from derivations.checking.notation.shapes import is_capital
from derivations.checking.policy import evidence
from derivations.checking.policy.hints import HINTS
from derivations.checking.policy.rules import RuleList
from derivations.checking.policy.undecided import undecided
from derivations.checking.rulings import Ruling, given
from derivations.checking.search.integrals import ANTIDERIVATIVE
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import Candidates
from derivations.checking.terms.trees import (
    ARITHMETIC,
    MOMENTS,
    ZERO,
    factors_of,
    kinds,
    letters_in,
    names,
    outside_moments,
    size,
)

FIRST_STEPS: RuleList[[Obligation, Candidates], Ruling] = RuleList()

_TO_BE_WORKED_OUT = ("int", "derivative", "ranged", "limit")
_WITH_RULES = (*MOMENTS, "det", "tr", "transpose", "log", "exp")
_OF_BAYES = {"quotient", "product", "density", "variables", "variable", "symbol"}
# Short formulas are one edit away from each other by chance.
_TELLING_SIZE = 8
# After more displays than this, a second formula for a name may be another definition.
_AT_HAND = 4


def undefined_name(step: Obligation, term: Node | None) -> Node | None:
    """The name that a side consists of, if that could be introduced here."""
    name = named(term)
    if name is None or name.kind == "density" or step.claims.is_standard(name):
        return None
    if name.text in events.RELATIONS:
        return None
    is_plain = all(part.kind in ("symbol", "element", "number", "power") for part in name.children)
    return name if is_plain and not step.search.definitions(name_of(name)) else None


def new_name(step: Obligation) -> Ruling | None:
    """A definition, if the step can only be introducing the name on its left."""
    name, right, item = named(step.left.term), step.right, step.chain.item
    if name is None:
        return None
    if right.error and not str(right.error).startswith("past"):
        return given("a definition that was not read")
    if item.is_assertion or step.claims.is_standard(name):
        return None
    if right.term and name_of(name) in names(right.term):
        return None
    if right.term and name.kind == "density" and "density" in kinds(right.term):
        return None
    order = step.chain.order
    others = step.search.others(name_of(name))
    is_solved_for = any(fact.chain and fact.chain.order == order - 1 for fact in others)
    facts = step.search.definitions(name_of(name))
    is_known = any(fact.chain and fact.chain.order < order and fact(name) != name for fact in facts)
    return None if is_solved_for or is_known else given("a definition")


def _works_out_a_definition(step: Obligation) -> bool:
    """Whether a step gives a derivative of a function that has a formula."""
    left, right = step.readings[0].left, step.readings[0].right
    name = named(left[0]) if left.kind == "derivative" and names(right) else None
    return name is not None and any(own.chain for own in step.search.definitions(name_of(name)))


def _is_imposed(step: Obligation) -> bool:
    item, (left, right) = step.chain.item, step.readings[0].sides
    if not step.readings[0].names and not kinds(left).isdisjoint(_TO_BE_WORKED_OUT):
        return False  # With no letter, there is nothing to solve for.
    is_rule = left.kind == "call" and left.text in MOMENTS and left[0].children and names(right)
    is_one_of_several = (
        not is_rule and sum(bool(found.relations) for found in item.formula.statements) > 1
    )
    if len(step.chain.relations) == 1:
        return item.is_imposed or (is_one_of_several and not _works_out_a_definition(step))
    # A chain may go on to simplify one side of an equation in one unknown.
    sides = step.readings[0].sides
    is_polynomial = all(kinds(side) <= ARITHMETIC for side in sides)
    return item.is_imposed and is_polynomial and len(step.readings[0].names) == 1


def _own_readings(candidates: Candidates) -> list[Reading]:
    """Those that put in no mere value, solve no equation, and do not just say the step again."""
    return [
        reading
        for reading in candidates.closest()
        if not reading.equations and all(names(fact.value) for fact in reading.facts)
        if not any(fact.chain and fact.pattern == reading.left for fact in reading.facts)
    ]


def _only_loses_constants(reading: Reading) -> bool:
    """A derivative of a formula may lack the letters of its constant terms."""
    before, after = reading.quantities
    is_spelt_out = reading.left.kind == "derivative" and before == letters_in(reading.sides[0])
    return is_spelt_out and reading.left[1].text in after and after <= before


def _is_multiplied_out(term: Node) -> bool:
    """Whether a side is like 3x² + 2, with nothing left to work out."""
    inner = (node for child in term.children for node in child.walk())
    return kinds(term) <= ARITHMETIC and all(node.kind != "sum" for node in inner)


@FIRST_STEPS.add("claimed-first")
def _claimed(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A `claim` comment makes a first step a claim."""
    if not step.chain.item.is_claimed:
        return None
    return evidence.claimed(step, candidates) or undecided(step, candidates)


@FIRST_STEPS.add("restated")
def _restated(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A result is given again with a slip, and nothing says that it has a new value."""
    item, goes_on = step.chain.item, len(step.chain.relations) > 1
    if item.cue("case") or item.cue("otherwise"):
        return None
    if (item.cue("defining") or item.cue("imposing")) and not goes_on:
        return None
    latest = step.scope.latest_about(step.chain)
    if latest is None or latest.item.section != item.section:
        return None
    since = step.scope.chains[latest.order + 1 : step.chain.order]
    if any(own.item.opens_case and sets_value(own.statement) for own in since):
        return None
    is_definition = len(latest.relations) == 1 and named(latest.head) is not None
    is_at_hand = latest.item.is_display and latest.item.division == item.division
    is_at_hand &= item.displays_before - latest.item.displays_before <= _AT_HAND
    if is_definition and not (is_at_hand or goes_on or item.cue("inference")):
        return None
    readings = [
        reading
        for reading in candidates.closest()
        if any(fact.chain is latest and fact.pattern == reading.left for fact in reading.facts)
        or (named(reading.left) and reading.facts and reading.facts[0].chain is latest)
        if size(reading.right) > _TELLING_SIZE
        if not (named(reading.left) and name_of(reading.left) in names(reading.right))
    ]
    matched = [reading for reading in readings if not reading.unmatched]
    found = evidence.small_slip(step, matched) or evidence.larger_slip(step, readings)
    if found and found.fix and names(step.readings[0].left) <= names(found.fix.edit.term):
        return None  # Any formula is mended by putting its own name into it.
    edit = found.fix.edit if found and found.fix else None
    if edit and edit.new and edit.slip is Slip.LETTER and edit.new.kind == "function":
        return None  # With another function in it, a formula says something else.
    # A name's short formula with another operator in it is a variation on the first.
    is_variation = named(latest.head) and found and found.fix and not found.fix.edit.is_slight
    return None if is_variation and size(step.readings[0].right) <= 3 * _TELLING_SIZE else found


@FIRST_STEPS.add("bayes-rule")
def _bayes_rule(step: Obligation, candidates: Candidates) -> Ruling | None:
    """No assumed independence could mend a ratio of densities in two variables."""
    left, right = step.readings[0].left, step.readings[0].right
    if left.kind != "density" or right.kind != "quotient" or not kinds(right) <= _OF_BAYES:
        return None
    found = [node for side in (left, right) for node in side.walk() if node.kind == "density"]
    variables = {name.text for node in found for part in node.children for name in part.children}
    is_meant = (
        len(variables) == 2
        and len({node.text for node in found}) == 1
        and names(right) <= names(left) | set(map(name_of, found))
        and not step.chain.item.cue("assuming-more")
    )
    return evidence.refuted(step, candidates.failed[0]) if is_meant and candidates.failed else None


@FIRST_STEPS.add("product-rule")
def _product_rule(step: Obligation, candidates: Candidates) -> Ruling | None:
    """Whatever a model assumes, its factorisation gives each variable one factor."""
    left, factors = step.readings[0].left, factors_of(step.readings[0].right)
    if left.kind != "density" or len(factors) < 2 or step.token.text != "=":
        return None
    if any((factor.kind, factor.text) != ("density", left.text) for factor in factors):
        return None
    wanted = Counter(left[0].children)
    found = Counter(variable for factor in factors for variable in factor[0].children)
    is_slip = found.total() == wanted.total() and found.keys() < wanted.keys()
    return evidence.refuted(step, candidates.failed[0]) if is_slip and candidates.failed else None


@FIRST_STEPS.add("model")
def _model(step: Obligation, candidates: Candidates) -> Ruling | None:
    """A formula for a density, or a factorisation of one, states the model."""
    name, right = named(step.left.term), step.readings[0].right
    if name is None or name.kind != "density":
        return None
    if "density" in kinds(right):
        is_product = right.kind == "product" or (right.kind, right.text) == ("ranged", "prod")
        if is_product:
            return given("a factorisation that the model assumes")
    elif step.token.text == "=" and not step.right.has_constant:
        return given("part of the model")
    elif not (candidates.unfolded and candidates.unfolded.facts):
        return given("a density, up to a constant")
    return undecided(step, candidates)


@FIRST_STEPS.add("function-value")
def _function_value(step: Obligation, candidates: Candidates) -> Ruling | None:
    """The value of a defined function at a number can be worked out."""
    left, reading = step.readings[0].left, candidates.unfolded
    is_value = left.kind == "function" and not any(map(names, left.children))
    if not (is_value and reading and reading.facts) or reading.names or _is_imposed(step):
        return None
    source = reading.facts[0].chain
    is_near = source and source.item.section == step.chain.item.section
    return evidence.refuted(step, reading) if is_near and reading.facts[0].parameters else None


@FIRST_STEPS.add("about-a-name")
def _about_a_name(step: Obligation, _: Candidates) -> Ruling | None:
    """A second formula for a name gives it a new value or a further property."""
    name = named(step.left.term)
    is_own = name and not (step.claims.is_standard(name) or name.text in events.RELATIONS)
    return given("a new definition, or a further property") if is_own else None


@FIRST_STEPS.add("follows-on")
def _follows_on(step: Obligation, _: Candidates) -> Ruling | None:
    """What stands after an arrow is an equation, not an identity."""
    return given("an equation") if step.chain.has_arrow else None


@FIRST_STEPS.add("all-but-an-identity")
def _all_but_an_identity(step: Obligation, candidates: Candidates) -> Ruling | None:
    """An equation that is set up to be solved is not one edit away from an identity."""
    readings = _own_readings(candidates)
    left, right = step.readings[0].left, step.readings[0].right
    plain = [own for own in readings if not own.unmatched or _only_loses_constants(own)][:2]
    goes_on, length = len(step.chain.relations) > 1, size(left) + size(right)
    is_worked_out = not kinds(left).isdisjoint(_TO_BE_WORKED_OUT) and right != ZERO
    is_worked_out |= left.kind == "power" and left[0].kind == "block"
    is_worked_out |= any(ANTIDERIVATIVE in reading.others for reading in plain)
    # A condition of symmetry has much the same on both sides, and one to be solved has one letter.
    is_rule = bool(plain) and len(plain[0].names) > 1 and size(left) != size(right)
    is_rule = is_rule and not kinds(left).isdisjoint(_WITH_RULES)
    is_long = length > 3 * _TELLING_SIZE and not step.chain.item.cue("imposing")
    is_long |= is_rule and length > 2 * _TELLING_SIZE
    if _is_imposed(step) and not (plain and (is_long or (is_worked_out and names(right)))):
        is_telling = bool(plain) and len(plain[0].names) > 1 and length > 3 * _TELLING_SIZE
        return evidence.small_slip(step, plain) if is_telling else None
    if not plain:
        is_telling = goes_on or (is_worked_out and bool(names(right)))
        is_telling = is_telling and max(size(left), length - _TELLING_SIZE) > _TELLING_SIZE
        return evidence.small_slip(step, readings[:1]) if is_telling else None
    is_identity = goes_on or is_worked_out or len(plain[0].names) != 1
    if not is_identity and _is_multiplied_out(left) and _is_multiplied_out(right):
        return None
    found = evidence.small_slip(step, plain) if is_identity or length > _TELLING_SIZE else None
    if is_worked_out or length > (1 if is_rule else 2) * _TELLING_SIZE:
        found = found or evidence.larger_slip(step, plain)
    return found


@FIRST_STEPS.add("independent-in-words")
def _independent_in_words(step: Obligation, _: Candidates) -> Ruling | None:
    """The sentence draws a rule of moments from independence, and one sign would make it so."""
    reading = step.readings[0]
    if kinds(reading.left).isdisjoint(MOMENTS) or not step.chain.item.cue("by-independence"):
        return None
    averaged = reading.names - outside_moments(reading.left) - outside_moments(reading.right)
    return evidence.small_slip(step, [replace(reading, independent=(averaged,))])


@FIRST_STEPS.add("imposed")
def _imposed(step: Obligation, _: Candidates) -> Ruling | None:
    """The text sets an equation up, or it is one of a system."""
    return given("an equation that is imposed or being solved") if _is_imposed(step) else None


@FIRST_STEPS.add("identity")
def _identity(step: Obligation, candidates: Candidates) -> Ruling | None:
    """What is worked out, is said of all values, or has two letters or none, is a claim."""
    reading = candidates.unfolded
    left, right = step.readings[0].left, step.readings[0].right
    if reading is None or any(not names(fact.value) for fact in reading.facts):
        return None
    is_worked_out = not kinds(left).isdisjoint(_TO_BE_WORKED_OUT) and right != ZERO
    if step.chain.item.cue("universal", "sentence", "rest") or (is_worked_out and names(right)):
        return evidence.nothing_missing(step, candidates)
    is_identity = len(step.chain.relations) > 1 or is_worked_out or len(reading.names) != 1
    is_closed = is_identity and not reading.unmatched
    # Words before the left side may name a function of it.
    is_bare = not step.left.side.remark and not step.chain.statement.lead.strip("\\ ,;")
    return evidence.nothing_missing(step, candidates) if is_closed and is_bare else None


@FIRST_STEPS.add("antiderivative")
def _antiderivative(step: Obligation, candidates: Candidates) -> Ruling | None:
    """An integral of a formula, given with its `+ C`, has that formula for a derivative."""
    for reading in (own for own in candidates.failed if ANTIDERIVATIVE in own.others):
        has_constant = len(names(step.readings[0].right) - reading.names) == 1
        is_spelt_out = len(reading.names) == 1 and not reading.facts
        if has_constant and is_spelt_out and step.readings[0].left.kind == "total":
            return evidence.refuted(step, reading)
    return None


@FIRST_STEPS.add("rule-of-an-operator")
def _rule_of_an_operator(step: Obligation, candidates: Candidates) -> Ruling | None:
    """E, Var, det or a transpose of a compound term, in the same letters, states a general rule."""
    reading, left = candidates.unfolded, step.readings[0].left
    has_operator = left.kind in _WITH_RULES or (left.kind == "call" and left.text in _WITH_RULES)
    if not (has_operator and reading and reading in candidates.failed) or reading.facts:
        return None
    before, after = reading.quantities
    keeps_subjects = {name for name in before if is_capital(name)} <= after <= before
    if not (left[0].children and after and keeps_subjects):
        return None
    hint = HINTS.first(step, reading)
    if hint is None:
        return evidence.refuted(step, reading)
    if hint.rule.id not in ("lost-name", "guessed"):
        return evidence.worked_out(step, candidates)
    fix = find_fix(step.claims, [reading], (None, step.right), any_edit)
    return evidence.refuted(step, reading, fix) if fix else None


def ruling(step: Obligation, candidates: Candidates) -> Ruling:
    """For a first step that was not accepted."""
    if found := evidence.signed(FIRST_STEPS.first(step, candidates)):
        return found
    is_plain = kinds(step.readings[0].left).isdisjoint(_TO_BE_WORKED_OUT)
    if candidates.failed and is_plain and not step.search.circle:
        return given("an equation that is no identity")
    found = undecided(step, candidates)
    # With nothing on one side, it is there to be solved.
    return replace(found, is_discredited=False) if step.right.term == ZERO else found
