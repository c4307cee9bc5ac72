"""Families of one real number."""

from __future__ import annotations

from sympy import Abs, Expr, exp, log, loggamma, pi, polygamma

from derivations.families.domains import Domain
from derivations.families.family import Family, Spelling, parameter, reciprocal

REAL, POSITIVE = Domain.REAL, Domain.POSITIVE

MEAN = parameter("mean", r"\mu", REAL)
LOCATION = parameter("location", r"\mu", REAL, Spelling("mean", r"\mu"))
VARIANCE = parameter(
    "variance",
    "v",
    POSITIVE,
    Spelling("precision", r"\lambda", reciprocal),
    Spelling("sd", r"\sigma", lambda sd: sd**2),
)
SHAPE = parameter("shape", "a", POSITIVE)
SCALE = parameter("scale", "b", POSITIVE)
RATE = parameter("rate", "b", POSITIVE, Spelling("scale", "s", reciprocal))
ALPHA = parameter("alpha", r"\alpha", POSITIVE)
BETA = parameter("beta", r"\beta", POSITIVE)
DF = parameter("df", r"\nu", POSITIVE)
_WIDTH = parameter("scale", "s", POSITIVE)


def log_beta(a: Expr, b: Expr) -> Expr:
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def digamma(value: Expr) -> Expr:
    return polygamma(0, value, evaluate=False)


def _log_normal(x: Expr, mean: Expr | int, variance: Expr) -> Expr:
    return -log(2 * pi) / 2 - log(variance) / 2 - (x - mean) ** 2 / variance / 2


def _log_cauchy(offset: Expr, scale: Expr) -> Expr:
    return -log(pi) - log(scale) - log(1 + offset**2 / scale**2)


Normal = Family(
    "Normal",
    r"\mathcal{N}",
    REAL,
    (MEAN, VARIANCE),
    lambda x, p: _log_normal(x, p.mean, p.variance),
    mean=lambda p: p.mean,
    variance=lambda p: p.variance,
    mode=lambda p: p.mean,
)

HalfNormal = Family(
    "HalfNormal",
    "HalfNormal",
    POSITIVE,
    (VARIANCE,),
    lambda x, p: log(2) + _log_normal(x, 0, p.variance),
)

LogNormal = Family(
    "LogNormal",
    "LogNormal",
    POSITIVE,
    (MEAN, VARIANCE),
    lambda x, p: _log_normal(log(x), p.mean, p.variance) - log(x),
    moments=lambda x, p: {log(x): p.mean, log(x) ** 2: p.mean**2 + p.variance},
    mode=lambda p: exp(p.mean - p.variance),
)

StudentT = Family(
    "StudentT",
    "St",
    REAL,
    (
        LOCATION,
        parameter("precision", r"\lambda", POSITIVE, Spelling("scale", "s", lambda s: s**-2)),
        DF,
    ),
    lambda x, p: (
        loggamma((p.df + 1) / 2)
        - loggamma(p.df / 2)
        + log(p.precision / (pi * p.df)) / 2
        - (p.df + 1) / 2 * log(1 + p.precision / p.df * (x - p.location) ** 2)
    ),
)

Cauchy = Family(
    "Cauchy",
    "Cauchy",
    REAL,
    (parameter("location", r"\mu", REAL), _WIDTH),
    lambda x, p: _log_cauchy(x - p.location, p.scale),
)

HalfCauchy = Family(
    "HalfCauchy",
    "HalfCauchy",
    POSITIVE,
    (_WIDTH,),
    lambda x, p: log(2) + _log_cauchy(x, p.scale),
)

Laplace = Family(
    "Laplace",
    "Laplace",
    REAL,
    (LOCATION, parameter("scale", "b", POSITIVE, Spelling("rate", "r", reciprocal))),
    lambda x, p: -log(2 * p.scale) - Abs(x - p.location) / p.scale,
    mean=lambda p: p.location,
    variance=lambda p: 2 * p.scale**2,
)

