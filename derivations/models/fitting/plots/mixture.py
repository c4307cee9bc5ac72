"""A fitted mixture over its data."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from derivations.models.bayes.model import Variable
from derivations.models.fitting.methods.labels import sorting_variable
from derivations.models.fitting.plots.style import INK, PALE, colour, literal, single, symbol
from derivations.models.fitting.plots.subject import NotDrawable, Subject, evenly
from numerics.arrays import Array

_DRAWS = 400
_MAX_BARS = 80
_MAX_DOTS = 3000
_MAX_NAMED = 30


def fitted_mixture(subject: Subject) -> Figure:
    label, response = subject.label, subject.response
    has_covariates = any(subject.is_local(v) for v in subject.problem.model.covariates)
    if label and not has_covariates and not response.choices:
        data = subject.problem.given[response.name]
        if data.ndim == 1 or data.shape[1:] == (1,):
            return _on_a_line(subject, label, data)
        if data.ndim == 2 and not response.domain.discrete:
            return _in_a_plane(subject, label, data)
    for variable in (v for v in subject.problem.unknowns if v.choices):
        assert variable.choices
        profile = sorting_variable(subject.problem, variable.choices.size)
        is_table = profile and subject.draws[profile.name].ndim == 3 and response.domain.discrete
        if profile and is_table and profile.plates[:1] == (variable.choices,):
            return _profiles(subject, profile)
    raise NotDrawable("a discrete unknown that sorts the observations into components")


def _name(label: Variable, value: float, share: float) -> str:
    return f"{symbol(label)} = {value:g}: {share:.0%}"


def _on_a_line(subject: Subject, label: Variable, data: Array) -> Figure:
    """Each component's share of the predictive density, over a histogram."""
    figure, axes = single("Fitted mixture")
    response, is_discrete = subject.response, subject.response.domain.discrete
    lower, upper = np.quantile(data, [0.05, 0.95])
    reach = 2 * (upper - lower) or np.inf  # a far outlier must not squeeze the rest
    low, high = max(data.min(), lower - reach), min(data.max(), upper + reach)
    if is_discrete:
        x = np.arange(np.ceil(low), high + 3, np.ceil((high - low + 1) / _MAX_BARS))
        edges = np.append(x, 2 * x[-1] - x[-2]) - 0.5
    else:
        margin = 0.08 * (high - low) or 1.0
        x = np.linspace(low - margin, high + margin, 300)
        bins = int(np.clip(2 * np.sqrt(len(data)), 10, _MAX_BARS))
        edges = np.linspace(low, high if high > low else low + margin, bins + 1)
    heights = np.histogram(data, edges)[0] / (len(data) * np.diff(edges))
    axes.bar(
        edges[:-1],
        heights,
        np.diff(edges),
        align="edge",
        color=PALE,
        ec="white",
        lw=0.4,
        label="data",
    )

    total, grid = np.zeros(len(x)), x.reshape(-1, *data.shape[1:])
    for series, value in enumerate(subject.values_of(label)):
        densities = subject.densities(
            {response.name: grid, label.name: np.full(len(x), value)}, _DRAWS
        )
        weights = np.exp(densities[label.name].log_pdf(np.full((1, 1), value)))
        at = grid[None] if response.shape else x[None]
        curve = np.nan_to_num(
            weights * np.exp(densities[response.name].log_pdf(at)), posinf=0
        ).mean(axis=0)
        total += curve
        axes.plot(x, curve, color=colour(series), lw=1.4, label=_name(label, value, weights.mean()))
        axes.fill_between(x, curve, color=colour(series), alpha=0.15, linewidth=0)
    axes.plot(x, total, "o" if is_discrete else "--", color=INK, lw=1.1, ms=3, label="mixture")
    axes.set(xlabel=symbol(response), ylim=(0, None))
    axes.set_ylabel("probability" if is_discrete else "density", size=10)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=is_discrete))
    figure.legend(loc="outside right center")
    return figure


def _in_a_plane(subject: Subject, label: Variable, data: Array) -> Figure:
    """The first two coordinates, with an ellipse two standard deviations around each component."""
    figure, axes = single("Fitted mixture, with ellipses at two standard deviations")
    response, values, rng = subject.response, subject.values_of(label), np.random.default_rng(0)
    shown = evenly(len(data), _MAX_DOTS)
    memberships = subject.memberships(label)
    colours = [INK] if memberships is None else list(map(colour, memberships[shown].argmax(axis=1)))
    axes.scatter(data[shown, 0], data[shown, 1], s=9, c=colours, alpha=0.5, linewidths=0)
    turn = np.linspace(0, 2 * np.pi, 100)
    for series, value in enumerate(values):
        densities = subject.densities({label.name: np.full(20, value)}, _DRAWS)
        share = np.exp(densities[label.name].log_pdf(np.full((1, 1), value))).mean()
        if share * len(data) < 2:  # an empty component has only its prior, which may fill the page
            continue
        rows = 20 * (1 if response.shape else data.shape[1])
        new = densities[response.name].draw(rng, (_DRAWS, rows)).reshape(-1, data.shape[1])[:, :2]
        sizes, directions = np.linalg.eigh(np.cov(new.T))
        ring = (
            new.mean(axis=0)
            + 2 * np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(sizes) @ directions.T
        )
        axes.plot(*ring.T, color=colour(series), lw=1.6, label=_name(label, value, share))
    axes.set(xlabel=symbol(response, "1"), ylabel=symbol(response, "2"))
    figure.legend(loc="outside right center")
    return figure


def _profiles(subject: Subject, variable: Variable) -> Figure:
    """A row for each component, such as a topic's chance of each word."""
    figure, axes = single("Fitted components")
    means = subject.draws[variable.name].mean(axis=0)
    words = subject.problem.labels.get(subject.response.name, [])
    names = [literal(words[at]) if words[at:] else str(at + 1) for at in range(means.shape[1])]
    columns = np.arange(len(names))
    if len(names) > _MAX_NAMED:  # the largest entries of each component, side by side
        best = np.argsort(-means, axis=1)[:, : max(1, _MAX_NAMED // len(means))]
        columns = np.array(list(dict.fromkeys(best.ravel())))
    figure.set_figheight(min(2 + 0.35 * len(means), 8))
    image = axes.imshow(
        means[:, columns], aspect="auto", cmap="GnBu", vmin=0, interpolation="nearest"
    )
    is_crowded = len(columns) * max(len(names[at]) for at in columns) > 60
    axes.set_xticks(range(len(columns)), [names[at] for at in columns], rotation=90 * is_crowded)
    axes.set_yticks(range(len(means)), map(str, range(1, len(means) + 1)))
    axes.set_ylabel("component", size=10)
    figure.colorbar(image, label=symbol(variable))
    return figure
