"""The checks of Gibbs, variational Bayes and EM pass what is derived, and fail a planted bug."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sympy import Rational

from derivations import derive, fit, parse_model, verify
from derivations.kernel.trees import head
from derivations.models.crosscheck import table
from derivations.models.crosscheck.methods.derived import check_scheme
from derivations.models.crosscheck.methods.variational import log_evidence
from derivations.models.crosscheck.plated_scenarios import Scenarios
from derivations.models.fitting.methods.sweeps import Sweeper
from numerics.densities import DENSITIES

CHECKS = {
    "gibbs": {"conditionals", "hmc", "geweke"},
    "variational": {"elbo-rises", "elbo-value", "elbo-bound", "factors"},
    "em": {"em-rises", "em-value", "em-gradient"},
}
derived = cache(derive)


def failing(scheme):
    return {name for name, check in check_scheme(scheme).items() if check.status == "fail"}


def redefined(scheme, name, change):
    def planted(update):
        definitions = tuple(
            replace(d, value=change(d.value)) if scheme.names[head(d.name)] == name else d
            for d in update.definitions
        )
        return replace(update, definitions=definitions)

    return replace(scheme, updates=tuple(map(planted, scheme.updates)))


def with_first_term(scheme, change):
    first, *rest = scheme.terms
    return replace(scheme, terms=(replace(first, value=change(first.value)), *rest))


def test_a_model_from_no_catalogue_meets_every_check():
    result = verify(
        parse_model(
            "observed t; w ~ Dirichlet(alpha=2); r[k] ~ Gamma(shape=2, rate=b);"
            "z[n] ~ Categorical(p=w); t[n] ~ Exponential(rate=r[z[n]])"
        )
    )
    assert result.passed and {k: set(v) for k, v in result.methods.items()} == CHECKS
    assert "gibbs  pass: conditionals, hmc, geweke" in table.as_text([result])
    [shown] = json.loads(table.as_json([result]))["models"]
    assert (shown["conjugate"], shown["hmc"]) == (False, "pass")
    assert shown["methods"]["em"]["em-gradient"]["status"] == "pass"


def test_a_vague_prior_is_held_fixed_and_said_to_be():
    model = parse_model(
        "m ~ Normal(mean=0, sd=3); t ~ Gamma(shape=0.001, rate=0.001);"
        "x[n] ~ Normal(mean=m, precision=t)"
    )
    result = verify(model, method="gibbs")
    assert result.passed and "geweke (pass): with t fixed" in table.as_text([result])


def test_a_wrong_conditional_fails_each_check_of_the_sampler():
    sound = derived("semi-conjugate-gaussian", "gibbs")
    assert failing(sound) == set()
    assert failing(redefined(sound, "a_hat", lambda a: a + 1)) == CHECKS["gibbs"]


def test_the_ratios_see_a_part_in_a_hundred_thousand():
    wrong = redefined(derived("poisson-gamma"), "c_hat", lambda c: c * (1 + Rational(1, 10**5)))
    assert failing(wrong) == {"conditionals"}


def test_right_conditionals_drawn_from_stale_values_fail_gewekes_test(monkeypatch):
    def all_at_once(sweeper, updaters):
        updaters = list(updaters)
        for updater in updaters:
            updater.define(sweeper.state)
        for updater in updaters:
            sweeper._draw(updater)

    monkeypatch.setattr(Sweeper, "run", all_at_once)
    found = failing(derived("poisson-mixture", "gibbs"))
    assert "geweke" in found and "conditionals" not in found


def test_a_sampler_that_skips_an_unknown_fails():
    sound = derived("semi-conjugate-gaussian", "gibbs")
    run = Sweeper.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Sweeper, "run", lambda self, updaters: run(self, list(updaters)[1:]))
        assert "never moves" in check_scheme(sound)["hmc"].reason


def test_a_wrong_factor_lowers_the_elbo_and_is_not_optimal():
    wrong = redefined(derived("poisson-mixture", "variational"), "b_hat", lambda b: b + 1)
    assert failing(wrong) == {"elbo-rises", "factors"}


@pytest.mark.parametrize(
    ("shift", "expected"), [(Rational(-1, 5), {"elbo-value"}), (1, {"elbo-value", "elbo-bound"})]
)
def test_an_elbo_with_a_wrong_constant(shift, expected):
    sound = derived("mean-field-gaussian")
    assert failing(with_first_term(sound, lambda value: value + shift)) == expected


def test_the_evidence_that_bounds_the_elbo_is_the_exact_one():
    rng = np.random.default_rng(0)
    problem = Scenarios(derived("mean-field-gaussian").model, rng).draw(3)
    constants = {v.name: problem.given[v.name] for v in problem.model.constants}
    exact = fit(problem.model, problem.given["x"], constants, method="exact").log_evidence
    one = np.ones((1, 1))
    poor = {"mu": DENSITIES["Normal"](one, one), "tau": DENSITIES["Gamma"](one, one)}
    estimate, error = log_evidence(problem, poor, rng)
    assert abs(estimate - exact) < 4 * error < 0.1


def test_a_wrong_m_step_falls_or_stops_on_a_slope():
    wrong = redefined(derived("hierarchical-normal", "em"), "d_hat", lambda d: d + 1)
    assert failing(wrong) == {"em-rises", "em-gradient"}
    assert "em-gradient" in failing(
        redefined(derived("poisson-mixture", "em"), "a_hat", lambda a: a + 1)
    )


def test_a_wrong_e_step_or_objective():
    sound = derived("poisson-mixture", "em")
    assert failing(redefined(sound, "eta_hat", lambda eta: 2 * eta)) == {"em-value"}
    assert failing(with_first_term(sound, lambda value: value + 1)) == {"em-value"}


def test_a_wrong_exact_evidence():
    sound = derived("kalman-update")
    assert failing(replace(sound, log_evidence=sound.log_evidence + Rational(1, 1000))) == {
        "evidence"
    }
