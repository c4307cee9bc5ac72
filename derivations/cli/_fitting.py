"""`derivations fit` at the terminal: from options to the fit, its figures and its report."""

from __future__ import annotations

import re
import sys
import warnings
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from derivations.checking.report.text import printable
from derivations.cli._progress import progress
from derivations.errors import InputError
from derivations.files import replace_file
from derivations.kernel.trees import leaves
from derivations.models.bayes import derive
from derivations.models.bayes.model import Model
from derivations.models.catalogue import load_model
from derivations.models.fitting import report
from derivations.models.fitting.fit import new_covariates, require_closed_forms, solve
from derivations.models.fitting.inputs import labelled, pose, require_known, shaped
from derivations.models.fitting.problem import Problem, columns, rank, unknowns
from derivations.models.fitting.sampling import run_hmc
from derivations.models.fitting.table import read_table
from derivations.models.fitting.table.cells import MARKS, number
from derivations.models.fitting.table.columns import Wanted
from numerics.arrays import Array


@dataclass(frozen=True)
class Invocation:
    model: str
    path: Path
    columns: list[str]
    constants: list[str]
    at: list[str]
    truth: list[str]
    hmc: bool
    plots: Path | None
    decimal: str | None
    all_rows: bool
    draws: int
    seed: int
    as_json: bool


def carry_out(asked: Invocation) -> None:
    _require_plots_possible(asked)
    model = load_model(asked.model)
    constants = _assignments(asked.constants, "--set", [v.name for v in model.constants])
    mark = MARKS.get(asked.decimal or "")
    table = read_table(asked.path, _wanted(model), asked.columns, mark, all_rows=asked.all_rows)
    problem = pose(model, table.data, constants, table.place)
    new = new_covariates(
        problem, _assignments(asked.at, "--at", [v.name for v in model.covariates])
    )
    truth = _truth(problem, asked.truth)

    found = report.Findings(problem, table, new)
    derivation = derive(model)
    with warnings.catch_warnings(record=True, action="always") as doubts:
        if derivation.conjugate or not asked.hmc:
            found = replace(found, solution=solve(require_closed_forms(derivation), problem, new))
    found = replace(found, doubts=tuple(str(doubt.message) for doubt in doubts))
    figures = {}
    with progress() as stage:
        if asked.hmc or asked.plots:
            rng = np.random.default_rng(asked.seed)
            samples = run_hmc(problem, new, rng, draws=asked.draws, stage=stage)
            found = replace(found, samples=samples)
        if asked.plots:
            from derivations.models.fitting.plots import draw_all

            figures = draw_all(derivation, found, truth, stage)

    shown = found if asked.hmc else replace(found, samples=None)
    output = report.as_json(shown) if asked.as_json else report.as_text(shown)
    if asked.plots:
        _write(asked.plots, figures)
    print(output)
    for note in report.notes(found):
        print(printable(note), file=sys.stderr)


def _require_plots_possible(asked: Invocation) -> None:
    if asked.truth and not asked.plots:
        raise InputError("--true marks values in the figures, so it needs --plots DIR")
    if asked.plots and not find_spec("matplotlib"):
        raise InputError("--plots needs matplotlib: pip install matplotlib")
    if asked.plots and asked.plots.exists() and not asked.plots.is_dir():
        raise InputError(f"--plots takes a folder, and {asked.plots} is a file")


def _wanted(model: Model) -> list[Wanted]:
    binary = [s.variable for s in model.observed if s.distribution.support.is_binary]
    drawn = [statement.variable for statement in model.observed]
    given = {
        leaf
        for s in model.observed
        for a in s.distribution.arguments.values()
        for leaf in leaves(a)
    }
    return [
        Wanted(
            v.name,
            several=bool(rank(v)),
            labels=v in labelled(model),
            binary=v in binary,
            drawn=v in drawn,
            may_be_unknown=v in drawn and v.leaf in given,
        )
        for v in columns(model)
    ]


def _truth(problem: Problem, options: list[str]) -> dict[str, Array]:
    variables = {variable.name: variable for variable in unknowns(problem.model)}
    given = _assignments(options, "--true", list(variables))
    require_known(given, list(variables), "unknown")
    return {name: shaped(problem, variables[name], value) for name, value in given.items()}


def _assignments(options: list[str], flag: str, valid: list[str]) -> dict[str, Array]:
    found = {}
    for option in options:
        name, equals, text = (part.strip() for part in option.partition("="))
        if not (name and equals):
            listing = f" The names are {', '.join(valid)}." * bool(valid)
            raise InputError(f"{flag} takes NAME=VALUE, not `{option}`.{listing}")
        if name in found:
            raise InputError(f"{flag} gives {name} twice")
        found[name] = _numbers(text, f"{flag} {name}")
    return found


def _numbers(text: str, where: str) -> Array:
    """A number or fraction, a list of them, or a matrix's rows; brackets are optional."""
    lines = re.split(r";|\]\s*,?\s*\[", text.strip("[]() "))
    rows = [
        [_quotient(cell, where) for cell in re.split(r"\s*,\s*|\s+", line.strip())]
        for line in lines
    ]
    if len(set(map(len, rows))) > 1:
        raise InputError(f"{where}: the rows of `{text}` differ in length")
    return np.array(rows).squeeze()


def _quotient(cell: str, where: str) -> float:
    above, slash, below = cell.partition("/")
    numerator, denominator = number(above, "."), number(below, ".") if slash else 1.0
    if numerator is None or not denominator or not np.isfinite(numerator / denominator):
        raise InputError(f"{where}: `{cell}` is not a finite number")
    return numerator / denominator


def _write(folder: Path, figures: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    for name, content in figures.items():
        replace_file(folder / name, content)
    print(f"Wrote {', '.join(figures)} in {folder}", file=sys.stderr)
