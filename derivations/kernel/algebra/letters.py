"""The letters of matrix words that need no other theory, and which words are positive."""

from __future__ import annotations

import itertools
from typing import Any

import sympy

from derivations.kernel import matrices
from derivations.kernel.algebra.binders import MATRIX_BINDER
from derivations.kernel.algebra.functions import delta
from derivations.kernel.algebra.powers import settle
from derivations.kernel.algebra.ring import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Atom,
    Kind,
    Scalar,
    show,
)
from derivations.kernel.algebra.signs import plus, sign, times
from derivations.kernel.algebra.words import (
    Matrix,
    Shape,
    Word,
    add_relation,
    identity,
    letter,
    new_letter,
    of_word,
    product,
    shape_of,
    transpose,
    transposed,
)


def matrix_symbol(leaf: matrices.MatrixSymbol, shape: Shape, *indices: Scalar) -> Matrix:
    ring, indices = shape[0].ring, tuple(map(settle, indices))
    is_new = (SYMBOL_LETTER, leaf, shape, *indices) not in ring.interned
    atom = ring.intern(SYMBOL_LETTER, leaf, shape, *indices, leaf=leaf, shape=shape)
    if is_new and leaf.structure in ("orthogonal", "orthonormal-columns"):
        add_relation(transposed(atom) @ letter(atom) - identity(shape[1]), bool)
        if shape[0] == shape[1]:
            add_relation(letter(atom) @ transposed(atom) - identity(shape[0]), bool)
    if is_new:
        note_if_diagonal(atom)
    if is_new and indices:
        ring.on_new_element(leaf, indices)
    return letter(atom).reduced()


def is_orthogonal(atom: Atom) -> bool:
    rows, columns = shape_of(atom)
    return rows == columns and structure_of(atom) in ("orthogonal", "orthonormal-columns")


def is_diagonal(atom: Atom) -> bool:
    if atom.kind.keeps_diagonal:
        return all(is_diagonal(inner) for word in atom.args[0].terms for inner in word)
    return atom.kind is DIAGONAL or structure_of(atom) == "diagonal"


def note_if_diagonal(atom: Atom) -> None:
    """Diagonal matrices commute."""
    if is_diagonal(atom) and atom not in (known := atom.ring.diagonals):
        for other in (other for other in known if other.shape == atom.shape):
            add_relation(of_word((atom, other)) - of_word((other, atom)), bool)
        known.append(atom)


def unit(size: Scalar, place: Scalar) -> Matrix:
    return new_letter(UNIT, (size, size.ring.one), size, settle(place))


def structure_of(atom: Atom) -> str:
    return atom.args[0].structure if atom.kind is SYMBOL_LETTER else "general"


def ones(size: Scalar) -> Matrix:
    return identity(size) if size == 1 else new_letter(ONES, (size, size.ring.one), size)


def diagonal(vector: Matrix) -> Matrix:
    size = vector.shape[0]
    result = Matrix((size, size))
    for word, coefficient in vector.terms.items():
        part = Matrix(vector.shape, [(word, size.ring.one)])
        own = identity(size) if part == ones(size) else new_letter(DIAGONAL, (size, size), part)
        if part != ones(size):
            note_if_diagonal(size.ring.interned[DIAGONAL, part])
        add_relation(own @ ones(size) - part, bool)
        add_relation(transpose(own @ ones(size) - part), bool)
        result += own * coefficient
    return result


def root(value: Matrix) -> Matrix:
    result = new_letter(ROOT, value.shape, value)
    note_if_diagonal(value.ring.interned[ROOT, value])
    add_relation(result @ result - value, bool)
    return result


def part(sizes: tuple[Scalar, ...], position: int) -> Matrix:
    """The columns of the identity that belong to one block of a partition."""
    ring = sizes[0].ring
    whole = ring.sum(sizes)
    if len(sizes) == 1:
        return identity(whole)
    is_new = (PART, sizes, 0) not in ring.interned
    parts = [new_letter(PART, (whole, size), sizes, at) for at, size in enumerate(sizes)]
    if is_new:
        rest = identity(whole)
        for at, right in enumerate(parts):
            rest -= right @ transpose(right)
            for left in parts:
                crossed = transpose(left) @ right
                add_relation(crossed - identity(sizes[at]) if left is right else crossed, bool)
        add_relation(rest, bool)
    return parts[position]


def kronecker(left: Matrix, right: Matrix) -> Matrix:
    shape = (left.shape[0] * right.shape[0], left.shape[1] * right.shape[1])
    result, one = Matrix(shape), left.ring.one
    for a, first in left.terms.items():
        for b, second in right.terms.items():
            pair = Matrix(left.shape, [(a, one)]), Matrix(right.shape, [(b, one)])
            own = new_letter(KRONECKER, shape, *pair) if a or b else identity(shape[0])
            result += own * (first * second)
    return result


