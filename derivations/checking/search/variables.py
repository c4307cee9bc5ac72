"""Which variables `const.` and `∝` refer to."""

from __future__ import annotations

from dataclasses import dataclass, replace

from derivations.checking.facts.chains import Chain, around_bar, density_in, unscaled
from derivations.checking.facts.scope import Scope
from derivations.checking.language.cues import FORMULA
from derivations.checking.latex.tree import Node
from derivations.checking.search.dependence import is_function_of
from derivations.checking.terms.names import components_name, letter
from derivations.checking.terms.trees import kinds, letters_in, names

_DATA = ("x", "y", "D", "X", "Y", "k", "t")


@dataclass(frozen=True)
class Choice:
    variables: frozenset[str]
    # Whether the text speaks against it, so that it may excuse a step but not prove one.
    is_unlikely: bool = False
    # Whether the text gives no hint, so that a failure shows little.
    is_guess: bool = False


def varying_choices(scope: Scope, chain: Chain) -> list[Choice]:
    """The likeliest first. With no hint, a constant is free of every letter that is left."""
    terms = [row.term for row in chain.rows if row.term]
    written = frozenset().union(*(letters_in(term) for term in terms if term is not chain.head))
    if not (hinted := _hinted(scope, chain, terms)):
        left = letters_in(terms[-1]) if terms else frozenset()
        return [Choice(left, is_guess=True)] if left else []
    # Data that "depend on θ" do not move with it in p(θ | D).
    parts = around_bar(density) if (density := density_in(unscaled(chain.head))) else None
    written -= _free(parts[1]) - hinted[0].variables if parts else frozenset()
    return [
        replace(
            choice,
            variables=frozenset().union(
                *(_tied(scope, chain, name, written) for name in choice.variables)
            ),
        )
        for choice in hinted
    ]


def _hinted(scope: Scope, chain: Chain, terms: list[Node]) -> list[Choice]:
    present = frozenset().union(*map(names, terms))
    head, item = unscaled(chain.head), chain.item
    stated = scope.declarations.varying.until("", item)
    said = [Choice(found) for _, found in stated if found & present]
    is_near = bool(said) and stated[0][0].displays_before >= item.displays_before
    inner = head[0] if head and (head.kind, head.text) == ("call", "log") else head
    if inner and (parts := around_bar(inner)):
        of, given = map(_free, parts)
        if is_near and said[0].variables <= of | given:
            return said
        earlier = [replace(own, is_unlikely=True) for own in said if own.variables < of]
        return [*_of_density(scope, chain, of, given), *earlier]
    if is_near or not (inner and inner.kind == "function"):
        # A later sentence that names another letter may have turned to that.
        return said if is_near or FORMULA not in item.sentence else []
    return [Choice(frozenset().union(*map(names, inner.children)))]


def _of_density(
    scope: Scope, chain: Chain, of: frozenset[str], given: frozenset[str]
) -> list[Choice]:
    """A likelihood is a function of its parameters, not of the data."""
    is_named = given and chain.item.cue("likelihood")
    are_data = [all(letter(name) in _DATA for name in own) for own in (of, given)]
    if are_data != [True, False]:
        is_open = is_named and all(are_data)
        return [Choice(of), *([Choice(given, is_unlikely=True)] if is_open else [])]
    unknown = {name for name in given if scope.declarations.has(name, "unknown", chain.item)}
    singles = (
        Choice(frozenset([name]), bool(unknown - {name}))
        for name in sorted(given)
        if len(given) > 1
    )
    parameters = [Choice(given), *singles]
    if is_named or all(letter(name) == "D" for name in of):
        return parameters
    if chain.item.cue("likelihood", "nearby"):
        return [*parameters, Choice(of, is_unlikely=True)]
    return [Choice(of), *parameters] if chain.relations[0].text == r"\propto" else [Choice(of)]


def _tied(scope: Scope, chain: Chain, name: str, written: frozenset[str]) -> frozenset[str]:
    """A variable, with its Z_θ, the σ of λ = 1/σ², and the β₀ and β₁ of a β that is not written."""
    found = {name} | {
        other
        for other in written
        if is_function_of(other, name) or name in scope.declarations.moves_with(other, chain.item)
    }
    if name in scope.vocabulary.sequences or "_" in name:
        found |= {rf"\bar{{{letter(name)}}}"} & written
    for fact in scope.equations.definitions(name, chain)[:1]:
        if (
            fact.pattern.kind == "symbol"
            and len(names(fact.value)) == 1
            and "function" not in kinds(fact.value)
        ):
            found |= names(fact.value) & written
    if written.isdisjoint([name, components_name(name)]) and "_" not in name:
        stems = {letter(name), letter(name).lower()}
        found |= {own for own in written if own.partition("_")[0] in stems}
    return frozenset(found)


def _free(values: list[Node]) -> frozenset[str]:
    """Neither the index of xᵢ nor the count of x₁, …, xₙ varies."""
    members = (own[0] if own.kind == "span" else own for own in values)
    return frozenset(
        name for own in members for name in ([own.text] if own.kind == "element" else names(own))
    )
