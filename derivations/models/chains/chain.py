"""Chains of steps, each decided by the kernel."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympy import (
    And,
    Basic,
    Eq,
    Expr,
    Float,
    Indexed,
    IndexedBase,
    MatrixExpr,
    Order,
    S,
    Symbol,
    Tuple,
)

from derivations.errors import InputError
from derivations.families.family import as_expression, written_out
from derivations.kernel.claim import Claim, Definition, Outcome, Relation, Verdict
from derivations.kernel.decide import decide, difference
from derivations.kernel.facts import Equation, Hypothesis
from derivations.kernel.matrices import MatrixSymbol, Member
from derivations.kernel.nodes import Density, rounded
from derivations.kernel.relations import RELATIONS, compose
from derivations.kernel.trees import head, leaves
from derivations.models.chains.reasons import Reason
from derivations.models.chains.rows import as_row, require_one_meaning
from derivations.models.chains.symbols import Observations, carried
from derivations.printing import explain, headline, latex_step, pretty, pretty_step, to_latex

_DECIMAL = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?([eE][-+]?[0-9]{1,3})?")


class StepError(AssertionError):
    """A step of a chain is not proved. `step` is the first such step."""

    def __init__(self, message: str, step: Step | None = None) -> None:
        super().__init__(message)
        self.step = step


@dataclass(frozen=True)
class Step:
    """One row of a chain. The kernel decides it when its outcome is first asked for."""

    left: Expr
    right: Expr
    # The same two rows, with named densities written out.
    claim: Claim
    reason: Reason | None = None
    note: str = ""
    # The variables that the reason speaks of.
    about: tuple[Basic, ...] = ()
    # `right` in the parts that a page keeps apart and in order, so the eye can follow each.
    groups: tuple[Expr, ...] = ()

    @property
    def relation(self) -> Relation:
        return self.claim.relation

    @cached_property
    def outcome(self) -> Outcome:
        return decide(self.claim)

    @property
    def proved(self) -> bool:
        return self.outcome.verdict is Verdict.PROVED


@dataclass(frozen=True, repr=False)
class Chain:
    """A first row and the steps from it. Each method returns a chain that is one step longer."""

    start: Expr
    varying: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    definitions: tuple[Definition, ...] = ()
    steps: tuple[Step, ...] = ()

    def equals(self, row: Any, *, note: str = "") -> Chain:
        return self._then(Relation.EQUAL, row, note)

    def up_to_constant(self, row: Any, *, note: str = "") -> Chain:
        """The last row is `row` plus something that is free of `varying`."""
        return self._then(Relation.UP_TO_CONSTANT, row, note)

    def proportional_to(self, row: Any, *, note: str = "") -> Chain:
        """The last row is `row` times something that is free of `varying`."""
        return self._then(Relation.PROPORTIONAL, row, note)

    def less_than(self, row: Any, *, note: str = "") -> Chain:
        return self._then(Relation.LESS, row, note)

    def at_most(self, row: Any, *, note: str = "") -> Chain:
        return self._then(Relation.AT_MOST, row, note)

    def greater_than(self, row: Any, *, note: str = "") -> Chain:
        return self._then(Relation.GREATER, row, note)

    def at_least(self, row: Any, *, note: str = "") -> Chain:
        return self._then(Relation.AT_LEAST, row, note)

    def rounds_to(self, digits: str, *, note: str = "") -> Chain:
        """The last row is this number, to the digits written: `"0.0150"`, or `"1.2e-3"`."""
        if not isinstance(digits, str) or not _DECIMAL.fullmatch(digits):
            raise InputError(f'rounds_to takes digits as text, such as "0.150", not {digits!r}')
        return self._then(Relation.ROUNDED, rounded(digits), note)

    def expands_to(self, row: Any, *, towards: Any = None, note: str = "") -> Chain:
        """The last row is `row` to the order kept, as the one symbol of `varying` nears a limit.

        The limit is `towards`, or that of a SymPy `O(...)` in the row, or 0.
        """
        if len(self.varying) != 1 or not isinstance(self.varying[0], Symbol):
            raise InputError("say what an expansion is in, with calc(..., varying=one_symbol)")
        if towards is None:
            orders = as_expression(row, "a row").atoms(Order)
            towards = next((order.point[0] for order in orders if order.point), 0)
        return self._then(Relation.EXPANSION, row, note, as_row(towards, "towards="))

    def _then(self, relation: Relation, row: Any, note: str, towards: Expr = S.Zero) -> Chain:
        chain = extended(self, relation, as_row(row, "a row"), note=note, towards=towards)
        defined = (part for d in chain.definitions for part in (d.name, d.value))
        require_one_meaning([self.end, chain.end, *chain.varying, *chain.hypotheses, *defined])
        return chain

    @property
    def end(self) -> Expr:
        return self.steps[-1].right if self.steps else self.start

    @property
    def proved(self) -> bool:
        return all(step.proved for step in self.steps)

    @property
    def relation(self) -> Relation | None:
        """How the first row stands to the last. None if the steps do not compose, as ≤ and ≥."""
        whole: Relation | None = Relation.EQUAL
        for step in self.steps:
            whole = whole and compose(whole, step.relation)
        return whole

    def require_proved(self, *, or_tested: bool = False) -> Chain:
        """The chain itself. Raises `StepError` unless it has steps and every one is proved."""
        if not self.steps:
            raise StepError("this chain has no step, so nothing is proved")
        for number, step in enumerate(self.steps, 1):
            if not (step.outcome.accepted if or_tested else step.proved):
                raise StepError(self._diagnostic(number), step)
        return self

    def __repr__(self) -> str:
        rows = [pretty(self.start, self.varying)]
        for number, step in enumerate(self.steps, 1):
            rows.append(f"  {self._row(number)}    [{step.outcome.verdict}]")
        return "\n".join(rows)

    def _repr_latex_(self) -> str:
        rows = [f"& {to_latex(self.start, self.varying)}"]
        for number, step in enumerate(self.steps, 1):
            sign, row = latex_step(step.right, self._shown_relation(number), self.varying)
            rows.append(rf"& \quad {sign} {row} && \text{{{step.outcome.verdict}}}")
        return "$$\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}$$"

    def _shown_relation(self, number: int) -> Relation:
        """Once a row has `+ const.`, the rows equal to it keep it."""
        step = self.steps[number - 1]
        if step.relation is Relation.EQUAL and number > 1:
            before = self._shown_relation(number - 1)
            return before if before is Relation.UP_TO_CONSTANT else step.relation
        return step.relation

    def _row(self, number: int) -> str:
        if number == 0:
            return f"  {pretty(self.start, self.varying)}"
        right = self.steps[number - 1].right
        return " ".join(pretty_step(right, self._shown_relation(number), self.varying))

    def _diagnostic(self, number: int) -> str:
        step = self.steps[number - 1]
        is_wrong = step.outcome.verdict is Verdict.REFUTED
        gap = difference(step.claim) if is_wrong else None
        notes = explain(step.claim, step.outcome, f"row {number - 1}", f"row {number}", gap)
        title = headline(step.claim, step.outcome)
        if step.outcome.verdict is Verdict.TESTED:
            title, notes = f"{title}, but not proved", (step.outcome.method, *notes)
        if is_wrong and Tuple(step.left, step.right).has(Float):
            notes = (*notes, "a float means its digits exactly; for a third, write Rational(1, 3)")
        label = step.note or step.reason
        return "\n".join(
            [
                f"error[{'wrong' if is_wrong else 'unproved'}-step]: {title}",
                f"  --> step {number}" + (f" ({label})" if label else ""),
                "   |",
                *(f"{row:>2} | {self._row(row)}" for row in (number - 1, number)),
                "   |",
                *(f"   = {note}" for note in notes),
            ]
        )


def calc(start: Any, *, varying: Any = (), assuming: Any = ()) -> Chain:
    """Begin a chain at `start`.

    `varying` is the symbol, or symbols, that a constant must be free of. `assuming` holds
    relations that the steps may use, beyond the domains of the symbols.
    """
    start = as_row(start, "the first row")
    names = [item.base if isinstance(item, Observations) else item for item in _listed(varying)]
    names = [as_row(name, "varying=") if isinstance(name, MatrixExpr) else name for name in names]
    for name in names:
        if not isinstance(name, Basic) or not _is_variable(name):
            raise InputError(f"varying= takes symbols or observations, not {name!r}")
    stated = (fact.args if isinstance(fact, And) else [fact] for fact in _listed(assuming))
    hypotheses = [fact for facts in stated for fact in facts if fact not in (True, S.true)]
    if S.false in hypotheses:
        raise InputError("assuming= holds a relation that the symbols' own domains rule out")
    for fact in hypotheses:
        if not isinstance(fact, Hypothesis) and not getattr(fact, "is_Relational", False):
            raise InputError(
                f"assuming= takes relations such as a > 1 or Eq(a + b, 1), not {fact!r}"
            )
    hypotheses = [
        Equation(*(as_row(side, "an assumption") for side in fact.args))
        if isinstance(fact, Eq) and fact.has(MatrixExpr)
        else fact
        for fact in hypotheses
    ]
    definitions, facts = carried([start, *names, *hypotheses])
    return Chain(start, tuple(map(head, names)), (*hypotheses, *facts), tuple(definitions))


def extended(
    chain: Chain,
    relation: Relation,
    row: Any,
    *,
    reason: Reason | None = None,
    note: str = "",
    about: tuple[Basic, ...] = (),
    groups: tuple[Expr, ...] = (),
    given: Mapping[Expr, Expr] | None = None,
    opaque: Container[Definition] = (),
    towards: Expr = S.Zero,
) -> Chain:
    """`chain` with one more step.

    `given` has values for abstract densities in its last row. The `opaque` definitions are kept
    from the kernel, which must then prove the step whatever their names stand for.
    """
    row = as_expression(row, "a row")
    if RELATIONS[relation].needs_varying and not chain.varying:
        raise InputError("say what the constant is free of, with calc(..., varying=symbol)")
    new_definitions, new_facts = carried([row, towards])
    definitions = tuple(dict.fromkeys((*chain.definitions, *new_definitions)))
    hypotheses = tuple(dict.fromkeys((*chain.hypotheses, *new_facts)))
    left, right = written_out(chain.end.xreplace(given or {})), written_out(row)
    shown = tuple(definition for definition in definitions if definition not in opaque)
    used, involved = _reachable(leaves(Tuple(left, right, towards, *chain.varying)), shown)
    bearing = _bearing_on(involved, hypotheses, shown)
    used, _ = _reachable(involved | leaves(Tuple(*bearing)), shown)
    varying = chain.varying if RELATIONS[relation].needs_varying else ()
    # To an abstract density a whole sequence is one value, which the kernel takes as a symbol.
    if wholes := _whole_sequences(Tuple(left, right)):
        left, right = left.xreplace(wholes), right.xreplace(wholes)
        varying += tuple(name.label for name in varying if isinstance(name, IndexedBase))
    claim = Claim(left, right, relation, varying, bearing, used, towards)
    step = Step(chain.end, row, claim, reason, note, about, groups)
    return replace(
        chain, hypotheses=hypotheses, definitions=definitions, steps=(*chain.steps, step)
    )


def _whole_sequences(expr: Basic) -> dict[Basic, Basic]:
    """Each abstract density of a sequence, with the sequence's label in its place."""
    return {
        density: density.xreplace({base: base.label for base in density.atoms(IndexedBase)})
        for density in expr.atoms(Density)
        if density.has(IndexedBase) and not density.has(Indexed)
    }


def _reachable(
    names: frozenset[Basic], definitions: tuple[Definition, ...]
) -> tuple[tuple[Definition, ...], frozenset[Basic]]:
    """The definitions that `names` lead to, and every name met on the way."""
    used = []
    for definition in reversed(definitions):  # each uses only those before it
        if head(definition.name) in names:
            used.append(replace(definition, value=written_out(definition.value)))
            names |= leaves(definition.value)
    return tuple(reversed(used)), names


def _bearing_on(
    names: frozenset[Basic], hypotheses: tuple[Basic, ...], definitions: tuple[Definition, ...]
) -> tuple[Basic, ...]:
    """The hypotheses that share a symbol with `names`, or with another such hypothesis."""
    mentioned = {fact: _reachable(leaves(fact), definitions)[1] for fact in hypotheses}
    for _ in hypotheses:
        names = names.union(*(own for own in mentioned.values() if own & names))
    return tuple(fact for fact, own in mentioned.items() if own & names)


def _is_variable(name: Basic) -> bool:
    return isinstance(name, Symbol | MatrixSymbol | Indexed | Member) or leaves(name) == {name}


def _listed(items: Any) -> Iterable[Any]:
    return items if isinstance(items, list | tuple | set | frozenset) else [items]
