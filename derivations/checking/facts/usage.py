"""The conventions that a document announces, such as the base of its logarithms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.checking.facts.items import Item, Unit
from derivations.checking.language import cues, prose
from derivations.checking.notation.vocabulary import Vocabulary

_BASES = {"base-two": "2", "base-ten": "10", "base-e": ""}


class Usage:
    def __init__(self, items: Sequence[Item]) -> None:
        self._prose = [
            (item, words)
            for item in items
            for words in dict.fromkeys([item.before, prose.sentences(item.after)[0]])
            if prose.has_words(words)
        ]
        self._said: dict[str, list[tuple[Item, str]]] = {}
        self.vocabulary = known = Vocabulary()
        for item in items:
            known.learn(item.formula, item.is_display)
        known.has_own_delta |= any(name.startswith(r"\delta_") for name in known.named)
        known.has_own_delta &= not self.says("kronecker")
        known.has_own_e |= any(map(_names_own_e, items))
        known.spread_is_deviation = self.says("second-is-deviation")
        known.has_transitions = self.says("transitions")
        self._in_bits = replace(known, may_be_base_two=True)
        self._by_base = {kind: replace(known, log_base=base) for kind, base in _BASES.items()}
        stated = (
            (item.order, _extent(item, sentence), kind)
            for kind in _BASES
            for item, sentence in self._sentences(kind)
            if cues.find("logarithm", sentence) and not cues.find("hedge", sentence)
        )
        self._bases = sorted(stated, reverse=True)

    def _sentences(self, kind: str) -> list[tuple[Item, str]]:
        """Each sentence with such a cue, and the formula that it stands before or after."""
        if kind not in self._said:
            self._said[kind] = [
                (item, sentence)
                for item, words in self._prose
                if cues.find(kind, words)
                for sentence in prose.sentences(words)
                if cues.find(kind, sentence)
            ]
        return self._said[kind]

    def says(self, kind: str, item: Item | None = None) -> bool:
        """Whether the prose has such a cue: anywhere, or in a section around an item."""
        return any(
            item is None or other.section == item.section or other.section in item.unit
            for other, _ in self._sentences(kind)
        )

    def vocabulary_at(self, item: Item) -> Vocabulary:
        """With the base of `log` that was last stated in reach of an item."""
        earlier = [(unit, kind) for order, unit, kind in self._bases if order <= item.reach]
        for unit, kind in earlier:
            if item.unit[: len(unit)] == unit:
                return self._by_base[kind]
        if item.cue("in-bits", "sentence", "rest") and not item.cue("hedge"):
            return self._by_base["base-two"]
        is_open = any(kind == "base-two" for _, kind in earlier) or self.says("bits", item)
        return self._in_bits if is_open else self.vocabulary


def _names_own_e(item: Item) -> bool:
    """As "let e be the residual" does."""
    is_named = item.passage.text.strip() == "e" and item.cue("naming", "clause")
    return bool(is_named and not item.cue("euler", "sentence", "rest"))


def _extent(item: Item, sentence: str) -> Unit:
    return item.defined.unit if cues.find("for-all", sentence) else item.derived.unit
