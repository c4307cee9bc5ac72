"""Minima and their places. A maximum is the minimum of the negative.

A term that is free of the variable leaves a minimum, and so does a positive factor. Neither moves
its place, and nor does a logarithm. A quadratic over all values has its vertex.
"""

from __future__ import annotations

from typing import Any

import sympy
from sympy.core.symbol import Str

from derivations.kernel import nodes
from derivations.kernel.algebra.gradients import gradient
from derivations.kernel.algebra.inverses import inverse
from derivations.kernel.algebra.letters import definiteness
from derivations.kernel.algebra.powers import LOG, absolute, log
from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Kind,
    Scalar,
    show,
)
from derivations.kernel.algebra.signs import is_within, sign
from derivations.kernel.algebra.variables import on, range_of, slope, split
from derivations.kernel.algebra.words import letter, new_letter
from derivations.kernel.claim import Unsupported

Variables = tuple[Atom, ...]


def vertex(body: Scalar, variable: Atom, is_unique: bool) -> Any:
    """Where `body` is least, if it is a quadratic that curves upwards.

    It cannot be flat in any direction if that place `is_unique`, as writing argmin says.
    """
    name = variable.args[1] if variable.shape is None else variable.args[0]
    if any(
        not atom.kind.is_continuous and not atom.kind.is_average and name in atom.free
        for atom in body.atoms
    ):
        return None
    curvatures = (POSITIVE, NONNEGATIVE) if is_unique else (POSITIVE,)
    try:
        if variable.shape is None:
            bend = slope(rise := slope(body, variable), variable)
            is_bowl = name not in bend.free and is_within(bend, POSITIVE)
            place = variable.value - rise / bend if is_bowl else None
        else:
            bend = gradient(rise := gradient(body, variable), variable)
            is_bowl = name not in bend.free and definiteness(bend) in curvatures
            place = inverse(bend) @ (bend @ letter(variable) - rise) if is_bowl else None
    except Unsupported:
        return None
    return place if place is not None and name not in place.free else None


def _normalised(variable: Atom, body: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """`body` as constant + scale · rest, with a positive scale."""
    ring, parts = body.ring, split(body, on(variable))
    constant = parts.pop(ring.one, ring.zero)
    scale = ring.one
    if parts:
        lead = parts[max(parts, key=lambda part: part.key)]
        if sign(lead) in (POSITIVE, NEGATIVE):
            scale = absolute(lead)
        else:
            scale = ring.number(abs(lead.num.leading_coefficient()))
    return constant, scale, ring.sum(part * weight for part, weight in parts.items()) / scale


def least(variables: Variables, body: Scalar) -> Scalar:
    constant, scale, rest = _normalised(variables[0], body)
    return constant + scale * body.ring.atom(LEAST, variables, rest) if rest else constant


def place_of_least(variables: Variables, body: Scalar) -> Any:
    [variable] = variables
    body = _normalised(variable, body)[2]
    if not body:
        raise Unsupported("the place of the minimum of a constant")
    # A positive product goes to its logarithm, and a lone logarithm to its argument.
    for way in (1, -1):
        if len(split(body, on(variable))) == 1 and is_within(body * way, POSITIVE):
            body = _normalised(variable, log(body) * way)[2]
            break
    for way in (1, -1):
        if (atom := (body * way).as_atom) is not None and atom.kind is LOG:
            body = _normalised(variable, absolute(atom.args[0]) * way)[2]
            break
    if variable.shape is None:
        return body.ring.atom(PLACE, variables, body)
    return new_letter(PLACE, variable.shape, variables, body)


def _show(kind: str, variables: Variables, body: Scalar) -> sympy.Expr:
    domain = range_of(variables[0]).measure[0]
    return nodes.Extremum(show(body), show(variables[0]), Str(kind), domain)


LEAST = Kind(
    "a minimum",
    least,
    lambda *parts: _show("min", *parts),
    binds=True,
    is_average=True,
    is_continuous=False,
)
PLACE = Kind(
    "the place of a minimum",
    place_of_least,
    lambda *parts: _show("argmin", *parts),
    binds=True,
    is_average=True,
    is_continuous=False,
)
