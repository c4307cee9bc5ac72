"""Variables with a few known values, and probabilities that follow from the stated ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from math import prod

from derivations.checking.facts.library.distributions import is_inferred
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.events import joined
from derivations.checking.facts.library.independence import Independence
from derivations.checking.facts.library.linear import difference, over, times, total
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.statement import DOTS
from derivations.checking.facts.library.tables import exact
from derivations.checking.facts.library.variables import (
    as_member,
    case_name,
    density,
    letter_of,
    sequence_of,
    space_of,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import is_phrase, letter
from derivations.checking.terms.trees import (
    ONE,
    ZERO,
    added,
    kinds,
    names,
    replaced,
    substituted,
    symbol,
)

_EVENT_LETTERS = frozenset("ABCDEFHM")
_ENTRY = re.compile(r"([tz])_\{(?:([a-z]),)?([cjk])\}")
_SUMS = ("sum", "ranged", "total")
_MAX_OUTCOMES = 12
_MAX_DEPTH = 5
_MAX_VARIABLES = 4

Variables = frozenset[Node]


def values_of(name: str, setting: Setting, draft: Draft) -> tuple[Node, ...]:
    """All the values of a variable, if they are few and the text gives them."""
    if setting.is_integrated(name):
        return ()
    if values := setting.statements.tabled_values(name, setting.chain.item):
        return values
    if (stated := setting.stated("partition", sequence_of(name))) and stated.terms:
        members = [as_member(own) for own in stated.terms]
        if all(own and own[0].kind == "number" for own in members):
            return tuple(own[0] for own in members if own)
    for subject in letter_of(spanning("variable", name, ONE)):
        if stated := setting.stated_of("values", subject):
            return _written_out(stated.terms)
        drawn = setting.stated_of("law", subject)
        if drawn and drawn.law and drawn.law.family.is_discrete:
            return _written_out((drawn.law.support[0], DOTS, drawn.law.support[1]))
        if drawn:
            return ()
        if setting.stated_of("binary", subject):
            taken = {own[0] for own in draft.nodes("variable") if own.text == name}
            numbers = sorted((own for own in taken if not names(own)), key=repr)
            is_bit = {ONE, *numbers, *setting.statements.values_seen(name)} <= {ZERO, ONE}
            return tuple(numbers) if len(numbers) == 2 else (ZERO, ONE) * is_bit
    return _split_into(name, setting, draft)


def _split_into(name: str, setting: Setting, draft: Draft) -> tuple[Node, ...]:
    """The cases of a normaliser, as in Bayes' rule, if the document knows of no other case."""
    for below in (node[1] for node in draft.nodes("quotient") if node[1].kind == "sum"):
        cases = [_numbers(part, name) for part in below.children if part.text == "+"]
        found = frozenset().union(*cases)
        is_split = len(found) == len(below.children) > 1 and all(len(own) == 1 for own in cases)
        runs = [{-1, 1}, *(set(range(at, at + len(found))) for at in (0, 1))]
        is_run = set(map(exact, found)) in runs
        is_counted = setting.stated("count", sequence_of(name)) or not is_inferred(name, draft)
        if is_split and is_run and not is_counted and setting.statements.values_seen(name) <= found:
            return tuple(sorted(found, key=repr))
    return ()


def _numbers(term: Node, name: str) -> frozenset[Node]:
    found = (own[0] for own in term.walk() if (own.kind, own.text) == ("variable", name))
    return frozenset(own for own in found if not names(own))


def as_cases(draft: Draft, setting: Setting) -> Draft:
    """The events B₁, B₂, … of a partition are the values 1, 2, … of one variable."""
    drawn = {own: as_member(own[0]) for own in draft.nodes("variable")}
    events = {own: member for own, member in drawn.items() if member and _is_event(own, member)}
    below = {
        own for node in draft.nodes("quotient") if node[1].kind in _SUMS for own in node[1].walk()
    }
    alone = {own[0][0] for own in draft.nodes("density") if len(own[0].children) == 1}
    normalised = {member.text for own, member in events.items() if own in below & alone}
    conditional = (
        own for node in draft.nodes("density") if node[1].children for own in node[0].children
    )
    normalised &= {events[own].text for own in conditional if own in events}
    if setting.citing("total-probability"):
        normalised |= {events[own].text for own in _conditions(draft) if own in events}
    stated = {member.text: setting.stated("partition", member.text) for member in events.values()}

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term.kind not in ("density", "given"):
            return None
        found = {own: as_member(own[0]) for own in term.walk() if own.kind == "variable"}
        members = {
            own: member
            for own, member in found.items()
            if member and _is_event(own, member)
            if stated.get(member.text) or member.text in normalised
        }
        if not members or len({member.text for member in members.values()}) < len(members):
            return None
        for own, member in members.items():
            term = replaced(term, own, spanning("variable", case_name(member.text), member[0]))
        said = next(filter(None, (stated.get(member.text) for member in members.values())), None)
        return Use(term, "the events are a partition", said.chain if said else None, bool(said))

    return draft.rewritten(rule) if normalised or any(stated.values()) else draft


