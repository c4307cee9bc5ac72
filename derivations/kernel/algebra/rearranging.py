"""Changes of variable, split ranges and integration by parts, whatever the integrand holds.

Each sum or integral is moved whole, as it was written. Its terms are never moved apart, which would
let divergent parts cancel. Once all are in one variable, those that share an end must cancel there.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy

from derivations.kernel.algebra.binders import converges_absolutely
from derivations.kernel.algebra.cases import is_zero_in_each_case
from derivations.kernel.algebra.functions import ELEMENT, element
from derivations.kernel.algebra.growth import limit
from derivations.kernel.algebra.integrals import is_smooth
from derivations.kernel.algebra.powers import exp, is_zero, settle
from derivations.kernel.algebra.ring import NEGATIVE, POSITIVE, Atom, Ring, Scalar, atoms_within
from derivations.kernel.algebra.signs import is_integer, is_within
from derivations.kernel.algebra.sums import MAX_WRITTEN_OUT
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
    Range,
    bound,
    polynomial_in,
    range_of,
    slope,
    split,
    substitute,
)
from derivations.kernel.claim import Claim, LimitExceeded, Undefined, Unsupported
from derivations.kernel.trees import contains, evaluated, leaves, outermost

_OPERATORS = (sympy.Sum, sympy.Integral)
_MAX_ANCHORS, _MAX_PARTS = 3, 4


@dataclass(frozen=True)
class _Piece:
    variable: Atom
    body: Scalar

    @property
    def span(self) -> Range:
        return range_of(self.variable)

    def at(self, value: Scalar) -> Scalar:
        return substitute(self.body, {self.variable: value})

    def arguments(self) -> Iterator[tuple[Any, Scalar]]:
        """Each sequence, function or density that the variable is put into, and how."""
        for atom in atoms_within(self.body):
            if atom.kind.is_data and self.variable in atom.free:
                name = next((a for a in atom.args if isinstance(a, str | type | sympy.Basic)), None)
                for argument in _scalars(atom.args):
                    if {own for own in argument.free if isinstance(own, Atom)} == {self.variable}:
                        yield name, argument


def _scalars(item: Any) -> Iterator[Scalar]:
    if isinstance(item, Scalar):
        yield item
    for part in item if isinstance(item, tuple) else ():
        yield from _scalars(part)


def is_rearrangement(ring: Ring, claim: Claim) -> bool:
    sides = (claim.left, claim.right)
    if ring.evaluates_integrals or not all(side.is_commutative for side in sides):
        return False
    if not any(contains(side, *_OPERATORS) for side in sides):
        return False
    translate, pieces = Translator.of(ring), list[_Piece]()
    rest = _read(translate, claim.left, ring.one, pieces)
    rest += _read(translate, claim.right, -ring.one, pieces)
    if len({piece.span.measure for piece in pieces}) != 1:
        return False
    names = dict.fromkeys(name for piece in pieces for name, _ in piece.arguments())
    for name in (None, *list(names)[:_MAX_ANCHORS]):
        try:
            moved = _pulled_back([_straightened(piece, name) for piece in pieces], name)
            if _cancel(moved, rest) or _by_parts(moved, rest):
                return True
        except LimitExceeded:
            raise
        except (Undefined, Unsupported):
            continue
    return False


def _read(translate: Translator, expr: Any, scale: Scalar, pieces: list[_Piece]) -> Scalar:
    """Adds to `pieces` the operators that `scale · expr` is linear in, and returns the rest."""
    holders = [part for part in expr.args if contains(part, *_OPERATORS)]
    if isinstance(expr, _OPERATORS):
        variable, under, body, direction = translate.opened(_turned(translate, expr) or expr)
        pieces.append(_Piece(variable, under.scalar(body) * scale * direction))
        return scale.ring.zero
    if expr.is_Add and holders:
        return scale.ring.sum([_read(translate, term, scale, pieces) for term in expr.args])
    if expr.is_Mul and len(holders) == 1:
        others = (translate.scalar(part) for part in expr.args if part is not holders[0])
        return _read(translate, holders[0], scale * scale.ring.product(others), pieces)
    return translate.scalar(expr) * scale


def _turned(translate: Translator, expr: Any) -> Any:
    """Over a triangle, Σᵢ Σ from j = i upwards is Σⱼ Σ up to i = j."""
    body, (name, *ends) = outermost(expr)
    inner = [part for part in sympy.Mul.make_args(body) if isinstance(part, type(expr))]
    if len(inner) != 1 or len(ends) != 2 or len(limits := outermost(inner[0])[1]) != 3:
        return None
    (low, high), (other, start, end) = ends, limits
    gap, factors = start - name, [own for own in sympy.Mul.make_args(body) if own != inner[0]]
    if end != high or gap not in ((0, 1) if isinstance(expr, sympy.Sum) else (0,)):
        return None
    if other in leaves(sympy.Tuple(name, *ends, *factors)) or name in leaves(sympy.Tuple(*ends)):
        return None
    term = sympy.Mul(*map(evaluated, (*factors, outermost(inner[0])[0])))
    turned = expr.func(term, (name, low, other - gap), (other, low + gap, high))
    outer, under, rest, _ = translate.opened(turned)
    variable, under, _, _ = under.opened(rest, frozenset([outer]))
    return turned if converges_absolutely((variable, outer), under(term)) else None


def _straightened(piece: _Piece, name: Any) -> _Piece:
    """The piece in the variable u = a·t + b at which it takes `name`."""
    found = (
        polynomial_in(own, piece.variable) for other, own in piece.arguments() if other == name
    )
    lines = [line for line in found if line and len(line) == 2]
    if not lines:
        return piece
    offset, rate = min(lines, key=lambda line: (line[0].constant_term, line[1].key, line[0].key))
    way, span = is_within(rate, POSITIVE) - is_within(rate, NEGATIVE), piece.span
    if not way or (span.measure == SUM and not (rate == way and is_integer(offset))):
        return piece
    ends = [None if end is None else end * rate + offset for end in (span.low, span.high)]
    low, high = ends[::way]
    variable = bound(rate.ring, Range(span.measure, low, high), frozenset())
    return _Piece(variable, piece.at((variable.value - offset) / rate) / rate * way)


def _pulled_back(pieces: list[_Piece], name: Any) -> list[_Piece]:
    """Where one integral takes `name` at g(t), those over the image of its range get u = g(t)."""
    for piece in (piece for piece in pieces if piece.span.measure == INTEGRAL):
        variable = piece.variable
        for image in (own for other, own in piece.arguments() if other == name):
            if image == variable.value or not is_smooth(image, variable):
                continue
            rate = slope(image, variable)
            ends = _image_of_end(image, variable, -1), _image_of_end(image, variable, 1)
            ways = {ends: 1, ends[::-1]: -1}
            return [
                _Piece(variable, other.at(image) * rate * ways[_ends(other.span)])
                if _ends(other.span) in ways and (name, other.variable.value) in other.arguments()
                else other
                for other in pieces
            ]
    return pieces


def _ends(span: Range) -> tuple[Scalar | str, Scalar | str]:
    """A sum's upper end is given as the first index beyond it."""
    high = "+" if span.high is None else span.high + int(span.measure == SUM)
    return "-" if span.low is None else span.low, high


