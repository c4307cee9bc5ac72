"""Symbols, sequences, unknown functions, Γ and its relatives, and trigonometry."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from flint import fmpq

from derivations.kernel.algebra.powers import IMAGINARY, by_cases, exp, log, power, settle
from derivations.kernel.algebra.ring import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Kind,
    Ring,
    Scalar,
    show,
)
from derivations.kernel.algebra.signs import assume, is_integer, is_within, sign
from derivations.kernel.claim import LimitExceeded, Undefined, Unsupported
from derivations.kernel.nodes import At, Derivative, LogMultiGamma

MAX_SHIFT = 300
Derive = Callable[[Any], Any]


@lru_cache(maxsize=4096)
def declared_sign(leaf: Any) -> int:
    """The signs that a leaf's SymPy assumptions leave open."""
    known = getattr(leaf, "default_assumptions" if isinstance(leaf, type) else "assumptions0")
    ruled_out = {"negative": NEGATIVE, "zero": ZERO, "positive": POSITIVE}
    return ANY - sum(bit for name, bit in ruled_out.items() if known.get(name) is False)


def is_declared_integer(ring: Ring, leaf: Any) -> bool:
    return leaf.is_integer is True or leaf in ring.integers


def symbol(ring: Ring, leaf: sympy.Expr) -> Scalar:
    is_new = (SYMBOL, ring, leaf) not in ring.interned
    value = ring.atom(SYMBOL, ring, leaf, leaf=leaf)
    if is_new and leaf.is_integer and leaf.is_positive:
        assume(value - 1, NONNEGATIVE)
    return value


def element(ring: Ring, leaf: Any, orders: tuple[int, ...], *indices: Scalar) -> Scalar:
    """`x[i, j]`, or an unknown function at these arguments, differentiated `orders` times."""
    indices = tuple(settle(index) if isinstance(index, Scalar) else index for index in indices)
    is_new = (ELEMENT, ring, leaf, orders, *indices) not in ring.interned
    ring.intern(ELEMENT, ring, leaf, orders, *indices, leaf=leaf)
    if is_new:
        ring.on_new_element(leaf, indices)
    return ring.atom(ELEMENT, ring, leaf, orders, *indices, leaf=leaf)


def _show_element(_: Ring, leaf: Any, orders: tuple[int, ...], *indices: Scalar) -> sympy.Expr:
    shown = [show(index) for index in indices]
    if isinstance(leaf, sympy.IndexedBase):
        return leaf[tuple(shown)]
    slots = {at: sympy.Dummy("t", real=True) for at in range(len(shown)) if orders[at]}
    result = leaf(*(slots.get(at, argument) for at, argument in enumerate(shown)))
    for at, slot in slots.items():
        for _order in range(orders[at]):
            result = Derivative(result, slot)
        result = At(result, slot, shown[at])
    return result


def derive_element(
    derive: Derive, ring: Ring, leaf: Any, orders: tuple[int, ...], *indices: Scalar
) -> Scalar:
    slopes = {at: inner for at, index in enumerate(indices) if (inner := derive(index))}
    path = tuple(at for at, order in enumerate(orders) for _ in range(order))
    return ring.sum(
        element(ring, leaf, (*orders[:at], orders[at] + 1, *orders[at + 1 :]), *indices) * inner
        if isinstance(inner, Scalar)
        else ring.change_along(leaf, (*path, at), indices, inner)
        for at, inner in slopes.items()
    )


def _shifted(argument: Scalar) -> tuple[Scalar, list[Scalar], int]:
    """A base whose constant term is in (0, 1], the values between, and the direction."""
    argument = settle(argument)
    shift = int(argument.constant_term.ceil()) - 1
    if argument.integer is not None and shift < 0:
        raise Undefined("a pole of Γ")
    if abs(shift) > MAX_SHIFT:
        raise LimitExceeded(f"an argument of Γ above {MAX_SHIFT}")
    base = argument - shift
    return base, [base + step for step in range(min(shift, 0), max(shift, 0))], shift


def gamma(argument: Scalar) -> Scalar:
    if (cases := by_cases(gamma, argument)) is not None:
        return cases
    ring = argument.ring
    base, between, shift = _shifted(argument)
    if base == 1:
        value = ring.one
    elif base == fmpq(1, 2):
        value = power(symbol(ring, sympy.pi), base)
    else:
        value = ring.atom(GAMMA, base)
    return value * ring.product(between) ** (1 if shift > 0 else -1)


