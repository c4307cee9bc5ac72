"""Drawing a value for a leaf. Early points have small numbers; later ones vary sign and size."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from flint import fmpq, fmpq_mat

from derivations.kernel.claim import Undefined
from derivations.kernel.points.numbers import inverse, table


class Style(Enum):
    SMALL = auto()
    SIGNED = auto()
    LEAST = auto()
    GENERIC = auto()
    POSITIVE = auto()
    WIDE = auto()
    # Near the numbers that the claim mentions, where cases tend to change.
    NEARBY = auto()
    # Every number, entry and function lies between 0 and 1, where ln(1 − p) has a value.
    CHANCES = auto()


_UNSIGNED = (Style.SMALL, Style.POSITIVE, Style.CHANCES)


@dataclass(frozen=True)
class Domain:
    """The ends are excluded unless the leaf is an integer. Other hypotheses are checked later."""

    low: fmpq | None = None
    high: fmpq | None = None
    is_integer: bool = False
    # The greatest value worth drawing for a size, if the leaf is one.
    largest_size: int | None = None
    # Whether the leaf picks an element, and so should lie inside any range.
    is_index: bool = False
    # Whether it is a number of rows or columns.
    is_dimension: bool = False

    def admits(self, value: fmpq) -> bool:
        if self.is_integer:
            return (self.low is None or value >= self.low) and (
                self.high is None or value <= self.high
            )
        return (self.low is None or value > self.low) and (self.high is None or value < self.high)


def _magnitude(rng: Random, style: Style, landmarks: tuple[fmpq, ...]) -> fmpq:
    if style is Style.SMALL:
        return fmpq(rng.choice((1, 2, 3, 2, 3, 4)))
    if style is Style.CHANCES:
        return fmpq(rng.randint(1, 4), rng.choice((5, 10, 10)))
    if style in (Style.SIGNED, Style.LEAST):
        return fmpq(rng.choice((1, 2, 3, 4, 5, 6)), rng.choice((1, 1, 2)))
    generic = fmpq(rng.randint(8, 127), rng.choice((23, 29, 31, 37, 41)))
    if style is Style.WIDE:
        return generic * fmpq(10) ** rng.choice((-6, -3, -2, -1, -1, 1, 1, 2, 3, 6))
    if style is Style.NEARBY and landmarks and rng.random() < 0.7:
        mark = rng.choice(landmarks)
        near = (mark + generic, mark * (1 + generic), mark / (1 + generic))
        return rng.choice((*near, *near, mark * mark * generic, generic / mark))
    return generic


def number(rng: Random, style: Style, domain: Domain, landmarks: tuple[fmpq, ...]) -> fmpq:
    if domain.is_integer:
        return _integer(rng, style, domain, landmarks)
    value = _magnitude(rng, style, landmarks)
    if style not in _UNSIGNED and rng.random() < 0.5 and domain.admits(-value):
        return -value
    if domain.admits(value):
        return value
    if domain.low is not None and domain.high is not None:
        return domain.low + (domain.high - domain.low) / (1 + value)
    return domain.low + value if domain.high is None else domain.high - value


def _integer(rng: Random, style: Style, domain: Domain, landmarks: tuple[fmpq, ...]) -> fmpq:
    largest = domain.largest_size
    if style is Style.LEAST:
        value = 1 if domain.is_index or (largest and domain.low != 0) else rng.choice((0, 1))
    elif domain.is_index:
        value = rng.choice((1, 2))
    elif style in (Style.SMALL, Style.SIGNED, Style.CHANCES):
        value = rng.choice((2, 3) if largest else (1, 2, 3, 4))
    elif style is Style.NEARBY and landmarks:
        value = int(rng.choice(landmarks).ceil()) + rng.randint(0, 3)
        value = min(value, 300 if largest is None or largest > 6 else largest)
    else:
        value = (
            rng.randint(2, largest) if largest else rng.randint(0, 30 if style is Style.WIDE else 7)
        )
    is_signed = style not in _UNSIGNED and not (largest or domain.is_index)
    if is_signed and rng.random() < 0.4 and domain.admits(fmpq(-value)):
        return fmpq(-value)
    if domain.admits(fmpq(value)):
        return fmpq(value)
    if domain.low is not None and domain.high is not None:
        return domain.low + rng.randint(0, max(0, int((domain.high - domain.low).floor())))
    step = rng.randint(0, 3)
    return fmpq(domain.low) + step if domain.high is None else domain.high - step


def matrix(rng: Random, style: Style, shape: tuple[int, int], structure: str) -> fmpq_mat:
    def cell(i: int, j: int) -> fmpq:
        if style in (Style.SMALL, Style.SIGNED, Style.LEAST):
            return fmpq(rng.choice((-2, -1, 0, 1, 1, 2, 3)))
        if style is Style.CHANCES:
            is_square = shape[0] == shape[1] > 1
            return (
                fmpq(rng.randint(5, 9), 10) if i == j and is_square else fmpq(rng.randint(1, 3), 20)
            )
        return fmpq(rng.randint(-20, 20), 7)

    if structure == "orthonormal-rows":
        return matrix(rng, style, shape[::-1], "orthonormal-columns").transpose()
    if structure in ("orthogonal", "orthonormal-columns"):
        return _orthonormal(rng, table(shape[0], shape[0], cell), shape[1])
    if structure in ("idempotent", "projection"):
        rank = rng.randint(1, max(1, shape[0] - 1))
        left = table(shape[0], rank, cell)
        right = left.transpose() if structure == "projection" else table(rank, shape[0], cell)
        return left * inverse(right * left) * right
    drawn = table(*shape, cell)
    # With its heavy diagonal, such a square matrix of chances has a root and a log determinant.
    is_heavy = style is Style.CHANCES and structure == "general" and shape[0] == shape[1]
    if structure == "symmetric" or is_heavy:
        return table(*shape, lambda i, j: drawn[min(i, j), max(i, j)])
    if structure == "diagonal":
        return table(*shape, lambda i, j: drawn[i, j] if i == j else fmpq(0))
    if structure == "positive-definite":
        lower = table(*shape, lambda i, j: drawn[i, j] if j < i else abs(drawn[i, j]) * (i == j))
        return lower * lower.transpose() + table(
            *shape, lambda i, j: fmpq(int(i == j), rng.choice((1, 2)))
        )
    return drawn


def _orthonormal(rng: Random, square: fmpq_mat, columns: int) -> fmpq_mat:
    """By Cayley's transform of a skew matrix, with the sign of each column drawn."""
    size = square.nrows()
    if columns > size:
        raise Undefined("more orthonormal columns than rows")
    skew = table(size, size, lambda i, j: square[i, j] - square[j, i] + fmpq(j - i, 3))
    one = table(size, size, lambda i, j: fmpq(int(i == j)))
    turn, signs = (one - skew) * (one + skew).inv(), [rng.choice((1, -1)) for _ in range(columns)]
    return table(size, columns, lambda i, j: turn[i, j] * signs[j])
