"""The ruling on each step of a document. A ruling depends on earlier ones alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from derivations.checking.document import Place
from derivations.checking.facts.chains import ORDER_SIGNS, Chain, density_in, is_step, unscaled
from derivations.checking.facts.conditions import is_condition
from derivations.checking.facts.fact import Fact, name_of, named
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import Standing
from derivations.checking.policy import comparisons, evidence, first_steps, inline, standard
from derivations.checking.policy.misfits import MISFITS
from derivations.checking.policy.undecided import undecided, unread
from derivations.checking.results.stages import Results
from derivations.checking.rulings import Ruling, given, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.obligation import Obligation, with_choice
from derivations.checking.search.search import QUICK, USUAL, Candidates, ProofSearch
from derivations.checking.terms.trees import ZERO, kinds, names
from derivations.errors import OutOfTime
from derivations.kernel import effort
from derivations.kernel.claim import LimitExceeded, Relation, Unsupported, Verdict

_NO_CLAIM = given("no claim")


class Judge:
    """Rules on the steps of one formula, and is told how the chains before them stand.

    `watch` is told of each step before work on it, and returns a reason to leave it alone.
    """

    def __init__(
        self,
        scope: Scope,
        results: Results,
        standing_of: Callable[[Chain], Standing],
        watch: Callable[[Place], str | None],
    ) -> None:
        self.scope, self._results = scope, results
        self._standing_of, self._watch = standing_of, watch
        self._rulings: dict[tuple[Chain, int], Ruling] = {}
        # The chains whose steps are being ruled on, the innermost last.
        self._asking: list[Chain] = []

    def rule(self, chain: Chain, at: int) -> Ruling:
        if (chain, at) not in self._rulings:
            self._asking.append(chain)
            try:
                self._rulings[chain, at] = self._guarded(chain, at)
            finally:
                self._asking.pop()
        return self._rulings[chain, at]

    def justification(self, chain: Chain, at: int) -> Justification | None:
        ruling = self.rule(chain, at)
        return ruling.justification if ruling.accepted else None

    def standing(self, chain: Chain) -> Standing:
        steps = len(chain.relations)
        is_settled = all(self.rule(chain, at).accepted for at in range(steps))
        return Standing(is_settled, frozenset(self._astray(chain, steps)))

    def is_settled(self, chain: Chain) -> bool:
        return self._is_earlier(chain) and self._standing_of(chain).is_settled

    def is_faulty(self, chain: Chain) -> bool:
        return len(chain.relations) in self._wrong_rows(chain)

    def _is_earlier(self, chain: Chain) -> bool:
        return bool(chain.relations) and chain.order < self._asking[-1].order

    def _wrong_rows(self, chain: Chain) -> frozenset[int]:
        return self._standing_of(chain).wrong_rows if self._is_earlier(chain) else frozenset()

    def _astray(self, chain: Chain, steps: int) -> set[int]:
        """The rows from a slip in the first so many steps up to where the chain recovers."""
        found, is_astray = set(), False
        for at in range(steps):
            ruling = self.rule(chain, at)
            if ruling.verdict is Verdict.REFUTED or ruling.is_discredited:
                is_astray = ruling.cause is None or not at
                if ruling.fix and ruling.fix.row is chain.rows[at] and at:
                    found.add(at)
                    is_astray = False
            if is_astray:
                found.add(at + 1)
        return found

    def _is_ruled_out(self, fact: Fact) -> bool:
        """Whether a fact spans a step that was seen to fail."""
        if fact.chain is None or not (wrong := self._wrong_rows(fact.chain)):
            return False
        ends = [
            at for at, row in enumerate(fact.chain.rows) if row.term in (fact.pattern, fact.value)
        ]
        if len(ends) < 2:
            return not wrong.isdisjoint(ends or [len(fact.chain.relations)])
        return (ends[0] in wrong) != (ends[-1] in wrong)

    def _guarded(self, chain: Chain, at: int) -> Ruling:
        if not is_step(chain, at):
            return _NO_CLAIM
        if limit := self._watch(chain.step_place(at)):
            return unknown(limit, why="lost")
        try:
            with effort.allowance(effort.FOR_A_STEP):
                return self._unless_tainted(chain, self._ruling(Obligation(self, chain, at)))
        except OutOfTime as limit:
            return unknown(str(limit), why="lost")
        except LimitExceeded as error:
            return unknown(f"past a limit: {error}")
        except Unsupported as error:
            return unknown(f"not read: {error}", why="unread")

    def _unless_tainted(self, chain: Chain, ruling: Ruling) -> Ruling:
        """What follows only from a wrong row, or a hypothesis, is neither proved nor a slip."""
        is_open = ruling.verdict is Verdict.UNKNOWN and not ruling.is_discredited
        if ruling.justification is None or is_open:
            return ruling
        reading = ruling.justification.reading
        for fact in (*reading.facts, *reading.equations):
            if fact.chain and self._is_ruled_out(fact):
                found = unknown(f"it rests on line {fact.chain.line}, where a step fails")
                return replace(found, is_discredited=ruling.accepted)
            if fact.chain and fact.chain.is_hypothesis and not _is_supposed(fact.chain, chain):
                return unknown(
                    f"it depends on whether the hypothesis of line {fact.chain.line} holds"
                )
        return ruling

    def _ruling(self, step: Obligation) -> Ruling:
        if step.token.text in (":=", "=:"):
            return given("a definition")
        if step.chain.is_proviso and step.chain.item.is_display:
            return given("a condition")
        if found := evidence.signed(MISFITS.first(step)) or self._results.before_search(step):
            return found
        if step.token.text == r"\sim":
            return _NO_CLAIM
        if not step.chain.item.is_display:
            return inline.ruling(step) or _NO_CLAIM
        if step.token.text == r"\approx":
            return given("an approximation")
        is_comparison = step.token.text in ORDER_SIGNS
        if is_comparison and is_condition(step.chain):
            return comparisons.of_condition(step)
        if step.is_first and not is_comparison and (found := first_steps.new_name(step)):
            return (
                self._results.instead_of_definition(step)
                or standard.instead_of_definition(step)
                or found
            )
        if not step.readings:
            return unread(step)
        candidates = step.search.run(step.readings, QUICK if step.is_first else USUAL)
        if isinstance(step.claims.obstacle, LimitExceeded) and not candidates.accepted:
            raise step.claims.obstacle
        if justification := candidates.accepted or _with_lost_constant(step):
            if not (candidates.accepted or _works_up_to_a_constant(step)):
                return unknown("it holds only up to a constant")
            found = evidence.accepted(step, justification)
            warning = _missing_constant(step, justification) if found.accepted else None
            return replace(found, warning=warning)
        if found := self._results.after_search(step, candidates):
            return found
        if is_comparison:
            if step.at in self._astray(step.chain, step.at):
                return unknown("it starts from a row that fails")
            return comparisons.ruling(step, candidates)
        if not step.is_first:
            return self._later_step(step, candidates)
        if step.chain.item.is_assertion:
            defined = [
                found for found in candidates.closest() if found.facts and not found.unmatched
            ]
            slip = evidence.small_slip(step, defined[:1]) if named(step.left.term) else None
            return slip or self._results.assertion(step)
        found = evidence.signed(standard.QUOTATIONS.first(step, candidates))
        return found or first_steps.ruling(step, candidates)

    def _later_step(self, step: Obligation, candidates: Candidates) -> Ruling:
        previous = self.rule(step.chain, step.at - 1) if step.at else None
        if previous and (found := evidence.out_of_wrong_row(step, previous, candidates)):
            return found
        left, right = step.left.term, step.right.term
        name = first_steps.undefined_name(step, left)
        if name and right and name_of(name) not in names(right):
            return given("a definition")
        if _is_set_to_zero(step):
            return given("an equation that is imposed or being solved")
        if name := first_steps.undefined_name(step, right):
            before = (row.term for row in step.chain.rows[: step.at + 1] if row.term)
            if all(name_of(name) not in names(term) for term in before):
                return undecided(step, candidates)
        found = evidence.signed(evidence.EVIDENCE.first(step, candidates))
        return found or undecided(step, candidates)


def _is_supposed(hypothesis: Chain, chain: Chain) -> bool:
    """As in "under H₀: μ = 0, …"."""
    return hypothesis.item.opens_case and hypothesis.item.order >= chain.item.sentence_start


def _is_set_to_zero(step: Obligation) -> bool:
    """In `∂L/∂θ = … = 0`, the zero is a demand on θ."""
    head, sides = step.chain.head, (step.left.term, step.right.term)
    if ZERO not in sides or not any(side and names(side) for side in sides):
        return False
    is_slope = head is not None and "derivative" in kinds(head)
    item = step.chain.item
    return is_slope and bool(item.cue("set-to-zero", "nearby") or item.cue("optimum", "nearby"))


def _missing_constant(step: Obligation, justification: Justification) -> tuple[str, str] | None:
    is_loose = justification.reading.relation is Relation.UP_TO_CONSTANT
    if is_loose and not step.with_constant(step.right).has_constant:
        return "missing-const", "`+ const.` is missing from this row"
    return None


def _works_up_to_a_constant(step: Obligation) -> bool:
    """A constant that only a later row brings in is no licence for this one."""
    is_begun = any(row.has_constant for row in step.chain.rows[: step.at + 1])
    return is_begun or density_in(unscaled(step.chain.head)) is not None


def _with_lost_constant(step: Obligation) -> Justification | None:
    """In a chain that works up to a constant, a row may only have forgotten to say so."""
    usual = step.readings[0]
    is_loose = any(row.has_constant and row.term != ZERO for row in step.chain.rows)
    if usual.relation is not Relation.EQUAL or not is_loose:
        return None
    loose = replace(usual, relation=Relation.UP_TO_CONSTANT)
    readings = [with_choice(loose, choice) for choice in step.varying()]
    search = ProofSearch(step.claims, step.search.cited, looks_ahead=step.is_first)
    return search.run(readings, QUICK).accepted if readings else None
