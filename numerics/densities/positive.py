"""Densities on the positive numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, digamma, gammaln

from numerics.arrays import Array
from numerics.densities.base import NON_NEGATIVE, POSITIVE, Density, Size


@dataclass(frozen=True)
class Gamma(Density):
    shape: Array
    rate: Array

    support = POSITIVE
    ranges = {"shape": POSITIVE, "rate": POSITIVE}
    aliases = {"scale": ("rate", -1)}

    def formula(self, x: Array) -> Array:
        constant = self.shape * np.log(self.rate) - gammaln(self.shape)
        return (self.shape - 1) * np.log(x) - self.rate * x + constant

    def d_x(self, x: Array) -> Array:
        return (self.shape - 1) / x - self.rate

    def d_shape(self, x: Array) -> Array:
        return np.log(self.rate) - digamma(self.shape) + np.log(x)

    def d_rate(self, x: Array) -> Array:
        return self.shape / self.rate - x

    def draw(self, rng: Generator, size: Size) -> Array:
        return rng.standard_gamma(self.shape, size) / self.rate


@dataclass(frozen=True)
class InverseGamma(Density):
    shape: Array
    scale: Array

    support = POSITIVE
    ranges = {"shape": POSITIVE, "scale": POSITIVE}

    def formula(self, x: Array) -> Array:
        constant = self.shape * np.log(self.scale) - gammaln(self.shape)
        return constant - (self.shape + 1) * np.log(x) - self.scale / x

    def d_x(self, x: Array) -> Array:
        return (self.scale / x - self.shape - 1) / x

    def d_shape(self, x: Array) -> Array:
        return np.log(self.scale) - digamma(self.shape) - np.log(x)

    def d_scale(self, x: Array) -> Array:
        return self.shape / self.scale - 1 / x

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.scale / rng.standard_gamma(self.shape, size)


@dataclass(frozen=True)
class Exponential(Density):
    rate: Array

    support = NON_NEGATIVE
    ranges = {"rate": POSITIVE}
    aliases = {"scale": ("rate", -1)}

    def formula(self, x: Array) -> Array:
        return np.log(self.rate) - self.rate * x

    def d_x(self, x: Array) -> Array:
        return -self.rate

    def d_rate(self, x: Array) -> Array:
        return 1 / self.rate - x

    def draw(self, rng: Generator, size: Size) -> Array:
        return rng.standard_exponential(size) / self.rate


@dataclass(frozen=True)
class Weibull(Density):
    """P(X > x) = exp(−(x / scale)^shape)."""

    shape: Array
    scale: Array

    support = POSITIVE
    ranges = {"shape": POSITIVE, "scale": POSITIVE}

    def _hazard(self, x: Array) -> Array:
        return (x / self.scale) ** self.shape

    def formula(self, x: Array) -> Array:
        return np.log(self.shape / x) + self.shape * np.log(x / self.scale) - self._hazard(x)

    def d_x(self, x: Array) -> Array:
        return (self.shape * (1 - self._hazard(x)) - 1) / x

    def d_shape(self, x: Array) -> Array:
        return 1 / self.shape + np.log(x / self.scale) * (1 - self._hazard(x))

    def d_scale(self, x: Array) -> Array:
        return self.shape * (self._hazard(x) - 1) / self.scale

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.scale * rng.weibull(self.shape, size)


@dataclass(frozen=True)
class Rayleigh(Density):
    scale: Array

    support = POSITIVE
    ranges = {"scale": POSITIVE}

    def formula(self, x: Array) -> Array:
        return np.log(x) - 2 * np.log(self.scale) - (x / self.scale) ** 2 / 2

    def d_x(self, x: Array) -> Array:
        return 1 / x - x / self.scale**2

    def d_scale(self, x: Array) -> Array:
        return ((x / self.scale) ** 2 - 2) / self.scale

    def draw(self, rng: Generator, size: Size) -> Array:
        return rng.rayleigh(self.scale, size)


@dataclass(frozen=True)
class Lomax(Density):
    """P(X > x) = (1 + x / scale)^−shape."""

    shape: Array
    scale: Array

    support = NON_NEGATIVE
    ranges = {"shape": POSITIVE, "scale": POSITIVE}

    def formula(self, x: Array) -> Array:
        return np.log(self.shape / self.scale) - (self.shape + 1) * np.log1p(x / self.scale)

    def d_x(self, x: Array) -> Array:
        return -(self.shape + 1) / (self.scale + x)

    def d_shape(self, x: Array) -> Array:
        return 1 / self.shape - np.log1p(x / self.scale)

    def d_scale(self, x: Array) -> Array:
        return (self.shape * x / self.scale - 1) / (self.scale + x)

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.scale * rng.pareto(self.shape, size)


@dataclass(frozen=True)
class BetaPrime(Density):
    """`scale` times the odds of a Beta(alpha, beta) variable."""

    alpha: Array
    beta: Array
    scale: Array

    support = POSITIVE
    ranges = {"alpha": POSITIVE, "beta": POSITIVE, "scale": POSITIVE}

    def formula(self, x: Array) -> Array:
        kernel = self.alpha * np.log1p(self.scale / x) + self.beta * np.log1p(x / self.scale)
        return -kernel - np.log(x) - betaln(self.alpha, self.beta)

    def d_x(self, x: Array) -> Array:
        return (self.alpha - 1) / x - (self.alpha + self.beta) / (self.scale + x)

    def d_alpha(self, x: Array) -> Array:
        return digamma(self.alpha + self.beta) - digamma(self.alpha) - np.log1p(self.scale / x)

    def d_beta(self, x: Array) -> Array:
        return digamma(self.alpha + self.beta) - digamma(self.beta) - np.log1p(x / self.scale)

    def d_scale(self, x: Array) -> Array:
        return (self.beta * x / self.scale - self.alpha) / (self.scale + x)

    def draw(self, rng: Generator, size: Size) -> Array:
        odds = rng.standard_gamma(self.alpha, size) / rng.standard_gamma(self.beta, size)
        return self.scale * odds
