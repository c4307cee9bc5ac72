"""Conditions on bound variables, which must hold over a whole range and are never assumed.

That xₙ > 0 is a condition on the data, which a claim may rest on. That n − 3 ≠ 0 is true or false
of the range. A condition that is linear in its variable holds throughout if it holds at the ends.
"""

from __future__ import annotations

from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Atom,
    Scalar,
    atoms_within,
)
from derivations.kernel.algebra.signs import is_integer, is_within, negated, sign
from derivations.kernel.algebra.variables import BOUND, INTEGRAL, SUM, polynomial_in, range_of

Condition = tuple[Scalar, int]


def bare_variables(value: Scalar) -> list[Atom]:
    """The variables of sums and integrals that `value` has outside all data, innermost first."""
    found = [
        name
        for name in value.free
        if isinstance(name, Atom)
        and name.kind is BOUND
        and range_of(name).measure in (SUM, INTEGRAL)
        and not any(atom.kind.is_data and name in atom.free for atom in atoms_within(value))
    ]
    return sorted(found, key=lambda variable: -variable.order)


def at_the_ends(value: Scalar, mask: int) -> list[Condition] | None:
    """Conditions free of bound variables that give `value` these signs over the whole range."""
    if is_within(value, mask):
        return []
    if not (variables := bare_variables(value)):
        return [(value, mask)] if sign(value) & mask else None
    if len(line := polynomial_in(value, variables[0]) or []) != 2:
        return None
    if mask == NONZERO:
        sides = [at_the_ends(value, side) for side in (POSITIVE, NEGATIVE)]
        possible = [conditions for conditions in sides if conditions is not None]
        return possible[0] if len(possible) == 1 else [] if [] in possible else None
    span, (offset, slope) = range_of(variables[0]), line
    # An integral does not see its ends, so a zero may lie there.
    end_mask = mask | ZERO if span.measure == INTEGRAL else mask
    inwards = NONNEGATIVE if mask & POSITIVE else NONPOSITIVE
    is_ordered = span.measure == SUM or span.is_ordered
    needed = [(slope, NONZERO)] if end_mask != mask else []
    for end, other, harmless in (
        (span.low, span.high, negated(inwards)),
        (span.high, span.low, inwards),
    ):
        if is_ordered and other is not None and is_within(slope, harmless):
            continue
        needed.append((slope, harmless) if end is None else (offset + slope * end, end_mask))
    found = [at_the_ends(*condition) for condition in needed]
    return None if None in found else [condition for some in found for condition in some or ()]


def meets_zero(factor: Scalar) -> bool:
    """Whether a sum's index takes the one whole value at which `factor` vanishes, in some range."""
    variables = bare_variables(factor)
    if len(variables) != 1 or (span := range_of(variables[0])).measure != SUM:
        return False
    line = polynomial_in(factor, variables[0]) or []
    if len(line) != 2 or line[1].constant is None:
        return False
    root = -line[0] / line[1]
    return is_integer(root) and root.free <= span.free and at_the_ends(factor, NONZERO) != []
