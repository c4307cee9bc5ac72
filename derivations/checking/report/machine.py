"""Formats for programs: JSON, and GitHub's workflow commands."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Edit, Fix, Step
from derivations.checking.report.repository import Regions, repository_path
from derivations.checking.report.result import Report, locate
from derivations.checking.report.text import floor_message, printable

Json = dict[str, Any]


def as_json(report: Report) -> str:
    summary = {
        **report.counts,
        "decided": report.decided,
        "baselined": len(report.baselined),
        "unread": report.causes["unread"],
        "lost": report.causes["lost"],
        "undefined": report.undefined,
    }
    record = {
        "version": 1,
        "ok": report.ok,
        "summary": summary,
        "steps": [_step(step) for step in report.steps],
        "diagnostics": [_diagnostic(found) for found in report.diagnostics],
        "unreadable": report.unreadable,
    }
    return json.dumps(record, indent=2, ensure_ascii=False)


def _place(place: Place) -> Json:
    cell = {} if place.cell is None else {"cell": place.cell}
    return {"path": place.path, **cell, "line": place.line, "column": place.column}


def _step(step: Step) -> Json:
    extras = {
        "explanation": step.explanation,
        "justification": [asdict(use) for use in step.justification],
        "cause": step.cause,
        "counterexample": step.counterexample and asdict(step.counterexample),
        "comment": step.comment,
        "undefined": step.undefined,
        "optional": step.optional,
    }
    return {
        **_place(step.place),
        "relation": step.relation,
        "verdict": step.verdict,
        "reason": step.reason,
        "left": step.left,
        "right": step.right,
        "assumptions": step.assumptions,
        **{key: value for key, value in extras.items() if value},
    }


def _diagnostic(found: Diagnostic) -> Json:
    return {
        **_place(found.place),
        "severity": found.severity,
        "code": found.code,
        "message": found.message,
        "notes": found.notes,
        "help": found.help,
        "steps": [_place(place) for place in found.steps],
        "rule": found.rule,
        "counterexample": found.counterexample and asdict(found.counterexample),
        "fix": found.fix and _fix(found.fix),
    }


def _fix(fix: Fix) -> Json:
    def fields(edit: Edit) -> Json:
        return {key: value for key, value in vars(edit).items() if value is not None}

    return {"safe": fix.safe, "edits": [fields(edit) for edit in fix.edits]}


def whole_message(found: Diagnostic) -> str:
    # A line of a notebook's cell is no line of its file, so the message has to say where.
    where = [] if found.place.cell is None else [f"at {locate(found.place)}"]
    help = [f"help: {found.help}"] if found.help else []
    return "\n".join(printable(line) for line in (found.message, *where, *found.notes, *help))


def as_github(report: Report) -> str:
    lines = [_command("error", {}, cause) for cause in report.unreadable]
    regions = Regions(report)
    for found in report.diagnostics:
        region = regions.of(found.place)
        properties = {
            "file": repository_path(found.place.path).as_posix(),
            **({"line": region.line, "col": region.column} if region else {}),
            "title": f"derivations ({found.code})",
        }
        lines.append(_command(found.severity, properties, whole_message(found)))
    if report.below_floor:
        lines.append(_command("error", {"title": "derivations"}, floor_message(report)))
    return "\n".join([*lines, report.summary])


def _command(level: str, properties: Json, message: str) -> str:
    def escape(value: object, special: str) -> str:
        return str(value).translate({ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n" + special})

    listed = ",".join(f"{key}={escape(value, ':,')}" for key, value in properties.items())
    return f"::{level}{' ' if listed else ''}{listed}::{escape(message, '')}"
