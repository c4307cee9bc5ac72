"""Expressions and steps as LaTeX and as Unicode."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sympy import Basic, Expr

from derivations.kernel.claim import Relation
from derivations.kernel.relations import RELATIONS
from derivations.printing.boxes import CONSTANT, EQUALS, PLUS, Box, Glyph, Role, row
from derivations.printing.layout import Printable, lay_out, lay_out_groups
from derivations.printing.order import REMAINDERS
from derivations.printing.tex import tex
from derivations.printing.text import text


def _sign(relation: Relation) -> Glyph:
    return Glyph(RELATIONS[relation].sign, RELATIONS[relation].symbol, Role.RELATION)


PROPORTIONAL = _sign(Relation.PROPORTIONAL)


def to_latex(thing: Printable, varying: Iterable[Basic] = ()) -> str:
    """LaTeX for an expression, fact or definition, arranged around the `varying` symbols."""
    return tex(lay_out(thing, varying))


def pretty(thing: Printable, varying: Iterable[Basic] = ()) -> str:
    """The same as `to_latex`, as one line of Unicode."""
    return text(lay_out(thing, varying))


def lay_out_step(
    right: Expr, relation: Relation, varying: Iterable[Basic], groups: Sequence[Expr] = ()
) -> tuple[Glyph, Box]:
    """`groups`, if there are any, add up to `right` and give the order of its terms."""
    box = lay_out_groups(groups, varying) if groups else lay_out(right, varying)
    if relation is Relation.UP_TO_CONSTANT:
        box = CONSTANT if right == 0 else row(box, PLUS, CONSTANT)
    if relation is Relation.EXPANSION and right.has(*REMAINDERS):
        return EQUALS, box
    return _sign(relation), box


def latex_step(right: Expr, relation: Relation, varying: Iterable[Basic] = ()) -> tuple[str, str]:
    """A step's sign, and its right side with any `+ const.`."""
    sign, box = lay_out_step(right, relation, varying)
    return sign.latex, tex(box)


def pretty_step(right: Expr, relation: Relation, varying: Iterable[Basic] = ()) -> tuple[str, str]:
    sign, box = lay_out_step(right, relation, varying)
    return sign.text, text(box)
