"""A function that is written without its arguments, and a name that is written with some."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact, Role, indices_of
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import kinds, names, symbol

_PLAIN = {"symbol", "power", "number"}

Definitions = Callable[[str], list[Fact]]


def short_forms(name: str, chain: Chain, definitions: Definitions, first_use: Chain) -> list[Fact]:
    """For a name with no definition: ℓ where ℓ(μ) is defined, and J(θ) where J is.

    `first_use` is the first chain whose rows hold the name.
    """
    is_function = name.startswith("{") and name.endswith("}")
    if is_function:
        return list(_with_arguments(name, chain, definitions(name[1:-1])))
    # An m that stood alone before m(x) was defined is a quantity of its own.
    facts = definitions(f"{{{name}}}")
    return list(
        _without_arguments(
            name, [fact for fact in facts if fact.chain and fact.chain.order < first_use.order]
        )
    )


def _without_arguments(name: str, facts: list[Fact]) -> Iterator[Fact]:
    for fact in facts:
        arguments = fact.pattern.children
        is_plain = all(len(names(part)) == 1 and kinds(part) <= _PLAIN for part in arguments)
        if fact.role is not Role.DEFINED or fact.conditions or not is_plain:
            continue
        # A function's indices stand after its arguments.
        indices = tuple(part for part in arguments[1:] if part.text in indices_of(fact.value))
        short = Node("element", name, indices) if indices else symbol(name)
        yield replace(fact, pattern=short, parameters=frozenset(part.text for part in indices))


def _with_arguments(name: str, chain: Chain, facts: list[Fact]) -> Iterator[Fact]:
    terms = (row.term for row in chain.rows if row.term and name in names(row.term))
    uses = {node: None for term in terms for node in term.walk() if node.text == name}
    for fact in facts:
        for use in uses if fact.pattern.kind == "symbol" and fact.role is Role.DEFINED else ():
            if all(
                part.kind == "symbol" and part.text in names(fact.value) for part in use.children
            ):
                yield replace(fact, pattern=use)
