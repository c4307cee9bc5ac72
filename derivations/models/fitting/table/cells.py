"""Cells as spreadsheets write them: decimal points or commas, digits in groups, stray spaces."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

Row = list[str]

MARKS = {"point": ".", "comma": ","}
# What R writes for a cell with no value.
NOT_AVAILABLE = "NA"
TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

_MISSING = {"nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "infinity", "-", "?"}
_MISTYPED = re.compile(r"[-+<>~]?\d+[.,]\d\S*|#[A-Z/0]+[!?]")
_NUMBER_LIKE = re.compile(r"\W*\d|.*\d[.,]\d")
_TIDY = str.maketrans("−－＋．，\u00a0\u202f\u2009’", "--+.,   '")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_DIGITS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def number(cell: str, mark: str) -> float | None:
    """The cell's value with this decimal mark, or None if it is no number that way."""
    cell = cell.translate(_TIDY).strip()
    return float(cell.translate(_DIGITS[mark])) if _NUMBER[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or stands for a missing one."""
    return is_number(cell) or cell.strip().casefold() in _MISSING


def is_no_heading(cell: str) -> bool:
    """A value, or a mistyped one, which must not pass for a header and so be lost."""
    return is_value(cell) or bool(_MISTYPED.fullmatch(cell.strip()))


def resembles_number(cell: str) -> bool:
    """Such as `12 cm` or `about 3.5`, which may be a heading but is more likely a slip."""
    return bool(_NUMBER_LIKE.match(cell))


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def plain(heading: str) -> str:
    """A heading without what people vary: case, spaces and underscores."""
    return re.sub(r"[\s_\u200b\ufeff]+", "", heading).casefold()


def folded(cell: str) -> str:
    """A label without what people vary unawares: case, spacing, and the coding of accents."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""
    for cell in cells:
        readings = [mark for mark in ".," if number(cell, mark) is not None]
        if len(readings) == 1:
            return readings[0]
    return None
