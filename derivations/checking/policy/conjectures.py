"""Facts that texts often leave unsaid. One that would make a step true keeps it from an alarm."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from derivations.checking.facts.domains import relation
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.fixes.edits import HALF, TWO, Slip
from derivations.checking.fixes.fixes import Repair
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import is_capital
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    MINUS_ONE,
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    call,
    kinds,
    letters_in,
    may_be_label,
    multiplied,
    names,
    rebuilt,
    symbol,
)

_MAX_TRIED = 12
_CONVERSIONS = ("60", "24", "12", "7", "1000")
_STATED_BASE = re.compile(r"\\ln|log_")
_DEGREE = Node("quotient", "", (Node("constant", "pi"), Node("number", "180")))


@dataclass(frozen=True)
class Conjecture:
    written: str
    reading: Reading
    # Whether it is written in LaTeX, as an `assume` comment would state it.
    is_formula: bool = True


_Source = Callable[[Obligation, Reading, list[str]], Iterator[Conjecture]]


def saving_conjecture(step: Obligation, reading: Reading, fix: Repair | None) -> Conjecture | None:
    """Nothing is conjectured of a name whose whole description was understood.

    Nor that a term is zero, if the author has just written it with the wrong sign.
    """
    is_turned = fix and fix.edit.slip is Slip.SIGN and fix.row is step.right
    sources: tuple[_Source, ...] = _OF_MEANINGS if is_turned else (*_OF_VALUES, *_OF_MEANINGS)
    sources = sources if fix else (*sources, _of_labels)
    declared, item = step.scope.declarations, step.chain.item
    letters = letters_in(reading.sides[0]) | letters_in(reading.sides[1])
    open_names = sorted(name for name in letters if not declared.is_generic(name, item))
    found = (guess for source in sources for guess in source(step, reading, open_names))
    saving = (guess for guess in islice(found, _MAX_TRIED) if step.claims.holds(guess.reading))
    return next(saving, None)


def _supposing(reading: Reading, written: str, pattern: Node, value: Node) -> Conjecture:
    fact = Fact(pattern, value, None, origin=written, role=Role.ASSUMED)
    if pattern.kind == "symbol":
        return Conjecture(written, reading.using(fact) or reading)
    return Conjecture(written, replace(reading, equations=(*reading.equations, fact)))


def _of_parts(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """A total is the sum of its subscripted parts."""
    symbols = [node for node in reading.nodes if node.kind == "symbol"]
    for name in open_names:
        parts = [node for node in symbols if node.text.startswith(f"{name}_")]
        if len(parts) > 1:
            written = f"{name} = {' + '.join(part.text for part in parts)}"
            yield _supposing(
                reading, written, symbol(name), added(*(("+", part) for part in parts))
            )


def _of_complements(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """A q beside a p is its complement."""
    if {"p", "q"} <= set(open_names):
        yield _supposing(reading, "q = 1 - p", symbol("q"), added(("+", ONE), ("-", symbol("p"))))


def _of_conversions(step: Obligation, reading: Reading, _: list[str]) -> Iterator[Conjecture]:
    """Hours become minutes in the row that first names a unit."""
    left, right = (
        cues.find("unit", f"{row.side.text} {row.side.remark}") for row in (step.left, step.right)
    )
    for factor in (Node("number", own) for own in _CONVERSIONS if right and not left):
        for scaled in (
            multiplied([reading.left, factor]),
            Node("quotient", "", (reading.left, factor)),
        ):
            yield Conjecture("its unit has changed", reading.between(scaled, reading.right), False)


def _of_labels(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """A label y is ±1."""
    for node in reading.nodes:
        if may_be_label(node) and node.text in open_names:
            yield _supposing(reading, "y^2 = 1", Node("power", "", (node, TWO)), ONE)


def _of_dummies(step: Obligation, reading: Reading, _: list[str]) -> Iterator[Conjecture]:
    """A Dᵢ that the document takes from 1 is 0 or 1, and so its own square."""
    for name in sorted(step.scope.vocabulary.complemented & reading.names):
        squares = (node for node in reading.nodes if node.kind == "power" and node[1] == TWO)
        if values := {square: square[0] for square in squares if square[0].text == name}:
            yield Conjecture(f"{name} is 0 or 1", _with_values(reading, values), False)


def _of_totals(step: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """Weights sum to one, and residuals to zero."""
    seen: set[Node] = set()
    has, item = step.scope.declarations.has, step.chain.item
    open_names = [name for name in open_names if not has(name, "independent", item)]
    for total in (node for node in reading.nodes if (node.kind, node.text) == ("ranged", "sum")):
        index, last = total[1], total[3]
        for part in total[0].walk():
            if part.kind != "element" or part.children != (index,) or part.text not in open_names:
                continue
            whole = total.become("ranged", "sum", part, *total.children[1:])
            if whole not in seen:
                seen.add(whole)
                limits = f"_{{{index.text}={total[2].text}}}^{{{last.text}}}"
                head = rf"\sum{limits} {part.text}_{index.text}"
                yield _supposing(reading, f"{head} = 1", whole, ONE)
                if ZERO in reading.sides or reading.unmatched:
                    yield _supposing(reading, f"{head} = 0", whole, ZERO)


def _of_matrices(step: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """A matrix is symmetric, has orthonormal columns, or projects."""
    arrays = step.claims.lowering(reading).arrays
    powers = (node for node in reading.nodes if node.kind == "power")
    inverted = {node[0].text for node in powers if node[1] == MINUS_ONE}
    for name in (name for name in open_names if name in arrays and is_capital(name)):
        matrix, array = symbol(name), arrays[name]
        transposed, columns = Node("transpose", "", (matrix,)), array.columns
        if columns is None or columns == ONE:
            continue
        # Nobody goes on writing both A and Aᵀ for a symmetric matrix.
        written = Counter(reading.right.walk())
        is_denied = step.scope.declarations.has(name, "unstructured", step.chain.item)
        is_both_ways = 0 < written[transposed] < written[matrix]
        if array.rows == columns and not (is_denied or is_both_ways):
            yield _supposing(reading, rf"{name}^\top = {name}", transposed, matrix)
        may_project = array.rows == columns and name not in inverted and len(letter(name)) == 1
        if may_project and step.scope.usage.says("projection"):
            written_as, square = f"{name}^2 = {name}", multiplied([matrix, matrix])
            yield (idempotent := _supposing(reading, written_as, square, matrix))
            if not (is_denied or is_both_ways):
                written_as += rf" = {name}^\top"
                yield _supposing(idempotent.reading, written_as, transposed, matrix)
        # Nor XᵀX for the identity, nor an inverse of an orthogonal matrix.
        gram, identity = multiplied([transposed, matrix]), Node("identity", "", (columns,))
        pairs = (pairwise(node.children) for node in written if node.kind == "product")
        is_idle = any((transposed, matrix) in own for own in pairs) or (
            name in inverted and transposed not in reading.nodes
        )
        if not is_idle and array.structure in ("general", "symmetric"):
            yield _supposing(reading, rf"{name}^\top {name} = I", gram, identity)


def _of_moments(step: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """Random names are independent, have mean zero, or are binary."""
    if all(kinds(side).isdisjoint(MOMENTS) for side in reading.sides):
        return
    moments = [node for node in reading.nodes if node.kind == "call" and node.text in MOMENTS]
    averaged = frozenset().union(*map(names, moments))
    averaged -= step.scope.vocabulary.counts
    chosen = [name for name in open_names if name in averaged]
    has, item = step.scope.declarations.has, step.chain.item
    is_sample = any(own.kind == "element" and own.text in chosen for own in reading.nodes)
    is_several = len(chosen) > 1 or (is_sample and step.scope.usage.says("trait independent", item))
    if is_several and not any(has(name, "dependent", item) for name in chosen):
        independent = replace(reading, independent=(frozenset(averaged),))
        yield Conjecture(r" \perp ".join(chosen), independent)
    for node in reading.nodes:
        if node.kind == "call" and node.text in MOMENTS and node[0].text in chosen:
            name, mean = node[0].text, call("E", node[0])
            written = rf"\mathrm{{E}}[{name}]"
            # Nobody goes on writing a term that is known to be zero.
            if mean not in reading.sides[1].walk():
                yield _supposing(reading, f"{written} = 0", mean, ZERO)
            square = call("E", Node("power", "", (node[0], TWO)))
            yield _supposing(reading, rf"\mathrm{{E}}[{name}^2] = {written}", square, mean)


def _of_signs(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """In a case distinction, all letters but its subject are positive."""
    if all(kinds(side).isdisjoint(["cases", "max", "min"]) for side in reading.sides):
        return
    letters = [
        node for node in reading.nodes if node.kind in NAMES_OF_VALUES and node.text in open_names
    ]
    for subject in open_names:
        if others := [node for node in letters if node.text != subject]:
            premises = tuple(relation(">", node, ZERO) for node in others)
            written = ", ".join(dict.fromkeys(f"{node.text} > 0" for node in others))
            yield Conjecture(written, replace(reading, premises=(*reading.premises, *premises)))


def _of_moduli(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """What stands in |·|, √(·²) or a maximum has a sign that only the context shows."""
    for node in reading.nodes:
        tested = _tested_by(node)
        if tested is None or node in reading.right.walk() or names(tested).isdisjoint(open_names):
            continue
        for sign in "><":
            premises = (*reading.premises, relation(sign, tested, ZERO))
            yield Conjecture("only one case is meant", replace(reading, premises=premises), False)


def _tested_by(node: Node) -> Node | None:
    if node.kind == "bars":
        return node[0]
    if node.kind == "power" and node[1] == HALF and node[0].kind == "power":
        return node[0][0]
    if node.kind == "call" and node.text in ("max", "min") and len(node.children) == 2:
        return added(("+", node[0]), ("-", node[1]))
    return None


def _of_units(step: Obligation, reading: Reading, _: list[str]) -> Iterator[Conjecture]:
    """Among plain numbers, `log` is to another base, or an angle is in degrees."""
    calls = [node for node in reading.nodes if node.kind == "call"]
    if any(map(names, calls)):
        return
    if logs := [node for node in calls if node.text == "log"]:
        is_open = not _STATED_BASE.search(step.left.side.text + step.right.side.text)
        for base in ("2", "10") if is_open else ():
            unit = call("log", Node("number", base))
            values = {node: Node("quotient", "", (node, unit)) for node in logs}
            yield Conjecture(f"`log` is to base {base}", _with_values(reading, values), False)
    if angles := [node for node in calls if node.text in ("sin", "cos", "tan")]:
        values = {node: call(node.text, multiplied([node[0], _DEGREE])) for node in angles}
        yield Conjecture("its angles are in degrees", _with_values(reading, values), False)


def _of_spreads(step: Obligation, reading: Reading, _: list[str]) -> Iterator[Conjecture]:
    """The σ of N(x | μ, σ) is a standard deviation."""
    values = {
        node: rebuilt(node, [*node.children[:-1], Node("power", "", (node[-1], TWO))])
        for node in reading.nodes
        if step.claims.is_standard(node) and letter(node[-1].text) == r"\sigma"
    }
    if values:
        yield Conjecture("σ is a standard deviation", _with_values(reading, values), False)


def _with_values(reading: Reading, values: dict[Node, Node]) -> Reading:
    def rewritten(term: Node) -> Node:
        return values.get(term) or rebuilt(term, map(rewritten, term.children))

    return replace(reading, facts=()).between(*map(rewritten, reading.sides))


_OF_VALUES = (_of_complements, _of_dummies, _of_parts, _of_totals, _of_moments)
_OF_MEANINGS = (_of_conversions, _of_matrices, _of_signs, _of_moduli, _of_units, _of_spreads)
