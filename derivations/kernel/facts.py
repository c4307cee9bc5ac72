"""Hypotheses that are no plain relation between two numbers."""

from __future__ import annotations

from typing import Any

from sympy import Basic, sympify


class Fact(Basic):
    def __new__(cls, *args: Any) -> Fact:
        return Basic.__new__(cls, *(sympify(arg, strict=True) for arg in args))


class Equation(Fact):
    """`Equation(left, right)` between scalars or matrices. Unlike `Eq`, it never evaluates."""


class Every(Fact):
    """`Every((n, ...), statement)`: the relation or equation holds for all values of `n, ...`."""


class IsInteger(Fact):
    """`IsInteger(x)`, of a symbol or of the base of a sequence."""


class Random(Fact):
    """`Random(X, ...)`: these symbols, matrix symbols or sequences are random; no others are."""


class Independent(Fact):
    """`Independent(X, Y, ...)`: mutually independent. A sequence stands for all its elements."""
