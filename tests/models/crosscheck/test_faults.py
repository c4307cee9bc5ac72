"""The checks can fail: each planted fault is caught by the kernel, quadrature and HMC alone."""

from dataclasses import replace

import pytest
from sympy import Rational

from derivations.kernel.decide import decide
from derivations.kernel.trees import head
from derivations.models.bayes import derive
from derivations.models.catalogue import load_model
from derivations.models.crosscheck import by_hmc as hmc_check
from derivations.models.crosscheck.verify import by_hmc, by_quadrature
from derivations.models.fitting.sampling import run_hmc


@pytest.fixture(scope="module")
def sound():
    return derive(load_model("normal-gamma"))


def redefined(derivation, name, change):
    """`change` takes the old value, and the model's symbols by their plain names."""
    symbols = {plain: leaf for leaf, plain in derivation.names.items()}
    symbols |= {v.name: v.leaf for v in derivation.model.variables} | {"N": derivation.model.size}

    def planted(definitions):
        return tuple(
            replace(d, value=change(d.value, symbols)) if head(d.name) == symbols[name] else d
            for d in definitions
        )

    sections = [replace(s, definitions=planted(s.definitions)) for s in derivation.sections]
    return replace(derivation, sections=tuple(sections), centred=planted(derivation.centred))


def with_result(derivation, old, **arguments):
    distribution = old.distribution.family(**arguments)
    new = replace(
        old, distribution=distribution, log_density=distribution.log_density(old.variable.value)
    )
    sections = [replace(s, result=new) if s.result is old else s for s in derivation.sections]
    return replace(derivation, sections=tuple(sections))


def shape_off_by_a_half(derivation):
    return redefined(derivation, "a_hat", lambda value, _: value + Rational(1, 2))


def one_observation_too_many(derivation):
    return redefined(derivation, "beta_hat", lambda _, s: s["N"] + 1 + s["beta"])


def rate_used_as_scale(derivation):
    result = derivation.posterior[-1]
    shape, rate = result.distribution.arguments.values()
    return with_result(derivation, result, shape=shape, scale=rate)


def brackets_lost(derivation):
    """(N + β)(N/2 + a), in the predictive's precision, written as (N + β)N/2 + a."""
    s = {plain: leaf for leaf, plain in derivation.names.items()}
    s |= {variable.name: variable.leaf for variable in derivation.model.constants}
    count, (result,) = derivation.model.size, derivation.predictives
    precision = ((count + s["beta"]) * count / 2 + s["a"]) / (count + s["beta"] + 1) / s["b_hat"]
    return with_result(
        derivation, result, **{**result.distribution.arguments, "precision": precision}
    )


@pytest.mark.parametrize("check", [by_quadrature, by_hmc])
@pytest.mark.parametrize(
    "plant", [shape_off_by_a_half, one_observation_too_many, rate_used_as_scale, brackets_lost]
)
def test_a_planted_fault_is_caught(sound, plant, check):
    assert check(plant(sound)).status == "fail"


@pytest.mark.parametrize(
    "plant", [shape_off_by_a_half, one_observation_too_many, rate_used_as_scale, brackets_lost]
)
def test_the_kernel_refutes_a_planted_fault(sound, plant):
    def verdicts(derivation):
        """Of the steps to each result, with the definitions and the result as they now stand."""
        values = {definition.name: definition for definition in derivation.definitions}
        for section in (s for s in derivation.sections if s.result):
            *claims, last = (step.claim for step in section.chains[0].steps)
            for claim in (*claims[-2:], replace(last, right=section.result.log_density)):
                definitions = tuple(values.get(each.name, each) for each in claim.definitions)
                yield decide(replace(claim, definitions=definitions)).verdict

    assert set(verdicts(sound)) == {"proved"}
    assert "refuted" in verdicts(plant(sound))


def test_quadrature_sees_a_part_in_ten_million(sound):
    outcome = by_quadrature(redefined(sound, "b_hat", lambda v, _: v * (1 + Rational(1, 10**7))))
    assert outcome.status == "fail"
    assert "by the closed form" in outcome.reason


@pytest.mark.parametrize("form", ["log_evidence", "centred_log_evidence"])
def test_either_form_of_the_evidence_is_checked(sound, form):
    wrong = replace(sound, **{form: getattr(sound, form) + sound.model.size / 1000})
    assert by_quadrature(wrong).status == "fail"


def test_a_wrong_evidence_is_caught_beyond_the_reach_of_quadrature():
    sound = derive(load_model("normal-wishart"))
    size = sound.model.dimension
    wrong = replace(sound, log_evidence=sound.log_evidence + (size - 1) * (size - 2))
    assert by_quadrature(wrong).status == "fail"


def test_chains_that_have_not_converged_never_pass(sound, monkeypatch):
    def too_short(problem, new, rng, draws):
        return run_hmc(problem, new, rng, draws=10)

    monkeypatch.setattr(hmc_check, "run_hmc", too_short)
    outcome = by_hmc(sound)
    assert outcome.status == "inconclusive"
    assert "R-hat" in outcome.reason
