"""Whether one equation or inequality follows from another, or surely does not."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from derivations.checking.facts.chains import ORDER_SIGNS
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.fixes.edits import TWO
from derivations.checking.fixes.fixes import Suspect
from derivations.checking.latex.tree import Node
from derivations.checking.results.numbers import has_decimals, result_in, to_digits
from derivations.checking.results.shared import accepted
from derivations.checking.results.solving.algebra import (
    degree_in,
    denominators,
    peeled,
    put_back,
    solved_for,
    unknowns_in,
)
from derivations.checking.results.solving.factors import Multiple, as_multiple, is_linear_in
from derivations.checking.results.solving.premises import TURNED, Equation, is_equivalence
from derivations.checking.search.claims import Claims, Justification
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import MINUS_ONE, ONE, ZERO, letters_in
from derivations.kernel.claim import Relation, Verdict

_RELATIONS = {
    "<": Relation.LESS,
    ">": Relation.GREATER,
    r"\le": Relation.AT_MOST,
    r"\ge": Relation.AT_LEAST,
}
_SOME_VALUE = Node("symbol", r"\mathrm{value}")


@dataclass(frozen=True)
class Inference:
    """A premise and a conclusion, with the facts of `unfolded` put into both.

    Its methods raise `Unsupported`.
    """

    claims: Claims
    premise: Equation
    conclusion: Equation
    unfolded: Reading
    # The conclusion before that.
    written: Equation

    @property
    def is_inequality(self) -> bool:
        return self.conclusion.sign in ORDER_SIGNS

    @cached_property
    def is_open(self) -> bool:
        """Whether the premise says something. Anything solves an identity."""
        reading = Reading(self.premise.left, self.premise.right)
        if not self.claims.can_build(reading):
            return False
        return self.is_inequality or not accepted(self.claims, reading)

    @property
    def is_idle(self) -> bool:
        """Whether the conclusion holds without the premise."""
        reading = Reading(self.conclusion.left, self.conclusion.right)
        return not self.is_inequality and bool(accepted(self.claims, reading))

    @cached_property
    def substituted(self) -> Justification | None:
        """The verdict on the premise, with the solution put back."""
        if (reading := _put_back(self.premise, self.conclusion)) is None:
            return None
        if self.claims.screen(reading) is not False:
            return self.claims.decide(reading)
        result = result_in(self.conclusion.right)
        is_rough = self.conclusion.sign == r"\approx"
        if (is_rough and result) or has_decimals(self.conclusion.right):
            rounded = to_digits(
                self.claims, reading, result if is_rough else None, roughly=is_rough
            )
            return self.claims.decide(rounded)
        return self.claims.refute(reading)

    @cached_property
    def _multiple(self) -> Multiple | None:
        return Multiple.of(self.claims, self.premise, self.conclusion)

    def proof(self, *, needs_only_a_root: bool) -> Justification | None:
        """That no solution is lost, or else only that the conclusion is one."""
        if self.is_inequality:
            return self._proof_of_inequality()
        if (found := self.substituted) is not None:
            if not found.outcome.accepted:
                return None
            if needs_only_a_root or self._has_one_root():
                return _by("putting the solution back", found)
        is_mutual = is_equivalence(self.conclusion.chain)
        multiple = self._multiple
        is_enough = multiple and (multiple.is_reversible or not is_mutual)
        if multiple and is_enough and (implied := multiple.implication()):
            return _by("a multiple of both sides", implied)
        implied = self._implied(self.premise, self.conclusion)
        if implied and is_mutual:
            return implied if self._implied(self.conclusion, self.premise) else None
        return implied or self._proof_by_solving()

    def _proof_by_solving(self) -> Justification | None:
        """A conclusion that is linear in a letter is as good as its solution for that."""
        conclusion = self.conclusion
        for unknown in () if conclusion.unknown else unknowns_in(conclusion.gap):
            solution = solved_for(conclusion, unknown)
            if solution and not self.claims.lowering(self.unfolded).arrays:
                solved = replace(self, conclusion=solution)
                found = solved.substituted if solved._has_one_root() else None
                if found is not None:
                    is_proved = found.outcome.verdict is Verdict.PROVED
                    return _by("putting its solution back", found) if is_proved else None
        return None

    def _has_one_root(self) -> bool:
        """A linear equation in one number has one, and so has one that an inverse solves."""
        unknown, value = self.conclusion.unknown, self.conclusion.right
        if unknown is None:
            return False
        is_linear = degree_in(self.premise.gap, unknown.text) == 1
        if unknown.text not in self.claims.lowering(self.unfolded).arrays:
            is_reversible = self.conclusion.left == unknown or not is_equivalence(
                self.conclusion.chain
            )
            core = peeled(self.premise.gap, unknown.text)
            return is_reversible and (
                is_linear or core == unknown or is_linear_in(self.claims, self._at(core), unknown)
            )
        first = next(node for node in value.walk() if node.kind not in ("sum", "term", "product"))
        return is_linear and first.kind == "power" and first[1] == MINUS_ONE

    def _at(self, core: Node) -> Equation:
        """The premise, or that the part of it which holds the unknown has some one value."""
        is_whole = core.kind == "sum" and core == self.premise.gap
        return self.premise if is_whole else self.premise.between(core, _SOME_VALUE)

    def _implied(self, premise: Equation, conclusion: Equation) -> Justification | None:
        """Points that meet an equation may all be special ones, so only a proof counts."""
        reading = _given(premise, conclusion)
        if not self.claims.screen(reading):
            return None
        found = self.claims.decide(reading)
        return found if found.outcome.verdict is Verdict.PROVED else None

    def _proof_of_inequality(self) -> Justification | None:
        multiple, sign = self._multiple, self.conclusion.sign
        if multiple and (way := multiple.sign_of(multiple.ratio) or multiple.sign_of_squares):
            is_kept = sign == (self.premise.sign if way > 0 else TURNED[self.premise.sign])
            if is_kept:
                return _by("a multiple of both sides", multiple.justification)
        implied = self._implied(self.premise, self.conclusion)
        if implied and is_equivalence(self.conclusion.chain):
            return implied if self._implied(self.conclusion, self.premise) else None
        return implied

    def may_lose_a_root(self) -> bool:
        """Whether the conclusion is one way for the premise to hold."""
        if self.substituted:
            return self.substituted.outcome.verdict is not Verdict.REFUTED
        if self._multiple and self._multiple.is_reversible:
            return True
        backwards = _given(self.conclusion, self.premise)
        return bool(self.claims.screen(backwards)) and not self.claims.probe(backwards)

    def may_gain_a_root(self) -> bool:
        """Whether an equivalence that was not proved does hold one way."""
        is_mutual = is_equivalence(self.conclusion.chain) and not self.is_inequality
        return is_mutual and self._implied(self.premise, self.conclusion) is not None

    def moved_bound(self) -> Justification | None:
        """Equivalent inequalities have their sides meet at the same points."""
        if not is_equivalence(self.conclusion.chain):
            return None
        reading = _put_back(replace(self.premise, sign="="), replace(self.conclusion, sign="="))
        return self.claims.refute(reading) if reading else None

    def is_turned_wrongly(self) -> bool:
        """Whether an inequality is a multiple of the one before, but points the wrong way."""
        multiple = self._multiple
        way = (multiple.sign_of(multiple.ratio) or multiple.sign_of_squares) if multiple else 0
        is_less = (self.premise.sign in ("<", r"\le")) == (way > 0)
        return bool(way) and is_less != (self.conclusion.sign in ("<", r"\le"))

    def counterexample(self) -> Justification | None:
        """Where the premise holds and the conclusion does not, or where a solution fails."""
        if not self.is_inequality:
            if self.substituted and self.substituted.reading.relation is Relation.ROUNDED:
                return self.substituted
            return self.claims.refute(_given(self.premise, self.conclusion)) or self.substituted
        if self.premise.rows != (0, 1):
            return self.moved_bound()
        pairs = [(self.premise, self.conclusion)]
        pairs += [(self.conclusion, self.premise)] * is_equivalence(self.conclusion.chain)
        for reading in (_given(*pair) for pair in pairs):
            premises = (*reading.premises, *self._unsaid_signs())
            if found := self.claims.refute(replace(reading, premises=premises)):
                return found
        return self.moved_bound()

    def _unsaid_signs(self) -> Iterator[Node]:
        """A text that multiplies an inequality by a letter takes that to be positive."""
        declared, item = self.claims.scope.declarations, self.claims.item
        gaps = self.premise.gap, self.conclusion.gap
        letters = letters_in(gaps[0]) | letters_in(gaps[1])
        is_linear = len(letters) == 1 and all(degree_in(gap, min(letters)) == 1 for gap in gaps)
        for name in sorted(() if is_linear else letters):
            if not declared.domain(name, item):
                yield Node("relation", ">", (Node("symbol", name), ZERO))

    def suspects(self) -> Iterator[Suspect]:
        """The conclusion's sides as they are written, the right one first."""
        written = self.written
        for failing in self._ways_to_fail():
            reading = failing(self.conclusion)
            if reading and self.claims.can_build(reading) and self.claims.probe(reading):
                yield self._suspect(written, reading, failing, 1)
                if not written.unknown:
                    yield self._suspect(written, reading, failing, 0)
                if reading.equations or self.substituted:
                    return

    def _ways_to_fail(self) -> Iterator[Callable[[Equation], Reading | None]]:
        """For an inequality, they compare the points at which its two sides meet."""
        premise = replace(self.premise, sign="=")
        yield lambda edited: _put_back(premise, replace(edited, sign="="))
        yield lambda edited: _given(premise, replace(edited, sign="="))
        yield from (partial(as_multiple, premise, ratio=ratio) for ratio in (TWO, ONE, MINUS_ONE))

    def _suspect(
        self,
        written: Equation,
        reading: Reading,
        failing: Callable[[Equation], Reading | None],
        side: int,
    ) -> Suspect:
        def reading_with(term: Node) -> Reading:
            sides = (written.left, term) if side else (term, written.right)
            edited = self.unfolded.between(*sides).sides
            return failing(written.between(*edited)) or reading

        term = written.right if side else written.left
        other = Node("product", "", (self.premise.left, self.premise.right))
        row = written.chain.rows[written.rows[side]]
        return Suspect(self.claims, reading, row, term, other, reading_with, keeps_copies=False)


def _put_back(premise: Equation, solution: Equation) -> Reading | None:
    found = put_back(premise, solution) if solution.sign not in ORDER_SIGNS else None
    return Reading(found.left, found.right) if found else None


def _given(premise: Equation, conclusion: Equation) -> Reading:
    """The conclusion under the premise, wherever it has a value."""
    relation = _RELATIONS.get(conclusion.sign, Relation.EQUAL)
    reading = Reading(conclusion.left, conclusion.right, relation)
    nonzero = tuple(Node("relation", r"\ne", (own, ZERO)) for own in denominators(conclusion.gap))
    if premise.sign in ORDER_SIGNS:
        return replace(
            reading, premises=(Node("relation", premise.sign, (premise.left, premise.right)),)
        )
    origin = f"line {premise.chain.line}"
    fact = Fact(premise.left, premise.right, None, origin=origin, role=Role.IMPOSED)
    return replace(reading, equations=(fact,), premises=nonzero)


def _by(method: str, found: Justification) -> Justification:
    outcome = replace(found.outcome, method=f"{method}, {found.outcome.method}")
    return replace(found, outcome=outcome)
