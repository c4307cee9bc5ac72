"""Hypotheses that are no plain relation between two numbers."""

from __future__ import annotations

from typing import Any

from sympy import Basic, sympify


class Hypothesis(Basic):
    def __new__(cls, *args: Any) -> Hypothesis:
        return Basic.__new__(cls, *(sympify(arg, strict=True) for arg in args))


class Equation(Hypothesis):
    """`Equation(left, right)` between scalars or matrices. Unlike `Eq`, it never evaluates."""


class Every(Hypothesis):
    """`Every((n, ...), statement)`: the relation or equation holds for all values of `n, ...`."""


class IsInteger(Hypothesis):
    """`IsInteger(x)`, of a symbol or of the base of a sequence."""


class Random(Hypothesis):
    """`Random(X, ...)`: these symbols, matrix symbols or sequences are random; no others are."""


class Independent(Hypothesis):
    """`Independent(X, Y, ...)`: mutually independent. A sequence stands for all its elements."""
