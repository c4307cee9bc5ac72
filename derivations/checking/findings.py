"""What checking a document finds. Plain data, so that it can be cached and formatted cheaply."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from derivations.checking.document import Place, Source

Sign = Literal["=", "\\propto", "<", ">", "\\le", "\\ge", "\\approx"]
# Why a step is `unknown`: its sides differ as read, a side was not read, neither a proof nor a
# counterexample was found, or the work on it was lost to a limit or an accident.
Cause = Literal["differs", "unread", "undecided", "lost"]


@dataclass(frozen=True)
class Counterexample:
    """A value for each name, and what the two sides come to there."""

    point: Mapping[str, str] = field(default_factory=dict, hash=False)
    left: str = ""
    right: str = ""


@dataclass(frozen=True)
class Edit:
    """Text to put in place of a stretch of a source. The stretch ends before `end_column`."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    # What stands there now, so that an edit is never made to other text.
    replaces: str = ""
    cell: int | None = None

    @classmethod
    def of(cls, source: Source, start: int, end: int, text: str) -> Self:
        """The edit that puts `text` in place of `source.text[start:end]`."""
        span = *line_and_column(source.text, start), *line_and_column(source.text, end)
        return cls(source.path, *span, text, source.text[start:end], source.cell)


def line_and_column(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


@dataclass(frozen=True)
class Fix:
    # Whether it is the one edit that mends the step, and breaks no neighbour.
    safe: bool = False
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Use:
    """One rewriting of a side by a fact."""

    fact: str = ""
    # Where the fact comes from, in words: `line 3`, `the settings`, a standard result's name.
    origin: str = ""
    side: Literal["left", "right"] = "left"
    # The way down from the side to the part that was rewritten, as indices of arguments.
    position: tuple[int, ...] = ()
    # What each of the fact's variables stood for.
    bindings: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Step:
    """One relation that a document states, and its verdict."""

    place: Place
    relation: Sign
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
    justification: tuple[Use, ...] = ()
    cause: Cause | None = None
    # Where the sides differ, and a comment such as `derivations: assume x > 0` that may settle it.
    counterexample: Counterexample | None = None
    comment: str | None = None
    # The undefined commands that kept it from being read, such as `\vx`.
    undefined: tuple[str, ...] = ()
    # Left `unknown`, such a step does not count against `decided`: an inequality, an
    # approximation or inline math.
    optional: bool = False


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
    # The policy rule that took the counterexample for a slip.
    rule: str | None = None
    counterexample: Counterexample | None = None
    fix: Fix | None = None


@dataclass(frozen=True)
class Standing:
    """All that later formulas may know of the rulings on a chain."""

    # Whether all of its steps were accepted.
    is_settled: bool
    wrong_rows: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Decided:
    """What was found in one formula."""

    steps: tuple[Step, ...]
    diagnostics: tuple[Diagnostic, ...]
    # One for each of its chains.
    standings: tuple[Standing, ...]
    # False if it was shaped by a limit on time or by an accident.
    is_whole: bool = True


@dataclass(frozen=True)
class Provisional:
    """A formula that was decided out of turn, when a document is shared between workers."""

    decided: Decided
    # What it took the standing of earlier chains to be, by their order.
    premises: tuple[tuple[int, Standing], ...]


# Given how many formulas there are and those just decided, by their numbers. Returns the ones to
# decide next, and what the other workers have decided meanwhile.
Exchange = Callable[[int, dict[int, Provisional]], tuple[range, dict[int, Provisional]]]


@dataclass(frozen=True)
class Findings:
    path: str
    steps: tuple[Step, ...]
    diagnostics: tuple[Diagnostic, ...]
