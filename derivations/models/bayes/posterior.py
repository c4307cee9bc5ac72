"""The posterior of one unknown: Bayes' theorem, the log joint collected, the family read off.

Several unknowns are taken in turn. Once p(μ | λ, D) is known, dividing the joint by it leaves
p(λ | D), and μ must cancel.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sympy import Add, Basic, Expr, S, log

from derivations.families import Distribution
from derivations.families.domains import Domain, Support
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inner
from derivations.kernel.trees import head, substitute
from derivations.models.bayes.algebra.products import depends, without_constants
from derivations.models.bayes.algebra.recognition import recognise
from derivations.models.bayes.algebra.statistics import (
    Collected,
    collect,
    collect_in_turn,
    opened,
    opened_in_turn,
)
from derivations.models.bayes.algebra.tidy import by_cases, with_shifted_gammas
from derivations.models.bayes.bounds import narrowed
from derivations.models.bayes.derivation import Result, Section, Topic
from derivations.models.bayes.model import Statement, Variable
from derivations.models.bayes.notebook import Draft, Factor, Notebook, formulas, p
from derivations.models.bayes.parameters import Namer
from derivations.models.chains.reasons import Reason


@dataclass(frozen=True)
class Problem:
    """A joint density as a product of factors, and what the posterior is conditioned on."""

    factors: tuple[Factor, ...]
    # The priors of the unknowns, in the order in which they are integrated out.
    priors: tuple[Statement, ...]
    seen: tuple[Basic, ...]
    topic: Topic
    accent: str


@dataclass(frozen=True)
class Solved:
    """A factor of the posterior, with the section that derives it."""

    section: Section
    result: Result
    statement: Statement
    # Those of its definitions that have another form, written around the earlier means.
    centred: tuple[Definition, ...] = ()

    @property
    def factor(self) -> Factor:
        return Factor(self.result.density, (self.statement,))


@dataclass(frozen=True)
class Stuck:
    """No family has these terms in `prior`'s variable, once `earlier` are integrated out."""

    prior: Statement
    earlier: tuple[Solved, ...]
    row: Collected
    # The statement whose support moves with the variable, if that is what is in the way.
    bounded: Statement | None = None


def solve(book: Notebook, problem: Problem) -> list[Solved] | Stuck:
    solved: list[Solved] = []
    for prior in problem.priors:
        found = _factor(book, problem, prior, solved)
        if isinstance(found, Stuck):
            return found
        solved.append(found)
    return solved


def _factor(
    book: Notebook, problem: Problem, prior: Statement, earlier: Sequence[Solved]
) -> Solved | Stuck:
    variable = prior.variable
    gone = [item.result.variable.leaf for item in earlier]
    later = [other.variable.leaf for other in problem.priors[len(earlier) + 1 :]]
    density = p([variable.leaf], [*later, *problem.seen])

    draft = book.draft(log(density), [variable.leaf], definitions_of(earlier))
    written = begin(book, draft, problem.factors, [item.factor for item in earlier])
    row = _collected(draft, written, prior, gone)
    raw = row
    if any(depends(coefficient, gone) for coefficient in row.coefficients.values()):
        row = _cancelled(draft, row, gone)

    statements = [s for factor in problem.factors for s in factor.statements]
    where = narrowed(book, prior, statements)
    moving = [s for s in statements if _bounds_depend(s.distribution.support, [variable.leaf])]
    if moving and (isinstance(where, Statement) or _bounds_depend(where, [*gone, *later])):
        return Stuck(prior, tuple(earlier), row, moving[0])
    assert isinstance(where, Support)
    size = prior.distribution.size or book.model.dimension
    match = recognise(row, variable, where, prior.distribution, size)
    if match is None:
        return Stuck(prior, tuple(earlier), row)

    twin = Namer(book.copy(), variable, problem.accent, later)
    namer = Namer(book, variable, problem.accent, later)
    distribution = namer.updated(match, prior.distribution)
    required = [fact for fact in distribution.requirements if fact is not S.true]
    # Bounds that came from the data are in order only if the model could have made that data.
    draft.knowing(namer.definitions, required if moving else ())
    conclude(draft, distribution, variable)
    book.hypotheses += required + [
        value < 1
        for name, value in distribution.arguments.items()
        if distribution.family.parameter(name).domain is Domain.UNIT and value.is_Symbol
    ]

    if problem.topic is Topic.POSTERIOR and (means := centres(earlier, [variable.leaf, *later])):
        around = _free_of(raw.mapped(lambda value: at(value, means)), gone)
        if again := recognise(around, variable, where, prior.distribution, size):
            twin.updated(again, prior.distribution)
    is_alike = [d.name for d in twin.definitions] == [d.name for d in namer.definitions]
    centred = [d for d in twin.definitions if is_alike and d not in namer.definitions]

    result = result_of(variable, density, distribution)
    section = Section(problem.topic, (draft.chain,), tuple(namer.definitions), result)
    return Solved(section, result, Statement(variable, distribution), tuple(centred))


