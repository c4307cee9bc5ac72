"""Checking a user's constants and data against a model with plates, and finding their sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sympy import And, Basic, Expr, Symbol
from sympy.core.relational import Relational

from derivations.errors import InputError
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.kernel.facts import Equation, Every, IsInteger
from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model, Variable
from derivations.models.fitting.inputs import (
    COMPARISONS,
    as_numbers,
    filled,
    outside,
    pose,
    require_known,
    require_values,
    row_fault,
)
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes, size_symbols
from derivations.models.fitting.tensors import Compiler, State
from derivations.printing import pretty
from numerics.arrays import Array

MAX_PLATE = 10_000_000

#: Names where a variable's element stands, given the variable and the element's flat position.
Locate = Callable[[Variable, int], str]


def _index(variable: Variable, at: int) -> str:
    return f"data at index {at}"


@np.errstate(all="ignore")
def pose_plated(
    model: Model, data: Any, constants: Mapping[str, ArrayLike], locate: Locate = _index
) -> PlatedProblem:
    """Raises `InputError` unless the numbers suit the model. A constant may also be a size."""
    if model.is_flat:
        first = model.observed[0].variable
        return PlatedProblem.of(pose(model, data, constants, lambda at: locate(first, at)))
    known = [variable.name for variable in (*model.constants, *model.covariates)]
    require_known(constants, known + list(map(str, size_symbols(model))), "constant")
    raw = {**_by_name(model, data), **constants}
    labels = _labels(model, raw)
    given = {name: as_numbers(_coded(v, labels.get(name)), name) for name, v in raw.items()}
    require_values(model.constants, given)
    variables = [*(statement.variable for statement in model.observed), *model.covariates]
    if missing := [v.name for v in variables if v.name not in given and v.default is None]:
        options = " ".join(f"--set {name}=VALUE,..." for name in missing)
        raise InputError(f"the data lack {', '.join(missing)}: give {options} (in Python, in data)")

    problem = PlatedProblem(model, _sizes(model, given, locate), {}, labels)
    values = {
        v.name: shaped_in_plates(
            problem, v, given[v.name] if v.name in given else preset(problem, v.default), locate
        )
        for v in (*model.constants, *variables)
    }
    problem = replace(problem, given=values)
    for condition in model.conditions:
        if not holds(condition, problem):
            raise InputError(f"the model needs {pretty(condition)}")
    _require_in_support(problem, locate)
    return problem


def preset(problem: PlatedProblem, expr: Expr) -> Array:
    """A default or typical value, which may depend on the sizes."""
    return Compiler(problem.sizes, str).formula(expr, {})(State({}))[0]


def holds(condition: Basic, problem: PlatedProblem) -> bool:
    model = problem.model
    names = {variable.leaf: variable.name for variable in model.variables}

    def value(expr: Expr) -> Array:
        indices = {plate.index: problem.sizes[plate.size] for plate in model.plates}
        for variable in model.variables:
            if variable.domain.kind is Kind.SEQUENCE and variable.leaf in leaves(expr):
                indices[COMPONENT] = problem.length(variable.shape[0])
        formula = Compiler(problem.sizes, names.__getitem__).formula(expr, indices)
        return formula(State({name: given[None] for name, given in problem.given.items()}))

    match condition:
        case Every():
            return holds(condition.args[1], problem)
        case And():
            return all(holds(part, problem) for part in condition.args)
        case IsInteger():
            return bool((value(condition.args[0]) % 1 == 0).all())
        case Equation() | Relational():
            compare = COMPARISONS[getattr(condition, "rel_op", "==")]
            return bool(compare(value(condition.args[0] - condition.args[1]), np.zeros(())).all())
    raise InputError(f"the numerics cannot test the condition {condition}")


def _by_name(model: Model, data: Any) -> dict[str, Any]:
    if not hasattr(data, "keys") or getattr(data, "ndim", 2) == 1:  # a pandas Series has keys too
        return {model.observed[0].variable.name: data}
    unknown = {statement.variable.name for statement in model.priors}
    return {
        v.name: data[v.name] for v in model.variables if v.name in data and v.name not in unknown
    }


def _labels(model: Model, raw: Mapping[str, Any]) -> dict[str, list[str]]:
    """Words are numbered alphabetically, and alike in all the variables that point into a plate."""
    words = {
        v: set(np.ravel(raw[v.name]).tolist())
        for v in model.variables
        if v.choices and v.name in raw and _is_text(raw[v.name])
    }
    return {
        v.name: sorted(
            set().union(*(words[o] for o in words if o.choices == v.choices)), key=str.casefold
        )
        for v in words
    }


def _is_text(value: Any) -> bool:
    cells = np.asarray(value, dtype=object).ravel()
    return bool(cells.size) and all(isinstance(cell, str) for cell in cells)


def _coded(value: Any, words: list[str] | None) -> Any:
    if words is None:
        return value
    return np.vectorize({word: code for code, word in enumerate(words, 1)}.get)(np.asarray(value))


def _sizes(model: Model, given: Mapping[str, Array], locate: Locate) -> dict[Symbol, int]:
    """As stated, or as the arrays show them, or else the largest label that points into a plate."""
    symbols = size_symbols(model)
    sizes = {size: model.sizes[size] for size in symbols if size in model.sizes}
    sizes |= {size: whole_size(size, given[str(size)]) for size in symbols if str(size) in given}
    sources = dict.fromkeys(sizes, "as set")
    present = [variable for variable in model.variables if variable.name in given]
    # An array with all its axes comes first, since a shorter one is read in its light.
    for variable in sorted(present, key=lambda v: given[v.name].ndim != len(axis_sizes(v))):
        for size, length in _shown_sizes(model, variable, given[variable.name], sizes):
            if size.is_Symbol and sizes.setdefault(size, length) != length:
                raise InputError(
                    f"{size} is {sizes[size]} {sources[size]}, but {length} by {variable.name}"
                )
            sources.setdefault(size, f"by {variable.name}")
    for variable in (each for each in present if each.choices):
        assert variable.choices
        size, values = variable.choices.size, given[variable.name].ravel()
        limit = sizes[size] if size in sources else MAX_PLATE
        if (bad := ~((values >= 1) & (values <= limit) & (values % 1 == 0))).any():
            wanted = f"a word, or a whole number from 1 to {limit if size in sources else size}"
            raise row_fault(partial(locate, variable), variable.name, values, bad, wanted)
        sizes[size] = max(sizes.get(size, 1), int(values.max(initial=1)))
    if missing := [str(size) for size in symbols if size not in sizes]:
        options = " ".join(f"--set {size}=NUMBER" for size in missing)
        raise InputError(
            f"the data do not show the size {', '.join(missing)}: give {options} (in Python, "
            f"constants=), or a line such as `{missing[0]} = 3` in the model"
        )
    if empty := [str(size) for size, length in sizes.items() if not length]:
        raise InputError(f"there are no data, so {empty[0]} is 0")
    return {size: sizes[size] for size in symbols}


def whole_size(size: Symbol, value: Array) -> int:
    if value.size != 1 or value.item() % 1 or not 1 <= value.item() <= MAX_PLATE:
        raise InputError(f"{size} must be a whole number from 1 to {MAX_PLATE:,}")
    return int(value.item())


def _shown_sizes(
    model: Model, variable: Variable, value: Array, sizes: Mapping[Symbol, int]
) -> list[tuple[Expr, int]]:
    symbols = axis_sizes(variable)
    is_data = any(statement.variable == variable for statement in model.observed)
    if value.size == 1 and not is_data:  # one number stands for every element
        return []
    if value.ndim == len(symbols):
        return list(zip(symbols, value.shape, strict=True))
    # A plain list is one column, or it has all the entries of an array with one size to find.
    unknown = [size for size in dict.fromkeys(symbols) if size not in sizes]
    if len(set(symbols)) == 1 and value.ndim == 1:
        return [(size, value.size) for size in unknown]
    known = int(np.prod([sizes.get(size, 1) for size in symbols])) or 1
    return list(zip(unknown, [value.size // known or 1, *[1] * len(unknown)], strict=False))


def shaped_in_plates(
    problem: PlatedProblem, variable: Variable, value: Array, locate: Locate = _index
) -> Array:
    shape = problem.shape(variable)
    is_data = any(statement.variable == variable for statement in problem.model.observed)
    if not is_data and (not shape.plates or value.size == 1):
        return np.broadcast_to(filled(variable, shape.components, value), shape.whole)
    if value.size != np.prod(shape.whole) or value.ndim > len(shape.whole):
        raise InputError(f"{variable.name} must have the shape {shape.whole}, not {value.shape}")
    rows = value.reshape(shape.rows, *shape.components)
    # An observed scalar is held against its density's support, which may include an end.
    domain = Domain.REAL if is_data and not shape.components else variable.domain
    if (bad := outside(domain, rows)).any():
        raise row_fault(
            lambda at: locate(variable, at), variable.name, rows, bad, domain.description
        )
    return value.reshape(shape.whole)


def _require_in_support(problem: PlatedProblem, locate: Locate) -> None:
    for variable in (statement.variable for statement in problem.model.observed):
        shape, density = problem.shape(variable), problem.network.outlines[variable.name]
        rows = problem.given[variable.name].reshape(shape.rows, *shape.components)
        if (bad := density.excludes(rows[None])[0]).any():
            there = {k: getattr(density, k) for k in density.parameters()}
            there = {k: v[:, [min(bad.argmax(), v.shape[1] - 1)]] for k, v in there.items()}
            wanted = replace(density, **there).describe_support()
            raise row_fault(partial(locate, variable), variable.name, rows, bad, wanted)
