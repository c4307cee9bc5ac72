"""The first step of a chain, which is more often a definition or an equation than an identity."""

from __future__ import annotations

from derivations.checking.facts.fact import name_of, named
from derivations.checking.language import prose
from derivations.checking.latex.tree import Node
from derivations.checking.policy import blame
from derivations.checking.policy.undecided import undecided
from derivations.checking.rulings import Ruling, given
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import Candidates
from derivations.checking.terms.trees import ZERO, kinds, names, size

_TO_BE_WORKED_OUT = ("int", "derivative", "ranged", "limit")
_OF_BAYES = {"quotient", "product", "density", "variables", "variable", "symbol"}
# Short formulas are one edit away from each other by chance.
_TELLING_SIZE = 8


def undefined_name(step: Obligation, term: Node | None) -> Node | None:
    """The name that a side consists of, if that could be introduced here."""
    name = named(term)
    if name is None or name.kind == "density" or step.claims.is_standard(name):
        return None
    is_plain = all(own.kind in ("symbol", "element", "number", "power") for own in name.children)
    return name if is_plain and not step.search.definitions(name_of(name)) else None


def is_marked_as_definition(step: Obligation) -> bool:
    before_label = step.token.note.partition("eq:")[0]
    return step.token.text in (":=", "=:") or "def" in before_label


def new_name(step: Obligation) -> Ruling | None:
    """A definition, if the step can only be introducing the name on its left."""
    name, right = named(step.left.term), step.right
    if name is None:
        return None
    if right.error and not str(right.error).startswith("past"):
        return given("a definition that was not read")
    if step.chain.item.is_assertion or step.claims.is_standard(name):
        return None
    if right.term and name_of(name) in names(right.term):
        return None
    if right.term and name.kind == "density" and "density" in kinds(right.term):
        return None
    order = step.chain.order
    others = step.scope.equations.others(name_of(name), step.chain)
    is_solved_for = any(fact.chain and fact.chain.order == order - 1 for fact in others)
    facts = step.search.definitions(name_of(name))
    is_known = any(fact.chain and fact.chain.order < order and fact(name) != name for fact in facts)
    return None if is_solved_for or is_known else given("a definition")


def ruling(step: Obligation, result: Candidates) -> Ruling:
    """For a first step that was not accepted."""
    name = named(step.left.term)
    if name and name.kind == "density":
        return _restated(step, result) or _about_density(step, result)
    if found := _restated(step, result):
        return found
    if name and not step.claims.is_standard(name):
        return given("a new definition, or a further property")
    if any(lead in step.chain.statement.lead for lead in (r"\implies", r"\iff")):
        follows = [own for own in result.failed if _rests_on_last_equation(step, own)]
        return blame.small_slip(step, follows[:1]) or given("an equation")
    if _is_imposed(step):
        return given("an equation that is imposed or being solved")
    if found := _failed_identity(step, result):
        return found
    is_plain = step.left.term is not None and kinds(step.left.term).isdisjoint(_TO_BE_WORKED_OUT)
    if result.failed and is_plain and not step.search.circle:
        return given("an equation that is no identity")
    return undecided(step, result)


def _rests_on_last_equation(step: Obligation, reading: Reading) -> bool:
    return any(own.chain and own.chain.order == step.chain.order - 1 for own in reading.equations)


def _is_imposed(step: Obligation) -> bool:
    item = step.chain.item
    is_one_of_several = sum(bool(own.relations) for own in item.formula.statements) > 1
    # What "let" introduces ends with the next inline formula.
    words = (
        item.sentence.rpartition(prose.FORMULA)[2]
        if "let" in item.sentence.lower()
        else item.sentence
    )
    return len(step.chain.relations) == 1 and bool(
        is_one_of_several or prose.IMPOSING.search(words)
    )


def _failed_identity(step: Obligation, result: Candidates) -> Ruling | None:
    """An equation in one unknown is there to be solved, unless it is all but an identity."""
    readings = [
        own
        for own in result.closest()
        if not own.equations and all(names(fact.value) for fact in own.facts)
    ]
    plain = [own for own in readings if not own.unmatched][:2]
    left, right = step.readings[0].left, step.readings[0].right
    goes_on = len(step.chain.relations) > 1
    if not plain:
        return (
            blame.small_slip(step, readings[:1]) if goes_on and size(left) > _TELLING_SIZE else None
        )
    is_worked_out = not kinds(left).isdisjoint(_TO_BE_WORKED_OUT) and right != ZERO
    is_identity = goes_on or is_worked_out or len(plain[0].names) != 1
    is_telling = size(left) + size(right) > _TELLING_SIZE
    found = blame.small_slip(step, plain) if is_identity or is_telling else None
    if is_worked_out or size(left) + size(right) > 2 * _TELLING_SIZE:
        found = found or blame.larger_slip(step, plain)
    return found or (blame.without_excuse(step, result) if is_identity else None)


def _restated(step: Obligation, result: Candidates) -> Ruling | None:
    """A term that is given its latest value again, with a slip and no sign of a new value."""
    item = step.chain.item
    if prose.CASE.search(item.sentence):
        return None
    is_new = prose.DEFINING.search(item.sentence) or prose.IMPOSING.search(item.sentence)
    if is_new and len(step.chain.relations) == 1:
        return None
    latest = step.scope.latest_about(step.chain)
    if latest is None or latest.item is item or latest.item.section != item.section:
        return None
    readings = [
        own
        for own in result.closest()
        if any(fact.chain is latest and fact.pattern == own.left for fact in own.facts)
        or (named(own.left) and own.facts and own.facts[0].chain is latest)
        if size(own.right) > _TELLING_SIZE
    ]
    matched = [own for own in readings if not own.unmatched]
    return blame.small_slip(step, matched) or blame.larger_slip(step, readings)


def _about_density(step: Obligation, result: Candidates) -> Ruling:
    right = step.readings[0].right
    if "density" not in kinds(right):
        if step.token.text == "=" and not step.right.has_constant:
            return given("part of the model")
        if result.unfolded and result.unfolded.facts:
            return undecided(step, result)
        return given("a density, up to a constant")
    if result.failed and _is_meant_as_bayes(step, step.readings[0]):
        return blame.refuted(step, result.failed[0]) or undecided(step, result)
    if right.kind == "product":
        return given("a factorisation that the model assumes")
    return undecided(step, result)


def _is_meant_as_bayes(step: Obligation, reading: Reading) -> bool:
    """A ratio of densities in two variables, which no assumed independence could mend."""
    left, right = reading.left, reading.right
    if right.kind != "quotient" or not kinds(right) <= _OF_BAYES:
        return False
    found = [node for side in (left, right) for node in side.walk() if node.kind == "density"]
    variables = {own.text for node in found for part in node.children for own in part.children}
    return (
        len(variables) == 2
        and len({node.text for node in found}) == 1
        and names(right) <= names(left) | set(map(name_of, found))
        and not prose.ASSUMING_MORE.search(step.chain.item.sentence)
    )
