"""Probabilities of one count. Those that wait for successes count the failures, from 0."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaln, digamma, gammaln, xlog1py, xlogy

from numerics.arrays import Array
from numerics.densities.base import COUNT, POSITIVE, PROBABILITY, Density, Range, Size


def whole(values: Array) -> np.ndarray:
    return np.asarray(values).astype(np.int64)


def _log_choose(trials: Array, x: Array) -> Array:
    return -np.log1p(trials) - betaln(x + 1, trials - x + 1)


def _log_waits(successes: Array, x: Array) -> Array:
    return -np.log(successes + x) - betaln(successes, x + 1)


def _draw_failures(rng: Generator, successes: Array | float, p: Array, size: Size) -> Array:
    rate = rng.standard_gamma(successes, size) * (1 - p) / p
    return _draw_poisson(rng, rate, size)


def _draw_poisson(rng: Generator, rate: Array, size: Size) -> Array:
    # NumPy refuses a huge rate, where the noise is below a float's last digit anyway.
    return np.where(rate < 1e18, rng.poisson(np.fmin(rate, 1e18), size), np.round(rate))


@dataclass(frozen=True)
class Bernoulli(Density):
    p: Array

    discrete = True
    support = Range(0.0, 1.0, closed=True, whole=True)
    ranges = {"p": PROBABILITY}

    def formula(self, x: Array) -> Array:
        return np.where(x == 1, np.log(self.p), np.log1p(-self.p))

    def d_p(self, x: Array) -> Array:
        return 1 / (self.p - (1 - x))

    def draw(self, rng: Generator, size: Size) -> Array:
        return 1.0 * (rng.random(size) < self.p)


@dataclass(frozen=True)
class Binomial(Density):
    trials: Array
    p: Array

    discrete = True
    ranges = {"trials": COUNT, "p": PROBABILITY}

    @property
    def support(self) -> Range:
        return Range(0.0, self.trials, closed=True, whole=True)

    def formula(self, x: Array) -> Array:
        return xlogy(x, self.p) + xlog1py(self.trials - x, -self.p) + _log_choose(self.trials, x)

    def d_p(self, x: Array) -> Array:
        return x / self.p - (self.trials - x) / (1 - self.p)

    def draw(self, rng: Generator, size: Size) -> Array:
        return 1.0 * rng.binomial(whole(self.trials), self.p, size)


@dataclass(frozen=True)
class Poisson(Density):
    rate: Array

    discrete = True
    ranges = {"rate": Range(0.0, closed=True)}

    def formula(self, x: Array) -> Array:
        return xlogy(x, self.rate) - self.rate - gammaln(x + 1)

    def d_rate(self, x: Array) -> Array:
        return x / self.rate - 1

    def draw(self, rng: Generator, size: Size) -> Array:
        return _draw_poisson(rng, self.rate, size)


@dataclass(frozen=True)
class Geometric(Density):
    p: Array

    discrete = True
    ranges = {"p": PROBABILITY}

    def formula(self, x: Array) -> Array:
        return np.log(self.p) + xlog1py(x, -self.p)

    def d_p(self, x: Array) -> Array:
        return 1 / self.p - x / (1 - self.p)

    def draw(self, rng: Generator, size: Size) -> Array:
        return _draw_failures(rng, 1.0, self.p, size)


@dataclass(frozen=True)
class NegativeBinomial(Density):
    successes: Array
    p: Array

    discrete = True
    ranges = {"successes": POSITIVE, "p": PROBABILITY}

    def formula(self, x: Array) -> Array:
        return self.successes * np.log(self.p) + xlog1py(x, -self.p) + _log_waits(self.successes, x)

    def d_successes(self, x: Array) -> Array:
        return np.log(self.p) + digamma(self.successes + x) - digamma(self.successes)

    def d_p(self, x: Array) -> Array:
        return self.successes / self.p - x / (1 - self.p)

    def draw(self, rng: Generator, size: Size) -> Array:
        return _draw_failures(rng, self.successes, self.p, size)


class _BetaMixture(Density):
    """Trials whose chance of success is Beta(alpha, beta), and is integrated out."""

    alpha: Array
    beta: Array

    discrete = True
    ranges = {"alpha": POSITIVE, "beta": POSITIVE}

    def outcomes(self, x: Array) -> tuple[Array | float, Array]:
        """The numbers of successes and failures that `x` stands for."""
        raise NotImplementedError

    def log_sequence(self, x: Array) -> Array:
        won, lost = self.outcomes(x)
        return betaln(self.alpha + won, self.beta + lost) - betaln(self.alpha, self.beta)

    def _d_total(self, x: Array) -> Array:
        won, lost = self.outcomes(x)
        return digamma(self.alpha + self.beta) - digamma(self.alpha + self.beta + won + lost)

    def d_alpha(self, x: Array) -> Array:
        return digamma(self.alpha + self.outcomes(x)[0]) - digamma(self.alpha) + self._d_total(x)

    def d_beta(self, x: Array) -> Array:
        return digamma(self.beta + self.outcomes(x)[1]) - digamma(self.beta) + self._d_total(x)


@dataclass(frozen=True)
class BetaBinomial(_BetaMixture):
    trials: Array
    alpha: Array
    beta: Array

    @property
    def support(self) -> Range:
        return Range(0.0, self.trials, closed=True, whole=True)

    def outcomes(self, x: Array) -> tuple[Array, Array]:
        return x, self.trials - x

    def formula(self, x: Array) -> Array:
        return _log_choose(self.trials, x) + self.log_sequence(x)

    def draw(self, rng: Generator, size: Size) -> Array:
        return Binomial(self.trials, rng.beta(self.alpha, self.beta, size)).draw(rng, size)


@dataclass(frozen=True)
class BetaGeometric(_BetaMixture):
    alpha: Array
    beta: Array

    def outcomes(self, x: Array) -> tuple[float, Array]:
        return 1.0, x

    def formula(self, x: Array) -> Array:
        return self.log_sequence(x)

    def draw(self, rng: Generator, size: Size) -> Array:
        return _draw_failures(rng, 1.0, rng.beta(self.alpha, self.beta, size), size)


@dataclass(frozen=True)
class BetaNegativeBinomial(_BetaMixture):
    successes: Array
    alpha: Array
    beta: Array

    def outcomes(self, x: Array) -> tuple[Array, Array]:
        return self.successes, x

    def formula(self, x: Array) -> Array:
        return _log_waits(self.successes, x) + self.log_sequence(x)

    def d_successes(self, x: Array) -> Array:
        waits = digamma(self.successes + x) - digamma(self.successes)
        won = self.alpha + self.successes
        return waits + digamma(won) - digamma(won + self.beta + x)

    def draw(self, rng: Generator, size: Size) -> Array:
        return _draw_failures(rng, self.successes, rng.beta(self.alpha, self.beta, size), size)
