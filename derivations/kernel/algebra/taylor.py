"""The order to which a form vanishes as a positive step tends to zero, by Taylor's theorem.

The numerator and the denominator are differentiated apart, so a removable pole is no obstacle. An
atom that is not smooth at zero, such as ln h, has no value or no derivative there, and raises.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from derivations.kernel.algebra.powers import IS_NEGATIVE, is_zero
from derivations.kernel.algebra.ring import NONZERO, Scalar, atoms_within
from derivations.kernel.algebra.signs import is_within
from derivations.kernel.algebra.variables import slope, substitute
from derivations.kernel.claim import Unsupported

_MAX_ORDER = 18


def _derivatives_at_zero(value: Scalar, step: Scalar) -> Iterator[Scalar]:
    at_zero = {step.atoms[0].args[1]: step.ring.zero}
    for atom in atoms_within(value):
        is_kink = atom.kind is IS_NEGATIVE and not atom.free.isdisjoint(at_zero)
        if is_kink and not is_within(substitute(atom.args[0], at_zero), NONZERO):
            raise Unsupported("an expansion at a kink")
    for _ in range(_MAX_ORDER):
        yield substitute(value, at_zero)
        value = slope(value, step.atoms[0])
    raise Unsupported("an expansion to this order")


def _exact_order(polynomial: Scalar, step: Scalar) -> int:
    found = enumerate(_derivatives_at_zero(polynomial, step))
    order, leading = next(pair for pair in found if not is_zero(pair[1]))
    if not is_within(leading, NONZERO):
        raise Unsupported("an expansion whose leading term may vanish")
    return order


def order_of(value: Scalar, step: Scalar) -> int:
    """The k for which value/stepᵏ has a limit other than zero."""
    return _exact_order(value.numerator, step) - _exact_order(value.denominator, step)


def vanishes_to_order(value: Scalar, step: Scalar, order: int) -> bool:
    """Whether value/stepᵒʳᵈᵉʳ stays bounded."""
    needed = max(0, order + _exact_order(value.denominator, step))
    derivatives = _derivatives_at_zero(value.numerator, step)
    # The remainder is bounded only if one more derivative exists.
    return all(map(is_zero, islice(derivatives, needed))) and next(derivatives) is not None
