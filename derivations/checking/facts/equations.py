"""The document's equations, filed by the names that they speak of, and who may use which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from derivations.checking.facts.chains import EQUALS, Chain, density_in
from derivations.checking.facts.conventions import Conventions
from derivations.checking.facts.fact import (
    Fact,
    conditions_of,
    index_key,
    is_density_name,
    is_name,
    name_of,
)
from derivations.checking.facts.history import History
from derivations.checking.facts.statements import facts_of
from derivations.checking.language import prose
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import ARITHMETIC, kinds, names

# How many of a name's latest facts a step may look at.
_RECENT = 10
# For how many displays a case such as "if n = 1" holds.
_CASE_REACH = 2


class Equations:
    def __init__(
        self, chains: Sequence[Chain], vocabulary: Vocabulary, theorems: Sequence[int]
    ) -> None:
        self._counts = frozenset(vocabulary.counts - vocabulary.ranges.keys())
        self._conventions = Conventions(vocabulary)
        self._definitions: History[Fact] = History(theorems)
        self._others: History[Fact] = History(theorems)
        # Statements that say something of a name which no fact captures.
        self._mentions: History[Chain] = History(theorems)
        self._labelled: dict[str, list[Fact]] = {}
        self.own_functions: History[bool] = History(theorems)
        # Equations such as y = Xβ + ε, which describe data and define nothing.
        self.models: set[Chain] = set()
        for chain, following in zip(chains, [*chains[1:], None], strict=False):
            beside = following if following and following.item is chain.item else None
            if beside and beside.rows[0].side.text == r"\dots":
                continue
            if beside and any(own.text == r"\sim" for own in beside.relations):
                self.models.add(chain)
            self._file(chain, _restricted(chain, following))
            self._note_mentions(chain)

    def _file(self, chain: Chain, restricted: frozenset[str]) -> None:
        order, facts = chain.item.order, list(facts_of(chain, restricted, self._counts))
        for fact in reversed(facts):
            if not fact.is_definition:
                for name in names(fact.pattern) - fact.parameters:
                    self._others.add(index_key(name), order, fact)
                continue
            self._definitions.add(index_key(name_of(fact.pattern)), order, fact)
            if _defines_family(fact):
                self.own_functions.add(fact.pattern.text, order, True)
        for label in chain.item.formula.labels:
            self._labelled.setdefault(label.text, []).extend(facts)

    def _note_mentions(self, chain: Chain) -> None:
        relations = {token.text for token in chain.relations}
        if len(chain.rows) == 2 and chain.rows[1].side.text.startswith((r"\{", r"\left\{")):
            return
        if any(row.term is None for row in chain.rows) and relations & {*EQUALS, r"\sim"}:
            trees = (row.side.tree for row in chain.rows if row.side.tree)
            found = frozenset(
                node.text for tree in trees for node in tree.walk() if node.kind == "name"
            )
        else:
            found = (
                names(chain.rows[0].term)
                if r"\sim" in relations and chain.rows[0].term
                else frozenset()
            )
        for name in found:
            self._mentions.add(name, chain.item.order, chain)

    def _visible(self, history: History[Fact], name: str, chain: Chain) -> list[Fact]:
        """The "where" clause first, then what came before, the latest first."""
        item = chain.item
        count = _RECENT + 6 * (item.reach - item.order)
        # Densities that are conditioned on other things are filed together.
        found = history.until(
            index_key(name), item.reach, count * (5 if is_density_name(name) else 1)
        )
        usable = (
            (fact.chain.order, fact)
            for fact in found
            if not is_name(fact.pattern)
            or conditions_of(name_of(fact.pattern)) <= conditions_of(name)
            if fact.chain and may_use(chain, fact.chain)
        )
        ranked = sorted(
            islice(usable, count), key=lambda own: own[0] if own[0] > chain.order else float("inf")
        )
        return [fact for _, fact in ranked]

    def definitions(self, name: str, chain: Chain) -> list[Fact]:
        found = list(_until_redefined(self._visible(self._definitions, name, chain)))
        return found or self._conventions.definitions(name)

    def others(self, name: str, chain: Chain) -> list[Fact]:
        found = (
            own
            for own in self._visible(self._others, name, chain)
            if not self._is_outdated(own, chain)
        )
        return [*found, *self._conventions.others(name)]

    def _is_outdated(self, fact: Fact, chain: Chain) -> bool:
        """Whether a fact reads a definition backwards that has since been replaced."""
        if not (
            fact.is_reversed
            and fact.chain
            and fact.value.kind == "symbol"
            and fact.value == fact.chain.head
        ):
            return False
        return all(own.chain is not fact.chain for own in self.definitions(fact.value.text, chain))

    def announced(self, name: str, chain: Chain) -> list[Fact]:
        """The next definition, for a result that is stated before its parameters are found."""
        found = self._definitions.after(name, chain.item.order, 4)
        near = [own for own in found if own.chain and own.chain.item.section == chain.item.section]
        return [fact for fact in near if fact.chain is near[0].chain][-1:]

    def cited(self, labels: Iterable[str], chain: Chain) -> list[Fact]:
        facts = (fact for label in labels for fact in self._labelled.get(label, ()))
        return [
            own
            for own in facts
            if own.chain and own.chain.order < chain.order and not _is_to_be_shown(chain, own.chain)
        ]

    def mentions(self, name: str, chain: Chain) -> list[Chain]:
        found = self._mentions.until(name, chain.item.reach, 3)
        return [own for own in found if own is not chain and own.item.section == chain.item.section]


def may_use(chain: Chain, source: Chain) -> bool:
    """Whether a step of `chain` may rest on `source` without citing it."""
    if (
        source is chain
        or source is chain.continues
        or _is_to_be_shown(chain, source)
        or _has_lapsed(chain, source)
    ):
        return False
    if source.order < chain.order or source.item is not chain.item:
        return True
    # Later rows of a display explain its names, unless they go on to solve it.
    lead = source.statement.lead
    if r"\implies" in lead or r"\iff" in lead or source.head == chain.head:
        return False
    are_names = all(own is not None and is_name(own) for own in (chain.head, source.head))
    return are_names or bool(lead.strip("\\ ")) or density_in(chain.head) is not None


def _is_to_be_shown(chain: Chain, source: Chain) -> bool:
    stated, item = source.item, chain.item
    return (stated.is_assertion and stated.theorem == item.theorem) or (
        stated.is_goal and stated.section == item.section
    )


def _has_lapsed(chain: Chain, source: Chain) -> bool:
    """A case holds for a short while; a number that a letter is set to, within its section."""
    stated, item, value = source.item, chain.item, source.rows[-1].term
    if stated.is_directive or stated.is_premise:
        return False
    if stated.is_in_case and stated.cases_ended < item.cases_ended:
        return True
    is_elsewhere = stated.section != item.section
    if not stated.is_display and prose.CONDITION.search(stated.sentence):
        return is_elsewhere or item.displays_before >= stated.displays_before + _CASE_REACH
    is_number = value is not None and not names(value)
    is_solved = stated.is_display and source.head is not None and kinds(source.head) <= ARITHMETIC
    return (
        is_elsewhere
        and is_number
        and (is_solved or (source.head is not None and source.head.kind == "symbol"))
    )


def _until_redefined(facts: Sequence[Fact]) -> Iterator[Fact]:
    """Older forms of a name still hold, unless it was given a new meaning since."""
    newest: Chain | None = None
    for fact in facts:
        if newest and fact.chain is not newest:
            return
        yield fact
        if (
            fact.chain
            and fact.pattern.kind == "symbol"
            and prose.REDEFINING.search(fact.chain.item.sentence)
        ):
            newest = fact.chain


def _restricted(chain: Chain, following: Chain | None) -> frozenset[str]:
    """The indices in a condition such as "for i ≠ j" that comes with a chain."""
    if following is None or not any(own.text in (r"\ne", "<", ">") for own in following.relations):
        return frozenset()
    if following.item is not chain.item and prose.SENTENCE_END.search(following.item.before):
        return frozenset()
    terms = [row.term for row in following.rows]
    if not all(own and own.kind == "symbol" for own in terms):
        return frozenset()
    return frozenset(own.text for own in terms if own)


def _defines_family(fact: Fact) -> bool:
    if fact.pattern.kind != "function" or "density" in kinds(fact.value):
        return False
    return len(fact.parameters) == len(fact.pattern.children) > 0
