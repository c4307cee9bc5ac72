"""The difference of two sides, and the ways of showing that it is zero."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from derivations.kernel import matrices
from derivations.kernel.algebra import integrals, sums
from derivations.kernel.algebra.binders import BINDER
from derivations.kernel.algebra.cases import is_zero_in_each_case
from derivations.kernel.algebra.gradients import probe
from derivations.kernel.algebra.powers import settle
from derivations.kernel.algebra.ring import NONZERO, Ring, Scalar
from derivations.kernel.algebra.signs import is_within
from derivations.kernel.algebra.traces import entry, trace
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.variables import (
    SUM,
    Range,
    bound,
    form_of,
    range_of,
    split,
    substitute,
)
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Claim


def difference_of(ring: Ring, claim: Claim) -> Any:
    translate = Translator.of(ring)
    left, right = translate(claim.left), translate(claim.right)
    if isinstance(left, Matrix) == isinstance(right, Matrix):
        return left - right
    matrix, number = (left, right * -1) if isinstance(left, Matrix) else (right * -1, left)
    if matrix.shape == (1, 1):
        return trace(matrix) + number
    if number:
        raise matrices.ShapeError("a matrix on one side and a number on the other")
    return matrix


def vanishes(gap: Any) -> bool:
    if isinstance(gap, Matrix):
        return not gap or all(map(vanishes, _readings(gap)))
    gap = settle(gap)
    tests = (_sums_cancel, integrals.ranges_cancel, sums.by_induction, is_zero_in_each_case)
    return not gap or any(test(gap) for test in tests)


def _readings(gap: Matrix) -> Iterator[Scalar]:
    """Scalars that all vanish only if the matrix does."""
    ring, (rows, columns) = gap.ring, gap.shape
    if not ring.uses_entries:
        yield trace(probe("u", ring.one, rows) @ gap @ probe("v", columns, ring.one))
        return
    taken, choices = gap.free, []
    for size in gap.shape:
        if size.integer is not None and size.integer <= sums.MAX_WRITTEN_OUT:
            choices.append([ring.number(at + 1) for at in range(size.integer)])
        else:
            index = bound(ring, Range(SUM, ring.one, size), taken)
            taken |= {index}
            choices.append([index.value])
    yield from (entry(gap, row, column) for row in choices[0] for column in choices[1])


def _sums_cancel(gap: Scalar) -> bool:
    """Put the sums over one range under one sign, where partial fractions recombine."""
    ring = gap.ring
    binders = [atom for atom in gap.atoms if atom.kind is BINDER and len(atom.args[0]) == 1]
    spans = {range_of(atom.args[0][0]) for atom in binders}
    if len(spans) != 1:
        return False
    span = spans.pop()
    index = bound(ring, span, gap.free)
    body = ring.zero
    for part, coefficient in split(gap.numerator, lambda atom: atom in binders).items():
        if (atom := part.as_atom) is not None:
            body += substitute(atom.args[1], {atom.args[0][0]: form_of(index)}) * coefficient
        elif part == 1 and span.low is not None and span.high is not None:
            count = span.high - span.low + int(span.measure == SUM)
            if not count:
                return False
            # An empty range would hide the rest, unless the rest vanishes with it.
            share = coefficient / count
            if not is_within(count, NONZERO) and share.denominator != coefficient.denominator:
                return False
            body += share
        else:
            return False
    return is_zero_in_each_case(body)
