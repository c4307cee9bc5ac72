"""The model as a directed graph, with a plate around what each observation has of its own."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch

from derivations.models.fitting.plots.panels import INK, symbol
from derivations.models.fitting.problem import Problem, columns

_RADIUS, _DOT = 0.3, 0.045
_ACROSS, _DOWN = 1.0, 1.25
_SHADE = "#d5d9e0"


def model_graph(problem: Problem) -> Figure:
    """Unknowns are open circles, data are shaded, and constants are dots."""
    model = problem.model
    parents = {name: sorted(statement.inputs()) for name, statement in problem.statements.items()}
    in_plate = [variable.name for variable in columns(model)]
    places = _layout(parents, in_plate)
    radii = {v.name: _DOT if v in model.constants else _RADIUS for v in model.variables}

    corners = np.array(list(places.values()))
    low, high = corners.min(axis=0) - 0.9, corners.max(axis=0) + 0.7
    figure = Figure(figsize=tuple(0.9 * (high - low)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    for variable in (v for v in model.variables if v.name in places):
        place, name = places[variable.name], variable.name
        fill = INK if radii[name] == _DOT else _SHADE if name in in_plate else "white"
        axes.add_patch(Circle(tuple(place), radii[name], fc=fill, ec=INK, lw=1.2, zorder=2))
        x, y = place[0], place[1] + 0.22 * (radii[name] == _DOT)
        axes.text(x, y, symbol(variable, "n" * variable.indexed), ha="center", va="center", size=15)
    for child, inputs in parents.items():
        for parent in inputs:
            step = places[child] - places[parent]
            unit = step / np.hypot(*step)
            ends = places[parent] + radii[parent] * unit, places[child] - radii[child] * unit
            others = [place for name, place in places.items() if name not in (parent, child)]
            arrow = FancyArrowPatch(
                *map(tuple, ends),
                arrowstyle="-|>",
                connectionstyle=f"arc3,rad={0.45 * _is_blocked(*ends, others)}",
                mutation_scale=13,
                shrinkA=0,
                shrinkB=0,
                color=INK,
            )
            axes.add_patch(arrow)

    plate = np.array([places[name] for name in in_plate])
    (x, y), (width, height) = plate.min(axis=0) - 0.45, np.ptp(plate, axis=0) + 0.9
    axes.add_patch(FancyBboxPatch((x, y), width, height, "round,pad=0.1", fill=False, ec=INK))
    axes.text(x + width + 0.03, y - 0.05, "$N$", ha="right", va="bottom", size=12)
    return figure


def _layout(parents: dict[str, list[str]], in_plate: list[str]) -> dict[str, np.ndarray]:
    """The plate is the bottom row. Every other node is just above its highest child."""

    def children(name: str) -> list[str]:
        return [child for child, inputs in parents.items() if name in inputs]

    def level(name: str) -> int:
        return 0 if name in in_plate else 1 + max(map(level, children(name)), default=0)

    names = list(dict.fromkeys([*in_plate, *parents, *(p for ps in parents.values() for p in ps)]))
    places = {name: np.array([-1.3 * _ACROSS * at, 0.0]) for at, name in enumerate(in_plate)}
    for height in range(1, max(map(level, names)) + 1):
        wished = {
            name: np.mean([places[child][0] for child in children(name)] or [0])
            # A node that also feeds a lower row stands aside, to let that arrow pass.
            + _ACROSS * any(level(child) < height - 1 for child in children(name))
            for name in names
            if level(name) == height
        }
        row = sorted(wished, key=lambda name: wished[name])
        steps = _ACROSS * np.arange(len(row))
        spread = np.maximum.accumulate([wished[name] for name in row] - steps) + steps
        spread += np.mean(list(wished.values())) - spread.mean()
        places |= {n: np.array([x, _DOWN * height]) for n, x in zip(row, spread, strict=True)}
    return places


def _is_blocked(start: np.ndarray, end: np.ndarray, others: list[np.ndarray]) -> bool:
    line = np.linspace(start, end, 30)
    return any(np.hypot(*(line - place).T).min() < 1.1 * _RADIUS for place in others)
