"""The ruling on each step of a document, in reading order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import name_of, named
from derivations.checking.facts.scope import Scope
from derivations.checking.latex.tree import Node
from derivations.checking.policy import blame, doubts, openings
from derivations.checking.policy.undecided import undecided, unread
from derivations.checking.results.stages import Results
from derivations.checking.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import QUICK, USUAL, Candidates, ProofSearch
from derivations.checking.terms.trees import ZERO, names
from derivations.kernel.claim import LimitExceeded, Relation, Unsupported, Verdict


class Judge:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.results = scope, Results(scope)
        self.rulings: dict[tuple[Chain, int], Ruling] = {}
        self._settled: set[Chain] = set()
        self._wrong: set[tuple[Chain | None, Node | None]] = set()

    def take_in(self, chain: Chain) -> None:
        rulings = [self.rulings.get((chain, at)) for at in range(len(chain.relations))]
        if rulings and all(own and own.accepted for own in rulings):
            self._settled.add(chain)
        self._wrong.update((chain, term) for term in _wrong_rows(chain, rulings))

    def justification(self, chain: Chain, at: int) -> Justification | None:
        ruling = self.rulings.get((chain, at))
        return ruling.justification if ruling and ruling.accepted else None

    def is_settled(self, chain: Chain) -> bool:
        return chain in self._settled

    def is_faulty(self, chain: Chain) -> bool:
        return (chain, chain.rows[-1].term) in self._wrong

    def rule(self, chain: Chain, at: int) -> Ruling:
        if (chain, at) not in self.rulings:
            try:
                ruling = self._ruling(Obligation(self, chain, at))
                for other, covered in ruling.covers:
                    is_wrong = covered.verdict is Verdict.REFUTED
                    self.rulings[other, 0] = replace(covered, cause=ruling) if is_wrong else covered
                self.rulings[chain, at] = self._unless_tainted(ruling)
            except LimitExceeded as error:
                self.rulings[chain, at] = unknown(f"past a limit: {error}")
            except Unsupported as error:
                self.rulings[chain, at] = unknown(f"not read: {error}")
        return self.rulings[chain, at]

    def _unless_tainted(self, ruling: Ruling) -> Ruling:
        """What follows only from a wrong row is neither proved nor a new slip."""
        reading = (
            ruling.justification.reading
            if ruling.justification and ruling.verdict is not Verdict.UNKNOWN
            else None
        )
        for fact in (*reading.facts, *reading.equations) if reading else ():
            if fact.chain and any(
                (fact.chain, own) in self._wrong for own in (fact.pattern, fact.value)
            ):
                return unknown(f"it rests on line {fact.chain.line}, which holds a wrong step")
        return ruling

    def _ruling(self, step: Obligation) -> Ruling:
        if openings.is_marked_as_definition(step):
            return given("a definition")
        if found := self.results.before_search(step):
            return found
        if step.is_first and (found := openings.new_name(step)):
            return self.results.instead_of_definition(step) or found
        if not step.readings:
            return unread(step)
        result = step.search.run(step.readings, QUICK if step.is_first else USUAL)
        if isinstance(step.claims.obstacle, LimitExceeded) and not result.accepted:
            raise step.claims.obstacle
        if result.accepted and (doubt := doubts.doubt(step, result.accepted)):
            return unknown(doubt)
        if justification := result.accepted or _with_lost_constant(step):
            return ruled(justification, warning=_missing_constant(step, justification))
        if found := self.results.after_search(step, result):
            return found
        if not step.is_first:
            return _later_step(step, self.rulings.get((step.chain, step.at - 1)), result)
        if step.chain.item.is_assertion:
            defined = [own for own in result.closest() if own.facts and not own.unmatched]
            slip = blame.small_slip(step, defined[:1]) if named(step.left.term) else None
            return slip or self.results.assertion(step)
        return openings.ruling(step, result)


def _wrong_rows(chain: Chain, rulings: Sequence[Ruling | None]) -> Iterator[Node | None]:
    """The rows from a slip up to where the chain recovers from it."""
    is_astray = False
    for row, ruling in zip(chain.rows[1:], rulings, strict=True):
        if ruling and ruling.verdict is Verdict.REFUTED:
            is_astray = ruling.cause is None or row is chain.rows[1]
        if is_astray:
            yield row.term


def _missing_constant(step: Obligation, justification: Justification) -> tuple[str, str] | None:
    if justification.reading.relation is Relation.UP_TO_CONSTANT and not step.right.has_constant:
        return "missing-const", "`+ const.` is missing from this row"
    return None


def _with_lost_constant(step: Obligation) -> Justification | None:
    """In a chain that works up to a constant, a row may only have forgotten to say so."""
    usual = step.readings[0]
    is_loose = any(row.has_constant and row.term != ZERO for row in step.chain.rows)
    if usual.relation is not Relation.EQUAL or not is_loose:
        return None
    loose = [
        replace(usual, relation=Relation.UP_TO_CONSTANT, varying=own) for own in step.varying()
    ]
    step.search = ProofSearch(step.claims, step.search.cited, looks_ahead=step.is_first)
    return step.search.run(loose, QUICK).accepted if loose else None


def _later_step(step: Obligation, previous: Ruling | None, result: Candidates) -> Ruling:
    if found := blame.out_of_wrong_row(step, previous, result):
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
            return undecided(step, result)
    readings = result.closest()
    return (
        blame.small_slip(step, readings)
        or blame.larger_slip(step, readings)
        or blame.odd_row_out(step, readings)
        or blame.without_excuse(step, result)
        or undecided(step, result)
    )
