"""Sums over the members of a set, a one-hot vector, a list of values, or a label's two values."""

from __future__ import annotations

from functools import partial

from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.linear import power
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    as_member,
    space_of,
    variable,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import (
    MINUS_ONE,
    ONE,
    ZERO,
    factors_of,
    names,
    rebuilt,
    replaced,
    symbol,
)

_PLACE, _VALUE = symbol("k'"), symbol("v'")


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
        if binder.text.startswith("sum") and within in factors_of(binder[0]):
            return Use(rebuilt(binder, [within, binder[1]]), "bars count the members of a set")
    return None


def _over_one_hot(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """A sum over z of ∏ₖ aₖ^zₖ is one over the place of its 1."""
    if term.kind != "total" or term.text != f"sum {term[1].text}":
        return None
    vector, parts = as_member(term[1]) or term[1], list(term[0].walk())
    name, stated = components_name(vector.text), setting.stated("one-hot", vector.text)
    entries = {own for own in parts if own.text in (name, term[1].text)}
    indices = {
        own[1][-1] for own in parts if own.kind == "power" and own[1] in entries and own[1].children
    }
    ranges = [own for own in parts if own.kind in ("total", "ranged") and own[1] in indices]
    are_entries = all(own.children and own.children[:-1] == vector.children for own in entries)
    # With 1 − zₖ in it, the product is that of several coins.
    are_coins = any(own[0] in entries for own in parts if own.kind == "term")
    if not (stated or name == "z") or len(ranges) != 1 or are_coins or not are_entries:
        return None

    def placed(part: Node) -> Node:
        if part in entries:
            return spanning("indicator", "", spanning("relation", "=", part[-1], _PLACE))
        return rebuilt(part, map(placed, part.children))

    kind, ends = ranges[0].kind, ranges[0].children[2:]
    value = spanning(kind, "sum" if ends else ranges[0].text, placed(term[0]), _PLACE, *ends)
    return Use(value, "it is one-hot", is_firm=bool(stated))


def over_listed_values(draft: Draft, setting: Setting) -> Draft:
    """A sum over j of Pr(X = xⱼ) runs over all the values of X, if j is there for nothing else."""

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        is_counted = (
            term.kind == "ranged" and term[2] == ONE and term[3].kind in ("symbol", "constant")
        )
        if not (term.kind == "total" and term.text == f"sum {term[1].text}") and not (
            is_counted and term.text == "sum"
        ):
            return None
        for drawn in (
            own for node in term[0].walk() if node.kind == "density" for own in node[0].children
        ):
            value = drawn[0]
            if value.kind != "element" or value.children != (term[1],) or drawn == variable(value):
                continue
            counted = setting.stated("count", value.text)
            if counted and is_counted and counted.terms != (term[3],):
                return None
            body = replaced(term[0], value, _VALUE)
            if term[1].text not in names(body):
                whole = spanning("total", space_of(drawn.text), body, _VALUE)
                return Use(whole, f"the ${value.text}$ are all the values", is_firm=False)
        return None

    return draft.rewritten(rule) if draft.has("density") else draft
