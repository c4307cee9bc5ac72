"""Jensen's inequality, for a function that the text calls convex or concave."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derivations.checking.facts.domains import relation
from derivations.checking.facts.library.draft import Draft, is_moment
from derivations.checking.facts.library.linear import over, times, total
from derivations.checking.facts.library.setting import Setting
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.trees import ONE, call, factors_of, rebuilt


def with_jensen(draft: Draft, setting: Setting) -> Draft:
    premises = tuple(
        relation(sign, *sides)
        for name in sorted({own.text for own in draft.nodes("function") if len(own.children) == 1})
        for kind, sign in (("convex", r"\le"), ("concave", r"\ge"))
        if setting.stated(kind, name) and not setting.is_random(name)
        for term in dict.fromkeys(draft.nodes("sum", "ranged", "call"))
        for sides in _instances(term, name)
    )
    return replace(draft, proposal=replace(draft.proposal, premises=premises))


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
