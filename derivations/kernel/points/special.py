"""Named functions of numbers and of matrices."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from flint import acb, arb, fmpq

from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Undefined
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import as_matrix, ball, finite, real, sign, table, whole

_SAME_NAMES = """
    sin cos tan cot sec csc sinh cosh tanh coth sech csch asin acos atan asinh acosh atanh
    erf erfc erfi erfinv erfcinv
"""
_ARB_NAMES = {
    **{name: name for name in _SAME_NAMES.split()},
    "Ei": "ei",
    "Si": "si",
    "Ci": "ci",
    "LambertW": "lambertw",
    "loggamma": "lgamma",
}
_WITH_PARAMETER = {
    "lowergamma": "gamma_lower",
    "uppergamma": "gamma_upper",
    "besseli": "bessel_i",
    "besselj": "bessel_j",
    "besselk": "bessel_k",
    "bessely": "bessel_y",
    "polylog": "polylog",
}


def _method(name: str) -> Callable[..., Any]:
    """Arb takes a function's parameter after its argument, and SymPy before."""
    return lambda *args: finite(getattr(ball(args[-1]), name)(*map(ball, args[:-1])))


def _floor(value: Any) -> fmpq:
    found = real(value).floor()
    found = found.unique_fmpz() if isinstance(found, arb) else found
    if found is None:
        raise Undefined("a floor that the precision does not settle")
    return fmpq(found)


def _polygamma(order: Any, value: Any) -> Any:
    if not (count := whole(order)):
        return finite(ball(value).digamma())
    return finite(arb(count + 1).zeta(ball(value)) * arb.fac_ui(count) * (-1) ** (count + 1))


def _log_multigamma(value: Any, dimension: Any) -> Any:
    count = whole(dimension)
    logs = (finite(ball(value - fmpq(step, 2)).lgamma()) for step in range(count))
    return sum(logs, arb.pi().log() * count * (count - 1) / 4)


def _extreme(direction: int) -> Callable[..., Any]:
    return lambda *args: reduce(lambda a, b: b if sign(b - a) == direction else a, args)


def _square(value: Any) -> Any:
    if len(set(numbers.size(value))) > 1:
        raise matrices.ShapeError("a matrix that must be square is not")
    return as_matrix(value)


def _trace(value: Any) -> Any:
    value = _square(value)
    return sum((value[at, at] for at in range(value.nrows())), fmpq(0))


def _entry(value: Any, row: Any, column: Any) -> Any:
    value, i, j = as_matrix(value), whole(row), whole(column)
    if not (1 <= i <= value.nrows() and 1 <= j <= value.ncols()):
        raise Undefined("an entry outside the matrix")
    return value[i - 1, j - 1]


def _unit(size: Any, place: Any) -> Any:
    if not 1 <= whole(place) <= dimension(size):
        raise Undefined("an entry outside the matrix")
    return table(dimension(size), 1, lambda i, _: fmpq(int(i + 1 == place)))


def _kronecker(left: Any, right: Any) -> Any:
    left, right = as_matrix(left), as_matrix(right)
    (a, b), (c, d) = numbers.size(left), numbers.size(right)
    return table(a * c, b * d, lambda i, j: left[i // c, j // d] * right[i % c, j % d])


def _vectorized(value: Any) -> Any:
    cells = as_matrix(value).transpose().entries()
    return table(len(cells), 1, lambda i, _: cells[i])


def _diagonal(value: Any) -> Any:
    cells = numbers.entries(value)
    return table(len(cells), len(cells), lambda i, j: cells[i] if i == j else fmpq(0))


def dimension(value: Any) -> int:
    if not 1 <= (count := whole(value)) <= 64:
        raise Undefined("a matrix of this size")
    return count


FUNCTIONS: dict[type, Callable[..., Any]] = {
    **{
        getattr(sympy, name): _method(own)
        for name, own in {**_ARB_NAMES, **_WITH_PARAMETER}.items()
    },
    sympy.exp: lambda x: fmpq(1) if isinstance(x, fmpq) and x == 0 else finite(ball(x).exp()),
    sympy.Abs: abs,
    sympy.sign: lambda x: fmpq(sign(x)),
    sympy.floor: _floor,
    sympy.ceiling: lambda x: -_floor(-x),
    sympy.Mod: lambda x, m: x - m * _floor(x * numbers.whole_power(m, -1)),
    sympy.Max: _extreme(1),
    sympy.Min: _extreme(-1),
    sympy.re: lambda x: ball(x).real,
    sympy.im: lambda x: ball(x).imag,
    sympy.atan2: lambda y, x: finite(arb.atan2(ball(y), ball(x))),
    sympy.acot: lambda x: ball(numbers.whole_power(x, -1)).atan(),
    sympy.zeta: lambda s, *shift: finite(ball(s).zeta(*map(ball, shift))),
    sympy.gamma: numbers.gamma,
    sympy.factorial: lambda x: numbers.gamma(x + 1),
    sympy.binomial: numbers.binomial,
    sympy.beta: lambda a, b: numbers.gamma(a) * numbers.gamma(b) / numbers.gamma(a + b),
    sympy.polygamma: _polygamma,
    nodes.LogMultiGamma: _log_multigamma,
    matrices.Identity: lambda n: table(dimension(n), dimension(n), lambda i, j: fmpq(int(i == j))),
    matrices.Ones: lambda rows, columns: table(
        dimension(rows), dimension(columns), lambda *_: fmpq(1)
    ),
    matrices.Unit: _unit,
    matrices.Transpose: lambda value: as_matrix(value).transpose(),
    matrices.Inverse: lambda value: numbers.inverse(_square(value)),
    matrices.MatrixRoot: lambda value: numbers.matrix_root(_square(value)),
    matrices.Diagonal: _diagonal,
    matrices.Kronecker: _kronecker,
    matrices.Vectorized: _vectorized,
    matrices.Inner: _trace,
    matrices.Trace: _trace,
    matrices.Determinant: lambda value: _square(value).det(),
    matrices.Entry: _entry,
}
CONSTANTS: dict[sympy.Basic, Callable[[], Any]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.I: lambda: acb(0, 1),
}
