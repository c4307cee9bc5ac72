"""The earlier equations from which a conclusion may follow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice

from derivations.checking.facts.chains import ORDER_SIGNS, Chain
from derivations.checking.facts.fact import is_name, name_of, named
from derivations.checking.results.solving import premises
from derivations.checking.results.solving.algebra import (
    abbreviated,
    eliminated,
    in_letters_of,
    renamed,
)
from derivations.checking.results.solving.inference import Inference
from derivations.checking.results.solving.premises import Equation, Link
from derivations.checking.results.solving.unfolding import is_costly, unfoldings
from derivations.checking.search.claims import Claims
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import ProofSearch
from derivations.checking.terms.trees import ZERO, kinds, letters_in

_MAX_PREMISES, MAX_SYSTEM = 4, 3
# Two equations share fewer names than this by chance.
_TELLING_NAMES = 3


class Grounds:
    def __init__(self, step: Obligation, conclusion: Equation) -> None:
        self.step, self.conclusion = step, conclusion
        self.setting = premises.setting_of(step.scope.chains, conclusion)
        unknown = conclusion.unknown
        self._forms = premises.plain_forms(unknown.text) if unknown else []

    def premises(self) -> list[Equation]:
        """The nearest first. A system comes before its first member."""
        if self.setting.link is Link.NONE and not self.conclusion.unknown:
            return []
        if premises.opens_a_range(self.step.scope.chains, self.conclusion.chain):
            return []
        return list(islice(self._premises(), _MAX_PREMISES))

    def _premises(self) -> Iterator[Equation]:
        for chain in self.setting.earlier:
            found = list(filter(self._bears_on_it, map(self._in_own_letters, self._read(chain))))
            if found and self.system and chain is self.system[-1].chain:
                yield from filter(None, [eliminated(self.system, self.conclusion)])
            yield from found

    def _read(self, chain: Chain) -> Iterator[Equation]:
        setting, variable = self.setting, premises.variable_of(chain)
        if ZERO in (row.term for row in chain.rows):
            yield from (replace(own, slope_in=variable) for own in premises.equations_of(chain))
        elif variable and (variable.text in self._forms or setting.link >= Link.INFERENCE):
            # What follows a slip in a derivative is held against the derivative itself.
            rows = (0, 1) if self.step.ledger.is_faulty(chain) else (-1,)
            yield from (own for at in rows for own in premises.set_to_zero(chain, variable, at))
        elif not chain.relations or self._gives_another_name(chain):
            # A function to optimise, or else a score.
            last = chain.rows[-1].term
            found = [own for own in last.walk() if own.text in self._forms] if last else []
            if found and found[0].kind == "symbol" and (setting.says_zero or setting.says_optimum):
                yield from premises.stationary(chain, found[0])
            if setting.says_zero and "derivative" not in kinds(self.conclusion.left):
                yield from premises.set_to_zero(chain, ZERO)
        elif setting.link > Link.NONE:
            yield from premises.equations_of(chain)
        elif chain.item is setting.earlier[0].item and not setting.is_definition:
            yield from filter(self.is_rearranged, premises.equations_of(chain))

    def _gives_another_name(self, chain: Chain) -> bool:
        """Whether a chain is a formula for a name that the conclusion lacks, with a hat or not."""
        name = named(chain.head)
        forms = (premises.plain_forms(own)[:2] for own in self.conclusion.names)
        return name is not None and all(name_of(name) not in own for own in forms)

    def is_turned_round(self, premise: Equation) -> bool:
        """Whether the premise is y = f(x) and the conclusion x = g(y)."""
        conclusion = self.conclusion
        premise = in_letters_of(premise, conclusion.names)
        if premise.unknown is None or conclusion.unknown is None:
            return False
        return premise.unknown in conclusion.right.walk() and premise.names == conclusion.names

    def is_rearranged(self, premise: Equation) -> bool:
        """Whether the conclusion has the premise's names, solved for one of them."""
        if premise.unknown or not self.conclusion.unknown:
            is_nearest = premise.chain is self.setting.earlier[0]
            return is_nearest and self.is_turned_round(premise)
        own, theirs = self.conclusion.names, in_letters_of(premise, self.conclusion.names).names
        is_stated = len(premise.chain.relations) == 1 and premise.chain.item.is_display
        return is_stated and len(own) >= _TELLING_NAMES and own <= theirs and len(theirs - own) < 2

    def _in_own_letters(self, premise: Equation) -> Equation:
        """Another unknown that was found since has its hat, and so its value."""
        premise = in_letters_of(premise, self.conclusion.names)
        definitions = self.step.search.definitions
        found = {
            name: marked
            for name in sorted(letters_in(premise.gap) - self.conclusion.names)
            for marked in (rf"\hat{{{name}}}", f"{name}^{{*}}")
            for fact in definitions(marked)[:1]
            if fact.chain and fact.chain.order > premise.chain.order and not definitions(name)
        }
        return renamed(premise, found)

    def _bears_on_it(self, premise: Equation) -> bool:
        conclusion, variable = self.conclusion, premise.slope_in
        if (premise.sign in ORDER_SIGNS) != (conclusion.sign in ORDER_SIGNS):
            return False
        # A second formula for the same thing is a step from the first.
        if premise.left == conclusion.left and premise.left not in premise.right.walk():
            is_formula = conclusion.sign == "=" and named(premise.left) and not variable
            if is_formula or premise.right == conclusion.right:
                return False
        if unknown := conclusion.unknown:
            is_linked = self.setting.link > Link.NONE or self.is_rearranged(premise)
            is_slope = variable is not None and variable.text == unknown.text
            return is_slope or (is_linked and unknown.text in premise.names)
        shared = conclusion.names & premise.names
        return bool(shared) and all(map(self.step.search.definitions, conclusion.names - shared))

    @cached_property
    def system(self) -> list[Equation]:
        """The equations of the nearest display that has several, less those that follow."""
        if self.conclusion.sign != "=" or self.setting.link is Link.NONE:
            return []
        for _, chains in groupby(self.setting.earlier, key=lambda chain: chain.item.order):
            found = [
                in_letters_of(premise, self.conclusion.names)
                for chain in chains
                if len(chain.relations) == 1 or chain.rows[-1].term == ZERO
                if not self.follows(chain)
                for premise in islice(premises.equations_of(chain), 1)
                if premise.sign == "="
            ]
            if 1 < len(found) <= MAX_SYSTEM:
                return found
        return []

    def follows(self, chain: Chain) -> bool:
        return chain.has_arrow or self.step.ledger.is_settled(chain)

    def inferences(self, premise: Equation) -> Iterator[Inference]:
        """As written, and then with the names unfolded that keep the two apart."""
        step = self.step
        if is_costly(premise.gap) and self.setting.link < Link.SOLVING:
            return
        claims = Claims(step.ledger, step.chain, [*premise.chain.rows, step.left, step.right])
        search = ProofSearch(claims, step.search.cited)
        premise, conclusion = abbreviated(premise, self.conclusion)
        for unfolded in unfoldings(search, premise, conclusion):
            # No solution has a letter that its equation lacks.
            is_foreign = conclusion.unknown and unfolded.quantities[1] - unfolded.quantities[0]
            if not is_foreign and claims.is_replayable(unfolded):
                before, after = (
                    own.between(*unfolded.between(own.left, own.right).sides)
                    for own in (premise, conclusion)
                )
                yield Inference(claims, before, after, unfolded, conclusion)

    def failing_source(self, premise: Equation) -> Chain | None:
        """The chain with a slip that a premise rests on. A derivative itself has none."""
        if premise.slope_in is not None and "derivative" in kinds(premise.left):
            return None
        return next(filter(self.step.ledger.is_faulty, premise.sources), None)

    @staticmethod
    def in_words(premise: Equation) -> str:
        lines = sorted({chain.line for chain in premise.sources})
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        if premise.slope_in is None:
            return where
        head = premise.chain.head
        is_function = not premise.chain.relations or (head is not None and is_name(head))
        return f"{'the slope of ' * (is_function and premise.slope_in != ZERO)}{where}, set to zero"
