"""Indicators, and proof by cases on the sign of what an indicator or an absolute value tests."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sympy

from derivations.kernel import nodes
from derivations.kernel.algebra.binders import bind
from derivations.kernel.algebra.functions import DELTA, SYMBOL, delta
from derivations.kernel.algebra.powers import (
    EXP,
    IS_NEGATIVE,
    LOG,
    PARITY,
    assume_sign,
    by_cases,
    settle,
)
from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Atom,
    Kind,
    Scalar,
    atoms_within,
    show,
)
from derivations.kernel.algebra.signs import is_integer, is_within, negated, sign
from derivations.kernel.algebra.variables import (
    BOUND,
    INTEGRAL,
    Range,
    assume_in_range,
    bound,
    polynomial_in,
    range_of,
    substitute,
)
from derivations.kernel.claim import Undefined

_MAX_SWITCHES = 4


def step(gap: Scalar) -> Scalar:
    """1 where `gap` is positive, 0 elsewhere."""
    ring, gap = gap.ring, settle(gap)
    if is_within(gap, NONPOSITIVE):
        return ring.zero
    if is_within(gap, NONNEGATIVE):
        return ring.one - delta(gap)
    if (cases := by_cases(step, gap)) is not None:
        return cases
    if (lead := gap.num.leading_coefficient()) < 0:
        return ring.one - step(-gap) - delta(gap)
    return ring.atom(STEP, gap / lead)


def has_sign(gap: Scalar, mask: int) -> Scalar:
    """1 where `gap` has one of these signs, 0 elsewhere."""
    tests = (
        (POSITIVE, lambda: step(gap)),
        (ZERO, lambda: delta(gap)),
        (NEGATIVE, lambda: step(-gap)),
    )
    return gap.ring.sum(test() for bit, test in tests if mask & bit)


@contextmanager
def supposing(value: Scalar, mask: int) -> Iterator[None]:
    """Take on a sign for a while. Nothing that is learnt meanwhile outlives it."""
    ring, known = value.ring, len(value.ring.interned)
    kept = ring.facts, ring.signums, ring.eliminated, ring.word_rules, ring.memo
    ring.facts, ring.signums = dict(ring.facts), dict(ring.signums)
    ring.eliminated, ring.word_rules = dict(ring.eliminated), dict(ring.word_rules)
    ring.memo, diagonals = {}, list(ring.diagonals)
    # What is supposed of one term or one outcome says nothing of a sum or a mean.
    if any(isinstance(name, Atom) or name in ring.random for name in value.free):
        ring.facts = {fact: signs for fact, signs in ring.facts.items() if not has_average(fact)}
    try:
        ring.sign_cache.clear()
        assume_sign(value, mask)
        yield
    finally:
        ring.facts, ring.signums, ring.eliminated, ring.word_rules, ring.memo = kept
        ring.diagonals = diagonals
        ring.sign_cache.clear()
        for atom in list(ring.interned.values())[known:]:
            if atom.kind is BOUND:
                assume_in_range(atom, range_of(atom))


def has_average(item: object) -> bool:
    return any(atom.kind.is_average for atom in atoms_within(item))


def _open_atoms(value: Scalar) -> Iterator[Atom]:
    """The atoms of a form, and those that stand inside its elementary functions."""
    for atom in value.atoms:
        yield atom
        if atom.kind in (EXP, LOG, PARITY, *SWITCHES):
            yield from _open_atoms(atom.args[0])


def without_averages(value: Scalar) -> Scalar:
    """Each sum or mean as a new symbol of the same sign, which no supposition can reach into."""
    ring, symbols = value.ring, {}
    for atom in _open_atoms(value):
        if (
            atom.kind not in (EXP, LOG, PARITY, *SWITCHES)
            and has_average(atom)
            and atom not in symbols
        ):
            leaf = sympy.Dummy("s", real=True)
            symbols[atom] = ring.atom(SYMBOL, ring, leaf, leaf=leaf)
            if (mask := sign(atom.value)) in (POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE):
                assume_sign(symbols[atom], mask)
    return substitute(value, symbols, everywhere=True) if symbols else value


def in_each_case(value: Scalar, holds: Callable[[Scalar], bool]) -> bool:
    """Whether `holds` is true for each sign of the innermost thing that `value` switches on."""
    if not any(atom.kind in SWITCHES for atom in _open_atoms(value)):
        return False
    value = without_averages(value)
    switches = [atom for atom in _open_atoms(value) if atom.kind in SWITCHES]
    if not switches:
        return holds(value)
    tested = min(switches, key=lambda atom: atom.order).args[0]
    alike = [atom for atom in switches if atom.args[0] == tested]
    # An absolute value is the same on both sides of zero, so zero needs no case of its own.
    is_kink = all(atom.kind is IS_NEGATIVE for atom in alike)
    signs = sign(tested)
    for mask in (NONNEGATIVE, NEGATIVE) if is_kink else (POSITIVE, NEGATIVE, ZERO):
        try:
            if signs & mask and not _in_case(value, tested, alike, mask, holds):
                return False
        except Undefined:
            return False
    return True


def integral_by_cases(variable: Atom, body: Scalar) -> Scalar:
    """The integral, cut where the body is known to switch inside the range."""
    ring, span = body.ring, range_of(variable)
    switches = [atom for atom in _open_atoms(body) if atom.kind in SWITCHES]
    for tested in dict.fromkeys(atom.args[0] for atom in switches):
        if len(line := polynomial_in(tested, variable) or []) != 2:
            continue
        root, rate = -line[0] / line[1], sign(line[1])
        below, above = Range(INTEGRAL, span.low, root), Range(INTEGRAL, root, span.high)
        if rate not in (POSITIVE, NEGATIVE) or not (below.is_ordered and above.is_ordered):
            continue
        total = ring.zero
        for piece, mask in ((below, negated(rate)), (above, rate)):
            alike = [atom for atom in switches if atom.args[0] == tested]
            inner = bound(ring, piece, body.free)
            values = {**_switched(alike, mask), variable: inner.value}
            total += integral_by_cases(inner, substitute(body, values, everywhere=True))
        return total
    return bind((variable,), body)


def _switched(switches: list[Atom], mask: int) -> dict[Atom, Scalar]:
    on = {STEP: POSITIVE, DELTA: ZERO, IS_NEGATIVE: NEGATIVE}
    return {atom: atom.ring.number(int(on[atom.kind] == mask)) for atom in switches}


def is_zero_in_each_case(value: Scalar, depth: int = _MAX_SWITCHES) -> bool:
    return not (value := settle(value)) or (
        depth > 0 and in_each_case(value, lambda case: is_zero_in_each_case(case, depth - 1))
    )


def _in_case(
    value: Scalar, tested: Scalar, switches: list[Atom], mask: int, holds: Callable[[Scalar], bool]
) -> bool:
    values = _switched(switches, mask)
    if mask != ZERO:
        with supposing(tested, mask):
            return holds(substitute(value, values, everywhere=True))
    value = substitute(value, values, everywhere=True)
    factors = [factor for factor, power in tested.factors()[1] if power > 0]
    return all(holds(_where_zero(value, factor)) for factor in factors or [tested])


def _where_zero(value: Scalar, tested: Scalar) -> Scalar:
    for atom in tested.atoms:
        line = tested.coefficients(atom) or []
        if len(line) == 2 and line[1].constant is not None:
            root = -line[0] / line[1]
            if atom not in atoms_within(root) and (is_integer(root) or not is_integer(atom.value)):
                name = atom.args[1] if atom.kind is SYMBOL else atom
                return substitute(value, {name: root}, everywhere=True)
    return value


STEP = Kind(
    "an indicator",
    step,
    lambda gap: nodes.Indicator(sympy.Gt(show(gap), 0, evaluate=False)),
    sign=lambda _: NONNEGATIVE,
    is_integer=lambda _: True,
    is_indicator=True,
    is_step=True,
    is_continuous=False,
)
SWITCHES = (STEP, DELTA, IS_NEGATIVE)
