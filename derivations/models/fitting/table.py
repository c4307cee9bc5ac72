"""Reading a model's data from a CSV file, as spreadsheets save it."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from derivations.errors import InputError
from derivations.files import read_text
from derivations.models.fitting.cells import Row, is_blank, plain
from derivations.models.fitting.columns import Wanted, choose, requested
from derivations.models.fitting.layout import Layout, find_layout, rows
from derivations.models.fitting.reader import ColumnReader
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
    # The guesses that were needed to read it, which the user must hear.
    doubts: list[str]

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
        layout = find_layout(content, names, mark)
        if not (layout.filled or any(layout.headings)):
            raise InputError("the file is empty")
        chosen = choose(layout, wanted, asked)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None

    readers = {
        variable.name: [
            ColumnReader(path, layout, at, variable, mark) for at in chosen[variable.name]
        ]
        for variable in wanted
    }
    read = [column for each in readers.values() for column in each]
    count = _read_rows(path, content, layout, read)
    blocks = {name: np.column_stack([c.values() for c in each]) for name, each in readers.items()}
    complete = ~np.any([np.isnan(block).any(axis=1) for block in blocks.values()], axis=0)[:count]
    if count and not complete.any():
        emptiest = max(read, key=lambda column: np.isnan(column.values()).sum())
        raise InputError(
            f"{path}: each of the {count} rows has an empty cell where data should be, most of "
            f"them in column {layout.title(emptiest.at)}"
        )
    numbers = layout.start + 1 + np.arange(count)
    return Table(
        path,
        {
            v.name: blocks[v.name][:count][complete][:, slice(None) if v.several else 0]
            for v in wanted
        },
        numbers[complete],
        {name: [layout.title(at) for at in each] for name, each in chosen.items()},
        {name: each[0].labels() for name, each in readers.items() if each[0].codes},
        numbers[~complete],
        [*layout.doubts([c.at for c in read]), *(doubt for c in read for doubt in c.doubts())],
    )


def _read_rows(path: Path, content: bytes, layout: Layout, columns: list[ColumnReader]) -> int:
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
