"""Each hand-written density against scipy.stats, and each gradient against differences."""

import numpy as np
import pytest
from scipy import stats

from numerics.densities import DENSITIES

S = np.array([[2.0, 0.3, -0.4], [0.3, 1.1, 0.2], [-0.4, 0.2, 0.7]])
V = np.array([0.4, -1.0, 2.0])
P = np.array([0.2, 0.5, 0.3])
A = np.array([1.5, 0.8, 3.0])

CASES = {
    "Normal": ({"mean": 1.2, "precision": 0.25}, stats.norm(1.2, 2)),
    "LogNormal": ({"mean": 0.3, "precision": 4.0}, stats.lognorm(0.5, scale=np.exp(0.3))),
    "HalfNormal": ({"precision": 0.25}, stats.halfnorm(scale=2)),
    "StudentT": ({"df": 4.5, "location": -1.0, "precision": 0.25}, stats.t(4.5, -1, 2)),
    "Laplace": ({"location": 0.7, "rate": 4.0}, stats.laplace(0.7, 0.25)),
    "Cauchy": ({"location": 0.7, "scale": 2.5}, stats.cauchy(0.7, 2.5)),
    "HalfCauchy": ({"scale": 2.5}, stats.halfcauchy(scale=2.5)),
    "Gamma": ({"shape": 2.3, "rate": 4.0}, stats.gamma(2.3, scale=0.25)),
    "InverseGamma": ({"shape": 2.3, "scale": 4.0}, stats.invgamma(2.3, scale=4)),
    "Exponential": ({"rate": 4.0}, stats.expon(scale=0.25)),
    "Weibull": ({"shape": 1.7, "scale": 3.0}, stats.weibull_min(1.7, scale=3)),
    "Rayleigh": ({"scale": 3.0}, stats.rayleigh(scale=3)),
    "Lomax": ({"shape": 2.5, "scale": 3.0}, stats.lomax(2.5, scale=3)),
    "BetaPrime": ({"alpha": 2.5, "beta": 3.5, "scale": 2.0}, stats.betaprime(2.5, 3.5, scale=2)),
    "Beta": ({"alpha": 2.5, "beta": 1.4}, stats.beta(2.5, 1.4)),
    "Uniform": ({"lower": -1.0, "upper": 3.0}, stats.uniform(-1, 4)),
    "Pareto": ({"shape": 2.5, "scale": 3.0}, stats.pareto(2.5, scale=3)),
    "Power": ({"shape": 2.5, "upper": 3.0}, stats.powerlaw(2.5, scale=3)),
    "Bernoulli": ({"p": 0.3}, stats.bernoulli(0.3)),
    "Binomial": ({"trials": 7, "p": 0.3}, stats.binom(7, 0.3)),
    "Poisson": ({"rate": 3.3}, stats.poisson(3.3)),
    "Geometric": ({"p": 0.3}, stats.geom(0.3, loc=-1)),
    "NegativeBinomial": ({"successes": 2.5, "p": 0.3}, stats.nbinom(2.5, 0.3)),
    "BetaBinomial": ({"trials": 7, "alpha": 2.5, "beta": 1.4}, stats.betabinom(7, 2.5, 1.4)),
    "BetaGeometric": ({"alpha": 3.5, "beta": 1.4}, stats.betanbinom(1, 3.5, 1.4)),
    "BetaNegativeBinomial": (
        {"successes": 3.0, "alpha": 3.5, "beta": 1.4},
        stats.betanbinom(3, 3.5, 1.4),
    ),
    "Categorical": ({"p": P}, stats.rv_discrete(values=([1, 2, 3], P))),
    "Dirichlet": ({"alpha": A}, stats.dirichlet(A)),
    "Multinomial": ({"trials": 6, "p": P}, stats.multinomial(6, P)),
    "DirichletMultinomial": ({"trials": 6, "alpha": A}, stats.dirichlet_multinomial(A, 6)),
    "MultivariateNormal": (
        {"mean": V, "precision": S},
        stats.multivariate_normal(V, np.linalg.inv(S)),
    ),
    "MultivariateStudentT": (
        {"location": V, "precision": S, "df": 5.5},
        stats.multivariate_t(V, np.linalg.inv(S), 5.5),
    ),
    "Wishart": ({"df": 4.5, "scale": S}, stats.wishart(4.5, S)),
    "InverseWishart": ({"df": 8.5, "scale": S}, stats.invwishart(8.5, S)),
}
every_family = pytest.mark.parametrize("name", DENSITIES)


def build(name, **changes):
    parameters = {**CASES[name][0], **changes}
    return DENSITIES[name](**{key: np.array(value, float) for key, value in parameters.items()})


def draws(name, count):
    return build(name).draw(np.random.default_rng(0), (count,))


def scipy_log_pdf(name, x):
    reference = CASES[name][1]
    return (reference.logpmf if DENSITIES[name].discrete else reference.logpdf)(x)


@every_family
def test_the_log_density_is_scipys(name):
    x = draws(name, 20)
    expected = [scipy_log_pdf(name, each) for each in x]
    np.testing.assert_allclose(build(name).log_pdf(x), expected, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("name", [name for name in DENSITIES if "x" not in DENSITIES[name].ranks])
def test_the_support_is_scipys(name):
    x = np.array([-7.5, -2.0, -0.5, 0.5, 2.0, 2.5, 4.0, 8.0, 9.5])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(build(name).log_pdf(x), scipy_log_pdf(name, x), rtol=1e-11)


@every_family
def test_every_derivative_matches_differences(name):
    density, x, rng = build(name), draws(name, 5), np.random.default_rng(1)
    wanted = [key for key in density.parameters() if key != "trials"]
    for key in wanted if density.discrete else [*wanted, "x"]:
        value, rank = x if key == "x" else getattr(density, key), density.ranks.get(key, 0)
        direction = rng.normal(size=value.shape[value.ndim - rank :])
        direction = direction + direction.T

        def moved(step, key=key, value=value, direction=direction):
            if key == "x":
                return density.formula(value + step * direction)
            return build(name, **{key: value + step * direction}).formula(x)

        slope = (density.derivative(key, x) * direction).sum(axis=tuple(range(-rank, 0)))
        expected = (moved(1e-7) - moved(-1e-7)) / 2e-7
        np.testing.assert_allclose(np.broadcast_to(slope, 5), expected, rtol=1e-4, atol=1e-6)


@every_family
def test_draws_are_distributed_as_scipys(name):
    rng, reference = np.random.default_rng(2), CASES[name][1]
    if name == "DirichletMultinomial":
        theirs = rng.multinomial(6, rng.dirichlet(A, 4000))
    else:
        theirs = reference.rvs(size=4000, random_state=rng)
    for ours, other in zip(
        *(x.reshape(4000, -1).T for x in (draws(name, 4000), theirs)), strict=True
    ):
        assert stats.ks_2samp(ours, other, method="asymp").pvalue > 1e-4


def test_a_parameter_out_of_range_has_no_density():
    with np.errstate(all="ignore"):
        assert build("Bernoulli", p=1.5).log_pdf(np.array(1.0)) == -np.inf
        assert build("Gamma", shape=-0.5).log_pdf(np.array(1.0)) == -np.inf
