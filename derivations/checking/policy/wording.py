"""Rulings as steps and diagnostics."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from sympy import Add, Basic

from derivations.checking.document import Place
from derivations.checking.facts.chains import Chain
from derivations.checking.facts.rules import Rule, is_density_name, name_of
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.notation.lowering import scalar
from derivations.checking.search.claims import Decision
from derivations.checking.search.rulings import Fix, Ruling
from derivations.kernel.claim import Claim, Relation, Verdict
from derivations.kernel.decide import difference
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.trees import leaves, parts_of
from derivations.printing import explain, headline, pretty

_MAX_SETTLING_PARTS = 30
_VARIABLE = re.compile(r"(?:[^,|{}]|\{[^{}]*\})+")
# A function's name, in the braces that set it apart and with the pattern of its arguments.
_FUNCTION = re.compile(r"^\{(.*?)\}(?:_\{\\cdot.*\})?$")


def shown(found: Iterable[str]) -> str:
    """Names as a reader would say them."""
    return ", ".join(sorted(set(map(_said, found))))


def _said(name: str) -> str:
    if not is_density_name(name):
        return pretty(scalar(_FUNCTION.sub(r"\1", name).replace(r"\circ", r"\cdot")))
    law, _, inside = name[:-1].partition("(")
    return f"{_said(law)}({re.sub(_VARIABLE, lambda own: _said(own[0]), inside)})"


def step_of(chain: Chain, at: int, ruling: Ruling, explained: bool) -> Step:
    reason = ruling.reason + (f", against {ruling.against}" if ruling.against else "")
    decision = ruling.decision
    return Step(
        chain.step_place(at),
        r"\propto" if chain.relations[at].text == r"\propto" else "=",
        ruling.verdict.value,
        reason,
        chain.rows[at].side.text,
        chain.rows[at + 1].side.text,
        tuple(_assumptions(decision)) if decision and ruling.verdict is not Verdict.UNKNOWN else (),
        tuple(_explanation(ruling)) if explained else (),
    )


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


def _sources(rules: Sequence[Rule]) -> Iterator[str]:
    """Each defined name with its line, then the lines of the other equations."""
    lines: set[int] = set()
    for rule in rules:
        place = rule.chain.rows[0].place if rule.chain else None
        if place is None:
            yield rule.origin
        elif not place.path:
            yield "the settings"
        elif rule.is_definition and rule.pattern.kind != "function":
            yield f"{shown([name_of(rule.pattern)])} from line {place.line}"
        else:
            lines.add(place.line)
    if lines:
        yield f"line{'s' * (len(lines) > 1)} {', '.join(map(str, sorted(lines)))}"


def _context(decision: Decision) -> Iterator[str]:
    reading = decision.reading
    yield from dict.fromkeys(_sources(reading.rules + reading.equations))
    yield from (f"read so that {other}" for other in sorted(reading.others))
    yield from (f"{shown([name])} taken as a size" for _, name in reading.sizes)
    claim = decision.claim
    for leaf in sorted(leaves(claim.left) | leaves(claim.right), key=str):
        if isinstance(leaf, MatrixSymbol) and leaf.structure != "general":
            yield f"{pretty(leaf)} is {leaf.structure.replace('-', ' ')}"


@lru_cache(maxsize=1024)
def _in_words(hypothesis: Basic) -> str:
    return pretty(hypothesis)


def _assumptions(decision: Decision) -> Iterator[str]:
    yield from _context(decision)
    for hypothesis in dict.fromkeys((*decision.claim.hypotheses, *decision.outcome.conditions)):
        yield _in_words(hypothesis) + " (not stated)" * (hypothesis in decision.assumed)


def _explanation(ruling: Ruling) -> Iterator[str]:
    if ruling.decision is None:
        yield ruling.reason
        return
    claim, outcome = ruling.decision.claim, ruling.decision.outcome
    yield f"left side read as {pretty(claim.left, claim.varying)}"
    yield f"right side read as {pretty(claim.right, claim.varying)}"
    for leaf in sorted(leaves(claim.left) | leaves(claim.right), key=str):
        if isinstance(leaf, MatrixSymbol):
            yield f"{pretty(leaf)} is {' × '.join(map(pretty, shape(leaf)))}"
    if claim.varying:
        yield _constant_note(ruling.decision)
    yield from (f"using {own}" for own in _context(ruling.decision))
    yield from explain(claim, outcome, gap=None if outcome.accepted else difference(claim))


def _constant_note(decision: Decision) -> str:
    what = (
        "`∝` was read as “up to a factor"
        if decision.claim.relation is Relation.PROPORTIONAL
        else "`const.` was read as “terms"
    )
    return f"{what} free of {shown(decision.reading.varying)}”"


def error_of(
    chain: Chain, at: int, ruling: Ruling, decision: Decision, steps: tuple[Place, ...]
) -> Diagnostic:
    claim, outcome = decision.claim, decision.outcome
    first, second = (row.place.line for row in chain.rows[at : at + 2])
    left, right = (f"line {first}", f"line {second}") if first != second else ("left", "right")
    if ruling.against:
        left, right = "derived", "stated"
    notes = list(
        explain(
            claim,
            outcome,
            left,
            right,
            None if ruling.against and claim.varying else difference(claim),
        )
    )
    if claim.varying and not ruling.against:
        notes.append(_constant_note(decision))
    if used := list(_context(decision)):
        notes.append(f"using {', '.join(used)}")
    fix = ruling.fix
    return Diagnostic(
        "error",
        "wrong-result" if ruling.against else "wrong-step",
        f"this does not agree with {ruling.against}"
        if ruling.against
        else headline(claim, outcome),
        chain.step_place(at),
        fix.row.item.place(fix.edit.target.start, fix.edit.target.end)
        if fix
        else chain.rows[at + 1].place,
        first if chain.rows[at].item is chain.item else None,
        tuple(notes),
        _help(fix) if fix else None,
        steps,
    )


def _help(fix: Fix) -> str:
    source, verdict = fix.row.item.passage.text, fix.decision.outcome.verdict
    old = source[fix.edit.target.start : fix.edit.target.end]
    new = " ".join(fix.edit.written(source).split())
    change = f"with `{new}`" if new else f"without `{' '.join(old.split())}`"
    return f"{change} the step is {verdict}"
