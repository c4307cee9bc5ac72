"""`derivations fit` at the terminal."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from derivations import Samples
from numerics import Chains

NOTE = (Path(__file__).parents[3] / "docs" / "examples" / "data.csv").read_text()
INDEPENDENT = """
mu ~ Normal(mean=0, precision=1)
lambda ~ Gamma(shape=1, rate=1)
x[n] ~ Normal(mean=mu, precision=lambda)
"""
FIGURES = {
    "learning.gif",
    "traces.png",
    "hmc-posterior.png",
    "hmc-predictive.png",
    "graph.png",
    "prior-posterior.png",
}


def test_json_is_alone_on_standard_output(run):
    result = run("normal-gamma", NOTE.replace("\n", "\n\n", 2), "--format", "json")
    found = json.loads(result.out)
    assert (found["version"], found["n"], found["skipped_rows"]) == (1, 100, 2)
    assert found["posterior"]["mu"]["mean"] == pytest.approx(5.342147, abs=5e-7)
    assert found["posterior"]["mu"]["sd"] == pytest.approx(0.541372, abs=5e-7)
    assert found["log_evidence"] == pytest.approx(-318.015815, abs=5e-7)
    assert "left out 2 rows with an empty cell: rows 2, 4" in result.err
    assert found["warnings"] == result.err.splitlines()


def test_a_model_that_is_not_conjugate_is_sampled(run):
    refused = run(INDEPENDENT, NOTE)
    assert refused.status == 2
    assert "not conjugate" in refused.err and "--hmc" in refused.err

    found = json.loads(run(INDEPENDENT, NOTE, "--hmc", "--format", "json").out)
    x, mu = np.array(NOTE.split()[1:], float), np.linspace(0, 10, 2001)
    rate = 1 + ((x[:, None] - mu) ** 2).sum(axis=0) / 2  # with λ integrated out by hand
    weights = stats.norm.pdf(mu) * (rate / rate.min()) ** -51
    assert found["hmc"]["converged"]
    for name, values in (("mu", mu), ("lambda", 51 / rate)):
        sampled = found["hmc"]["posterior"][name]
        assert abs(sampled["mean"] - np.average(values, weights=weights)) < 4 * sampled["mcse"]
        assert found["posterior"][name]["exact"] is False


def test_chains_that_are_too_short_are_doubted(run):
    assert "not to be trusted" in run("normal-gamma", "x\n1\n", "--hmc", "--draws", "10").err


def test_counts_of_any_size_have_an_interval(run):
    options = "--set", "M=1e9", "--format", "json"
    found = json.loads(run("binomial", "x\n900000000\n", *options).out)["predictive"]["x"]
    assert found["interval"] == pytest.approx(stats.norm(9e8, found["sd"]).interval(0.95), abs=10)


def test_a_number_may_stand_for_a_vector(run):
    model = "S ~ InverseWishart(df=5, scale=1)\nx[n] ~ MultivariateNormal(mean=0, covariance=S)"
    assert "location=[0, 0]" in run(model, "a,b\n4,5\n").out


def test_vectors_and_matrices_can_be_set(run):
    options = "--set", "m=1,2", "--set", "Lambda=2,0;0,1/2", "--set", "Lambda_mu=1"
    found = json.loads(run("multivariate-mean", "a,b\n4,5\n", *options, "--format", "json").out)
    assert found["posterior"]["mu"]["mean"] == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("model", "table", "options", "message"),
    [
        ("poisson", "x\n1\n\n1.5\n", [], "data.csv, row 4: x must be a whole number"),
        ("lognormal", "x\n1\n0\n-1\n", [], "row 3: x must be a number that is above 0, not 0 (1 "),
        ("binomial", "x\n12\n", ["--set", "M=10"], "row 2: x must be a whole number from 0 to 10"),
        ("categorical", "x\n2\n0\n", [], "row 3: x must be one of the 2 categories, numbered from"),
        ("poisson-exposure", "x,t\n1,0\n", [], "row 2: t must be positive"),
        ("poisson", "x\n1\n", ["--set", "c=1"], "The constants are a, b"),
        ("poisson", "x\n1\n", ["--set", "a"], "takes NAME=VALUE"),
        ("poisson", "x\n1\n", ["--set", "a=1/0"], "not a finite number"),
        ("poisson", "x\n1\n", ["--set", "a=1", "--set", "a=2"], "gives a twice"),
        ("poisson", "x\n1\n", ["--true", "lambda=1"], "needs --plots"),
        ("poisson", "x\n1\n", ["--plots", "data.csv"], "is a file"),
        ("poisson", "x\n1\n", ["--hmc", "--draws", "1"], "draws must be from 10"),
        ("r ~ Gamma(shape=a, rate=b)\nx[n] ~ Poisson(rate=r)", "1\n", [], "--set a=VALUE --set b"),
    ],
)
def test_bad_input_names_the_cause(run, model, table, options, message):
    result = run(model, table, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("model", "table", "options"),
    [
        ("normal-gamma", "x\n1\n2\n6\n", ["--true", "mu=5", "--true", "lambda=1/25"]),
        ("categorical", "x\nred\nblue\nred\n", []),
    ],
)
def test_the_animation_has_a_frame_for_the_prior_and_for_each_row(run, model, table, options):
    assert run(model, table, "--plots", "out", "--draws", "50", *options).status == 0
    assert {path.name for path in Path("out").iterdir()} == FIGURES
    with Image.open("out/learning.gif") as animation:
        assert animation.n_frames == 4


def test_a_failed_run_leaves_the_figures_as_they_were(run):
    Path("out").mkdir()
    Path("out/traces.png").write_text("old")
    assert run("poisson", "x\n1\n", "--plots", "out", "--true", "mu=1").status == 2
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]


def test_row_numbers_are_not_taken_for_an_unknown(run):
    model = """
    mu ~ Normal(mean=0, sd=10)
    theta[j] ~ Normal(mean=mu, sd=5)
    y[j] ~ Normal(mean=theta[j], sd=s[j])
    """
    result = run(model, "school,y,s\n1,28,15\n2,8,10\n3,-3,16\n")
    assert result.status == 2
    assert "`school` only numbers the rows" in result.err and "`observed y`" in result.err


def test_one_divergence_is_a_doubt():
    draws = np.random.default_rng(0).normal(size=(4, 1000, 1))
    assert Samples({}, {}, Chains(draws, 0.9, 0, 0.1)).doubt is None
    assert Samples({}, {}, Chains(draws, 0.9, 1, 0.1)).doubt == "1 trajectory diverged"
