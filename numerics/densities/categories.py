"""Densities over K categories, which lie along the last axis."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import digamma, gammaln, softmax, xlogy

from numerics.arrays import Array
from numerics.densities.base import COUNT, Density, Range, Size
from numerics.densities.counts import whole
from numerics.transforms import Simplex

_ROUNDING = 1e-6  # how far from 1 typed probabilities may add up


def _log_beta(alpha: Array) -> Array:
    return gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1))


def _d_log_beta(alpha: Array) -> Array:
    return digamma(alpha) - digamma(alpha.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Categorical(Density):
    """A label from 1 to K."""

    p: Array

    discrete = True
    ranks = {"p": 1}

    @property
    def support(self) -> Range:
        return Range(1.0, self.p.shape[-1], closed=True, whole=True)

    def _chosen(self, x: Array) -> np.ndarray:
        return x[..., None] == np.arange(1, self.p.shape[-1] + 1)

    def formula(self, x: Array) -> Array:
        return np.log((self._chosen(x) * self.p).sum(axis=-1))

    def d_p(self, x: Array) -> Array:
        return self._chosen(x) / self.p

    def draw(self, rng: Generator, size: Size) -> Array:
        return 1.0 + (rng.random((*size, 1)) > self.p.cumsum(axis=-1)[..., :-1]).sum(axis=-1)


@dataclass(frozen=True)
class Dirichlet(Density):
    alpha: Array

    support = Range(0.0, 1.0)
    ranks = {"x": 1, "alpha": 1}

    @property
    def value_shape(self) -> Size:
        return self.alpha.shape[-1:]

    @property
    def transform(self) -> Simplex:
        return Simplex(self.alpha.shape[-1])

    def excludes(self, x: Array) -> np.ndarray:
        return (x <= 0).any(axis=-1) | (np.abs(x.sum(axis=-1) - 1) > _ROUNDING)

    def describe_support(self) -> str:
        return "positive numbers that add up to 1"

    def formula(self, x: Array) -> Array:
        return xlogy(self.alpha - 1, x).sum(axis=-1) - _log_beta(self.alpha)

    def d_x(self, x: Array) -> Array:
        return (self.alpha - 1) / x

    def d_alpha(self, x: Array) -> Array:
        return np.log(x) - _d_log_beta(self.alpha)

    def draw(self, rng: Generator, size: Size) -> Array:
        shape = (*size, *self.value_shape)
        if self.alpha.max(axis=-1).min() < 0.1:  # every gamma variable of a draw might underflow
            logs = np.log(rng.standard_gamma(self.alpha + 1, shape))
            return softmax(logs - rng.standard_exponential(shape) / self.alpha, axis=-1)
        weights = rng.standard_gamma(self.alpha, shape)
        return weights / weights.sum(axis=-1, keepdims=True)


class _Tally(Density):
    """How many of `trials` fell in each category."""

    trials: Array

    discrete = True

    def excludes(self, x: Array) -> np.ndarray:
        return COUNT.excludes(x).any(axis=-1) | (np.abs(x.sum(axis=-1) - self.trials) > 0)

    def describe_support(self) -> str:
        return f"counts that add up to {np.max(self.trials):g}"

    def log_orders(self, x: Array) -> Array:
        return gammaln(self.trials + 1) - gammaln(x + 1).sum(axis=-1)


@dataclass(frozen=True)
class Multinomial(_Tally):
    trials: Array
    p: Array

    ranks = {"x": 1, "p": 1}

    @property
    def value_shape(self) -> Size:
        return self.p.shape[-1:]

    def formula(self, x: Array) -> Array:
        return xlogy(x, self.p).sum(axis=-1) + self.log_orders(x)

    def d_p(self, x: Array) -> Array:
        return x / self.p

    def draw(self, rng: Generator, size: Size) -> Array:
        return 1.0 * rng.multinomial(np.broadcast_to(whole(self.trials), size), self.p)


@dataclass(frozen=True)
class DirichletMultinomial(_Tally):
    trials: Array
    alpha: Array

    ranks = {"x": 1, "alpha": 1}

    @property
    def value_shape(self) -> Size:
        return self.alpha.shape[-1:]

    def formula(self, x: Array) -> Array:
        return _log_beta(self.alpha + x) - _log_beta(self.alpha) + self.log_orders(x)

    def d_alpha(self, x: Array) -> Array:
        return _d_log_beta(self.alpha + x) - _d_log_beta(self.alpha)

    def draw(self, rng: Generator, size: Size) -> Array:
        return Multinomial(self.trials, Dirichlet(self.alpha).draw(rng, size)).draw(rng, size)
