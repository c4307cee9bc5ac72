"""What depends on the variable of a derivative, and what an average is taken over."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derivations.kernel.claim import Unsupported
from derivations.latex.tree import Node
from derivations.reading.notation.terms import kinds, names, outside_moments, rebuilt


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
        inside = names(node[0])
        if (
            node[1].text == "t"
            and node[0].kind != "symbol"
            and any(name.startswith((r"\dot{", r"\ddot{")) for name in inside)
        ):
            raise Unsupported("a derivative of names that may depend on time")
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
