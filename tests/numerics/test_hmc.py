import numpy as np
import pytest
from scipy import stats

from numerics import FixedSteps, HalfLine, Simplex, sample, summarize


def run(log_density, start, seed=0, **options):
    return sample(log_density, start, rng=np.random.default_rng(seed), **options)


def standard(x):
    return -(x**2).sum(axis=1) / 2


def assert_mean(draws, expected):
    summary = summarize(draws)
    assert summary.converged
    assert abs(summary.mean - expected) < 4 * summary.mcse


def test_scales_and_correlations_are_adapted_to():
    centre = np.array([1e6, -3.0, 0.0])
    root = np.array([[1e-3, 0, 0], [50.0, 1, 0], [0, 0, 1e5]])
    whiten = np.linalg.inv(root)
    chains = run(
        lambda x: standard((x - centre) @ whiten.T),
        np.zeros(3),
        gradient=lambda x: (centre - x) @ whiten.T @ whiten,
    )
    for z in np.moveaxis((chains.draws - centre) @ whiten.T, -1, 0):
        assert_mean(z, 0)
        assert_mean(z**2, 1)
        assert summarize(z).ess > 15_000
    assert chains.acceptance == pytest.approx(0.9, abs=0.04)


def test_the_mass_is_learnt_from_the_chains_alone():
    sd = np.array([0.01, 100.0])
    start = np.random.default_rng(1).normal(size=(32, 2))
    draws = run(lambda x: standard(x / sd), start, gradient=lambda x: -x / sd**2).draws
    assert_mean((draws[..., 1] / 100) ** 2, 1)
    assert summarize(draws[..., 1]).ess > 8000


def test_a_transform_brings_its_jacobian_and_no_gradient_is_needed():
    draws = run(stats.gamma(3, scale=2).logpdf, [0.0], transform=HalfLine(), draws=300).draws
    assert_mean(draws, 6)


def test_a_transform_carries_the_gradient():
    alpha = np.array([2.0, 3.0, 5.0])
    chains = run(
        lambda p: np.log(p) @ (alpha - 1),
        np.zeros(2),
        gradient=lambda p: (alpha - 1) / p,
        transform=Simplex(3),
    )
    assert_mean(chains.draws[..., 2], 0.5)


def test_nan_proposals_are_rejected_and_counted():
    chains = run(lambda x: 2 * np.log(x[:, 0]) - x[:, 0], [1.0], gradient=lambda x: 2 / x - 1)
    assert chains.draws.min() > 0
    assert chains.divergences > 0
    assert_mean(chains.draws[..., 0], 3)


def test_fixed_steps_are_not_adapted():
    timid = run(standard, [0.0], gradient=np.negative, chains=4, fixed=FixedSteps(0.01, 2))
    assert timid.step_size == 0.01
    assert not summarize(timid.draws[..., 0]).converged
    reckless = run(standard, [0.0], gradient=np.negative, draws=10, fixed=FixedSteps(3, 10))
    assert reckless.divergences > 600


def test_the_generator_decides_every_draw():
    first, again, other = (
        run(standard, [0.0], seed, draws=5, warmup=9).draws for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()


def test_tiny_draws_are_not_taken_for_constants():
    walk = np.random.default_rng(0).normal(size=(4, 500)).cumsum(axis=1)
    assert summarize(walk * 1e-20).mcse * 1e20 == pytest.approx(summarize(walk).mcse)


@pytest.mark.parametrize(
    ("log_density", "start", "message"),
    [
        (lambda x: np.log(-(x[:, 0] ** 2) - 1), [0.0], "no point was found"),
        (lambda x: np.log(x[:, 0]), [[1.0], [-1.0]], "not finite at the start"),
        (lambda x: -(x**2).sum(), [0.0, 0.0], "one number for each row"),
    ],
)
def test_a_density_that_cannot_be_sampled_is_named(log_density, start, message):
    with pytest.raises(ValueError, match=message):
        run(log_density, start)
