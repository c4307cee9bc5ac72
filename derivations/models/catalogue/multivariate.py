"""Models of vectors, in symbolic dimension."""

from __future__ import annotations

from typing import Any

from sympy import Expr, log, pi

from derivations.families import (
    Gamma,
    MultivariateNormal,
    MultivariateStudentT,
    Normal,
    StudentT,
    Wishart,
)
from derivations.kernel.matrices import Identity, determinant, inverse, matmul, transpose
from derivations.kernel.nodes import LogMultiGamma
from derivations.models.catalogue.entry import Textbook, entry
from derivations.models.catalogue.gaussian import gamma_ratio


def _form(vector: Expr, matrix: Expr) -> Expr:
    return matmul(transpose(vector), matrix, vector)


def _outer(vector: Expr) -> Expr:
    return matmul(vector, transpose(vector))


def _log_det(matrix: Expr) -> Expr:
    return log(determinant(matrix))


def _wishart_ratio(s: Any) -> Expr:
    gammas = LogMultiGamma(s.nu_hat / 2, s.D) - LogMultiGamma(s.nu / 2, s.D)
    determinants = s.nu_hat * _log_det(s.W_hat) - s.nu * _log_det(s.W)
    return gammas + determinants / 2 - s.N * s.D / 2 * log(pi)


@entry(
    "multivariate-mean",
    "Multivariate Gaussian with unknown mean",
    """
    mu   ~ MultivariateNormal(mean=m, precision=Lambda_mu)
    x[n] ~ MultivariateNormal(mean=mu, precision=Lambda)
    m = 0
    Lambda_mu = 1
    Lambda = 1
    """,
)
def multivariate_mean(s: Any) -> Textbook:
    precision = s.Lambda_mu + s.N * s.Lambda
    misfit = s.sum(_form(s.x - s.m_hat, s.Lambda)) + _form(s.m_hat - s.m, s.Lambda_mu)
    volumes = s.N * _log_det(s.Lambda) + _log_det(s.Lambda_mu) - _log_det(precision)
    return Textbook(
        {
            "Lambda_mu_hat": precision,
            "m_hat": s.m + inverse(precision) * s.Lambda * s.sum(s.x - s.m),
        },
        [MultivariateNormal(mean=s.m_hat, precision=s.Lambda_mu_hat)],
        MultivariateNormal(mean=s.m_hat, covariance=inverse(s.Lambda) + inverse(s.Lambda_mu_hat)),
        (volumes - misfit - s.N * s.D * log(2 * pi)) / 2,
    )


@entry(
    "multivariate-precision",
    "Multivariate Gaussian with unknown precision",
    """
    Lambda ~ Wishart(df=nu, scale=W)
    x[n]   ~ MultivariateNormal(mean=mu, precision=Lambda)
    nu = dimension + 2
    W = 1
    mu = 0
    """,
)
def multivariate_precision(s: Any) -> Textbook:
    df = s.nu_hat - s.D + 1
    return Textbook(
        {"nu_hat": s.nu + s.N, "W_hat": inverse(inverse(s.W) + s.sum(_outer(s.x - s.mu)))},
        [Wishart(df=s.nu_hat, scale=s.W_hat)],
        MultivariateStudentT(location=s.mu, precision=df * s.W_hat, df=df),
        _wishart_ratio(s),
    )


@entry(
    "normal-wishart",
    "Multivariate Gaussian with unknown mean and precision",
    """
    Lambda ~ Wishart(df=nu, scale=W)
    mu     ~ MultivariateNormal(mean=m, precision=beta*Lambda)
    x[n]   ~ MultivariateNormal(mean=mu, precision=Lambda)
    m = 0
    beta = 1
    nu = dimension + 2
    W = 1
    """,
)
def normal_wishart(s: Any) -> Textbook:
    offset, df = s.sum(s.x) - s.N * s.m, s.nu_hat - s.D + 1
    scatter = s.sum(_outer(s.x - s.m)) - _outer(offset) / (s.beta + s.N)
    precision = df * s.beta_hat * s.W_hat
    return Textbook(
        {
            "beta_hat": s.beta + s.N,
            "m_hat": s.m + offset / (s.beta + s.N),
            "nu_hat": s.nu + s.N,
            "W_hat": inverse(inverse(s.W) + scatter),
        },
        [
            MultivariateNormal(mean=s.m_hat, precision=s.beta_hat * s.Lambda),
            Wishart(df=s.nu_hat, scale=s.W_hat),
        ],
        MultivariateStudentT(location=s.m_hat, precision=precision / (1 + s.beta_hat), df=df),
        _wishart_ratio(s) + s.D / 2 * log(s.beta / s.beta_hat),
        {"mu": MultivariateStudentT(location=s.m_hat, precision=precision, df=df)},
    )


