"""Probabilities of inequalities.

Pr(a ≤ b) depends on a − b alone, so one unknown function of that difference gives all four
relations, their complements, and the moving of terms from side to side.
"""

from __future__ import annotations

import sympy

from derivations.checking.latex.tree import concatenate

_AT_MOST_ZERO = sympy.Function(r"\mathrm{Pr}_{\le 0}", real=True)


def _name(law: str, relation: str) -> str:
    return f"{{{law}}}_{{" + concatenate(r"\cdot", relation, r"\cdot") + "}"


AT_MOST = _name(r"\mathrm{Pr}", r"\le")
RELATIONS = {
    _name(law, relation): relation
    for law in (r"\mathrm{Pr}", "P", r"\mathbb{P}")
    for relation in ("<", ">", r"\le", r"\ge")
}


def probability(relation: str, left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    if relation in ("<", r"\ge"):
        left, right = right, left
    at_most = _AT_MOST_ZERO(left - right)
    return 1 - at_most if relation in ("<", ">") else at_most
