"""Facts that texts often leave unsaid. One that would make a step true keeps it from an alarm."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from derivations.checking.facts.domains import relation
from derivations.checking.facts.fact import Fact, Role
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import is_capital
from derivations.checking.search.obligation import Obligation
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import (
    MOMENTS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    call,
    kinds,
    letters_in,
    multiplied,
    names,
    symbol,
)

_MAX_TRIED = 12
_TWO = Node("number", "2")


@dataclass(frozen=True)
class Conjecture:
    # In LaTeX, as an `assume` comment would state it.
    written: str
    reading: Reading


def saving_conjecture(step: Obligation, reading: Reading) -> str | None:
    """Nothing is conjectured of a name whose whole description was understood."""
    declared, item = step.scope.declarations, step.chain.item
    letters = letters_in(reading.sides[0]) | letters_in(reading.sides[1])
    open_names = sorted(name for name in letters if not declared.is_generic(name, item))
    sources = (_of_parts, _of_totals, _of_matrices, _of_moments, _of_signs)
    found = (guess for source in sources for guess in source(step, reading, open_names))
    saving = (guess for guess in islice(found, _MAX_TRIED) if step.claims.holds(guess.reading))
    return next((guess.written for guess in saving), None)


def _supposing(reading: Reading, written: str, pattern: Node, value: Node) -> Conjecture:
    fact = Fact(pattern, value, None, origin=written, role=Role.ASSUMED)
    if pattern.kind == "symbol":
        return Conjecture(written, reading.using(fact) or reading)
    return Conjecture(written, replace(reading, equations=(*reading.equations, fact)))


def _nodes(reading: Reading) -> list[Node]:
    return list(dict.fromkeys(node for side in reading.sides for node in side.walk()))


def _of_parts(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """A total is the sum of its subscripted parts."""
    symbols = [node for node in _nodes(reading) if node.kind == "symbol"]
    for name in open_names:
        parts = [node for node in symbols if node.text.startswith(f"{name}_")]
        if len(parts) > 1:
            written = f"{name} = {' + '.join(part.text for part in parts)}"
            yield _supposing(
                reading, written, symbol(name), added(*(("+", part) for part in parts))
            )


def _of_totals(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """Weights sum to one, and residuals to zero."""
    seen: set[Node] = set()
    for total in (node for node in _nodes(reading) if (node.kind, node.text) == ("ranged", "sum")):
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
    for name in (name for name in open_names if name in arrays and is_capital(name)):
        matrix, array = symbol(name), arrays[name]
        transposed, columns = Node("transpose", "", (matrix,)), array.columns
        if columns is None or columns == ONE:
            continue
        if array.rows == columns:
            yield _supposing(reading, rf"{name}^\top = {name}", transposed, matrix)
        if array.rows == columns and step.scope.usage.says("projection"):
            yield _supposing(reading, f"{name}^2 = {name}", multiplied([matrix, matrix]), matrix)
        gram, identity = multiplied([transposed, matrix]), Node("identity", "", (columns,))
        yield _supposing(reading, rf"{name}^\top {name} = I", gram, identity)


def _of_moments(step: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """Random names are independent, have mean zero, or are binary."""
    if all(kinds(side).isdisjoint(MOMENTS) for side in reading.sides):
        return
    moments = [node for node in _nodes(reading) if node.kind == "call" and node.text in MOMENTS]
    averaged = frozenset().union(*map(names, moments))
    chosen = [name for name in open_names if name in averaged]
    has, item = step.scope.declarations.has, step.chain.item
    if len(chosen) > 1 and not any(has(name, "dependent", item) for name in chosen):
        independent = replace(reading, independent=(frozenset(averaged),))
        yield Conjecture(r" \perp ".join(chosen), independent)
    for node in _nodes(reading):
        if node.kind == "call" and node.text in MOMENTS and node[0].text in chosen:
            name, mean = node[0].text, call("E", node[0])
            written = rf"\mathrm{{E}}[{name}]"
            # Nobody goes on writing a term that is known to be zero.
            if mean not in reading.right.walk():
                yield _supposing(reading, f"{written} = 0", mean, ZERO)
            square = call("E", Node("power", "", (node[0], _TWO)))
            yield _supposing(reading, rf"\mathrm{{E}}[{name}^2] = {written}", square, mean)


def _of_signs(_: Obligation, reading: Reading, open_names: list[str]) -> Iterator[Conjecture]:
    """In a case distinction, all letters but its subject are positive."""
    if all(kinds(side).isdisjoint(["cases", "max", "min"]) for side in reading.sides):
        return
    letters = [
        node for node in _nodes(reading) if node.kind in NAMES_OF_VALUES and node.text in open_names
    ]
    for subject in open_names:
        if others := [node for node in letters if node.text != subject]:
            premises = tuple(relation(">", node, ZERO) for node in others)
            written = ", ".join(dict.fromkeys(f"{node.text} > 0" for node in others))
            yield Conjecture(written, replace(reading, premises=(*reading.premises, *premises)))
