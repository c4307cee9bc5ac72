"""Integrals against a named density, against Dirac's delta, and against a density's formula."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from derivations.checking.facts.chains import ORDER_SIGNS
from derivations.checking.facts.domains import MINUS_INFINITY, relation
from derivations.checking.facts.library.draft import Draft, Use, is_moment
from derivations.checking.facts.library.events import UPPER, as_density
from derivations.checking.facts.library.laws import law_of
from derivations.checking.facts.library.linear import degree, difference, power, times, transposed
from derivations.checking.facts.library.setting import Setting
from derivations.checking.facts.library.variables import spelling_of
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation import densities
from derivations.checking.terms.trees import (
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    added,
    call,
    factors_of,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)

_ENDLESS = (MINUS_INFINITY, INFINITY)
_POINT, _PI = symbol("x'"), Node("constant", "pi")


def integrated(draft: Draft, setting: Setting) -> Draft:
    return draft.rewritten(partial(_integral, setting))


def _integral(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    if term.kind not in ("total", "ranged") or term.text == "prod":
        return None
    factors = _with_delta(factors_of(term[0]), setting)
    for at, factor in enumerate(factors):
        if factor.kind == "function" and term[1].text in names(factor):
            rest = multiplied([*factors[:at], *factors[at + 1 :]])
            use = _sifted(term, factor, rest, setting) or _averaged(term, factor, rest)
            if use := use or _convolved(term, factor, rest):
                return use
    return _gaussian(term, setting)


def _gaussian(term: Node, setting: Setting) -> Use | None:
    """∫ exp(−c (w − m)ᵀ A (w − m)) dw = √det(π (c A)⁻¹), for a positive-definite A and c > 0."""
    variable, factors = term[1], factors_of(term[0])
    moving = [own for own in factors if variable.text in names(own)]
    if not (term.kind == "total" and term.text.startswith("int") and _is_everywhere(term)):
        return None
    if [(own.kind, own.text) for own in moving] != [("call", "exp")]:
        return None
    exponent = moving[0][0]
    if exponent.kind != "sum" or [own.text for own in exponent.children] != ["-"]:
        return None
    if len(parts := factors_of(exponent[0][0])) < 3:
        return None
    *scale, row, matrix, column = parts
    shift = [own[0] for own in column.children] if column.kind == "sum" else [column]
    is_shifted = [own for own in shift if variable.text in names(own)] == [variable]
    name = matrix[0] if matrix.kind == "power" and matrix[1] == MINUS_ONE else matrix
    array = setting.scope.arrays(setting.chain).get(name.text) if name.kind == "symbol" else None
    if not (is_shifted and array and array.structure == "positive-definite"):
        return None
    if row != transposed(column) or any(map(names, scale)):
        return None
    spread = multiplied([_PI, Node("power", "", (multiplied([*scale, matrix]), MINUS_ONE))])
    root = power(call("det", spread), 1, 2)
    constant = [own for own in factors if own is not moving[0]]
    return Use(multiplied([*constant, root]), "the Gaussian integral")


def _with_delta(factors: Sequence[Node], setting: Setting) -> Sequence[Node]:
    """`δ(x − c)` is read as a product, since δ is so often a number."""
    for at, (first, second) in enumerate(pairwise(factors)):
        if first == symbol(r"\delta") and second.kind == "sum" and setting.says("dirac"):
            return [*factors[:at], spanning("function", first.text, second), *factors[at + 2 :]]
    return factors


def _sifted(term: Node, delta: Node, rest: Node, setting: Setting) -> Use | None:
    """∫ δ(x − c) f(x) dx = f(c)."""
    is_delta = spelling_of(delta).letter == r"\delta" and "_" not in delta.text
    is_whole = term.children[2:] in ((), (MINUS_INFINITY, INFINITY))
    if not (is_delta and is_whole and term.text.startswith("int") and len(delta.children) == 1):
        return None
    variable, argument = term[1], delta[0]
    parts = argument.children if argument.kind == "sum" else added(("+", argument)).children
    moving = [part for part in parts if variable.text in names(part)]
    if len(moving) != 1 or moving[0][0] != variable or setting.definitions(delta.text):
        return None
    if term.kind == "total" and not _is_everywhere(term):
        return None
    if not (argument.kind == "sum" or setting.says("dirac")):
        return None
    others = [
        ("+" if part.text != moving[0].text else "-", part[0])
        for part in parts
        if part is not moving[0]
    ]
    point = ZERO if not others else others[0][1] if [*others] == [("+", others[0][1])] else None
    value = substituted(rest, {variable.text: point or added(*others)})
    return Use(value, "Dirac's delta picks out one value", is_firm=setting.says("dirac"))


def _averaged(term: Node, weight: Node, rest: Node) -> Use | None:
    """A density integrates to one, and a linear function to its value at the mean."""
    family, variable = densities.family_of(weight.text), term[1]
    if family is None or weight[0] != variable:
        return None
    if any(variable.text in names(parameter) for parameter in weight.children[1:]):
        return None
    law = law_of(weight, None)
    if term.kind == "ranged" and not (law and law.support == term.children[2:]):
        return None
    if term.kind == "total" and not _is_everywhere(term):
        return None
    if term.text.startswith("sum" if not family.domain.discrete else "int"):
        return None
    if variable.text not in names(rest):
        return Use(rest, "a density integrates to one")
    if law is None or not (mean := law.moment("E")) or degree(rest, variable.text) != 1:
        return None
    value = substituted(rest, {variable.text: mean})
    return Use(value, f"the mean of {law.name}", is_firm=law.is_firm)


def _convolved(term: Node, prior: Node, other: Node) -> Use | None:
    """∫ N(y | A w + b, L) N(w | m, S) dw = N(y | A m + b, L + A S Aᵀ)."""
    variable, is_whole = term[1], term.kind == "total" and _is_everywhere(term)
    if not (term.text.startswith("int") and (is_whole or term.children[2:] == _ENDLESS)):
        return None
    if not all(map(_is_normal, (prior, other))) or prior[0] != variable:
        return None
    value, mean, noise = other.children
    if any(variable.text in names(own) for own in (value, noise, *prior.children[1:])):
        return None
    parts = [own[0] for own in mean.children] if mean.kind == "sum" else [mean]
    moving = [factors_of(own) for own in parts if variable.text in names(own)]
    if len(moving) != 1 or sum(variable.text in names(own) for own in moving[0]) != 1:
        return None
    if moving[0][-1] == variable:
        slope = multiplied(moving[0][:-1])
    elif moving[0][0] == transposed(variable) and len(moving[0]) == 2:
        slope = transposed(moving[0][1])
    else:
        return None
    spread = prior[2] if slope == ONE else multiplied([slope, prior[2], transposed(slope)])
    centre = substituted(mean, {variable.text: prior[1]})
    marginal = rebuilt(other, [value, centre, added(("+", noise), ("+", spread))])
    return Use(marginal, "the marginal of a linear Gaussian model")


def _is_normal(term: Node) -> bool:
    family = densities.family_of(term.text) if term.kind == "function" else None
    return family is not None and family.name == "Normal" and len(term.children) == 3


def _is_everywhere(total: Node) -> bool:
    """A region with a plain letter for its name need not be the whole space."""
    space = total.text.partition(" ")[2]
    return space == total[1].text or space.startswith((r"\mathcal", r"\mathbb{R}^", r"\Theta"))


def by_formula(draft: Draft, setting: Setting) -> Draft:
    """The moments and the probabilities of a variable whose density the text spells out."""
    return draft.rewritten(partial(_by_formula, setting))


def _by_formula(setting: Setting, term: Node, _: frozenset[str]) -> Use | None:
    term = as_density(term)
    moving = setting.moving_in(term) if is_moment(term) or term.kind == "density" else []
    stated = setting.stated("formula", moving[0]) if len(moving) == 1 else None
    if stated is None or not (head := stated.chain.head):
        return None
    # A later formula for the function may be a further piece of it.
    if any(
        own.chain and own.chain.item.order > stated.chain.item.order
        for own in setting.definitions(head.text)
    ):
        return None
    subject, (point, formula, *support) = stated.subject, stated.terms
    weight = substituted(formula, {point.text: _POINT})

    def mean(body: Node, ends: Sequence[Node] = support) -> Node:
        body = times(substituted(body, {subject.text: _POINT}), weight)
        return spanning("ranged", "int", body, _POINT, *ends)

    use = Use(ONE, f"the density of ${subject.text}$", stated.chain)
    if term.kind == "density":
        if (ends := _interval(term, subject, support)) is None:
            return None
        pairs = (
            (ends[0], r"\ge", support[0]),
            (ends[0], r"\le", ends[1]),
            (ends[1], r"\le", support[1]),
        )
        order = (
            relation(sign, a, b) for a, sign, b in pairs if a != b and {a, b}.isdisjoint(_ENDLESS)
        )
        return replace(use, value=mean(ONE, ends), conditions=tuple(order))
    if len(term.children) > 1 or not names(term) - {subject.text} <= setting.unaveraged:
        return None
    first, second = mean(term[0]), mean(power(term[0], 2))
    return replace(use, value=first if term.text == "E" else difference(second, power(first, 2)))


def _interval(term: Node, subject: Node, support: Sequence[Node]) -> tuple[Node, Node] | None:
    """The ends of an event that bounds a variable at most once on each side."""
    tests = [own[0] for own in term[0].children]
    if term[1].children or any(own.text not in ORDER_SIGNS or own[0] != subject for own in tests):
        return None
    lows, highs = (
        [own[1] for own in tests if (own.text in UPPER) == side] for side in (False, True)
    )
    if len(lows) > 1 or len(highs) > 1 or any(subject.text in names(own) for own in lows + highs):
        return None
    return (*lows, support[0])[0], (*highs, support[1])[0]
