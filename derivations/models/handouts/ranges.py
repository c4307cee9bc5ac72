"""The range of a symbol, as a textbook states it: a > 0, xₙ ∈ {0, 1}, W ∈ ℝᴰˣᴰ."""

from __future__ import annotations

from sympy import Basic, Expr, Sum

from derivations.families.domains import COMPONENT, Domain, Kind, Support, support
from derivations.kernel.facts import Every
from derivations.kernel.matrices import shape, transpose
from derivations.kernel.trees import head
from derivations.models.bayes.model import Plate
from derivations.models.handouts.document import Prose
from derivations.printing.boxes import (
    EQUALS,
    Box,
    Fence,
    Glyph,
    Role,
    Scripts,
    joined,
    number,
    row,
)
from derivations.printing.layout import Printable, lay_out

DOTS = Glyph(r"\dots", "…")
DEFINITE = Glyph(r"\succ", "≻", Role.RELATION)
_IN = Glyph(r"\in", "∈", Role.RELATION)
_LESS = Glyph("<", "<", Role.RELATION)
_GREATER = Glyph(">", ">", Role.RELATION)
_AT_LEAST = Glyph(r"\geq", "≥", Role.RELATION)
_REALS = Glyph(r"\mathbb{R}", "ℝ")
_INTEGERS = Glyph(r"\mathbb{Z}", "ℤ")
_BY = Glyph(r"\times", "×", Role.SIGN)


def inline(thing: Printable) -> Box:
    """A formula for running text. A fact about xₙ is understood to hold for every n."""
    return lay_out(thing.args[1] if isinstance(thing, Every) else thing, small=True)


def stated_range(value: Expr, where: Support | Domain, components: Plate | None = None) -> Prose:
    """One formula, with another in brackets if a matrix is definite or components have a total."""
    where = support(where) if isinstance(where, Domain) else where
    if where.domain.kind in (Kind.VECTOR, Kind.MATRIX):
        return _matrix_range(value)
    value = value.xreplace({COMPONENT: components.index}) if components else value
    name, lower, upper = inline(value), inline(where.lower), inline(where.upper)
    if where.domain.discrete:
        found = row(name, _IN, Fence(joined(_members(where.lower, where.upper)), "{"))
    elif where.lower.is_infinite:
        found = row(name, _IN, _REALS) if where.upper.is_infinite else row(name, _LESS, upper)
    elif where.upper.is_infinite:
        found = row(name, _GREATER, lower)
    else:
        found = row(lower, _LESS, name, _LESS, upper)
    if where.total is None or components is None:
        return (found,)
    return found, " (", row(inline(Sum(value, components.limit)), EQUALS, inline(where.total)), ")"


def assumed_range(value: Basic) -> Prose:
    """The range that a symbol's own assumptions give it."""
    if not value.is_commutative:
        return _matrix_range(value)
    name = inline(value)
    if value.is_integer and value.is_nonnegative:
        start = int(bool(value.is_positive))
        return (row(name, _IN, Fence(joined([number(start), number(start + 1), DOTS]), "{")),)
    if value.is_integer:
        return (row(name, _IN, _INTEGERS),)
    if value.is_nonnegative:
        return (row(name, _GREATER if value.is_positive else _AT_LEAST, number(0)),)
    return (row(name, _LESS, number(0)) if value.is_negative else row(name, _IN, _REALS),)


def _members(lower: Expr, upper: Expr) -> list[Box]:
    if upper == lower + 1:
        return [inline(lower), inline(upper)]
    if upper.is_infinite:
        return [inline(lower), inline(lower + 1), DOTS]
    return [inline(lower), DOTS, inline(upper)]


def _matrix_range(value: Expr) -> Prose:
    name, (rows, columns) = inline(value), shape(value)
    size = inline(rows) if columns == 1 else row(inline(rows), _BY, inline(columns))
    found = row(name, _IN, Scripts(_REALS, above=size))
    if head(value).structure == "positive-definite":
        return found, " (", row(name, DEFINITE, number(0)), ")"
    if head(value).structure == "general":
        return (found,)
    return found, " (", row(inline(transpose(value)), EQUALS, name), ")"
