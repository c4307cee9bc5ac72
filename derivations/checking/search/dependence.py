"""What depends on the variable of a derivative, and what an average is taken over."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.items import Item
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_bold, letter, plain
from derivations.checking.terms.trees import kinds, letters_in, names, outside_moments, rebuilt
from derivations.kernel.claim import Unsupported

_MOVING = ("derivative", "int", "total", "limit")
_INDICES = frozenset("ijklcmnt")
_ENTRY = re.compile(r"(.*)_\{([ijk]{1,2}|\d)\}")
# As a subscript these only name something, as in the prior precision λ_μ.
_LABELS = ("x", "y", "z", "w", r"\mu", r"\beta")
# Normalisers, losses and class probabilities.
_OF_THEIR_SUBSCRIPT = ("Z", "L", "J", r"\pi")


def with_dependence(terms: Sequence[Node], declared: Declarations, item: Item) -> Sequence[Node]:
    """Beside dy/dx, or once y is said to move with x, every y stands for y(x)."""
    operators = [
        node
        for term in terms
        if not kinds(term).isdisjoint(_MOVING)
        for node in term.walk()
        if node.kind in _MOVING or (node.kind, node.text) == ("ranged", "int")
    ]
    arguments: dict[str, dict[Node, None]] = {}
    derivatives = [node for node in operators if node.kind == "derivative"]
    variables = {node[1].text for node in derivatives}
    for node in operators:
        body, variable = node.children[:2]
        for name in sorted(letters_in(body) - {variable.text}):
            if node.kind == "derivative" and _may_hide(name, node):
                raise Unsupported(f"a derivative of `{name}`, which may depend on its variable")
            is_implied = (body.kind == "symbol" and node.kind == "derivative") or declared.has(
                name, "function", item
            )
            is_alone = len(variables | {variable.text}) == 1
            if (is_implied and is_alone) or variable.text in declared.moves_with(name, item):
                arguments.setdefault(name, {})[variable] = None
    moving = {variable.text for found in arguments.values() for variable in found}
    arguments = {name: found for name, found in arguments.items() if name not in moving}
    if not variables.isdisjoint(arguments):
        raise Unsupported("a derivative in a name that depends on another variable")

    def marked(node: Node) -> Node:
        if node.kind == "symbol" and node.text in arguments:
            return node.become("function", node.text, *arguments[node.text])
        if arguments.keys().isdisjoint(names(node)) or node.kind == "density":
            return node
        return rebuilt(node, map(marked, node.children))

    return list(map(marked, terms)) if arguments else terms


def _may_hide(name: str, derivative: Node) -> bool:
    """Whether a name that would be held fixed looks as if it moved with the variable."""
    body, variable = derivative.children
    if name == variable.text or body.kind == "symbol":
        return False
    if variable.text == "t" and name.startswith((r"\dot{", r"\ddot{")):
        return True
    if name.endswith(f"_{{{variable.text}}}"):
        return variable.text not in _LABELS or is_function_of(name, variable.text)
    if variable.kind == "element":
        return name == rf"\bar{{{variable.text}}}"
    entry, other = _ENTRY.fullmatch(variable.text), _ENTRY.fullmatch(name)
    if entry and not entry[2].isdecimal():
        is_whole = plain(name) in (entry[1], rf"\bar{{{entry[1]}}}")
        return is_whole or bool(other and entry[1] == other[1] and not other[2].isdecimal())
    return bool(other and is_bold(variable.text) and other[1] == plain(variable.text))


def is_function_of(name: str, variable: str) -> bool:
    """Whether a name such as Z_θ or σₖ depends on its subscript."""
    is_moved = letter(name) in _OF_THEIR_SUBSCRIPT or variable in _INDICES
    return is_moved and name.endswith(f"_{{{variable}}}")


def check_averages(terms: Sequence[Node]) -> None:
    """The kernel has one measure for E, so the subscripts on E must not say otherwise."""
    nodes = [node for term in terms if "label" in kinds(term) for node in term.walk()]
    labels = {node.text for node in nodes if node.kind == "label"}
    if len(labels) > 1:
        raise Unsupported("averages under several distributions")
    for label in labels:
        averaged = {
            name
            for node in nodes
            if node.kind == "call" and node[-1].kind == "label"
            for name in names(node)
        }
        if label in averaged and any(label in outside_moments(term) for term in terms):
            raise Unsupported("an average over a name that also stands outside it")
        if any(
            node.kind == "derivative" and node[1].text in label and "label" in kinds(node)
            for node in nodes
        ):
            raise Unsupported("a derivative in a parameter of an average's distribution")
