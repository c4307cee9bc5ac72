"""An edit: what is put in place of which part of a term, and what kind of slip that undoes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import (
    BINDERS,
    ONE,
    multiplied,
)

TWO = Node("number", "2")
HALF = Node("quotient", "", (ONE, TWO))
_UNEDITED = ("adopted", "label", "given", "identity", "ones", "order")


class Slip(StrEnum):
    """What an edit changes."""

    SIGN = "a sign"
    TURN = "the order of a difference"
    NUMBER = "a number"
    SQUARE = "a square"
    EXPONENT = "an exponent"
    INVERSE = "an inverse"
    LOGARITHM = "a logarithm"
    ROOT = "a root"
    TWO = "a factor of two"
    FACTOR = "a factor"
    TERM = "a term"
    PLUS = "a plus sign"
    OPERATION = "an operation"
    BRACKET = "a bracket"
    LETTER = "a letter"
    LIMIT = "a limit"
    TRANSPOSE = "a transpose"
    ORDER = "the order of two factors"


_SLIGHT = (
    Slip.TURN,
    Slip.LETTER,
    Slip.SQUARE,
    Slip.INVERSE,
    Slip.LOGARITHM,
    Slip.TWO,
    Slip.TRANSPOSE,
)


@dataclass(frozen=True, eq=False)
class Part:
    """A node, or a run of `count` of its siblings, and the way to it from the whole term."""

    node: Node
    outer: Part | None = None
    at: int = 0
    count: int = 1

    @property
    def parent(self) -> Node | None:
        return self.outer.node if self.outer else None

    @property
    def role(self) -> str:
        """The kind of its parent, or "" for the whole term."""
        return self.outer.node.kind if self.outer else ""

    @property
    def ancestors(self) -> Iterator[Node]:
        part = self.outer
        while part:
            yield part.node
            part = part.outer

    def child(self, at: int, count: int = 1) -> Part:
        run = self.node.children[at : at + count]
        return Part(multiplied(run) if count > 1 else run[0], self, at, count)

    def replaced(self, new: Node | None) -> Node:
        """The whole term with `new` here. A sum in place of a sum's term adds its own terms."""
        if self.outer is None:
            return _flat(new or ONE)
        parent = self.outer.node
        if new is None:
            inserted: Sequence[Node] = ()
        else:
            inserted = new.children if new.kind == parent.kind == "sum" else [_flat(new)]
        children = (
            *parent.children[: self.at],
            *inserted,
            *parent.children[self.at + self.count :],
        )
        if parent.kind == "product":
            return self.outer.replaced(multiplied(children))
        is_renamed = new is not None and parent.kind == "variable" and parent.text == self.node.text
        text = inserted[0].text if is_renamed else parent.text
        return self.outer.replaced(parent.become(parent.kind, text, *children))


def _flat(node: Node) -> Node:
    return multiplied(node.children) if node.kind == "product" else node


@dataclass(frozen=True, eq=False)
class Edit:
    """`new` in place of a part; None takes the part out."""

    slip: Slip
    part: Part
    new: Node | None

    @property
    def target(self) -> Node:
        return self.part.node

    @property
    def is_one_character(self) -> bool:
        is_digit = self.new is not None and self.new.kind == self.target.kind == "number"
        return self.slip is Slip.SIGN or (self.slip is Slip.NUMBER and is_digit)

    @property
    def is_slight(self) -> bool:
        """Whether it changes one character or one mark, such as a square."""
        is_coefficient = self.new is None and self.target.kind == "number"
        return self.is_one_character or is_coefficient or self.slip in _SLIGHT

    @cached_property
    def term(self) -> Node:
        """The whole term after the edit."""
        return self.part.replaced(self.new)


Change = Callable[[Part], Iterable[Edit]]


def parts_of(term: Node, other: Node | None = None) -> list[Part]:
    """Where a slip may lie: not within a part that the `other` row has letter for letter."""
    copies = _copies(other, term) if other else frozenset()
    found, pending = [], [Part(term)]
    while pending:
        part = pending.pop()
        node = part.node
        if node.kind in _UNEDITED:
            continue
        if node.end:
            found.append(part)
        # Without its dy/dx, a y would no longer move with x.
        is_slope = node.kind == "derivative" and node[0].kind == "symbol"
        if node.children and node not in copies and not is_slope:
            binds = node.kind in BINDERS or node.kind == "derivative"
            places = range(len(node.children) - 1, -1, -1)
            pending += (part.child(at) for at in places if not (binds and at == 1))
    return found


@lru_cache(maxsize=64)
def _copies(term: Node, copier: Node) -> frozenset[Node]:
    """A limit is no copy of anything: it comes back changed by one as often as not.

    Nor is a short product that the other row has more often.
    """
    ends = {end for node in term.walk() if node.kind == "ranged" for end in node.children[2:]}
    more = Counter(copier.walk()) - Counter(term.walk())
    ends.update(node for node in more if node.kind == "product" and len(node.children) == 2)
    return frozenset(node for node in term.walk() if node.kind not in ("term", "element")) - ends


def edits_of(parts: Sequence[Part], *changes: Change) -> Iterator[Edit]:
    """Only letters are changed within a subscript or among the variables of a density."""
    values = [part for part in parts if not _is_in_name(part)]
    return (edit for change in changes for part in values for edit in change(part))


def _is_in_name(part: Part) -> bool:
    is_variable = part.parent is not None and "|" in part.parent.text and not part.at
    is_variable = is_variable and part.node.kind == "symbol"
    return is_variable or any(
        node.kind in ("element", "density") or node.text == "delta" for node in part.ancestors
    )


def unplaced(node: Node) -> Node:
    """A part of another row, to be written here as well."""
    return Node(node.kind, node.text, node.children)
