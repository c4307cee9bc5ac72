"""Brackets, tables and commands with arguments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from derivations.checking.language import cues
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import (
    EMPTY,
    Node,
    spanning,
    spell,
    unbraced,
)
from derivations.checking.notation import (
    binders,
    conditions,
    dots,
    ranges,
    samples,
    syntax,
)
from derivations.checking.notation.syntax import unread
from derivations.checking.terms.names import is_bold, is_capital, letter
from derivations.checking.terms.trees import (
    ELLIPSIS,
    ONE,
    call,
    names,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_ENCLOSURES = {r"\lfloor": "floor", r"\lceil": "ceiling", r"\langle": "E"}


def enclosed(resolver: Resolver, node: Node) -> Node:
    inside = node[0]
    if (
        inside.kind == "list"
        and inside[-2].text != r"\bmod"
        and not syntax.lattice_operator(inside)
    ):
        return _listed(resolver, node)
    if (
        node.text in "(["
        and _is_spaced_out(inside)
        and resolver.prefers("spaces part the entries of a row")
    ):
        return _block(resolver, node, [inside.children[::2]])
    if inside.text in (".", r"\cdot"):
        raise unread(node, "a place for an argument")
    if node.text == "|" and (count := _count_of_members(resolver, inside)):
        return node.become(count.kind, count.text, *count.children)
    term = resolver.term(inside)
    if node.text == "|" and _may_be_complex(resolver, term):
        return node.become("function", r"|\cdot|", term)
    if node.text == r"\|" and resolver.vocabulary.has_own_norm:
        return node.become("norm", "*", term)
    if node.text in ("|", r"\|"):
        return node.become("bars" if node.text == "|" else "norm", "", term)
    if node.text in _ENCLOSURES:
        return node.become("call", _ENCLOSURES[node.text], term)
    return node.become(term.kind, term.text, *term.children)


def _count_of_members(resolver: Resolver, region: Node) -> Node | None:
    """|S| is the sum of ones over S, in a statement that sums over S."""
    heads = (node for tree in resolver.statement for node in tree.walk() if node.kind == "script")
    for head in (head for head in heads if syntax.big_operator(head) == "sum"):
        signed = binders.under(head)
        is_over_it = [own.text for own in signed.span[:1]] == [r"\in"] and signed.span[1] == region
        if (
            is_over_it
            and len(signed.subjects) == 1
            and signed.subjects[0].kind == "name"
            and not signed.filters
        ):
            variable = resolver.variable(signed.subjects[0])
            return ranges.Range(resolver, "sum", head, signed).around(ONE, [variable])
    return None


def by_entries(resolver: Resolver, side: Node) -> Node | None:
    """In `A = (aᵢⱼ)` the brackets hold a typical entry, and do not say that A is that number."""
    group = side[0] if side.kind == "script" and side[1] != EMPTY else side
    if group.kind != "group" or group.text not in ("(", "[", r"\{") or group[0].kind == "list":
        return None
    head = resolver.statement[0]
    indices = {index for node in group.walk() for _, index in binders.slots(node)}
    name = syntax.use_key(head) or ""
    is_same_letter = letter(syntax.base_of(group[0])) == letter(name).lower()
    indices &= binders.free_letters(group) & set("ijklmn" if is_same_letter else "ijkl")
    is_typical = syntax.split_name(group[0]) or (len(indices) > 1 and is_capital(name))
    if not (name and indices and is_typical) or indices & set(syntax.letters_of(head)):
        return None
    whole, entry = resolver.term(head), resolver.term(group[0])
    if letter(entry.text).lower() != letter(whole.text).lower():
        raise unread(side, "a matrix that is given by a typical entry")
    return side.become(whole.kind, whole.text, *whole.children)


def _may_be_complex(resolver: Resolver, term: Node) -> bool:
    has_unit = (
        "i" in names(term) and "i" not in resolver.bound and "i" not in resolver.context.indices
    )
    return has_unit or not resolver.vocabulary.complex_names.isdisjoint(names(term))


def _listed(resolver: Resolver, group: Node) -> Node:
    """Brackets around a list: Iverson's, an inner product, an average, or a row."""
    parts = group[0].children
    signs, items = {sign.text for sign in parts[1::2]}, parts[::2]
    if group.text == "[" and syntax.is_comparison(group[0]):
        return group.become("indicator", "", conditions.condition(resolver, parts))
    if group.text == r"\langle" and signs == {","} and len(items) == 2:
        first, second = map(resolver.term, items)
        return group.become("product", "", spanning("transpose", "", first), second)
    if group.text not in ("[", "(") or not signs <= {",", ";"}:
        raise LatexError("a set or a list is no quantity that can be checked", group.start)
    return _block(resolver, group, [row[::2] for row in syntax.split_at(parts, (";",))])


def _block(resolver: Resolver, node: Node, rows: Sequence[Sequence[Node]]) -> Node:
    cells = [
        [ELLIPSIS if cell.text == r"\dots" else resolver.term(cell) for cell in row] for row in rows
    ]
    found = dots.matrix(cells)
    return node.become(found.kind, found.text, *found.children)


def command(resolver: Resolver, node: Node) -> Node:
    below = unbraced(node[-1])
    has_dots = below.kind == "run" and any(item.text == r"\dots" for item in below.children)
    if node.text == r"\binom" and (below.kind == "list" or has_dots):
        return dots.multinomial(resolver, node)
    if node.text == r"\bar" and (mean := samples.mean(resolver, node)):
        return mean
    parts = [resolver.term(child) for child in node.children]
    if node.text == r"\sqrt":
        degree = parts[1] if len(parts) > 1 else Node("number", "2")
        return node.become("power", "", parts[0], Node("quotient", "", (ONE, degree)))
    if node.text == r"\binom" and any(is_bold(part.text) for part in parts):
        return dots.column(parts)
    if node.text == r"\frac":
        return node.become("quotient", "", *parts)
    return node.become("call" if node.text == r"\binom" else "function", node.text, *parts)


def table(resolver: Resolver, node: Node) -> Node:
    if node.text in ("cases", "dcases"):
        return node.become("cases", "", *map(partial(_case, resolver), node.children))
    is_pair = [len(row.children) for row in node.children] == [1, 1]
    if (
        is_pair
        and node[0][0].text in ("n", "N")
        and not resolver.prefers("`n` over `k` is a vector")
    ):
        return command(resolver, node.become("command", r"\binom", node[0][0], node[1][0]))
    block = _block(resolver, node, [row.children for row in node.children])
    return call("det", block) if node.text == "vmatrix" else block


def _case(resolver: Resolver, row: Node) -> Node:
    condition = row[-1]
    if len(row.children) == 2 and cues.find("otherwise", spell(condition)):
        return row.become("row", "", resolver.term(row[0]))
    if len(row.children) != 2 or condition.kind != "list":
        raise unread(row, "this case")
    test = conditions.condition(resolver, condition.children)
    tests = test.children if (test.kind, test.text) == ("logic", "and") else (test,)
    return row.become("row", "", resolver.term(row[0]), *tests)


def _is_spaced_out(run: Node) -> bool:
    return run.kind == "run" and {gap.text for gap in run.children[1::2]} == {r"\,"}
