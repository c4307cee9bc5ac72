"""What a theorem asserts is held against its premises and against the end of its proof."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.scope import Scope
from derivations.checking.fixes import edits
from derivations.checking.fixes.fixes import find_fix
from derivations.checking.policy import blame
from derivations.checking.policy.openings import named
from derivations.checking.search.claims import Claims
from derivations.checking.search.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.search import QUICK, THOROUGH, Result, Search
from derivations.checking.search.step import OpenStep
from derivations.checking.terms.trees import names


class Theorems:
    def __init__(self, scope: Scope) -> None:
        # The last chain of each proof that starts with a given term.
        self._ends = {
            (chain.item.theorem, chain.head): chain
            for chain in scope.chains
            if chain.item.theorem and chain.item.is_display and not chain.item.is_assertion
            if chain.relations and all(token.text == "=" for token in chain.relations)
        }

    def ruling(self, step: OpenStep, result: Result) -> Ruling:
        """For an assertion that its premises alone do not prove."""
        chain = step.chain
        defined = [own for own in result.closest() if own.rules and not own.unmatched]
        if named(step.left.term) and (found := blame.small_slip(step, defined[:1])):
            return found
        end = self._ends.get((chain.item.theorem, chain.head))
        if end is None or end.order < chain.order or len(chain.relations) > 1:
            return given("what a theorem asserts")
        last = end.rows[-1]
        if not (readings := list(step.readings_of(last, step.right))):
            return given("what a theorem asserts")
        claims = Claims(step.scope, end, (last, step.right))
        search, against = Search(claims), f"the end of the proof (line {last.place.line})"
        agreed = given(f"what a theorem asserts; it agrees with {against}")
        held = search.run(readings, QUICK)
        if held.accepted:
            return agreed
        near = [own for own in held.failed[:1] if names(own.sides[1]) <= names(own.sides[0])]
        fix = find_fix(claims, near, (None, step.right), blame.small_edits)
        fix = fix or find_fix(claims, near, (None, step.right), blame.larger_edits)
        if fix or find_fix(claims, near, (last, None), lambda _, __, term: edits.omissions(term)):
            if search.run(readings, THOROUGH).accepted:
                return agreed
            if decision := claims.refute(near[0]):
                return replace(ruled(decision), fix=fix, against=against)
        return unknown(f"it was not shown to agree with {against}")
