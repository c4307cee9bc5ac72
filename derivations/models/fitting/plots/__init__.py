"""The figures of a fit. Matplotlib is needed here and nowhere else."""

from __future__ import annotations

from collections.abc import Mapping

import matplotlib

from derivations.models.bayes.derivation import Derivation
from derivations.models.fitting.plots.animation import animate, frame_sizes
from derivations.models.fitting.plots.chains import against_exact, traces
from derivations.models.fitting.plots.graph import model_graph
from derivations.models.fitting.plots.panels import STYLE, as_png, panels
from derivations.models.fitting.report import Findings
from derivations.models.fitting.sampling import Stage
from numerics.arrays import Array


def draw_all(
    derivation: Derivation,
    found: Findings,
    truth: Mapping[str, Array],
    stage: Stage,
) -> dict[str, bytes]:
    """Each file's name and content."""
    shown = panels(found, truth)
    unknown = [panel for panel in shown if not panel.quantity.predicted]
    predicted = [panel for panel in shown if panel.quantity.predicted]
    stills = {
        "traces.png": lambda: traces(unknown),
        "hmc-posterior.png": lambda: against_exact(unknown, "Posterior"),
        "hmc-predictive.png": lambda: against_exact(predicted, "Predictive"),
        "graph.png": lambda: model_graph(found.problem),
    }
    sizes = frame_sizes(found.problem.size) if found.solution else []
    advance = stage("drawing", len(sizes) + len(stills))
    files = {}
    with matplotlib.rc_context(STYLE):
        if sizes:
            files["learning.gif"] = animate(derivation, found, shown, sizes, advance)
        for name, draw in stills.items():
            files[name] = as_png(draw())
            advance()
    return files
