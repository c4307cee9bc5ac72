"""Abstract densities. p(A | B) is p(A, B)/p(B), which gives the product rule and Bayes' theorem."""

from __future__ import annotations

import sympy
from sympy.core.symbol import Str

from derivations.kernel.algebra.ring import POSITIVE, Atom, Kind, Ring, Scalar, free_in, show
from derivations.kernel.algebra.variables import form_of, range_of
from derivations.kernel.claim import Unsupported
from derivations.kernel.nodes import Density

Values = tuple[tuple[str, object], ...]


def joint(ring: Ring, law: str, values: Values) -> Scalar:
    if len(dict(values)) < len(set(values)):
        raise Unsupported("a density that gives one variable two values")
    return ring.atom(JOINT, ring, law, tuple(sorted(dict(values).items()))) if values else ring.one


def marginal(variable: Atom, part: Scalar) -> Scalar | None:
    """Σₓ p(x, y) = p(y), if x runs over the same space wherever it is summed out."""
    atom = part.as_atom
    if atom is None or atom.kind is not JOINT:
        return None
    ring, law, values = atom.args
    names = [name for name, value in values if value == form_of(variable)]
    rest = tuple(pair for pair in values if pair[0] not in names)
    space = range_of(variable).measure
    if len(names) != 1 or variable in free_in(rest):
        return None
    return joint(ring, law, rest) if ring.spaces.setdefault(names[0], space) == space else None


def _show(_: Ring, law: str, values: Values) -> sympy.Expr:
    pairs = (sympy.Tuple(Str(name), show(value)) for name, value in values)
    return Density(Str(law), sympy.Tuple(*pairs), sympy.Tuple())


JOINT = Kind(
    "an abstract density", joint, _show, sign=lambda *_: POSITIVE, is_data=True, is_continuous=False
)
