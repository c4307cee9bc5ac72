"""Holding a user's functions against the derived results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from derivations.errors import InputError
from derivations.models.bayes import derive
from derivations.models.bayes.derivation import Derivation
from derivations.models.bayes.model import Model
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.fit import ModelLike, as_model, sound_derivation
from derivations.models.fitting.problem import columns, unknowns
from derivations.testing.arguments import Function, spelt, wanted
from derivations.testing.strategies import Case, as_floats, as_problem, cases
from numerics.arrays import Array

Numbers = dict[str, Array]

_NUDGE = 1e-14  # about fifty roundings


def assert_matches(
    model: ModelLike,
    *,
    update: Function | None = None,
    log_posterior: Function | None = None,
    log_density: Function | None = None,
    log_predictive: Function | None = None,
    log_evidence: Function | None = None,
    inputs: SearchStrategy[Case] | None = None,
    rtol: float = 1e-6,
    max_examples: int = 200,
    seed: int = 0,
) -> None:
    """Raise `AssertionError`, with the smallest input that shows it, if a function is wrong.

    A function's parameters are filled by name: the model's constants, data and unknowns, and
    `x_new` for the value of `x` to predict. `lambda` is spelt `lambda_`. `update` returns the
    updated parameters; `log_density` is the log posterior up to a constant.
    """
    __tracebackhide__ = True
    functions = {
        "update": update,
        "log_posterior": log_posterior,
        "log_density": log_density,
        "log_predictive": log_predictive,
        "log_evidence": log_evidence,
    }
    if not any(functions.values()):
        raise InputError(f"give at least one function to test: {', '.join(functions)}")
    model = as_model(model)
    if not model.is_flat or derive(model).obstacle:
        raise InputError(
            f"assert_matches is for a conjugate model with one plate, unlike {model.name}; use "
            "assert_gibbs, assert_variational or assert_em"
        )
    derivation = sound_derivation(model)
    search = settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.shrink),
        suppress_health_check=list(HealthCheck),
    )
    strategy = cases(model) if inputs is None else inputs
    for role, function in functions.items():
        if function is not None:
            trial = _Trial(derivation, role, function, _wanted(model, role, function), rtol)
            trial.run(strategy, search, seed)


def _arguments(case: Case) -> dict[str, Any]:
    values = {spelt(k): v for k, v in {**case.constants, **case.data, **case.unknowns}.items()}
    return values | {f"{name}_new": value for name, value in case.new.items()}


def _wanted(model: Model, role: str, function: Function) -> list[str]:
    offered = [spelt(variable.name) for variable in (*columns(model), *model.constants)]
    if role in ("log_posterior", "log_density"):
        offered += [spelt(variable.name) for variable in unknowns(model)]
    if role == "log_predictive":
        offered += [f"{variable.name}_new" for variable in columns(model)]
    return wanted(role, function, offered)


@dataclass
class _Trial:
    derivation: Derivation
    role: str
    function: Function
    wanted: list[str]
    rtol: float
    compared: int = 0

    def run(self, strategy: SearchStrategy[Case], search: settings, seed: int) -> None:
        __tracebackhide__ = True
        try:
            case = find(strategy, self.fails, settings=search, random=Random(seed))
        except NoSuchExample:
            if not self.compared:
                raise InputError(f"the {self.role} overflows on every input") from None
        else:
            self.report(case)

    def fails(self, case: Case) -> bool:
        try:
            return bool(self.differences(case))
        except Exception:  # a crash is a failure too, and is worth shrinking
            return True

    def report(self, case: Case) -> None:
        __tracebackhide__ = True
        given = _arguments(case)
        call = ", ".join(f"{name}={_shown(given[name])}" for name in self.wanted)
        call = f"{getattr(self.function, '__name__', self.role)}({call})"
        try:
            lines = self.differences(case)
        except Exception as error:
            error.add_note(f"The smallest failing call is {call}")
            raise
        if unused := [name for name in case.constants if spelt(name) not in self.wanted]:
            values = ", ".join(f"{name}={_shown(case.constants[name])}" for name in unused)
            lines.append(f"It takes no {values}; to fix those, pass inputs=cases(constants=...)")
        heading = f"{call} disagrees with {self.derivation.model.name}"
        raise AssertionError("\n  ".join([heading, *lines]))

    def differences(self, case: Case) -> list[str]:
        expected = self._expected(case)
        if not all(np.isfinite(value).all() for value in expected.values()):
            return []
        self.compared += 1
        actual = self._actual(case, expected)
        floor = float(self.role != "update")  # a logarithm near 0 has no relative accuracy

        def off(name: str, slack: Array | float = 0.0) -> bool:
            allowed = self.rtol * (floor + np.abs(expected[name]).max()) + slack
            return not np.all(np.abs(actual[name] - expected[name]) <= allowed)

        wrong = [name for name in actual if off(name)]
        if wrong:
            # No code can do better than the rounding of its inputs allows.
            nearby = [self._expected(nudged) for nudged in _nudged(self.derivation.model, case)]
            moves = {k: sum(np.abs(each[k] - expected[k]) for each in nearby) for k in wrong}
            wrong = [name for name in wrong if off(name, moves[name])]
        return [f"{k} is {_shown(actual[k])}, but should be {_shown(expected[k])}" for k in wrong]

    @np.errstate(all="ignore")
    def _expected(self, case: Case) -> Numbers:
        derivation = self.derivation
        exact = Exact(derivation, as_problem(derivation.model, case))

        def log_posterior(at: Case) -> float:
            return exact.log_posterior({k: v[None] for k, v in as_floats(at.unknowns).items()})[0]

        match self.role:
            case "update":
                return exact.parameters()
            case "log_evidence":
                value = exact.log_evidence()
            case "log_posterior":
                value = log_posterior(case)
            case "log_density":
                value = log_posterior(case) - log_posterior(self._at_reference(case))
            case _:
                new, results = as_floats(case.new), derivation.predictives
                there = exact.given(new=new)
                value = sum(there.log_pdf(r, new[r.variable.name][None])[0] for r in results)
        return {self._label: np.asarray(value)}

    def _actual(self, case: Case, expected: Numbers) -> Numbers:
        returned = self._call(case)
        if self.role == "log_density":
            returned = returned - self._call(self._at_reference(case))
        named = (
            self._named(returned, expected) if self.role == "update" else {self._label: returned}
        )
        actual = {name: np.asarray(value, dtype=float) for name, value in named.items()}
        for name, value in actual.items():
            if value.size != expected[name].size or returned is None:
                raise InputError(
                    f"{name} should have the shape {expected[name].shape}: got {returned}"
                )
        return {name: value.reshape(expected[name].shape) for name, value in actual.items()}

    def _call(self, case: Case) -> Any:
        given = _arguments(case)
        return self.function(**{name: deepcopy(given[name]) for name in self.wanted})

    def _named(self, returned: Any, expected: Numbers) -> Mapping[str, Any]:
        """A mapping may say `a_hat` or `a`. A tuple is in the order of the arguments."""

        def updated(name: str) -> str | None:
            return next((k for k in (name, f"{name.rstrip('_')}_hat") if k in expected), None)

        returned = returned._asdict() if hasattr(returned, "_asdict") else returned
        if isinstance(returned, Mapping):
            names, values = [updated(key) for key in returned], list(returned.values())
        else:
            names = [name for name in map(updated, self.wanted) if name]
            several = isinstance(returned, tuple) or (len(names) > 1 and np.iterable(returned))
            values = list(returned) if several else [returned]
        if not names or None in names or len(names) != len(values):
            raise InputError(
                f"update must return a dict with some of the keys {', '.join(expected)}, or a "
                f"tuple with the new value of each such parameter that it takes; got {returned!r}"
            )
        return dict(zip(map(str, names), values, strict=True))

    @property
    def _label(self) -> str:
        if self.role == "log_density":
            return "the change in log_density from a reference point"
        return self.role

    def _at_reference(self, case: Case) -> Case:
        joint = as_problem(self.derivation.model, case).joint()
        point = joint.constrain(np.full(joint.dimension, 0.5))
        return replace(case, unknowns={name: value[()] for name, value in point.items()})


def _nudged(model: Model, case: Case) -> Iterator[Case]:
    """The case with the last digits of each real input changed, one input at a time."""
    real = {variable.name for variable in model.variables if not variable.domain.discrete}
    for field in ("constants", "data", "new", "unknowns"):
        values = getattr(case, field)
        for name in real & values.keys():
            value = np.asarray(values[name])
            for signs in (1, np.resize([1, -1], value.shape), np.sign(value)):
                moved: Any = {field: {**values, name: value * (1 + _NUDGE * signs)}}
                yield replace(case, **moved)


def _shown(value: Any) -> str:
    return repr(np.asarray(value).tolist())
