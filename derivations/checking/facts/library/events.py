"""Events about one variable: its distribution function, indicators, and invertible maps."""

from __future__ import annotations

from functools import partial

from derivations.checking.facts.domains import MINUS_INFINITY, relation
from derivations.checking.facts.library.averages import Moment
from derivations.checking.facts.library.distributions import law_given
from derivations.checking.facts.library.draft import Draft, Use
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    base_name,
    density,
    letter_of,
    spelling_of,
    variable_name,
)
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.events import RELATIONS
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import INFINITY, ONE, ZERO, added, kinds, names, symbol

_MIRRORED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le", "=": "="}
_INVERSE = "^{-1}"
_RUNNING = symbol("t'")
_CUMULATIVE = r"\mathrm{cdf}"
_BY_DENSITY = "a probability is an integral of the density"


def simplified(draft: Draft, setting: Setting) -> Draft:
    if any(_INVERSE in node.text for node in draft.nodes("function")):
        draft = draft.rewritten(_undone)
    if _has_equation(draft):
        draft = draft.rewritten(partial(_as_equation, setting))
    found = draft.rewritten(partial(_without_inverse, setting)).rewritten(_of_indicator)
    return found if found is draft else found.rewritten(_spelt_alike)


def _spelt_alike(term: Node, _: frozenset[str]) -> Use | None:
    event = _as_density(term)
    return None if event is term else Use(event, "the probability of an event")


def _event(test: Node) -> Node:
    return spanning("variable", "{" + " ".join([test.text, *sorted(names(test))]) + "}", test)


def _as_density(term: Node) -> Node:
    """The probability of one inequality is read as a function of its sides."""
    if term.kind != "function" or term.text not in RELATIONS:
        return term
    return density("p", [_event(relation(RELATIONS[term.text], *term.children))])


def _inverted(term: Node) -> str:
    """The function that a term applies the inverse of, if any."""
    name = base_name(term) if term.kind == "function" and len(term.children) == 1 else ""
    return name.removesuffix(_INVERSE) if name.endswith(_INVERSE) else ""


def _undone(term: Node, _: frozenset[str]) -> Use | None:
    if term.kind == "function" and len(term.children) == 1 and term[0].kind == "function":
        for one, other in ((term, term[0]), (term[0], term)):
            if len(other.children) == 1 and _inverted(one) == base_name(other):
                return Use(term[0][0], "a function undoes its inverse", is_firm=False)
    return None


def _has_equation(draft: Draft) -> bool:
    """Whether an event equates random terms, as Pr(X + Y = z) does."""
    values = (own[0] for node in draft.nodes("density") for own in node[0].children)
    return any(own.text == "=" or _inverted(own) for own in values if own.children)


