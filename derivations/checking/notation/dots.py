"""Lists, sums and products that are written with dots."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, unbraced
from derivations.checking.notation.syntax import items_of, parts_of, run_of, scripts_of
from derivations.checking.terms.trees import (
    ELLIPSIS,
    INFINITY,
    ONE,
    ZERO,
    added,
    call,
    kinds,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_MAX_PERIOD = 4
_ONES = Node("ones")


def span(before: Sequence[Node], last: Node) -> Node:
    """`a₁, a₂, …, aₙ`: the terms differ only in a number that counts in steps of one."""
    index, ends = _fresh_index(last), list[tuple[Node, Node]]()
    body = _general(before[-1], last, index, ends)
    places = [_place(index, ends[0], pair) for pair in ends]
    if not ends or None in places or ends[0][0].kind in ("variable", "variables"):
        raise LatexError("the dots were not understood", last.start)
    start, stop = ends[0]
    body = _with_variables_named(_filled(body, index, filter(None, places)))
    earlier = list[tuple[Node, Node]]()
    _general(before[0], before[-1], index, earlier)
    steps = [_gap(second, first) for first, second in earlier]
    if len(steps) == len(ends):
        steps = [
            -step if step and _gap(end, start) is None else step
            for step, (end, _) in zip(steps, ends, strict=True)
        ]
    if set(steps) == {-1}:
        start, stop = stop, start
    elif set(steps) != {1}:
        # Plain numbers that do not count up are data, as in 59 + 59 + … + 63.
        is_data = len(before) > 1 and not any(map(names, (*before, last)))
        if (len(earlier) == len(ends) or is_data) and None not in steps:
            raise LatexError("dots that skip numbers were not understood", last.start)
        start, stop = _ascending(start, stop, last)
    return Node("span", "", (body, index, start, stop), before[-1].start, last.end)


def _place(index: Node, ends: tuple[Node, Node], own: tuple[Node, Node]) -> Node | None:
    """A number that keeps its distance from the index, or counts down as that counts up."""
    gap = _gap(own[0], ends[0])
    if gap is not None:
        return _shifted(index, gap) if gap == _gap(own[1], ends[1]) else None
    first, last = (_total(*pair) for pair in zip(own, ends, strict=True))
    if first is None or first != last or not first[0]:
        return None
    return added(("+", _shifted(symbol(first[0]), first[1])), ("-", index))


def _total(term: Node, other: Node) -> tuple[str, int] | None:
    one, two = _linear(term), _linear(other)
    return (one[0] + two[0], one[1] + two[1]) if one and two and not (one[0] and two[0]) else None


def _with_variables_named(term: Node) -> Node:
    """The variable of a density is named as it is under `∏ᵢ p(xᵢ)`."""
    if "variable" not in kinds(term):
        return term
    if term.kind == "variable" and term.text.endswith("_") and (place := _linear(term[0][0])):
        index = f"+i{place[1]:+}" if place[1] else "i"
        return term.become("variable", f"{term.text}{{{index}}}", term[0])
    return rebuilt(term, map(_with_variables_named, term.children))


def _is_numbered(variable: Node) -> bool:
    """Whether a density's variable and its value are one member of their sequences."""
    if variable.kind != "variable" or variable[0].kind != "element" or variable[0].children[1:]:
        return False
    place, label = _linear(variable[0][0]), variable.text.partition("_")[2]
    return place is not None and (label == "{i}" or str(place[0] or place[1]) in label)


def _fresh_index(term: Node) -> Node:
    """The term may hold dots of its own."""
    name = r"\iota"
    while any(node.text == name for node in term.walk()):
        name += "'"
    return symbol(name)


def _ascending(start: Node, stop: Node, last: Node) -> tuple[Node, Node]:
    """With one term on each side, a number is the lower end, and so is a letter beside `n`."""
    if names(start) and not names(stop):
        return stop, start
    is_count = start.kind == "sum" and "quotient" not in kinds(start) | kinds(stop)
    if names(start) and (names(start) == names(stop) or not is_count):
        raise LatexError("the dots were not understood", last.start)
    return start, stop


def _general(first: Node, other: Node, index: Node, ends: list[tuple[Node, Node]]) -> Node:
    """What two terms have in common, with the index where they differ."""
    if first == other:
        return first
    if other.kind == "power" and first in (ONE, other[0]):
        first = other.become("power", "", other[0], ZERO if first == ONE else ONE)
    if _is_numbered(first) and _is_numbered(other):
        first, other = (
            own.become("variable", own.text.partition("_")[0] + "_", own[0])
            for own in (first, other)
        )
    is_alike = (first.kind, first.text, len(first.children)) == (
        other.kind,
        other.text,
        len(other.children),
    )
    if is_alike and not (_linear(first) and _linear(other)):
        pairs = zip(first.children, other.children, strict=True)
        return rebuilt(first, [_general(*pair, index, ends) for pair in pairs])
    ends.append((first, other))
    return index


