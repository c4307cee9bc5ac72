"""Hamiltonian Monte Carlo, with all chains advanced together in one array."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from numerics.adaptation import DualAveraging, fit_axes, windows
from numerics.arrays import Array, Field, impossible_if_undefined
from numerics.modes import find_mode
from numerics.transforms import Transform, unconstrained

_DIVERGENCE = 1000.0  # an energy error this large means that the integrator left the trajectory
_MAX_LEAPFROG_STEPS = 128
_QUARTER_TURN = np.pi / 2  # the time in which a standard Gaussian forgets its start


@dataclass(frozen=True)
class Chains:
    """`draws[chain, draw, coordinate]`, and how the sampler fared after warm-up."""

    draws: Array
    acceptance: float
    divergences: int
    step_size: float


@dataclass(frozen=True)
class FixedSteps:
    """Plain HMC: this step size and number of steps, a unit mass, and nothing adapted."""

    size: float
    count: int


@dataclass(frozen=True)
class _State:
    position: Array
    log_density: Array
    gradient: Array


@dataclass(frozen=True)
class _Tuning:
    """`axes @ axes.T` is the inverse mass; `span` is the density's longest width in those axes."""

    axes: Array
    step_size: float = 0.5
    span: float = 1.0

    def path(self, rng: np.random.Generator, chains: int) -> tuple[Array, int]:
        """Jittered lengths break periodic orbits; jittered steps free chains in stiff corners."""
        duration = _QUARTER_TURN * self.span * rng.uniform(0.6, 1.4)
        count = min(int(np.ceil(duration / self.step_size)), _MAX_LEAPFROG_STEPS)
        return self.step_size * rng.uniform(0.6, 1.1, (chains, 1)), count


_Move = tuple[_State, Array, np.ndarray]  # the new state, acceptance probabilities, divergences


@np.errstate(all="ignore")
def sample(
    log_density: Field,
    start: ArrayLike,
    *,
    rng: np.random.Generator,
    gradient: Field | None = None,
    transform: Transform | None = None,
    chains: int = 64,
    draws: int = 500,
    warmup: int = 200,
    target_acceptance: float = 0.9,
    fixed: FixedSteps | None = None,
    progress: Callable[[], object] = lambda: None,
) -> Chains:
    """Draw from a density on ℝᵈ. Both functions take points as the rows of an array.

    From `start`, one point, the sampler climbs to the mode and scatters the chains around it;
    given one row for each chain, it starts them there. Without `gradient` it takes differences,
    which costs time but no correctness. `progress` is called after each of the iterations.

    With a `transform`, the functions take its values and the draws are its values too; the
    Jacobian is added here. `start` is still in ℝᵈ, where zeros are a good choice.
    """
    if min(chains, draws) < 1 or warmup < 0:
        raise ValueError("chains and draws must be at least 1, and warmup at least 0")
    if transform:
        log_density, gradient = unconstrained(transform, log_density, gradient)
    gradient = gradient or partial(_differences, log_density)
    state, tuning = _begin(log_density, gradient, np.array(start, float, ndmin=1), chains, rng)
    chains, dimension = state.position.shape
    if fixed:
        tuning = _Tuning(np.eye(dimension), fixed.size)

    def move(state: _State, tuning: _Tuning) -> _Move:
        progress()
        step, count = (np.array(fixed.size), fixed.count) if fixed else tuning.path(rng, chains)
        return _transition(log_density, gradient, state, tuning.axes, step, count, rng)

    if fixed:
        for _ in range(warmup):
            state, _, _ = move(state, tuning)
    else:
        state, tuning = _warm_up(move, state, tuning, warmup, target_acceptance)

    kept = np.empty((chains, draws, dimension))
    acceptance, divergences = 0.0, 0
    for draw in range(draws):
        state, chance, diverged = move(state, tuning)
        kept[:, draw] = state.position
        acceptance += chance.sum() / (chains * draws)
        divergences += int(diverged.sum())
    if transform:
        values, _ = transform.constrain(kept.reshape(-1, dimension))
        kept = values.reshape(chains, draws, *values.shape[1:])
    return Chains(kept, float(acceptance), divergences, tuning.step_size)


def _transition(
    log_density: Field,
    gradient: Field,
    state: _State,
    axes: Array,
    step: Array,
    count: int,
    rng: np.random.Generator,
) -> _Move:
    """One leapfrog trajectory for each chain, accepted or rejected."""
    momentum = rng.standard_normal(state.position.shape)
    energy = (momentum**2).sum(axis=1) / 2 - state.log_density

    position, slope = state.position, state.gradient
    for _ in range(count):
        momentum = momentum + step / 2 * (slope @ axes)
        position = position + step * (momentum @ axes.T)
        slope = gradient(position)
        momentum = momentum + step / 2 * (slope @ axes)

    height = log_density(position)
    log_ratio = impossible_if_undefined(energy + height - (momentum**2).sum(axis=1) / 2)
    chance = np.exp(np.minimum(log_ratio, 0))
    accepted = rng.random(len(chance)) < chance
    state = _State(
        np.where(accepted[:, None], position, state.position),
        np.where(accepted, height, state.log_density),
        np.where(accepted[:, None], slope, state.gradient),
    )
    return state, chance, log_ratio < -_DIVERGENCE


def _begin(
    log_density: Field, gradient: Field, start: Array, chains: int, rng: np.random.Generator
) -> tuple[_State, _Tuning]:
    if np.shape(log_density(np.tile(np.atleast_2d(start)[0], (2, 1)))) != (2,):
        raise ValueError("log_density must return one number for each row of its argument")
    if start.ndim == 1:
        mode = find_mode(log_density, gradient, start)
        position, axes = mode.draw(rng, chains), mode.axes
        position[~np.isfinite(log_density(position))] = mode.centre
    else:
        position, axes = start, np.eye(start.shape[1])
    state = _State(position, log_density(position), gradient(position))
    if state.gradient.shape != position.shape:
        raise ValueError("gradient must return an array with the shape of its argument")
    if not np.isfinite(state.log_density).all():
        raise ValueError("the log density is not finite at the start")
    return state, _Tuning(axes)


def _warm_up(
    move: Callable[[_State, _Tuning], _Move],
    state: _State,
    tuning: _Tuning,
    iterations: int,
    target_acceptance: float,
) -> tuple[_State, _Tuning]:
    """Tune the step size in every window, and the mass after each window but the last."""
    lengths = windows(iterations)
    for window, length in enumerate(lengths, start=1):
        averaging = DualAveraging.starting_at(tuning.step_size, target_acceptance)
        visited = []
        for _ in range(length):
            state, chance, _ = move(state, replace(tuning, step_size=averaging.step_size))
            averaging = averaging.updated(float(chance.mean()))
            visited.append(state)
        tuning = replace(tuning, step_size=averaging.settled_step_size)
        if window < len(lengths):
            positions = np.concatenate([each.position for each in visited[length // 4 :]])
            gradients = np.concatenate([each.gradient for each in visited[length // 4 :]])
            axes, span = fit_axes(tuning.axes, positions, gradients)
            tuning = replace(tuning, axes=axes, span=span)
    return state, tuning


def _differences(log_density: Field, points: Array) -> Array:
    """Central differences. Any function of position alone keeps the leapfrog map reversible."""
    count, dimension = points.shape
    steps = 1e-6 + 1e-9 * np.abs(points)
    shifts = steps[:, :, None] * np.eye(dimension)
    around = points[:, None] + np.stack([shifts, -shifts])
    above, below = log_density(around.reshape(-1, dimension)).reshape(2, count, dimension)
    return (above - below) / (2 * steps)
