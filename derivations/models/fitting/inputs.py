"""Checking a user's constants and data against a model."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sympy import And, Basic
from sympy.core.relational import Relational

from derivations.errors import InputError
from derivations.families.domains import Domain, Kind
from derivations.families.family import suggestion
from derivations.kernel.facts import Equation, Every, IsInteger
from derivations.models.bayes.model import Model, Variable
from derivations.models.fitting.lowering import Lowering
from derivations.models.fitting.problem import Problem, columns, rank, unknowns
from derivations.printing import pretty
from numerics.arrays import Array, transposed
from numerics.densities.base import COUNT, POSITIVE, REAL, Range
from numerics.expressions import evaluate, padded, unpadded

MAX_DIMENSION = 1000

Place = Callable[[int], str]

RANGES = {
    Domain.POSITIVE: POSITIVE,
    Domain.POSITIVES: POSITIVE,
    Domain.UNIT: Range(0.0, 1.0),
    Domain.SIMPLEX: Range(0.0, 1.0),
    Domain.COUNT: COUNT,
    Domain.COUNTS: COUNT,
}
COMPARISONS: dict[str, Callable[[Array, Array], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": np.isclose,
    "!=": operator.ne,
}


def _index(at: int) -> str:
    return f"data at index {at}"


@np.errstate(all="ignore")
def pose(
    model: Model, data: Any, constants: Mapping[str, ArrayLike], place: Place = _index
) -> Problem:
    """Raises `InputError` unless the numbers suit the model. `place` names a row for a message."""
    valid = [variable.name for variable in model.constants]
    require_known(constants, valid + [str(model.dimension)] * bool(model.dimension), "constant")
    given = {name: as_numbers(value, name) for name, value in constants.items()}
    table = _table(model, data)
    dimension = _dimension(model, table, given)
    problem = Problem(model, {}, {}, dimension)
    problem = replace(
        problem,
        constants=_constants(problem, given),
        data={v.name: _column(problem, v, table[v.name], place) for v in columns(model)},
    )
    require_conditions(problem, place)
    _require_in_support(problem, place)
    return problem


def require_conditions(problem: Problem, place: Place) -> None:
    for condition in problem.model.conditions:
        if not (met := holds(condition, problem)).all():
            where = f"{place(int(met.argmin()))}: " if isinstance(condition, Every) else ""
            raise InputError(f"{where}the model needs {pretty(condition)}")


def require_known(names: Iterable[str], valid: list[str], role: str) -> None:
    for name in names:
        if name not in valid:
            listing = f"The {role}s are {', '.join(valid)}." if valid else "It has none."
            raise InputError(f"the model has no {role} `{name}`{suggestion(name, valid)} {listing}")


def as_numbers(value: Any, name: str) -> Array:
    try:
        if np.iscomplexobj(value):
            raise TypeError("some are complex")
        return (
            np.ma.filled(value.astype(float), np.nan)
            if np.ma.isMA(value)
            else np.asarray(value, float)
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers: {error}") from None


def shaped(problem: Problem, variable: Variable, value: Array) -> Array:
    return filled(variable, problem.shape(variable), value)


def filled(variable: Variable, shape: tuple[int, ...], value: Array) -> Array:
    """One value of a variable. A number fills a vector; it or a list fills a matrix's diagonal."""
    is_diagonal = len(shape) == 2 and (value.size == 1 or shape == (value.size,) * 2)
    if is_diagonal and value.ndim < 2:
        value = np.eye(shape[0], shape[1]) * value
    elif value.size == 1:
        value = np.full(shape, value.item())
    elif value.size != np.prod(shape):
        wanted = " × ".join(map(str, shape)) + " numbers" if shape else "one number"
        raise InputError(f"{variable.name} must be {wanted}, not a list of {value.size}")
    value = value.reshape(shape)
    if outside(variable.domain, value[None])[0]:
        raise InputError(
            f"{variable.name} must be {variable.domain.description}, not {_shown(value)}"
        )
    return value


def outside(domain: Domain, rows: Array) -> np.ndarray:
    """For each row, whether it is outside the domain."""
    entries = tuple(range(1, rows.ndim))
    bad = (RANGES.get(domain, REAL).excludes(rows) | np.isnan(rows)).any(axis=entries)
    if domain is Domain.SIMPLEX:
        return bad | ~np.isclose(rows.sum(axis=1), 1, rtol=1e-6)
    if domain is Domain.POSITIVE_DEFINITE:
        rows = np.nan_to_num(rows)
        lopsided = ~np.isclose(rows, transposed(rows), rtol=1e-9, atol=0).all(axis=entries)
        return bad | lopsided | (np.linalg.eigvalsh(rows)[:, 0] <= 0)
    return bad


def holds(condition: Basic, problem: Problem) -> np.ndarray:
    """Whether a condition is met: one answer, or one for each row if it speaks of the data."""

    def value(expr: Basic) -> Array:
        return evaluate(problem.lowering.lower(expr), problem.values())

    match condition:
        case Every():
            return holds(condition.args[1], problem)
        case And():
            return np.all(np.broadcast_arrays(*(holds(c, problem) for c in condition.args)), axis=0)
        case IsInteger():
            met = value(condition.args[0]) % 1 == 0
        case Equation() | Relational():
            met = COMPARISONS[getattr(condition, "rel_op", "==")](*map(value, condition.args))
        case _:
            raise InputError(f"the numerics cannot test the condition {condition}")
    return met.all(axis=(0, 2, 3))


