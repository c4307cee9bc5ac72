"""Where the data are in a table's text: its delimiter, its header and its first row."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from derivations.fitting.cells import is_no_heading, is_number, is_value

Row = list[str]

_SAMPLE = 200
_DELIMITERS = "\t;|,"  # on a tie the comma loses, since it may be a decimal mark
_FRACTION_ONLY = re.compile(r"0\d+")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    # One for each column, empty where there is none.
    headings: tuple[str, ...]
    # How many rows stand above the data.
    start: int
    # The columns that have anything in them, and those that have mostly numbers.
    filled: tuple[int, ...]
    numeric: tuple[int, ...]

    def title(self, column: int) -> str:
        return f"`{self.headings[column]}`" if self.headings[column] else str(column + 1)


def rows(content: bytes, delimiter: str) -> Iterator[Row]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    if delimiter == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=False)


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def plain(heading: str) -> str:
    """A heading without what people vary: case, spaces and underscores."""
    return re.sub(r"[\s_\u200b\ufeff]+", "", heading).casefold()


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
        return _layout(samples["\t"], "\t", names)
    return layout


def _one_column(sample: list[Row], layout: Layout, mark: str | None) -> bool:
    """Whether the commas are inside numbers: a file of one column has no delimiter to show it."""
    body = [row for row in sample[layout.start :] if not is_blank(row)]
    whole = [row for row in body if is_number(",".join(row))]
    if not any(len(row) > 1 for row in whole) or 2 * len(whole) <= len(body):
        return False
    if any(layout.headings):
        return len(sample[_header_above(sample, layout.start) or 0]) == 1
    return mark == "," or any(_FRACTION_ONLY.fullmatch(c) for row in whole for c in row[1:])


def _layout(sample: list[Row], delimiter: str, names: Collection[str]) -> Layout:
    used = [row for row in sample if not is_blank(row)]
    later = used[len(used) // 2 :]
    width = max(map(len, later), default=0)
    columns = [[row[at] for row in later if row[at:] and row[at].strip()] for at in range(width)]
    numeric = [at for at, c in enumerate(columns) if c and 2 * sum(map(is_value, c)) >= len(c)]

    def holds_data(row: Row) -> bool:
        cells = [row[at] for at in numeric if row[at:] and row[at].strip()]
        return bool(cells) and 2 * sum(map(is_no_heading, cells)) >= len(cells)

    first = next((at for at, row in enumerate(sample) if holds_data(row)), None)
    wanted = set(map(plain, names))
    named = [at for at, row in enumerate(sample) if wanted & set(map(plain, row))]
    if named:
        header: int | None = max((at for at in named if at <= (first or 0)), default=named[0])
    elif first is not None:
        header = _header_above(sample, first)
    else:  # nothing but text: the first row is a header unless it is repeated below
        header = sample.index(used[0]) if used and used[0] not in used[1:] else None

    start = (first or 0) if header is None else header + 1
    headings = [] if header is None else [cell.strip("\ufeff").strip() for cell in sample[header]]
    body = sample[start:]
    width = len(headings) or max(map(len, body), default=0)
    filled = [at for at in range(width) if any(row[at:] and row[at].strip() for row in body)]
    return Layout(
        delimiter,
        tuple(headings or [""] * width),
        start,
        tuple(filled),
        tuple(at for at in filled if any(row[at:] and is_value(row[at]) for row in body)),
    )


def _header_above(sample: list[Row], first: int) -> int | None:
    """The nearest row of text above the data, unless it is too short to be more than a title."""
    above = [at for at in range(first) if not is_blank(sample[at])]
    if not above:
        return None
    data = sample[first]
    is_title = len(sample[above[-1]]) == 1 < len(data) and not is_number(",".join(data))
    return None if is_title else above[-1]
