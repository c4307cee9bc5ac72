"""What the library may know at one step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact
from derivations.checking.facts.library.statements import Statement, Statements
from derivations.checking.facts.library.variables import variable_name
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import names, outside_moments, substituted

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope


@dataclass(frozen=True, eq=False)
class Setting:
    scope: Scope
    statements: Statements
    chain: Chain

    def says(self, cue: str) -> bool:
        """Whether the document has this cue anywhere."""
        return self.scope.usage.says(cue)

    def supposes(self, cue: str) -> bool:
        """Whether the words that lead up to the step have this cue, and deny nothing."""
        item = self.chain.item
        return bool(item.cue(cue, "nearby") and not item.cue("hedge", "nearby"))

    def has(self, name: str, trait: str) -> bool:
        return self.scope.declarations.has(name, trait, self.chain.item)

    def definitions(self, name: str) -> list[Fact]:
        """The document's own."""
        return [fact for fact in self.scope.equations.definitions(name, self.chain) if fact.chain]

    def all_stated(self, kind: str, name: str) -> list[Statement]:
        return self.statements.about(kind, name, self.chain.item)

    def tabled(self, name: str) -> list[Statement]:
        """The probabilities that the last table in reach gives for a variable."""
        return self.statements.tabled(name, self.chain.item)

    def stated(self, kind: str, name: str) -> Statement | None:
        return next(iter(self.all_stated(kind, name)), None)

    def stated_of(self, kind: str, subject: Node) -> Statement | None:
        """What is said of one variable or element, in terms of its own indices."""
        for statement in self.all_stated(kind, subject.text):
            general = statement.subject
            if (general.kind, general.text) != (subject.kind, subject.text):
                continue
            if (indices := _bindings(general, subject)) is None:
                # What is said of X₀ alone may make an exception to an earlier word on every Xᵢ.
                if any(map(names, subject.children)):
                    return None
                continue
            law = statement.law
            if law:
                parameters = {key: substituted(own, indices) for key, own in law.parameters.items()}
                law = replace(law, parameters=parameters)
            terms = tuple(substituted(term, indices) for term in statement.terms)
            return replace(statement, subject=subject, terms=terms, law=law)
        return None

    def is_random(self, name: str) -> bool:
        """Whether the text calls a name random, or gives it a law or a moment."""
        found = (self.stated(kind, name) for kind in ("law", "mean", "variance"))
        return self.has(name, "random") or any(own and own.subject.text == name for own in found)

    def hidden_conditions(self, statement: Statement) -> frozenset[str]:
        """The variables on which a law or a moment is conditional, said or not."""
        used = statement.law.names if statement.law else frozenset()
        used = used.union(*map(names, statement.terms)) - {statement.subject.text}
        random = (Node("symbol", name) for name in used if self.is_random(name))
        return statement.given | frozenset(map(variable_name, random))

    def nodes(self, *wanted: str) -> Iterator[Node]:
        """Those of every row of the chain."""
        terms = (row.term for row in self.chain.rows if row.term)
        return (node for term in terms for node in term.walk() if node.kind in wanted)

    @cached_property
    def unaveraged(self) -> frozenset[str]:
        """The names that stand outside every moment somewhere in the chain."""
        terms = (row.term for row in self.chain.rows if row.term)
        return frozenset().union(*map(outside_moments, terms))


def _bindings(general: Node, subject: Node) -> dict[str, Node] | None:
    if len(general.children) != len(subject.children):
        return None
    found: dict[str, Node] = {}
    for index, value in zip(general.children, subject.children, strict=True):
        meant = found.setdefault(index.text, value) if index.kind == "symbol" else index
        if meant != value:
            return None
    return found
