"""The outcome of checking some documents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from derivations.checking.document import Place, Source
from derivations.checking.findings import Diagnostic, Fix, Step

VERDICTS = ("proved", "tested", "given", "unknown", "refuted")


@dataclass(frozen=True, repr=False)
class Report:
    """Every step and diagnostic of a run, in reading order. It prints as the command does."""

    steps: tuple[Step, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    # Why a file could not be read at all.
    unreadable: tuple[str, ...] = ()
    # Diagnostics that a baseline holds back, and its entries that match nothing any more.
    baselined: tuple[Diagnostic, ...] = ()
    outdated: int = 0
    min_decided: float = 0.0
    sources: tuple[Source, ...] = field(default=(), compare=False)

    @property
    def counts(self) -> Mapping[str, int]:
        found = Counter[str](step.verdict for step in self.steps)
        return {verdict: found[verdict] for verdict in VERDICTS}

    @property
    def causes(self) -> Counter[str]:
        """How many steps are unknown for each cause."""
        return Counter(step.cause for step in self.steps if step.cause)

    @property
    def undefined(self) -> Mapping[str, int]:
        """How many steps each undefined command keeps from being read, the costliest first."""
        unknown = (step for step in self.steps if step.verdict == "unknown")
        names = (name for step in unknown for name in dict.fromkeys(step.undefined))
        return dict(Counter(names).most_common())

    @property
    def fixes(self) -> tuple[Fix, ...]:
        return tuple(found.fix for found in self.diagnostics if found.fix and found.fix.edits)

    @property
    def decided(self) -> float:
        """The share of the steps, other than given ones, that are proved, tested or refuted."""
        decided = sum(self.counts[verdict] for verdict in ("proved", "tested", "refuted"))
        undecided = sum(step.verdict == "unknown" and not step.optional for step in self.steps)
        return decided / (decided + undecided) if decided else 0.0

    @property
    def below_floor(self) -> bool:
        return self.decided < self.min_decided

    @property
    def ok(self) -> bool:
        wrong = any(diagnostic.severity == "error" for diagnostic in self.diagnostics)
        return not (wrong or self.below_floor or self.unreadable)

    @property
    def summary(self) -> str:
        counts = self.counts
        if not self.steps:
            return r"0 steps: nothing was checked, as no display math with = or \propto was found"
        line = f"{counted(len(self.steps), 'step')}: "
        line += ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        for cause, words in ("unread", "not read"), ("lost", "lost"):
            if self.causes[cause]:
                line += f"; {self.causes[cause]} {words}"
        if counts["given"] + counts["unknown"] == len(self.steps):
            line += "; nothing was checked"
        if self.baselined:
            line += f" ({counted(len(self.baselined), 'finding')} in the baseline)"
        return line

    def line_at(self, place: Place, number: int | None = None) -> str:
        """The line of source at `place`, or another line of the same source."""
        lines = self._lines.get((place.path, place.cell), [])
        index = (number or place.line) - 1
        return lines[index] if 0 <= index < len(lines) else ""

    @cached_property
    def _lines(self) -> dict[tuple[str, int | None], list[str]]:
        return {(source.path, source.cell): source.text.split("\n") for source in self.sources}

    def __str__(self) -> str:
        from derivations.checking.report.text import full

        return full(self)

    def __repr__(self) -> str:
        return f"<Report of {self.summary}>"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def locate(place: Place) -> str:
    cell = "" if place.cell is None else f":cell {place.cell}"
    return f"{place.path}{cell}:{place.line}:{place.column}"
