"""What inequalities need: Jensen's for a function that is called convex, and those of events."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.facts.chains import ORDER_SIGNS
from derivations.checking.facts.domains import relation
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.events import OF_INDICATOR, as_density, event
from derivations.checking.facts.library.linear import difference, over, times, total
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import density
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation.events import RELATIONS
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import ONE, ZERO, call, factors_of, kinds, names, rebuilt

_EVENT_LETTERS = frozenset("ABCEF")


def as_indicators(draft: Draft, setting: Setting) -> Draft:
    """The kernel knows Markov's and Chebyshev's inequalities for the mean of an indicator."""
    averaged = (node for term in draft.moments() for node in term.walk())
    tests = {event(node[0]): node[0] for node in averaged if node.kind == "indicator"}

    def rule(term: Node, _: frozenset[str]) -> Use | None:
        term = as_density(term)
        is_one = term.kind == "density" and [len(own.children) for own in term.children] == [1, 0]
        test = tests.get(term[0][0], term[0][0][0]) if is_one and term.text == "p" else ONE
        if test.kind != "relation" or not setting.moving_in(test):
            return None
        return Use(call("E", spanning("indicator", "", test)), OF_INDICATOR)

    return draft.rewritten(rule) if tests or _is_bound(setting) else draft


def _is_bound(setting: Setting) -> bool:
    return any(token.text in ORDER_SIGNS for token in setting.chain.relations)


def with_thresholds(draft: Draft, setting: Setting) -> Draft:
    """The c of Pr(X ≥ c) is positive if the chain divides by it. So is a factor σ beside it."""
    tails = [own for own in draft.nodes("function") if RELATIONS.get(own.text) in (">", r"\ge")]
    if not (tails and _is_bound(setting)):
        return draft
    divisors = frozenset().union(*(names(own[1]) for own in setting.nodes("quotient")))
    factors = (own for tail in tails for own in factors_of(tail[1]))
    signs = [
        relation(">", own, ZERO)
        for own in dict.fromkeys(own[0] if own.kind == "power" else own for own in factors)
        if own.kind == "symbol" and (own.text in divisors or setting.is_positive(own))
        if not setting.scope.declarations.domain(own.text, setting.chain.item)
    ]
    return draft.supposing(signs)


def with_events(draft: Draft, setting: Setting) -> Draft:
    """Two events cut the space into four parts, and none has a negative probability."""
    premises: list[Node] = []
    is_wanted = _is_bound(setting) and all("density" in kinds(side) for side in draft.sides)
    for term in dict.fromkeys(draft.nodes("density")) if is_wanted else ():
        events, given = (part.children for part in term.children)
        if len(events) == 2 and all(map(_is_event, events)):
            first, second = (density(term.text, [own], given) for own in events)
            either = difference(total(first, second), term)
            premises += (
                relation(r"\le", *own) for own in ((term, first), (term, second), (either, ONE))
            )
    return draft.supposing(premises)


def _is_event(drawn: Node) -> bool:
    """A density, unlike a probability, may exceed its marginal."""
    is_bare = drawn.text.startswith(drawn[0].text) and letter(drawn.text) in _EVENT_LETTERS
    return is_bare or drawn[0].text in ORDER_SIGNS


def with_jensen(draft: Draft, setting: Setting) -> Draft:
    premises = tuple(
        relation(sign, *sides)
        for name in sorted({own.text for own in draft.nodes("function") if len(own.children) == 1})
        for kind, sign in (("convex", r"\le"), ("concave", r"\ge"))
        if setting.stated(kind, name) and not setting.is_random(name)
        for term in dict.fromkeys(draft.nodes("sum", "ranged", "call"))
        for sides in _instances(term, name)
    )
    return draft.supposing(premises)


def _instances(term: Node, name: str) -> Iterator[tuple[Node, Node]]:
    """W f(Σ w x / W) and Σ w f(x), where W = Σ w. In bars, a weight may have any sign."""
    bodies = [own[0] for own in term.children] if term.kind == "sum" else term.children[:1]
    points = [[own for own in factors_of(body) if own.text == name] for body in bodies]
    if any([own.kind for own in found] != ["function"] for found in points):
        return
    values = [found[0] for found in points]
    if is_moment(term) and term == call("E", values[0]):
        yield rebuilt(values[0], [call("E", values[0][0])]), term
    elif term.kind == "sum" or term.text == "sum":
        weights = [
            spanning("bars", "", times(*(own for own in factors_of(body) if own is not value)))
            for body, value in zip(bodies, values, strict=True)
        ]

        def weighted(parts: list[Node]) -> Node:
            whole = total(*map(times, weights, parts))
            return whole if term.kind == "sum" else rebuilt(term, [whole, *term.children[1:]])

        mass = weighted([ONE] * len(values))
        mean = over(weighted([own[0] for own in values]), mass)
        yield times(mass, rebuilt(values[0], [mean])), weighted(values)
