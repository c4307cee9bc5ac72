"""What the library may know at one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain as joined
from typing import TYPE_CHECKING

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact
from derivations.checking.facts.library.statement import Statement
from derivations.checking.facts.library.statements import Statements
from derivations.checking.facts.library.variables import as_member, variable_name
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_capital, letter
from derivations.checking.terms.trees import names, outside_moments, substituted

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope

_MENTIONS = 8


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

    def is_own(self, name: str, cue: str) -> bool:
        """Whether the document defines a name, or says that it is something other than this."""
        for item in self.scope.declarations.mentions.until(name, self.chain.item, _MENTIONS):
            rest = item.words("rest")
            if (said := cues.opening("is-the", rest)) and not cues.opening(cue, rest[said.end :]):
                return True
            if cues.closing("other-statistic", item.before):
                return True
        return bool(self.definitions(name))

    def all_stated(self, kind: str, name: str) -> list[Statement]:
        return self.statements.about(kind, name, self.chain.item)

    def tabled(self, name: str) -> list[Statement]:
        """The probabilities that the last table in reach gives for a variable."""
        return self.statements.tabled(name, self.chain.item)

    def stated(self, kind: str, name: str) -> Statement | None:
        return next(iter(self.all_stated(kind, name)), None)

    def stated_of(self, kind: str, subject: Node) -> Statement | None:
        """What is said of one variable or element, in terms of its own indices."""
        member = as_member(subject) if subject.kind == "symbol" else None
        if member and not self.stated(kind, subject.text):
            subject = member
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

    def moving_in(self, term: Node) -> list[str]:
        """The names in a term that are random, or look it. Those that the text calls so lead."""
        functions = {node.text: node for node in term.walk() if node.kind == "function"}
        found = {
            name: 0 if self.is_random(name) else 1
            for name in names(term)
            if self.is_random(name) or self._looks_random(name)
            if name not in functions or _may_be_process(functions[name])
        }
        return sorted(found, key=lambda name: (found[name], name))

    def _looks_random(self, name: str) -> bool:
        if name in self.scope.vocabulary.counts or self.has(name, "constant"):
            return False
        is_statistic = name.startswith((r"\hat", r"\bar", r"\tilde"))
        return is_statistic or is_capital(name)

    def are_independent(self, variables: Sequence[Node]) -> bool:
        """Whether the text says so. An element that is listed twice stands for any two."""
        members = [as_member(own) or own for own in variables]
        if len(variables) < 2:
            return True
        indices = [own.children for own in set(members)]
        if len({own.text for own in members}) < len(indices) and any(map(names, joined(*indices))):
            return False
        item, declared = self.chain.item, self.scope.declarations.independent
        for found in ({own.text for own in variables}, {own.text for own in members}):
            groups = declared(min(found), item)
            if len(found) == 1 and self.stated("sample", min(found)):
                return True
            if any(found <= group for group in groups):
                return True
        stated = self.all_stated("independent-of", variables[0].text) * (len(variables) == 2)
        return any(variables[1] in own.terms and not own.given for own in stated)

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


def _may_be_process(function: Node) -> bool:
    """X(t) is random of itself. F(x), Φ⁻¹(a) and g(X) are not."""
    is_known = letter(function.text.lstrip("{")) in ("F", "G", r"\Phi") or "Pr" in function.text
    return not is_known and not any(is_capital(own) for own in names(function) - {function.text})


def _bindings(general: Node, subject: Node) -> dict[str, Node] | None:
    if len(general.children) != len(subject.children):
        return None
    found: dict[str, Node] = {}
    for index, value in zip(general.children, subject.children, strict=True):
        meant = found.setdefault(index.text, value) if index.kind == "symbol" else index
        if meant != value:
            return None
    return found
