"""Fitting a model to arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sympy import S

from derivations.errors import InputError
from derivations.kernel.claim import Verdict
from derivations.models.bayes import derive
from derivations.models.bayes.derivation import Derivation, Topic
from derivations.models.bayes.model import Model
from derivations.models.catalogue import CATALOGUE, Entry, load_model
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
from derivations.models.fitting.problem import Problem, columns
from derivations.models.fitting.sampling import DRAWS, Samples, run_hmc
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


def fit(
    model: ModelLike,
    data: Any,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    at: Mapping[str, ArrayLike] | None = None,
) -> Fit:
    """Fit a conjugate model: a `Model`, a catalogue name or a file.

    `data` is an array with one row for each observation, or a mapping from names to such arrays.
    `at` gives the covariates for the predictive; by default they are those of the last row.
    """
    model = as_model(model)
    problem = pose(model, data, constants or {})
    solution = solve(sound_derivation(model), problem, new_covariates(problem, at or {}))
    return Fit(
        problem.size,
        solution.parameters,
        {name: marginal.frozen() for name, marginal in solution.posterior.items()},
        {name: marginal.frozen() for name, marginal in solution.predictive.items()},
        solution.log_evidence,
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
    problem = pose(as_model(model), data, constants or {})
    new = new_covariates(problem, at or {})
    return run_hmc(problem, new, np.random.default_rng(seed), draws=draws)


def as_model(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else load_model(os.fspath(model))


def catalogue_entry(model: Model) -> Entry | None:
    entry = CATALOGUE.get(model.name)
    return entry if entry and entry.model == model else None


@lru_cache(maxsize=64)
def sound_derivation(model: Model) -> Derivation:
    return require_closed_forms(derive(model))


def require_closed_forms(derivation: Derivation) -> Derivation:
    """Have the kernel check what the numbers will come from. It warns of an undecided step."""
    if derivation.obstacle:
        raise InputError(
            f"{derivation.obstacle.message}\nThere is no closed form to evaluate, but `fit --hmc` "
            "(in Python, `sample_posterior`) samples the model."
        )
    # The catalogue's derivations never change and `verify` proves them, so the centring will do.
    known = catalogue_entry(derivation.model) is not None
    sections = [s for s in derivation.sections if s.topic is Topic.CENTRED or not known]
    verdicts = [step.outcome.verdict for s in sections for c in s.chains for step in c.steps]
    advice = f"`derivations verify` shows which, for {derivation.model.name}"
    if Verdict.REFUTED in verdicts:
        raise InputError(f"a step of the derivation is false, which is a bug of ours; {advice}")
    if set(verdicts) - {Verdict.PROVED}:
        warnings.warn(f"the closed forms rest on a step that is not proved; {advice}", stacklevel=4)
    return derivation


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
    )
