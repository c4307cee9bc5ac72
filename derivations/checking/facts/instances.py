"""Matching a pattern against a term, and putting what its parameters stand for into a value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import (
    BINDERS,
    MINUS_ONE,
    MOMENTS,
    ONE,
    added,
    density_name,
    has_components,
    kinds,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)
from derivations.kernel.replay.records import Syntax

Bindings = dict[str, Node]


def instance(term: Node, values: Mapping[str, Node]) -> Node | None:
    """In `Dir(u | α) = … uₖ …`, the uₖ are the components of whatever stands for u."""
    changed = {name: value for name, value in values.items() if value != symbol(name)}
    lists = {}
    if changed and "element" in kinds(term):
        sequences = {node.text for node in term.walk() if node.kind == "element"}
        lists = {
            components_name(name): value
            for name, value in changed.items()
            if components_name(name) in sequences
        }
    if not all(map(has_components, lists.values())):
        return None
    found = substituted(term, changed, lists)
    return _with_variants_named(found) if changed and "density" in kinds(term) else found


def _with_variants_named(term: Node) -> Node:
    """With m₁ put for m, p(y | m) is what the text writes as p(y | m₁)."""
    if "variable" not in kinds(term):
        return term
    is_variant = term.kind == "variable" and term[0].kind == "symbol"
    if is_variant and term[0].text.startswith(f"{term.text}_"):
        return term.become("variable", term[0].text, term[0])
    return rebuilt(term, map(_with_variants_named, term.children))


def with_children(term: Node, children: Iterable[Node]) -> Node:
    """Only a name that is itself written under a derivative depends on its variable untold."""
    first, *rest = children
    if term.kind == "derivative" and first is not term[0] and first.kind == "symbol":
        first = added(("+", first))
    return rebuilt(term, [first, *rest])


def spliced(term: Node, members: Sequence[int], value: Node | None) -> Node:
    """A sum or a product with some of its children replaced by one value, or by none."""
    kept = [child for at, child in enumerate(term.children) if at not in members]
    if value is None:
        return term.become(term.kind, term.text, *kept)
    if term.kind == "product":
        return multiplied([*kept[: members[0]], value, *kept[members[0] :]])
    return added(("+", value), *((part.text, part[0]) for part in kept))


SYNTAX = Syntax(BINDERS, MOMENTS, names, instance, with_children, spliced)


def root(term: Node, exponent: Node) -> Node:
    inverse = exponent if exponent == MINUS_ONE else Node("quotient", "", (ONE, exponent))
    return Node("power", "", (term, inverse))


@dataclass(frozen=True)
class Matcher:
    parameters: Set[str]
    # The fact's value. A density may also be given the names that it holds.
    value: Node

    def fits(
        self, pattern: Node, term: Node, values: Bindings, bound: frozenset[str] = frozenset()
    ) -> bool:
        """Adds to `values` what the parameters stand for."""
        if pattern.kind == "symbol" and (pattern.text in self.parameters or pattern.text in bound):
            return values.setdefault(pattern.text, term) == term
        is_raised = pattern.kind == "power" and pattern[0].text in self.parameters
        if is_raised and not names(pattern[1]) and (term.kind != "power" or term[1] != pattern[1]):
            base = root(term, pattern[1])
            return values.setdefault(pattern[0].text, base) == base
        if (pattern.kind, pattern.text) != (term.kind, term.text):
            return False
        if pattern.kind == "density":
            return self._same_density(pattern, term, values, bound)
        if len(pattern.children) != len(term.children):
            return False
        pairs = list(zip(pattern.children, term.children, strict=True))
        if pattern.kind not in BINDERS:
            return all(self.fits(*pair, values, bound) for pair in pairs)
        variable = pattern[1].text
        inner = values | {variable: term[1]}
        if not self.fits(*pairs[0], inner, bound | {variable}):
            return False
        found = {name: value for name, value in inner.items() if name not in (variable, *values)}
        if any(term[1].text in names(value) for value in found.values()):
            return False
        values |= found
        return all(self.fits(*pair, values, bound) for pair in pairs[2:])

    def _same_density(
        self, pattern: Node, term: Node, values: Bindings, bound: frozenset[str]
    ) -> bool:
        """Conditioning on a name that the formula already holds changes nothing."""
        if term != pattern and density_name(term) in names(self.value) - names(pattern):
            return False  # A formula that holds p(x | θ) says nothing more of it.
        # The variables of a density in the value would keep their old indices.
        by_index = "density" not in kinds(self.value)
        for is_given, (ours, theirs) in enumerate(
            zip(pattern.children, term.children, strict=True)
        ):
            left = list(theirs.children)
            for variable in ours.children:
                alike = [other for other in left if other.text == variable.text] or [
                    other
                    for other in left
                    if by_index and variable[0].kind == other[0].kind == "element"
                    if variable[0].text == other[0].text
                ]
                if not alike or not self.fits(variable[0], alike[0][0], values, bound):
                    return False
                left.remove(alike[0])
            held = names(self.value) - self.parameters if is_given else frozenset()
            if not all(other[0].kind == "symbol" and other[0].text in held for other in left):
                return False
        return True
