"""Reading a model's data from a CSV file, as spreadsheets save it."""

from __future__ import annotations

import csv
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from derivations.errors import InputError
from derivations.files import read_text
from derivations.fitting.cells import evident_mark, is_number, is_value, number
from derivations.fitting.columns import Wanted, choose, requested
from derivations.fitting.layout import Layout, Row, find_layout, is_blank, plain, rows
from numerics.arrays import Array

MAX_BYTES = 500_000_000

_CHUNK = 20_000
_SUMMARY_WORDS = {"total", "totals", "grandtotal", "sum", "mean", "average"}


@dataclass(frozen=True)
class Table:
    path: Path
    # For each variable, one number a row, or one for each of its columns.
    data: dict[str, Array]
    # The number that a spreadsheet shows beside each row of the data.
    row_numbers: np.ndarray
    columns: dict[str, list[str]]
    # For a variable given as text, the labels of its categories 1, 2, ...
    labels: dict[str, list[str]]
    # Rows that were left out because they were blank, or had an empty cell where one is needed.
    skipped_rows: np.ndarray

    def place(self, index: int) -> str:
        return f"{self.path}, row {self.row_numbers[index]}"


def read_table(
    path: Path, wanted: Sequence[Wanted], columns: Sequence[str] = (), mark: str | None = None
) -> Table:
    """`columns` are the `--column` options, and `mark` is the decimal mark if the user gave it."""
    content = read_text(path, limit=MAX_BYTES).encode()
    asked = requested(wanted, columns)
    names = [each for variable in wanted for each in asked.get(variable.name, [variable.name])]
    try:
        layout = find_layout(content, [name for name in names if not name.isdecimal()], mark)
        if not (layout.filled or any(layout.headings)):
            raise InputError("the file is empty")
        chosen = choose(layout, wanted, asked)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None

    readers = {
        variable.name: [
            _Column(path, layout, at, mark, variable.labels and at not in layout.numeric)
            for at in chosen[variable.name]
        ]
        for variable in wanted
    }
    count = _read_rows(path, content, layout, [c for each in readers.values() for c in each])
    blocks = {name: np.column_stack([c.values() for c in each]) for name, each in readers.items()}
    complete = ~np.any([np.isnan(block).any(axis=1) for block in blocks.values()], axis=0)[:count]
    if count and not complete.any():
        raise InputError(f"{path}: each of the {count} rows has an empty cell where data should be")
    numbers = layout.start + 1 + np.arange(count)
    return Table(
        path,
        {
            v.name: blocks[v.name][:count][complete][:, slice(None) if v.several else 0]
            for v in wanted
        },
        numbers[complete],
        {name: [layout.title(at) for at in each] for name, each in chosen.items()},
        {name: sorted(each[0].codes) for name, each in readers.items() if each[0].codes},
        numbers[~complete],
    )


def _read_rows(path: Path, content: bytes, layout: Layout, columns: list[_Column]) -> int:
    """Feed each column its cells. Returns the number of rows, less the blank ones at the end."""
    source = islice(rows(content, layout.delimiter), layout.start, None)
    width, done, count, last = len(layout.headings), 0, 0, Row()
    try:
        while chunk := list(islice(source, _CHUNK)):
            first = layout.start + done + 1
            if set(map(len, chunk)) != {width}:
                chunk = [_fitted(path, row, at, width) for at, row in enumerate(chunk, first)]
            for column in columns:
                column.read([row[column.at] for row in chunk], first)
            for at in reversed(range(len(chunk))):
                if not is_blank(chunk[at]):
                    count, last = done + at + 1, chunk[at]
                    break
            done += len(chunk)
    except csv.Error as error:
        raise InputError(f"{path}: {error}; is a quotation mark left open?") from None
    unread = [cell for at, cell in enumerate(last) if all(at != c.at for c in columns)]
    for cell in unread:
        if plain(cell).rstrip(":") in _SUMMARY_WORDS:
            raise InputError(
                f"{path}, row {layout.start + count}: `{cell}` marks a summary, not an "
                "observation; remove that row"
            )
    return count


def _fitted(path: Path, row: Row, row_number: int, width: int) -> Row:
    if not is_blank(row[width:]):
        raise InputError(
            f"{path}, row {row_number}: it has {len(row)} cells, but the table has "
            f"{width} column{'s' * (width > 1)}"
        )
    return row + [""] * (width - len(row))


@dataclass
class _Column:
    """Collects one column's numbers, with NaN for an empty cell."""

    path: Path
    layout: Layout
    at: int
    mark: str | None
    is_text: bool
    codes: dict[str, int] = field(default_factory=dict)
    parts: list[Array] = field(default_factory=list)

    def read(self, cells: list[str], first: int) -> None:
        if self.is_text:
            self.parts.append(np.array([self._code(c, row) for row, c in enumerate(cells, first)]))
            return
        text = "\n".join(cells)
        if self.mark is None and ("," in text or "." in text):
            self.mark = evident_mark(cells) or self._usual_mark(cells, first)
        # Nearly every chunk is plain digits and marks, which NumPy reads ten times as fast.
        if "_" not in text and (self.mark != "," or "." not in text):
            with suppress(ValueError):
                plain_cells = [c.replace(",", ".") for c in cells] if self.mark == "," else cells
                values = np.array(plain_cells, dtype=float)
                if np.isfinite(values).all():
                    self.parts.append(values)
                    return
        self.parts.append(np.array([self._number(c, row) for row, c in enumerate(cells, first)]))

    def values(self) -> Array:
        values = np.concatenate([np.empty(0), *self.parts])
        if self.codes:  # number the labels alphabetically, whatever order the rows are in
            ranks = np.argsort(np.argsort(list(self.codes))) + 1.0
            values[~np.isnan(values)] = ranks[values[~np.isnan(values)].astype(int)]
        return values

    def _code(self, cell: str, row: int) -> float:
        if is_value(cell):
            raise self._fault(cell, row, "is not a label like the others")
        return self.codes.setdefault(cell.strip(), len(self.codes)) if cell.strip() else math.nan

    def _number(self, cell: str, row: int) -> float:
        if not cell.strip():
            return math.nan
        value = number(cell, self.mark or ".")
        if value is None and is_number(cell):
            raise self._fault(cell, row, f"does not use the column's decimal mark `{self.mark}`")
        if value is None or math.isinf(value):
            raise self._fault(cell, row, "is not a finite number")
        return value

    def _usual_mark(self, cells: list[str], first: int) -> str | None:
        """The mark where every cell that has one is like 1,234, which can be read both ways."""
        for row, cell in enumerate(cells, first):
            if "," in cell and number(cell, ",") is not None:
                if self.layout.delimiter == ";":
                    return ","
                raise self._fault(
                    cell,
                    row,
                    f"may be {number(cell, ','):g} or {number(cell, '.'):.0f}; "
                    "say --decimal comma or --decimal point",
                )
        return "."

    def _fault(self, cell: str, row: int, cause: str) -> InputError:
        shown = cell.strip() if len(cell) < 40 else cell[:37].strip() + "..."
        column = self.layout.title(self.at)
        return InputError(f"{self.path}, row {row}, column {column}: {shown!r} {cause}")
