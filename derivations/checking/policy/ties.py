"""Why a proof may hold fixed what really moves with a variable, an index or chance."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from derivations.checking.facts.fact import Role
from derivations.checking.latex.tree import Node
from derivations.checking.policy.rules import RuleList
from derivations.checking.policy.vetoes import nodes_in
from derivations.checking.results.solving.premises import variable_of
from derivations.checking.search.claims import Justification
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    MOMENTS,
    ZERO,
    kinds,
    letters_in,
    names,
    outside_moments,
)
from derivations.kernel.claim import Relation

# By custom, constants are named from the start of the alphabet.
_OF_VARIABLES = frozenset("uvwxyz")

TIES: RuleList[[Obligation, Justification], str] = RuleList()


@TIES.add("tied-by-equation")
def _tied_name(step: Obligation, justification: Justification) -> str | None:
    """With p + q = 1, d/dp moves q too, though ∂/∂p does not."""
    if re.search(r"\\partial|\\nabla", step.left.side.text + step.right.side.text):
        return None
    moved = {node[0].text for node in nodes_in(justification, "derivative")}
    for body, variable in (node.children for node in nodes_in(justification, "derivative")):
        for fact in step.search.others(variable.text):
            involved = names(fact.pattern) | names(fact.value)
            tied = involved & letters_in(body) - {variable.text} - moved
            is_constraint = len(involved) == 2 or (
                not names(fact.value) and fact.role is Role.ASSUMED
            )
            is_plain = kinds(fact.pattern).isdisjoint(["derivative", "int", "total", "function"])
            if not (fact.chain and tied and is_constraint and is_plain and not fact.is_reversed):
                continue
            if "derivative" not in kinds(fact.value) and not step.ledger.is_settled(fact.chain):
                return f"line {fact.chain.line} ties {shown(tied)} to the derivative's variable"
    return None


@TIES.add("at-its-own-root")
def _at_its_own_root(step: Obligation, justification: Justification) -> str | None:
    """With the root of a derivative put in, any multiple of that derivative would be proved."""
    reading, variable = justification.reading, variable_of(step.chain)
    roots = [own for own in reading.facts if variable and own.pattern.text == variable.text]
    if not (roots and names(reading.left) and names(reading.right)):
        return None
    is_zero = reading.relation is Relation.EQUAL and step.claims.holds(
        reading.between(reading.right, ZERO)
    )
    return f"it holds only at the value of {shown([roots[0].pattern.text])}" if is_zero else None


@TIES.add("vanishing-slope")
def _vanishing_slope(step: Obligation, justification: Justification) -> str | None:
    """A row that works out a derivative, and is zero only as it was read, would prove anything."""
    reading = justification.reading
    if "derivative" not in kinds(reading.left) or reading.relation is not Relation.EQUAL:
        return None
    if any(row.term and not names(row.term) for row in step.chain.rows):
        return None
    is_zero = step.claims.screen(nothing := reading.between(reading.right, ZERO))
    return (
        "both sides are zero as they were read" if is_zero and step.claims.holds(nothing) else None
    )


@TIES.add("slope-at-a-point")
def _slope_at_a_point(step: Obligation, _: Justification) -> str | None:
    """d/dx f(2) is the slope of f at 2, and not that of a constant."""
    usual = step.readings[0]
    for body, variable in (node.children for node in usual.nodes if node.kind == "derivative"):
        if body.kind == "function" and len(body.children) == 1 and not names(body[0]):
            return f"the derivative in {shown([variable.text])} may be taken at a point"
    return None


@TIES.add("hidden-parameter")
def _hidden_parameter(step: Obligation, justification: Justification) -> str | None:
    """A mean or a probability moves with the parameters of its law."""
    name = step.scope.library.hidden_parameter(justification.reading.sides, step.chain)
    return f"a mean or a density in it depends on {shown([name])}" if name else None


@TIES.add("hidden-index")
def _hidden_index(_: Obligation, justification: Justification) -> str | None:
    """Under a sum over i, a uᵢ that was read as one name would pass for the same in every term."""
    sides = justification.reading.sides
    for whole in (node for node in nodes_in(justification, "ranged") if node.text != "int"):
        index = whole[1].text
        for node in whole[0].walk():
            is_marked = node.kind in ("symbol", "variable") and node.text.endswith(f"_{{{index}}}")
            if is_marked and index not in names(node) and _is_taken_out(node.text, index, sides):
                return f"{shown([node.text])} was not read as a term of a sequence"
    return None


@TIES.add("moves-with-the-index")
def _moves_with_the_index(step: Obligation, justification: Justification) -> str | None:
    """A plain letter differs from term to term if it is defined by xᵢ, or said to move with it."""
    sides, declared = step.readings[0].sides, step.scope.declarations
    unfolded = {fact.pattern.text for fact in justification.reading.facts}
    sums = (node for side in sides if "ranged" in kinds(side) for node in side.walk())
    for whole in (node for node in sums if node.kind == "ranged" and node.text != "int"):
        body, index = list(whole[0].walk()), whole[1].text
        running = {index, *(own.text for own in body if own.kind == "element")}
        for name in sorted({own.text for own in body if own.kind == "symbol"} - running):
            formulas = (fact.value for fact in step.search.definitions(name)[:1] if fact.chain)
            is_defined = name not in unfolded and any(index in names(own) for own in formulas)
            is_said = not running.isdisjoint(declared.moves_with(name, step.chain.item))
            if (is_defined or is_said) and _is_taken_out(name, index, sides):
                return f"{shown([name])} may differ from term to term"
    return None


def _is_taken_out(name: str, index: str, terms: Iterable[Node]) -> bool:
    """Whether a name stands anywhere outside the sums over an index."""
    return any(
        term.text == name or _is_taken_out(name, index, term.children)
        for term in terms
        if term.kind != "ranged" or term[1].text != index
    )


@TIES.add("settled-by-parameters")
def _settled_by_parameters(step: Obligation, justification: Justification) -> str | None:
    """A normalising constant or a minimiser moves with all but the variable of its function."""
    has, item, reading = step.scope.declarations.has, step.chain.item, justification.reading
    terms = (step.chain.head or ZERO, reading.left, *(fact.pattern for fact in reading.facts))
    applied = (own for term in terms for own in term.walk() if own.kind in ("function", "density"))
    arguments = {name for own in applied for name in names(own[0])}
    for body, variable in (node.children for node in nodes_in(justification, "derivative")):
        is_parameter = letter(variable.text).startswith("\\") or variable.text not in arguments
        for name in sorted(letters_in(body)) if is_parameter else ():
            if letter(name) != letter(variable.text) and has(name, "determined", item):
                return f"{shown([name])} may depend on the variable of the derivative"
    return None


@TIES.add("random-after-all")
def _random_after_all(step: Obligation, justification: Justification) -> str | None:
    """A statistic, a name that depends on what is averaged, or "the error u" is no constant."""
    reading, declared, item = justification.reading, step.scope.declarations, step.chain.item
    moments = [node for node in nodes_in(justification, "call") if node.text in MOMENTS]
    if not moments or any("given" in kinds(node) for node in moments):
        return None
    inside = frozenset().union(*map(letters_in, moments))
    outside = outside_moments(reading.sides[0]) | outside_moments(reading.sides[1])

    def is_tied(name: str) -> bool:
        formulas = (fact.value for fact in step.search.definitions(name)[:1] if fact.chain)
        sources = {*declared.moves_with(name, item)}.union(*map(outside_moments, formulas))
        is_statistic = declared.has(name, "statistic", item) and not name.startswith(r"\bar")
        return is_statistic or not sources.isdisjoint(inside - outside)

    def may_be_variable(name: str) -> bool:
        return letter(name) in _OF_VARIABLES and declared.is_qualified(name, item)

    tied = {*filter(is_tied, inside & outside), *filter(may_be_variable, inside - outside)}
    tied = {name for name in tied if not declared.has(name, "constant", item)}
    if tied and not step.claims.holds(replace(reading, random=reading.random | tied)):
        return f"it holds only if {shown(tied)} is not random"
    return None
