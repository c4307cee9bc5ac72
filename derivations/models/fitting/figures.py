"""Drawing a model or a fit from Python."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from derivations.errors import InputError
from derivations.families.family import suggestion
from derivations.files import replace_file
from derivations.models.fitting.fit import (
    Fit,
    ModelLike,
    as_model,
    new_covariates,
    solve,
    sound_derivation,
)
from derivations.models.fitting.methods.inference import Inference

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise InputError("figures need matplotlib: pip install matplotlib")


def plot(
    subject: Fit | Inference | ModelLike, kind: str, path: str | os.PathLike[str] | None = None
) -> Figure:
    """One figure of a result of `fit`, or a model's `graph`. It is saved if a `path` is given.

    The kinds are `graph`, `prior-posterior`, `mixture`, `regression`, `elbo`, `objective` and
    `traces`. The path ends in `.png`, `.pdf` or `.svg`.
    """
    require_matplotlib()
    from derivations.models.fitting.plots import KINDS, draw
    from derivations.models.fitting.plots.style import FORMATS, as_bytes
    from derivations.models.fitting.plots.subject import NotDrawable, Subject

    if kind not in KINDS:
        raise InputError(
            f"no figure `{kind}`{suggestion(kind, list(KINDS))} They are {', '.join(KINDS)}"
        )
    format = Path(path).suffix[1:].lower() if path else FORMATS[0]
    if format not in FORMATS:
        raise InputError(f"{path}: a figure is saved as .{', .'.join(FORMATS)}")
    try:
        if isinstance(subject, Inference):
            figure = draw(Subject.of_inference(subject), kind)
        elif isinstance(subject, Fit) and (problem := subject._problem):
            solution = solve(sound_derivation(problem.model), problem, new_covariates(problem, {}))
            figure = draw(Subject.of_solution(solution), kind)
        elif kind == "graph" and not isinstance(subject, Fit):
            figure = draw(as_model(subject), kind)
        else:
            raise NotDrawable("a result of `fit`")
    except NotDrawable as needed:
        raise InputError(f"the figure `{kind}` needs {needed}") from None
    if path:
        replace_file(Path(path), as_bytes(figure, format))
    return figure
