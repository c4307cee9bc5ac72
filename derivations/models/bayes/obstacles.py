"""Saying which term keeps a model from being conjugate."""

from __future__ import annotations

from sympy import Add, Basic, Expr, log

from derivations.kernel.trees import leaves
from derivations.models.bayes.algebra.products import depends, put_in, without_constants
from derivations.models.bayes.algebra.statistics import collect
from derivations.models.bayes.derivation import Obstacle
from derivations.models.bayes.model import Statement
from derivations.models.bayes.notebook import Factor, Notebook, formulas
from derivations.models.bayes.posterior import Stuck, definitions_of
from derivations.printing import pretty


def obstacle(book: Notebook, factors: tuple[Factor, ...], stuck: Stuck) -> Obstacle:
    variable, prior = stuck.prior.variable, stuck.prior.distribution
    name = pretty(variable.leaf)
    opening = f"{book.model.name} is not conjugate"
    if stuck.bounded:
        term = log(stuck.bounded.pdf)
        cause = f"the support of {pretty(stuck.bounded.pdf)} moves with {name}"
        return Obstacle(variable, term, f"{opening}: {cause} in a way that no family follows")

    own = own_statistics(stuck.prior, variable.leaf)
    foreign = [statistic for statistic in stuck.row.coefficients if statistic not in own]
    term = Add(*map(stuck.row.term, foreign or stuck.row.coefficients))
    gone = [item.result.variable.leaf for item in stuck.earlier]
    ties = _ties(book, factors, stuck)
    if ties != 0:
        leftover = [s for s in foreign if isinstance(s, log)] or foreign
        shown = put_in(Add(*map(stuck.row.term, leftover)), definitions_of(stuck.earlier))
        others = " and ".join(pretty(leaf) for leaf in gone if depends(ties, [leaf]))
        cause = (
            f"the term {pretty(ties)} of the log joint ties {name} to {others}. Integrating "
            f"{others} out leaves {pretty(shown, [variable.leaf])}, which no family has"
        )
        return Obstacle(variable, ties, f"{opening}: {cause}")

    shown_term = pretty(term, [variable.leaf])
    if foreign and own:
        allowed = " and ".join(pretty(statistic) for statistic in own)
        reach = f"its {prior.family.name} prior takes in only multiples of {allowed}"
    else:
        reach = f"no family has such a density on the support of its {prior.family.name} prior"
    cause = f"the log joint has the term {shown_term} in {name}; {reach}"
    return Obstacle(variable, term, f"{opening}: {cause}")


def own_statistics(prior: Statement, leaf: Basic) -> list[Expr]:
    """Those of the prior's family, with any that a parameter such as a zero mean hides."""
    generic = prior.distribution.family.generic(prior.distribution.size, prefix="?")
    found: list[Expr] = []
    for distribution in (prior.distribution, generic):
        value = (
            prior.variable.value if leaf == prior.variable.leaf and leaf.is_commutative else leaf
        )
        [formula] = formulas([distribution.log_pdf(value)])
        found += collect(formula, leaf).coefficients
    return [s for s in dict.fromkeys(found) if leaves(s) <= leaves(prior.pdf) | {leaf}]


def _ties(book: Notebook, factors: tuple[Factor, ...], stuck: Stuck) -> Expr:
    """The terms that join the variable to those integrated out, if the fault is made by that."""
    leaf = stuck.prior.variable.leaf
    joint = Add(*formulas(term for factor in factors for term in book.logs(factor)))
    if set(stuck.row.coefficients) <= set(collect(joint, leaf).coefficients):
        return Add()
    gone = [item.result.variable.leaf for item in stuck.earlier]
    return without_constants(without_constants(joint, [leaf]), gone)
