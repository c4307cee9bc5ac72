"""Why a step is `unknown`, in words that a person can act on."""

from __future__ import annotations

from sympy import Add

from derivations.checking.policy import missing
from derivations.checking.rulings import Ruling, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.extents import OutOfRange
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import Candidates
from derivations.kernel.claim import Claim, Outcome, Relation, Verdict
from derivations.kernel.trees import parts_of
from derivations.printing import pretty

_MAX_SETTLING_PARTS = 30


def unread(step: Obligation) -> Ruling:
    for row in (step.left, step.right):
        if row.error:
            place = row.item.place(row.error.offset or row.side.start)
            return unknown(f"not read at line {place.line}, column {place.column}: {row.error}")
    if step.left.term is None or step.right.term is None:
        return unknown("one side is missing, or is in words")
    advice = "write “as a function of $x$” before it"
    return unknown(f"it is not said what the constant is free of: {advice}")


def undecided(step: Obligation, result: Candidates) -> Ruling:
    if circle := step.search.circle:
        return unknown(f"past a limit: definitions that run in a circle through {shown([circle])}")
    if isinstance(step.claims.obstacle, OutOfRange):
        return unknown(str(step.claims.obstacle))
    if justification := result.undecided:
        needs = ", ".join(map(pretty, justification.outcome.needs))
        advice = f"; it would be accepted if {needs}" if needs else ""
        return unknown(justification.outcome.method + advice, justification)
    if not result.failed:
        return unknown(f"not read: {step.claims.obstacle or 'no fact applies'}")
    reading = result.closest()[0]
    sign = missing.sign_of_fact(step.search, reading, step.at)
    claim = step.claims.build(reading).claim
    opening = (
        "it was not proved"
        if step.claims.is_costly(reading)
        else "it is no identity as it was read"
    )
    failure = Justification(reading, claim, Outcome(Verdict.UNKNOWN, "the sides differ"))
    return unknown(", and ".join(filter(None, [opening, sign])) + settling(claim), failure)


def settling(claim: Claim) -> str:
    """The equation that would make an unexplained step true."""
    terms = [Add.make_args(side) for side in (claim.left, claim.right)]
    sides = [
        Add(*(own for own in ours if own not in theirs), evaluate=False)
        for ours, theirs in (terms, terms[::-1])
    ]
    if (
        claim.relation is not Relation.EQUAL
        or sum(len(parts_of(side)) for side in sides) > _MAX_SETTLING_PARTS
    ):
        return ""
    return f"; it would be settled by {' = '.join(map(pretty, sides))}"
