"""Derived results as frozen `scipy.stats` distributions, and their summaries."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy  # which loads scipy.stats when it is first used
from scipy import special

from derivations.errors import InputError
from derivations.models.bayes.derivation import Result
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.formula import Formula
from derivations.models.fitting.problem import rank
from numerics.arrays import Array
from numerics.densities.base import Density, Range
from numerics.expressions import unpadded

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)

Frozen = Any  # SciPy's frozen distributions have no common public type
_inverse = np.linalg.inv


def _diagonal(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def _others(alpha: Array) -> Array:
    return alpha.sum(axis=-1, keepdims=True) - alpha


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


#: Each takes one of the numerics' densities. It gives None where SciPy's version does not reach.
_IN_SCIPY: dict[str, Callable[[Any], Frozen]] = {
    "Normal": lambda d: scipy.stats.norm(d.mean, d.precision**-0.5),
    "LogNormal": lambda d: scipy.stats.lognorm(d.precision**-0.5, scale=np.exp(d.mean)),
    "HalfNormal": lambda d: scipy.stats.halfnorm(scale=d.precision**-0.5),
    "StudentT": lambda d: scipy.stats.t(d.df, d.location, d.precision**-0.5),
    "Laplace": lambda d: scipy.stats.laplace(d.location, 1 / d.rate),
    "Cauchy": lambda d: scipy.stats.cauchy(d.location, d.scale),
    "HalfCauchy": lambda d: scipy.stats.halfcauchy(scale=d.scale),
    "Gamma": lambda d: scipy.stats.gamma(d.shape, scale=1 / d.rate),
    "InverseGamma": lambda d: scipy.stats.invgamma(d.shape, scale=d.scale),
    "Exponential": lambda d: scipy.stats.expon(scale=1 / d.rate),
    "Weibull": lambda d: scipy.stats.weibull_min(d.shape, scale=d.scale),
    "Rayleigh": lambda d: scipy.stats.rayleigh(scale=d.scale),
    "Lomax": lambda d: scipy.stats.lomax(d.shape, scale=d.scale),
    "BetaPrime": lambda d: scipy.stats.betaprime(d.alpha, d.beta, scale=d.scale),
    "Beta": lambda d: scipy.stats.beta(d.alpha, d.beta),
    "Uniform": lambda d: scipy.stats.uniform(d.lower, d.upper - d.lower),
    "Pareto": lambda d: scipy.stats.pareto(d.shape, scale=d.scale),
    "Power": lambda d: scipy.stats.powerlaw(d.shape, scale=d.upper),
    "Bernoulli": lambda d: scipy.stats.bernoulli(d.p),
    "Binomial": lambda d: scipy.stats.binom(d.trials, d.p),
    "Poisson": lambda d: scipy.stats.poisson(d.rate),
    "Geometric": lambda d: scipy.stats.geom(d.p, loc=-1),
    "NegativeBinomial": lambda d: scipy.stats.nbinom(d.successes, d.p),
    "BetaBinomial": lambda d: scipy.stats.betabinom(int(d.trials), d.alpha, d.beta),
    "BetaGeometric": lambda d: scipy.stats.betanbinom(1, d.alpha, d.beta),
    "BetaNegativeBinomial": lambda d: (
        None if d.successes % 1 else scipy.stats.betanbinom(int(d.successes), d.alpha, d.beta)
    ),
    "Categorical": lambda d: scipy.stats.rv_discrete(values=(np.arange(len(d.p)) + 1, d.p))(),
    "Dirichlet": lambda d: scipy.stats.dirichlet(d.alpha),
    "Multinomial": lambda d: scipy.stats.multinomial(int(d.trials), d.p),
    "DirichletMultinomial": lambda d: scipy.stats.dirichlet_multinomial(d.alpha, int(d.trials)),
    # Given as a plain matrix, a covariance whose sizes differ by 1e10 is refused as singular.
    "MultivariateNormal": lambda d: scipy.stats.multivariate_normal(
        d.mean, scipy.stats.Covariance.from_precision(_symmetric(d.precision))
    ),
    "MultivariateStudentT": lambda d: scipy.stats.multivariate_t(
        d.location, _symmetric(_inverse(d.precision)), float(d.df), allow_singular=True
    ),
    "Wishart": lambda d: scipy.stats.wishart(float(d.df), _symmetric(d.scale)),
    "InverseWishart": lambda d: scipy.stats.invwishart(float(d.df), _symmetric(d.scale)),
}

#: The marginals of a vector's entries, or of a matrix's diagonal, as one vectorised distribution.
_ENTRIES: dict[str, Callable[[Any], Frozen]] = {
    "Dirichlet": lambda d: scipy.stats.beta(d.alpha, _others(d.alpha)),
    "Multinomial": lambda d: scipy.stats.binom(d.trials[..., None], d.p),
    "DirichletMultinomial": lambda d: scipy.stats.betabinom(
        d.trials[..., None], d.alpha, _others(d.alpha)
    ),
    "MultivariateNormal": lambda d: scipy.stats.norm(
        d.mean, _diagonal(_inverse(d.precision)) ** 0.5
    ),
    "MultivariateStudentT": lambda d: scipy.stats.t(
        d.df[..., None], d.location, _diagonal(_inverse(d.precision)) ** 0.5
    ),
    "Wishart": lambda d: scipy.stats.gamma(d.df[..., None] / 2, scale=2 * _diagonal(d.scale)),
    "InverseWishart": lambda d: scipy.stats.invgamma(
        (d.df[..., None] - d.order + 1) / 2, scale=_diagonal(d.scale) / 2
    ),
}

#: The mean, the variance and the quantiles at `q`. Loading scipy.stats is a quarter of the time
#: that a fit takes, and the Gaussian models need no more of it than this.
_SUMMARIES: dict[str, Callable[[Any, Array], tuple[Any, Any, Array]]] = {
    "Normal": lambda d, q: (d.mean, 1 / d.precision, d.mean + special.ndtri(q) / d.precision**0.5),
    "StudentT": lambda d, q: (
        d.location if d.df > 1 else np.nan,
        d.df / (d.df - 2) / d.precision if d.df > 2 else np.inf,
        d.location + special.stdtrit(d.df, q) / d.precision**0.5,
    ),
    "Gamma": lambda d, q: (
        d.shape / d.rate,
        d.shape / d.rate**2,
        special.gammaincinv(d.shape, q) / d.rate,
    ),
}


def in_scipy(density: Density) -> Frozen:
    return _IN_SCIPY[type(density).__name__](density)


def entries_in_scipy(density: Density) -> Frozen:
    """Each scalar, each entry of a vector or each diagonal entry, of any number of densities."""
    return _ENTRIES.get(type(density).__name__, in_scipy)(density)


def _quantiles(distribution: Frozen) -> Array:
    """At `LEVELS`, along a first axis.

    For large counts, SciPy adds up terms one by one or searches without end; a table does neither.
    """
    family = getattr(distribution, "dist", None)
    if not (isinstance(family, scipy.stats.rv_discrete) and distribution.args):
        return np.array([distribution.ppf(level) for level in LEVELS])

    def of_one(*arguments: float) -> Array:
        one = family(*arguments, **distribution.kwds)
        lower, upper = map(float, one.support())
        return Formula(one.logpmf, Range(lower, upper, closed=True, whole=True)).ppf(LEVELS)

    each = np.broadcast(*distribution.args)
    return np.transpose([of_one(*arguments) for arguments in each]).reshape(-1, *each.shape)


@dataclass(frozen=True)
class Estimate:
    """Each has the variable's shape; `quantiles` has one such array for each of `LEVELS`."""

    mean: Array
    sd: Array
    quantiles: Array


