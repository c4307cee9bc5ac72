"""What a set of chains says about one quantity, and whether to believe it."""

from dataclasses import dataclass

import numpy as np

from numerics.arrays import Array

MAX_R_HAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True)
class Summary:
    """Mean, standard deviation, Monte Carlo error of the mean, bulk ESS and rank R-hat."""

    mean: float
    sd: float
    mcse: float
    ess: float
    r_hat: float

    @property
    def converged(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.ess >= MIN_ESS


@np.errstate(all="ignore")
def summarize(draws: Array) -> Summary:
    """Summarise `draws[chain, draw]`."""
    from arviz_stats.base import array_stats  # over a second to import

    return Summary(
        mean=float(draws.mean()),
        sd=float(draws.std(ddof=1)),
        mcse=standard_error(draws),
        ess=float(array_stats.ess(_standardized(draws))),
        r_hat=float(array_stats.rhat(draws)),
    )


def standard_error(draws: Array) -> float:
    """The Monte Carlo standard error of the mean of `draws[chain, draw]`."""
    from arviz_stats.base import array_stats

    return float(array_stats.mcse(_standardized(draws)) * draws.std())


def _standardized(draws: Array) -> Array:
    # ArviZ takes draws that span less than 1e-15 for a constant.
    return (draws - draws.mean()) / (draws.std() or 1.0)
