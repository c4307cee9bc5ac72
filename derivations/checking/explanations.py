"""Rulings as steps and diagnostics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import cast

from sympy import Basic

from derivations.checking.document import Place
from derivations.checking.facts.chains import ORDER_SIGNS, Chain
from derivations.checking.facts.fact import Fact, name_of
from derivations.checking.facts.scope import Scope
from derivations.checking.findings import Counterexample, Diagnostic, Sign, Step, Use
from derivations.checking.fixes.advice import suggestion, turned_round
from derivations.checking.fixes.fixes import Repair
from derivations.checking.latex.tree import Node
from derivations.checking.rulings import Ruling
from derivations.checking.search.claims import Justification
from derivations.checking.search.naming import shown
from derivations.kernel.claim import Relation, Unsupported, Verdict
from derivations.kernel.decide import difference
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.trees import leaves
from derivations.printing import explain, headline, pretty, to_latex


def step_of(scope: Scope, chain: Chain, at: int, ruling: Ruling, explained: bool) -> Step:
    reason = ruling.reason + (f", against {ruling.against}" if ruling.against else "")
    justification, sign = ruling.justification, chain.relations[at].text
    decided = justification if ruling.verdict is not Verdict.UNKNOWN else None
    left, right = (row.side for row in chain.rows[at : at + 2])
    return Step(
        chain.step_place(at),
        cast(Sign, "=" if sign in (":=", "=:", r"\sim") else sign),
        ruling.verdict.value,
        reason,
        left.text,
        right.text,
        tuple(_assumptions(decided)) if decided else (),
        tuple(_explanation(ruling)) if explained else (),
        tuple(_uses(scope, chain, decided)) if decided else (),
        ruling.why,
        _counterexample(justification) if justification and ruling.why == "differs" else None,
        ruling.comment,
        tuple(dict.fromkeys((*left.undefined, *right.undefined))) if ruling.why == "unread" else (),
        optional=sign in (*ORDER_SIGNS, r"\approx") or chain.has_arrow or not chain.item.is_display,
    )


def _uses(scope: Scope, chain: Chain, justification: Justification) -> Iterator[Use]:
    if not justification.rewritings:
        return
    lower = scope.lowering(chain, justification.reading.sides)
    facts = {fact.premise: fact for fact in justification.reading.facts}

    def written(term: Node, source: Chain | None = None) -> str:
        for row in source.rows if source else ():
            if row.term == term:
                return row.side.text
        try:
            return _in_latex(lower(term))
        except Unsupported:
            return name_of(term) or "…"

    for rewriting in justification.rewritings:
        fact = facts[rewriting.premise]
        sign = r"\propto" if fact.is_loose else "="
        yield Use(
            f"{written(fact.pattern, fact.chain)} {sign} {written(fact.value, fact.chain)}",
            _origin(fact),
            ("left", "right")[rewriting.side],
            rewriting.position,
            {name: written(value) for name, value in sorted(rewriting.bindings.items())},
        )


def _origin(fact: Fact) -> str:
    place = fact.chain.rows[0].place if fact.chain else None
    source = "" if place is None else f"line {place.line}" if place.path else "the settings"
    return f"{fact.origin} ({source})" if fact.origin and source else fact.origin or source


def _counterexample(justification: Justification) -> Counterexample | None:
    """For a relation that allows a constant, the first of its two points."""
    for point in justification.outcome.counterexample[:1]:
        values = {pretty(name): pretty(value) for name, value in point.values.items()}
        return Counterexample(
            values, *(pretty(side).replace("−", "-") for side in (point.left, point.right))
        )
    return None


def suspicion_of(chain: Chain, at: int, ruling: Ruling, fix: Repair) -> Diagnostic:
    """A step that one small edit proves, and that only the wording keeps from being an error."""
    advice = suggestion(fix)
    return Diagnostic(
        "warning",
        "suspect-step",
        "this step may hold a slip",
        chain.step_place(at),
        advice.place,
        notes=(ruling.reason,),
        help=advice.help,
        rule=ruling.rule,
        counterexample=_counterexample(ruling.justification) if ruling.justification else None,
    )


def _sources(facts: Sequence[Fact]) -> Iterator[str]:
    """Each defined name with its line, then the lines of the other equations."""
    lines: set[int] = set()
    for fact in facts:
        place = fact.chain.rows[0].place if fact.chain else None
        if place is None or fact.origin or not place.path:
            yield _origin(fact)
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


@lru_cache(maxsize=1024)
def _in_latex(value: Basic) -> str:
    return to_latex(value)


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
    advice = suggestion(ruling.fix) if ruling.fix else None
    if ruling.is_reversed:
        advice = turned_round(chain, at)
    return Diagnostic(
        "error",
        "wrong-result" if ruling.against else "wrong-step",
        f"this does not agree with {ruling.against}"
        if ruling.against
        else headline(claim, outcome),
        chain.step_place(at),
        advice.place if advice else chain.rows[at + 1].place,
        first if chain.rows[at].item is chain.item else None,
        tuple(notes),
        advice.help if advice else None,
        steps,
        ruling.rule or ("stated-result" if ruling.against else None),
        _counterexample(justification),
        advice.fix if advice else None,
    )


def misfit_of(chain: Chain, at: int, ruling: Ruling) -> Diagnostic:
    return Diagnostic(
        "error",
        "wrong-step",
        "the shapes in this row cannot fit",
        chain.step_place(at),
        chain.rows[at + 1].place,
        notes=(ruling.reason,),
        help="a transpose may be missing, or one too many",
        rule=ruling.rule,
        counterexample=ruling.misfit,
    )
