"""What the checks of results have in common."""

from __future__ import annotations

from dataclasses import replace

import sympy

from derivations.checking.facts.items import Item
from derivations.checking.latex.tree import Node
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.hypotheses import name_of_leaf
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import ZERO
from derivations.kernel.claim import Unsupported
from derivations.kernel.decide import difference
from derivations.kernel.trees import leaves


def resting_on(justification: Justification, unfolded: Reading) -> Justification:
    """For a claim that was made from the sides of `unfolded`: it rests on the facts used there."""
    reading = justification.reading
    facts = tuple(dict.fromkeys((*unfolded.facts, *reading.facts)))
    return replace(
        justification,
        reading=replace(reading, facts=facts, known=reading.sides),
        rewritings=(*unfolded.rewritings(), *justification.rewritings),
    )


def accepted(claims: Claims, reading: Reading) -> Justification | None:
    """A reading that fails at a point is not decided. Raises `Unsupported`."""
    found = claims.decide(reading) if claims.screen(reading) is not False else None
    return found if found and found.outcome.accepted else None


def hesitation(item: Item) -> str:
    """Why a formula may be false on purpose, or not meant in ordinary arithmetic."""
    if item.is_claimed:
        return ""
    if cue := item.cue("denial", "sentence", "rest"):
        return f"the text itself doubts it (“{cue.words}”)"
    if cue := item.cue("other-algebra", "paragraph"):
        return f"it may hold in another algebra (“{cue.words}”)"
    return ""


def names_in(expression: sympy.Basic) -> frozenset[str]:
    return frozenset(map(name_of_leaf, leaves(expression)))


def adopted(claims: Claims, reading: Reading, value: sympy.Expr) -> Node:
    """A term for what the kernel has worked out."""
    return claims.lowering(reading).adopt(value, names_in(value))


def closed_form(claims: Claims, reading: Reading, term: Node) -> sympy.Expr:
    """A term in the kernel's normal form. Raises `Unsupported`."""
    value = difference(claims.build(Reading(term, ZERO, others=reading.others)).narrowed)
    if value is None:
        raise Unsupported("a term that has no normal form")
    return value
