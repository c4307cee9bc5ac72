"""Where chains and restarts begin."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from derivations.models.bayes.model import Variable
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array

_LLOYD_STEPS = 3
_SEEDING_SAMPLE = 2000
_PLAUSIBLE = 15.0  # in unconstrained coordinates: past it, a prior's draw is no help


@np.errstate(all="ignore")
def starting_points(problem: PlatedProblem, members: range, rng: Generator) -> dict[str, Array]:
    """A value of each unknown for each member.

    Real unknowns start near 0 in unconstrained coordinates or, in every other member, at the scale
    of their priors. Labels come from clusters of the data or, in every fourth member, from chance.
    """
    points = {}
    for variable in problem.unknowns:
        if variable.domain.discrete:
            values = [_labels(problem, variable, rng, clustered=at % 4 != 3) for at in members]
            points[variable.name] = np.array(values, dtype=float)
        else:
            points[variable.name] = _real(problem, variable, np.array(members) % 2 == 1, rng)
    return points


def _real(problem: PlatedProblem, variable: Variable, by_prior: Array, rng: Generator) -> Array:
    shape, prior = problem.shape(variable), problem.network.outlines[variable.name]
    size = len(by_prior), shape.rows
    points = rng.uniform(-1, 1, (*size, prior.transform.size))
    # Only a scale can trap the others, and only a prior with no unknown in it can be drawn from.
    is_fixed = all(np.isfinite(getattr(prior, name)).all() for name in prior.parameters())
    if is_fixed and not shape.components and np.min(prior.support.lower) == 0:
        drawn = prior.transform.unconstrain(prior.draw(rng, size).ravel()).reshape(points.shape)
        points = np.where(by_prior[:, None, None] & (np.abs(drawn) < _PLAUSIBLE), drawn, points)
    values, _ = prior.transform.constrain(points.reshape(-1, prior.transform.size))
    return values.reshape(len(by_prior), *shape.whole)


def _labels(problem: PlatedProblem, label: Variable, rng: Generator, *, clustered: bool) -> Array:
    shape, support = problem.shape(label), problem.network.outlines[label.name].support
    low, high = np.min(support.lower), np.max(support.upper)
    count = int(high - low) + 1 if np.isfinite(high) else 2
    if clustered and (features := _features(problem, label)) is not None:
        return low + _clusters(features, count, rng).reshape(shape.whole)
    return low + rng.integers(count, size=shape.whole)


def _features(problem: PlatedProblem, label: Variable) -> Array | None:
    """What was observed of each element that has a label, in columns of unit spread."""
    blocks, rows = [], problem.shape(label).rows
    for variable in (statement.variable for statement in problem.model.observed):
        if label.plates and not label.shape and set(label.plates) <= set(variable.plates):
            axes = [variable.plates.index(plate) for plate in label.plates]
            block = np.moveaxis(problem.given[variable.name], axes, range(len(axes)))
            # The number of one category says nothing of its likeness to another.
            if rows and (block.size > rows or not variable.choices):
                blocks.append(block.reshape(rows, -1))
    if not blocks:
        return None
    features = np.hstack(blocks)
    features = features - features.mean(axis=0)
    return np.nan_to_num(features / features.std(axis=0))


def _clusters(features: Array, count: int, rng: Generator) -> Array:
    """k-means++ on a sample of the rows, with the clusters in a random order."""
    sample = features[rng.permutation(len(features))[:_SEEDING_SAMPLE]]
    centres, gaps = np.empty((count, features.shape[1])), np.full(len(sample), np.inf)
    for at in range(count):
        chances = gaps / gaps.sum() if 0 < gaps.sum() < np.inf else None
        candidates = sample[rng.choice(len(sample), 2, p=chances)]
        options = np.minimum(gaps, ((sample - candidates[:, None]) ** 2).sum(axis=2))
        best = options.sum(axis=1).argmin()
        centres[at], gaps = candidates[best], options[best]

    def nearest(rows: Array) -> Array:
        return ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)

    for _ in range(_LLOYD_STEPS):
        labels = nearest(sample)
        for cluster in np.unique(labels):
            centres[cluster] = sample[labels == cluster].mean(axis=0)
    return rng.permutation(count)[nearest(features)]
