"""What was concluded about a step, before it is put into words."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.checking.facts.chains import Row
from derivations.checking.fixes.edits import Edit
from derivations.checking.search.claims import Decision
from derivations.checking.search.readings import Reading
from derivations.kernel.claim import Verdict


@dataclass(frozen=True)
class Fix:
    """An edit to one row, and the decision that accepts the step after it."""

    row: Row
    edit: Edit
    decision: Decision
    # The reading that it mends.
    reading: Reading


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str = ""
    decision: Decision | None = None
    fix: Fix | None = None
    # The refuted ruling whose diagnostic accounts for this one too.
    cause: Ruling | None = None
    # What the step was held against, if not the row before it.
    against: str = ""
    # A code and a message.
    warning: tuple[str, str] | None = None

    @property
    def accepted(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.TESTED)


def ruled(decision: Decision, against: str = "", warning: tuple[str, str] | None = None) -> Ruling:
    outcome = decision.outcome
    return Ruling(outcome.verdict, outcome.method, decision, against=against, warning=warning)


def given(reason: str) -> Ruling:
    return Ruling(Verdict.GIVEN, reason)


def unknown(reason: str, decision: Decision | None = None) -> Ruling:
    return Ruling(Verdict.UNKNOWN, reason, decision)
