"""A term as a linear combination of its parts, and signs that can be read off a term."""

from __future__ import annotations

import math
from collections.abc import Callable, Set

from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, added, multiplied, names

HALF = Node("quotient", "", (ONE, Node("number", "2")))


def negated(term: Node) -> Node:
    is_negation = term.kind == "sum" and [part.text for part in term.children] == ["-"]
    return term[0][0] if is_negation else added(("-", term))


def total(*terms: Node) -> Node:
    kept = [("+", term) for term in terms if term != ZERO]
    return ZERO if not kept else kept[0][1] if len(kept) == 1 else added(*kept)


def difference(first: Node, second: Node) -> Node:
    return first if second == ZERO else added(("+", first), ("-", second))


def times(*factors: Node) -> Node:
    return multiplied(own for own in factors if own != ONE)


def over(above: Node, below: Node) -> Node:
    return above if below == ONE or above == ZERO else spanning("quotient", "", above, below)


def power(base: Node, above: int, below: int = 1) -> Node:
    exponent = over(Node("number", str(above)), Node("number", str(below)))
    return spanning("power", "", base, exponent)


def transposed(term: Node) -> Node:
    return spanning("transpose", "", term)


def coefficients(term: Node, moving: Set[str]) -> dict[Node, Node]:
    """Of each part that holds a moving name and is no sum or multiple. The rest is that of 1."""
    if names(term).isdisjoint(moving):
        return {ONE: term}
    holding = [own for own in term.children if not names(own).isdisjoint(moving)]
    if term.kind == "sum":
        found: dict[Node, Node] = {}
        for part in term.children:
            for key, value in coefficients(part[0], moving).items():
                signed = negated(value) if part.text == "-" else value
                found[key] = total(found.get(key, ZERO), signed)
        return found
    scaled: Callable[[Node], Node]
    if term.kind == "product" and len(holding) == 1:
        others = [own for own in term.children if own is not holding[0]]
        scaled = lambda value: times(*others, value)  # noqa: E731
    elif term.kind == "quotient" and holding == [term[0]] and term[0] != term[1]:
        scaled = lambda value: over(value, term[1])  # noqa: E731
    else:
        return {term: ONE}
    return {key: scaled(value) for key, value in coefficients(holding[0], moving).items()}


def sign_of(term: Node, is_positive: Callable[[Node], bool]) -> int:
    """1 or −1 if the term has that sign, given which of its letters are positive. Else 0."""
    if term.kind == "number":
        return int(bool(term.text.strip("0.")))
    if term.kind in NAMES_OF_VALUES:
        return int(is_positive(term))
    if (term.kind, term.text) in (("constant", "pi"), ("call", "exp"), ("call", "Var")):
        return 1
    if term.kind == "power":
        return int(term[1] == HALF or sign_of(term[0], is_positive) == 1)
    if term.kind not in ("sum", "term", "product", "quotient"):
        return 0
    signs = [sign_of(own, is_positive) for own in term.children]
    if term.kind == "sum":
        return signs[0] if len(set(signs)) == 1 else 0
    return 0 if 0 in signs else (-1) ** (signs.count(-1) + (term.text == "-"))


def degree(term: Node, name: str) -> float:
    """Of a polynomial in one letter or sequence. That of anything else is infinite."""
    if name not in names(term):
        return 0
    if term.kind in NAMES_OF_VALUES:
        return 1 if term.text == name else math.inf
    first, *others = (degree(child, name) for child in term.children)
    if term.kind in ("sum", "term", "transpose"):
        return max([first, *others])
    if term.kind == "product":
        return first + sum(others)
    is_linear = term.kind == "quotient" or term.text.partition(" ")[0] == "sum"
    if term.kind == "power" and term[1].kind == "number" and term[1].text.isdecimal():
        return first * int(term[1].text[:9])
    return first if is_linear and not any(others) else math.inf
