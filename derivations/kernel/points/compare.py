"""Comparing a claim's sides at one point after another."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import sympy
from flint import ctx, fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Point, Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.draws import Style
from derivations.kernel.points.evaluate import compiled
from derivations.kernel.points.numbers import (
    Diverges,
    GaveUp,
    OutsideDomain,
)
from derivations.kernel.points.probability import shown_function
from derivations.kernel.points.sampler import Sampler
from derivations.kernel.points.trial import (
    Comparer,
    Imprecise,
    Lopsided,
    Observation,
    Trial,
    Witness,
)
from derivations.kernel.points.world import MAX_EVALUATIONS, World
from derivations.kernel.trees import contains, leaves, parts_of

PRECISION, HIGH_PRECISION = 384, 8192
_FIRST_STYLES = "SMALL SIGNED GENERIC SIGNED LEAST POSITIVE"
_LATER_STYLES = "GENERIC NEARBY WIDE POSITIVE NEARBY LEAST"
_MAX_FAILURES, _MAX_EVALUATIONS = 60, 12_000
# Some failures take long, and seldom pass with other values.
_COSTS_OF_FAILURE: dict[type, int] = {GaveUp: 12, numbers.Unsettled: 6, Diverges: 4}
_ALWAYS, _MISSES_A_RESCUE = 12, 4


class PointSearch:
    """What the points tried so far have shown."""

    def __init__(self, claim: Claim, compare: Comparer) -> None:
        self.claim, self.compare, self.sampler = claim, compare, Sampler(claim)
        # Where the claim was seen to fail; and the trials that it passed.
        self.witnesses: tuple[Witness, ...] = ()
        self.passed: list[tuple[Trial, Observation]] = []
        self.sharp_agreements = 0
        # Whether any point met the hypotheses.
        self.has_point = False
        # Conditions that failed on one side alone.
        self.needs: dict[sympy.Basic, None] = {}
        self.obstacle = ""
        self.is_unsupported = self.is_too_large = self.gave_up = False
        self.diverges = self.diverges_alone = self.is_unsettled = False
        self.is_approximate = contains(
            self.sampler.survey.whole, sympy.Integral, nodes.Limit, nodes.Derivative, type(sympy.oo)
        )
        self._seeds = enumerate(_styles())
        self._failures = self._misses = 0
        self._lopsided: list[tuple[Trial, Witness]] = []
        self._failed: Trial | None = None
        self._spare = MAX_EVALUATIONS

    @property
    def agreements(self) -> int:
        return len(self.passed)

    @cached_property
    def is_closed(self) -> bool:
        """Whether the claim is about plain numbers, so that one point says all."""
        return (
            not leaves(self.sampler.survey.whole)
            and self.is_faithful
            and not contains(self.sampler.survey.whole, nodes.Density)
        )

    @property
    def is_over(self) -> bool:
        return (
            bool(self.witnesses)
            or self.is_unsupported
            or self.sampler.evaluations >= _MAX_EVALUATIONS
        )

    @property
    def is_faithful(self) -> bool:
        """Whether the points stand for all that the hypotheses allow.

        They must have no more independence than is stated. And the functions and spaces that are
        drawn are smooth, bounded and positive: counterexamples, but no evidence for all others.
        """
        if not self.sampler.survey.made_whole.isdisjoint(self.sampler.survey.random):
            return False
        if contains(
            self.sampler.survey.whole, nodes.Total, nodes.Extremum, matrices.Applied
        ) or any(isinstance(leaf, type) for leaf in leaves(self.sampler.survey.whole)):
            return False
        if contains(self.sampler.survey.whole, nodes.Limit) and contains(
            self.sampler.survey.whole, sympy.Indexed
        ):
            return False
        groups = [set(f.args) for f in self.claim.hypotheses if isinstance(f, facts.Independent)]
        return not groups or any(set(self.sampler.survey.random) <= group for group in groups)

    @property
    def has_switched_all(self) -> bool:
        """Whether every indicator was seen to be 0, and to be 1."""
        indicators = self.sampler.survey.parts(nodes.Indicator, sympy.KroneckerDelta)
        return all(
            (part, on) in self.sampler.switches for part in indicators for on in (True, False)
        )

    def counterexample(self) -> tuple[Point, ...]:
        return tuple(self._point(world, *sides) for world, sides in self.witnesses)

    def run(self, wanted: int, *, sharply: bool = False, patience: int = _MAX_FAILURES) -> None:
        """Go on until this many points agree, one does not, or there is no use in going on."""
        while (
            (self.sharp_agreements if sharply else self.agreements) < wanted
            and not self.is_over
            and self._failures < patience
            and not (self._failures and self.is_closed)
        ):
            seed, style = next(self._seeds)
            # Under a sum, hardly any other point gives every ln(1 − pₙ) a value.
            if self._misses % _MISSES_A_RESCUE == _MISSES_A_RESCUE - 1 and not sharply:
                self._misses, style = self._misses + 1, Style.CHANCES
            try:
                precisions = [PRECISION] if self.is_approximate else [PRECISION, HIGH_PRECISION]
                if not any(self._try(seed, style, bits, sharply) for bits in precisions):
                    raise Imprecise
            except Undefined as error:
                self.gave_up |= isinstance(error, GaveUp)
                self._misses += style is not Style.CHANCES
                cause = error.cause if isinstance(error, Lopsided) else error
                self._failures += _COSTS_OF_FAILURE.get(type(cause), 1)
                self.diverges |= isinstance(cause, Diverges) and not self.sampler.unmet
                self.obstacle = self.obstacle if isinstance(cause, OutsideDomain) else str(error)
            except Unsupported as error:
                self._failures += 20
                self.is_too_large = True
                self.obstacle = str(error)
                self.is_unsupported = self.has_point and not self.agreements and seed > 0

    def trial(self, world: World, style: Style, is_test: bool = False) -> Trial:
        return Trial(self.claim, self.sampler, world, style, is_test, self.is_approximate)

    def refute(self, trial: Trial, seen: Observation) -> None:
        if self.sampler.unmet:
            raise Unsupported("no point could be drawn that meets every hypothesis")
        if not all(self.sampler.is_constrained(world) for world, _ in seen.witnesses):
            raise Undefined("an element at which the hypotheses were not met")
        self._failed, self.witnesses = trial, seen.witnesses

    def take_missing_value(self) -> None:
        """Where one side has a value and the other was never seen to have one, they differ."""
        sides = {left is None for _, (_, (left, _)) in self._lopsided}
        # A divergence takes long to see.
        enough = 1 if self.is_closed else 2 if self.diverges_alone else _ALWAYS
        if (
            len(self._lopsided) >= enough
            and len(sides) == 1
            and not contains(self.sampler.survey.whole, type(sympy.I))
            and not (self.agreements or self.witnesses)
        ):
            self._failed, witness = self._lopsided[0]
            self.witnesses = (witness,)

    def would_agree(self, left: sympy.Expr, right: sympy.Expr) -> bool:
        """Whether other sides agree where the claim's own differ."""
        assert self._failed is not None
        if self._spare <= 0:  # All these trials share one allowance of terms.
            raise Undefined("too many terms were evaluated")
        before, other = self.sampler.evaluations, replace(self.claim, left=left, right=right)
        try:
            with ctx.workprec(PRECISION):
                return self.compare(replace(self._failed, claim=other, is_test=False)).holds
        finally:
            self._spare -= self.sampler.evaluations - before

    def run_at_high_precision(self) -> None:
        """One more point, for differences like 1 − erf(60) that no term of the claim hints at."""
        for seed, style in islice(enumerate(_styles()), 0 if self.is_approximate else 6):
            with suppress(Undefined, Unsupported):
                self._try(seed, style, HIGH_PRECISION, False)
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

    def _try(self, seed: int, style: Style, precision: int, sharply: bool) -> bool:
        """Whether the point settled anything."""
        with ctx.workprec(precision):
            trial = self.trial(self.sampler.world(seed, style), style, sharply)
            self.has_point = True
            try:
                seen = self.compare(trial)
            except Lopsided as error:
                if not self.sampler.unmet:
                    self._note(trial, error)
                raise
        if not seen.holds:
            self.refute(trial, seen)
            return True
        self.passed.append((trial, seen))
        self.sharp_agreements += seen.is_sharp
        return seen.is_sharp or not sharply

    def _note(self, trial: Trial, error: Lopsided) -> None:
        if isinstance(error.cause, numbers.Unsettled):
            self.is_unsettled = True
            return
        self._lopsided.append((trial, error.witness))
        self.diverges_alone |= isinstance(error.cause, Diverges)
        if isinstance(error.cause, OutsideDomain):
            self.needs[error.cause.condition] = None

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
