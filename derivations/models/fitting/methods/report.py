"""The result of a method, for people and for programs."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from derivations.checking.report.result import counted
from derivations.checking.report.text import printable
from derivations.models.bayes.model import Variable
from derivations.models.fitting import report
from derivations.models.fitting.distributions import LEVELS, Estimate
from derivations.models.fitting.grid import aligned
from derivations.models.fitting.methods.inference import Inference, sampled
from derivations.models.fitting.methods.posteriors import Categories, Factor, Posterior, Sampled
from derivations.models.fitting.plated.problem import PlatedProblem, axis_sizes
from derivations.models.fitting.problem import entry
from derivations.models.fitting.sampling import Samples
from derivations.models.fitting.table import Table

_MAX_SHOWN, _FIRST_SHOWN = 40, 5  # entries of one variable, in the text
_TITLES = {"gibbs": "Gibbs sampler", "hmc": "HMC", "variational": "Variational Bayes", "em": "EM"}


@dataclass(frozen=True)
class Findings:
    tables: Sequence[Table]
    result: Inference
    # From `--hmc`: the sampler's own output, and its result, which may also be `result`.
    samples: Samples | None = None
    by_hmc: Inference | None = None

    @property
    def results(self) -> list[Inference]:
        return list(dict.fromkeys(filter(None, (self.result, self.by_hmc))))


def notes(found: Findings) -> Iterator[str]:
    """What a user must hear, whatever the format."""
    for table in found.tables:
        yield from report.table_notes(table)
    for result in found.results:
        yield from (f"warning: {warning}" for warning in result.warnings)
        if result.doubt:
            yield f"warning: the results of {result.method} are not to be trusted: {result.doubt}"


def as_text(found: Findings) -> str:
    problem = found.result.problem
    sizes = {k: np.array(v) for k, v in found.result.sizes.items() if k != str(problem.model.size)}
    constants = {k: v for k, v in _constants(problem).items() if v.size <= _MAX_SHOWN}
    parts = [report.heading(problem.model.name, found.tables, {"with": sizes | constants})]
    for result in found.results:
        parts += [_summary(result, found.samples), *_parameters(result), *_tables(result)]
        if result.log_evidence is not None:
            parts.append(f"log evidence = {result.log_evidence:.6f}")
    return "\n\n".join(filter(None, parts))


def _constants(problem: PlatedProblem) -> dict[str, Any]:
    return {variable.name: problem.given[variable.name] for variable in problem.model.constants}


def _summary(result: Inference, samples: Samples | None) -> str:
    title = _TITLES.get(result.method)
    if (trace := result.objective if result.elbo is None else result.elbo) is not None:
        name = "ln p(D, estimates)" if result.elbo is None else "ELBO"
        starts = f", the best of {len(result.restarts)} starts" * (len(result.restarts) > 1)
        return f"{title}: {counted(len(trace), 'iteration')}{starts}\n{name} = {trace[-1]:.6f}"
    if not (shape := _draws_shape(result)):
        return title or ""
    line = f"{title}: {shape[0]} chains of {shape[1]} draws"
    if samples and result.method == "hmc":
        return f"{line}, {counted(samples.chains.divergences, 'divergence')}"
    return line


def _draws_shape(result: Inference) -> tuple[int, ...]:
    return next((each.draws.shape[:2] for each in sampled(result.posterior).values()), ())


def _parameters(result: Inference) -> Iterator[str]:
    lines = [
        f"  {name} ~ {each.family}("
        + ", ".join(f"{key}={report.shown(value, 7)}" for key, value in each.parameters.items())
        + ")"
        for name, each in result.posterior.items()
        if isinstance(each, Factor) and max(v.size for v in each.parameters.values()) <= 12
    ]
    if lines:
        yield "\n".join(["Distributions", *lines])


def _tables(result: Inference) -> Iterator[str]:
    problem, is_sampled = result.problem, bool(_draws_shape(result))
    estimates = [["", "estimate"]]
    rows = [["", "mean", "sd", "2.5%", "97.5%", *["ESS", "R-hat"] * is_sampled]]
    remarks = []
    for variable in problem.unknowns:
        name, shape = variable.name, problem.shape(variable).whole
        posterior, count = result.posterior.get(name), math.prod(shape)
        if isinstance(posterior, Categories):
            remarks.append(_shares(name, posterior))
            continue
        if posterior is None and name not in result.estimate:
            continue
        places = list(
            islice(_entries(problem, variable), _FIRST_SHOWN if count > _MAX_SHOWN else None)
        )
        if count > _MAX_SHOWN:
            remarks.append(f"{name} has {count:,} entries; --format json gives them all")
        if posterior is None:
            estimates += [[label, report.number(result.estimate[name][at])] for label, at in places]
        else:
            rows += _rows(posterior, places, is_sampled)
    yield from (aligned(table) for table in (estimates, rows) if table[1:])
    yield "\n".join(remarks)


def _shares(name: str, posterior: Categories) -> str:
    chances = posterior.probabilities
    totals = ", ".join(
        f"{total:.4g}" for total in chances.reshape(-1, chances.shape[-1]).sum(axis=0)
    )
    if chances.ndim == 1:
        return f"{name} is 1, 2, ... with the probabilities {totals}"
    return f"{name}: the categories have {totals} members on average"


def _entries(problem: PlatedProblem, variable: Variable) -> Iterator[tuple[str, tuple[int, ...]]]:
    """A label and an index for each entry, less those below a symmetric matrix's diagonal."""
    words = {
        v.choices.size: problem.labels[v.name]
        for v in problem.model.variables
        if v.choices and v.name in problem.labels
    }
    names = [words.get(size) for size in axis_sizes(variable)]
    for at in np.ndindex(problem.shape(variable).whole):
        if len(variable.shape) < 2 or at[-2] <= at[-1]:
            parts = [
                known[i] if known and known[i:] else str(i + 1)
                for i, known in zip(at, names, strict=True)
            ]
            yield printable(f"{variable.name}[{','.join(parts)}]" if at else variable.name), at


