"""HMC on a model's own log joint, with draws from the predictive."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from derivations.errors import InputError
from derivations.models.fitting.problem import Problem
from numerics.arrays import Array
from numerics.diagnostics import summarize
from numerics.hmc import Chains, sample
from numerics.joint import Joint
from numerics.marginal import MarginalJoint
from numerics.statements import Values

DRAWS, MIN_DRAWS, MAX_DRAWS = 500, 10, 100_000

#: Begins a stage of progress with so many parts. Its result is called after each part.
Stage = Callable[[str, int], Callable[[], None]]

Target = TypeVar("Target", Joint, MarginalJoint)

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
        # Chains that number a mixture's components differently agree once those are in order.
        ordered = [v.reshape(*v.shape[:2], -1) for v in self.posterior.values()]
        coordinates = np.concatenate(ordered or [self.chains.draws], axis=2)
        for summary in map(summarize, filter(np.ptp, np.moveaxis(coordinates, -1, 0))):
            if not summary.converged:
                return f"no convergence, with R-hat {summary.r_hat:.3f} and ESS {summary.ess:.0f}"
        return None


def pooled(draws: Mapping[str, Array]) -> dict[str, Array]:
    """All chains end to end."""
    return {name: each.reshape(-1, *each.shape[2:]) for name, each in draws.items()}


def unseen(description: str, total: int) -> Callable[[], None]:
    return lambda: None


def run_hmc(
    problem: Problem,
    new: Values,
    rng: np.random.Generator,
    *,
    draws: int = DRAWS,
    stage: Stage = unseen,
) -> Samples:
    """`new` holds the covariates of the observation to predict."""
    joint, chains = sample_joint(
        [problem.joint], problem.size * problem.dimension, rng, draws, stage
    )
    count = len(chains.draws)
    posterior = joint.constrain(chains.draws)
    covariates = {name: np.asarray(value)[None] for name, value in new.items()}
    drawn = problem.draw_rows(rng, pooled(posterior), covariates, (count * draws, 1))
    predictive = {name: x.reshape(count, draws, *x.shape[2:]) for name, x in drawn.items()}
    return Samples(posterior, predictive, chains)


def require_draws(draws: int) -> None:
    if not MIN_DRAWS <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from {MIN_DRAWS} to {MAX_DRAWS}, not {draws}")


def sample_joint(
    forms: Sequence[Callable[[], Target]],
    cells: int,
    rng: np.random.Generator,
    draws: int,
    stage: Stage,
    *,
    hasty: bool = False,
) -> tuple[Target, Chains]:
    """Each of the `forms` of one density in turn, also with smaller steps, until nothing diverges.

    `cells` is the size of the largest array in the density at one point. A `hasty` run has half
    the chains, and keeps its first attempt.
    """
    require_draws(draws)
    # Extra chains are nearly free until the data fill the arrays.
    count = int(np.clip(100_000 // (cells + 1), 4, 32 if hasty else 64))
    try:
        for joint in (form() for form in forms):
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
                if hasty or not chains.divergences:
                    return joint, chains
    except ValueError as error:
        raise InputError(f"HMC cannot sample this model on these data: {error}") from None
    return joint, chains
