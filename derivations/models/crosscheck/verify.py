"""Verifying one model: its proofs, then the numerical checks."""

from __future__ import annotations

import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from pebble import ProcessPool

from derivations.checking.runner.pool import available_cores
from derivations.errors import InputError
from derivations.kernel.claim import Verdict
from derivations.models.bayes import derive
from derivations.models.bayes.derivation import Derivation
from derivations.models.bayes.engine import takes_in_turn
from derivations.models.bayes.model import Model
from derivations.models.catalogue import textbook_chains
from derivations.models.catalogue.scheme_entry import scheme_chains
from derivations.models.chains import Step
from derivations.models.crosscheck.by_hmc import check_by_hmc
from derivations.models.crosscheck.by_quadrature import Comparison, compare, judge
from derivations.models.crosscheck.methods.derived import check_scheme
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.scenarios import empty, held_out, scenario
from derivations.models.fitting.fit import ModelLike, as_model, catalogue_entry, scheme_entry
from derivations.models.fitting.inputs import smallest_dimension
from derivations.models.schemes import Method, Scheme, derive_scheme
from derivations.models.schemes.engine import usual_method
from derivations.printing import pretty

# A slip of a fixed size, such as N + 1 for N, shows best against the spread of a small sample.
_SMALL_SAMPLE = 12
_SIZES = (0, 1, _SMALL_SAMPLE, 300)
_FULL_DIMENSION = 3
_MODELS_PER_PROCESS = 2
_MAX_PROCESSES = 8
_NOTHING_TO_COMPARE = CrossCheck(Status.SKIPPED, reason="there is no closed form to compare with")
_NOT_FOR_METHODS = CrossCheck(Status.SKIPPED, reason="the methods have checks of their own")


@dataclass(frozen=True)
class Verification:
    """How many of a model's steps were proved, and what the numerical checks came to."""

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
    # For each method that was derived, its checks by name.
    methods: Mapping[str, Mapping[str, CrossCheck]] = field(default_factory=dict, hash=False)
    # Whether `quadrature` and `hmc` are about the closed forms of a model with one plate.
    has_one_plate: bool = True

    @property
    def passed(self) -> bool:
        """Every step is proved, and all checks agree. A model may neither pass nor fail."""
        return self.proved == self.steps and self._statuses == {Status.PASS}

    @property
    def failed(self) -> bool:
        return bool(self.refuted) or Status.FAIL in self._statuses

    @property
    def _statuses(self) -> set[Status]:
        checks = [check for method in self.methods.values() for check in method.values()]
        return {each.status for each in checks + [self.quadrature, self.hmc] * self.has_one_plate}


def verify(model: ModelLike, *, method: str | None = None, seed: int = 0) -> Verification:
    """Derive a model, prove each step, and hold the results against the numerics.

    With no `method`, a model that has no exact posterior is tried with each method that applies.
    """
    model = as_model(model)
    is_joint = method in (None, Method.EXACT) and takes_in_turn(model)
    derivation = derive(model) if is_joint and (model.is_flat or len(model.priors) > 1) else None
    schemes = _schemes(model, method, derivation)
    steps = list(derivation.steps if derivation else ())
    if derivation and (entry := catalogue_entry(model)):
        steps += [step for chain in textbook_chains(entry, derivation) for step in chain.steps]
    for scheme in schemes:
        steps += scheme.steps
        if (book := scheme_entry(model)) and scheme.method in book.methods:
            steps += [step for chain in scheme_chains(book, scheme) for step in chain.steps]
    verdicts = [step.outcome.verdict for step in steps]
    methods = {str(scheme.method): check_scheme(scheme, seed) for scheme in schemes}
    if has_one_plate := bool(derivation and model.is_flat):
        assert derivation
        quadrature, hmc = by_quadrature(derivation, seed), by_hmc(derivation, seed)
    else:
        quadrature = _NOT_FOR_METHODS
        hmc = next((each["hmc"] for each in methods.values() if "hmc" in each), _NOT_FOR_METHODS)
    return Verification(
        model.name,
        len(steps),
        verdicts.count(Verdict.PROVED),
        verdicts.count(Verdict.REFUTED),
        quadrature,
        hmc,
        _obstacle(model, derivation),
        next((_describe(step) for step in steps if not step.proved), None),
        methods,
        has_one_plate,
    )


def _schemes(model: Model, method: str | None, derivation: Derivation | None) -> list[Scheme]:
    if not method and (entry := scheme_entry(model)):
        return [derive_scheme(model, each) for each in entry.methods]
    if derivation and model.is_flat and (method or not derivation.conditionals):
        return []
    if method:
        return [derive_scheme(model, method)]
    try:
        schemes = [derive_scheme(model, usual_method(model))]
    except InputError:
        if model.is_flat:  # it still has its full conditionals
            return []
        raise
    for other in (Method.VARIATIONAL, Method.EM) if schemes[0].method is Method.GIBBS else ():
        with suppress(InputError):  # the method is out of reach
            schemes.append(derive_scheme(model, other))
    return schemes


def _obstacle(model: Model, derivation: Derivation | None) -> str | None:
    if derivation:
        return derivation.obstacle.message if derivation.obstacle else None
    is_exact = usual_method(model) is Method.EXACT or (
        takes_in_turn(model) and derive(model).conjugate
    )
    return None if is_exact else f"{model.name} has no posterior in closed form"


def verify_all(
    names: Sequence[str], *, method: str | None = None, seed: int = 0, jobs: int | None = None
) -> Iterator[Verification]:
    """In order, in several processes if there are enough models to repay starting them."""
    models = [as_model(name) for name in names]  # bad input is reported before any work is done
    jobs = min(jobs or available_cores(), len(models) // _MODELS_PER_PROCESS, _MAX_PROCESSES)
    if jobs <= 1:
        yield from (verify(model, method=method, seed=seed) for model in models)
        return
    ignore_interrupts = signal.SIGINT, signal.SIG_IGN
    pool = ProcessPool(jobs, initializer=signal.signal, initargs=ignore_interrupts)
    try:
        yield from pool.map(partial(verify, method=method, seed=seed), names).result()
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
