"""A sum over the index that two entries share is an entry of their product: Σₖ AᵢₖBₖⱼ = (AB)ᵢⱼ.

This is the opposite of writing products out in entries. It keeps words whole, so the rules for
inverses and orthogonal matrices apply to sums.
"""

from __future__ import annotations

from derivations.kernel.algebra.letters import is_diagonal, ones
from derivations.kernel.algebra.ring import Atom, Scalar
from derivations.kernel.algebra.traces import ENTRY, entry, trace
from derivations.kernel.algebra.variables import range_of
from derivations.kernel.algebra.words import Matrix, product, transpose


def contracted(index: Atom, part: Scalar) -> Scalar | None:
    ring, span, k = part.ring, range_of(index), index.value
    if ring.uses_entries or span.low != 1 or span.high is None or part.denominator != 1:
        return None
    # Each factor that has the index once, as a matrix with it for a column, and that matrix's row.
    ends: list[tuple[Matrix, Scalar]] = []
    squares: list[Matrix] = []
    for atom, count in part.terms[0][1]:
        if atom.kind is not ENTRY or index in atom.args[0].free:
            return None
        value, row, column = atom.args
        if row == k and column != k:
            value, row, column = transpose(value), column, row
        if column != k or value.shape[1] != span.high or (row != k and index in row.free):
            return None
        if row != k:
            ends += [(value, row)] * count
        elif value.shape[0] == span.high:
            squares += [value] * count
        else:
            return None
    full = [value for value in squares if not all(map(is_diagonal, value.leading_word))]
    middle = product(span.high, squares)
    if not ends:
        return trace(middle) if squares and len(full) < 2 else None
    if full or len(ends) > 2:
        return None
    (left, row), (right, column) = (*ends, (transpose(ones(span.high)), ring.one))[:2]
    return entry(left @ middle @ transpose(right), row, column)
