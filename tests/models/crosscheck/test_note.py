"""The study note's experiment, and quadrature at a million observations."""

from pathlib import Path

import numpy as np
import pytest

from derivations.models.bayes import derive
from derivations.models.catalogue import load_model
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.inputs import pose
from numerics import FixedSteps, integrate, sample, summarize

DATA = np.loadtxt(Path(__file__).parents[3] / "docs" / "examples" / "data.csv", skiprows=1)


def test_the_notes_sampler_is_reproduced_with_its_poor_mixing():
    joint = pose(load_model("normal-gamma"), DATA, {}).joint()
    chains = sample(
        joint.log_density,
        np.zeros(2),
        gradient=joint.gradient,
        rng=np.random.default_rng(0),
        chains=4,
        draws=4000,
        warmup=0,
        fixed=FixedSteps(0.01, 10),
    )
    draws = joint.constrain(chains.draws)
    mu, precision = summarize(draws["mu"]), summarize(draws["lambda"])

    # The note prints 5.2872 ± 0.5337 (ESS 151) and 0.0345 ± 0.0048 (ESS 2,518).
    assert mu.mean == pytest.approx(5.2872, abs=3 * np.hypot(mu.mcse, 0.5337 / 151**0.5))
    assert mu.sd == pytest.approx(0.5337, rel=3 / 151**0.5)
    assert precision.mean == pytest.approx(0.0345, abs=5e-5 + 3 * 2**0.5 * precision.mcse)
    assert precision.sd == pytest.approx(0.0048, rel=0.06)
    assert 151 / 2 < mu.ess < 151 * 2
    assert 2518 / 1.5 < precision.ess < 2518 * 1.5
    assert not mu.converged


@pytest.mark.parametrize("name", ["gaussian-mean", "gaussian-precision", "normal-gamma"])
def test_the_evidence_of_a_million_observations(name):
    model = load_model(name)
    problem = pose(model, np.random.default_rng(0).normal(5, 2, 10**6), {})
    joint = problem.joint()
    integral = integrate(joint.log_density, joint.dimension)
    assert integral.error < 1e-8
    assert integral.log_value == pytest.approx(
        Exact(derive(model), problem).log_evidence(), abs=1e-8
    )
