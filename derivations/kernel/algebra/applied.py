"""Unknown functions that are matrices, and the derivatives of unknown functions in a vector.

A derivative is a new letter, named by the `path` of arguments that it was taken in. That of a
number in a matrix has the matrix's shape. That of a column in a column is the Jacobian.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from derivations.kernel import matrices, nodes
from derivations.kernel.algebra.powers import settle
from derivations.kernel.algebra.ring import ANY, POSITIVE, Kind, Scalar, show
from derivations.kernel.algebra.traces import tidy, trace
from derivations.kernel.algebra.words import Matrix, Shape, new_letter, transpose
from derivations.kernel.claim import Unsupported

Path = tuple[int, ...]


def applied(leaf: Any, path: Path, shape: Shape, *arguments: Any) -> Matrix:
    ring = shape[0].ring
    arguments = tuple(settle(a) if isinstance(a, Scalar) else tidy(a) for a in arguments)
    if not path and (APPLIED, leaf, path, shape, *arguments) not in ring.interned:
        ring.intern(APPLIED, leaf, path, shape, *arguments, leaf=leaf, shape=shape)
        ring.on_new_element(leaf, arguments)
    return new_letter(APPLIED, shape, leaf, path, shape, *arguments, leaf=leaf)


def change_along(leaf: Any, path: Path, arguments: tuple[Any, ...], change: Matrix) -> Scalar:
    """Of a function that is a number, as the last argument on `path` moves by `change`."""
    return trace(transpose(applied(leaf, path, change.shape, *arguments)) @ change)


def _derive(
    derive: Callable[[Any], Any], leaf: Any, path: Path, shape: Shape, *arguments: Any
) -> Matrix:
    result = Matrix(shape)
    for at, change in enumerate(map(derive, arguments)):
        if not change:
            continue
        if isinstance(change, Scalar):
            result += applied(leaf, (*path, at), shape, *arguments) * change
        elif shape[1] == change.shape[1] == 1:
            result += applied(leaf, (*path, at), (shape[0], change.shape[0]), *arguments) @ change
        else:
            raise Unsupported("the derivative of a matrix in a matrix")
    return result


def _transpose(leaf: Any, path: Path, shape: Shape, *arguments: Any) -> Matrix | None:
    """A Hessian is symmetric, and so is every slope of a symmetric matrix."""
    in_vectors = [at for at in path if isinstance(arguments[at], Matrix)]
    if isinstance(leaf, matrices.MatrixSymbol):
        is_symmetric = leaf.is_symmetric and not in_vectors
    else:
        is_symmetric = len(in_vectors) == 2 and len(set(in_vectors)) == 1
    return applied(leaf, path, shape, *arguments) if is_symmetric else None


def _show(leaf: Any, path: Path, _: Shape, *arguments: Any) -> sympy.Expr:
    slots = {
        at: sympy.Dummy("t", real=True)
        if isinstance(arguments[at], Scalar)
        else matrices.matrix("t" + "'" * at, *map(show, arguments[at].shape))
        for at in path
    }
    shown = [slots[at] if at in slots else show(value) for at, value in enumerate(arguments)]
    is_matrix = isinstance(leaf, matrices.MatrixSymbol)
    result = matrices.Applied(leaf, *shown) if is_matrix else leaf(*shown)
    for at in path:
        result = nodes.Derivative(result, slots[at])
    for at, slot in slots.items():
        result = nodes.At(result, slot, show(arguments[at]))
    return result


def _sign(leaf: Any, path: Path, *_: Any) -> int:
    return POSITIVE if not path and leaf.structure == "positive-definite" else ANY


APPLIED = Kind(
    "an unknown function",
    applied,
    _show,
    _sign,
    derive=_derive,
    transpose=_transpose,
    is_data=True,
    is_continuous=False,
)
