"""Vectors and matrices of symbolic size, as non-commuting SymPy expressions.

A vector is a matrix with one column. Add and scale matrices with `+` and `*`; multiply them with
`matmul`, which checks shapes and turns each 1×1 product into a scalar. Zero has every shape.
"""

from __future__ import annotations

import itertools
from functools import lru_cache

from sympy import Add, Basic, Expr, Integral, Mul, Pow, S, Sum, Tuple
from sympy.core.symbol import Str

from derivations.kernel.claim import Unsupported
from derivations.kernel.nodes import (
    Covariance,
    Derivative,
    Extremum,
    Node,
    ScalarNode,
    ShapedNode,
    Variance,
)

Shape = tuple[Expr, Expr]
SCALAR: Shape = (S.One, S.One)
_SYMMETRIC = ("symmetric", "positive-definite", "diagonal")
_RECTANGULAR = ("general", "orthonormal-columns")
STRUCTURES = (*_RECTANGULAR, *_SYMMETRIC, "orthogonal")


class ShapeError(Unsupported):
    """The shapes in an expression do not fit together."""


class MatrixNode(Node):
    is_commutative = False


class MatrixSymbol(MatrixNode):
    """`MatrixSymbol(Str(name), rows, columns, Str(structure))`. Build one with `matrix`."""

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def structure(self) -> str:
        return self.args[3].name

    @property
    def is_symmetric(self) -> bool:
        return self.structure in _SYMMETRIC

    @property
    def free_symbols(self) -> set[Basic]:
        return {self}

    def _sympystr(self, printer: object) -> str:
        return self.name

    def __call__(self, *indices: Expr | int) -> Member:
        return Member(self, *indices)


class Member(MatrixNode):
    """`Member(x, n, ...)`, written `x(n)`: one of a sequence of matrices shaped like `x`."""


class Applied(MatrixNode):
    """`Applied(f, x, ...)`: an unknown function of numbers or matrices, shaped like `f`."""


class Unit(MatrixNode):
    """`Unit(size, i)`: the column with a 1 in place i, counted from 1, and 0 elsewhere."""


class Identity(MatrixNode):
    """`Identity(size)`."""


class Ones(MatrixNode):
    """`Ones(rows, columns)`."""


class Transpose(MatrixNode):
    """`Transpose(matrix)`."""


class Inverse(MatrixNode):
    """`Inverse(matrix)`."""


class MatrixRoot(MatrixNode):
    """`MatrixRoot(matrix)`: the positive definite square root."""


class Diagonal(MatrixNode):
    """`Diagonal(vector)`: the diagonal matrix with these entries."""


class Kronecker(MatrixNode):
    """`Kronecker(a, b)`."""


class Vectorized(MatrixNode):
    """`Vectorized(matrix)`: its columns, stacked."""


class Block(MatrixNode):
    """`Block(Tuple(a, b), Tuple(c, d))`: a matrix written out in rows of scalars or blocks."""


class Inner(ScalarNode):
    """`Inner(product)`: a 1×1 product such as xᵀAy, as a scalar. `matmul` makes these."""


class Trace(ScalarNode):
    """`Trace(matrix)`."""


class Determinant(ScalarNode):
    """`Determinant(matrix)`."""


class Entry(ScalarNode):
    """`Entry(matrix, row, column)`, counted from 1."""


def matrix(name: str, rows: Expr | int, columns: Expr | int, structure: str = "general") -> Expr:
    if structure not in STRUCTURES:
        raise ValueError(f"structure must be one of {', '.join(STRUCTURES)}")
    if structure not in _RECTANGULAR and rows != columns:
        raise ShapeError(f"a {structure} matrix is square")
    return MatrixSymbol(Str(name), rows, columns, Str(structure))


def vector(name: str, size: Expr | int) -> Expr:
    return matrix(name, size, 1)


def transpose(value: Expr) -> Expr:
    return value if value.is_commutative else Transpose(value)


def column_of(value: Expr, index: Expr | int) -> Expr:
    return matmul(value, Unit(shape(value)[1], index))


