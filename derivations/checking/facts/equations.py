"""The document's facts, filed by the names that they speak of, and which step may use which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from derivations.checking.facts.chains import EQUALS, Chain, density_in
from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.fact import (
    Fact,
    Role,
    conditions_of,
    index_key,
    indices_of,
    is_density_name,
    is_name,
    name_of,
    named,
)
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item, Reach
from derivations.checking.facts.meanings import Meanings
from derivations.checking.facts.statements import facts_of
from derivations.checking.language import cues, prose
from derivations.checking.latex.tree import Node
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import is_capital, letter
from derivations.checking.terms.trees import NAMES_OF_VALUES, kinds, names

# How many of a name's latest facts a step may look at.
_RECENT = 10
# How many displays further down a name may be defined.
_BELOW = 3
# How many displays back a fact that has lapsed may still be meant.
_LAPSED = 50
_NOWHERE = Reach(last_display=-1)


class Equations:
    def __init__(
        self, chains: Sequence[Chain], vocabulary: Vocabulary, declarations: Declarations
    ) -> None:
        self._counts = frozenset(vocabulary.counts - vocabulary.ranges.keys())
        self._domains = declarations.domains
        # Each fact that a step looks at has the same few names.
        self._domain = lru_cache(256)(declarations.domains.stated)
        self.meanings = Meanings(declarations)
        self._definitions: History[Fact] = History()
        self._others: History[Fact] = History()
        # Statements that say something of a name which no fact captures.
        self._mentions: History[Chain] = History()
        self._labelled: dict[str, list[Fact]] = {}
        self.own_functions: History[bool] = History()
        # Equations such as y = Xβ + ε, which describe data and define nothing.
        self.models: set[Chain] = set()
        used: set[str] = set()
        for chain, following in zip(chains, [*chains[1:], None], strict=False):
            beside = following if following and following.item is chain.item else None
            if beside and beside.rows[0].side.text == r"\dots":
                continue
            is_drawn = beside and r"\sim" in (own.text for own in beside.relations)
            if is_drawn or _adds_noise(chain, declarations):
                self.models.add(chain)
            # A value under a brace is asserted, not assumed, unless it is a new name.
            if not chain.is_under_brace or _names_part(chain, used):
                self._file(chain, _restricted(chain, following))
            used.update(*(names(row.term) for row in chain.rows if row.term))
            self._note_mentions(chain)

    def _file(self, chain: Chain, restricted: frozenset[str]) -> None:
        item = chain.item
        facts = [self._in_range(fact, chain) for fact in facts_of(chain, restricted | self._counts)]
        if chain.head and not (item.is_assertion or self._definitions.until(chain.head.text, item)):
            self.meanings.note_draw(chain)
        for fact in facts:
            if is_name(fact.pattern) and not (fact.is_reversed or item.is_assertion):
                key = index_key(name_of(fact.pattern))
                self.meanings.note_definition(fact, chain, self._definitions.until(key, item, 6))
        for fact in reversed(facts):
            if not fact.is_definition:
                for name in names(fact.pattern) - fact.parameters:
                    self._others.add(index_key(name), item, fact.reach, fact)
                continue
            self._definitions.add(index_key(name_of(fact.pattern)), item, fact.reach, fact)
            if fact.pattern == chain.head and _defines_family(fact):
                self.own_functions.add(fact.pattern.text, item, fact.reach, True)
        for label in item.formula.labels:
            self._labelled.setdefault(label.text, []).extend(facts)

    def _in_range(self, fact: Fact, chain: Chain) -> Fact:
        """A fact with the range that is stated for it. A range in words withdraws it."""
        beside = self._domains.beside(chain.item, _printed_row(chain)) if fact.parameters else ()
        # An `i ≠ j` keeps its indices from being parameters at all.
        conditions = tuple(
            bound
            for bound in beside
            if bound.text != r"\ne" or len(names(bound)) == 1
            if any(side.text in fact.parameters for side in bound.children)
        )
        if conditions:
            return replace(fact, conditions=conditions)
        is_last = chain.statement is chain.item.formula.statements[-1]
        is_restricted = is_last and cues.opening("restriction", chain.item.words("rest"))
        if fact.parameters and not chain.item.cue("case"):
            is_restricted = is_restricted or cues.opening("restriction", chain.item.sentence)
        return replace(fact, reach=_NOWHERE) if is_restricted else fact

    def _note_mentions(self, chain: Chain) -> None:
        relations = {token.text for token in chain.relations}
        if len(chain.rows) == 2 and chain.rows[1].side.text.startswith((r"\{", r"\left\{")):
            return
        found: Iterable[str] = ()
        if any(row.term is None for row in chain.rows) and relations & {*EQUALS, r"\sim"}:
            # A formula for one name says nothing of the others in it.
            rows = chain.rows[:1] if named(chain.head) else chain.rows
            trees = (row.side.tree for row in rows if row.side.tree)
            found = {name for tree in trees for name in _unsubscripted(tree)}
        elif r"\sim" in relations and chain.rows[0].term:
            found = names(chain.rows[0].term) - indices_of(chain.rows[0].term)
        for name in found:
            self._mentions.add(name, chain.item, chain.item.derived, chain)

    def _visible(self, history: History[Fact], name: str, chain: Chain, lapsed: bool) -> list[Fact]:
        """The "where" clause first, then what came before, the latest first."""
        item = chain.item
        count = _RECENT + 6 * (item.reach - item.order)
        # Densities that are conditioned on other things are filed together.
        look_up = history.anywhere if lapsed else history.until
        found = look_up(index_key(name), item, count * (5 if is_density_name(name) else 1))
        usable = (
            (fact.chain.order, fact)
            for fact in found
            if not is_name(fact.pattern)
            or conditions_of(name_of(fact.pattern)) <= conditions_of(name)
            if fact.chain and may_use(chain, fact.chain)
            if not lapsed or item.displays_before - fact.chain.item.displays_before <= _LAPSED
            if lapsed or not self._is_outdated(fact, fact.chain, chain)
        )
        ranked = sorted(
            islice(usable, count),
            key=lambda entry: entry[0] if entry[0] > chain.order else float("inf"),
        )
        return [fact for _, fact in ranked]

    def _is_outdated(self, fact: Fact, source: Chain, chain: Chain) -> bool:
        """A fact ends when the name that it defines, or else any of its names, is renewed."""
        if source.item.is_directive and fact.role is not Role.DEFINED:
            return False
        if _is_another_case(fact, source.item, chain.item):
            return True
        if fact.role is Role.DEFINED or fact.is_definition:
            about = {name_of(fact.value if fact.is_reversed else fact.pattern)}
        else:
            about = {*names(fact.pattern), *names(fact.value)} - fact.parameters
            if any(self._has_moved(name, source.item, chain.item) for name in about):
                return True
        return any(self.is_renewed(name, source, chain) for name in about)

    def _has_moved(self, name: str, source: Item, item: Item) -> bool:
        """Whether a name has left the domain in which something was said of it."""
        earlier, now = self._domain(name, source), self._domain(name, item)
        if earlier is None or now is None:
            return False
        return not set(earlier.relations) <= set(now.relations)

    def is_renewed(self, name: str, source: Chain, chain: Chain) -> bool:
        """Whether a name was given a new meaning after `source`, as `chain` sees it."""
        if self.meanings.is_named_again(name, source.item, chain.item):
            return True
        renewals = self.meanings.renewals(name, chain.item)
        return any(
            later.order > source.order and later.item is not source.item and may_use(chain, later)
            for later in renewals
        )

    def definitions(self, name: str, chain: Chain, *, lapsed: bool = False) -> list[Fact]:
        """With `lapsed`, those that are out of reach come first. They prove nothing."""
        found = self._visible(self._definitions, name, chain, False)
        if not lapsed:
            return found
        every = self._visible(self._definitions, name, chain, True)
        return [fact for fact in every if fact not in found] + found

    def is_only_meaning(self, fact: Fact) -> bool:
        """Whether a function or a marked name is defined in one section alone."""
        name, source = name_of(fact.pattern), fact.chain
        is_plain_letter = fact.pattern.kind == "symbol" and name == letter(name)
        if source is None or not fact.is_definition or is_plain_letter or is_density_name(name):
            return False
        return all(
            own.role is not Role.DEFINED or own.chain.item.division == source.item.division
            for own in self._definitions.everywhere(index_key(name))
            if own.chain
        )

    def others(self, name: str, chain: Chain, *, lapsed: bool = False) -> list[Fact]:
        found = self._visible(self._others, name, chain, False)
        recent = self._visible(self._others, name, chain, True) if lapsed else []
        return list(dict.fromkeys([*recent, *found]))

    def announced(self, name: str, chain: Chain) -> list[Fact]:
        """The next definition, for a result that is stated before its parameters are found."""
        found = self._definitions.after(index_key(name), chain.item, 4)
        near = [
            fact for fact in found if fact.chain and fact.chain.item.section == chain.item.section
        ]
        return [fact for fact in near if fact.chain is near[0].chain][-1:]

    def defined_below(self, name: str, chain: Chain) -> list[Fact]:
        """A definition that follows shortly, and is not drawn from what went before it."""
        return [
            fact
            for fact in self.announced(name, chain)
            if (source := fact.chain) and fact.role is Role.DEFINED and len(source.rows) == 2
            if source.item.displays_before <= chain.item.displays_before + _BELOW
            if not (_is_drawn(source.item) or source.item.is_goal or source.has_arrow)
        ]

    def cited(self, labels: Iterable[str], chain: Chain) -> list[Fact]:
        facts = (fact for label in labels for fact in self._labelled.get(label, ()))
        return [
            fact
            for fact in facts
            if fact.chain and fact.chain.order < chain.order
            if not _is_to_be_shown(chain, fact.chain)
        ]

    def mentions(self, name: str, chain: Chain) -> list[Chain]:
        return [found for found in self._mentions.until(name, chain.item, 3) if found is not chain]


def _printed_row(chain: Chain) -> range:
    """From a chain's start to where the next one starts on a line of its own."""
    start, statements = chain.rows[0].side.start, chain.item.formula.statements
    breaks = (own.sides[0].start for own in statements if "\\\\" in own.lead and own.relations)
    return range(
        start,
        min((at for at in breaks if at > start), default=start + len(chain.item.passage.text)),
    )


