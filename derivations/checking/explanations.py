"""Rulings as steps and diagnostics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from sympy import Basic

from derivations.checking.document import Place
from derivations.checking.facts.chains import Chain
from derivations.checking.facts.fact import Fact, name_of
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.fixes.advice import advice
from derivations.checking.rulings import Ruling
from derivations.checking.search.claims import Justification
from derivations.checking.search.naming import shown
from derivations.kernel.claim import Relation, Verdict
from derivations.kernel.decide import difference
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.trees import leaves
from derivations.printing import explain, headline, pretty


def step_of(chain: Chain, at: int, ruling: Ruling, explained: bool) -> Step:
    reason = ruling.reason + (f", against {ruling.against}" if ruling.against else "")
    justification = ruling.justification
    return Step(
        chain.step_place(at),
        r"\propto" if chain.relations[at].text == r"\propto" else "=",
        ruling.verdict.value,
        reason,
        chain.rows[at].side.text,
        chain.rows[at + 1].side.text,
        tuple(_assumptions(justification))
        if justification and ruling.verdict is not Verdict.UNKNOWN
        else (),
        tuple(_explanation(ruling)) if explained else (),
    )


def _sources(facts: Sequence[Fact]) -> Iterator[str]:
    """Each defined name with its line, then the lines of the other equations."""
    lines: set[int] = set()
    for fact in facts:
        place = fact.chain.rows[0].place if fact.chain else None
        if place is None:
            yield fact.origin
        elif not place.path:
            yield "the settings"
        elif fact.is_definition and fact.pattern.kind != "function":
            yield f"{shown([name_of(fact.pattern)])} from line {place.line}"
        else:
            lines.add(place.line)
    if lines:
        yield f"line{'s' * (len(lines) > 1)} {', '.join(map(str, sorted(lines)))}"


def _context(justification: Justification) -> Iterator[str]:
    reading = justification.reading
    yield from dict.fromkeys(_sources(reading.facts + reading.equations))
    yield from (f"read so that {other}" for other in sorted(reading.others))
    yield from (f"{shown([name])} taken as a size" for _, name in reading.sizes)
    claim = justification.claim
    for leaf in sorted(leaves(claim.left) | leaves(claim.right), key=str):
        if isinstance(leaf, MatrixSymbol) and leaf.structure != "general":
            yield f"{pretty(leaf)} is {leaf.structure.replace('-', ' ')}"


@lru_cache(maxsize=1024)
def _in_words(hypothesis: Basic) -> str:
    return pretty(hypothesis)


def _assumptions(justification: Justification) -> Iterator[str]:
    yield from _context(justification)
    for hypothesis in dict.fromkeys(
        (*justification.claim.hypotheses, *justification.outcome.conditions)
    ):
        yield _in_words(hypothesis) + " (not stated)" * (hypothesis in justification.assumed)


def _explanation(ruling: Ruling) -> Iterator[str]:
    if ruling.justification is None:
        yield ruling.reason
        return
    claim, outcome = ruling.justification.claim, ruling.justification.outcome
    yield f"left side read as {pretty(claim.left, claim.varying)}"
    yield f"right side read as {pretty(claim.right, claim.varying)}"
    for leaf in sorted(leaves(claim.left) | leaves(claim.right), key=str):
        if isinstance(leaf, MatrixSymbol):
            yield f"{pretty(leaf)} is {' × '.join(map(pretty, shape(leaf)))}"
    if claim.varying:
        yield _constant_note(ruling.justification)
    yield from (f"using {own}" for own in _context(ruling.justification))
    yield from explain(claim, outcome, gap=None if outcome.accepted else difference(claim))


def _constant_note(justification: Justification) -> str:
    what = (
        "`∝` was read as “up to a factor"
        if justification.claim.relation is Relation.PROPORTIONAL
        else "`const.` was read as “terms"
    )
    return f"{what} free of {shown(justification.reading.varying)}”"


def error_of(
    chain: Chain, at: int, ruling: Ruling, justification: Justification, steps: tuple[Place, ...]
) -> Diagnostic:
    claim, outcome = justification.claim, justification.outcome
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
        notes.append(_constant_note(justification))
    if used := list(_context(justification)):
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
        advice(fix) if fix else None,
        steps,
    )
