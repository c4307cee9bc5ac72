"""HMC on the log joint of a model with plates, with its discrete unknowns summed out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from sympy import Expr

from derivations.errors import InputError
from derivations.models.fitting.methods.inference import Inference, sampler_doubt
from derivations.models.fitting.methods.labels import (
    exchangeable,
    matching_orders,
    reordered,
    rising_order,
)
from derivations.models.fitting.methods.posteriors import Sampled
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes
from derivations.models.fitting.sampling import DRAWS, Samples, Stage, sample_joint, unseen
from numerics.arrays import Array
from numerics.hmc import Chains
from numerics.marginal import MarginalJoint

MAX_COORDINATES = 1000  # the sampler's mass matrix is dense

_ALIGNMENT_ROUNDS = 2


def sample_plated(
    problem: PlatedProblem, rng: np.random.Generator, *, draws: int = DRAWS, stage: Stage = unseen
) -> Samples:
    pooled, chains = sample_unordered(problem, rng, draws=draws, stage=stage)
    for size in exchangeable(problem):
        pooled = _in_order(problem, pooled, size)
    shape = chains.draws.shape[:2]
    return Samples({k: v.reshape(*shape, *v.shape[1:]) for k, v in pooled.items()}, {}, chains)


def sample_unordered(
    problem: PlatedProblem,
    rng: np.random.Generator,
    *,
    draws: int,
    stage: Stage = unseen,
    hasty: bool = False,
) -> tuple[dict[str, Array], Chains]:
    """The real unknowns in all chains end to end, with the components as they were drawn."""
    try:
        plain = MarginalJoint(problem.network)
    except ValueError as error:
        raise InputError(f"HMC cannot sample this model: {error}; try --method gibbs") from None
    if not 0 < plain.dimension <= MAX_COORDINATES:
        raise InputError(
            f"HMC takes from 1 to {MAX_COORDINATES} real unknowns, and this model has "
            f"{plain.dimension}; try --method gibbs"
        )
    forms: list[Callable[[], MarginalJoint]] = [lambda: plain]
    if problem.network.non_centred()[1]:
        forms.insert(0, partial(MarginalJoint, problem.network, non_centred=True))
    joint, chains = sample_joint(forms, plain.cells, rng, draws, stage, hasty=hasty)
    return joint.constrain(chains.draws.reshape(-1, joint.dimension)), chains


def as_inference(problem: PlatedProblem, samples: Samples) -> Inference:
    posterior = {name: Sampled(draws) for name, draws in samples.posterior.items()}
    doubt = samples.doubt if samples.chains.divergences else sampler_doubt(posterior)
    return Inference(problem, "hmc", posterior, doubt=doubt)


def _in_order(problem: PlatedProblem, draws: dict[str, Array], size: Expr) -> dict[str, Array]:
    """Each draw's components are matched with the typical ones, which are then sorted."""
    axes = {v.name: axis_sizes(v) for v in problem.unknowns if v.name in draws}

    def ordered(orders: Array) -> dict[str, Array]:
        return {name: reordered(value, axes[name], size, orders) for name, value in draws.items()}

    for round_number in range(_ALIGNMENT_ROUNDS):
        blocks = [
            np.moveaxis(draws[name], 1 + sizes.index(size), 1)
            for name, sizes in axes.items()
            if sizes.count(size) == 1
        ]
        if not blocks:
            return draws
        profiles = np.concatenate([b.reshape(*b.shape[:2], -1) for b in blocks], axis=2)
        profiles = (profiles - profiles.mean(axis=(0, 1))) / profiles.std(axis=(0, 1))
        reference = profiles.mean(axis=0) if round_number else profiles[0]
        draws = ordered(matching_orders(profiles, reference))
    return ordered(rising_order(problem, size, {k: v.mean(axis=0) for k, v in draws.items()})[None])
