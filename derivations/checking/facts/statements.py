"""The facts that one chain states, each with its role."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from derivations.checking.facts.chains import EQUALS, Chain, density_in, exponential
from derivations.checking.facts.fact import Fact, Role, indices_of, is_name, name_of, named
from derivations.checking.facts.instances import root
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import components_name, letter
from derivations.checking.terms.trees import (
    MINUS_ONE,
    NAMES_OF_VALUES,
    added,
    kinds,
    multiplied,
    names,
    quantities,
    rebuilt,
    replaced,
    substituted,
    symbol,
)

# Only the root of these squares is known to be the positive one.
_SPREADS = (r"\sigma", "s", "S", r"\tau")
_POINTS = ("_{0}", "_{*}", "^{*}")


def role_of(chain: Chain) -> Role:
    item, signs = chain.item, {token.text for token in chain.relations}
    last = chain.rows[-1].term
    if signs & {":=", "=:"} and not (last and named(chain.head) and not quantities(last)):
        return Role.DEFINED
    if named(chain.head):
        is_value = last is not None and not quantities(last) and r"\propto" not in signs
        return Role.ASSUMED if is_value and not chain.rows[-1].has_constant else Role.DEFINED
    if not item.is_display or item.is_premise:
        return Role.ASSUMED
    return Role.IMPOSED if len(chain.rows) == 2 and item.cue("imposing") else Role.ASSERTED


def facts_of(chain: Chain, fixed: frozenset[str]) -> Iterator[Fact]:
    """The most useful first: a chain says above all that its head equals its end.

    An index stands for any index, unless it is `fixed`.
    """
    role, item = role_of(chain), chain.item
    for fact in _equations(chain, fixed):
        ends = {fact.pattern, fact.value}
        is_about_head = fact.is_definition or chain.head in ends
        if role is Role.DEFINED and not is_about_head:
            yield replace(fact, role=Role.ASSERTED, reach=item.derived)
        elif role is Role.DEFINED:
            yield replace(fact, reach=item.derived if _is_solved_for(chain) else item.defined)
        elif role is Role.ASSUMED and fact.is_definition and quantities(fact.value):
            yield replace(fact, reach=item.supposed)
        else:
            is_derived = role is Role.ASSERTED
            yield replace(fact, role=role, reach=item.derived if is_derived else item.supposed)


def _is_solved_for(chain: Chain) -> bool:
    """The θ of `m(1 − θ) = nθ ⇒ θ = …` is a variable again in the next section."""
    trees = (side.tree for own in chain.statements_before for side in own.sides if side.tree)
    head = chain.rows[0].side.tree
    return chain.has_arrow and any(head != tree and head in set(tree.walk()) for tree in trees)


def _equations(chain: Chain, fixed: frozenset[str]) -> Iterator[Fact]:
    yield from _loose(chain)
    for token, (left, right) in zip(chain.relations, pairwise(chain.rows), strict=True):
        if token.text == "=:" and left.term and right.term and named(right.term):
            yield from _oriented(right.term, left.term, chain, fixed)
    for terms in _equal_runs(chain):
        forward = [(terms[0], terms[-1]), (terms[0], terms[1])]
        forward += [pair for pair in pairwise(terms) if is_name(pair[0])]
        forward += [(terms[0], term) for term in terms[2:-1][-2:]]
        forward += [
            (one[0], other[0])
            for one, other in pairwise(terms)
            if one.kind == other.kind == "quotient" and one[1] == other[1] and is_name(one[0])
        ]
        for one, other in dict.fromkeys(forward):
            if one != other and names(one):
                yield from _oriented(one, other, chain, fixed)
        backward = [(terms[-1], terms[0]), (terms[-1], terms[-2])]
        backward += [(after, before) for before, after in pairwise(terms) if is_name(after)]
        for one, other in dict.fromkeys(backward):
            if one != other and names(one):
                yield Fact(one, other, chain, _general_indices(one, other, fixed), is_reversed=True)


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
        yield Fact(left, right, chain, _parameters(left[0], right, chain, fixed))
        left, right = left[0], root(right, left[1])
    elif left.kind == "transpose" and is_name(left[0]) and name_of(left[0]) not in names(right):
        yield from _oriented(left[0], Node("transpose", "", (right,)), chain, fixed)
    elif left.kind == "product" and _is_scaled_name(left, right, chain):
        solved = multiplied([Node("power", "", (left[0], MINUS_ONE)), right])
        yield from _oriented(left[1], solved, chain, fixed)
    if (shifted := _with_plain_index(left, right, fixed)) is not None:
        yield Fact(*shifted, chain, indices_of(shifted[0]))
    left, right = _with_plain_arguments(left, right)
    parameters = _parameters(left, right, chain, fixed)
    if left.kind == "element" and _is_about_one(chain, right):
        parameters = frozenset()
    yield Fact(left, right, chain, parameters)
    if left.kind == "density" and (right.kind, right.text) == ("ranged", "prod"):
        yield from _one_observation(left, right, chain)


def _is_scaled_name(product: Node, value: Node, chain: Chain) -> bool:
    """In the list `β = a + n, β m = …` the second formula defines m."""
    name = named(product[-1])
    if len(product.children) != 2 or name is None or name.kind not in NAMES_OF_VALUES:
        return False
    written = chain.rows[0].side.tree
    heads = (own.sides[0].tree for own in chain.item.formula.statements if own.relations)
    is_listed = product is chain.head and written and written[0] in heads
    return bool(is_listed) and name not in value.walk() and bool(names(value))


def _with_plain_arguments(left: Node, right: Node) -> tuple[Node, Node]:
    """A loss L(y, f(x)) = (y − f(x))² is defined for any prediction in the place of f(x)."""
    if left.kind != "function" or len(left.children) < 2:
        return left, right
    for at, argument in enumerate(left.children):
        if argument.kind == "function" and argument in right.walk():
            stand_in = symbol(rf"\mathrm{{argument}}_{{{at}}}")
            plain = replaced(left, argument, stand_in), replaced(right, argument, stand_in)
            if names(argument).isdisjoint(names(plain[0]) | names(plain[1])):
                return plain
    return left, right


def _with_plain_index(left: Node, right: Node, fixed: frozenset[str]) -> tuple[Node, Node] | None:
    """xₜ₊₁ = f(xₜ) as xₜ = f(xₜ₋₁), which fits any term of the sequence."""
    index = left[0] if left.kind == "element" and len(left.children) == 1 else left
    if index is left or [part.text for part in index.children] != ["+", "+"]:
        return None
    running, shift = (part[0] for part in index.children)
    if running.kind != "symbol" or running.text in fixed or shift.kind != "number":
        return None
    earlier = {running.text: added(("+", running), ("-", shift))}
    return (
        (rebuilt(left, [running]), substituted(right, earlier))
        if left.text in names(right)
        else None
    )


def _has_one_root(power: Node) -> bool:
    base, exponent = power.children
    if not is_name(base) or base.kind == "density" or names(exponent):
        return False
    return exponent == MINUS_ONE or letter(base.text) in _SPREADS


def _is_about_one(chain: Chain, value: Node) -> bool:
    """An inline `tⱼ = 1` speaks of one j, unless the words around it say "all"."""
    item = chain.item
    is_alone = not item.is_display and not item.is_directive and len(item.formula.statements) == 1
    return is_alone and not names(value) and not item.cue("for-all", "sentence", "rest")


def _general_indices(pattern: Node, value: Node, fixed: frozenset[str]) -> frozenset[str]:
    """E[εᵢεⱼ] = 0 speaks of i ≠ j, whether or not it says so."""
    indices = indices_of(pattern) - fixed
    elements = {node for node in pattern.walk() if node.kind == "element"}
    for one in elements:
        for other in elements:
            differing = (indices_of(one) ^ indices_of(other)) & indices
            if one.text == other.text and len(differing) > 1 and differing.isdisjoint(names(value)):
                indices -= differing
    return indices


def _parameters(pattern: Node, value: Node, chain: Chain, fixed: frozenset[str]) -> frozenset[str]:
    """Free indices stand for any index, and a function's arguments for any value."""
    indices = _general_indices(pattern, value, fixed)
    if pattern.kind not in ("function", "density"):
        return indices
    given = list(pattern.children)
    if pattern.kind == "density":
        given = [variable[0] for part in given for variable in part.children]
    bases = [argument[0] if argument.kind == "power" else argument for argument in given]
    letters = {base.text for base in bases if base.kind == "symbol"}
    if pattern.kind == "function" and "|" not in pattern.text and not _is_definition(chain):
        # f(x₀) and f(x̂) are values at one point.
        letters -= {name for name in letters if name.endswith(_POINTS) or name.startswith(r"\hat")}
    used = {name for name in letters if {name, components_name(name)} & names(value)}
    return indices | (letters if "|" in pattern.text and used else used)


def _is_definition(chain: Chain) -> bool:
    return chain.relations[0].text == ":=" or bool(chain.item.cue("defining", "clause"))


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
