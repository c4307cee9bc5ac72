"""`derivations fit` at the terminal: from options to the fit, its figures and its report."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from derivations.checking.report.text import printable
from derivations.cli._progress import progress
from derivations.errors import InputError
from derivations.files import replace_file
from derivations.kernel.trees import leaves
from derivations.models.bayes import derive
from derivations.models.bayes.model import Model, Variable
from derivations.models.catalogue import load_model
from derivations.models.fitting import report
from derivations.models.fitting.figures import require_matplotlib
from derivations.models.fitting.fit import (
    chosen_scheme,
    new_covariates,
    require_closed_forms,
    require_no_prediction,
    run_sound,
    solve,
)
from derivations.models.fitting.inputs import labelled, pose, require_known, shaped
from derivations.models.fitting.methods import report as method_report
from derivations.models.fitting.methods.hamiltonian import as_inference, sample_plated
from derivations.models.fitting.methods.run import Settings
from derivations.models.fitting.plated.inputs import pose_plated, shaped_in_plates
from derivations.models.fitting.plated.problem import PlatedProblem
from derivations.models.fitting.plated.table import read_arrays
from derivations.models.fitting.problem import columns, rank, unknowns
from derivations.models.fitting.sampling import DRAWS, run_hmc
from derivations.models.fitting.table import Source
from derivations.models.fitting.table.cells import MARKS, number
from derivations.models.fitting.table.columns import Wanted
from derivations.models.schemes import Method, Scheme
from derivations.models.schemes.engine import usual_method
from numerics.arrays import Array

#: The report, the notes for standard error, and each figure's file.
Outputs = tuple[str, list[str], dict[str, bytes]]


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
    method: str | None
    latent: list[str] | None
    plot_format: str
    restarts: int | None
    iterations: int | None
    draws: int | None
    seed: int
    as_json: bool


def carry_out(asked: Invocation) -> None:
    _require_plots_possible(asked)
    model = load_model(asked.model)
    constants = _assignments(asked.constants, "--set", [v.name for v in model.constants])
    source = Source(asked.path, MARKS.get(asked.decimal or ""), asked.all_rows)
    scheme = (
        None if _is_hmc_alone(asked, model) else chosen_scheme(model, asked.method, asked.latent)
    )
    _require_settings_used(asked, scheme)
    if scheme or not model.is_flat:
        output, notes, figures = _by_method(asked, model, scheme, source, constants)
    else:
        output, notes, figures = _by_closed_forms(asked, model, source, constants)
    if asked.plots:
        _write(asked.plots, figures)
    print(output)
    for note in notes:
        print(printable(note), file=sys.stderr)


def _is_hmc_alone(asked: Invocation, model: Model) -> bool:
    """With no method named, `--hmc` is beside the closed forms, if the model has any."""
    if not asked.hmc or asked.method or asked.latent:
        return False
    try:
        return model.is_flat or usual_method(model) is not Method.EXACT
    except InputError:  # HMC needs no derivation
        return True


def _require_settings_used(asked: Invocation, scheme: Scheme | None) -> None:
    method = scheme.method if scheme else Method.EXACT
    if asked.restarts is not None and method is Method.EXACT:
        raise InputError("--restarts is for --method gibbs, variational or em")
    if asked.iterations is not None and method in (Method.EXACT, Method.GIBBS):
        raise InputError("--iterations is for --method variational or em; a sampler has --draws")


def _by_method(
    asked: Invocation,
    model: Model,
    scheme: Scheme | None,
    source: Source,
    constants: dict[str, Array],
) -> Outputs:
    require_no_prediction(asked.at)
    settings = Settings(asked.seed, asked.draws, asked.restarts, asked.iterations)
    if model.is_flat:
        table = source.read(_wanted(model), asked.columns)
        problem = PlatedProblem.of(pose(model, table.data, constants, table.place))
        tables, labels = [table], table.labels
    else:
        arrays = read_arrays(model, source, asked.columns, constants)
        problem = pose_plated(model, arrays.data, constants, arrays.locate)
        tables, labels = arrays.tables, arrays.labels
    problem = replace(problem, labels=labels)
    truth = _truth(model, asked.truth, lambda v, value: shaped_in_plates(problem, v, value))

    figures, samples, by_hmc = {}, None, None
    with progress() as stage:
        result = run_sound(scheme, problem, settings, stage) if scheme else None
        if asked.hmc:
            rng = np.random.default_rng(asked.seed)
            samples = sample_plated(problem, rng, draws=asked.draws or DRAWS, stage=stage)
            by_hmc = as_inference(problem, samples)
        result = result or by_hmc
        assert result
        if asked.plots:
            from derivations.models.fitting.plots import draw_every_kind
            from derivations.models.fitting.plots.subject import Subject

            subject = replace(Subject.of_inference(result), truth=truth)
            figures = draw_every_kind(subject, asked.plot_format, stage)
    found = method_report.Findings(tables, result, samples, by_hmc)
    output = method_report.as_json(found) if asked.as_json else method_report.as_text(found)
    return output, list(method_report.notes(found)), figures


def _by_closed_forms(
    asked: Invocation, model: Model, source: Source, constants: dict[str, Array]
) -> Outputs:
    table = source.read(_wanted(model), asked.columns)
    problem = pose(model, table.data, constants, table.place)
    new = new_covariates(
        problem, _assignments(asked.at, "--at", [v.name for v in model.covariates])
    )
    truth = _truth(model, asked.truth, partial(shaped, problem))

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
            draws = DRAWS if asked.draws is None else asked.draws
            samples = run_hmc(problem, new, rng, draws=draws, stage=stage)
            found = replace(found, samples=samples)
        if asked.plots:
            from derivations.models.fitting.plots import draw_all

            figures = draw_all(derivation, found, truth, asked.plot_format, stage)

    shown = found if asked.hmc else replace(found, samples=None)
    output = report.as_json(shown) if asked.as_json else report.as_text(shown)
    return output, list(report.notes(found)), figures


def _require_plots_possible(asked: Invocation) -> None:
    if asked.truth and not asked.plots:
        raise InputError("--true marks values in the figures, so it needs --plots DIR")
    if asked.plot_format != "png" and not asked.plots:
        raise InputError("--plot-format is for the figures, so it needs --plots DIR")
    if asked.plots:
        require_matplotlib()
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


def _truth(
    model: Model, options: list[str], shape: Callable[[Variable, Array], Array]
) -> dict[str, Array]:
    variables = {variable.name: variable for variable in unknowns(model)}
    given = _assignments(options, "--true", list(variables))
    require_known(given, list(variables), "unknown")
    return {name: shape(variables[name], value) for name, value in given.items()}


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
