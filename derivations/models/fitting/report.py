"""A fit, for people and for programs."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from derivations.checking.report.result import counted
from derivations.checking.report.text import printable
from derivations.models.fitting.distributions import LEVELS, Estimate, Marginal
from derivations.models.fitting.fit import Solution
from derivations.models.fitting.grid import aligned
from derivations.models.fitting.problem import Problem, entries, entry
from derivations.models.fitting.sampling import Samples
from derivations.models.fitting.table import Table
from numerics.arrays import Array
from numerics.diagnostics import Summary, summarize

_PERCENTS = [f"{100 * level:g}%" for level in LEVELS]
_DIGITS = 7
_MAX_LISTED = 40


@dataclass(frozen=True)
class Quantity:
    """An unknown or the next observation, with what is known of it exactly and by sampling."""

    name: str
    predicted: bool
    marginal: Marginal | None
    draws: Array | None

    @property
    def label(self) -> str:
        return f"{self.name}*" if self.predicted else self.name

    @cached_property
    def exact(self) -> Estimate | None:
        return self.marginal.estimate() if self.marginal else None

    @cached_property
    def sampled(self) -> Estimate | None:
        if self.draws is None:
            return None
        flat = self.draws.reshape(-1, *self.draws.shape[2:])
        quantiles = np.quantile(flat, LEVELS, axis=0, method="inverted_cdf")
        with np.errstate(all="ignore"):
            return Estimate(flat.mean(axis=0), flat.std(axis=0, ddof=1), quantiles)

    @cached_property
    def summaries(self) -> dict[tuple[int, ...], Summary]:
        if self.draws is None:
            return {}
        return {at: summarize(entry(self.draws, at)) for at in np.ndindex(self.draws.shape[2:])}


@dataclass(frozen=True)
class Findings:
    problem: Problem
    table: Table
    # The covariates that the predictive is for.
    new: Mapping[str, Array]
    solution: Solution | None = None
    samples: Samples | None = None
    # Warnings about the derivation.
    doubts: tuple[str, ...] = ()

    @cached_property
    def quantities(self) -> list[Quantity]:
        found = []
        model = self.problem.model
        for part, statements in (("posterior", model.priors), ("predictive", model.observed)):
            exact, draws = getattr(self.solution, part, {}), getattr(self.samples, part, {})
            for name in (statement.variable.name for statement in statements):
                if name in exact or name in draws:
                    found.append(
                        Quantity(name, part == "predictive", exact.get(name), draws.get(name))
                    )
        return found


def table_notes(table: Table) -> Iterator[str]:
    if (skipped := table.skipped_rows).size:
        listing = ", ".join(map(str, skipped[:8])) + ", ..." * (skipped.size > 8)
        yield (
            f"warning: {table.path}: left out {counted(skipped.size, 'row')} with an empty "
            f"cell: row{'s' * (skipped.size > 1)} {listing}"
        )
    yield from (f"warning: {table.path}: {doubt}" for doubt in table.doubts)


def notes(found: Findings) -> Iterator[str]:
    """What a user must hear, whatever the format."""
    yield from table_notes(found.table)
    yield from (f"warning: {doubt}" for doubt in found.doubts)
    if not found.problem.size:
        yield f"warning: {found.table.path} has no rows of data, so the posterior is the prior"
    if found.samples and found.samples.doubt:
        yield f"warning: the sampler's results are not to be trusted: {found.samples.doubt}"
    if found.solution and not found.samples:
        model, solved = found.problem.model, found.solution.posterior | found.solution.predictive
        for statement in model.statements:
            if (name := statement.variable.name) not in solved:
                part = "marginal" if statement in model.priors else "predictive"
                yield f"note: no closed form was derived for the {part} of {name}; --hmc samples it"


def as_text(found: Findings) -> str:
    parts = [_heading(found)]
    if found.solution:
        parameters = found.solution.parameters.items()
        exact = [quantity for quantity in found.quantities if quantity.exact]
        parts += [
            "Updated parameters\n" + "\n".join(f"  {k} = {shown(v)}" for k, v in parameters),
            "Distributions\n" + "\n".join(f"  {q.label} ~ {_family(q.marginal)}" for q in exact),
            _exact_table(exact),
            f"log evidence = {found.solution.log_evidence:.6f}",
        ]
    if found.samples:
        chains = found.samples.chains
        count, length, _ = chains.draws.shape
        parts += [
            f"HMC: {count} chains of {length} draws, {chains.acceptance:.0%} accepted, "
            f"{counted(chains.divergences, 'divergence')}\n{_sampled_table(found.quantities)}",
            _quantile_table(found.quantities),
        ]
    return "\n\n".join(parts)


def _heading(found: Findings) -> str:
    problem = found.problem
    symbol = problem.model.dimension
    sizes = {str(symbol): np.array(problem.dimension)} if symbol else {}
    values = {"with": {**sizes, **problem.constants}, "predicting at": found.new}
    return heading(problem.model.name, [found.table], values)


def heading(model: str, tables: Sequence[Table], values: Mapping[str, Mapping[str, Array]]) -> str:
    """What was read, and then each group of `values` after its leading words."""
    lines = [model]
    if tables:
        rows = counted(max(len(table.row_numbers) for table in tables), "row")
        lines = [f"{model}, fitted to {rows} of {tables[0].path}"]
    for table in tables:
        for name, titles in table.columns.items():
            lines.append(f"  {name} is column{'s' * (len(titles) > 1)} {_first_few(titles)}")
        for name, labels in table.labels.items():
            codes = [f"{code} = {label}" for code, label in enumerate(labels, 1)]
            lines.append(f"  {name} is coded {_first_few(codes)}")
    for lead, group in values.items():
        if group:
            lines.append(f"  {lead} " + ", ".join(f"{k} = {shown(v)}" for k, v in group.items()))
    return "\n".join(map(printable, lines))


def _first_few(items: Sequence[str]) -> str:
    return ", ".join(items[:_MAX_LISTED]) + f" and {len(items) - _MAX_LISTED} more" * bool(
        items[_MAX_LISTED:]
    )


def _family(marginal: Marginal | None) -> str:
    if not (marginal and marginal.family):
        return "a density with no name; `derivations derive` gives its formula"
    arguments = ", ".join(f"{name}={shown(value)}" for name, value in marginal.arguments().items())
    return f"{marginal.family}({arguments})"


def _exact_table(quantities: list[Quantity]) -> str:
    rows = [["", "mean", "sd", _PERCENTS[0], _PERCENTS[-1]]]
    for quantity in quantities:
        if estimate := quantity.exact:
            for label, at in entries(quantity.label, estimate.mean.shape):
                mean, sd, ends = estimate.mean[at], estimate.sd[at], entry(estimate.quantiles, at)
                rows.append([label, *(number(v, spread=sd) for v in (mean, sd, ends[0], ends[-1]))])
    return aligned(rows)


def _sampled_table(quantities: list[Quantity]) -> str:
    compared = any(quantity.exact for quantity in quantities)
    rows = [
        ["", "mean", *["exact"] * compared, "sd", *["exact"] * compared, "MCSE", "ESS", "R-hat"]
    ]
    for quantity in quantities:
        assert quantity.sampled
        for label, at in entries(quantity.label, quantity.sampled.mean.shape):
            summary, row = quantity.summaries[at], [label]
            for moment in ("mean", "sd"):
                exact = getattr(quantity.exact, moment)[at] if quantity.exact else math.nan
                both = [getattr(summary, moment), *[exact] * compared]
                row += [number(value, 4, summary.sd) for value in both]
            rows.append(
                [*row, number(summary.mcse, 2), f"{summary.ess:.0f}", f"{summary.r_hat:.3f}"]
            )
    return aligned(rows)


def _quantile_table(quantities: list[Quantity]) -> str:
    rows = [["Quantiles", "", *_PERCENTS]]
    for quantity in quantities:
        assert quantity.sampled
        for label, at in entries(quantity.label, quantity.sampled.mean.shape):
            for method, estimate in (("HMC", quantity.sampled), ("exact", quantity.exact)):
                if estimate and np.isfinite(values := entry(estimate.quantiles, at)).any():
                    spread = values[-2] - values[1]
                    rows.append([label, method, *(number(value, 4, spread) for value in values)])
    return aligned(rows)


def number(value: float, digits: int = _DIGITS, spread: float = math.nan) -> str:
    """With more digits where so few would hide differences the size of `spread`."""
    if math.isnan(value):
        return "-"
    if 0 < spread < abs(value) < math.inf:
        digits = min(max(digits, 3 + math.ceil(math.log10(abs(value) / spread))), 16)
    return f"{value:.{digits}g}"


def shown(value: Array | float, digits: int = 10) -> str:
    if (array := np.asarray(value)).ndim:
        return f"[{', '.join(shown(part, digits) for part in array)}]"
    return f"{array:.{digits}g}"


def as_json(found: Findings) -> str:
    problem, solution = found.problem, found.solution
    document: dict[str, Any] = {
        "version": 1,
        "model": problem.model.name,
        "method": "exact" if solution else "hmc",
        "n": problem.size,
        "skipped_rows": len(found.table.skipped_rows),
        "warnings": list(notes(found)),
        "labels": found.table.labels,
        "constants": problem.constants,
        "at": found.new,
        "parameters": solution.parameters if solution else {},
        **_by_part({q.label: _best(q) for q in found.quantities}),
        "log_evidence": solution.log_evidence if solution else None,
    }
    if found.samples:
        chains = found.samples.chains
        document["hmc"] = {
            "chains": chains.draws.shape[0],
            "draws": chains.draws.shape[1],
            "divergences": chains.divergences,
            "converged": found.samples.doubt is None,
            **_by_part({q.label: _sampled(q) for q in found.quantities}),
        }
    return json.dumps(plain(document), indent=2, ensure_ascii=False)


def _by_part(by_label: dict[str, Any]) -> dict[str, Any]:
    return {
        "posterior": {k: v for k, v in by_label.items() if not k.endswith("*")},
        "predictive": {k[:-1]: v for k, v in by_label.items() if k.endswith("*")},
    }


def fields(estimate: Estimate | None) -> dict[str, Any]:
    assert estimate
    return {
        "mean": estimate.mean,
        "sd": estimate.sd,
        "interval": [estimate.quantiles[0], estimate.quantiles[-1]],
        "quantiles": dict(zip(_PERCENTS, estimate.quantiles, strict=True)),
    }


def _best(quantity: Quantity) -> dict[str, Any]:
    if marginal := quantity.marginal:
        named = {"exact": True, "family": marginal.family, "parameters": marginal.arguments()}
        return fields(quantity.exact) | named
    return fields(quantity.sampled) | {"exact": False, "family": None, "parameters": {}}


def _sampled(quantity: Quantity) -> dict[str, Any]:
    assert quantity.sampled
    summaries, shape = quantity.summaries.values(), quantity.sampled.mean.shape
    return fields(quantity.sampled) | {
        key: np.reshape([getattr(summary, key) for summary in summaries], shape)
        for key in ("mcse", "ess", "r_hat")
    }


def plain(value: Any) -> Any:
    """JSON has neither arrays nor NaN: a value that does not exist is null."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
