"""What the text says of named things: their laws, moments, values, roles and independence.

A sentence adds a statement only if every word between the names and the phrase is understood.
One that is denied or conditional takes back the earlier statements of its kind.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.facts.library import catalogue
from derivations.checking.facts.library.laws import Law, law_of
from derivations.checking.facts.library.sentences import (
    Formula,
    Sentence,
    names_in,
    sentences_of,
)
from derivations.checking.facts.library.tables import Table, tables_of
from derivations.checking.facts.library.variables import base_name, variable_name
from derivations.checking.language import cues, prose
from derivations.checking.language.cues import FORMULA, Cue
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import Node
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import NAMES_OF_VALUES, ONE, ZERO, kinds, names

# Kinds of statement that are one phrase about some names.
_PROPERTIES = (
    *("centred", "sum-to-one", "one-hot", "binary", "identical", "random-sample", "uncorrelated"),
    *("markov", "distribution", "increasing", "decreasing"),
)
# What a new law for a name replaces.
_OF_A_LAW = ("law", "mean", "variance", "values")
_APPLIED = ("density", "function")
_RECENT = 6


@dataclass(frozen=True)
class Statement:
    subject: Node
    chain: Chain
    # A moment's value; all the values that a variable takes; the names that it is independent of.
    terms: tuple[Node, ...] = ()
    # The variables on which it is conditional.
    given: frozenset[str] = frozenset()
    law: Law | None = None
    # The letter of the density that a law is stated for, as in q(μ) = N(μ | m, v).
    density: str = "p"
    is_withdrawn: bool = False


class Statements:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._chains, self._vocabulary = chains, vocabulary
        # The names that a noun was last used for, as in "the gains $g_k$".
        self._nouns: dict[str, list[Node]] = {}

    def about(self, kind: str, name: str, item: Item) -> list[Statement]:
        """Those in reach since the name was last introduced, the latest first."""
        found = self._history.until((kind, name), item, _RECENT)
        found = list(takewhile(lambda statement: not statement.is_withdrawn, found))
        keys = [("introduced", name), (kind, "")] if found else []
        starts = [own.chain.order for key in keys for own in self._history.until(key, item)]
        return [own for own in found if own.chain.order >= max(starts, default=0)]

    def tabled(self, name: str, item: Item) -> list[Statement]:
        return [
            Statement(event, table.chain, (number,))
            for table in self._tables.until(name, item)
            for event, number in table.probabilities.items()
        ]

    def tabled_values(self, name: str, item: Item) -> tuple[Node, ...]:
        return next((table.values.get(name, ()) for table in self._tables.until(name, item)), ())

    @cached_property
    def _tables(self) -> History[Table]:
        history: History[Table] = History()
        for table in tables_of(self._chains):
            item = table.chain.item
            for name in {own.text for event in table.probabilities for own in event[0].children}:
                history.add(name, item, item.supposed, table)
        return history

    def sentence_of(self, item: Item) -> Sentence | None:
        return self._sentences.get(item.order)

    @cached_property
    def _sentences(self) -> dict[int, Sentence]:
        return {
            formula[0].item.order: sentence
            for sentence in sentences_of(self._chains)
            for formula in sentence.formulas
        }

    @cached_property
    def _history(self) -> History[Statement]:
        history: History[Statement] = History()
        for sentence in dict.fromkeys(self._sentences.values()):
            for kind, statement in self._read(sentence):
                is_lasting = statement.is_withdrawn or kind == "introduced"
                reach = sentence.item.supposed if is_lasting else sentence.reach
                for key in _keys(statement.subject) if reach else ():
                    history.add((kind, key), sentence.item, reach, statement)
        return history

    def _read(self, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
        yield from _retractions(sentence)
        for formula in sentence.formulas:
            if not (formula[0].item.is_goal or formula[0].item.is_assertion):
                yield from self._formula(formula, sentence)
        if not re.search(r"[^\W\d]", sentence.text) or sentence.item.is_assertion:
            return
        yield from _introductions(sentence)
        yield from _moments(sentence)
        yield from _properties(sentence)
        yield from self._values(sentence)
        yield from self._independence(sentence)
        for found in re.finditer(rf"(\w+)\s+{FORMULA}", sentence.text):
            self._nouns[found[1].lower()] = names_in(sentence.within(*found.span())[0])

    def _formula(self, formula: Formula, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
        for at, chain in enumerate(formula):
            relations = [token.text for token in chain.relations]
            if relations[:1] == [r"\sim"]:
                yield from self._drawn(formula[: at + 1], sentence)
            elif relations[:1] == ["="] and chain.head and chain.head.kind in _APPLIED:
                yield from _stated_density(chain, sentence)
            elif cues.find("hedge", sentence.text):
                continue
            elif relations == [r"\in"] and (values := self._members(chain.rows[1].side.tree)):
                for subject in _listed(formula[: at + 1]):
                    yield "values", Statement(subject, sentence.chain, values)
            elif relations == [r"\perp"]:
                yield from self._perpendicular(formula[at:], sentence)
            elif relations == [r"\to"] * 2 and cues.find("markov", sentence.text):
                first, middle, last = (row.term for row in chain.rows)
                if first and middle and last:
                    yield from _independent([first], [last], [middle], sentence)

    def _drawn(self, formula: Formula, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
        """`X₁, …, Xₙ ~ N(μ, σ²)` and `X | θ ~ Bin(n, θ)`."""
        chain = formula[-1]
        drawn, given = self._around_bar(chain.rows[0].side.tree)
        subjects = drawn if given else _listed(formula)
        # In `X | a, b ~ …` the comma has parted the conditions.
        starts = [at for at, own in enumerate(formula[:-1]) if _has_bar(own) and not own.relations]
        is_plain = not cues.find("hedge", sentence.text) and _is_exact(chain.relations[0].note)
        if starts and not any(own.relations for own in formula[starts[-1] : -1]):
            first, *rest = (
                self._around_bar(own.rows[0].side.tree) for own in formula[starts[-1] :]
            )
            subjects, given = first[0], [*first[1], *(name for later, _ in rest for name in later)]
            is_plain &= all(later for later, _ in rest)
        law = law_of(chain.rows[1].term, sentence)
        if cues.find("conditioning", sentence.text) and not given:
            is_plain = False
        conditions = frozenset(map(variable_name, given))
        for subject in (own for own in subjects if own.kind in NAMES_OF_VALUES):
            yield from _withdrawn(_OF_A_LAW, [subject], sentence)
            if is_plain:
                yield "law", Statement(subject, sentence.chain, given=conditions, law=law)
            if is_plain and cues.find("identical", chain.relations[0].note) and not given:
                yield "identical", Statement(subject, sentence.chain)

    def _perpendicular(
        self, formula: Formula, sentence: Sentence
    ) -> Iterator[tuple[str, Statement]]:
        """`X ⊥ Y | Z, W`."""
        left, _ = self._around_bar(formula[0].rows[0].side.tree)
        right, given = self._around_bar(formula[0].rows[1].side.tree)
        for chain in takewhile(lambda later: not later.relations, formula[1:]):
            more, conditions = self._around_bar(chain.rows[0].side.tree)
            if not more:
                return
            right, given = (right, given + more) if given else (right + more, conditions)
        if given or not cues.find("conditioning", sentence.text):
            yield from _independent(left, right, given, sentence)

    def _around_bar(self, tree: Node | None) -> tuple[list[Node], list[Node]]:
        """The names before a bar and after it, or none if anything else stands there."""
        parts: tuple[list[Node], list[Node]] = [], []
        if tree and tree.kind == "group" and tree[0].kind == "list":
            tree = tree[0]
        items = () if tree is None else tree.children if tree.kind == "list" else (tree,)
        is_given = False
        for at, node in enumerate(items):
            if at % 2 and node.text in ("|", ","):
                is_given |= node.text == "|"
            elif (term := self._term(node)) and term.kind in NAMES_OF_VALUES:
                parts[is_given].append(term)
            else:
                return [], []
        return parts

    def _term(self, tree: Node) -> Node | None:
        try:
            return Resolver(self._vocabulary).term(tree)
        except LatexError:
            return None

    def _members(self, tree: Node | None) -> tuple[Node, ...]:
        if tree is None or (tree.kind, tree.text) != ("group", r"\{") or tree[0].kind != "list":
            return ()
        if any(separator.text != "," for separator in tree[0].children[1::2]):
            return ()
        return _value_list([self._member(node) for node in tree[0].children[::2]])

    def _member(self, tree: Node | None) -> Node | None:
        return DOTS if tree and tree.text == r"\dots" else tree and self._term(tree)

    def _values(self, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
        """ "B takes only the values 0 and 1"."""
        for cue in cues.find_all("values", sentence.text):
            members: list[Node | None] = []
            end = cue.end
            for found in re.finditer(rf"{FORMULA}|\d+", sentence.text[cue.end :]):
                start, gap = cue.end + found.start(), sentence.text[end : cue.end + found.start()]
                is_new_clause = "," in gap and cues.find("and", gap) and DOTS in members
                if is_new_clause or (re.search(r"\w", gap) and not cues.alone("link", gap)):
                    break
                end = cue.end + found.end()
                if found[0] != FORMULA:
                    members.append(Node("number", found[0]))
                for chain in (chain for own in sentence.within(start, end) for chain in own):
                    tree = None if chain.relations else chain.rows[0].side.tree
                    members += self._members(tree) or [self._member(tree)]
            values = _value_list(members)
            if values and sentence.is_plain(cue) and sentence.ends_at(end):
                for subject in sentence.before(cue.start):
                    yield "values", Statement(subject, sentence.chain, values)

    def _independence(self, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
        text = sentence.text
        for kind in ("independent-of", "uncorrelated-with"):
            for cue in cues.find_all(kind, text):
                others = sentence.after(cue.end) or self._called(text[cue.end :])
                given = _conditions(sentence, cue.end)
                if sentence.is_plain(cue) or (given and not _is_denied(text)):
                    subjects = sentence.before(cue.start)
                    yield from _independent(subjects, others, given, sentence, kind)
        for cue in cues.find_all("conditionally-independent", text):
            given, subjects = _conditions(sentence, cue.end), sentence.before(cue.start)
            for subject in subjects if given and not _is_denied(text) else ():
                # The members of one sequence are independent of each other.
                others = [own for own in subjects if own != subject or own.kind == "element"]
                yield from _independent([subject], others, given, sentence)

    def _called(self, words: str) -> list[Node]:
        """The names that words such as "the gains" stand for."""
        phrase = prose.without("filler", prose.first_phrase(words)).split()
        return self._nouns.get(phrase[0].lower(), []) if len(phrase) == 1 else []


# In a list of values, all the whole numbers between its neighbours.
DOTS = Node("constant", "dots")


def _value_list(members: Sequence[Node | None]) -> tuple[Node, ...]:
    """Distinct numbers, or whole numbers in a row up to some dots and perhaps a last value."""
    found = tuple(filter(None, members))
    if len(found) != len(members) or len(set(found)) != len(found) or len(found) < 2:
        return ()
    if DOTS not in found:
        return () if any(map(names, found)) else found
    first, last = found[: found.index(DOTS)], found[found.index(DOTS) + 1 :]
    if not first or len(last) > 1 or first[0] not in (ZERO, ONE):
        return ()
    start = int(first[0].text)
    is_counted = [own.text for own in first] == [str(start + at) for at in range(len(first))]
    return (first[0], DOTS, *last) if is_counted else ()


def _keys(subject: Node) -> set[str]:
    """A statement is found under a name, under that of its entries, and under its variable's."""
    if subject.kind in ("function", "density"):
        return {base_name(subject)}
    keys = {subject.text, components_name(subject.text)}
    return keys | {variable_name(subject)} if subject.kind == "symbol" else keys