def _image_of_end(image: Scalar, variable: Atom, side: int) -> Scalar | str:
    """The limit at the upper end (side 1) or at the lower one. Infinity is given by its sign."""
    span = range_of(variable)
    end = span.high if side > 0 else span.low
    if end is not None and not span.is_ordered:
        return substitute(image, {variable: end})

    def tends_to(value: Scalar) -> Scalar | None:
        with suppress(Undefined, Unsupported):
            return limit(value, variable, end, side if end is None else -side)
        return None

    if (found := tends_to(image)) is not None:
        return found
    for way, infinity in ((1, "+"), (-1, "-")):
        is_unbounded = is_within(image * way, POSITIVE) and tends_to(image**-1) == 0
        if is_unbounded or tends_to(exp(image * -way)) == 0:
            return infinity
    raise Unsupported("this change of variable")


def _cancel(pieces: list[_Piece], rest: Scalar) -> bool:
    """Each piece is what lies below its upper end, less what lies below its lower one."""
    ring, measure = rest.ring, pieces[0].span.measure
    variable = bound(ring, Range(measure), frozenset())
    # By end, less its constant if it is a sum's: that constant, which end it is, and the piece.
    ends: dict[Scalar | str, list[tuple[int, int, _Piece]]] = {}
    for piece in pieces:
        for end, side in zip(_ends(piece.span), (-1, 1), strict=True):
            shift = int(end.constant_term) if measure == SUM and isinstance(end, Scalar) else 0
            key = end - shift if isinstance(end, Scalar) else end
            ends.setdefault(key, []).append((shift, side, piece))
    for end, found in ends.items():
        if not is_zero_in_each_case(ring.sum(p.at(variable.value) * side for _, side, p in found)):
            return False
        starts = [shift for shift, side, _ in found if side < 0]
        common = max(starts) if starts else min(shift for shift, _, _ in found)
        for shift, side, piece in (own for own in found if own[0] != common):
            if isinstance(end, str) or abs(shift - common) > MAX_WRITTEN_OUT:
                return False
            terms = (piece.at(end + at) for at in range(min(shift, common), max(shift, common)))
            rest += ring.sum(terms) * (side if shift > common else -side)
    return is_zero_in_each_case(rest)


def _by_parts(pieces: list[_Piece], rest: Scalar) -> bool:
    """Whether the integrands add up to the slope of what the rest takes between the ends."""
    variable, span = pieces[0].variable, pieces[0].span
    if span.measure != INTEGRAL or span.low is None or span.high is None:
        return False
    if any(piece.span != span for piece in pieces):
        return False
    body = settle(rest.ring.sum(piece.at(variable.value) for piece in pieces))
    primitive = _Piece(variable, rest.ring.zero)
    for _ in range(_MAX_PARTS):
        if (step := _lowered(body, variable)) is None:
            break
        primitive = replace(primitive, body=primitive.body + step)
        body = settle(body - slope(step, variable))
    if body or not is_smooth(primitive.body, variable):
        return False
    return is_zero(rest + primitive.at(span.high) - primitive.at(span.low))


def _lowered(body: Scalar, variable: Atom) -> Scalar | None:
    """A function whose slope has the term of `body` with the highest derivative."""
    slopes = [a for a in body.atoms if a.kind is ELEMENT and any(a.args[2]) and variable in a.free]
    for atom in sorted(slopes, key=lambda atom: -sum(atom.args[2])):
        ring, leaf, orders, *arguments = atom.args
        if len(line := body.coefficients(atom) or []) != 2:
            continue
        for at, argument in enumerate(arguments):
            if orders[at] and isinstance(argument, Scalar) and (rate := slope(argument, variable)):
                lower = (*orders[:at], orders[at] - 1, *orders[at + 1 :])
                below = element(ring, leaf, lower, *arguments)
                # As a polynomial in the lower derivative, the coefficient is integrated termwise.
                parts = split(line[1] / rate, below.atoms.__contains__).items()
                return ring.sum(
                    part * own * below / (dict(part.terms[0][1]).get(below.atoms[0], 0) + 1)
                    for part, own in parts
                )
    return None
