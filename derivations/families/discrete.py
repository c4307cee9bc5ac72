"""Families of one count."""

from __future__ import annotations

from sympy import Expr, exp, log, loggamma

from derivations.families.continuous import ALPHA, BETA, log_beta
from derivations.families.domains import Domain
from derivations.families.family import Family, parameter

COUNT = Domain.COUNT

P = parameter("p", "q", Domain.UNIT)
TRIALS = parameter("trials", "M", COUNT)
SUCCESSES = parameter("successes", "r", Domain.POSITIVE)


def _log_choices(trials: Expr, x: Expr) -> Expr:
    return loggamma(trials + 1) - loggamma(x + 1) - loggamma(trials - x + 1)


def _log_orderings(successes: Expr, failures: Expr) -> Expr:
    return loggamma(failures + successes) - loggamma(failures + 1) - loggamma(successes)


Bernoulli = Family(
    "Bernoulli",
    "Bern",
    COUNT,
    (P,),
    lambda x, p: x * log(p.p) + (1 - x) * log(1 - p.p),
    limits=lambda p: {"upper": 1},
    from_coefficient=lambda log_odds, size: 1 / (1 + exp(-log_odds)),
    mean=lambda p: p.p,
    variance=lambda p: p.p * (1 - p.p),
)

Binomial = Family(
    "Binomial",
    "Bin",
    COUNT,
    (TRIALS, P),
    lambda x, p: _log_choices(p.trials, x) + x * log(p.p) + (p.trials - x) * log(1 - p.p),
    limits=lambda p: {"upper": p.trials},
    mean=lambda p: p.trials * p.p,
    variance=lambda p: p.trials * p.p * (1 - p.p),
)

Poisson = Family(
    "Poisson",
    "Poi",
    COUNT,
    (parameter("rate", r"\lambda", Domain.POSITIVE),),
    lambda x, p: x * log(p.rate) - p.rate - loggamma(x + 1),
    mean=lambda p: p.rate,
    variance=lambda p: p.rate,
)

# These four count the failures, so each starts at 0.
Geometric = Family(
    "Geometric",
    "Geom",
    COUNT,
    (P,),
    lambda x, p: log(p.p) + x * log(1 - p.p),
    mean=lambda p: (1 - p.p) / p.p,
)

NegativeBinomial = Family(
    "NegativeBinomial",
    "NB",
    COUNT,
    (SUCCESSES, P),
    lambda x, p: _log_orderings(p.successes, x) + p.successes * log(p.p) + x * log(1 - p.p),
    mean=lambda p: p.successes * (1 - p.p) / p.p,
)

BetaGeometric = Family(
    "BetaGeometric",
    "BetaGeom",
    COUNT,
    (ALPHA, BETA),
    lambda x, p: log_beta(p.alpha + 1, p.beta + x) - log_beta(p.alpha, p.beta),
)

BetaNegativeBinomial = Family(
    "BetaNegativeBinomial",
    "BetaNB",
    COUNT,
    (SUCCESSES, ALPHA, BETA),
    lambda x, p: (
        _log_orderings(p.successes, x)
        + log_beta(p.alpha + p.successes, p.beta + x)
        - log_beta(p.alpha, p.beta)
    ),
)

BetaBinomial = Family(
    "BetaBinomial",
    "BetaBin",
    COUNT,
    (TRIALS, ALPHA, BETA),
    lambda x, p: (
        _log_choices(p.trials, x)
        + log_beta(p.alpha + x, p.beta + p.trials - x)
        - log_beta(p.alpha, p.beta)
    ),
    limits=lambda p: {"upper": p.trials},
)
