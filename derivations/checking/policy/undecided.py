"""Why a step is `unknown`, in words that a person can act on."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.latex.tree import Node
from derivations.checking.policy.hints import HINTS
from derivations.checking.rulings import Ruling, unknown
from derivations.checking.search.claims import Justification
from derivations.checking.search.extents import OutOfRange
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.search import Candidates
from derivations.checking.terms.trees import names
from derivations.kernel.claim import Relation
from derivations.kernel.replay.records import Rejected
from derivations.printing import pretty, to_latex

_MAX_COMMENT = 120
_IGNORE = "derivations: ignore it rests on a fact from elsewhere"


def unread(step: Obligation) -> Ruling:
    for row in (step.left, step.right):
        if row.error:
            place = row.item.place(row.error.offset or row.side.start)
            reason = f"not read at line {place.line}, column {place.column}: {row.error}"
            return unknown(reason, why="unread")
    if step.left.term is None or step.right.term is None:
        return unknown("one side is missing, or is in words", why="unread")
    advice = "write “as a function of $x$” before it"
    return unknown(f"it is not said what the constant is free of: {advice}")


def undecided(step: Obligation, candidates: Candidates) -> Ruling:
    obstacle = step.claims.obstacle
    if (circle := step.search.circle) and step.search.is_circle_defined:
        return unknown(f"past a limit: definitions that run in a circle through {shown([circle])}")
    if isinstance(obstacle, OutOfRange):
        return unknown(str(obstacle))
    if found := candidates.conditional:
        return unknown(f"it holds only {found.reading.unsaid}, which the text does not say")
    if found := candidates.undecided:
        needs = found.outcome.needs
        advice = f"; it would be accepted if {', '.join(map(pretty, needs))}" if needs else ""
        comment = _assume(", ".join(map(to_latex, needs))) if needs else None
        return replace(unknown(found.outcome.method + advice, found), comment=comment)
    if not candidates.failed:
        if isinstance(obstacle, Rejected):
            return unknown(f"it would take {obstacle}")
        return unknown(f"not read: {obstacle or 'no rule applies'}", why="unread")
    reading = candidates.closest()[0]
    hint = HINTS.first(step, reading)
    refuted = None if step.claims.is_costly(reading) else step.claims.refute(reading)
    if refuted is None:
        return unknown(", and ".join(["it was not proved", *([hint.answer] if hint else [])]))
    ruling = differing(step, refuted, hint.answer if hint else "")
    # Where only the wording speaks for it, a step is no premise for later ones.
    is_unexplained = hint is None or hint.rule.is_cue
    return replace(ruling, rule=hint.rule.id if hint else "", is_discredited=is_unexplained)


def differing(step: Obligation, refuted: Justification, why: str, missing: str = "") -> Ruling:
    """The sides differ as they were read, but a fact may be missing."""
    missing = missing or _replacement(step, refuted)
    reason = ", and ".join(filter(None, ["the sides differ as they were read", why]))
    if missing:
        reason += f"; `{missing}` would settle it, unless that is the slip"
    comment = _assume(missing) if missing else _IGNORE
    return replace(unknown(reason, refuted, why="differs"), comment=comment)


def _assume(formula: str) -> str:
    return f"derivations: assume {formula}"


def _replacement(step: Obligation, refuted: Justification) -> str:
    """The one part of a row that the next replaces by another. Never the step itself."""
    left, right = step.left.term, step.right.term
    if refuted.reading.relation is not Relation.EQUAL or left is None or right is None:
        return ""
    one, other = _differing_parts(left, right)
    if one is left or not (one.end and other.end and names(one) != names(other)):
        return ""
    sources = (row.item.passage.text for row in (step.left, step.right))
    texts = [
        " ".join(source[part.start : part.end].split())
        for source, part in zip(sources, (one, other), strict=True)
    ]
    written = " = ".join(texts if names(one) else texts[::-1])
    is_whole = all(written.count(a) == written.count(b) for a, b in ("{}", "()", "[]"))
    is_plain = not any(mark in written for mark in ("&", "\\\\", r"\left", r"\right", "--", "%"))
    return written if is_whole and is_plain and all(texts) and len(written) <= _MAX_COMMENT else ""


def _differing_parts(one: Node, other: Node) -> tuple[Node, Node]:
    is_alike = (one.kind, one.text, len(one.children)) == (
        other.kind,
        other.text,
        len(other.children),
    )
    if is_alike and one.kind in ("sum", "term", "product", "quotient", "power", "call"):
        pairs = [
            pair for pair in zip(one.children, other.children, strict=True) if pair[0] != pair[1]
        ]
        if len(pairs) == 1 and not (
            pairs[0][0].kind == "term" and pairs[0][0].text != pairs[0][1].text
        ):
            return _differing_parts(*pairs[0])
    return one, other
