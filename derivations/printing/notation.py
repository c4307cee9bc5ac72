"""The hook by which a node of a higher layer says how it is written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from sympy import Expr


@dataclass(frozen=True)
class Notation:
    """`name(of | given)`. The name is spelled like a symbol's: `\\mathcal{N}`, or `Gam`."""

    name: str
    of: tuple[Expr, ...]
    given: tuple[Expr, ...] = ()


@runtime_checkable
class Notated(Protocol):
    def notation(self) -> Notation: ...
