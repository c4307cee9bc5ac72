"""The model as a directed graph, with a plate for each index."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch

from derivations.kernel.trees import leaves
from derivations.models.bayes.model import Model
from derivations.models.fitting.plots.layout import arranged
from derivations.models.fitting.plots.style import INK, PALE, symbol
from derivations.printing import to_latex
from numerics.arrays import Array

_RADIUS, _DOT = 0.3, 0.045
_MARGIN, _NESTING = 0.42, 0.2


def model_graph(model: Model) -> Figure:
    """Unknowns are open circles, data are shaded, and constants are dots."""
    parents = {
        statement.variable: [
            v
            for v in model.variables
            for a in statement.distribution.arguments.values()
            if v.leaf in leaves(a)
        ]
        for statement in model.statements
    }
    nodes = [v for v in model.variables if v in parents or any(v in p for p in parents.values())]
    edges = sorted(
        {(nodes.index(p), nodes.index(v)) for v, inputs in parents.items() for p in inputs}
    )
    plates = list(dict.fromkeys(plate for variable in nodes for plate in variable.plates))
    members = np.array([[plate in v.plates for v in nodes] for plate in plates], bool).reshape(
        -1, len(nodes)
    )
    depths = _depths(members)
    places = arranged(edges, members) * (1.2 + 2 * _NESTING * depths.max(initial=0)) * [0.95, -1]
    radii = [_DOT if variable in model.constants else _RADIUS for variable in nodes]

    reach = 0.75 + _NESTING * depths.max(initial=0)
    low, high = places.min(axis=0) - reach, places.max(axis=0) + reach
    figure = Figure(figsize=tuple(0.9 * (high - low)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    unknowns = {statement.variable for statement in model.priors}
    for at, (variable, place, radius) in enumerate(zip(nodes, places, radii, strict=True)):
        fill = INK if radius == _DOT else "white" if variable in unknowns else PALE
        axes.add_patch(Circle(tuple(place), radius, fc=fill, ec=INK, lw=1.2, zorder=2))
        text = symbol(variable, ",".join(map(to_latex, variable.indices)))
        is_child_above = any(places[child][1] > place[1] for parent, child in edges if parent == at)
        lift = 0.22 * (radius == _DOT) * (-1 if is_child_above else 1)
        # A name that is set as a word must still fit its circle.
        letters = len(variable.name) + len(variable.plates) if "mathrm" in text else 1
        size = 15 if radius == _DOT else min(15, 58 / letters)
        axes.text(place[0], place[1] + lift, text, ha="center", va="center", size=size)
    for parent, child in edges:
        step = places[child] - places[parent]
        unit = step / np.hypot(*step)
        ends = places[parent] + radii[parent] * unit, places[child] - radii[child] * unit
        is_blocked = _is_blocked(*ends, np.delete(places, [parent, child], 0))
        arrow = FancyArrowPatch(
            *map(tuple, ends),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={0.45 * is_blocked}",
            mutation_scale=13,
            shrinkA=0,
            shrinkB=0,
            color=INK,
        )
        axes.add_patch(arrow)
    traffic = np.reshape([np.linspace(places[a], places[b], 40) for a, b in edges], (-1, 2))
    for plate, inside, depth in zip(plates, members, depths, strict=True):
        margin = _MARGIN + _NESTING * depth
        (x, y), (width, height) = (
            places[inside].min(axis=0) - margin,
            np.ptp(places[inside], axis=0) + 2 * margin,
        )
        axes.add_patch(FancyBboxPatch((x, y), width, height, "round,pad=0.08", fill=False, ec=INK))
        # The size stands in the first corner that no arrow crosses.
        corners = [
            (across, up)
            for up in (y + 0.025, y + height - 0.05)
            for across in (x + width - 0.05, x + 0.05)
        ]
        spot = max(corners, key=lambda at: min(np.hypot(*(traffic - at).T).min(initial=1), 0.2))
        axes.text(*spot, f"${to_latex(plate.size)}$", ha="center", va="center", size=11)
    return figure


def _depths(members: Array) -> Array:
    """How far each plate stands out: past every smaller one that it shares a node with."""
    depths = np.zeros(len(members), int)
    order = np.argsort(members[::-1].sum(axis=1), kind="stable")
    order = len(members) - 1 - order
    for at, plate in enumerate(order):
        touched = [depths[other] for other in order[:at] if (members[plate] & members[other]).any()]
        depths[plate] = 1 + max(touched, default=-1)
    return depths


def _is_blocked(start: Array, end: Array, others: Array) -> bool:
    line = np.linspace(start, end, 30)
    return any(np.hypot(*(line - place).T).min() < 1.1 * _RADIUS for place in others)
