"""Why a step that the kernel accepts may still not say what the document means."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import sympy

from derivations.checking.facts.domains import MINUS_INFINITY
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import scalar
from derivations.checking.search.claims import Justification
from derivations.checking.search.integrals import ANTIDERIVATIVE
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.terms.trees import ARITHMETIC, MINUS_ONE, kinds, names
from derivations.kernel.trees import evaluated, leaves, replaced
from derivations.printing import pretty

_ROW_END = re.compile(r"[\s,.]*(?:\\\\|\\end\b|\Z)")


def doubt(step: Obligation, justification: Justification) -> str:
    """The doubt in words, or "" if there is none."""
    return next(filter(None, (find(step, justification) for find in _DOUBTS)), "")


def _negative_density(step: Obligation, _: Justification) -> str:
    def is_negated(term: Node) -> bool:
        return term.kind == "sum" and [part.text for part in term.children] == ["-"]

    head, (left, right) = step.chain.head, step.readings[0].sides
    is_kernel = step.token.text == r"\propto" and head is not None and head.kind == "density"
    if is_kernel and is_negated(left) != is_negated(right):
        return "one side has a minus sign, which no constant of a density absorbs"
    return ""


def _unmet_condition(step: Obligation, justification: Justification) -> str:
    """A proof for all r ≠ 1 says nothing once the document has set r to 1."""
    needs = (own for own in justification.assumed if not own.args[0].is_Symbol)
    for condition in (*justification.outcome.conditions, *needs):
        if not isinstance(condition, sympy.Rel) or len(found := leaves(condition)) != 1:
            continue
        [leaf] = found
        for fact in (
            step.search.definitions(leaf.name)[:1] if isinstance(leaf, sympy.Symbol) else ()
        ):
            if fact.chain and fact.pattern.kind == "symbol" and fact.value.kind == "number":
                value = {leaf: sympy.Rational(fact.value.text)}
                sides = (evaluated(replaced(side, value)) for side in condition.args)
                gap = next(sides) - next(sides)
                if gap.is_comparable and not condition.func(gap, 0):
                    return f"it needs {pretty(condition)}, which line {fact.chain.line} facts out"
    return ""


def _nodes(justification: Justification, *wanted: str) -> Iterator[Node]:
    sides = (own for own in justification.reading.sides if not kinds(own).isdisjoint(wanted))
    return (node for side in sides for node in side.walk() if node.kind in wanted)


def _tied_name(step: Obligation, justification: Justification) -> str:
    """With p + q = 1, d/dp moves q too, though ∂/∂p does not."""
    if re.search(r"\\partial|\\nabla", step.left.side.text + step.right.side.text):
        return ""
    for body, variable in (own.children for own in _nodes(justification, "derivative")):
        for fact in step.scope.equations.others(variable.text, step.chain):
            is_constraint = kinds(fact.pattern) <= ARITHMETIC and not names(fact.value)
            tied = names(fact.pattern) & names(body) - {variable.text}
            if fact.chain and is_constraint and tied and not fact.chain.item.is_display:
                return f"line {fact.chain.line} ties {shown(tied)} to the derivative's variable"
    return ""


def _half_an_antiderivative(step: Obligation, justification: Justification) -> str:
    """ln x is no antiderivative of 1/x where x is said to take either sign."""
    if ANTIDERIVATIVE not in justification.reading.others:
        return ""
    name = justification.reading.left[1].text
    domain = step.scope.declarations.domain(name, step.claims.order)
    needed = sympy.Gt(scalar(name), 0)
    if (
        domain
        and domain.ends(name)[0] == MINUS_INFINITY
        and needed in justification.outcome.conditions
    ):
        return f"it was shown only for {pretty(needed)}"
    return ""


def _inverse_of_oblong(step: Obligation, justification: Justification) -> str:
    has = step.scope.declarations.has
    for power in _nodes(justification, "power"):
        base = power[0][0] if power[0].kind == "transpose" else power[0]
        if power[1] == MINUS_ONE and has(base.text, "oblong", step.claims.order):
            return f"it inverts {shown([base.text])}, which is not said to be square"
    return ""


def _stray_column(step: Obligation, _: Justification) -> str:
    """A formula with no words after `&&` may be a comment or a factor."""
    for row in (step.left, step.right):
        text = row.item.passage.text
        cells = (own.sides[0] for own in row.item.formula.statements if not own.relations)
        for cell in (own for own in cells if own.tree and own.tree.kind != "group"):
            if set(text[row.side.end : cell.start].strip()) - {" "} == {"&"} and _ROW_END.match(
                text, cell.end
            ):
                place = row.item.place(cell.start)
                return f"not read at line {place.line}, column {place.column}: a column of its own"
    return ""


_DOUBTS: tuple[Callable[[Obligation, Justification], str], ...] = (
    _negative_density,
    _unmet_condition,
    _tied_name,
    _half_an_antiderivative,
    _inverse_of_oblong,
    _stray_column,
)
