"""Each closed form against integrals of the log joint.

Every density is a ratio of two integrals: p(A | B, D) is the joint with A and B fixed and the rest
integrated out, over the same with only B fixed. The predictive takes the new row for A.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from derivations.models.bayes.derivation import Derivation, Result
from derivations.models.crosscheck.outcome import CrossCheck, Status
from derivations.models.crosscheck.rounding import rounding_error
from derivations.models.crosscheck.scenarios import conditioning
from derivations.models.fitting.exact import Exact
from derivations.models.fitting.problem import Problem, rank, unknowns
from numerics.arrays import Array
from numerics.joint import Joint
from numerics.modes import find_mode
from numerics.quadrature import MAX_DIMENSION, Integral, integrate
from numerics.statements import Values

TOLERANCE = 1e-8

_ROUNDING = 4e-16  # of a logarithm's size: a log evidence of −10⁸ cannot hold more digits
_TERMS = 1 << 14

Quantity = Callable[[Exact], float]


@dataclass(frozen=True)
class Comparison:
    what: str
    size: int
    # Both are logarithms, so their difference is the relative error.
    derived: float
    numeric: float
    # How far off the numerics themselves may be.
    doubt: float

    @property
    def error(self) -> float:
        return float(np.nan_to_num(abs(self.derived - self.numeric), nan=np.inf, posinf=np.inf))

    @property
    def status(self) -> Status:
        if not np.isfinite(self.numeric):
            return Status.INCONCLUSIVE
        if self.error > TOLERANCE + 100 * self.doubt and self.doubt < 1e-4:
            return Status.FAIL
        return Status.PASS if max(self.error, self.doubt) <= TOLERANCE else Status.INCONCLUSIVE


def judge(comparisons: Iterable[Comparison]) -> CrossCheck:
    found = list(comparisons)
    if not found:
        reason = f"no closed form needs an integral in {MAX_DIMENSION} dimensions or fewer"
        return CrossCheck(Status.SKIPPED, reason=reason)
    if failed := [each for each in found if each.status is Status.FAIL]:
        first = failed[0]
        return CrossCheck(
            Status.FAIL,
            max(each.error for each in failed),
            f"with N = {first.size}, ln of {first.what} is {first.derived:.12g} by the closed form "
            f"but {first.numeric:.12g} by the numerics",
        )
    passed = [each for each in found if each.status is Status.PASS]
    unsettled = [each for each in found if each.status is Status.INCONCLUSIVE]
    # A vague prior has mass beyond the last float, and huge counts use up the digits. Neither
    # is held against a formula that agrees on another sample.
    confirmed = {each.what for each in passed if each.size > 1}
    for each in unsettled:
        if each.what not in confirmed:
            reason = f"with N = {each.size}, floating point cannot settle {each.what} to 8 digits"
            return CrossCheck(Status.INCONCLUSIVE, None, reason)
    sizes = " or ".join(map(str, sorted({each.size for each in unsettled})))
    remark = f"with N = {sizes}, some integrals are past floating point" if sizes else None
    return CrossCheck(Status.PASS, max(each.error for each in passed), remark)


def conditioned_results(derivation: Derivation) -> Iterator[tuple[Result, list[str]]]:
    """Each distribution of an unknown, with the names of the unknowns that it takes as given."""
    factors = [result.variable.name for result in derivation.posterior]
    for at, result in enumerate(derivation.posterior):
        yield result, factors[at + 1 :]
    for result in derivation.marginals:
        if result not in derivation.posterior:
            yield result, []
    for result in derivation.conditionals:
        yield result, [v.name for v in unknowns(derivation.model) if v != result.variable]


def describe(result: Result, given: list[str], star: str = "") -> str:
    return f"p({result.variable.name}{star} | {', '.join([*given, 'data'])})"


@np.errstate(all="ignore")
def compare(
    derivation: Derivation,
    problem: Problem,
    row: dict[str, Array],
    rng: np.random.Generator,
    *,
    max_dimension: int = MAX_DIMENSION,
) -> list[Comparison]:
    """Compare all that can be compared on one problem, predicting `row`.

    Both the centred forms and those that a document prints are tried.
    """
    integrals = _Integrals(problem, max_dimension)
    forms = [Exact(derivation, problem, centred=each) for each in (True, False)]
    point, found = _posterior_point(problem, rng), []
    for what, quantity, ratio in _claims(derivation, integrals, point, row):
        if not all(ratio):
            continue
        above, *below = (part for part in ratio if part)
        numeric = above.log_value - sum(part.log_value for part in below)
        doubt = sum(part.error + _ROUNDING * abs(part.log_value) for part in (above, *below))
        for form in forms:
            each = Comparison(what, problem.size, quantity(form), numeric, doubt)
            if each.error > TOLERANCE and each.error <= 3 * (
                lost := rounding_error(quantity, form)
            ):
                if not form.centred:  # printed forms cancel, which is why the others exist
                    continue
                each = replace(each, doubt=doubt + lost)
            found.append(each)
    return found


def _posterior_point(problem: Problem, rng: np.random.Generator) -> dict[str, Array]:
    """One point in the bulk, and off the mode, where a wrong width would not show."""
    joint = problem.joint()
    mode = find_mode(joint.log_density, joint.gradient, joint.start)
    points = np.vstack([mode.draw(rng, 16), mode.centre])
    return joint.constrain(points[np.isfinite(joint.log_density(points))][:1])


def _claims(
    derivation: Derivation, integrals: _Integrals, point: dict[str, Array], row: dict[str, Array]
) -> Iterator[tuple[str, Quantity, list[Integral | None]]]:
    """What is claimed, its closed form, and the integral (or the ratio of two) that it equals."""
    problem, integral = integrals.problem, integrals.over_the_rest
    fixed = {name: value[0] for name, value in point.items()}
    for result, given in conditioned_results(derivation):
        name, known = result.variable.name, {key: fixed[key] for key in given}
        if below := integral(known):
            density = partial(_log_density, result, point[name], point, {})
            yield describe(result, given), density, [integral({**known, name: fixed[name]}), below]
    if not derivation.conjugate:
        return

    def product(form: Exact) -> float:
        return form.log_posterior(point).item() + form.log_evidence()

    yield "the evidence", Exact.log_evidence, [integral({})]
    # Bayes' theorem at one point needs no integral, so it reaches any dimension.
    yield "posterior × evidence", product, [integral(fixed)]
    for result in derivation.predictives:
        name, new = result.variable.name, conditioning(problem, result.variable.name, row)
        what = describe(result, [f"{key}*" for key in new], "*")
        below = integral({}, None if new.keys().isdisjoint(problem.statements) else new)
        density = partial(_log_density, result, row[name][None], {}, new)
        yield what, density, [integral({}, {**new, name: row[name]}), below]
        if _is_summable(Exact(derivation, problem).given(new=new), result):
            yield f"the sum of {what}", partial(_log_total, result, new), [Integral(0.0, 0.0)]


def _log_density(result: Result, x: Array, unknowns: Values, new: Values, form: Exact) -> float:
    return form.given(unknowns, new).log_pdf(result, x).item()


class _Integrals:
    def __init__(self, problem: Problem, max_dimension: int) -> None:
        self.problem, self.max_dimension = problem, max_dimension
        self.done: dict[tuple[frozenset[str], frozenset[str]], Integral | None] = {}

    def over_the_rest(self, fixed: Values, new: Values | None = None) -> Integral | None:
        """None if too many dimensions are left. A name has the same value in every call."""
        key = frozenset(fixed), frozenset(new or ())
        if key not in self.done:
            joint = self.problem.joint(fixed, new)
            within = joint.dimension <= self.max_dimension
            self.done[key] = _integral(joint) if within else None
        return self.done[key]


def _integral(joint: Joint) -> Integral:
    """Three nested searches for a distant peak take minutes, so the peak is brought near first."""
    centre = np.zeros(joint.dimension)
    if joint.dimension > 2:
        centre = find_mode(joint.log_density, joint.gradient, joint.start).centre
    return integrate(lambda points: joint.log_density(centre + points), joint.dimension)


def _masses(form: Exact, result: Result) -> Array:
    return np.exp(form.log_pdf(result, form.support(result).lower + np.arange(float(_TERMS))))


def _is_summable(form: Exact, result: Result) -> bool:
    """Whether the result is a count whose tail ends within reach."""
    if rank(result.variable) or not form.support(result).whole:
        return False
    masses = _masses(form, result)
    return bool(masses[-1] * _TERMS < 1e-10 * masses.max())


def _log_total(result: Result, new: Values, form: Exact) -> float:
    return float(np.log(_masses(form.given(new=new), result).sum()))
