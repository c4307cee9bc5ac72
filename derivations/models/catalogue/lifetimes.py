"""Models of waiting times, sizes and other continuous quantities that are not Gaussian."""

from __future__ import annotations

from typing import Any

from sympy import Abs, Expr, Max, log, loggamma

from derivations.families import BetaPrime, Gamma, InverseGamma, Lomax, Pareto
from derivations.models.catalogue.entry import Textbook, entry
from derivations.models.catalogue.gaussian import gamma_ratio


def _lomax(s: Any, t: Expr) -> Expr:
    """ln of â b̂^â / (b̂ + t)^(â + 1): the predictive of t, if t is exponential given the unknown."""
    return log(s.a_hat) + s.a_hat * log(s.b_hat) - (s.a_hat + 1) * log(s.b_hat + t)


@entry(
    "exponential",
    "Exponential with unknown rate",
    """
    lambda ~ Gamma(shape=a, rate=b)
    x[n]   ~ Exponential(rate=lambda)
    a = 1
    b = 1
    """,
)
def exponential(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(s.x)},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        Lomax(shape=s.a_hat, scale=s.b_hat),
        gamma_ratio(s),
    )


@entry(
    "gamma-rate",
    "Gamma with known shape and unknown rate",
    """
    theta ~ Gamma(shape=a, rate=b)
    x[n]  ~ Gamma(shape=c, rate=theta)
    a = 3
    b = 2
    c = 2
    """,
)
def gamma_rate(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N * s.c, "b_hat": s.b + s.sum(s.x)},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        BetaPrime(alpha=s.c, beta=s.a_hat, scale=s.b_hat),
        gamma_ratio(s) + (s.c - 1) * s.sum(log(s.x)) - s.N * loggamma(s.c),
    )


@entry(
    "inverse-gamma-scale",
    "Inverse gamma with known shape and unknown scale",
    """
    theta ~ Gamma(shape=a, rate=b)
    x[n]  ~ InverseGamma(shape=c, scale=theta)
    a = 3
    b = 2
    c = 3
    """,
)
def inverse_gamma_scale(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N * s.c, "b_hat": s.b + s.sum(1 / s.x)},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        BetaPrime(alpha=s.a_hat, beta=s.c, scale=1 / s.b_hat),
        gamma_ratio(s) - (s.c + 1) * s.sum(log(s.x)) - s.N * loggamma(s.c),
    )


@entry(
    "weibull",
    "Weibull with known shape and unknown scale",
    """
    theta ~ InverseGamma(shape=a, scale=b)
    x[n]  ~ Weibull(shape=c, scale=theta^(1/c))
    a = 3
    b = 2
    c = 2
    """,
)
def weibull(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(s.x**s.c)},
        [InverseGamma(shape=s.a_hat, scale=s.b_hat)],
        _lomax(s, s.x_star**s.c) + log(s.c * s.x_star ** (s.c - 1)),
        gamma_ratio(s) + s.N * log(s.c) + (s.c - 1) * s.sum(log(s.x)),
    )


@entry(
    "rayleigh",
    "Rayleigh with unknown scale",
    """
    v    ~ InverseGamma(shape=a, scale=b)
    x[n] ~ Rayleigh(scale=sqrt(v))
    a = 3
    b = 2
    """,
)
def rayleigh(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(s.x**2) / 2},
        [InverseGamma(shape=s.a_hat, scale=s.b_hat)],
        _lomax(s, s.x_star**2 / 2) + log(s.x_star),
        gamma_ratio(s) + s.sum(log(s.x)),
    )


@entry(
    "laplace",
    "Laplace with known location and unknown scale",
    """
    theta ~ InverseGamma(shape=a, scale=b)
    x[n]  ~ Laplace(location=mu, scale=theta)
    a = 3
    b = 2
    mu = 0
    """,
)
def laplace(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(Abs(s.x - s.mu))},
        [InverseGamma(shape=s.a_hat, scale=s.b_hat)],
        _lomax(s, Abs(s.x_star - s.mu)) - log(2),
        gamma_ratio(s) - s.N * log(2),
    )


@entry(
    "pareto-shape",
    "Pareto with known minimum and unknown shape",
    """
    theta ~ Gamma(shape=a, rate=b)
    x[n]  ~ Pareto(shape=theta, scale=m)
    a = 3
    b = 1
    m = 1
    """,
)
def pareto_shape(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(log(s.x / s.m))},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        _lomax(s, log(s.x_star / s.m)) - log(s.x_star),
        gamma_ratio(s) - s.sum(log(s.x)),
    )


@entry(
    "lomax-shape",
    "Lomax with known scale and unknown shape",
    """
    theta ~ Gamma(shape=a, rate=b)
    x[n]  ~ Lomax(shape=theta, scale=c)
    a = 3
    b = 1
    c = 1
    """,
)
def lomax_shape(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(log(1 + s.x / s.c))},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        _lomax(s, log(1 + s.x_star / s.c)) - log(s.c + s.x_star),
        gamma_ratio(s) - s.sum(log(s.c + s.x)),
    )


@entry(
    "beta-shape",
    "Beta(θ, 1) with unknown θ",
    """
    theta ~ Gamma(shape=a, rate=b)
    x[n]  ~ Beta(alpha=theta, beta=1)
    a = 3
    b = 1
    """,
)
def beta_shape(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b - s.sum(log(s.x))},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        _lomax(s, -log(s.x_star)) - log(s.x_star),
        gamma_ratio(s) - s.sum(log(s.x)),
    )


@entry(
    "uniform",
    "Uniform with unknown upper end",
    """
    theta ~ Pareto(shape=a, scale=b)
    x[n]  ~ Uniform(lower=0, upper=theta)
    a = 3
    b = 1
    """,
)
def uniform(s: Any) -> Textbook:
    reach = Max(s.b_hat, s.x_star)
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": Max(s.b, s.x_max)},
        [Pareto(shape=s.a_hat, scale=s.b_hat)],
        log(s.a_hat / (s.a_hat + 1)) + s.a_hat * log(s.b_hat / reach) - log(reach),
        log(s.a / (s.a + s.N)) + s.a * log(s.b) - (s.a + s.N) * log(s.b_hat),
    )