@dataclass(frozen=True)
class Marginal:
    """A derived distribution with numbers put in."""

    result: Result
    exact: Exact

    @property
    def family(self) -> str | None:
        return self.result.distribution.family.name if self.result.distribution else None

    def arguments(self) -> dict[str, Array]:
        """The family's parameters, as the derivation spells them."""
        if self.result.distribution is None:
            return {}
        family, found = self.result.distribution.family, {}
        for name, expr in self.result.distribution.arguments.items():
            axes = rank(family.parameter(name))
            value = unpadded(self.exact.value(expr), axes)[0, 0]
            found[name] = np.broadcast_to(value, (self.exact.problem.dimension,) * axes)
        return found

    def frozen(self) -> Frozen:
        named = _IN_SCIPY[self.family](self._density()) if self.family in _IN_SCIPY else None
        return named or self._formula()

    def entries(self) -> Frozen:
        """The distribution of a scalar, of each entry of a vector, or of a matrix's diagonal."""
        return _ENTRIES[self.family](self._density()) if self.family in _ENTRIES else self.frozen()

    def estimate(self) -> Estimate:
        if self.family in _SUMMARIES:
            mean, variance, quantiles = _SUMMARIES[self.family](self._density(), np.array(LEVELS))
            return Estimate(np.array(mean), np.sqrt(np.array(variance)), quantiles)
        axes = rank(self.result.variable)
        with warnings.catch_warnings(action="ignore"):  # a moment that does not exist is NaN or ∞
            entries = self.entries()
            quantiles = _quantiles(entries)
            moments = entries if axes == 1 else self.frozen()
            mean, variance = (np.array(m, dtype=float) for m in (moments.mean(), moments.var()))
        if axes < 2:
            return Estimate(mean, np.sqrt(variance), quantiles)
        diagonal = np.where(np.eye(quantiles.shape[1]), 1, np.nan)
        filled = np.zeros_like(diagonal)
        return Estimate(filled + mean, filled + np.sqrt(variance), quantiles[:, None] * diagonal)

    def _density(self) -> Any:
        density = self.exact.density(self.result)
        return replace(
            density, **{name: getattr(density, name)[0, 0] for name in density.parameters()}
        )

    def _formula(self) -> Formula:
        if rank(self.result.variable):
            raise InputError(
                f"the distribution of the vector {self.result.variable.name} has no name"
            )
        return Formula(partial(self.exact.log_pdf, self.result), self.exact.support(self.result))
