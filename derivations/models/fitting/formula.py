"""A distribution on the line that SciPy has no name for, from its normalised log density."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, impossible_if_undefined
from numerics.densities.base import Range
from numerics.modes import find_peaks
from numerics.transforms import between

_NODES = 40_001
_MAX_COUNT = 1e12  # past it, a difference of log-gammas has no digits left
_MAX_HALVINGS = 60
_NEGLIGIBLE = 1e-7
_LOST = 1e-3  # a table that misses more of the mass than this has not reached it all


class Formula:
    """It has the common methods of a frozen SciPy distribution.

    The density is exact. The rest comes from a table of it, and is good to about six digits; a
    moment or quantile that the table cannot reach is NaN.
    """

    def __init__(self, log_pdf: Callable[[Array], Array], support: Range) -> None:
        self._log_pdf, self._support = log_pdf, support

    def support(self) -> tuple[float, float]:
        return float(self._support.lower), float(self._support.upper)

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Array:
        x = np.asarray(x, dtype=float)
        return self._log_pdf(x.ravel()).reshape(x.shape)[()]

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))

    logpmf, pmf = logpdf, pdf

    def cdf(self, x: ArrayLike) -> Array:
        nodes, _, below = self._table
        x = np.asarray(x, dtype=float)
        return np.interp(np.floor(x) if self._support.whole else x, nodes, below, left=0)

    def ppf(self, q: ArrayLike) -> Array:
        nodes, _, below = self._table
        if self._support.whole:
            return np.ceil(np.interp(np.asarray(q) - 1e-12, below, nodes, right=np.nan))
        return np.interp(np.asarray(q), below, nodes, right=np.nan)

    def interval(self, confidence: float) -> tuple[Array, Array]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def rvs(self, size: int | tuple[int, ...] = (), random_state: int | None = None) -> Array:
        return self.ppf(np.random.default_rng(random_state).random(size) * self._table[2][-1])

    def mean(self) -> float:
        return self._expectation(self._table[0])

    @np.errstate(all="ignore")
    def var(self) -> float:
        return self._expectation((self._table[0] - self.mean()) ** 2)

    def std(self) -> float:
        return float(np.sqrt(self.var()))

    @np.errstate(all="ignore")
    def _expectation(self, values: Array) -> float:
        terms = values * self._table[1]
        if not abs(self._table[1].sum() - 1) < _LOST:
            return np.nan
        tenth = len(terms) // 10
        ends = zip((terms[:tenth], terms[-tenth:]), self.support(), strict=True)
        unbounded = sum(np.abs(tail).sum() for tail, end in ends if np.isinf(end))
        return float(terms.sum()) if unbounded <= _NEGLIGIBLE * np.abs(terms).sum() else np.nan

    @cached_property
    @np.errstate(all="ignore")
    def _table(self) -> tuple[Array, Array, Array]:
        """Nodes in order, the mass at each, and the distribution function there."""
        nodes, masses, below = self._counts() if self._support.whole else self._grid()
        total = masses.sum() if abs(masses.sum() - 1) < _LOST else 1.0
        return nodes, masses / total, below / total

    def _counts(self) -> tuple[Array, Array, Array]:
        """Every count that has much mass, and ever fewer of those that have little."""
        lower, upper = self.support()
        offsets = np.geomspace(1, min(upper - lower, _MAX_COUNT) + 1, _NODES).round() - 1
        nodes = np.union1d(lower + offsets, upper - offsets if upper < _MAX_COUNT else [])
        logs = impossible_if_undefined(self._log_pdf(nodes))
        for _ in range(_MAX_HALVINGS):
            gaps, higher = np.diff(nodes), np.maximum(logs[:-1], logs[1:])
            # A narrow peak may hide beside the highest node.
            coarse = (gaps > 1) & ((gaps * np.exp(higher) > 1 / _NODES) | (higher == logs.max()))
            if not coarse.any() or len(nodes) > 10 * _NODES:
                break
            at, middles = np.flatnonzero(coarse) + 1, (nodes[:-1] + gaps // 2)[coarse]
            logs = np.insert(logs, at, impossible_if_undefined(self._log_pdf(middles)))
            nodes = np.insert(nodes, at, middles)
        gaps, heights = np.diff(nodes, prepend=lower - 1, append=nodes[-1] + 1), np.exp(logs)
        masses = heights * (gaps[:-1] + gaps[1:]) / 2
        return nodes, masses, masses.cumsum() - heights * (gaps[1:] - 1) / 2

    def _grid(self) -> tuple[Array, Array, Array]:
        transform = between(*self.support())

        def log_mass(u: Array) -> Array:
            x, log_jacobian = transform.constrain(u[:, None])
            return impossible_if_undefined(self._log_pdf(x) + log_jacobian)

        peak = find_peaks(lambda _, u: log_mass(u), np.zeros(1), np.ones(1))
        # On the whole line, tails fall as powers and the grid must reach much further.
        reach = 25 if np.isinf(self.support()).all() else np.arcsinh(100 / min(peak.width[0], 1))
        t, step = np.linspace(-reach, reach, _NODES, retstep=True)
        u = peak.centre + peak.width * np.sinh(t)
        nodes, masses = transform.constrain(u[:, None])[0], np.exp(log_mass(u)) * np.cosh(t)
        order = np.argsort(nodes, kind="stable")
        masses = masses[order] * peak.width * step
        return nodes[order], masses, masses.cumsum() - masses / 2
