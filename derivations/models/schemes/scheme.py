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
from derivations.kernel.trees import substitute, unfold
from derivations.models.bayes.derivation import Obstacle, Section, aligned
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.notebook import p
from derivations.models.chains import Chain, Step
from derivations.models.schemes.summands import repeated, with_components
from derivations.printing import pretty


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
    # For the exact method: the derivations of the gain and of the evidence.
    further: tuple[Section, ...] = ()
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

    def spelt(self, expr: Expr) -> Expr:
        """With E[…] and Var[…] in the place of the moments' names."""
        moments = (moment for update in self.updates for moment in update.moments)
        return unfold(expr, [Definition(moment.name, moment.meaning) for moment in moments])

    def equation(self, update: Update) -> tuple[Expr, Expr]:
        """The two sides of an update that has a closed form, as a page states it."""
        assert update.distribution is not None
        variable = update.variable
        if update.estimate is not None:
            sides = (_starred(variable), self.spelt(update.estimate))
            left, right = (with_components(self.model, variable, side) for side in sides)
            return left, right
        factor = Statement(variable, update.distribution.map(self.spelt))
        is_factor = self.method is Method.VARIATIONAL
        return p([variable.leaf], law="q") if is_factor else update.density, repeated(factor)

    def _equations(self) -> Iterator[tuple[Expr, Expr]]:
        for update in self.updates:
            if update.distribution:
                yield self.equation(update)
                yield from ((d.name, self.spelt(d.value)) for d in update.definitions)

    def _tally(self) -> str:
        return f"{sum(step.proved for step in self.steps)} of {len(self.steps)} steps proved"

    def __repr__(self) -> str:
        lines = [f"{pretty(left)} = {pretty(right)}" for left, right in self._equations()]
        open_ = [update.obstacle.message for update in self.updates if update.obstacle]
        return "\n".join([*lines, *open_, self._tally()])

    def _repr_latex_(self) -> str:
        return aligned(self._equations(), self._tally())

    @property
    def chains(self) -> Iterator[Chain]:
        yield from (chain for update in self.updates for chain in update.chains)
        yield from (term.chain for term in self.terms)
        yield from (chain for section in self.further for chain in section.chains)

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


def _starred(variable: Variable) -> Expr:
    """The name of an estimate. A square has no room for a star, and gets a tilde."""
    name = variable.leaf.name
    marked = rf"\tilde{{{name[:-2]}}}^2" if name.endswith("^2") else rf"{name}^\ast"
    leaf = variable.domain.leaf(marked, *variable.shape, indexed=variable.indexed)
    return substitute(variable.value, {variable.leaf: leaf})
