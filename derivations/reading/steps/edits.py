"""Small changes to a term, each with the source that it replaces and what to write there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from derivations.latex.tree import Node, concatenate
from derivations.reading.notation.terms import (
    BINDERS,
    MINUS_ONE,
    ONE,
    added,
    factors_of,
    multiplied,
    rebuilt,
)

TWO = Node("number", "2")


@dataclass(frozen=True)
class Edit:
    term: Node
    # The node whose source changes, and a template in which `{}` is that source.
    target: Node
    template: str

    def written(self, source: str) -> str:
        text = source[self.target.start : self.target.end]
        if self.target.kind == "brackets":
            first, second = self.target.children
            parts = source[self.target.start : first.end], source[second.start : self.target.end]
            return self.template.format(*parts)
        if self.template in ("+", "-"):
            return f"{self.template} {text.lstrip('+-− ')}"
        before, marked, after = self.template.partition("{}")
        return concatenate(before, text if marked else "", after)


_Change = tuple[Node, Node, str]


def _everywhere(term: Node, change: object, *extra: object) -> Iterator[Edit]:
    def visit(node: Node, parent: Node | None) -> Iterator[_Change]:
        if node.kind in ("known", "density") or (node.kind == "element" and change is not _swaps):
            return
        if node.end:
            yield from change(node, parent, *extra)  # type: ignore[operator]
        for at, child in enumerate(node.children):
            if at == 1 and (node.kind in BINDERS or node.kind == "derivative"):
                continue
            for new, target, template in visit(child, node):
                children = (*node.children[:at], new, *node.children[at + 1 :])
                yield rebuilt(node, children), target, template

    return (Edit(*own) for own in visit(term, None))


def slips(term: Node) -> Iterator[Edit]:
    """Changes so small that, if one makes a step provable, the step is surely a slip."""
    yield from _everywhere(term, _inversions)
    yield from _everywhere(term, _signs)
    yield from _everywhere(term, _numbers)


def outside_copies(found: Iterable[Edit], term: Node, other: Node) -> Iterator[Edit]:
    """A slip does not lie within a part that the other row has letter for letter."""
    theirs = set(other.walk())
    copies = [own for own in term.walk() if own.children and own.kind != "term" and own in theirs]
    for edit in found:
        target = edit.target
        if not any(
            own.start <= target.start and target.end <= own.end and own is not target
            for own in copies
        ):
            yield edit


def lost_brackets(term: Node) -> Iterator[Edit]:
    return _everywhere(term, _brackets)


def omissions(term: Node) -> Iterator[Edit]:
    """Take out one factor."""
    return _everywhere(term, _dropped_factors)


def swaps(term: Node, letters: Sequence[Node]) -> Iterator[Edit]:
    return _everywhere(term, _swaps, letters)


def repairs(term: Node, letters: Sequence[Node]) -> Iterator[Edit]:
    """Larger changes, which are only ever offered as a fix."""
    yield from _everywhere(term, _lost_factors, letters[:1])
    yield from lost_brackets(term)
    yield from _everywhere(term, _lost_factors, [*letters[1:], TWO])
    yield from _everywhere(term, _powers)
    yield from swaps(term, letters)
    yield from omissions(term)
    yield from _everywhere(term, _dropped_terms)
    yield from _everywhere(term, _shifts)


def _signs(node: Node, parent: Node | None) -> Iterator[_Change]:
    if node.kind == "term":
        sign = "+" if node.text == "-" else "-"
        yield node.become("term", sign, node[0]), node, sign
    elif parent is None and node.kind != "sum":
        yield added(("-", node)), node, "-{}"


def _numbers(node: Node, parent: Node | None) -> Iterator[_Change]:
    if node.kind == "number" and node.text.isdecimal() and len(node.text) < 6 and int(node.text):
        value = int(node.text)
        is_unit = value == 1 and parent is not None and parent.kind in ("quotient", "ranged")
        for other in [own for own in (value - 1, value + 1) if own and not is_unit]:
            yield node.become("number", str(other)), node, str(other)
    elif node.kind == "call" and node[0].kind == "call" and node.text == node[0].text == "log":
        yield node[0], Node("", "", (), node.start, node[0].start), ""


def _inversions(node: Node, parent: Node | None) -> Iterator[_Change]:
    """A precision for a variance, or a scale for a rate."""
    if parent and parent.kind == "function" and "|" in parent.text and node is parent[-1]:
        yield Node("power", "", (node, MINUS_ONE)), node, _raised(node, "{-1}")


def _raised(node: Node, exponent: str) -> str:
    return ("{}^" if node.kind in ("symbol", "element") else "({})^") + exponent


def _powers(node: Node, parent: Node | None) -> Iterator[_Change]:
    if node.kind == "power" and node[0].end:
        yield node[0], Node("", "", (), node[0].end, node.end), ""
    elif node.kind in ("symbol", "element") and not (parent and parent.kind in ("power", "ranged")):
        yield Node("power", "", (node, TWO)), node, "{}^2"
        yield Node("power", "", (node, MINUS_ONE)), node, "{}^{-1}"


def _swaps(node: Node, parent: Node | None, letters: Sequence[Node]) -> Iterator[_Change]:
    if node.kind == "symbol" and not (
        parent and parent.kind in ("ranged", "total") and node is parent[1]
    ):
        yield from ((other, node, other.text) for other in letters if other != node)


def _lost_factors(node: Node, parent: Node | None, letters: Sequence[Node]) -> Iterator[_Change]:
    if (parent is None and node.kind != "sum") or (parent and parent.kind == "term"):
        for letter in letters:
            if letter != TWO:
                yield multiplied([node, letter]), node, "{} " + letter.text
            else:
                yield multiplied([TWO, node]), node, r"2 \cdot {}"
                yield Node("quotient", "", (node, TWO)), node, "{} / 2"


def _dropped_factors(node: Node, parent: Node | None) -> Iterator[_Change]:
    for at, factor in enumerate(node.children if node.kind == "product" else ()):
        yield multiplied([*node.children[:at], *node.children[at + 1 :]]), factor, ""


def _dropped_terms(node: Node, parent: Node | None) -> Iterator[_Change]:
    for at, part in enumerate(
        node.children if node.kind == "sum" and len(node.children) > 1 else ()
    ):
        yield node.become("sum", "", *node.children[:at], *node.children[at + 1 :]), part, ""


def _shifts(node: Node, parent: Node | None) -> Iterator[_Change]:
    if node.kind in ("symbol", "sum") and not (parent and parent.kind == "term"):
        for sign in "+-":
            yield added(("+", node), (sign, ONE)), node, f"({{}} {sign} 1)"


def _brackets(node: Node, parent: Node | None) -> Iterator[_Change]:
    """`a + b c + d` for `(a + b)(c + d)`."""
    for at, part in enumerate(
        node.children if node.kind == "sum" and len(node.children) > 1 else ()
    ):
        before, after, factors = node.children[:at], node.children[at + 1 :], factors_of(part[0])
        for cut in range(1, len(factors)):
            first, second = multiplied(factors[:cut]), multiplied(factors[cut:])
            left = node.become("sum", "", *before, part.become("term", part.text, first))
            right = Node("sum", "", (Node("term", "+", (second,)), *after))
            whole = Node(
                "brackets", "", (first, second), node.children[0].start, node.children[-1].end
            )
            yield (
                multiplied([left, right]),
                whole,
                ("({})" if before else "{}") + ("({})" if after else "{}"),
            )