def vectorized(value: Matrix) -> Matrix:
    """vec(AXB) = (Bᵀ ⊗ A) vec(X) has no canonical direction, so only linearity is used."""
    shape = (value.shape[0] * value.shape[1], value.ring.one)
    result = Matrix(shape)
    for word, coefficient in value.terms.items():
        single = Matrix(value.shape, [(word, value.ring.one)])
        result += new_letter(VECTORIZED, shape, single) * coefficient
    return result


def multiply_kroneckers(value: Matrix) -> Matrix:
    """(A ⊗ B)(C ⊗ D) = AC ⊗ BD, where the sizes fit."""
    result = Matrix(value.shape)
    for word, coefficient in value.terms.items():
        factors = [letter(atom) for atom in word]
        for at, (left, right) in enumerate(itertools.pairwise(word)):
            pairs = list(zip(left.args, right.args, strict=False))
            if left.kind is right.kind is KRONECKER and all(
                a.shape[1] == b.shape[0] for a, b in pairs
            ):
                factors[at : at + 2] = [kronecker(*(a @ b for a, b in pairs))]
                result += multiply_kroneckers(product(value.shape[0], factors)) * coefficient
                break
        else:
            result += Matrix(value.shape, [(word, coefficient)])
    return result


def definiteness(value: Matrix) -> int:
    """POSITIVE for a positive definite matrix, NONNEGATIVE for a semidefinite one, else ANY."""
    mask = ZERO
    for word, coefficient in value.terms.items():
        mask = plus(mask, times(sign(coefficient), _word_definiteness(word)))
    return mask if mask in (POSITIVE, NONNEGATIVE) else ANY


def _word_definiteness(word: Word) -> int:
    if len(word) > 1:
        is_sandwich = transposed(word[0]) == letter(word[-1])
        return NONNEGATIVE if is_sandwich and _word_definiteness(word[1:-1]) != ANY else ANY
    if not word:
        return POSITIVE
    if word[0].kind is MATRIX_BINDER:
        is_sum = all(variable.args[0].is_finite_sum for variable in word[0].args[0])
        return NONNEGATIVE if is_sum and definiteness(word[0].args[1]) != ANY else ANY
    return word[0].kind.sign(*word[0].args)


def _show_symbol(leaf: Any, _: Shape, *indices: Scalar) -> sympy.Expr:
    return leaf(*map(show, indices)) if indices else leaf


def _show_part(sizes: tuple[Scalar, ...], position: int) -> sympy.Expr:
    own = sympy.S.One if sizes[position] == 1 else matrices.Identity(show(sizes[position]))
    return matrices.Block(*(sympy.Tuple(own if at == position else 0) for at in range(len(sizes))))


def is_square(word: Word) -> bool:
    return all(shape_of(atom)[0] == shape_of(atom)[1] for atom in word)


SYMBOL_LETTER = Kind(
    "a matrix",
    matrix_symbol,
    _show_symbol,
    sign=lambda leaf, *_: POSITIVE if leaf.structure == "positive-definite" else ANY,
    derive=lambda _, __, shape, *___: Matrix(shape),
    transpose=lambda leaf, *rest: matrix_symbol(leaf, *rest) if leaf.is_symmetric else None,
    is_data=True,
)
ONES = Kind("a vector of ones", ones, lambda size: matrices.Ones(show(size), 1))
UNIT = Kind(
    "a unit vector",
    unit,
    lambda size, place: matrices.Unit(show(size), show(place)),
    derive=lambda _, size, __: Matrix((size, size.ring.one)),
    entry=lambda _, place, row, __: delta(row - place),
)
DIAGONAL = Kind(
    "a diagonal matrix",
    diagonal,
    lambda vector: matrices.Diagonal(show(vector)),
    derive=lambda derive, vector: diagonal(derive(vector)),
    transpose=diagonal,
)
ROOT = Kind(
    "a matrix root",
    root,
    lambda value: matrices.MatrixRoot(show(value)),
    sign=lambda _: POSITIVE,
    transpose=root,
    keeps_diagonal=True,
)
PART = Kind("a block", part, _show_part)
KRONECKER = Kind(
    "a Kronecker product",
    kronecker,
    lambda left, right: matrices.Kronecker(show(left), show(right)),
    sign=lambda left, right: times(definiteness(left), definiteness(right)),
    derive=lambda derive, a, b: kronecker(derive(a), b) + kronecker(a, derive(b)),
    transpose=lambda left, right: kronecker(transpose(left), transpose(right)),
)
VECTORIZED = Kind(
    "vec",
    vectorized,
    lambda value: matrices.Vectorized(show(value)),
    derive=lambda derive, value: vectorized(derive(value)),
)
