"""A sampler against HMC on the same data, and by Geweke's (2004) test of the joint distribution.

Quantities are compared by their ranks, which have moments whatever the tails. Chains are
independent, so the spread of their means gives the standard error.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.random import Generator

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.models.crosscheck.outcome import (
    CrossCheck,
    Status,
    confirmed,
    inconclusive,
    within,
)
from derivations.models.crosscheck.plated_scenarios import Scenarios, scattered
from derivations.models.fitting.methods.hamiltonian import sample_unordered
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array
from numerics.marginal import MarginalJoint
from numerics.network import Points

#: One sweep of each chain. The points may bring their own data. It returns the unknowns.
Sweep = Callable[[Points], dict[str, Array]]
#: Makes the sweep for a problem, leaving the named unknowns as they are.
Sampler = Callable[[PlatedProblem, Collection[str]], Sweep]

MAX_Z = 4.5

_ROWS = 5
_CHAINS, _WARMUP, _DRAWS, _HMC_DRAWS = 32, 100, 400, 150
_GEWEKE_CHAINS, _GEWEKE_SWEEPS, _FORWARD_DRAWS = 600, 20, 20_000
_MAX_BETWEEN = 0.15  # the share of a quantity's variance that may lie between chains
_FEW_DIVERGENCES = 5
_TAME = 1e12


def check_sampler(
    scenarios: Scenarios, sampler: Sampler, *, can_hold: bool
) -> dict[str, CrossCheck]:
    """If the sampler `can_hold` an unknown fixed, a vague prior does not bar Geweke's test."""
    rng, checks = scenarios.rng, {}
    if not all(prior.variable.domain.discrete for prior in scenarios.model.priors):
        checks["hmc"] = confirmed(lambda: _against_hmc(scenarios.draw(_ROWS), sampler, rng))
    checks["geweke"] = confirmed(lambda: _geweke(scenarios.draw(_ROWS), sampler, rng, can_hold))
    return checks


def _against_hmc(problem: PlatedProblem, sampler: Sampler, rng: Generator) -> CrossCheck:
    try:
        reference, chains = sample_unordered(problem, rng, draws=_HMC_DRAWS, hasty=True)
    except InputError as error:
        return CrossCheck(Status.SKIPPED, reason=str(error).partition(";")[0])
    sweep, points, visited = sampler(problem, ()), scattered(problem, _CHAINS, rng), []
    for _ in range(_WARMUP + _DRAWS):
        visited.append(points := sweep(points))
    draws = {name: np.concatenate([each[name] for each in visited[_WARMUP:]]) for name in reference}
    if stuck := [name for name in reference if (visited[-1][name] == visited[0][name]).any()]:
        return CrossCheck(Status.FAIL, reason=f"an entry of {stuck[0]} never moves")

    joint = MarginalJoint(problem.network)
    ours, theirs = (
        values | {"the log posterior": joint.at_values(values, len(next(iter(values.values()))))}
        for values in (draws, reference)
    )
    scores, unmixed = [], set()
    for name, what, sampled, expected in _statistics(ours, theirs):
        by_chain = sampled.reshape(_DRAWS, _CHAINS).T, expected.reshape(-1, _HMC_DRAWS)
        if all(each.mean(axis=1).var() <= _MAX_BETWEEN * each.var() for each in by_chain):
            scores.append((_z(*(each.mean(axis=1) for each in by_chain)), what, name))
        else:
            unmixed.add(name)
    unseen = ", ".join(sorted(unmixed - {name for *_, name in scores}))
    z, what, _ = max(scores, default=(0.0, "", ""))
    if z <= MAX_Z and unseen:
        return inconclusive(f"the chains do not mix in {unseen}")
    if z > MAX_Z and chains.divergences > _FEW_DIVERGENCES:
        return inconclusive(f"{chains.divergences} of HMC's trajectories diverged")
    return within(z, MAX_Z, f"{what} is {z:.3g} standard errors from HMC's")