def _listed(formula: Formula) -> list[Node]:
    """The names of the list that ends with a formula's last chain."""
    start = max((at + 1 for at, chain in enumerate(formula[:-1]) if chain.relations), default=0)
    return names_in(formula[start:])


def _has_bar(chain: Chain) -> bool:
    return any(bar in chain.rows[0].side.text for bar in ("|", r"\mid"))


def _is_exact(note: str) -> bool:
    """Whether the words over a `~` leave it a plain draw."""
    return not re.search(r"[^\W\d]", prose.without("trait independent", re.sub(r"\\\w+", "", note)))


def _withdrawn(
    kinds: Sequence[str], subjects: Sequence[Node], sentence: Sentence
) -> Iterator[tuple[str, Statement]]:
    for kind in kinds:
        for subject in subjects:
            yield kind, Statement(subject, sentence.chain, is_withdrawn=True)


def _mentioned(sentence: Sentence) -> list[Node]:
    return [name for formula in sentence.formulas for name in names_in(formula)]


def _is_denied(text: str) -> bool:
    for kind in ("independent-given", "conditionally-independent", "given-first"):
        text = prose.without(kind, text)
    return bool(cues.find("hedge", text) or cues.find("goal", text))


def _retractions(sentence: Sentence) -> Iterator[tuple[str, Statement]]:
    """Words of dependence, with or without a formula, end all that was said of independence."""
    for words in (*prose.sentences(sentence.item.before)[:-1], sentence.text):
        is_denied = cues.find("trait independent", words) or cues.find("independent-of", words)
        if cues.find("trait dependent", words) or (is_denied and _is_denied(words)):
            for kind in ("independent-of", "uncorrelated-with", "uncorrelated"):
                yield kind, Statement(Node("symbol"), sentence.chain)


