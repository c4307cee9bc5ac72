"""Why a step that the kernel accepts may still not say what the document means."""

from __future__ import annotations

import sympy

from derivations.kernel.trees import evaluated, leaves, replaced
from derivations.latex.tree import Node
from derivations.printing import pretty
from derivations.reading.steps.claims import Decision
from derivations.reading.steps.step import OpenStep


def doubt(step: OpenStep, decision: Decision) -> str:
    """The doubt in words, or "" if there is none."""
    return _negative_density(step) or _unmet_condition(step, decision)


def _negative_density(step: OpenStep) -> str:
    def is_negated(term: Node) -> bool:
        return term.kind == "sum" and [part.text for part in term.children] == ["-"]

    head, (left, right) = step.chain.head, step.readings[0].sides
    is_kernel = step.token.text == r"\propto" and head is not None and head.kind == "density"
    if is_kernel and is_negated(left) != is_negated(right):
        return "one side has a minus sign, which no constant of a density absorbs"
    return ""


def _unmet_condition(step: OpenStep, decision: Decision) -> str:
    """A proof for all r ≠ 1 says nothing once the document has set r to 1."""
    needs = (own for own in decision.assumed if not own.args[0].is_Symbol)
    for condition in (*decision.outcome.conditions, *needs):
        if not isinstance(condition, sympy.Rel) or len(found := leaves(condition)) != 1:
            continue
        [leaf] = found
        for rule in (
            step.search.definitions(leaf.name)[:1] if isinstance(leaf, sympy.Symbol) else ()
        ):
            if rule.chain and rule.pattern.kind == "symbol" and rule.value.kind == "number":
                value = {leaf: sympy.Rational(rule.value.text)}
                sides = (evaluated(replaced(side, value)) for side in condition.args)
                gap = next(sides) - next(sides)
                if gap.is_comparable and not condition.func(gap, 0):
                    return f"it needs {pretty(condition)}, which line {rule.chain.line} rules out"
    return ""
