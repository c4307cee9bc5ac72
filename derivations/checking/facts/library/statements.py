"""What the text says of named things, filed by kind, name and reach."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.facts.library import draws
from derivations.checking.facts.library.reading import StatementReader
from derivations.checking.facts.library.sentences import Sentence, sentences_of
from derivations.checking.facts.library.statement import Statement
from derivations.checking.facts.library.tables import Table, tables_of
from derivations.checking.facts.library.variables import (
    as_member,
    base_name,
    case_name,
    variable_name,
)
from derivations.checking.latex.tree import Node
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import kinds, names, symbol

# What is said of F is not said of f.
_OF_FUNCTIONS = (
    "cumulative",
    "density-of",
    "distribution",
    "increasing",
    "decreasing",
    "convex",
    "concave",
)
_RECENT = 6


class Statements:
    def __init__(self, chains: Sequence[Chain], vocabulary: Vocabulary) -> None:
        self._chains, self._reader = chains, StatementReader(vocabulary)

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
            for table in self._by_variable.until(name, item)
            for event, number in table.probabilities.items()
        ]

    def drawn(self, name: str, item: Item) -> list[Node]:
        """What stands after the last `name ∼`, be it a known law or not."""
        return self._drawn.until(name, item)

    @cached_property
    def _drawn(self) -> History[Node]:
        history: History[Node] = History()
        for chain in self._chains:
            if [own.text for own in chain.relations] == [r"\sim"]:
                subject, law = (row.term for row in chain.rows)
                if subject and law:
                    history.add(subject.text, chain.item, chain.item.supposed, law)
        return history

    def values_seen(self, name: str) -> frozenset[Node]:
        """The numbers that a variable is set to anywhere in the document."""
        return frozenset(self._numbers.get(name, ()))

    @cached_property
    def _numbers(self) -> dict[str, set[Node]]:
        found: dict[str, set[Node]] = {}
        for chain in self._chains:
            terms = [row.term for row in chain.rows if row.term]
            pairs = [(variable_name(terms[0]), terms[-1])] if chain.relations and terms else []
            for node in (node for term in terms for node in term.walk()):
                if node.kind == "variable":
                    pairs.append((node.text, node[0]))
                elif (member := as_member(node)) and len(member.children) == 1:
                    pairs.append((case_name(member.text), member[0]))
            for name, value in (pair for pair in pairs if not names(pair[1])):
                found.setdefault(name, set()).add(value)
        return found

    @cached_property
    def probabilities(self) -> list[Node]:
        """Those to which the document gives a value that holds no other."""
        ends = ((own.head, own.rows[-1].term) for own in self._chains if own.relations)
        return [
            head
            for head, last in ends
            if head and last and head.kind == "density" and "density" not in kinds(last)
        ]

    @cached_property
    def subjects(self) -> frozenset[str]:
        """The variables that have a density anywhere in the document."""
        terms = (row.term for own in self._chains for row in own.rows if row.term)
        found = (node for term in terms for node in term.walk() if node.kind == "density")
        return frozenset(own.text for node in found for own in node[0].children)

    @cached_property
    def has_phi(self) -> bool:
        return any("Phi" in kinds(row.term) for own in self._chains for row in own.rows if row.term)

    @cached_property
    def tables(self) -> list[Table]:
        return list(tables_of(self._chains))

    @cached_property
    def explained(self) -> frozenset[str]:
        """The names in the prose and in the laws, anywhere in the document."""
        chains = (
            own
            for own in self._chains
            if not own.item.is_display or any(token.text == r"\sim" for token in own.relations)
        )
        return frozenset().union(
            *(names(row.term) for own in chains for row in own.rows if row.term)
        )

    def tabled_values(self, name: str, item: Item) -> tuple[Node, ...]:
        return next(
            (table.values.get(name, ()) for table in self._by_variable.until(name, item)), ()
        )

    @cached_property
    def _by_variable(self) -> History[Table]:
        history: History[Table] = History()
        for table in self.tables:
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
            for kind, statement in self._reader.read(sentence):
                is_lasting = statement.is_withdrawn or kind == "introduced"
                reach = sentence.item.supposed if is_lasting else sentence.reach
                # The values of a variable are part of what it is.
                if kind == "values" and not statement.chain.item.opens_case:
                    reach = reach or sentence.item.supposed
                if reach is None:
                    continue
                for own in _with_member(statement):
                    for key in _keys(kind, own.subject):
                        history.add((kind, key), sentence.item, reach, own)
        return history


def _with_member(statement: Statement) -> list[Statement]:
    """Xᵢ and its μᵢ may each have been read as one name, and yet speak of every member."""
    subject = statement.subject
    member = as_member(subject)
    letters = names(member) & set("ijknt") if member else frozenset()
    if not (member and letters) or (subject.kind == "symbol" and not letters & set("ijt")):
        return [statement]
    used = frozenset().union(
        *map(names, statement.terms), statement.law.names if statement.law else ()
    )
    scripts = {name: re.findall(r"\\?[A-Za-z]+", name.partition("_")[2]) for name in used}
    indexed = {
        name: as_member(symbol(name)) for name in used if letters.intersection(scripts[name])
    }
    found = [statement] * (subject.kind == "symbol")
    if all(indexed.values()):
        values = {name: own for name, own in indexed.items() if own}
        found.append(statement.at(member if values else draws.at_any_time(member), values))
    return found


def _keys(kind: str, subject: Node) -> set[str]:
    """A statement is found under a name, under that of its entries, and under its variable's."""
    if subject.kind in ("function", "density") or kind in _OF_FUNCTIONS:
        return {base_name(subject)}
    keys = {subject.text, components_name(subject.text)}
    return keys | {variable_name(subject)} if subject.kind == "symbol" else keys
