"""Reading a model's data from a CSV file, as spreadsheets save it."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from derivations.errors import InputError
from derivations.files import decode, read_bytes
from derivations.models.fitting.table.cells import Row, is_blank, plain
from derivations.models.fitting.table.columns import Wanted, choose, requested
from derivations.models.fitting.table.layout import Layout, find_layout, rows
from derivations.models.fitting.table.reader import Codes, ColumnReader
from derivations.models.fitting.table.summaries import find_summary
from numerics.arrays import Array

MAX_BYTES = 500_000_000

_CHUNK = 20_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods files begin, and .xls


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


@dataclass(frozen=True)
class Source:
    """A table's file. `mark` is the decimal mark, if the user gave it.

    With `all_rows`, a row of numbers is data even if it looks like a summary or a header.
    """

    path: Path
    mark: str | None = None
    all_rows: bool = False

    @cached_property
    def content(self) -> bytes:
        content = read_bytes(self.path, limit=MAX_BYTES)
        if content.startswith(_WORKBOOKS):
            raise InputError(f"{self.path}: it is a binary workbook or archive; export it as CSV")
        return decode(content, str(self.path)).encode()

    def headings_among(self, names: Sequence[str]) -> set[str]:
        content = self.content
        with _naming(self.path):
            headings = set(map(plain, find_layout(content, names, self.mark).headings))
        return {name for name in names if plain(name) in headings}

    def read(self, wanted: Sequence[Wanted], columns: Sequence[str] = ()) -> Table:
        """`columns` are the `--column` options."""
        return _read(self, wanted, columns)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise InputError(f"{path}: {error}; is a quotation mark left open?") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(source: Source, wanted: Sequence[Wanted], columns: Sequence[str]) -> Table:
    path, content, mark, all_rows = source.path, source.content, source.mark, source.all_rows
    asked = requested(wanted, columns)
    names = [each for variable in wanted for each in asked.get(variable.name, [variable.name])]
    with _naming(path):
        layout = find_layout(content, names, mark)
        if not (layout.filled or any(layout.headings)):
            raise InputError("the file is empty")
        doubts = [] if all_rows else _doubt_first_row(layout)
        chosen, by_elimination = choose(layout, wanted, asked)

    codes: dict[str, Codes] = {variable.categories or variable.name: {} for variable in wanted}
    readers = {
        v.name: [
            ColumnReader(path, layout, at, v, mark, codes[v.categories or v.name])
            for at in chosen[v.name]
        ]
        for v in wanted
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
    doubts += [*by_elimination, *layout.doubts([column.at for column in read])]
    doubts += [doubt for column in read for doubt in column.doubts()]
    if not all_rows:
        doubts += _doubt_summaries(path, content, layout, read, np.flatnonzero(complete))
    numbers = layout.start + 1 + np.arange(count)
    return Table(
        path,
        {
            v.name: blocks[v.name][:count][complete][:, slice(None) if v.several else 0]
            for v in wanted
        },
        numbers[complete],
        {name: [layout.title(at) for at in each] for name, each in chosen.items()},
        {
            name: each[0].labels()
            for name, each in readers.items()
            if each[0].is_text and each[0].codes
        },
        numbers[~complete],
        doubts,
    )


def _doubt_first_row(layout: Layout) -> list[str]:
    if not layout.may_have_pandas_header:
        return []
    first = ",".join(cell.strip() for cell in layout.sample[0])
    advice = f"say --column {first} if it is the header that pandas writes, or --all-rows if not"
    if layout.first_row_stands_out():
        raise InputError(f"row 1, `{first}`, is unlike the rows below it; {advice}")
    return [f"took row 1, `{first}`, for data; {advice}"]


def _doubt_summaries(
    path: Path, content: bytes, layout: Layout, read: list[ColumnReader], complete: np.ndarray
) -> list[str]:
    numeric = [column for column in read if not column.variable.labels]
    if not numeric:
        return []
    width = len(layout.headings)
    found = find_summary(
        np.column_stack([column.values()[complete] for column in numeric]),
        complete,
        (row + [""] * width for row in islice(rows(content, layout.delimiter), layout.start, None)),
        [at for at in range(width) if all(at != column.at for column in numeric)],
    )
    if found is None:
        return []
    row = f"row {layout.start + 1 + found.at}"
    label = f"`{found.label[:40]}`" if found.label else "it"
    cause = f"{label} equals the {found.statistic} of the rows above it"
    if found.certain:
        raise InputError(
            f"{path}, {row}: {cause}, which marks a summary; remove the summary rows, or say "
            "--all-rows if it is an observation"
        )
    return [f"took {row} for data, though {cause}; --all-rows confirms that"]


def _read_rows(path: Path, content: bytes, layout: Layout, columns: list[ColumnReader]) -> int:
    """Feed each column its cells. Returns the number of rows, less the blank ones at the end."""
    source = islice(rows(content, layout.delimiter), layout.start, None)
    width, done, count = len(layout.headings), 0, 0
    try:
        while chunk := list(islice(source, _CHUNK)):
            first = layout.start + done + 1
            if set(map(len, chunk)) != {width}:
                chunk = [_fitted(path, row, at, width) for at, row in enumerate(chunk, first)]
            for column in columns:
                column.read([row[column.at] for row in chunk], first)
            for at in reversed(range(len(chunk))):
                if not is_blank(chunk[at]):
                    count = done + at + 1
                    break
            done += len(chunk)
    except csv.Error as error:
        raise InputError(f"{path}: {error}; is a quotation mark left open?") from None
    return count


def _fitted(path: Path, row: Row, row_number: int, width: int) -> Row:
    if not is_blank(row[width:]):
        raise InputError(
            f"{path}, row {row_number}: it has {len(row)} cells, but the table has "
            f"{width} column{'s' * (width > 1)}"
        )
    return row + [""] * (width - len(row))
