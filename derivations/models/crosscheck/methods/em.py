"""EM against its objective ln p(D, estimates), which is taken from the log joint alone.

For a normalised q, if ln p(D, z, θ) − ln q(z) is the same at every z, then it is ln p(D, θ). So a
derived E step can sum or integrate the latent variables out without being trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from derivations.models.crosscheck.methods.conditionals import TOLERANCE
from derivations.models.crosscheck.methods.variational import (
    MAX_ITERATIONS,
    Factors,
    draw,
    log_density,
    rises,
)
from derivations.models.crosscheck.outcome import CrossCheck, Status, by_name, inconclusive, within
from derivations.models.crosscheck.plated_scenarios import Scenarios
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array
from numerics.network import Points
from numerics.transforms import Unbounded

#: After each iteration: the estimates, and the objective if the code under test states it.
Climb = Iterable[tuple[Mapping[str, Array], float | None]]

MAX_SLOPE = 1e-4

_ROWS = 30
_STEP = 1e-5
_TO_THE_EDGE = 12.0  # in logarithms, from the first estimate
_WITNESSES = 3


@dataclass(frozen=True)
class Objective:
    """ln p(D, θ), where `posterior` gives the distribution of the other unknowns at each θ."""

    problem: PlatedProblem
    posterior: Callable[[Points], Factors]
    rng: Generator
    # The unknowns whose priors are left out, as for maximum likelihood.
    without: Collection[str] = ()

    @np.errstate(all="ignore")
    def __call__(self, estimates: Points) -> tuple[Array, float]:
        """Its value at each point, and how much that depends on z, as it must not."""
        problem, factors = self.problem, self.posterior(estimates)
        count = max(map(len, estimates.values()), default=1)
        kept = [s.name for s in problem.network.statements if s.name not in self.without]
        values = np.array(
            [
                problem.network.log_joint({**estimates, **latent}, kept)
                - log_density(problem, factors, latent)
                for latent in (draw(problem, factors, count, self.rng) for _ in range(_WITNESSES))
            ]
        )
        return values[0], float((np.ptp(values, axis=0) / (1 + np.abs(values[0]))).max())


def check_em(
    scenarios: Scenarios, start: Callable[[PlatedProblem], tuple[Climb, Objective]]
) -> dict[str, CrossCheck]:
    trials = [_trial(*start(scenarios.draw(_ROWS, others))) for others in (2, 3)]
    if any(check.status is Status.INCONCLUSIVE for check in by_name(trials).values()):
        trials += [_trial(*start(scenarios.draw(10 * _ROWS))) for _ in range(2)]
    return by_name(trials)


def check_evidence(objective: Objective, stated: float) -> CrossCheck:
    """With nothing estimated, the objective is ln p(D)."""
    (value,), spread = objective({})
    error = max(spread, abs(stated - value) / (1 + abs(value)))
    complaint = f"ln p(D) is {stated:.9g}, but the joint over the posterior is {value:.9g}"
    return within(float(error), TOLERANCE, complaint)


@np.errstate(all="ignore")
def _trial(climb: Climb, objective: Objective) -> dict[str, CrossCheck]:
    problem, path, stated = objective.problem, list[Array](), []
    has_settled = is_on_edge = False
    for estimates, value in islice(climb, MAX_ITERATIONS):
        point = _unconstrained(problem, estimates)
        travel = np.abs(point - (path[0] if path else point))[_bounded(problem, estimates)]
        if is_on_edge := not (np.isfinite(point).all() and (travel < _TO_THE_EDGE).all()):
            break
        has_settled = bool(path) and np.allclose(point, path[-1], rtol=1e-9, atol=1e-9)
        path.append(point)
        stated.append(value)
        if has_settled:
            break
    edge = inconclusive("an estimate goes to the edge of its range")
    if len(path) < 2:
        return dict.fromkeys(("em-rises", "em-gradient"), edge)

    shifts = _STEP * np.eye(len(path[-1]))
    points = np.vstack([path, path[-1] + shifts, path[-1] - shifts])
    values, spread = objective(_constrained(problem, estimates, points))
    if spread > TOLERANCE:
        reason = "the E step is not the posterior of the latent variables"
        return {"em-value": CrossCheck(Status.FAIL, spread, reason)}
    trace, above, below = np.split(values, [len(path), len(path) + len(shifts)])
    checks = {"em-rises": rises(trace.tolist(), "objective")}
    if stated[0] is not None:
        errors = np.abs(np.array(stated) - trace) / (1 + np.abs(trace))
        at = errors.argmax()
        complaint = f"the objective is said to be {stated[at]:.9g}, but is {trace[at]:.9g}"
        checks["em-value"] = within(float(errors[at]), TOLERANCE, complaint)
    slopes = np.abs(above - below) / (2 * _STEP)
    owners = [name for name in estimates for _ in range(_size(problem, name))]
    complaint = (
        f"at the end, the objective has the slope {slopes.max():.3g} in {owners[slopes.argmax()]}"
    )
    found = within(float(slopes.max()), MAX_SLOPE, complaint)
    if found.status is Status.FAIL and not has_settled:
        found = edge if is_on_edge else inconclusive(f"no convergence by iteration {len(path)}")
    return checks | {"em-gradient": found}


def _size(problem: PlatedProblem, name: str) -> int:
    return problem.network.shapes[name].rows * problem.network.outlines[name].transform.size


def _bounded(problem: PlatedProblem, names: Iterable[str]) -> Array:
    """For each coordinate, whether a large value means the edge of a range."""
    outlines = problem.network.outlines
    is_bounded = {n: not isinstance(outlines[n].transform, Unbounded) for n in names}
    return np.repeat(list(is_bounded.values()), [_size(problem, name) for name in is_bounded])


@np.errstate(all="ignore")
def _unconstrained(problem: PlatedProblem, estimates: Mapping[str, Array]) -> Array:
    network = problem.network
    try:
        parts = [
            network.outlines[name].transform.unconstrain(
                network.shapes[name].by_row(value[None])[0]
            )
            for name, value in estimates.items()
        ]
    except np.linalg.LinAlgError:  # a matrix that is not positive definite
        return np.full(sum(_size(problem, name) for name in estimates), np.nan)
    return np.concatenate(parts, axis=None)


def _constrained(problem: PlatedProblem, names: Collection[str], points: Array) -> dict[str, Array]:
    network, found = problem.network, {}
    ends = np.cumsum([_size(problem, name) for name in names])
    for name, block in zip(names, np.split(points, ends[:-1], axis=1), strict=True):
        transform = network.outlines[name].transform
        values, _ = transform.constrain(block.reshape(-1, transform.size))
        found[name] = values.reshape(len(points), *network.shapes[name].whole)
    return found
