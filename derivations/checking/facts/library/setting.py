"""What the library may know at one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain as joined
from itertools import pairwise
from typing import TYPE_CHECKING

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact
from derivations.checking.facts.library.statement import Statement
from derivations.checking.facts.library.statements import Statements
from derivations.checking.facts.library.variables import as_member, is_greek, variable_name
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_capital, letter
from derivations.checking.terms.trees import (
    NAMES_OF_VALUES,
    ZERO,
    kinds,
    names,
    outside_moments,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope

_MENTIONS = 8
_POSITIVE = (r"\sigma", r"\lambda", "s", "S", "se", "SE", "n", "N")
_STATISTICS = (r"\hat", r"\bar", r"\tilde")
_TIES = ("independent-of", "sample", "conditional-sample", "markov", "disjoint", "partition")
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

    def citing(self, cue: str) -> list[Node]:
        """The rows on both sides of each relation for which the text gives this reason."""
        chain, found = self.chain, list[Node]()
        for token, rows in zip(chain.relations, pairwise(chain.rows), strict=True):
            places = token.note, rows[1].side.remark, chain.item.sentence, chain.item.words("rest")
            if any(cues.find(cue, words) and not _is_doubted(words) for words in places):
                found += (row.term for row in rows if row.term)
        return found

    def independent(self, name: str) -> list[frozenset[str]]:
        """The sets of names, this one among them, that are said to be mutually independent."""
        declared = self.scope.declarations.independent(name, self.chain.item)
        return declared or [self.by_independence] * (name in self.by_independence)

    @cached_property
    def by_independence(self) -> frozenset[str]:
        """The variables of the rows that hold "by independence", if nothing else could be meant."""
        cited = self.citing("bare-independence")
        rows = cited or self.citing("iid")
        nodes = [node for row in rows for node in row.walk()]
        values = (own for own in nodes if own.kind == "variable" and "event" not in kinds(own))
        moving = {name for row in rows for name in self.moving_in(row)}
        drawn = {*(own for own in nodes if own.kind in NAMES_OF_VALUES and own.text in moving)}
        drawn |= {symbol(own.text) for own in values if not is_greek(own)}
        drawn = {own for own in drawn if not self._is_derived(own.text)}
        members = {as_member(own) or own for own in drawn}
        stems = {variable_name(symbol(own.text)) for own in members}
        is_conditional = any(
            own.kind == "given"
            or (own.kind == "density" and not all(map(is_greek, own[1].children)))
            for own in nodes
        )
        # Beside a condition, or of pairs (Xᵢ, Yᵢ), the word may mean less than that all are.
        is_open = any(names(index) for own in members for index in own.children)
        if ((is_open or not cited) and len(stems) > 1) or (is_conditional and len(stems) != 2):
            return frozenset()
        found = frozenset(own.text for own in (*drawn, *members))
        spelt = found | {name.upper() for name in found if len(name) == 1}
        is_tied = self.chain.item.cue("trait dependent", "paragraph") or any(
            map(self._is_tied, spelt)
        )
        return frozenset() if is_tied else found

    def _is_derived(self, name: str) -> bool:
        is_defined = self.definitions(name) or symbol(name) == self.chain.head
        return name.startswith(_STATISTICS) or "_{(" in name or bool(is_defined)

    def _is_tied(self, name: str) -> bool:
        """Whether the text says what a variable is, or how it stands to others."""
        law = self.stated("law", name)
        return bool(
            self.has(name, "dependent")
            or self.is_said_of(name, "tied")
            or self.is_own(name, "plain-draw")
            or any(self.stated(kind, name) for kind in _TIES)
            or (law and self.hidden_conditions(law))
            or any(fact.pattern.text == "Cov" for fact in self.others(name))
        )

    def has(self, name: str, trait: str) -> bool:
        return self.scope.declarations.has(name, trait, self.chain.item)

    def definitions(self, name: str) -> list[Fact]:
        """The document's own."""
        return [fact for fact in self.scope.equations.definitions(name, self.chain) if fact.chain]

    def others(self, name: str) -> list[Fact]:
        """Its equations about a name that define nothing."""
        return self.scope.equations.others(name, self.chain)

    def is_own(self, name: str, cue: str) -> bool:
        """Whether the document defines a name, or says that it is something other than this."""
        for item in self.scope.declarations.mentions.until(name, self.chain.item, _MENTIONS):
            rest = item.words("rest")
            if (said := cues.opening("is-the", rest)) and not cues.opening(cue, rest[said.end :]):
                return True
            if cues.closing("other-statistic", item.before):
                return True
        return bool(self.definitions(name)) or any(
            fact.pattern == Node("symbol", name) and not fact.is_reversed
            for fact in self.others(name)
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
        return [] if self.is_integrated(name) else self.statements.tabled(name, self.chain.item)

    def is_integrated(self, name: str) -> bool:
        """Then a variable is no longer the one with a few values that an earlier example had."""
        binders = self.nodes("ranged", "total")
        return any(own.text.startswith("int") and own[1].text == name for own in binders)

    def stated(self, kind: str, name: str) -> Statement | None:
        return next(iter(self.all_stated(kind, name)), None)

    def stated_of(self, kind: str, subject: Node) -> Statement | None:
        """What is said of one variable or element, in terms of its own indices."""
        member = as_member(subject) if subject.kind == "symbol" else None
        if member and not self.stated(kind, subject.text):
            subject = member
        for statement in self.all_stated(kind, subject.text):
            general = statement.subject
            if general.kind == "symbol" and subject.children and self.stated("copy", subject.text):
                return statement.at(subject, {})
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
        return name.startswith(_STATISTICS) or is_capital(name)

    def are_independent(self, variables: Sequence[Node]) -> bool:
        """Whether the text says so. An element that is listed twice stands for any two."""
        members = [as_member(own) or own for own in variables]
        if len(variables) < 2:
            return True
        indices = [own.children for own in set(members)]
        if len({own.text for own in members}) < len(indices) and any(map(names, joined(*indices))):
            return False
        for found in ({own.text for own in variables}, {own.text for own in members}):
            groups = self.independent(min(found))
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


def _is_doubted(words: str) -> bool:
    return any(cues.find(kind, words) for kind in ("hedge", "goal", "denial"))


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
