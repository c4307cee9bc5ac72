"""When a name is brought in again with a new meaning, which ends what was said of the old one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.fact import Fact, name_of
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.language import cues
from derivations.checking.terms.names import is_bold
from derivations.checking.terms.trees import NAMES_OF_VALUES, kinds, names


class Meanings:
    def __init__(self, declarations: Declarations) -> None:
        self._mentions = declarations.mentions
        self._renewals: History[Chain] = History()
        self._draws: History[Chain] = History()
        # A step asks about the same few names for each fact that it looks at.
        self.renewals = lru_cache(64)(partial(self._renewals.until, count=3))
        self._namings = lru_cache(64)(self._find_namings)

    def note_definition(self, fact: Fact, chain: Chain, earlier: Sequence[Fact]) -> None:
        if any(_replaces(fact, chain, old) for old in earlier):
            self._renewals.add(name_of(fact.pattern), chain.item, fact.reach, chain)

    def note_draw(self, chain: Chain) -> None:
        """A variable that is drawn from another distribution is another variable.

        That of a defined name is no model, but a result.
        """
        head, item = chain.head, chain.item
        is_draw = bool(chain.relations) and chain.relations[0].text == r"\sim"
        if not (is_draw and head and head.kind in NAMES_OF_VALUES):
            return
        law = chain.rows[1].side.text
        if any(old.rows[1].side.text != law for old in self._draws.until(head.text, item)):
            self._renewals.add(head.text, item, item.defined, chain)
        self._draws.add(head.text, item, item.defined, chain)

    def is_named_again(self, name: str, source: Item, item: Item) -> bool:
        """Whether a later unit says "let x be …" of a name, or this sentence "for any x"."""
        for mention in self._namings(name, item):
            if mention.order <= source.reach:
                continue
            start = item.sentence_start
            if mention.order >= start and source.order < start and _is_quantified(mention):
                return True
            if _is_changed(mention):
                return True
            is_apart = source.unit not in (item.unit, mention.unit)
            if is_apart and _is_naming(mention) and not cues.opening("where", mention.sentence):
                return True
        return False

    def _find_namings(self, name: str, item: Item) -> list[Item]:
        earlier = (own for own in self._mentions.until(name, item, 4) if own.order < item.order)
        return [
            own for own in earlier if _is_quantified(own) or _is_naming(own) or _is_changed(own)
        ]


def _is_changed(mention: Item) -> bool:
    """As in "now s denotes the difference"."""
    is_said = cues.opening("denotes", mention.after)
    return bool(is_said and mention.cue("changing", "sentence", "rest"))


def _is_naming(mention: Item) -> bool:
    return bool(mention.cue("naming", "clause") or cues.opening("naming-after", mention.after))


def _is_quantified(mention: Item) -> bool:
    """Whether a name is any of its kind, as in "for any matrix A", or whatever solves something."""
    is_any = cues.closing("quantifier", mention.words("clause"))
    return bool(is_any or cues.opening("satisfies", mention.after))


def _replaces(fact: Fact, chain: Chain, old: Fact) -> bool:
    """A second formula is a further property of a name, unless something shows it to be a rival."""
    pattern, item = fact.pattern, chain.item
    if old.chain is None or old.chain.item is item or fact.is_loose or old.value == fact.value:
        return False
    if fact.conditions and old.conditions and old.chain.item.unit == item.unit:
        return set(fact.conditions) == set(old.conditions)  # Otherwise they are two pieces.
    if name_of(old.pattern) != name_of(pattern) or "density" in kinds(fact.value):
        return False
    fonts = {is_bold(first.text) for own in (pattern, old.pattern) for first in own.children[:1]}
    if pattern.kind == "function" and len(fonts) > 1:
        return False  # The density of a vector may share its name with that of a number.
    is_general = all(names(part) and names(part) <= fact.parameters for part in pattern.children)
    if pattern != old.pattern and not (is_general and pattern.kind != "density"):
        return False
    if not fact.is_definition:
        return bool(item.cue("naming", "paragraph"))
    if old.chain.item.unit != item.unit or item.cue("redefining", "clause"):
        return True
    if item.cue("altering", "nearby"):
        return True
    # Two formulas in the same letters are either equal or rivals.
    return names(old.value) - old.parameters == names(fact.value) - fact.parameters