def begin(
    book: Notebook, draft: Draft, above: Sequence[Factor], below: Sequence[Factor]
) -> list[Expr]:
    """The first rows of every chain: a ratio of abstract densities, then named, then in full."""
    signed = [(1, factor) for factor in above] + [(-1, factor) for factor in below]
    draft.add(Reason.BAYES, [sign * log(factor.density) for sign, factor in signed])
    named = [sign * term for sign, factor in signed for term in book.logs(factor)]
    given = {factor.density: book.value(factor) for _, factor in signed}
    draft.add(Reason.MODEL, named, given=given)
    written = formulas(named)
    draft.add(Reason.DENSITIES, written)
    return written


def conclude(draft: Draft, distribution: Distribution, variable: Variable) -> None:
    """The last rows: the statistics with named coefficients, the square, the named density."""
    [formula] = formulas([distribution.log_pdf(variable.value)])
    kernel = without_constants(formula, [variable.leaf])
    if not distribution.family.from_coefficient:
        draft.add(Reason.DEFINE, collect(kernel, variable.leaf).terms)
    if opened(kernel, variable.leaf) != kernel:
        draft.add(Reason.COMPLETE_SQUARE, kernel)
    draft.add(Reason.RECOGNISE, distribution.log_pdf(variable.value))


def _collected(
    draft: Draft, written: Sequence[Expr], prior: Statement, gone: Sequence[Basic]
) -> Collected:
    leaf = prior.variable.leaf
    groups = [without_constants(group, [leaf]) for group in written]
    draft.add(Reason.DROP_CONSTANTS, groups)
    draft.add(Reason.EXPAND, [opened(group, leaf) for group in groups])
    total = Add(*groups)
    if (shifted := with_shifted_gammas(total, [leaf])) != total:
        draft.add(Reason.SIMPLIFY, total := shifted)
    row = collect(total, leaf)
    draft.add(Reason.COLLECT, row.terms)
    if prior.distribution.support.is_binary:
        row = collect(by_cases(row.terms, leaf), leaf)
        draft.add(Reason.CASES, row.terms, about=[leaf])
    return row


def _cancelled(draft: Draft, row: Collected, gone: Sequence[Basic]) -> Collected:
    def by_powers(coefficient: Expr) -> Expr:
        found, rest = collect_in_turn(coefficient, gone)
        if coefficient.is_commutative:
            return Add(*(collected.terms for collected in found), rest)
        pairs = [pair for collected in found for pair in collected.coefficients.items()]
        return Add(*(term * s for s, c in pairs for term in Add.make_args(c)), rest)

    def rewritten(change: Callable[[Expr], Expr]) -> Expr:
        return Add(*(row.term(statistic, change) for statistic in row.coefficients))

    draft.add(Reason.EXPAND, rewritten(lambda coefficient: opened_in_turn(coefficient, gone)))
    is_scalar = all(coefficient.is_commutative for coefficient in row.coefficients.values())
    draft.add(Reason.COLLECT if is_scalar else Reason.EXPAND, rewritten(by_powers), about=gone)
    row = _free_of(row, gone)
    draft.add(Reason.CANCEL, row.terms, about=gone)
    return row


def _free_of(row: Collected, gone: Sequence[Basic]) -> Collected:
    return row.mapped(lambda coefficient: collect_in_turn(coefficient, gone)[1])


def _bounds_depend(where: Support, names: Sequence[Basic]) -> bool:
    return depends(where.lower, names) or depends(where.upper, names)


def result_of(variable: Variable, density: Expr, distribution: Distribution) -> Result:
    formula = distribution.log_density(variable.value)
    return Result(variable, density, distribution, formula, distribution.support)


def definitions_of(solved: Sequence[Solved]) -> list[Definition]:
    return [definition for item in solved for definition in item.section.definitions]


def centres(solved: Sequence[Solved], unknowns: Sequence[Basic] = ()) -> dict[Basic, Expr]:
    """The posterior means of the variables that range over a whole line or space."""
    means: dict[Basic, Expr] = {}
    for item in reversed(solved):
        distribution = item.statement.distribution
        others = [*unknowns, *(other.result.variable.leaf for other in solved)]
        if (
            distribution.family.domain in (Domain.REAL, Domain.VECTOR)
            and distribution.mean is not None
        ):
            mean = at(distribution.mean, means)
            if not depends(mean, others):
                means[head(item.result.variable.value)] = mean
    return means


def at(expr: Expr, values: Mapping[Basic, Expr]) -> Expr:
    return substitute(expr, values).xreplace({Inner(0): S.Zero})