def _linear(term: Node) -> tuple[str, int] | None:
    """A whole number, or a letter plus one."""
    if term.kind == "number":
        return ("", int(term.text)) if term.text.isdecimal() and len(term.text) < 9 else None
    if term.kind == "symbol":
        return term.text, 0
    if term.kind != "sum" or len(term.children) != 2 or term[0].text != "+":
        return None
    base, shift = _linear(term[0][0]), _linear(term[1][0])
    if not base or not shift or shift[0]:
        return None
    return base[0], base[1] + (shift[1] if term[1].text == "+" else -shift[1])


def _gap(term: Node, other: Node) -> int | None:
    if term == other:
        return 0
    one, two = _linear(term), _linear(other)
    return one[1] - two[1] if one and two and one[0] == two[0] else None


def _shifted(index: Node, shift: int | None) -> Node:
    size = Node("number", str(abs(shift or 0)))
    return added(("+", index), ("+" if shift > 0 else "-", size)) if shift else index


def _filled(body: Node, index: Node, places: Iterator[Node]) -> Node:
    """With each occurrence of the index replaced in turn."""
    if body == index:
        return next(places)
    return rebuilt(body, [_filled(child, index, places) for child in body.children])


def dotted(operator: str, before: Sequence[Node], last: Node) -> Node:
    """`a₁ + … + aₙ`, from the last term before the dots on."""
    run = span(before, last)
    return run.become("ranged", operator, *run.children)


def _extended(run: Node, earlier: Node) -> Node | None:
    """A run that starts one place sooner, if the term before it fits."""
    body, index, first, last = run.children
    if first.kind != "number" or not (start := _linear(first)) or start[1] == 0:
        return None
    first = Node("number", str(start[1] - 1))
    differences = list[tuple[Node, Node]]()
    _general(earlier, substituted(body, {index.text: first}), index, differences)
    if differences:
        return None
    return Node(run.kind, run.text, (body, index, first, last), earlier.start, run.end)


def apart(terms: Sequence[Node]) -> list[Node]:
    """`a₁ + ⋯ aₙ` has lost a sign beside its dots."""
    found: list[Node] = []
    for term in terms:
        first, *rest = items_of(term[0])
        pieces = [first, run_of(rest)] if found and rest and first.text == r"\dots" else [term[0]]
        found += (term.become("term", term.text, piece) for piece in pieces)
    return found


def in_sum(resolver: Resolver, terms: list[Node]) -> list[Node]:
    """With each `a₁ + … + aₙ` as one term. What repeats may be several terms."""
    at = next((at for at, term in enumerate(terms) if term[0] == ELLIPSIS), None)
    if at is None:
        return terms
    before, after = terms[:at], terms[at + 1 :]
    if before and not after:
        series = _series(before[-2:]) if terms[at].text == before[-1].text else None
        if series and resolver.prefers("the dots carry on the pattern for ever"):
            return [*before[:-2], spanning("term", before[-1].text, series)]
        return terms
    counts = resolver.context.free & {"n", "N"}
    is_repeated = before and len({*before, *after}) == 1 == len(counts)
    if is_repeated and resolver.prefers(f"the dots stand for {min(counts)} terms"):
        copies = multiplied([symbol(min(counts)), after[0][0]])
        return [after[0].become("term", after[0].text, copies)]
    for period in range(1, min(len(before), len(after), _MAX_PERIOD) + 1):
        signs = [term.text for term in before[-period:]]
        if signs != [term.text for term in after[:period]] or signs[0] != terms[at].text:
            continue
        with suppress(LatexError):
            if period == 1:
                known = [term[0] for term in before[-2:] if term.text == signs[0]]
                whole = spanning("term", signs[0], dotted("sum", known, after[0][0]))
            else:
                first, last = (
                    spanning("sum", "", *part) for part in (before[-period:], after[:period])
                )
                whole = spanning("term", "+", dotted("sum", [first], last))
            kept = before[:-period]
            while period == 1 and kept and kept[-1].text == whole.text:
                if not (longer := _extended(whole[0], kept[-1][0])):
                    break
                whole, kept = spanning("term", whole.text, longer), kept[:-1]
            return in_sum(resolver, [*kept, whole, *after[period:]])
    raise LatexError("the dots were not understood", terms[at].start)


def in_product(before: Sequence[Node], after: Sequence[Node]) -> list[Node]:
    """The factors on both sides of dots, with `a₁ ⋯ aₙ` as one."""
    for period in range(1, min(len(before), len(after), _MAX_PERIOD) + 1):
        known = before[-2:] if period == 1 else [multiplied(before[-period:])]
        with suppress(LatexError):
            whole, kept = dotted("prod", known, multiplied(after[:period])), before[:-period]
            while kept and (longer := _extended(whole, multiplied(kept[-period:]))):
                whole, kept = longer, kept[:-period]
            return [*kept, whole, *after[period:]]
    raise LatexError("the dots were not understood", after[0].start)


