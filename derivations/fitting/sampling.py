"""HMC on a model's own log joint, with draws from the predictive."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from derivations.errors import InputError
from derivations.fitting.problem import Problem
from numerics.arrays import Array
from numerics.diagnostics import summarize
from numerics.hmc import Chains, sample
from numerics.statements import Values

WARMUP, DRAWS = 200, 500

_MAX_DIVERGENT_SHARE = 1e-3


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
        if self.chains.divergences > _MAX_DIVERGENT_SHARE * self.chains.draws[..., 0].size:
            return f"{self.chains.divergences} trajectories diverged"
        for summary in map(summarize, np.moveaxis(self.chains.draws, -1, 0)):
            if not summary.converged:
                return f"no convergence, with R-hat {summary.r_hat:.3f} and ESS {summary.ess:.0f}"
        return None


def pooled(draws: Mapping[str, Array]) -> dict[str, Array]:
    """All chains end to end."""
    return {name: each.reshape(-1, *each.shape[2:]) for name, each in draws.items()}


def run_hmc(
    problem: Problem,
    new: Values,
    rng: np.random.Generator,
    *,
    draws: int = DRAWS,
    progress: Callable[[], object] = lambda: None,
) -> Samples:
    """`new` holds the covariates of the observation to predict."""
    # Extra chains are nearly free until the data fill the arrays.
    count = int(np.clip(100_000 // (problem.size * problem.dimension + 1), 4, 64))
    try:
        joint = problem.joint()
        chains = sample(
            joint.log_density,
            np.zeros(joint.dimension),
            gradient=joint.gradient,
            rng=rng,
            chains=count,
            draws=draws,
            warmup=WARMUP,
            progress=progress,
        )
    except ValueError as error:
        raise InputError(f"HMC cannot sample this model on these data: {error}") from None
    posterior = joint.constrain(chains.draws)
    covariates = {name: np.asarray(value)[None] for name, value in new.items()}
    drawn = problem.draw_rows(rng, pooled(posterior), covariates, (count * draws, 1))
    predictive = {name: x.reshape(count, draws, *x.shape[2:]) for name, x in drawn.items()}
    return Samples(posterior, predictive, chains)
