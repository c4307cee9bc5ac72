"""Saying why an unknown has no update in closed form, or why a model is out of reach."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Add, Expr, Indexed, Tuple

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.kernel.matrices import Member
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.algebra.statistics import Collected
from derivations.models.bayes.derivation import Obstacle
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.obstacles import own_statistics
from derivations.models.schemes.averages import single
from derivations.models.schemes.summands import Summand
from derivations.printing import pretty


def require_separable(model: Model) -> None:
    """Refuse a model in which some unknown's terms cannot be collected element by element."""
    for prior in model.priors:
        for statement in model.statements:
            if cause := _inseparable(prior.variable, statement):
                raise InputError(f"{model.name} is out of reach: {cause}")


def _inseparable(variable: Variable, statement: Statement) -> str | None:
    name, density = pretty(variable.leaf), pretty(statement.pdf)
    where, places = statement.distribution.support, Summand.of(statement).elements(variable.leaf)
    arguments = Tuple(*statement.distribution.arguments.values())
    if len(places) > 1:
        pair = " and ".join(sorted(map(pretty, places[:2])))
        return f"{density} ties {pair}, as in paired comparisons or a network"
    if depends(Tuple(where.lower, where.upper, where.total or 0), [variable.leaf]):
        return f"the support of {density} moves with {name}"
    if variable.domain is Domain.COUNTS:
        return f"the unknown {name} is a list of counts"
    if variable.choices and places and _computes_with(arguments, places[0]):
        return f"{density} computes with the category {name}, which can only be an index"
    return None


def _computes_with(expr: Expr, category: Expr) -> bool:
    if isinstance(expr, Indexed | Member):
        return expr == category
    return expr == category or any(_computes_with(part, category) for part in expr.args)


def unmatched(prior: Statement, row: Collected, shown: Callable[[Expr], Expr]) -> Obstacle:
    """No family has the statistics of `row`. `shown` gives a term as a page writes it."""
    variable = prior.variable
    own = own_statistics(prior, single(variable))
    foreign = [statistic for statistic in row.coefficients if statistic not in own]
    term = shown(Add(*map(row.term, foreign or row.coefficients)))
    cause = (
        f"the log joint has the term {pretty(term, [variable.leaf])} in {pretty(variable.leaf)}, "
        f"which its {prior.distribution.family.name} prior does not take in"
    )
    return Obstacle(variable, term, cause)
