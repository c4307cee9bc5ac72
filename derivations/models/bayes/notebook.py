"""What a derivation in progress has to hand: its names, its hypotheses, and a way to add rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Add, Basic, Expr, Mul, Product, Sum, Symbol, Tuple

from derivations.families.domains import Domain
from derivations.families.family import written_out
from derivations.kernel.claim import Definition, Relation
from derivations.kernel.nodes import density
from derivations.kernel.trees import head
from derivations.models.bayes.algebra.products import depends, split_logs
from derivations.models.bayes.derivation import Extreme
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.names import Letters, value_of
from derivations.models.chains.chain import Chain, extended
from derivations.models.chains.reasons import Reason

DATA = Symbol(r"\mathcal{D}", real=True)
# Steps that drop no constant, and with them the steps that hold whatever the defined names mean.
# To claim so is to claim more, and yet the kernel has far less to do.
_EXACT = (Reason.MODEL, Reason.DENSITIES, Reason.EXPAND)
_REARRANGING = (*_EXACT, Reason.DROP_CONSTANTS, Reason.COLLECT, Reason.COMPLETE_SQUARE)


def p(of: Iterable[Basic], given: Iterable[Basic] = (), law: str = "p") -> Expr:
    """The abstract density p(of | given) of the model's joint distribution."""
    return density(law, {leaf.name: leaf for leaf in of}, {leaf.name: leaf for leaf in given})


@dataclass(frozen=True)
class Factor:
    """An abstract density, and the statements whose product it is."""

    density: Expr
    statements: tuple[Statement, ...]


@dataclass
class Notebook:
    model: Model
    hypotheses: list[Basic]
    letters: Letters
    extremes: list[Extreme] = field(default_factory=list)

    @property
    def names(self) -> dict[Basic, str]:
        return self.letters.names

    def copy(self) -> Notebook:
        return Notebook(self.model, [*self.hypotheses], self.letters.copy(), [*self.extremes])

    def new(
        self, stems: Sequence[str], accent: str, domain: Domain, shape: Sequence[Expr] = ()
    ) -> Variable:
        leaf = self.letters.new(stems, accent, domain, *(shape or [self.model.dimension]))
        return Variable(self.names[leaf], leaf, value_of(leaf, domain), domain, shape=tuple(shape))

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

    @property
    def moving(self) -> list[Basic]:
        """The varying names, and the defined names that hold them."""
        names = list(self.chain.varying)
        for definition in self.chain.definitions:
            if depends(definition.value, names):
                names.append(head(definition.name))
        return names

    def add(
        self,
        reason: Reason,
        row: Expr | Sequence[Expr],
        *,
        about: Iterable[Basic] = (),
        given: Mapping[Expr, Expr] | None = None,
    ) -> None:
        """Add a row, given whole or as groups of terms, unless it only repeats the last."""
        groups = () if isinstance(row, Expr) else tuple(group for group in row if group != 0)
        whole = row if isinstance(row, Expr) else Add(*groups, evaluate=False)
        if _flat(whole) == _flat(self.chain.end):
            return
        is_exact = reason in _EXACT or not self.chain.varying
        relation = Relation.EQUAL if is_exact else Relation.UP_TO_CONSTANT
        # A constant must be seen to be one, so a name that holds what varies is never opaque.
        moving = [] if is_exact else self.moving
        definitions = self.chain.definitions if reason in _REARRANGING else ()
        opaque = [definition for definition in definitions if head(definition.name) not in moving]
        self.chain = extended(
            self.chain,
            relation,
            whole,
            reason=reason,
            about=tuple(about),
            groups=groups,
            given=given,
            opaque=opaque,
        )

    def knowing(self, definitions: Iterable[Definition], facts: Iterable[Basic] = ()) -> None:
        self.chain = replace(
            self.chain,
            definitions=(*self.chain.definitions, *definitions),
            hypotheses=(*self.chain.hypotheses, *facts),
        )


def formulas(named: Iterable[Expr]) -> list[Expr]:
    return [split_logs(written_out(term)) for term in named]


def _flat(row: Expr) -> Expr:
    return Add(*map(_flat, row.args)) if row.is_Add else row
