"""The arrays of a model with plates, from the rows of a table.

A row is one step along the observations' first plate, and a second plate runs across the columns.
In a *long* table, columns that are named after the index letters say which element a row is.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sympy import Expr

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.models.bayes.model import Model, Plate, Variable
from derivations.models.fitting.plated.problem import axis_sizes
from derivations.models.fitting.table import Source, Table
from derivations.models.fitting.table.columns import Wanted
from numerics.arrays import Array, earlier_equals


@dataclass
class Arrays:
    tables: list[Table] = field(default_factory=list)
    data: dict[str, Array] = field(default_factory=dict)
    # For each variable, its table, and the row of that table that each of its elements came from.
    origins: dict[str, tuple[Table, Array]] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, list[str]]:
        return {name: words for table in self.tables for name, words in table.labels.items()}

    def locate(self, variable: Variable, at: int) -> str:
        if variable.name not in self.origins:
            return f"--set {variable.name}"
        table, rows = self.origins[variable.name]
        return table.place(int(rows.ravel()[min(at, rows.size - 1)]))


def read_arrays(
    model: Model, source: Source, columns: Sequence[str], already_set: Collection[str]
) -> Arrays:
    """Observations on different plates are read one after the other, from their own columns."""
    observed = [statement.variable for statement in model.observed]
    found, taken = Arrays(), set[str]()
    for size in dict.fromkeys(map(_row_size, observed)):
        variables = [v for v in observed if _row_size(v) == size and v.name not in already_set]
        if not variables:
            continue
        indices = _index_columns(variables[0], source, columns)
        variables += _known(model, size, indices, {*already_set, *found.data})
        wanted = [_wanted(model, variable, variables, indices) for variable in variables]
        wanted += [Wanted(str(plate.index), labels=True) for plate in indices if indices[plate]]
        elsewhere = {v.name for v in model.variables} - {each.name for each in wanted}
        options = [option for option in columns if option.partition("=")[0] not in elsewhere]
        table = source.read(wanted, [o for o in options if "=" in o or not found.tables])
        titles = {title for each in table.columns.values() for title in each}
        if shared := titles & taken:
            raise InputError(
                f"{table.path}: column {min(shared)} is taken for observations on two plates; give "
                f"{variables[0].name} its own with --column {variables[0].name}=NAME"
            )
        taken |= titles
        found.tables.append(table)
        positions = _positions(table, variables, indices)
        for variable in variables:
            found.data[variable.name], rows = _placed(
                variable, table, positions, variable in observed
            )
            found.origins[variable.name] = table, rows
    return found


def _row_size(variable: Variable) -> Expr | None:
    return next(iter(axis_sizes(variable)), None)


def _index_columns(variable: Variable, source: Source, options: Sequence[str]) -> dict[Plate, bool]:
    """For a long table, the plates and whether each has a column. The last may go by the order."""
    if len(variable.plates) < 2:
        return {}
    letters = [str(plate.index) for plate in variable.plates]
    named = source.headings_among([*letters, variable.name])
    named |= {option.partition("=")[0] for option in options if "=" in option} & set(letters)
    if named.issuperset(letters) or named.issuperset([*letters[:-1], variable.name]):
        return {plate: str(plate.index) in named for plate in variable.plates}
    if len(variable.plates) + len(variable.shape) > 2:
        raise InputError(
            f"{source.path}: {variable.name} needs a row for each element, with the columns "
            f"{', '.join(letters)} for its indices"
        )
    return {}


def _known(
    model: Model, size: Expr | None, indices: Collection[Plate], settled: Collection[str]
) -> list[Variable]:
    """The covariates and known matrices that have a value in each row, or in each row's group."""
    wanted = [v for v in (*model.covariates, *model.constants) if v.name not in settled]
    wanted = [v for v in wanted if v.default is None and (v.plates or v.domain is Domain.MATRIX)]
    reached, found = {size, *(plate.size for plate in indices)}, list[Variable]()
    while new := [v for v in wanted if v not in found and _row_size(v) in reached]:
        found += new
        reached |= {variable.choices.size for variable in new if variable.choices}
    return found


def _wanted(
    model: Model, variable: Variable, together: Sequence[Variable], indices: Collection[Plate]
) -> Wanted:
    drawn = next((s for s in model.observed if s.variable == variable), None)
    along_rows = max(1, sum(plate in indices for plate in variable.plates))
    is_lone_vector = not variable.plates and len(together) == 1  # a row of numbers, or a column
    return Wanted(
        variable.name,
        several=len(axis_sizes(variable)) > along_rows or bool(is_lone_vector and variable.shape),
        labels=bool(variable.choices),
        binary=bool(drawn and drawn.distribution.support.is_binary),
        categories=str(variable.choices.size) if variable.choices else None,
    )


def _positions(
    table: Table, variables: Sequence[Variable], indices: Mapping[Plate, bool]
) -> dict[Expr | None, Array]:
    """Where each row of the table stands along each plate, counting from 0."""
    count = len(table.row_numbers)
    found = {_row_size(variables[0]): np.arange(count)}
    outer = np.zeros(count, int)
    for plate, has_column in indices.items():
        if has_column:
            found[plate.size] = np.unique(table.data[str(plate.index)], return_inverse=True)[1]
            outer = outer * count + found[plate.size]
        else:
            found[plate.size] = earlier_equals(outer).astype(int)
    for variable in variables:
        groups = table.data[variable.name]
        is_valid = (
            groups.ndim == 1 and ((groups >= 1) & (groups <= count) & (groups % 1 == 0)).all()
        )
        if variable.choices and is_valid:
            found.setdefault(variable.choices.size, groups.astype(int) - 1)
    return found


def _placed(
    variable: Variable, table: Table, positions: Mapping[Expr | None, Array], is_observed: bool
) -> tuple[Array, Array]:
    """The variable's array, and the row that each element came from."""
    values, rows = table.data[variable.name], np.arange(len(table.row_numbers))
    if not variable.plates:
        return (values if variable.domain is Domain.MATRIX else values.squeeze()), rows
    plates = variable.plates[: len(axis_sizes(variable)) - (values.ndim - 1)]
    if not len(rows) or any(plate.size not in positions for plate in plates):
        raise InputError(f"{table.path}: no row says which element of {variable.name} it holds")
    at = tuple(positions[plate.size] for plate in plates)
    lengths = [int(each.max()) + 1 for each in at]
    origin = np.full(lengths, -1) if np.prod(lengths, dtype=float) <= len(rows) else None
    if origin is not None:
        origin[tuple(each[::-1] for each in at)] = rows[::-1]
    if origin is None or (origin < 0).any():
        raise InputError(
            f"{table.path}: {variable.name} needs a value for each of its "
            f"{' × '.join(map(str, lengths))} elements, and some have no row. For groups of "
            "unequal size, give the rows one index and the group a column, as in `theta[group[n]]`"
        )
    first = origin[at]
    # A covariate may be repeated in the rows of its group, but an observation is made once.
    differs = (values != values[first]).reshape(len(rows), -1).any(axis=1)
    clashes = first != rows if is_observed else differs
    if clashes.any():
        row = int(clashes.argmax())
        raise InputError(
            f"{table.place(row)}: {variable.name} has a value for this element already, in row "
            f"{table.row_numbers[first[row]]}"
        )
    across = values.shape[1] if len(plates) < len(variable.plates) else 1
    return values[origin], np.repeat(origin, across)