def _introductions(sentence: Sentence) -> Iterator[tuple[str, Statement]]:
    """ "Let X be" starts afresh, unless it only adds what is understood."""
    if not cues.find("naming", sentence.text):
        return
    for cue in cues.find_all("copula", sentence.text):
        if not cues.alone("trait independent", prose.first_phrase(sentence.text[cue.end :])):
            for subject in sentence.before(cue.start):
                yield "introduced", Statement(subject, sentence.chain)


def _stated_density(chain: Chain, sentence: Sentence) -> Iterator[tuple[str, Statement]]:
    """`q(μ) = N(μ | m, v)`."""
    head, value = chain.head, chain.rows[-1].term
    if head is None or value is None or value.kind != "function" or "|" not in value.text:
        return
    if head.kind == "density":
        subjects = [variable[0] for variable in head[0].children]
        given = frozenset(variable.text for variable in head[1].children)
    else:
        subjects, given = list(head.children), frozenset()
    is_exact = all(token.text == "=" for token in chain.relations)
    law = law_of(value, sentence) if is_exact and subjects == [value[0]] else None
    if law and value[0].kind in NAMES_OF_VALUES and not cues.find("hedge", sentence.text):
        statement = Statement(value[0], sentence.chain, (), given, law, base_name(head))
        yield "law", statement


