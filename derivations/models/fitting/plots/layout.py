"""Placing a graph's nodes on a grid, so that each plate's box holds its own nodes and no others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from numerics.arrays import Array

_TRIES = 24
_STEPS_FOR_A_NODE = 130


def arranged(edges: Sequence[tuple[int, int]], members: Array) -> Array:
    """(column, row) of each node, by simulated annealing. `members` is plates × nodes."""
    rng, count = np.random.default_rng(0), members.shape[1]
    links, side = np.reshape(edges, (-1, 2)).astype(int), int(np.sqrt(count)) + 3
    cells = np.array([rng.permutation(side * side)[:count] for _ in range(_TRIES)])
    places = np.stack(np.divmod(cells, side), axis=-1)
    costs, each = _costs(places, links, members), np.arange(_TRIES)
    for temperature in np.geomspace(8, 0.08, _STEPS_FOR_A_NODE * count):
        node, moved = rng.integers(count), places.copy()
        near = places[:, rng.integers(count)] + rng.integers(-1, 2, (_TRIES, 2))
        # A node that stood there takes the place that is left.
        is_taken = (places == near[:, None]).all(axis=2, keepdims=True)
        moved = np.where(is_taken, places[:, node, None], moved)
        moved[each, node] = near
        new = _costs(moved, links, members)
        accepted = new - costs < temperature * rng.standard_exponential(_TRIES)
        places[accepted], costs[accepted] = moved[accepted], new[accepted]
    return places[costs.argmin()].astype(float)


def _costs(places: Array, links: Array, members: Array) -> Array:
    """For each try: long, rising, blocked and crossing arrows, and strangers inside a plate."""
    points = places[..., 0] + 1j * places[..., 1]
    start, step = points[:, links[:, 0]], points[:, links[:, 1]] - points[:, links[:, 0]]
    cost = (np.abs(step) ** 1.5 + 1.5 * (step.imag == 0) + 6 * (step.imag < 0)).sum(axis=1)

    # Each node as seen from each arrow, which then runs from 0 to 1.
    seen = (points[:, None] - start[..., None]) / step[..., None]
    is_on_way = (np.abs(seen.real - 0.5) < 0.49) & (np.abs(seen.imag * step[..., None]) < 0.3)
    straddles = seen.imag[:, :, links[:, 0]] * seen.imag[:, :, links[:, 1]] < -1e-9
    cost += 12 * is_on_way.sum(axis=(1, 2)) + 2 * (straddles & straddles.swapaxes(1, 2)).sum(
        axis=(1, 2)
    )

    boxes = [(places[:, m].min(axis=1), places[:, m].max(axis=1)) for m in members]
    for at, (inside, (low, high)) in enumerate(zip(members, boxes, strict=True)):
        within = ((places >= low[:, None]) & (places <= high[:, None])).all(axis=2)
        cost += 30 * within[:, ~inside].sum(axis=1) + 0.6 * (high - low + 1).prod(axis=1)
        for other, (other_low, other_high) in zip(members[:at], boxes, strict=False):
            overlaps = ((low <= other_high) & (other_low <= high)).all(axis=1)
            cost += 30 * overlaps * (not (inside & other).any())
    return cost + 0.3 * np.ptp(places, axis=1).sum(axis=1)
