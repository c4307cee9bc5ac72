"""Which unknowns are tied to each other, and which of them EM averages over."""

from __future__ import annotations

from collections.abc import Sequence

from derivations.errors import InputError
from derivations.families.family import suggestion
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.model import Model, Statement, Variable


def tie(model: Model, one: Variable, other: Variable) -> Statement | None:
    """A statement whose density holds both."""
    holding = (s for s in model.statements if depends(s.pdf, [one.leaf]))
    return next((s for s in holding if depends(s.pdf, [other.leaf])), None)


def named_latent(model: Model, names: Sequence[str]) -> list[Variable]:
    unknowns = {prior.variable.name: prior.variable for prior in model.priors}
    for name in names:
        if name not in unknowns:
            advice = suggestion(name, list(unknowns))
            raise InputError(f"`{name}` is no unknown of {model.name}{advice}")
    return [variable for name, variable in unknowns.items() if name in names]


def usual_latent(model: Model) -> list[Variable]:
    """All that is discrete, or else what lies between the data and the parameters.

    That is an unknown which each observation has of its own, and then one whose prior has unknown
    parameters. Of two that are tied, the one nearer to the data is taken.
    """
    priors = model.priors[::-1]
    if discrete := [prior.variable for prior in priors if prior.variable.domain.discrete]:
        return discrete
    unknowns = {prior.variable.leaf for prior in priors}
    remote = {leaf for leaf in unknowns if not any(depends(s.pdf, [leaf]) for s in model.observed)}

    def is_between(prior: Statement) -> bool:
        # A mean whose prior borrows the precision of the data is a parameter like that precision.
        above = unknowns - {prior.variable.leaf} if prior.variable.indexed else remote
        return prior.variable.leaf not in remote and depends(prior.pdf, above)

    local = [prior for prior in priors if model.index in prior.variable.indices]
    found: list[Variable] = []
    for prior in (*local, *filter(is_between, priors)):
        if not any(tie(model, prior.variable, other) for other in found):
            found.append(prior.variable)
    return found if len(found) < len(priors) else []
