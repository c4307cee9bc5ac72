"""The gradient of a scalar in a vector or matrix, read off its derivative along a probe."""

from __future__ import annotations

from typing import Any

from derivations.kernel.algebra.binders import BINDER, bind
from derivations.kernel.algebra.functions import delta
from derivations.kernel.algebra.letters import SYMBOL_LETTER, matrix_symbol, unit
from derivations.kernel.algebra.ring import Atom, Scalar, free_in
from derivations.kernel.algebra.traces import ENTRY, TRACE, tidy
from derivations.kernel.algebra.variables import differentiate, on, opened, split
from derivations.kernel.algebra.words import (
    Matrix,
    Shape,
    identity,
    letter,
    product,
    shape_of,
    transpose,
)
from derivations.kernel.claim import Unsupported
from derivations.kernel.matrices import MatrixSymbol, matrix

_FREE_TO_MOVE = ("general", "symmetric", "positive-definite")


def probe(name: str, rows: Scalar, columns: Scalar) -> Matrix:
    """A matrix that no claim mentions, so that what holds for it holds for all."""
    return matrix_symbol(matrix(f"\0{name}", 1, 1), (rows, columns))


def unknown_matrix(like: MatrixSymbol, shape: Shape) -> Matrix:
    """A matrix that is used nowhere else."""
    name = f"\0{like.name}{len(shape[0].ring.interned)}"
    return matrix_symbol(matrix(name, 1, 1, like.structure), shape)


def selector(shape: Shape, row: Scalar, column: Scalar) -> Matrix:
    """The matrix with a single 1."""
    left, right = (
        identity(size) if size == 1 else unit(size, at)
        for size, at in zip(shape, (row, column), strict=True)
    )
    return left @ transpose(right)


def moved(value: Any, variable: Atom, direction: Matrix) -> Any:
    """The derivative as one matrix, or one member of a sequence, moves in a direction."""
    leaf, _, *indices = variable.args
    if variable.kind is not SYMBOL_LETTER or leaf.structure not in _FREE_TO_MOVE:
        raise Unsupported("this gradient")

    def seed(atom: Atom) -> Matrix | None:
        if atom.kind is not SYMBOL_LETTER or atom.args[0] != leaf:
            return None
        if len(atom.args) != len(variable.args):
            raise Unsupported("a matrix that is also a sequence")
        pairs = zip(atom.args[2:], indices, strict=True)
        return direction * atom.ring.product(delta(i - j) for i, j in pairs)

    return differentiate(value, leaf, seed)


def gradient(value: Any, variable: Atom) -> Matrix:
    """In a symmetric matrix, the symmetric part of the gradient. Of a vector, the Jacobian."""
    if variable.kind is not SYMBOL_LETTER:
        raise Unsupported("this gradient")
    leaf = variable.args[0]
    direction = probe(f"d{leaf.name}", *shape_of(variable))
    step = (
        (direction + transpose(direction)) * (value.ring.one / 2)
        if leaf.is_symmetric
        else direction
    )
    change = moved(value, variable, step)
    read = _read_off if isinstance(change, Scalar) else _jacobian
    return read(change, direction.leading_word[0])


def _jacobian(change: Matrix, direction: Atom) -> Matrix:
    """J, from J·direction."""
    leaf, shape = direction.args[0], (change.shape[0], shape_of(direction)[0])
    result = Matrix(shape)
    for word, coefficient in tidy(change).terms.items():
        is_last = word[-1:] == (direction,)
        if leaf in free_in(word[:-1] if is_last else word):
            raise Unsupported("this Jacobian")
        if is_last:
            result += Matrix(shape, [(word[:-1], coefficient)])
        else:
            column = Matrix(change.shape, [(word, change.ring.one)])
            result += column @ transpose(_read_off(coefficient, direction))
    return result


def _read_off(change: Scalar, direction: Atom) -> Matrix:
    """G, from tr(Gᵀ·direction)."""
    leaf: MatrixSymbol = direction.args[0]
    result = Matrix(shape_of(direction))
    for part, coefficient in split(change, on(leaf)).items():
        atom = part.as_atom
        if atom is not None and atom.kind is BINDER:
            variables, body = opened(atom, frozenset())
            result += bind(variables, _read_off(body, direction)) * coefficient
            continue
        word = atom.args[0].leading_word if atom is not None and atom.kind is TRACE else ()
        if atom is not None and atom.kind is ENTRY:
            value, row, column = atom.args
            word = (value @ selector(value.shape[::-1], column, row)).leading_word
        places = [at for at, own in enumerate(word) if leaf in own.free]
        if len(places) != 1 or letter(direction) not in (
            found := letter(word[places[0]]),
            transpose(found),
        ):
            raise Unsupported("this gradient")
        rest = product(found.shape[1], map(letter, word[places[0] + 1 :] + word[: places[0]]))
        result += (transpose(rest) if found == letter(direction) else rest) * coefficient
    return result
