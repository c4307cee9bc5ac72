"""A model as data: who is drawn from what, and what is known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympy import Basic, Expr, Symbol, Tuple

from derivations.families import Distribution
from derivations.families.domains import Domain
from derivations.printing import pretty


@dataclass(frozen=True)
class Plate:
    """An index that runs from 1 to `size`: over repetitions, groups or categories."""

    index: Symbol
    size: Symbol

    @property
    def limit(self) -> Tuple:
        return Tuple(self.index, 1, self.size)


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
    # One for each index that the model file writes.
    plates: tuple[Plate, ...] = ()
    # For a constant, the value that the model gives it. A number stands for every component of
    # a vector or sequence, and for that multiple of the identity matrix.
    default: Expr | None = None
    # For a constant or covariate, a number that meets the model's conditions: the default if any.
    typical: Expr | None = None
    # The size of one value: (K,) for a sequence, (D,) for a vector, (D, M) for a matrix.
    shape: tuple[Expr, ...] = ()
    # For a category or a group, the plate that its values point into.
    choices: Plate | None = None

    @property
    def indexed(self) -> bool:
        return bool(self.plates)

    @property
    def indices(self) -> tuple[Symbol, ...]:
        return tuple(plate.index for plate in self.plates)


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
    # The first plate of the observations, if they have one.
    index: Symbol
    size: Symbol
    # The length of vectors and sequences, or the number of categories. Where there are several,
    # it is that of the observed vectors, and each variable's `shape` has its own.
    dimension: Symbol | None = None
    # What constants and covariates must meet beyond their domains, such as ν > D − 1.
    conditions: tuple[Basic, ...] = ()
    # Every plate, with those that number the components of a sequence.
    plates: tuple[Plate, ...] = ()
    # The sizes that the model gives a value, as in `K = 3`.
    sizes: Mapping[Symbol, int] = field(default_factory=dict, hash=False)

    @property
    def is_flat(self) -> bool:
        """Whether unknowns with no index explain one plate of observations, in one dimension."""
        known = (*self.constants, *self.covariates)
        repeated = (*(s.variable for s in self.observed), *self.covariates)
        return (
            not any(statement.variable.indexed for statement in self.priors)
            and all(variable.indices == (self.index,) for variable in repeated)
            and not any(v.choices or v.domain is Domain.MATRIX for v in known)
            and {size for v in self.variables for size in v.shape} <= {self.dimension}
            and self.dimension != self.size
        )

    def plate(self, size: Expr) -> Plate:
        return next(plate for plate in self.plates if plate.size == size)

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
