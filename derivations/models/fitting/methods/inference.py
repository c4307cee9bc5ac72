"""What running a method comes to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from derivations.models.fitting.methods.posteriors import Posterior, Sampled
from derivations.models.fitting.plated.problem import PlatedProblem
from numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Inference:
    """The result of `fit` with a method, or of a model with several plates."""

    problem: PlatedProblem = field(repr=False)
    method: str
    # By name. EM has those of the latent variables, given the estimates.
    posterior: Mapping[str, Posterior]
    # From EM: the posterior mode.
    estimate: Mapping[str, Array] = field(default_factory=dict)
    # The updated parameters, such as `a_hat`, under the names that `derive` gives them.
    parameters: Mapping[str, Array] = field(default_factory=dict, repr=False)
    # A value for each iteration, from the variational method and from EM.
    elbo: Array | None = field(default=None, repr=False)
    objective: Array | None = field(default=None, repr=False)
    log_evidence: float | None = None
    # Why the result is not to be trusted, or None if the method has converged.
    doubt: str | None = None
    # What else the user must hear.
    warnings: tuple[str, ...] = ()
    # The last ELBO or objective of each start, when all but the best were dropped.
    restarts: tuple[float, ...] = field(default=(), repr=False)

    @property
    def n(self) -> int:
        return self.problem.size

    @property
    def sizes(self) -> dict[str, int]:
        return {str(size): length for size, length in self.problem.sizes.items()}

    @property
    def labels(self) -> Mapping[str, list[str]]:
        return self.problem.labels

    @property
    def converged(self) -> bool:
        return self.doubt is None

    @property
    def r_hat(self) -> dict[str, Array]:
        return {name: each.diagnostic("r_hat") for name, each in sampled(self.posterior).items()}

    @property
    def ess(self) -> dict[str, Array]:
        return {name: each.diagnostic("ess") for name, each in sampled(self.posterior).items()}


def sampled(posterior: Mapping[str, Posterior]) -> dict[str, Sampled]:
    return {name: each for name, each in posterior.items() if isinstance(each, Sampled)}


def sampler_doubt(posterior: Mapping[str, Posterior]) -> str | None:
    """The worst R-hat and its ESS, if either shows that the chains have not converged."""
    summaries = [
        (summary, name)
        for name, each in sampled(posterior).items()
        for summary in each.summaries.values()
        if not summary.converged
    ]
    if not summaries:
        return None
    worst, name = max(summaries, key=lambda item: np.nan_to_num(item[0].r_hat, nan=np.inf))
    return f"no convergence in {name}, with R-hat {worst.r_hat:.3f} and ESS {worst.ess:.0f}"
