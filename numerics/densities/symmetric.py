"""Densities that are symmetric about a centre, and those made from them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, digamma

from numerics.arrays import Array
from numerics.densities.base import NON_NEGATIVE, POSITIVE, Density, Size

LOG_2PI = np.log(2 * np.pi)


@dataclass(frozen=True)
class Normal(Density):
    mean: Array
    precision: Array

    ranges = {"precision": POSITIVE}
    aliases = {"variance": ("precision", -1), "sd": ("precision", -2)}

    def formula(self, x: Array) -> Array:
        return (x - self.mean) ** 2 * (self.precision / -2) + (np.log(self.precision) - LOG_2PI) / 2

    def d_x(self, x: Array) -> Array:
        return self.precision * (self.mean - x)

    def d_mean(self, x: Array) -> Array:
        return self.precision * (x - self.mean)

    def d_precision(self, x: Array) -> Array:
        return (1 / self.precision - (x - self.mean) ** 2) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.mean + rng.standard_normal(size) / np.sqrt(self.precision)


@dataclass(frozen=True)
class LogNormal(Normal):
    """The parameters are those of ln x."""

    support = POSITIVE

    def formula(self, x: Array) -> Array:
        return super().formula(np.log(x)) - np.log(x)

    def d_x(self, x: Array) -> Array:
        return (super().d_x(np.log(x)) - 1) / x

    def d_mean(self, x: Array) -> Array:
        return super().d_mean(np.log(x))

    def d_precision(self, x: Array) -> Array:
        return super().d_precision(np.log(x))

    def draw(self, rng: Generator, size: Size) -> Array:
        return np.exp(super().draw(rng, size))


@dataclass(frozen=True)
class HalfNormal(Density):
    """The absolute value of a Gaussian with mean 0 and this precision."""

    precision: Array

    support = NON_NEGATIVE
    ranges = Normal.ranges
    aliases = Normal.aliases

    def formula(self, x: Array) -> Array:
        return (np.log(2 * self.precision / np.pi) - self.precision * x**2) / 2

    def d_x(self, x: Array) -> Array:
        return -self.precision * x

    def d_precision(self, x: Array) -> Array:
        return (1 / self.precision - x**2) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        return np.abs(rng.standard_normal(size)) / np.sqrt(self.precision)


@dataclass(frozen=True)
class StudentT(Density):
    df: Array
    location: Array
    precision: Array

    ranges = {"df": POSITIVE, "precision": POSITIVE}
    aliases = {"mean": ("location", 1), "scale": ("precision", -2)}

    def _distance(self, x: Array) -> Array:
        return self.precision * (x - self.location) ** 2 / self.df

    def formula(self, x: Array) -> Array:
        constant = np.log(self.precision / self.df) / 2 - betaln(self.df / 2, 0.5)
        return constant - (self.df + 1) / 2 * np.log1p(self._distance(x))

    def d_x(self, x: Array) -> Array:
        return -self.d_location(x)

    def d_location(self, x: Array) -> Array:
        return (1 + 1 / self.df) * self.precision * (x - self.location) / (1 + self._distance(x))

    def d_precision(self, x: Array) -> Array:
        distance = self._distance(x)
        return (1 - self.df * distance) / (1 + distance) / (2 * self.precision)

    def d_df(self, x: Array) -> Array:
        distance = self._distance(x)
        gammas = digamma((self.df + 1) / 2) - digamma(self.df / 2)
        return (gammas - np.log1p(distance) + (distance - 1 / self.df) / (1 + distance)) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.location + rng.standard_t(self.df, size) / np.sqrt(self.precision)


@dataclass(frozen=True)
class Laplace(Density):
    location: Array
    rate: Array

    ranges = {"rate": POSITIVE}
    aliases = {"mean": ("location", 1), "scale": ("rate", -1)}

    def formula(self, x: Array) -> Array:
        return np.log(self.rate / 2) - self.rate * np.abs(x - self.location)

    def d_x(self, x: Array) -> Array:
        return self.rate * np.sign(self.location - x)

    def d_location(self, x: Array) -> Array:
        return self.rate * np.sign(x - self.location)

    def d_rate(self, x: Array) -> Array:
        return 1 / self.rate - np.abs(x - self.location)

    def draw(self, rng: Generator, size: Size) -> Array:
        return rng.laplace(self.location, 1 / self.rate, size)


@dataclass(frozen=True)
class Cauchy(Density):
    location: Array
    scale: Array

    ranges = {"scale": POSITIVE}

    def formula(self, x: Array) -> Array:
        return -np.log(np.pi * self.scale) - np.log1p(((x - self.location) / self.scale) ** 2)

    def d_x(self, x: Array) -> Array:
        return -self.d_location(x)

    def d_location(self, x: Array) -> Array:
        return 2 * (x - self.location) / (self.scale**2 + (x - self.location) ** 2)

    def d_scale(self, x: Array) -> Array:
        return 1 / self.scale - 2 * self.scale / (self.scale**2 + (x - self.location) ** 2)

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.location + self.scale * rng.standard_cauchy(size)


@dataclass(frozen=True)
class HalfCauchy(Density):
    """The absolute value of a Cauchy variable with location 0 and this scale."""

    scale: Array

    support = NON_NEGATIVE
    ranges = Cauchy.ranges

    @property
    def _whole(self) -> Cauchy:
        return Cauchy(np.zeros(()), self.scale)

    def formula(self, x: Array) -> Array:
        return np.log(2) + self._whole.formula(x)

    def d_x(self, x: Array) -> Array:
        return self._whole.d_x(x)

    def d_scale(self, x: Array) -> Array:
        return self._whole.d_scale(x)

    def draw(self, rng: Generator, size: Size) -> Array:
        return np.abs(self._whole.draw(rng, size))
