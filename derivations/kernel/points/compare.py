"""Comparing a claim's sides at one point after another."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

import sympy
from flint import arb, ctx, fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Point, Relation, Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.draws import Style
from derivations.kernel.points.evaluate import compiled
from derivations.kernel.points.numbers import (
    Diverges,
    GaveUp,
    OutsideDomain,
    ball,
    entries,
    excludes_zero,
)
from derivations.kernel.points.probability import shown_function
from derivations.kernel.points.sampler import Sampler
from derivations.kernel.points.world import MAX_EVALUATIONS, World
from derivations.kernel.trees import contains, parts_of

PRECISION, HIGH_PRECISION = 384, 8192
_FIRST_STYLES = "SMALL SIGNED GENERIC SIGNED LEAST POSITIVE"
_LATER_STYLES = "GENERIC NEARBY WIDE POSITIVE NEARBY LEAST"
_MAX_FAILURES, _MAX_EVALUATIONS = 60, 12_000
_COST_OF_GIVING_UP = 12
_ALWAYS = 12


@dataclass
class PointSearch:
    """What the points tried so far have shown."""

    claim: Claim
    sampler: Sampler = field(init=False)
    # Where the sides were seen to differ: each world, and the two values in it.
    witnesses: tuple[tuple[World, tuple[Any, Any]], ...] = ()
    # Points where the sides cannot be told apart, and those among them that are sharp.
    agreements: int = 0
    sharp_agreements: int = 0
    has_witness: bool = False
    # Conditions that failed on one side alone.
    needs: dict[sympy.Basic, None] = field(default_factory=dict)
    obstacle: str = ""
    is_unsupported: bool = False
    is_too_large: bool = False

    def __post_init__(self) -> None:
        self.sampler = Sampler(self.claim)
        self._seeds = enumerate(_styles())
        self._failures = self._evaluations = 0
        self._lopsided: list[tuple[World, tuple[Any, Any]]] = []
        self.is_approximate = contains(
            self.sampler.survey.whole, sympy.Integral, nodes.Limit, nodes.Derivative, type(sympy.oo)
        )
        self._spare = MAX_EVALUATIONS

    @property
    def is_faithful(self) -> bool:
        """Whether the points stand for all that the hypotheses allow.

        They must have no more independence than is stated. And the functions and spaces that are
        drawn are smooth, bounded and positive: counterexamples, but no evidence for all others.
        """
        if contains(self.sampler.survey.whole, nodes.Total) or any(
            isinstance(own, AppliedUndef) for own in self.sampler.survey.parts
        ):
            return False
        if contains(self.sampler.survey.whole, nodes.Limit) and contains(
            self.sampler.survey.whole, sympy.Indexed
        ):
            return False
        groups = [set(f.args) for f in self.claim.hypotheses if isinstance(f, facts.Independent)]
        return not groups or any(set(self.sampler.survey.random) <= group for group in groups)

    def counterexample(self) -> tuple[Point, ...]:
        return tuple(self._point(world, *sides) for world, sides in self.witnesses)

    def run(self, wanted: int, *, sharply: bool = False, patience: int = _MAX_FAILURES) -> None:
        """Go on until this many points agree, one does not, or there is no use in going on."""
        while (
            (self.sharp_agreements if sharply else self.agreements) < wanted
            and not (self.witnesses or self.is_unsupported)
            and self._failures < patience
            and self._evaluations < _MAX_EVALUATIONS
        ):
            seed, style = next(self._seeds)
            try:
                precisions = [PRECISION] if self.is_approximate else [PRECISION, HIGH_PRECISION]
                if not any(self._compare(seed, style, own, sharply) for own in precisions):
                    raise Undefined("too little precision is left to compare the sides")
            except Undefined as error:
                self._failures += _COST_OF_GIVING_UP if isinstance(error, GaveUp) else 1
                self.obstacle = (
                    str(error) if not isinstance(error, OutsideDomain) else self.obstacle
                )
            except Unsupported as error:
                self._failures += 20
                self.is_too_large = True
                self.obstacle = str(error)
                self.is_unsupported = self.has_witness and not self.agreements and seed > 0

    def take_missing_value(self) -> None:
        """Where one side has a value and the other was never seen to have one, they differ."""
        sides = {left is None for _, (left, _) in self._lopsided}
        is_real = not contains(self.sampler.survey.whole, type(sympy.I))
        if (
            len(self._lopsided) >= _ALWAYS
            and len(sides) == 1
            and is_real
            and not (self.agreements or self.witnesses)
        ):
            self.witnesses = (self._lopsided[0],)

    def would_agree(self, left: sympy.Expr, right: sympy.Expr) -> bool:
        """Whether other sides agree where the claim's own differ."""
        sides = []
        with ctx.workprec(PRECISION):
            for world, own in self.witnesses:
                # All these trials share one allowance of terms.
                world.finest, world.evaluations = None, MAX_EVALUATIONS - self._spare
                try:
                    sides.append(
                        (
                            self._value(world, left, self.claim.left, own[0]),
                            self._value(world, right, self.claim.right, own[1]),
                        )
                    )
                finally:
                    self._spare = MAX_EVALUATIONS - world.evaluations
            return numbers.is_same(*self._to_compare(sides))

    @staticmethod
    def _value(world: World, side: sympy.Expr, original: sympy.Expr, value: Any) -> Any:
        is_known = value is not None and side == original
        return value if is_known else numbers.finite(compiled(side)(world))

    def run_at_high_precision(self) -> None:
        """One more point, for differences like 1 − erf(60) that no term of the claim hints at."""
        for seed, style in islice(enumerate(_styles()), 0 if self.is_approximate else 6):
            with suppress(Undefined, Unsupported):
                self._compare(seed, style, HIGH_PRECISION, False)
                return

    def violated(self, conditions: tuple[sympy.Basic, ...], tries: int) -> list[sympy.Basic]:
        """Those of the conditions that fail at some point that meets the hypotheses."""
        found = []
        with ctx.workprec(PRECISION):
            for seed, style in islice(enumerate(_styles()), tries):
                try:
                    world = self.sampler.world(seed, style)
                    found += [own for own in conditions if not compiled(own)(world)]
                except (Undefined, Unsupported):
                    continue
        return list(dict.fromkeys(found))

    def _compare(self, seed: int, style: Style, precision: int, sharply: bool) -> bool:
        """Whether the point settled anything."""
        with ctx.workprec(precision):
            worlds = [self.sampler.world(seed, style)]
            self.has_witness = True
            sides = [self._sides(worlds[0], sharply)]
            if self.claim.relation is not Relation.EQUAL:
                worlds.append(self._twin(worlds[0], style))
                sides.append(self._sides(worlds[1], sharply))
            left, right = self._to_compare(sides)
            gap = entries(numbers.finite(numbers.subtract(left, right)))
            if any(map(excludes_zero, gap)):
                if self.sampler.unmet:
                    raise Unsupported("no point could be drawn that meets every hypothesis")
                self.witnesses = tuple(zip(worlds, sides, strict=True))
                return True
            self.agreements += 1
            is_sharp = sharply and self._is_sharp(gap, left, right, worlds)
            self.sharp_agreements += is_sharp
            return is_sharp or not sharply

    def _twin(self, world: World, style: Style) -> World:
        varying = set(self.claim.varying)
        for _ in range(4):
            twin = self.sampler.twin(world, style)
            moving = [cell for cell in world.cells if cell[0] in varying]
            for cell in moving:
                if cell not in twin.cells:
                    twin.cells[cell] = twin.draw(twin, cell)
            if not moving or any(
                not numbers.is_same(twin.cells[c], world.cells[c]) for c in moving
            ):
                return twin
        raise Undefined("no second point meets the hypotheses")

    def _sides(self, world: World, sharply: bool) -> tuple[Any, Any]:
        world.finest, world.known = arb.pos_inf() if sharply else None, {}
        world.is_test = sharply
        values: list[Any] = []
        for side in (self.claim.left, self.claim.right):
            world.evaluations = 0
            try:
                values.append(numbers.finite(compiled(side)(world)))
            except (OutsideDomain, Diverges) as error:
                values.append(error)
            except ZeroDivisionError:
                raise Undefined("division by zero") from None
            finally:
                self._evaluations += world.evaluations
        outside = [value for value in values if isinstance(value, Undefined)]
        if len(outside) == 1 and not self.sampler.unmet:
            if isinstance(outside[0], OutsideDomain):
                self.needs[outside[0].condition] = None
            if self.claim.relation is Relation.EQUAL:
                left, right = (None if own is outside[0] else own for own in values)
                self._lopsided.append((world, (left, right)))
        if outside:
            raise outside[0]
        return values[0], values[1]

    def _to_compare(self, sides: list[tuple[Any, Any]]) -> tuple[Any, Any]:
        (left, right), (other_left, other_right) = sides[0], sides[-1]
        if self.claim.relation is Relation.EQUAL:
            return left, right
        if self.claim.relation is Relation.UP_TO_CONSTANT:
            return numbers.subtract(left, right), numbers.subtract(other_left, other_right)
        if not all(excludes_zero(numbers.real(own)) for pair in sides for own in pair):
            raise Undefined("a side is zero, so there is no ratio")
        return left / right, other_left / other_right

    def _is_sharp(self, gap: list[Any], left: Any, right: Any, worlds: list[World]) -> bool:
        """Whether even the smallest term of either side would have shown."""
        sizes = [
            ball(own).abs_lower() for own in (*entries(left), *entries(right)) if excludes_zero(own)
        ]
        scale = min(max(sizes, default=arb(1)), *(world.finest or arb(1) for world in worlds))
        tolerance = arb(2) ** (-24 if self.is_approximate else -160)
        return all(ball(own).abs_upper() <= scale * tolerance for own in gap)

    def _point(self, world: World, left: Any, right: Any) -> Point:
        outcomes: dict[sympy.Basic, dict[int | None, sympy.Basic]] = {}
        for (leaf, indices, outcome), value in list(world.cells.items()):
            if isinstance(leaf, sympy.Basic):
                at = tuple(numbers.shown(fmpq(index)) for index in indices)
                name = (
                    leaf
                    if not at
                    else leaf(*at)
                    if isinstance(leaf, matrices.MatrixSymbol)
                    else leaf[at]
                )
                outcomes.setdefault(name, {})[outcome] = numbers.shown(value)
        values = {
            name: own[None] if None in own else sympy.Tuple(*(own[k] for k in sorted(own, key=str)))
            for name, own in outcomes.items()
        }
        for part in parts_of(self.sampler.survey.whole):
            if isinstance(part, AppliedUndef) and all(arg.is_commutative for arg in part.args):
                values[part.func] = shown_function(world, part.name, len(part.args))
        left, right = (
            nodes.NO_VALUE if own is None else numbers.shown(own) for own in (left, right)
        )
        return Point(values, left, right)


def _styles() -> Iterator[Style]:
    yield from (Style[name] for name in _FIRST_STYLES.split())
    yield from cycle(Style[name] for name in _LATER_STYLES.split())
