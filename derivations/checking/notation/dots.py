"""Sums and products that are written with dots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import Node, unbraced
from derivations.checking.terms.trees import (
    call,
    multiplied,
    rebuilt,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver


def dotted(operator: str, before: Sequence[Node], last: Node) -> Node:
    """`a₁ + … + aₙ`: the terms on both sides of the dots differ only in one number."""
    index, ends = symbol(r"\iota"), []

    def general(first: Node, other: Node) -> Node:
        if first == other:
            return first
        alike = (first.kind, first.text, len(first.children)) == (
            other.kind,
            other.text,
            len(other.children),
        )
        if alike:
            return rebuilt(first, map(general, first.children, other.children))
        ends.append((first, other))
        return index

    body = general(before[-1], last)
    if len(set(ends)) != 1 or not ends[0][0].text.isdecimal():
        raise LatexError("the dots were not understood", last.start)
    start, stop = ends[0]
    if len(before) > 1:
        ends.clear()
        follows = general(before[0], before[1]) == body and ends[0][0].text.isdecimal()
        if follows and int(ends[0][0].text[:9]) + 1 != int(start.text[:9]):
            raise LatexError("dots that skip numbers were not understood", last.start)
    return Node("ranged", operator, (body, index, start, stop), before[-1].start, last.end)


def multinomial(resolver: Resolver, node: Node) -> Node:
    factorials: list[Node] = []
    items = list(unbraced(node[1]).children[::2])
    while items:
        item = items.pop(0)
        if item.text == r"\dots" and factorials and items:
            factorials[-1] = dotted("prod", factorials[-2:], call("!", resolver.term(items.pop(0))))
        else:
            factorials.append(call("!", resolver.term(item)))
    return node.become("quotient", "", call("!", resolver.term(node[0])), multiplied(factorials))