def _conditions(draft: Draft) -> Iterator[Node]:
    """The variables that a sum splits a probability by."""
    sums = (node for binder in draft.nodes("ranged", "total") for node in binder.walk())
    for node in (own for own in sums if own.kind == "density"):
        yield from node[1].children or node[0].children[1:]


def as_one_of_many(draft: Draft, setting: Setting) -> Draft:
    """With a one-hot z, the event zₖ = 1 is its k-th value."""
    indices = {own[1].text for own in draft.nodes("ranged", "total") if own.text.startswith("sum")}
    if not (indices and setting.says("one-hot")):
        return draft

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        found = _ENTRY.fullmatch(term.text) if term.kind == "variable" and term[0] == ONE else None
        if found is None or not (
            found[3] in indices or found[3] in setting.scope.vocabulary.indices
        ):
            return None
        name = rf"\mathbf{{{found[1]}}}" + (f"_{{{found[2]}}}" if found[2] else "")
        is_said = bool(setting.stated("one-hot", found[1]))
        return Use(spanning("variable", name, symbol(found[3])), "it is one-hot", is_firm=is_said)

    return draft.rewritten(rule)


def _is_event(drawn: Node, member: Node) -> bool:
    """Aᵢ and Cₖ are events. Xᵢ is a variable, and `Bᵢ = b` a value."""
    is_bare = drawn.text.startswith(member.text) and len(member.children) == 1
    return is_bare and letter(member.text) in _EVENT_LETTERS


def _written_out(values: tuple[Node, ...]) -> tuple[Node, ...]:
    if DOTS not in values:
        return values if len(values) <= _MAX_OUTCOMES else ()
    if not (values[0].text.isdecimal() and values[-1].text.isdecimal()):
        return ()
    numbers = range(int(values[0].text[:9]), int(values[-1].text[:9]) + 1)
    return (
        tuple(Node("number", str(own)) for own in numbers) if len(numbers) <= _MAX_OUTCOMES else ()
    )


def term_by_term(draft: Draft, setting: Setting) -> Draft:
    """A sum over all of a few values is written out."""

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        name = term.text.partition(" ")[2]
        if term.kind != "total" or term.text != space_of(name):
            return None
        values = values_of(name, setting, draft)
        cases = [("+", substituted(term[0], {term[1].text: value})) for value in values]
        return Use(added(*cases), f"these are all the values of ${name}$") if cases else None

    return draft.rewritten(rule)


def by_total_probability(draft: Draft, setting: Setting) -> Draft:
    """Each probability is summed from the joint ones of the variables that are split into cases."""
    taken: dict[str, set[Node]] = {}
    for drawn in draft.nodes("variable"):
        taken.setdefault(drawn.text, set()).add(drawn[0])
    found = {name: values_of(name, setting, draft) for name in sorted(taken)}
    cases = {name: own for name, own in found.items() if own and taken[name] & set(own)}
    if not cases or prod(map(len, cases.values())) > _MAX_OUTCOMES:
        return draft

    def joint(law: str, variables: tuple[Node, ...]) -> Node:
        missing = [name for name in cases if all(own.text != name for own in variables)]
        outcomes = product(
            *([spanning("variable", own, value) for value in cases[own]] for own in missing)
        )
        return added(*(("+", density(law, [*variables, *more])) for more in outcomes))

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        if term.kind != "density":
            return None
        of, given = (part.children for part in term.children)
        value = spanning("quotient", "", joint(term.text, of + given), joint(term.text, given))
        return Use(value, "the law of total probability")

    return draft.rewritten(rule)


def by_stated_probabilities(draft: Draft, setting: Setting) -> Draft:
    """All the densities of a step in terms of those that the text gives, or none of them."""
    if not (setting.statements.probabilities or setting.statements.tables):
        return draft
    found = draft.rewritten(_Inference(draft, setting).rule)
    return draft if found.nodes("density") else found


