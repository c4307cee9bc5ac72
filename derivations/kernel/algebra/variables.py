"""Bound variables, substitution, differentiation, and splitting by linearity.

A bound variable is named by its range and by the lowest level that is not taken, so Σᵢ xᵢ and
Σⱼ xⱼ are one atom, and substitution renames a binder before it could capture anything.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any
from zlib import crc32

import sympy

from derivations.kernel.algebra.functions import SYMBOL
from derivations.kernel.algebra.powers import EXP, exp, settle
from derivations.kernel.algebra.ring import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Kind,
    Ring,
    Scalar,
    derivative_of,
    free_in,
    show,
)
from derivations.kernel.algebra.signs import assume, is_integer, is_within
from derivations.kernel.algebra.words import letter
from derivations.kernel.claim import Undefined
from derivations.kernel.matrices import matrix

SUM, INTEGRAL = "sum", "integral"
_NAMES = {SUM: "nijklm", INTEGRAL: "tsuvwr"}


@dataclass(frozen=True)
class Range:
    """A sum's or an integral's range, where None is an infinite end; or a space's name."""

    measure: Any
    low: Scalar | None = None
    high: Scalar | None = None
    sign: int = ANY
    shape: tuple[Scalar, Scalar] | None = None

    @property
    def free(self) -> frozenset[Any]:
        return free_in((self.low, self.high, self.shape))

    @property
    def is_ordered(self) -> bool:
        return self.low is None or self.high is None or is_within(self.high - self.low, NONNEGATIVE)

    @property
    def is_finite_sum(self) -> bool:
        return self.measure == SUM and self.low is not None and self.high is not None


def bound(ring: Ring, span: Range, taken: frozenset[Any]) -> Atom:
    """The first variable over `span` that is not taken."""
    for level in count():
        known = ring.interned.get((BOUND, span, level))
        if known is None:
            variable = ring.intern(BOUND, span, level, shape=span.shape)
            assume_in_range(variable, span)
            return variable
        if known not in taken:
            return known
    raise AssertionError


def assume_in_range(variable: Atom, span: Range) -> None:
    low, high = span.low, span.high
    if span.measure == SUM or span.is_ordered:
        mask = NONNEGATIVE if span.measure == SUM else POSITIVE
        if low is not None:
            assume(variable.value - low, mask)
            if is_within(low, POSITIVE):
                assume(variable.value, POSITIVE)
        if high is not None:
            assume(high - variable.value, mask)


def range_of(variable: Atom) -> Range:
    return variable.args[0]


def form_of(variable: Atom) -> Any:
    """The variable as a scalar or, over a space of matrices, as a matrix."""
    return variable.value if variable.shape is None else letter(variable)


