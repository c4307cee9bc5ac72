"""What a method hands back: an update for each unknown, with the chains that derive it.

Every formula here is plain SymPy with free indices. A name such as `a_hat[k]` is defined for all
values of its indices, and a sequence in a `Distribution` has `COMPONENT` as its last index.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sympy import Basic, Expr

from derivations.families import Distribution
from derivations.kernel.claim import Definition
from derivations.models.bayes.derivation import Obstacle
from derivations.models.bayes.model import Model, Variable
from derivations.models.chains import Chain, Step


class Method(StrEnum):
    EXACT = "exact"
    GIBBS = "gibbs"
    VARIATIONAL = "variational"
    EM = "em"


@dataclass(frozen=True)
class Moment:
    """An expectation that other updates need. Their formulas know it by `name`."""

    variable: Variable
    name: Expr
    # What it is: E[ln λₖ], Var[μₖ], E[δ(zₙ, k)].
    meaning: Expr
    # Its value, in the names that the variable's own update defines.
    value: Expr


@dataclass(frozen=True)
class Update:
    """One unknown's full conditional, mean-field factor, E step or M step.

    The elements of an indexed unknown are independent in it, so they are updated at once.
    """

    variable: Variable
    # The full conditional as an abstract density, such as p(λ | x, z, w).
    density: Expr
    # Each uses only those before it, the data, and the values or moments of other unknowns.
    definitions: tuple[Definition, ...]
    # None if no family fits, and then `obstacle` says why.
    distribution: Distribution | None
    # The log density of one element up to a constant, with no defined name in it. For a sequence
    # it is summed over the components, and for a category it is `None`.
    log_kernel: Expr | None
    # The defined name of a category's unnormalised log probability, or of a 0 or 1's log odds.
    log_weight: Expr | None = None
    moments: tuple[Moment, ...] = ()
    # In an M step, the value that maximises Q.
    estimate: Expr | None = None
    obstacle: Obstacle | None = None
    chains: tuple[Chain, ...] = ()


@dataclass(frozen=True)
class Term:
    """A part of the ELBO or of Q: the expected log density of one statement, or of one factor."""

    variable: Variable
    # A factor's term is subtracted.
    is_factor: bool
    value: Expr
    chain: Chain


@dataclass(frozen=True, repr=False)
class Scheme:
    model: Model
    method: Method
    # In the order of one sweep. For EM, the E steps come first.
    updates: tuple[Update, ...]
    # The joint density, and the product that the model makes it.
    joint: tuple[Expr, Expr]
    # For EM, the unknowns that are averaged over. The others are estimated.
    latent: tuple[Variable, ...] = ()
    terms: tuple[Term, ...] = ()
    # For the exact method: ln p(D), in the names that the updates define.
    log_evidence: Expr | None = None
    # Plain names for the defined leaves: `a_hat`.
    names: Mapping[Basic, str] = field(default_factory=dict, hash=False)

    @property
    def elbo(self) -> Expr:
        """E[ln p] − E[ln q]. Just after an E step, it is EM's objective ln p(D, estimates)."""
        return sum(-term.value if term.is_factor else term.value for term in self.terms)

    @property
    def expected_log_joint(self) -> Expr:
        """E[ln p], which EM calls Q."""
        return sum(term.value for term in self.terms if not term.is_factor)

    @property
    def chains(self) -> Iterator[Chain]:
        yield from (chain for update in self.updates for chain in update.chains)
        yield from (term.chain for term in self.terms)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for chain in self.chains for step in chain.steps)

    @property
    def proved(self) -> bool:
        return all(step.proved for step in self.steps)

    def require_proved(self) -> Scheme:
        for chain in self.chains:
            if chain.steps:
                chain.require_proved()
        return self
