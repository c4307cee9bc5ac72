"""A kernel outcome in words, the same for a document's step and for a chain's."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic, Expr, Float, MatrixBase, Rational, Tuple

from derivations.kernel.claim import Claim, Outcome, Point, Relation, Verdict
from derivations.kernel.trees import leaves
from derivations.printing.formulas import pretty

# Past these sizes an exact number or a difference hides more than it shows.
_MAX_EXACT_SIZE = 10**6
_MAX_GAP_LENGTH = 160
# What a counterexample shows, with {} for the variables that were moved.
_HEADLINES = {
    Relation.EQUAL: "the two sides of this step are not equal",
    Relation.UP_TO_CONSTANT: "this step changes a term that depends on {}",
    Relation.PROPORTIONAL: "this step changes a factor that depends on {}",
    Relation.LESS: "the left side of this step is not always less than the right",
    Relation.AT_MOST: "the left side of this step can be greater than the right",
    Relation.GREATER: "the left side of this step is not always greater than the right",
    Relation.AT_LEAST: "the left side of this step can be less than the right",
    Relation.ROUNDED: "the two sides of this step differ in the digits written",
    Relation.EXPANSION: "this expansion in {} is wrong at an order that it keeps",
}


def headline(claim: Claim, outcome: Outcome) -> str:
    if outcome.verdict is Verdict.UNKNOWN:
        return "this step could not be decided"
    if outcome.verdict is not Verdict.REFUTED:
        return f"this step is {outcome.verdict}"
    moved = _listed(map(pretty, _moved(outcome.counterexample) or claim.varying))
    return _HEADLINES[claim.relation].format(moved)


def explain(
    claim: Claim,
    outcome: Outcome,
    left: str = "left",
    right: str = "right",
    gap: Expr | None = None,
) -> tuple[str, ...]:
    """Notes on an outcome. `left` and `right` name the sides; `gap` is the kernel's difference."""
    notes = []
    if gap is not None and not outcome.accepted:
        notes += _gap(claim, gap, left, right)
    if outcome.counterexample:
        notes.append(_counterexample(claim, outcome.counterexample, left, right))
    elif outcome.verdict is Verdict.UNKNOWN:
        notes.append(outcome.method)
    if assumed := dict.fromkeys(map(pretty, (*claim.hypotheses, *outcome.conditions))):
        notes.append(f"assuming {_listed(assumed)}")
    if outcome.needs:
        notes.append(f"it would be accepted if {_listed(map(pretty, outcome.needs))}")
    return tuple(notes)


def _gap(claim: Claim, gap: Expr, left: str, right: str) -> list[str]:
    written = pretty(gap, claim.varying)
    if len(written) > _MAX_GAP_LENGTH:
        return []
    if claim.relation is Relation.PROPORTIONAL:
        return [f"{left} / {right} ∝ {written}"]
    constant = " + const." if claim.relation is Relation.UP_TO_CONSTANT else ""
    return [f"{left} − {right} = {written}{constant}"]


def _counterexample(claim: Claim, points: tuple[Point, ...], left: str, right: str) -> str:
    moved = _moved(points)
    fixed = _assignments(points[0], [name for name in points[0].values if name not in moved])
    if len(points) == 1:
        values = _distinct(points[0].left, points[0].right)
        sides = f"{left} is {values[0]} but {right} is {values[1]}"
        return f"at {fixed}: {sides}" if fixed else sides
    if claim.relation is Relation.PROPORTIONAL and any(point.right == 0 for point in points):
        what = "the sides are"
        shown = [f"{_value(point.left)} and {_value(point.right)}" for point in points]
    elif claim.relation is Relation.PROPORTIONAL:
        what, shown = "the ratio is", _distinct(*(_ratio(point) for point in points[:2]))
    else:
        what, shown = "the gap is", _distinct(*(point.left - point.right for point in points[:2]))
    here, there = (_assignments(point, moved) for point in points[:2])
    opening = f"at {fixed} " if fixed else ""
    return f"{opening}{what} {shown[0]} for {here} but {shown[1]} for {there}"


def _ratio(point: Point) -> Basic:
    if isinstance(point.right, MatrixBase):
        return Tuple(*(a / b for a, b in zip(point.left, point.right, strict=True)))
    return point.left / point.right


def _moved(points: tuple[Point, ...]) -> list[Basic]:
    if len(points) < 2:
        return []
    here, there = points[0].values, points[1].values
    return [name for name in here if here[name] != there.get(name, here[name])]


def _assignments(point: Point, names: Iterable[Basic]) -> str:
    """Sizes first, since they say how many elements follow."""

    def place(name: Basic) -> tuple[bool, bool]:
        is_element = not isinstance(name, type) and leaves(name) != {name}
        return is_element, getattr(name, "is_integer", None) is not True

    return ", ".join(_assignment(name, point.values[name]) for name in sorted(names, key=place))


def _assignment(name: Basic, value: Basic) -> str:
    if isinstance(value, Tuple):
        return f"{pretty(name)} equally likely to be {_listed(map(_value, value), 'or')}"
    return f"{pretty(name)} = {_value(value)}"


def _value(value: Basic) -> str:
    long = [r for r in value.atoms(Rational) if abs(r.p) * r.q > _MAX_EXACT_SIZE]
    return pretty(value.xreplace({exact: Float(exact) for exact in long}))


def _distinct(one: Basic, other: Basic) -> list[str]:
    """Two values, with enough digits to tell them apart."""
    shown = [_value(one), _value(other)]
    if shown[0] == shown[1] and isinstance(one, Expr) and one.is_Number:
        gap = other - one
        shown[1] += f" {'−' if gap < 0 else '+'} {_value(abs(gap))}"
    return shown


def _listed(items: Iterable[str], last: str = "and") -> str:
    *most, final = list(items) or [""]
    return f"{', '.join(most)} {last} {final}" if most else final
