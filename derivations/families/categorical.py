"""Families over a symbolic number of categories. A sequence stands as its k-th component."""

from __future__ import annotations

from sympy import Expr, KroneckerDelta, exp, log, loggamma

from derivations.families.continuous import digamma
from derivations.families.discrete import TRIALS
from derivations.families.domains import COMPONENT, Domain, over_components
from derivations.families.family import Family, parameter

P = parameter("p", "q", Domain.SIMPLEX)
ALPHA = parameter("alpha", r"\alpha", Domain.POSITIVES)


def _log_beta(alpha: Expr, size: Expr) -> Expr:
    return over_components(loggamma(alpha), size) - loggamma(over_components(alpha, size))


def _log_arrangements(trials: Expr, x: Expr, size: Expr) -> Expr:
    return loggamma(trials + 1) - over_components(loggamma(x + 1), size)


Categorical = Family(
    "Categorical",
    "Cat",
    Domain.COUNT,
    (P,),
    lambda x, p: over_components(KroneckerDelta(x, COMPONENT) * log(p.p), p.size),
    limits=lambda p: {"lower": 1, "upper": p.size},
    from_coefficient=lambda logit, size: exp(logit) / over_components(exp(logit), size),
    moments=lambda x, p: {KroneckerDelta(x, COMPONENT): p.p},
)

Multinomial = Family(
    "Multinomial",
    "Mult",
    Domain.COUNTS,
    (TRIALS, P),
    lambda x, p: _log_arrangements(p.trials, x, p.size) + over_components(x * log(p.p), p.size),
    limits=lambda p: {"total": p.trials},
)

Dirichlet = Family(
    "Dirichlet",
    "Dir",
    Domain.SIMPLEX,
    (ALPHA,),
    lambda x, p: over_components((p.alpha - 1) * log(x), p.size) - _log_beta(p.alpha, p.size),
    moments=lambda x, p: {log(x): digamma(p.alpha) - digamma(over_components(p.alpha, p.size))},
    mode=lambda p: (p.alpha - 1) / (over_components(p.alpha, p.size) - p.size),
)

DirichletMultinomial = Family(
    "DirichletMultinomial",
    "DirMult",
    Domain.COUNTS,
    (TRIALS, ALPHA),
    lambda x, p: (
        _log_arrangements(p.trials, x, p.size)
        + _log_beta(p.alpha + x, p.size)
        - _log_beta(p.alpha, p.size)
    ),
    limits=lambda p: {"total": p.trials},
)