def _series(terms: Sequence[Node]) -> Node | None:
    """The series that starts with two terms which differ only in numbers, each by one."""
    if len(terms) < 2 or terms[0].text != terms[1].text:
        return None
    index, ends = _fresh_index(terms[0]), list[tuple[Node, Node]]()
    body = _general(terms[0][0], terms[1][0], index, ends)
    steps = [_gap(second, first) for first, second in ends]
    is_unnamed = any(node.kind == "variable" and node.text.endswith("_") for node in body.walk())
    if not ends or is_unnamed or not set(steps) <= {1, -1}:
        return None
    places = (
        added(("+", first), ("+" if step == 1 else "-", index))
        for (first, _), step in zip(ends, steps, strict=True)
    )
    return spanning("ranged", "sum", _filled(body, index, places), index, ZERO, INFINITY)


def whole_span(terms: Sequence[Node], last: Node) -> Node:
    """The list `a₁, a₂, …, aₙ`, from its first term on."""
    run = span(terms[:1], last)
    for at, term in enumerate(terms):
        place = Node("number", str(int(run[2].text) + at)) if run[2].text.isdecimal() else None
        if at and (place is None or substituted(run[0], {run[1].text: place}) != term):
            raise LatexError("the dots were not understood", last.start)
    return run


def collection(resolver: Resolver, node: Node) -> list[Node]:
    """`{xₙ, yₙ}` with the range `n = 1` to `N`, as the lists x₁, …, x_N and y₁, …, y_N."""
    lower, upper = scripts_of(node)
    if (
        upper == EMPTY
        or node[0].text != r"\{"
        or [own.text for own in lower.children[1::2]] != ["="]
    ):
        return []
    index = resolver.variable(lower[0])
    with resolver.binding(index):
        members = [resolver.term(own) for own in parts_of(node[0][0])[::2]]
    ends = ({index.text: resolver.term(end)} for end in (lower[2], upper))
    first, last = ([substituted(own, values) for own in members] for values in ends)
    return [whole_span([one], other) for one, other in zip(first, last, strict=True)]


def column(entries: Sequence[Node]) -> Node:
    return matrix([[ELLIPSIS if entry.text == r"\dots" else entry] for entry in entries])


def matrix(rows: Sequence[Sequence[Node]]) -> Node:
    """From cells, with dots before the last column, before the last row, or down the diagonal."""
    if not any(ELLIPSIS in row for row in rows):
        return _of_rows(rows)
    others = (cell for down, row in enumerate(rows) for at, cell in enumerate(row) if at != down)
    is_square = len(rows) == len(rows[-1]) > 2 and all(len(row) > at for at, row in enumerate(rows))
    if is_square and set(others) <= {ZERO, ELLIPSIS}:
        return call("diag", _line([row[at] for at, row in enumerate(rows)], is_row=False))
    is_dots = (
        ELLIPSIS in row and set(row) <= {ELLIPSIS, ZERO} and len(rows) > 2 and row is rows[-2]
        for row in rows
    )
    lines = [
        ELLIPSIS if blank else _line(row, is_row=True)
        for row, blank in zip(rows, is_dots, strict=True)
    ]
    return _line(lines, is_row=False)


def _of_rows(rows: Sequence[Sequence[Node]]) -> Node:
    return spanning("block", "", *(spanning("row", "", *row) for row in rows))


def _line(cells: Sequence[Node], is_row: bool) -> Node:
    """A row or a column. The cells that start it need not fit the pattern of the dots."""
    if ELLIPSIS in cells:
        *before, gap, last = cells if len(cells) > 2 else (ELLIPSIS, *cells, ELLIPSIS)
        if gap != ELLIPSIS or ELLIPSIS in (*before, last):
            raise LatexError("the dots were not understood", max(cell.start for cell in cells))
        if set(before) == {last} and not kinds(last) & {"block", "span"}:
            ones = Node("transpose", "", (_ONES,)) if is_row else _ONES
            return ZERO if last == ZERO else multiplied([ones] if last == ONE else [last, ones])
        cells = _with_span(before, last, "row" if is_row else "")
    return (
        cells[0] if len(cells) == 1 else _of_rows([cells] if is_row else [[own] for own in cells])
    )


def _with_span(before: Sequence[Node], last: Node, direction: str) -> list[Node]:
    for count in range(len(before)):
        with suppress(LatexError):
            run = whole_span(before[count:], last)
            if not count or run[2] == ONE:
                return [*before[:count], run.become("span", direction, *run.children)]
    raise LatexError("the dots were not understood", last.start)


def multinomial(resolver: Resolver, node: Node) -> Node:
    factorials: list[Node] = []
    items = [item for item in unbraced(node[1]).children if item.kind != "operator"]
    while items:
        item = items.pop(0)
        if item.text == r"\dots" and factorials and items:
            factorials[-1] = dotted("prod", factorials[-2:], call("!", resolver.term(items.pop(0))))
        else:
            factorials.append(call("!", resolver.term(item)))
    return node.become("quotient", "", call("!", resolver.term(node[0])), multiplied(factorials))
