"""Densities, quadrature and HMC in NumPy and SciPy alone."""

from numerics.diagnostics import Summary, summarize
from numerics.hmc import Chains, FixedSteps, sample
from numerics.quadrature import Integral, integrate
from numerics.transforms import HalfLine, Interval, PositiveDefinite, Simplex, Unbounded

__all__ = [
    "Chains",
    "FixedSteps",
    "HalfLine",
    "Integral",
    "Interval",
    "PositiveDefinite",
    "Simplex",
    "Summary",
    "Unbounded",
    "integrate",
    "sample",
    "summarize",
]
