"""Translating the operators that do more than bind a variable: limits, slopes, means, extremes."""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import sympy

from derivations.kernel import matrices, nodes
from derivations.kernel.algebra import extrema, functions, gradients, growth, moments, powers, words
from derivations.kernel.algebra.ring import ANY, Atom, Ring, Scalar, atoms_within, free_in
from derivations.kernel.algebra.variables import (
    differentiate,
    may_be_random,
    slope,
    substitute,
    unknown,
)
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Unsupported
from derivations.kernel.trees import head, leaves, rebuilt

if TYPE_CHECKING:
    from derivations.kernel.algebra.translate import Translator


def limit(translate: Translator, body: Any, name: Any, point: Any, side: Any) -> Scalar:
    target = None if point.is_infinite else translate.scalar(point)
    variable = unknown(translate.ring, translate.ring.zero)
    value = translate.under({name: variable}, learns=False).scalar(body)
    sides = [1 if point > 0 else -1] if target is None else [int(side)] if side else [1, -1]
    found = [growth.limit(value, variable.atoms[0], target, own) for own in sides]
    if not powers.is_zero(found[0] - found[-1]):
        raise Unsupported("a limit whose two sides may differ")
    # A function is taken to be continuous only where its derivative is spoken of.
    sloped = {atom.args[1] for atom in _functions_in(found[0]) if any(atom.args[2])}
    moving = (atom for atom in _functions_in(value) if not atom.free.isdisjoint(variable.free))
    if any(atom.args[1] not in sloped for atom in moving):
        raise Unsupported("the limit of an unknown function")
    return found[0]


def _functions_in(value: Scalar) -> Iterator[Atom]:
    return filter(growth.is_smooth_function, atoms_within(value))


def derivative(translate: Translator, body: Any, name: Any) -> Any:
    """Partial: symbols that only an equation ties to the variable are held fixed."""
    with _equations_off(translate.ring) as had_equations:
        plain = translate.under({})
        result = _plain_derivative(plain, body, name)
    return substitute(result, {}, everywhere=True) if had_equations else result


def _plain_derivative(translate: Translator, body: Any, name: Any) -> Any:
    ring = translate.ring
    others = free_in(tuple(value for key, value in translate.values.items() if key != name))
    if isinstance(name, matrices.Entry):
        whole, variable = name.args[0], _variable(translate, name.args[0], others)
        if variable is None or head(whole).structure != "general":
            raise Unsupported("a derivative in this entry")
        direction = gradients.selector(
            translate.shape(whole), *map(translate.scalar, name.args[1:])
        )
        return gradients.moved(translate(body), variable, direction)
    if isinstance(at := translate(name), Matrix):
        if (variable := _variable(translate, name, others)) is not None:
            return gradients.gradient(translate(body), variable)
        if not isinstance(name, matrices.MatrixSymbol):
            raise Unsupported("a gradient at a given point")
        free = gradients.unknown_matrix(name, at.shape)
        value = gradients.gradient(translate.under({name: free}, learns=False)(body), free.atoms[0])
        return substitute(value, {free.atoms[0]: at}, everywhere=True)
    atom = at.as_atom
    if isinstance(name, sympy.Indexed) and atom is not None and name.base not in others:

        def seed(other: Atom) -> Scalar | None:
            if other.kind is not functions.ELEMENT or other.args[1] != name.base:
                return None
            if len(other.args) != len(atom.args):
                raise Unsupported("a sequence with two numbers of indices")
            pairs = zip(other.args[3:], atom.args[3:], strict=True)
            return ring.product(functions.delta(i - j) for i, j in pairs)

        return differentiate(translate(body), name.base, seed)
    if not isinstance(name, sympy.Symbol):
        raise Unsupported("a derivative in this variable")
    if atom is not None and name not in translate.values and name not in others:
        return slope(translate(body), atom)
    place = unknown(ring, at)
    value = slope(translate.under({name: place}, learns=False)(body), place.atoms[0])
    return substitute(value, {place.atoms[0].args[1]: at})


