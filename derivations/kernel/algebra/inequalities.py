"""Showing that a normal form is not negative.

A goal is closed by what `signs.py` knows. Otherwise its factors are taken apart, and each tactic
of `_Goals.TACTICS` may trade it for goals that imply it. The search deepens step by step, and is
bounded by a count. Failure means nothing. Atoms are treated as unrelated numbers, except by the
tactic that knows their kind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from math import gcd

from derivations.kernel.algebra.averages import log_groups, log_sum_bound, recombined
from derivations.kernel.algebra.cases import has_average, in_each_case, supposing
from derivations.kernel.algebra.functions import ELEMENT, HALF_TANGENT, SYMBOL
from derivations.kernel.algebra.growth import limit
from derivations.kernel.algebra.integrals import is_smooth
from derivations.kernel.algebra.powers import EXP, IMAGINARY, LOG, exp, log, settle
from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Atom,
    Scalar,
    atoms_within,
)
from derivations.kernel.algebra.signs import is_within, sign
from derivations.kernel.algebra.variables import (
    BOUND,
    INTEGRAL,
    Range,
    assume_in_range,
    bound,
    slope,
    substitute,
)
from derivations.kernel.claim import LimitExceeded, Undefined, Unsupported

MAX_GOALS, _MAX_STEPS, _MAX_DEPTH, _MAX_TERMS = 250, 7_000, 5, 60


def is_nonnegative(gap: Scalar, is_strict: bool, lemmas: Callable[[], list[Scalar]]) -> bool:
    """`lemmas` gives forms that are known not to be negative, and is called only if need be."""
    if any(atom.kind is IMAGINARY for atom in atoms_within(gap)):
        raise Unsupported("an inequality between complex numbers")
    # A root is an exponential here, and so counts as positive even where it is zero.
    logs = (atom.args[0] for atom in atoms_within(gap) if atom.kind is LOG)
    if is_strict and not all(is_within(argument, NONZERO) for argument in logs):
        return False
    goals = _Goals(lemmas)
    for depth in range(_MAX_DEPTH + 1):
        goals.was_cut_short = False
        if goals.shows(gap, is_strict, depth):
            return True
        if not goals.was_cut_short:
            break
    return False


class _Goals:
    def __init__(self, lemmas: Callable[[], list[Scalar]]) -> None:
        self._lemmas, self.left, self.was_cut_short = lemmas, MAX_GOALS, False
        # Lemmas speak of sums and means, so they are no use once one term has been singled out.
        self.is_pointwise = False
        self.used: list[Scalar] = []

    @cached_property
    def lemmas(self) -> list[Scalar]:
        return [settle(lemma) for lemma in self._lemmas()]

    def shows(self, goal: Scalar, is_strict: bool, depth: int) -> bool:
        goal = whole = settle(goal)
        is_costly = len(goal.num) > _MAX_TERMS or goal.ring.steps > _MAX_STEPS
        if self.left <= 0 or (depth and is_costly):
            return False
        self.left -= 1
        if is_within(goal, POSITIVE if is_strict else NONNEGATIVE):
            return True
        if is_within(goal, NONPOSITIVE):
            return False
        if depth == 0:
            self.was_cut_short = True
            return False
        known, unsure = _by_factors(goal, is_strict)
        if len(unsure) > 1 and self._factor_by_factor(known, unsure, is_strict, depth - 1):
            return True
        if unsure:
            goal = goal.ring.product(unsure) * known
        for tactic in self.TACTICS:
            if goal.ring.steps > _MAX_STEPS:
                break
            # Sines are smooth only with the denominators that their normal form has.
            is_periodic = tactic is _Goals.by_slope and any(
                a.kind is HALF_TANGENT for a in whole.atoms
            )
            try:
                if any(tactic(self, whole if is_periodic else goal, is_strict, depth - 1)):
                    return True
            except LimitExceeded:
                raise
            except (Undefined, Unsupported):
                continue
        return False

    def _factor_by_factor(
        self, known: int, unsure: list[Scalar], is_strict: bool, depth: int
    ) -> bool:
        *others, last = sorted(unsure, key=lambda factor: len(factor.num))
        for factor in others:
            if not self.shows(factor, is_strict, depth):
                if not self.shows(-factor, is_strict, depth):
                    return False
                known = -known
        return self.shows(last * known, is_strict, depth)

    def by_lemma(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """Take away the multiple of a lemma or a hypothesis that cancels an atom's top power."""
        facts = [
            (fact * (1 if mask & POSITIVE else -1), not mask & ~NONZERO)
            for fact, mask in goal.ring.facts.items()
            if mask & NONZERO != NONZERO
            and all(name in goal.free for name in fact.free if isinstance(name, Atom))
            and len(fact.num) > 1
        ]
        lemmas = [] if self.is_pointwise else [(lemma, False) for lemma in self.lemmas]
        for lemma, is_positive in (*lemmas, *facts):
            multiples = []
            for atom in (atom for atom in lemma.atoms if atom in goal.atoms):
                if lemma in self.used or (
                    has_average(lemma) and not has_average(atom) and has_average(goal)
                ):
                    continue
                mine, theirs = goal.coefficients(atom) or [], lemma.coefficients(atom) or []
                if len(mine) == len(theirs) > 1:
                    multiple = mine[-1] / theirs[-1]
                    if is_within(multiple, NONNEGATIVE) and is_within(
                        multiple.denominator, NONZERO
                    ):
                        multiples.append(multiple)
            for multiple in dict.fromkeys(multiples):
                is_gained = is_positive and is_within(multiple, POSITIVE)
                self.used.append(lemma)
                try:
                    is_shown = self.shows(
                        goal - multiple * lemma, is_strict and not is_gained, depth
                    )
                finally:
                    self.used.pop()
                yield is_shown

    def by_square(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """at² + bt + c, where t is a power of an atom, has no sign change if 4ac ≥ b²."""
        for atom in goal.atoms:
            line = goal.coefficients(atom) or []
            stride = gcd(*(power for power, coefficient in enumerate(line) if coefficient))
            if stride and len(line) > 2:
                stride = stride if len(line) == 2 * stride + 1 else stride // 2
                if len(line) == 2 * stride + 1:
                    c, b, a = line[::stride]
                    yield (
                        self.shows(a, is_strict, depth)
                        and (is_within(a, POSITIVE) or self.shows(c, False, depth))
                        and self.shows(a * c * 4 - b * b, is_strict, depth)
                    )

    def by_logarithms(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """w·ln u ≥ w·(1 − 1/u) for w ≥ 0. Alone, that has the sign of w·ln u itself."""
        groups, rest = log_groups(goal, lambda atom: atom.kind is LOG)
        if groups:
            tangents = (weight * (-(ratio**-1) + 1) for weight, ratio in groups)
            yield self.shows(rest + goal.ring.sum(tangents), is_strict, depth)

    def by_exponential(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """In c·eᵛ + rest: square a root; compare logarithms; or use the tangent, eᵛ ≥ 1 + v."""
        for atom in (atom for atom in goal.atoms if atom.kind is EXP):
            line = goal.coefficients(atom) or []
            if len(line) != 2:
                continue
            (rest, scale), square = line, exp(atom.args[0] * 2)
            is_root = not any(other.kind is EXP for other in square.atoms)
            if is_within(scale, NONNEGATIVE):
                if is_root:
                    yield self.shows(scale * scale * square - rest * rest, is_strict, depth)
                    continue
                if is_within(scale, POSITIVE) and is_within(rest, NEGATIVE):
                    yield self.shows(log(scale) + atom.args[0] - log(rest), is_strict, depth)
                yield self.shows(scale * (atom.args[0] + 1) + rest, is_strict, depth)
            elif is_root:
                yield self.shows(rest, False, depth) and self.shows(
                    rest * rest - scale * scale * square, is_strict, depth
                )
            elif is_within(scale, NEGATIVE) and is_within(rest, POSITIVE):
                yield self.shows(log(rest) - log(scale) - atom.args[0], is_strict, depth)

    def by_cases(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        yield in_each_case(goal, lambda case: self._pointwise(case, is_strict, depth))

    def by_terms(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """Put the sums, integrals or means of one kind under one sign, and bound what is there."""
        for average, body, rest in recombined(goal):
            mass = average(goal.ring.one) if average.is_finite else None
            if mass is not None and is_within(mass, POSITIVE):
                yield self._pointwise(body + rest / mass, is_strict, depth)
            if self.shows(rest, is_strict, 0):
                yield self._pointwise(body, False, depth)
            if (least := log_sum_bound(average, body)) is not None:
                yield self.shows(least + rest, is_strict, depth)

    def _pointwise(self, goal: Scalar, is_strict: bool, depth: int) -> bool:
        before, self.is_pointwise = self.is_pointwise, True
        try:
            return self.shows(goal, is_strict, depth)
        finally:
            self.is_pointwise = before

    def by_slope(self, goal: Scalar, is_strict: bool, depth: int) -> Iterator[bool]:
        """The goal holds at some point, and rises from there. Twice, this is convexity."""
        kinds = {atom.kind for atom in atoms_within(goal)}
        # Polynomials in several letters are left to the tactics above, which are cheaper.
        is_apt = kinds - {SYMBOL, BOUND} or len(goal.atoms) == 1
        if self.used or not is_apt or not kinds <= {SYMBOL, BOUND, EXP, LOG, HALF_TANGENT, ELEMENT}:
            return
        ring = goal.ring
        variables = [
            atom
            for atom in dict.fromkeys(atoms_within(goal))
            if atom.kind is BOUND or (atom.kind is SYMBOL and atom.args[1].is_Symbol)
        ]
        for variable in variables[:3]:
            others = [other.value for other in variables[:3] if other is not variable]
            for start in (ring.zero, ring.one, *others):
                try:
                    yield self._rises_from(goal, variable, start, is_strict, depth)
                except Undefined:
                    continue

    def _rises_from(
        self, goal: Scalar, variable: Atom, start: Scalar, is_strict: bool, depth: int
    ) -> bool:
        name = variable.args[1] if variable.kind is SYMBOL else variable
        distance = variable.value - start
        if not self.shows(at_start := substitute(goal, {name: start}), False, 0):
            return False
        must_climb = is_strict and not is_within(at_start, POSITIVE)
        if must_climb and not is_within(distance, NONZERO):
            return False
        signs = sign(distance)
        for side, mask in ((1, POSITIVE), (-1, NEGATIVE)):
            if signs & mask:
                with supposing(distance, mask):
                    low, high = (start, variable.value)[::side]
                    between = bound(goal.ring, span := Range(INTEGRAL, low, high), goal.free)
                    assume_in_range(between, span)
                    moved = substitute(goal, {name: between.value})
                    if (
                        not is_smooth(moved, between)
                        or limit(moved, between, start, side) != at_start
                    ):
                        return False
                    if not self._pointwise(slope(moved, between) * side, must_climb, depth):
                        return False
        return True

    TACTICS = (by_lemma, by_square, by_logarithms, by_exponential, by_cases, by_terms, by_slope)


def _by_factors(goal: Scalar, is_strict: bool) -> tuple[int, list[Scalar]]:
    """The sign of the settled factors, and the others. A divisor is not zero."""
    number, factors = goal.factors()
    known, unsure = 1 if number > 0 else -1, []
    for factor, power in factors:
        signs = sign(factor) & (NONZERO if power < 0 or not is_strict else ~0)
        if power % 2 == 0 and not signs & ~NONZERO:
            continue
        if signs in (POSITIVE, NEGATIVE):
            known *= 1 if signs == POSITIVE else -1
        else:
            unsure += [factor] * (2 - power % 2)
    return known, unsure
