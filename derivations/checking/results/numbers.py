"""Decimals, after `=` or `\\approx`, are checked to the digits that are written."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from derivations.checking.facts.fact import named
from derivations.checking.fixes.changes import digits
from derivations.checking.fixes.edits import Edit, Slip, parts_of
from derivations.checking.fixes.fixes import Repair, Suspect
from derivations.checking.latex.tree import Node
from derivations.checking.results.shared import hesitation, resting_on
from derivations.checking.rulings import Ruling, ruled, unknown
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import (
    ZERO,
    call,
    factors_of,
    kinds,
    letters_in,
    multiplied,
    names,
    rebuilt,
)
from derivations.kernel import nodes
from derivations.kernel.claim import Outcome, Relation, Unsupported, Verdict

_PER_CENT = Node("number", "0.01")
# A result may be meant in per cent, thousands, millions or billions.
_UNITS = (100, 10**3, 10**6, 10**9)
_CELLS = re.compile(r"\d\s*&\s*(?:\d|\\(?!times|cdot|q?quad))")
_RECURRING = re.compile(r"\.\d*([5-8])\1$")
_CIRCULAR = ("sin", "cos", "tan")
# How far off a round number, such as 2500 or 0.25, may be after `\approx`.
_LOOSE = 0.15
# How far rounded inputs may put a result off: in units of its last place, and as a share of it.
_LAST_DIGIT, _SHARE = 5, 0.01
_COARSE = "it holds only if its inputs were rounded, and its result was not"
# For how many displays a value that was given to a letter is sure to be meant.
_FRESH = 2


def has_decimals(*terms: Node) -> bool:
    return any(node.kind == "number" and "." in node.text for term in terms for node in term.walk())


def result_in(term: Node) -> Node | None:
    """The number that a side consists of, but for a sign, a per cent sign or a power of ten."""
    while term.kind in ("sum", "term") and len(term.children) == 1:
        term = term[0]
    first, *rest = factors_of(term)
    are_scales = all(
        own == _PER_CENT or (own.kind == "power" and own[0].text == "10" and not names(own))
        for own in rest
    )
    return first if first.kind == "number" and are_scales else None


def to_digits(
    claims: Claims, reading: Reading, result: Node | None, *, roughly: bool, inputs: bool = True
) -> Reading:
    """A reading's sides, in which each decimal and the `result` stand for what rounds to them.

    `roughly`, the zeros that end a whole result are no digits. Without `inputs`, the left is exact.
    """
    lower = claims.lowering(reading)

    def marked(node: Node) -> Node:
        if node.kind == "number" and ("." in node.text or node is result):
            is_open = roughly or "." in node.text
            return lower.adopt(nodes.rounded(node.text if is_open else node.text + "."), set())
        if node.kind == "element" or (node.kind == "power" and names(node[0])):
            return rebuilt(node, [marked(node[0]), *node.children[1:]])
        if node.kind == "product" and node[-1] == _PER_CENT and node[-2].kind == "number":
            return multiplied([*map(marked, node.children[:-1]), _PER_CENT])
        return rebuilt(node, map(marked, node.children))

    left, right = reading.sides
    return Reading(
        marked(left) if inputs else left, marked(right), Relation.ROUNDED, others=reading.others
    )


class Figures:
    """A step whose sides come to numbers, some of them rounded."""

    def __init__(self, step: Obligation) -> None:
        self._step, self._claims = step, step.claims
        self._is_rough = step.token.text == r"\approx"

    def ruling(self, readings: Sequence[Reading]) -> Ruling | None:
        """None if there are no digits to go by, or if the sides differ but may rest on a fact."""
        failed: list[tuple[Reading, Justification]] = []
        for reading in readings:
            if (found := self._decided(reading)) is None:
                continue
            if found.outcome.accepted and self._has_digits(reading):
                return ruled(found)
            if found.outcome.accepted and len((result_in(reading.sides[1]) or ZERO).text) > 1:
                return unknown("it holds only to the nearest whole number")
            if self._has_digits(reading):
                failed.append((reading, found))
        for reading, found in failed:
            if found.outcome.verdict is Verdict.UNKNOWN and not reading.names:
                return unknown(found.outcome.method, found)
        for reading, found in failed:
            if found.outcome.verdict is Verdict.REFUTED and self._is_a_sum_done(reading):
                if excuse := self._excuse(reading, found):
                    return unknown(excuse, found, why="differs")
                fix = self._fix(reading, found)
                return replace(ruled(found), fix=fix, rule="wrong-digits")
        return None

    def _decided(self, reading: Reading) -> Justification | None:
        try:
            has_number = has_decimals(*reading.sides) or result_in(reading.sides[1])
            if not (has_number and self._claims.is_replayable(reading)):
                return None
            if has_decimals(*reading.sides) and self._claims.screen(reading):
                exact = self._claims.decide(reading)
                if exact.outcome.accepted:
                    return exact
            return resting_on(self._to_digits(reading), reading)
        except Unsupported:
            return None

    def _to_digits(self, reading: Reading) -> Justification:
        """Rounded inputs account for a result's last digit, and may account for more."""
        left, right = reading.sides
        strict = self._claims.decide(self._rounded(reading, inputs=False))
        # A single digit, as in 0.2, is meant exactly.
        decimals = (own.text for own in left.walk() if own.kind == "number" and "." in own.text)
        if strict.outcome.accepted or (
            not result_in(left) and all(len(own.lstrip("0.")) < 2 for own in decimals)
        ):
            return strict
        loose, result = self._claims.decide(self._rounded(reading)), result_in(right)
        values = _values(strict) if strict.outcome.verdict is Verdict.REFUTED else None
        if values is None or result_in(left) or (self._is_rough and not has_decimals(right)):
            return loose
        gap, unit = abs(values[0] - values[1]), _unit(right, values[1])
        if gap <= _LAST_DIGIT * unit and (gap <= _SHARE * abs(values[0]) or gap <= unit < 1):
            return loose
        if result and (exact := _exact_result(result, strict)):
            written = f"{exact:.{len(result.text.partition('.')[2])}f}"
            if _is_mistyped(result.text, written):
                return strict
        is_refuted = loose.outcome.verdict is Verdict.REFUTED
        return strict if is_refuted else replace(loose, outcome=Outcome(Verdict.UNKNOWN, _COARSE))

    def _rounded(self, reading: Reading, *, inputs: bool = True) -> Reading:
        result = result_in(reading.sides[1])
        return to_digits(self._claims, reading, result, roughly=self._is_rough, inputs=inputs)

    def _has_digits(self, reading: Reading) -> bool:
        return self._is_rough or has_decimals(*reading.sides)

    def _is_a_sum_done(self, reading: Reading) -> bool:
        """Whether the step works out numbers that are all written, in it or just before it."""
        item = self._step.chain.item
        if reading.names:
            return False
        if self._is_rough and result_in(reading.right) is None:
            return False
        # The law of an earlier example may have been taken for that of a mean.
        if (
            reading.uses_library
            and letters_in(reading.left)
            and "density" not in kinds(reading.left)
        ):
            return False
        # A lone name takes a new value, and so does what a number is set equal to.
        is_lone = named(reading.left) and reading.left.kind != "function"
        if reading.facts and (is_lone or (self._step.is_first and not names(reading.left))):
            return False
        return all(
            source.item.section == item.section
            and (fact.parameters or item.displays_before - source.item.displays_before <= _FRESH)
            for fact in reading.facts
            if (source := fact.chain)
        )

    def _excuse(self, reading: Reading, found: Justification) -> str:
        step = self._step
        if words := hesitation(step.chain.item):
            return words
        for row in (step.left, step.right):
            is_matrix = row.term and "block" in kinds(row.term)
            if not is_matrix and _CELLS.search(row.item.passage.text, row.side.start, row.side.end):
                return "it may run over the cells of a table"
        for words, other in self._other_meanings(reading):
            found_there = self._decided(other)
            if found_there and found_there.outcome.verdict is not Verdict.REFUTED:
                return words
        is_near = self._is_rough and _is_roughly_right(reading, found)
        return "it is near, but not right to the digits written" if is_near else ""

    def _other_meanings(self, reading: Reading) -> Iterator[tuple[str, Reading]]:
        left, right = reading.sides
        plain = Reading(left, right, others=reading.others)
        for unit in (Node("number", str(own)) for own in _UNITS):
            for scaled in (multiplied([left, unit]), Node("quotient", "", (left, unit))):
                yield "its sides may be in different units", plain.between(scaled, right)
        if (uncut := _uncut(left)) != left:
            yield "it holds if an input was cut off, not rounded", plain.between(uncut, right)
        if r"\log" in self._step.left.side.text + self._step.right.side.text:
            for base in ("2", "10"):
                sides = (_to_base(side, Node("number", base)) for side in (left, right))
                yield f"it holds if `log` is to base {base}", plain.between(*sides)
        if not (kinds(left) | kinds(right)).isdisjoint(_CIRCULAR):
            yield "it holds if angles are in degrees", plain.between(*map(_in_degrees, plain.sides))

    def _fix(self, reading: Reading, found: Justification) -> Repair | None:
        """The result, to as many digits. It is never safe: the slip may be in what went in."""
        result = result_in(reading.right)
        if result is None or (value := _exact_result(result, found)) is None:
            return None
        significant = len(result.text.replace(".", "").lstrip("0"))
        places = len(result.text.partition(".")[2])
        if places and value < 1:
            places = max(places, min(significant, 2) - 1 - value.adjusted())
        text = f"{value:.{places}f}"
        new = Node("number", text.removeprefix("0") if result.text[0] == "." else text)
        suspect = Suspect(
            self._claims,
            self._rounded(reading),
            self._step.right,
            reading.right,
            reading.left,
            lambda term: self._rounded(reading.between(reading.left, term)),
        )
        parts = parts_of(reading.right)
        in_exponent = (edit for part in parts if part.node is not result for edit in digits(part))
        anew = (Edit(Slip.NUMBER, part, new) for part in parts if part.node is result)
        return suspect.repair(lambda _: [*in_exponent, *anew])


