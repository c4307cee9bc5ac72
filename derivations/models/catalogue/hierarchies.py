"""Models with several continuous unknowns, or with a known linear map."""

from __future__ import annotations

from typing import Any

from sympy import KroneckerDelta, Rational

from derivations.families import Gamma, InverseGamma, MultivariateNormal, Normal
from derivations.kernel.matrices import Identity, inverse, matmul, trace, transpose
from derivations.kernel.nodes import Expectation as E
from derivations.models.catalogue.scheme_entry import Updates, entry
from derivations.models.schemes import Method


@entry(
    "semi-conjugate-gaussian",
    "Gaussian with independent priors on its mean and precision",
    """
    mu   ~ Normal(mean=m, precision=lambda)
    tau  ~ Gamma(shape=a, rate=b)
    x[n] ~ Normal(mean=mu, precision=tau)
    m = 0
    lambda = 0.1
    a = 2
    b = 1
    """,
)
def semi_conjugate_gaussian(s: Any) -> Updates:
    precision = s.lam + s.N * E(s.tau)
    mean = s.m + E(s.tau) * s.sum(s.x - s.m, s.n) / precision
    squares = s.sum(s.x**2, s.n) - 2 * E(s.mu) * s.sum(s.x, s.n) + s.N * E(s.mu**2)
    return Updates(
        {
            "mu": Normal(mean=mean, precision=precision),
            "tau": Gamma(shape=s.a + s.N / 2, rate=s.b + squares / 2),
        },
        {"mu": mean, "tau": (s.N + 2 * s.a - 2) / (squares + 2 * s.b)},
    )


@entry(
    "mean-field-gaussian",
    "Gaussian with a factorised posterior",
    """
    tau  ~ Gamma(shape=a, rate=b)
    mu   ~ Normal(mean=m, precision=beta*tau)
    x[n] ~ Normal(mean=mu, precision=tau)
    a = 2
    b = 1
    m = 0
    beta = 1
    """,
    (Method.VARIATIONAL, Method.GIBBS),
)
def mean_field_gaussian(s: Any) -> Updates:
    """Bishop (2006), section 10.1.3. The shape has N + 1, as its errata say, and not N."""
    mean = (s.beta * s.m + s.sum(s.x, s.n)) / (s.beta + s.N)
    squares = E(s.sum((s.x - s.mu) ** 2, s.n) + s.beta * (s.mu - s.m) ** 2)
    return Updates(
        {
            "mu": Normal(mean=mean, precision=(s.beta + s.N) * E(s.tau)),
            "tau": Gamma(shape=s.a + (s.N + 1) / 2, rate=s.b + squares / 2),
        }
    )


@entry(
    "hierarchical-normal",
    "Hierarchical normal model",
    """
    observed y
    mu       ~ Normal(mean=m, variance=v)
    tau^2    ~ InverseGamma(shape=c, scale=d)
    sigma^2  ~ InverseGamma(shape=a, scale=b)
    theta[j] ~ Normal(mean=mu, variance=tau^2)
    y[n]     ~ Normal(mean=theta[g[n]], variance=sigma^2)
    m = 0
    v = 100
    a = 3
    b = 2
    c = 3
    d = 2
    """,
)
def hierarchical_normal(s: Any) -> Updates:
    member = KroneckerDelta(s.g, s.j)
    between, within = E(1 / s.tau2), E(1 / s.sigma2)
    group = 1 / (between + within * s.sum(member, s.n))
    overall = 1 / (1 / s.v + s.J * between)
    centre = overall * (s.m / s.v + between * s.sum(E(s.theta), s.j))
    residuals = s.sum(E((s.y - s.theta.base[s.g]) ** 2), s.n)
    spread = s.sum(E((s.theta - s.mu) ** 2), s.j)
    return Updates(
        {
            "theta": Normal(
                mean=group * (between * E(s.mu) + within * s.sum(member * s.y, s.n)), variance=group
            ),
            "mu": Normal(mean=centre, variance=overall),
            "sigma2": InverseGamma(shape=s.a + s.N / 2, scale=s.b + residuals / 2),
            "tau2": InverseGamma(shape=s.c + s.J / 2, scale=s.d + spread / 2),
        },
        {
            "mu": centre,
            "sigma2": (residuals + 2 * s.b) / (s.N + 2 * s.a + 2),
            "tau2": (spread + 2 * s.d) / (s.J + 2 * s.c + 2),
        },
    )


@entry(
    "eight-schools",
    "Group means with known errors and a half-Cauchy prior on their spread",
    """
    observed y
    mu       ~ Normal(mean=0, sd=5)
    tau      ~ HalfCauchy(scale=5)
    theta[j] ~ Normal(mean=mu, sd=tau)
    y[j]     ~ Normal(mean=theta[j], sd=s[j])
    """,
    (Method.GIBBS,),
)
def eight_schools(s: Any) -> Updates:
    shrinkage = s.s**2 / (s.s**2 + s.tau**2)
    overall = 1 / (Rational(1, 25) + s.J / s.tau**2)
    return Updates(
        {
            "theta": Normal(mean=s.y + shrinkage * (s.mu - s.y), variance=shrinkage * s.tau**2),
            "mu": Normal(mean=overall * s.sum(s.theta, s.j) / s.tau**2, variance=overall),
        }
    )


@entry(
    "poisson-gamma",
    "Poisson rates with a shared gamma prior",
    """
    observed x
    beta     ~ Gamma(shape=c, rate=d)
    theta[n] ~ Gamma(shape=alpha, rate=beta)
    x[n]     ~ Poisson(rate=theta[n]*t[n])
    alpha = 2
    c = 2
    d = 1
    """,
)
def poisson_gamma(s: Any) -> Updates:
    total = s.sum(E(s.theta), s.n)
    return Updates(
        {
            "theta": Gamma(shape=s.alpha + s.x, rate=E(s.beta) + s.t),
            "beta": Gamma(shape=s.c + s.N * s.alpha, rate=s.d + total),
        },
        {"beta": (s.N * s.alpha + s.c - 1) / (total + s.d)},
    )


