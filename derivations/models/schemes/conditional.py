"""One unknown's update: the log joint collected by its statistics, and the family read off.

All methods do the same. They differ in which of the other unknowns are averaged over: none for a
full conditional, all for a mean-field factor, and the latent ones for an M step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sympy import Expr, S, log

from derivations.kernel.claim import Definition
from derivations.kernel.nodes import Expectation
from derivations.models.bayes.algebra.products import (
    depends,
    summed,
    with_common_factors,
    without_constants,
)
from derivations.models.bayes.algebra.statistics import Collected, collect, opened
from derivations.models.bayes.model import Plate, Statement, Variable
from derivations.models.bayes.notebook import p
from derivations.models.chains import Reason
from derivations.models.schemes.averages import NoMoment, element, single
from derivations.models.schemes.obstacles import unmatched
from derivations.models.schemes.parameters import Recognised, recognised
from derivations.models.schemes.scheme import Update
from derivations.models.schemes.summands import Summand, axes, formula, over, pieces, spelt_out
from derivations.models.schemes.worksheet import Rows, Worksheet


@dataclass(frozen=True)
class _Share:
    """What one term adds to a statistic's coefficient, when summed over `plates`."""

    statistic: Expr
    coefficient: Expr
    plates: tuple[Plate, ...]


def update(sheet: Worksheet, prior: Statement, averaged: Sequence[Variable] | None) -> Update:
    """The full conditional or, given the `averaged` unknowns, exp E[ln p] as a density."""
    return _Derivation(sheet, prior, averaged).update()


