"""Probabilities that a table gives, in Markdown's cells or in those of a `tabular`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.library.variables import density, variable_name
from derivations.checking.language.cues import FORMULA
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.terms.trees import NAMES_OF_VALUES, names

_NUMBER = re.compile(r"(\d*\.?\d+)(?:/(\d+))?")
_RULES = re.compile(r"\\(?:hline|toprule|midrule|bottomrule)\b|\\begin\{tabular\}\{[^}]*\}")

# The terms of a cell: one, or the two sides of an equation. None if it holds anything else.
Cell = tuple[Node, ...] | None


@dataclass(frozen=True)
class Table:
    chain: Chain
    probabilities: dict[Node, Node]
    # For each variable whose probabilities sum to one, the values that it takes.
    values: dict[str, tuple[Node, ...]]


def tables_of(chains: Sequence[Chain]) -> Iterator[Table]:
    for _, run in groupby(
        chains, key=lambda chain: (chain.item.displays_before, chain.item.section)
    ):
        inline = [chain for chain in run if not (chain.item.is_display or chain.item.is_directive)]
        formulas = [list(own) for _, own in groupby(inline, key=lambda chain: chain.item.order)]
        if any(re.search("[|&]", formula[0].item.before) for formula in formulas):
            for chain, grid in _grids(formulas):
                table = Table(chain, {}, {})
                for rows in (grid, [list(column) for column in zip(*grid, strict=True)]):
                    _read(rows, table)
                if table.probabilities:
                    yield table


def _grids(formulas: list[list[Chain]]) -> Iterator[tuple[Chain, list[list[Cell]]]]:
    pieces = [formula[0].item.before for formula in formulas] + [formulas[-1][0].item.after]
    text = _RULES.sub("", FORMULA.join(piece.replace(FORMULA, "") for piece in pieces))
    pending = iter(formulas)
    lines = [
        (line, [next(pending) for _ in range(line.count(FORMULA))])
        for line in re.split(r"\\\\[ \t]*\n?|\n", text)
    ]
    for is_table, block in groupby(lines, key=lambda line: bool(re.search("[|&]", line[0]))):
        rows = [row for row in block if re.search(rf"[\w{FORMULA}]", row[0])] if is_table else []
        grid = [_cells(*row) for row in rows]
        chains = [formula[0] for _, found in rows for formula in found]
        if chains and len(grid) > 1 and len(set(map(len, grid))) == 1:
            yield chains[0], grid


def _cells(line: str, formulas: list[list[Chain]]) -> list[Cell]:
    pending = iter(formulas)
    found: list[Cell] = []
    for text in re.split("[|&]", line.strip().removeprefix("|").removesuffix("|")):
        inside = [next(pending) for _ in range(text.count(FORMULA))]
        if text.strip() == FORMULA and len(inside[0]) == 1:
            (chain,) = inside[0]
            terms = tuple(row.term for row in chain.rows if row.term)
            is_plain = [token.text for token in chain.relations] in ([], ["="])
            found.append(terms if is_plain and len(terms) == len(chain.rows) else None)
        elif number := _NUMBER.fullmatch(text.strip()):
            above, *below = (Node("number", own) for own in number.groups() if own)
            found.append((spanning("quotient", "", above, *below) if below else above,))
        else:
            found.append(None)
    return found


def _read(rows: list[list[Cell]], table: Table) -> None:
    """The first row sets a letter to one value in each column."""
    (corner, *headings), *body = rows
    settings = [_setting(corner, heading) for heading in headings]
    if not settings or not all(settings) or len(set(settings)) < len(settings):
        return
    joint: dict[Node, Node] = {}
    for label, *cells in body:
        numbers = [cell[0] for cell in cells if cell and len(cell) == 1 and not names(cell[0])]
        if not label or len(numbers) < len(cells):
            continue
        if len(label) == 1 and label[0].kind == "density":
            taken = [_at(label[0], *setting) for setting in settings if setting]
            if label[0] not in taken:
                table.probabilities.update(zip(taken, numbers, strict=True))
                if len(label[0][0].children) == 1 and not label[0][1].children and _is_one(numbers):
                    table.values[taken[0][0][0].text] = tuple(own[0][0][0] for own in taken)
        elif row := _setting(None, label):
            events = [density("p", [_event(*row), _event(*own)]) for own in settings if own]
            joint.update(zip(events, numbers, strict=True))
    # A table of two variables gives their joint law only if all its cells sum to one.
    if len(joint) > len(settings) and _is_one(list(joint.values())):
        table.probabilities.update(joint)
        for at in (0, 1):
            drawn = [event[0][at] for event in joint]
            table.values[drawn[0].text] = tuple(dict.fromkeys(own[0] for own in drawn))


def _setting(corner: Cell, heading: Cell) -> tuple[Node, Node] | None:
    """`M = 1`, or `1` beside a corner that holds `M`."""
    terms = heading if heading and len(heading) == 2 else (*(corner or ()), *(heading or ()))
    is_set = len(terms) == 2 and terms[0].kind in NAMES_OF_VALUES and not names(terms[1])
    return (terms[0], terms[1]) if is_set else None


def _event(letter: Node, value: Node) -> Node:
    return spanning("variable", variable_name(letter), value)


def _at(term: Node, letter: Node, value: Node) -> Node:
    def settled(drawn: Node) -> Node:
        if variable_name(drawn[0]) != variable_name(letter) or drawn[0].kind != letter.kind:
            return drawn
        is_itself = drawn.text in (letter.text, variable_name(letter))
        return _event(letter, value) if is_itself else spanning("variable", drawn.text, value)

    return density(term.text, *(map(settled, part.children) for part in term.children))


def _is_one(numbers: list[Node]) -> bool:
    values = [exact(number) for number in numbers]
    return None not in values and sum(filter(None, values)) == 1


def exact(term: Node) -> Fraction | None:
    if term.kind == "number":
        return Fraction(term.text) if len(term.text) < 20 else None
    if term.kind == "sum":
        parts = [(exact(own[0]), -1 if own.text == "-" else 1) for own in term.children]
        values = [value * sign for value, sign in parts if value is not None]
        return sum(values, Fraction()) if len(values) == len(parts) else None
    above, below = map(exact, term.children) if term.kind == "quotient" else (None, None)
    return above / below if above is not None and below else None
