"""A statement's share of the log joint, with picked elements spelt out by indicators.

f(μ[zₙ]) is Σₖ δ(zₙ, k) f(μₖ), and for a zₙ that is 0 or 1, f(zₙ) is zₙ f(1) + (1 − zₙ) f(0). After
that, the elements of an unknown stand at plain indices, and its statistics can be collected.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sympy import (
    Add,
    Basic,
    Expr,
    Indexed,
    KroneckerDelta,
    Mul,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    log,
)

from derivations.families import Distribution
from derivations.families.domains import COMPONENT, Kind
from derivations.kernel.matrices import Inner, Member, Trace, Transpose
from derivations.kernel.trees import head, leaves, parts_of, substitute
from derivations.models.bayes.algebra.products import depends, split_logs
from derivations.models.bayes.model import Model, Plate, Statement, Variable
from derivations.models.bayes.names import unused


@dataclass(frozen=True)
class Summand:
    """The sum over `plates` of `weight` times the log density of `value`."""

    variable: Variable
    plates: tuple[Plate, ...]
    weight: Expr
    distribution: Distribution
    value: Expr

    @classmethod
    def of(cls, statement: Statement) -> Summand:
        variable = statement.variable
        return cls(variable, variable.plates, S.One, statement.distribution, variable.value)

    @property
    def pdf(self) -> Expr:
        return self.distribution.pdf(self.value)

    @property
    def named(self) -> Expr:
        return self.total(log(self.pdf))

    def total(self, body: Expr) -> Expr:
        return over(self.weight * body, self.plates)

    def elements(self, leaf: Basic) -> list[Expr]:
        """The different places at which this name is read."""
        whole = Tuple(self.weight, self.value, *self.distribution.arguments.values())
        found = [p for p in parts_of(whole) if isinstance(p, Indexed | Member) and head(p) == leaf]
        return found or [leaf] * (leaf in leaves(whole))

    def put(self, values: Mapping[Basic, Basic]) -> Summand:
        def changed(expr: Expr) -> Expr:
            return without_zeros(expr.xreplace(values))

        return replace(
            self,
            plates=tuple(Plate(values.get(p.index, p.index), p.size) for p in self.plates),
            weight=changed(self.weight),
            distribution=self.distribution.map(changed),
            value=changed(self.value),
        )

    def opened(self, model: Model, pointer: Expr, plate: Plate) -> Summand:
        """With a sum over the values of `pointer`, such as zₙ, in its place."""
        plate = free_plate(model, plate, self.plates)
        inner = self.put({pointer: plate.index})
        weight = inner.weight * KroneckerDelta(pointer, plate.index)
        return replace(inner, plates=(*self.plates, plate), weight=weight)


def over(body: Expr, plates: Sequence[Plate]) -> Expr:
    """The sum over the plates, with the first one outermost."""
    return Sum(body, *(p.limit for p in reversed(plates))) if plates and body != 0 else body


def repeated(statement: Statement) -> Expr:
    """The statement's density, multiplied over its plates."""
    limits = [plate.limit for plate in reversed(statement.variable.plates)]
    return Product(statement.pdf, *limits) if limits else statement.pdf


def without_zeros(expr: Expr) -> Expr:
    """SymPy does not know that the kernel's inert nodes are zero at zero."""
    return expr.replace(
        lambda part: isinstance(part, Inner | Trace | Transpose) and part.args[0] == 0,
        lambda _: S.Zero,
    )


def free_plate(model: Model, plate: Plate, busy: Iterable[Plate]) -> Plate:
    """The plate, under another index if its own is in use."""
    indices = {other.index.name for other in busy}
    if plate.index.name not in indices:
        return plate
    taken = {*indices, *(p.index.name for p in model.plates), *(v.name for v in model.variables)}
    return Plate(Symbol(unused("ljihc", taken), integer=True, positive=True), plate.size)


def axes(model: Model, variable: Variable) -> tuple[Plate, ...]:
    """The variable's plates, and then that of its components or its categories."""
    is_sequence = variable.domain.kind is Kind.SEQUENCE
    last = model.plate(variable.shape[0]) if is_sequence else variable.choices
    return (*variable.plates, *([free_plate(model, last, variable.plates)] if last else []))


def component_of(model: Model, variable: Variable) -> Plate | None:
    """The plate that a page numbers a sequence's components by."""
    return axes(model, variable)[-1] if variable.domain.kind is Kind.SEQUENCE else None


def with_components(model: Model, variable: Variable, expr: Expr) -> Expr:
    """A family's formula at the variable's own last index, with another for its sums."""
    own = axes(model, variable)
    if own == variable.plates:
        return expr
    other = free_plate(model, own[-1], own).index
    apart = expr.xreplace({part: part.xreplace({COMPONENT: other}) for part in expr.atoms(Sum)})
    return apart.xreplace({COMPONENT: own[-1].index})


