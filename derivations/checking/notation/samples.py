"""Sums and means of data that are written with no index, as in `∑(x − x̄)²`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import ACCENTS, GREEK
from derivations.checking.latex.tree import EMPTY, Node, spanning
from derivations.checking.notation import syntax
from derivations.checking.terms.trees import ONE, symbol

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_DATA = frozenset("xyXY")
# Any other letter may be data too, such as a weight or a frequency.
_CONSTANTS = frozenset("abcn") | GREEK
INDEX = Node("name", "i")


def indexed(items: Sequence[Node]) -> list[Node] | None:
    """With an index on each letter of the data. None if it is not clear which those are."""
    letters = {node.text for item in items for node in item.walk() if node.kind == "name"}
    if not letters <= _DATA | _CONSTANTS:
        return None
    found = list(map(_indexed, items))
    return None if found == list(items) else found


def _indexed(node: Node) -> Node:
    if node.text == r"\bar" or syntax.scripts_of(node)[0] != EMPTY:
        return node
    if node.text in _DATA or (node.text in ACCENTS and node[0].text in _DATA):
        return node.become("script", "", node, INDEX, EMPTY)
    return node.become(node.kind, node.text, *map(_indexed, node.children))


def argument(items: Sequence[Node]) -> Node | None:
    """The x that `∑ x p(x)` runs over."""
    nodes = (node for item in items for node in item.walk())
    runs = [items, *(node.children for node in nodes if node.kind == "run")]
    found = {
        syntax.parts_of(group[0])[-1]
        for run in runs
        for head, group in pairwise(run)
        if syntax.base_of(head) in ("p", "P", "f", r"\mathrm{Pr}") and group.kind == "group"
        if all(sign.text == "=" for sign in syntax.parts_of(group[0])[1::2])
    }
    return found.pop() if len(found) == 1 and all(map(syntax.is_letter, found)) else None


def mean(resolver: Resolver, bar: Node) -> Node | None:
    """`\\overline{xy}`, which may also be a name or a conjugate."""
    body = indexed(bar.children)
    if body is None or resolver.has_value(INDEX.text):
        return None
    if bool(resolver.vocabulary.complex_names) != resolver.prefers("a bar is read the other way"):
        return None
    sizes = resolver.context.free & {"n", "N"}
    index, size = symbol(INDEX.text), symbol(min(sizes) if len(sizes) == 1 else "n")
    with resolver.binding(index):
        total = spanning("ranged", "sum", resolver.term(body[0]), index, ONE, size)
    return bar.become("quotient", "", total, size)
