"""`derivations verify`, on the catalogue and on models of one's own."""

import json
from dataclasses import replace
from importlib import import_module

import pytest

from derivations import verify
from derivations.cli import main
from derivations.models.bayes import derive, parse_model
from derivations.models.catalogue import CATALOGUE
from derivations.models.crosscheck.verify import by_quadrature


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main(["verify", *map(str, arguments)])
        return leaving.value.code, capsys.readouterr().out

    return run


def test_models_come_back_in_order_from_several_processes(run):
    names = ["gaussian-mean", "poisson", "uniform", "gaussian-precision"]
    status, out = run(*names, "--jobs", 2, "--format", "json")
    models = json.loads(out)["models"]
    assert (status, [model["name"] for model in models]) == (0, names)
    for model in models:
        assert model["steps"] == model["proved"] > 0
        assert model["quadrature"] == model["hmc"] == "pass"
        assert model["quadrature_error"] < 1e-8


def test_a_failed_check_is_shown_and_sets_the_exit_status(run, monkeypatch):
    sound = derive(CATALOGUE["exponential"].model)
    wrong = replace(sound, centred_log_evidence=sound.log_evidence + 1)
    monkeypatch.setattr(import_module(verify.__module__), "derive", lambda _: wrong)
    status, out = run("exponential")
    assert status == 1
    assert "quadrature (fail): with N = 0, ln of the evidence is 1 by the closed form" in out
    assert "1 model: 1 failed." in out


def test_a_model_with_nothing_to_check_does_not_pass(run, tmp_path):
    path = tmp_path / "robust.model"
    path.write_text("mu ~ Normal(mean=0, sd=10)\nx[n] ~ Laplace(location=mu, scale=1)\n")
    status, out = run(path)
    assert status == 0
    assert "robust is not conjugate" in out
    assert "1 model: 1 incomplete." in out


def test_bad_input_is_reported_before_any_work(run):
    assert run("normal-gamma", "no-such-model") == (2, "")


def test_a_flat_likelihood_raises_no_alarm():
    model = parse_model("t ~ Uniform(lower=a, upper=b)\nx[n] ~ Uniform(lower=t - 1, upper=t + 1)")
    assert verify(model).passed


def test_full_conditionals_are_checked():
    result = verify(
        parse_model(
            "mu ~ Normal(mean=m, precision=p)\nlambda ~ Gamma(shape=a, rate=b)\n"
            "x[n] ~ Normal(mean=mu, precision=lambda)"
        )
    )
    assert result.obstacle
    assert result.passed


@pytest.mark.parametrize(
    ("prior", "likelihood", "is_partial"),
    [
        ("Beta(alpha=0.5, beta=0.5)", "Bernoulli(p=t)", True),
        ("Gamma(shape=0.001, rate=0.001)", "Poisson(rate=t)", True),
        ("Normal(mean=100000, sd=0.1)", "Normal(mean=t, sd=1)", False),
        ("Gamma(shape=500, rate=10)", "Poisson(rate=t)", False),
    ],
)
def test_rounding_and_vague_priors_raise_no_alarm(prior, likelihood, is_partial):
    outcome = by_quadrature(derive(parse_model(f"t ~ {prior}\nx[n] ~ {likelihood}")))
    assert outcome.status == "pass"
    assert bool(outcome.reason) == is_partial
