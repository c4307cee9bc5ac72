"""Terms: trees in which every product, application and scope has been settled.

| Kind | Text | Children |
|---|---|---|
| `number`, `symbol`, `constant` | digits or a name | |
| `element` | the sequence | indices |
| `sum` | | `term`s, each with its sign as text and one child |
| `product`, `quotient`, `power`, `transpose`, `bars`, `norm`, `entry` | | operands |
| `call`, `function` | a known or an unknown function | arguments |
| `density` | the law | two `variables`: of, given; a `variable` has its name and its value |
| `ranged` | sum, prod or int | body, variable, lower, upper |
| `total` | the space | body, variable |
| `at`, `limit` | a limit's side | body, variable, point |
| `derivative` | | body, variable |
| `block`, `cases` | | `row`s |
| `identity`, `ones` | | sizes |
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from derivations.latex.tree import Node, spanning

BINDERS = frozenset(["ranged", "total", "at", "limit"])
NAMED = frozenset(["symbol", "element", "function"])
MOMENTS = frozenset(["E", "Var", "Cov"])
ZERO, ONE = Node("number", "0"), Node("number", "1")
# What `+ const.` stands for.
ANY_CONSTANT = Node("constant", "const")


def symbol(name: str) -> Node:
    return Node("symbol", name)


def call(name: str, *arguments: Node) -> Node:
    return spanning("call", name, *arguments)


def added(*terms: tuple[str, Node]) -> Node:
    return spanning("sum", "", *(spanning("term", sign, term) for sign, term in terms))


def multiplied(factors: Iterable[Node]) -> Node:
    flat = [part for factor in factors for part in factors_of(factor)]
    return ONE if not flat else flat[0] if len(flat) == 1 else spanning("product", "", *flat)


def factors_of(term: Node) -> tuple[Node, ...]:
    return term.children if term.kind == "product" else (term,)


MINUS_ONE = added(("-", ONE))


def rebuilt(term: Node, children: Iterable[Node]) -> Node:
    children = tuple(children)
    if all(new is old for new, old in zip(children, term.children, strict=True)):
        return term
    return (
        multiplied(children)
        if term.kind == "product"
        else term.become(term.kind, term.text, *children)
    )


def density_name(term: Node) -> str:
    of, given = (",".join(sorted(own.text for own in part.children)) for part in term.children)
    return f"{term.text}({of}|{given})" if given else f"{term.text}({of})"


@lru_cache(maxsize=65536)
def names(term: Node) -> frozenset[str]:
    """The free symbols, sequences, unknown functions and abstract densities."""
    if term.kind in BINDERS:
        return (names(term[0]) - {term[1].text}).union(*map(names, term.children[2:]))
    own = [term.text] if term.kind in NAMED else []
    if term.kind == "density":
        own = [density_name(term)]
    return frozenset(own).union(*map(names, term.children))


@lru_cache(maxsize=65536)
def kinds(term: Node) -> frozenset[str]:
    """The kinds of node in a term, and the known functions and operators that it uses."""
    own = [term.kind, term.text] if term.kind in ("call", "ranged") and term.text != "sum" else []
    return frozenset(own or [term.kind]).union(*map(kinds, term.children))


def outside_moments(term: Node) -> frozenset[str]:
    if kinds(term).isdisjoint(MOMENTS):
        return names(term)
    if term.kind == "call" and term.text in MOMENTS:
        return frozenset()
    return frozenset().union(*map(outside_moments, term.children))


def substituted(term: Node, values: Mapping[str, Node]) -> Node:
    """Replace free symbols, renaming any bound variable that would capture one."""
    if names(term).isdisjoint(values):
        return term
    if term.kind == "symbol":
        return values[term.text]
    if term.kind in BINDERS:
        variable = term[1]
        inner = {name: value for name, value in values.items() if name != variable.text}
        taken = names(term[0]).union(*map(names, inner.values()))
        if any(variable.text in names(inner[name]) for name in names(term[0]) if name in inner):
            while variable.text in taken:
                variable = symbol(variable.text + "'")
            inner[term[1].text] = variable
        rest = (substituted(child, values) for child in term.children[2:])
        return rebuilt(term, [substituted(term[0], inner), variable, *rest])
    if term.kind == "derivative" and term[1].kind == "symbol" and term[1].text in values:
        others = {name: value for name, value in values.items() if name != term[1].text}
        if values[term[1].text] == term[1]:
            return substituted(term, others)
        return spanning("at", "", substituted(term, others), term[1], values[term[1].text])
    return rebuilt(term, (substituted(child, values) for child in term.children))


def without_constant(term: Node) -> tuple[Node, bool]:
    """A side without its `+ const.`, and whether it had one."""
    if term == ANY_CONSTANT:
        return term.become("number", "0"), True
    if term.kind != "sum" or all(part[0] != ANY_CONSTANT for part in term.children):
        return term, False
    kept = [part for part in term.children if part[0] != ANY_CONSTANT]
    if len(kept) == 1 and kept[0].text == "+":
        return kept[0][0], True
    return spanning("sum", "", *kept) if kept else ZERO, True


def size(term: Node) -> int:
    return term.key.count(":")
