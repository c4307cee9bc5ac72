"""Refuted, or merely unexplained? A counterexample is reported only on evidence of a slip."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from derivations.latex.tree import Node
from derivations.printing import pretty
from derivations.reading.context import prose
from derivations.reading.context.chains import Row
from derivations.reading.notation.lowering import scalar
from derivations.reading.notation.shapes import array_key, is_identity
from derivations.reading.notation.terms import names, symbol
from derivations.reading.steps import edits
from derivations.reading.steps.claims import Claims, Reading
from derivations.reading.steps.edits import Edit
from derivations.reading.steps.rulings import Fix
from derivations.reading.steps.search import Result, Search

_MAX_SLIPS, _MAX_REPAIRS = 80, 200
_ESTIMATE = re.compile(r"\\(?:hat|bar|tilde)\b")


def shown(found: Iterable[str]) -> str:
    return ", ".join(name if name.endswith(")") else pretty(scalar(name)) for name in sorted(found))


def closest(result: Result) -> list[Reading]:
    """The failed readings that leave the fewest names unexplained."""
    fewest = min((len(reading.unmatched) for reading in result.failed), default=0)
    best = [reading for reading in result.failed if len(reading.unmatched) == fewest]
    rest = [
        own
        for own in result.failed
        if own not in best and (own.equations or own is result.unfolded or not own.rules)
    ]
    return list(dict.fromkeys([*best[:4], *rest[:2]]))


def find_fix(
    claims: Claims,
    readings: Sequence[Reading],
    rows: tuple[Row | None, Row | None],
    propose: Callable[[Node], Iterable[Edit]],
    limit: int = _MAX_SLIPS,
) -> Fix | None:
    """An edit to one of the rows, the right one first, with which the step is accepted."""
    for side in (1, 0):
        for reading in readings if (row := rows[side]) else ():
            term, other = (reading.left, reading.right)[side], (reading.right, reading.left)[side]
            for edit in islice(edits.outside_copies(propose(term), term, other), limit):
                edited = reading.between(
                    *((edit.term, reading.right), (reading.left, edit.term))[side]
                )
                if decision := claims.mended(reading, edited):
                    return Fix(row, edit, decision, reading)  # type: ignore[arg-type]
    return None


def letters_of(*terms: Node, first: Iterable[str] = ()) -> list[Node]:
    found = {node.text for term in terms for node in term.walk() if node.kind == "symbol"}
    preferred = set(first)
    return [symbol(name) for name in sorted(found, key=lambda name: (name not in preferred, name))]


def find_repair(
    claims: Claims, reading: Reading, rows: tuple[Row | None, Row | None]
) -> Fix | None:
    letters = letters_of(reading.left, reading.right, first=reading.varying | reading.unmatched)[:8]
    return find_fix(
        claims, [reading], rows, lambda term: edits.repairs(term, letters), _MAX_REPAIRS
    )


def mistyped_letters(reading: Reading) -> Callable[[Node], Iterator[Edit]]:
    """A letter that was lost, in one place of a letter that stays. No substitution does that."""
    lost = [own for own in letters_of(reading.left) if own.text in reading.unmatched]

    def propose(term: Node) -> Iterator[Edit]:
        for edit in edits.swaps(term, lost) if len(reading.unmatched) == 1 else ():
            if edit.target.text in names(edit.term):
                yield edit

    return propose


def missing_fact(search: Search, reading: Reading, at: int) -> str:
    """The first sign that the step rests on something that was not read, or "" if there is none."""
    chain, claims = search.chain, search.claims
    left, right = map(names, reading.sides)
    earlier = frozenset().union(*(names(row.term) for row in chain.rows[: at + 1] if row.term))
    if cited := chain.relations[at].note or chain.rows[at + 1].side.remark:
        if not prose.WHERE.match(cited) and (
            prose.APPEALING.search(cited) or re.search(r"ref|\d|[A-Z]|[^\x00-\x7f]", cited)
        ):
            return "it cites something that does not settle it"
    if new := right - left - earlier:
        return f"nothing that was read relates {shown(new)} to the rest"
    lower = claims.lowering(reading)
    nodes = [node for side in reading.sides for node in side.walk()]
    if (lost := left - right) and not (reading.varying and lost.isdisjoint(reading.varying)):
        if not _is_plain_algebra(search, reading):
            return f"{shown(lost)} drops out for no reason that was read"
    for node in nodes:
        if node.kind in ("function", "density") and not lower.is_standard(node):
            return "it holds a function or density whose properties were not read"
        if node.kind == "total" or (
            node.kind == "call" and len(node.children) > 1 and node.text == "E"
        ):
            return "it sums or integrates over a range that is not given"
        if node.kind == "derivative" and (
            node[0].kind in ("symbol", "element") or node[1].text not in names(node[0])
        ):
            return "it is not said what depends on the variable of the derivative"
        if node.kind in ("symbol", "element") and (sign := _unexplained(search, reading, node)):
            return sign
    words = (
        chain.item.paragraph
        + prose.SENTENCE_END.split(chain.item.after)[0] * chain.item.after.lstrip()[:1].islower()
    )
    if appeal := prose.APPEALING.search(words) or prose.REFERENCE.search(words):
        return f"the text around it appeals to something else (“{appeal[0]}”)"
    return ""


def _is_plain_algebra(search: Search, reading: Reading) -> bool:
    """Every name has a stated domain, and so is a free variable, not a quantity from elsewhere."""
    declarations, order = search.claims.scope.declarations, search.claims.order
    arrays = search.claims.lowering(reading).arrays
    return all(
        declarations.domain(name, order) or (name in arrays and arrays[name].is_stated)
        for name in reading.unmatched
    )


def _unexplained(search: Search, reading: Reading, node: Node) -> str:
    chain, name = search.chain, node.text
    if name not in reading.names or is_identity(node):
        return ""
    array = search.claims.lowering(reading).arrays.get(array_key(node))
    if array and not array.is_stated and not re.match(r"\\(?:mathbf|boldsymbol)", name):
        return f"the shape of {shown([name])} was guessed"
    if _ESTIMATE.match(name) and name not in reading.varying:
        return f"{shown([name])} is not defined"
    equations = search.equations
    sources = equations.mentions(name, chain) + [
        rule.chain
        for rule in (*equations.others(name, chain), *equations.definitions(name, chain))
        if rule.chain and rule.chain.item.section == chain.item.section
        if rule.chain not in search.claims.scope.settled
        and all(own.chain is not rule.chain for own in reading.rules)
        if rule.pattern.kind != "density"
        and (rule.chain.head is None or rule.pattern == rule.chain.head or rule.is_definition)
    ]
    return f"line {sources[0].line} says more about {shown([name])}" if sources else ""
