"""One pass through a scheme's updates, for a batch of chains or restarts."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.models.fitting.inputs import outside
from derivations.models.fitting.methods.lines import Lines
from derivations.models.fitting.methods.program import Program, Updater
from derivations.models.fitting.methods.start import starting_points
from derivations.models.fitting.tensors import State
from derivations.models.schemes import Method
from numerics.arrays import Array

NOT_FINITE = (
    "is not finite: the data are impossible under the model, or too large for floating point"
)

_SETTLING_ROUNDS = 3
_BLUR = 0.1
_BATCH_CELLS = 200_000


class Sweeper:
    """`state` has `count` members, each with a value or a factor for every unknown."""

    def __init__(self, program: Program, state: State, count: int, rng: np.random.Generator):
        self.program, self.state, self.count, self.rng = program, state, count, rng
        self.method = program.scheme.method
        self.e_steps = [each for each in program.updaters if each.variable in program.scheme.latent]
        #: Whether the widths of slices may still change, as they may only during warm-up.
        self.adapting = False
        #: For each estimate, whether a member's last M step would have left the support.
        self.on_edge: dict[str, Array] = {}
        self._lines: dict[str, Lines] = {}

    @classmethod
    @np.errstate(all="ignore")
    def started(cls, program: Program, members: range, rng: np.random.Generator) -> Sweeper:
        """From scattered points. Each of the `members` has its own way to start."""
        state = program.state(starting_points(program.problem, members, rng))
        sweeper = cls(program, state, len(members), rng)
        # With counts for data, a sure start can give an estimate of 0 that nothing moves again.
        is_blurred = any(s.variable.domain.discrete for s in program.problem.model.observed)
        for updater in program.updaters:
            for key, moment in updater.moments_at_point(state).items():
                if is_blurred and updater.is_discrete and updater.shape.plates:
                    moment = (1 - _BLUR) * moment + _BLUR * moment.mean(axis=1, keepdims=True)
                state.store(key, moment)

        # The real unknowns settle on the first labels. Locations go before scales, and shared ones
        # before those of a group, so that none has to stand in for another.
        def turn(updater: Updater) -> tuple[bool, int]:
            return updater.variable.domain not in (Domain.REAL, Domain.VECTOR), updater.shape.rows

        real = sorted((each for each in program.updaters if not each.is_discrete), key=turn)
        locations = [updater for updater in real if not turn(updater)[0]]
        sweeper.adapting = True
        sweeper.run(locations + real * _SETTLING_ROUNDS + sweeper.e_steps)
        return sweeper

    def sweep(self) -> None:
        """EM ends on its E step, after which the ELBO is its objective."""
        self.run(self.program.updaters[len(self.e_steps) :] + self.e_steps)

    @np.errstate(all="ignore")
    def objective(self) -> Array:
        return np.broadcast_to(self.program.objective(self.state), self.count)

    def select(self, members: Array) -> None:
        self.state.select(members)
        self.count = len(members)
        self.on_edge = {name: edge[members] for name, edge in self.on_edge.items()}

    @np.errstate(all="ignore")
    def run(self, updaters: Iterable[Updater]) -> None:
        for updater in updaters:
            updater.define(self.state)
            if self.method is Method.GIBBS:
                self._draw(updater)
            elif self.method is Method.EM and updater not in self.e_steps:
                self._estimate(updater)
            else:
                updater.average(self.state)

    def _along_lines(self, updater: Updater) -> Lines:
        if updater.name not in self._lines:
            self._lines[updater.name] = Lines(updater)
        return self._lines[updater.name]

    def _draw(self, updater: Updater) -> None:
        if updater.update.distribution is None:
            self._along_lines(updater).slice(self.state, self.rng, adapt=self.adapting)
            return
        with suppress(ValueError):  # NumPy refuses a parameter that is out of range
            if np.isfinite(drawn := updater.draw(self.state, self.rng, self.count)).all():
                self.state.store(updater.name, drawn)
                return
        raise InputError(f"a draw of {updater.name} {NOT_FINITE}")

    def _estimate(self, updater: Updater) -> None:
        if updater.update.estimate is None:
            self._along_lines(updater).maximise(self.state)
            return
        shape, domain = updater.shape, updater.variable.domain
        old = self.state.stored[updater.name]
        mode = np.broadcast_to(updater.estimate(self.state), old.shape)
        rows = mode.reshape(-1, *shape.components)
        self.on_edge[updater.name] = np.max(outside(domain, rows).reshape(self.count, -1), axis=1)
        if self.on_edge[updater.name].any():
            rows = updater.inside(rows)
            if domain is Domain.SIMPLEX:
                rows = updater.inside(rows / rows.sum(axis=1, keepdims=True))
            # A component that nothing speaks of has no mode, and stays where it was.
            is_lost = np.isnan(rows[:, 0]) if domain is Domain.SIMPLEX else outside(domain, rows)
            rows = np.where(is_lost, old.reshape(rows.shape).T, rows.T).T
        self.state.store(updater.name, rows.reshape(old.shape))


def batches(program: Program, count: int) -> list[range]:
    """Members share arrays, which is nearly free until one member's arrays are large."""
    size = max(1, _BATCH_CELLS // program.compiler.largest)
    return [range(at, min(at + size, count)) for at in range(0, count, size)]
