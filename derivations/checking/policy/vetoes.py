"""Why a step that the kernel accepts may still not say what the document means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy

from derivations.checking.facts.domains import MINUS_INFINITY
from derivations.checking.latex.tree import Node
from derivations.checking.notation.applications import ORDER_IN_PROBABILITY
from derivations.checking.notation.densities import family_named
from derivations.checking.notation.lowering import scalar
from derivations.checking.notation.shapes import Array, Shapes, is_capital
from derivations.checking.policy.rules import RuleList
from derivations.checking.search.claims import Justification
from derivations.checking.search.hypotheses import name_of_leaf
from derivations.checking.search.integrals import ANTIDERIVATIVE
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import (
    ARITHMETIC,
    MINUS_ONE,
    MOMENTS,
    ONE,
    kinds,
    names,
)
from derivations.kernel.claim import Claim, Relation, Unsupported
from derivations.kernel.decide import agrees
from derivations.kernel.facts import Equation
from derivations.kernel.trees import leaves
from derivations.printing import pretty

VETOES: RuleList[[Obligation, Justification], str] = RuleList()

_SHIFT = re.compile(r"[-+]\d*")
_ROW_END = re.compile(r"[\s,.]*(?:\\\\|\\end\b|\Z)")


def nodes_in(justification: Justification, *wanted: str) -> Iterator[Node]:
    sides = (side for side in justification.reading.sides if not kinds(side).isdisjoint(wanted))
    return (node for side in sides for node in side.walk() if node.kind in wanted)


@VETOES.add("negative-density")
def _negative_density(step: Obligation, _: Justification) -> str | None:
    """No constant of a density absorbs a minus sign."""

    def is_negated(term: Node) -> bool:
        return term.kind == "sum" and [part.text for part in term.children] == ["-"]

    head, (left, right) = step.chain.head, step.readings[0].sides
    is_kernel = step.token.text == r"\propto" and head is not None and head.kind == "density"
    if is_kernel and is_negated(left) != is_negated(right):
        return "one side has a minus sign, which no constant of a density absorbs"
    return None


@VETOES.add("condition-ruled-out")
def _unmet_condition(step: Obligation, justification: Justification) -> str | None:
    """A proof for all r ≠ 1 says nothing once the document has set r to 1."""
    needs = (need for need in justification.assumed if not need.args[0].is_Symbol)
    lower = step.claims.lowering(justification.reading)
    for condition in (*justification.outcome.conditions, *needs):
        if not isinstance(condition, sympy.Rel):
            continue
        found = set(map(name_of_leaf, leaves(condition)))
        for fact in (fact for name in sorted(found) for fact in step.search.definitions(name)[:1]):
            is_simple = fact.pattern.kind == "symbol" and kinds(fact.value) <= ARITHMETIC
            if not (fact.chain and is_simple and names(fact.value) <= found):
                continue
            with suppress(Unsupported):
                equation = Equation(lower.number(fact.pattern), lower.number(fact.value))
                gap = condition.lhs - condition.rhs.doit(deep=False)
                value = gap.xreplace({equation.args[0]: equation.args[1]})
                if _never_holds(condition.func(value, 0, evaluate=False)):
                    return f"it needs {pretty(condition)}, which line {fact.chain.line} rules out"
    return None


def _never_holds(condition: sympy.Rel) -> bool:
    if isinstance(condition, sympy.Ne):
        return bool(agrees(Claim(condition.lhs, sympy.S.Zero)))
    return not agrees(Claim(sympy.S.Zero, sympy.S.Zero, hypotheses=(condition,)))


@VETOES.add("beyond-certainty")
def _beyond_certainty(step: Obligation, justification: Justification) -> str | None:
    """A formula for a density or a distribution function holds only within its range."""
    reading, left = justification.reading, step.readings[0].left
    if names(reading.right) or reading.relation is not Relation.EQUAL:
        return None
    is_integral = (left.kind, left.text) == ("ranged", "int")
    values = [left[0]] if is_integral else [own[0] for own in left.children if own.kind == "term"]
    functions = {own.text for own in values or [left] if own.kind == "function"}
    kind = "density" if is_integral else "distribution-function"
    for fact in reading.facts:
        if fact.chain and fact.pattern.text in functions and fact.chain.item.cue(kind):
            bounded = Reading(Node("bars", "", (reading.right,)), ONE, Relation.AT_MOST)
            if not step.claims.holds(bounded):
                return f"it is more than one, so line {fact.chain.line} does not hold that far"
    return None


@VETOES.add("value-rescaled")
def _value_rescaled(step: Obligation, justification: Justification) -> str | None:
    """After "if we double n", an earlier n = 25 no longer holds."""
    item = step.chain.item
    for fact in justification.reading.facts:
        is_value = fact.pattern.kind == "symbol" and not names(fact.value)
        is_earlier = fact.chain and fact.chain.item.order < item.sentence_start
        if fact.chain and is_value and is_earlier and (found := item.cue("rescaling")):
            return f"the value on line {fact.chain.line} may have changed (“{found.words}”)"
    return None


@VETOES.add("in-degrees")
def _in_degrees(step: Obligation, justification: Justification) -> str | None:
    """The calculus of sines and cosines is that of radians."""
    operators = nodes_in(justification, "derivative", "int", "limit")
    is_angle = any(not kinds(node).isdisjoint(["sin", "cos", "tan"]) for node in operators)
    is_said = is_angle and step.scope.usage.says("in-degrees", step.chain.item)
    return "it holds for radians, and the text speaks of degrees" if is_said else None


@VETOES.add("half-an-antiderivative")
def _half_an_antiderivative(step: Obligation, justification: Justification) -> str | None:
    """ln x is no antiderivative of 1/x where x is said to take either sign."""
    if ANTIDERIVATIVE not in justification.reading.others:
        return None
    name = next(nodes_in(justification, "derivative"), step.readings[0].left)[1].text
    domain = step.scope.declarations.domain(name, step.chain.item)
    needed = sympy.Gt(scalar(name), 0)
    is_signed = domain and domain.ends(name)[0] == MINUS_INFINITY
    is_needed = needed in justification.outcome.conditions
    return f"it was shown only for {pretty(needed)}" if is_signed and is_needed else None


@VETOES.add("no-inverse")
def _without_inverse(step: Obligation, justification: Justification) -> str | None:
    """A matrix has no inverse if it is singular or oblong. Nobody inverts XᵀX for a square X."""
    inverted = [node[0] for node in nodes_in(justification, "power") if node[1] == MINUS_ONE]
    grams = {
        term[1].text
        for term in inverted
        if term.kind == "product" and len(term.children) == 2
        if term[0].kind == "transpose" and term[0][0] == term[1]
    }
    item, declared = step.chain.item, step.scope.declarations
    for base in (term[0] if term.kind == "transpose" else term for term in inverted):
        if not (name := base.text) or base.kind != "symbol":
            continue
        if declared.has(name, "singular", item):
            return f"it inverts {shown([name])}, which is said to be singular"
        array = step.scope.declared_arrays(step.chain).get(name)
        is_square = declared.has(name, "square", item) or (
            array and array.rows and array.rows == array.columns
        )
        if not is_square and (name in grams or declared.has(name, "oblong", item)):
            return f"it inverts {shown([name])}, which is not said to be square"
    return None


@VETOES.add("may-not-commute")
def _commuted_capitals(step: Obligation, justification: Justification) -> str | None:
    """In a section about matrices, capitals that nothing describes may well be matrices."""
    reading, item, declared = justification.reading, step.chain.item, step.scope.declarations
    lower = step.claims.lowering(reading)
    capitals = {
        name
        for name in reading.names - lower.arrays.keys() - step.scope.vocabulary.counts
        if len(name) == 1 and is_capital(name) and name != "I"
        if not (declared.domain(name, item) or declared.has(name, "random", item))
    }
    if len(capitals) < 2 or reading.varying or not step.scope.usage.says("matrices", item):
        return None
    objection = f"it holds only if {shown(capitals)} commute, and the text speaks of matrices"
    # The exponential of a matrix cannot be tried.
    left, right = (_exponents_of(capitals, side) for side in reading.sides)
    if left != right and len(capitals & frozenset[str]().union(*map(names, left | right))) > 1:
        return objection
    size = Node("symbol", r"\mathrm{dim}")
    arrays = {**lower.arrays, **dict.fromkeys(capitals, Array(size, size, is_stated=True))}
    with suppress(Unsupported):
        as_matrices = Shapes([reading.sides], arrays, (), lower.is_own).lowering([reading.sides])
        first, second = as_matrices.sides(reading.sides)
        if agrees(replace(justification.claim, left=first, right=second, hypotheses=())) is False:
            return objection
    return None


def _exponents_of(capitals: set[str], side: Node) -> set[Node]:
    powers = (own for own in side.walk() if (own.kind, own.text) == ("call", "exp"))
    return {own[0] for own in powers if names(own) & capitals}


@VETOES.add("laws-added-up")
def _laws_added_up(step: Obligation, _: Justification) -> str | None:
    """In N(0, 1) + N(0, 1) and in oₚ(1) − oₚ(1), each term is a variable of its own."""
    for side in step.readings[0].sides:
        terms = [part[0] for part in side.children] if side.kind == "sum" else []
        applied = (term for term in terms if term.kind == "function")
        laws = [
            own for own in applied if family_named(own.text) or ORDER_IN_PROBABILITY.match(own.text)
        ]
        if len(set(laws)) < len(laws):
            return "a law or an order that stands twice in a sum may stand for two variables"
    return None


@VETOES.add("another-mean")
def _another_mean(step: Obligation, _: Justification) -> str | None:
    """Eₙ is over a sample, Eₜ given the past, and E_{Y|X} given X. None is the plain E."""
    special = step.scope.vocabulary.counts | {"n", "t"}

    def is_special(moment: Node) -> bool:
        labels = (_SHIFT.sub("", part.text) for part in moment.children if part.kind == "label")
        return any("|" in own or own in special - names(moment[0]) for own in labels)

    moments = [own for own in step.readings[0].nodes if own.kind == "call" and own.text in MOMENTS]
    plain = (own for own in moments if kinds(own).isdisjoint(["label", "given"]))
    bodies = {own[0] for own in moments if is_special(own)}
    is_mixed = any(names(own[0]) & names(body) for own in plain for body in bodies)
    return "a mean with this subscript need not be the plain mean beside it" if is_mixed else None


@VETOES.add("stray-column")
def _stray_column(step: Obligation, _: Justification) -> str | None:
    """A formula with no words after `&&` may be a comment or a factor."""
    for row in (step.left, step.right):
        text = row.item.passage.text
        cells = (found.sides[0] for found in row.item.formula.statements if not found.relations)
        for cell in (cell for cell in cells if cell.tree and cell.tree.kind != "group"):
            is_beside = set(text[row.side.end : cell.start].strip()) - {" "} == {"&"}
            if is_beside and _ROW_END.match(text, cell.end):
                place = row.item.place(cell.start)
                return f"not read at line {place.line}, column {place.column}: a column of its own"
    return None