def _variable(translate: Translator, name: Any, others: frozenset[Any]) -> Atom | None:
    """The letter of a matrix that stands for itself, and that no bound value depends on."""
    if not isinstance(name, matrices.MatrixSymbol | matrices.Member):
        return None
    if head(name) in translate.values or head(name) in others:
        return None
    atoms = translate(name).atoms
    is_plain = len(atoms) == 1 and atoms[0].args[:1] == (head(name),)
    return atoms[0] if is_plain and translate(name) == words.letter(atoms[0]) else None


def moment(translate: Translator, expr: nodes.Moment) -> Any:
    """Given an event, a mean is E[body · 1] / E[1]."""
    if any(
        may_be_random(translate.values[leaf]) for leaf in leaves(expr) if leaf in translate.values
    ):
        raise Unsupported("a random value put into a mean")
    events = [item for item in expr.given if not isinstance(item, sympy.Expr)]
    given = moments.as_given(translate(item) for item in expr.given if item not in events)
    if any(leaves(event).isdisjoint(translate.ring.random) for event in events):
        raise Unsupported("a mean given what is not random")
    weight = translate.ring.product(map(translate.indicator, events))

    def mean(value: Any) -> Any:
        scale = translate.ring.one / moments.expectation(weight, given)
        return moments.expectation(value * weight, given) * scale

    operands = [_with_values_given(own, events, translate.ring.random) for own in expr.operands]
    if isinstance(expr, nodes.Expectation):
        return mean(translate(operands[0]))
    form = translate.scalar if expr.is_commutative else translate.matrix
    return moments.covariance(form(operands[0]), form(operands[-1]), mean)


def _with_values_given(body: sympy.Expr, events: list[sympy.Basic], random: Set[Any]) -> sympy.Expr:
    """Given X = c, each X is c, in sums, products and powers. That of an inner mean stays."""
    tests = (test for event in events for test in sympy.And.make_args(event))
    values = {
        test.args[0]: test.args[1]
        for test in tests
        if type(test) is sympy.Eq
        and type(test.args[0]) in (sympy.Symbol, sympy.Indexed)
        and leaves(test.args[1]).isdisjoint(random)
    }

    def put(part: sympy.Expr) -> sympy.Expr:
        if type(part) in (sympy.Add, sympy.Mul, sympy.Pow):
            return rebuilt(part, tuple(map(put, part.args)))
        return values.get(part, part) if not leaves(part).isdisjoint(random) else part

    return put(body) if values else body


def extremum(translate: Translator, expr: nodes.Extremum) -> Any:
    name, domain, way = expr.variable, expr.args[3], -1 if expr.is_greatest else 1
    is_plain = not name.is_commutative or (
        functions.declared_sign(name) == ANY and not name.is_integer
    )
    if not domain.name and is_plain and getattr(name, "structure", "general") == "general":
        free = (
            unknown(translate.ring, translate.ring.zero)
            if name.is_commutative
            else gradients.unknown_matrix(name, translate.shape(name))
        )
        body = powers.settle(translate.under({name: free}, learns=False).scalar(expr.body) * way)
        if (vertex := extrema.vertex(body, free.atoms[0], expr.is_location)) is not None:
            return vertex if expr.is_location else translate.under({name: vertex})(expr.body)
    variable, under, _, _ = translate.opened(expr)
    body = under.under({}, learns=bool(domain.name)).scalar(expr.body) * way
    return (
        extrema.place_of_least((variable,), body)
        if expr.is_location
        else extrema.least((variable,), body) * way
    )


@contextmanager
def _equations_off(ring: Ring) -> Iterator[bool]:
    kept = ring.eliminated, ring.memo
    if ring.eliminated:
        ring.eliminated, ring.memo = {}, {}
    try:
        yield bool(kept[0])
    finally:
        ring.eliminated, ring.memo = kept
