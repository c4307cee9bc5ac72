"""What the library may know at one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from derivations.checking.terms.trees import NAMES_OF_VALUES, ZERO, names, outside_moments

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope

_MENTIONS = 8
_POSITIVE = (r"\sigma", r"\lambda", "s", "S", "se", "SE", "n", "N")
_OF_MEMBERS = ("law", "mean", "variance", "square", "identical", "sample")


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
        others = self.scope.equations.others(name, self.chain)
        return bool(self.definitions(name)) or any(
            fact.pattern == Node("symbol", name) and not fact.is_reversed for fact in others
        )

    def all_stated(self, kind: str, name: str) -> list[Statement]:
        found = self.statements.about(kind, name, self.chain.item)
        return [] if found and kind in _OF_MEMBERS and self._has_odd_member(name) else found

    def _has_odd_member(self, sequence: str) -> bool:
        """X₍₁₎, a member at a random place, and X₀ beside X₁, …, Xₙ are not among the draws."""
        if f"{sequence}_{{(" in self.chain.item.passage.text:
            return True
        members = (as_member(own) for own in self.nodes(*NAMES_OF_VALUES))
        places = [
            index for own in members if own and own.text == sequence for index in own.children
        ]
        letters = frozenset().union(*map(names, places))
        counted = self.statements.about("count", sequence, self.chain.item)[:1]
        ends = [end for own in counted for end in own.terms]
        letters = letters.difference(*map(names, ends))
        is_random = any(self.has(name, "random") or self._looks_random(name) for name in letters)
        return is_random or bool(ends and ZERO in places)

    def is_sample(self, sequence: str) -> bool:
        """Draws from a law with a random parameter are independent only given that."""
        law = self.stated("law", sequence)
        return bool(self.stated("sample", sequence)) and not (law and self.hidden_conditions(law))

    def is_positive(self, term: Node, usual: Sequence[str] = ()) -> bool:
        """Whether the text or a law says so, or else it is named as a spread, rate or count is."""
        name = term.text
        drawn = self.stated("law", name)
        if drawn and drawn.subject.text == name:
            law = drawn.law
            return bool(law and law.support[:1] == (ZERO,) and not law.family.is_discrete)
        if domain := self.scope.declarations.domain(name, self.chain.item):
            least = domain.ends(name)[0]
            if least.kind == "number" or not domain.is_integer:
                return least.kind == "number"
        return letter(name) in (*_POSITIVE, *usual) and not self.is_said_of(name, "open-sign")

    def is_said_of(self, name: str, cue: str) -> bool:
        """Whether a sentence that mentions a name has this cue."""
        items = self.scope.declarations.mentions.until(name, self.chain.item, _MENTIONS)
        return any(item.cue(cue, "sentence", "rest") for item in items)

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
            return statement.at(subject, indices)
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
            if len(found) == 1 and self.is_sample(min(found)):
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
