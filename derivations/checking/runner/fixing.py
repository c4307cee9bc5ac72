"""Making the edits that a report offers, and changing no other byte."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from derivations.checking.findings import Edit, Fix
from derivations.checking.report.result import Report
from derivations.checking.report.stored import Splice, StoredText, spliced
from derivations.checking.sources import size_limit
from derivations.errors import InputError
from derivations.files import CHANGED, read_bytes, replace_file


@dataclass
class Revision:
    """A file's content, and what the fixes change in it."""

    path: str
    before: str
    splices: list[Splice] = field(default_factory=list)
    fixes: int = 0

    @property
    def after(self) -> str:
        return spliced(self.before, self.splices)

    def write(self) -> None:
        replace_file(Path(self.path), self.after.encode(), expected=self.before.encode())

    def diff(self) -> str:
        """A unified diff, which `patch -p0` applies."""
        before, after = (re.findall(r".*\n|.+", text) for text in (self.before, self.after))
        name = _diff_name(self.path)
        lines = difflib.unified_diff(before, after, name, name)
        unended = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + unended for line in lines)


@dataclass(frozen=True)
class Plan:
    revisions: tuple[Revision, ...]
    # Why a file is left alone.
    refusals: tuple[str, ...]


def plan_fixes(report: Report, *, unsafe: bool, piped: Mapping[str, bytes]) -> Plan:
    """`piped` holds the content of documents that have no file. Nothing is written."""
    planner = _Planner(report, piped)
    refusals = []
    for fix in dict.fromkeys(report.fixes):
        try:
            if fix.safe or unsafe:
                planner.add(fix)
        except InputError as error:
            refusals.append(str(error))
    revisions = tuple(revision for revision in planner.revisions.values() if revision.splices)
    return Plan(revisions, tuple(dict.fromkeys(refusals)))


class _Planner:
    def __init__(self, report: Report, piped: Mapping[str, bytes]) -> None:
        self._piped = piped
        self._checked = {(source.path, source.cell): source.text for source in report.sources}
        self._stored: dict[tuple[str, int | None], StoredText] = {}
        self.revisions: dict[str, Revision] = {}

    def add(self, fix: Fix) -> None:
        """A fix is made whole or, if it touches an earlier one, left for the next run."""
        changes = [change for edit in fix.edits for change in self._changes(edit)]
        if any(_touch(new, old) for revision, new in changes for old in revision.splices):
            return
        for revision, splice in changes:
            revision.splices.append(splice)
        changes[0][0].fixes += 1

    def _changes(self, edit: Edit) -> Iterator[tuple[Revision, Splice]]:
        key = edit.path, edit.cell
        try:
            revision = self._revision(edit.path)
            if key not in self._stored:
                self._stored[key] = StoredText(revision.before, edit.cell)
            if self._stored[key].text != self._checked[key]:
                raise LookupError(key)
            yield from ((revision, splice) for splice in self._stored[key].splices(edit))
        except (LookupError, UnicodeDecodeError):
            raise InputError(f"cannot fix {edit.path}: {CHANGED}") from None

    def _revision(self, name: str) -> Revision:
        file = os.path.realpath(name)
        if file not in self.revisions:
            if name not in self._piped and not os.path.isfile(file):
                raise InputError(f"cannot fix {name}: it is not a file")
            data = self._piped.get(name) or read_bytes(Path(name), limit=size_limit(Path(name)))
            self.revisions[file] = Revision(name, data.decode())
        return self.revisions[file]


def _touch(one: Splice, other: Splice) -> bool:
    return one.start <= other.end and other.start <= one.end


def _diff_name(path: str) -> str:
    """`patch` ends a name at a space, unless it stands in quotes."""
    name = Path(path).as_posix()
    escaped = re.sub(r'["\\\x00-\x1f]', lambda sign: f"\\{ord(sign[0]):03o}", name)
    return name if escaped == name and " " not in name else f'"{escaped}"'