def spelt_out(
    model: Model, statement: Statement, target: Variable | None, averaged: Collection[Variable]
) -> list[Summand]:
    """The statement with indicators for the target's elements and the averaged categories.

    The target, which must stand at one place only, then has its own indices.
    """
    summands = []
    for summand in _by_cases(model, Summand.of(statement)):
        for variable in dict.fromkeys([*averaged, *([target] if target else [])]):
            if variable.choices and variable != summand.variable:
                for pointer in summand.elements(variable.leaf):
                    summand = summand.opened(model, pointer, variable.choices)
        summands.append(_at_own_indices(model, summand, target) if target else summand)
    return summands


def _by_cases(model: Model, summand: Summand) -> Iterator[Summand]:
    arguments = Tuple(*summand.distribution.arguments.values())
    for other in model.statements:
        leaf = other.variable.leaf
        if other.distribution.support.is_binary and leaf in leaves(arguments):
            switch = next(e for e in summand.elements(leaf) if arguments.has(e))
            for case, weight in ((S.One, switch), (S.Zero, 1 - switch)):
                fixed = summand.put({switch: case})
                yield from _by_cases(model, replace(fixed, weight=fixed.weight * weight))
            return
    yield summand


def _at_own_indices(model: Model, summand: Summand, target: Variable) -> Summand:
    if not summand.elements(target.leaf):
        return summand

    def index_at(place: int) -> Expr:
        return summand.elements(target.leaf)[0].args[1 + place]

    for place, plate in enumerate(target.plates):
        if not index_at(place).is_Symbol:
            summand = summand.opened(model, index_at(place), plate)
    for place, plate in enumerate(target.plates):
        summand = summand.put({index_at(place): plate.index, plate.index: index_at(place)})
    last = axes(model, target)[-1:]
    if target.choices and target != summand.variable:
        [delta] = [d for d in summand.weight.atoms(KroneckerDelta) if target.value in d.args]
        [index] = set(delta.args) - {target.value}
        return summand.put({index: last[0].index, last[0].index: index})
    # The index of the target's components must be free for them.
    for plate in set(last) - set(target.plates):
        summand = summand.put({plate.index: free_plate(model, plate, summand.plates).index})
    return summand


def formula(
    model: Model, summand: Summand, random: Collection[Variable], target: Variable | None = None
) -> Expr:
    """The log density written out.

    A category picks its own term from the sum, unless it is `random` or picks from the target.
    """
    written = split_logs(summand.distribution.log_density(summand.value))
    if summand.distribution.size is None or not written.has(COMPONENT):
        return written
    is_sought = target and target.domain.kind is Kind.SEQUENCE and depends(written, [target.leaf])
    if summand.variable.choices and summand.variable not in (*random, target) and not is_sought:
        return substitute(written.function, {COMPONENT: summand.value})
    plate = free_plate(model, model.plate(summand.distribution.size), summand.plates)
    # Where one number stands for every component, Σₖ 2 is 2K. SymPy would rewrite a ln Γ(K/2).
    even = [part for part in written.atoms(Sum) if part.function.is_Integer]
    written = written.xreplace({part: part.function * plate.size for part in even})
    return written.xreplace({COMPONENT: plate.index})


def pieces(
    summand: Summand, body: Expr, target: Variable, own: Sequence[Plate]
) -> Iterator[tuple[tuple[Plate, ...], Expr]]:
    """Each term of weight · body, with the plates that it is still to be summed over.

    Those are all but the target's `own` axes. A sum over components becomes one more plate.
    """
    indices = {plate.index for plate in own}
    for term in Add.make_args(body):
        plates = [plate for plate in summand.plates if plate.index not in indices]
        if inner := next((f for f in Mul.make_args(term) if isinstance(f, Sum)), None):
            [(index, _, size)] = inner.limits
            term = term / inner * inner.function
            if len(own) > len(target.plates) and depends(inner, [target.leaf]):
                term = term.xreplace({index: own[-1].index})
            else:
                plates.append(Plate(index, size))
        weights = list(Mul.make_args(summand.weight))
        # Indicators sum to 1 over an index that nothing else holds.
        for plate in reversed(plates):
            holders = [weight for weight in weights if depends(weight, [plate.index])]
            is_alone = len(holders) == 1 and plate.index in holders[0].args
            if is_alone and isinstance(holders[0], KroneckerDelta) and not term.has(plate.index):
                weights.remove(holders[0])
                plates = [other for other in plates if other != plate]
        yield tuple(plates), Mul(*weights) * term
