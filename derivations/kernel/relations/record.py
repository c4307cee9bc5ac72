"""What the kernel needs to know of a relation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from derivations.kernel.algebra.ring import Ring
from derivations.kernel.claim import Claim
from derivations.kernel.points.compare import PointSearch
from derivations.kernel.points.trial import Comparer


@dataclass(frozen=True)
class RelationRecord:
    # How it is written, in LaTeX and in Unicode.
    sign: str
    symbol: str
    # The evaluator's half: whether the claim holds at one point.
    compare: Comparer
    # The prover's half: whether it holds everywhere. None if it is never proved.
    holds: Callable[[Ring, Claim], bool] | None
    # What is left of the two sides in normal form, for a reader to see.
    residual: Callable[[Ring, Claim], Any] | None = None
    needs_varying: bool = False
    # The nodes that mean something under this relation alone.
    own_nodes: tuple[type, ...] = ()
    # Whether a side that never has a value, beside one that has, is a counterexample.
    needs_values: bool = False
    # How it is `tested`, with {} for the number of points. None if points are no evidence.
    tested: str | None = "equal at {}"
    # A directed search for a counterexample, when drawn points give none and there is no proof.
    pursue: Callable[[PointSearch], None] | None = None
