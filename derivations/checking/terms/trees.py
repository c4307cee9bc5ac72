"""Terms: trees in which every product, application and scope has been settled.

| Kind | Text | Children |
|---|---|---|
| `number`, `symbol`, `constant` | digits or a name | |
| `element` | the sequence | indices |
| `sum` | | `term`s, each with its sign as text and one child |
| `product`, `quotient`, `power`, `transpose`, `bars`, `norm`, `entry` | | operands |
| `call`, `function` | a known or an unknown function | arguments; a moment's `given` and `label` |
| `density` | the law | two `variables`: of, given |
| `variable` | its name | its value; for an event, a condition |
| `given`, `label` | a label's spelling | `variable`s; the letters that a domain moves with |
| `relation`, `logic` | the sign; and, or, not | operands |
| `set` | its spelling | the letters that it moves with |
| `indicator` | | a `relation` or `logic` |
| `ranged` | sum, prod or int | body, variable, lower, upper |
| `total` | the space | body, variable |
| `at`, `limit` | a limit's side | body, variable, point |
| `extremum` | min, max, argmin or argmax | body, variable, a domain's `label` if any |
| `span` | row, if it is one | body, index, first, last: the list `x₁, …, xₙ` |
| `order` | O or o | the gauge |
| `derivative` | down, if each entry of the body has a column | body, variable |
| `slice` | row or column | matrix, index |
| `block`, `cases` | | `row`s |
| `identity`, `ones` | | sizes |
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import is_

from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import components_name, letter

IDENTITIES = frozenset(["I", r"\mathbf{I}", r"\mathrm{I}"])
BINDERS = frozenset(["ranged", "total", "at", "limit", "extremum", "span"])
# Kinds of which the kernel is not told all, so that a counterexample with them shows little.
UNMODELLED = frozenset(["extremum", "span", "set", "logic", "given", "event", "outcome"])
NAMED = frozenset(["symbol", "element", "function"])
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan")
ELEMENTARY = ("exp", "log", *_CIRCULAR, "sinh", "cosh", "tanh", "coth")
ARITHMETIC = frozenset(["number", "symbol", "sum", "term", "product", "quotient", "power"])
NAMES_OF_VALUES = ("symbol", "element")
MOMENTS = frozenset(["E", "Var", "Cov"])
ZERO, ONE = Node("number", "0"), Node("number", "1")
INFINITY = Node("constant", "oo")
# What `+ const.` stands for.
ANY_CONSTANT = Node("constant", "const")
# The dots that end a series.
ELLIPSIS = Node("constant", "dots")


def symbol(name: str) -> Node:
    return Node("symbol", name)


def call(name: str, *arguments: Node) -> Node:
    return spanning("call", name, *arguments)


def added(*terms: tuple[str, Node]) -> Node:
    return spanning("sum", "", *(spanning("term", sign, term) for sign, term in terms))


def multiplied(factors: Iterable[Node]) -> Node:
    flat: list[Node] = []
    for factor in factors:
        flat += factor.children if factor.kind == "product" else (factor,)
    return ONE if not flat else flat[0] if len(flat) == 1 else spanning("product", "", *flat)


def factors_of(term: Node) -> tuple[Node, ...]:
    return term.children if term.kind == "product" else (term,)


MINUS_ONE = added(("-", ONE))


def rebuilt(term: Node, children: Iterable[Node]) -> Node:
    children = tuple(children)
    if len(children) == len(term.children) and all(map(is_, children, term.children)):
        return term
    if term.kind == "product":
        return multiplied(children)
    return Node(term.kind, term.text, children, term.start, term.end)


def density_name(term: Node) -> str:
    of, given = (",".join(sorted(own.text for own in part.children)) for part in term.children)
    return f"{term.text}({of}|{given})" if given else f"{term.text}({of})"


def names(term: Node) -> frozenset[str]:
    """The free symbols, sequences, unknown functions and abstract densities."""
    if term.names is None:
        term.names = _names(term)
    return term.names


def _names(term: Node) -> frozenset[str]:
    if term.kind in BINDERS:
        return (names(term[0]) - {term[1].text}).union(*map(names, term.children[2:]))
    own = [term.text] if term.kind in NAMED else []
    if term.kind == "density":
        own = [density_name(term)]
    return _united(tuple(own), *map(names, term.children))


@lru_cache(maxsize=8192)
def _united(own: tuple[str, ...], *others: frozenset[str]) -> frozenset[str]:
    """Most nodes then share their set with many others."""
    return frozenset(own).union(*others)


def quantities(term: Node) -> frozenset[str]:
    """The names of a term, less identity matrices and what only gives their size."""
    if "identity" not in kinds(term):
        return names(term) if IDENTITIES.isdisjoint(names(term)) else names(term) - IDENTITIES
    if term.kind == "identity":
        return frozenset()
    own = names(term).difference(*map(names, term.children))
    return own.union(*map(quantities, term.children)) & names(term)


@lru_cache(maxsize=256)
def letters_in(term: Node) -> frozenset[str]:
    """The names of a term that are neither functions nor densities."""
    return names(term) & {node.text for node in term.walk() if node.kind in ("symbol", "element")}


def kinds(term: Node) -> frozenset[str]:
    """The kinds of node in a term, and the known functions and operators that it uses."""
    if term.kinds is None:
        term.kinds = _kinds(term)
    return term.kinds


def _kinds(term: Node) -> frozenset[str]:
    own = [term.kind, term.text] if term.kind in ("call", "ranged") and term.text != "sum" else []
    if term.kind == "variable" and term[0].kind in ("relation", "logic"):
        own = [term.kind, "event"]
    if term.kind == "relation" and term.text == "=" and term[0].kind == "element":
        # The few values that `yᵢ = −1` picks from are mostly given in words.
        own = [term.kind] if names(term[1]) else [term.kind, "outcome"]
    return _united(tuple(own or [term.kind]), *map(kinds, term.children))


def free_elements(term: Node) -> set[Node]:
    """Elements such as x₁ and xₜ₋₁, whose indices nothing runs over."""
    return {own for own in term.walk() if own.kind == "element" and names(own) <= names(term)}


def outside_moments(term: Node) -> frozenset[str]:
    if kinds(term).isdisjoint(MOMENTS):
        return names(term)
    if term.kind == "call" and term.text in MOMENTS:
        return frozenset()
    return frozenset().union(*map(outside_moments, term.children))


def substituted(
    term: Node, values: Mapping[str, Node], lists: Mapping[str, Node] | None = None
) -> Node:
    """Replace free symbols, renaming any bound variable that would capture one.

    `lists` gives the vectors whose components replace the elements of a sequence.
    """
    lists = lists or {}
    if names(term).isdisjoint(values) and names(term).isdisjoint(lists):
        return term
    if term.kind == "symbol":
        return values.get(term.text, term)
    if term.kind in BINDERS:
        variable = term[1]
        inner = {name: value for name, value in values.items() if name != variable.text}
        incoming = [own for name, own in (*inner.items(), *lists.items()) if name in names(term[0])]
        if any(variable.text in names(own) for own in incoming):
            taken = names(term[0]).union(*map(names, incoming))
            while variable.text in taken:
                variable = symbol(variable.text + "'")
            inner[term[1].text] = variable
        rest = (substituted(child, values, lists) for child in term.children[2:])
        return rebuilt(term, [substituted(term[0], inner, lists), variable, *rest])
    if term.kind == "derivative" and term[1].kind == "symbol" and term[1].text in values:
        others = {name: value for name, value in values.items() if name != term[1].text}
        if values[term[1].text] == term[1]:
            return substituted(term, others, lists)
        return spanning("at", "", substituted(term, others, lists), term[1], values[term[1].text])
    children = [substituted(child, values, lists) for child in term.children]
    if term.kind == "element" and term.text in lists:
        return _component(lists[term.text], children)
    return rebuilt(term, children)


def replaced(term: Node, old: Node, new: Node) -> Node:
    """With every free occurrence of one term replaced. `new` must hold no bound letter."""
    if term == old:
        return term.become(new.kind, new.text, *new.children)
    if old.key not in term.key:
        return term
    kept = 2 if term.kind in BINDERS and term[1].text in names(old) else 0
    rest = (replaced(child, old, new) for child in term.children[kept:])
    return rebuilt(term, [*term.children[:kept], *rest])


def may_be_label(term: Node) -> bool:
    """By convention a y may be the label of a class, and so ±1."""
    return term.kind in NAMES_OF_VALUES and letter(term.text) == "y"


def has_components(term: Node) -> bool:
    if term.kind in ("sum", "term"):
        return all(map(has_components, term.children))
    return term.kind in ("symbol", "element") or not names(term)


def _component(vector: Node, indices: Sequence[Node]) -> Node:
    if not names(vector):  # a number stands for every component
        return vector
    if vector.kind in ("sum", "term"):
        return rebuilt(vector, (_component(part, indices) for part in vector.children))
    return vector.become("element", components_name(vector.text), *vector.children, *indices)


def depth(term: Node) -> int:
    level, count = [term], 0
    while level:
        level, count = [child for node in level for child in node.children], count + 1
    return count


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
