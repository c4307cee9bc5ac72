"""Whether every argument stays in its parameter's domain, and for which constants it does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from sympy import Basic, Expr, Mul, Rational, S
from sympy.core.relational import Relational

from derivations.bayes.model import Model, Statement, Variable
from derivations.bayes.statements.syntax import Line
from derivations.families import FAMILIES
from derivations.families.domains import Domain, Kind, Support, support
from derivations.kernel.facts import Every
from derivations.kernel.trees import leaves
from derivations.printing import pretty

_CANDIDATES = {
    Domain.REAL: (0, 1, 2, Rational(1, 2), -1, 5, 20),
    Domain.POSITIVE: (1, 2, Rational(1, 2), 5, 20),
    Domain.UNIT: (Rational(1, 2), Rational(1, 10), Rational(9, 10)),
    Domain.COUNT: (5, 20),
    Domain.VECTOR: (0,),
}
# Large, so that a number which suits only a small dimension is not taken for typical.
_TRIAL_DIMENSION = 1000
_FAR = S(10) ** 6
_MAX_PROBES = 125

_Evaluation = Callable[[Basic], Basic]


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
        conditions=tuple(
            Every((model.index,), relation) if relation.has(model.index) else relation
            for relation in dict.fromkeys(relations)
        ),
    )


def _demands(statement: Statement, line: Line, variables: Sequence[Variable]) -> Iterator[_Demand]:
    family = statement.distribution.family
    for name, value in statement.distribution.arguments.items():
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
    for relation in statement.distribution.requirements:
        names = " and ".join(statement.distribution.arguments)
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
            return [1 / model.dimension]
        numbers = [S(number) for number in _CANDIDATES.get(variable.domain, (1,))]
        if variable.indexed:  # a covariate of 0 would hide the unknown that it multiplies
            numbers.sort(key=lambda number: number == 0)
        return numbers + ([model.dimension + 1] if model.dimension else [])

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
    def at_constants(value: Basic) -> Basic:
        scalars = {name: number for name, number in values.items() if name.is_commutative}
        return value.xreplace(scalars).xreplace({model.dimension: S(_TRIAL_DIMENSION)})

    random = [
        statement
        for statement in model.statements
        if statement.variable.leaf in leaves(demand.value)
    ]
    if any(statement.variable.domain.kind is not Kind.SCALAR for statement in random):
        if demand.domain in (None, Domain.REAL) or demand.value.is_positive:
            return None
        return (
            f"{demand.what} must be {demand.domain.description}, but a vector can take it anywhere"
        )
    probes = [_probes(statement.distribution.support, at_constants) for statement in random]
    for point in islice(product(*probes), _MAX_PROBES):
        chosen = {s.variable.value: number for s, number in zip(random, point, strict=True)}
        if not _fits(
            demand, chosen, at_constants, closed=any(s.variable.domain.discrete for s in random)
        ):
            return _message(demand, random, point)
    return None


def _probes(where: Support, at_constants: _Evaluation) -> list[Expr]:
    """Points near both ends of a support, and some between."""
    ends = zip(map(at_constants, (where.lower, where.upper)), where.domain.bounds, strict=True)
    lower, upper = (end if end.is_number else bound for end, bound in ends)
    if where.domain.discrete:
        return [lower, lower + 1, upper if upper.is_finite else _FAR]
    if lower.is_finite and upper.is_finite:
        return [lower + (upper - lower) * part for part in (S(3) / 7, 1 / _FAR, 1 - 1 / _FAR)]
    steps = (S(3) / 7, S(17) / 7, 1 / _FAR, _FAR)
    if lower.is_finite or upper.is_finite:
        return [lower + step if lower.is_finite else upper - step for step in steps]
    return [S(-1) / 2, S(17) / 7, -S(300), S(300)]


def _fits(
    demand: _Demand, chosen: Mapping[Expr, Expr], at_constants: _Evaluation, *, closed: bool
) -> bool:
    try:
        value = at_constants(demand.value.xreplace(chosen))
    except TypeError:  # a comparison with a number that is not real
        return False
    if demand.domain is None:
        return value is not S.false
    if not value.is_number:
        return True
    if not value.is_real or (demand.domain.discrete and not value.is_integer):
        return False
    lower, upper = demand.domain.bounds
    return bool(
        lower <= value <= upper if closed or demand.domain.discrete else lower < value < upper
    )


def _message(demand: _Demand, random: Sequence[Statement], point: Sequence[Expr]) -> str:
    need = (
        f"{demand.what} must be {demand.domain.description}"
        if demand.domain
        else f"{demand.what} must be in order"
        if demand.value is S.false
        else f"{demand.what} must satisfy {pretty(demand.value)}"
    )
    if not random:
        return f"{need}, which {pretty(demand.value)} is not" if demand.domain else need
    allowed = " and ".join(
        f"the {statement.distribution.family.name} distribution of `{statement.variable.name}` "
        f"allows {float(number):.6g}"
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