@entry(
    "isotropic-precision",
    "Multivariate Gaussian with one unknown precision for all directions",
    """
    tau  ~ Gamma(shape=a, rate=b)
    x[n] ~ MultivariateNormal(mean=mu, precision=tau*I)
    a = 3
    b = 2
    mu = 0
    """,
)
def isotropic_precision(s: Any) -> Textbook:
    squares = s.sum(matmul(transpose(s.x - s.mu), s.x - s.mu))
    precision = s.a_hat / s.b_hat * Identity(s.D)
    return Textbook(
        {"a_hat": s.a + s.N * s.D / 2, "b_hat": s.b + squares / 2},
        [Gamma(shape=s.a_hat, rate=s.b_hat)],
        MultivariateStudentT(location=s.mu, precision=precision, df=2 * s.a_hat),
        gamma_ratio(s) - s.N * s.D / 2 * log(2 * pi),
    )


@entry(
    "linear-regression",
    "Linear regression with known noise",
    """
    w    ~ MultivariateNormal(mean=m, precision=Lambda)
    y[n] ~ Normal(mean=dot(w, z[n]), precision=tau)
    m = 0
    Lambda = 1
    tau = 1
    """,
)
def linear_regression(s: Any) -> Textbook:
    precision = s.Lambda + s.tau * s.sum(_outer(s.z))
    residual = s.y - matmul(transpose(s.z), s.m_hat)
    misfit = s.tau * s.sum(residual**2) + _form(s.m_hat - s.m, s.Lambda)
    volumes = s.N * log(s.tau / (2 * pi)) + _log_det(s.Lambda) - _log_det(precision)
    return Textbook(
        {
            "Lambda_hat": precision,
            "m_hat": inverse(precision) * (s.Lambda * s.m + s.tau * s.sum(s.y * s.z)),
        },
        [MultivariateNormal(mean=s.m_hat, precision=s.Lambda_hat)],
        Normal(
            mean=matmul(transpose(s.z_star), s.m_hat),
            variance=1 / s.tau + _form(s.z_star, inverse(s.Lambda_hat)),
        ),
        (volumes - misfit) / 2,
    )


@entry(
    "linear-regression-noise",
    "Linear regression with unknown noise",
    """
    tau  ~ Gamma(shape=a, rate=b)
    w    ~ MultivariateNormal(mean=m, precision=tau*Lambda)
    y[n] ~ Normal(mean=dot(w, z[n]), precision=tau)
    m = 0
    Lambda = 1
    a = 3
    b = 2
    """,
)
def linear_regression_noise(s: Any) -> Textbook:
    precision = s.Lambda + s.sum(_outer(s.z))
    fitted = matmul(transpose(s.m_hat), s.Lambda * s.m + s.sum(s.y * s.z))
    leverage = 1 + _form(s.z_star, inverse(s.Lambda_hat))
    ratio, df = s.a_hat / s.b_hat, 2 * s.a_hat
    return Textbook(
        {
            "Lambda_hat": precision,
            "m_hat": inverse(precision) * (s.Lambda * s.m + s.sum(s.y * s.z)),
            "a_hat": s.a + s.N / 2,
            "b_hat": s.b + (s.sum(s.y**2) + _form(s.m, s.Lambda) - fitted) / 2,
        },
        [
            MultivariateNormal(mean=s.m_hat, precision=s.tau * s.Lambda_hat),
            Gamma(shape=s.a_hat, rate=s.b_hat),
        ],
        StudentT(location=matmul(transpose(s.z_star), s.m_hat), precision=ratio / leverage, df=df),
        gamma_ratio(s) + (_log_det(s.Lambda) - _log_det(precision) - s.N * log(2 * pi)) / 2,
        {"w": MultivariateStudentT(location=s.m_hat, precision=ratio * s.Lambda_hat, df=df)},
    )
