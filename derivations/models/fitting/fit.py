"""Fitting a model to arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike
from sympy import S

from derivations.errors import InputError
from derivations.kernel.claim import Verdict
from derivations.models.bayes import derive
from derivations.models.bayes.derivation import Derivation, Topic
from derivations.models.bayes.model import Model
from derivations.models.catalogue import CATALOGUE, SCHEME_CATALOGUE, Entry, SchemeEntry, load_model
from derivations.models.chains import Step
from derivations.models.fitting.distributions import Frozen, Marginal
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.inputs import (
    as_numbers,
    pose,
    preset,
    require_conditions,
    require_known,
    shaped,
)
from derivations.models.fitting.methods.hamiltonian import sample_plated
from derivations.models.fitting.methods.inference import Inference
from derivations.models.fitting.methods.run import Settings, run, scheme_for
from derivations.models.fitting.plated.inputs import pose_plated
from derivations.models.fitting.plated.problem import PlatedProblem
from derivations.models.fitting.problem import Problem, columns
from derivations.models.fitting.sampling import DRAWS, Samples, Stage, run_hmc, unseen
from derivations.models.schemes import Method, Scheme
from derivations.models.schemes.engine import usual_method
from numerics.arrays import Array

ModelLike = Model | str | os.PathLike[str]


@dataclass(frozen=True)
class Fit:
    """The exact posterior. Distributions are frozen `scipy.stats` ones wherever SciPy has one."""

    n: int
    # The updated parameters, such as `a_hat`.
    parameters: Mapping[str, Array]
    # The marginal of each unknown.
    posterior: Mapping[str, Frozen]
    # For each observed name, the distribution of its next value.
    predictive: Mapping[str, Frozen]
    log_evidence: float
    # What the figures are drawn from.
    _problem: Problem | None = field(default=None, repr=False, compare=False)


@overload
def fit(
    model: ModelLike,
    data: Any,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    at: Mapping[str, ArrayLike] | None = None,
) -> Fit: ...
@overload
def fit(
    model: ModelLike,
    data: Any,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    method: str,
    latent: Sequence[str] | None = None,
    seed: int = 0,
    draws: int | None = None,
    restarts: int | None = None,
    iterations: int | None = None,
) -> Inference: ...
def fit(
    model: ModelLike,
    data: Any,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    at: Mapping[str, ArrayLike] | None = None,
    method: str | None = None,
    latent: Sequence[str] | None = None,
    seed: int = 0,
    draws: int | None = None,
    restarts: int | None = None,
    iterations: int | None = None,
) -> Fit | Inference:
    """Fit a model: a `Model`, a catalogue name or a file.

    `data` is an array with one row for each observation, or a mapping from names to such arrays.
    `at` gives the covariates for the predictive; by default they are those of the last row.
    `method` is `exact`, `gibbs`, `variational` or `em`. The result is a `Fit` for a conjugate model
    with one plate, and otherwise an `Inference`; what it has to warn of is also warned of here.
    """
    model, settings = as_model(model), Settings(seed, draws, restarts, iterations)
    if (scheme := chosen_scheme(model, method, latent)) is None:
        problem = pose(model, data, constants or {})
        return as_fit(solve(sound_derivation(model), problem, new_covariates(problem, at or {})))
    require_no_prediction(at)
    result = run_sound(scheme, pose_plated(model, data, constants or {}), settings)
    for warning in filter(None, (*result.warnings, result.doubt)):
        warnings.warn(warning, stacklevel=2)
    return result


def as_fit(solution: Solution) -> Fit:
    return Fit(
        solution.exact.problem.size,
        solution.parameters,
        {name: marginal.frozen() for name, marginal in solution.posterior.items()},
        {name: marginal.frozen() for name, marginal in solution.predictive.items()},
        solution.log_evidence,
        solution.exact.problem,
    )


def chosen_scheme(model: Model, method: str | None, latent: Sequence[str] | None) -> Scheme | None:
    """None where the closed forms of a model with one plate are meant."""
    entry = scheme_entry(model)
    if method is None and (entry or not model.is_flat):
        method = entry.methods[0] if entry else usual_method(model)
    if model.is_flat and method in (None, Method.EXACT) and not latent:
        return None
    return scheme_for(model, method or Method.EXACT, tuple(latent) if latent else None)


def run_sound(
    scheme: Scheme, problem: PlatedProblem, settings: Settings, stage: Stage = unseen
) -> Inference:
    """Have the kernel check the updates first. `verify` has done so for the catalogue's."""
    entry = scheme_entry(scheme.model)
    is_known = entry and scheme.method in entry.methods and scheme.method is not Method.EM
    unproved = () if is_known else _unproved(scheme.steps, scheme.model)
    result = run(scheme, problem, settings, stage)
    return replace(result, warnings=(*unproved, *result.warnings))


