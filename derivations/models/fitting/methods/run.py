"""From a problem and the name of a method to its result."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.models.bayes.model import Model
from derivations.models.fitting.methods.ascent import ITERATIONS, ascend
from derivations.models.fitting.methods.gibbs import run_gibbs
from derivations.models.fitting.methods.inference import Inference
from derivations.models.fitting.methods.posteriors import factor
from derivations.models.fitting.methods.program import Program
from derivations.models.fitting.methods.sweeps import NOT_FINITE
from derivations.models.fitting.plated.problem import PlatedProblem
from derivations.models.fitting.sampling import Stage, require_draws, unseen
from derivations.models.schemes import Method, Scheme, derive_scheme

MAX_RESTARTS, MAX_ITERATIONS = 1000, 1_000_000


@dataclass(frozen=True)
class Settings:
    """None stands for the method's own choice."""

    seed: int = 0
    draws: int | None = None
    restarts: int | None = None
    iterations: int | None = None

    def __post_init__(self) -> None:
        if self.draws is not None:
            require_draws(self.draws)
        for name, limit in (("restarts", MAX_RESTARTS), ("iterations", MAX_ITERATIONS)):
            if (value := getattr(self, name)) is not None and not 1 <= value <= limit:
                raise InputError(f"{name} must be from 1 to {limit}, not {value}")


@lru_cache(maxsize=64)
def scheme_for(model: Model, method: str, latent: tuple[str, ...] | None = None) -> Scheme:
    return derive_scheme(model, method, latent)


def run(
    scheme: Scheme, problem: PlatedProblem, settings: Settings, stage: Stage = unseen
) -> Inference:
    if not problem.size:
        raise InputError(f"there are no data for the method {scheme.method} to run on")
    program, rng = Program(scheme, problem), np.random.default_rng(settings.seed)
    if scheme.method is Method.EXACT:
        return solved(program)
    many_modes = any(
        each.domain.discrete or (each.domain is Domain.VECTOR and each.plates)
        for each in problem.unknowns
    )
    if scheme.method is Method.GIBBS:
        restarts = settings.restarts or (3 if many_modes else 1)
        return run_gibbs(program, rng, draws=settings.draws, restarts=restarts, stage=stage)
    restarts = settings.restarts or (8 if many_modes else 2)
    iterations = settings.iterations or ITERATIONS
    return ascend(program, rng, restarts=restarts, iterations=iterations, stage=stage)


@np.errstate(all="ignore")
def solved(program: Program) -> Inference:
    """The exact method: the updates are the posterior's factors, and depend on the data alone."""
    state, scheme = program.state(), program.scheme
    for updater in program.updaters:
        updater.define(state)
    found = Inference(
        program.problem,
        scheme.method,
        {updater.name: factor(updater, state) for updater in program.in_model_order},
        parameters=program.parameters(state),
    )
    if not all(np.isfinite(value).all() for value in found.parameters.values()):
        raise InputError(f"the posterior {NOT_FINITE}")
    if scheme.log_evidence is None:
        return found
    log_evidence = program.compiler.formula(scheme.log_evidence, {})(state).item()
    return replace(found, log_evidence=log_evidence)