def _share_a_row(one: Chain, other: Chain) -> bool:
    first, second = sorted((one, other), key=lambda chain: chain.order)
    return first.item is second.item and second.rows[0].side.start in _printed_row(first)


def _is_drawn(item: Item) -> bool:
    """Whether its sentence, or the last clause of that, gives a formula as a consequence."""
    last = prose.clauses(item.sentence.rstrip(",: \n"))[-1]
    return bool(cues.opening("consequence", item.sentence) or cues.find("consequence", last))


def _unsubscripted(tree: Node) -> Iterator[str]:
    """Its letters, less those in subscripts: `X₁, …, Xₙ ~ F` says nothing of n."""
    if tree.kind == "name":
        yield tree.text
    for child in tree.children[::2] if tree.kind == "script" else tree.children:
        yield from _unsubscripted(child)


def _names_part(chain: Chain, used: Set[str]) -> bool:
    if chain.relations[0].text == ":=":
        return named(chain.head) is not None
    name = named(chain.rows[-1].term)
    return name is not None and name_of(name) not in used


def _adds_noise(chain: Chain, declared: Declarations) -> bool:
    """In y = μ + ε the data stay fixed as μ moves, and the noise makes up for it.

    Two of three signs must show it: the letter of a response, that of noise, and randomness.
    """
    if chain.head is None or chain.head.kind not in NAMES_OF_VALUES:
        return False
    is_response = letter(chain.head.text) in ("y", "Y")
    sums = (row.term for row in chain.rows[1:] if row.term and row.term.kind == "sum")
    for name in (part[0].text for term in sums for part in term.children):
        is_random = not is_capital(name) and declared.has(name, "random", chain.item)
        if is_response + is_random + (letter(name) in (r"\epsilon", r"\varepsilon")) > 1:
            return True
    return False


