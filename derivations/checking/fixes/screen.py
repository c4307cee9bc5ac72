"""Trying edits in floating point, at the point where a step fails. It gives no verdict.

Arithmetic, sums, integrals and derivatives are worked out here. Letters and all other parts get
their values from the kernel, once. An edit then costs only the operations above it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat

from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import Lowering, scalar
from derivations.checking.notation.shapes import is_identity
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import INFINITY, MOMENTS, ONE, kinds, names, symbol
from derivations.kernel.claim import Relation, Undefined, Unsupported
from derivations.kernel.decide import Probe

EQUALITIES = (Relation.EQUAL, Relation.UP_TO_CONSTANT, Relation.PROPORTIONAL)
# A number, or a matrix.
Value = Any
_NO_VALUE = (ArithmeticError, ValueError, TypeError, Undefined, Unsupported)
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "log": math.log,
    "exp": math.exp,
    "sin": math.sin,
    "cos": math.cos,
    "gamma": math.gamma,
}
_MAX_CASES, _MAX_KERNEL_VALUES = 3000, 2500
_COST_OF_LOWERING = 15
_TOLERANCE, _TOLERANCE_OF_CALCULUS = 1e-8, 1e-3
_RELATIVE_STEP = 1e-4
# Double-exponential quadrature: π/2 sinh t, and its derivative times the step.
_STEP = 1 / 8
_NODES = [
    (math.pi / 2 * math.sinh(k * _STEP), math.pi / 2 * math.cosh(k * _STEP) * _STEP)
    for k in range(-24, 25)
]


@dataclass
class _Cases:
    """The points at which a part is evaluated: a witness, and a value for each bound variable."""

    witnesses: list[int]
    bound: list[dict[str, float]]
    # Under a sum or an integral: its variable, and the outer case and the weight of each case.
    variable: str = ""
    outer: _Cases | None = None
    origins: Sequence[int] = ()
    weights: Sequence[float] = ()
    values: dict[str, list[Value]] = field(default_factory=dict)
    inner: dict[tuple[str, tuple[Node, ...]], _Cases] = field(default_factory=dict)


class Screen:
    def __init__(self, probe: Probe, lower: Lowering, reading: Reading) -> None:
        self._probe, self._lower, self._relation = probe, lower, reading.relation
        count = len(probe.sides)
        self._cases = _Cases(list(range(count)), [{}] * count)
        self._spare = _MAX_KERNEL_VALUES
        values = (side for sides in probe.sides for side in sides if side is not None)
        self._failing_size = min(1.0, max((_size(_rough(own)) for own in values), default=0.0))
        self._lowered: set[Node] = set()
        is_rough = any(kinds(side) & {"int", "derivative"} for side in reading.sides)
        self._tolerance = _TOLERANCE_OF_CALCULUS if is_rough else _TOLERANCE

    @classmethod
    def of(cls, probe: Probe, lower: Lowering, reading: Reading) -> Screen | None:
        """None unless floating point finds the values that the kernel found, and their gap."""
        if reading.relation not in EQUALITIES:
            return None
        try:
            screen = cls(probe, lower, reading)
            for at, side in enumerate(reading.sides):
                known = [sides[at] for sides in probe.sides]
                if known[0] is not None:
                    pairs = zip(screen._values(side, screen._cases), known, strict=True)
                    if not all(screen._are_close(ours, _rough(own)) for ours, own in pairs):
                        return None
        except _NO_VALUE:
            return None
        return None if screen.admits(*reading.sides) else screen

    def renew_budget(self) -> None:
        """Each row that is tried may ask the kernel for as many values."""
        self._spare = _MAX_KERNEL_VALUES

    def admits(self, left: Node, right: Node) -> bool:
        """Whether these sides stand in the relation, at this point."""
        try:
            ours, theirs = self._values(left, self._cases), self._values(right, self._cases)
            if self._relation is Relation.UP_TO_CONSTANT:
                return self._are_close(_add(ours[0], theirs[1]), _add(ours[1], theirs[0]))
            if self._relation is Relation.PROPORTIONAL:
                return self._are_close(ours[0] / ours[1] * theirs[1] / theirs[0], 1.0)
            return self._are_close(ours[0], theirs[0])
        except _NO_VALUE:
            return False

    def _are_close(self, left: Value, right: Value) -> bool:
        gap, sizes = _size(_add(left, -right)), (_size(left), _size(right))
        # Where both sides cancel, only rounding errors are left of them.
        is_zero = max(sizes) <= self._tolerance * self._failing_size
        return is_zero or gap <= self._tolerance * max(sizes) < math.inf

    def _values(self, term: Node, cases: _Cases) -> list[Value]:
        found = cases.values.get(term.key)
        if found is None:
            if cases.outer and cases.variable not in names(term):
                outside = self._values(term, cases.outer)
                found = [outside[at] for at in cases.origins]
            else:
                found = self._worked_out(term, cases)
            cases.values[term.key] = found
        return found

    def _worked_out(self, term: Node, cases: _Cases) -> list[Value]:
        kind = term.kind
        if kind == "number":
            return [float(term.text)] * len(cases.bound)
        if kind == "symbol" and term.text == cases.variable:
            return [float(bound[term.text]) for bound in cases.bound]
        if kind == "ranged" and (term.text == "int" or _is_finite(term)):
            return self._gathered(term, cases)
        if kind == "total" and term[1].kind == "symbol" and term[1].text not in self._lower.arrays:
            # The kernel's spaces are 1, 2, ..., and a total of ones tells how far.
            count = Node(kind, term.text, (ONE, term[1]))
            if term != count:
                return self._gathered(Node("ranged", "sum", (*term.children, ONE, count)), cases)
        if kind in ("at", "derivative") and self._is_in_a_number(term):
            return self._gathered(term, cases)
        operation = _FUNCTIONS.get(term.text) if kind == "call" else _OPERATIONS.get(kind)
        if self._lower.arrays and (is_identity(term) or kind == "identity"):
            return [1.0] * len(cases.bound)
        if operation is None and kind in ("function", "call") and term.text not in MOMENTS:
            return self._applied(term, cases)
        if operation is None:
            return self._from_kernel(term, cases.bound, cases)
        operands = [self._values(child, cases) for child in term.children]
        if kind == "term":
            return [-value for value in operands[0]] if term.text == "-" else operands[0]
        if kind in ("sum", "product"):
            return [reduce(operation, values) for values in zip(*operands, strict=True)]
        return list(map(operation, *operands))

    def _is_in_a_number(self, term: Node) -> bool:
        """Whether a term varies a plain number, and nothing in it moves with that unseen."""
        is_plain = kinds(term).isdisjoint(("density", "total", "adopted", *MOMENTS))
        return is_plain and term[1].kind == "symbol" and term[1].text not in self._lower.arrays

    def _gathered(self, term: Node, cases: _Cases) -> list[Value]:
        key = term.kind + term.text, term.children[1:]
        if key not in cases.inner:
            cases.inner[key] = self._inner_cases(term, cases)
        inner = cases.inner[key]
        is_product = term.text == "prod"
        totals: list[Value] = [float(is_product)] * len(cases.bound)
        values = self._values(term[0], inner)
        for at, weight, value in zip(inner.origins, inner.weights, values, strict=True):
            totals[at] = totals[at] * value if is_product else _add(totals[at], value * weight)
        return totals

    def _inner_cases(self, term: Node, cases: _Cases) -> _Cases:
        places = [self._ends(end, cases) for end in term.children[2:] or term.children[1:]]
        rule = _RULES.get(term.text or term.kind, _counting)
        found = [
            (at, value, weight)
            for at, ends in enumerate(zip(*places, strict=True))
            for value, weight in rule(*ends)
        ]
        if len(found) > _MAX_CASES:
            raise Unsupported("too many terms")
        name = term[1].text
        return _Cases(
            [cases.witnesses[at] for at, _, _ in found],
            [cases.bound[at] | {name: value} for at, value, _ in found],
            name,
            cases,
            [at for at, _, _ in found],
            [weight for _, _, weight in found],
        )

    def _ends(self, end: Node, cases: _Cases) -> list[Value]:
        if INFINITY not in end.walk():
            return self._values(end, cases)
        is_negative = end.kind == "sum" and end[0].text == "-"
        return [-math.inf if is_negative else math.inf] * len(cases.bound)

    def _applied(self, term: Node, cases: _Cases) -> list[Value]:
        """A function of numbers is lowered once, whatever its arguments are edited to."""
        arguments = [self._values(child, cases) for child in term.children]
        if not all(isinstance(value, float) for values in arguments for value in values[:1]):
            return self._from_kernel(term, cases.bound, cases)
        blanks = [symbol(rf"\mathrm{{argument}}_{{{at}}}") for at in range(len(arguments))]
        bound = [
            {blank.text: value for blank, value in zip(blanks, values, strict=True)}
            for values in zip(*arguments, strict=True)
        ]
        return self._from_kernel(Node(term.kind, term.text, tuple(blanks)), bound, cases)

    def _from_kernel(
        self, term: Node, values: list[dict[str, float]], cases: _Cases
    ) -> list[Value]:
        if self._spare < 0:
            raise Unsupported("too many values")
        self._spare -= _COST_OF_LOWERING * (term not in self._lowered)
        self._lowered.add(term)
        expression, found = self._lower(term), []
        for at, bound in zip(cases.witnesses, values, strict=True):
            exact = {
                scalar(name): fmpq(*float(own).as_integer_ratio()) for name, own in bound.items()
            }
            value, spent = self._probe.value(expression, at, exact)
            self._spare -= 1 + spent // 4
            found.append(_rough(value))
        return found


def _is_finite(term: Node) -> bool:
    return all(INFINITY not in end.walk() for end in term.children[2:])


def _counting(low: float, high: float) -> list[tuple[float, float]]:
    if low != int(low) or high != int(high) or not -1 <= high - low < _MAX_CASES:
        raise Undefined("no range of whole numbers")
    return [(float(at), 1.0) for at in range(int(low), int(high) + 1)]


def _quadrature(low: float, high: float) -> list[tuple[float, float]]:
    if math.isinf(low) and math.isinf(high):
        return [(math.sinh(u), math.cosh(u) * du) for u, du in _NODES]
    if math.isinf(low) or math.isinf(high):
        end, way = (high, -1) if math.isinf(low) else (low, 1)
        return [(end + way * math.exp(u), math.exp(u) * du) for u, du in _NODES]
    half = (high - low) / 2
    return [(low + half * (1 + math.tanh(u)), half * du / math.cosh(u) ** 2) for u, du in _NODES]


def _difference(point: float) -> list[tuple[float, float]]:
    step = _RELATIVE_STEP * (abs(point) or 1)
    return [(point + step, 0.5 / step), (point - step, -0.5 / step)]


_RULES: dict[str, Callable[..., list[tuple[float, float]]]] = {
    "int": _quadrature,
    "derivative": _difference,
    "at": lambda point: [(point, 1.0)],
}


def _rough(value: Any) -> Value:
    if isinstance(value, fmpq_mat | arb_mat):
        return _plain(arb_mat(value))
    return float(arb(value))


def _plain(value: Value) -> Value:
    is_single = isinstance(value, arb_mat) and value.nrows() == value.ncols() == 1
    return float(value[0, 0]) if is_single else value


def _size(value: Value) -> float:
    if isinstance(value, arb_mat):
        return sum(abs(float(entry)) for entry in value.entries())
    return float(abs(value))


def _add(left: Value, right: Value) -> Value:
    """Beside a matrix, a number stands for that multiple of the identity."""
    if type(left) is type(right):
        return left + right
    number, matrix = (left, right) if isinstance(left, float) else (right, left)
    if number and matrix.nrows() != matrix.ncols():
        raise Undefined("a number is added to a matrix that is not square")
    return matrix + number if number else matrix


def _multiply(left: Value, right: Value) -> Value:
    return left * right if type(left) is type(right) is float else _plain(left * right)


def _divide(above: Value, below: Value) -> Value:
    return above * (1 / float(below))


def _raise(base: Value, exponent: Value) -> Value:
    if isinstance(base, float):
        return math.pow(base, exponent)
    if exponent not in (-2, -1, 1, 2, 3, 4):
        raise Undefined("no such power of a matrix")
    return (base.inv() if exponent < 0 else base) ** int(abs(exponent))


def _transpose(value: Value) -> Value:
    return value.transpose() if isinstance(value, arb_mat) else value


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "sum": _add,
    "term": operator.pos,
    "product": _multiply,
    "quotient": _divide,
    "power": _raise,
    "transpose": _transpose,
}
