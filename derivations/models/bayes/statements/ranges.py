"""Whether every argument stays in its parameter's domain, and for which constants it does."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from sympy import Abs, Add, Basic, Dummy, Expr, Indexed, Mul, Pow, Rational, S, exp, log
from sympy.core.relational import Relational

from derivations.families import FAMILIES
from derivations.families.domains import Domain, Kind, Support, support
from derivations.kernel.facts import Every
from derivations.kernel.matrices import Inner, Member
from derivations.kernel.trees import head, leaves
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.statements.syntax import Line
from derivations.printing import pretty

_CANDIDATES = {
    Domain.REAL: (0, 1, 2, Rational(1, 2), -1, 5, 20),
    Domain.POSITIVE: (1, 2, Rational(1, 2), 5, 20),
    Domain.UNIT: (Rational(1, 2), Rational(1, 10), Rational(9, 10)),
    Domain.COUNT: (5, 20),
    Domain.VECTOR: (0,),
}
# Large, so that a number which suits only a small dimension is not taken for typical.
_TRIAL_DIMENSION = 1000.0
_FAR = 1e6
_MAX_PROBES = 125
_OPERATIONS: dict[type, Callable[..., float]] = {
    Add: lambda *terms: sum(terms),
    Mul: lambda *factors: math.prod(factors),
    Pow: math.pow,
    Abs: abs,
    exp: math.exp,
    log: math.log,
}


@dataclass(frozen=True)
class _Demand:
    """`value` lies in `domain`, or the relation `value` holds."""

    line: Line
    what: str
    value: Basic
    domain: Domain | None = None


def checked(model: Model, lines: Mapping[str, Line]) -> Model:
    """The model with its conditions and typical values. Raises if an argument cannot fit."""
    demands = [
        d for s in model.statements for d in _demands(s, lines[s.variable.name], model.variables)
    ]
    for prior in model.priors:  # what holds in both cases of a 0 or 1 is known of the constants
        if prior.distribution.support.is_binary:
            leaf = prior.variable.value
            demands += [
                replace(demand, value=demand.value.xreplace({leaf: case}))
                for demand in demands
                if demand.value.has(leaf)
                for case in (S.Zero, S.One)
            ]
    known = (*model.constants, *model.covariates)
    for constant in known:
        if constant.default is not None:
            domain = Domain.POSITIVE if constant.domain.bounds[0] == 0 else Domain.REAL
            domain = constant.domain if constant.domain.kind is Kind.SCALAR else domain
            what = f"`{constant.name}`"
            demands.insert(0, _Demand(lines[constant.name], what, constant.default, domain))
    values = _typical_values(model, demands)
    for demand in demands:
        if fault := _fault(model, demand, values):
            demand.line.fail(fault)

    def typical(variables: Sequence[Variable]) -> tuple[Variable, ...]:
        return tuple(replace(variable, typical=values[variable.value]) for variable in variables)

    random = {statement.variable.leaf for statement in model.statements}
    relations = (r for d in demands if random.isdisjoint(leaves(d.value)) for r in _relations(d))
    return replace(
        model,
        constants=typical(model.constants),
        covariates=typical(model.covariates),
        conditions=tuple(for_every(model, relation) for relation in dict.fromkeys(relations)),
    )


def for_every(model: Model, fact: Basic) -> Basic:
    """The fact, for all values of the indices in it."""
    indices = tuple(plate.index for plate in model.plates if plate.index in leaves(fact))
    return Every(indices, fact) if indices else fact


def _unpicked(expr: Basic, variables: Sequence[Variable]) -> Basic:
    """`mu[k]` for `mu[z[n]]`: what holds for every element holds for the one that is picked."""
    values = {variable.leaf: variable.value for variable in variables}
    return expr.xreplace({part: values[head(part)] for part in expr.atoms(Indexed, Member)})


def _demands(statement: Statement, line: Line, variables: Sequence[Variable]) -> Iterator[_Demand]:
    distribution = statement.distribution.map(lambda value: _unpicked(value, variables))
    family = distribution.family
    for name, value in distribution.arguments.items():
        domain = family.parameter(name).domain
        if domain is Domain.POSITIVE_DEFINITE:
            value, domain = Mul(*value.args_cnc()[0]), Domain.POSITIVE
        if domain is Domain.SIMPLEX and not any(
            value == v.value and v.domain is domain for v in variables
        ):
            line.fail(f"{family.name}'s {name} must be a name for probabilities that sum to 1")
        if domain is Domain.POSITIVES and value.is_number:
            domain = Domain.POSITIVE
        if domain.kind is Kind.SCALAR and value.is_commutative:
            yield _Demand(line, f"{family.name}'s {name}", value, domain)
        if domain is Domain.POSITIVE and value.is_Mul:  # the c + d of (c + d)θ
            for factor in value.args:
                if factor.as_base_exp()[0].is_Add and value.as_coeff_Mul()[0] > 0:
                    base, power = factor.as_base_exp()
                    what = f"each factor of {family.name}'s {name}"
                    yield from [_Demand(line, what, base, domain)] if not power.is_even else []
    for relation in distribution.requirements:
        names = " and ".join(distribution.arguments)
        yield _Demand(line, f"{family.name}'s {names}", relation)


def _relations(demand: _Demand) -> tuple[Basic, ...]:
    found = support(demand.domain).facts(demand.value) if demand.domain else (demand.value,)
    return tuple(r for r in found if isinstance(r, Relational) and leaves(r))


def _typical_values(model: Model, demands: Sequence[_Demand]) -> dict[Expr, Expr]:
    """Plain numbers for the constants, changed one at a time while that mends a fault."""

    def candidates(variable: Variable) -> list[Expr]:
        if variable.default is not None:
            return [variable.default]
        if variable.domain is Domain.SIMPLEX:
            return [1 / variable.shape[0]]
        if variable.choices:
            return [S.One]
        numbers = [S(number) for number in _CANDIDATES.get(variable.domain, (1,))]
        if variable.indexed:  # a covariate of 0 would hide the unknown that it multiplies
            numbers.sort(key=lambda number: number == 0)
        return numbers + [size + 1 for size in _lengths(model)]

    def faults(values: dict[Expr, Expr]) -> list[_Demand]:
        return [demand for demand in demands if _fault(model, demand, values)]

    options = {v.value: candidates(v) for v in (*model.constants, *model.covariates)}
    values = {name: numbers[0] for name, numbers in options.items()}
    while failing := faults(values):
        movable = [name for name in options if failing[0].value.has(name)]
        trials = (values | {name: number} for name in movable for number in options[name])
        better = next((trial for trial in trials if len(faults(trial)) < len(failing)), None)
        if better is None:
            break
        values = better
    return values


def _fault(model: Model, demand: _Demand, values: Mapping[Expr, Expr]) -> str | None:
    # With no constant to adjust, a demand such as 5 > D - 1 is a condition on the dimension.
    sizes = {*_lengths(model), *(plate.size for plate in model.plates)}
    stated = {v.leaf for v in model.constants if v.default is not None and v.default.is_number}
    free = leaves(demand.value) - stated
    is_on_dimension = bool(free) and free <= sizes
    numbers: dict[Basic, float] = dict.fromkeys(sizes, 1.0 if is_on_dimension else _TRIAL_DIMENSION)
    numbers |= {size: float(value) for size, value in model.sizes.items()}
    numbers |= {name: _estimate(value, numbers) for name, value in values.items()}
    random = [s for s in model.statements if s.variable.leaf in leaves(demand.value)]
    if any(statement.variable.domain.kind is not Kind.SCALAR for statement in random):
        if demand.domain in (None, Domain.REAL) or _is_surely_positive(demand.value):
            return None
        return f"{_need(demand)}, but {pretty(demand.value)} can be any real number"
    probes = [_probes(statement.distribution.support, numbers) for statement in random]
    for point in islice(product(*probes), _MAX_PROBES):
        chosen = {s.variable.value: number for s, number in zip(random, point, strict=True)}
        # A probe far out may round to an end of the domain, so there the ends count as inside.
        if not _fits(demand, numbers | chosen, closed=bool(random)):
            return _message(demand, random, point)
    return None


def _lengths(model: Model) -> list[Expr]:
    return list(dict.fromkeys(size for variable in model.variables for size in variable.shape))


def _is_surely_positive(value: Expr) -> bool:
    return bool(value.xreplace({i: Dummy(real=True) for i in value.atoms(Inner)}).is_positive)


def _probes(where: Support, numbers: Mapping[Basic, float]) -> list[float]:
    """Points near both ends of a support, and some between."""
    ends = (_estimate(end, numbers) for end in (where.lower, where.upper))
    lower, upper = (
        float(bound) if math.isnan(end) else end
        for end, bound in zip(ends, where.domain.bounds, strict=True)
    )
    if where.domain.discrete:
        return [lower, lower + 1, min(upper, _FAR)]
    if math.isfinite(lower) and math.isfinite(upper):
        return [lower + (upper - lower) * part for part in (0.4, 0.9, 0.1, 1 / _FAR, 1 - 1 / _FAR)]
    steps = (0.4, 2.4, 1 / _FAR, _FAR)
    if math.isfinite(lower) or math.isfinite(upper):
        return [lower + step if math.isfinite(lower) else upper - step for step in steps]
    return [-0.5, 2.4, -_FAR, _FAR]


def _fits(demand: _Demand, numbers: Mapping[Basic, float], *, closed: bool) -> bool:
    if demand.domain is None:
        if not isinstance(demand.value, Relational):
            return demand.value is not S.false
        # With unknowns in it, a requirement only narrows their support.
        gap = _estimate(demand.value.gts - demand.value.lts, numbers)
        return closed or not gap <= 0
    value, (lower, upper) = _estimate(demand.value, numbers), map(float, demand.domain.bounds)
    if math.isnan(value):
        return not _is_undefined(demand.value, numbers)
    if demand.domain.discrete:
        return lower <= value and value.is_integer()
    return lower <= value <= upper if closed else lower < value < upper


def _estimate(value: Basic, numbers: Mapping[Basic, float]) -> float:
    """A value in floating point, where a tower of powers cannot run away; NaN if there is none."""
    try:
        return _evaluated(value, numbers)
    except (ArithmeticError, ValueError, KeyError):
        return math.nan


def _is_undefined(value: Basic, numbers: Mapping[Basic, float]) -> bool:
    try:
        _evaluated(value, numbers)
    except ValueError:  # the logarithm or root of a negative number
        return True
    except (ArithmeticError, KeyError):
        pass
    return False


def _evaluated(value: Basic, numbers: Mapping[Basic, float]) -> float:
    if value in numbers:
        return numbers[value]
    if value.is_Number or value.is_NumberSymbol:
        return float(value)
    operation = _OPERATIONS[value.func]
    return operation(*(_evaluated(arg, numbers) for arg in value.args))


def _need(demand: _Demand) -> str:
    if demand.domain:
        return f"{demand.what} must be {demand.domain.description}"
    wanted = "be in order" if demand.value is S.false else f"satisfy {pretty(demand.value)}"
    return f"{demand.what} must {wanted}"


def _message(demand: _Demand, random: Sequence[Statement], point: Sequence[float]) -> str:
    need = _need(demand)
    if not random:
        return f"{need}, which {pretty(demand.value)} is not" if demand.domain else need
    allowed = " and ".join(
        f"the {statement.distribution.family.name} distribution of `{statement.variable.name}` "
        f"allows {number:.6g}"
        for statement, number in zip(random, point, strict=True)
    )
    return f"{need}, but it is {pretty(demand.value)}, and {allowed}{_advice(demand, random)}"


def _advice(demand: _Demand, random: Sequence[Statement]) -> str:
    fitting = [
        name
        for name, family in FAMILIES.items()
        if family.domain is demand.domain
        and family.generic(S.One).support == support(family.domain)
    ]
    if len(random) > 1 or demand.value != random[0].variable.value or not fitting:
        return ""
    return f". Priors that fit: {', '.join(fitting)}"
