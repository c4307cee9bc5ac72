"""What every density offers. The formulas themselves are written out by hand, one class each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from numerics.arrays import Array
from numerics.transforms import Transform, between

Size = tuple[int, ...]


@dataclass(frozen=True)
class Range:
    """The numbers from `lower` to `upper`, with or without those ends. A NaN end bars nothing."""

    lower: Array | float = -np.inf
    upper: Array | float = np.inf
    closed: bool = False
    whole: bool = False

    def excludes(self, x: Array) -> np.ndarray:
        if self is REAL:
            return np.isinf(x)
        if self.closed:
            outside = (x < self.lower) | (x > self.upper)
        else:
            outside = (x <= self.lower) | (x >= self.upper)
        return outside | (np.floor(x) < x) if self.whole else outside

    def __str__(self) -> str:
        lower, upper = np.min(self.lower), np.max(self.upper)
        above, below = ("at least", "at most") if self.closed else ("above", "below")
        ends = [f"{word} {end:.12g}" for word, end in ((above, lower), (below, upper))]
        limits = " and ".join(np.array(ends)[np.isfinite([lower, upper])])
        kind = "a whole number" if self.whole else "a number"
        if self.closed and np.isfinite([lower, upper]).all():
            return f"{kind} from {lower:.12g} to {upper:.12g}"
        return f"{kind} that is {limits}" if limits else kind


REAL = Range()
POSITIVE = Range(0.0)
NON_NEGATIVE = Range(0.0, closed=True)
PROBABILITY = Range(0.0, 1.0, closed=True)
COUNT = Range(0.0, closed=True, whole=True)


class Density:
    """A frozen dataclass of parameters, which are arrays that broadcast against the value `x`.

    A subclass writes `formula`, `draw`, and a method `d_<name>` for the derivative of the log
    density in `x` and in each continuous parameter.
    """

    #: The range of each parameter that is restricted.
    ranges: ClassVar[Mapping[str, Range]] = {}
    #: 1 for each vector and 2 for each matrix among `x` and the parameters.
    ranks: ClassVar[Mapping[str, int]] = {}
    #: Other names for a parameter: the one it replaces, and the power that converts it.
    aliases: ClassVar[Mapping[str, tuple[str, float]]] = {}
    #: The parameters that are an end of the support: +1 for an upper end, −1 for a lower one.
    ends: ClassVar[Mapping[str, int]] = {}
    discrete: ClassVar[bool] = False

    __dataclass_fields__: ClassVar[dict[str, Any]]
    formula: Callable[..., Array]
    draw: Callable[..., Array]

    @property
    def support(self) -> Range:
        """The range of `x`, or of each of its entries."""
        return COUNT if self.discrete else REAL

    @property
    def value_shape(self) -> Size:
        return ()

    @property
    def transform(self) -> Transform:
        """A map from ℝᵈ onto the support."""
        return between(float(np.min(self.support.lower)), float(np.max(self.support.upper)))

    @classmethod
    def parameters(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def excludes(self, x: Array) -> np.ndarray:
        return self.support.excludes(x)

    def describe_support(self) -> str:
        return str(self.support)

    def log_pdf(self, x: Array) -> Array:
        """The log density: −∞ outside the support, and where a parameter is out of range."""
        value = self.formula(x)
        faults = [limits.excludes(getattr(self, name)) for name, limits in self.ranges.items()]
        for fault in (self.excludes(x), *faults):
            if np.count_nonzero(fault):
                value = np.where(fault, -np.inf, value)
        return value

    def derivative(self, name: str, x: Array) -> Array:
        """The derivative of the log density in `x` or in a parameter, to be broadcast."""
        return getattr(self, f"d_{name}")(x)
