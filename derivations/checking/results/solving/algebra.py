"""Putting a solution back, and eliminating a letter, on terms. Nothing here decides anything."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derivations.checking.fixes.edits import HALF, TWO
from derivations.checking.latex.tree import Node
from derivations.checking.results.solving.premises import Equation, plain_forms
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    BINDERS,
    MINUS_ONE,
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    free_elements,
    kinds,
    letters_in,
    multiplied,
    names,
    rebuilt,
    replaced,
    substituted,
    symbol,
)

_OPAQUE = ("function", "density", "derivative", "total", "limit", "extremum")


def put_back(premise: Equation, solution: Equation) -> Equation | None:
    """The premise, with the solution in place of its unknown. None if that cannot be written."""
    unknown, value = solution.unknown, solution.right
    if unknown is None:
        return None
    if solution.left.kind == "power":
        degree = solution.left[1]
        value = Node("power", "", (value, HALF if degree == TWO else _ratio(ONE, degree)))
    left, right = (_with_value(side, unknown, value) for side in (premise.left, premise.right))
    return premise.between(left, right) if left and right else None


def _with_value(term: Node, unknown: Node, value: Node) -> Node | None:
    if unknown.text not in names(term):
        return term
    if unknown.kind == "symbol":
        if any(own.kind == "element" and own.text == unknown.text for own in term.walk()):
            return None
        if "derivative" in kinds(term):
            return Node("at", "", (term, unknown, value))
        return substituted(term, {unknown.text: value})
    if term == unknown:
        return value
    # The other elements, which a sum or a derivative reaches, may be this one too.
    is_bound = term.kind in BINDERS and term[1].text in names(unknown) | names(value)
    if (term.kind, term.text) == ("element", unknown.text):
        return term if _is_numbered(term) and _is_numbered(unknown) else None
    if is_bound or term.kind == "derivative":
        return None
    children = [_with_value(child, unknown, value) for child in term.children]
    return rebuilt(term, filter(None, children)) if all(children) else None


def _ratio(above: Node, below: Node) -> Node:
    return Node("quotient", "", (above, below))


def in_letters_of(premise: Equation, wanted: frozenset[str]) -> Equation:
    """A solution marks its unknown, as θ̂ or θ*, where the premise has plain θ."""
    renaming: dict[str, str] = {}
    for name in sorted(wanted - premise.names):
        plain = (own for own in plain_forms(name) if own in premise.names - wanted)
        if (found := next(plain, None)) and found not in renaming:
            renaming[found] = name
    return renamed(premise, renaming)


def renamed(equation: Equation, renaming: dict[str, str]) -> Equation:
    def visit(term: Node) -> Node:
        if names(term).isdisjoint(renaming):
            return term
        children = tuple(map(visit, term.children))
        if term.kind in NAMES_OF_VALUES:
            return term.become(term.kind, renaming.get(term.text, term.text), *children)
        return rebuilt(term, children)

    variable = equation.slope_in and visit(equation.slope_in)
    return replace(equation.between(visit(equation.left), visit(equation.right)), slope_in=variable)


def degree_in(term: Node, name: str) -> int:
    """0 or 1 if a term is written as constant or linear in a name, and otherwise more."""
    if name not in names(term):
        return 0
    degrees = [degree_in(child, name) for child in term.children]
    if term.kind in NAMES_OF_VALUES:
        return 1 + 2 * any(degrees)
    if term.kind in ("sum", "term", "transpose") or (term.kind, term.text) == ("ranged", "sum"):
        return max(degrees)
    if term.kind == "product" or (term.kind == "quotient" and not degrees[1]):
        return sum(degrees)
    return 2


def peeled(term: Node, name: str) -> Node:
    """The least part that holds every use of a name, under operations that can each be undone."""
    inner = [at for at, child in enumerate(term.children) if name in names(child)]
    if term.kind == "power":
        can_be_undone = inner == [1] or term[1] in (HALF, MINUS_ONE)
    else:
        is_arithmetic = term.kind in ("sum", "term", "product", "quotient")
        can_be_undone = is_arithmetic or (term.kind == "call" and term.text in ("exp", "log"))
    return peeled(term[inner[0]], name) if len(inner) == 1 and can_be_undone else term


def is_affine(equation: Equation) -> bool:
    """Whether no term multiplies two letters, or applies anything to one."""
    letters = dict.fromkeys(letters_in(equation.gap), symbol("x"))
    return degree_in(substituted(equation.gap, letters), "x") <= 1


def _is_numbered(element: Node) -> bool:
    return all(index.kind == "number" for index in element.children)


def unknowns_in(term: Node) -> list[Node]:
    """The letters, and the elements such as x₁ of any sequence that has only such here."""
    found = [own for own in term.walk() if own.kind in NAMES_OF_VALUES and own.text in names(term)]
    indexed = {own.text for own in found if not _is_numbered(own)}
    return sorted({own for own in found if own.text not in indexed}, key=lambda own: own.key)


def solved_for(equation: Equation, unknown: Node) -> Equation | None:
    """None unless the equation is written as linear in this letter."""
    gap = equation.gap
    if degree_in(gap, unknown.text) != 1:
        return None
    at_zero, at_one = (replaced(gap, unknown, number) for number in (ZERO, ONE))
    return equation.between(unknown, _ratio(at_zero, added(("+", at_zero), ("-", at_one))))


def eliminated(system: Sequence[Equation], conclusion: Equation) -> Equation | None:
    """One equation that follows from a system, once each other letter is solved for and put in."""
    rest, kept = [own.between(own.gap, ZERO) for own in system], set(conclusion.gap.walk())
    while len(rest) > 1:
        choices = (
            (equation, solution)
            for equation in rest
            for unknown in unknowns_in(equation.left)
            if unknown not in kept
            if any(unknown in other.left.walk() for other in rest if other is not equation)
            if (solution := solved_for(equation, unknown))
        )
        if (choice := next(choices, None)) is None:
            return None
        used, solution = choice
        found = [put_back(other, solution) for other in rest if other is not used]
        if len(rest := list(filter(None, found))) < len(found):
            return None
    others = tuple(own.chain for own in system[1:])
    return replace(system[0], left=rest[0].left, right=ZERO, others=others)


def abbreviated(premise: Equation, conclusion: Equation) -> tuple[Equation, Equation]:
    """An unknown such as dy/dx, E[T] or P(A) is solved for like a letter."""
    whole = conclusion.left
    is_value = whole.kind == "derivative" and whole[0].kind == "symbol"
    is_value |= whole.kind in ("density", "function") or whole.text in MOMENTS
    short = symbol(conclusion.chain.rows[0].side.text)
    left, right = (replaced(side, whole, short) for side in (premise.left, premise.right))
    # If the premise only gives it a formula, the usual rules hold the two against each other.
    is_inside = short not in (left, right) or short.text in names(left) & names(right)
    if not (is_value and is_inside) or short.text not in names(left) | names(right):
        return premise, conclusion
    value = replaced(conclusion.right, whole, short)
    return premise.between(left, right), conclusion.between(short, value)


def denominators(term: Node) -> list[Node]:
    """Those that no sum or integral binds a letter of."""
    found = (node[1] for node in term.walk() if node.kind == "quotient")
    return [below for below in found if names(below) and names(below) <= names(term)]


def opaque_parts(equation: Equation) -> set[Node]:
    """The parts that only another fact could tie to the letters: f(x), E[X], x₀ and the like."""
    whole = multiplied([equation.left, equation.right])
    found = {
        node
        for node in whole.walk()
        if node.kind in _OPAQUE or (node.kind == "call" and node.text in MOMENTS)
    }
    return found | free_elements(whole)


def has_free_constant(premise: Equation, conclusion: Equation) -> bool:
    """A constant of integration keeps its name as it changes: ln y = t + C gives y = C eᵗ."""
    sums = (side for side in (premise.left, premise.right) if side.kind == "sum")
    last = (side[-1][0] for side in sums if side[-1].text == "+")
    return ZERO not in (premise.left, premise.right) and any(
        own.kind in NAMES_OF_VALUES
        and letter(own.text) in ("C", "c", "K")
        and own != conclusion.left
        for own in last
    )
