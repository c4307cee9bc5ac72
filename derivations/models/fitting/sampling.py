"""HMC on a model's own log joint, with draws from the predictive."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from derivations.errors import InputError
from derivations.models.fitting.problem import Problem
from numerics.arrays import Array
from numerics.diagnostics import summarize
from numerics.hmc import Chains, sample
from numerics.statements import Values

DRAWS, MIN_DRAWS, MAX_DRAWS = 500, 10, 100_000

#: Begins a stage of progress with so many parts. Its result is called after each part.
Stage = Callable[[str, int], Callable[[], None]]

_WARMUP = 200
_ATTEMPTS = {"sampling": 0.9, "sampling with smaller steps": 0.99}


@dataclass(frozen=True)
class Samples:
    """Draws with the axes (chain, draw, ...), by the variable's name."""

    posterior: Mapping[str, Array]
    # Each is drawn given one whole draw of the posterior, so that its parts belong together.
    predictive: Mapping[str, Array]
    # The sampler's own output, in unconstrained coordinates.
    chains: Chains

    @cached_property
    def doubt(self) -> str | None:
        """Why the draws are not to be trusted, or None if the chains have converged."""
        if count := self.chains.divergences:
            return f"{count} {'trajectory' if count == 1 else 'trajectories'} diverged"
        for summary in map(summarize, np.moveaxis(self.chains.draws, -1, 0)):
            if not summary.converged:
                return f"no convergence, with R-hat {summary.r_hat:.3f} and ESS {summary.ess:.0f}"
        return None


def pooled(draws: Mapping[str, Array]) -> dict[str, Array]:
    """All chains end to end."""
    return {name: each.reshape(-1, *each.shape[2:]) for name, each in draws.items()}


def _unseen(description: str, total: int) -> Callable[[], None]:
    return lambda: None


def run_hmc(
    problem: Problem,
    new: Values,
    rng: np.random.Generator,
    *,
    draws: int = DRAWS,
    stage: Stage = _unseen,
) -> Samples:
    """`new` holds the covariates of the observation to predict."""
    if not MIN_DRAWS <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from {MIN_DRAWS} to {MAX_DRAWS}, not {draws}")
    # Extra chains are nearly free until the data fill the arrays.
    count = int(np.clip(100_000 // (problem.size * problem.dimension + 1), 4, 64))
    try:
        joint = problem.joint()
        for description, acceptance in _ATTEMPTS.items():
            chains = sample(
                joint.log_density,
                joint.start,
                gradient=joint.gradient,
                rng=rng,
                chains=count,
                draws=draws,
                warmup=_WARMUP,
                target_acceptance=acceptance,
                progress=stage(description, _WARMUP + draws),
            )
            if not chains.divergences:
                break
    except ValueError as error:
        raise InputError(f"HMC cannot sample this model on these data: {error}") from None
    posterior = joint.constrain(chains.draws)
    covariates = {name: np.asarray(value)[None] for name, value in new.items()}
    drawn = problem.draw_rows(rng, pooled(posterior), covariates, (count * draws, 1))
    predictive = {name: x.reshape(count, draws, *x.shape[2:]) for name, x in drawn.items()}
    return Samples(posterior, predictive, chains)
