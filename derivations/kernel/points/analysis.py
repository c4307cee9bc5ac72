"""Integrals, series, limits and derivatives, numerically.

These are not rigorous. Each result is widened far beyond its estimated error, and one that does
not converge is no result.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import accumulate, pairwise
from math import prod
from typing import Any

from flint import arb, ctx, fmpq

from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points.numbers import (
    Diverges,
    GaveUp,
    OutsideDomain,
    Unsettled,
    add,
    ball,
    entries,
    magnitude,
    multiply,
    real,
    subtract,
    widened,
)

Function = Callable[[Any], Any]
_SAFETY = 1000
_REACH, _LEVELS = 5, 8
# An integral is only found roughly, unless the point is to count as a test.
FINE, ROUGH = arb(2) ** -42, arb(2) ** -20
_NEGLIGIBLE, _MARGIN = arb(2) ** -70, arb(2) ** -28
_MAX_SERIES_TERMS, _STRIDE = 600, 12
_SCAN, _KINK_BITS, _POLE_BITS = 48, 100, 260
_NEARLY_ONE = 1 - arb(2) ** -23
_EXTRAPOLATED_TERMS, _EXTRAPOLATED = 120, arb(2) ** -60
_HUGE = arb(2) ** 100_000


@lru_cache(maxsize=8192)
def _node(position: float, infinite_ends: int, _precision: int) -> tuple[arb, arb]:
    """A place and its weight on (0, 1), (0, ∞) or the line, all made from w = exp(π/2·sinh u)."""
    u, quarter = arb(position), arb.pi() / 2
    w = (quarter * u.sinh()).exp().mid()
    slope = (w * quarter * u.cosh()).mid()
    if infinite_ends == 2:
        return (w - 1 / w) / 2, (1 + 1 / (w * w)) / 2 * slope
    return (w, slope) if infinite_ends else (w / (1 + w), slope / ((1 + w) * (1 + w)))


def _term(function: Function, low: Any, high: Any, position: float) -> Any:
    place, weight = _node(position, (low is None) + (high is None), ctx.prec)
    if low is None:
        return multiply(function(place if high is None else high - place), weight)
    if high is None:
        return multiply(function(low + place), weight)
    width = high - low
    return multiply(function(low + width * place), width * weight)


def integrate(
    function: Function, low: Any, high: Any, kinks: list[Function], tolerance: arb
) -> Any:
    """None is an infinite end. The range is cut where one of `kinks` changes sign."""
    if low is not None and high is not None and not high > low:
        if low > high:
            return -integrate(function, high, low, kinks, tolerance)
        return multiply(function(low), high - low)
    # A jump must lie in neither piece. What is left out between them is far below the tolerance.
    cuts = {float(a): (a, b) for kink in kinks for a, b in _roots(kink, low, high, _KINK_BITS)}
    ends = [low, *(end for place in sorted(cuts) for end in cuts[place]), high]
    pieces = (
        _double_exponential(function, a, b, tolerance)
        for a, b in zip(ends[::2], ends[1::2], strict=True)
    )
    return reduce(add, pieces)


def has_infinite_area(function: Function, low: Any, high: Any, divisors: list[Function]) -> bool:
    """Whether the integrand is as large as 1/distance at an end, or where a divisor vanishes."""
    if low is not None and high is not None and low > high:
        low, high = high, low
    poles = [pole for divisor in divisors for pole, _ in _roots(divisor, low, high, _POLE_BITS)]
    approaches = [(low, 1), (high, -1), *((pole, 1) for pole in poles)]

    def stretched(point: Any, side: int) -> Function:
        if point is None:
            return lambda far: function(-side * ball(far))
        return lambda far: multiply(function(ball(point) + side / far), 1 / (far * far))

    return any(_falls_no_faster(stretched(*approach), 1, 100) for approach in approaches)


def _falls_no_faster(function: Function, power: int, bits: int) -> bool:
    """Whether `function` falls no faster than x⁻ᵖᵒʷᵉʳ far out. At 1/x it must not oscillate."""
    near, far = fmpq(2) ** bits, fmpq(2) ** (2 * bits)
    try:
        last = real(function(far))
        is_large = _least(last) * (far / near) ** power >= magnitude(function(near)) * _NEARLY_ONE
        others = (function(far + step) for step in (1, 2, far / 4096))
        return bool(is_large and _least(last) > 0) and (
            not power or all(magnitude(other - last) * 64 < _least(last) for other in others)
        )
    except (Undefined, Unsupported):
        return False


def _roots(function: Function, low: Any, high: Any, bits: int) -> list[tuple[arb, arb]]:
    """A point on either side of each change of sign."""

    def point(share: float) -> arb:
        odds = arb(share) / (1 - arb(share))
        if low is None and high is None:
            return (odds - 1 / odds).mid()
        if low is None or high is None:
            return (high - 1 / odds if low is None else low + odds).mid()
        return (low + (high - low) * arb(share)).mid()

    found = []
    for left, right in pairwise(point((step + 0.37) / _SCAN) for step in range(_SCAN)):
        if (side := function(left) > 0) != (function(right) > 0):
            for _ in range(bits):
                middle = ((left + right) / 2).mid()
                left, right = (middle, right) if (function(middle) > 0) == side else (left, middle)
            found.append((left, right))
    return found


def _double_exponential(function: Function, low: Any, high: Any, tolerance: arb) -> Any:
    step = 0.5  # Positions are multiples of a power of two, so floats hold them exactly.
    terms = {
        step * k: _term(function, low, high, step * k) for k in range(-2 * _REACH, 2 * _REACH + 1)
    }
    sizes = {position: magnitude(term) for position, term in terms.items()}
    for side in _infinite_sides(low, high):
        growth = [_least(terms[side * reach]) for reach in (1.5, 2, 2.5, 3)]
        if all(a < b for a, b in pairwise(growth)) and growth[-1] > _HUGE:
            raise Diverges("an integral that diverges")
    total = reduce(add, terms.values())
    for level in range(_LEVELS):
        peak, edges = max(sizes.values()), sizes[-_REACH] + sizes[_REACH]
        if not edges <= peak * FINE * 16:
            break
        least = peak * tolerance * _MARGIN
        matter = [position for position, own in sizes.items() if own >= least]
        start, end = max(min(matter) - step, -_REACH), min(max(matter) + step, _REACH)
        before = multiply(total, arb(step))
        for k in range(int((end - start) / step)):
            position = start + step * k + step / 2
            term = _term(function, low, high, position)
            total, sizes[position] = add(total, term), magnitude(term)
        step /= 2
        value, scale = multiply(total, arb(step)), sum(sizes.values()) * step
        error = magnitude(subtract(value, before)) + edges
        if level >= 2 and error <= scale * tolerance:
            return widened(value, (error + scale * tolerance * _MARGIN) * _SAFETY)
    raise GaveUp("an integral that does not converge numerically")


def _infinite_sides(low: Any, high: Any) -> list[int]:
    """The signs of the positions that lead to an infinite end."""
    return [1, -1][: (low is None) + (high is None)]


def _least(term: Any) -> arb:
    return max(ball(own).abs_lower() for own in entries(term))


def series(term: Callable[[int], Any]) -> Any:
    """Σ term(k) for k = 0, 1, ..., if the terms die out geometrically."""
    total, peak, last, quiet = fmpq(0), arb(0), arb(0), 0
    marks: list[arb] = []
    negligible = arb(2) ** -(ctx.prec * 2 // 11)
    for k in range(_MAX_SERIES_TERMS):
        value = ball(term(k))
        total, own = add(total, value), magnitude(value)
        peak = max(peak, own)
        quiet = quiet + 1 if own <= peak * negligible and own <= last and peak > 0 else 0
        if quiet == 6:
            return widened(total, last * _SAFETY * _SAFETY)
        last = own
        if k % _STRIDE == 0 and _is_hopeless(marks := [*marks[-2:], own]):
            break
    raise GaveUp("a series that does not converge quickly")


def series_diverges(term: Callable[[Any], Any]) -> bool:
    """Whether the terms do not tend to zero, or keep their sign and fall no faster than 1/k."""
    return _falls_no_faster(term, 0, 30) or _falls_no_faster(term, 1, 30)


def rational_series(term: Callable[[int], Any]) -> Any:
    """By Richardson's extrapolation: the even partial sums are a power series in 1/n."""
    sums = list(accumulate(ball(term(k)) for k in range(_EXTRAPOLATED_TERMS)))

    def extrapolated(counts: range) -> Any:
        weights = (prod(fmpq(n, n - other) for other in counts if other != n) for n in counts)
        return sum(sums[n - 1] * weight for n, weight in zip(counts, weights, strict=True))

    value, rougher = (extrapolated(range(end - 60, end + 1, 2)) for end in (len(sums), 100))
    error = magnitude(value - rougher)
    if not error <= max(map(magnitude, sums)) * _EXTRAPOLATED:
        raise GaveUp("a series that does not converge quickly")
    return widened(value, error * _SAFETY)


