"""Exact rationals, balls, and matrices of either."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy
from flint import acb, arb, arb_mat, fmpq, fmpq_mat

from derivations.kernel.claim import LimitExceeded, Undefined, Unsupported

MATRICES = (fmpq_mat, arb_mat)
_EXACT, _REAL = (fmpq, fmpq_mat), (fmpq, arb)
_MAX_EXACT_BITS = 20_000
_MAX_EXACT_FACTORIAL = 500


class OutsideDomain(Undefined):
    """A logarithm or a root of a negative number, and the condition that would exclude it."""

    def __init__(self, condition: sympy.Basic) -> None:
        super().__init__("a value outside a function's domain")
        self.condition = condition


class Diverges(Undefined):
    """An integral or a series that is seen not to converge."""


class Unsettled(Undefined):
    """A limit that may not exist. It is no counterexample, but other points then test nothing."""


class Pole(Undefined):
    """A division by exactly zero, or the inverse of a matrix that is exactly singular."""


class GaveUp(Undefined):
    """A point that took long to try, and gave no value."""


def ball(value: Any) -> Any:
    if isinstance(value, fmpq):
        return arb(value)
    return arb_mat(value) if isinstance(value, fmpq_mat) else value


def real(value: Any) -> Any:
    if isinstance(value, _REAL):
        return value
    raise Unsupported("a real number is needed here")


def whole(value: Any) -> int:
    if isinstance(value, fmpq) and value.q == 1:
        return int(value.p)
    raise Undefined("an integer is needed here")


def sign(value: Any) -> int:
    """A ball around zero has no known sign, and such a point is of no use."""
    if real(value) > 0:
        return 1
    if value < 0:
        return -1
    if value == 0:
        return 0
    raise Undefined("a sign that the precision does not settle")


def finite(value: Any) -> Any:
    if isinstance(value, _EXACT):
        return value
    if (
        all(p.is_finite() for p in value.entries())
        if isinstance(value, arb_mat)
        else value.is_finite()
    ):
        return value
    raise Undefined("no finite value")


def entries(value: Any) -> list[Any]:
    return value.entries() if isinstance(value, MATRICES) else [value]


def size(value: Any) -> tuple[int, int]:
    return (value.nrows(), value.ncols()) if isinstance(value, MATRICES) else (1, 1)


def table(rows: int, columns: int, cell: Callable[[int, int], Any]) -> Any:
    cells = [real(cell(i, j)) for i in range(rows) for j in range(columns)]
    is_exact = all(isinstance(own, fmpq) for own in cells)
    return (fmpq_mat if is_exact else arb_mat)(rows, columns, cells)


def as_matrix(value: Any) -> Any:
    return value if isinstance(value, MATRICES) else table(1, 1, lambda *_: value)


def _alike(left: Any, right: Any) -> tuple[Any, Any]:
    if isinstance(left, acb) or isinstance(right, acb):
        raise Unsupported("a complex matrix")
    if isinstance(left, _EXACT) and isinstance(right, _EXACT):
        return left, right
    return ball(left), ball(right)


def add(left: Any, right: Any) -> Any:
    """The number zero is also the zero matrix."""
    if not isinstance(left, MATRICES) and not isinstance(right, MATRICES):
        return left + right
    for number, other in ((left, right), (right, left)):
        if isinstance(number, fmpq) and number == 0:
            return other
    if size(left) != size(right):
        raise Unsupported("a sum of terms with different shapes")
    left, right = _alike(as_matrix(left), as_matrix(right))
    return left + right


def subtract(left: Any, right: Any) -> Any:
    return add(left, -right)


def multiply(left: Any, right: Any) -> Any:
    if not isinstance(left, MATRICES) and not isinstance(right, MATRICES):
        return left * right
    if (
        isinstance(left, MATRICES)
        and isinstance(right, MATRICES)
        and size(left)[1] != size(right)[0]
    ):
        raise Unsupported("a product of matrices whose inner sizes differ")
    left, right = _alike(left, right)
    return left * right if isinstance(left, MATRICES) else right * left


def widened(value: Any, error: Any) -> Any:
    """The same value, no longer known to better than `error`."""
    noise = arb(0, arb(error).abs_upper())
    if isinstance(value, MATRICES):
        return table(*size(value), lambda i, j: value[i, j] + noise)
    return value + (acb(noise, noise) if isinstance(value, acb) else noise)


def magnitude(value: Any) -> arb:
    """An upper bound on every entry."""
    if isinstance(value, arb):
        return value.abs_upper()
    return max((ball(part).abs_upper() for part in entries(value)), default=arb(0))


def whole_power(base: Any, count: int) -> Any:
    if count == 2 and not isinstance(base, fmpq):
        return base * base
    if count < 0:
        if isinstance(base, fmpq) and base == 0:
            raise Pole("division by zero")
        return finite(1 / whole_power(base, -count))
    if isinstance(base, fmpq) and (base.height_bits() - 1) * count <= _MAX_EXACT_BITS:
        return base**count
    if count.bit_length() > 64:
        if isinstance(base, _REAL) and base > 0:
            return finite((ball(base).log() * count).exp())
        raise LimitExceeded("an exponent above 2⁶⁴")
    base = ball(base)
    if count < 2:
        return base if count else fmpq(1)
    # By squaring, since `**` gives NaN on a ball around zero.
    half = whole_power(base, count // 2)
    return half * half * base if count % 2 else half * half


def positive_power(base: Any, exponent: Any) -> Any:
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q <= 8:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base:
            return whole_power(root, int(exponent.p))
    return finite((ball(base).log() * exponent).exp())


def gamma(value: Any) -> Any:
    if isinstance(value, fmpq) and value.q == 1 and 0 < value <= _MAX_EXACT_FACTORIAL:
        return fmpq(value.p.fac_ui(int(value.p) - 1))
    return finite(ball(value).gamma())


def binomial(top: Any, bottom: Any) -> Any:
    if isinstance(bottom, fmpq) and bottom.q == 1 and bottom <= _MAX_EXACT_FACTORIAL:
        result = fmpq(int(bottom >= 0))
        for step in range(int(bottom.p)):
            result = result * (top - step) / (step + 1)
        return result
    return gamma(top + 1) * ball(bottom + 1).rgamma() * ball(top - bottom + 1).rgamma()


def inverse(value: Any) -> Any:
    try:
        return finite(as_matrix(value).inv())
    except ZeroDivisionError:
        is_exact = isinstance(value, _EXACT)
        raise (Pole if is_exact else Undefined)("a singular matrix") from None


def is_positive_definite(value: Any) -> bool:
    minors = (table(k, k, lambda i, j: value[i, j]).det() for k in range(1, value.nrows() + 1))
    return is_same(value, value.transpose()) and all(minor > 0 for minor in minors)


def is_orthonormal(value: Any) -> bool:
    count = value.ncols()
    return is_same(value.transpose() * value, table(count, count, lambda i, j: fmpq(int(i == j))))


def is_diagonal(value: Any) -> bool:
    return is_same(value, table(*size(value), lambda i, j: value[i, j] * int(i == j)))


def is_same(left: Any, right: Any) -> bool:
    """Whether nothing tells the two apart at this precision."""
    return not any(map(excludes_zero, entries(subtract(left, right))))


def excludes_zero(value: Any) -> bool:
    return bool(value != 0 if isinstance(value, fmpq) else value.abs_lower() > 0)


def matrix_root(value: Any) -> Any:
    """By the Denman–Beavers iteration, on midpoints; the residual bounds the error."""
    if not is_positive_definite(value):
        raise Undefined("the root of a matrix that is not positive definite")
    root, other = ball(value), ball(table(*size(value), lambda i, j: fmpq(int(i == j))))
    for _ in range(24):
        root, other = ((root + other.inv()) / 2).mid(), ((other + root.inv()) / 2).mid()
    error = magnitude(root * root - ball(value)) * magnitude(other) * value.nrows() ** 3
    return widened(root, error)


def shown(value: Any) -> sympy.Basic:
    if isinstance(value, MATRICES):
        return sympy.ImmutableMatrix(*size(value), [shown(part) for part in value.entries()])
    if isinstance(value, fmpq):
        return sympy.Rational(int(value.p), int(value.q))
    if isinstance(value, acb):
        return shown(value.real) + shown(value.imag) * sympy.I
    if not excludes_zero(value):
        return sympy.S.Zero
    mantissa, exponent = value.mid().man_exp()
    return sympy.Float(int(mantissa), 40) * sympy.Float(2, 40) ** int(exponent)
