"""Other readings of an integral that is written with no limits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derivations.checking.facts.items import Item
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    ZERO,
    added,
    kinds,
    names,
    rebuilt,
    symbol,
)
from derivations.kernel.claim import Relation

ANTIDERIVATIVE = "`∫` is an antiderivative"
_START = symbol(r"\mathrm{start}")


def readings(scope: Scope, item: Item, reading: Reading) -> Iterator[Reading]:
    sides = (reading.left, reading.right)
    found = [
        node
        for side in sides
        if "total" in kinds(side)
        for node in side.walk()
        if _has_no_limits(node)
    ]
    variables = sorted({node[1].text for node in found})
    if len(variables) == 1 and variables[0] in reading.names and reading.relation is Relation.EQUAL:
        variable = symbol(variables[0])
        left, right = (_slope(_without_c(side), variable) for side in sides)
        yield replace(reading.between(left, right), others=frozenset([ANTIDERIVATIVE]))
        return
    domains = scope.declarations.domains
    known = {name: domains.support(name, item) or domains.stated(name, item) for name in variables}
    ends = {name: own.ends(name) for name, own in known.items() if own and not own.is_integer}
    for node in found if reading.names.isdisjoint(variables) else ():
        if not known[node[1].text] and (shown := _ends_shown_by(node[0], node[1])):
            ends.setdefault(node[1].text, shown)
    if ends:
        whole = reading.between(*(_ranged(side, ends) for side in sides))
        yield replace(whole, others=frozenset(["`∫` runs over its variable's whole domain"]))


def _ends_shown_by(body: Node, variable: Node) -> tuple[Node, Node] | None:
    """θᵃ has a value only for θ > 0, and (1 − θ)ᵇ only for θ < 1."""
    powers = (node for node in body.walk() if node.kind == "power")
    bases = {node[0] for node in powers if names(node[1]) - {variable.text}}
    if variable not in bases:
        return None
    return ZERO, ONE if added(("+", ONE), ("-", variable)) in bases else INFINITY


def _slope(side: Node, variable: Node) -> Node:
    if _has_no_limits(side) and "total" not in kinds(side[0]):
        return side[0]
    return spanning("derivative", "", _ranged(side, {variable.text: (_START, variable)}), variable)


def _has_no_limits(node: Node) -> bool:
    return node.kind == "total" and node.text == f"int {node[1].text}"


def _ranged(term: Node, ends: dict[str, tuple[Node, Node]]) -> Node:
    if "total" not in kinds(term):
        return term
    term = rebuilt(term, (_ranged(child, ends) for child in term.children))
    if _has_no_limits(term) and term[1].text in ends:
        return term.become("ranged", "int", *term.children, *ends[term[1].text])
    return term


def _without_c(side: Node) -> Node:
    """A side less its constant of integration."""
    if side.kind != "sum" or side[-1][0] not in (symbol("C"), symbol("c")):
        return side
    return side.become("sum", "", *side.children[:-1])
