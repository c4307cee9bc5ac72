"""Expansions to the order kept, as one variable tends to a point or to infinity.

The sides less their remainders must differ by no more than a remainder of the right side. Dots
stand for less than the last term beside them, and so does a missing remainder. The evaluator
watches the ratio of gap to remainder as the limit comes nearer. The prover counts the Taylor
coefficients that vanish.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

import sympy
from flint import arb, ctx, fmpq
from sympy import Expr, Rational, S, Symbol
from sympy.core.function import AppliedUndef

from derivations.kernel.algebra.ring import NEGATIVE, POSITIVE, Ring
from derivations.kernel.algebra.signs import sign
from derivations.kernel.algebra.taylor import order_of, vanishes_to_order
from derivations.kernel.algebra.translate import Translator
from derivations.kernel.algebra.variables import unknown
from derivations.kernel.claim import Claim, Undefined, Unsupported
from derivations.kernel.nodes import BigO, Dots, LittleO
from derivations.kernel.points import numbers
from derivations.kernel.points.numbers import GaveUp, ball, entries, magnitude
from derivations.kernel.points.trial import Imprecise, Observation, Trial
from derivations.kernel.relations.record import RelationRecord
from derivations.kernel.trees import contains, evaluated, leaves, parts_of

_REMAINDERS = (BigO, LittleO, Dots)
# Powers of ten: how near the limit the gap is measured, and how near a counterexample is shown.
_CLOSENESS, _SHOWN_CLOSENESS = (15, 30, 45), 2
_PRECISION = 4096
_MAX_POWER = 16


@dataclass(frozen=True)
class _Remainder:
    gauge: Expr
    # Whether its ratio to the gauge tends to zero, or is only bounded.
    is_little: bool


@dataclass(frozen=True)
class _Side:
    kept: Expr
    remainders: tuple[_Remainder, ...]


def centres(right: Expr) -> list[tuple[Symbol, Expr]]:
    """Each variable and limit for which `right` reads as an expansion, falling term by term."""
    right = evaluated(right)
    gauges = [part.args[0] for part in parts_of(right) if isinstance(part, BigO | LittleO)]
    whole, found = sympy.Tuple(*gauges) if gauges else right, []
    for variable in sorted((leaf for leaf in leaves(whole) if isinstance(leaf, Symbol)), key=str):
        shifts = (
            variable - part for part in parts_of(whole) if part.is_Add and part.is_commutative
        )
        points = [
            point
            for point in shifts
            if variable not in leaves(point) and not contains(point, *_REMAINDERS)
        ]
        for point in dict.fromkeys((*points, S.Zero, S.Infinity)):
            if _falls(right, variable, point):
                found.append((variable, point))
    return found


def _falls(right: Expr, variable: Symbol, point: Expr) -> bool:
    try:
        side = _right_side(right, variable, point)
    except Unsupported:
        return False
    kept = _powers(side.kept, variable, point) if side.kept != 0 else set()
    rests = [_powers(rest.gauge, variable, point) for rest in side.remainders]
    if not kept or not all(rests):
        return all(min(powers or [1]) > 0 for powers in rests) or point.is_infinite
    last = min(min(powers or ()) for powers in rests)
    return last >= max(kept) and (contains(right, BigO, LittleO) or len(kept) > 1 or last > 0)


def _powers(expr: Expr, variable: Symbol, point: Expr) -> set[Rational] | None:
    """The powers of the distance from the limit, if `expr` is a sum of such terms."""
    if variable not in leaves(expr):
        return {S.Zero}
    if expr == variable:
        return {S.NegativeOne} if point.is_infinite else {S.One} if point == 0 else {S.Zero, S.One}
    if not point.is_infinite and expr in (variable - point, point - variable):
        return {S.One}
    parts = [
        _powers(part, variable, point) or set() for part in expr.args if isinstance(part, Expr)
    ]
    if not all(parts):
        return None
    if expr.is_Add:
        return set().union(*parts)
    if expr.is_Mul:
        # (1 + aε)(1 + bε) is written to first order, though it multiplies out to more.
        last = sum(map(min, parts)) + max(max(own) - min(own) for own in parts)
        return {power for power in map(sum, product(*parts)) if power <= last}
    if isinstance(expr, AppliedUndef) and variable not in expr.args:
        return set().union(*parts) if all(min(own) == 0 for own in parts) else None
    is_whole = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    if is_whole or (expr.is_Pow and expr.exp.is_Rational and len(parts[0]) == 1):
        return {power * expr.exp for power in parts[0]}
    return None


def _last_term(expr: Expr, variable: Symbol, point: Expr) -> _Remainder:
    if not (powers := _powers(expr, variable, point)) or max(powers) > _MAX_POWER:
        raise Unsupported("an expansion that is not in powers, and has no remainder")
    distance = 1 / variable if point.is_infinite else variable - point
    return _Remainder(distance ** max(powers), is_little=True)


def _split(expr: Expr, variable: Symbol, point: Expr) -> _Side:
    if not contains(expr, *_REMAINDERS):
        return _Side(expr, ())
    if isinstance(expr, BigO | LittleO):
        return _Side(S.Zero, (_Remainder(expr.args[0], isinstance(expr, LittleO)),))
    if expr.is_Add:
        dots = [term for term in expr.args if term.as_coeff_Mul()[1] == Dots()]
        sides = [_split(term, variable, point) for term in expr.args if term not in dots]
        kept = sympy.Add(*(side.kept for side in sides))
        rests = [rest for side in sides for rest in side.remainders]
        return _Side(kept, (*rests, *([_last_term(kept, variable, point)] if dots else ())))
    is_repeated = expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= 4
    if not (expr.is_Mul or is_repeated):
        raise Unsupported("a remainder inside a function")
    whole = _Side(S.One, ())
    for factor in [expr.base] * int(expr.exp) if is_repeated else expr.args:
        whole = _times(whole, _split(factor, variable, point))
    return whole


def _times(left: _Side, right: _Side) -> _Side:
    rests = [
        replace(rest, gauge=rest.gauge * other.kept)
        for side, other in ((left, right), (right, left))
        for rest in side.remainders
        if other.kept != 0
    ]
    rests += [
        _Remainder(a.gauge * b.gauge, a.is_little or b.is_little)
        for a, b in product(left.remainders, right.remainders)
    ]
    return _Side(left.kept * right.kept, tuple(rests))


def _right_side(right: Expr, variable: Symbol, point: Expr) -> _Side:
    side = _split(right, variable, point)
    return side if side.remainders else _Side(right, (_last_term(right, variable, point),))


@lru_cache(maxsize=16)
def _read(claim: Claim) -> tuple[Symbol, _Side, _Side]:
    variable, point = claim.varying[0], claim.towards
    if len(claim.varying) > 1 or not isinstance(variable, Symbol) or point is -S.Infinity:
        raise Unsupported("an expansion that is not in one number")
    left = _split(evaluated(claim.left), variable, point)
    return variable, left, _right_side(evaluated(claim.right), variable, point)


def _compare(trial: Trial) -> Observation:
    variable, left, right = _read(trial.claim)
    world, towards = trial.world, trial.claim.towards
    kept = replace(trial, claim=replace(trial.claim, left=left.kept, right=right.kept))
    rests = (*left.remainders, *right.remainders)
    with ctx.workprec(ctx.prec if contains(left.kept - right.kept, sympy.Integral) else _PRECISION):
        centre = None if towards.is_infinite else trial.value(towards, world)
        side = 1 if centre is None else numbers.sign(trial.value(variable, world) - centre) or 1

        def approach(closeness: int) -> None:
            # An odd offset, so that a whole number does not only take even values.
            far = fmpq(10) ** closeness + (closeness // 15) % 2
            world.cells[world.cell(variable, ())] = far if centre is None else centre + side / far
            kept.forget()

        gaps, gauges = [], []
        for closeness in _CLOSENESS:
            approach(closeness)
            gaps.append(_size(numbers.subtract(*kept.sides(world)[1])))
            gauges.append([_size(kept.value(rest.gauge, world)) for rest in rests])
        sized = list(zip(rests, zip(*gauges, strict=True), strict=True))
        lost, allowed = sized[: len(left.remainders)], sized[len(left.remainders) :]
        if all(_fits(gaps, False, *bound) is False for bound in sized):
            approach(_SHOWN_CLOSENESS)
            try:
                return Observation(False, (kept.sides(world),))
            except Undefined:
                approach(_CLOSENESS[0])
                return Observation(False, (kept.sides(world),))
        if not any(_fits(gaps, False, *bound) for bound in allowed):
            if not gaps[-1] > 0:
                raise Imprecise
            raise GaveUp("an order of growth that points do not settle")
        if not all(
            any(_fits(sizes, rest.is_little, *bound) for bound in allowed) for rest, sizes in lost
        ):
            raise GaveUp("the left side is not written out to the order of the right")
        return Observation(True, (kept.sides(world),), is_sharp=True)


def _size(value: Any) -> arb:
    return sum((abs(ball(cell)) for cell in entries(value)), arb(0))


def _fits(sizes: Any, is_little: bool, bound: _Remainder, gauges: Any) -> bool | None:
    """Whether what has these sizes, or less if `is_little`, is within `bound`. None if unclear."""
    if not all(gauge > 0 for gauge in gauges):
        raise Undefined("a remainder that is zero")
    first, second, last = (size / gauge for size, gauge in zip(sizes, gauges, strict=True))
    if magnitude(last) * 1000 <= second or magnitude(last) < arb(10) ** -60:
        return True
    if last > second * 1000 > first * 1000**2:
        return False
    if magnitude(last - second) * 10**6 < last:
        return is_little or not bound.is_little
    return None


def _holds(ring: Ring, claim: Claim) -> bool:
    variable, left, right = _read(claim)
    plain = Translator(ring)
    plain.scalar(left.kept), plain.scalar(right.kept)  # This notes what the sides need.
    step = unknown(ring, ring.one)
    if claim.towards.is_infinite:
        values = [ring.one / step]
    else:
        centre = plain.scalar(claim.towards)
        sides = sign(plain.scalar(variable) - centre)
        values = [
            centre + step * way for way, mask in ((1, POSITIVE), (-1, NEGATIVE)) if sides & mask
        ]
    for value in values:
        near = Translator(ring, {variable: value}, learns=False).scalar
        order = min(order_of(near(rest.gauge), step) + rest.is_little for rest in right.remainders)
        small = [(near(left.kept) - near(right.kept), order)]
        for rest in left.remainders:
            # o(h) is within o(h), but not within O(h²): the next order is not known to be whole.
            is_alike = rest.is_little and all(other.is_little for other in right.remainders)
            small.append((near(rest.gauge), order - is_alike))
        if not all(vanishes_to_order(form, step, needed) for form, needed in small):
            return False
    return bool(values)


EXPANSION = RelationRecord(
    r"\approx",
    "≈",
    _compare,
    _holds,
    needs_varying=True,
    own_nodes=_REMAINDERS,
    tested="right to the order kept, at {}",
)
