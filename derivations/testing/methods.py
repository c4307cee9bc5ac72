"""A user's own Gibbs sampler, variational Bayes or EM, put through the checks of `verify`."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derivations.errors import InputError
from derivations.models.crosscheck.methods.conditionals import Conditional, check_conditionals
from derivations.models.crosscheck.methods.derived import posterior_given
from derivations.models.crosscheck.methods.em import Climb, Objective, check_em
from derivations.models.crosscheck.methods.samplers import Sweep, check_sampler
from derivations.models.crosscheck.methods.variational import Ascent, check_variational
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.plated_scenarios import Scenarios, scattered
from derivations.models.fitting.fit import ModelLike, as_model
from derivations.models.fitting.inputs import as_numbers, require_known
from derivations.models.fitting.methods.program import Program
from derivations.models.fitting.methods.run import scheme_for
from derivations.models.fitting.plated.inputs import whole_size
from derivations.models.fitting.plated.problem import PlatedProblem, size_symbols
from derivations.testing.arguments import Function, spelt, wanted
from derivations.testing.laws import as_law
from numerics.arrays import Array
from numerics.network import Points

Constants = Mapping[str, ArrayLike]


def assert_gibbs(
    model: ModelLike,
    sweep: Function | None = None,
    *,
    conditionals: Mapping[str, Function] | None = None,
    constants: Constants | None = None,
    first_label: int = 1,
    seed: int = 0,
) -> None:
    """Raise `AssertionError` if a sampler, or one of its full conditionals, is wrong.

    Parameters are filled by name: the model's constants, data, unknowns and sizes, and `rng`.
    `sweep` returns a dict with the next value of every unknown. Each of the `conditionals` returns
    the distribution of the unknown that it is filed under.
    """
    __tracebackhide__ = True
    functions = {**(conditionals or {}), **({"the sweep": sweep} if sweep else {})}
    if not functions:
        raise InputError("give a sweep, or conditionals, to test")
    code = _Code(model, functions, constants, first_label, seed)
    require_known(conditionals or {}, list(code.unknowns), "unknown")

    def log_density(problem: PlatedProblem, name: str, points: Points) -> Array:
        laws = (
            as_law(problem, code.unknowns[name], code.call(name, problem, p)) for p in _each(points)
        )
        values = problem.network.shapes[name].by_row(points[name])
        return np.concatenate([law.log_pdf(x[None]) for law, x in zip(laws, values, strict=True)])

    def densities(problem: PlatedProblem) -> dict[str, Conditional]:
        return {name: partial(log_density, problem, name) for name in conditionals or {}}

    def sampler(problem: PlatedProblem, _: Collection[str]) -> Sweep:
        def of_every_chain(points: Points) -> dict[str, Array]:
            moved = [
                code.values(problem, code.call("the sweep", problem, point), every=True)
                for point in _each(points)
            ]
            return {name: np.array([each[name] for each in moved]) for name in code.unknowns}

        return of_every_chain

    if conditionals:
        code.judge({"conditionals": check_conditionals(code.scenarios, densities)})
    if sweep:
        code.judge(check_sampler(code.scenarios, sampler, can_hold=False))


def assert_variational(
    model: ModelLike,
    iterate: Function,
    *,
    constants: Constants | None = None,
    first_label: int = 1,
    seed: int = 0,
) -> None:
    """Raise `AssertionError` if mean-field updates, or their ELBO, are wrong.

    `iterate` takes the model's constants, data and sizes, and `rng`, by name. After each iteration
    it yields a dict with the factor of every unknown, and the ELBO.
    """
    __tracebackhide__ = True
    code = _Code(model, {"iterate": iterate}, constants, first_label, seed, has_state=False)

    def ascend(problem: PlatedProblem) -> Ascent:
        for found in code.call("iterate", problem, {}):
            if not (isinstance(found, tuple) and len(found) == 2):
                raise InputError(f"iterate must yield the factors and the ELBO; got {found!r}")
            named = code.named(found[0], every=True).items()
            yield (
                {name: as_law(problem, code.unknowns[name], q) for name, q in named},
                float(found[1]),
            )

    code.judge(check_variational(code.scenarios, ascend))


def assert_em(
    model: ModelLike,
    step: Function,
    *,
    prior: bool = True,
    constants: Constants | None = None,
    first_label: int = 1,
    seed: int = 0,
) -> None:
    """Raise `AssertionError` if EM does not climb to a mode of the posterior.

    `step` takes the model's constants, data and sizes, and the current estimates, by name. It
    returns a dict with the next estimates, and the other unknowns are the latent ones. With
    `prior=False`, it is to climb to a maximum of the likelihood.
    """
    __tracebackhide__ = True
    code = _Code(model, {"step": step}, constants, first_label, seed)
    rng = code.scenarios.rng

    def start(problem: PlatedProblem) -> tuple[Climb, Objective]:
        def after(point: Mapping[str, Array]) -> dict[str, Array]:
            return code.values(problem, code.call("step", problem, point), every=False)

        def climb(estimates: dict[str, Array]) -> Climb:
            while True:
                yield estimates, None
                estimates = after(point | estimates)

        point = next(_each(scattered(problem, 1, rng)))
        first = after(point)
        latent = tuple(name for name in code.unknowns if name not in first)
        program = Program(scheme_for(problem.model, "em", latent), problem)
        posterior = partial(posterior_given, program)
        return climb(first), Objective(problem, posterior, rng, () if prior else list(first))

    code.judge(check_em(code.scenarios, start))


def _each(points: Points) -> Iterator[dict[str, Array]]:
    return (dict(zip(points, each, strict=True)) for each in zip(*points.values(), strict=True))


class _Code:
    """The user's functions by their roles, and the way between their values and the numerics'."""

    def __init__(
        self,
        source: ModelLike,
        functions: Mapping[str, Function],
        constants: Constants | None,
        first_label: int,
        seed: int,
        *,
        has_state: bool = True,
    ) -> None:
        if first_label not in (0, 1):
            raise InputError(f"first_label is 0 or 1, not {first_label}")
        model = as_model(source)
        self.unknowns = {prior.variable.name: prior.variable for prior in model.priors}
        self._variables = {spelt(variable.name): variable for variable in model.variables}
        self._sizes = {str(size): size for size in size_symbols(model)}
        self._functions, self._shift = functions, 1 - first_label
        offered = [
            k for k, v in self._variables.items() if has_state or v.name not in self.unknowns
        ]
        offered += [*self._sizes, "rng"]
        self._wanted = {role: wanted(role, each, offered) for role, each in functions.items()}

        given = {name: as_numbers(value, name) for name, value in (constants or {}).items()}
        require_known(given, [*(v.name for v in model.constants), *self._sizes], "constant")
        sizes = {s: whole_size(s, given.pop(k)) for k, s in self._sizes.items() if k in given}
        taken = set().union(*self._wanted.values())
        # Code that does not take a constant has the model's value written into it.
        assumed = [v.name for v in model.constants if spelt(v.name) not in taken]
        rng = np.random.default_rng(seed)
        self.scenarios = Scenarios(model, rng, {**model.sizes, **sizes}, given, assumed)

    def call(self, role: str, problem: PlatedProblem, point: Mapping[str, Array]) -> Any:
        def argument(name: str) -> Any:
            if not (variable := self._variables.get(name)):
                return self.scenarios.rng if name == "rng" else problem.sizes[self._sizes[name]]
            value = point[variable.name] if variable.name in point else problem.given[variable.name]
            value = np.array(value, dtype=int if variable.domain.discrete else float)
            value -= self._shift * bool(variable.choices)
            return value if value.ndim else value.item()

        try:
            return self._functions[role](**{name: argument(name) for name in self._wanted[role]})
        except IndexError as error:
            if not self._shift:
                error.add_note("Labels count from 1, as in the model, unless first_label=0.")
            raise

    def named(self, returned: Any, *, every: bool) -> dict[str, Any]:
        names = {key: name for name in self.unknowns for key in (name, spelt(name))}
        if isinstance(returned, Mapping) and returned and returned.keys() <= names.keys():
            found = {names[key]: value for key, value in returned.items()}
            if not every or len(found) == len(self.unknowns):
                return found
        raise InputError(
            f"expected a dict with {'all' if every else 'some'} of the keys "
            f"{', '.join(self.unknowns)}; got {returned!r}"
        )

    def values(self, problem: PlatedProblem, returned: Any, *, every: bool) -> dict[str, Array]:
        found = {}
        for name, given in self.named(returned, every=every).items():
            value, shape = np.array(given, dtype=float), problem.network.shapes[name].whole
            if value.shape != shape:
                raise InputError(f"{name} should have the shape {shape}, not {value.shape}")
            if choices := self.unknowns[name].choices:
                value += self._shift
                if value.min() < 1 or value.max() > problem.length(choices.size):
                    first = 1 - self._shift
                    raise InputError(f"{name} = {given} does not count from first_label={first}")
            found[name] = value
        return found

    def judge(self, checks: Mapping[str, CrossCheck]) -> None:
        __tracebackhide__ = True
        model = self.scenarios.model.name
        lines = {status: list[str]() for status in Status}
        for name, check in checks.items():
            lines[check.status].append(f"{name}: {check.reason}")
        if lines[Status.FAIL]:
            raise AssertionError(
                "\n  ".join([f"the code disagrees with {model}", *lines[Status.FAIL]])
            )
        undecided = lines[Status.INCONCLUSIVE] + lines[Status.SKIPPED]
        if not lines[Status.PASS]:
            raise AssertionError("\n  ".join([f"nothing could be checked of {model}", *undecided]))
        for line in undecided:
            warnings.warn(f"not checked, {line}", stacklevel=3)
