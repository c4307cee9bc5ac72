"""Models of counts and categories."""

from __future__ import annotations

from typing import Any

from sympy import Expr, KroneckerDelta, beta, binomial, factorial, log, loggamma

from derivations.families import (
    Bernoulli,
    Beta,
    BetaBinomial,
    BetaGeometric,
    BetaNegativeBinomial,
    Categorical,
    Dirichlet,
    DirichletMultinomial,
    Gamma,
    NegativeBinomial,
)
from derivations.families.domains import COMPONENT
from derivations.models.catalogue.entry import Textbook, entry
from derivations.models.catalogue.gaussian import gamma_ratio


def _beta_ratio(s: Any) -> Expr:
    return log(beta(s.a_hat, s.b_hat) / beta(s.a, s.b))


def _dirichlet_ratio(s: Any) -> Expr:
    totals = loggamma(s.over(s.alpha)) - loggamma(s.over(s.alpha_hat))
    return totals + s.over(loggamma(s.alpha_hat) - loggamma(s.alpha))


@entry(
    "bernoulli",
    "Bernoulli with unknown probability",
    """
    theta ~ Beta(alpha=a, beta=b)
    x[n]  ~ Bernoulli(p=theta)
    a = 1
    b = 1
    """,
)
def bernoulli(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.sum(s.x), "b_hat": s.b + s.sum(1 - s.x)},
        [Beta(alpha=s.a_hat, beta=s.b_hat)],
        Bernoulli(p=s.a_hat / (s.a_hat + s.b_hat)),
        _beta_ratio(s),
    )


@entry(
    "binomial",
    "Binomial with unknown probability",
    """
    theta ~ Beta(alpha=a, beta=b)
    x[n]  ~ Binomial(trials=M, p=theta)
    a = 1
    b = 1
    M = 10
    """,
)
def binomial_(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.sum(s.x), "b_hat": s.b + s.sum(s.M - s.x)},
        [Beta(alpha=s.a_hat, beta=s.b_hat)],
        BetaBinomial(trials=s.M, alpha=s.a_hat, beta=s.b_hat),
        _beta_ratio(s) + s.sum(log(binomial(s.M, s.x))),
    )


@entry(
    "geometric",
    "Geometric with unknown probability",
    """
    theta ~ Beta(alpha=a, beta=b)
    x[n]  ~ Geometric(p=theta)
    a = 3
    b = 3
    """,
)
def geometric(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N, "b_hat": s.b + s.sum(s.x)},
        [Beta(alpha=s.a_hat, beta=s.b_hat)],
        BetaGeometric(alpha=s.a_hat, beta=s.b_hat),
        _beta_ratio(s),
    )


@entry(
    "negative-binomial",
    "Negative binomial with unknown probability",
    """
    theta ~ Beta(alpha=a, beta=b)
    x[n]  ~ NegativeBinomial(successes=r, p=theta)
    a = 3
    b = 3
    r = 3
    """,
)
def negative_binomial(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N * s.r, "b_hat": s.b + s.sum(s.x)},
        [Beta(alpha=s.a_hat, beta=s.b_hat)],
        BetaNegativeBinomial(successes=s.r, alpha=s.a_hat, beta=s.b_hat),
        _beta_ratio(s) + s.sum(loggamma(s.x + s.r) - log(factorial(s.x))) - s.N * loggamma(s.r),
    )


@entry(
    "poisson",
    "Poisson with unknown rate",
    """
    lambda ~ Gamma(shape=a, rate=b)
    x[n]   ~ Poisson(rate=lambda)
    a = 1
    b = 1
    """,
)
def poisson(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.sum(s.x), "b_hat": s.b + s.N},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        NegativeBinomial(successes=s.a_hat, p=s.b_hat / (1 + s.b_hat)),
        gamma_ratio(s) - s.sum(log(factorial(s.x))),
    )


@entry(
    "poisson-exposure",
    "Poisson counts over known, unequal exposures",
    """
    lambda ~ Gamma(shape=a, rate=b)
    x[n]   ~ Poisson(rate=lambda*t[n])
    a = 1
    b = 1
    """,
)
def poisson_exposure(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.sum(s.x), "b_hat": s.b + s.sum(s.t)},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        NegativeBinomial(successes=s.a_hat, p=s.b_hat / (s.t_star + s.b_hat)),
        gamma_ratio(s) + s.sum(log(s.t**s.x / factorial(s.x))),
    )


@entry(
    "categorical",
    "Categorical with unknown probabilities",
    """
    theta ~ Dirichlet(alpha=alpha)
    x[n]  ~ Categorical(p=theta)
    alpha = 1
    """,
)
def categorical(s: Any) -> Textbook:
    return Textbook(
        {"alpha_hat": s.alpha + s.sum(KroneckerDelta(s.x, COMPONENT))},
        [Dirichlet(alpha=s.alpha_hat, size=s.D)],
        Categorical(p=s.alpha_hat / s.over(s.alpha_hat), size=s.D),
        _dirichlet_ratio(s),
    )


@entry(
    "multinomial",
    "Multinomial with unknown probabilities",
    """
    theta ~ Dirichlet(alpha=alpha)
    x[n]  ~ Multinomial(trials=M, p=theta)
    alpha = 1
    M = 10
    """,
)
def multinomial(s: Any) -> Textbook:
    return Textbook(
        {"alpha_hat": s.alpha + s.sum(s.x)},
        [Dirichlet(alpha=s.alpha_hat, size=s.D)],
        DirichletMultinomial(trials=s.M, alpha=s.alpha_hat, size=s.D),
        _dirichlet_ratio(s) + s.sum(log(factorial(s.M)) - s.over(log(factorial(s.x)))),
    )