class _Derivation:
    def __init__(
        self, sheet: Worksheet, prior: Statement, averaged: Sequence[Variable] | None
    ) -> None:
        self.sheet, self.model, self.prior = sheet, sheet.model, prior
        self.target, self.averaged = prior.variable, averaged or ()
        self.axes = axes(self.model, self.target)
        self.components = self.axes[len(self.target.plates) :]
        self.single, self.element = single(self.target), element(self.model, self.target)
        self.is_conditional = averaged is None
        others = [v.leaf for v in sheet.unknowns[::-1] if v != self.target]
        self.density = p([self.target.leaf], [*sheet.data, *others])

    def update(self) -> Update:
        sheet, target = self.sheet, self.target
        involved = [s for s in sheet.statements if depends(s.pdf, [target.leaf])]
        rows = sheet.rows(log(self.density), [target.leaf])
        rows.add(Reason.BAYES, [log(sheet.joint)], drops=True)
        named = [Summand.of(statement).named for statement in involved]
        rows.add(Reason.MODEL, named, drops=True, given={sheet.joint: sheet.factorised})
        shares = self._shares(rows, involved)
        row = _collected(shares, _plain)
        rows.add(Reason.COLLECT, [self._whole(row)], drops=True)
        chains = []
        if not self.is_conditional:
            chains.append(rows.chain)
            rows, row = self._averaged(shares)
        found = recognised(sheet, self.prior, row)
        kernel = over(self._placed(row.terms), self.components)
        if found is None:
            obstacle = unmatched(self.prior, row, lambda t: sheet.averages.spelt(self._placed(t)))
            chains.append(rows.chain)
            return Update(
                target, self.density, (), None, kernel, obstacle=obstacle, chains=(*chains,)
            )
        self._conclude(rows, found)
        return Update(
            target,
            self.density,
            found.definitions,
            found.distribution,
            None if target.choices else kernel,
            log_weight=found.log_weight,
            chains=(*chains, rows.chain),
        )

    def _shares(self, rows: Rows, involved: Sequence[Statement]) -> list[_Share]:
        """The rows from the named densities to the terms that hold the target."""
        target, model = self.target, self.model
        summands = [s for old in involved for s in spelt_out(model, old, target, self.averaged)]
        rows.add(Reason.INDICATORS, [summand.named for summand in summands])
        written = [formula(model, summand, self.averaged, target) for summand in summands]
        rows.add(Reason.DENSITIES, map(Summand.total, summands, written))
        bodies = list(map(self._moving, summands, written))
        rows.add(Reason.DROP_CONSTANTS, map(Summand.total, summands, bodies), drops=True)
        rows.add(Reason.EXPAND, map(Summand.total, summands, map(self._opened, bodies)))
        return [
            share for pair in zip(summands, bodies, strict=True) for share in self._split(*pair)
        ]

    def _split(self, summand: Summand, body: Expr) -> Iterator[_Share]:
        for plates, term in pieces(summand, body, self.target, self.axes):
            for statistic, value in collect(self._local(term), self.single).coefficients.items():
                if depends(statistic, [variable.leaf for variable in self.averaged]):
                    raise NoMoment(Expectation(self._placed(statistic)))
                yield _Share(statistic, with_common_factors(value), plates)

    def _opened(self, body: Expr) -> Expr:
        return body if self.components else self._placed(opened(self._local(body), self.single))

    def _moving(self, summand: Summand, written: Expr) -> Expr:
        if not depends(summand.weight, [self.target.leaf]):
            return without_constants(written, [self.target.leaf])
        # What is the same for every category goes, since the indicators sum to 1.
        return without_constants(written, [self.axes[-1].index]) if self.target.choices else written

    def _averaged(self, shares: Sequence[_Share]) -> tuple[Rows, Collected]:
        averages, names = self.sheet.averages, [variable.leaf for variable in self.averaged]

        def expected(share: _Share) -> Expr:
            if not depends(share.coefficient, names):
                return _plain(share)
            number, rest = share.coefficient.as_coeff_Mul()
            return number * over(Expectation(rest), share.plates)

        def by_moments(share: _Share) -> Expr:
            return _summed(averages.of(share.coefficient, self.averaged), share.plates)

        start, row = _collected(shares, expected), _collected(shares, by_moments)
        rows = self.sheet.rows(self._whole(start), [self.target.leaf], self.averaged)
        rows.add(Reason.INDEPENDENCE, [averages.spelt(self._whole(row))])
        return rows, row

    def _conclude(self, rows: Rows, found: Recognised) -> None:
        """The last rows: the statistics with named coefficients, the square, the named density."""
        spelt = self.sheet.averages.spelt
        definitions = [Definition(d.name, spelt(d.value)) for d in found.definitions]
        rows.knowing(definitions)
        distribution = found.distribution.map(spelt)
        result = Summand.of(Statement(self.target, distribution))
        if found.log_weight is not None:
            named = over(found.log_weight * self.element, self.axes)
            rows.add(Reason.DEFINE, [named], using=definitions[:1])
            rows.add(Reason.RECOGNISE, [result.named], drops=True, using=definitions[1:])
            return
        kernel = without_constants(formula(self.model, result, (), self.target), [self.target.leaf])
        row = _collected(self._split(result, kernel), _plain)
        rows.add(Reason.DEFINE, [self._whole(row)], using=definitions)
        if self._opened(kernel) != kernel:
            rows.add(Reason.COMPLETE_SQUARE, [result.total(kernel)], drops=True)
        rows.add(Reason.RECOGNISE, [result.named], drops=True)

    def _local(self, expr: Expr) -> Expr:
        return expr.xreplace({self.element: self.single})

    def _placed(self, expr: Expr) -> Expr:
        return expr.xreplace({self.single: self.element})

    def _whole(self, row: Collected) -> Expr:
        return over(self._placed(row.terms), self.axes)


def _summed(coefficient: Expr, plates: Sequence[Plate]) -> Expr:
    for plate in reversed(plates):
        coefficient = summed(coefficient, plate.limit)
    return coefficient


def _plain(share: _Share) -> Expr:
    return _summed(share.coefficient, share.plates)


def _collected(shares: Iterable[_Share], value: Callable[[_Share], Expr]) -> Collected:
    """Each statistic with the sum of the `value` of its shares."""
    coefficients: dict[Expr, Expr] = {}
    for share in shares:
        if depends(share.statistic, [plate.index for plate in share.plates]):
            # It differs from term to term, so only the whole sum is a statistic.
            whole = value(replace(share, coefficient=share.coefficient * share.statistic))
            coefficients[whole] = coefficients.get(whole, S.Zero) + 1
        else:
            coefficients[share.statistic] = coefficients.get(share.statistic, S.Zero) + value(share)
    return Collected({s: c for s, c in coefficients.items() if c != 0}, S.Zero)
