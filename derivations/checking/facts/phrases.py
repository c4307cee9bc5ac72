"""Which words of the prose describe which inline formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.items import Item
from derivations.checking.language import cues, prose

# Formulas that are listed together, each as its chains.
Group = list[list[Chain]]


def listed_together(formulas: Iterable[list[Chain]]) -> Iterator[Group]:
    group: Group = []
    for chains in formulas:
        is_list = bool(group) and _only_names(group[-1]) and _only_names(chains)
        if group and not (is_list and _is_linked(chains[0].item)):
            yield group
            group = []
        group.append(chains)
    if group:
        yield group


def _is_linked(item: Item) -> bool:
    if "." in item.before or "\n\n" in item.before:
        return False
    if item.after.lstrip()[:1].isalpha() and cues.opening("article", item.after):
        return False  # As in "with covariance Σ, and A any matrix".
    if not re.search(r"\w", item.before) or cues.alone("link", item.before):
        return True
    return bool(cues.alone("loose-link", item.before) and cues.opening("plural-copula", item.after))


def _only_names(chains: list[Chain]) -> bool:
    return not chains[0].item.is_display and not any(chain.relations for chain in chains)


def describing(first: Item, last: Item) -> str:
    """The words that describe some inline formulas: just before them, or after "be"."""
    if first.is_display:
        return ""
    words = prose.last_phrase(first.before)
    if copula := cues.opening("copula", last.words("rest")):
        predicate = prose.first_phrase(last.after[copula.end :])
        return f"{words} {predicate} "
    if cues.opening("apposition", last.words("rest")) and first.cue("naming"):
        return f"{words} {prose.first_phrase(last.after)} "
    # "$X$ and $Y$ cannot be independent" describes them too.
    if cues.opening("hedge", last.words("rest")):
        return f"{words} {prose.first_phrase(last.after)} "
    return words + " "
