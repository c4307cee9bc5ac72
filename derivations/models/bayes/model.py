"""A model as data: who is drawn from what, and what is known."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Basic, Expr, Symbol

from derivations.families import Distribution
from derivations.families.domains import Domain
from derivations.printing import pretty


@dataclass(frozen=True)
class Variable:
    """A name in a model."""

    # As files and `--set` spell it: `lambda_mu`.
    name: str
    # The symbol, sequence base or matrix symbol, named by its LaTeX.
    leaf: Basic
    # As it stands in a formula: `mu`, `x[n]`, `x(n)`, `pi[k]`, `x[n, k]`.
    value: Expr
    domain: Domain
    # Whether each observation has its own.
    indexed: bool = False
    # For a constant, the value that the model gives it. A number stands for every component of
    # a vector or sequence, and for that multiple of the identity matrix.
    default: Expr | None = None
    # For a constant or covariate, a number that meets the model's conditions: the default if any.
    typical: Expr | None = None


@dataclass(frozen=True)
class Statement:
    """`variable ~ distribution`."""

    variable: Variable
    distribution: Distribution

    @property
    def pdf(self) -> Expr:
        return self.distribution.pdf(self.variable.value)


@dataclass(frozen=True, repr=False)
class Model:
    """Build one with `make_model`, `parse_model` or `load_model`, which check it."""

    name: str
    # Each comes after those that it depends on.
    priors: tuple[Statement, ...]
    observed: tuple[Statement, ...]
    constants: tuple[Variable, ...]
    covariates: tuple[Variable, ...]
    index: Symbol
    size: Symbol
    # The length of vectors and sequences, or the number of categories.
    dimension: Symbol | None = None
    # What constants and covariates must meet beyond their domains, such as ν > D − 1.
    conditions: tuple[Basic, ...] = ()

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.priors + self.observed

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*(s.variable for s in self.statements), *self.constants, *self.covariates)

    @property
    def names_pi(self) -> bool:
        return any(variable.leaf.name == r"\pi" for variable in self.variables)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {' '.join(pretty(s.pdf) for s in self.statements)}>"
