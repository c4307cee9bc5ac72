"""Densities of a vector or a positive definite matrix, which lie along the last axes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import digamma, gammaln

from numerics.arrays import Array, inverse, log_determinant, transposed
from numerics.densities.base import POSITIVE, Density, Size
from numerics.densities.symmetric import LOG_2PI
from numerics.transforms import PositiveDefinite, Unbounded


def _times(matrix: Array, vector: Array) -> Array:
    return (matrix @ vector[..., None])[..., 0]


def _outer(vector: Array) -> Array:
    return vector[..., :, None] * vector[..., None, :]


def _each(scalar: Array) -> Array:
    """A scalar, ready to multiply a matrix."""
    return np.asarray(scalar)[..., None, None]


class _Elliptical(Density):
    precision: Array

    @property
    def order(self) -> int:
        return self.precision.shape[-1]

    @property
    def value_shape(self) -> Size:
        return (self.order,)

    @property
    def transform(self) -> Unbounded:
        return Unbounded(self.value_shape)

    def excludes(self, x: Array) -> np.ndarray:
        return np.isinf(x.sum(axis=-1))

    def distance(self, offset: Array) -> Array:
        return (offset * _times(self.precision, offset)).sum(axis=-1)

    def noise(self, rng: Generator, size: Size) -> Array:
        root = transposed(inverse(np.linalg.cholesky(self.precision)))
        return _times(root, rng.standard_normal((*size, self.order)))


@dataclass(frozen=True)
class MultivariateNormal(_Elliptical):
    mean: Array
    precision: Array

    ranks = {"x": 1, "mean": 1, "precision": 2}
    aliases = {"covariance": ("precision", -1)}

    def formula(self, x: Array) -> Array:
        constant = log_determinant(self.precision) - self.order * LOG_2PI
        return (constant - self.distance(x - self.mean)) / 2

    def d_x(self, x: Array) -> Array:
        return _times(self.precision, self.mean - x)

    def d_mean(self, x: Array) -> Array:
        return _times(self.precision, x - self.mean)

    def d_precision(self, x: Array) -> Array:
        return (inverse(self.precision) - _outer(x - self.mean)) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        return self.mean + self.noise(rng, size)


@dataclass(frozen=True)
class MultivariateStudentT(_Elliptical):
    location: Array
    precision: Array
    df: Array

    ranges = {"df": POSITIVE}
    ranks = {"x": 1, "location": 1, "precision": 2}
    aliases = {"mean": ("location", 1), "scale": ("precision", -1)}

    def _weight(self, x: Array) -> Array:
        return (self.df + self.order) / (self.df + self.distance(x - self.location))

    def formula(self, x: Array) -> Array:
        power = (self.df + self.order) / 2
        volume = log_determinant(self.precision) - self.order * np.log(np.pi * self.df)
        constant = gammaln(power) - gammaln(self.df / 2) + volume / 2
        return constant - power * np.log1p(self.distance(x - self.location) / self.df)

    def d_x(self, x: Array) -> Array:
        return -self.d_location(x)

    def d_location(self, x: Array) -> Array:
        return self._weight(x)[..., None] * _times(self.precision, x - self.location)

    def d_precision(self, x: Array) -> Array:
        return (inverse(self.precision) - _each(self._weight(x)) * _outer(x - self.location)) / 2

    def d_df(self, x: Array) -> Array:
        gammas = digamma((self.df + self.order) / 2) - digamma(self.df / 2)
        tail = np.log1p(self.distance(x - self.location) / self.df)
        return (gammas - tail + 1 - self._weight(x)) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        stretch = np.sqrt(self.df / rng.chisquare(self.df, size))
        return self.location + stretch[..., None] * self.noise(rng, size)


@dataclass(frozen=True)
class _Scatter(Density):
    df: Array
    scale: Array

    ranks = {"x": 2, "scale": 2}

    @property
    def order(self) -> int:
        return self.scale.shape[-1]

    @property
    def value_shape(self) -> Size:
        return self.order, self.order

    @property
    def transform(self) -> PositiveDefinite:
        return PositiveDefinite(self.order)

    def excludes(self, x: Array) -> np.ndarray:
        return np.isnan(log_determinant(x))

    def describe_support(self) -> str:
        return "a positive definite matrix"

    def halves(self) -> Array:
        """The arguments of the gamma functions in Γ_d(df / 2), NaN unless df > d − 1."""
        halves = (np.asarray(self.df)[..., None] - np.arange(self.order)) / 2
        return np.where(halves > 0, halves, np.nan)

    def log_volume(self) -> Array:
        pairs = self.order * (self.order - 1) / 2
        gammas = gammaln(self.halves()).sum(axis=-1) + pairs / 2 * np.log(np.pi)
        return gammas + self.df * self.order / 2 * np.log(2)

    def d_log_volume(self) -> Array:
        return (digamma(self.halves()).sum(axis=-1) + self.order * np.log(2)) / 2


@dataclass(frozen=True)
class Wishart(_Scatter):
    def formula(self, x: Array) -> Array:
        sizes = (self.df - self.order - 1) * log_determinant(x)
        sizes = sizes - self.df * log_determinant(self.scale)
        return (sizes - (inverse(self.scale) * x).sum(axis=(-2, -1))) / 2 - self.log_volume()

    def d_x(self, x: Array) -> Array:
        return (_each(self.df - self.order - 1) * inverse(x) - inverse(self.scale)) / 2

    def d_df(self, x: Array) -> Array:
        return (log_determinant(x) - log_determinant(self.scale)) / 2 - self.d_log_volume()

    def d_scale(self, x: Array) -> Array:
        rate = inverse(self.scale)
        return (rate @ x @ rate - _each(self.df) * rate) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        """Bartlett's decomposition."""
        lengths = np.sqrt(rng.chisquare(2 * self.halves(), (*size, self.order)))
        triangle = np.tril(rng.standard_normal((*size, *self.value_shape)), -1)
        root = np.linalg.cholesky(self.scale) @ (triangle + lengths[..., None] * np.eye(self.order))
        return root @ transposed(root)


@dataclass(frozen=True)
class InverseWishart(_Scatter):
    def formula(self, x: Array) -> Array:
        sizes = self.df * log_determinant(self.scale)
        sizes = sizes - (self.df + self.order + 1) * log_determinant(x)
        return (sizes - (self.scale * inverse(x)).sum(axis=(-2, -1))) / 2 - self.log_volume()

    def d_x(self, x: Array) -> Array:
        precision = inverse(x)
        return (
            precision @ self.scale @ precision - _each(self.df + self.order + 1) * precision
        ) / 2

    def d_df(self, x: Array) -> Array:
        return (log_determinant(self.scale) - log_determinant(x)) / 2 - self.d_log_volume()

    def d_scale(self, x: Array) -> Array:
        return (_each(self.df) * inverse(self.scale) - inverse(x)) / 2

    def draw(self, rng: Generator, size: Size) -> Array:
        return inverse(Wishart(self.df, inverse(self.scale)).draw(rng, size))
