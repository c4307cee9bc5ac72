"""Which columns of a table hold which of a model's variables."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from derivations.errors import InputError
from derivations.models.fitting.table.cells import plain
from derivations.models.fitting.table.layout import Layout


@dataclass(frozen=True)
class Wanted:
    """A variable to read. It takes `several` columns if it is a vector or a matrix."""

    name: str
    several: bool = False
    # Whether its values are categories, which may be given as text.
    labels: bool = False
    # Whether it is 0 or 1, which may be given as TRUE and FALSE, or yes and no.
    binary: bool = False
    # Variables that name the same categories here number their labels together.
    categories: str | None = None
    # Whether it is on the left of a `~`.
    drawn: bool = False
    # Whether other variables are drawn given it, so that it may be meant as an unknown.
    may_be_unknown: bool = False


def requested(wanted: Sequence[Wanted], options: Sequence[str]) -> dict[str, list[str]]:
    """Read `--column` options: `HEADING` for the first variable, or `VARIABLE=HEADING,...`."""
    by_name = {variable.name: variable for variable in wanted}
    found: dict[str, list[str]] = {}
    for option in options:
        name, equals, headings = option.partition("=")
        if not equals or name.strip() not in by_name:
            name, headings = wanted[0].name, option
        variable = by_name[name.strip()]
        found.setdefault(variable.name, []).extend(
            headings.split(",") if variable.several else [headings]
        )
        if not variable.several and len(found[variable.name]) > 1:
            others = "".join(
                f"; --column {each.name}=NAME gives {each.name}" for each in wanted[1:]
            )
            raise InputError(f"{variable.name} is one number a row, so it takes one column{others}")
    return found


def choose(
    layout: Layout, wanted: Sequence[Wanted], asked: dict[str, list[str]]
) -> tuple[dict[str, list[int]], list[str]]:
    """The columns asked for, else those with a variable's name, else the only ones left.

    With them comes a warning if one of several variables got its columns by elimination.
    """
    chosen = {name: [_find(layout, each) for each in headings] for name, headings in asked.items()}
    for variable in wanted:
        if variable.name not in chosen and (columns := _named_after(layout, variable)):
            chosen[variable.name] = columns
    missing = [variable for variable in wanted if variable.name not in chosen]
    if not missing:
        return chosen, []

    variable = missing[0]
    taken = {column for columns in chosen.values() for column in columns}
    # A column without a heading, among some with one, is the row numbers that pandas and R write.
    free = [
        column
        for column, heading in enumerate(layout.headings)
        if column not in taken and (heading or not any(layout.headings))
    ]
    # A column of text cannot hold numbers; an empty one might have been meant to.
    text = set(layout.filled) - set(layout.numeric)
    if variable.labels or variable.binary:
        text = set() if variable.labels else {at for at in text if not layout.is_binary(at)}
    left = [at for at in free if at not in text and (at in layout.filled or layout.headings[at])]
    left = left or free
    # A vector takes all that are left, unless one of them may be no more than the rows' names.
    takes_all = variable.several and left and not any(map(layout.names_rows, left))
    option = "NAME" if len(wanted) == 1 else f"{variable.name}=NAME"
    option = f"--column {option}{',NAME,...' * variable.several}"
    numbering = ""
    if len(missing) == 1 and len(left) == 1 and _only_numbers_rows(layout, left[0], wanted):
        numbering = f"Column {layout.title(left[0])} only numbers the rows. "
    elif len(missing) == 1 and (len(left) == 1 or takes_all):
        doubt = (
            f"took {', '.join(map(layout.title, left))} for {variable.name}, as no other column "
            f"was left; {option} confirms that{_if_unknown(variable, wanted)}"
        )
        return {**chosen, variable.name: left}, [doubt] * (len(wanted) > 1)
    hint = ""
    if layout.delimiter == "," and layout.headings == ("", "") and len(wanted) == 1:
        hint = ", or say --decimal comma if each row is one number"
    if layout.delimiter == " " and len(wanted) == 1:
        hint = f", or head the column `{variable.name}` if its spaces only group digits"
    raise InputError(
        f"which column holds {variable.name}? {_listing(layout)} {numbering}"
        f"Choose with {option}{hint}{_if_unknown(variable, wanted)}"
    )


def _only_numbers_rows(layout: Layout, column: int, wanted: Sequence[Wanted]) -> bool:
    if len(wanted) > 1:
        return layout.counts_rows(column, least=2)
    return column == 0 and len(layout.filled) > 1 and layout.counts_rows(column)


def _if_unknown(variable: Wanted, wanted: Sequence[Wanted]) -> str:
    if not variable.may_be_unknown:
        return ""
    others = ", ".join(each.name for each in wanted if each.drawn and not each.may_be_unknown)
    return f". If {variable.name} is unknown, add the line `observed {others}` to the model"


def _matches(layout: Layout, name: str) -> list[int]:
    headings = list(enumerate(layout.headings))
    found = [at for at, heading in headings if heading == name.strip()]
    found = found or [at for at, heading in headings if plain(heading) == plain(name)]
    if len(found) > 1:
        numbers = " and ".join(str(at + 1) for at in found)
        raise InputError(
            f"columns {numbers} are each called `{name}`. Choose by number, as in "
            f"--column {found[0] + 1}"
        )
    return found


def _find(layout: Layout, name: str) -> int:
    if found := _matches(layout, name):
        return found[0]
    if name.strip().isdecimal() and 1 <= int(name) <= len(layout.headings):
        return int(name) - 1
    raise InputError(f"there is no column `{name}`. {_listing(layout)}")


def _named_after(layout: Layout, variable: Wanted) -> list[int]:
    """`x`, or for a vector `x1`, `x_2`, `x[3]`, `x.4`, in the order of their numbers."""
    if variable.several:
        pattern = re.compile(rf"{re.escape(plain(variable.name))}[.\[]?(\d+)\]?")
        matches = [pattern.fullmatch(plain(heading)) for heading in layout.headings]
        if numbered := sorted((int(match[1]), at) for at, match in enumerate(matches) if match):
            return [at for _, at in numbered]
    return _matches(layout, variable.name)


def _listing(layout: Layout) -> str:
    titles = [layout.title(column) for column in range(len(layout.headings))]
    shown = ", ".join(titles[:40]) + (f" and {len(titles) - 40} more" if titles[40:] else "")
    return f"The columns are {shown}." if titles[1:] else f"The only column is {shown}."
