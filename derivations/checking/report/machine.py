"""Formats for programs: JSON, GitHub's workflow commands and SARIF."""

from __future__ import annotations

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from derivations.checking.document import Place
from derivations.checking.findings import Diagnostic, Edit, Fix, Step
from derivations.checking.report.result import Report, locate
from derivations.checking.report.text import floor_message, printable

Json = dict[str, Any]


def as_json(report: Report) -> str:
    record = {
        "version": 1,
        "ok": report.ok,
        "summary": {**report.counts, "decided": report.decided, "baselined": len(report.baselined)},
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


def _whole_message(found: Diagnostic) -> str:
    # A line of a notebook's cell is no line of its file, so the message has to say where.
    where = [] if found.place.cell is None else [f"at {locate(found.place)}"]
    help = [f"help: {found.help}"] if found.help else []
    return "\n".join(printable(line) for line in (found.message, *where, *found.notes, *help))


def as_github(report: Report) -> str:
    lines = [_command("error", {}, cause) for cause in report.unreadable]
    for found in report.diagnostics:
        place = found.place
        position = {"line": place.line, "col": place.column} if place.cell is None else {}
        properties = {"file": place.path, **position, "title": f"derivations ({found.code})"}
        lines.append(_command(found.severity, properties, _whole_message(found)))
    if report.below_floor:
        lines.append(_command("error", {"title": "derivations"}, floor_message(report)))
    return "\n".join([*lines, report.summary])


def _command(level: str, properties: Json, message: str) -> str:
    def escape(value: object, special: str) -> str:
        return str(value).translate({ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n" + special})

    listed = ",".join(f"{key}={escape(value, ':,')}" for key, value in properties.items())
    return f"::{level}{' ' if listed else ''}{listed}::{escape(message, '')}"


def as_sarif(report: Report) -> str:
    codes = sorted({found.code for found in report.diagnostics})
    failures = [*report.unreadable, *([floor_message(report)] if report.below_floor else [])]
    driver = {
        "name": "derivations",
        "version": version("derivations"),
        "rules": [
            {"id": code, "shortDescription": {"text": code.replace("-", " ").capitalize()}}
            for code in codes
        ],
    }
    invocation = {
        "executionSuccessful": not report.unreadable,
        "toolExecutionNotifications": [
            {"level": "error", "message": _sarif_message(cause)} for cause in failures
        ],
    }
    results = [
        {
            "ruleId": found.code,
            "ruleIndex": codes.index(found.code),
            "level": found.severity,
            "message": _sarif_message(_whole_message(found)),
            "locations": [{"physicalLocation": _sarif_location(found.place)}],
        }
        for found in report.diagnostics
    ]
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    log = {"$schema": schema, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False)


def _sarif_message(text: str) -> Json:
    # SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _sarif_location(place: Place) -> Json:
    path = Path(place.path)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endColumn": place.column + place.length,
    }
    return {"artifactLocation": {"uri": uri}, **({"region": region} if place.cell is None else {})}
