"""A scheme's own updates, as `fit` runs them, put through the checks of its method."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from derivations.errors import InputError
from derivations.models.crosscheck.methods.conditionals import Conditional, check_conditionals
from derivations.models.crosscheck.methods.em import Climb, Objective, check_em, check_evidence
from derivations.models.crosscheck.methods.samplers import Sweep, check_sampler
from derivations.models.crosscheck.methods.variational import Ascent, Factors, check_variational
from derivations.models.crosscheck.outcome import CrossCheck, combined, inconclusive
from derivations.models.crosscheck.plated_scenarios import Scenarios
from derivations.models.fitting.methods.program import Program, Updater
from derivations.models.fitting.methods.run import solved
from derivations.models.fitting.methods.sweeps import Sweeper
from derivations.models.fitting.plated.problem import PlatedProblem
from derivations.models.schemes import Method, Scheme
from numerics.arrays import Array
from numerics.network import Points


def check_scheme(scheme: Scheme, seed: int = 0) -> dict[str, CrossCheck]:
    rng = np.random.default_rng(seed)
    scenarios = Scenarios(scheme.model, rng)
    try:
        if scheme.method is Method.VARIATIONAL:
            return check_variational(scenarios, partial(_ascent, scheme, rng))
        if scheme.method is Method.EM:
            return check_em(scenarios, partial(_climb, scheme, rng))
        checks = {"conditionals": check_conditionals(scenarios, partial(_conditionals, scheme))}
        if scheme.log_evidence is not None:
            problems = scenarios.draw(5), scenarios.draw(7, 3)
            checks["evidence"] = combined(_evidence(scheme, rng, each) for each in problems)
        # The factors of an exact posterior are its full conditionals too.
        sampler = partial(_sweep, replace(scheme, method=Method.GIBBS), rng)
        return checks | check_sampler(scenarios, sampler, can_hold=True)
    except InputError as error:
        return {"numerics": inconclusive(str(error))}


def _conditionals(scheme: Scheme, problem: PlatedProblem) -> dict[str, Conditional]:
    program = Program(scheme, problem)

    def log_density(updater: Updater, points: Points) -> Array:
        updater.define(state := program.state(points))
        if updater.update.distribution is None:
            return updater.log_kernel.whole(state)
        return updater.density(state).log_pdf(updater.shape.by_row(points[updater.name]))

    return {updater.name: partial(log_density, updater) for updater in program.updaters}


def _sweep(scheme: Scheme, rng: Generator, problem: PlatedProblem, held: Collection[str]) -> Sweep:
    program = Program(scheme, problem)

    def sweep(points: Points) -> dict[str, Array]:
        sweeper = Sweeper(program, program.state(points), max(map(len, points.values())), rng)
        sweeper.run(updater for updater in program.updaters if updater.name not in held)
        return {updater.name: sweeper.state.stored[updater.name] for updater in program.updaters}

    return sweep


def _sweeps(program: Program, rng: Generator) -> Iterator[Sweeper]:
    sweeper = Sweeper.started(program, range(1), rng)
    while True:
        sweeper.sweep()
        yield sweeper


def _ascent(scheme: Scheme, rng: Generator, problem: PlatedProblem) -> Ascent:
    program = Program(scheme, problem)
    for sweeper in _sweeps(program, rng):
        factors = {updater.name: updater.density(sweeper.state) for updater in program.updaters}
        yield factors, float(sweeper.objective()[0])


def _climb(scheme: Scheme, rng: Generator, problem: PlatedProblem) -> tuple[Climb, Objective]:
    program = Program(scheme, problem)
    names = [each.name for each in problem.unknowns if each not in scheme.latent]

    def climb() -> Climb:
        for sweeper in _sweeps(program, rng):
            # There the formula gives no estimate, and `fit` only keeps the last one.
            lost = np.nan if any(map(np.any, sweeper.on_edge.values())) else 0.0
            estimates = {name: sweeper.state.stored[name][0] + lost for name in names}
            yield estimates, float(sweeper.objective()[0])

    return climb(), Objective(problem, partial(posterior_given, program), rng)


@np.errstate(all="ignore")
def posterior_given(program: Program, estimates: Points) -> Factors:
    """The derived distribution of each unknown that is not estimated."""
    state = program.state(estimates)
    latent = [updater for updater in program.updaters if updater.name not in estimates]
    for updater in latent:
        updater.define(state)
    return {updater.name: updater.density(state) for updater in latent}


def _evidence(scheme: Scheme, rng: Generator, problem: PlatedProblem) -> CrossCheck:
    program = Program(scheme, problem)
    stated = solved(program).log_evidence
    assert stated is not None
    return check_evidence(Objective(problem, partial(posterior_given, program), rng), stated)
