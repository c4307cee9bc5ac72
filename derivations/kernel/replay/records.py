"""What goes into a replay and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol

from derivations.kernel.claim import Unsupported


class Term(Protocol):
    """A tree. One that binds a variable has its body first and that variable second."""

    @property
    def kind(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def children(self) -> Sequence[Any]: ...


@dataclass(frozen=True)
class Syntax:
    """The operations on terms that a replay trusts."""

    binders: Set[str]
    averages: Set[str]
    names: Callable[[Any], frozenset[str]]
    # A term with its parameters replaced, or None if they cannot be.
    instance: Callable[[Any, Mapping[str, Any]], Any]
    # A term with other children, and with some of its children replaced by one.
    rebuilt: Callable[[Any, Iterable[Any]], Any]
    spliced: Callable[[Any, Sequence[int], Any], Any]


@dataclass(frozen=True)
class Premise:
    """`pattern = value`, for all values of the `parameters` that meet the `conditions`."""

    pattern: Term
    value: Term
    parameters: frozenset[str] = frozenset()
    conditions: tuple[Term, ...] = ()
    # Whether the pattern is a name for the value, wherever it is written.
    is_abbreviation: bool = False
    # Whether it is supposed of one outcome, as opposed to all.
    is_case: bool = False
    # If it holds only up to a factor: the names that this factor is free of.
    factor_free_of: frozenset[str] | None = None


@dataclass(frozen=True)
class Rewriting:
    premise: Premise
    # 0 for the left side and 1 for the right; then the way down, by the number of each child.
    side: int
    position: tuple[int, ...]
    bindings: Mapping[str, Any]
    # The children that fit the pattern, if it is only some of a sum's terms or a product's factors.
    members: tuple[int, ...] = ()


@dataclass(frozen=True)
class RangeCondition:
    """A premise's condition at one use, with the operators around it, the outermost first."""

    premise: Premise
    stated: Any
    here: Any
    around: tuple[Any, ...]


@dataclass(frozen=True)
class Replayed:
    sides: tuple[Any, Any]
    conditions: tuple[RangeCondition, ...]


class Rejected(Unsupported):
    """A rewriting fails a side condition, which the message names."""
