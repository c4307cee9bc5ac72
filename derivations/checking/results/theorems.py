"""What a theorem asserts is held against its premises and against the end of its proof."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.scope import Scope
from derivations.checking.fixes.fixes import find_fix
from derivations.checking.fixes.proposals import larger_edits, omissions, small_edits
from derivations.checking.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.claims import Claims
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import QUICK, THOROUGH, ProofSearch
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

    def end_of_proof(self, chain: Chain) -> Chain | None:
        return self._ends.get((chain.item.theorem, chain.head))

    def ruling(self, step: Obligation) -> Ruling:
        """For an assertion that its premises alone do not prove."""
        chain = step.chain
        end = self.end_of_proof(chain)
        if end is None or end.order < chain.order or len(chain.relations) > 1:
            return given("what a theorem asserts")
        last = end.rows[-1]
        if not (readings := list(step.readings_of(last, step.right))):
            return given("what a theorem asserts")
        claims = Claims(step.ledger, end, (last, step.right))
        search, against = ProofSearch(claims), f"the end of the proof (line {last.place.line})"
        agreed = given(f"what a theorem asserts; it agrees with {against}")
        held = search.run(readings, QUICK)
        if held.accepted:
            return agreed
        # If it agrees with an earlier row, any slip is the proof's own, and is reported there.
        for row in end.rows[-2:0:-1][:2]:
            if (earlier := list(step.readings_of(row, step.right))) and (
                search.run(earlier, QUICK).accepted
            ):
                return given(f"what a theorem asserts; it agrees with line {row.place.line}")
        near = [own for own in held.failed[:1] if names(own.sides[1]) <= names(own.sides[0])]
        fix = find_fix(claims, near, (None, step.right), small_edits)
        fix = fix or find_fix(claims, near, (None, step.right), larger_edits)
        if fix or find_fix(claims, near, (last, None), omissions):
            if search.run(readings, THOROUGH).accepted:
                return agreed
            if justification := claims.refute(near[0]):
                return replace(ruled(justification), fix=fix, against=against)
        return unknown(f"it was not shown to agree with {against}")
