"""A formula holds only in the range that is stated with it, and a density only on its support."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.domains import MINUS_INFINITY, Domain, range_of
from derivations.checking.facts.fact import name_of
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import RELATIONS, Lowering
from derivations.checking.search.hypotheses import Hypotheses, leaves_by_name, name_of_leaf
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    BINDERS,
    INFINITY,
    factors_of,
    kinds,
    names,
    rebuilt,
    substituted,
)
from derivations.kernel.claim import Claim, Unsupported
from derivations.kernel.decide import agrees
from derivations.kernel.replay.records import RangeCondition
from derivations.kernel.trees import evaluated, leaves, substitute

_CLIPPED = "a density is zero outside its range"
_CLOSED = {sympy.Gt: sympy.Ge, sympy.Lt: sympy.Le}
_OF_DENSITIES = ("f", "g", "p", "q", r"\pi")

# The operators that a term stands under, the outermost first.
_Around = tuple[Node, ...]


class OutOfRange(Unsupported):
    """A formula is used where it does not hold."""


@dataclass(frozen=True)
class _Use:
    """One condition on one use of a formula."""

    formula: str
    condition: sympy.Rel
    around: _Around
    # The names in the range's own ends, such as the a and b of [a, b].
    ends: frozenset[sympy.Basic]
    # Whether the formula is taken at its own variable, which is then understood to be in range.
    is_literal: bool


class Extents:
    def __init__(self, scope: Scope, chain: Chain, lower: Lowering, hypotheses: Hypotheses) -> None:
        self.scope, self.chain, self.lower = scope, chain, lower
        self._hypotheses = hypotheses
        self._possible: dict[tuple[sympy.Basic, frozenset[sympy.Basic]], bool] = {}

    def needs(self, reading: Reading, conditions: Sequence[RangeCondition]) -> Iterator[sympy.Rel]:
        """What must be assumed for each formula to be in range.

        Raises `OutOfRange` if that cannot hold, or would narrow the stated domains.
        """
        for use in (*self._uses_of_facts(conditions), *self._uses_of_families(reading)):
            beyond = OutOfRange(f"it takes {use.formula} beyond the range where that holds")
            for condition in self._at_ends(use.condition, use.around):
                if not self._is_possible(condition, use.ends):
                    raise beyond
                is_understood = use.is_literal and condition is use.condition
                if not is_understood and self._is_possible(condition.negated, frozenset()):
                    if not self._hypotheses.is_open(condition):
                        raise beyond
                    yield condition

    def _uses_of_facts(self, conditions: Sequence[RangeCondition]) -> Iterator[_Use]:
        for use in conditions:
            if any(side.kind == "element" for side in use.here.children):
                continue  # An observation lies where its density does.
            sides = map(self.lower.number, use.here.children)
            relation = RELATIONS[use.here.text](*sides, evaluate=False)
            fixed = names(use.stated) - use.premise.parameters
            ends = frozenset(leaf for leaf in leaves(relation) if name_of_leaf(leaf) in fixed)
            yield _Use("a formula", relation, use.around, ends, use.here == use.stated)

    def _uses_of_families(self, reading: Reading) -> Iterator[_Use]:
        for around, node in _nodes([own for own in reading.sides if "function" in kinds(own)]):
            if not self.lower.is_standard(node) or node[0].kind == "element":
                continue
            value, support = self.lower(node[0]), self.lower.distribution(node).support
            for kind, end in ((sympy.Ge, support.lower), (sympy.Le, support.upper)):
                if value.is_commutative and not end.is_infinite:
                    relation = kind(value, end, evaluate=False)
                    yield _Use(
                        "a density's formula", relation, around, leaves(end), value.is_Symbol
                    )

    def _at_ends(self, condition: sympy.Rel, around: _Around) -> Iterator[sympy.Rel]:
        """The condition at each end of each operator that runs over one of its names."""
        if not around:
            yield condition
            return
        outer, inner = around[:-1], around[-1]
        variable = self.lower(inner[1])
        if inner.kind != "ranged" and variable in leaves(condition):
            # A space that is only named is taken to be the formula's own range.
            if not any(side == variable for side in condition.args):
                raise OutOfRange("it takes a formula where its range cannot be checked")
            return
        if variable not in leaves(condition):
            yield from self._at_ends(condition, outer)
            return
        is_reached = inner.text in ("sum", "prod")
        if not is_reached and isinstance(condition, sympy.Ne):
            return
        kind = condition.func if is_reached else _CLOSED.get(condition.func, condition.func)
        gap = evaluated(condition.lhs) - evaluated(condition.rhs)
        for end in map(self.lower.number, inner.children[2:]):
            if not end.is_infinite:
                left, right = (substitute(own, {variable: end}) for own in condition.args)
            elif variable not in leaves(slope := gap.diff(variable)):
                left, right = slope * sympy.sign(end), sympy.S.Zero
            else:
                continue
            yield from self._at_ends(kind(left, right, evaluate=False), outer)

    def _is_possible(self, condition: sympy.Rel, ends: frozenset[sympy.Basic]) -> bool:
        """Whether some point meets it, with those `ends` positive whose sign is open."""
        if (condition, ends) not in self._possible:
            whole = sympy.Tuple(*condition.args)
            stated = self._hypotheses.domains(whole, leaves_by_name(whole), self.lower)
            signs = (
                sympy.Gt(leaf, 0, evaluate=False)
                for leaf in sorted(ends & leaves(whole), key=str)
                if leaf.is_Symbol and self._hypotheses.is_open(leaf)
            )
            claim = Claim(sympy.S.Zero, sympy.S.Zero, hypotheses=(*stated, *signs, condition))
            self._possible[condition, ends] = bool(agrees(claim))
        return self._possible[condition, ends]

    def clipped(self, reading: Reading) -> Reading:
        """The reading with each integral cut down to where its density is not zero."""
        left, right = map(self._clip, (reading.left, reading.right))
        if (left, right) == (reading.left, reading.right):
            return reading
        return replace(reading.between(left, right), others=reading.others | {_CLIPPED})

    def _clip(self, term: Node) -> Node:
        if "int" not in kinds(term):
            return term
        term = rebuilt(term, map(self._clip, term.children))
        if (term.kind, term.text) != ("ranged", "int"):
            return term
        body, variable, low, high = term.children
        ranges = {found for own in factors_of(body) if (found := self._range(own, variable))}
        moving = frozenset().union(*(names(end) for own in ranges for end in own))
        if variable.text in moving or (moving and len(ranges) > 1):
            return term
        for first, last in sorted(ranges, key=repr):
            if self._is_below(low, first) and not self._is_below(high, first):
                low = first
            if self._is_below(last, high) and not self._is_below(last, low):
                high = last
        return rebuilt(term, (body, variable, low, high))

    def _range(self, factor: Node, variable: Node) -> tuple[Node, Node] | None:
        """That of a standard density, or of one that has one formula and one range."""
        if self.lower.is_standard(factor):
            return range_of(variable.text, factor) if factor[0] == variable else None
        is_named_so = factor.kind == "function" and letter(factor.text.strip("{")) in _OF_DENSITIES
        if not (factor.kind == "density" or (is_named_so and self.scope.usage.says("density"))):
            return None
        facts = self.scope.equations.definitions(name_of(factor), self.chain)
        if len({fact.chain for fact in facts}) != 1 or not (values := facts[0].bindings(factor)):
            return None
        conditions = (substituted(own, values) for own in facts[0].conditions)
        on_variable = tuple(own for own in conditions if variable in own.children)
        return Domain(on_variable).ends(variable.text)

    def _is_below(self, low: Node, high: Node) -> bool:
        if low in (high, INFINITY) or high == MINUS_INFINITY:
            return False
        if low == MINUS_INFINITY or high == INFINITY:
            return True
        try:
            gap = evaluated(self.lower.number(high)) - evaluated(self.lower.number(low))
        except Unsupported:
            return False
        return bool(gap.is_positive)


def _nodes(terms: Sequence[Node], around: _Around = ()) -> Iterator[tuple[_Around, Node]]:
    for term in terms:
        yield around, term
        if term.kind in BINDERS:
            yield from _nodes(term.children[:1], (*around, term))
            yield from _nodes(term.children[2:], around)
        else:
            yield from _nodes(term.children, around)
