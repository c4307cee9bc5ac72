"""The sampler's draws: as traces, and against the closed forms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from derivations.models.fitting.plots.panels import Panel
from derivations.models.fitting.plots.style import EXACT, SAMPLED, TRUE, add_legend, grid
from numerics.arrays import Array
from numerics.diagnostics import Summary

_CHAIN_COLOURS = (EXACT, "#3b5fa8", "#e0a030", "#8d8f96")  # red is kept for the truth
_BINS = 50


@dataclass(frozen=True)
class Trace:
    label: str
    # With the axes (chain, draw).
    draws: Array
    summary: Summary
    true_value: float | None


def traces(panels: list[Trace]) -> Figure:
    figure = Figure(figsize=(9, 1.7 * len(panels) + 0.7), layout="constrained")
    rows = figure.subplots(len(panels), 2, squeeze=False, sharey="row", width_ratios=(5, 1))
    for panel, (path, side) in zip(panels, rows, strict=True):
        for chain, colour in zip(panel.draws, _CHAIN_COLOURS, strict=False):
            path.plot(chain, linewidth=0.5, alpha=0.8, color=colour)
            side.hist(
                chain,
                20,
                range=tuple(np.quantile(panel.draws, [0.001, 0.999])),
                histtype="step",
                orientation="horizontal",
                color=colour,
            )
        if panel.true_value is not None:
            path.axhline(panel.true_value, color=TRUE, linestyle="--", linewidth=1.2)
        summary = panel.summary
        path.set(ylabel=panel.label, xlim=(0, panel.draws.shape[1]))
        path.set_title(f"R-hat {summary.r_hat:.3f}, ESS {summary.ess:,.0f}", loc="right", size=9)
        side.set_axis_off()
    rows[-1, 0].set_xlabel("draw", size=10)
    count = len(panels[0].draws)
    figure.suptitle(
        f"Traces of {min(count, len(_CHAIN_COLOURS))} of the {count} chains", x=0.01, ha="left"
    )
    return figure


def against_exact(panels: list[Panel], title: str) -> Figure:
    figure, all_axes = grid(len(panels))
    for panel, axes in zip(panels, all_axes, strict=True):
        span = panel.span()
        x = panel.points(*span)
        if panel.discrete:
            edges = np.append(x, x[-1] + np.diff(x).max(initial=1)) - 0.5
        else:
            # No bin straddles an end of the support, where it would be half empty.
            low, high = np.clip(span, panel.draws.min(), panel.draws.max())
            edges = np.linspace(low, high, _BINS + 1)
        # Divided by all draws, so that those off the edge do not inflate the rest.
        heights = np.histogram(panel.draws, edges)[0] / (panel.draws.size * np.diff(edges))
        if panel.discrete:
            axes.bar(x, heights, 0.8 * np.diff(edges), color=SAMPLED, label="HMC")
        else:
            axes.stairs(heights, edges, fill=True, color=SAMPLED, label="HMC")
        if panel.has_curve and (marginal := panel.quantity.marginal):
            style = "o" if panel.discrete else "-"
            axes.plot(x, panel.curve(marginal, x), style, color=EXACT, ms=4, label="closed form")
        panel.frame(axes, x, span)
        axes.set_ylim(bottom=0)
    figure.suptitle(title, x=0.01, ha="left")
    add_legend(figure)
    return figure
