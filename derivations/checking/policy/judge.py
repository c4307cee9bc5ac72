"""The ruling on each step of a document, in reading order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.rules import name_of
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node
from derivations.checking.policy import blame, doubts, openings
from derivations.checking.results.model import Model, stated_density
from derivations.checking.results.results import StatedResult, is_parameter
from derivations.checking.results.theorems import Theorems
from derivations.checking.search.claims import Decision
from derivations.checking.search.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.search import QUICK, USUAL, Result, Search
from derivations.checking.search.step import OpenStep
from derivations.checking.terms.trees import ZERO, names
from derivations.kernel.claim import LimitExceeded, Relation, Unsupported, Verdict


class Judge:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.theorems = scope, Theorems(scope)
        self._models = {0: Model()}
        self.rulings: dict[tuple[Chain, int], Ruling] = {}
        self._wrong: set[tuple[Chain | None, Node | None]] = set()

    def take_in(self, chain: Chain) -> None:
        """Note what a chain adds to the model, once its steps are ruled on."""
        rulings = [self.rulings.get((chain, at)) for at in range(len(chain.relations))]
        if rulings and all(own and own.accepted for own in rulings):
            self.scope.settled.add(chain)
        self._wrong.update((chain, term) for term in _wrong_rows(chain, rulings))
        if (chain, chain.rows[-1].term) in self._wrong:
            self.scope.faulty.add(chain)
        self._model(chain).take_in(chain)

    def _model(self, chain: Chain) -> Model:
        """A theorem starts from the document's model, and keeps what it adds to itself."""
        if chain.item.theorem not in self._models:
            self._models[chain.item.theorem] = Model(self._models[0].factors)
        return self._models[chain.item.theorem]

    def rule(self, chain: Chain, at: int) -> Ruling:
        if (chain, at) not in self.rulings:
            try:
                ruling = self._ruling(OpenStep(self.scope, chain, at, self.rulings))
                self.rulings[chain, at] = self._unless_tainted(ruling)
            except LimitExceeded as error:
                self.rulings[chain, at] = unknown(f"past a limit: {error}")
            except Unsupported as error:
                self.rulings[chain, at] = unknown(f"not read: {error}")
        return self.rulings[chain, at]

    def _unless_tainted(self, ruling: Ruling) -> Ruling:
        """What follows only from a wrong row is neither proved nor a new slip."""
        reading = (
            ruling.decision.reading
            if ruling.decision and ruling.verdict is not Verdict.UNKNOWN
            else None
        )
        for rule in (*reading.rules, *reading.equations) if reading else ():
            if rule.chain and any(
                (rule.chain, own) in self._wrong for own in (rule.pattern, rule.value)
            ):
                return unknown(f"it rests on line {rule.chain.line}, which holds a wrong step")
        return ruling

    def _ruling(self, step: OpenStep) -> Ruling:
        if openings.is_marked_as_definition(step):
            return given("a definition")
        if step.is_first and (found := self._stated_result(step)):
            return found
        if step.is_first and (found := openings.new_name(step)):
            return self._stated_kernel(step) or found
        if not step.readings:
            return step.unread()
        result = step.search.run(step.readings, QUICK if step.is_first else USUAL)
        if isinstance(step.claims.obstacle, LimitExceeded) and not result.accepted:
            raise step.claims.obstacle
        if result.accepted and (doubt := doubts.doubt(step, result.accepted)):
            return unknown(doubt)
        if decision := result.accepted or _with_lost_constant(step):
            return ruled(decision, warning=_missing_constant(step, decision))
        if not step.is_first:
            return _later_step(step, result)
        if step.chain.item.is_assertion:
            return self.theorems.ruling(step, result)
        return openings.ruling(step, result)

    def _stated_kernel(self, step: OpenStep) -> Ruling | None:
        """`ln p(θ | D) = … + const.`, where no earlier chain leads to it."""
        stated = stated_density(step.chain, loosely=True)
        return (
            StatedResult(step.claims, self._model(step.chain), *stated, is_loose=True).ruling()
            if stated
            else None
        )

    def _stated_result(self, step: OpenStep) -> Ruling | None:
        """The definitions of a result's parameters stand or fall with it."""
        stated = stated_density(step.chain)
        ruling = (
            StatedResult(step.claims, self._model(step.chain), *stated).ruling() if stated else None
        )
        if not ruling or not ruling.decision:
            return ruling
        sound = ruling.fix.decision if ruling.fix else ruling.decision
        for rule in sound.reading.rules if sound.outcome.accepted else ():
            if not rule.chain:
                continue
            if ruling.fix and ruling.fix.row is rule.chain.rows[-1]:
                self.rulings[rule.chain, 0] = replace(ruling, cause=ruling)
            elif is_parameter(rule, step.chain) and rule.chain.item is step.chain.item:
                self.rulings[rule.chain, 0] = ruled(sound, against=ruling.against)
        return ruling


def _wrong_rows(chain: Chain, rulings: Sequence[Ruling | None]) -> Iterator[Node | None]:
    """The rows from a slip up to where the chain recovers from it."""
    is_astray = False
    for row, ruling in zip(chain.rows[1:], rulings, strict=True):
        if ruling and ruling.verdict is Verdict.REFUTED:
            is_astray = ruling.cause is None or row is chain.rows[1]
        if is_astray:
            yield row.term


def _missing_constant(step: OpenStep, decision: Decision) -> tuple[str, str] | None:
    if decision.reading.relation is Relation.UP_TO_CONSTANT and not step.right.has_constant:
        return "missing-const", "`+ const.` is missing from this row"
    return None


def _with_lost_constant(step: OpenStep) -> Decision | None:
    """In a chain that works up to a constant, a row may only have forgotten to say so."""
    usual = step.readings[0]
    is_loose = any(row.has_constant and row.term != ZERO for row in step.chain.rows)
    if usual.relation is not Relation.EQUAL or not is_loose:
        return None
    loose = [
        replace(usual, relation=Relation.UP_TO_CONSTANT, varying=own) for own in step.varying()
    ]
    step.search = Search(step.claims, step.search.cited, looks_ahead=step.is_first)
    return step.search.run(loose, QUICK).accepted if loose else None


def _later_step(step: OpenStep, result: Result) -> Ruling:
    if found := blame.out_of_wrong_row(step, result):
        return found
    left, right = step.left.term, step.right.term
    if (
        (name := openings.undefined_name(step, left))
        and right
        and name_of(name) not in names(right)
    ):
        return given("a definition")
    if name := openings.undefined_name(step, right):
        before = (row.term for row in step.chain.rows[: step.at + 1] if row.term)
        if all(name_of(name) not in names(term) for term in before):
            return step.undecided(result)
    readings = result.closest()
    return (
        blame.small_slip(step, readings)
        or blame.larger_slip(step, readings)
        or blame.odd_row_out(step, readings)
        or blame.without_excuse(step, result)
        or step.undecided(result)
    )
