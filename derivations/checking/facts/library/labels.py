"""Sums over the members of a set, over a one-hot vector, and over the two values of a label."""

from __future__ import annotations

from functools import partial

from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.linear import power
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import as_member, variable_name
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import (
    MINUS_ONE,
    ONE,
    ZERO,
    factors_of,
    letters_in,
    names,
    rebuilt,
    symbol,
)

_PLACE = symbol("k'")


def counted(draft: Draft, setting: Setting) -> Draft:
    if not draft.has("total", "ranged"):
        return draft
    if draft.has("bars"):
        draft = draft.rewritten(partial(_size, draft))
    if draft.has("total") and draft.has("power"):
        draft = draft.rewritten(partial(_over_one_hot, setting))
    tests = [own for own in draft.nodes("relation") if own.text == "=" and not names(own[1])]
    for label in dict.fromkeys(own[0] for own in tests if own[0].kind == "element"):
        seen = {own[1] for own in tests if own[0] == label}
        seen |= setting.statements.values_seen(variable_name(label))
        if setting.stated("values", label.text) or setting.stated("law", label.text):
            continue
        if seen in ({ONE, MINUS_ONE}, {ONE, ZERO}):
            use = Use(
                label if ZERO in seen else ONE, f"${label.text}$ has two values", is_firm=False
            )
            draft = draft.assuming(power(label, 2), use, names(label) - {label.text})
    return draft


def _size(draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """|R| is the sum of 1 over R, beside a sum over R."""
    if term.kind != "bars" or term[0].kind != "symbol":
        return None
    for binder in draft.nodes("total"):
        member = spanning("relation", r"\in", binder[1], Node("set", term[0].text))
        within = spanning("indicator", "", member)
        if binder.text == f"sum {term[0].text}" != f"sum {binder[1].text}":
            return Use(rebuilt(binder, [ONE, binder[1]]), "bars count the members of a set")
        if binder.text.startswith("sum") and within in factors_of(binder[0]):
            return Use(rebuilt(binder, [within, binder[1]]), "bars count the members of a set")
    return None


def _over_one_hot(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """A sum over z of ∏ₖ aₖ^zₖ is one over the place of its 1."""
    vector = (as_member(term[1]) or term[1]) if term.kind == "total" else ONE
    name, body = components_name(vector.text), term[0] if term.children else term
    if not (name == "z" or setting.stated("one-hot", vector.text)):
        return None
    if term.text != f"sum {term[1].text}" or term[1].text in letters_in(body) - {name}:
        return None
    entries = {own for own in body.walk() if own.text == name}
    exponents = {own[1] for own in body.walk() if own.kind == "power"} & entries
    ranges = [
        own
        for own in body.walk()
        if own.kind in ("total", "ranged") and any(own[1] in entry.children for entry in exponents)
    ]
    if len(ranges) != 1 or any(own.children[:-1] != vector.children for own in entries):
        return None
    # With 1 − zₖ in it, the product is that of several coins.
    if any(part[0] in entries for part in body.walk() if part.kind == "term"):
        return None
    if any(own.kind != "element" for own in entries):
        return None
    body = _with_place(body, entries)
    whole = ranges[0]
    space = "sum" if whole.kind == "ranged" else whole.text
    value = spanning(whole.kind, space, body, _PLACE, *whole.children[2:])
    return Use(value, "it is one-hot", is_firm=bool(setting.stated("one-hot", vector.text)))


def _with_place(term: Node, entries: set[Node]) -> Node:
    if term in entries:
        return spanning("indicator", "", spanning("relation", "=", term[-1], _PLACE))
    return rebuilt(term, (_with_place(own, entries) for own in term.children))
