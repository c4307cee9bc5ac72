"""`fit --method` on simulated data, at the terminal and from Python."""

import json

import numpy as np
import pytest

from derivations import InputError, fit, parse_model, sample_posterior

RNG = np.random.default_rng(0)
IS_RARE = RNG.random(150) < 0.3
COUNTS = RNG.poisson(np.where(IS_RARE, 12, 2))
LENGTHS = RNG.normal(np.where(IS_RARE, 8, 0), 1)
METHODS = ["gibbs", "variational", "em"]


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def centres(result, name):
    return result.estimate[name] if name in result.estimate else result.posterior[name].mean()


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_the_components_in_order(run, method):
    done = run("poisson-mixture", table(x=COUNTS), "--method", method, "--format", "json")
    found = json.loads(done.out)
    assert (done.status, found["converged"], found["warnings"]) == (0, True, [])
    rates = found["estimate"]["rate"] if method == "em" else found["posterior"]["rate"]["mean"]
    assert rates == pytest.approx([COUNTS[~IS_RARE].mean(), COUNTS[IS_RARE].mean()], rel=0.1)
    chances = np.array(found["posterior"]["z"]["probabilities"])
    assert (chances.argmax(axis=1) == IS_RARE).mean() > 0.95
    if method == "gibbs":
        assert max(found["posterior"]["rate"]["r_hat"]) < 1.01
    else:
        assert np.diff(found["elbo" if method == "variational" else "objective"]).min() > -1e-9


def test_gibbs_agrees_with_the_exact_posterior_and_repeats_with_its_seed():
    exact = fit("normal-gamma", LENGTHS).posterior["lambda"]
    first, again, other = (
        fit("normal-gamma", LENGTHS, method="gibbs", seed=seed).posterior["lambda"]
        for seed in (0, 0, 1)
    )
    assert (first.mean(), first.std()) == pytest.approx((exact.mean(), exact.std()), rel=0.03)
    assert first.mean() == again.mean() != other.mean()


def test_hmc_sums_the_labels_out():
    draws = sample_posterior("poisson-mixture", COUNTS[:30], draws=50).posterior["rate"]
    gibbs = fit("poisson-mixture", COUNTS[:30], method="gibbs").posterior["rate"]
    assert draws.mean(axis=(0, 1)) == pytest.approx(gibbs.mean(), rel=0.03)


@pytest.mark.filterwarnings("ignore:no convergence")
@pytest.mark.parametrize("method", METHODS)
def test_a_far_outlier_and_spare_components_give_no_nan(method):
    options = {"draws": 20} if method == "gibbs" else {"iterations": 30}
    result = fit("gaussian-mixture", [*LENGTHS, 1e9], {"K": 6}, method=method, **options)
    assert all(np.isfinite(centres(result, name)).all() for name in ("mu", "tau", "w"))
    assert centres(result, "mu")[-1] > 1e8


def test_data_far_from_zero_keep_their_digits():
    near, far = (
        fit("gaussian-mixture", LENGTHS + shift, {"m": shift}, method="variational")
        for shift in (0, 1e8)
    )
    assert far.elbo[-1] == pytest.approx(near.elbo[-1], abs=1e-4)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("--method variational --iterations 2", "no convergence by iteration 2"),
        ("--method gibbs --draws 10", "R-hat"),
        ("--method em --set K=5 --set alpha=0.5 --iterations 200", "at the edge of its range"),
    ],
)
def test_what_cannot_be_trusted_is_warned_of(run, options, warning):
    assert warning in run("poisson-mixture", table(x=COUNTS), *options.split()).err


def test_groups_come_from_a_column_of_words(run):
    model = "observed y; t[j] ~ Gamma(shape=2, rate=1); y[n] ~ Poisson(rate=t[ward[n]])"
    done = run(model, table(ward=["west", "east", "west"], y=[3, 1, 4]), "--format", "json")
    found = json.loads(done.out)
    assert found["labels"] == {"ward": ["east", "west"]}
    assert found["posterior"]["t"]["mean"] == pytest.approx([3 / 2, 9 / 3])


def test_two_indices_are_read_from_a_wide_or_a_long_table(run):
    model = "observed y; t[d] ~ Gamma(shape=2, rate=1); y[n, d] ~ Poisson(rate=t[d])"
    for text in (table(a=[1, 3], b=[7, 6]), table(n=[1, 2, 2, 1], d=[1, 1, 2, 2], y=[1, 3, 6, 7])):
        found = json.loads(run(model, text, "--format", "json").out)
        assert found["posterior"]["t"]["mean"] == pytest.approx([2, 5])


def test_a_numerical_m_step_finds_the_mode():
    model = parse_model("s ~ HalfCauchy(scale=1); x[n] ~ Normal(mean=0, sd=s)")
    grid = np.linspace(3, 6, 30_001)
    logs = -np.log1p(grid**2) - len(LENGTHS) * np.log(grid) - (LENGTHS**2).sum() / (2 * grid**2)
    estimate = fit(model, LENGTHS, method="em").estimate["s"]
    assert estimate == pytest.approx(grid[logs.argmax()], abs=1e-3)


def test_a_wisharts_degrees_of_freedom_are_held_against_the_data():
    model = parse_model(
        "L ~ Wishart(df=nu, scale=I); x[n] ~ MultivariateNormal(mean=0, precision=L); nu = 2"
    )
    assert fit(model, np.eye(2)).parameters["nu_hat"] == 4
    with pytest.raises(InputError, match="D − 1"):
        fit(model, np.eye(4))
