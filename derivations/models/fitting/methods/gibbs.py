"""The Gibbs sampler: several chains, with the labels of their draws brought into line."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from derivations.models.fitting.methods.inference import Inference, sampler_doubt
from derivations.models.fitting.methods.labels import (
    exchangeable,
    matching_orders,
    reordered,
    rising_order,
)
from derivations.models.fitting.methods.posteriors import Averaged, Categories, Posterior, Sampled
from derivations.models.fitting.methods.program import Program
from derivations.models.fitting.methods.sweeps import Sweeper, batches
from derivations.models.fitting.sampling import DRAWS, Stage
from numerics.arrays import Array

_CHAINS = 4, 16
_TRIAL_SWEEPS = 25
_MAX_DOUBLINGS = 4
_MAX_WORK = 1e9  # numbers in the largest array × sweeps, past which a run is not doubled
_MAX_KEPT = 10_000_000  # numbers in the draws of one variable


def run_gibbs(
    program: Program, rng: np.random.Generator, *, draws: int | None, restarts: int, stage: Stage
) -> Inference:
    """With no number of `draws` given, the run is doubled a few times until it has converged."""
    cells = program.compiler.largest
    chains, length = int(np.clip(50_000 // cells, *_CHAINS)), draws or DRAWS
    sweeper = _best_starts(program, rng, chains, restarts, stage)
    warmup = max(length // 2, 100)
    advance = stage("sampling", warmup + length)
    sweeper.adapting = True
    for _ in range(warmup):
        sweeper.sweep()
        advance()
    sweeper.adapting = False
    record = _Record(sweeper)
    posterior = record.extended(length, advance)
    for _ in range(0 if draws else _MAX_DOUBLINGS):
        if not sampler_doubt(posterior) or 2 * record.length * chains * cells > _MAX_WORK:
            break
        posterior = record.extended(record.length, stage("sampling for longer", record.length))
    doubt = sampler_doubt(posterior)
    real = [updater.name for updater in program.updaters if not updater.is_discrete]
    unseen = ", ".join(name for name in real if isinstance(posterior[name], Averaged))
    return Inference(
        program.problem,
        program.scheme.method,
        posterior,
        doubt=doubt and f"{doubt}. --draws allows more",
        warnings=(f"the draws of {unseen} are too many to keep, so they have no R-hat",)
        * bool(unseen),
    )


def _best_starts(
    program: Program, rng: np.random.Generator, chains: int, restarts: int, stage: Stage
) -> Sweeper:
    """A chain does not leave a poor mode, so each is the best of `restarts` short ones."""
    names = [updater.name for updater in program.updaters]
    groups, ends, heights = batches(program, chains * restarts), [], []
    advance = stage("trying starts", len(groups) * _TRIAL_SWEEPS)
    for members in groups:
        sweeper = Sweeper.started(program, members, rng)
        # One draw's height is too noisy to tell two modes apart, so the later ones are added up.
        total = np.zeros(len(members))
        for at in range(_TRIAL_SWEEPS):
            sweeper.sweep()
            end = {name: sweeper.state.stored[name] for name in names}
            if restarts > 1 and at >= _TRIAL_SWEEPS // 3:
                total += program.problem.network.log_joint(end)
            advance()
        ends.append(end)
        heights += total.tolist()
    best = np.argsort(-np.array(heights), kind="stable")[:chains]
    points = {name: np.concatenate([each[name] for each in ends])[best] for name in names}
    return Sweeper(program, program.state(points), chains, rng)


class _Record:
    """The draws so far. Of a label, it keeps only the mean of its conditional probabilities."""

    def __init__(self, sweeper: Sweeper) -> None:
        self._sweeper, self._problem = sweeper, sweeper.program.problem
        self._updaters = sweeper.program.in_model_order
        self._labels = {v.name: v.choices.size for v in self._problem.unknowns if v.choices}
        self._axes = {each.name: sweeper.program.axes[each.name] for each in self._updaters}
        self._axes |= {name: (*self._axes[name], size) for name, size in self._labels.items()}
        self._exchangeable = exchangeable(self._problem)
        self._draws: dict[str, list[Array]] = {
            each.name: [] for each in self._updaters if not each.is_discrete
        }
        # Sums of differences from the first draw, so that a variance keeps its digits.
        self._first: dict[str, Array] = {}
        self._sums: dict[str, Array] = {}
        self._squares: dict[str, Array] = {}
        self.length = 0

    def extended(self, length: int, advance: Callable[[], None]) -> dict[str, Posterior]:
        stored, total = self._sweeper.state.stored, self.length + length
        self._draws = {k: v for k, v in self._draws.items() if stored[k].size * total <= _MAX_KEPT}
        for _ in range(length):
            self._sweeper.sweep()
            for name, value in self._aligned().items():
                if name in self._draws:
                    self._draws[name].append(value)
                if name not in self._first:
                    self._first[name] = value[0] * (name not in self._labels)
                if name not in self._labels:
                    value = value - self._first[name]
                    self._squares[name] = self._squares.get(name, 0) + (value * value).sum(axis=0)
                self._sums[name] = self._sums.get(name, 0) + value.sum(axis=0)
            self.length += 1
            advance()
        return self._summary()

    def _aligned(self) -> dict[str, Array]:
        """This sweep's values, with each component numbered as the one that has its members."""
        state, count, values = self._sweeper.state, self._sweeper.count, {}
        for updater in self._updaters:
            is_label = updater.name in self._labels
            value = updater.arguments(state)["p"] if is_label else state.stored[updater.name]
            values[updater.name] = np.broadcast_to(value, (count, *value.shape[1:]))
        for size in self._exchangeable:
            label = next(name for name, choices in self._labels.items() if choices == size)
            length = self._problem.length(size)
            reference = self._sums.get(label, values[label][0]).reshape(-1, length)
            members = values[label].reshape(count, -1, length).swapaxes(1, 2)
            orders = matching_orders(members, reference.T)
            values = {k: reordered(v, self._axes[k], size, orders) for k, v in values.items()}
        return values

    def _summary(self) -> dict[str, Posterior]:
        total = self.length * self._sweeper.count
        means = {name: self._first[name] + self._sums[name] / total for name in self._sums}
        orders = {size: rising_order(self._problem, size, means) for size in self._exchangeable}

        def in_order(name: str, values: Array) -> Array:
            for size, order in orders.items():
                values = reordered(values, self._axes[name], size, order[None])
            return values

        def posterior(name: str) -> Posterior:
            if name in self._labels:
                return Categories(in_order(name, means[name][None])[0])
            if name in self._draws:
                draws = np.stack(self._draws[name], axis=1)
                pooled = draws.reshape(total, *draws.shape[2:])
                return Sampled(in_order(name, pooled).reshape(draws.shape))
            variance = np.maximum(self._squares[name] / total - (self._sums[name] / total) ** 2, 0)
            return Averaged(*in_order(name, np.array([means[name], variance])))

        return {updater.name: posterior(updater.name) for updater in self._updaters}
