"""From matrices to scalars: traces, inner products and entries.

An inner product is the trace of a 1×1 word. A trace is canonical under rotation and transposition.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from derivations.kernel import matrices
from derivations.kernel.algebra.binders import MATRIX_BINDER, bind
from derivations.kernel.algebra.functions import delta
from derivations.kernel.algebra.letters import (
    DIAGONAL,
    KRONECKER,
    ONES,
    PART,
    ROOT,
    UNIT,
    VECTORIZED,
    definiteness,
    is_diagonal,
)
from derivations.kernel.algebra.powers import power
from derivations.kernel.algebra.ring import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Kind,
    Scalar,
    free_in,
    show,
)
from derivations.kernel.algebra.variables import SUM, Range, bound, opened
from derivations.kernel.algebra.words import (
    TRANSPOSED,
    Matrix,
    Word,
    is_reducible,
    letter,
    of_word,
    product,
    rank,
    shape_of,
    transpose,
)
from derivations.kernel.claim import LimitExceeded

_MAX_ENTRY_WORD, _MAX_CYCLES = 4, 24


def trace(value: Matrix, depth: int = 0) -> Scalar:
    if value.shape[0] != value.shape[1]:
        raise matrices.ShapeError("a matrix that must be square is not")
    return value.ring.sum(
        (_trace_of_word(word, depth) if word else value.shape[0]) * coefficient
        for word, coefficient in value.terms.items()
    )


def _trace_of_word(word: Word, depth: int) -> Scalar:
    memo = word[0].ring.memo
    if (known := memo.get(("trace", word))) is None:
        known = memo["trace", word] = _new_trace(word, depth)
    return known


def _new_trace(word: Word, depth: int) -> Scalar:
    ring = word[0].ring
    if depth > _MAX_CYCLES:
        raise LimitExceeded("matrix relations that rewrite in a circle")
    if (found := with_binder_opened(word)) is not None:
        return bind(found[0], trace(found[1], depth))
    cuts = [at for at, atom in enumerate(word) if shape_of(atom)[0] == 1]
    turns = [word[at:] + word[:at] for at in cuts or range(len(word))]
    for turn in turns:
        if is_reducible(turn):
            return trace(of_word(turn).reduced(), depth + 1)
    if len(cuts) > 1:
        starts = [at - cuts[0] for at in cuts]
        pieces = zip(starts, [*starts[1:], len(word)], strict=True)
        return ring.product(_trace_of_word(turns[0][a:b], depth) for a, b in pieces)
    if cuts and (UNIT in (_untransposed(turns[0][0]).kind, turns[0][-1].kind)):
        return _entry(turns[0], ring.one, ring.one)
    if (value := _through_products(turns[0], depth)) is not None:
        return value
    if ring.uses_entries and len(word) <= _MAX_ENTRY_WORD:
        return _over(shape_of(turns[0][0])[0], free_in(word), lambda i: _entry(turns[0], i, i))
    if len(word) == 2 and cuts and all(_untransposed(atom).kind is ONES for atom in word):
        return shape_of(turns[0][0])[1]
    mirror = transpose(of_word(turns[0]))
    if list(mirror.terms.values()) == [ring.one] and (back := mirror.leading_word):
        turns += [back] if cuts else [back[at:] + back[:at] for at in range(len(back))]
    elif not mirror or rank(mirror.leading_word) < rank(turns[0]):
        return trace(mirror, depth + 1)
    least = min(turns, key=rank)
    if is_reducible(least):
        return trace(of_word(least).reduced(), depth + 1)
    return ring.atom(TRACE, of_word(least))


def _untransposed(atom: Atom) -> Atom:
    return atom.args[0].leading_word[0] if atom.kind is TRANSPOSED else atom


def _through_products(word: Word, depth: int) -> Scalar | None:
    """tr(A ⊗ B) = tr A · tr B, and vec(Y)ᵀ(B ⊗ A)vec(X) = tr(YᵀAXBᵀ)."""
    kinds = [_untransposed(atom).kind for atom in word]
    if kinds == [KRONECKER] and all(side.shape[0] == side.shape[1] for side in word[0].args):
        return trace(word[0].args[0], depth) * trace(word[0].args[1], depth)
    if len(word) < 2 or kinds != [VECTORIZED, *[KRONECKER] * (len(word) - 2), VECTORIZED]:
        return None
    value, other = (_untransposed(word[at]).args[0] for at in (-1, 0))
    for right, left in (atom.args for atom in reversed(word[1:-1])):
        if (left.shape[1], right.shape[1]) != value.shape:
            return None
        value = left @ value @ transpose(right)
    is_inner = word[0].kind is TRANSPOSED and word[-1].kind is VECTORIZED
    return (
        trace(transpose(other) @ value, depth) if is_inner and other.shape == value.shape else None
    )


def with_binder_opened(
    word: Word, taken: frozenset[Any] = frozenset()
) -> tuple[tuple[Atom, ...], Matrix] | None:
    """A·(Σ B)·C as the variables and body of Σ A·B·C."""
    for at, atom in enumerate(word):
        if atom.kind is MATRIX_BINDER:
            variables, body = opened(atom, free_in(word) | taken)
            factors = [*map(letter, word[:at]), body, *map(letter, word[at + 1 :])]
            return variables, product(shape_of(word[0])[0], factors)
    return None


def tidy(value: Matrix) -> Matrix:
    """Move the inner products inside words to the coefficients."""
    terms = []
    for word, coefficient in value.terms.items():
        starts = [at for at, atom in enumerate(word) if shape_of(atom)[0] == 1]
        ends = [at + 1 for at, atom in enumerate(word) if shape_of(atom)[1] == 1]
        if starts and ends and starts[0] < ends[-1]:
            coefficient = coefficient * _trace_of_word(word[starts[0] : ends[-1]], 0)
            word = word[: starts[0]] + word[ends[-1] :]
        terms.append((word, coefficient))
    return Matrix(value.shape, terms).reduced()


def _over(size: Scalar, taken: frozenset[Any], body: Callable[[Scalar], Scalar]) -> Scalar:
    ring = size.ring
    if size == 1:
        return body(ring.one)
    index = bound(ring, Range(SUM, ring.one, size), taken)
    return bind((index,), body(index.value))


def entry(value: Matrix, row: Scalar, column: Scalar) -> Scalar:
    return value.ring.sum(
        (_entry(word, row, column) if word else delta(row - column)) * coefficient
        for word, coefficient in value.terms.items()
    )


def _entry(word: Word, row: Scalar, column: Scalar) -> Scalar:
    atom, ring = word[0], row.ring
    if len(word) > 1 and not ring.uses_entries:
        return _entry_of_product(word, row, column)
    if len(word) > 1:
        return _over(
            shape_of(atom)[1],
            free_in((word, row, column)),
            lambda inner: _entry(word[:1], row, inner) * _entry(word[1:], inner, column),
        )
    if atom.kind is TRANSPOSED:
        return entry(atom.args[0], column, row)
    if atom.kind is ONES:
        return ring.one
    if atom.kind is DIAGONAL:
        return delta(row - column) * entry(atom.args[0], row, ring.one)
    if atom.kind is PART and all(size == 1 for size in atom.args[0]):
        return delta(row - atom.args[1] - 1)
    if atom.kind is MATRIX_BINDER:
        variables, body = opened(atom, free_in((row, column)))
        return bind(variables, entry(body, row, column))
    if atom.kind.entry is not None:
        return atom.kind.entry(*atom.args, row, column)
    if is_diagonal(atom):
        return delta(row - column) * _diagonal_entry(atom, row)
    if row.key > column.key and transpose(letter(atom)) == letter(atom):
        row, column = column, row
    return ring.atom(ENTRY, letter(atom), row, column)


def _diagonal_entry(atom: Atom, place: Scalar) -> Scalar:
    if not atom.kind.keeps_diagonal or not place.ring.uses_entries:
        return place.ring.atom(ENTRY, letter(atom), place, place)
    inner = entry(atom.args[0], place, place)
    return power(inner, place.ring.one / 2) if atom.kind is ROOT else inner**-1


def _entry_of_product(word: Word, row: Scalar, column: Scalar) -> Scalar:
    """The word is kept whole, but for what a single index passes through."""
    ring = row.ring
    if (found := with_binder_opened(word, free_in((row, column)))) is not None:
        return bind(found[0], entry(found[1], row, column))
    first, last = word[0], word[-1]
    if first.kind is TRANSPOSED and _untransposed(first).kind is UNIT:
        return _entry(word[1:], _untransposed(first).args[1], column)
    if last.kind is UNIT:
        return _entry(word[:-1], row, last.args[1])
    for cut in range(1, len(word)):
        if shape_of(word[cut])[0] == 1:
            return _entry(word[:cut], row, ring.one) * _entry(word[cut:], ring.one, column)
    if is_diagonal(first):
        return _entry(word[:1], row, row) * _entry(word[1:], row, column)
    if is_diagonal(last):
        return _entry(word[:-1], row, column) * _entry(word[-1:], column, column)
    if (value := of_word(word)).shape == (1, 1):
        return trace(value)
    mirror = transpose(value)
    is_plain = list(mirror.terms.values()) == [ring.one]
    if is_plain and (rank(mirror.leading_word), column.key) < (rank(word), row.key):
        return entry(mirror, column, row)
    return ring.atom(ENTRY, value, row, column)


def _show_trace(value: Matrix) -> sympy.Expr:
    return (matrices.Inner if value.shape[0] == 1 else matrices.Trace)(show(value))


def _trace_sign(value: Matrix) -> int:
    mask = definiteness(value)
    return mask if mask != POSITIVE or value.shape[0] != 1 else NONNEGATIVE


TRACE = Kind(
    "a trace", trace, _show_trace, _trace_sign, derive=lambda derive, value: trace(derive(value))
)
ENTRY = Kind(
    "an entry",
    entry,
    lambda *parts: matrices.Entry(*map(show, parts)),
    sign=lambda value, row, column: definiteness(value) if row == column else ANY,
    derive=lambda derive, value, row, column: entry(derive(value), row, column),
    is_data=True,
    is_continuous=False,
)
