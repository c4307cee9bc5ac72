"""The figures of a fit. Matplotlib is needed here and nowhere else."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from derivations.models.bayes.derivation import Derivation
from derivations.models.bayes.model import Model
from derivations.models.fitting.plots import convergence
from derivations.models.fitting.plots.animation import animate, frame_sizes
from derivations.models.fitting.plots.chains import Trace, against_exact, traces
from derivations.models.fitting.plots.graph import model_graph
from derivations.models.fitting.plots.mixture import fitted_mixture
from derivations.models.fitting.plots.panels import panels
from derivations.models.fitting.plots.priors import prior_against_posterior
from derivations.models.fitting.plots.regression import regression_band
from derivations.models.fitting.plots.style import STYLE, as_bytes
from derivations.models.fitting.plots.subject import NotDrawable, Subject
from derivations.models.fitting.report import Findings
from derivations.models.fitting.sampling import Stage
from numerics.arrays import Array

KINDS: dict[str, Callable[[Subject], Figure]] = {
    "graph": lambda subject: model_graph(subject.problem.model),
    "prior-posterior": prior_against_posterior,
    "mixture": fitted_mixture,
    "regression": regression_band,
    "elbo": convergence.elbo,
    "objective": convergence.objective,
    "traces": convergence.chain_traces,
}


def draw(subject: Subject | Model, kind: str) -> Figure:
    """Raises `NotDrawable` if the fit has nothing of this kind to show."""
    # A vague prior's density overflows or has no value, and those points are left out.
    quietly = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
    with matplotlib.rc_context(STYLE), np.errstate(all="ignore"), quietly:
        return model_graph(subject) if isinstance(subject, Model) else KINDS[kind](subject)


def draw_every_kind(subject: Subject, format: str, stage: Stage) -> dict[str, bytes]:
    """The name and content of a file for each figure that the fit has."""
    files, advance = {}, stage("drawing", len(KINDS))
    for kind in KINDS:
        with suppress(NotDrawable):
            files[f"{kind}.{format}"] = as_bytes(draw(subject, kind), format)
        advance()
    return files


def draw_all(
    derivation: Derivation, found: Findings, truth: Mapping[str, Array], format: str, stage: Stage
) -> dict[str, bytes]:
    """For a model with one plate there are also the sampler's figures, and the animation."""
    assert found.samples
    solution, shown = found.solution, panels(found, truth)
    subject = (
        Subject.of_solution(solution)
        if solution
        else Subject.of_samples(found.problem, found.samples)
    )
    files = draw_every_kind(replace(subject, result=None, truth=truth), format, stage)
    unknown = [panel for panel in shown if not panel.quantity.predicted]
    predicted = [panel for panel in shown if panel.quantity.predicted]
    paths = [Trace(p.label, p.draws, p.quantity.summaries[p.at], p.true_value) for p in unknown]
    stills = {
        "traces": lambda: traces(paths),
        "hmc-posterior": lambda: against_exact(unknown, "Posterior"),
        "hmc-predictive": lambda: against_exact(predicted, "Predictive"),
    }
    sizes = frame_sizes(found.problem.size) if solution else []
    advance = stage("drawing the sampler", len(sizes) + len(stills))
    with matplotlib.rc_context(STYLE):
        if sizes:
            files["learning.gif"] = animate(derivation, found, shown, sizes, advance)
        for name, still in stills.items():
            files[f"{name}.{format}"] = as_bytes(still(), format)
            advance()
    return files