def _is_roughly_right(reading: Reading, found: Justification) -> bool:
    """A round number may be well off, and a whole one may have been rounded either way."""
    result, values = result_in(reading.right), _values(found)
    if result is None or values is None:
        return False
    gap, is_whole = abs(values[0] - values[1]), "." not in result.text
    digits = result.text.strip("0") if is_whole else result.text.replace(".", "").lstrip("0")
    is_round = len(digits) < 2 + (is_whole or digits.endswith("5")) or result_in(reading.left)
    return bool(is_round and gap <= _LOOSE * abs(values[0])) or (is_whole and gap < 1)


def _unit(side: Node, value: float) -> float:
    """The last place of a result, or that of a side's coarsest decimal as a share of the side."""
    result = result_in(side)
    numbers = [result] if result else [own for own in side.walk() if "." in own.text]
    places = [
        (10.0 ** -len(own.text.partition(".")[2]), float(own.text))
        for own in numbers
        if own.kind == "number"
    ]
    if side.kind == "sum" and not result:
        return max((unit for unit, _ in places), default=0)
    return max((unit * abs(value) / size for unit, size in places if size), default=0)


def _exact_result(result: Node, found: Justification) -> Decimal | None:
    """What should stand in place of the result, if that has the right sign."""
    values = _values(found)
    if values is None or values[0] * values[1] <= 0:
        return None
    return Decimal(result.text) * Decimal(values[0] / values[1])


