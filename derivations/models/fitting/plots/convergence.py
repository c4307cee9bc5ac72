"""How a method got where it did: the ELBO or EM's objective at each iteration, or the chains."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from derivations.models.fitting.methods.inference import sampled
from derivations.models.fitting.plots.chains import Trace, traces
from derivations.models.fitting.plots.style import EXACT, MAX_SERIES, grid, numbered, symbol
from derivations.models.fitting.plots.subject import NotDrawable, Subject
from derivations.models.fitting.problem import entry
from numerics.arrays import Array


def elbo(subject: Subject) -> Figure:
    if subject.result is None or subject.result.elbo is None:
        raise NotDrawable("the method variational")
    return _ascent(subject.result.elbo, "ELBO")


def objective(subject: Subject) -> Figure:
    if subject.result is None or subject.result.objective is None:
        raise NotDrawable("the method em")
    return _ascent(subject.result.objective, "ln p(D, estimates)")


def _ascent(trace: Array, name: str) -> Figure:
    """Beside the values goes each rise on a log scale, where a plateau shows."""
    figure, (level, rises) = grid(2, height=3)
    figure.set_figwidth(7.5)
    iterations = np.arange(1, len(trace) + 1)
    style = {"color": EXACT, "marker": "o" if len(trace) <= 60 else "", "markersize": 3}
    level.plot(iterations, trace, **style)  # type: ignore[arg-type]
    level.set_ylabel(name, size=10)
    level.ticklabel_format(axis="y", useOffset=False, scilimits=(-4, 9))
    gains = np.diff(trace)
    if (gains > 0).any():
        rises.semilogy(iterations[1:], np.where(gains > 0, gains, np.nan), **style)
    rises.set_ylabel("rise in one iteration", size=10)
    for axes in (level, rises):
        axes.set_xlabel("iteration", size=10)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.suptitle(f"{name} = {trace[-1]:.7g} at iteration {len(trace)}", x=0.01, ha="left")
    return figure


def chain_traces(subject: Subject) -> Figure:
    """If there are too many entries, every variable keeps its first ones."""
    draws = sampled(subject.result.posterior) if subject.result else {}
    found = [
        (rank, order, variable, at)
        for order, variable in enumerate(subject.problem.unknowns)
        if variable.name in draws
        for rank, at in enumerate(draws[variable.name].summaries)
    ]
    if not found:
        raise NotDrawable("the method gibbs")
    chosen = sorted(sorted(found, key=lambda f: f[:2])[:MAX_SERIES], key=lambda f: (f[1], f[0]))
    return traces(
        [
            Trace(
                symbol(variable, numbered(at)),
                entry(draws[variable.name].draws, at),
                draws[variable.name].summaries[at],
                float(subject.truth[variable.name][at]) if variable.name in subject.truth else None,
            )
            for _, _, variable, at in chosen
        ]
    )
