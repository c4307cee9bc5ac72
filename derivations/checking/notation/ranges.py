"""What a sum, a product or an integral runs over."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex import commands
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, concatenate, spanning, spell
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    added,
    call,
    kinds,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

# The measure of an average, which may be a sum or an integral.
AVERAGE = "mean"
# Letters that usually name an event or a region, not all that a variable can be.
_SUBSETS = ("A", "B", "C", "D", "E")


def over(
    resolver: Resolver, operator: str, body: Node, variable: Node, span: Sequence[Node], upper: Node
) -> Node:
    """`span` is what follows the variable under the sign: a relation and its operands."""
    if (
        len(span) > 1
        and span[-2].text == r"\ne"
        and (len(span) == 2 or span[-3] == Node("name", variable.text))
    ):
        if span[-1].kind == "number":
            raise LatexError(f"the range of this {operator} was not understood", variable.start)
        if len(span) == 2 and _is_over_pairs(resolver, body, variable, span[1]):
            return _over_pairs(resolver, operator, body, variable, upper)
        whole = over(resolver, operator, body, variable, span[:-4], upper)
        excluded = substituted(body, {variable.text: resolver.term(span[-1])})
        return _without(operator, whole, excluded)
    relation = span[0].text if span else ""
    if relation == r"\in" and span[1].text == r"\{" and _lists_members(span[1][0]):
        values = [resolver.term(item) for item in span[1][0].children[::2]]
        cases = [substituted(body, {variable.text: value}) for value in values]
        return added(*(("+", case) for case in cases)) if operator == "sum" else multiplied(cases)
    if ends := _ends(resolver, variable, span, upper):
        return spanning("ranged", operator, body, variable, *ends)
    if upper != EMPTY or (relation == "=" and span[1].kind == "number"):
        raise LatexError(f"the range of this {operator} was not understood", variable.start)
    space = (
        EMPTY
        if not span
        else span[1]
        if relation == r"\in" and len(span) == 2
        else spanning("list", "", *span)
    )
    if operator == "sum":
        return total("sum", body, variable, space)
    return call("exp", total("sum", call("log", body), variable, space))


def _is_over_pairs(resolver: Resolver, body: Node, variable: Node, other: Node) -> bool:
    """`i ≠ j` runs over both, unless j is bound already or the body tells them apart."""
    if (variable.text, other.text) != ("i", "j") or "j" in resolver.bound:
        return False
    held = names(body) & {"i", "j"}
    return not held or (len(held) == 2 and not resolver.prefers("j is fixed in `i ≠ j`"))


def _over_pairs(resolver: Resolver, operator: str, body: Node, first: Node, upper: Node) -> Node:
    ends, second = _ends(resolver, first, (), upper), symbol("j")
    if not ends:
        raise LatexError(f"the range of this {operator} was not understood", first.start)
    whole = spanning(
        "ranged", operator, spanning("ranged", operator, body, second, *ends), first, *ends
    )
    diagonal = spanning("ranged", operator, substituted(body, {"j": first}), first, *ends)
    return _without(operator, whole, diagonal)


def _without(operator: str, whole: Node, part: Node) -> Node:
    if operator == "sum":
        return added(("+", whole), ("-", part))
    return spanning("quotient", "", whole, part)


def _lists_members(inside: Node) -> bool:
    items = inside.children
    return (
        inside.kind == "list"
        and all(own.text == "," for own in items[1::2])
        and all(own.text != r"\dots" for own in items)
    )


def _ends(resolver: Resolver, variable: Node, span: Sequence[Node], upper: Node) -> list[Node]:
    relation = span[0].text if len(span) == 2 else ""
    known = resolver.vocabulary.ranges.get(variable.text, ())
    usual = [own for own in known if own[1].kind in ("name", "number") or len(known) > 1]
    if relation == "=" and upper != EMPTY:
        return [resolver.term(span[1]), resolver.term(upper)]
    if relation == r"\ge" and upper == EMPTY:
        return [resolver.term(span[1]), INFINITY]
    if not span and upper != EMPTY:
        return [ONE, resolver.term(upper)]
    return [resolver.term(end) for end in usual[0]] if not span and len(usual) == 1 else []


def total(measure: str, body: Node, variable: Node, space: Node) -> Node:
    """Over a space that is only named. With none, it is named after the variable.

    A region such as `A(y)` moves with its letters, so it becomes an unknown weight in them.
    """
    is_whole = space.kind in ("name", "empty") and space.text not in _SUBSETS
    if is_whole or spell(space).startswith(r"\mathbb"):
        return spanning("total", f"{measure} {spell(space) or variable.text}", body, variable)
    letters = {
        own.text
        for own in space.walk()
        if own.kind == "name" and (own.text.isalpha() or own.text in commands.GREEK)
    }
    arguments = map(symbol, sorted(letters | {variable.text}))
    weight = Node("function", concatenate(r"\chi_{", spell(space), "}"), tuple(arguments))
    return spanning("total", f"{measure} all", multiplied([weight, body]), variable)


def in_one_space(terms: Sequence[Node]) -> list[Node]:
    """A variable whose space is left out runs over the one that is named for it elsewhere."""
    if not any("total" in kinds(term) for term in terms):
        return list(terms)
    spaces: dict[str, set[str]] = {}
    for node in (node for term in terms for node in term.walk() if node.kind == "total"):
        spaces.setdefault(node[1].text, set()).add(node.text)

    def settled(node: Node) -> Node:
        if "total" not in kinds(node):
            return node
        node = rebuilt(node, map(settled, node.children))
        if node.kind == "total" and node.text.partition(" ")[2] == node[1].text:
            others = {own for own in spaces[node[1].text] if not own.startswith(AVERAGE)}
            named = {own for own in others if own.partition(" ")[2] != node[1].text} or others
            if len(named) == 1 and not (space := named.pop()).endswith(" all"):
                return node.become("total", space, *node.children)
        return node

    return list(map(settled, terms))
