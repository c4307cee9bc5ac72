"""Findings in the protocol's terms: diagnostics, and the text of a hover."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress

from lsprotocol import types

from derivations.checking.findings import Diagnostic, Step
from derivations.checking.report.text import details, printable, remedies
from derivations.checking.runner.worker import Cancelled
from derivations.checking.server.buffers import Buffer
from derivations.checking.server.session import Snapshot

SOURCE = "derivations"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
# After so long, a hover does without the account of how the sides were read.
_PATIENCE_SECONDS = 3


def diagnostics(snapshot: Snapshot, *, show_unknown: bool) -> list[types.Diagnostic]:
    buffer, report = snapshot.buffer, snapshot.report
    unknown = [step for step in report.steps if show_unknown and step.verdict == "unknown"]
    return [
        *(_diagnostic(_TOP, _SEVERITIES["error"], "unreadable", why) for why in report.unreadable),
        *(diagnostic_of(found, buffer) for found in report.diagnostics),
        *(_hint(step, buffer) for step in unknown),
    ]


def diagnostic_of(found: Diagnostic, buffer: Buffer) -> types.Diagnostic:
    marked = found.highlight or found.place
    where = buffer.range_of(marked if marked.path == found.place.path else found.place)
    lines = found.message, *found.notes, *([f"help: {found.help}"] if found.help else [])
    return _diagnostic(where, _SEVERITIES[found.severity], found.code, *lines)


def _hint(step: Step, buffer: Buffer) -> types.Diagnostic:
    where = buffer.range_of(step.place)
    return _diagnostic(
        where, types.DiagnosticSeverity.Hint, "unknown", step.reason, *remedies(step)
    )


def _diagnostic(
    where: types.Range, severity: types.DiagnosticSeverity, code: str, *lines: str
) -> types.Diagnostic:
    message = "\n".join(map(printable, lines))
    return types.Diagnostic(where, message, severity=severity, code=code, source=SOURCE)


async def hover(
    snapshot: Snapshot, cursor: types.Position, *, markdown: bool
) -> types.Hover | None:
    """About the step on the cursor's line whose sign is last before it, or else first."""
    signs = [(snapshot.buffer.range_of(step.place), step) for step in snapshot.report.steps]
    on_line = [(sign, step) for sign, step in signs if sign.start.line == cursor.line]
    if not on_line:
        return None
    before = [(sign, step) for sign, step in on_line if sign.start <= cursor]
    sign, step = before[-1] if before else on_line[0]
    with suppress(TimeoutError, Cancelled):
        report = await asyncio.wait_for(snapshot.explained(step.place.line), _PATIENCE_SECONDS)
        step = next((again for again in report.steps if again.place == step.place), step)
    quote = _as_markdown if markdown else printable
    verdict = f"**{step.verdict}**" if markdown else step.verdict
    notes = "\n".join(f"- {quote(line)}" for line in details(step))
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    content = types.MarkupContent(kind, f"{verdict}: {quote(step.reason)}\n\n{notes}".rstrip())
    return types.Hover(content, sign)


def _as_markdown(message: str) -> str:
    """What a message quotes in backticks stays code, and nothing else becomes markup."""
    pattern = r"(?<!`)(`[^`]+`)(?!`)|[\\`*_\[\]$&~]|<(?=\S)"
    return re.sub(pattern, lambda part: part[1] or f"\\{part[0]}", printable(message))
