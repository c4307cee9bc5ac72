"""Each closed form against HMC on the log joint.

Beside every HMC draw go a few exact draws from the derived distribution, given that draw's other
unknowns. The two must agree in each entry's mean and variance, within the Monte Carlo error.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from derivations.models.bayes.derivation import Derivation, Result
from derivations.models.crosscheck.by_quadrature import conditioned_results, describe
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.scenarios import conditioning
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.problem import Problem
from derivations.models.fitting.sampling import DRAWS, Samples, pooled, run_hmc
from numerics.arrays import Array
from numerics.diagnostics import standard_error
from numerics.expressions import padded

MAX_Z = 4.0

_EXACT_DRAWS = 4  # for each HMC draw
_DENSITY_POINTS = 3
_EVENNESS = 0.1
_TAIL = 0.001  # clipped from each side, so that the moments exist whatever the tails

Score = tuple[float, str]


def check_by_hmc(
    derivation: Derivation,
    problem: Problem,
    row: dict[str, Array],
    rng: np.random.Generator,
    *,
    draws: int = DRAWS,
) -> CrossCheck:
    """Among hundreds of z-scores one is large by chance, so a fresh, longer run must confirm it."""
    first = _run(derivation, problem, row, rng, draws)
    return first if first.status is Status.PASS else _run(derivation, problem, row, rng, 3 * draws)


@np.errstate(all="ignore")
def _run(
    derivation: Derivation,
    problem: Problem,
    row: dict[str, Array],
    rng: np.random.Generator,
    draws: int,
) -> CrossCheck:
    samples = run_hmc(problem, row, rng, draws=draws)
    if samples.doubt:
        return CrossCheck(Status.INCONCLUSIVE, reason=samples.doubt)
    z, what = max(_scores(Exact(derivation, problem), samples, row, rng))
    if z <= MAX_Z:
        return CrossCheck(Status.PASS, z)
    return CrossCheck(Status.FAIL, z, f"{what} is {z:.3g} standard errors from the sampler's")


def _scores(
    exact: Exact, samples: Samples, row: dict[str, Array], rng: np.random.Generator
) -> Iterator[Score]:
    unknowns = pooled(samples.posterior)
    for result, given in conditioned_results(exact.derivation):
        draws = samples.posterior[result.variable.name]
        yield from _moments(exact.given(unknowns), result, draws, describe(result, given), rng)
    for result in exact.derivation.predictives:
        name, problem = result.variable.name, exact.problem
        new = conditioning(problem, name, row)
        what, form = describe(result, [], "*"), exact.given(new=new)
        values = problem.at(unknowns) | {key: padded(value) for key, value in new.items()}
        likelihood = problem.statements[name].density(values)
        for x in samples.predictive[name][:_DENSITY_POINTS, -1]:
            # The predictive density is the posterior mean of the likelihood, named or not.
            weights = np.exp(likelihood.log_pdf(x[None, None]))
            # Where a few draws carry that mean, its standard error is not to be trusted.
            if weights.size > 1 and weights.mean() ** 2 > _EVENNESS * (weights**2).mean():
                gaps = weights - np.exp(form.log_pdf(result, x[None]))
                # The likelihood may be the same at every draw; one draw's worth is still doubt.
                yield (
                    _z(gaps.reshape(samples.chains.draws.shape[:2]), weights.mean() / weights.size),
                    what,
                )
        yield from _moments(form, result, samples.predictive[name], what, rng)


def _moments(
    form: Exact, result: Result, draws: Array, what: str, rng: np.random.Generator
) -> Iterator[Score]:
    if result.distribution is None:
        return
    chains, length = draws.shape[:2]
    try:
        exact = form.density(result).draw(rng, (chains * length, _EXACT_DRAWS))
    except ValueError:  # NumPy refuses parameters that are out of range
        yield np.inf, what
        return
    exact = exact.reshape(chains, length, _EXACT_DRAWS, -1)
    for entry, sampled in enumerate(np.moveaxis(draws.reshape(chains, length, -1), -1, 0)):
        low, high = np.quantile(sampled, [_TAIL, 1 - _TAIL])
        ours, theirs = (
            np.clip(x, low, high) - sampled.clip(low, high).mean()
            for x in (sampled, exact[..., entry])
        )
        for power, moment in ((1, "mean"), (2, "variance")):
            yield _z(ours**power - (theirs**power).mean(axis=-1)), f"the {moment} of {what}"


def _z(gaps: Array, least_error: float = 0.0) -> float:
    if not np.isfinite(gaps).all():
        return np.inf
    return (
        float(abs(gaps.mean() / np.fmax(standard_error(gaps), least_error))) if gaps.any() else 0.0
    )
