"""Small changes to a term, each with the source that it replaces and what to write there."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from derivations.checking.latex.tree import Node, concatenate
from derivations.checking.notation.shapes import is_capital
from derivations.checking.terms.trees import (
    BINDERS,
    MINUS_ONE,
    ONE,
    added,
    factors_of,
    multiplied,
    names,
    rebuilt,
    symbol,
)

TWO = Node("number", "2")
_RAISED = ("power", "transpose")


@dataclass(frozen=True)
class Edit:
    term: Node
    # The node whose source changes, and a template in which `{}` is that source.
    target: Node
    template: str

    @property
    def is_sign(self) -> bool:
        return self.template in ("+", "-")

    def written(self, source: str) -> str:
        text = source[self.target.start : self.target.end]
        if self.target.kind == "brackets":
            first, second = self.target.children
            parts = source[self.target.start : first.end], source[second.start : self.target.end]
            return self.template.format(*parts)
        if self.is_sign:
            return f"{self.template} {text.lstrip('+-− ')}"
        before, marked, after = self.template.partition("{}")
        return concatenate(before, text if marked else "", after)

    def is_inside(self, part: Node) -> bool:
        target = self.target
        return part is not target and part.start <= target.start and target.end <= part.end


# What a node becomes, the node whose source changes, and the template for that source.
_Change = tuple[Node, Node, str]
_Changes = Callable[[Node, Node | None], Iterator[_Change]]


def _everywhere(term: Node, change: _Changes, *, in_names: bool = False) -> Iterator[Edit]:
    def visit(node: Node, parent: Node | None) -> Iterator[_Change]:
        if node.kind == "adopted" or (node.kind == "density" and not in_names):
            return
        if node.end:
            yield from change(node, parent)
        for at, child in enumerate(node.children if in_names or node.kind != "element" else ()):
            if at == 1 and (node.kind in BINDERS or node.kind == "derivative"):
                continue
            for new, target, template in visit(child, node):
                whole = rebuilt(node, (*node.children[:at], new, *node.children[at + 1 :]))
                if node.kind == "variable" and node.text == child.text:
                    whole = whole.become("variable", new.text, new)
                yield whole, target, template

    return (Edit(*own) for own in visit(term, None))


def slips(term: Node) -> Iterator[Edit]:
    """Changes so small that, if one makes a step provable, the step is surely a slip."""
    yield from _everywhere(term, _inversions)
    yield from _everywhere(term, _signs)
    yield from _everywhere(term, _numbers)


def outside_copies(found: Iterable[Edit], term: Node, other: Node) -> Iterator[Edit]:
    """A slip does not lie within a part that the other row has letter for letter."""
    theirs = set(other.walk())
    copies = [
        own
        for own in term.walk()
        if own.children and own.kind not in ("term", "element") and own in theirs
    ]
    return (edit for edit in found if not any(map(edit.is_inside, copies)))


def lost_brackets(term: Node) -> Iterator[Edit]:
    return _everywhere(term, _brackets)


def omissions(term: Node) -> Iterator[Edit]:
    """Take out one factor."""
    return _everywhere(term, _dropped_factors)


def swaps(term: Node, letters: Sequence[Node]) -> Iterator[Edit]:
    return _everywhere(term, partial(_swaps, letters), in_names=True)


def rebindings(term: Node, name: str) -> Iterator[Edit]:
    """Let a sum whose body lacks its variable run over this name instead."""

    def change(node: Node, _: Node | None) -> Iterator[_Change]:
        if node.kind in ("ranged", "total") and node[1].text not in names(node[0]):
            text = node.text.replace(f" {node[1].text}", f" {name}")
            yield (
                node.become(node.kind, text, node[0], symbol(name), *node.children[2:]),
                node[1],
                name,
            )

    return _everywhere(term, change)


def of_size(term: Node, letters: Sequence[Node]) -> Iterator[Edit]:
    """Changes to a factor, an exponent or a bracket."""
    yield from _everywhere(term, partial(_lost_factors, letters[:1]))
    yield from lost_brackets(term)
    yield from _everywhere(term, partial(_lost_factors, [TWO, *letters[1:]]))
    yield from _everywhere(term, _powers)
    yield from omissions(term)
    yield from _everywhere(term, _shifts)


def repairs(term: Node, letters: Sequence[Node]) -> Iterator[Edit]:
    yield from of_size(term, letters)
    yield from swaps(term, letters)
    yield from _everywhere(term, _dropped_terms)


def transpositions(term: Node, arrays: Collection[str]) -> Iterator[Edit]:
    def change(node: Node, parent: Node | None) -> Iterator[_Change]:
        if node.kind == "transpose" and node[0].text in arrays:
            yield node[0], Node("", "", (), node[0].end, node.end), ""
        elif (
            node.kind == "symbol"
            and node.text in arrays
            and not (parent and parent.kind in _RAISED)
        ):
            yield Node("transpose", "", (node,)), node, r"{}^\top"

    return _everywhere(term, change)


def lost_matrices(term: Node, arrays: Collection[str]) -> Iterator[Edit]:
    """Put a matrix of the term, or its inverse, after one of the factors."""
    found = sorted(
        {node.text for node in term.walk() if node.text in arrays and is_capital(node.text)}
    )

    def change(node: Node, parent: Node | None) -> Iterator[_Change]:
        for name in found if parent and parent.kind == "product" else ():
            yield multiplied([node, symbol(name)]), node, "{} " + name
            inverse = Node("power", "", (symbol(name), MINUS_ONE))
            yield multiplied([node, inverse]), node, "{} " + name + "^{-1}"

    return _everywhere(term, change)


def repeats_matrix(edit: Edit, arrays: Sequence[Node]) -> bool:
    """Whether an edit could stand for a fact about these matrices, such as P² = P or HX = X."""
    target = edit.target
    if edit.template == "":
        return any(target.start <= own.end and own.start < target.end for own in arrays)
    return edit.template.endswith("^2") and any(own is target for own in arrays)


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


def _swaps(letters: Sequence[Node], node: Node, parent: Node | None) -> Iterator[_Change]:
    if node.kind == "symbol" and not (
        parent and parent.kind in ("ranged", "total") and node is parent[1]
    ):
        yield from ((other, node, other.text) for other in letters if other != node)


def _lost_factors(letters: Sequence[Node], node: Node, parent: Node | None) -> Iterator[_Change]:
    if (parent is None and node.kind != "sum") or (parent and parent.kind == "term"):
        for letter in letters:
            if letter != TWO:
                yield multiplied([node, letter]), node, "{} " + letter.text
                if letter not in factors_of(node):
                    yield Node("quotient", "", (node, letter)), node, "{} / " + letter.text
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
