"""The arithmetic in a statement's arguments, with derivatives by the chain rule, in reverse.

Every value has four axes: points, rows of data, and the two of a matrix. A vector is a column and
a scalar is 1×1, so NumPy's broadcasting and `@` mean what they do on paper.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from numerics.arrays import Array, inverse, log_determinant, transposed


@dataclass(frozen=True, eq=False)
class Call:
    """One of `OPERATIONS`, applied to expressions."""

    operation: str
    arguments: tuple[Expression, ...]


#: A call, a variable's name, or a constant with four axes.
Expression = Call | str | np.ndarray
Pullback = Callable[[Array, dict[str, Array]], None]


def _trace(a: Array) -> Array:
    return np.trace(a, axis1=-2, axis2=-1)[..., None, None]


def _log_determinant(a: Array) -> Array:
    return log_determinant(a)[..., None, None]


def _take(a: Array, at: Array, axis: int) -> Array:
    """The rows (axis 1) or the components (axis 2) of `a` at positions that count from 0."""
    return np.take_along_axis(a, at.astype(int), axis)


def _put_back(gradient: Array, a: Array, at: Array, axis: int) -> Array:
    shape = (*gradient.shape[:axis], a.shape[axis], *gradient.shape[axis + 1 :])
    places: list[Array] = list(np.indices(gradient.shape, sparse=True))
    places[axis] = at.astype(int)
    flat = np.ravel_multi_index(places, shape).ravel()
    return np.bincount(flat, gradient.ravel(), np.prod(shape)).reshape(shape)


def _taking(axis: int) -> tuple[Callable[..., Array], ...]:
    return (
        partial(_take, axis=axis),
        lambda g, y, a, at: _put_back(g, a, at, axis),
        lambda g, y, a, at: 0 * at,
    )


#: The function, then for each argument the map (gradient of the result, result, *arguments) to
#: the gradient of that argument.
OPERATIONS: dict[str, tuple[Callable[..., Array], ...]] = {
    "add": (np.add, lambda g, *_: g, lambda g, *_: g),
    "multiply": (np.multiply, lambda g, y, a, b: g * b, lambda g, y, a, b: g * a),
    "power": (
        np.power,
        lambda g, y, a, b: g * b * a ** (b - 1),
        lambda g, y, a, b: g * y * np.log(a),
    ),
    "positive": (lambda a: np.where(a > 0, a, np.nan), lambda g, *_: g),
    "exp": (np.exp, lambda g, y, a: g * y),
    "log": (np.log, lambda g, y, a: g / a),
    "abs": (np.abs, lambda g, y, a: g * np.sign(a)),
    "loggamma": (special.gammaln, lambda g, y, a: g * special.digamma(a)),
    "equal": (lambda a, b: 1.0 * (a == b), lambda g, *_: 0 * g, lambda g, *_: 0 * g),
    "maximum": (np.maximum, lambda g, y, a, b: g * (a >= b), lambda g, y, a, b: g * (a < b)),
    "minimum": (np.minimum, lambda g, y, a, b: g * (a <= b), lambda g, y, a, b: g * (a > b)),
    "matmul": (
        np.matmul,
        lambda g, y, a, b: g @ transposed(b),
        lambda g, y, a, b: transposed(a) @ g,
    ),
    "rows": _taking(1),
    "component": _taking(2),
    "transpose": (transposed, lambda g, *_: transposed(g)),
    "inverse": (inverse, lambda g, y, a: -transposed(y) @ g @ transposed(y)),
    "trace": (_trace, lambda g, y, a: g * np.eye(a.shape[-1])),
    "log_determinant": (_log_determinant, lambda g, y, a: g * transposed(inverse(a))),
}


def padded(value: Array | float, leading: int = 0) -> Array:
    """A scalar, vector or matrix with four axes. It has `leading` of the first two already."""
    array = np.asarray(value, dtype=float)
    array = array.reshape((1,) * (2 - leading) + array.shape)
    return array.reshape(array.shape + (1,) * (4 - array.ndim))


def unpadded(value: Array, rank: int) -> Array:
    """Drop the matrix axes that a scalar (rank 0) or a vector (rank 1) does not have."""
    return value.reshape(value.shape[: 2 + rank])


def names(expression: Expression) -> set[str]:
    if isinstance(expression, Call):
        return set().union(*map(names, expression.arguments))
    return {expression} if isinstance(expression, str) else set()


def evaluate(expression: Expression, values: Mapping[str, Array]) -> Array:
    if isinstance(expression, Call):
        function = OPERATIONS[expression.operation][0]
        return function(*(evaluate(argument, values) for argument in expression.arguments))
    return values[expression] if isinstance(expression, str) else expression


def folded(expression: Expression, values: Mapping[str, Array]) -> Expression:
    """Put in the values that are known, and work out every part that is then constant."""
    if not isinstance(expression, Call):
        return values.get(expression, expression) if isinstance(expression, str) else expression
    call = Call(expression.operation, tuple(folded(each, values) for each in expression.arguments))
    return call if names(call) else evaluate(call, {})


def replaced(expression: Expression, name: str, by: Expression) -> Expression:
    if isinstance(expression, Call):
        return Call(
            expression.operation, tuple(replaced(a, name, by) for a in expression.arguments)
        )
    return by if isinstance(expression, str) and expression == name else expression


def differentiate(expression: Expression, values: Mapping[str, Array]) -> tuple[Array, Pullback]:
    """The value, and a function that adds a gradient in that value to those in the variables."""
    if isinstance(expression, np.ndarray):
        return expression, lambda gradient, totals: None
    if isinstance(expression, str):

        def accumulate(gradient: Array, totals: dict[str, Array]) -> None:
            totals[expression] = totals[expression] + _summed(gradient, values[expression].shape)

        return values[expression], accumulate

    function, *rules = OPERATIONS[expression.operation]
    inputs, pullbacks = zip(*(differentiate(a, values) for a in expression.arguments), strict=True)
    result = function(*inputs)

    def pull_back(gradient: Array, totals: dict[str, Array]) -> None:
        gradient = _summed(gradient, result.shape)
        for argument, rule, pullback in zip(expression.arguments, rules, pullbacks, strict=True):
            if not isinstance(argument, np.ndarray):
                pullback(rule(gradient, result, *inputs), totals)

    return result, pull_back


def _summed(gradient: Array, shape: tuple[int, ...]) -> Array:
    """Undo broadcasting: a value that was used many times gets the sum of their gradients."""
    if gradient.shape == shape:
        return gradient
    repeated = tuple(axis for axis, size in enumerate(shape) if size == 1)
    total = gradient.sum(axis=repeated, keepdims=True)
    return total if total.shape == shape else np.broadcast_to(total, shape)