def _as_equation(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """Pr(Y = y) as an event in Y, which can then be replaced by its definition."""
    if term.kind != "density" or len(term[0].children) != 1 or len(term[0][0].text) != 1:
        return None
    subject = next(letter_of(term[0][0]))
    if term[0][0][0].kind in ("relation", "logic") or term[0][0][0] == subject:
        return None
    event = _event(relation("=", subject, term[0][0][0]))
    return Use(density(term.text, [event], term[1].children), "an event is an equation")


def _without_inverse(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    """X ≤ g⁻¹(y) is g(X) ≤ y if g increases."""
    term = _as_density(term)
    test = term[0][0][0] if term.kind == "density" and len(term[0].children) == 1 else term
    if test is term or test.kind != "relation" or test.text not in _MIRRORED:
        return None
    sign, (left, right) = test.text, test.children
    if not (name := _inverted(right)):
        return None
    is_distribution = spelling_of(symbol(name)).letter == "F" and "_" in name
    rises, falls = (setting.stated(kind, name) for kind in ("increasing", "decreasing"))
    if sign != "=" and bool(rises or is_distribution) == bool(falls):
        return None
    known = (own for own in setting.nodes("function") if base_name(own) == name)
    applied = spanning("function", next((own.text for own in known), name), left)
    event = _event(relation(_MIRRORED[sign] if falls else sign, applied, right[0]))
    stated = rises or falls
    value = density(term.text, [event], term[1].children)
    return Use(value, f"${name}$ is invertible", stated and stated.chain, bool(stated))


def _of_indicator(term: Node, _: frozenset[str]) -> Use | None:
    if (term.kind, term.text) != ("call", "E") or term[0].kind != "indicator":
        return None
    moment, test = Moment.of(term), term[0][0]
    if moment.label or test.kind != "relation":
        return None
    is_value = test.text == "=" and test[0].kind in ("symbol", "element")
    event = spanning("variable", variable_name(test[0]), test[1]) if is_value else _event(test)
    return Use(density("p", [event], moment.given), "the mean of an indicator is a probability")


def by_distribution_function(draft: Draft, setting: Setting) -> Draft:
    """Pr(a < X ≤ b) by the law of X or, beside its density, by an antiderivative of that."""
    integrals = [node for node in draft.nodes("ranged") if _integrated(node)]
    sloped = draft.nodes("density") if draft.nodes("derivative") else []
    continuous = {node[0][0].text for node in (*(own[0] for own in integrals), *sloped)}
    draft = draft.rewritten(partial(_interval, setting, continuous))
    return draft.rewritten(_as_slope) if sloped and _cumulatives(draft) else draft


def _integrated(term: Node) -> bool:
    """Whether a term is the integral of a density and nothing else."""
    if (term.kind, term.text) != ("ranged", "int") or term[0].kind != "density":
        return False
    drawn, given = term[0].children
    return [own[0] for own in drawn.children] == [term[1]] and term[1].text not in names(given)


def _cumulatives(draft: Draft) -> bool:
    return any(node.text.startswith(_CUMULATIVE) for node in draft.nodes("function"))


def _cumulative(term: Node, name: str, end: Node | None) -> Node | None:
    """The distribution function of a variable under the law and conditions of a density."""
    if end is None or end in (INFINITY, MINUS_INFINITY):
        return end and (ONE if end == INFINITY else ZERO)
    given = sorted(term[1].children, key=repr)
    label = ",".join([term.text, name, *(own.text for own in given)])
    return spanning("function", f"{_CUMULATIVE}_{{{label}}}", end, *(own[0] for own in given))


def _as_slope(term: Node, _: frozenset[str]) -> Use | None:
    if term.kind != "density" or len(term[0].children) != 1 or "event" in kinds(term):
        return None
    drawn = term[0][0]
    if (function := _cumulative(term, drawn.text, _RUNNING)) is None:
        return None
    slope = spanning("derivative", "", function, _RUNNING)
    return Use(spanning("at", "", slope, _RUNNING, drawn[0]), _BY_DENSITY)


def _interval(setting: Setting, continuous: set[str], term: Node, _: frozenset[str]) -> Use | None:
    if _integrated(term):
        ends = (_cumulative(term[0], term[0][0][0].text, end) for end in term.children[2:])
        return Use(_between(*ends), _BY_DENSITY)
    term = _as_density(term)
    if term.kind != "density" or (found := _ends(term, setting)) is None:
        return None
    subject, low, high = found
    if (name := variable_name(subject)) in continuous:
        return Use(_between(*(_cumulative(term, name, end) for end in (low, high))), _BY_DENSITY)
    drawn = law_given(setting, subject, term[1].children)
    if not (drawn and drawn.law and drawn.law.family.below):
        return None
    law, (first, last) = drawn.law, drawn.law.support
    bounds = [end for end in (low, high) if end]
    conditions = [relation(r"\ge", end, first) for end in bounds if first != MINUS_INFINITY]
    conditions += [relation(r"\le", end, last) for end in bounds if last != INFINITY]
    value = _between(*(end and law.value(law.family.below, x=end) for end in (low, high)))
    origin = f"the distribution function of {law.name}"
    return Use(value, origin, drawn.chain, law.is_firm, tuple(conditions))


def _between(low: Node | None, high: Node | None) -> Node:
    return added(("+", high or ONE), ("-", low or ZERO))


def _ends(term: Node, setting: Setting) -> tuple[Node, Node | None, Node | None] | None:
    """The variable that an event bounds, and its lower and upper bound."""
    subjects, ends = set[Node](), dict[bool, Node]()
    for test in (own[0] for own in term[0].children):
        if test.kind != "relation" or test.text not in _MIRRORED or test.text == "=":
            return None
        are_random = [
            any(letter(name).isupper() or setting.is_random(name) for name in names(side))
            for side in test.children
        ]
        is_left = are_random[0] or (not are_random[1] and test[0].kind == "symbol")
        subject, end = test.children[:: 1 if is_left else -1]
        is_upper = (test.text in ("<", r"\le")) == is_left
        if all(are_random) or is_upper in ends or subject.kind not in ("symbol", "element"):
            return None
        subjects.add(subject)
        ends[is_upper] = end
    return (subjects.pop(), ends.get(False), ends.get(True)) if len(subjects) == 1 else None
