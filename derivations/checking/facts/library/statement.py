"""One thing that the text says of a name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.library.laws import Law
from derivations.checking.facts.library.sentences import Sentence
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import substituted

# In a list of values, all the whole numbers between its neighbours.
DOTS = Node("constant", "dots")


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

    def at(self, subject: Node, values: Mapping[str, Node]) -> Statement:
        """The same of another subject, with some names replaced."""
        law = self.law
        if law:
            parameters = {key: substituted(own, values) for key, own in law.parameters.items()}
            law = replace(law, parameters=parameters)
        terms = tuple(substituted(term, values) for term in self.terms)
        return replace(self, subject=subject, terms=terms, law=law)


# Statements, each with its kind.
Filed = Iterator[tuple[str, Statement]]


def withdrawn(kinds: Sequence[str], subjects: Sequence[Node], sentence: Sentence) -> Filed:
    for kind in kinds:
        for subject in subjects:
            yield kind, Statement(subject, sentence.chain, is_withdrawn=True)
