"""Saying why an unknown has no update in closed form."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sympy import Add, Expr, Tuple, log

from derivations.families.domains import Domain
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.algebra.statistics import Collected
from derivations.models.bayes.derivation import Obstacle
from derivations.models.bayes.model import Model, Statement
from derivations.models.bayes.obstacles import own_statistics
from derivations.models.schemes.averages import single
from derivations.models.schemes.summands import Summand
from derivations.printing import pretty


def structural_obstacle(
    model: Model, prior: Statement, involved: Sequence[Statement]
) -> Obstacle | None:
    """What keeps the unknown's terms from being collected at all."""
    variable = prior.variable
    name = pretty(variable.leaf)
    for statement in involved:
        summand, where = Summand.of(statement), statement.distribution.support
        ends = Tuple(where.lower, where.upper, *([where.total] if where.total else []))
        places = summand.elements(variable.leaf)
        if len(places) > 1:
            pair = " and ".join(sorted(map(pretty, places[:2])))
            cause = f"{pretty(statement.pdf)} ties {pair} together; pairs from one plate are out of reach"
        elif depends(ends, [variable.leaf]):
            cause = f"the support of {pretty(statement.pdf)} moves with {name}"
        elif variable.domain is Domain.COUNTS:
            cause = f"{name} is a list of counts, which is out of reach as an unknown"
        elif variable.choices and _is_used_as_number(summand, variable.leaf):
            cause = f"{pretty(statement.pdf)} computes with the category {name}, which can only be an index"
        else:
            continue
        return Obstacle(variable, log(statement.pdf), cause)
    return None


def _is_used_as_number(summand: Summand, leaf: Expr) -> bool:
    def is_bare(expr: Expr) -> bool:
        if expr in summand.elements(leaf):
            return True
        is_element = type(expr).__name__ in ("Indexed", "Member")
        return not is_element and any(map(is_bare, expr.args))

    return any(map(is_bare, summand.distribution.arguments.values()))


def unmatched(
    model: Model,
    prior: Statement,
    row: Collected,
    placed: Callable[[Expr], Expr],
    spelt: Callable[[Expr], Expr],
) -> Obstacle:
    """No family has the statistics of `row`."""
    variable = prior.variable
    own = [
        s.xreplace({variable.value: single(variable)})
        for s in own_statistics(prior, single(variable))
    ]
    foreign = [statistic for statistic in row.coefficients if statistic not in own]
    term = spelt(placed(Add(*map(row.term, foreign or row.coefficients))))
    cause = (
        f"the log joint has the term {pretty(term, [variable.leaf])} in {pretty(variable.leaf)}, "
        f"which its {prior.distribution.family.name} prior does not take in"
    )
    return Obstacle(variable, term, cause)
