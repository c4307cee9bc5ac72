"""An equation that does not follow may be a new one. It is refuted only on evidence of a slip."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from derivations.checking.facts.fact import named
from derivations.checking.fixes.choice import best_among
from derivations.checking.fixes.edits import Slip
from derivations.checking.fixes.fixes import Repair
from derivations.checking.language import cues, prose
from derivations.checking.results.shared import hesitation, resting_on
from derivations.checking.results.solving import premises
from derivations.checking.results.solving.algebra import (
    degree_in,
    has_free_constant,
    is_affine,
    opaque_parts,
    unknowns_in,
)
from derivations.checking.results.solving.factors import essential_names
from derivations.checking.results.solving.grounds import MAX_SYSTEM, Grounds
from derivations.checking.results.solving.inference import Inference
from derivations.checking.results.solving.premises import MAX_ROWS, Link
from derivations.checking.results.solving.unfolding import letters_of
from derivations.checking.rulings import Ruling, ruled
from derivations.checking.search.search import THOROUGH
from derivations.checking.terms.trees import (
    MOMENTS,
    ZERO,
    free_elements,
    kinds,
    may_be_label,
    names,
)
from derivations.kernel.claim import Verdict


@dataclass(frozen=True)
class FailedInference:
    """Its methods raise `Unsupported`."""

    grounds: Grounds
    inference: Inference

    def ruling(self) -> Ruling | None:
        step, inference = self.grounds.step, self.inference
        if self._is_excused() or (firmness := self._firmness()) is Link.NONE:
            return None
        if not self._is_evident(firmness) or self._is_own_inverse():
            return None
        found, fix = inference.counterexample(), self._fix
        if fix is None and "density" in kinds(inference.premise.gap):
            return None
        if found is None and fix and not inference.is_inequality:
            found = inference.claims.refute(fix.reading)
        if found is None or found.outcome.verdict is not Verdict.REFUTED:
            return None
        if step.readings and step.search.run(step.readings, THOROUGH).accepted:
            return None
        ruling = ruled(resting_on(found, inference.unfolded), Grounds.in_words(inference.premise))
        return replace(ruling, fix=fix and replace(fix, is_safe=False), rule="does-not-follow")

    @cached_property
    def _fix(self) -> Repair | None:
        return best_among(self.inference.suspects())

    @cached_property
    def _essential(self) -> frozenset[str]:
        """The premise's names, less those that may be divided out."""
        conclusion = self.inference.conclusion
        wanted = frozenset([conclusion.unknown.text]) if conclusion.unknown else conclusion.names
        return essential_names(self.inference.claims, self.inference.premise, wanted)

    @cached_property
    def _has_one_letter(self) -> bool:
        elements = free_elements(self.inference.premise.gap)
        count = sum(own.text in self._essential for own in elements)
        return len(self._essential) == 1 and count < 2

    def _is_excused(self) -> bool:
        step, premise, conclusion = self.grounds.step, *self._equations
        unknown = conclusion.unknown
        return bool(
            hesitation(step.chain.item)
            or cues.find("inexact", self.grounds.setting.words)
            or not opaque_parts(conclusion) <= opaque_parts(premise)
            # A mean says nothing of the values of its variable.
            or any(own.text in MOMENTS for own in opaque_parts(premise) - opaque_parts(conclusion))
            or not letters_of(conclusion.gap) <= letters_of(premise.gap)
            or has_free_constant(premise, conclusion)
            # With one root, `±` gives the error of a measurement.
            or (unknown and not step.right.term and degree_in(premise.gap, unknown.text) < 2)
            or self._was_solved()
            or self._is_superseded()
            or self._may_rest_on_more()
            or (premise.left == conclusion.left and conclusion.right == ZERO)
            # In "the slope is zero, that is, b = 0" the words speak of the conclusion.
            or (premise.slope_in == ZERO and conclusion.right == ZERO)
            or bool(step.right.ambiguities and "/" in step.right.side.text)
            or not self._essential
            or _is_update(premise)
        )

    def _may_rest_on_more(self) -> bool:
        """Whether p and q may sum to one, or a value that was put in is of an earlier problem."""
        premise, conclusion = self._equations
        earliest = premise.chain.order - MAX_SYSTEM
        return {"p", "q"} <= premise.names | conclusion.names or any(
            fact.chain and fact.chain.order < earliest and not names(fact.value)
            for fact in self.inference.unfolded.facts
        )

    def _is_own_inverse(self) -> bool:
        """Whether it multiplies by a label of ±1, where it would divide by another number."""
        edit = self._fix.edit if self._fix else None
        return bool(edit and edit.slip is Slip.INVERSE and may_be_label(edit.target))

    def _was_solved(self) -> bool:
        """Whether the zero of this derivative was found before, so that this is something else."""
        grounds, premise = self.grounds, self.inference.premise
        return premise.slope_in is not None and any(
            chain.order > premise.chain.order and chain.head == grounds.conclusion.left
            for chain in grounds.setting.earlier
        )

    def _is_superseded(self) -> bool:
        """Whether a nearer display sets the same thing to another number."""
        step, source = self.grounds.step, self.inference.premise.chain
        ends = {row.term for row in source.rows if row.term and names(row.term)}
        return any(
            chain.item.is_display and chain.item.order > source.item.order
            for chain in step.scope.chains[source.order + 1 : step.chain.order]
            if chain.head and not names(chain.head) and chain.rows[-1].term in ends
        )

    @property
    def _equations(self) -> tuple[premises.Equation, premises.Equation]:
        return self.inference.premise, self.inference.conclusion

    def _firmness(self) -> Link:
        """SOLVING if the conclusion is surely meant to follow from this premise alone."""
        grounds, premise = self.grounds, self.inference.premise
        if premise.slope_in is not None and ZERO not in (row.term for row in premise.chain.rows):
            return self._firmness_of_a_slope()
        link, is_nearest = grounds.setting.link, premise.chain is grounds.setting.earlier[0]
        is_turned_round = grounds.is_turned_round(premise)
        is_solution = (self.inference.written.unknown and not premise.unknown) or is_turned_round
        if link is Link.ROW:
            if is_solution and (premise.slope_in or premise.others):
                return Link.INFERENCE
            link = self._firmness_of_a_row(bool(is_solution)) if is_nearest else Link.NONE
        elif link is Link.INFERENCE and is_solution and (is_nearest or premise.others):
            link = Link.SOLVING
        elif link is Link.NONE and premise.slope_in:
            # As in "f′(x) = 0 when x = 3".
            is_said = is_nearest and cues.FORMULA in grounds.step.chain.item.sentence
            link = Link.SOLVING if is_said else self._firmness_of_a_slope()
        elif link is Link.NONE:
            # With no word between them, only a rearranged equation was taken for a premise.
            link = Link.INFERENCE
        is_alone = self._has_one_letter or not self._has_other_grounds()
        return link if is_alone else min(link, Link.INFERENCE)

    def _firmness_of_a_row(self, is_solution: bool) -> Link:
        premise = self.inference.premise
        goes_on = self.grounds.follows(premise.chain) or self._ends_in_a_formula()
        # Rows that are linear in all their letters are more often a system.
        goes_on |= is_solution and not is_affine(premise)
        if self._has_one_letter and (is_solution or goes_on):
            return Link.SOLVING
        return Link.INFERENCE if goes_on else Link.NONE

    def _firmness_of_a_slope(self) -> Link:
        """For a formula that only the words set to zero, or a hat on its variable."""
        setting, premise = self.grounds.setting, self.inference.premise
        is_derivative = premises.variable_of(premise.chain) is not None
        if setting.says_zero and premise.slope_in != ZERO and is_derivative:
            return setting.link
        unknown, rows = self.grounds.conclusion.unknown, premise.chain.rows
        is_marked = unknown and all(unknown.text not in names(own.term or ZERO) for own in rows)
        is_meant = is_derivative and is_marked and not setting.is_definition
        is_said = setting.says_zero or setting.says_optimum
        return Link.INFERENCE if is_meant or is_said else Link.NONE

    def _ends_in_a_formula(self) -> bool:
        """Rows that end in a solution with all of their letters rearrange one equation."""
        chain = self.grounds.conclusion.chain
        later = self.grounds.step.scope.chains[chain.order : chain.order + MAX_ROWS]
        last = premises.stated_by([own for own in later if own.item is chain.item][-1])
        is_solved = last and last.unknown and last.chain is not chain
        return bool(last and is_solved and last.names == self._essential)

    def _has_other_grounds(self) -> bool:
        """Whether the text appeals to something else, or has another equation in these letters."""
        step, setting, premise = self.grounds.step, self.grounds.setting, self.inference.premise
        words = f"{setting.words} {step.token.note} {step.right.side.remark}"
        if cues.find("appealing", words) or prose.references(words):
            return True
        # The rows that led to the premise say nothing else.
        run = [premise.chain]
        for chain in setting.earlier:
            is_before = chain.order < run[-1].order and chain.item is run[-1].item
            run += [chain] * (is_before and self.grounds.follows(run[-1]))
        used = {*run, *premise.sources, *(fact.chain for fact in self.inference.unfolded.facts)}
        return any(
            len(other.names) > (not other.unknown) and other.sign == "="
            for chain in setting.earlier
            if chain not in used and not step.ledger.is_settled(chain)
            if not premises.variable_of(chain)
            if not (chain.head and chain.head.kind in ("function", "density"))
            for other in premises.equations_of(chain)
            if other.names <= self._essential
        )

    def _may_be_misread(self) -> bool:
        step, premise = self.grounds.step, self.inference.premise
        if "log" in kinds(premise.gap) and step.scope.usage.vocabulary_at(step.chain.item).log_base:
            return True
        return any(row.ambiguities for row in (*premise.chain.rows, step.right) if row.term)

    def _is_evident(self, firmness: Link) -> bool:
        """A fact from elsewhere would take a letter away, or be one about a matrix."""
        inference, (premise, conclusion) = self.inference, self._equations
        lost = free_elements(premise.gap) - free_elements(conclusion.gap)
        is_closed = self._essential <= conclusion.names - {own.text for own in lost}
        is_bound = inference.is_inequality and is_closed
        if is_bound and (inference.is_turned_wrongly() or inference.moved_bound()):
            return True
        arrays = conclusion.names & inference.claims.lowering(inference.unfolded).arrays.keys()
        is_plain = self._has_one_letter or (conclusion.sign == "=" and not arrays)
        if firmness is Link.SOLVING and is_closed and is_plain and not self._may_be_misread():
            return True
        if self._fix is None:
            return False
        edit, written = self._fix.edit, inference.written
        if arrays and edit.slip in (Slip.TRANSPOSE, Slip.ORDER):
            return False
        is_inline = not written.chain.item.is_display
        if edit.term in (written.left, written.right) or (is_inline and not edit.is_slight):
            return False
        is_firm = firmness is Link.SOLVING or premise.slope_in is not None
        if is_closed:
            return is_firm or edit.is_slight or bool(conclusion.unknown)
        # A solution may have dropped a letter. A whole sum is more often known to be 1.
        single = {own.text for own in lost} | {own.text for own in unknowns_in(premise.gap)}
        is_dropped = self._essential - conclusion.names <= single and conclusion.unknown
        return bool(is_firm and is_dropped and edit.slip in (Slip.FACTOR, Slip.TERM, Slip.LETTER))


def _is_update(equation: premises.Equation) -> bool:
    """As in `w = w + η g`, which is no equation."""
    name, value = equation.left, equation.right
    return bool(named(name)) and value.kind == "sum" and value[0].children == (name,)