def _value_in(cue: Cue, sentence: Sentence) -> Node | None:
    if formulas := sentence.within(cue.start, cue.end):
        chain = formulas[-1][0]
        relations = {token.text for token in chain.relations}
        if len(formulas[-1]) > 1 or not relations <= {"=", "<", ">", r"\in"}:
            return None
        # In "mean $E[X] = μ$" the value comes last, and in "variance $σ² < ∞$" first.
        term = chain.rows[0].term
        is_named = term and "=" in relations and not kinds(term).isdisjoint(["E", "Var"])
        return chain.rows[-1].term if is_named else term
    if digits := re.search(r"\d+(?:\.\d+)?", cue.words):
        return Node("number", digits[0])
    return ZERO if cues.find("zero", cue.words) else ONE


def _moments(sentence: Sentence) -> Iterator[tuple[str, Statement]]:
    for kind in ("mean", "variance", "deviation", "covariance"):
        filed = "mean" if kind == "mean" else "variance"
        for cue in cues.find_all(kind, sentence.text):
            value, subjects = _value_in(cue, sentence), sentence.before(cue.start)
            is_complete = sentence.ends_at(cue.end) or FORMULA not in cue.words
            if not subjects and (FORMULA not in cue.words or not sentence.text.isascii()):
                subjects = sentence.after(cue.end)
            # Several names, or the members of a sequence, have a covariance with each other.
            is_shared = kind == "covariance" and [own.kind for own in subjects] != ["symbol"]
            if not sentence.is_plain(cue):
                yield from _withdrawn([filed], _mentioned(sentence), sentence)
            elif value and is_complete and not is_shared:
                if kind == "deviation":
                    value = Node("power", "", (value, Node("number", "2")))
                for subject in subjects:
                    if subject.kind in NAMES_OF_VALUES and subject.text not in names(value):
                        yield filed, Statement(subject, sentence.chain, (value,))
    for kind in ("mean-of", "variance-of", "mean-is", "variance-is"):
        for cue in cues.find_all(kind, sentence.text):
            first, second = sentence.within(cue.start, cue.end)
            named, valued = (second, first) if kind.endswith("of") else (first, second)
            subjects, value = names_in(named), valued[0].rows[0].term
            is_single = len(named) == len(valued) == len(subjects) == 1 and not valued[0].relations
            if value and is_single and sentence.is_plain(cue) and sentence.ends_at(cue.end):
                yield kind.partition("-")[0], Statement(subjects[0], sentence.chain, (value,))


