"""Where the data are in a table's text: its delimiter, its header and its first row."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from derivations.errors import InputError
from derivations.models.fitting.table.cells import TRUTH, Row, folded, is_blank, is_number, number
from derivations.models.fitting.table.header import find_header, is_numbered_from_zero

_SAMPLE = 200
_DELIMITERS = "\t;|,"  # on a tie the comma loses, since it may be a decimal mark
_WORDS = re.compile(r"\w[^=:]*")
_YEAR = re.compile(r"(19|20)\d\d")
_FRACTION_ONLY = re.compile(r"0\d+")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    # One for each column, empty where there is none.
    headings: tuple[str, ...]
    # How many rows stand above the data.
    start: int
    # The columns that have anything in them, and those that have numbers.
    filled: tuple[int, ...]
    numeric: tuple[int, ...]
    # The first rows of the file, with those above the data.
    sample: list[Row]
    # Whether the header was known by a name that was looked for.
    named: bool

    def cells(self, column: int) -> list[str]:
        """The first of a column's cells that are not empty."""
        return [
            c for row in self.sample[self.start :] if row[column:] and (c := row[column].strip())
        ]

    def is_binary(self, column: int) -> bool:
        return any(folded(cell) in TRUTH for cell in self.cells(column))

    def counts_rows(self, column: int, least: int = 3) -> bool:
        cells = self.cells(column)
        counted = [str(count) for count in range(len(cells) + 1)]
        return len(cells) >= least and cells in (counted[:-1], counted[1:])

    def names_rows(self, column: int) -> bool:
        cells = self.cells(column)
        is_distinct = column not in self.numeric and len(set(cells)) == len(cells) > 2
        return is_distinct or self.counts_rows(column)

    def doubts(self, columns: Collection[int]) -> Iterator[str]:
        """Where the line between the header and these columns' data is a guess."""
        title = self.sample[: max(self.start - 1, 0)] if any(self.headings) else []
        # A lone cell just under another may as well be a word among the data.
        is_stacked = title and len(self.headings) == 1 and _WORDS.fullmatch("".join(title[-1]))
        has_numbers = any(is_number(cell) for row in title for cell in row)
        if any(row and all(map(is_number, row)) for row in title):
            yield f"took row {self.start} for the header, and left out the numbers above it"
        elif not self.named and (is_stacked or has_numbers):
            yield (
                f"took row {self.start} ({self.title(min(columns))}) for the header, and left out "
                "what is above it; naming the column with --column confirms that"
            )
        for first, *rest in filter(None, map(self.cells, () if any(self.headings) else columns)):
            if rest and _YEAR.fullmatch(first) and not any(map(_YEAR.fullmatch, rest)):
                yield f"took {first} for data; if it is a heading, say --column {first}"

    @property
    def may_have_pandas_header(self) -> bool:
        return not any(self.headings) and is_numbered_from_zero(self.sample[0])

    def first_row_stands_out(self) -> bool:
        """Whether, in some column, it alone is a whole number or lies far from the rest."""
        for _, *rest in filter(None, map(self.cells, self.numeric)):
            values = [value for cell in rest if (value := number(cell, ".")) is not None]
            if rest and all(re.search(r"\d[.,]\d", cell) for cell in rest):
                return True
            if values[1:] and min(values) > 10 + 2 * (max(values) - min(values)):
                return True
        return False

    def title(self, column: int) -> str:
        return f"`{self.headings[column]}`" if self.headings[column] else str(column + 1)


def rows(content: bytes, delimiter: str) -> Iterator[Row]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    if delimiter == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=False)


def find_layout(content: bytes, names: Collection[str], mark: str | None) -> Layout:
    """`names` are the headings that the caller hopes for; `mark` is the decimal mark, if known."""
    samples = {d: list(islice(rows(content, d), _SAMPLE)) for d in _DELIMITERS + " "}

    def score(delimiter: str) -> tuple[int, int]:
        cells = [cell for row in samples[delimiter] for cell in row]
        return sum(map(is_number, cells)), len(cells)

    delimiter = max(_DELIMITERS, key=score)
    if not score(delimiter)[0] and score(" ")[0] >= len(samples[" "]):
        delimiter = " "
    layout = _layout(samples[delimiter], delimiter, names)
    if delimiter == "," and _one_column(samples[","], layout, mark):
        layout = _layout(samples["\t"], "\t", names)
    if _spaces_part_columns(layout, samples[" "]):
        layout = _layout(samples[" "], " ", names)
    _require_closed_quotes(content, layout)
    return layout


def _spaces_part_columns(layout: Layout, by_spaces: list[Row]) -> bool:
    """Whether `1 170` is two cells. It is one number only under a heading that shows it to be."""
    if len(layout.headings) != 1 or layout.named or layout.delimiter == " ":
        return False
    widths = {len(row) for row in by_spaces[layout.start :] if any(map(is_number, row))}
    if max(widths, default=1) == 1 or not layout.numeric:
        return False
    return len(widths) == 1 or len(layout.headings[0].split()) > 1


def _require_closed_quotes(content: bytes, layout: Layout) -> None:
    """A cell may have several lines, but not lines that are rows of the table themselves."""
    if b'"' not in content:
        return
    # With no number outside the quotes, nothing showed the delimiter.
    delimiters = layout.delimiter if layout.numeric else _DELIMITERS
    for row_number, row in enumerate(rows(content, layout.delimiter), 1):
        if "\n" not in (text := layout.delimiter.join(row)):
            continue
        lines = [re.split(f"[{delimiters}]", line) for line in text.splitlines()]
        swallowed = [
            cells
            for cells in lines
            if len(cells) >= len(row)
            and any(is_number(c) for at, c in enumerate(cells) if at in (layout.numeric or [at]))
        ]
        if len(swallowed) > 1 or (swallowed and len(row) < len(layout.headings)):
            raise InputError(
                f"row {row_number} opens a quotation mark that takes {len(lines)} rows into one "
                "cell; close it or remove it"
            )


def _one_column(sample: list[Row], layout: Layout, mark: str | None) -> bool:
    """Whether the commas are inside numbers: a file of one column has no delimiter to show it."""
    body = [row for row in sample[layout.start :] if not is_blank(row)]
    whole = [row for row in body if is_number(",".join(row))]
    if not any(len(row) > 1 for row in whole) or 2 * len(whole) <= len(body):
        return False
    if any(layout.headings):
        return len(sample[layout.start - 1]) == 1
    return mark == "," or any(_FRACTION_ONLY.fullmatch(c) for row in whole for c in row[1:])


def _layout(sample: list[Row], delimiter: str, names: Collection[str]) -> Layout:
    header = find_header(sample, names)
    headings = [] if header.at is None else [c.strip("\ufeff").strip() for c in sample[header.at]]
    body = sample[header.start :]
    width = len(headings) or max(map(len, body), default=0)
    filled = [at for at in range(width) if any(row[at:] and row[at].strip() for row in body)]
    return Layout(
        delimiter,
        tuple(headings or [""] * width),
        header.start,
        tuple(filled),
        tuple(at for at in filled if any(row[at:] and is_number(row[at]) for row in body)),
        sample,
        header.named,
    )
