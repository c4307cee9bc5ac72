"""From a claim to a verdict: refute first, since it is cheap; then prove; then test."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

import sympy
from flint import ctx

from derivations.kernel import effort
from derivations.kernel.algebra.hypotheses import Contradiction
from derivations.kernel.algebra.prove import ProofAttempt, prove, residual_of
from derivations.kernel.claim import (
    Claim,
    Improper,
    LimitExceeded,
    Outcome,
    Undefined,
    Unsupported,
    Verdict,
)
from derivations.kernel.facts import Every
from derivations.kernel.nodes import Indicator
from derivations.kernel.points.compare import PRECISION, PointSearch
from derivations.kernel.points.evaluate import compiled
from derivations.kernel.points.numbers import finite
from derivations.kernel.prepare import prepared
from derivations.kernel.relations import RELATIONS
from derivations.kernel.relations.record import RelationRecord
from derivations.kernel.trees import contains, leaves

# How many points must agree before a proof is tried; after one with conditions; and for `tested`.
EXACT_POINTS = (2, 10, 24)
# The same, where each point takes numerical integration or differentiation.
APPROXIMATE_POINTS = (1, 2, 6)
_SCREENING_FAILURES, _PROVISO_POINTS, _COSTLY_POINTS = 24, 40, 2
_MISSES_BEFORE_A_PROOF, _KEPT_SEARCHES = 4, 32
# What holds on one side of a threshold says nothing of the other, so these get more points.
_CASES = (
    sympy.Abs,
    sympy.sign,
    sympy.Max,
    sympy.Min,
    sympy.Piecewise,
    sympy.floor,
    sympy.ceiling,
    Indicator,
)
_NO_EVIDENCE = "points cannot stand for all the functions or distributions that it speaks of"
_CONTRADICTORY = "the hypotheses contradict each other"

_begun: OrderedDict[Claim, tuple[PointSearch, int]] = OrderedDict()


def decide(claim: Claim, *, may_test: bool = True) -> Outcome:
    """Without `may_test`, a claim that is neither refuted at once nor proved is `unknown`."""
    try:
        search = _search_for(claim := prepared(claim))
        outcome = _decide(search, may_test)
        is_hindered = outcome.verdict is Verdict.UNKNOWN and search.sampler.has_failed
        return (is_hindered and _without_comparisons(claim)) or outcome
    except Contradiction:
        return Outcome(Verdict.UNKNOWN, _CONTRADICTORY)
    except (Unsupported, Undefined) as error:
        return Outcome(Verdict.UNKNOWN, _obstacle(error))
    except RecursionError:
        return Outcome(Verdict.UNKNOWN, "past a limit: nesting that is too deep")


def _decide(search: PointSearch, may_test: bool) -> Outcome:
    record = RELATIONS[search.claim.relation]
    screening, domain, testing = APPROXIMATE_POINTS if search.is_approximate else EXACT_POINTS
    if search.is_closed:
        screening = domain = testing = 1
    # An inequality gets these points in any case, and a failed proof of one is costly.
    search.run(screening if record.tested else domain)
    if search.witnesses:
        return _refuted(search)
    if not search.has_point:
        return Outcome(Verdict.UNKNOWN, "no values were found that meet the hypotheses")
    attempt = _attempt(search)
    if attempt.is_proved:
        is_narrowed = any(not isinstance(condition, sympy.Ne) for condition in attempt.conditions)
        if is_narrowed:
            search.run(domain)
        return _proved(search, attempt)
    if record.tested is None and search.is_closed and search.sharp_agreements:
        verdict = Verdict.TESTED if search.is_approximate else Verdict.PROVED
        return Outcome(verdict, _arithmetic(search))
    if not may_test:
        return Outcome(Verdict.UNKNOWN, "not proved")
    # Where points are no evidence for a claim, a few more can still refute it.
    search.run(testing if search.is_faithful else domain, sharply=record.tested is not None)
    if record.needs_values:
        search.take_missing_value()
    if record.pursue is not None and not search.witnesses:
        record.pursue(search)
    is_tested = record.tested is not None and search.sharp_agreements >= testing
    if is_tested and not search.witnesses:
        if contains(search.sampler.survey.whole, *_CASES):
            search.run(search.agreements + 3 * testing)
            # The points that could not be worked out may be those of the other case.
            is_tested = not (search.is_approximate and search.gave_up)
        search.run_at_high_precision()
    if search.witnesses:
        return _refuted(search)
    is_evidence = search.is_faithful and search.has_switched_all and not search.is_unsettled
    if is_tested and is_evidence and not attempt.is_surely_false:
        method = str(record.tested).format(_points(search.sharp_agreements))
        return _narrowed(search) or Outcome(Verdict.TESTED, method, conditions=attempt.conditions)
    return Outcome(Verdict.UNKNOWN, _undecided(search, attempt, record))


def _without_comparisons(claim: Claim) -> Outcome | None:
    """A proof that does without the hypotheses between names, which may be what no point meets."""

    def is_comparison(fact: Any) -> bool:
        statement = fact.args[1] if isinstance(fact, Every) else fact
        return isinstance(statement, sympy.Rel) and all(map(leaves, statement.args))

    kept = tuple(filterfalse(is_comparison, claim.hypotheses))
    if kept == claim.hypotheses:
        return None
    outcome = decide(replace(claim, hypotheses=kept), may_test=False)
    return outcome if outcome.verdict is Verdict.PROVED else None


def _prove(search: PointSearch) -> ProofAttempt | None:
    holds = RELATIONS[search.claim.relation].holds
    return prove(search.claim, holds, not search.agreements) if holds else None


def _attempt(search: PointSearch) -> ProofAttempt:
    try:
        return _prove(search) or ProofAttempt(False)
    except (Unsupported, Undefined) as error:
        return ProofAttempt(
            False, is_surely_false=isinstance(error, Improper), obstacle=_obstacle(error)
        )


def _undecided(search: PointSearch, attempt: ProofAttempt, record: RelationRecord) -> str:
    if record.tested is None and search.agreements:
        return "not proved, though no counterexample was found"
    too_few = "too few points could be tested" if search.is_faithful else _NO_EVIDENCE
    is_decisive = attempt.is_surely_false or attempt.obstacle.startswith("past a limit")
    reason = (is_decisive and attempt.obstacle) or search.obstacle or attempt.obstacle or too_few
    return f"not proved, and not tested: {reason}"


def _proved(search: PointSearch, attempt: ProofAttempt) -> Outcome:
    claim = search.claim
    if search.witnesses:
        return Outcome(Verdict.UNKNOWN, "internal error: a counterexample contradicts the proof")
    if search.diverges and not search.agreements and not attempt.provisos:
        if RELATIONS[claim.relation].needs_values:
            search.take_missing_value()
        return _refuted(search) if search.witnesses else Outcome(Verdict.UNKNOWN, "a side diverges")
    is_plain = not search.is_approximate and not search.is_unsupported and not search.sampler.unmet
    if not search.agreements and is_plain and not search.is_too_large:
        return Outcome(Verdict.UNKNOWN, "no values were found at which both sides are defined")
    known = leaves(sympy.Tuple(claim.left, claim.right, *claim.hypotheses))
    provisos = tuple(proviso for proviso in attempt.provisos if leaves(proviso) <= known)
    if provisos:
        search.needs |= dict.fromkeys(search.violated(provisos, _PROVISO_POINTS))
    conditions = attempt.conditions + attempt.provisos
    return _narrowed(search) or Outcome(Verdict.PROVED, "normal form", conditions=conditions)


def _points(count: int) -> str:
    return f"{count} point{'s' * (count != 1)}"


def _arithmetic(search: PointSearch) -> str:
    return "numerical analysis" if search.is_approximate else "ball arithmetic"


def _refuted(search: PointSearch) -> Outcome:
    return Outcome(Verdict.REFUTED, _arithmetic(search), counterexample=search.counterexample())


def _narrowed(search: PointSearch) -> Outcome | None:
    if not (search.needs or search.diverges_alone):
        return None
    method = "holds only on part of the stated domain"
    return Outcome(Verdict.UNKNOWN, method, needs=tuple(search.needs))


def _obstacle(error: Exception) -> str:
    if isinstance(error, LimitExceeded):
        return f"past a limit: {error}"
    return str(error) if isinstance(error, Undefined) else f"no rule for {error}"


def agrees(claim: Claim) -> bool | None:
    """Whether the sides agree at a few points, or None if they cannot be evaluated. No verdict."""
    try:
        search = _glance(claim, _SCREENING_FAILURES)
    except (Unsupported, Undefined, RecursionError):
        return None
    return False if search.witnesses else True if search.agreements else None


def seems_provable(claim: Claim) -> bool | None:
    """As `is_provable`, after a point: even a costly one takes less than a proof that fails."""
    try:
        search = _glance(claim, _MISSES_BEFORE_A_PROOF)
        attempt = ProofAttempt(False) if search.witnesses else _prove(search)
    except (Unsupported, Undefined, Contradiction, RecursionError):
        return None
    return attempt.is_proved if attempt else None


def _glance(claim: Claim, patience: int) -> PointSearch:
    """A search that stops at its first point. Whoever asks next may go on with it."""
    claim, before = prepared(claim), effort.spent()
    search = PointSearch(claim, RELATIONS[claim.relation].compare)
    search.run(1, patience=patience)
    if search.witnesses or search.agreements:
        _begun[claim] = search, effort.spent() - before
        if len(_begun) > _KEPT_SEARCHES:
            _begun.popitem(last=False)
    elif RELATIONS[claim.relation].needs_values:
        search.take_missing_value()
    return search


def _search_for(claim: Claim) -> PointSearch:
    """One that was begun is handed out once and charged again, so it ends as a new one would."""
    search, cost = _begun.pop(claim, (None, 0))
    effort.spend(cost)
    return search or PointSearch(claim, RELATIONS[claim.relation].compare)


@dataclass(frozen=True)
class Probe:
    """A point at which a claim fails, where other sides can be tried cheaply. No verdict."""

    search: PointSearch

    @classmethod
    def of(cls, claim: Claim) -> Probe | None:
        try:
            search = _search_for(claim := prepared(claim))
            is_costly = contains(search.sampler.survey.whole, sympy.Integral, type(sympy.oo))
            search.run(_COSTLY_POINTS if is_costly else 3, patience=_SCREENING_FAILURES)
            if RELATIONS[claim.relation].needs_values:
                search.take_missing_value()
        except (Unsupported, Undefined, RecursionError):
            return None
        return cls(search) if search.witnesses else None

    @property
    def sides(self) -> list[tuple[Any, Any]]:
        """The two sides at each point of the counterexample, in FLINT's numbers."""
        return [sides for _, sides in self.search.witnesses]

    def value(self, expr: sympy.Expr, witness: int, bound: Mapping[Any, Any]) -> tuple[Any, int]:
        """An expression at one of those points, and the number of terms that it took."""
        world = self.search.witnesses[witness][0]
        with ctx.workprec(PRECISION), world.changed(bound=dict(bound), finest=None, evaluations=0):
            return finite(compiled(expr)(world)), world.evaluations

    def fits(self, left: sympy.Expr, right: sympy.Expr) -> bool:
        try:
            return self.search.would_agree(left, right)
        except (Unsupported, Undefined, ZeroDivisionError):
            return False


def is_provable(claim: Claim) -> bool | None:
    """Whether the normal forms agree, or None if there are none. No verdict."""
    holds = RELATIONS[claim.relation].holds
    try:
        return prove(prepared(claim), holds, False).is_proved if holds else None
    except (Unsupported, Undefined, Contradiction, RecursionError):
        return None


def difference(claim: Claim) -> sympy.Expr | None:
    """left − right (the ratio, if proportional) in normal form, less what is free of `varying`."""
    residual = RELATIONS[claim.relation].residual
    try:
        return residual_of(prepared(claim), residual) if residual else None
    except (Unsupported, Undefined, Contradiction, RecursionError):
        return None
