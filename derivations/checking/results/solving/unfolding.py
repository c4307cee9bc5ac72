"""Putting definitions into a premise and a conclusion, until they speak of the same things."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.facts.fact import name_of
from derivations.checking.latex.tree import Node
from derivations.checking.results.solving.premises import Equation, plain_forms
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import ProofSearch
from derivations.checking.terms.trees import INFINITY, kinds, names, quantities, size

_MAX_DEPTH, _MAX_SIZE = 5, 200


def unfoldings(search: ProofSearch, premise: Equation, conclusion: Equation) -> list[Reading]:
    """The two gaps with their functions unfolded, as alike as they get, and in free letters."""
    reading = search.exposed(Reading(premise.gap, conclusion.gap))
    applied = {node.text for node in premise.gap.walk() if node.kind == "function"}
    first = search.exposed(search.unfolded(reading, applied - conclusion.names))
    # A solution that holds a name takes it to be fixed, though it may hide the unknown.
    if any(name_of(fact.pattern) in conclusion.names for fact in first.facts):
        return []
    if _distance(first)[1] > _MAX_SIZE or (first.facts and any(map(is_costly, first.sides))):
        return []
    reading = best = first
    for _ in range(_MAX_DEPTH):
        odd = {name for _, name in _unshared(reading)}
        wanted = _tied(search, reading, premise, conclusion, odd) if odd else []
        found = (search.unfolded(reading, [name]) for name in wanted)
        following = min((own for own in found if own is not reading), key=_distance, default=None)
        if following is None or _distance(following)[1] > _MAX_SIZE:
            break
        reading = following
        best = reading if _distance(reading)[0] < _distance(best)[0] else best
    # Beside the xᵢ, x̄ is not free to take any value.
    last = search.unfolded(best, _tied(search, best, premise, conclusion, set()))
    return list(dict.fromkeys([first, best, last]))


def _tied(
    search: ProofSearch, reading: Reading, premise: Equation, conclusion: Equation, odd: set[str]
) -> Iterator[str]:
    """The defined names that are `odd`, or whose formulas hold other names of the reading."""
    forms = plain_forms(conclusion.unknown.text)[:2] if conclusion.unknown else []
    for name in sorted(reading.names.difference(forms[:1])):
        facts = search.definitions(name)
        if not facts or any(fact.chain is premise.chain for fact in facts):
            continue
        if is_costly(facts[0].value):
            continue
        value = names(facts[0].value) - facts[0].parameters
        if name in odd or (value & reading.names and value.isdisjoint(forms)):
            yield name


def _distance(reading: Reading) -> tuple[int, int]:
    return len(_unshared(reading)), sum(map(size, reading.sides))


def _unshared(reading: Reading) -> set[tuple[str, str]]:
    return letters_of(reading.sides[0]) ^ letters_of(reading.sides[1])


def letters_of(term: Node) -> set[tuple[str, str]]:
    """N and Nₖ are told apart."""
    return {(node.kind, node.text) for node in term.walk() if node.text in quantities(term)}


def is_costly(term: Node) -> bool:
    """Whether its values take an integral or a series."""
    return "int" in kinds(term) or INFINITY in term.walk()
