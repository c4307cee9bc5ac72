"""The log of ∫ exp(f) over all of ℝᵈ, for a log density f with one peak, wherever that is.

The integral is nested, one coordinate at a time. Every line has its own peak and width, found
numerically, so a funnel is no harder than a bell. On each line the peak is subtracted, the tails
are drawn in by u = centre + width · a·sinh(t/a), and the trapezoid rule runs in t. For a smooth
integrand that rule converges geometrically: halving the step doubles the digits.
"""

from dataclasses import dataclass

import numpy as np

from numerics.arrays import Array, Field, impossible_if_undefined
from numerics.modes import Lines, Peaks, find_peaks

MAX_DIMENSION = 3

_LINEAR_RANGE = 3.0  # the a above: nodes are evenly spaced for about this many widths
_FIRST_STEP = 1.0
_FIRST_REACH = 5
_MAX_REACH = 150
_NEGLIGIBLE = 1e-13
_MAX_HALVINGS = {1: 12, 2: 6, 3: 3}


@dataclass(frozen=True)
class Integral:
    """The log of an integral, and an estimate of the integral's relative error."""

    log_value: float
    error: float


@np.errstate(all="ignore")
def integrate(log_density: Field, dimension: int, *, tolerance: float = 1e-9) -> Integral:
    """Integrate exp(log_density), which takes points as the rows of an array.

    The error is the change that the last halving of the step made, plus any mass that was seen
    to be cut off by overflow or a jump. It is above `tolerance` if the rule did not converge.
    """
    if not 0 <= dimension <= MAX_DIMENSION:
        raise ValueError(f"quadrature works in up to {MAX_DIMENSION} dimensions, not {dimension}")
    log_value, error = _Nest(log_density, dimension, tolerance).integrate(np.empty((1, 0)))
    return Integral(float(log_value[0]), float(error[0]))


class _Nest:
    """Integrals over the last coordinates, for many values of the first ones (`fixed`) at once."""

    def __init__(self, log_density: Field, dimension: int, tolerance: float) -> None:
        self.log_density = log_density
        self.dimension = dimension
        self.tolerance = tolerance
        self.guesses = [(0.0, 1.0)] * dimension
        self.highest = [-np.inf] * dimension

    def integrate(self, fixed: Array) -> tuple[Array, Array]:
        if fixed.shape[1] == self.dimension:
            return self._laplace(fixed), np.zeros(len(fixed))
        peaks = self._peaks(fixed)
        sums = _Trapezoids(self, fixed, peaks)
        lines = np.flatnonzero(np.isfinite(peaks.height))
        reach = sums.reach_out(lines)
        change = np.zeros(len(fixed))
        step = _FIRST_STEP
        for _ in range(_MAX_HALVINGS[self.dimension]):
            coarse = sums.total[lines] * step
            sums.add_between(lines, reach, step)
            step /= 2
            change[lines] = np.abs(1 - coarse / (sums.total[lines] * step))
            sums.step[lines] = step
            # A line far down the outer integrand's tail needs fewer digits.
            log_values = sums.log_values()
            share = np.exp(log_values[lines] - log_values.max())
            lines = lines[change[lines] * share > self.tolerance]
            if not lines.size:
                break
        return sums.log_values(), change + np.nan_to_num(sums.doubt / sums.total)

    def _peaks(self, fixed: Array) -> Peaks:
        depth = fixed.shape[1]
        centre, width = (np.full(len(fixed), guess) for guess in self.guesses[depth])
        peaks = find_peaks(self._lines(fixed), centre, width)
        best = peaks.height.argmax()
        if peaks.height[best] > self.highest[depth]:
            self.highest[depth] = peaks.height[best]
            self.guesses[depth] = peaks.centre[best], peaks.width[best]
        return peaks

    def _lines(self, fixed: Array) -> Lines:
        return lambda lines, u: self._laplace(np.column_stack([fixed[lines], u]))

    def _laplace(self, fixed: Array) -> Array:
        """A rough value of the inner integral, which is enough to place the outer nodes."""
        if fixed.shape[1] == self.dimension:
            return impossible_if_undefined(self.log_density(fixed))
        peaks = self._peaks(fixed)
        return peaks.height + np.log(np.sqrt(2 * np.pi) * peaks.width)


class _Trapezoids:
    """Running sums along each line, in units of its peak's height and width."""

    def __init__(self, nest: _Nest, fixed: Array, peaks: Peaks) -> None:
        self.nest, self.fixed, self.peaks = nest, fixed, peaks
        self.total = np.zeros(len(fixed))
        self.doubt = np.zeros(len(fixed))
        self.step = np.full(len(fixed), _FIRST_STEP)

    def log_values(self) -> Array:
        return impossible_if_undefined(
            self.peaks.height + np.log(self.total * self.step * self.peaks.width)
        )

    def add(self, lines: np.ndarray, t: Array) -> Array:
        """Add the node `t[i]` of line `lines[i]`, and return the log of each term."""
        if not lines.size:
            return np.empty(0)
        offset = _LINEAR_RANGE * np.sinh(t / _LINEAR_RANGE)
        u = self.peaks.centre[lines] + self.peaks.width[lines] * offset
        inner, error = self.nest.integrate(np.column_stack([self.fixed[lines], u]))
        log_terms = inner - self.peaks.height[lines] + np.log(np.cosh(t / _LINEAR_RANGE))
        terms = np.exp(log_terms)
        self.total += np.bincount(lines, terms, len(self.total))
        self.doubt += np.bincount(lines, terms * error, len(self.total))
        return log_terms

    def reach_out(self, lines: np.ndarray) -> np.ndarray:
        """Add nodes until both tails are negligible. Returns each line's first and last node."""
        first = np.arange(-_FIRST_REACH, _FIRST_REACH + 1)
        self.add(np.repeat(lines, first.size), np.tile(first * _FIRST_STEP, lines.size))
        reach = np.tile([-_FIRST_REACH, _FIRST_REACH], (len(self.total), 1))
        tails, sides = np.repeat(lines, 2), np.tile([0, 1], lines.size)
        for distance in range(_FIRST_REACH + 1, _MAX_REACH):
            reach[tails, sides] = (2 * sides - 1) * distance
            going = self.add(tails, reach[tails, sides] * _FIRST_STEP) > np.log(_NEGLIGIBLE)
            tails, sides = tails[going], sides[going]
            if not tails.size:
                break
        self.doubt[tails] = self.total[tails]  # these tails never fell
        return reach

    def add_between(self, lines: np.ndarray, reach: np.ndarray, step: float) -> None:
        """Add the midpoints of the nodes that are `step` apart."""
        first, last = reach[lines].T
        counts = (last - first) * round(_FIRST_STEP / step)
        position = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        owners = np.repeat(lines, counts)
        log_terms = self.add(owners, reach[owners, 0] * _FIRST_STEP + (position + 0.5) * step)
        # A term beside one of zero density is at a jump, or where floats ran out.
        void = np.isneginf(log_terms)
        edge = np.flatnonzero((void[1:] != void[:-1]) & (owners[1:] == owners[:-1]))
        cut = np.exp(np.maximum(log_terms[edge], log_terms[edge + 1]))
        self.doubt += np.bincount(owners[edge], cut, len(self.total))
