"""What was concluded about a step, before it is put into words."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.checking.findings import Cause, Counterexample
from derivations.checking.fixes.fixes import Repair
from derivations.checking.search.claims import Justification
from derivations.kernel.claim import Verdict


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str = ""
    justification: Justification | None = None
    fix: Repair | None = None
    # The refuted ruling whose diagnostic accounts for this one too.
    cause: Ruling | None = None
    # What the step was held against, if not the row before it.
    against: str = ""
    # A code and a message.
    warning: tuple[str, str] | None = None
    # The ID of the policy rule that spoke.
    rule: str = ""
    # For `unknown`: which kind it is, and a comment that may settle it.
    why: Cause | None = None
    comment: str | None = None
    # Whether it was seen to fail with nothing to explain that, and so is no premise.
    is_discredited: bool = False
    # For a row that has no value at all: sizes at which it has none.
    misfit: Counterexample | None = None
    # For an inequality: whether it is proved the other way round.
    is_reversed: bool = False

    @property
    def accepted(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.TESTED)


def ruled(
    justification: Justification, against: str = "", warning: tuple[str, str] | None = None
) -> Ruling:
    outcome = justification.outcome
    return Ruling(outcome.verdict, outcome.method, justification, against=against, warning=warning)


def given(reason: str) -> Ruling:
    return Ruling(Verdict.GIVEN, reason)


def unknown(
    reason: str, justification: Justification | None = None, *, why: Cause = "undecided"
) -> Ruling:
    return Ruling(Verdict.UNKNOWN, reason, justification, why=why)
