"""What all the figures share: colours, type, panels and files."""

from __future__ import annotations

import io
import math
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from derivations.models.bayes.model import Variable
from derivations.printing import to_latex

EXACT, SAMPLED, TRUE, INK, PALE = "#0b7a75", "#8fa9d6", "#d1495b", "#30343b", "#d5d9e0"
# Red is kept for the truth.
_SERIES = (EXACT, "#e0a030", "#3b5fa8", "#a05195", "#6a994e", "#8c5a3c", "#56b4e9", "#8d8f96")
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.labelsize": 13,
    "axes.formatter.limits": (-4, 5),
    "figure.constrained_layout.wspace": 0.07,
    "font.size": 9,
    "legend.frameon": False,
    "mathtext.fontset": "cm",
    "text.usetex": False,
    "svg.hashsalt": "derivations",
}
MAX_SERIES = len(_SERIES)

# With no date in it, a file is the same in every run.
_METADATA: dict[str, Any] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
FORMATS = tuple(_METADATA)


def colour(series: int) -> str:
    return _SERIES[series % MAX_SERIES]


def symbol(variable: Variable, subscript: str = "") -> str:
    """The variable as the documents print it, or its plain name if Matplotlib cannot set that."""
    typeset = to_latex(variable.leaf)
    typeset = f"${{{typeset}}}_{{{subscript}}}$" if subscript else f"${typeset}$"
    try:
        MathTextParser("path").parse(typeset)
    except ValueError:
        return f"{variable.name} {subscript}".strip()
    return typeset


def numbered(at: tuple[int, ...]) -> str:
    return ",".join(str(index + 1) for index in at)


def literal(text: str) -> str:
    """A user's words, which Matplotlib must not take for mathematics or for a hidden label."""
    return text.replace("$", r"\$").lstrip("_")[:30]


def single(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left")
    return figure, figure.add_subplot()


def grid(count: int, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / 4)
    across = math.ceil(count / rows)
    figure = Figure(figsize=(max(2.9 * across, 5), height * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, across, at + 1) for at in range(count)]


def add_legend(figure: Figure) -> None:
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        artists, labels = axes.get_legend_handles_labels()
        handles.update(zip(labels, artists, strict=True))
    if handles:
        figure.legend(handles.values(), handles, loc="outside upper right", ncols=len(handles))


def as_bytes(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        figure.savefig(buffer, format=format, dpi=150, metadata=_METADATA[format])
    return buffer.getvalue()
