"""What the engine hands back: sections of chains, and the results that they lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sympy import Basic, Expr, Symbol

from derivations.bayes.model import Model, Variable
from derivations.chains import Chain, Step
from derivations.families import Distribution
from derivations.families.domains import Support
from derivations.kernel.claim import Definition


class Topic(StrEnum):
    POSTERIOR = "posterior"  # one factor of the posterior: p(μ | λ, D), then p(λ | D)
    UPDATE = "update"  # a posterior given one more value, which the next marginal divides by
    MARGINAL = "marginal"  # p(μ | D)
    PREDICTIVE = "predictive"
    EVIDENCE = "evidence"
    CENTRED = "centred"  # the forms that lose no digits, proved equal to the others
    CONDITIONAL = "conditional"  # a full conditional of a model that is not conjugate


@dataclass(frozen=True)
class Result:
    """A derived distribution: `density` is `distribution`, or else `exp(log_density)`."""

    variable: Variable
    # The abstract density, such as p(μ | λ, D).
    density: Expr
    distribution: Distribution | None
    # The normalised formula, with defined names kept.
    log_density: Expr
    support: Support


@dataclass(frozen=True)
class Section:
    """`chains[0]`, then the definitions that it uses and its result, then the other chains.

    The other chains start from a defined name and rewrite its value.
    """

    topic: Topic
    chains: tuple[Chain, ...]
    definitions: tuple[Definition, ...] = ()
    result: Result | None = None


@dataclass(frozen=True)
class Extreme:
    """`name` is the largest (or smallest) of `of` over the observations."""

    name: Symbol
    of: Expr
    largest: bool


@dataclass(frozen=True)
class Obstacle:
    """The term of the log joint that keeps `variable` from having a known posterior."""

    variable: Variable
    term: Expr
    message: str


@dataclass(frozen=True)
class Derivation:
    model: Model
    sections: tuple[Section, ...]
    # The model as densities, each an abstract density with its value: p(D | μ) and Π N(xₙ | …).
    givens: tuple[tuple[Expr, Expr], ...]
    # The new observations and their covariates: x_*, z_*, under the names of x and z.
    new: tuple[Variable, ...] = ()
    extremes: tuple[Extreme, ...] = ()
    log_evidence: Expr | None = None
    # The updated parameters and the evidence again, in forms that do not cancel.
    centred: tuple[Definition, ...] = ()
    centred_log_evidence: Expr | None = None
    # Plain names for the defined symbols: `a_hat`, `lambda_star`.
    names: Mapping[Basic, str] = field(default_factory=dict, hash=False)
    obstacle: Obstacle | None = None

    @property
    def conjugate(self) -> bool:
        return self.obstacle is None

    @property
    def posterior(self) -> tuple[Result, ...]:
        """Factors whose product is the posterior. Each depends only on those after it."""
        return self._results(Topic.POSTERIOR)

    @property
    def marginals(self) -> tuple[Result, ...]:
        """p(θ | D) for each unknown that has one in closed form."""
        alone = [result for result in self.posterior if not self._depends_on_unknowns(result)]
        return (*self._results(Topic.MARGINAL), *alone)

    @property
    def predictives(self) -> tuple[Result, ...]:
        """One for each observed name."""
        return self._results(Topic.PREDICTIVE)

    @property
    def conditionals(self) -> tuple[Result, ...]:
        return self._results(Topic.CONDITIONAL)

    @property
    def definitions(self) -> tuple[Definition, ...]:
        """Every definition, each after those that it uses."""
        return tuple(item for section in self.sections for item in section.definitions)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(s for section in self.sections for c in section.chains for s in c.steps)

    @property
    def proved(self) -> bool:
        return all(step.proved for step in self.steps)

    def require_proved(self) -> Derivation:
        for section in self.sections:
            for chain in section.chains:
                chain.require_proved()
        return self

    def _results(self, topic: Topic) -> tuple[Result, ...]:
        return tuple(s.result for s in self.sections if s.topic is topic and s.result)

    def _depends_on_unknowns(self, result: Result) -> bool:
        others = [s.variable.leaf for s in self.model.priors if s.variable != result.variable]
        return bool(others) and result.log_density.has(*others)
