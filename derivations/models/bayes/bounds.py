"""Supports that move with an unknown, as that of Uniform(0, θ) does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Expr, Max, Min, S

from derivations.families.domains import Domain, Support
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.algebra.recognition import isolated
from derivations.models.bayes.derivation import Extreme, Result
from derivations.models.bayes.model import Statement, Variable
from derivations.models.bayes.notebook import Notebook


def narrowed(
    book: Notebook, prior: Statement, statements: Iterable[Statement]
) -> Support | Statement:
    """The prior's support, less the values at which another statement is impossible.

    If a bound cannot be solved for the unknown, the statement that has it is returned.
    """
    unknown, where = prior.variable, prior.distribution.support
    for statement in statements:
        own = statement.distribution.support
        for bound, is_upper in ((own.lower, False), (own.upper, True)):
            if not depends(bound, [unknown.leaf]):
                continue
            rises = _rises(bound, unknown)
            limit = isolated(bound, unknown.value, statement.variable.value)
            if rises is None or limit is None:
                return statement
            from_below = rises == is_upper
            if statement.variable.indexed:
                limit = _tightest(book, statement.variable, limit, is_upper, from_below)
            if from_below:
                where = replace(where, lower=Max(where.lower, limit))
            else:
                where = replace(where, upper=Min(where.upper, limit))
    return where


def widest(where: Support, posterior: Sequence[Result]) -> Support | None:
    """The union of a support over the posterior values of the unknowns in its bounds."""

    def end(bound: Expr, is_upper: bool) -> Expr | None:
        for result in posterior:
            if depends(bound, [result.variable.leaf]):
                if (rises := _rises(bound, result.variable)) is None:
                    return None
                far = result.support.upper if rises == is_upper else result.support.lower
                bound = bound.xreplace({result.variable.value: far})
        if bound.is_finite is False or bound.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity):
            return S.Infinity if is_upper else S.NegativeInfinity
        return bound

    lower, upper = end(where.lower, False), end(where.upper, True)
    return None if lower is None or upper is None else replace(where, lower=lower, upper=upper)


def _rises(bound: Expr, unknown: Variable) -> bool | None:
    if unknown.value != unknown.leaf or not unknown.value.is_commutative:
        return None
    slope = bound.diff(unknown.value)
    return True if slope.is_positive else False if slope.is_negative else None


def _tightest(
    book: Notebook, observed: Variable, limit: Expr, is_upper: bool, from_below: bool
) -> Expr:
    """The strictest of the observations' limits, through x_max or x_min where that is enough."""
    others = limit.xreplace({observed.value: S.One})
    is_plain = not depends(others, [book.model.index])
    of, largest = (observed.value, is_upper) if is_plain else (limit, from_below)
    extreme = next((e for e in book.extremes if (e.of, e.largest) == (of, largest)), None)
    if extreme is None:
        domain = Domain.POSITIVE if of.is_positive else Domain.REAL
        name = book.new([observed.name if is_plain else "t"], "max" if largest else "min", domain)
        extreme = Extreme(name.value, of, largest)
        book.extremes.append(extreme)
    return limit.xreplace({of: extreme.name})