class _Inference:
    """The product rule, complements, total probability and Bayes' rule, tried in that order."""

    def __init__(self, draft: Draft, setting: Setting) -> None:
        self._draft, self._setting = draft, setting
        self._independence = Independence(draft, setting)
        self._found: dict[tuple[Variables, Variables, int], Use | None] = {}
        self._stated: dict[tuple[Variables, Variables], Use | None] = {}

    def rule(self, term: Node, _: frozenset[str]) -> Use | None:
        if (term.kind, term.text) != ("density", "p"):
            return None
        of, given = (frozenset(part.children) for part in term.children)
        if len(of | given) > _MAX_VARIABLES:
            return None
        return next(filter(None, (self._value(of, given, own) for own in range(_MAX_DEPTH))), None)

    def _value(self, of: Variables, given: Variables, depth: int) -> Use | None:
        if (of, given, depth) not in self._found:
            found = self._as_stated(of, given)
            if found is None and depth:
                found = next(filter(None, self._derived(of, given, depth - 1)), None)
            self._found[of, given, depth] = found
        return self._found[of, given, depth]

    def _as_stated(self, of: Variables, given: Variables) -> Use | None:
        if (of, given) not in self._stated:
            self._stated[of, given] = next(self._statements(of, given), None)
        return self._stated[of, given]

    def _statements(self, of: Variables, given: Variables) -> Iterator[Use]:
        term = density("p", _ordered(of), _ordered(given))
        for statement in self._setting.tabled(min(own.text for own in of)):
            if [frozenset(part.children) for part in statement.subject.children] == [of, given]:
                yield Use(statement.terms[0], "the table", statement.chain)
        for name in sorted(own for own in names(term) if own.endswith(")")):
            for fact in self._setting.definitions(name):
                value = term if fact.is_loose or fact.bindings(term) is None else fact(term)
                if "density" not in kinds(value):
                    yield Use(value, "a stated probability", fact.chain)

    def _derived(self, of: Variables, given: Variables, depth: int) -> Iterator[Use | None]:
        def combined(
            origin: str, build: Callable[..., Node], *parts: tuple[Variables, Variables]
        ) -> Use | None:
            uses = []
            for part in parts:
                if (use := self._value(*part, depth)) is None:
                    return None
                uses.append(use)
            origins = dict.fromkeys(
                [origin, *(own for use in uses for own in use.origin.split("; "))]
            )
            return Use(build(*(use.value for use in uses)), "; ".join(origins), uses[0].chain)

        for drawn in _ordered(of):
            one, rest = frozenset([drawn]), of - {drawn}
            if rest:
                kept = self._independence.needed(drawn, rest | given)
                yield combined("the product rule", times, (one, kept), (rest, given))
                yield combined("the product rule", times, (rest, given | one), (one, given))
            for cases in (own for own in self._cases if drawn in own and not rest):
                others = (frozenset([own]) for own in cases if own != drawn)
                yield combined("the complement", _rest, *((own, given) for own in others))
        present = {own.text for own in of | given}
        for cases in self._cases if len(present) < _MAX_VARIABLES else ():
            if present.isdisjoint(own.text for own in cases):
                parts = ((of | {case}, given) for case in cases)
                yield combined("the law of total probability", total, *parts)
        if given:
            yield combined("Bayes' rule", over, (of | given, frozenset()), (given, frozenset()))

    @cached_property
    def _cases(self) -> list[tuple[Node, ...]]:
        """Events that exclude each other and cover everything, from the chain and its tables."""
        here = (*self._draft.nodes("variable"), *self._setting.nodes("variable"))
        stated = (own for own in self._setting.statements.probabilities if own[0][0] in here)
        conditions = (own for term in stated for own in term[1].children)
        drawn = dict.fromkeys((*here, *conditions))
        found = {own.text for own in drawn}
        tabled = (own.subject for name in sorted(found) for own in self._setting.tabled(name))
        found |= {own.text for term in tabled for own in term.walk() if own.kind == "variable"}
        values = {name: values_of(name, self._setting, self._draft) for name in sorted(found)}
        cases = [
            tuple(spanning("variable", name, value) for value in own)
            for name, own in values.items()
            if own
        ]
        events = (own for own in drawn if own[0] == symbol(own.text) and _may_be_event(own.text))
        return cases + [(own, joined("not", [own])) for own in events]


def _may_be_event(name: str) -> bool:
    return is_phrase(name) or (letter(name).isupper() and letter(name) not in "XYZ")


def _ordered(variables: Variables) -> list[Node]:
    return sorted(variables, key=repr)


def _rest(*terms: Node) -> Node:
    return difference(ONE, total(*terms))
