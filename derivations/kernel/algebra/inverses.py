"""Inverses and determinants.

Outer products added to a definite matrix are taken out by Woodbury's identity and the determinant
lemma; a small matrix that is written out is done by cofactors. What is left becomes an atom.
"""

from __future__ import annotations

from derivations.kernel import matrices
from derivations.kernel.algebra.letters import (
    KRONECKER,
    PART,
    ROOT,
    definiteness,
    is_square,
    kronecker,
    part,
)
from derivations.kernel.algebra.powers import power, settle
from derivations.kernel.algebra.ring import ANY, POSITIVE, Atom, Kind, Ring, Scalar, show
from derivations.kernel.algebra.traces import tidy, trace
from derivations.kernel.algebra.words import (
    TRANSPOSED,
    Matrix,
    Word,
    add_relation,
    identity,
    letter,
    new_letter,
    of_word,
    product,
    rank,
    shape_of,
    transpose,
)
from derivations.kernel.claim import Improper, Undefined

_MAX_COFACTORS = 4
Table = list[list[Scalar]]


def _prepared(value: Matrix) -> Matrix:
    if value.shape[0] != value.shape[1]:
        raise matrices.ShapeError("a matrix that must be square is not")
    return Matrix(value.shape, ((word, settle(own)) for word, own in tidy(value).terms.items()))


def inverse(value: Matrix) -> Matrix:
    ring, size, value = value.ring, value.shape[0], _prepared(value)
    if not value:
        raise Undefined("the inverse of zero")
    if size == 1:
        return identity(size) * (ring.one / trace(value))
    if any(atom.kind is DETERMINANT for atom in ring.eliminated) and not determinant(value):
        raise Improper("the inverse of a singular matrix")
    if (units := _units(value)) is not None:
        return _spanned(units, _inverse_table(ring, _table(units, value)), [*map(transpose, units)])
    if (update := _update(value)) is not None:
        base, columns, weights, rows = update
        core = inverse(base)
        middle = _inverse_table(ring, _capacitance(core, columns, weights, rows))
        middle = _table_product(ring, middle, weights)
        return core - core @ _spanned(columns, middle, rows) @ core
    lead = value.leading_word
    scale = ring.one / value.terms[lead]
    if len(value.terms) == 1 and is_square(lead):
        return product(size, map(_inverse_of_letter, reversed(lead))) * scale
    return _new_inverse(value * scale) * scale


def _inverse_of_letter(atom: Atom) -> Matrix:
    if atom.kind is INVERSE:
        return atom.args[0]
    if atom.kind is KRONECKER and all(side.shape[0] == side.shape[1] for side in atom.args):
        return kronecker(*map(inverse, atom.args))
    return _new_inverse(letter(atom))


def _new_inverse(value: Matrix) -> Matrix:
    ring, one = value.ring, identity(value.shape[0])
    is_new = (INVERSE, value) not in ring.interned
    result = new_letter(INVERSE, value.shape, value)
    if is_new:
        add_relation(value @ result - one, bool)
        add_relation(result @ value - one, bool)
    return result


def determinant(value: Matrix) -> Scalar:
    ring, size, value = value.ring, value.shape[0], _prepared(value)
    if size == 1 or not value:
        return trace(value)
    if (units := _units(value)) is not None:
        return _determinant_table(ring, _table(units, value))
    if (update := _update(value)) is not None:
        base, columns, weights, rows = update
        small = _capacitance(inverse(base), columns, weights, rows)
        return determinant(base) * _determinant_table(ring, small)
    lead = value.leading_word
    if len(value.terms) == 1 and is_square(lead):
        return ring.product(map(_determinant_of_letter, lead)) * power(value.terms[lead], size)
    value = min(value, transpose(value), key=lambda own: sorted(map(rank, own.terms))[::-1])
    scale = value.terms[value.leading_word]
    return ring.atom(DETERMINANT, value * (ring.one / scale)) * power(scale, size)


