"""Why a step that the kernel accepts may still not say what the document means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy

from derivations.checking.facts.domains import MINUS_INFINITY
from derivations.checking.facts.fact import Role
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import scalar
from derivations.checking.notation.shapes import Array, Shapes, is_capital
from derivations.checking.policy.rules import RuleList
from derivations.checking.search.claims import Justification
from derivations.checking.search.hypotheses import name_of_leaf
from derivations.checking.search.integrals import ANTIDERIVATIVE
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    ARITHMETIC,
    MINUS_ONE,
    MOMENTS,
    ONE,
    ZERO,
    kinds,
    letters_in,
    names,
    outside_moments,
)
from derivations.kernel.claim import Claim, Relation, Unsupported
from derivations.kernel.decide import agrees
from derivations.kernel.facts import Equation
from derivations.kernel.trees import leaves
from derivations.printing import pretty

VETOES: RuleList[[Obligation, Justification], str] = RuleList()

_ROW_END = re.compile(r"[\s,.]*(?:\\\\|\\end\b|\Z)")


def _nodes(justification: Justification, *wanted: str) -> Iterator[Node]:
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


@VETOES.add("tied-by-equation")
def _tied_name(step: Obligation, justification: Justification) -> str | None:
    """With p + q = 1, d/dp moves q too, though ∂/∂p does not."""
    if re.search(r"\\partial|\\nabla", step.left.side.text + step.right.side.text):
        return None
    moved = {node[0].text for node in _nodes(justification, "derivative")}
    for body, variable in (node.children for node in _nodes(justification, "derivative")):
        for fact in step.search.others(variable.text):
            involved = names(fact.pattern) | names(fact.value)
            tied = involved & letters_in(body) - {variable.text} - moved
            is_constraint = len(involved) == 2 or (
                not names(fact.value) and fact.role is Role.ASSUMED
            )
            is_plain = kinds(fact.pattern).isdisjoint(["derivative", "int", "total", "function"])
            if not (fact.chain and tied and is_constraint and is_plain and not fact.is_reversed):
                continue
            if "derivative" not in kinds(fact.value) and not step.ledger.is_settled(fact.chain):
                return f"line {fact.chain.line} ties {shown(tied)} to the derivative's variable"
    return None


@VETOES.add("vanishing-slope")
def _vanishing_slope(step: Obligation, justification: Justification) -> str | None:
    """A row that works out a derivative, and is zero only as it was read, would prove anything."""
    reading = justification.reading
    if "derivative" not in kinds(reading.left) or reading.relation is not Relation.EQUAL:
        return None
    if any(row.term and not names(row.term) for row in step.chain.rows):
        return None
    is_zero = step.claims.screen(nothing := reading.between(reading.right, ZERO))
    return (
        "both sides are zero as they were read" if is_zero and step.claims.holds(nothing) else None
    )


@VETOES.add("hidden-parameter")
def _hidden_parameter(step: Obligation, justification: Justification) -> str | None:
    """A mean or a probability moves with the parameters of its law."""
    name = step.scope.library.hidden_parameter(justification.reading.sides, step.chain)
    return f"a mean or a density in it depends on {shown([name])}" if name else None


@VETOES.add("hidden-index")
def _hidden_index(_: Obligation, justification: Justification) -> str | None:
    """Under a sum over i, a uᵢ that was read as one name would pass for the same in every term."""
    sides = justification.reading.sides
    for whole in (node for node in _nodes(justification, "ranged") if node.text != "int"):
        index = whole[1].text
        for node in whole[0].walk():
            is_marked = node.kind in ("symbol", "variable") and node.text.endswith(f"_{{{index}}}")
            if is_marked and index not in names(node) and _is_taken_out(node.text, index, sides):
                return f"{shown([node.text])} was not read as a term of a sequence"
    return None


@VETOES.add("moves-with-the-index")
def _moves_with_the_index(step: Obligation, justification: Justification) -> str | None:
    """A plain letter differs from term to term if it is defined by xᵢ, or said to move with it."""
    sides, declared = step.readings[0].sides, step.scope.declarations
    unfolded = {fact.pattern.text for fact in justification.reading.facts}
    sums = (node for side in sides if "ranged" in kinds(side) for node in side.walk())
    for whole in (node for node in sums if node.kind == "ranged" and node.text != "int"):
        body, index = list(whole[0].walk()), whole[1].text
        running = {index, *(own.text for own in body if own.kind == "element")}
        for name in sorted({own.text for own in body if own.kind == "symbol"} - running):
            formulas = (fact.value for fact in step.search.definitions(name)[:1] if fact.chain)
            is_defined = name not in unfolded and any(index in names(own) for own in formulas)
            is_said = not running.isdisjoint(declared.moves_with(name, step.chain.item))
            if (is_defined or is_said) and _is_taken_out(name, index, sides):
                return f"{shown([name])} may differ from term to term"
    return None


def _is_taken_out(name: str, index: str, terms: Iterable[Node]) -> bool:
    """Whether a name stands anywhere outside the sums over an index."""
    return any(
        term.text == name or _is_taken_out(name, index, term.children)
        for term in terms
        if term.kind != "ranged" or term[1].text != index
    )


@VETOES.add("settled-by-parameters")
def _settled_by_parameters(step: Obligation, justification: Justification) -> str | None:
    """A normalising constant or a minimiser moves with the parameters."""
    has, item = step.scope.declarations.has, step.chain.item
    for body, variable in (node.children for node in _nodes(justification, "derivative")):
        is_parameter = letter(variable.text).startswith("\\")
        for name in sorted(letters_in(body)) if is_parameter else ():
            if letter(name) != letter(variable.text) and has(name, "determined", item):
                return f"{shown([name])} may depend on the variable of the derivative"
    return None


@VETOES.add("random-after-all")
def _random_after_all(step: Obligation, justification: Justification) -> str | None:
    """A statistic, or a name that depends on what is averaged, is no constant of the average."""
    reading, declared, item = justification.reading, step.scope.declarations, step.chain.item
    moments = [node for node in _nodes(justification, "call") if node.text in MOMENTS]
    if not moments or any("given" in kinds(node) for node in moments):
        return None
    inside = frozenset().union(*map(letters_in, moments))
    outside = outside_moments(reading.sides[0]) | outside_moments(reading.sides[1])

    def is_tied(name: str) -> bool:
        formulas = (fact.value for fact in step.search.definitions(name)[:1] if fact.chain)
        sources = {*declared.moves_with(name, item)}.union(*map(outside_moments, formulas))
        is_statistic = declared.has(name, "statistic", item) and not name.startswith(r"\bar")
        return is_statistic or not sources.isdisjoint(inside - outside)

    tied = {name for name in inside & outside if not declared.has(name, "constant", item)}
    tied = set(filter(is_tied, tied))
    if tied and not step.claims.holds(replace(reading, random=reading.random | tied)):
        return f"it holds only if {shown(tied)} is not random"
    return None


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
    operators = _nodes(justification, "derivative", "int", "limit")
    is_angle = any(not kinds(node).isdisjoint(["sin", "cos", "tan"]) for node in operators)
    is_said = is_angle and step.scope.usage.says("in-degrees", step.chain.item)
    return "it holds for radians, and the text speaks of degrees" if is_said else None


@VETOES.add("half-an-antiderivative")
def _half_an_antiderivative(step: Obligation, justification: Justification) -> str | None:
    """ln x is no antiderivative of 1/x where x is said to take either sign."""
    if ANTIDERIVATIVE not in justification.reading.others:
        return None
    name = next(_nodes(justification, "derivative"), step.readings[0].left)[1].text
    domain = step.scope.declarations.domain(name, step.chain.item)
    needed = sympy.Gt(scalar(name), 0)
    is_signed = domain and domain.ends(name)[0] == MINUS_INFINITY
    is_needed = needed in justification.outcome.conditions
    return f"it was shown only for {pretty(needed)}" if is_signed and is_needed else None


@VETOES.add("no-inverse")
def _without_inverse(step: Obligation, justification: Justification) -> str | None:
    """A matrix has no inverse if it is singular or oblong. Nobody inverts XᵀX for a square X."""
    inverted = [node[0] for node in _nodes(justification, "power") if node[1] == MINUS_ONE]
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
    size = Node("symbol", r"\mathrm{dim}")
    arrays = {**lower.arrays, **dict.fromkeys(capitals, Array(size, size, is_stated=True))}
    with suppress(Unsupported):
        as_matrices = Shapes([reading.sides], arrays, (), lower.is_own).lowering([reading.sides])
        left, right = as_matrices.sides(reading.sides)
        if agrees(replace(justification.claim, left=left, right=right, hypotheses=())) is False:
            return f"it holds only if {shown(capitals)} commute, and the text speaks of matrices"
    return None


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
