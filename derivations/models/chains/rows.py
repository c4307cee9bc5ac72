"""A user's SymPy expression as a row: SymPy's own matrices become the kernel's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import sympy as sp
from sympy import Basic, Expr
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.errors import InputError
from derivations.families.family import as_expression
from derivations.kernel import matrices
from derivations.kernel.nodes import BigO
from derivations.kernel.trees import leaves


def _power(base: Expr, exponent: Expr) -> Expr:
    if not exponent.is_Integer:
        raise InputError(f"a matrix has only whole powers, unlike {exponent}")
    return (base if exponent > 0 else matrices.inverse(base)) ** abs(exponent)


_OPERATIONS: dict[type, Callable[..., Expr]] = {
    sp.MatAdd: sp.Add,
    sp.MatMul: matrices.matmul,
    sp.MatPow: _power,
    sp.Inverse: lambda matrix, _: matrices.inverse(matrix),
    sp.Transpose: matrices.transpose,
    sp.Trace: matrices.trace,
    sp.Determinant: matrices.determinant,
    sp.Identity: lambda size: sp.S.One if size == 1 else matrices.Identity(size),
    sp.ZeroMatrix: lambda *size: sp.S.Zero,
    MatrixElement: lambda matrix, row, column: (
        matrix if matrix.is_commutative else matrices.Entry(matrix, row + 1, column + 1)
    ),
}


def as_row(value: Any, role: str) -> Expr:
    if isinstance(value, sp.MatrixBase):
        value = value.as_immutable()
    try:
        row = _native(as_expression(value, role))
        if row.has(matrices.MatrixNode):
            matrices.shape(row)
    except matrices.ShapeError as error:
        raise InputError(f"the shapes in {role} do not fit: {error}") from None
    return row


def _native(expr: Basic) -> Basic:
    if isinstance(expr, sp.MatrixBase):
        return matrices.Block(*(sp.Tuple(*map(_native, line)) for line in expr.tolist()))
    if isinstance(expr, sp.MatrixSymbol):
        is_scalar = expr.shape == (1, 1)
        return sp.Symbol(expr.name) if is_scalar else matrices.matrix(expr.name, *expr.shape)
    if isinstance(expr, sp.Order):
        return BigO(expr.expr)
    if not expr.has(sp.MatrixExpr, sp.Order):
        return expr
    if isinstance(expr, sp.MatrixExpr) and type(expr) not in _OPERATIONS:
        raise InputError(f"a row cannot hold SymPy's {type(expr).__name__}")
    return _OPERATIONS.get(type(expr), expr.func)(*map(_native, expr.args))


def require_one_meaning(expressions: Iterable[Basic]) -> None:
    """SymPy keeps `Symbol("a")` apart from `positive("a")`, though no reader could."""
    seen: dict[str, Basic] = {}
    for leaf in leaves(sp.Tuple(*expressions)):
        is_named = isinstance(leaf, sp.Symbol) and not isinstance(leaf, sp.Dummy)
        if is_named and seen.setdefault(leaf.name, leaf) != leaf:
            raise InputError(
                f"two different symbols are both named `{leaf.name}`: their domains or "
                "definitions differ. Make the symbol once, and use it throughout"
            )
