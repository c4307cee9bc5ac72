"""What a chance does not depend on: an assigned treatment, the past of a series, or the time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.independence import members_of
from derivations.checking.facts.library.indices import linear
from derivations.checking.facts.library.linear import times, total
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import (
    Moment,
    base_name,
    is_outcome,
    variable_name,
)
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import ONE, ZERO, call, kinds, rebuilt, replaced, symbol

_TREATMENTS = ("D", "T", "W")
_INNOVATION = "an innovation owes nothing to the past"


def by_treatment(draft: Draft, setting: Setting) -> Draft:
    if not (draft.has("given") and any(map(is_outcome, draft.nodes("function")))):
        return draft
    if not setting.says("potential-outcome"):
        return draft.rewritten(partial(_unconditioned, setting))
    for rule in (partial(_as_outcome, draft), partial(_unconditioned, setting), _as_variable):
        draft = draft.rewritten(rule)
    return draft


def _as_variable(term: Node, _: frozenset[str]) -> Use | None:
    if not (is_outcome(term) and letter(base_name(term)) == "Y"):
        return None
    return Use(Node("symbol", f"{base_name(term)}^{{({term[0].text})}}"), "a potential outcome")


def _as_outcome(draft: Draft, term: Node, _: frozenset[str]) -> Use | None:
    """Given D = 1, the observed Y is Y(1)."""
    moment = Moment.of(term) if is_moment(term) else Moment((), (), "")
    values = [own[0] for own in moment.given if letter(own.text).upper() in _TREATMENTS]
    value = term
    for outcome in filter(is_outcome, draft.nodes("function")) if len(values) == 1 else ():
        observed = {own for body in moment.arguments for own in body.walk() if _is_of(outcome, own)}
        for own in observed if outcome[0] == values[0] else ():
            count = len(moment.arguments)
            bodies = (replaced(body, own, outcome) for body in value.children[:count])
            value = rebuilt(term, [*bodies, *term.children[count:]])
    return None if value == term else Use(value, "the observed outcome is that of the treatment")


def _is_of(outcome: Node, term: Node) -> bool:
    is_value = term.kind in ("symbol", "element") and letter(term.text) == "Y"
    return is_value and variable_name(term).lower() == base_name(outcome).lower()


def _unconditioned(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    if not is_moment(term) or term[-1].kind != "given":
        return None
    moment = Moment.of(term)
    drawn = {own for body in moment.arguments for own in _drawn_in(body, setting)}
    for written, condition in zip(term[-1].children, moment.given, strict=True):
        kept = [own for own in term[-1].children if own is not written]
        others = {
            variable_name(Node("symbol", own.text)) for own in moment.given if own != condition
        }
        for stated in setting.all_stated(
            "ignorable", variable_name(Node("symbol", condition.text))
        ):
            if drawn and drawn <= set(stated.terms) and stated.given == others:
                rest = [rebuilt(term[-1], kept)] if kept else []
                value = call(term.text, *moment.arguments, *rest)
                return Use(value, "the outcomes are independent of the treatment", stated.chain)
    return None


def _drawn_in(term: Node, setting: Setting) -> Iterator[Node]:
    """All that may be random in a term: whatever is not seen outside the means."""
    if term.kind in ("symbol", "element", "function", "density"):
        is_fixed = term.kind == "symbol" and term.text in setting.unaveraged
        yield from [term] * (not is_fixed or setting.is_random(term.text))
    else:
        for child in term.children:
            yield from _drawn_in(child, setting)


def innovations(draft: Draft, setting: Setting) -> Iterator[tuple[Node, Use]]:
    """In xₜ = a xₜ₋₁ + wₜ with white noise w, each wₜ is uncorrelated with the x before it."""
    averaged = (own for term in draft.moments() for own in term.walk() if own.kind == "element")
    members = list(dict.fromkeys(averaged))
    for noise in members:
        if setting.is_sample(noise.text) or setting.stated_of("uncorrelated", noise):
            for state in (own for own in members if _is_later(noise, own, setting)):
                yield call("Cov", state, noise), Use(ZERO, _INNOVATION, is_firm=False)
        for given in dict.fromkeys(draft.nodes("given")) if setting.is_sample(noise.text) else ():
            if all(_is_later(noise, own[0], setting) for own in given.children):
                for name in ("E", "Var"):
                    yield (
                        call(name, noise, given),
                        Use(call(name, noise), _INNOVATION, is_firm=False),
                    )


def _is_later(noise: Node, state: Node, setting: Setting) -> bool:
    """Whether a recurrence drives the state by this noise alone, and by earlier terms of it."""
    if (noise.kind, state.kind) != ("element", "element"):
        return False
    for fact in (*setting.definitions(state.text), *setting.others(state.text)):
        inputs = [own for own in fact.value.walk() if own.kind == "element"]
        sequences = {own.text for own in inputs}
        if fact.pattern.text == state.text and sequences == {state.text, noise.text}:
            lags = {own: lag for own in inputs if (lag := _gap(fact.pattern, own)) is not None}
            is_forward = all(lag > 0 for own, lag in lags.items() if own.text == state.text)
            gap = _gap(noise, state)
            if is_forward and lags.keys() == set(inputs) and gap is not None:
                return gap + min(lag for own, lag in lags.items() if own.text == noise.text) > 0
    return False


def _gap(later: Node, earlier: Node) -> int | None:
    """By how many steps one member follows another, if that is a number."""
    first, second = (linear(own[0]) if len(own.children) == 1 else None for own in (later, earlier))
    if not (first and second) or any(first[key] != second[key] for key in {*first, *second} - {""}):
        return None
    return first[""] - second[""]


def by_transitions(draft: Draft, setting: Setting) -> Draft:
    """Pr(Xₛ₊ₖ = b | Xₛ = a) is free of s, and for one step it is P(a, b)."""
    if not setting.says("transition") or setting.says("other-transitions"):
        return draft
    steps = {own: _step_of(own) for own in draft.nodes("density")}
    sequences = {step[0] for step in steps.values() if step}
    if len(sequences) != 1:
        return draft
    (sequence,) = sequences

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        places: tuple[Node, ...]
        if step := steps.get(term):
            places = step[1], term[1][0][0], term[0][0][0]
        elif (entry := _entry_of(term)) and not setting.definitions(entry[0]):
            places = ONE, *entry[1]
        else:
            return None
        value = Node("function", f"T_{{{sequence}}}", places)
        return Use(value, "the chain's transition probabilities", is_firm=False)

    return draft.rewritten(rule)


def _step_of(term: Node) -> tuple[str, Node] | None:
    """The sequence of Pr(Xₜ = b | Xₛ = a), and t − s."""
    if term.text != "p" or [len(own.children) for own in term.children] != [1, 1]:
        return None
    later, earlier = (members_of(own[0]) for own in term.children)
    if not (later and earlier) or not kinds(term).isdisjoint(["event", "span"]):
        return None
    if later.sequence != earlier.sequence:
        return None
    gap = {key: later.first[key] - earlier.first[key] for key in {*later.first, *earlier.first}}
    parts = [
        times(Node("number", str(count)), symbol(key) if key else ONE)
        for key, count in sorted(gap.items())
        if count
    ]
    return (later.sequence, total(*parts)) if min(gap.values()) >= 0 else None


def _entry_of(term: Node) -> tuple[str, tuple[Node, ...]] | None:
    """The letter and the places of pᵢⱼ or P(i, j)."""
    name, places = (
        (term[0].text, term.children[1:]) if term.kind == "entry" else (term.text, term.children)
    )
    is_entry = term.kind in ("entry", "element") and name in ("p", "P") and len(places) == 2
    return (name, places) if is_entry else None
