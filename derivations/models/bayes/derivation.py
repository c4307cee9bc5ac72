"""What the engine hands back: sections of chains, and the results that they lead to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sympy import Basic, Expr, Symbol, log

from derivations.families import Distribution
from derivations.families.domains import Support
from derivations.kernel.claim import Definition
from derivations.models.bayes.model import Model, Variable
from derivations.models.chains import Chain, Step
from derivations.printing import pretty, to_latex


class Topic(StrEnum):
    POSTERIOR = "posterior"  # one factor of the posterior: p(μ | λ, D), then p(λ | D)
    UPDATE = "update"  # a posterior given one more value, which the next marginal divides by
    MARGINAL = "marginal"  # p(μ | D)
    PREDICTIVE = "predictive"
    EVIDENCE = "evidence"
    CENTRED = "centred"  # the forms that lose no digits, proved equal to the others
    GAIN = "gain"  # a linear Gaussian update, as a correction of the prior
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

    @property
    def equation(self) -> tuple[Expr, Expr]:
        """The two sides of the result as a page states it."""
        if self.distribution is None:
            return log(self.density), self.log_density
        return self.density, self.distribution.pdf(self.variable.value)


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


@dataclass(frozen=True, repr=False)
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

    def __repr__(self) -> str:
        lines = [f"{pretty(left)} = {pretty(right)}" for left, right in self._equations()]
        return "\n".join([*lines, self._status()])

    def _repr_latex_(self) -> str:
        return aligned(self._equations(), self._tally())

    def _equations(self) -> Iterator[tuple[Expr, Expr]]:
        for section in self.sections:
            if section.result and section.topic is not Topic.UPDATE:
                yield section.result.equation
                yield from ((item.name, item.value) for item in section.definitions)
            elif section.topic is Topic.EVIDENCE:
                yield section.chains[0].start, self.log_evidence

    def _tally(self) -> str:
        return f"{sum(step.proved for step in self.steps)} of {len(self.steps)} steps proved"

    def _status(self) -> str:
        return f"{self.obstacle.message}\n{self._tally()}" if self.obstacle else self._tally()

    def _results(self, topic: Topic) -> tuple[Result, ...]:
        return tuple(s.result for s in self.sections if s.topic is topic and s.result)

    def _depends_on_unknowns(self, result: Result) -> bool:
        others = [s.variable.leaf for s in self.model.priors if s.variable != result.variable]
        return bool(others) and result.log_density.has(*others)


def aligned(equations: Iterable[tuple[Expr, Expr]], tally: str) -> str:
    """Results as a notebook shows them."""
    rows = " \\\\\n".join(f"{to_latex(left)} &= {to_latex(right)}" for left, right in equations)
    status = tally if rows else "no closed form"
    return f"$$\\begin{{aligned}}\n{rows} \\\\\n& \\text{{{status}}}\n\\end{{aligned}}$$"
