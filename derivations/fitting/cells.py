"""Numbers as spreadsheets write them: with a decimal point or comma, and digits in groups."""

from __future__ import annotations

import re
from collections.abc import Iterable

MARKS = {"point": ".", "comma": ","}

_MISSING = {"nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "infinity", "-", "?"}
_MISTYPED = re.compile(r"[-+<>~]?\d+[.,]\d\S*|#[A-Z/0]+[!?]")
_TIDY = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})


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


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""
    for cell in cells:
        readings = [mark for mark in ".," if number(cell, mark) is not None]
        if len(readings) == 1:
            return readings[0]
    return None
