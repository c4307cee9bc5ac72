"""The kernel that a chain ends in, and the parameters that it has as a member of a family."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from derivations.checking.facts.chains import EQUALS, Chain, around_bar, exponential
from derivations.checking.facts.fact import named
from derivations.checking.facts.instances import root
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import scalar
from derivations.checking.results.shared import accepted, adopted, closed_form
from derivations.checking.search.claims import Claims
from derivations.checking.search.readings import Reading
from derivations.checking.terms.trees import (
    MOMENTS,
    NAMES_OF_VALUES,
    call,
    kinds,
    names,
    substituted,
    symbol,
)
from derivations.checking.terms.trees import replaced as replace_term
from derivations.kernel.claim import Relation, Unsupported
from derivations.kernel.trees import leaves, replaced

_MAX_STATEMENTS = 24
# Points that lie within the support of every continuous family that has a kernel.
_POINTS = (sympy.Rational(1, 3), sympy.Rational(2, 3))


@dataclass(frozen=True)
class Kernel:
    """A chain that works out a density up to a constant."""

    chain: Chain
    # The density or function at its head, if it starts with one.
    subject: Node | None
    value: Node

    @property
    def variables(self) -> list[Node]:
        subject = self.subject
        if subject is None:
            return []
        found = (around_bar(subject) or [subject.children])[0]
        return [own for own in found if (named(own) or own).kind in NAMES_OF_VALUES]


def kernel_of(chain: Chain) -> Kernel | None:
    head, last = chain.head, chain.rows[-1].term
    signs = {token.text for token in chain.relations}
    if head is None or last is None or not signs <= {*EQUALS, r"\propto"}:
        return None
    is_log = (head.kind, head.text) == ("call", "log")
    parts = [own for own in (chain, chain.continues) if own]
    is_proportional = any(token.text == r"\propto" for own in parts for token in own.relations)
    has_constant = any(row.has_constant for own in parts for row in own.rows)
    if (is_proportional, has_constant) != (not is_log, is_log) or "density" in kinds(last):
        return None
    subject = head[0] if is_log else head
    is_named = subject.kind in ("density", "function")
    return Kernel(chain, subject if is_named else None, exponential(last) if is_log else last)


def kernel_before(chains: Sequence[Chain], chain: Chain, displays: int) -> Kernel | None:
    """The latest kernel of this section, if no more than so many displays lie between."""
    item = chain.item
    for earlier in reversed(chains[max(chain.order - _MAX_STATEMENTS, 0) : chain.order]):
        source = earlier.item
        if source.section != item.section:
            break
        if item.displays_before - source.displays_before > displays + source.is_display:
            break
        if kernel := kernel_of(earlier):
            return kernel
    return None


def parameters_in(claims: Claims, kernel: Reading, law: Node) -> list[Node] | None:
    """The arguments with which a standard density of one number has this kernel.

    The slope of the logarithm at one point for each argument suggests them. They count only once
    the density with them is proved to be proportional to the kernel, the reading's left side.
    """
    variable, count, density = law[0], len(law.children) - 1, kernel.sides[0]
    if variable.kind == "power" and variable[0].kind == "symbol":
        # For a density of σ², the letter σ stands in for the square.
        variable = variable[0]
        density = substituted(density, {variable.text: root(variable, law[0][1])})
    if count > len(_POINTS) or not claims.is_standard(law):
        return None
    # An average that is free of the variable is just some number.
    averages = [own for own in density.walk() if own.kind == "call" and own.text in MOMENTS]
    for at, average in enumerate(own for own in averages if variable.text not in names(own)):
        density = replace_term(density, average, symbol(rf"\mathrm{{average}}_{{{at}}}"))
    blanks = [symbol(rf"\mathrm{{argument}}_{{{at}}}") for at in range(count)]
    general = law.become("function", law.text, variable, *blanks)
    try:
        wanted, found = (_slopes(claims, kernel, own, variable) for own in (general, density))
        solution = _solved(wanted[:count], [scalar(blank.text) for blank in blanks])
        values = [
            closed_form(
                claims,
                kernel,
                adopted(claims, kernel, replaced(own, dict(zip(_SLOPES, found, strict=True)))),
            )
            for own in solution
        ]
        arguments = [adopted(claims, kernel, value) for value in values]
        fitted = law.become("function", law.text, variable, *arguments)
        reading = Reading(
            density, fitted, Relation.PROPORTIONAL, kernel.varying, others=kernel.others
        )
        return arguments if accepted(claims, reading) else None
    except Unsupported:
        return None


_SLOPES = sympy.symbols("slope:2", real=True, cls=sympy.Dummy)


def _slopes(claims: Claims, reading: Reading, density: Node, variable: Node) -> list[sympy.Expr]:
    logarithm = (
        density[0] if (density.kind, density.text) == ("call", "exp") else call("log", density)
    )
    slope = closed_form(claims, reading, Node("derivative", "", (logarithm, variable)))
    leaf = claims.lowering(reading).number(variable)
    return [replaced(slope, {leaf: point}) for point in _POINTS]


def _solved(slopes: Sequence[sympy.Expr], blanks: Sequence[sympy.Symbol]) -> list[sympy.Expr]:
    """The arguments of a family in terms of its slopes."""
    if not all(leaves(slope) <= set(blanks) for slope in slopes):
        raise Unsupported("a family whose slope holds more than its arguments")
    gaps = [slope.doit() - known for slope, known in zip(slopes, _SLOPES, strict=False)]
    is_rational = all(gap.is_rational_function(*blanks) for gap in gaps)
    solutions = sympy.solve(gaps, blanks, dict=True, simplify=False) if is_rational else []
    if len(solutions) != 1 or len(solutions[0]) != len(blanks):
        raise Unsupported("a family that its slopes do not settle")
    return [solutions[0][blank] for blank in blanks]
