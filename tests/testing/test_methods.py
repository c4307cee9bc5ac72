"""A student's Gibbs sampler, variational Bayes and EM for a Poisson mixture, right and wrong."""

from functools import partial

import numpy as np
import pytest
from scipy import special, stats

from derivations import InputError, parse_model
from derivations.testing import assert_em, assert_gibbs, assert_matches, assert_variational

MODEL = "poisson-mixture"


def responsibilities(x, log_w, log_rate, rate):
    return special.softmax(log_w + np.outer(x, log_rate) - rate, axis=1)


def sweep(x, alpha, a, b, w, rate, rng, prior_count=1):
    logs = np.log(w) + np.outer(x, np.log(rate)) - rate
    z = (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)
    counts, totals = np.bincount(z, minlength=len(w)), np.bincount(z, x, len(w))
    rate = rng.gamma(a + totals, 1 / (b + counts))
    return {"z": z, "rate": rate, "w": rng.dirichlet(prior_count * alpha + counts)}


CONDITIONALS = {
    "z": lambda x, w, rate: responsibilities(x, np.log(w), np.log(rate), rate),
    "w": lambda z, alpha, K: stats.dirichlet(alpha + np.bincount(z, minlength=K)),
    "rate": lambda x, z, a, b, K: stats.gamma(
        a + np.bincount(z, x, K), scale=1 / (b + np.bincount(z, minlength=K))
    ),
}


def iterate(x, alpha, a, b, K, rng, log_of_mean=False, has_factorials=True):
    r = rng.dirichlet(np.ones(K), len(x))
    for _ in range(300):
        w, shape, rate = stats.dirichlet(alpha + r.sum(0)), a + x @ r, b + r.sum(0)
        factor = stats.gamma(shape, scale=1 / rate)
        log_w = special.digamma(w.alpha) - special.digamma(w.alpha.sum())
        log_rate, mean = special.digamma(shape) - np.log(rate), shape / rate
        r = responsibilities(x, log_w, np.log(mean) if log_of_mean else log_rate, mean)
        terms = [
            r * (log_w + np.outer(x, log_rate) - mean) + special.entr(r),
            -special.gammaln(x + 1) * has_factorials,
            a * np.log(b) - special.gammaln(a) + (a - 1) * log_rate - b * mean + factor.entropy(),
            (alpha - 1) * log_w - special.gammaln(alpha),
            special.gammaln(alpha.sum()) + w.entropy(),
        ]
        yield {"z": r, "w": w, "rate": factor}, sum(map(np.sum, terms))


def step(x, alpha, a, b, w, rate):
    r = responsibilities(x, np.log(w), np.log(rate), rate)
    counts = r.sum(0) + alpha - 1
    return {"w": counts / counts.sum(), "rate": (x @ r + a - 1) / (r.sum(0) + b)}


def likelihood_step(x, w, rate):
    return step(x, 1, 1, 0, w, rate)


def failures(assertion, *arguments, **options):
    with pytest.raises(AssertionError, match="disagrees") as failure:
        assertion(MODEL, *arguments, first_label=0, **options)
    return {line.split(":")[0].strip() for line in str(failure.value).splitlines()[1:]}


@pytest.mark.filterwarnings("error")
def test_sound_code_passes():
    assert_gibbs(MODEL, sweep, conditionals=CONDITIONALS, first_label=0)
    assert_variational(MODEL, iterate)
    assert_em(MODEL, step)
    assert_em(MODEL, likelihood_step, prior=False)


def test_a_prior_counted_twice():
    assert failures(assert_gibbs, partial(sweep, prior_count=2)) == {"hmc", "geweke"}


def test_a_rate_given_as_a_scale():
    def rate(x, z, a, b, K):
        return stats.gamma(a + np.bincount(z, x, K), scale=b + np.bincount(z, minlength=K))

    assert failures(assert_gibbs, conditionals=CONDITIONALS | {"rate": rate}) == {"conditionals"}


def test_the_log_of_a_mean_for_the_mean_of_a_log():
    assert "elbo-rises" in failures(assert_variational, partial(iterate, log_of_mean=True))


def test_an_elbo_without_its_constant():
    found = failures(assert_variational, partial(iterate, has_factorials=False))
    assert found == {"elbo-value", "elbo-bound"}


def test_the_prior_left_out_of_em():
    assert "em-gradient" in failures(assert_em, likelihood_step)


def test_vectors_and_matrices_and_constants_written_into_the_code():
    model = parse_model(
        "observed x; L ~ Wishart(df=nu, scale=I); mu[j] ~ MultivariateNormal(mean=0, precision=I);"
        "x[j] ~ MultivariateNormal(mean=mu[j], precision=L); nu = 6"
    )

    def precision(x, mu, df=6):
        return stats.wishart(df + len(x), np.linalg.inv(np.eye(x.shape[1]) + (x - mu).T @ (x - mu)))

    def means(x, L):
        covariance = np.linalg.inv(np.eye(len(L)) + L)
        return [stats.multivariate_normal(covariance @ L @ row, covariance) for row in x]

    assert_gibbs(model, conditionals={"L": precision, "mu": means})
    assert_gibbs(model, conditionals={"L": partial(precision, df=7)}, constants={"nu": 7})
    with pytest.raises(AssertionError, match="an element of L"):
        assert_gibbs(model, conditionals={"L": partial(precision, df=7)})


def test_code_that_gives_nothing_to_check_does_not_pass():
    with pytest.raises(AssertionError, match="nothing could be checked"):
        assert_em(MODEL, lambda w, rate: {"w": w, "rate": rate * np.nan})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assert_gibbs(MODEL), "give a sweep"),
        (lambda: assert_gibbs(MODEL, lambda rates: 0), "did you mean `rate`"),
        (lambda: assert_gibbs(MODEL, conditionals={"w": lambda w: w}), "frozen scipy"),
        (lambda: assert_variational(MODEL, lambda: [1.0]), "the factors and the ELBO"),
        (lambda: assert_variational(MODEL, list), "no iteration"),
        (lambda: assert_em(MODEL, lambda w: {"w": w[:1]}), "should have the shape"),
        (lambda: assert_em(MODEL, lambda w: (w,)), "some of the keys w, z, rate"),
        (lambda: assert_matches(MODEL, update=step), "use assert_gibbs"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
