"""Abstract densities. p(A | B) is p(A, B)/p(B), which gives the product rule and Bayes' theorem."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.symbol import Str

from derivations.kernel.algebra.functions import ELEMENT, derive_element, element
from derivations.kernel.algebra.ring import POSITIVE, Atom, Kind, Ring, Scalar, free_in, show
from derivations.kernel.algebra.variables import form_of, range_of
from derivations.kernel.claim import Unsupported
from derivations.kernel.nodes import Density

Values = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class _Function:
    """A joint density as an unknown function of its values, which is what has derivatives."""

    law: str
    variables: tuple[str, ...]
    is_integer = False

    def __call__(self, *values: sympy.Expr) -> sympy.Expr:
        pairs = map(sympy.Tuple, map(Str, self.variables), values)
        return Density(Str(self.law), sympy.Tuple(*pairs), sympy.Tuple())


def joint(ring: Ring, law: str, values: Values) -> Scalar:
    if len(dict(values)) < len(set(values)):
        raise Unsupported("a density that gives one variable two values")
    return ring.atom(JOINT, ring, law, tuple(sorted(dict(values).items()))) if values else ring.one


def marginal(variable: Atom, part: Scalar) -> Scalar | None:
    """Σₓ p(x, y) = p(y), if x runs over the same space wherever it is summed out.

    The same holds of the derivatives in y.
    """
    if (atom := part.as_atom) is not None and atom.kind is JOINT:
        ring, law, values = atom.args
        orders = (0,) * len(values)
    elif atom is not None and atom.kind is ELEMENT and isinstance(atom.args[1], _Function):
        ring, function, orders, *arguments = atom.args
        law, values = function.law, tuple(zip(function.variables, arguments, strict=True))
    else:
        return None
    places = [at for at, pair in enumerate(values) if variable in free_in(pair)]
    if len(places) != 1 or orders[at := places[0]] or values[at][1] != form_of(variable):
        return None
    space, rest = range_of(variable).measure, values[:at] + values[at + 1 :]
    if ring.spaces.setdefault(values[at][0], space) != space:
        return None
    if not any(orders):
        return joint(ring, law, rest)
    names, kept = zip(*rest, strict=True)
    return element(ring, _Function(law, names), orders[:at] + orders[at + 1 :], *kept)


def _derive(derive: Callable[[Any], Any], ring: Ring, law: str, values: Values) -> Scalar:
    names, arguments = zip(*values, strict=True)
    return derive_element(derive, ring, _Function(law, names), (0,) * len(names), *arguments)


JOINT = Kind(
    "an abstract density",
    joint,
    lambda _, law, values: _Function(law, tuple(dict(values)))(*map(show, dict(values).values())),
    sign=lambda *_: POSITIVE,
    derive=_derive,
    is_data=True,
    is_regular=lambda *_: True,
    is_continuous=False,
)
