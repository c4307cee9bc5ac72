"""The syntax tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain


class Node:
    """Nodes are equal if they have the same structure, wherever they stand. None is changed."""

    # Millions are made, and a frozen dataclass takes three times as long to make.
    __slots__ = ("_below", "children", "end", "key", "kind", "kinds", "names", "start", "text")

    def __init__(
        self,
        kind: str,
        text: str = "",
        children: tuple[Node, ...] = (),
        start: int = 0,
        end: int = 0,
    ) -> None:
        self.kind, self.text, self.children, self.start, self.end = kind, text, children, start, end
        inside = ",".join([child.key for child in children]) if children else ""
        self.key: str = f"{kind}:{text}({inside})"
        # Filled on demand by the functions of these names. A cache would keep large terms alive.
        self.names: frozenset[str] | None = None
        self.kinds: frozenset[str] | None = None
        self._below: tuple[Node, ...] | None = None

    def __repr__(self) -> str:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    def __ne__(self, other: object) -> bool:
        return not isinstance(other, Node) or self.key != other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __getitem__(self, at: int) -> Node:
        return self.children[at]

    def walk(self) -> Iterator[Node]:
        if self._below is None:
            below, pending = [], list(self.children[::-1])
            while pending:
                below.append(node := pending.pop())
                if node.children:
                    pending += node.children[::-1]
            self._below = tuple(below)
        return chain((self,), self._below)

    def become(self, kind: str, text: str = "", *children: Node) -> Node:
        """Another node in this one's place."""
        return Node(kind, text, children, self.start, self.end)


EMPTY = Node("empty")
CLOSING = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\langle": r"\rangle"}
CLOSING |= {r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}


def spanning(kind: str, text: str, *children: Node) -> Node:
    start = end = 0
    for child in children:
        if child.end:
            start = start if end and start < child.start else child.start
            end = end if end > child.end else child.end
    return Node(kind, text, children, start, end)


def listed(parts: Sequence[Node]) -> Node:
    """Items with the operators between them."""
    return parts[0] if len(parts) == 1 else spanning("list", "", *parts)


def unbraced(node: Node) -> Node:
    return unbraced(node[0]) if (node.kind, node.text) == ("group", "{") else node


def spell(node: Node) -> str:
    """A parsed tree as LaTeX, spelt the same however it was typed."""
    parts = [spell(child) for child in node.children]
    match node.kind:
        case "group":
            return concatenate(node.text, *parts, CLOSING.get(node.text, node.text))
        case "script":
            marks = zip("_^", parts[1:], strict=True)
            return parts[0] + "".join(f"{mark}{{{part}}}" for mark, part in marks if part)
        case "command":
            return node.text + "".join(f"{{{part}}}" for part in parts if part)
        case "factorial":
            return parts[0] + node.text
        case "words":
            return rf"\text{{{node.text}}}"
        case "row":
            return " & ".join(parts)
        case "table":
            return rf"\begin{{{node.text}}}" + r" \\ ".join(parts) + rf"\end{{{node.text}}}"
    return concatenate(node.text, *parts)


def concatenate(*parts: str) -> str:
    """Join pieces of LaTeX, with a space only where a command would swallow a letter."""
    text = ""
    for part in parts:
        if part[:1].isalpha() and "\\" in text and text.rpartition("\\")[2].isalpha():
            text += " "
        text += part
    return text