def _show_bound(span: Range, level: int) -> sympy.Expr:
    names = _NAMES.get(span.measure, "xyz")
    name = names[level % len(names)] + "'" * (level // len(names))
    if span.shape is not None:
        return matrix(name, *map(show, span.shape))
    kind = {"integer": True} if span.measure == SUM else {"real": True}
    return sympy.Dummy(name, dummy_index=crc32(repr((span, level)).encode()), **kind)


def substitute(item: Any, values: Mapping[Any, Any], *, everywhere: bool = False) -> Any:
    """Replace symbols and bound variables. `everywhere` rebuilds untouched atoms too."""
    done: dict[Atom, Any] = {}

    def atom_value(atom: Atom) -> Any:
        if atom not in done:
            atom.ring.spend()
            done[atom] = rebuilt(atom)
        return done[atom]

    def rebuilt(atom: Atom) -> Any:
        name = atom.args[1] if atom.kind is SYMBOL else atom
        if name in values:
            return values[name]
        if atom.kind.build is None or not (everywhere or is_touched(atom)):
            return form_of(atom)
        if atom.kind.is_mean and any(may_be_random(values[n]) for n in atom.free if n in values):
            raise Undefined("a random value put into a mean, which would then average it")
        if atom.kind.binds:
            variables, body = opened(atom, frozenset(), values, everywhere=everywhere)
            return atom.kind.build(variables, body)
        return atom.kind.build(*walk(atom.args))

    def is_touched(part: Any) -> bool:
        return not free_in(part).isdisjoint(values)

    def walk(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(walk, part))
        if isinstance(part, Scalar):
            touched = (atom for atom in part.atoms if everywhere or is_touched(atom))
            return part.replace({atom: atom_value(atom) for atom in touched})
        if isinstance(part, Range):
            return Range(part.measure, walk(part.low), walk(part.high), part.sign, walk(part.shape))
        return part.mapped(walk, atom_value) if hasattr(part, "mapped") else part

    return walk(item)


def may_be_random(form: Any) -> bool:
    return any(
        not atom.free.isdisjoint(atom.ring.random) and (not atom.kind.is_mean or atom.args[-1])
        for atom in form.atoms
        if atom.kind is not BOUND
    )


def opened(
    atom: Atom,
    taken: frozenset[Any],
    values: Mapping[Any, Any] | None = None,
    *,
    everywhere: bool = False,
) -> tuple[tuple[Atom, ...], Any]:
    """A binder's variables, renamed away from `taken`, and its body with `values` put in."""
    variables, body = atom.args
    inner = {name: value for name, value in (values or {}).items() if name in atom.free}
    taken = taken | atom.free | free_in(tuple(inner.values()))
    spans = [substitute(range_of(old), inner, everywhere=everywhere) for old in variables]
    renamed = []
    for old, span in zip(variables, spans, strict=True):
        renamed.append(new := bound(atom.ring, span, taken))
        taken |= {new}
        if new is not old:
            inner[old] = form_of(new)
    return tuple(renamed), substitute(body, inner, everywhere=everywhere)


def differentiate(item: Any, leaf: Any, seed: Callable[[Atom], Any]) -> Any:
    """The derivative along a direction: `seed` gives it for the atoms that `leaf` itself makes."""

    def of_atom(atom: Atom) -> Any:
        found = seed(atom)
        if found is None and atom.kind.build is None:
            return form_of(atom) * atom.ring.zero
        return derivative_of(atom, derive) if found is None else found

    def derive(part: Any) -> Any:
        if isinstance(part, Scalar):
            changing = (atom for atom in part.atoms if leaf in atom.free)
            return part.ring.sum(part.partial(atom) * of_atom(atom) for atom in changing)
        return part.derived(derive, lambda atom: of_atom(atom) if leaf in atom.free else None)

    return derive(item)


def slope(item: Any, variable: Atom) -> Any:
    """The derivative in a scalar symbol or bound variable."""
    leaf = variable.args[1] if variable.kind is SYMBOL else variable
    return differentiate(item, leaf, lambda atom: atom.ring.one if atom is variable else None)


def unknown(ring: Ring, near: Scalar) -> Scalar:
    """A variable that is used nowhere else, and keeps the sign of `near` if that is strict."""
    leaf = sympy.Dummy("x", real=True, positive=is_within(near, POSITIVE) or None)
    return ring.atom(SYMBOL, ring, leaf, leaf=leaf)


def split(value: Scalar, depends: Callable[[Atom], bool]) -> dict[Scalar, Scalar]:
    """`value` as Σ coefficient·part, keyed by part: the coefficients are what does not depend."""
    ring, value = value.ring, settle(value)
    if not (moving := set(filter(depends, value.atoms))):
        return {ring.one: value} if value else {}
    below, denominator = ring.one, value.denominator
    if not moving.isdisjoint(denominator.atoms):
        factors = denominator.factors()[1]
        below = ring.product(p**k for p, k in factors if not moving.isdisjoint(p.atoms))
    fixed_below = denominator / below
    groups: dict[tuple[tuple[Atom, int], ...], list[Scalar]] = {}
    for number, powers in value.terms:
        fixed = ring.monomial([pair for pair in powers if pair[0] not in moving]) * number
        groups.setdefault(tuple([pair for pair in powers if pair[0] in moving]), []).append(fixed)
    parts: dict[Scalar, Scalar] = {}
    for powers, fixed_terms in groups.items():
        coefficient, part = ring.sum(fixed_terms) / fixed_below, ring.monomial(powers) / below
        for atom, power in powers:
            if atom.kind is EXP and (fixed := split(atom.args[0], depends).get(ring.one)):
                coefficient *= exp(fixed)
                part *= exp(atom.args[0] - fixed) / atom.value**power
        parts[part] = parts.get(part, ring.zero) + coefficient
    return parts


def on(*variables: Any) -> Callable[[Atom], bool]:
    return lambda atom: not atom.free.isdisjoint(variables)


def polynomial_in(value: Scalar, variable: Atom) -> list[Scalar] | None:
    """The coefficients, if `value` has the variable in no other way."""
    if any(atom is not variable and variable in atom.free for atom in value.atoms):
        return None
    return value.coefficients(variable)


BOUND = Kind(
    "a bound variable",
    None,
    _show_bound,
    sign=lambda span, _: span.sign,
    is_integer=lambda span, _: (
        span.measure == SUM
        and all(is_integer(end) for end in (span.low, span.high) if end is not None)
    ),
)
