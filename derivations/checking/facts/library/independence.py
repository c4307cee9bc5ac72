"""Densities that factorise: by stated independence, or by the Markov property.

Every rule finds A, B and C with A independent of B given C, so that p(A, B, C) is
p(A, C) p(B, C) / p(C). With every joint density split as far as it goes, equal ones look alike.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import filterfalse

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.indices import Index, linear, precedes, shifted
from derivations.checking.facts.library.lists import of_sample
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    as_member,
    density,
    is_greek,
    variable,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import (
    ONE,
    added,
    letters_in,
    multiplied,
    names,
    replaced,
    substituted,
    symbol,
)

Variables = frozenset[Node]

_INDEXED = re.compile(r"(.*?)[_^]\{\(?([-+\w ]+)\)?\}")
_NONE: Variables = frozenset()


@dataclass(frozen=True)
class Members:
    """The members of a sequence from one index to another."""

    sequence: str
    first: Index
    last: Index


@dataclass(frozen=True)
class Split:
    first: Variables
    given: Variables
    origin: str
    chain: Chain | None = None


def factorised(draft: Draft, setting: Setting) -> Draft:
    independence = Independence(draft, setting)
    draft = draft.rewritten(independence.product).rewritten(partial(of_sample, setting))
    return draft.rewritten(independence.rule)


class Independence:
    def __init__(self, draft: Draft, setting: Setting) -> None:
        self._draft, self._setting = draft, setting

    def rule(self, term: Node, _: frozenset[str]) -> Use | None:
        # A q is an approximation, which need not factorise as the model does.
        if term.kind != "density" or letter(term.text) == "q":
            return None
        if use := self._of_list(term):
            return use
        of, given = (frozenset(part.children) for part in term.children)
        fixed = frozenset(own for own in given if self._is_parameter(own))
        used: list[Split] = []
        powers = self._factors(of | given, fixed, used)
        powers.subtract(self._factors(given, fixed, used))
        if not used:
            return None
        above, below = (
            multiplied(
                density(term.text, _ordered(part - fixed), _ordered(fixed))
                for part, count in powers.items()
                for _ in range(count * sign)
            )
            for sign in (1, -1)
        )
        origin = "; ".join(dict.fromkeys(split.origin for split in used))
        value = above if below == ONE else spanning("quotient", "", above, below)
        return Use(value, origin, used[0].chain, all(split.chain for split in used))

    def _of_list(self, term: Node) -> Use | None:
        """Pr(X₁ ≤ x, …, Xₙ ≤ x) is a product for independent draws."""
        events = term[0].children
        if len(events) < 3 or events[-2].text != r"\dots" or events[0][0].kind != "relation":
            return None
        if not all(map(self._is_parameter, term[1].children)):
            return None
        first, last = (
            as_member(own[0][0]) if own[0].children else None for own in (events[0], events[-1])
        )
        if not (first and last and first.children == (ONE,) and len(last.children) == 1):
            return None
        index = symbol("i'")
        member = first.become("element", first.text, index)
        general = replaced(events[0][0], events[0][0][0], member)
        places = [*(Node("number", str(at + 1)) for at in range(len(events) - 2)), last[0]]
        for drawn, place in zip((*events[:-2], events[-1]), places, strict=True):
            if drawn[0].kind != "relation" or not (own := as_member(drawn[0][0])):
                return None
            if replaced(drawn[0], drawn[0][0], own) != substituted(general, {index.text: place}):
                return None
        setting = self._setting
        if setting.moving_in(general[1]) or not setting.are_independent([member, member]):
            return None
        single = density(
            term.text, [events[0].become("variable", events[0].text, general)], term[1].children
        )
        return Use(spanning("ranged", "prod", single, index, ONE, last[0]), "they are independent")

    def needed(self, drawn: Node, conditions: Variables) -> Variables:
        """The conditions on which a variable depends."""
        for split in self._splits(conditions | {drawn}, _NONE):
            if {drawn} in (split.first, (conditions | {drawn}) - split.first - split.given):
                return split.given
        return conditions

    def _factors(self, joint: Variables, fixed: Variables, used: list[Split]) -> Counter[Variables]:
        if not joint - fixed:
            return Counter()
        split = next(self._splits(joint - fixed, fixed), None) if len(joint - fixed) > 1 else None
        if split is None:
            return Counter([joint])
        used.append(split)
        given = split.given | fixed
        # The state that a list ends with is one of its members already.
        powers = self._factors(split.first | (given & joint), fixed, used)
        powers.update(self._factors((joint - split.first) | given, fixed, used))
        powers.subtract(self._factors(given, fixed, used))
        return powers

    def _splits(self, joint: Variables, fixed: Variables) -> Iterator[Split]:
        for drawn in _ordered(joint):
            yield from self._as_stated(drawn, joint, fixed)
        for drawn in _ordered(joint):
            yield from self._at_state(drawn, joint)

    @cached_property
    def _unknowns(self) -> frozenset[str]:
        """The Greek letters that have a density somewhere in the chain."""
        found = (*self._draft.nodes("density"), *self._setting.nodes("density"))
        drawn = (own for node in found for own in node[0].children)
        return frozenset(own.text for own in drawn if is_greek(own))

    def _is_parameter(self, drawn: Node) -> bool:
        return is_greek(drawn) and drawn.text not in self._unknowns

    def _as_stated(self, drawn: Node, joint: Variables, fixed: Variables) -> Iterator[Split]:
        name = _source(drawn)
        for spelt in (
            dict.fromkeys([name, name.upper() if len(name) == 1 else name]) if name else ()
        ):
            for others, given, chain in self._stated(spelt, drawn):
                held = frozenset(own for own in joint if own.text in given or _source(own) in given)
                # To know that Z > 0 is not to know Z.
                present = {variable_name(symbol(own.text)) for own in held | fixed}
                rest = joint - held - {drawn}
                is_given = {variable_name(symbol(own)) for own in given} <= present
                if drawn in held or not (rest and is_given):
                    continue
                if all(_source(own) in others and _are_apart(drawn, own) for own in rest):
                    origin = "they are independent" + " given the condition" * bool(given)
                    yield Split(frozenset([drawn]), held, origin, chain or self._setting.chain)

    def _stated(
        self, name: str, drawn: Node
    ) -> Iterator[tuple[set[str], frozenset[str], Chain | None]]:
        """What a variable is independent of, and given what."""
        setting = self._setting
        for whole in dict.fromkeys([name, drawn.text]):
            for statement in setting.all_stated("independent-of", whole):
                subjects = (statement.subject, *statement.terms)
                if all(names(index) for own in subjects for index in own.children):
                    others = {_folded(own.text) for own in statement.terms}
                    yield others, statement.given, statement.chain
        samples = [frozenset([name])] * bool(setting.stated("sample", name))
        for group in setting.independent(name) or samples:
            # Draws from a law whose parameter is random are independent only given it.
            hidden = self._unknowns - group if members_of(drawn) else frozenset()
            for member in group:
                if law := setting.stated("law", member):
                    hidden |= setting.hidden_conditions(law)
            yield set(map(_folded, group)), hidden, None

    def _at_state(self, drawn: Node, joint: Variables) -> Iterator[Split]:
        """Given a state, the past is independent of the future, and its emission of all else."""
        members = members_of(drawn)
        if members is None or (model := self._chain_of(members.sequence)) is None:
            return
        sequences, chain = model
        places = {own: members_of(own) for own in joint - {drawn}}
        if not all(place and place.sequence in sequences for place in places.values()):
            return
        now, is_list = members.last, drawn[0].kind == "span"
        state = frozenset([self._last_of(drawn) if is_list else drawn])
        future = {own for own, place in places.items() if place and precedes(now, place.first)}
        past = {
            own
            for own, place in places.items()
            if place and (place.last == now or precedes(place.last, now))
        }
        if future and (past or is_list) and future | past == places.keys():
            yield Split(frozenset(past | ({drawn} if is_list else set())), state, _MARKOV, chain)
        for own, place in places.items() if len(places) > 1 and not is_list else ():
            is_emitted = place and place.sequence != members.sequence and place.first == now
            is_single = own[0].kind != "span"
            if is_emitted and is_single and all(_are_apart(own, other) for other in joint - {own}):
                yield Split(frozenset([own]), state, _MARKOV, chain)

    def _last_of(self, listed: Node) -> Node:
        """The last member of a list, as the step itself would write it."""
        span, members = listed[0], members_of(listed)
        value = substituted(span[0], {span[1].text: span[3]})
        for own in self._draft.nodes("variable"):
            place = members_of(own)
            if own[0] == value and members and place and place.first == members.last:
                return own
        return variable(value)

    def _chain_of(self, sequence: str) -> tuple[set[str], Chain | None] | None:
        """If a sequence is a Markov chain: it and its emissions, and where that is said."""
        setting = self._setting
        found = (setting.stated("markov", own) for own in (sequence, sequence.upper()))
        stated = next(filter(None, found), None)
        links = [
            (place, condition)
            for node in (*self._draft.nodes("density"), *setting.nodes("density"))
            for given in [list(filterfalse(self._is_parameter, node[1].children))]
            if len(node[0].children) == len(given) == 1
            if (place := members_of(node[0][0])) and (condition := members_of(given[0]))
            if condition.sequence == sequence
        ]
        if setting.says("hidden-markov"):
            has_steps = any(own.sequence == sequence for own, _ in links)
            emitted = {own.sequence for own, state in links if own.first == state.first == own.last}
            # A step of a filter has the observations only among its conditions.
            listed = (
                members_of(own) for own in self._draft.nodes("variable") if own[0].kind == "span"
            )
            emitted = emitted or {own.sequence for own in listed if own and has_steps}
            if len(emitted - {sequence}) == 1:
                return {sequence, *emitted}, None
            # What is observed of a hidden chain is no chain.
            return ({sequence}, stated.chain) if stated else None
        # In a text on Markov chains, a step from one member to a later one is of such a chain.
        # The x₁ and x₂ of a sampler are rather the parts of one state.
        is_timed = any(own.sequence == sequence and len(own.first) > 1 for own, _ in links)
        is_subject = setting.says("markov") or setting.says("transition")
        is_usual = is_timed and is_subject and not setting.says("longer-memory")
        if stated or is_usual or setting.supposes("markov-property"):
            return {sequence}, stated.chain if stated else None
        return None

    def product(self, term: Node, _: frozenset[str]) -> Use | None:
        """The density of a whole sample or path, as the product that the step writes for it."""
        if term.kind != "density" or letter(term.text) == "q":
            return None
        for binder in self._draft.nodes("ranged"):
            for single in (own for own in binder[0].walk() if own.kind == "density"):
                if single.text == term.text and binder[1].text in names(single) and single != term:
                    found = self._of_sample(term, single, binder) or self._of_path(
                        term, single, binder
                    )
                    if found:
                        return found
        return None

    def _of_sample(self, whole: Node, single: Node, binder: Node) -> Use | None:
        index = binder[1]
        if binder.text == "int" or binder[2] != ONE or binder[3].kind != "symbol":
            return None
        drawn, conditions = single[0].children, single[1].children
        varying = [own for own in conditions if index.text in names(own)]
        if not all(
            own[0].kind == "element" and own[0].children == (index,) for own in (*drawn, *varying)
        ):
            return None
        shared = set(conditions) - set(varying)
        if not shared <= set(whole[1].children) or not self._unknowns <= {
            own.text for own in shared
        }:
            return None
        listed = [own for own in whole[1].children if own not in shared]
        is_data = [letter(plain(own.text)) for own in whole[0].children] == ["D"] and not listed
        if not is_data and not (
            _collects(whole[0].children, drawn, binder) and _collects(listed, varying, binder)
        ):
            return None
        sequence = drawn[0][0].text
        found = [
            own for name in (sequence, sequence.upper()) for own in self._stated(name, drawn[0])
        ]
        held = {variable_name(symbol(own.text)) for own in shared}
        stated = [own for own in found if _folded(sequence) in own[0] and own[1] <= held]
        setting = self._setting
        is_usual = setting.says("identical") and not setting.supposes("serial")
        is_usual |= bool(shared) and setting.says("naive-bayes")
        if not (stated or is_usual or setting.supposes("trait independent")):
            return None
        value = spanning("ranged", "prod", single, *binder.children[1:])
        return Use(value, "the observations are independent", is_firm=bool(stated) and not is_data)

    def _of_path(self, whole: Node, single: Node, binder: Node) -> Use | None:
        """p(x₁, …, xₙ) = p(x₁) ∏ p(xₜ | xₜ₋₁)."""
        if len(whole[0].children) != 1 or whole[0][0][0].kind != "span":
            return None
        span, members = whole[0][0][0], members_of(whole[0][0])
        model = self._chain_of(members.sequence) if members else None
        shared = set(whole[1].children)
        steps = [*single[0].children, *(own for own in single[1].children if own not in shared)]
        places = [members_of(own) for own in steps]
        if not (model and members and shared <= set(single[1].children)) or len(steps) != 2:
            return None
        if not all(map(self._is_parameter, shared)) or len(single[0].children) != 1:
            return None
        index = linear(binder[1])
        before = shifted(index, -1)
        if places != [Members(members.sequence, own, own) for own in (index, before)]:
            return None
        first = variable(substituted(span[0], {span[1].text: span[2]}))
        second = added(("+", span[2]), ("+", ONE))
        later = spanning("ranged", "prod", single, binder[1], second, span[3])
        value = multiplied([density(whole.text, [first], whole[1].children), later])
        return Use(value, _MARKOV, model[1], is_firm=bool(model[1]))


_MARKOV = "the Markov property"


def _collects(
    wholes: tuple[Node, ...] | list[Node], singles: tuple[Node, ...] | list[Node], binder: Node
) -> bool:
    """Whether these are the lists, vectors or matrices of those elements."""

    def gathered(drawn: Node) -> str:
        value = drawn[0]
        is_list = value.kind == "span" and value[0].kind == "element"
        if is_list and value.children[2:] == binder.children[2:]:
            value = value[0]
        elif value.kind != "symbol" or re.search("[_^]", value.text):
            return ""
        return letter(value.text).lower()

    wanted = sorted(letter(own[0].text).lower() for own in singles)
    return sorted(map(gathered, wholes)) == wanted


def _ordered(variables: Variables) -> list[Node]:
    return sorted(variables, key=repr)


def _folded(name: str) -> str:
    return variable_name(symbol(name))


def _source(drawn: Node) -> str:
    """The one variable or sequence that a value or an event is about."""
    if drawn[0].kind == "logic":
        sources = {_source(own) for own in drawn[0].children}
    elif drawn[0].kind == "relation":
        values = (own for own in drawn[0].walk() if own.kind in ("symbol", "element"))
        sources = {_folded(own.text) for own in values if letter(own.text).isupper()}
    else:
        members = members_of(drawn)
        sources = {members.sequence if members else _folded(drawn.text)}
    return sources.pop() if len(sources) == 1 else ""


def members_of(drawn: Node) -> Members | None:
    value = drawn[0]
    if value.kind == "logic":
        return members_of(value[0]) if len(value.children) == 1 else None
    if value.kind == "relation":
        elements = [
            own for own in value.walk() if own.kind == "element" and letter(own.text).isupper()
        ]
        is_one = len(elements) == 1 and len(elements[0].children) == 1
        return _of_element(elements[0]) if is_one else None
    if value.kind == "span":
        if value[0].kind != "element" or value[0].children != (value[1],):
            return None
        first, last = linear(value[2]), linear(value[3])
        return Members(_folded(value[0].text), first, last) if first and last else None
    if parts := _INDEXED.fullmatch(drawn.text):
        index: Index = Counter({"": 0})
        for sign, word in re.findall(r"([-+]?)\s*(\w+)", parts[2]):
            count = (int(word[:9]) if word.isdecimal() else 1) * (-1 if sign == "-" else 1)
            index["" if word.isdecimal() else word] += count
        is_plain = all(len(word) <= 1 for word in index)
        return Members(_folded(parts[1]), index, index) if is_plain else None
    return None


def _of_element(element: Node) -> Members | None:
    index = linear(element[0])
    return Members(_folded(element.text), index, index) if index else None


def _are_apart(first: Node, second: Node) -> bool:
    """Whether two values or events surely speak of different variables."""
    if not (_source(first) and _source(second)):
        return False
    if _source(first) != _source(second):
        # In Pr(X = Y, Y = y) the first value holds the second variable.
        return all(
            _source(other) not in {_folded(own) for own in letters_in(one[0]) if own.isupper()}
            for one, other in ((first, second), (second, first))
        )
    one, other = members_of(first), members_of(second)
    if not (one and other):
        return False
    return precedes(one.last, other.first) or precedes(other.last, one.first)