def polygamma(order: int, argument: Scalar) -> Scalar:
    ring = argument.ring
    base, between, shift = _shifted(argument)
    scale = (-1) ** order * int(sympy.factorial(order)) * (1 if shift > 0 else -1)
    steps = ring.sum(step ** -(order + 1) for step in between) * scale
    if order == 0 and base == 1:
        return steps - symbol(ring, sympy.EulerGamma)
    return steps + ring.atom(POLYGAMMA, order, base)


def binomial(top: Scalar, bottom: Scalar) -> Scalar:
    count = bottom.integer
    if count is not None and 0 <= count <= MAX_SHIFT:
        return top.ring.product((top - step) / (step + 1) for step in range(count))
    return gamma(top + 1) / (gamma(bottom + 1) * gamma(top - bottom + 1))


def log_multigamma(argument: Scalar, size: Scalar) -> Scalar:
    """Shifts by halves: Γ_d(a + ½) / Γ_d(a) = Γ(a + ½) / Γ(a + ½ − d/2)."""
    ring, argument = argument.ring, settle(argument)
    if size.integer is not None and size.integer <= MAX_SHIFT:
        logs = (log(gamma(argument - fmpq(step, 2))) for step in range(size.integer))
        return ring.sum(logs) + log(symbol(ring, sympy.pi)) * size * (size - 1) / 4
    halves = int((argument.constant_term * 2).floor())
    if abs(halves) > MAX_SHIFT:
        raise LimitExceeded(f"an argument of Γ above {MAX_SHIFT}")
    base = argument - fmpq(halves, 2)
    tops = (base + fmpq(step + 1, 2) for step in range(min(halves, 0), max(halves, 0)))
    steps = ring.sum(log(gamma(top) / gamma(top - size / 2)) for top in tops)
    return ring.atom(LOG_MULTIGAMMA, base, size) + steps * (1 if halves > 0 else -1)


def erf(argument: Scalar) -> Scalar:
    argument = settle(argument)
    if argument and argument.num.leading_coefficient() < 0:
        return -erf(-argument)
    return argument.ring.atom(ERF, argument) if argument else argument


def _derive_erf(derive: Derive, argument: Scalar) -> Scalar:
    root_pi = gamma(argument.ring.number(fmpq(1, 2)))
    return exp(-argument * argument) * derive(argument) * 2 / root_pi


def cosine_and_sine(angle: Scalar) -> tuple[Scalar, Scalar]:
    """By the addition theorems, down to tan(θ/2) for each term θ; no relation is left over."""
    ring, angle = angle.ring, settle(angle)
    cosine, sine = ring.one, ring.zero
    for number, powers in angle.terms:
        unit = ring.monomial(powers) / angle.denominator
        if unit == symbol(ring, sympy.pi) and number.q <= 2:
            turns, own = int((number * 2).p) % 4, (ring.zero, ring.one)
        else:
            if abs(number.p) > 12:
                unit, number = unit * abs(number.p), number / abs(number.p)
            half = ring.atom(HALF_TANGENT, unit / number.q) * (1 if number > 0 else -1)
            scale = half * half + 1
            turns, own = abs(int(number.p)), ((ring.one - half * half) / scale, half * 2 / scale)
        for _ in range(turns):
            cosine, sine = cosine * own[0] - sine * own[1], sine * own[0] + cosine * own[1]
    return cosine, sine


def _half_tangent(angle: Scalar) -> Scalar:
    cosine, sine = cosine_and_sine(angle)
    return sine / (cosine + 1)


def delta(gap: Scalar) -> Scalar:
    """1 where `gap` is zero, 0 elsewhere."""
    ring, gap = gap.ring, settle(gap)
    if not gap or is_within(gap, NONZERO):
        return ring.zero if gap else ring.one
    if (cases := by_cases(delta, gap)) is not None:
        return cases
    return ring.atom(DELTA, gap / gap.num.leading_coefficient())


