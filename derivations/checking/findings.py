"""What checking a document finds. Plain data, so that it can be cached and formatted cheaply."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from derivations.checking.document import Place


@dataclass(frozen=True)
class Step:
    """One top-level `=` or `\\propto` of display math."""

    place: Place
    relation: Literal["=", "\\propto"]
    verdict: Literal["proved", "tested", "given", "unknown", "refuted"]
    # How the verdict was reached or, for `unknown`, why none was and what would settle it.
    reason: str
    # The two sides as the author wrote them, with macros expanded.
    left: str = ""
    right: str = ""
    # Hypotheses, definitions and conditions that the verdict rests on, in words.
    assumptions: tuple[str, ...] = ()
    # How the step was read and decided, line by line; filled only when it is asked for.
    explanation: tuple[str, ...] = ()


@dataclass(frozen=True)
class Diagnostic:
    severity: Literal["error", "warning"]
    code: str
    message: str
    place: Place
    # The source to underline, if it is not `place`, and the first line worth showing above it.
    highlight: Place | None = None
    first_line: int | None = None
    notes: tuple[str, ...] = ()
    help: str | None = None
    # The steps that this diagnostic accounts for.
    steps: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Findings:
    path: str
    steps: tuple[Step, ...]
    diagnostics: tuple[Diagnostic, ...]
