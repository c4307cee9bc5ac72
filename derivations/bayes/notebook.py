"""What a derivation in progress has to hand: its names, its hypotheses, and a way to add rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

from sympy import Add, Basic, Expr, Mul, Product, Sum, Symbol, Tuple

from derivations.bayes.algebra.products import split_logs
from derivations.bayes.derivation import Extreme
from derivations.bayes.model import Model, Statement, Variable
from derivations.bayes.names import latex_name, value_of
from derivations.chains.chain import Chain, extended
from derivations.chains.reasons import Reason
from derivations.families.domains import Domain
from derivations.families.family import written_out
from derivations.kernel.claim import Definition, Relation
from derivations.kernel.nodes import density

DATA = Symbol(r"\mathcal{D}", real=True)


def p(of: Iterable[Basic], given: Iterable[Basic] = ()) -> Expr:
    """The abstract density p(of | given) of the model's joint distribution."""
    return density("p", {leaf.name: leaf for leaf in of}, {leaf.name: leaf for leaf in given})


@dataclass(frozen=True)
class Factor:
    """An abstract density, and the statements whose product it is."""

    density: Expr
    statements: tuple[Statement, ...]


@dataclass
class Notebook:
    model: Model
    hypotheses: list[Basic]
    extremes: list[Extreme] = field(default_factory=list)
    # The plain name of each symbol that was made here, and that name without its accent.
    names: dict[Basic, str] = field(default_factory=dict)
    stems: dict[Basic, str] = field(default_factory=dict)

    def copy(self) -> Notebook:
        return Notebook(
            self.model, [*self.hypotheses], [*self.extremes], {**self.names}, {**self.stems}
        )

    def new(self, stem: str, accent: str, domain: Domain) -> Variable:
        """A variable named like `stem_accent`, which prints like nothing else in the model."""
        model = self.model
        taken = {leaf.name for leaf in (*self.names, *(v.leaf for v in model.variables))}
        taken |= {*self.names.values(), *(variable.name for variable in model.variables)}
        stems = chain([stem], (f"{stem}_{number}" for number in count(1)))
        stem = next(
            s
            for s in stems
            if taken.isdisjoint([f"{s}_{accent}", latex_name(f"{s}_{accent}", domain)])
        )
        name = f"{stem}_{accent}"
        leaf = domain.leaf(latex_name(name, domain), model.dimension)
        self.names[leaf], self.stems[leaf] = name, stem
        return Variable(name, leaf, value_of(leaf, domain), domain)

    def value(self, factor: Factor) -> Expr:
        return Mul(*(self._over(Product, s.pdf, s) for s in factor.statements))

    def logs(self, factor: Factor) -> list[Expr]:
        """The factor's logarithm, as one named density for each statement."""
        return [
            self._over(Sum, s.distribution.log_pdf(s.variable.value), s) for s in factor.statements
        ]

    def _over(self, operator: type[Expr], body: Expr, statement: Statement) -> Expr:
        limit = Tuple(self.model.index, 1, self.model.size)
        return operator(body, limit) if statement.variable.indexed else body

    def draft(
        self, start: Expr, varying: Sequence[Basic] = (), definitions: Iterable[Definition] = ()
    ) -> Draft:
        return Draft(Chain(start, tuple(varying), tuple(self.hypotheses), tuple(definitions)))


@dataclass
class Draft:
    """A chain being written. Its rows hold up to a constant if it has varying names."""

    chain: Chain

    def add(
        self,
        reason: Reason,
        row: Expr | Sequence[Expr],
        *,
        about: Iterable[Basic] = (),
        given: Mapping[Expr, Expr] | None = None,
    ) -> None:
        """Add a row, given whole or as groups of terms, unless it only repeats the last."""
        row = row if isinstance(row, Expr) else grouped(row)
        if _flat(row) == _flat(self.chain.end):
            return
        relation = Relation.UP_TO_CONSTANT if self.chain.varying else Relation.EQUAL
        self.chain = extended(
            self.chain, relation, row, reason=reason, about=tuple(about), given=given
        )

    def knowing(self, definitions: Iterable[Definition], facts: Iterable[Basic] = ()) -> None:
        self.chain = replace(
            self.chain,
            definitions=(*self.chain.definitions, *definitions),
            hypotheses=(*self.chain.hypotheses, *facts),
        )


def grouped(groups: Sequence[Expr]) -> Expr:
    """A sum that keeps its groups apart and in order, as a page shows them."""
    return Add(*(group for group in groups if group != 0), evaluate=False)


def formulas(named: Iterable[Expr]) -> list[Expr]:
    return [split_logs(written_out(term)) for term in named]


def _flat(row: Expr) -> Expr:
    return Add(*map(_flat, row.args)) if row.is_Add else row
