"""One record for each relation: how it is written, compared at a point, and proved.

A new relation is a member of `Relation`, a file here, and a row of `RELATIONS`.
"""

from __future__ import annotations

from derivations.kernel.claim import Relation
from derivations.kernel.relations import equality, expansion, order, rounding
from derivations.kernel.relations.record import RelationRecord

RELATIONS: dict[Relation, RelationRecord] = {
    Relation.EQUAL: equality.EQUAL,
    Relation.UP_TO_CONSTANT: equality.UP_TO_CONSTANT,
    Relation.PROPORTIONAL: equality.PROPORTIONAL,
    Relation.LESS: order.LESS,
    Relation.AT_MOST: order.AT_MOST,
    Relation.GREATER: order.GREATER,
    Relation.AT_LEAST: order.AT_LEAST,
    Relation.ROUNDED: rounding.ROUNDED,
    Relation.EXPANSION: expansion.EXPANSION,
}
# A strict inequality absorbs the weak one that points the same way.
_STRICT = {Relation.AT_MOST: Relation.LESS, Relation.AT_LEAST: Relation.GREATER}


def compose(first: Relation, second: Relation) -> Relation | None:
    """How a stands to c, given a `first` b and b `second` c. None if nothing follows."""
    if Relation.EQUAL in (first, second):
        return second if first is Relation.EQUAL else first
    if first is second:
        # Errors of rounding add up, and two expansions may keep different orders.
        return None if first in (Relation.ROUNDED, Relation.EXPANSION) else first
    strict = {_STRICT.get(relation, relation) for relation in (first, second)}
    return strict.pop() if len(strict) == 1 else None