def _is_hopeless(marks: list[arb]) -> bool:
    """Whether terms taken a stride apart fall too slowly, and no faster than before."""
    if len(marks) < 3 or not all(mark > 0 for mark in marks):
        return False
    earlier, later = marks[1] / marks[0], marks[2] / marks[1]
    return bool(later * 2 > earlier and later ** (_MAX_SERIES_TERMS // _STRIDE) > _NEGLIGIBLE)


def limit(function: Function, point: Any, side: int, is_whole: bool) -> Any:
    """From above (side 1) or below (−1); where `point` is None, at infinity with that sign."""
    # Uneven offsets, so that a periodic function does not look constant.
    unit = 1 if is_whole else fmpq(37, 101)
    distances = [fmpq(3) ** power + extra * unit for extra, power in enumerate((20, 40, 60))]
    try:
        first, second, third = (
            function(far * side if point is None else point + side / far) for far in distances
        )
    except OutsideDomain:
        raise
    except Undefined as cause:
        raise Unsettled(*cause.args) from None
    if _least(third) > magnitude(second) * _SAFETY > magnitude(first) * _SAFETY**2:
        raise Diverges("a limit that is infinite")
    earlier, error = magnitude(subtract(first, second)), magnitude(subtract(second, third))
    if not error <= earlier * arb(2) ** -12 + magnitude(third) * arb(2) ** -100:
        raise Unsettled("a limit that does not settle numerically")
    return widened(third, error * _SAFETY + magnitude(third) * arb(2) ** -100)


def derivative(function: Function, depth: int) -> Any:
    """The slope at 0. An inner derivative takes a finer step than the one around it."""
    if depth > 2:
        raise Unsupported("a derivative of order above 3")
    step = fmpq(1, 2 ** (ctx.prec // 6 * (depth + 1)))
    before, here, after = function(-step), function(fmpq(0)), function(step)
    backward, forward = (
        multiply(subtract(b, a), 1 / step) for a, b in ((before, here), (here, after))
    )
    value = multiply(add(backward, forward), fmpq(1, 2))
    return widened(value, magnitude(subtract(forward, backward)) + (magnitude(value) + 1) * step)
