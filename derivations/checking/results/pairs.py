"""A step with `±` is two steps, one for each sign. An interval gives a side for each."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.facts.chains import Row, read_row
from derivations.checking.latex.tree import Node
from derivations.checking.notation.resolver import SIGNS
from derivations.checking.results.numbers import Figures, has_decimals
from derivations.checking.results.solving import solving
from derivations.checking.results.solving.premises import Equation
from derivations.checking.rulings import Ruling, ruled
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.search.search import QUICK
from derivations.kernel.claim import Verdict

_BOTH_SIGNS = (r"\pm", r"\mp")


def ruling(step: Obligation) -> Ruling | None:
    """None unless both steps are accepted, or one of them is refuted."""
    if not any(sign in row.side.text for row in (step.left, step.right) for sign in _BOTH_SIGNS):
        return None
    pairs = zip(_values(step, step.left), _values(step, step.right), strict=False)
    found = [_of_one_sign(step, *sides) for sides in pairs]
    if wrong := next((own for own in found if own and own.verdict is Verdict.REFUTED), None):
        # A number can be mended for one sign alone.
        return wrong if wrong.rule == "wrong-digits" else replace(wrong, fix=None)
    accepted = [own for own in found if own and own.accepted]
    return max(accepted, key=lambda own: own.verdict is Verdict.TESTED) if accepted[1:] else None


def _values(step: Obligation, row: Row) -> list[Node]:
    """The side with its lower sign and with its upper one, or nothing if it is not read."""
    tree, vocabulary = row.side.tree, step.scope.usage.vocabulary_at(row.item)
    if tree and tree.kind == "group" and tree.text in "([" and tree[0].kind == "list":
        sides = [replace(row.side, tree=end) for end in tree[0].children[::2]]
        rows = [read_row(row.item, side, vocabulary) for side in sides]
    else:
        rows = [read_row(row.item, row.side, vocabulary, frozenset([own])) for own in SIGNS[::-1]]
    terms = [own.term for own in rows if own.term and not own.has_constant]
    return terms if len(terms) == len(rows) == 2 else []


def _of_one_sign(step: Obligation, left: Node, right: Node) -> Ruling | None:
    reading, sign = Reading(left, right), step.token.text
    equation = Equation(left, sign, right, step.chain)
    if step.is_first and equation.unknown and step.left.term:
        return solving.ruling(step, equation)
    if sign == "=" and (found := step.search.run([reading], QUICK).accepted):
        return ruled(found)
    unfolded = step.search.unfolded(reading)
    return Figures(step).ruling([unfolded]) if has_decimals(*unfolded.sides) else None