def _is_mistyped(written: str, exact: str) -> bool:
    """Whether two digits have changed places, or one is wrong and the next two are right."""
    wrong = [at for at, pair in enumerate(zip(written, exact, strict=False)) if len(set(pair)) > 1]
    if len(written) != len(exact) or not wrong:
        return False
    if len(wrong) == 2:
        return wrong[1] == wrong[0] + 1 and sorted(written) == sorted(exact)
    return len(wrong) == 1 and len(written[wrong[0] + 1 :].replace(".", "").rstrip("0")) > 1


def _values(found: Justification) -> tuple[float, float] | None:
    point = found.outcome.counterexample[0]
    are_numbers = all(side.is_Number and side.is_finite for side in (point.left, point.right))
    values = (float(point.left), float(point.right)) if are_numbers else (math.nan, math.nan)
    return values if all(map(math.isfinite, values)) else None


def _uncut(term: Node) -> Node:
    """With 3.67 for 3.66, whose sixes may go on."""
    if term.kind == "number" and _RECURRING.search(term.text):
        return Node("number", term.text[:-1] + str(int(term.text[-1]) + 1))
    return rebuilt(term, map(_uncut, term.children))


def _to_base(term: Node, base: Node) -> Node:
    term = rebuilt(term, (_to_base(child, base) for child in term.children))
    is_log = (term.kind, term.text) == ("call", "log")
    return Node("quotient", "", (term, call("log", base))) if is_log else term


def _in_degrees(term: Node) -> Node:
    if term.kind == "call" and term.text in _CIRCULAR:
        turned = multiplied([term[0], Node("constant", "pi")])
        return call(term.text, Node("quotient", "", (turned, Node("number", "180"))))
    return rebuilt(term, map(_in_degrees, term.children))