def _is_another_case(fact: Fact, source: Item, item: Item) -> bool:
    """What is said "for even n" or "at the optimum" does not hold "for odd n"."""
    if source.order >= item.sentence_start:
        return False
    is_just_supposed = source.displays_before == item.displays_before and fact.role is Role.ASSUMED
    if is_just_supposed and item.cue("contrast"):
        return True
    first, second = (cues.opening("qualifier", at.sentence) for at in (source, item))
    if not (first and second):
        return False
    is_case = fact.role is not Role.DEFINED or cues.alone("at-a-point", first.words)
    one, other = (
        _case_named(at.sentence[cue.end :]) for cue, at in ((first, source), (second, item))
    )
    return bool(is_case) and any(ours != theirs for ours, theirs in zip(one, other, strict=False))


def _case_named(words: str) -> list[str]:
    result = cues.find("consequence", words := prose.first_phrase(words))
    return words[: result.start if result else None].lower().split()


def may_use(chain: Chain, source: Chain) -> bool:
    """Whether a step of `chain` may rest on `source`, if that reaches it."""
    if source is chain or source is chain.continues or _is_to_be_shown(chain, source):
        return False
    if source.is_proviso and not source.item.is_directive and not _share_a_row(chain, source):
        return False
    if source.order < chain.order or source.item is not chain.item:
        return True
    # Later rows of a display explain its names, unless they go on to solve it.
    if source.follows_arrow or source.head == chain.head:
        return False
    are_names = all(head is not None and is_name(head) for head in (chain.head, source.head))
    has_lead = bool(source.statement.lead.strip("\\ "))
    return are_names or has_lead or density_in(chain.head) is not None


def _is_to_be_shown(chain: Chain, source: Chain) -> bool:
    stated, item = source.item, chain.item
    return (stated.is_assertion and stated.theorem == item.theorem) or (
        stated.is_goal and stated.section == item.section
    )


def _restricted(chain: Chain, following: Chain | None) -> frozenset[str]:
    """The indices in a condition such as "for i ≠ j" that comes with a chain."""
    if following is None or all(
        token.text not in (r"\ne", "<", ">") for token in following.relations
    ):
        return frozenset()
    if following.item is not chain.item and prose.ends_sentence(following.item.before):
        return frozenset()
    terms = [row.term for row in following.rows]
    if not all(term and term.kind == "symbol" for term in terms):
        return frozenset()
    return frozenset(term.text for term in terms if term)


def _defines_family(fact: Fact) -> bool:
    if fact.pattern.kind != "function" or "density" in kinds(fact.value):
        return False
    return len(fact.parameters) == len(fact.pattern.children) > 0
