"""Each unknown's prior against its posterior."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from derivations.models.bayes.model import Variable
from derivations.models.fitting.distributions import Frozen, entries_in_scipy
from derivations.models.fitting.plots.style import (
    INK,
    MAX_SERIES,
    TRUE,
    add_legend,
    colour,
    grid,
    numbered,
    symbol,
)
from derivations.models.fitting.plots.subject import NotDrawable, Subject
from numerics.arrays import Array
from numerics.densities.base import Density

_MAX_PANELS = 8
_PRIOR_DRAWS = 1000
_MAX_CELLS = 2_000_000


def prior_against_posterior(subject: Subject) -> Figure:
    """A panel for each real unknown, with its first entries, and the prior of the very first."""
    variables = [v for v in subject.problem.unknowns if v.name in subject.draws][:_MAX_PANELS]
    if not variables:
        raise NotDrawable("a real unknown")
    priors = _priors(subject)
    figure, panels = grid(len(variables))
    for variable, axes in zip(variables, panels, strict=True):
        _panel(axes, subject, variable, priors.get(variable.name))
    figure.suptitle("Prior and posterior", x=0.01, ha="left")
    add_legend(figure)
    return figure


def _priors(subject: Subject) -> dict[str, Density]:
    """Each unknown's density given draws of its parents: their average is its marginal prior."""
    network, rng, found = subject.problem.network, np.random.default_rng(0), {}
    largest = max(np.prod(network.shapes[each.name].whole) for each in network.unknowns)
    count, values = int(np.clip(_MAX_CELLS // largest, 20, _PRIOR_DRAWS)), dict(network.known)
    for statement in network.unknowns:
        # A vague prior may overflow, and then those below it are left out.
        with suppress(ValueError, KeyError):
            shape, found[statement.name] = network.shapes[statement.name], statement.density(values)
            values[statement.name] = shape.padded(statement.draw(rng, values, (count, shape.rows)))
    return found


def _panel(axes: Axes, subject: Subject, variable: Variable, prior: Density | None) -> None:
    shape, draws = subject.problem.shape(variable), subject.draws[variable.name]
    # Off a matrix's diagonal, an entry's marginal has no closed form.
    places = (at for at in np.ndindex(shape.whole) if len(shape.components) < 2 or at[-1] == at[-2])
    shown = [at for at, _ in zip(places, range(MAX_SERIES), strict=False)]
    known = subject.truth.get(variable.name)
    truths = [] if known is None else [float(known[at]) for at in shown]
    first = _first_entry(prior) if prior else None
    x = _grid(np.array([draws[:, *at] for at in shown]), truths, first, variable)

    tallest = 0.0
    for series, at in enumerate(shown):
        column, label = draws[:, *at], None
        if curve := subject.curves.get(variable.name):
            fine = np.union1d(x, np.quantile(column, np.linspace(0, 1, 101)).clip(x[0], x[-1]))
            heights, label = _heights(curve, fine, at, shape.plates), "posterior"
        elif np.ptp(column):
            heights, edges = np.histogram(
                column, 30, tuple(np.quantile(column, [0.002, 0.998])), density=True
            )
            fine, label = (edges[1:] + edges[:-1]) / 2, "posterior"
        else:
            fine, heights = column[:1], np.zeros(1)
            axes.axvline(column[0], color=colour(series), label="estimate" if not series else None)
        if label:
            axes.plot(fine, heights, color=colour(series), lw=1.4, label=None if series else label)
            axes.fill_between(fine, heights, color=colour(series), alpha=0.18, linewidth=0)
            tallest = max(tallest, np.quantile(heights, 0.995))
        if shown[1:] and len(shown) <= 5:
            spot = fine[heights.argmax()], heights.max()
            axes.annotate(
                numbered(at), spot, (3, 2), textcoords="offset points", color=colour(series)
            )
    if first:
        density = np.nanmean(first.pdf(x[:, None]), axis=1)
        axes.plot(x, density, color=INK, linestyle="--", linewidth=1.1, label="prior")
        tallest = max(tallest, np.nan_to_num(np.nanquantile(density, 0.9)))
    for truth in truths:
        axes.axvline(truth, color=TRUE, linestyle="--", linewidth=1.2, label="true")
    axes.set(xlim=(x[0], x[-1]), ylim=(0, 1.15 * tallest or 1), yticks=[], xlabel=symbol(variable))
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _first_entry(prior: Density) -> Frozen:
    """One distribution for each draw of the parents."""
    first = {name: getattr(prior, name)[:, 0] for name in prior.parameters()}
    entries = entries_in_scipy(replace(prior, **first))
    if not prior.value_shape:
        return entries
    arguments = [np.asarray(argument)[..., 0] for argument in entries.args]
    return entries.dist(*arguments, **{k: np.asarray(v)[..., 0] for k, v in entries.kwds.items()})


def _grid(draws: Array, truths: list[float], prior: Frozen | None, variable: Variable) -> Array:
    """The posterior's bulk, and as much of the prior's as leaves the posterior a visible width."""
    lower, upper = np.quantile(draws, [0.25, 0.75], axis=1)
    low, high = np.quantile(draws, [0.002, 0.998], axis=1)
    reach = 5 * (upper - lower)  # a heavy tail must not squeeze the bulk
    low, high = np.maximum(low, lower - reach).min(), np.minimum(high, upper + reach).max()
    low, high = min([low, *truths]), max([high, *truths])
    width = high - low or abs(high) or 1.0
    ends = [low - width / 4, high + width / 4]
    if prior:
        bulk = np.nanmedian(prior.ppf([[0.1], [0.9]]), axis=1).clip(
            low - 2 * width, high + 2 * width
        )
        ends = [np.fmin(ends[0], bulk[0]), np.fmax(ends[1], bulk[1])]
    least, most = map(float, variable.domain.bounds)
    return np.linspace(max(ends[0], least), min(ends[1], most), 300)


def _heights(curve: Frozen, x: Array, at: tuple[int, ...], plates: tuple[int, ...]) -> Array:
    """The density of one entry, among the many that `curve` may hold."""
    if not at:
        return np.nan_to_num(curve.pdf(x[:, None]).reshape(len(x)), posinf=0)
    row = int(np.ravel_multi_index(at[: len(plates)], plates)) if plates else 0
    size = np.broadcast(*curve.args, *curve.kwds.values()).size
    flat = row * (size // int(np.prod(plates))) + (at[-1] if at[len(plates) :] else 0)
    arrays = np.broadcast_arrays(*curve.args, *curve.kwds.values())
    picked = [array.flat[flat] for array in arrays]
    one = curve.dist(
        *picked[: len(curve.args)], **dict(zip(curve.kwds, picked[len(curve.args) :], strict=True))
    )
    return np.nan_to_num(one.pdf(x), posinf=0)