def _geweke(problem: PlatedProblem, sampler: Sampler, rng: Generator, can_hold: bool) -> CrossCheck:
    """A draw of the joint stays one as sweeps alternate with new data, however they mix."""
    held = _too_vague(problem, rng) if can_hold else {}
    network = problem.network
    try:
        forward = network.draw(rng, _FORWARD_DRAWS, held)
        is_tame = not any(_is_wild(problem, name, forward | held) for name in forward)
    except ValueError:  # NumPy refuses a parameter that is out of range
        is_tame = False
    if not is_tame or len(held) == len(problem.unknowns):
        return inconclusive("the priors are too vague to draw from")

    fixed = {name: value.repeat(_GEWEKE_CHAINS, axis=0) for name, value in held.items()}
    sweep, visited = sampler(problem, held), []
    points = fixed | network.draw(rng, _GEWEKE_CHAINS, held)
    for _ in range(_GEWEKE_SWEEPS):
        moved = sweep(points)
        visited.append(points | moved)
        try:
            points = moved | network.draw(rng, _GEWEKE_CHAINS, moved)
        except ValueError:
            return CrossCheck(Status.FAIL, reason="the sweeps drift until no data can be drawn")

    def quantities(values: Points) -> dict[str, Array]:
        densities = {f"the log density of {n}": network.log_joint(values, [n]) for n in forward}
        return {name: values[name] for name in forward} | densities

    backward = {name: np.concatenate([each[name] for each in visited]) for name in points}
    z, what = max(
        (_z(sampled.reshape(_GEWEKE_SWEEPS, -1).mean(axis=0), expected), what)
        for _, what, sampled, expected in _statistics(
            quantities(backward), quantities(forward | held)
        )
    )
    found = within(z, MAX_Z, f"{what} is {z:.3g} standard errors from that under the model")
    if held and found.status is Status.PASS:
        return replace(found, reason=f"with {', '.join(held)} fixed, since the prior is vague")
    return found


def _too_vague(problem: PlatedProblem, rng: Generator) -> dict[str, Array]:
    """A moderate value for each topmost unknown whose draws floating point cannot hold."""
    network, moderate, held = problem.network, scattered(problem, 1, rng), dict[str, Array]()
    for statement in network.unknowns:
        name = statement.name
        if statement.inputs() <= {*problem.given, *held}:
            others = {key: value for key, value in moderate.items() if key != name}
            drawn = network.draw(rng, 5 * _FORWARD_DRAWS, others | problem.data)
            if _is_wild(problem, name, others | drawn):
                held[name] = moderate[name]
    return held


def _is_wild(problem: PlatedProblem, name: str, values: Points) -> bool:
    sizes = np.abs(values[name])
    is_scale = any(v.name == name and v.domain is Domain.POSITIVE for v in problem.unknowns)
    is_possible = np.isfinite(problem.network.log_joint(values, [name])).all()
    return not is_possible or sizes.max() > _TAME or (is_scale and sizes.min() < 1 / _TAME)


def _statistics(
    sampled: Mapping[str, Array], expected: Mapping[str, Array]
) -> Iterator[tuple[str, str, Array, Array]]:
    """The name, a description, and both samples of each statistic.

    Those that pool a variable's entries do not depend on how components are numbered.
    """
    levels = {}
    for name, reference in expected.items():
        # Rounded, so that a constant with a blurred last digit has one rank.
        pair = [
            each.reshape(len(each), -1).astype(np.float32) for each in (sampled[name], reference)
        ]
        pooled = np.sort(np.concatenate(pair), axis=None)
        ranks = [
            (pooled.searchsorted(each) + pooled.searchsorted(each, "right")) / (2 * len(pooled))
            for each in pair
        ]
        centres = np.concatenate(ranks).mean(axis=0)
        levels[name] = [(each - centres).mean(axis=1) for each in ranks]
        for moment, (ours, theirs) in {
            "location": ranks,
            "spread": [(each - centres) ** 2 for each in ranks],
        }.items():
            yield name, f"the {moment} of {name}", ours.mean(axis=1), theirs.mean(axis=1)
            for at in range(ours.shape[1]) if ours.shape[1] > 1 else ():
                yield name, f"the {moment} of an entry of {name}", ours[:, at], theirs[:, at]
    for one, other in combinations(levels, 2):
        ours, theirs = map(np.multiply, levels[one], levels[other])
        yield one, f"the correlation of {one} with {other}", ours, theirs


def _z(one: Array, other: Array) -> float:
    """How far apart the means of two samples of independent values are."""
    error = np.sqrt(sum(each.var(ddof=1) / len(each) for each in (one, other) if len(each) > 1))
    return float(abs(one.mean() - other.mean()) / max(error, 1e-9))
