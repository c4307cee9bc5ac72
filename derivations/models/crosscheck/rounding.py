"""How much of a closed form's value is rounding error, found by rounding it differently."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from derivations.models.fitting.exact import Exact
from numerics.expressions import Call, Expression, padded

_BLUR = 1e-15  # a few units in the last place
_TRIALS = 4


def rounding_error(quantity: Callable[[Exact], float], form: Exact) -> float:
    """The most that the quantity moves when the last digit of each term in each sum is changed."""
    values = []
    # Each change is made both ways, so that a difference which has cancelled takes both signs.
    for seed, size in product(range(_TRIALS), (_BLUR, -_BLUR)):
        rewrite = partial(_blurred, np.random.default_rng(seed), size)
        blurred = Exact(form.derivation, form.problem, centred=form.centred, rewrite=rewrite)
        values.append(quantity(blurred))
    finite = np.isfinite(values)
    # A form that is never finite is wrong. One that sometimes is has cancelled to nothing.
    return float(np.ptp(values)) if finite.all() else np.inf if finite.any() else 0.0


def _blurred(rng: np.random.Generator, size: float, expression: Expression) -> Expression:
    if not isinstance(expression, Call):
        return expression
    arguments = [_blurred(rng, size, argument) for argument in expression.arguments]
    if expression.operation == "add":
        factors = 1 + size * rng.standard_normal(len(arguments))
        arguments = [
            Call("multiply", (argument, padded(factor)))
            for argument, factor in zip(arguments, factors, strict=True)
        ]
    return Call(expression.operation, tuple(arguments))