def _table(model: Model, data: Any) -> dict[str, Array]:
    names = [variable.name for variable in columns(model)]
    if not hasattr(data, "keys") or getattr(data, "ndim", 2) == 1:  # a pandas Series has keys too
        if len(names) > 1:
            raise InputError(f"give the data as a mapping with the keys {', '.join(names)}")
        data = {names[0]: data}
    if missing := [name for name in names if name not in data]:
        raise InputError(
            f"the data lack {', '.join(missing)}; they have {', '.join(map(str, data))}"
        )
    table = {name: np.atleast_1d(as_numbers(data[name], name)) for name in names}
    if len({len(column) for column in table.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in table.items())
        raise InputError(f"the data differ in their number of rows: {lengths}")
    return table


def _dimension(model: Model, table: Mapping[str, Array], given: Mapping[str, Array]) -> int:
    """As stated, or as the data or a constant show it, or else the largest category label."""
    if model.dimension is None:
        return 1
    symbol = str(model.dimension)
    shown = {symbol: given[symbol].max(initial=0)} if symbol in given else {}
    for variable in columns(model):
        column = table[variable.name]
        if rank(variable) and (column.size or column.ndim > 1):
            shown[variable.name] = np.prod(column.shape[1:]) ** (1 / rank(variable))
    for variable in model.constants:
        value = given.get(variable.name, np.zeros(()))
        if value.size > 1 and rank(variable) and (rank(variable) == value.ndim or not shown):
            shown[variable.name] = len(value)
    if len(set(shown.values())) > 1:
        sizes = ", ".join(f"{name} gives {size:g}" for name, size in shown.items())
        raise InputError(f"the number of components, {symbol}, is not the same everywhere: {sizes}")
    labels = np.concatenate([np.empty(0), *(table[v.name].ravel() for v in labelled(model))])
    if not shown and not labels.size:
        raise InputError(f"with no data, the number of components must be set: give {symbol}")
    # A label past the limit is then reported with its row.
    size = next(iter(shown.values()), np.floor(labels[labels <= MAX_DIMENSION].max(initial=2)))
    smallest = smallest_dimension(model)
    if not (smallest <= size <= MAX_DIMENSION and size % 1 == 0):
        raise InputError(
            f"the number of components, {symbol}, must be a whole number from {smallest} to "
            f"{MAX_DIMENSION}, not {size:g}"
        )
    return int(size)


def smallest_dimension(model: Model) -> int:
    return 2 if any(variable.domain.kind is Kind.SEQUENCE for variable in model.variables) else 1


def labelled(model: Model) -> list[Variable]:
    """The observed variables whose value is one of the categories."""
    return [
        statement.variable
        for statement in model.observed
        if model.dimension is not None and statement.distribution.support.upper == model.dimension
    ]


def _constants(problem: Problem, given: Mapping[str, Array]) -> dict[str, Array]:
    variables = problem.model.constants
    require_values(variables, given)
    return {
        v.name: shaped(problem, v, given[v.name] if v.name in given else preset(problem, v.default))
        for v in variables
    }


def require_values(variables: Sequence[Variable], given: Mapping[str, Array]) -> None:
    if missing := [v.name for v in variables if v.name not in given and v.default is None]:
        options = " ".join(f"--set {name}=VALUE" for name in missing)
        raise InputError(
            f"no value for {', '.join(missing)}: give {options} (in Python, constants=). "
            f"The constants are {', '.join(v.name for v in variables)}."
        )


def preset(problem: Problem, expr: Basic) -> Array:
    """A default or typical value, which may depend on the dimension."""
    return unpadded(evaluate(Lowering(problem.model, 0, problem.dimension).lower(expr), {}), 0)[
        0, 0
    ]


def _column(problem: Problem, variable: Variable, column: Array, place: Place) -> Array:
    shape = (len(column), *problem.shape(variable))
    if column.size != np.prod(shape):
        raise InputError(f"{variable.name} must have the shape {shape}, not {column.shape}")
    column = column.reshape(shape)
    # An observed scalar is held against its density's support, which may include an end.
    domain = (
        variable.domain if variable in problem.model.covariates or rank(variable) else Domain.REAL
    )
    if (bad := outside(domain, column)).any():
        raise row_fault(place, variable.name, column, bad, domain.description)
    return column


def _require_in_support(problem: Problem, place: Place) -> None:
    undecided = {v.name: padded(np.full(problem.shape(v), np.nan)) for v in unknowns(problem.model)}
    for name, column in problem.data.items():
        if name in problem.statements:
            density = problem.statements[name].density(problem.values() | undecided)
            if (bad := density.excludes(column[None])[0]).any():
                row = {key: padded(value[bad.argmax()]) for key, value in problem.data.items()}
                there = problem.statements[name].density(problem.values() | undecided | row)
                wanted = there.describe_support()
                if any(variable.name == name for variable in labelled(problem.model)):
                    wanted = f"one of the {problem.dimension} categories, numbered from 1"
                raise row_fault(place, name, column, bad, wanted)


def row_fault(place: Place, name: str, column: Array, bad: np.ndarray, wanted: str) -> InputError:
    at, others = int(bad.argmax()), int(bad.sum()) - 1
    more = f" ({others} more row{'s are' if others > 1 else ' is'} outside too)" if others else ""
    return InputError(f"{place(at)}: {name} must be {wanted}, not {_shown(column[at])}{more}")


def _shown(value: Array) -> str:
    return ", ".join(f"{entry:.12g}" for entry in np.ravel(value))