def _determinant_of_letter(atom: Atom) -> Scalar:
    ring, first = atom.ring, atom.args[0]
    if atom.kind is INVERSE:
        return ring.one / determinant(first)
    if atom.kind is TRANSPOSED:
        return determinant(first)
    if atom.kind is ROOT:
        return power(determinant(first), ring.one / 2)
    if atom.kind is KRONECKER and first.shape[0] == first.shape[1]:
        second = atom.args[1]
        return power(determinant(first), second.shape[0]) * power(
            determinant(second), first.shape[0]
        )
    return ring.atom(DETERMINANT, letter(atom))


def _units(value: Matrix) -> list[Matrix] | None:
    """The unit vectors, if the matrix is small and written out in scalars."""
    size = value.shape[0].integer
    if size is None or size > _MAX_COFACTORS or all(atom.kind is not PART for atom in value.atoms):
        return None
    return [part((value.ring.one,) * size, at) for at in range(size)]


def _table(units: list[Matrix], value: Matrix) -> Table:
    return [[trace(transpose(row) @ value @ column) for column in units] for row in units]


def _update(value: Matrix) -> tuple[Matrix, list[Matrix], Table, list[Matrix]] | None:
    """`value` as base + Σ uᵢ·cᵢⱼ·vⱼᵀ, if the base is definite and so has an inverse."""
    outer: dict[tuple[Word, Word], Scalar] = {}
    rest = []
    for word, coefficient in value.terms.items():
        cut = next((at + 1 for at, atom in enumerate(word) if shape_of(atom)[1] == 1), None)
        if cut is None:
            rest.append((word, coefficient))
        else:
            outer[word[:cut], word[cut:]] = coefficient
    base = Matrix(value.shape, rest)
    columns, rows = (list(dict.fromkeys(pair[side] for pair in outer)) for side in (0, 1))
    if not 0 < len(columns) <= _MAX_COFACTORS or definiteness(base) != POSITIVE:
        return None
    weights = [[outer.get((column, row), value.ring.zero) for row in rows] for column in columns]
    return base, list(map(of_word, columns)), weights, list(map(of_word, rows))


def _capacitance(core: Matrix, columns: list[Matrix], weights: Table, rows: list[Matrix]) -> Table:
    """I + C·Vᵀ·A⁻¹·U, where `core` is A⁻¹."""
    gram = [[trace(row @ core @ column) for column in columns] for row in rows]
    table = _table_product(core.ring, weights, gram)
    return [[own + int(i == j) for j, own in enumerate(line)] for i, line in enumerate(table)]


def _spanned(columns: list[Matrix], table: Table, rows: list[Matrix]) -> Matrix:
    result = Matrix((columns[0].shape[0], rows[0].shape[1]))
    for column, line in zip(columns, table, strict=True):
        for row, weight in zip(rows, line, strict=True):
            result += column @ row * weight
    return result


def _table_product(ring: Ring, left: Table, right: Table) -> Table:
    columns = list(zip(*right, strict=True))
    return [
        [ring.sum(a * b for a, b in zip(line, column, strict=True)) for column in columns]
        for line in left
    ]


def _cofactor(ring: Ring, table: Table, row: int, column: int) -> Scalar:
    minor = [line[:column] + line[column + 1 :] for line in table[:row] + table[row + 1 :]]
    return _determinant_table(ring, minor) * (-1) ** (row + column)


def _determinant_table(ring: Ring, table: Table) -> Scalar:
    if not table:
        return ring.one
    return ring.sum(own * _cofactor(ring, table, 0, at) for at, own in enumerate(table[0]) if own)


def _inverse_table(ring: Ring, table: Table) -> Table:
    whole, places = _determinant_table(ring, table), range(len(table))
    return [[_cofactor(ring, table, j, i) / whole for j in places] for i in places]


INVERSE = Kind(
    "an inverse",
    inverse,
    lambda value: matrices.Inverse(show(value)),
    # A semidefinite matrix that has an inverse is definite.
    sign=lambda value: ANY if definiteness(value) == ANY else POSITIVE,
    derive=lambda derive, value: inverse(value) @ derive(value) @ inverse(value) * -1,
    transpose=lambda value: inverse(transpose(value)),
)
DETERMINANT = Kind(
    "a determinant",
    determinant,
    lambda value: matrices.Determinant(show(value)),
    sign=definiteness,
    derive=lambda derive, value: determinant(value) * trace(inverse(value) @ derive(value)),
)
