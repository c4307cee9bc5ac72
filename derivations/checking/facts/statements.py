"""The facts that one chain states."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from derivations.checking.facts.chains import EQUALS, Chain, applied_to, density_in, exponential
from derivations.checking.facts.fact import Fact, is_name, name_of, root
from derivations.checking.language import prose
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation import densities
from derivations.checking.terms.names import components_name, letter
from derivations.checking.terms.trees import MINUS_ONE, kinds, names, symbol

# Only the root of these squares is known to be the positive one.
_SPREADS = (r"\sigma", "s", "S", r"\tau")


def facts_of(chain: Chain, restricted: frozenset[str], counts: frozenset[str]) -> Iterator[Fact]:
    """The most useful first: a chain says above all that its head equals its end.

    An index stands for any index, unless a condition restricts it or it is one of the `counts`.
    """
    fixed = restricted | counts
    yield from _loose(chain)
    for terms in _equal_runs(chain):
        forward = [(terms[0], terms[-1]), (terms[0], terms[1])]
        forward += [pair for pair in pairwise(terms) if is_name(pair[0])]
        forward += [(terms[0], term) for term in terms[2:-1][-2:]]
        for left, right in dict.fromkeys(forward):
            if left != right and names(left):
                yield from _oriented(left, right, chain, fixed)
        backward = [(terms[-1], terms[0]), (terms[-1], terms[-2])]
        backward += [(after, before) for before, after in pairwise(terms) if is_name(after)]
        for left, right in dict.fromkeys(backward):
            if left != right and names(left):
                yield Fact(left, right, chain, _indices(left) - fixed, is_reversed=True)
    yield from _moments(chain, fixed)


def _equal_runs(chain: Chain) -> list[list[Node]]:
    runs: list[list[Node]] = [[]]
    for token, row in zip((None, *chain.relations), chain.rows, strict=True):
        if (token and token.text not in EQUALS) or row.has_constant:
            runs.append([])
        if row.term and not row.has_constant:
            runs[-1].append(row.term)
    if chain.continues and chain.head and runs[0] and density_in(chain.head) is None:
        runs[0].insert(0, chain.head)
    return [run for run in runs if len(run) > 1]


def _moments(chain: Chain, fixed: frozenset[str]) -> Iterator[Fact]:
    """The mean and the variance that `X ~ N(μ, σ²)` gives."""
    head = chain.head
    if not (
        head
        and head.kind in ("symbol", "element")
        and chain.relations[:1]
        and chain.relations[0].text == r"\sim"
    ):
        return
    law = applied_to(head, chain.rows[1].term)
    family = densities.family_of(law.text) if law else None
    if law and family and family.name == "Normal" and len(law.children) == 3:
        for moment, value in zip(("E", "Var"), law.children[1:], strict=True):
            yield from _oriented(spanning("call", moment, head), value, chain, fixed)


def _loose(chain: Chain) -> Iterator[Fact]:
    density, last = density_in(chain.head), chain.rows[-1].term
    relations = {token.text for token in chain.relations}
    is_loose = r"\propto" in relations or any(row.has_constant for row in chain.rows)
    if not (density and last and is_loose and relations <= {*EQUALS, r"\propto"}):
        return
    if density is chain.head:
        yield Fact(density, last, chain, is_loose=True)
    elif r"\propto" not in relations:
        yield Fact(density, exponential(last), chain, is_loose=True)


def _oriented(left: Node, right: Node, chain: Chain, fixed: frozenset[str]) -> Iterator[Fact]:
    if (left.kind, left.text) == ("call", "log") and is_name(left[0]):
        left, right = left[0], exponential(right)
    elif left.kind == "power" and _has_one_root(left) and name_of(left[0]) not in names(right):
        yield Fact(left, right, chain, _parameters(left[0], right, fixed))
        left, right = left[0], root(right, left[1])
    parameters = _parameters(left, right, fixed)
    if left.kind == "element" and _is_about_one(chain, right):
        parameters = frozenset()
    yield Fact(left, right, chain, parameters)
    is_upright = (
        left.kind == "function" and left.text.startswith(r"{\mathrm") and "|" not in left.text
    )
    if is_upright and parameters and all(own.kind == "symbol" for own in left.children):
        yield Fact(symbol(left.text[1:-1]), right, chain)
    if left.kind == "density" and (right.kind, right.text) == ("ranged", "prod"):
        yield from _one_observation(left, right, chain)


def _has_one_root(power: Node) -> bool:
    base, exponent = power.children
    if not is_name(base) or base.kind == "density" or names(exponent):
        return False
    return exponent == MINUS_ONE or letter(base.text) in _SPREADS


def _is_about_one(chain: Chain, value: Node) -> bool:
    """An inline `tⱼ = 1` speaks of one j, unless the words around it say "all"."""
    item = chain.item
    words = item.sentence + prose.SENTENCE_END.split(item.after)[0]
    is_alone = not item.is_display and not item.is_directive and len(item.formula.statements) == 1
    return is_alone and not names(value) and not prose.FOR_ALL.search(words)


def _indices(pattern: Node) -> frozenset[str]:
    elements = (node for node in pattern.walk() if node.kind == "element")
    return names(pattern) & {own.text for node in elements for own in node.children}


def _parameters(pattern: Node, value: Node, fixed: frozenset[str]) -> frozenset[str]:
    """Free indices stand for any index, and a function's arguments for any value."""
    if pattern.kind not in ("function", "density"):
        return _indices(pattern) - fixed
    given = list(pattern.children)
    if pattern.kind == "density":
        given = [own[0] for part in given for own in part.children]
    bases = [own[0] if own.kind == "power" else own for own in given]
    letters = {own.text for own in bases if own.kind == "symbol"}
    used = {own for own in letters if {own, components_name(own)} & names(value)}
    return (_indices(pattern) - fixed) | (letters if "|" in pattern.text and used else used)


def _one_observation(joint: Node, product: Node, chain: Chain) -> Iterator[Fact]:
    """If p(D | θ) = ∏ f(xₙ), then p(xₙ | θ) = f(xₙ)."""
    body, index = product[0], product[1]
    elements = {
        node for node in body.walk() if node.kind == "element" and node.children == (index,)
    }
    if len(elements) == 1 and "density" not in kinds(body):
        (element,) = elements
        variable = Node("variable", f"{element.text}_{{{index.text}}}", (element,))
        single = Node("density", joint.text, (Node("variables", "", (variable,)), joint[1]))
        yield Fact(single, body, chain, frozenset([index.text]))
