"""Which of a table's first rows is its header, and where its data begin."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from derivations.models.fitting.table.cells import (
    TRUTH,
    Row,
    folded,
    is_blank,
    is_no_heading,
    is_number,
    is_value,
    plain,
    resembles_number,
)

_MAX_PREAMBLE = 20


@dataclass(frozen=True)
class Header:
    # Its position, or None if the table has no header.
    at: int | None
    # How many rows stand above the data.
    start: int
    # Whether it was known by a name that was looked for.
    named: bool


def find_header(sample: list[Row], names: Collection[str]) -> Header:
    """The row with one of the `names`, or else the text just above the numbers."""
    if _has_pandas_index(sample):
        return Header(0, 1, True)
    used = [row for row in sample if not is_blank(row)]
    later = used[len(used) // 2 :]
    width = max(map(len, later), default=0)
    columns = [[row[at] for row in later if row[at:] and row[at].strip()] for at in range(width)]
    numeric = [at for at, c in enumerate(columns) if c and 2 * sum(map(is_value, c)) >= len(c)]

    def holds_data(row: Row) -> bool:
        cells = [row[at] for at in numeric if row[at:] and row[at].strip()]
        return bool(cells) and 2 * sum(map(is_no_heading, cells)) >= len(cells)

    top = _end_of_preamble(sample)
    first = next((at for at in range(top, len(sample)) if holds_data(sample[at])), None)
    # A number is a column's position, unless there are not so many columns.
    wanted = {plain(name) for name in names if not (name.isdecimal() and 0 < int(name) <= width)}
    named = [at for at, row in enumerate(sample) if wanted & set(map(plain, row))]
    named = [at for at in named if first is None or not _may_be_stray(sample, at, first, wanted)]
    if named:
        header: int | None = max((at for at in named if at <= (first or 0)), default=named[0])
    elif first is not None:
        header = _header_above(sample, first)
    else:  # nothing but text: the first row is a header unless it is repeated below
        is_header = used and used[0] not in used[1:] and folded("".join(used[0])) not in TRUTH
        header = sample.index(used[0]) if is_header else None

    return Header(header, (first or 0) if header is None else header + 1, bool(named))


def is_numbered_from_zero(cells: Row) -> bool:
    """pandas heads the columns of a bare array 0, 1, 2, ..."""
    return bool(cells) and [cell.strip() for cell in cells] == [*map(str, range(len(cells)))]


def _has_pandas_index(sample: list[Row]) -> bool:
    """Whether the first row is `,0,1`, above rows that each begin with a name or a number."""
    top, *body = [row for row in sample if row] or [[]]
    is_header = top[:1] == [""] and is_numbered_from_zero(top[1:]) and top is sample[0]
    return is_header and all(row[0].strip() for row in body if not is_blank(row))


def _is_all_words(row: Row) -> bool:
    return len(row) > 1 and all(cell.strip() and not is_no_heading(cell) for cell in row)


def _may_be_stray(sample: list[Row], at: int, first: int, wanted: set[str]) -> bool:
    """Whether a row below the first numbers is data that happens to hold a name, such as `x`."""
    matched = wanted & set(map(plain, sample[at]))
    if at <= first or any(len(name) > 1 and not name.isdecimal() for name in matched):
        return False
    is_set_apart = is_blank(sample[at - 1]) or len(sample[at]) > len(sample[first])
    follows_title = at == first + 1 and _header_above(sample, first) is None
    return not (is_set_apart or follows_title)


def _end_of_preamble(sample: list[Row]) -> int:
    """Past lines such as `Year,2024`, if a blank row parts them from a full row of headings."""
    for at in range(2, min(len(sample) - 1, _MAX_PREAMBLE)):
        row, below = sample[at], sample[at + 1]
        if _is_all_words(row) and is_blank(sample[at - 1]) and any(map(is_number, below)):
            above = [each for each in sample[:at] if not is_blank(each)]
            are_remarks = all(is_blank(each[2:]) and not is_value(each[0]) for each in above)
            return at if are_remarks and not any(map(_is_all_words, above[:1])) else 0
    return 0


def _header_above(sample: list[Row], first: int) -> int | None:
    """The nearest row of text above the data, unless it is too short to be more than a title."""
    above = [at for at in range(first) if not is_blank(sample[at])]
    if not above:
        return None
    while above[-2:-1] == [above[-1] - 1]:
        upper, lower = sample[above[-2]], sample[above[-1]]
        is_under_header = _is_all_words(upper) and len(upper) == len(lower)
        if not (is_under_header or all(map(resembles_number, lower))):
            break
        above.pop()  # a faulty first row, which is to be reported rather than skipped
    data = sample[first]
    is_title = len(sample[above[-1]]) == 1 < len(data) and not is_number(",".join(data))
    return None if is_title else above[-1]
