"""Each closed form against integrals of the log joint.

Every density is a ratio of two integrals: p(A | B, D) is the joint with A and B fixed and the rest
integrated out, over the same with only B fixed. The predictive takes the new row for A.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from derivations.bayes.derivation import Derivation, Result
from derivations.crosscheck.outcome import CrossCheck, Status
from derivations.crosscheck.scenarios import conditioning
from derivations.fitting.exact import Exact
from derivations.fitting.problem import Problem, rank, unknowns
from numerics.arrays import Array
from numerics.modes import find_mode
from numerics.quadrature import MAX_DIMENSION, Integral, integrate
from numerics.statements import Values

TOLERANCE = 1e-8

_ROUNDING = 4e-16  # of a logarithm's size: a log evidence of −10⁸ cannot hold more digits
_TERMS = 1 << 14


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
    for each in found:
        if each.status is Status.INCONCLUSIVE:
            reason = f"with N = {each.size}, the integral for {each.what} did not converge"
            return CrossCheck(Status.INCONCLUSIVE, None, reason)
    return CrossCheck(Status.PASS, max(each.error for each in found))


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
    printed: bool = True,
    max_dimension: int = MAX_DIMENSION,
) -> list[Comparison]:
    """Compare all that can be compared on one problem, predicting `row`.

    With `printed`, the forms that a document shows are tried as well as the centred ones. They
    cancel on data far from zero, which is why the others exist.
    """
    forms = [
        Exact(derivation, problem, centred=centred) for centred in (True, False)[: 1 + printed]
    ]
    integrals = _Integrals(problem, max_dimension)
    joint = problem.joint()
    mode = find_mode(joint.log_density, joint.gradient, np.zeros(joint.dimension))
    points = np.vstack([mode.draw(rng, 16), mode.centre])
    point = joint.constrain(points[np.isfinite(joint.log_density(points))][:1])
    fixed = {name: value[0] for name, value in point.items()}
    found = []

    def add(what: str, derived: Iterable[Array | float], *ratio: Integral | None) -> None:
        if parts := [part for part in ratio if part and all(ratio)]:
            numeric = parts[0].log_value - sum(part.log_value for part in parts[1:])
            doubt = sum(part.error + _ROUNDING * abs(part.log_value) for part in parts)
            for value in derived:
                found.append(Comparison(what, problem.size, np.ravel(value)[0], numeric, doubt))

    for result, given in conditioned_results(derivation):
        name, known = result.variable.name, {key: fixed[key] for key in given}
        if below := integrals.over_the_rest(known):
            derived = (form.given(point).log_pdf(result, point[name]) for form in forms)
            above = integrals.over_the_rest({**known, name: fixed[name]})
            add(describe(result, given), derived, above, below)
    if not derivation.conjugate:
        return found

    add("the evidence", (form.log_evidence() for form in forms), integrals.over_the_rest({}))
    # Bayes' theorem at one point needs no integral, so it reaches any dimension.
    products = (form.log_posterior(point) + form.log_evidence() for form in forms)
    add("posterior × evidence", products, integrals.over_the_rest(fixed))
    for result in derivation.predictives:
        name, new = result.variable.name, conditioning(problem, result.variable.name, row)
        what = describe(result, [f"{key}*" for key in new], "*")
        derived = (form.given(new=new).log_pdf(result, row[name][None]) for form in forms)
        observed = {key: value for key, value in new.items() if key in problem.statements}
        below = integrals.over_the_rest({}, new if observed else None)
        add(what, derived, integrals.over_the_rest({}, {**new, name: row[name]}), below)
        add(f"the sum of {what}", _log_total(forms[0].given(new=new), result), Integral(0.0, 0.0))
    return found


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
            self.done[key] = integrate(joint.log_density, joint.dimension) if within else None
        return self.done[key]


def _log_total(form: Exact, result: Result) -> list[float]:
    """A predictive count's total probability, if its tail ends within reach."""
    if rank(result.variable) or not (support := form.support(result)).whole:
        return []
    masses = np.exp(form.log_pdf(result, support.lower + np.arange(float(_TERMS))))
    return [np.log(masses.sum())] if masses[-1] * _TERMS < 1e-10 * masses.max() else []
