"""Models in which each observation belongs to one of K components."""

from __future__ import annotations

from typing import Any

from sympy import Expr, KroneckerDelta, log, loggamma, pi

from derivations.families import Beta, Dirichlet, Gamma, MultivariateNormal, Normal, Wishart
from derivations.kernel.matrices import determinant, inverse, matmul, trace, transpose
from derivations.kernel.nodes import Expectation as E
from derivations.models.catalogue.scheme_entry import Updates, entry


def _responsibility(s: Any) -> Expr:
    return E(KroneckerDelta(s.z, s.k))


def _weights(s: Any) -> Any:
    return Dirichlet(alpha=s.alpha + s.sum(_responsibility(s), s.n), size=s.K)


def _share(counts: Expr, s: Any, index: Expr, size: Expr) -> Expr:
    """The mode of a Dirichlet distribution with these parameters."""
    return (counts - 1) / (s.sum(counts, index) - size)


def _weight_estimate(s: Any) -> Expr:
    return _share(s.alpha + s.sum(_responsibility(s), s.n), s, s.k, s.K)


@entry(
    "poisson-mixture",
    "Mixture of Poisson distributions",
    """
    observed x
    w       ~ Dirichlet(alpha=alpha)
    rate[k] ~ Gamma(shape=a, rate=b)
    z[n]    ~ Categorical(p=w)
    x[n]    ~ Poisson(rate=rate[z[n]])
    K = 2
    alpha = 2
    a = 2
    b = 0.2
    """,
)
def poisson_mixture(s: Any) -> Updates:
    r = _responsibility(s)
    count, total = s.sum(r, s.n), s.sum(r * s.x, s.n)
    return Updates(
        {
            "z": E(log(s.w)) + s.x * E(log(s.rate)) - E(s.rate) - loggamma(s.x + 1),
            "rate": Gamma(shape=s.a + total, rate=s.b + count),
            "w": _weights(s),
        },
        {"rate": (total + s.a - 1) / (count + s.b), "w": _weight_estimate(s)},
    )


@entry(
    "bernoulli-mixture",
    "Mixture of Bernoulli distributions",
    """
    observed x
    w           ~ Dirichlet(alpha=alpha)
    theta[k, d] ~ Beta(alpha=a, beta=b)
    z[n]        ~ Categorical(p=w)
    x[n, d]     ~ Bernoulli(p=theta[z[n], d])
    K = 2
    alpha = 2
    a = 2
    b = 2
    """,
)
def bernoulli_mixture(s: Any) -> Updates:
    r = _responsibility(s)
    count, ones = s.sum(r, s.n), s.sum(r * s.x, s.n)
    fit = s.x * E(log(s.theta)) + (1 - s.x) * E(log(1 - s.theta))
    return Updates(
        {
            "z": E(log(s.w)) + s.sum(fit, s.d),
            "theta": Beta(alpha=s.a + ones, beta=s.b + count - ones),
            "w": _weights(s),
        },
        {"theta": (ones + s.a - 1) / (count + s.a + s.b - 2), "w": _weight_estimate(s)},
    )


@entry(
    "gaussian-mixture",
    "Mixture of Gaussians",
    """
    observed x
    w      ~ Dirichlet(alpha=alpha)
    tau[k] ~ Gamma(shape=a, rate=b)
    mu[k]  ~ Normal(mean=m, precision=beta*tau[k])
    z[n]   ~ Categorical(p=w)
    x[n]   ~ Normal(mean=mu[z[n]], precision=tau[z[n]])
    K = 2
    alpha = 2
    a = 2
    b = 1
    m = 0
    beta = 0.1
    """,
)
def gaussian_mixture(s: Any) -> Updates:
    r = _responsibility(s)
    count = s.sum(r, s.n)
    centre = (s.beta * s.m + s.sum(r * s.x, s.n)) / (s.beta + count)
    square = s.x**2 - 2 * s.x * E(s.mu) + E(s.mu**2)
    scatter = s.sum(r * square, s.n) + s.beta * E((s.mu - s.m) ** 2)
    return Updates(
        {
            "z": E(log(s.w)) + (E(log(s.tau)) - log(2 * pi) - E(s.tau) * square) / 2,
            "mu": Normal(mean=centre, precision=(s.beta + count) * E(s.tau)),
            "tau": Gamma(shape=s.a + (count + 1) / 2, rate=s.b + scatter / 2),
            "w": _weights(s),
        },
        {
            "mu": centre,
            "tau": (count + 2 * s.a - 1) / (scatter + 2 * s.b),
            "w": _weight_estimate(s),
        },
    )


@entry(
    "multivariate-mixture",
    "Mixture of multivariate Gaussians",
    """
    observed x
    w         ~ Dirichlet(alpha=alpha)
    Lambda[k] ~ Wishart(df=nu, scale=W)
    mu[k]     ~ MultivariateNormal(mean=m, precision=beta*Lambda[k])
    z[n]      ~ Categorical(p=w)
    x[n]      ~ MultivariateNormal(mean=mu[z[n]], precision=Lambda[z[n]])
    K = 2
    alpha = 2
    nu = dimension + 2
    W = 1
    m = 0
    beta = 0.1
    """,
)
def multivariate_mixture(s: Any) -> Updates:
    def outer(point: Expr) -> Expr:
        return E(matmul(point - s.mu, transpose(point - s.mu)))

    r = _responsibility(s)
    count = s.sum(r, s.n)
    centre = (s.beta * s.m + s.sum(r * s.x, s.n)) / (s.beta + count)
    scale = inverse(inverse(s.W) + s.beta * outer(s.m) + s.sum(r * outer(s.x), s.n))
    distance = trace(E(s.Lambda) * outer(s.x))
    return Updates(
        {
            "z": E(log(s.w)) + (E(log(determinant(s.Lambda))) - s.D * log(2 * pi) - distance) / 2,
            "mu": MultivariateNormal(mean=centre, precision=(s.beta + count) * E(s.Lambda)),
            "Lambda": Wishart(df=s.nu + count + 1, scale=scale),
            "w": _weights(s),
        },
        {"mu": centre, "Lambda": (s.nu + count - s.D) * scale, "w": _weight_estimate(s)},
    )


@entry(
    "lda",
    "Latent Dirichlet allocation",
    """
    observed w
    theta[d] ~ Dirichlet(alpha=alpha)
    phi[k]   ~ Dirichlet(alpha=beta)
    z[n]     ~ Categorical(p=theta[doc[n]])
    w[n]     ~ Categorical(p=phi[z[n]])
    K = 2
    alpha = 1.5
    beta = 1.5
    """,
)
def lda(s: Any) -> Updates:
    r = _responsibility(s)
    topics = s.alpha + s.sum(KroneckerDelta(s.doc, s.d) * r, s.n)
    words = s.beta + s.sum(KroneckerDelta(s.w, s.v) * r, s.n)
    return Updates(
        {
            "z": E(log(s.theta.base[s.doc, s.k])) + E(log(s.phi.base[s.k, s.w])),
            "theta": Dirichlet(alpha=topics, size=s.K),
            "phi": Dirichlet(alpha=words, size=s.V),
        },
        {"theta": _share(topics, s, s.k, s.K), "phi": _share(words, s, s.v, s.V)},
    )
