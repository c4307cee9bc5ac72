"""What depends on the variable of a derivative, and what an average is taken over."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_bold, letter, plain
from derivations.checking.terms.trees import kinds, names, outside_moments, rebuilt
from derivations.kernel.claim import Unsupported

_ENTRY = re.compile(r"(.*)_\{([ijk]{1,2}|\d)\}")
# As a subscript these only name something, as in the prior precision λ_μ.
_LABELS = ("x", "y", "z", "w", r"\mu", r"\beta")
# Normalisers, losses and class probabilities.
_OF_THEIR_SUBSCRIPT = ("Z", "L", "J", r"\pi")


def with_dependence(terms: Sequence[Node], is_function: Callable[[str], bool]) -> Sequence[Node]:
    """Beside dy/dx, or once y is called a function, every y stands for y(x)."""
    found = [
        node
        for term in terms
        if "derivative" in kinds(term)
        for node in term.walk()
        if node.kind == "derivative"
    ]
    variables = {node[1] for node in found}
    for node in found:
        if hiding := sorted(own for own in names(node[0]) if _may_hide(own, node)):
            raise Unsupported(f"a derivative of `{hiding[0]}`, which may depend on its variable")
    bare = {node[0].text for node in found if node[0].kind == "symbol" and node[0] not in variables}
    dependent = bare | {name for node in found for name in names(node[0]) if is_function(name)}
    if len(variables) != 1 or not (dependent := dependent - {own.text for own in variables}):
        return terms

    def marked(node: Node) -> Node:
        if node.kind == "symbol" and node.text in dependent:
            return node.become("function", node.text, *variables)
        return (
            node
            if dependent.isdisjoint(names(node)) or node.kind == "density"
            else rebuilt(node, map(marked, node.children))
        )

    return list(map(marked, terms))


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
    return letter(name) in _OF_THEIR_SUBSCRIPT and name.endswith(f"_{{{variable}}}")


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
