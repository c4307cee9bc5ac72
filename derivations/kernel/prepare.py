"""Bringing a claim into the one form that both the prover and the search for points take."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import sympy

from derivations.kernel import nodes
from derivations.kernel.claim import Claim, Unsupported
from derivations.kernel.facts import Equation, Every, Hypothesis
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.relations import RELATIONS
from derivations.kernel.trees import contains, head, leaves, parts_of, rebuilt, unfold

_FOREIGN = (sympy.Float, sympy.Derivative, sympy.Limit, sympy.Subs, sympy.digamma, nodes.Rounded)
_OWN_NODES = [kind for record in RELATIONS.values() for kind in record.own_nodes]


@lru_cache(maxsize=16)
def prepared(claim: Claim) -> Claim:
    """No definitions are left, decimals are exact, and `varying` holds all that is tied to it."""
    definitions, record = claim.definitions, RELATIONS[claim.relation]

    def plain(expr: Any, keeps_digits: bool = False) -> Any:
        return _native(unfold(sympy.sympify(expr, strict=True), definitions), keeps_digits)

    left, right = (
        plain(side, nodes.Rounded in record.own_nodes) for side in (claim.left, claim.right)
    )
    strangers = [kind for kind in _OWN_NODES if kind not in record.own_nodes]
    if contains(left, *strangers) or contains(right, *strangers):
        raise Unsupported("a remainder outside an expansion")
    shape(left), shape(right)
    hypotheses = [own for fact in claim.hypotheses for own in _statements(fact, plain)]
    varying = {own for leaf in claim.varying for own in _varying(head(leaf), plain)}
    if record.needs_varying and not varying:
        raise Unsupported("a constant whose variables are not named")
    equations = [fact for fact in hypotheses if contains(fact, Equation)]
    for _ in equations:
        for equation in equations:
            if not varying.isdisjoint(leaves(equation)):
                varying |= leaves(equation) - _sizes(equation)
    ordered = tuple(sorted(varying, key=str))
    facts = tuple(dict.fromkeys(hypotheses))
    return Claim(
        left, right, claim.relation, ordered, facts, (), plain(claim.towards), claim.regular
    )


def _varying(leaf: Any, plain: Any) -> frozenset[Any]:
    """A defined name varies through what it is made of."""
    value = plain(leaf) if isinstance(leaf, sympy.Symbol | MatrixSymbol) else leaf
    if value is leaf or isinstance(value, MatrixSymbol):
        return frozenset([value])
    return leaves(value) - _sizes(value)


def _sizes(expr: sympy.Basic) -> frozenset[Any]:
    found: list[sympy.Basic] = []
    for part in parts_of(expr):
        if isinstance(part, sympy.Sum | sympy.Product):
            found += [end for own in part.limits for end in own[1:]]
        elif isinstance(part, MatrixSymbol):
            found += shape(part)
    return leaves(sympy.Tuple(*found))


def _statements(fact: Any, plain: Any) -> list[sympy.Basic]:
    if isinstance(fact, Every):
        return [Every(fact.args[0], own) for own in _statements(fact.args[1], plain)]
    if isinstance(fact, sympy.And):
        return [own for part in fact.args for own in _statements(part, plain)]
    if isinstance(fact, sympy.Eq | Equation):
        return [Equation(*map(plain, fact.args))]
    if isinstance(fact, sympy.Rel):
        return [fact.func(*map(plain, fact.args), evaluate=False)]
    if isinstance(fact, Hypothesis):
        # A defined name is as random, or as whole, as what it stands for.
        kept = [
            own
            for leaf in fact.args
            if _is_leaf(own := plain(leaf) if isinstance(leaf, sympy.Basic) else leaf)
        ]
        return [fact.func(*kept)] if kept else []
    return [] if fact in (True, sympy.true) else [plain(fact)]


def _is_leaf(expr: Any) -> bool:
    return isinstance(expr, sympy.Symbol | sympy.IndexedBase | MatrixSymbol)


@lru_cache(maxsize=1024)
def _native(expr: Any, keeps_digits: bool) -> Any:
    """SymPy's floats, derivatives and limits as the kernel's own."""
    if not contains(expr, *_FOREIGN):
        return expr

    def native(part: Any) -> Any:
        return _native(part, keeps_digits)

    if expr.is_Float:
        return sympy.Rational(str(expr))
    if isinstance(expr, nodes.Rounded):
        return expr if keeps_digits else expr.args[0]
    if isinstance(expr, sympy.Derivative):
        result = native(expr.expr)
        for variable in expr.variables:
            result = nodes.Derivative(result, variable)
        return result
    if isinstance(expr, sympy.Limit):
        side = {"+": 1, "-": -1}.get(str(expr.args[3]), 0)
        return nodes.Limit(*map(native, expr.args[:3]), side)
    if isinstance(expr, sympy.digamma):
        return sympy.polygamma(0, native(expr.args[0]))
    if isinstance(expr, sympy.Subs):
        result = native(expr.expr)
        for variable, value in zip(expr.variables, expr.point, strict=True):
            result = nodes.At(result, variable, native(value))
        return result
    return rebuilt(expr, tuple(map(native, expr.args)))