Exponential = Family(
    "Exponential",
    "Exponential",
    POSITIVE,
    (RATE,),
    lambda x, p: log(p.rate) - p.rate * x,
    mean=lambda p: 1 / p.rate,
    variance=lambda p: p.rate**-2,
)

Gamma = Family(
    "Gamma",
    "Gam",
    POSITIVE,
    (SHAPE, RATE),
    lambda x, p: p.shape * log(p.rate) - loggamma(p.shape) + (p.shape - 1) * log(x) - p.rate * x,
    mean=lambda p: p.shape / p.rate,
    variance=lambda p: p.shape / p.rate**2,
    moments=lambda x, p: {log(x): digamma(p.shape) - log(p.rate)},
    mode=lambda p: (p.shape - 1) / p.rate,
)

InverseGamma = Family(
    "InverseGamma",
    "InvGam",
    POSITIVE,
    (SHAPE, SCALE),
    lambda x, p: p.shape * log(p.scale) - loggamma(p.shape) - (p.shape + 1) * log(x) - p.scale / x,
    moments=lambda x, p: {1 / x: p.shape / p.scale, log(x): log(p.scale) - digamma(p.shape)},
    mode=lambda p: p.scale / (p.shape + 1),
)

Rayleigh = Family(
    "Rayleigh",
    "Rayleigh",
    POSITIVE,
    (parameter("scale", r"\sigma", POSITIVE),),
    lambda x, p: log(x) - 2 * log(p.scale) - x**2 / p.scale**2 / 2,
)

Weibull = Family(
    "Weibull",
    "Weibull",
    POSITIVE,
    (SHAPE, SCALE),
    lambda x, p: (
        log(p.shape)
        - p.shape * log(p.scale)
        + (p.shape - 1) * log(x)
        - x**p.shape / p.scale**p.shape
    ),
)

Pareto = Family(
    "Pareto",
    "Pareto",
    POSITIVE,
    (SHAPE, SCALE),
    lambda x, p: log(p.shape) + p.shape * log(p.scale) - (p.shape + 1) * log(x),
    limits=lambda p: {"lower": p.scale},
)

Lomax = Family(
    "Lomax",
    "Lomax",
    POSITIVE,
    (SHAPE, SCALE),
    lambda x, p: log(p.shape) - log(p.scale) - (p.shape + 1) * log(1 + x / p.scale),
)

BetaPrime = Family(
    "BetaPrime",
    "BetaPrime",
    POSITIVE,
    (ALPHA, BETA, parameter("scale", "s", POSITIVE)),
    lambda x, p: (
        (p.alpha - 1) * log(x)
        - (p.alpha + p.beta) * log(1 + x / p.scale)
        - p.alpha * log(p.scale)
        - log_beta(p.alpha, p.beta)
    ),
)

Beta = Family(
    "Beta",
    "Beta",
    Domain.UNIT,
    (ALPHA, BETA),
    lambda x, p: (p.alpha - 1) * log(x) + (p.beta - 1) * log(1 - x) - log_beta(p.alpha, p.beta),
    mean=lambda p: p.alpha / (p.alpha + p.beta),
    moments=lambda x, p: {
        log(x): digamma(p.alpha) - digamma(p.alpha + p.beta),
        log(1 - x): digamma(p.beta) - digamma(p.alpha + p.beta),
    },
    mode=lambda p: (p.alpha - 1) / (p.alpha + p.beta - 2),
)

Uniform = Family(
    "Uniform",
    "Uniform",
    REAL,
    (parameter("lower", "l", REAL), parameter("upper", "u", REAL)),
    lambda x, p: -log(p.upper - p.lower),
    limits=lambda p: {"lower": p.lower, "upper": p.upper},
    requires=lambda p: [p.upper > p.lower],
)

Power = Family(
    "Power",
    "Power",
    POSITIVE,
    (SHAPE, parameter("upper", "u", POSITIVE)),
    lambda x, p: log(p.shape) - p.shape * log(p.upper) + (p.shape - 1) * log(x),
    limits=lambda p: {"upper": p.upper},
)
