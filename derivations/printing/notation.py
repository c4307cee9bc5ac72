"""The hook by which a node of a higher layer says how it is written."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Basic, Expr


@dataclass(frozen=True)
class Notation:
    """`name(of | given)`. The name is spelled like a symbol's: `\\mathcal{N}`, or `Gam`."""

    name: str
    of: tuple[Expr, ...]
    given: tuple[Expr, ...] = ()


def is_notated(node: Basic) -> bool:
    """Whether the node has a method `notation()` that returns its `Notation`."""
    return hasattr(node, "notation")
