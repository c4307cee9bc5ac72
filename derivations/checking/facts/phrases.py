"""Which words of the prose describe which inline formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.outline import Item
from derivations.checking.language import prose

# Formulas that are listed together, each as its chains.
Group = list[list[Chain]]

_LINKS = re.compile(r"\W*(?:(?:and|or|nor)(?: o[nf])?|as well as|と|および)?\W*")
_PHRASE_END = re.compile(
    r"[,;:]|\b(?:and|with|of(?! basis)|for|such|whose|that|which|where|in|on|let|from|to)\b"
)
_ADJECTIVES = "symmetric|independent|positive|real|square|invertible|singular|definite|distributed"
_BETWEEN_ADJECTIVES = re.compile(rf"({_ADJECTIVES})(?:,? and\b|,)")


def listed_together(formulas: Iterable[list[Chain]]) -> Iterator[Group]:
    group: Group = []
    for chains in formulas:
        before = chains[0].item.before
        is_linked = _LINKS.fullmatch(before) and "." not in before
        if group and not (is_linked and _only_names(group[-1]) and _only_names(chains)):
            yield group
            group = []
        group.append(chains)
    if group:
        yield group


def _only_names(chains: list[Chain]) -> bool:
    return not chains[0].item.is_display and not any(chain.relations for chain in chains)


def opening(words: str) -> str:
    """The first phrase of some words."""
    return _PHRASE_END.split(_BETWEEN_ADJECTIVES.sub(r"\1", prose.SENTENCE_END.split(words)[0]))[0]


def describing(first: Item, last: Item) -> str:
    """The words that describe some inline formulas: just before them, or after "be"."""
    if first.is_display:
        return ""
    before = _PHRASE_END.split(prose.SENTENCE_END.split(first.before)[-1])[-1]
    words = " ".join(before.split()[-5:]) if before.isascii() else before[-8:].split("、")[-1]
    if not words.isascii() and re.search("[はをがにでのと]$", words.strip()):
        words = ""
    if copula := prose.COPULA.match(last.after):
        words += " " + opening(last.after[copula.end() :]).split("、")[0][:80]
    elif re.match(r"\s*(?:an?|to be) ", last.after) and "let" in first.sentence.lower():
        words += " " + opening(last.after)
    return words + " "
