"""The ruling on an equation that may follow from those before it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice

from derivations.checking.facts.chains import ORDER_SIGNS, Chain
from derivations.checking.facts.equations import has_arrow
from derivations.checking.facts.fact import is_name, name_of, named
from derivations.checking.fixes.choice import best_among
from derivations.checking.fixes.edits import Slip
from derivations.checking.fixes.fixes import Repair
from derivations.checking.language import cues, prose
from derivations.checking.results.shared import accepted, hesitation, resting_on
from derivations.checking.results.solving import premises
from derivations.checking.results.solving.algebra import (
    abbreviated,
    degree_in,
    eliminated,
    has_free_constant,
    in_letters_of,
    is_affine,
    opaque_parts,
    renamed,
)
from derivations.checking.results.solving.factors import essential_names
from derivations.checking.results.solving.inference import Inference
from derivations.checking.results.solving.premises import Equation, Link
from derivations.checking.results.solving.unfolding import is_costly, letters_of, unfoldings
from derivations.checking.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.claims import Claims
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import THOROUGH, ProofSearch
from derivations.checking.terms.trees import ZERO, free_elements, kinds, letters_in, names
from derivations.kernel.claim import Unsupported, Verdict

_MAX_PREMISES, _MAX_SYSTEM, _MAX_ROWS = 4, 3, 8
_IMPOSED = "an equation that is imposed or being solved"


def imposed(step: Obligation) -> Ruling | None:
    """In `∂L/∂θ = … = 0`, and in any `… = 0` that is then solved, the zero is a demand."""
    chain, chains, sides = step.chain, step.scope.chains, (step.left.term, step.right.term)
    if step.token.text != "=" or not any(own and names(own) for own in sides):
        return None
    variable, later = premises.variable_of(chain), chains[chain.order + 1 : chain.order + _MAX_ROWS]
    stated = list(filter(None, map(premises.stated_by, later)))
    # What stands on both sides, as in `P(A) = p + q P(A)`, is solved for next.
    is_implicit = stated and all(own and stated[0].left in own.walk() for own in sides)
    if is_implicit and len(chain.relations) == 1 and sides[0] == stated[0].left:
        return given(_IMPOSED)
    if ZERO not in sides:
        return None
    if stated and has_arrow(stated[0].chain):
        return given(_IMPOSED)
    unknowns = (premises.plain_forms(own.unknown.text) for own in stated if own.unknown)
    letters = {variable.text} if variable else set()
    if stated and stated[0].unknown and step.at == len(chain.relations) - 1:
        letters |= letters_in(step.left.term or ZERO) & set(
            premises.plain_forms(stated[0].unknown.text)
        )
    is_solved = any(letters.intersection(forms) for forms in unknowns)
    return given(_IMPOSED) if is_solved else None


def _name_at_head(chain: Chain) -> str:
    name = named(chain.head)
    return name_of(name) if name else ""


class Solving:
    def __init__(self, step: Obligation, conclusion: Equation) -> None:
        self._step, self._conclusion, self._ledger = step, conclusion, step.ledger
        self._setting = premises.setting_of(step.scope.chains, conclusion)

    def ruling(self) -> Ruling | None:
        """None if the equation neither follows nor surely fails to."""
        if self._setting.link is Link.NONE and not self._conclusion.unknown:
            return None
        if premises.opens_a_range(self._step.scope.chains, self._conclusion.chain):
            return None
        candidates = list(islice(self._premises(), _MAX_PREMISES))
        if not candidates or self._is_an_identity():
            return None
        tried: list[list[Inference]] = []
        for premise in candidates:
            with suppress(Unsupported):
                inferences = list(self._inferences(premise))
                if found := next(filter(None, map(self._accepted, inferences)), None):
                    return found
                tried.append(inferences)
        with suppress(Unsupported):
            return self._failure([own for own in tried if own])
        return None

    def _is_an_identity(self) -> bool:
        """What holds by definition owes nothing to a premise, and is left to the usual rules."""
        step = self._step
        if self._conclusion.unknown or self._conclusion.sign != "=" or not step.readings:
            return False
        reading = step.search.exposed(step.readings[0])
        applied = {node.text for node in reading.left.walk() if node.kind == "function"}
        with suppress(Unsupported):
            return bool(accepted(step.claims, step.search.unfolded(reading, applied)))
        return False

    def _premises(self) -> Iterator[Equation]:
        """Each on its own, the nearest first, and then a system of them."""
        is_inequality = self._conclusion.sign in ORDER_SIGNS
        for chain in self._setting.earlier:
            for premise in self._read_off(chain):
                premise = self._in_own_letters(premise)
                if (premise.sign in ORDER_SIGNS) == is_inequality and self._bears_on_it(premise):
                    if self._system and premise.chain is self._system[-1].chain:
                        yield from filter(None, [eliminated(self._system, self._conclusion)])
                    yield premise

    def _read_off(self, chain: Chain) -> Iterator[Equation]:
        setting, unknown = self._setting, self._conclusion.unknown
        forms = premises.plain_forms(unknown.text) if unknown else []
        variable, has_zero = premises.variable_of(chain), ZERO in (row.term for row in chain.rows)
        if has_zero:
            yield from (replace(own, slope_in=variable) for own in premises.equations_of(chain))
        elif variable and (variable.text in forms or setting.link >= Link.INFERENCE):
            # What follows a slip in a derivative is held against the derivative itself.
            rows = (0, 1) if self._ledger.is_faulty(chain) else (-1,)
            yield from (own for at in rows for own in premises.set_to_zero(chain, variable, at))
        elif (name := _name_at_head(chain)) and name not in self._names:
            # A formula for a name that the conclusion lacks: a score, or a function to optimise.
            last = chain.rows[-1].term
            found = [own for own in last.walk() if own.text in forms] if last else []
            if found and found[0].kind == "symbol" and (setting.says_zero or setting.says_optimum):
                yield from premises.stationary(chain, found[0])
            if setting.says_zero and "derivative" not in kinds(self._conclusion.left):
                yield from premises.set_to_zero(chain, ZERO)
        elif not chain.relations:
            # As in "minimising f over x gives".
            term = chain.rows[0].term
            found = [own for own in term.walk() if own.text in forms] if term else []
            if found and found[0].kind == "symbol" and setting.says_optimum and found[0] != term:
                yield from premises.stationary(chain, found[0])
        elif setting.link > Link.NONE:
            yield from premises.equations_of(chain)
        elif chain is setting.earlier[0] and not setting.is_definition:
            yield from filter(self._is_turned_round, premises.equations_of(chain))

    def _is_turned_round(self, premise: Equation) -> bool:
        """Whether the premise is y = f(x) and the conclusion x = g(y)."""
        conclusion = self._conclusion
        premise = in_letters_of(premise, conclusion.names)
        if premise.unknown is None or conclusion.unknown is None:
            return False
        return premise.unknown in conclusion.right.walk() and premise.names == conclusion.names

    @cached_property
    def _names(self) -> frozenset[str]:
        """Those of the conclusion, with and without their hats."""
        return frozenset(
            own for name in self._conclusion.names for own in premises.plain_forms(name)[:2]
        )

    def _in_own_letters(self, premise: Equation) -> Equation:
        """Another unknown that was found before has its hat, and so its value."""
        premise = in_letters_of(premise, self._conclusion.names)
        definitions = self._step.search.definitions
        found = {
            name: marked
            for name in sorted(letters_in(premise.gap) - self._conclusion.names)
            for marked in (rf"\hat{{{name}}}", f"{name}^{{*}}")
            for fact in definitions(marked)[:1]
            if fact.chain and fact.chain.order > premise.chain.order and not definitions(name)
        }
        return renamed(premise, found)

    def _bears_on_it(self, premise: Equation) -> bool:
        conclusion = self._conclusion
        if (premise.left, premise.right) == (conclusion.left, conclusion.right):
            return False
        # A second formula for the same thing is a step from the first.
        is_again = premise.left == conclusion.left and premise.left not in premise.right.walk()
        if is_again and conclusion.sign == "=" and named(premise.left) and not premise.slope_in:
            return False
        if conclusion.unknown:
            is_slope = (
                premise.slope_in is not None and premise.slope_in.text == conclusion.unknown.text
            )
            is_linked = self._setting.link > Link.NONE or self._is_turned_round(premise)
            return is_slope or (conclusion.unknown.text in premise.names and is_linked)
        shared = conclusion.names & premise.names
        return bool(shared) and all(map(self._step.search.definitions, conclusion.names - shared))

    @cached_property
    def _system(self) -> list[Equation]:
        """The equations of the nearest display that has several, less those that follow."""
        if self._conclusion.sign != "=" or self._setting.link is Link.NONE:
            return []
        for _, chains in groupby(self._setting.earlier, key=lambda chain: chain.item.order):
            stated = (
                premise
                for chain in chains
                if len(chain.relations) == 1 and not self._follows(chain)
                for premise in premises.equations_of(chain)
                if premise.sign == "="
            )
            found = [in_letters_of(premise, self._conclusion.names) for premise in stated]
            if 1 < len(found) <= _MAX_SYSTEM:
                return found
        return []

    def _follows(self, chain: Chain) -> bool:
        return has_arrow(chain) or self._ledger.is_settled(chain)

    def _inferences(self, premise: Equation) -> Iterator[Inference]:
        """As written, and then with the names unfolded that keep the two apart."""
        step = self._step
        claims = Claims(step.ledger, step.chain, [*premise.chain.rows, step.left, step.right])
        search = ProofSearch(claims, step.search.cited)
        premise, conclusion = abbreviated(premise, self._conclusion)
        if is_costly(premise.gap) and self._setting.link < Link.SOLVING:
            return
        for unfolded in unfoldings(search, premise, conclusion):
            # No solution has a letter that its equation lacks.
            is_foreign = conclusion.unknown and unfolded.quantities[1] - unfolded.quantities[0]
            if not is_foreign and claims.is_replayable(unfolded):
                before, after = (
                    own.between(*unfolded.between(own.left, own.right).sides)
                    for own in (premise, conclusion)
                )
                yield Inference(claims, before, after, unfolded, conclusion)

    def _accepted(self, inference: Inference) -> Ruling | None:
        premise, conclusion = inference.premise, inference.written
        is_one_of_several = conclusion.chain.rows[1].term is None or premises.is_alternative(
            self._step.scope.chains, conclusion.chain
        )
        needs_only_a_root = bool(premise.slope_in) or is_one_of_several or conclusion.sign != "="
        try:
            found = inference.is_open and inference.proof(needs_only_a_root=needs_only_a_root)
            # An identity owes nothing to the premise, and is left to the usual rules.
            if found and inference.is_idle:
                return None
        except Unsupported:
            return None
        if not found:
            return None
        if self._rests_on_a_slip(premise):
            ruling = unknown(f"it rests on line {premise.chain.line}, where a step fails")
            return replace(ruling, is_discredited=True)
        is_set_to_zero = premise.slope_in and ZERO in (conclusion.left, conclusion.right)
        if is_set_to_zero and not has_arrow(conclusion.chain):
            return given(_IMPOSED)
        return ruled(resting_on(found, inference.unfolded), self._against(premise))

    def _rests_on_a_slip(self, premise: Equation) -> bool:
        is_head = premise.slope_in is not None and "derivative" in kinds(premise.left)
        return not is_head and self._ledger.is_faulty(premise.chain)

    def _may_refute(self, premise: Equation) -> bool:
        is_slope = premise.slope_in and premises.variable_of(premise.chain)
        is_early = premise.left in (premise.chain.head, *(r.term for r in premise.chain.rows[:2]))
        return bool(is_slope and is_early) or not self._rests_on_a_slip(premise)

    def _against(self, premise: Equation) -> str:
        chains = [premise.chain]
        if self._is_from_system(premise):
            chains = [own.chain for own in self._system]
        lines = sorted({chain.line for chain in chains})
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        if premise.slope_in is None:
            return where
        head = premise.chain.head
        is_function = head is not None and is_name(head) and premise.slope_in != ZERO
        return f"{'the slope of ' * is_function}{where}, set to zero"

    def _is_from_system(self, premise: Equation) -> bool:
        is_first = bool(self._system) and premise.chain is self._system[0].chain
        return is_first and premise.right == ZERO and premise.gap != self._system[0].gap

    def _failure(self, tried: list[list[Inference]]) -> Ruling | None:
        """The conclusion is held against the nearest display that has its names."""
        nearest = None
        for inferences in tried:
            premise, inference = inferences[0].premise, inferences[-1]
            if not (self._may_refute(premise) and inference.is_open):
                continue
            nearest = nearest or premise.chain.item
            if not (self._system or premise.chain.item is nearest):
                return None
            if inference.may_gain_a_root():
                return unknown(
                    f"it follows from line {premise.chain.line}, but may have more roots"
                )
            if not inference.is_inequality and any(own.may_lose_a_root() for own in inferences):
                return self._lost_root(inferences[0])
            if found := self._slip(inference):
                return found
        return None

    def _lost_root(self, inference: Inference) -> Ruling | None:
        found = inference.substituted
        if found is None or not found.outcome.accepted or not has_arrow(self._step.chain):
            return None
        return unknown(
            f"it solves line {inference.premise.chain.line}, but may not be the only root"
        )

    def _slip(self, inference: Inference) -> Ruling | None:
        step, conclusion = self._step, inference.conclusion
        if hesitation(step.chain.item) or cues.find("inexact", self._setting.words):
            return None
        if not opaque_parts(conclusion) <= opaque_parts(inference.premise):
            return None
        if has_free_constant(inference.premise, conclusion):
            return None
        unknown = conclusion.unknown
        # With one root, `±` gives the error of a measurement.
        if (
            unknown
            and step.right.term is None
            and degree_in(inference.premise.gap, unknown.text) < 2
        ):
            return None
        wanted = frozenset([unknown.text]) if unknown else conclusion.names
        essential = essential_names(inference.claims, inference.premise, wanted)
        if not essential or not letters_of(conclusion.gap) <= letters_of(inference.premise.gap):
            return None
        firmness = self._firmness(inference, essential)
        if firmness is Link.NONE:
            return None
        fix = best_among(inference.suspects())
        if not self._is_evident(inference, essential, firmness, fix):
            return None
        found = inference.counterexample()
        if found is None and fix and not inference.is_inequality:
            found = inference.claims.refute(fix.reading)
        if found is None or found.outcome.verdict is not Verdict.REFUTED:
            return None
        if step.readings and step.search.run(step.readings, THOROUGH).accepted:
            return None
        ruling = ruled(resting_on(found, inference.unfolded), self._against(inference.premise))
        return replace(ruling, fix=fix and replace(fix, is_safe=False), rule="does-not-follow")

    def _firmness(self, inference: Inference, essential: frozenset[str]) -> Link:
        """SOLVING if the conclusion is surely meant to follow from this premise alone."""
        premise, conclusion = inference.premise, inference.written
        if premise.slope_in is not None and ZERO not in (row.term for row in premise.chain.rows):
            return self._firmness_of_a_slope(premise)
        link, is_nearest = self._setting.link, premise.chain is self._setting.earlier[0]
        is_turned_round = self._is_turned_round(premise)
        is_solution = bool(conclusion.unknown and not premise.unknown) or is_turned_round
        elements = {own for own in free_elements(premise.gap) if own.text in essential}
        has_one_letter = len(essential) == 1 and len(elements) < 2
        is_from_system = self._is_from_system(premise)
        if link is Link.ROW:
            if is_solution and (premise.slope_in or is_from_system):
                return Link.INFERENCE
            goes_on = self._follows(premise.chain) or self._ends_in_a_formula(essential)
            # Rows that are linear in all their letters are more often a system.
            goes_on |= is_solution and not is_affine(premise)
            is_alone = has_one_letter and (is_solution or goes_on)
            link = Link.SOLVING if is_alone else Link.INFERENCE if goes_on else Link.NONE
            link = link if is_nearest else Link.NONE
        elif link is Link.INFERENCE and is_solution and (is_nearest or is_from_system):
            link = Link.SOLVING
        elif link is Link.NONE and premise.slope_in:
            # As in "f′(x) = 0 when x = 3".
            is_said = is_nearest and cues.FORMULA in self._step.chain.item.sentence
            link = Link.SOLVING if is_said else self._firmness_of_a_slope(premise)
        elif link is Link.NONE and is_turned_round:
            link = Link.INFERENCE
        is_alone = has_one_letter or not self._has_other_grounds(inference, essential)
        return link if is_alone else min(link, Link.INFERENCE)

    def _firmness_of_a_slope(self, premise: Equation) -> Link:
        """For a formula that only the words set to zero."""
        setting, unknown, head = self._setting, self._conclusion.unknown, premise.chain.head
        if setting.says_zero and premise.slope_in != ZERO:
            return Link.INFERENCE if head and is_name(head) else setting.link
        stated = (row.term for row in premise.chain.rows if row.term)
        is_marked = (
            unknown
            and premises.variable_of(premise.chain)
            and all(unknown.text not in names(own) for own in stated)
        )
        is_meant = is_marked and not setting.is_definition
        return (
            Link.INFERENCE if is_meant or setting.says_zero or setting.says_optimum else Link.NONE
        )

    def _ends_in_a_formula(self, essential: frozenset[str]) -> bool:
        """Rows that end in a solution with all of their letters rearrange one equation."""
        chain = self._conclusion.chain
        later = self._step.scope.chains[chain.order : chain.order + _MAX_ROWS]
        last = premises.stated_by([own for own in later if own.item is chain.item][-1])
        is_solved = last and last.unknown and last.chain is not chain
        return bool(last and is_solved and last.names == essential)

    def _has_other_grounds(self, inference: Inference, essential: frozenset[str]) -> bool:
        """Whether the text appeals to something else, or has another equation in these letters."""
        words = f"{self._setting.words} {self._step.token.note} {self._step.right.side.remark}"
        if cues.find("appealing", words) or prose.references(words):
            return True
        premise = inference.premise
        used = {premise.chain, *(fact.chain for fact in inference.unfolded.facts)}
        used |= {own.chain for own in self._system if self._is_from_system(premise)}
        run = [premise.chain]
        for chain in self._setting.earlier:
            # The rows that led to the premise say nothing else.
            if (
                chain.order < run[-1].order
                and chain.item is run[-1].item
                and self._follows(run[-1])
            ):
                run.append(chain)
        return any(
            len(other.names & essential) > (not other.unknown) and other.sign == "="
            for chain in self._setting.earlier
            if chain not in used and chain not in run and not self._ledger.is_settled(chain)
            if not premises.variable_of(chain)
            and not (chain.head and chain.head.kind in ("function", "density"))
            for other in premises.equations_of(chain)
            if other.names <= essential
        )

    def _may_be_misread(self, premise: Equation) -> bool:
        vocabulary = self._step.scope.vocabulary
        if "log" in kinds(premise.gap) and (vocabulary.is_base_two or vocabulary.may_be_base_two):
            return True
        return any(row.ambiguities for row in (*premise.chain.rows, self._step.right) if row.term)

    def _is_evident(
        self, inference: Inference, essential: frozenset[str], firmness: Link, fix: Repair | None
    ) -> bool:
        """A fact from elsewhere would take a letter away, or be one about a matrix."""
        conclusion = inference.conclusion
        is_closed = essential <= conclusion.names and (
            free_elements(inference.premise.gap) <= free_elements(conclusion.gap)
            or all(
                own.text not in essential
                for own in free_elements(inference.premise.gap) - free_elements(conclusion.gap)
            )
        )
        has_arrays = not conclusion.names.isdisjoint(
            inference.claims.lowering(inference.unfolded).arrays
        )
        is_bound = inference.is_inequality and is_closed
        if is_bound and (inference.is_turned_wrongly() or inference.moved_bound()):
            return True
        is_plain = not (has_arrays or inference.is_inequality or conclusion.sign != "=")
        is_sure = firmness is Link.SOLVING and not self._may_be_misread(inference.premise)
        if is_sure and is_closed and (is_plain or len(essential) == 1):
            return True
        if fix is None or (has_arrays and fix.edit.slip in (Slip.TRANSPOSE, Slip.ORDER)):
            return False
        if firmness is Link.SOLVING or inference.premise.slope_in:
            return is_closed or fix.edit.slip in (Slip.FACTOR, Slip.TERM)
        return is_closed and (fix.edit.is_slight or bool(conclusion.unknown))
