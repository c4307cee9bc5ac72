"""The ruling on an equation that may follow from those before it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from derivations.checking.fixes.edits import HALF
from derivations.checking.latex.tree import Node
from derivations.checking.results.shared import accepted, resting_on
from derivations.checking.results.solving import premises
from derivations.checking.results.solving.algebra import put_back
from derivations.checking.results.solving.grounds import Grounds
from derivations.checking.results.solving.inference import Inference
from derivations.checking.results.solving.premises import MAX_ROWS, Equation
from derivations.checking.results.solving.slips import FailedInference
from derivations.checking.rulings import Ruling, given, ruled, unknown
from derivations.checking.search.claims import Claims
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import ZERO, letters_in, names
from derivations.kernel.claim import Unsupported

_IMPOSED = given("an equation that is imposed or being solved")


def imposed(step: Obligation) -> Ruling | None:
    """An `… = 0` or a `P(A) = p + q P(A)` that is then solved is a demand."""
    chain, left, right = step.chain, step.left.term, step.right.term
    if step.token.text != "=" or not (left and right and names(left) | names(right)):
        return None
    later = step.scope.chains[chain.order + 1 : chain.order + MAX_ROWS]
    if not (stated := list(filter(None, map(premises.stated_by, later)))):
        return None
    if len(chain.relations) == 1 and left == stated[0].left and left in right.walk():
        return _IMPOSED
    if ZERO not in (left, right):
        return None
    forms = [premises.plain_forms(own.unknown.text) if own.unknown else [] for own in stated]
    variable = premises.variable_of(chain)
    is_solved = step.right is chain.rows[-1] and not letters_in(left).isdisjoint(forms[0])
    is_stationary = variable and any(variable.text in own for own in forms)
    return _IMPOSED if stated[0].chain.has_arrow or is_solved or is_stationary else None


def ruling(step: Obligation, conclusion: Equation) -> Ruling | None:
    """None if the equation neither follows nor surely fails to."""
    grounds = Grounds(step, conclusion)
    candidates = grounds.premises()
    if not candidates or (not conclusion.unknown and _is_an_identity(step)):
        return None
    tried: list[list[Inference]] = []
    for premise in candidates:
        with suppress(Unsupported):
            inferences = list(grounds.inferences(premise))
            if found := next(filter(None, (_accepted(grounds, own) for own in inferences)), None):
                return found
            tried += [inferences] * bool(inferences)
    with suppress(Unsupported):
        return _failure(grounds, tried)
    return None


def _is_an_identity(step: Obligation) -> bool:
    """What holds by definition owes nothing to a premise, and is left to the usual rules."""
    if step.token.text != "=" or not step.readings:
        return False
    reading = step.search.exposed(step.readings[0])
    applied = {node.text for node in reading.left.walk() if node.kind == "function"}
    with suppress(Unsupported):
        return bool(accepted(step.claims, step.search.unfolded(reading, applied)))
    return False


def _accepted(grounds: Grounds, inference: Inference) -> Ruling | None:
    step, premise, conclusion = grounds.step, inference.premise, inference.written
    is_one_of_several = not step.right.term or premises.is_alternative(
        step.scope.chains, step.chain
    )
    needs_only_a_root = bool(premise.slope_in) or is_one_of_several or conclusion.sign != "="
    try:
        found = inference.is_open and inference.proof(needs_only_a_root=needs_only_a_root)
        if not found or inference.is_idle:
            return None
    except Unsupported:
        return None
    if source := grounds.failing_source(premise):
        tainted = unknown(f"it rests on line {source.line}, where a step fails")
        return replace(tainted, is_discredited=True)
    if line := _equation_not_solved(grounds, inference):
        return unknown(f"it solves {grounds.in_words(premise)}, but not line {line}")
    if (
        premise.slope_in
        and ZERO in (conclusion.left, conclusion.right)
        and not step.chain.has_arrow
    ):
        return _IMPOSED
    return ruled(resting_on(found, inference.unfolded), grounds.in_words(premise))


def _equation_not_solved(grounds: Grounds, inference: Inference) -> int | None:
    """Squaring, or merging logarithms, may bring in a root that the first equation lacks."""
    premise, conclusion = inference.premise, inference.written
    if (
        conclusion.sign != "="
        or not conclusion.unknown
        or len(premise.names | conclusion.names) > 1
    ):
        return None
    earlier = (own for own in grounds.setting.earlier if own.order < premise.chain.order)
    for first in filter(None, map(premises.stated_by, earlier)):
        is_same = first.sign == "=" and first.names == premise.names and not first.unknown
        if is_same and _may_gain_roots(first.gap) and (solved := put_back(first, conclusion)):
            claims = Claims(grounds.step.ledger, grounds.step.chain, first.chain.rows)
            if not claims.holds(Reading(solved.left, solved.right)):
                return first.chain.line
    return None


def _may_gain_roots(term: Node) -> bool:
    """Whether its unknown stands under a root, a logarithm or bars, or is divided by."""
    return any(
        names(node[-1] if node.kind == "quotient" else node)
        for node in term.walk()
        if node.kind in ("bars", "quotient")
        or (node.kind, node.text) == ("call", "log")
        or (node.kind == "power" and node[1] == HALF)
    )


def _failure(grounds: Grounds, tried: list[list[Inference]]) -> Ruling | None:
    """The conclusion is held against the nearest display that has its names."""
    halves = [own[-1] for own in tried if premises.halves_of(own[0].premise.chain)]
    if halves or premises.halves_of(grounds.step.chain):
        return _misplaced_bound(grounds, halves[:2])
    nearest = None
    for inferences in tried:
        first, last = inferences[0], inferences[-1]
        premise, line = first.premise, first.premise.chain.line
        # A derivative with a slip was read only from its first two rows.
        is_slope = premise.slope_in and premise.chain.rows[-1].term != ZERO
        is_slope = is_slope and premises.variable_of(premise.chain)
        if (grounds.failing_source(premise) and not is_slope) or not last.is_open:
            continue
        nearest = nearest or premise.chain.item
        if not (grounds.system or premise.chain.item is nearest):
            return None
        if last.may_gain_a_root():
            return unknown(f"it follows from line {line}, but may have more roots")
        if not last.is_inequality and any(own.may_lose_a_root() for own in inferences):
            is_root = first.substituted and first.substituted.outcome.accepted
            is_claimed = is_root and grounds.step.chain.has_arrow
            return (
                unknown(f"it solves line {line}, which may have more roots") if is_claimed else None
            )
        if found := FailedInference(grounds, last).ruling():
            return found
    return None


def _misplaced_bound(grounds: Grounds, halves: list[Inference]) -> Ruling | None:
    """A bound must be one of the two before it, and is wrong if one edit makes it so."""
    if len(halves) < 2 or not all(own.moved_bound() for own in halves):
        return None
    if grounds.failing_source(halves[0].premise):
        return None
    found = (FailedInference(grounds, own).ruling() for own in halves)
    return next((own for own in found if own and own.fix), None)
