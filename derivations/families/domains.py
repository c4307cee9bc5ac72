"""The sets that variables and parameters range over."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from sympy import Basic, Dummy, Expr, IndexedBase, S, Sum, Symbol, oo

from derivations.kernel.facts import Equation, Every
from derivations.kernel.matrices import matrix, vector

# A sequence, such as a Dirichlet's parameter, is written as its k-th component. The fixed
# identity keeps the index the same in every process, and apart from a user's own `k`.
COMPONENT = Dummy("k", dummy_index=1, integer=True, positive=True)


class Kind(StrEnum):
    SCALAR = "scalar"
    SEQUENCE = "sequence"
    VECTOR = "vector"
    MATRIX = "matrix"


class Domain(StrEnum):
    REAL = "real"
    POSITIVE = "positive"
    UNIT = "unit"
    COUNT = "count"
    SIMPLEX = "simplex"
    POSITIVES = "positives"
    COUNTS = "counts"
    VECTOR = "vector"
    POSITIVE_DEFINITE = "positive-definite"
    MATRIX = "matrix"

    @property
    def kind(self) -> Kind:
        return _TRAITS[self][0]

    @property
    def description(self) -> str:
        return _TRAITS[self][1]

    @property
    def discrete(self) -> bool:
        return self in (Domain.COUNT, Domain.COUNTS)

    @property
    def bounds(self) -> tuple[Expr, Expr]:
        """The ends of the range of a scalar, or of each component."""
        if self in (Domain.REAL, Domain.VECTOR, Domain.POSITIVE_DEFINITE, Domain.MATRIX):
            return -oo, oo
        return S.Zero, (S.One if self in (Domain.UNIT, Domain.SIMPLEX) else oo)

    def holds(self, number: Expr) -> bool:
        lower, upper = self.bounds
        return bool(number.is_Integer and number >= 0 if self.discrete else lower < number < upper)

    @property
    def assumptions(self) -> dict[str, bool]:
        if self.discrete:
            return {"integer": True, "nonnegative": True}
        return {"positive": True} if self.bounds[0] == 0 else {"real": True}

    def leaf(
        self,
        name: str,
        size: Expr | None = None,
        columns: Expr | None = None,
        *,
        indexed: bool = False,
    ) -> Basic:
        """A symbol, sequence or matrix in this domain; `indexed` if each observation has one."""
        if self.kind is Kind.VECTOR:
            return vector(name, size)
        if self is Domain.MATRIX:
            return matrix(name, size, columns or size)
        if self.kind is Kind.MATRIX:
            return matrix(name, size, size, "positive-definite")
        if indexed or self.kind is Kind.SEQUENCE:
            return IndexedBase(name, **self.assumptions)
        return Symbol(name, **self.assumptions)


_TRAITS = {
    Domain.REAL: (Kind.SCALAR, "a real number"),
    Domain.POSITIVE: (Kind.SCALAR, "positive"),
    Domain.UNIT: (Kind.SCALAR, "between 0 and 1"),
    Domain.COUNT: (Kind.SCALAR, "a whole number, 0 or more"),
    Domain.SIMPLEX: (Kind.SEQUENCE, "probabilities that sum to 1"),
    Domain.POSITIVES: (Kind.SEQUENCE, "a list of positive numbers"),
    Domain.COUNTS: (Kind.SEQUENCE, "a list of counts"),
    Domain.VECTOR: (Kind.VECTOR, "a vector"),
    Domain.POSITIVE_DEFINITE: (Kind.MATRIX, "a positive definite matrix"),
    Domain.MATRIX: (Kind.MATRIX, "a matrix"),
}


@dataclass(frozen=True)
class Support:
    """Where a density is not zero. Build one with `support`, which fills in the domain's ends."""

    domain: Domain
    lower: Expr
    upper: Expr
    # What the components of a sequence add up to.
    total: Expr | None = None

    @property
    def is_binary(self) -> bool:
        return (self.domain, self.lower, self.upper) == (Domain.COUNT, 0, 1)

    def facts(self, value: Expr, size: Expr | None = None) -> tuple[Basic, ...]:
        """That `value` lies here, leaving out what its symbols already say."""
        if self.domain.kind in (Kind.VECTOR, Kind.MATRIX):
            return ()
        if self.domain.discrete:
            limits = [value >= self.lower, value <= self.upper]
        else:
            limits = [value > self.lower, value < self.upper]
        ends = zip(limits, (self.lower, self.upper), strict=True)
        found = [limit for limit, end in ends if not end.is_infinite and limit is not S.true]
        if self.domain.kind is Kind.SCALAR:
            return tuple(found)
        if self.total is None:
            return tuple(Every((COMPONENT,), limit) for limit in found)
        return (Equation(over_components(value, size), self.total),)


def support(
    domain: Domain,
    *,
    lower: Expr | int | None = None,
    upper: Expr | int | None = None,
    total: Expr | None = None,
) -> Support:
    low, high = domain.bounds
    return Support(
        domain,
        low if lower is None else S.One * lower,
        high if upper is None else S.One * upper,
        S.One if domain is Domain.SIMPLEX else total,
    )


def over_components(term: Expr, size: Expr | None) -> Expr:
    return Sum(term, (COMPONENT, 1, size))