def require_no_prediction(at: object) -> None:
    if at:
        raise InputError(
            "--at (in Python, at=) is for the predictive, which only the exact method and HMC "
            "give, for a model with one plate"
        )


def sample_posterior(
    model: ModelLike,
    data: Any,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    at: Mapping[str, ArrayLike] | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Samples:
    """Sample any model by HMC, conjugate or not. The arguments are those of `fit`."""
    model, rng = as_model(model), np.random.default_rng(seed)
    if not model.is_flat:
        require_no_prediction(at)
        return sample_plated(pose_plated(model, data, constants or {}), rng, draws=draws)
    problem = pose(model, data, constants or {})
    return run_hmc(problem, new_covariates(problem, at or {}), rng, draws=draws)


def as_model(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else load_model(os.fspath(model))


def catalogue_entry(model: Model) -> Entry | None:
    entry = CATALOGUE.get(model.name)
    return entry if entry and entry.model == model else None


def scheme_entry(model: Model) -> SchemeEntry | None:
    entry = SCHEME_CATALOGUE.get(model.name)
    return entry if entry and entry.model == model else None


@lru_cache(maxsize=64)
def sound_derivation(model: Model) -> Derivation:
    return require_closed_forms(derive(model))


def require_closed_forms(derivation: Derivation) -> Derivation:
    """Have the kernel check what the numbers will come from. It warns of an undecided step."""
    if derivation.obstacle:
        raise InputError(
            f"{derivation.obstacle.message}\nThere is no closed form to evaluate, but `fit --hmc` "
            "(in Python, `sample_posterior`) samples the model, and `--method` has other ways."
        )
    # The catalogue's derivations never change and `verify` proves them, so the centring will do.
    known = catalogue_entry(derivation.model) is not None
    sections = [s for s in derivation.sections if s.topic is Topic.CENTRED or not known]
    steps = [step for section in sections for chain in section.chains for step in chain.steps]
    for warning in _unproved(steps, derivation.model):
        warnings.warn(warning, stacklevel=4)
    return derivation


def _unproved(steps: Iterable[Step], model: Model) -> list[str]:
    verdicts = {step.outcome.verdict for step in steps}
    advice = f"`derivations verify` shows which, for {model.name}"
    if Verdict.REFUTED in verdicts:
        raise InputError(f"a step of the derivation is false, which is a bug of ours; {advice}")
    warning = f"the formulas rest on a step that is not proved; {advice}"
    return [warning] if verdicts - {Verdict.PROVED} else []


def new_covariates(problem: Problem, at: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """The row to predict at: as given, else as in the last row of the data."""
    model = problem.model
    inputs = set().union(*(problem.statements[s.variable.name].inputs() for s in model.observed))
    variables = [v for v in columns(model) if v.name in inputs]
    require_known(at, [variable.name for variable in variables], "covariate")
    row = {}
    for variable in variables:
        if variable.name in at:
            row[variable.name] = shaped(
                problem, variable, as_numbers(at[variable.name], variable.name)
            )
        elif problem.size:
            row[variable.name] = problem.data[variable.name][-1]
        else:
            row[variable.name] = shaped(
                problem, variable, preset(problem, variable.typical or S.One)
            )
    if at:
        require_conditions(
            replace(problem, data={name: value[None] for name, value in row.items()}),
            lambda _: "the row to predict",
        )
    return row


@dataclass(frozen=True)
class Solution:
    parameters: dict[str, Array]
    posterior: dict[str, Marginal]
    predictive: dict[str, Marginal]
    log_evidence: float
    exact: Exact


def solve(derivation: Derivation, problem: Problem, new: Mapping[str, Array]) -> Solution:
    exact = Exact(derivation, problem)
    parameters, log_evidence = exact.parameters(), exact.log_evidence()
    for name, value in {**parameters, "the log evidence": np.array(log_evidence)}.items():
        if not np.isfinite(value).all():
            raise InputError(
                f"{name} is not finite: the data are impossible under the model, or too large "
                "for floating point"
            )
    exact = exact.given(new=new)
    return Solution(
        parameters,
        {result.variable.name: Marginal(result, exact) for result in derivation.marginals},
        {result.variable.name: Marginal(result, exact) for result in derivation.predictives},
        log_evidence,
        exact,
    )
