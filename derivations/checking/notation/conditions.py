"""Conditions, as they stand in an indicator, under a sum, in a case or in a probability."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import AND, GREEK, OR
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.notation import scripts, syntax
from derivations.checking.notation.syntax import Found, split_at, unread
from derivations.checking.terms.names import plain
from derivations.checking.terms.trees import INFINITY, symbol

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_INDICATORS = ("1", "I", r"\chi", r"\delta", "ind", "Ind")
_INTERVALS = {"(": "<<", "[": "≤≤", "(]": "<≤", "[)": "≤<"}


def joined(word: str, parts: Sequence[Node]) -> Node:
    return parts[0] if len(parts) == 1 else spanning("logic", word, *parts)


def condition(resolver: Resolver, parts: Sequence[Node]) -> Node:
    """From the items of a list and the operators between them. A comma is an "and"."""
    for word, signs in (("or", OR), ("and", (*AND, ","))):
        if len(pieces := split_at(parts, signs)) > 1:
            return joined(word, [condition(resolver, piece) for piece in pieces])
    if len(parts) == 1:
        if parts[0].kind == "group" and parts[0][0].kind == "list":
            return condition(resolver, parts[0][0].children)
        raise unread(parts[0], "this condition")
    links = range(1, len(parts), 2)
    return joined("and", [_comparison(resolver, *parts[at - 1 : at + 2]) for at in links])


def _comparison(resolver: Resolver, left: Node, sign: Node, right: Node) -> Node:
    if sign.text not in syntax.COMPARISONS:
        raise unread(sign)
    if sign.text not in (r"\in", r"\notin"):
        return spanning("relation", sign.text, resolver.term(left), resolver.term(right))
    inside = membership(resolver, resolver.term(left), right)
    return inside if sign.text == r"\in" else spanning("logic", "not", inside)


def membership(resolver: Resolver, member: Node, region: Node) -> Node:
    """An interval is spelt out. Any other set is only named, and moves with its letters."""
    ends = syntax.parts_of(region[0]) if region.kind == "group" else ()
    if region.text in _INTERVALS and len(ends) == 3 and ends[1].text == ",":
        low, high = resolver.term(ends[0]), resolver.term(ends[2])
        signs = (sign.replace("≤", r"\le") for sign in _INTERVALS[region.text])
        bounds = [
            spanning("relation", sign, *pair)
            for sign, pair in zip(signs, ((low, member), (member, high)), strict=True)
            if not any(INFINITY in end.walk() for end in pair)
        ]
        if bounds:
            return joined("and", bounds)
    return spanning("relation", r"\in", member, named_set(region))


def named_set(region: Node) -> Node:
    """`C_k` and `C_j` are one set at two values of a letter."""
    moving: list[Node] = []

    def blanked(node: Node, is_stem: bool) -> Node:
        is_letter = syntax.is_letter(node) and node.text.islower()
        if not is_stem and (is_letter or (node.kind == "name" and node.text in GREEK)):
            moving.append(symbol(node.text))
            return node.become("name", r"\circ")
        if node.kind == "number" and node is syntax.scripts_of(region)[0]:
            moving.append(node)
            return node.become("name", r"\circ")
        has_stem = node.kind in ("script", "run") and node is region
        children = (blanked(child, has_stem and not at) for at, child in enumerate(node.children))
        return node.become(node.kind, node.text, *children)

    name = spell(blanked(region, True))
    return region.become("set", name, *moving)


def indicator_of(test: Node) -> Node:
    return spanning("indicator", "", test)


def indicator(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    """`1{x > 0}`, `I(x > 0)`, `1_{x > 0}` and `1_A(x)`. Iverson's brackets are a group."""
    head, rest = items[0], items[1:]
    base = head[0] if head.kind == "script" else head
    lower, upper = syntax.scripts_of(head)
    if plain(base.text) not in _INDICATORS or base.kind not in ("name", "number"):
        return None
    after = rest[1:] if rest and rest[0].text == r"\," else rest
    group = syntax.brackets(after[0]) if after else None
    test = lower[0] if lower.kind == "group" else lower
    if syntax.is_comparison(test):
        found = indicator_of(condition(resolver, test.children))
        is_applied = group is not None and group[0] == test[0]
        return scripts.raised(resolver, head, found, upper), after[1:] if is_applied else rest
    if group is None or upper != EMPTY:
        return None
    if lower == EMPTY and syntax.is_comparison(group[0]):
        if any(sign.text in ("|", ";") for sign in group[0].children[1::2]):
            return None
        test = condition(resolver, group[0].children)
    elif lower != EMPTY and _names_a_set(base, lower) and group[0].kind != "list":
        test = membership(resolver, resolver.term(group[0]), lower)
    else:
        return None
    found = head.become("indicator", "", test)
    return scripts.raised(resolver, after[0], found, syntax.scripts_of(after[0])[1]), after[1:]


def _names_a_set(base: Node, lower: Node) -> bool:
    """The subscript of `I_n` or `1_n` is a size."""
    is_interval = lower.kind == "group" and lower[0].kind == "list"
    return is_interval or base.text in (r"\mathbb{1}", r"\mathbb{I}")
