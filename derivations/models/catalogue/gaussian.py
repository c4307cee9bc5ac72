"""Models whose observations are Gaussian, or whose logarithms are."""

from __future__ import annotations

from typing import Any

from sympy import Expr, log, loggamma, pi, sqrt

from derivations.families import Gamma, InverseGamma, LogNormal, Normal, StudentT
from derivations.models.catalogue.entry import Textbook, entry
from derivations.models.catalogue.theorems import batches_agree, precision_form, variances_add


def gamma_ratio(s: Any) -> Expr:
    """ln of bᵃ/Γ(a) · Γ(â)/b̂^â: what every gamma or inverse gamma prior adds to the evidence."""
    return s.a * log(s.b) - loggamma(s.a) + loggamma(s.a_hat) - s.a_hat * log(s.b_hat)


def _mean_evidence(s: Any, x: Expr) -> Expr:
    total, precision = s.sum(x), s.N * s.lam + s.lam_mu
    scatter = s.sum((x - s.m) ** 2) - s.lam * (total - s.N * s.m) ** 2 / precision
    return s.N / 2 * log(s.lam / (2 * pi)) + log(s.lam_mu / precision) / 2 - s.lam * scatter / 2


def _normal_gamma_update(s: Any, x: Expr) -> dict[str, Expr]:
    offset = s.sum(x) - s.N * s.m
    return {
        "beta_hat": s.beta + s.N,
        "m_hat": s.m + offset / (s.beta + s.N),
        "a_hat": s.a + s.N / 2,
        "b_hat": s.b + (s.sum((x - s.m) ** 2) - offset**2 / (s.beta + s.N)) / 2,
    }


def _normal_gamma_evidence(s: Any) -> Expr:
    return gamma_ratio(s) + log(s.beta / s.beta_hat) / 2 - s.N / 2 * log(2 * pi)


def _log_of_student(x: Expr, location: Expr, precision: Expr, df: Expr) -> Expr:
    return StudentT(location=location, precision=precision, df=df).log_density(log(x)) - log(x)


@entry(
    "gaussian-mean",
    "Gaussian with unknown mean",
    """
    mu   ~ Normal(mean=m, precision=lambda_mu)
    x[n] ~ Normal(mean=mu, precision=lambda)
    m = 0
    lambda_mu = 1
    lambda = 1
    """,
    variances_add,
    precision_form,
    batches_agree,
)
def gaussian_mean(s: Any) -> Textbook:
    precision = s.lam_mu + s.N * s.lam
    return Textbook(
        {"lambda_mu_hat": precision, "m_hat": (s.lam_mu * s.m + s.lam * s.sum(s.x)) / precision},
        [Normal(mean=s.m_hat, precision=s.lam_mu_hat)],
        Normal(mean=s.m_hat, variance=1 / s.lam + 1 / s.lam_mu_hat),
        _mean_evidence(s, s.x),
    )


@entry(
    "gaussian-precision",
    "Gaussian with unknown precision",
    """
    lambda ~ Gamma(shape=a, rate=b)
    x[n]   ~ Normal(mean=mu, precision=lambda)
    a = 1
    b = 1
    mu = 0
    """,
    batches_agree,
)
def gaussian_precision(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N / 2, "b_hat": s.b + s.sum((s.x - s.mu) ** 2) / 2},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        StudentT(location=s.mu, precision=s.a_hat / s.b_hat, df=2 * s.a_hat),
        gamma_ratio(s) - s.N / 2 * log(2 * pi),
    )


@entry(
    "normal-gamma",
    "Gaussian with unknown mean and precision",
    """
    lambda ~ Gamma(shape=a, rate=b)
    mu     ~ Normal(mean=m, precision=beta*lambda)
    x[n]   ~ Normal(mean=mu, precision=lambda)
    m = 0
    beta = 1
    a = 1
    b = 1
    """,
    batches_agree,
)
def normal_gamma(s: Any) -> Textbook:
    precision, df = s.beta_hat * s.a_hat / s.b_hat, 2 * s.a_hat
    return Textbook(
        _normal_gamma_update(s, s.x),
        [Normal(mean=s.m_hat, precision=s.beta_hat * s.lam), Gamma(shape=s.a_hat, rate=s.b_hat)],
        StudentT(location=s.m_hat, precision=precision / (1 + s.beta_hat), df=df),
        _normal_gamma_evidence(s),
        {"mu": StudentT(location=s.m_hat, precision=precision, df=df)},
    )


