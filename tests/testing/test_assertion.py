import warnings

import numpy as np
import pytest
from scipy import special, stats

from derivations.errors import InputError
from derivations.models.bayes import parse_model
from derivations.testing import assert_matches, cases


def update(x, m, beta, a, b):
    count, mean = len(x), x.mean() if len(x) else m
    scatter = ((x - mean) ** 2).sum() + beta * count * (mean - m) ** 2 / (beta + count)
    return m + count * (mean - m) / (beta + count), beta + count, a + count / 2, b + scatter / 2


def test_right_code_passes_in_every_role():
    def log_posterior(lambda_, x, a, b):
        return stats.gamma.logpdf(lambda_, a + x.sum(), scale=1 / (b + len(x)))

    def log_evidence(x, a, b):
        shape, gammaln = a + x.sum(), special.gammaln
        normalisers = a * np.log(b) - gammaln(a) + gammaln(shape) - shape * np.log(b + len(x))
        return normalisers - gammaln(x + 1).sum()

    def log_predictive(x_new, x, a, b):
        return log_evidence(np.append(x, x_new), a, b) - log_evidence(x, a, b)

    assert_matches(
        "poisson",
        update=lambda x, a, b: {"a": a + x.sum(), "b_hat": b + len(x)},
        log_posterior=log_posterior,
        log_density=lambda **given: log_posterior(**given) + 17,
        log_predictive=log_predictive,
        log_evidence=log_evidence,
        max_examples=20,
    )


def test_rounding_that_no_code_could_avoid_is_allowed():
    assert_matches("normal-gamma", update=update, max_examples=100)


def test_a_dropped_observation_shrinks_to_one_row():
    def drops_the_last(x, m, beta, a, b):
        return update(x[:-1], m, beta, a, b)

    with pytest.raises(AssertionError, match=r"drops_the_last\(x=\[0.0\], m=0.0,") as caught:
        assert_matches("normal-gamma", update=drops_the_last)
    assert "a_hat is 1.0, but should be 1.5" in str(caught.value)


@pytest.mark.parametrize(
    "wrong",
    [
        {"log_posterior": lambda lambda_, x, a, b: stats.gamma.logpdf(lambda_, a + x.sum(), 0, b)},
        {"log_density": lambda lambda_, x, a, b: (a + x.sum()) * np.log(lambda_) - b * lambda_},
        {"log_predictive": lambda x_new, a, b: stats.poisson.logpmf(x_new, a / b)},
        {"log_evidence": lambda x: np.nan},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_each_role_can_fail(wrong):
    with pytest.raises(AssertionError, match=next(iter(wrong))):
        assert_matches("poisson", **wrong)


def test_a_crash_is_raised_with_its_smallest_call():
    with pytest.raises(ZeroDivisionError) as caught:
        assert_matches("bernoulli", update=lambda x, a: a + int(x.sum()) / len(x) * len(x))
    assert "(x=[], a=1.0)" in caught.value.__notes__[0]


def test_constants_that_the_code_assumes_can_be_fixed():
    def uniform_prior(x):
        return {"a": 1 + x.sum()}

    with pytest.raises(AssertionError, match="It takes no a="):
        assert_matches("bernoulli", update=uniform_prior)
    with warnings.catch_warnings(action="error"):
        inputs = cases("bernoulli", constants={"a": 1})
        assert_matches("bernoulli", update=uniform_prior, inputs=inputs, max_examples=20)


def test_a_model_of_ones_own_with_a_covariate():
    model = parse_model("r ~ Gamma(shape=a, rate=b)\nk[n] ~ Poisson(rate=2*r*t[n])")
    assert_matches(model, update=lambda t, b: b + 2 * t.sum(), max_examples=20)
    with pytest.raises(AssertionError, match="b_hat"):
        assert_matches(model, update=lambda t, b: b + t.sum())


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({}, "at least one function"),
        ({"update": lambda data, a: a}, "`data` cannot be.*The names are x, a, b"),
        ({"update": lambda x, a, b: None}, "must return a dict with some of the keys a_hat, b_hat"),
        ({"log_evidence": lambda: [1, 2]}, r"should have the shape \(\)"),
    ],
)
def test_misuse_is_told_from_a_wrong_result(functions, message):
    with pytest.raises(InputError, match=message):
        assert_matches("bernoulli", **functions)
