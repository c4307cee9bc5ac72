"""Families of distributions, one declaration each. Parameters are always named."""

from derivations.families.categorical import (
    Categorical,
    Dirichlet,
    DirichletMultinomial,
    Multinomial,
)
from derivations.families.continuous import (
    Beta,
    BetaPrime,
    Cauchy,
    Exponential,
    Gamma,
    HalfCauchy,
    HalfNormal,
    InverseGamma,
    Laplace,
    LogNormal,
    Lomax,
    Normal,
    Pareto,
    Power,
    Rayleigh,
    StudentT,
    Uniform,
    Weibull,
)
from derivations.families.discrete import (
    Bernoulli,
    BetaBinomial,
    BetaGeometric,
    BetaNegativeBinomial,
    Binomial,
    Geometric,
    NegativeBinomial,
    Poisson,
)
from derivations.families.family import Distribution, Family
from derivations.families.joint import NormalGamma
from derivations.families.multivariate import (
    InverseWishart,
    MultivariateNormal,
    MultivariateStudentT,
    Wishart,
)

__all__ = [
    "FAMILIES",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaGeometric",
    "BetaNegativeBinomial",
    "BetaPrime",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "Exponential",
    "Family",
    "Gamma",
    "Geometric",
    "HalfCauchy",
    "HalfNormal",
    "InverseGamma",
    "InverseWishart",
    "Laplace",
    "LogNormal",
    "Lomax",
    "Multinomial",
    "MultivariateNormal",
    "MultivariateStudentT",
    "NegativeBinomial",
    "Normal",
    "NormalGamma",
    "Pareto",
    "Poisson",
    "Power",
    "Rayleigh",
    "StudentT",
    "Uniform",
    "Weibull",
    "Wishart",
]

FAMILIES: dict[str, Family] = {
    name: value for name, value in sorted(globals().items()) if isinstance(value, Family)
}
