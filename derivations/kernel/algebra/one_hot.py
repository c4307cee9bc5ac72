"""Whole numbers from 0 that add up to 1. One of them is 1, so z[k] is δ(k − c) for some c."""

from __future__ import annotations

import sympy

from derivations.kernel.algebra.functions import ELEMENT, delta
from derivations.kernel.algebra.ring import NONNEGATIVE, POSITIVE, Atom, Kind, Ring, Scalar, show
from derivations.kernel.algebra.signs import assume, is_integer, is_within
from derivations.kernel.algebra.variables import range_of


def note(index: Atom, term: Scalar) -> None:
    """Learn that `term` adds up to 1 over the range of `index`."""
    atom, span = term.as_atom, range_of(index)
    if atom is None or atom.kind is not ELEMENT or span.low != 1 or span.high is None:
        return
    *outer, last = atom.args[3:]
    is_plain = last == index.value and not any(index in other.free for other in outer)
    if is_plain and is_integer(term) and is_within(term, NONNEGATIVE):
        term.ring.one_hot[atom.args[1], *outer] = span.high


def as_delta(element: Scalar) -> Scalar:
    ring, atom = element.ring, element.as_atom
    if atom is None or atom.kind is not ELEMENT or not atom.args[3:]:
        return element
    leaf, (*outer, last) = atom.args[1], atom.args[3:]
    size = ring.one_hot.get((leaf, *outer))
    if size is None or not all(is_within(gap, NONNEGATIVE) for gap in (last - 1, size - last)):
        return element
    return delta(last - _choice(ring, leaf, size, *outer))


def _choice(ring: Ring, leaf: sympy.Basic, size: Scalar, *outer: Scalar) -> Scalar:
    value = ring.atom(CHOICE, ring, leaf, size, *outer, leaf=leaf)
    assume(value - 1, NONNEGATIVE), assume(size - value, NONNEGATIVE)
    return value


CHOICE = Kind(
    "the place of a 1",
    _choice,
    lambda _, leaf, __, *outer: sympy.Function("place")(leaf.label, *map(show, outer)),
    sign=lambda *_: POSITIVE,
    is_integer=lambda *_: True,
    is_data=True,
    is_continuous=False,
)
