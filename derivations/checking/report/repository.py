"""Places as a code host needs them: in files as they are stored, from the repository's root."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from derivations.checking.document import Place
from derivations.checking.findings import Edit, line_and_column
from derivations.checking.report.result import Report
from derivations.checking.report.stored import StoredText
from derivations.checking.sources import size_limit
from derivations.errors import InputError
from derivations.files import read_text


class Region(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int


def repository_path(name: str) -> Path:
    """From the root of the current repository, or else of the file's own, if it is in one."""
    path = Path(os.path.realpath(name))
    for start in (Path(os.path.realpath(os.curdir)), path.parent):
        root = next((up for up in (start, *start.parents) if (up / ".git").exists()), None)
        if root and path.is_relative_to(root):
            return path.relative_to(root)
    return Path(name)


class Regions:
    """A line of a notebook's cell is no line of its file, so the file is read to find it."""

    def __init__(self, report: Report) -> None:
        self._texts = {(source.path, source.cell): source.text for source in report.sources}
        self._cell = cache(self._read_cell)

    def of(self, place: Place) -> Region | None:
        region = Region(place.line, place.column, place.line, place.column + place.length)
        if place.cell is None:
            return region
        if not (cell := self._cell(place.path, place.cell)):
            return None
        return _region(cell.content, cell.offset(*region[:2]), cell.offset(*region[2:]))

    def replacements(self, edit: Edit) -> list[tuple[Region, str]]:
        if edit.cell is None:
            return [(Region(edit.line, edit.column, edit.end_line, edit.end_column), edit.text)]
        with suppress(LookupError):
            if cell := self._cell(edit.path, edit.cell):
                splices = cell.splices(edit)
                return [(_region(cell.content, one.start, one.end), one.text) for one in splices]
        return []

    def _read_cell(self, name: str, cell: int) -> StoredText | None:
        with suppress(InputError, LookupError, OSError):
            if Path(name).is_file():
                stored = StoredText(read_text(Path(name), limit=size_limit(Path(name))), cell)
                return stored if stored.text == self._texts[name, cell] else None
        return None


def _region(content: str, start: int, end: int) -> Region:
    return Region(*line_and_column(content, start), *line_and_column(content, end))