def _properties(sentence: Sentence) -> Iterator[tuple[str, Statement]]:
    named = [definition.cue for definition in catalogue.definitions() if definition.cue]
    for kind in (*_PROPERTIES, *named):
        for cue in cues.find_all(kind, sentence.text):
            subjects = sentence.subjects(cue)
            if kind == "distribution":
                subjects = [] if cues.find("unnormalised", sentence.text) else _laws(cue, sentence)
            if not sentence.is_plain(cue):
                yield from _withdrawn([kind], subjects, sentence)
                continue
            filed = "identical" if kind == "random-sample" else kind
            for subject in subjects:
                yield filed, Statement(subject, sentence.chain, tuple(subjects))


def _laws(cue: Cue, sentence: Sentence) -> list[Node]:
    """In "X has density f" and in "f is the density of X", the density is f."""
    if not sentence.text[cue.end :].partition(FORMULA)[0].strip():
        following = sentence.within(cue.end, len(sentence.text))[:1]
        heads = [formula[0].head for formula in following if formula[0].head]
        if found := sentence.after(cue.end) or [own for own in heads if own.kind == "function"]:
            return found
    gap = sentence.text[: cue.start].rpartition(FORMULA)[2]
    return sentence.before(cue.start) if cues.opening("copula", gap) else []


def _conditions(sentence: Sentence, end: int) -> list[Node]:
    """The names after "given", at the start of the sentence or after the phrase that ends here."""
    found = cues.find_all("given-first", sentence.text)
    if len(found) != 1:
        return []
    (cue,) = found
    is_first = not sentence.text[: cue.start].strip()
    between = re.sub(FORMULA, "", prose.without("link", sentence.text[end : cue.start]))
    if is_first:
        # "Given Z, X and Y are": the comma ends the conditions.
        formulas = sentence.within(cue.end, sentence.text.find(","))
        return [name for formula in formulas for name in names_in(formula)]
    return sentence.after(cue.end) if cue.start >= end and not re.search(r"\w", between) else []


def _independent(
    left: Sequence[Node],
    right: Sequence[Node],
    given: Sequence[Node],
    sentence: Sentence,
    kind: str = "independent-of",
) -> Iterator[tuple[str, Statement]]:
    conditions = frozenset(map(variable_name, given))
    left, right = ([own for own in side if own not in given] for side in (left, right))
    for subjects, others in ((left, right), (right, left)):
        for subject in subjects if others else ():
            yield kind, Statement(subject, sentence.chain, tuple(others), conditions)
