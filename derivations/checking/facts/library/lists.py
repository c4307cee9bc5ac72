"""Densities of a whole list, such as x₁, …, xₙ: the chain rule, and samples."""

from __future__ import annotations

import re
from functools import partial

from derivations.checking.facts.library.catalogue import sides_of
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.indices import linear, shifted
from derivations.checking.facts.library.linear import difference, times
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import as_member, density, is_greek, variable
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import components_name, plain
from derivations.checking.terms.trees import ONE, names, symbol

_SLICE = re.compile(r"(.*)_\{\+?(\w(?:[-+]\d)?):\(?\+?(\w(?:[-+]\d)?)\)?\}")
_RUNNING = symbol(r"\iota")
_CHAIN_RULE = "the chain rule of probability"


def spelt_alike(draft: Draft) -> Draft:
    """x₁:ₙ is the list x₁, …, xₙ, and a list is split where the step splits it."""
    if not any(":" in own.text or own[0].kind == "span" for own in draft.nodes("variable")):
        return draft
    draft = draft.rewritten(_as_list)
    return draft.rewritten(partial(_by_chain_rule, draft)).rewritten(partial(_peeled, draft))


def list_of(sequence: str, first: Node, last: Node) -> Node:
    ends = ":".join(map(_spelt, (first, last)))
    span = spanning("span", "", Node("element", sequence, (_RUNNING,)), _RUNNING, first, last)
    return spanning("variable", f"{sequence}_{{{ends}}}", span)


def _spelt(end: Node) -> str:
    """The same for every way to write it."""
    counts = sorted(linear(end).items(), reverse=True)
    terms = (f"{count:+}{key}" for key, count in counts if count)
    return re.sub(r"(?<=[-+])1(?=[^-+\d])", "", "".join(terms)).removeprefix("+") or "0"


def _parts(drawn: Node) -> tuple[str, Node, Node] | None:
    """The sequence of a list, and its two ends."""
    span = drawn[0]
    if span.kind != "span" or span[0].kind != "element" or span[0].children != (span[1],):
        return None
    return (span[0].text, span[2], span[3]) if linear(span[2]) and linear(span[3]) else None


def _as_list(term: Node, _: frozenset[str]) -> Use | None:
    if term.kind != "variable":
        return None
    parts = _parts(term)
    if term[0].kind == "symbol" and (found := _SLICE.fullmatch(term[0].text)):
        parts = found[1], sides_of(found[2])[0], sides_of(found[3])[0]
    return Use(list_of(*parts), "a list of variables") if parts else None


def _member(sequence: str, index: Node, draft: Draft) -> Node:
    """As the step writes it, if it does."""
    for own in draft.nodes("variable"):
        member = as_member(own[0])
        is_it = member and plain(member.text) == plain(sequence) and len(member.children) == 1
        if member and is_it and linear(member[0]) == linear(index):
            return own
    return variable(Node("element", sequence, (index,)))


def _peeled(draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """x₁, …, xₙ is x₁, …, xₙ₋₁ and xₙ if the step has the shorter list, and likewise in front."""
    if term.kind != "variables":
        return None
    lists = [parts for own in draft.nodes("variable") if (parts := _parts(own))]

    def split(drawn: Node) -> list[Node]:
        if (parts := _parts(drawn)) is None:
            return [drawn]
        sequence, first, last = parts
        for own in (own for own in lists if own[0] == sequence):
            ends = linear(own[1]), linear(own[2])
            if ends == (linear(first), shifted(linear(last), -1)):
                return [list_of(*own), _member(sequence, last, draft)]
            if ends == (shifted(linear(first), 1), linear(last)):
                return [list_of(*own), _member(sequence, first, draft)]
        return [drawn]

    found = [own for drawn in term.children for own in split(drawn)]
    if len(found) == len(term.children):
        return None
    return Use(term.become("variables", "", *found), _CHAIN_RULE)


def _by_chain_rule(draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """p(x₁, …, xₙ) = p(x₁) ∏ p(xᵢ | x₁, …, xᵢ₋₁), beside such a factor."""
    parts = _parts(term[0][0]) if term.kind == "density" and len(term[0].children) == 1 else None
    if parts is None or parts[1] != ONE:
        return None
    sequence, given = parts[0], set(term[1].children)
    for binder in (own for own in draft.nodes("ranged") if own.text != "int"):
        index, member = binder[1], Node("element", sequence, (binder[1],))
        past = list_of(sequence, ONE, difference(index, ONE))
        for factor in (own for own in binder.walk() if own.kind == "density"):
            is_next = factor.text == term.text and [own[0] for own in factor[0].children] == [
                member
            ]
            more = [own.text for own in set(factor[1].children) ^ given]
            if is_next and more == [past.text]:
                first = density(term.text, [_member(sequence, ONE, draft)], term[1].children)
                first, start = (ONE, ONE) if binder[2] == ONE else (first, Node("number", "2"))
                later = spanning("ranged", "prod", factor, index, start, parts[2])
                return Use(times(first, later), _CHAIN_RULE)
    return None


def of_sample(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """The density of a list of draws from a stated law is the product of theirs."""
    if term.kind != "density" or len(term[0].children) != 1:
        return None
    parts = _parts(term[0][0]) or _whole_sample(term[0][0][0], setting)
    if parts is None or not all(is_greek(own) or own.text == "p" for own in term[1].children):
        return None
    index = symbol("j" if "i" in names(term) else "i")
    for sequence in dict.fromkeys([parts[0], parts[0].upper()]):
        stated = setting.stated("sample", sequence) or setting.stated(
            "conditional-sample", sequence
        )
        drawn = setting.stated("law", sequence)
        held = {own.text for own in term[1].children}
        if stated and drawn and stated.given | setting.hidden_conditions(drawn) <= held:
            member = variable(Node("element", parts[0], (index,)))
            single = density(term.text, [member], term[1].children)
            value = spanning("ranged", "prod", single, index, *parts[1:])
            return Use(value, "the observations are independent", stated.chain)
    return None


def _whole_sample(value: Node, setting: Setting) -> tuple[str, Node, Node] | None:
    """A bare y is all the yᵢ, in a chain that runs over them."""
    sequence = components_name(value.text)
    counted = setting.stated("count", sequence) or setting.stated("count", sequence.upper())
    for binder in setting.nodes("ranged") if value.kind == "symbol" else ():
        is_whole = counted.terms == (binder[3],) if counted else binder[3].kind == "symbol"
        if (
            is_whole
            and binder[2] == ONE
            and Node("element", sequence, (binder[1],)) in binder.walk()
        ):
            return sequence, ONE, binder[3]
    return None
