"""Two equations say the same if the gap between the sides of one is a multiple of the other's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from derivations.checking.fixes.edits import HALF, TWO
from derivations.checking.latex.tree import Node
from derivations.checking.results.shared import accepted, adopted, names_in
from derivations.checking.results.solving.premises import Equation
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import MINUS_ONE, ONE, ZERO, added, multiplied
from derivations.kernel.claim import Claim, Relation, Verdict
from derivations.kernel.decide import decide, difference

# Nobody multiplies both sides by more than this.
_MAX_OPERATIONS = 30
# The multiples that are tried where there is no ratio, as between vectors.
_USUAL = (ONE, MINUS_ONE, *(added((sign, own)) for own in (TWO, HALF) for sign in "+-"))


def _factors(expression: sympy.Expr, way: int) -> list[sympy.Expr]:
    """Those above the line, or for `way` −1 those below it."""
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(expression))
    return [
        base
        for base, exponent in powers
        if not base.is_number and (not exponent.is_Rational or exponent * way > 0)
    ]


def _gap(claims: Claims, equation: Equation) -> sympy.Expr | None:
    return difference(claims.build(Reading(equation.left, equation.right)).narrowed)


def essential_names(claims: Claims, equation: Equation, wanted: frozenset[str]) -> frozenset[str]:
    """An equation's names, less those of the factors that hold none of the `wanted` ones."""
    gap = _gap(claims, equation)
    if gap is None or not gap.is_commutative or gap.is_number:
        return equation.names
    found = (names_in(factor) for factor in _factors(gap, 1))
    return frozenset().union(*(own for own in found if not own.isdisjoint(wanted))) & equation.names


def is_linear_in(claims: Claims, equation: Equation, unknown: Node) -> bool:
    """Whether an equation in numbers is linear once its fractions are cleared."""
    reading = Reading(equation.left, equation.right)
    gap, leaf = _gap(claims, equation), claims.lowering(reading)(unknown)
    if gap is None or not isinstance(leaf, sympy.Symbol | sympy.Indexed):
        return False
    above = sympy.fraction(sympy.together(gap))[0]
    return bool(above.is_polynomial(leaf)) and sympy.degree(above, leaf) == 1


@dataclass(frozen=True)
class Multiple:
    """The premise's gap is `ratio` times the conclusion's, as the kernel proved."""

    claims: Claims
    premise: Equation
    conclusion: Equation
    ratio: sympy.Expr
    justification: Justification

    @classmethod
    def of(cls, claims: Claims, premise: Equation, conclusion: Equation) -> Multiple | None:
        """Raises `Unsupported`."""
        for ratio in _ratios(claims, premise, conclusion):
            reading = as_multiple(premise, conclusion, ratio)
            if found := accepted(claims, reading):
                return cls(claims, premise, conclusion, claims.lowering(reading)(ratio), found)
        return None

    def implication(self) -> Justification | None:
        """None if a factor that was divided out could itself be zero, so that a root is lost."""
        unknown = self.conclusion.unknown
        wanted = frozenset([unknown.text]) if unknown else self.conclusion.names
        assumed = []
        for factor in _factors(self.ratio, 1):
            if self._is_denominator(factor, self.conclusion) or self.sign_of(factor):
                continue
            if not wanted.isdisjoint(names_in(factor)):
                return None
            assumed.append(sympy.Ne(factor, 0, evaluate=False))
        # Anything at all is a multiple of a gap that is never zero.
        divided = {own for factor in _factors(self.ratio, 1) for own in (factor, -factor)}
        gap = _gap(self.claims, self.premise)
        if gap is None or (gap.is_commutative and divided.issuperset(_factors(gap, 1))):
            return None
        found = self.justification
        claim = replace(found.claim, hypotheses=(*found.claim.hypotheses, *assumed))
        return replace(found, claim=claim, assumed=(*found.assumed, *assumed))

    @cached_property
    def is_reversible(self) -> bool:
        """Whether every root of the conclusion is one of the premise."""
        unknown = self.conclusion.unknown
        return all(
            self._is_denominator(factor, self.premise)
            or (unknown and unknown.text not in names_in(factor))
            or self.sign_of(factor)
            for factor in _factors(self.ratio, -1)
        )

    def sign_of(self, value: sympy.Expr) -> int:
        """1 or −1 if the stated domains settle it, and otherwise 0."""
        if value.is_number:
            return int(sympy.sign(value))
        hypotheses = self.justification.claim.hypotheses
        for sign, relation in ((1, Relation.GREATER), (-1, Relation.LESS)):
            claim = Claim(value, sympy.S.Zero, relation, hypotheses=hypotheses)
            if decide(claim, may_test=False).verdict is Verdict.PROVED:
                return sign
        return 0

    @cached_property
    def sign_of_squares(self) -> int:
        """The ratio's sign, if all but its number are squares that the conclusion divides by."""
        number, rest = self.ratio.as_coeff_Mul()
        powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(rest)]
        is_positive = all(
            exponent.is_even and self._is_denominator(base, self.conclusion)
            for base, exponent in powers
        )
        return int(sympy.sign(number)) if is_positive else 0

    def _is_denominator(self, factor: sympy.Expr, equation: Equation) -> bool:
        gap = _gap(self.claims, equation)
        return gap is not None and any(own in (factor, -factor) for own in _factors(gap, -1))


def as_multiple(premise: Equation, conclusion: Equation, ratio: Node) -> Reading:
    return Reading(premise.gap, multiplied([ratio, added(("+", conclusion.gap))]))


def _ratios(claims: Claims, premise: Equation, conclusion: Equation) -> Iterator[Node]:
    both = Reading(premise.gap, conclusion.gap)
    if not claims.can_build(both):
        return
    if not claims.build(both).claim.left.is_commutative:
        yield from _USUAL
        return
    reading = Reading(Node("quotient", "", (premise.gap, conclusion.gap)), ZERO)
    ratio = difference(claims.build(reading).narrowed)
    if ratio is not None and ratio != 0 and sympy.count_ops(ratio) <= _MAX_OPERATIONS:
        yield adopted(claims, reading, ratio)
