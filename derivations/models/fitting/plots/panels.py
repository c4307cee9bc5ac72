"""For a model with one plate: a panel for each number that is unknown or predicted."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from derivations.models.fitting.distributions import Marginal
from derivations.models.fitting.plots.style import TRUE, symbol
from derivations.models.fitting.problem import entries, entry
from derivations.models.fitting.report import Findings, Quantity
from numerics.arrays import Array
from numerics.densities.base import Density
from numerics.expressions import padded

_MAX_UNKNOWN, _MAX_PREDICTED = 8, 4
_POINTS = 400
_MAX_BARS = 80


@dataclass(frozen=True)
class Panel:
    quantity: Quantity
    # The entry of a vector or matrix; empty for a scalar.
    at: tuple[int, ...]
    label: str
    discrete: bool
    true_value: float | None
    # For a predicted scalar, the likelihood at the true values.
    true_density: Density | None

    @property
    def draws(self) -> Array:
        assert self.quantity.draws is not None
        return entry(self.quantity.draws, self.at)

    @property
    def has_curve(self) -> bool:
        """Off a matrix's diagonal, an entry's marginal has no closed form."""
        return self.quantity.marginal is not None and len(set(self.at)) <= 1

    def curve(self, marginal: Marginal, x: Array) -> Array:
        distribution = marginal.entries()
        with np.errstate(all="ignore"):
            function = distribution.pmf if self.discrete else distribution.pdf
            heights = function(x[:, None])[:, self.at[0]] if self.at else function(x)
        return np.nan_to_num(heights, posinf=0)

    def span(self, *others: float) -> tuple[float, float]:
        """The bulk of the draws, the true value and `others`, with a margin."""
        low, lower, upper, high = np.quantile(self.draws, [0.001, 0.25, 0.75, 0.999])
        reach = 5 * (upper - lower) or math.inf  # a heavy tail must not squeeze the bulk
        marks = [max(low, lower - reach), min(high, upper + reach), *others]
        marks += [] if self.true_value is None else [self.true_value]
        low, high = min(marks), max(marks)
        margin = 0.08 * (high - low) or 1.0
        if self.discrete:
            first = max(math.floor(low - margin), self.draws.min().clip(max=1), 0)
            return first - 0.5, max(high, first + 1) + 0.5
        return low - margin, high + margin

    def points(self, low: float, high: float) -> Array:
        if self.discrete:
            stride = math.ceil((high - low) / _MAX_BARS)
            return np.arange(math.ceil(low), high, stride, dtype=float)
        return np.linspace(low, high, _POINTS)

    def frame(self, axes: Axes, x: Array, span: tuple[float, float]) -> float:
        """Label the axes and draw the truth. Returns the height that the truth needs."""
        axes.set(xlim=span, xlabel=self.label, yticks=[])
        axes.spines["left"].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=self.discrete))
        if self.true_value is not None:
            axes.axvline(self.true_value, color=TRUE, linestyle="--", linewidth=1.2, label="true")
        if self.true_density is None:
            return 0.0
        with np.errstate(all="ignore"):
            heights = np.nan_to_num(np.exp(self.true_density.log_pdf(x[None])[0]), posinf=0)
        axes.plot(x, heights, "_" if self.discrete else "--", color=TRUE, lw=1.2, label="true")
        return float(heights.max())


def panels(found: Findings, truth: Mapping[str, Array]) -> list[Panel]:
    problem, chosen = found.problem, []
    variables = {variable.name: variable for variable in problem.model.variables}
    known = {k: padded(v) for k, v in {**problem.constants, **found.new, **truth}.items()}
    for predicted, limit in ((False, _MAX_UNKNOWN), (True, _MAX_PREDICTED)):
        group: list[tuple[int, int, Panel]] = []
        for quantity in (q for q in found.quantities if q.predicted == predicted):
            variable, statement = variables[quantity.name], problem.statements[quantity.name]
            shape = problem.shape(variable)
            complete = predicted and not shape and statement.inputs() <= known.keys()
            for order, (_, at) in enumerate(entries(quantity.name, shape)):
                panel = Panel(
                    quantity,
                    at,
                    symbol(variable, ",".join([*"*" * predicted, *(str(i + 1) for i in at)])),
                    variable.domain.discrete,
                    float(truth[quantity.name][at]) if quantity.name in truth else None,
                    statement.density(known) if complete else None,
                )
                group.append((order, len(group), panel))
        # If there are too many, every variable keeps its first entries.
        chosen += [panel for *_, panel in sorted(sorted(group)[:limit], key=lambda item: item[1])]
    return chosen
