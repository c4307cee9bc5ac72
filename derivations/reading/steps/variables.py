"""Which variables `const.` and `∝` refer to."""

from __future__ import annotations

from derivations.latex.tree import Node
from derivations.reading.context.chains import Chain, density_in
from derivations.reading.context.scope import Scope
from derivations.reading.notation.terms import names
from derivations.reading.notation.vocabulary import letter

_DATA = ("x", "y", "D", "X", "Y", "k", "t")


def varying_choices(scope: Scope, chain: Chain) -> list[frozenset[str]]:
    """The likeliest first. None at all if the document gives no hint."""
    present = frozenset().union(*(names(row.term) for row in chain.rows if row.term))
    head, item = chain.head, chain.item
    stated = scope.declarations.varying.until("", item.reach)
    said = [found for source, found in stated if found & present and source.section == item.section]
    is_near = bool(said) and stated[0][0].order >= item.order - item.paragraph.count("□")
    if density := density_in(head):
        of, given = (_free(part) for part in density.children)
        if is_near and said[0] <= of | given:
            return said
        is_likelihood = all(letter(name) in _DATA for name in of) and not all(
            letter(name) in _DATA for name in given
        )
        parameters = [given, *(frozenset([name]) for name in sorted(given) if len(given) > 1)]
        return (
            [of, *parameters]
            if is_likelihood
            and "likelihood"
            in item.paragraph.lower() + "likelihood" * (chain.relations[0].text == r"\propto")
            else [of]
        )
    inner = head[0] if head and (head.kind, head.text) == ("call", "log") else head
    if is_near or not (inner and inner.kind == "function"):
        return said
    arguments = inner.children[:1] if "|" in inner.text else inner.children
    return [frozenset().union(*map(names, arguments))]


def _free(variables: Node) -> frozenset[str]:
    values = [own[0] for own in variables.children]
    return frozenset(
        name for own in values for name in ([own.text] if own.kind == "element" else names(own))
    )
