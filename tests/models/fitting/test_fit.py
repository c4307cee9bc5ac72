"""Fitting in Python."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from derivations import InputError, fit
from derivations.models.bayes import parse_model
from derivations.models.catalogue import CATALOGUE
from derivations.models.crosscheck.scenarios import scenario
from derivations.models.fitting.fit import new_covariates, sample_posterior, solve, sound_derivation
from derivations.models.fitting.formula import Formula
from numerics import summarize
from numerics.densities.base import COUNT, REAL, Range

DATA = np.loadtxt(Path(__file__).parents[3] / "docs" / "examples" / "data.csv", skiprows=1)


def test_the_figures_of_the_study_note():
    result = fit("normal-gamma", DATA)
    mu, precision = result.posterior["mu"], result.posterior["lambda"]
    assert (mu.dist.name, precision.dist.name) == ("t", "gamma")
    assert (mu.mean(), mu.std()) == pytest.approx((5.342147, 0.541372), abs=5e-7)
    assert (precision.mean(), precision.std()) == pytest.approx((0.03445777, 0.00482505), abs=5e-9)
    assert result.parameters["b_hat"] == pytest.approx(1480.072620, abs=5e-7)
    assert result.log_evidence == pytest.approx(-318.015815, abs=5e-7)


def test_data_far_from_zero_lose_no_digits():
    near, far = fit("normal-gamma", DATA), fit("normal-gamma", DATA + 1e9, {"m": 1e9})
    assert far.posterior["lambda"].mean() == pytest.approx(near.posterior["lambda"].mean(), 1e-7)
    assert far.log_evidence == pytest.approx(near.log_evidence, abs=1e-5)


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_scipy_distribution_has_the_derived_density(name):
    model, rng = CATALOGUE[name].model, np.random.default_rng(0)
    problem = scenario(model, rng, size=9, dimension=3 if model.dimension else 1)
    solution = solve(sound_derivation(model), problem, new_covariates(problem, {}))
    assert solution.posterior and solution.predictive
    for key, marginal in {**solution.posterior, **solution.predictive}.items():
        frozen, estimate = marginal.frozen(), marginal.estimate()
        x = problem.data[key][-1] if key in problem.data else estimate.mean
        log_pdf = frozen.logpmf if marginal.result.variable.domain.discrete else frozen.logpdf
        assert log_pdf(x) == pytest.approx(marginal.exact.log_pdf(marginal.result, x[None])[0])
        if not x.ndim:
            assert estimate.quantiles[[0, -1]] == pytest.approx(frozen.interval(0.95), rel=1e-9)
            assert estimate.sd == pytest.approx(frozen.std(), nan_ok=True)


def test_a_predictive_is_made_at_the_covariates_asked_for():
    data, constants = {"y": [2, 4], "z": [1, 2]}, {"m": 0, "alpha": 5, "tau": 1}
    assert fit("slope", data, constants).predictive["y"].mean() == pytest.approx(2)
    assert fit("slope", data, constants, at={"z": 7}).predictive["y"].mean() == pytest.approx(7)


def test_the_sampler_predicts_at_the_same_row_as_the_closed_form():
    model = parse_model(
        "w ~ Normal(mean=0, sd=1)\nx[n] ~ Normal(mean=0, sd=1)\ny[n] ~ Normal(mean=w*x[n], sd=1)"
    )
    data, at = {"x": [1, 2], "y": [2, 4]}, {"x": 3}
    sampled = summarize(sample_posterior(model, data, at=at, draws=100).predictive["y"])
    assert fit(model, data, at=at).predictive["y"].mean() == pytest.approx(5)
    assert sampled.mean == pytest.approx(5, abs=4 * sampled.mcse)


def test_divergences_bring_smaller_steps():
    model = parse_model("t ~ Normal(mean=0, sd=2)\nx[n] ~ Normal(mean=t^2, sd=0.3)")
    samples = sample_posterior(model, [0.0] * 30, draws=200)
    assert samples.chains.acceptance > 0.97
    assert samples.chains.divergences < 13


def test_the_sampler_does_not_start_down_a_funnel():
    model = parse_model(
        "s ~ HalfNormal(sd=1)\na ~ Normal(mean=0, sd=s)\nb ~ Normal(mean=0, sd=s)\n"
        "y[n] ~ Normal(mean=a + b*z[n], sd=1)"
    )
    z = np.linspace(-2, 2, 30)
    samples = sample_posterior(model, {"y": 2 + z, "z": z}, draws=50)
    assert samples.posterior["a"].mean() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("data", "constants", "message"),
    [
        ([1, np.nan], {}, "index 1: x must be"),
        (np.ma.masked_array([1.0, 2], [0, 1]), {}, "index 1: x must be"),
        (["a"], {}, "x must be real numbers"),
        ([1j], {}, "complex"),
        ([[1, 2], [3, 4]], {}, "shape"),
        ({"y": [1]}, {}, "the data lack x; they have y"),
        ([1], {"a": -1}, "a must be positive"),
        ([1], {"alpha": 1}, "The constants are a, b, m, beta"),
        ([1e200, -1e200], {}, "not finite"),
    ],
)
def test_bad_arguments_name_the_cause(data, constants, message):
    with pytest.raises(InputError, match=message):
        fit("normal-gamma", data, constants)


@pytest.mark.parametrize(
    ("known", "support"),
    [
        (stats.t(5, 1e6, 1e-2), REAL),
        (stats.gamma(0.7, scale=1e-5), Range(0.0)),
        (stats.beta(3, 40), Range(0.0, 1.0)),
        (stats.poisson(3), COUNT),
        (stats.nbinom(4, 1e-7), COUNT),
        (stats.binom(10**8, 0.9), Range(0.0, 1e8, closed=True, whole=True)),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", ""),
)
def test_a_formula_alone_gives_moments_and_quantiles(known, support):
    formula = Formula(known.logpmf if support.whole else known.logpdf, support)
    levels, within = [0.025, 0.5, 0.975], 1e-3 * known.std()
    assert formula.mean() == pytest.approx(known.mean(), rel=1e-6)
    assert formula.std() == pytest.approx(known.std(), rel=1e-3)
    assert formula.ppf(levels) == pytest.approx(known.ppf(levels), abs=within, rel=0)
    assert formula.cdf(known.median()) == pytest.approx(known.cdf(known.median()), abs=1e-5)


def test_a_moment_that_does_not_exist_is_not_made_up():
    assert np.isnan(Formula(stats.cauchy.logpdf, REAL).mean())
    assert np.isnan(Formula(stats.zipf(2.5).logpmf, COUNT).var())
