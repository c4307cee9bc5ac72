"""The posterior and the predictive as the observations arrive."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from derivations.checking.report.result import counted
from derivations.models.bayes.derivation import Derivation
from derivations.models.fitting.distributions import Marginal
from derivations.models.fitting.fit import Solution, solve
from derivations.models.fitting.plots.panels import Panel
from derivations.models.fitting.plots.style import EXACT, INK, add_legend, grid
from derivations.models.fitting.problem import entry
from derivations.models.fitting.report import Findings
from numerics.arrays import Array

_MAX_FRAMES = 101
_MAX_TICKS = 200


def frame_sizes(size: int) -> list[int]:
    """Every sample size if there are few, and otherwise sizes that grow by a constant factor."""
    if size < _MAX_FRAMES:
        return list(range(size + 1))
    return [0, *np.unique(np.geomspace(1, size, _MAX_FRAMES - 1).round().astype(int)).tolist()]


def animate(
    derivation: Derivation,
    found: Findings,
    panels: list[Panel],
    sizes: list[int],
    advance: Callable[[], None],
) -> bytes:
    solutions = [solve(derivation, found.problem.first(size), found.new) for size in sizes]
    panels = [panel for panel in panels if panel.has_curve]
    figure, all_axes = grid(len(panels), height=2.4)
    films = [_film(*pair, solutions) for pair in zip(panels, all_axes, strict=True)]
    title = figure.suptitle(" ", x=0.01, ha="left", size=11, color=INK)
    add_legend(figure)

    # The axes are drawn once; each frame adds only what moves to a copy of them.
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    frames = []
    for at, size in enumerate(sizes):
        canvas.restore_region(background)
        title.set_text(counted(size, "observation"))
        figure.draw_artist(title)
        for film in films:
            film.draw(at, found.problem.first(size).data.get(film.panel.quantity.name))
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
        advance()
    return _as_gif(frames)


@dataclass(frozen=True)
class _Film:
    panel: Panel
    axes: Axes
    curves: list[tuple[Array, Array]]

    def draw(self, frame: int, observed: Array | None) -> None:
        axes, (x, heights) = self.axes, self.curves[frame]
        if self.panel.discrete:
            width = 0.8 * np.diff(x).max(initial=1)
            artists = [*axes.bar(x, heights, width, color=EXACT, alpha=0.45, linewidth=0)]
        else:
            artists = [axes.fill_between(x, heights, color=EXACT, alpha=0.2, linewidth=0)]
            artists += axes.plot(x, heights, color=EXACT, linewidth=1.8)
            if observed is not None:
                ticks = entry(observed, self.panel.at)[-_MAX_TICKS:]
                artists += axes.plot(ticks, 0 * ticks, marker=2, ls="", color=INK, alpha=0.5, ms=6)
        for artist in artists:
            axes.draw_artist(artist)
            artist.remove()


def _film(panel: Panel, axes: Axes, solutions: list[Solution]) -> _Film:
    """Fixed axes, which hold the last frame and the middle of an early one."""
    quantity = panel.quantity
    marginals: list[Marginal] = [
        (each.predictive if quantity.predicted else each.posterior)[quantity.name]
        for each in solutions
    ]
    early = marginals[min(len(marginals) - 1, max(3, len(marginals) // 20))]
    ends = entry(early.estimate().quantiles, panel.at)[[0, -1]]
    span = panel.span(*ends[np.isfinite(ends)] if not quantity.predicted else ())
    x = panel.points(*span)
    if not panel.discrete:  # the last curves may be far narrower than the axis
        x = np.union1d(x, np.quantile(panel.draws, np.linspace(0, 1, 101)).clip(*span))
    curves = [(x, panel.curve(marginal, x)) for marginal in marginals]
    # An early density may be a spike, and may leave the picture; a bar cut short would mislead.
    tallest = max(h.max() for _, h in curves[0 if panel.discrete else len(curves) // 4 :])
    axes.set_ylim(0, 1.1 * max(tallest, panel.frame(axes, x, span)))
    axes.set_title("predictive" if quantity.predicted else "posterior", size=10, color=INK)
    return _Film(panel, axes, curves)


def _as_gif(frames: list[Image.Image]) -> bytes:
    """One palette keeps the file small. The first steps, which change the most, linger."""
    palette = frames[-1].quantize(24, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [max(60, 700 // (at + 1)) for at in range(len(rest))] + [2500]
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return buffer.getvalue()
