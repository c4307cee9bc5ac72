"""Closed forms against the numerics, over hyperparameters, data and whole models."""

from functools import cache

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from derivations.models.bayes import derive, parse_model
from derivations.models.catalogue import load_model
from derivations.models.crosscheck.by_hmc import check_by_hmc
from derivations.models.crosscheck.by_quadrature import compare, judge
from derivations.models.crosscheck.scenarios import held_out, scenario
from derivations.models.fitting.inputs import pose
from derivations.testing import cases
from derivations.testing.strategies import as_floats, as_problem

gaussian = pytest.mark.parametrize("name", ["gaussian-mean", "gaussian-precision", "normal-gamma"])


@cache
def derived(name):
    return derive(load_model(name))


def quadrature(derivation, problem, row, **options):
    return judge(compare(derivation, problem, row, np.random.default_rng(0), **options))


@gaussian
@given(data=st.data())
def test_quadrature_agrees_on_any_input(name, data):
    derivation = derived(name)
    case = data.draw(cases(derivation.model, max_offset=100))
    problem = as_problem(derivation.model, case)
    outcome = quadrature(derivation, problem, as_floats(case.new))
    # A density of e^(−10⁸), or a peak a few floats wide, is past what doubles can check.
    assume(outcome.status != "inconclusive")
    assert outcome.status == "pass", outcome.reason


@gaussian
@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("x", [[], [2.0], [2.0] * 7, [-3.0, 0.5, 4.0]], ids=str)
def test_quadrature_is_conclusive_at_the_extremes(name, scale, x):
    derivation = derived(name)
    powers = {"m": 1, "mu": 1, "lambda": -2, "lambda_mu": -2, "b": 2, "a": 0, "beta": 0}
    constants = {v.name: 0.7 * scale ** powers[v.name] for v in derivation.model.constants}
    problem = pose(derivation.model, scale * np.array(x), constants)
    outcome = quadrature(derivation, problem, {"x": np.array(scale)})
    assert outcome.status == "pass", outcome.reason


@gaussian
@settings(max_examples=settings().max_examples // 6, phases=[Phase.generate])
@given(data=st.data())
def test_hmc_agrees_on_any_input(name, data):
    derivation = derived(name)
    case = data.draw(cases(derivation.model, max_offset=100))
    problem, rng = as_problem(derivation.model, case), np.random.default_rng(0)
    outcome = check_by_hmc(derivation, problem, as_floats(case.new), rng, draws=300)
    assume(outcome.status != "inconclusive")
    assert outcome.status == "pass", outcome.reason


# Each is a prior for t, and likelihoods in an expression {} of t that keeps them conjugate.
LINEAR = (
    ["Normal(mean=m, variance=v0)", "Normal(mean=1 - m, sd=s0)", "Normal(mean=2, precision=3*p0)"],
    ["t", "3 - 2*t", "c*t + d", "t/4 - d", "t*z[n]", "z[n] - c*t"],
    ["Normal(mean={}, sd=s)", "Normal(mean={}, precision=2*p)", "LogNormal(mean={}, variance=v)"],
)
RATES = [
    "Poisson(rate={})",
    "Exponential(rate={})",
    "Gamma(shape=k, rate={})",
    "Normal(mean=d, precision={})",
    "LogNormal(mean=1, precision={})",
    "Laplace(location=d, rate={})",
    "InverseGamma(shape=k, scale={})",
    "Pareto(shape={}, scale=2)",
]
SCALES = [
    "Exponential(scale={})",
    "Gamma(shape=3, scale={})",
    "Normal(mean=-d, variance={})",
    "Laplace(location=0, scale={})",
    "Rayleigh(scale=sqrt({}))",
    "Normal(mean=z[n], sd=sqrt({}))",
]
GAMMAS = ["Gamma(shape=a, rate=b)", "Gamma(shape=a/2 + 1, scale=2*b)", "Exponential(scale=b)"]
INVERSE_GAMMAS = ["InverseGamma(shape=a, scale=b)", "InverseGamma(shape=a/2, scale=a*b/2)"]
MULTIPLES, RECIPROCALS = ["t", "c*t", "t/3", "t*u[n]"], ["1/t", "c/t", "2/(c*t)"]
KINDS = [
    LINEAR,
    (GAMMAS, MULTIPLES, RATES),
    (GAMMAS, RECIPROCALS, SCALES),
    (INVERSE_GAMMAS, MULTIPLES, SCALES),
    (INVERSE_GAMMAS, RECIPROCALS, RATES),
    (
        ["Beta(alpha=a, beta=b)", "Beta(alpha=a + 1, beta=2*a)"],
        ["t", "1 - t"],
        [
            "Bernoulli(p={})",
            "Binomial(trials=M[n], p={})",
            "Geometric(p={})",
            "NegativeBinomial(successes=r, p={})",
        ],
    ),
    (["Pareto(shape=a, scale=2*b)"], ["t", "c*t", "t/2"], ["Uniform(lower=0, upper={})"]),
]


def model_file(prior, argument, likelihood):
    return f"t ~ {prior}\nx[n] ~ {likelihood.format(f'({argument})')}\n"


def model_files():
    return st.one_of(st.builds(model_file, *map(st.sampled_from, kind)) for kind in KINDS)


@given(text=model_files(), size=st.sampled_from([7, 0, 1, 40]))
def test_a_model_from_no_catalogue_is_derived_and_agrees_with_quadrature(text, size):
    model = parse_model(text)
    derivation = derive(model).require_proved()
    assert derivation.conjugate
    problem = scenario(model, np.random.default_rng(0), size=size + 1, dimension=1)
    outcome = quadrature(derivation, *held_out(problem))
    assert outcome.status == "pass", outcome.reason
