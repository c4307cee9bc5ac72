"""One column of a table, from text to numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from derivations.errors import InputError
from derivations.models.fitting.table.cells import (
    NOT_AVAILABLE,
    TRUTH,
    evident_mark,
    folded,
    is_number,
    is_value,
    number,
)
from derivations.models.fitting.table.columns import Wanted
from derivations.models.fitting.table.layout import Layout
from numerics.arrays import Array

#: For each label, its number in order of appearance, and its first spelling.
Codes = dict[str, tuple[int, str]]


@dataclass
class ColumnReader:
    """Collects a column's numbers a chunk at a time, with NaN for an empty cell."""

    path: Path
    layout: Layout
    at: int
    variable: Wanted
    mark: str | None
    # Columns of the same categories share theirs.
    codes: Codes
    parts: list[Array] = field(default_factory=list)
    # A cell such as 1.234, if nothing in the table showed which way to read it.
    guessed: str | None = None

    @property
    def is_text(self) -> bool:
        return self.variable.labels and self.at not in self.layout.numeric

    def read(self, cells: list[str], first: int) -> None:
        """`first` is the row number of the first cell."""
        if NOT_AVAILABLE in "".join(cells):
            cells = ["" if cell.strip() == NOT_AVAILABLE else cell for cell in cells]
        values = None if self.is_text else self._in_bulk(cells, first)
        if values is None:
            convert = self._code if self.is_text else self._number
            values = np.array([convert(cell, row) for row, cell in enumerate(cells, first)])
        self.parts.append(values)

    def values(self) -> Array:
        values = np.concatenate([np.empty(0), *self.parts])
        if (
            self.is_text and self.codes
        ):  # number the labels alphabetically, whatever order the rows are in
            ranks = np.argsort([self.codes[key][0] for key in sorted(self.codes)]) + 1.0
            values[~np.isnan(values)] = ranks[values[~np.isnan(values)].astype(int)]
        return values

    def labels(self) -> list[str]:
        return [self.codes[key][1] for key in sorted(self.codes)]

    def doubts(self) -> Iterator[str]:
        if self.guessed:
            yield (
                f"read {self.guessed} in column {self.layout.title(self.at)} as a fraction, not as "
                "thousands; --decimal point or --decimal comma settles that"
            )

    def _in_bulk(self, cells: list[str], first: int) -> Array | None:
        """Nearly every chunk is plain digits and marks, which NumPy reads ten times as fast."""
        text = "\n".join(cells)
        if self.mark is None and any(mark in text for mark in ".,．，"):
            self.mark = evident_mark(cells) or self._table_mark() or self._usual_mark(cells, first)
        if "_" in text or (self.mark == "," and "." in text):
            return None
        plain = [cell.replace(",", ".") for cell in cells] if self.mark == "," else cells
        empty = cells.count("")
        with suppress(ValueError):
            values = np.array([cell or "nan" for cell in plain] if empty else plain, dtype=float)
            if np.isfinite(values).sum() + empty == len(cells):
                return values
        return None

    def _code(self, cell: str, row: int) -> float:
        if not (key := folded(cell)):
            return math.nan
        if key not in self.codes and key != "none" and is_value(cell):
            raise self._fault(cell, row, "is not a label like the others")
        return self.codes.setdefault(key, (len(self.codes), cell.strip()))[0]

    def _number(self, cell: str, row: int) -> float:
        if not cell.strip():
            return math.nan
        if self.variable.binary and (word := folded(cell)) in TRUTH:
            return TRUTH[word]
        value = number(cell, self.mark or ".")
        if value is None and is_number(cell):
            raise self._fault(cell, row, f"does not use the column's decimal mark `{self.mark}`")
        if value is None or math.isinf(value):
            wanted = "0 or 1, true or false, or yes or no" * self.variable.binary
            raise self._fault(cell, row, f"is not {wanted or 'a finite number'}")
        return value

    def _table_mark(self) -> str | None:
        """A spreadsheet saves all its columns with one mark, so the others may show it."""
        marks = {evident_mark(self.layout.cells(at)) for at in self.layout.numeric} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _usual_mark(self, cells: list[str], first: int) -> str:
        """The mark where every cell that has one is like 1,234, which can be read both ways."""
        has_semicolons = self.layout.delimiter == ";"
        for row, cell in enumerate(cells, first):
            fraction, whole = number(cell, ","), number(cell, ".")
            if fraction is None or whole is None or fraction == whole:
                continue
            if "," not in cell:
                self.guessed = cell.strip() if has_semicolons else None
                return "."
            if has_semicolons:
                return ","
            cause = f"may be {fraction:g} or {whole:.0f}; say --decimal comma or --decimal point"
            raise self._fault(cell, row, cause)
        return "."

    def _fault(self, cell: str, row: int, cause: str) -> InputError:
        shown = cell.strip() if len(cell) < 40 else cell[:37].strip() + "..."
        column = self.layout.title(self.at)
        return InputError(f"{self.path}, row {row}, column {column}: {shown!r} {cause}")
