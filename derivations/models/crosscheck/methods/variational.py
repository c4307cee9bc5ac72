"""Variational Bayes against Monte Carlo averages of the log joint under its own factors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import special

from derivations.errors import InputError
from derivations.models.crosscheck.outcome import (
    CrossCheck,
    Status,
    by_name,
    combined,
    inconclusive,
    within,
)
from derivations.models.crosscheck.plated_scenarios import Scenarios, scattered
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array
from numerics.network import Points


class Law(Protocol):
    """The distribution of each element of one unknown, on arrays with the axes (points, rows)."""

    def draw(self, rng: Generator, size: tuple[int, int], /) -> Array: ...

    def log_pdf(self, x: Array, /) -> Array: ...


Factors = Mapping[str, Law]
#: After each iteration, the factors and their ELBO.
Ascent = Iterable[tuple[Factors, float]]

MAX_Z = 5.0
MAX_ITERATIONS = 3000

_FALL = 1e-9
_DRAWS, _EVIDENCE_DRAWS, _PAIRS = 10_000, 20_000, 3
# In nats. An event too rare to be drawn moves an average, and leaves no trace in its spread.
_LEAST_ERROR = 0.004
_MAX_EVIDENCE_ERROR = 0.5
_UNDERFLOW = "draws from the factors are too extreme for floating point"


def check_variational(
    scenarios: Scenarios, ascend: Callable[[PlatedProblem], Ascent]
) -> dict[str, CrossCheck]:
    trials, rng = [], scenarios.rng
    for is_tiny, problem in enumerate([scenarios.draw(12, 3), *map(scenarios.draw, (2, 3))]):
        trace: list[float] = []
        for factors, elbo in islice(ascend(problem), MAX_ITERATIONS):  # noqa: B007
            trace.append(elbo)
            if has_settled(trace) or not np.isfinite(elbo):
                break
        if not trace:
            raise InputError("the code under test yields no iteration")
        checks = {"elbo-rises": rises(trace, "ELBO")}
        if np.isfinite(trace[-1]):
            checks["elbo-value"] = _value(problem, factors, trace[-1], rng)
            checks["factors"] = _optimal(problem, factors, rng)
            if checks["factors"].status is Status.FAIL and not has_settled(trace):
                checks["factors"] = inconclusive(f"no convergence by iteration {len(trace)}")
            if is_tiny:
                checks["elbo-bound"] = _bound(problem, factors, trace[-1], rng)
        trials.append(checks)
    return by_name(trials)


def has_settled(trace: Sequence[float]) -> bool:
    return len(trace) > 2 and np.ptp(trace[-3:]) < 1e-11 * (1 + abs(trace[-1]))


def rises(trace: Sequence[float], name: str) -> CrossCheck:
    if not np.isfinite(trace).all():
        return CrossCheck(Status.FAIL, reason=f"the {name} is not finite")
    if len(trace) < 2:
        return inconclusive("there is only one iteration")
    falls = -np.diff(trace)
    at = int(falls.argmax())
    complaint = f"the {name} falls by {falls[at]:.3g} in iteration {at + 2}"
    return within(max(0.0, float(falls[at])) / (1 + abs(trace[at])), _FALL, complaint)


def draw(problem: PlatedProblem, factors: Factors, count: int, rng: Generator) -> dict[str, Array]:
    shapes = problem.network.shapes
    return {
        name: shapes[name].unpadded(np.asarray(law.draw(rng, (count, shapes[name].rows)), float))
        for name, law in factors.items()
    }


@np.errstate(all="ignore")
def log_density(problem: PlatedProblem, factors: Factors, points: Points) -> Array:
    shapes = problem.network.shapes
    each = (law.log_pdf(shapes[name].by_row(points[name])) for name, law in factors.items())
    return sum((logs.sum(axis=1) for logs in each), np.zeros(1))


def _mean_and_error(values: Array) -> tuple[float, float]:
    return float(values.mean()), float(values.std() / np.sqrt(len(values)) + _LEAST_ERROR)


@np.errstate(all="ignore")
def _value(problem: PlatedProblem, factors: Factors, elbo: float, rng: Generator) -> CrossCheck:
    points = draw(problem, factors, _DRAWS, rng)
    gaps = problem.network.log_joint(points) - log_density(problem, factors, points)
    if not np.isfinite(gaps).all():
        return inconclusive(_UNDERFLOW)
    mean, error = _mean_and_error(gaps)
    complaint = f"the ELBO is {elbo:.6g}, but E[ln p − ln q] is {mean:.6g} ± {error:.1g}"
    return within(abs(elbo - mean) / error, MAX_Z, complaint)


@np.errstate(all="ignore")
def _optimal(problem: PlatedProblem, factors: Factors, rng: Generator) -> CrossCheck:
    """At a fixed point, each log factor is the expected log joint, up to a constant."""
    points, trials = draw(problem, factors, _DRAWS, rng), []
    anywhere = scattered(problem, _PAIRS + 1, rng)
    for name, law in factors.items():
        # The draws of a label that is nearly sure would all be the same.
        is_label = problem.network.outlines[name].discrete
        values = anywhere[name] if is_label else points[name][: _PAIRS + 1]
        logs = log_density(problem, {name: law}, {name: values})
        heights = [problem.network.log_joint({**points, name: value[None]}) for value in values]
        for at in range(1, len(values)):
            mean, error = _mean_and_error(heights[at] - heights[0])
            if not np.isfinite(mean + (change := logs[at] - logs[0])):
                trials.append(inconclusive(_UNDERFLOW))
                continue
            complaint = (
                f"between two values of {name}, ln q changes by {change:.4g}, but the expected "
                f"log joint by {mean:.4g} ± {error:.1g}"
            )
            trials.append(within(float(abs(change - mean) / error), MAX_Z, complaint))
    return combined(trials)


def _bound(problem: PlatedProblem, factors: Factors, elbo: float, rng: Generator) -> CrossCheck:
    evidence, error = log_evidence(problem, factors, rng)
    if not error <= _MAX_EVIDENCE_ERROR:
        return inconclusive("the evidence could not be integrated")
    complaint = f"the ELBO is {elbo:.6g}, above the log evidence {evidence:.6g} ± {error:.1g}"
    return within(max(elbo - evidence, 0) / error, MAX_Z, complaint)


@np.errstate(all="ignore")
def log_evidence(problem: PlatedProblem, factors: Factors, rng: Generator) -> tuple[float, float]:
    """ln p(D) and its error, by importance sampling from the prior and the factors, half each.

    The prior keeps the weights bounded, and finds the modes that the factors leave out.
    """
    network = problem.network
    try:
        halves = [network.draw(rng, _EVIDENCE_DRAWS, problem.data)]
    except ValueError:  # NumPy refuses a parameter that is out of range
        return np.nan, np.nan
    halves.append(draw(problem, factors, _EVIDENCE_DRAWS, rng))
    points = {name: np.concatenate([half[name] for half in halves]) for name in factors}
    prior = network.log_joint(points, list(factors))
    proposal = np.logaddexp(prior, log_density(problem, factors, points)) - np.log(2)
    logs = np.nan_to_num(network.log_joint(points) - proposal, nan=-np.inf, neginf=-np.inf)
    evidence = float(special.logsumexp(logs) - np.log(len(logs)))
    return evidence, _mean_and_error(np.exp(logs - evidence))[1]
