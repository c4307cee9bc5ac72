"""A list of known findings, so that an old book fails only on new ones.

A finding is known by its file, its code and the text of its line, so it may move and be respaced.
"""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from derivations.checking.findings import Diagnostic
from derivations.checking.report.gaps import GAP_CODES
from derivations.checking.report.result import Report
from derivations.errors import InputError
from derivations.files import read_text, relative_to, replace_file

VERSION = 1


class Entry(NamedTuple):
    path: str
    code: str
    text: str

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.path, self.code, "".join(self.text.split())


def read_baseline(path: Path) -> list[Entry]:
    try:
        content = json.loads(read_text(path, limit=100_000_000))
        if content["version"] != VERSION:
            raise InputError(f"{path}: a baseline of version {content['version']!r} cannot be read")
        return [Entry(*(str(item[key]) for key in Entry._fields)) for item in content["findings"]]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not a baseline in JSON: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a baseline, or a damaged one") from None


def write_baseline(path: Path, report: Report) -> int:
    """Record the report's findings, and keep those of other files. Returns how many it had."""
    covered = _covered(report, path)
    kept = [
        entry
        for entry in (read_baseline(path) if path.is_file() and path.stat().st_size else [])
        if entry.path not in covered and (path.parent / entry.path).exists()
    ]
    findings = [found for found in report.diagnostics if found.code not in GAP_CODES]
    entries = sorted([*kept, *(_entry(report, found, path) for found in findings)])
    content = {"version": VERSION, "findings": [entry._asdict() for entry in entries]}
    replace_file(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    return len(findings)


def apply_baseline(path: Path, report: Report) -> Report:
    unused = Counter(entry.identity for entry in read_baseline(path))
    new: list[Diagnostic] = []
    known: list[Diagnostic] = []
    for found in report.diagnostics:
        identity = _entry(report, found, path).identity
        (known if unused[identity] > 0 else new).append(found)
        unused[identity] -= 1
    covered = _covered(report, path)
    outdated = sum(count for (file, _, _), count in (+unused).items() if file in covered)
    return replace(report, diagnostics=tuple(new), baselined=tuple(known), outdated=outdated)


def _entry(report: Report, found: Diagnostic, baseline: Path) -> Entry:
    text = " ".join(report.line_at(found.place).split())
    return Entry(_relative(found.place.path, baseline), found.code, text)


def _covered(report: Report, baseline: Path) -> set[str]:
    return {_relative(source.path, baseline) for source in report.sources}


def _relative(path: str, baseline: Path) -> str:
    return relative_to(Path(path).resolve(), baseline.parent.resolve()).as_posix()
