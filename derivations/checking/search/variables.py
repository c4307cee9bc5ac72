"""Which variables `const.` and `∝` refer to."""

from __future__ import annotations

from derivations.checking.facts.chains import Chain, density_in
from derivations.checking.facts.scope import Scope
from derivations.checking.language import prose
from derivations.checking.latex.tree import Node
from derivations.checking.search.dependence import is_function_of
from derivations.checking.terms.names import components_name, letter
from derivations.checking.terms.trees import kinds, letters_in, names

_DATA = ("x", "y", "D", "X", "Y", "k", "t")


def varying_choices(scope: Scope, chain: Chain) -> list[frozenset[str]]:
    """The likeliest first. None at all if the document gives no hint."""
    terms = [row.term for row in chain.rows if row.term]
    written = frozenset().union(*(letters_in(own) for own in terms if own is not chain.head))
    return [
        frozenset().union(*(_tied(scope, chain, name, written) for name in own))
        for own in _hinted(scope, chain, terms)
    ]


def _hinted(scope: Scope, chain: Chain, terms: list[Node]) -> list[frozenset[str]]:
    present = frozenset().union(*map(names, terms))
    head, item = chain.head, chain.item
    stated = scope.declarations.varying.until("", item.reach)
    said = [found for source, found in stated if found & present and source.section == item.section]
    is_near = bool(said) and stated[0][0].displays_before >= item.displays_before
    if density := density_in(head):
        of, given = map(_free, density.children)
        return said if is_near and said[0] <= of | given else _of_density(chain, of, given)
    inner = head[0] if head and (head.kind, head.text) == ("call", "log") else head
    if is_near or not (inner and inner.kind == "function"):
        # A later sentence that names another letter may have turned to that.
        return said if is_near or prose.FORMULA not in item.sentence else []
    arguments = inner.children[:1] if "|" in inner.text else inner.children
    return [frozenset().union(*map(names, arguments))]


def _of_density(chain: Chain, of: frozenset[str], given: frozenset[str]) -> list[frozenset[str]]:
    """A likelihood is a function of its parameters, not of the data."""
    if not all(letter(name) in _DATA for name in of) or all(
        letter(name) in _DATA for name in given
    ):
        return [of]
    parameters = [given, *(frozenset([name]) for name in sorted(given) if len(given) > 1)]
    if prose.LIKELIHOOD.search(chain.item.sentence) or all(letter(name) == "D" for name in of):
        return parameters
    return [of, *parameters] if chain.relations[0].text == r"\propto" else [of]


def _tied(scope: Scope, chain: Chain, name: str, written: frozenset[str]) -> frozenset[str]:
    """A variable, with its Z_θ, the σ of λ = 1/σ², and the β₀ and β₁ of a β that is not written."""
    found = {name, *(own for own in written if is_function_of(own, name))}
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


def _free(variables: Node) -> frozenset[str]:
    values = [own[0] for own in variables.children]
    return frozenset(
        name for own in values for name in ([own.text] if own.kind == "element" else names(own))
    )
