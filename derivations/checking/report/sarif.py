"""A SARIF 2.1.0 log, with all that GitHub's code scanning requires of one."""

from __future__ import annotations

import json
from dataclasses import asdict
from importlib.metadata import version
from urllib.parse import quote

from derivations.checking.findings import Diagnostic, Fix
from derivations.checking.report.codes import describe, title
from derivations.checking.report.machine import Json, whole_message
from derivations.checking.report.repository import Region, Regions, repository_path
from derivations.checking.report.result import Report
from derivations.checking.report.text import floor_message


def as_sarif(report: Report) -> str:
    severities = {found.code: found.severity for found in report.diagnostics}
    codes, regions = sorted(severities), Regions(report)
    failures = [*report.unreadable, *([floor_message(report)] if report.below_floor else [])]
    driver = {
        "name": "derivations",
        "version": version("derivations"),
        "rules": [_rule(code, severities[code]) for code in codes],
    }
    invocation = {
        "executionSuccessful": not report.unreadable,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(cause)} for cause in failures
        ],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_result(found, codes, regions) for found in report.diagnostics],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    log = {"$schema": schema, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False)


def _rule(code: str, severity: str) -> Json:
    return {
        "id": code,
        "shortDescription": _message(title(code)),
        "fullDescription": _message(describe(code).meaning),
        "help": _message(describe(code).advice),
        "defaultConfiguration": {"level": severity},
    }


def _result(found: Diagnostic, codes: list[str], regions: Regions) -> Json:
    # A region is required, even of a notebook that is no longer there to be read.
    region = regions.of(found.place) or Region(1, 1, 1, 1)
    location = {"artifactLocation": _artifact(found.place.path), "region": _region(region)}
    properties = {
        "rule": found.rule,
        "counterexample": found.counterexample and asdict(found.counterexample),
    }
    extras = {
        "fixes": found.fix and _fixes(found.fix, found.help, regions),
        "properties": {key: value for key, value in properties.items() if value},
    }
    return {
        "ruleId": found.code,
        "ruleIndex": codes.index(found.code),
        "level": found.severity,
        "message": _message(whole_message(found)),
        "locations": [{"physicalLocation": location}],
        **{key: value for key, value in extras.items() if value},
    }


def _fixes(fix: Fix, help: str | None, regions: Regions) -> list[Json]:
    by_file: dict[str, list[Json]] = {}
    for edit in fix.edits:
        if not (replacements := regions.replacements(edit)):
            return []
        by_file.setdefault(edit.path, []).extend(
            {"deletedRegion": _region(region), "insertedContent": {"text": text}}
            for region, text in replacements
        )
    changes = [
        {"artifactLocation": _artifact(path), "replacements": replacements}
        for path, replacements in by_file.items()
    ]
    described = {"description": _message(help or "Fix"), "properties": {"safe": fix.safe}}
    return [{**described, "artifactChanges": changes}] if changes else []


def _message(text: str) -> Json:
    # SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _artifact(name: str) -> Json:
    path = repository_path(name)
    return {
        "uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
    }


def _region(region: Region) -> Json:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), region, strict=True))
