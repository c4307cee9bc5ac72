"""Verifying one model: its proofs, then quadrature, then HMC."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pebble import ProcessPool

from derivations.checking.runner.pool import available_cores
from derivations.kernel.claim import Verdict
from derivations.models.bayes import derive
from derivations.models.bayes.derivation import Derivation
from derivations.models.bayes.model import Model
from derivations.models.catalogue import textbook_chains
from derivations.models.chains import Step
from derivations.models.crosscheck.by_hmc import check_by_hmc
from derivations.models.crosscheck.by_quadrature import Comparison, compare, judge
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.scenarios import empty, held_out, scenario
from derivations.models.fitting.fit import ModelLike, as_model, catalogue_entry
from derivations.models.fitting.inputs import smallest_dimension
from derivations.printing import pretty

# A slip of a fixed size, such as N + 1 for N, shows best against the spread of a small sample.
_SMALL_SAMPLE = 12
_SIZES = (0, 1, _SMALL_SAMPLE, 300)
_FULL_DIMENSION = 3
_MODELS_PER_PROCESS = 2
_MAX_PROCESSES = 8
_NOTHING_TO_COMPARE = CrossCheck(Status.SKIPPED, reason="there is no closed form to compare with")


@dataclass(frozen=True)
class Verification:
    """How many of a model's steps were proved, and what the two numerical checks came to."""

    name: str
    steps: int
    proved: int
    refuted: int
    quadrature: CrossCheck
    hmc: CrossCheck
    # Why the model has no closed-form posterior, if it has none.
    obstacle: str | None = None
    # The first step that was not proved, if any.
    unproved: str | None = None

    @property
    def passed(self) -> bool:
        """Every step is proved, and both checks agree. A model may neither pass nor fail."""
        checks = {self.quadrature.status, self.hmc.status}
        return self.proved == self.steps and checks == {Status.PASS}

    @property
    def failed(self) -> bool:
        return bool(self.refuted) or Status.FAIL in (self.quadrature.status, self.hmc.status)


def verify(model: ModelLike, *, seed: int = 0) -> Verification:
    """Derive a model, prove each step, and hold the results against quadrature and HMC."""
    model = as_model(model)
    derivation = derive(model)
    steps = list(derivation.steps)
    if entry := catalogue_entry(model):
        steps += [step for chain in textbook_chains(entry, derivation) for step in chain.steps]
    verdicts = [step.outcome.verdict for step in steps]
    return Verification(
        model.name,
        len(steps),
        verdicts.count(Verdict.PROVED),
        verdicts.count(Verdict.REFUTED),
        by_quadrature(derivation, seed),
        by_hmc(derivation, seed),
        derivation.obstacle.message if derivation.obstacle else None,
        next((_describe(step) for step in steps if not step.proved), None),
    )


def verify_all(
    names: Sequence[str], *, seed: int = 0, jobs: int | None = None
) -> Iterator[Verification]:
    """In order, in several processes if there are enough models to repay starting them."""
    models = [as_model(name) for name in names]  # bad input is reported before any work is done
    jobs = min(jobs or available_cores(), len(models) // _MODELS_PER_PROCESS, _MAX_PROCESSES)
    if jobs <= 1:
        yield from (verify(model, seed=seed) for model in models)
        return
    ignore_interrupts = signal.SIGINT, signal.SIG_IGN
    pool = ProcessPool(jobs, initializer=signal.signal, initargs=ignore_interrupts)
    try:
        yield from pool.map(partial(verify, seed=seed), names).result()
    finally:
        pool.stop()
        pool.join()


def _describe(step: Step) -> str:
    return f"{step.outcome.verdict}: from {pretty(step.left)} to {pretty(step.right)}"


def by_quadrature(derivation: Derivation, seed: int = 0) -> CrossCheck:
    if not (derivation.conjugate or derivation.conditionals):
        return _NOTHING_TO_COMPARE
    try:
        return judge(_comparisons(derivation, np.random.default_rng(seed)))
    except ValueError as error:
        return CrossCheck(Status.SKIPPED, reason=str(error))


def by_hmc(derivation: Derivation, seed: int = 0) -> CrossCheck:
    if not (derivation.conjugate or derivation.conditionals):
        return _NOTHING_TO_COMPARE
    model, rng = derivation.model, np.random.default_rng(seed)
    try:
        dimension = _largest_dimension(model, coordinates=6)
        problem = scenario(model, rng, size=_SMALL_SAMPLE + 1, dimension=dimension)
        return check_by_hmc(derivation, *held_out(problem), rng)
    except ValueError as error:
        return CrossCheck(Status.SKIPPED, reason=str(error))


def _comparisons(derivation: Derivation, rng: np.random.Generator) -> Iterator[Comparison]:
    model = derivation.model

    def on(size: int, dimension: int, limit: int, own: bool = False) -> list[Comparison]:
        problem = scenario(model, rng, size=size + 1, dimension=dimension, own_constants=own)
        return compare(derivation, *held_out(problem), rng, max_dimension=limit)

    # An integral in three dimensions costs fifty times as much, so it is done for one N only.
    cheap, dear = (_largest_dimension(model, coordinates) for coordinates in (2, 3))
    for size in _SIZES:
        yield from on(size, cheap, 3 if size == _SMALL_SAMPLE and dear == cheap else 2)
    yield from on(_SMALL_SAMPLE, cheap, 2, own=True)
    if dear > cheap:
        yield from on(_SMALL_SAMPLE, dear, 3)
    if model.dimension is not None and dear < _FULL_DIMENSION:
        yield from on(_SMALL_SAMPLE, _FULL_DIMENSION, 0)


def _largest_dimension(model: Model, coordinates: int) -> int:
    """The longest vectors, up to three, that leave the unknowns at most so many coordinates."""
    smallest = smallest_dimension(model)
    for dimension in range(_FULL_DIMENSION, smallest, -1) if model.dimension is not None else ():
        if empty(model, dimension).joint().dimension <= coordinates:
            return dimension
    return smallest
