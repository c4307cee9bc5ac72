"""A regression over its data, with bands for the mean and for a new observation."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.interpolate import PchipInterpolator

from derivations.models.bayes.model import Variable
from derivations.models.fitting.distributions import entries_in_scipy
from derivations.models.fitting.plots.style import (
    INK,
    MAX_SERIES,
    colour,
    literal,
    numbered,
    single,
    symbol,
)
from derivations.models.fitting.plots.subject import NotDrawable, Subject, evenly, mean_of
from numerics.arrays import Array

_DRAWS = 1000
_POINTS = 60
_MAX_DOTS = 2000


def regression_band(subject: Subject) -> Figure:
    """Along the first covariate if the others follow it, and otherwise along the fitted mean."""
    problem, response = subject.problem, subject.response
    local = [v for v in problem.model.covariates if v.plates == response.plates]
    is_scalar = len(response.plates) == 1 and not (response.shape or response.choices)
    shown = evenly(problem.size, _MAX_DOTS)
    rows = {v.name: problem.given[v.name][shown] for v in local if is_scalar}
    varying = [
        (variable, at)
        for variable in local
        if is_scalar
        and len(shown)
        and not variable.choices
        and _moves_mean(subject, variable, rows)
        for at in np.ndindex(problem.shape(variable).components)
        if np.ptp(rows[variable.name][:, *at])
    ]
    if not varying:
        raise NotDrawable("observed numbers whose mean depends on a covariate")
    is_estimate = bool(subject.result and subject.result.estimate)
    figure, axes = single(
        "Regression" + (" at the estimates" if is_estimate else ", with 95% bands")
    )
    y, (variable, at) = problem.given[response.name][shown], varying[0]
    x = rows[variable.name][:, *at]
    if all(_follows(x, rows[other.name][:, *entry]) for other, entry in varying[1:]):
        _along_covariate(axes, subject, x, y, rows, [v for v in local if v.choices])
        axes.set_xlabel(symbol(variable, numbered(at)))
    else:
        _along_fit(axes, subject, y, rows)
    axes.set_ylabel(symbol(response))
    figure.legend(loc="outside right center")
    return figure


def _moves_mean(subject: Subject, variable: Variable, rows: Mapping[str, Array]) -> bool:
    turned = {**rows, variable.name: np.roll(rows[variable.name], 1, axis=0)}
    one, other = (mean_of(subject.densities(r, 2)[subject.response.name]) for r in (rows, turned))
    return not np.array_equal(one, other)


def _follows(x: Array, other: Array) -> bool:
    """Whether a column is a smooth function of x, as a power or a basis function is."""
    order = np.argsort(x, kind="stable")
    steps = np.diff(other[order])
    is_function = not steps[np.diff(x[order]) == 0].any()
    return bool(is_function and (steps**2).mean() < 0.6 * other.var())


def _along_covariate(
    axes: Axes,
    subject: Subject,
    x: Array,
    y: Array,
    rows: Mapping[str, Array],
    groups: list[Variable],
) -> None:
    distinct, first = np.unique(x, return_index=True)
    grid = np.linspace(distinct[0], distinct[-1], _POINTS)
    variables = {variable.name: variable for variable in subject.problem.model.covariates}
    if any(variables[name].domain.discrete and not variables[name].choices for name in rows):
        grid = distinct[evenly(len(distinct), _POINTS)]
    new = {
        name: np.ones(len(grid))
        if variables[name].choices
        else PchipInterpolator(distinct, v[first])(grid)
        for name, v in rows.items()
    }
    # A group or a component has a line of its own.
    splitter = groups[0] if groups else subject.label
    if splitter is None or not (groups or splitter.name in _mean_inputs(subject)):
        _bands(axes, subject, grid, new, colour(0), "mean")
        axes.scatter(x, y, s=10, color=INK, alpha=0.6, linewidths=0, label="data", zorder=3)
        return
    words = subject.problem.labels.get(splitter.name, [])
    for series, value in enumerate(subject.values_of(splitter)[:MAX_SERIES]):
        name = literal(words[series]) if words[series:] else f"{symbol(splitter)} = {value:g}"
        _bands(
            axes,
            subject,
            grid,
            {**new, splitter.name: np.full(len(grid), value)},
            colour(series),
            name,
            alone=False,
        )
    if groups:
        members = rows[splitter.name].astype(int) - 1
    elif (chances := subject.memberships(splitter)) is not None:
        members = chances[evenly(len(chances), _MAX_DOTS)].argmax(axis=1)
    else:
        members = np.full(len(x), MAX_SERIES)
    colours = [colour(member) if member < MAX_SERIES else INK for member in members]
    axes.scatter(x, y, s=10, c=colours, alpha=0.7, linewidths=0, zorder=3)


def _mean_inputs(subject: Subject) -> set[str]:
    statements = {statement.name: statement for statement in subject.problem.network.statements}
    return statements[subject.response.name].inputs()


def _along_fit(axes: Axes, subject: Subject, y: Array, rows: Mapping[str, Array]) -> None:
    fitted = mean_of(subject.densities(rows, _DRAWS // 5)[subject.response.name]).mean(axis=0)
    chosen = np.argsort(fitted)[evenly(len(y), _POINTS)]
    _bands(
        axes, subject, fitted[chosen], {k: v[chosen] for k, v in rows.items()}, colour(0), "mean"
    )
    axes.scatter(fitted, y, s=10, color=INK, alpha=0.6, linewidths=0, label="data", zorder=3)
    axes.set_xlabel("fitted mean", size=10)


def _bands(
    axes: Axes,
    subject: Subject,
    x: Array,
    rows: Mapping[str, Array],
    shade: str,
    name: str,
    alone: bool = True,
) -> None:
    density = subject.densities(rows, _DRAWS)[subject.response.name]
    means = np.broadcast_to(mean_of(density), (_DRAWS, len(x)))
    if alone:
        # One level for each draw, the same all along the line, keeps the band's edges smooth.
        levels = (np.random.default_rng(0).permutation(_DRAWS)[:, None] + 0.5) / _DRAWS
        new = np.broadcast_to(entries_in_scipy(density).ppf(levels), means.shape)
        band = np.quantile(new, [0.025, 0.975], axis=0)
        axes.fill_between(x, *band, color=shade, alpha=0.12, linewidth=0, label="a new observation")
    band = np.quantile(means, [0.025, 0.975], axis=0)
    axes.fill_between(
        x, *band, color=shade, alpha=0.3, linewidth=0, label="its mean" if alone else None
    )
    axes.plot(x, means.mean(axis=0), color=shade, lw=1.6, label=name if not alone else "fit")
