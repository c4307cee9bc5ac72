"""Joint distributions that are the product of declared families."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sympy import Expr, log

from derivations.families.continuous import Gamma, Normal
from derivations.families.family import as_expression


@dataclass(frozen=True, kw_only=True)
class NormalGamma:
    """N(μ | mean, (beta·λ)⁻¹) · Gam(λ | shape, rate). A model states it as those two lines."""

    mean: Any
    beta: Any
    shape: Any
    rate: Any

    def pdf(self, mu: Any, precision: Any) -> Expr:
        conditional, marginal = self._factors(mu, precision)
        return conditional * marginal

    def log_pdf(self, mu: Any, precision: Any) -> Expr:
        conditional, marginal = self._factors(mu, precision)
        return log(conditional) + log(marginal)

    def _factors(self, mu: Any, precision: Any) -> tuple[Expr, Expr]:
        scaled = as_expression(self.beta, "beta") * as_expression(precision, "the precision")
        return (
            Normal(mean=self.mean, precision=scaled).pdf(mu),
            Gamma(shape=self.shape, rate=self.rate).pdf(precision),
        )
