"""Rows that sum up those above them. They show themselves by their values, in any language.

An observation may equal the sum or the mean of those above it by chance. So a row is *certain* to
be a summary only with a second sign: its label, its place at the end, or another summary below.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from derivations.models.fitting.table.cells import Row, is_blank
from numerics.arrays import Array

_LABELS_COMPARED = 20
_FOOTER = 5  # a mean among so many last rows is worth a warning
_FINE = 100  # with so many steps of its last digit in the data's range, a rounded match is no luck
_MAX_DECIMALS = 9


@dataclass(frozen=True)
class SummaryRow:
    # Its position among the table's rows of data.
    at: int
    label: str
    statistic: str
    certain: bool


@dataclass(frozen=True)
class _Match:
    # Its position among the complete rows.
    at: int
    statistic: str
    # Whether it agrees in more digits than chance would give.
    precise: bool


def find_summary(
    values: Array, positions: np.ndarray, rows: Iterable[Row], label_columns: Sequence[int]
) -> SummaryRow | None:
    """The first certain summary, or else the first likely one.

    `values` has the numbers of the complete rows, which stand at `positions` among the `rows`.
    """
    matches = {int(positions[match.at]): match for match in _matches(values)}
    if not label_columns:
        last = matches.get(int(positions[-1])) if matches else None
        is_total = last and last.statistic == "sum" and last.at > 2
        return SummaryRow(int(positions[-1]), "", "sum", False) if is_total else None

    likely = None
    above: deque[Row] = deque(maxlen=_LABELS_COMPARED)
    for at, row in zip(range(max(matches, default=-1) + 1), rows, strict=False):
        if match := matches.get(at):
            columns = [[each[c].strip() for each in (*above, row)] for c in label_columns]
            if (certain := _is_certain(match, values, columns)) is not None:
                label = next(filter(None, (column[-1] for column in columns)), "")
                if certain:
                    return SummaryRow(at, label, match.statistic, True)
                likely = likely or SummaryRow(at, label, match.statistic, False)
        if not is_blank(row):
            above.append(row)
    return likely


def _is_certain(match: _Match, values: Array, columns: list[list[str]]) -> bool | None:
    """None if the row is no summary. Each column has the labels above it, and then its own."""
    if any(
        label and _all_numbered(above) and not _all_numbered([label]) for *above, label in columns
    ):
        return True
    new = [(above, label) for *above, label in columns if label not in above]
    if not (new and match.precise):
        return None
    left = len(values) - 1 - match.at
    patterns = [({*map(_pattern, above)}, _pattern(label)) for above, label in new]
    if all(above == {label} for above, label in patterns):  # a, b, c or day 1, day 2, day 3
        return False if not left else None
    breaks_pattern = any(len(above) == 1 and label not in above for above, label in patterns)
    if not left or _is_confirmed(match, values[:, 0]):
        return True
    if match.statistic == "sum":
        return breaks_pattern
    return breaks_pattern if left < _FOOTER else None


def _all_numbered(labels: list[str]) -> bool:
    return all(re.search(r"\d", label) for label in labels)


def _pattern(label: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]", "a", label))


@np.errstate(all="ignore")
def _matches(values: Array) -> Iterator[_Match]:
    """The rows whose every number is the sum or the mean of those above it."""
    if len(values) < 3:
        return
    every, telling, precise, summed = [], [], [], []
    for column in values.T:
        value, count = column[2:], np.arange(2, len(column))
        total = column.cumsum()[1:-1]
        spread = (np.maximum.accumulate(column) - np.minimum.accumulate(column))[1:-1]
        step = _step(column[: np.clip(len(column) // 2, 2, 200)].tolist())
        noise = 1e-12 * np.abs(column).cumsum()[1:-1]
        # The total of rounded numbers may differ from their rounded total.
        is_sum = np.abs(value - total) <= noise + (step < 1) * step * np.sqrt(count) / 2
        gap = np.abs(value - total / count)
        is_mean = gap <= noise / count + step / 2
        is_finer = np.zeros_like(is_mean)
        for at in np.flatnonzero(is_mean & (np.abs(value / step - np.round(value / step)) > 1e-6)):
            is_mean[at] = is_finer[at] = gap[at] <= 0.501 * _step([value[at]])
        is_plain_sum = is_sum & ((column != 0).cumsum()[1:-1] > 1)
        every.append(is_sum | is_mean)
        telling.append(is_plain_sum | is_mean & (spread > 0))
        precise.append(is_plain_sum | (gap <= noise / count) | is_finer | (spread > _FINE * step))
        summed.append(is_plain_sum)
    is_precise = np.any(np.array(telling) & precise, axis=0)
    is_summed = np.any(summed, axis=0)
    for at in np.flatnonzero(np.all(every, axis=0) & np.any(telling, axis=0)):
        yield _Match(int(at) + 2, "sum" if is_summed[at] else "mean", bool(is_precise[at]))


def _step(numbers: Sequence[float]) -> float:
    """The value of the last digit that these numbers use."""
    exact = (d for d in range(_MAX_DECIMALS) if all(round(float(x), d) == x for x in numbers))
    return 10.0 ** -next(exact, _MAX_DECIMALS)


def _is_confirmed(match: _Match, column: Array) -> bool:
    """Whether a later row is a second subtotal, or another statistic of the same rows."""
    above, below = column[: match.at], column[match.at + 1 :]
    if match.statistic == "sum":
        since = below.cumsum()[:-1]
        is_total = np.isclose(below[1:], since + column[match.at], rtol=1e-9, atol=0)
        is_subtotal = np.isclose(below[2:], since[1:], rtol=1e-9, atol=0)
        if is_total[1:].any() or is_subtotal.any():
            return True
    others = [above.std(), above.std(ddof=1), above.var(ddof=1), above.mean()]
    return any(
        value % 1 and abs(value - other) <= 0.501 * _step([value]) < abs(value) / _FINE * 5
        for value in below[:_FOOTER]
        for other in others
    )