def _rows(
    posterior: Posterior, places: list[tuple[str, tuple[int, ...]]], is_sampled: bool
) -> Iterator[list[str]]:
    values = np.array([posterior.mean(), posterior.std(), *posterior.interval(0.95)])
    summaries = posterior.summaries if isinstance(posterior, Sampled) else {}
    for label, at in places:
        column = entry(values, at)
        row = [
            label,
            *(report.number(value, 4 if is_sampled else 6, column[1]) for value in column),
        ]
        if summary := summaries.get(at):
            yield [*row, f"{summary.ess:.0f}", f"{summary.r_hat:.3f}"]
        else:
            yield row + ["-", "-"] * is_sampled


def as_json(found: Findings) -> str:
    result, problem = found.result, found.result.problem
    document: dict[str, Any] = {
        "version": 1,
        "model": problem.model.name,
        "method": result.method,
        "n": problem.size,
        "sizes": result.sizes,
        "skipped_rows": sum(len(table.skipped_rows) for table in found.tables),
        "warnings": list(notes(found)),
        "labels": problem.labels,
        "constants": _constants(problem),
        "at": {},
        "converged": result.converged,
        "parameters": result.parameters,
        "posterior": _posteriors(result),
        "predictive": {},
        "log_evidence": result.log_evidence,
    }
    if result.elbo is not None:
        document["elbo"] = result.elbo
    if result.objective is not None:
        document |= {"estimate": result.estimate, "objective": result.objective}
    if result.method == "gibbs":
        document["gibbs"] = _chains(result)
    if found.by_hmc and found.samples:
        document["hmc"] = _chains(found.by_hmc) | {
            "divergences": found.samples.chains.divergences,
            "posterior": _posteriors(found.by_hmc),
            "predictive": {},
        }
    return json.dumps(report.plain(document), indent=2, ensure_ascii=False)


def _chains(result: Inference) -> dict[str, Any]:
    chains, draws = _draws_shape(result) or (None, None)
    return {"chains": chains, "draws": draws, "converged": result.converged}


def _posteriors(result: Inference) -> dict[str, Any]:
    found = {}
    for name, each in result.posterior.items():
        fields: dict[str, Any]
        if isinstance(each, Categories):
            fields = {"mean": each.mean(), "sd": each.std(), "probabilities": each.probabilities}
        else:
            fields = report.fields(Estimate(each.mean(), each.std(), each.ppf(LEVELS)))
        if isinstance(each, Sampled):
            fields |= {key: each.diagnostic(key) for key in ("mcse", "ess", "r_hat")}
        named = {"family": each.family, "parameters": each.parameters}
        found[name] = fields | {"exact": result.method == "exact"} | named
    return found