def floor(value: Scalar) -> Scalar:
    """Whole terms leave it, and it lies within 1 below its argument."""
    ring, value = value.ring, settle(value)
    terms = Scalar(ring, value.num // value.den, ring.unit).terms
    whole = ring.sum(
        ring.monomial(powers) * fmpq(number.floor())
        for number, powers in terms
        if is_integer(ring.monomial(powers))
    )
    if (rest := value - whole).constant is not None:
        return whole
    result = ring.atom(FLOOR, rest)
    assume(rest - result, NONNEGATIVE), assume(result + 1 - rest, POSITIVE)
    return whole + result


def imaginary(ring: Ring) -> Scalar:
    return ring.atom(IMAGINARY)


def opaque(ring: Ring, function: Callable[..., sympy.Expr], *arguments: Scalar) -> Scalar:
    """A function of which only this is used: equal arguments give equal values."""
    arguments = tuple(map(settle, arguments))
    if all(argument.constant is not None for argument in arguments):
        known = function(*map(show, arguments))
        if known.is_Rational:
            return ring.number(fmpq(known.p, known.q))
        if known.is_finite is False or known is sympy.nan:
            raise Undefined(f"{function} has no value here")
    return ring.atom(OPAQUE, ring, function, *arguments)


def _derive_opaque(derive: Derive, ring: Ring, function: Any, *arguments: Scalar) -> Scalar:
    *parameters, last = arguments
    half = ring.number(fmpq(1, 2))
    if not any(map(derive, parameters)):
        if function is sympy.atan:
            return derive(last) / (last * last + 1)
        if function in (sympy.asin, sympy.acos):
            slope = derive(last) / power(ring.one - last * last, half)
            return slope if function is sympy.asin else -slope
        if function is sympy.lowergamma:
            return derive(last) * power(last, parameters[0] - 1) * exp(-last)
    raise Unsupported(f"the derivative of {function}")


SYMBOL = Kind(
    "a symbol",
    symbol,
    lambda _, leaf: leaf,
    sign=lambda _, leaf: declared_sign(leaf) if leaf.is_Symbol else POSITIVE,
    is_integer=is_declared_integer,
    derive=lambda _, ring, __: ring.zero,
)
ELEMENT = Kind(
    "an element",
    element,
    _show_element,
    sign=lambda _, leaf, orders, *__: ANY if any(orders) else declared_sign(leaf),
    is_integer=lambda ring, leaf, *_: is_declared_integer(ring, leaf),
    derive=derive_element,
    is_data=True,
    is_regular=lambda ring, leaf, *_: hasattr(leaf, "law") or leaf.name in ring.regular,
    is_continuous=False,
)
GAMMA = Kind(
    "Γ",
    gamma,
    lambda base: sympy.gamma(show(base)),
    sign=lambda base: POSITIVE if is_within(base, NONNEGATIVE) else NONZERO,
    derive=lambda derive, base: gamma(base) * polygamma(0, base) * derive(base),
)
POLYGAMMA = Kind(
    "ψ",
    polygamma,
    lambda order, base: sympy.polygamma(order, show(base), evaluate=False),
    derive=lambda derive, order, base: polygamma(order + 1, base) * derive(base),
)
LOG_MULTIGAMMA = Kind("Γ_d", log_multigamma, lambda a, d: LogMultiGamma(show(a), show(d)))
ERF = Kind("erf", erf, lambda x: sympy.erf(show(x)), sign, derive=_derive_erf)
HALF_TANGENT = Kind(
    "a trigonometric function",
    _half_tangent,
    lambda angle: sympy.tan(show(angle) / 2),
    derive=lambda derive, angle: (_half_tangent(angle) ** 2 + 1) * derive(angle) / 2,
    is_continuous=False,
)
DELTA = Kind(
    "δ",
    delta,
    lambda gap: sympy.KroneckerDelta(show(gap), 0),
    sign=lambda _: NONNEGATIVE,
    is_integer=lambda _: True,
    is_indicator=True,
    is_continuous=False,
)
FLOOR = Kind(
    "a floor",
    floor,
    lambda value: sympy.floor(show(value)),
    sign=lambda value: NONNEGATIVE if is_within(value, NONNEGATIVE) else ANY,
    is_integer=lambda _: True,
    is_continuous=False,
)
OPAQUE = Kind(
    "this function",
    opaque,
    lambda _, function, *arguments: function(*map(show, arguments)),
    derive=_derive_opaque,
    is_continuous=False,
)