@entry(
    "regression-precision",
    "Linear regression with unknown precisions of weights and noise",
    """
    alpha ~ Gamma(shape=a, rate=b)
    beta  ~ Gamma(shape=c, rate=d)
    w     ~ MultivariateNormal(mean=0, precision=alpha*I)
    y[n]  ~ Normal(mean=dot(w, x[n]), precision=beta)
    a = 2
    b = 1
    c = 2
    d = 1
    """,
    (Method.VARIATIONAL, Method.GIBBS, Method.EM),
)
def regression_precision(s: Any) -> Updates:
    gram, projection = s.sum(s.x * transpose(s.x), s.n), s.sum(s.y * s.x, s.n)
    covariance = inverse(E(s.alpha) * Identity(s.D) + E(s.beta) * gram)
    second = E(s.w * transpose(s.w))
    misfit = s.sum(s.y**2, s.n) - 2 * matmul(transpose(E(s.w)), projection) + trace(gram * second)
    return Updates(
        {
            "w": MultivariateNormal(
                mean=E(s.beta) * covariance * projection, covariance=covariance
            ),
            "alpha": Gamma(shape=s.a + s.D / 2, rate=s.b + trace(second) / 2),
            "beta": Gamma(shape=s.c + s.N / 2, rate=s.d + misfit / 2),
        },
        {
            "alpha": (s.D + 2 * s.a - 2) / (trace(second) + 2 * s.b),
            "beta": (s.N + 2 * s.c - 2) / (misfit + 2 * s.d),
        },
    )


@entry(
    "probabilistic-pca",
    "Probabilistic principal component analysis",
    """
    observed x
    tau     ~ Gamma(shape=a, rate=b)
    mu[d]   ~ Normal(mean=0, precision=beta)
    w[d]    ~ MultivariateNormal(mean=0, precision=alpha*I)
    z[n]    ~ MultivariateNormal(mean=0, covariance=I)
    x[n, d] ~ Normal(mean=dot(w[d], z[n]) + mu[d], precision=tau)
    M = 2
    a = 2
    b = 1
    alpha = 1
    beta = 0.1
    """,
    (Method.EM, Method.VARIATIONAL, Method.GIBBS),
)
def probabilistic_pca(s: Any) -> Updates:
    tau, unit, centred = E(s.tau), Identity(s.M), s.x - E(s.mu)
    loadings, scores = E(s.w * transpose(s.w)), E(s.z * transpose(s.z))
    of_z = inverse(unit + tau * s.sum(loadings, s.d))
    of_w = inverse(s.alpha * unit + tau * s.sum(scores, s.n))
    row = tau * of_w * s.sum(centred * E(s.z), s.n)
    signal = matmul(transpose(E(s.w)), E(s.z))
    offset = tau * s.sum(s.x - signal, s.n) / (s.beta + s.N * tau)
    square = E((s.x - s.mu) ** 2) - 2 * centred * signal + trace(loadings * scores)
    misfit = s.sum(square, s.n, s.d)
    return Updates(
        {
            "z": MultivariateNormal(
                mean=tau * of_z * s.sum(centred * E(s.w), s.d), covariance=of_z
            ),
            "w": MultivariateNormal(mean=row, covariance=of_w),
            "mu": Normal(mean=offset, precision=s.beta + s.N * tau),
            "tau": Gamma(shape=s.a + s.N * s.D / 2, rate=s.b + misfit / 2),
        },
        {"w": row, "mu": offset, "tau": (s.N * s.D + 2 * s.a - 2) / (misfit + 2 * s.b)},
    )


@entry(
    "linear-gaussian",
    "Linear Gaussian model",
    """
    observed y
    x ~ MultivariateNormal(mean=mu, precision=Lambda)
    y ~ MultivariateNormal(mean=A*x + b, precision=L)
    mu = 0
    Lambda = 1
    b = 0
    L = 1
    """,
    (Method.EXACT,),
)
def linear_gaussian(s: Any) -> Updates:
    """Bishop (2006), section 2.3.3."""
    covariance = inverse(s.Lambda + transpose(s.A) * s.L * s.A)
    mean = covariance * (transpose(s.A) * s.L * (s.y - s.b) + s.Lambda * s.mu)
    spread = inverse(s.L) + s.A * inverse(s.Lambda) * transpose(s.A)
    return Updates(
        {"x": MultivariateNormal(mean=mean, covariance=covariance)},
        log_evidence=MultivariateNormal(mean=s.A * s.mu + s.b, covariance=spread).log_density(s.y),
    )


@entry(
    "kalman-update",
    "The measurement update of a Kalman filter",
    """
    observed y
    x ~ MultivariateNormal(mean=m, covariance=P)
    y ~ MultivariateNormal(mean=H*x, covariance=R)
    m = 0
    P = 1
    R = 1
    """,
    (Method.EXACT,),
)
def kalman_update(s: Any) -> Updates:
    innovation = s.H * s.P * transpose(s.H) + s.R
    gain = s.P * transpose(s.H) * inverse(innovation)
    corrected = MultivariateNormal(
        mean=s.m + gain * (s.y - s.H * s.m), covariance=(Identity(s.M) - gain * s.H) * s.P
    )
    marginal = MultivariateNormal(mean=s.H * s.m, covariance=innovation)
    return Updates({"x": corrected}, log_evidence=marginal.log_density(s.y))
