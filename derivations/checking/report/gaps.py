"""Warnings about what a run could not check. They follow from its steps."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.checking.findings import Diagnostic
from derivations.checking.report.codes import CODES
from derivations.checking.report.result import Report, counted

# No baseline holds these back.
GAP_CODES = frozenset({"lost-step", "undefined-command"})
_COMMANDS_NAMED = 10


def gaps(report: Report) -> Iterator[Diagnostic]:
    for step in report.steps:
        if step.cause == "lost":
            message = f"this step was not checked: {step.reason}"
            advice = CODES["lost-step"].advice
            yield Diagnostic("warning", "lost-step", message, step.place, help=advice)
    # One warning for the whole run, since one missing file may cost steps on every page.
    if unread := [step for step in report.steps if step.verdict == "unknown" and step.undefined]:
        costs = [f"`{name}` ({count})" for name, count in report.undefined.items()]
        rest = len(costs) - _COMMANDS_NAMED
        named = ", ".join(costs[:_COMMANDS_NAMED]) + (f" and {rest} more" if rest > 0 else "")
        message = f"undefined commands keep {counted(len(unread), 'step')} from being read: {named}"
        advice = CODES["undefined-command"].advice
        yield Diagnostic("warning", "undefined-command", message, unread[0].place, help=advice)
