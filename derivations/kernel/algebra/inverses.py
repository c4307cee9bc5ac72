"""Inverses and determinants.

Outer products added to a definite matrix are taken out by Woodbury's identity and the determinant
lemma; a small matrix that is written out is done by cofactors. What is left becomes an atom.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

from derivations.kernel import matrices
from derivations.kernel.algebra.letters import (
    KRONECKER,
    PART,
    ROOT,
    definiteness,
    is_orthogonal,
    is_square,
    kronecker,
    note_if_diagonal,
    part,
)
from derivations.kernel.algebra.powers import parity, power, settle
from derivations.kernel.algebra.ring import (
    ANY,
    POSITIVE,
    Atom,
    Kind,
    Ring,
    Scalar,
    atoms_within,
    show,
)
from derivations.kernel.algebra.signs import assume, is_integer
from derivations.kernel.algebra.traces import tidy, trace
from derivations.kernel.algebra.words import (
    TRANSPOSED,
    Matrix,
    Word,
    add_relation,
    identity,
    is_reducible,
    letter,
    new_letter,
    of_word,
    product,
    rank,
    shape_of,
    transpose,
)
from derivations.kernel.claim import Improper, Undefined, Unsupported

_MAX_COFACTORS, _MAX_POWER = 4, 16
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
    if (turned := _turned(value)) is not None:
        return turned[0] @ inverse(turned[1]) @ transpose(turned[0])
    if (blocks := _schur(value)) is not None:
        return blocks.inverse()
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
    if is_orthogonal(atom.args[0].leading_word[0] if atom.kind is TRANSPOSED else atom):
        return transpose(letter(atom))
    if atom.kind is KRONECKER and all(side.shape[0] == side.shape[1] for side in atom.args):
        return kronecker(*map(inverse, atom.args))
    return _new_inverse(letter(atom))


def _new_inverse(value: Matrix) -> Matrix:
    ring, one = value.ring, identity(value.shape[0])
    is_new = (INVERSE, value) not in ring.interned
    result = new_letter(INVERSE, value.shape, value)
    if is_new:
        note_if_diagonal(ring.interned[INVERSE, value])
        add_relation(value @ result - one, bool)
        add_relation(result @ value - one, bool)
    return result


def matrix_power(value: Matrix, count: Scalar) -> Matrix:
    """Of a power whose exponent is a letter, it is only used that it commutes with its base."""
    whole = int(count.constant_term)
    if not is_integer(count) or abs(whole) > _MAX_POWER:
        raise Unsupported("this power of a matrix")
    if count == whole:
        return product(value.shape[0], [inverse(value) if whole < 0 else value] * abs(whole))
    if whole > 0:
        return value @ matrix_power(value, count - 1)
    # Aⁿ⁻¹ is not A⁻¹Aⁿ, since A may have no inverse.
    result = new_letter(POWER, value.shape, value := _prepared(value), count)
    following = matrix_power(value, count + 1) if whole else result @ value
    for zero in (value @ result - following, result @ value - following):
        add_relation(zero, lambda own: own.constant is not None)
    return result


def determinant(value: Matrix) -> Scalar:
    ring, size, value = value.ring, value.shape[0], _prepared(value)
    if size == 1 or not value:
        return trace(value)
    if (units := _units(value)) is not None:
        return _determinant_table(ring, _table(units, value))
    if (turned := _turned(value)) is not None:
        return determinant(turned[1])
    if (blocks := _schur(value)) is not None:
        return determinant(blocks.pivot) * determinant(blocks.complement)
    if (update := _update(value)) is not None:
        base, columns, weights, rows = update
        small = _capacitance(inverse(base), columns, weights, rows)
        return determinant(base) * _determinant_table(ring, small)
    lead = value.leading_word
    if len(value.terms) == 1 and is_square(lead):
        return ring.product(map(_determinant_of_letter, lead)) * power(value.terms[lead], size)
    if (rotated := _sylvester(value)) is not None:
        return rotated
    return _new_determinant(value)


def _new_determinant(value: Matrix) -> Scalar:
    ring, size = value.ring, value.shape[0]
    value = min(value, transpose(value), key=lambda own: sorted(map(rank, own.terms))[::-1])
    scale = value.terms[value.leading_word]
    return ring.atom(DETERMINANT, value * (ring.one / scale)) * power(scale, size)


def _sylvester(value: Matrix) -> Scalar | None:
    """det(B + W) = det B · det(I + B⁻¹W), and det(I + XY) = det(I + YX): the least rotation."""
    if len(value.terms) != 2:
        return None
    base, other = (
        Matrix(value.shape, [term])
        for term in sorted(
            value.terms.items(), key=lambda term: (not is_square(term[0]), len(term[0]))
        )
    )
    if definiteness(base) != POSITIVE or (base.leading_word and is_square(other.leading_word)):
        return None
    rest = inverse(base) @ other
    if len(rest.terms) != 1 or not rest.leading_word:
        return None
    [(word, scale)] = rest.terms.items()
    mirrored = [back for back, factor in transpose(of_word(word)).terms.items() if factor == 1]
    words = [word, *mirrored] if len(transpose(of_word(word)).terms) == 1 else [word]
    turns = [turn[at:] + turn[:at] for turn in words for at in range(len(turn))]
    least = of_word(min(turns, key=rank))
    if any(map(is_reducible, turns)):
        return None
    result = determinant(base) * _new_determinant(identity(least.shape[0]) + least * scale)
    if definiteness(value) == POSITIVE:
        assume(result, POSITIVE)
    return result


def _turned(value: Matrix) -> tuple[Matrix, Matrix] | None:
    """`value` as Q·inner·Qᵀ, for an orthogonal Q that the inner matrix is free of."""
    for word in value.terms if len(value.terms) > 1 else ():
        if word and is_orthogonal(atom := word[0]):
            inner = transpose(letter(atom)) @ value @ letter(atom)
            if atom not in atoms_within(inner):
                return letter(atom), inner
    return None


@dataclass(frozen=True)
class _Schur:
    """A matrix of two by two blocks, as lower · (pivot ⊕ complement) · upper."""

    parts: tuple[Matrix, Matrix]
    pivot: Matrix
    complement: Matrix
    # The blocks beside the pivot and below it.
    beside: Matrix
    below: Matrix

    def inverse(self) -> Matrix:
        (first, second), core = self.parts, inverse(self.pivot)
        left = second - first @ core @ self.beside
        right = transpose(second) - self.below @ core @ transpose(first)
        return first @ core @ transpose(first) + left @ inverse(self.complement) @ right


def _schur(value: Matrix) -> _Schur | None:
    """The pivot must be known to have an inverse, unless the matrix is block triangular."""
    sizes = next((w[0].args[0] for w in value.terms if w and w[0].kind is PART), ())
    if len(sizes) != 2:
        return None
    for parts in permutations((part(sizes, 0), part(sizes, 1))):
        (a, b), (c, d) = (
            [tidy(transpose(row) @ value @ column) for column in parts] for row in parts
        )
        if not a or any(atom.kind is PART for atom in atoms_within((a, b, c, d))):
            continue
        if not (b and c):
            return _Schur((parts[0], parts[1]), a, d, b, c)
        if definiteness(a) == POSITIVE or (INVERSE, a) in value.ring.interned:
            return _Schur((parts[0], parts[1]), a, d - c @ inverse(a) @ b, b, c)
    return None


def _determinant_of_letter(atom: Atom) -> Scalar:
    ring, first = atom.ring, atom.args[0]
    if is_orthogonal(atom):
        return parity(ring.atom(IS_REFLECTION, letter(atom)))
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
    keeps_diagonal=True,
)
POWER = Kind(
    "a power of a matrix",
    matrix_power,
    lambda value, count: show(value) ** show(count),
    transpose=lambda value, count: matrix_power(transpose(value), count),
    is_continuous=False,
)
IS_REFLECTION = Kind(
    "an orientation",
    lambda value: (-determinant(value) + 1) / 2,
    lambda value: (1 - matrices.Determinant(show(value))) / 2,
    is_integer=lambda _: True,
)
DETERMINANT = Kind(
    "a determinant",
    determinant,
    lambda value: matrices.Determinant(show(value)),
    sign=definiteness,
    derive=lambda derive, value: determinant(value) * trace(inverse(value) @ derive(value)),
)
