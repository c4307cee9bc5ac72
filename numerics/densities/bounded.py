"""Densities with an end other than 0 and ∞."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, digamma, xlog1py, xlogy

from numerics.arrays import Array
from numerics.densities.base import POSITIVE, Density, Range, Size


@dataclass(frozen=True)
class Beta(Density):
    alpha: Array
    beta: Array

    support = Range(0.0, 1.0)
    ranges = {"alpha": POSITIVE, "beta": POSITIVE}

    def formula(self, x: Array) -> Array:
        return xlogy(self.alpha - 1, x) + xlog1py(self.beta - 1, -x) - betaln(self.alpha, self.beta)

    def d_x(self, x: Array) -> Array:
        return (self.alpha - 1) / x - (self.beta - 1) / (1 - x)

    def d_alpha(self, x: Array) -> Array:
        return np.log(x) + digamma(self.alpha + self.beta) - digamma(self.alpha)

    def d_beta(self, x: Array) -> Array:
        return np.log1p(-x) + digamma(self.alpha + self.beta) - digamma(self.beta)

    def draw(self, rng: Generator, size: Size) -> Array:
        return rng.beta(self.alpha, self.beta, size)


@dataclass(frozen=True)
class Uniform(Density):
    lower: Array
    upper: Array

    ends = {"lower": -1, "upper": 1}

    @property
    def support(self) -> Range:
        return Range(self.lower, self.upper, closed=True)

    def formula(self, x: Array) -> Array:
        return np.zeros_like(x) - np.log(self.upper - self.lower)

    def d_x(self, x: Array) -> Array:
        return np.zeros_like(x)

    def d_lower(self, x: Array) -> Array:
        return 1 / (self.upper - self.lower)

    def d_upper(self, x: Array) -> Array:
        return 1 / (self.lower - self.upper)

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.lower + (self.upper - self.lower) * rng.random(size)


@dataclass(frozen=True)
class Pareto(Density):
    """P(X > x) = (scale / x)^shape, from x = scale on."""

    shape: Array
    scale: Array

    ranges = {"shape": POSITIVE, "scale": POSITIVE}
    ends = {"scale": -1}

    @property
    def support(self) -> Range:
        return POSITIVE if np.isnan(self.scale).any() else Range(self.scale, closed=True)

    def formula(self, x: Array) -> Array:
        return np.log(self.shape / x) + self.shape * np.log(self.scale / x)

    def d_x(self, x: Array) -> Array:
        return -(self.shape + 1) / x

    def d_shape(self, x: Array) -> Array:
        return 1 / self.shape + np.log(self.scale / x)

    def d_scale(self, x: Array) -> Array:
        return self.shape / self.scale

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.scale * np.exp(rng.standard_exponential(size) / self.shape)


@dataclass(frozen=True)
class Power(Density):
    """P(X < x) = (x / upper)^shape."""

    shape: Array
    upper: Array

    ranges = {"shape": POSITIVE, "upper": POSITIVE}
    ends = {"upper": 1}

    @property
    def support(self) -> Range:
        return POSITIVE if np.isnan(self.upper).any() else Range(0.0, self.upper, closed=True)

    def formula(self, x: Array) -> Array:
        return np.log(self.shape / self.upper) + xlogy(self.shape - 1, x / self.upper)

    def d_x(self, x: Array) -> Array:
        return (self.shape - 1) / x

    def d_shape(self, x: Array) -> Array:
        return 1 / self.shape + np.log(x / self.upper)

    def d_upper(self, x: Array) -> Array:
        return -self.shape / self.upper

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.upper * rng.power(self.shape, size)