@entry(
    "weighted-mean",
    "Gaussian mean from measurements of known, unequal variance",
    """
    mu   ~ Normal(mean=m, precision=tau)
    x[n] ~ Normal(mean=mu, variance=v[n])
    m = 0
    tau = 1
    """,
)
def weighted_mean(s: Any) -> Textbook:
    precision = s.tau + s.sum(1 / s.v)
    misfit = s.sum(s.x**2 / s.v) + s.tau * s.m**2 - s.tau_hat * s.m_hat**2
    return Textbook(
        {"tau_hat": precision, "m_hat": (s.tau * s.m + s.sum(s.x / s.v)) / precision},
        [Normal(mean=s.m_hat, precision=s.tau_hat)],
        Normal(mean=s.m_hat, variance=s.v_star + 1 / s.tau_hat),
        (log(s.tau / s.tau_hat) - s.sum(log(2 * pi * s.v)) - misfit) / 2,
    )


@entry(
    "slope",
    "Regression through the origin with known noise",
    """
    w    ~ Normal(mean=m, precision=alpha)
    y[n] ~ Normal(mean=w*z[n], precision=tau)
    m = 0
    alpha = 1
    tau = 1
    """,
)
def slope(s: Any) -> Textbook:
    precision = s.alpha + s.tau * s.sum(s.z**2)
    misfit = s.tau * s.sum((s.y - s.m_hat * s.z) ** 2) + s.alpha * (s.m_hat - s.m) ** 2
    return Textbook(
        {"alpha_hat": precision, "m_hat": (s.alpha * s.m + s.tau * s.sum(s.z * s.y)) / precision},
        [Normal(mean=s.m_hat, precision=s.alpha_hat)],
        Normal(mean=s.m_hat * s.z_star, variance=1 / s.tau + s.z_star**2 / s.alpha_hat),
        (s.N * log(s.tau / (2 * pi)) + log(s.alpha / s.alpha_hat) - misfit) / 2,
    )


@entry(
    "half-normal",
    "Half-normal with unknown variance",
    """
    v    ~ InverseGamma(shape=a, scale=b)
    x[n] ~ HalfNormal(variance=v)
    a = 3
    b = 2
    """,
)
def half_normal(s: Any) -> Textbook:
    folded = StudentT(location=0, scale=sqrt(s.b_hat / s.a_hat), df=2 * s.a_hat)
    return Textbook(
        {"a_hat": s.a + s.N / 2, "b_hat": s.b + s.sum(s.x**2) / 2},
        [InverseGamma(shape=s.a_hat, scale=s.b_hat)],
        log(2) + folded.log_density(s.x_star),
        gamma_ratio(s) + s.N / 2 * log(2 / pi),
    )


@entry(
    "lognormal-mean",
    "Log-normal with unknown log-mean",
    """
    mu   ~ Normal(mean=m, precision=lambda_mu)
    x[n] ~ LogNormal(mean=mu, precision=lambda)
    m = 0
    lambda_mu = 1
    lambda = 1
    """,
)
def lognormal_mean(s: Any) -> Textbook:
    precision, total = s.lam_mu + s.N * s.lam, s.sum(log(s.x))
    return Textbook(
        {"lambda_mu_hat": precision, "m_hat": (s.lam_mu * s.m + s.lam * total) / precision},
        [Normal(mean=s.m_hat, precision=s.lam_mu_hat)],
        LogNormal(mean=s.m_hat, variance=1 / s.lam + 1 / s.lam_mu_hat),
        _mean_evidence(s, log(s.x)) - total,
    )


@entry(
    "lognormal-precision",
    "Log-normal with unknown precision",
    """
    lambda ~ Gamma(shape=a, rate=b)
    x[n]   ~ LogNormal(mean=mu, precision=lambda)
    a = 3
    b = 2
    mu = 0
    """,
)
def lognormal_precision(s: Any) -> Textbook:
    return Textbook(
        {"a_hat": s.a + s.N / 2, "b_hat": s.b + s.sum((log(s.x) - s.mu) ** 2) / 2},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        _log_of_student(s.x_star, s.mu, s.a_hat / s.b_hat, 2 * s.a_hat),
        gamma_ratio(s) - s.N / 2 * log(2 * pi) - s.sum(log(s.x)),
    )


@entry(
    "lognormal",
    "Log-normal with unknown log-mean and precision",
    """
    lambda ~ Gamma(shape=a, rate=b)
    mu     ~ Normal(mean=m, precision=beta*lambda)
    x[n]   ~ LogNormal(mean=mu, precision=lambda)
    m = 0
    beta = 1
    a = 3
    b = 2
    """,
)
def lognormal(s: Any) -> Textbook:
    precision = s.beta_hat * s.a_hat / ((1 + s.beta_hat) * s.b_hat)
    return Textbook(
        _normal_gamma_update(s, log(s.x)),
        [Normal(mean=s.m_hat, precision=s.beta_hat * s.lam), Gamma(shape=s.a_hat, rate=s.b_hat)],
        _log_of_student(s.x_star, s.m_hat, precision, 2 * s.a_hat),
        _normal_gamma_evidence(s) - s.sum(log(s.x)),
    )
