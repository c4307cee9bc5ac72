"""Further facts about a derived model, each as chains for the kernel."""

from __future__ import annotations

from sympy import Expr, Rational, Sum, exp, pi, sqrt

from derivations.families import Normal
from derivations.kernel.trees import head, substitute, unfold
from derivations.models.bayes import Derivation
from derivations.models.chains import Chain, calc, count, positive, real


def variances_add(derivation: Derivation) -> list[Chain]:
    """The predictive variance is that of an observation plus that of the posterior."""
    [posterior], [predictive] = derivation.posterior, derivation.predictives
    assert posterior.distribution and predictive.distribution
    noise = derivation.model.observed[0].distribution.variance
    assert noise is not None
    start = Chain(predictive.distribution.variance, definitions=derivation.definitions)
    return [start.equals(noise + posterior.distribution.variance, note="the variances add")]


def precision_form(derivation: Derivation) -> list[Chain]:
    """The Gaussian density is the same function whether written by variance or by precision."""
    x, mu = real(r"x \mu")
    sigma = positive(r"\sigma")
    lam = sigma**-2
    return [
        calc(Normal(mean=mu, variance=sigma**2).pdf(x))
        .equals(exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2))
        .equals(lam ** Rational(1, 2) / sqrt(2 * pi) * exp(-lam * (x - mu) ** 2 / 2))
        .equals(Normal(mean=mu, precision=lam).pdf(x), note="the precision form")
    ]


def batches_agree(derivation: Derivation) -> list[Chain]:
    """Updating on M observations, and then on L more, equals updating on all M + L at once.

    For a model in which each updated parameter, such as `a_hat`, stands for a constant `a`.
    """
    model = derivation.model
    first, second = count("M L")
    constants = {f"{constant.name}_hat": constant.leaf for constant in model.constants}
    rules = {
        constants[derivation.names[head(hat.name)]]: unfold(hat.name, derivation.definitions)
        for hat in derivation.centred
    }

    def on(rule: Expr, before: Expr | int, size: Expr) -> Expr:
        limit = (model.index, before + 1, before + size)
        moved = rule.replace(Sum, lambda term, _: Sum(term, limit))
        return substitute(moved, {model.size: size})

    halfway = {constant: on(rule, 0, first) for constant, rule in rules.items()}
    return [
        calc(substitute(on(rule, first, second), halfway)).equals(
            on(rule, 0, first + second), note="in batches or at once"
        )
        for rule in rules.values()
    ]
