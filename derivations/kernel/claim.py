"""What goes into the kernel and what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from sympy import Basic, Expr, S


class Relation(StrEnum):
    EQUAL = "equal"
    UP_TO_CONSTANT = "up-to-constant"
    PROPORTIONAL = "proportional"
    LESS = "less"
    AT_MOST = "at-most"
    GREATER = "greater"
    AT_LEAST = "at-least"
    # Equal to the digits written, where the numbers are `Rounded` nodes.
    ROUNDED = "rounded"
    # Equal to the order kept, as the one variable of `varying` tends to `towards`.
    EXPANSION = "expansion"


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    GIVEN = "given"
    UNKNOWN = "unknown"
    REFUTED = "refuted"


@dataclass(frozen=True)
class Definition:
    """`name` stands for `value`.

    The name is a symbol, or a pattern whose arguments are parameters: `f(t)`, `r[n]`, `v(n)`.
    An argument that is no symbol must match literally, so `r[1]` defines one element.
    """

    name: Expr
    value: Expr


@dataclass(frozen=True)
class Claim:
    """`left` and `right` stand in `relation` wherever the hypotheses hold and both are defined.

    Every symbol is real and keeps its SymPy assumptions (`positive`, `integer`, ...). A hypothesis
    is a SymPy relation or one of the statements in `facts.py`.
    """

    left: Expr
    right: Expr
    relation: Relation = Relation.EQUAL
    # What a constant must be free of: symbols, matrix symbols, or the base of a sequence.
    varying: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    definitions: tuple[Definition, ...] = ()
    # Where an expansion is taken: a point, or infinity.
    towards: Expr = S.Zero
    # The unknown functions and sequences, by name, of which nothing is said that could make them
    # unruly. They are taken to be smooth, and their integrals and series to converge absolutely.
    regular: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Point:
    """Values for the leaves of a claim, and what the two sides come to there.

    A value is a `Rational`, a `Float` where it is not exact, or an `ImmutableMatrix`. A random
    variable has a `Tuple` of equally likely outcomes; an unknown function has a `Lambda`.
    """

    values: Mapping[Basic, Basic]
    left: Basic
    right: Basic


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    # How the verdict was reached or, for `unknown`, what stood in the way.
    method: str
    # One point for an equation; two that differ only in `varying` for the other relations.
    counterexample: tuple[Point, ...] = ()
    # What the sides need in order to be defined, beyond what the hypotheses were shown to give.
    conditions: tuple[Basic, ...] = ()
    # For `unknown`: the hypotheses under which the claim would be accepted.
    needs: tuple[Basic, ...] = ()

    @property
    def accepted(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.TESTED)


class Undefined(ArithmeticError):
    """An expression has no value here: a pole, or an argument outside a function's domain."""


class Improper(Undefined):
    """A side has no value where the hypotheses say that it should, so the claim cannot stand."""


class Unsupported(Exception):
    """The kernel has no rule for this expression."""


class LimitExceeded(Unsupported):
    """An expression is past a size limit, which the message names."""