def row_of(value: Expr, index: Expr | int) -> Expr:
    """The row, stood up as a column."""
    return column_of(Transpose(value), index)


def inverse(value: Expr) -> Expr:
    if value.is_commutative:
        return 1 / value
    _size(value)
    return Inverse(value)


def trace(value: Expr) -> Expr:
    _size(value)
    return value if value.is_commutative else Trace(value)


def determinant(value: Expr) -> Expr:
    _size(value)
    return value if value.is_commutative else Determinant(value)


@lru_cache(maxsize=2048)
def matmul(*factors: Expr) -> Expr:
    """The product of scalars and matrices, in this order."""
    scalars, chain = Mul(*factors).args_cnc()
    kept: list[Expr] = []
    for factor in chain:
        kept.append(factor)
        starts = [at for at, item in enumerate(kept) if shape(item)[0] == 1]
        if shape(factor)[1] == 1 and starts:
            product = Mul(*kept[starts[-1] :])
            shape(product)
            scalars.append(Inner(product))
            del kept[starts[-1] :]
    result = Mul(*scalars, *kept)
    shape(result)
    return result


@lru_cache(maxsize=4096)
def shape(value: Expr) -> Shape:
    """Rows and columns, `SCALAR` for a scalar. Raises `ShapeError` if the parts do not fit."""
    if value.is_commutative:
        return SCALAR
    first = value.args[0]
    match value:
        case MatrixSymbol():
            return value.args[1], value.args[2]
        case Identity():
            return first, first
        case Ones():
            return first, value.args[1]
        case Unit():
            return first, S.One
        case Extremum():
            return shape(value.variable)
        case Transpose():
            return shape(first)[::-1]
        case Inverse() | MatrixRoot() | Pow():
            return _size(first), _size(first)
        case Diagonal() | Variance():
            return shape(first)[0], shape(first)[0]
        case Covariance():
            return shape(first)[0], shape(value.args[1])[0]
        case Kronecker():
            (a, b), (c, d) = shape(first), shape(value.args[1])
            return a * c, b * d
        case Vectorized():
            return Mul(*shape(first)), S.One
        case Block():
            heights, widths = block_sizes(value)
            return Add(*heights), Add(*widths)
        case Derivative() if not value.args[1].is_commutative:
            if first.is_commutative:
                return shape(value.args[1])
            (rows, width), (columns, other_width) = shape(first), shape(value.args[1])
            if (width, other_width) != SCALAR:
                raise ShapeError("the derivative of a matrix in a matrix")
            return rows, columns
        case Add():
            shapes = {shape(term) for term in value.args}
            if len(shapes) > 1:
                raise ShapeError("a sum of terms with different shapes")
            return shapes.pop()
        case Mul():
            return _product_shape([shape(f) for f in value.args if not f.is_commutative])
        case Member() | Applied() | ShapedNode() | Sum() | Integral():
            return shape(first)
    raise ShapeError(f"{type(value).__name__} of a matrix")


def _size(value: Expr) -> Expr:
    rows, columns = shape(value)
    if rows != columns:
        raise ShapeError("a matrix that must be square is not")
    return rows


def _product_shape(shapes: list[Shape]) -> Shape:
    if any(left[1] != right[0] for left, right in itertools.pairwise(shapes)):
        raise ShapeError("a product of matrices whose inner sizes differ")
    return shapes[0][0], shapes[-1][1]


def block_sizes(block: Block) -> tuple[list[Expr], list[Expr]]:
    """The height of each row of blocks, and the width of each column."""
    rows: tuple[Tuple, ...] = block.args

    def extent(line: tuple[Expr, ...], axis: int) -> Expr:
        sizes = {shape(cell)[axis] for cell in line if cell != 0} or {S.One}
        if len(sizes) > 1:
            raise ShapeError("blocks that do not line up")
        return sizes.pop()

    if len({len(row) for row in rows}) > 1:
        raise ShapeError("rows of different lengths")
    columns = zip(*rows, strict=True)
    return [extent(row, 0) for row in rows], [extent(column, 1) for column in columns]
