"""Which names under E, Var and Cov are random, and which of them are independent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import is_capital
from derivations.checking.search.hypotheses import counts_in, meant_by, name_of_leaf
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import has_hat, letter
from derivations.checking.terms.trees import (
    MOMENTS,
    kinds,
    names,
    outside_moments,
    rebuilt,
    symbol,
)
from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Unsupported
from derivations.kernel.facts import Independent, Random
from derivations.kernel.trees import leaves, parts_like

MOMENT_NODES = (nodes.Expectation, nodes.Variance, nodes.Covariance)
_CHANCE = symbol(r"\mathrm{chance}")
NOISE = ("e", r"\epsilon", r"\varepsilon")


def with_chance(terms: Sequence[Node]) -> Sequence[Node]:
    """A function such as X(t), which is only ever averaged, depends on chance as well as on t."""
    if not any("function" in kinds(term) and not kinds(term).isdisjoint(MOMENTS) for term in terms):
        return terms
    outside = frozenset().union(*map(outside_moments, terms))

    def marked(node: Node) -> Node:
        if "function" not in kinds(node):
            return node
        node = rebuilt(node, map(marked, node.children))
        # An estimate is random even where it also stands outside its average.
        is_averaged = node.text not in outside or has_hat(node.text)
        if node.kind == "function" and is_averaged and "|" not in node.text:
            return (
                node.become("function", node.text, *node.children, _CHANCE)
                if _may_be_process(node)
                else node
            )
        return node

    return list(map(marked, terms))


def _may_be_process(function: Node) -> bool:
    """g(X) owes its randomness to X."""
    return not any(is_capital(name) for own in function.children for name in names(own))


def statements(
    scope: Scope, chain: Chain, reading: Reading, whole: sympy.Basic, by_name: dict[str, list[Any]]
) -> Iterator[sympy.Basic]:
    counts, item = counts_in(whole), chain.item
    if any(scope.declarations.has(name_of_leaf(leaf), "random", item) for leaf in counts):
        raise Unsupported("a sum of a random number of terms")
    candidates = {
        name: own
        for name, found in by_name.items()
        if (own := [leaf for leaf in _averaged(found, whole) if leaf not in counts])
    }
    terms = [
        *reading.sides,
        *(own for fact in reading.equations for own in (fact.pattern, fact.value)),
    ]
    random = _random_names(scope, item, terms, candidates) | reading.random
    if chosen := [leaf for name in sorted(random) for leaf in candidates.get(name, ())]:
        yield Random(*chosen)
    groups = [
        group
        for name in sorted(random)
        for group in scope.declarations.independent(name, item)
        if not scope.library.has_random_parameter(name, chain)
    ]
    for group in dict.fromkeys([*groups, *reading.independent]):
        members = [leaf for name in sorted(group & random) for leaf in candidates.get(name, ())]
        if len(members) > 1 or any(isinstance(leaf, sympy.IndexedBase) for leaf in members):
            yield Independent(*members)


def _averaged(found: list[Any], whole: sympy.Basic) -> list[sympy.Basic]:
    """The μ₀ of E[μ] + μ₀ is a parameter, but the Xᵢ of E[X] + E[Xᵢ] is random too."""
    inside = frozenset().union(*map(leaves, parts_like(whole, *MOMENT_NODES)))
    sequences = [leaf for leaf in found if isinstance(leaf, sympy.IndexedBase) and leaf in inside]
    indices = (part.indices for part in parts_like(whole, sympy.Indexed) if part.base in sequences)
    is_drawn = any(index != 0 for own in indices for index in own)
    return list(dict.fromkeys([*meant_by(found), *(sequences if is_drawn else ())]))


def _random_names(
    scope: Scope, item: Item, terms: list[Node], candidates: dict[str, list[Any]]
) -> set[str]:
    """Declared random, or else by convention: a capital, an estimate or noise."""
    declared = scope.declarations
    outside = frozenset().union(*map(outside_moments, terms))
    constants = {name for name in candidates if declared.has(name, "constant", item)}
    random = {_CHANCE.text}
    unclear: set[str] = set()
    nodes = [node for term in terms for node in term.walk()]
    # What an average is minimised in is not averaged over.
    slopes = (node for node in nodes if node.kind == "derivative")
    constants.update(node[1].text for node in slopes if not kinds(node[0]).isdisjoint(MOMENTS))
    moments = [node for node in nodes if node.kind == "call" and node.text in MOMENTS]
    bodies = [names(part) for node in moments for part in node.children if part.kind != "label"]
    # The θ of E_θ[T(X)] is a parameter, for nothing in the brackets holds it.
    labels = {node.text for node in nodes if node.kind == "label"} & frozenset().union(*bodies)
    for name, found in candidates.items():
        is_estimated = rf"\hat{{{name}}}" in (own.partition("_")[0] for own in candidates)
        if labels & candidates.keys() and name in outside - labels:
            constants.add(name)  # An average over μ alone leaves the rest as it is.
        elif declared.has(name, "random", item):
            random.add(name)
        elif is_estimated and letter(name).startswith("\\") and letter(name) not in NOISE:
            constants.add(name)
        elif name not in constants and name not in outside and name not in scope.vocabulary.indices:
            is_scalar = not isinstance(found[0], matrices.MatrixSymbol)
            is_estimate = name.startswith((r"\hat", r"\bar"))
            usual = (is_capital(name) and is_scalar) or letter(name) in NOISE or is_estimate
            (random if usual else unclear).add(name)
    for averaged in bodies:
        # Nobody averages what has nothing random in it.
        if random.isdisjoint(averaged):
            latin = {name for name in averaged & unclear if letter(name) in "xyz"}
            capitals = {name for name in averaged - constants if is_capital(name)}
            estimates = {
                name
                for name in averaged - constants
                if has_hat(name)
                or name.startswith(r"\bar")
                or declared.has(name, "statistic", item)
            }
            random |= latin or averaged & unclear or capitals or estimates
    return random
