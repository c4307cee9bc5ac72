"""Variational Bayes and EM: sweeps that raise an objective, from several starts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from derivations.errors import InputError
from derivations.models.fitting.methods.inference import Inference
from derivations.models.fitting.methods.labels import exchangeable, reordered, rising_order
from derivations.models.fitting.methods.posteriors import Factor, Posterior, factor
from derivations.models.fitting.methods.program import Program
from derivations.models.fitting.methods.sweeps import NOT_FINITE, Sweeper, batches
from derivations.models.fitting.sampling import Stage
from derivations.models.schemes import Method
from numerics.arrays import Array

ITERATIONS = 5000

_WORK_OF_A_START = 10_000_000  # numbers in the largest array × iterations, before one is chosen
_TRIAL_ITERATIONS = 20, 500


@dataclass
class Climb:
    """A batch of starts, and the objective of each after every sweep."""

    sweeper: Sweeper
    trace: list[Array] = field(default_factory=list)

    def go(self, iterations: int, advance: Callable[[], None] = lambda: None) -> None:
        while len(self.trace) < iterations and not self.converged:
            self.sweeper.sweep()
            self.trace.append(self.sweeper.objective())
            advance()

    @property
    @np.errstate(all="ignore")
    def converged(self) -> bool:
        """Whether the rises still to come, if they shrink as the last did, add up to nothing."""
        if len(self.trace) < 3:
            return False
        first, middle, last = self.trace[-3:]
        rise, before = np.abs(last - middle), np.abs(middle - first)
        to_come = np.where(rise < before, rise * before / (before - rise), np.inf)
        is_done = (to_come <= 1e-9 + 1e-11 * np.abs(last)) | (rise <= 1e-14 * np.abs(last))
        return bool((is_done | ~np.isfinite(last)).all())

    def ranks(self) -> list[tuple[bool, float]]:
        """An estimate on the edge may have an infinite density, so one inside always beats it."""
        on_edge = np.any([np.zeros(self.sweeper.count), *self.sweeper.on_edge.values()], axis=0)
        last = np.where(np.isfinite(self.trace[-1]), self.trace[-1], -np.inf)
        return list(zip((~on_edge & np.isfinite(last)).tolist(), last.tolist(), strict=True))

    def keep_best(self) -> None:
        best = np.array([self.ranks().index(max(self.ranks()))])
        self.trace = [values[best] for values in self.trace]
        self.sweeper.select(best)


def ascend(
    program: Program, rng: np.random.Generator, *, restarts: int, iterations: int, stage: Stage
) -> Inference:
    """Every start runs for a while, and the best goes on."""
    trial = int(np.clip(_WORK_OF_A_START // program.compiler.largest, *_TRIAL_ITERATIONS))
    trial, groups = min(trial, iterations), batches(program, restarts)
    advance, best, ends = stage("trying starts", trial * len(groups)), None, []
    for members in groups:
        climb = Climb(Sweeper.started(program, members, rng))
        climb.go(trial, advance)
        ends += climb.trace[-1].tolist()
        climb.keep_best()
        best = climb if best is None or climb.ranks() > best.ranks() else best
    assert best
    best.go(iterations, stage("iterating", max(1, iterations - len(best.trace))))
    trace, is_em = np.concatenate(best.trace), program.scheme.method is Method.EM
    name = "objective" if is_em else "ELBO"
    if not np.isfinite(trace[-1]):
        raise InputError(f"the {name} {NOT_FINITE}")
    _put_in_order(best.sweeper)
    return Inference(
        program.problem,
        program.scheme.method,
        *_results(best.sweeper),
        program.parameters(best.sweeper.state),
        elbo=None if is_em else trace,
        objective=trace if is_em else None,
        doubt=None if best.converged else _unfinished(name, trace),
        warnings=tuple(_warnings(best.sweeper, name, trace)),
        restarts=tuple(ends),
    )


def _results(sweeper: Sweeper) -> tuple[dict[str, Posterior], dict[str, Array]]:
    """The factors and the estimates."""
    updaters, state = sweeper.program.in_model_order, sweeper.state
    random = sweeper.e_steps if sweeper.method is Method.EM else updaters
    return (
        {each.name: factor(each, state) for each in updaters if each in random},
        {each.name: state.stored[each.name][0] for each in updaters if each not in random},
    )


def _put_in_order(sweeper: Sweeper) -> None:
    program, state = sweeper.program, sweeper.state
    for size in exchangeable(program.problem):
        posterior, estimate = _results(sweeper)
        centres = {name: q.mean() for name, q in posterior.items() if isinstance(q, Factor)}
        order = rising_order(program.problem, size, centres | estimate)
        for key in state.stored.keys() - program.problem.given.keys():
            state.store(key, reordered(state.stored[key], program.axes[key], size, order[None]))


def _unfinished(name: str, trace: Array) -> str:
    rise = f"; the {name} last rose by {trace[-1] - trace[-2]:.2g}" if len(trace) > 1 else ""
    return f"no convergence by iteration {len(trace)}{rise}. --iterations allows more"


def _warnings(sweeper: Sweeper, name: str, trace: Array) -> Iterator[str]:
    if edges := [name for name, on_edge in sweeper.on_edge.items() if on_edge.any()]:
        yield (
            f"the estimate of {', '.join(edges)} is at the edge of its range, as when a component "
            "is empty; a prior with its mode inside the range prevents that"
        )
    elif (fall := (trace[:-1] - trace[1:]).max(initial=0)) > 1e-6 + 1e-9 * abs(trace[-1]):
        yield f"the {name} once fell by {fall:.2g}, so digits were lost; try centring the data"
