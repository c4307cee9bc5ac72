"""Integrating unknowns out with no integral: p(x) = p(x | θ) p(θ) / p(θ | x), whatever θ is.

The predictive, a marginal posterior and the evidence are all this one identity.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Add, Expr, KroneckerDelta, Sum, log

from derivations.families.domains import Support
from derivations.families.family import Spelling
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inverse, MatrixSymbol
from derivations.kernel.trees import head
from derivations.models.bayes.algebra.products import (
    depends,
    put_in,
    split_logs,
    summed,
    without_constants,
)
from derivations.models.bayes.algebra.recognition import recognise
from derivations.models.bayes.algebra.statistics import (
    Collected,
    collect,
    collect_in_turn,
    opened,
    opened_in_turn,
)
from derivations.models.bayes.algebra.tidy import (
    by_cases,
    by_determinant_lemma,
    completed_square,
    shortest_sum,
    simplified,
    with_shifted_gammas,
)
from derivations.models.bayes.bounds import widest
from derivations.models.bayes.derivation import Result, Section, Topic
from derivations.models.bayes.model import Statement, Variable
from derivations.models.bayes.notebook import DATA, Draft, Factor, Notebook, formulas, p
from derivations.models.bayes.parameters import Namer
from derivations.models.bayes.posterior import (
    Problem,
    Solved,
    Stuck,
    at,
    begin,
    centres,
    definitions_of,
    result_of,
    solve,
)
from derivations.models.chains.chain import Chain
from derivations.models.chains.reasons import Reason


def marginal(
    book: Notebook,
    target: Factor,
    posterior: Sequence[Solved],
    topic: Topic,
    hats: Sequence[Definition],
) -> list[Section]:
    """The sections that lead to p(x | D) from `target`, p(x | θ, D). None if the update fails."""
    [statement] = target.statements
    variable = statement.variable
    factors = (target, *(item.factor for item in posterior))
    priors = tuple(item.statement for item in posterior)
    accent = "tilde" if topic is Topic.PREDICTIVE else "bar"
    update = solve(book, Problem(factors, priors, (variable.leaf, DATA), Topic.UPDATE, accent))
    where = widest(statement.distribution.support, [item.result for item in posterior])
    if isinstance(update, Stuck) or where is None:
        return []
    sections, shortest = _with_squares(book, update, variable)
    density = p([variable.leaf], [DATA])

    draft = book.draft(log(density), [variable.leaf], definitions_of(update))
    row = _up_to_constant(book, draft, target, update, shortest)
    like = statement.distribution
    match = recognise(
        collect(row, variable.leaf), variable, where, like, like.size or book.model.dimension
    )
    if match is None:
        return [*sections, _as_formula(book, factors, update, shortest, where, topic)]

    namer = Namer(book, variable, "star" if topic is Topic.PREDICTIVE else variable.name)

    def settle(spelling: Spelling, value: Expr) -> Expr:
        value = shortest_sum(simplified(put_in(value, namer.definitions)))
        return namer.marginal(value, spelling, match.family.parameter(spelling.name).domain)

    distribution = match.distribution(settle)
    draft.knowing(namer.definitions)
    draft.add(Reason.RECOGNISE, distribution.log_pdf(variable.value))
    chains = (draft.chain, *_hats_put_in(book, namer.definitions, hats))
    result = result_of(variable, density, distribution)
    return [*sections, Section(topic, chains, tuple(namer.definitions), result)]


def evidence(
    book: Notebook, factors: Sequence[Factor], posterior: Sequence[Solved]
) -> tuple[Chain, Expr]:
    """The chain to ln p(D), and its last row again with squares taken about the posterior mean."""
    draft = book.draft(log(p([DATA])), (), definitions_of(posterior))
    written = begin(book, draft, factors, [item.factor for item in posterior])
    unknowns = [item.result.variable.leaf for item in posterior]
    _cancel(draft, written, posterior)
    if not (means := centres(posterior)):
        return draft.chain, draft.chain.end
    around = with_shifted_gammas(at(Add(*written), means), unknowns)
    centred = _sums_opened(collect_in_turn(around, unknowns)[1])
    return draft.chain, centred


def _cancel(draft: Draft, groups: Sequence[Expr], solved: Sequence[Solved]) -> Expr:
    """The unknowns' terms collected, so that each is seen to drop out; then the rest."""
    unknowns = [item.result.variable.leaf for item in solved]
    for leaf in (item.result.variable.leaf for item in solved if item.result.support.is_binary):
        groups = [by_cases(group, leaf) for group in groups]
        draft.add(Reason.CASES, groups, about=[leaf])
    found, rest = collect_in_turn(with_shifted_gammas(Add(*groups), unknowns), unknowns)
    rest = _sums_opened(rest)
    if draft.chain.varying:
        rest = without_constants(rest, draft.moving)
    if terms := [collected.terms for collected in found if collected.coefficients]:
        draft.add(Reason.EXPAND, [opened_in_turn(group, unknowns) for group in groups])
        draft.add(Reason.COLLECT, [*terms, rest], about=unknowns)
    if draft.chain.varying and (constant := _seen_to_be_constant(draft.chain, found)):
        draft.add(Reason.SUBSTITUTE, [*constant, rest], about=unknowns)
    draft.add(Reason.ABSORB if draft.chain.varying else Reason.CANCEL, rest, about=unknowns)
    return rest


def _seen_to_be_constant(chain: Chain, found: Sequence[Collected]) -> list[Expr] | None:
    """The terms with the definitions put in, if that plainly frees them of what varies."""

    def plain(coefficient: Expr) -> Expr:
        value = put_in(coefficient, chain.definitions)
        return simplified(value) if depends(value, chain.varying) else value

    terms = [collected.mapped(plain).terms for collected in found]
    return None if any(depends(term, chain.varying) for term in terms) else terms


def _up_to_constant(
    book: Notebook,
    draft: Draft,
    target: Factor,
    update: Sequence[Solved],
    shortest: Sequence[Definition],
) -> Expr:
    """The rows from Bayes' theorem to a function of the variable that a family could have."""
    [statement] = target.statements
    leaf, moving = statement.variable.leaf, draft.moving
    written = begin(book, draft, [target], [item.factor for item in update])
    groups = [without_constants(group, moving) for group in written]
    draft.add(Reason.DROP_CONSTANTS, groups)
    row = _cancel(draft, groups, update)
    row = split_logs(put_in(row, [d for d in shortest if head(d.name) in moving]))
    draft.add(Reason.SUBSTITUTE, row)
    draft.add(Reason.DROP_CONSTANTS, row := without_constants(row, [leaf]))
    row = without_constants(by_determinant_lemma(row, leaf), [leaf])
    draft.add(Reason.DETERMINANT_LEMMA, row)
    if indicator := _indicator(statement):
        row = without_constants(by_cases(row, indicator), [leaf])
        draft.add(Reason.CASES, row, about=[leaf])

    full = put_in(row, shortest)
    square = completed_square(full, statement.variable.value)
    if square != full and full.has(MatrixSymbol):
        draft.add(Reason.COLLECT, collect(row, leaf).terms)
        draft.add(Reason.WOODBURY, without_constants(square, [leaf]))
    else:
        if square != full and (squares := opened(row, leaf)) != row:
            draft.add(Reason.EXPAND, squares)
            draft.add(Reason.COLLECT, collect(row, leaf).terms)
        draft.add(Reason.SIMPLIFY, collect(full, leaf).mapped(simplified).terms)
        if square != full:
            draft.add(Reason.COMPLETE_SQUARE, without_constants(square, [leaf]))
    return draft.chain.end


def _indicator(statement: Statement) -> Expr | None:
    """The quantity, 0 or 1, that the variable enters its density through."""
    if statement.distribution.support.is_binary:
        return statement.variable.value
    [formula] = formulas([log(statement.pdf)])
    return next(iter(formula.atoms(KroneckerDelta)), None)


def _as_formula(
    book: Notebook,
    factors: Sequence[Factor],
    update: Sequence[Solved],
    shortest: Sequence[Definition],
    where: Support,
    topic: Topic,
) -> Section:
    variable = factors[0].statements[0].variable
    density = p([variable.leaf], [DATA])
    draft = book.draft(log(density), (), definitions_of(update))
    written = begin(book, draft, factors, [item.factor for item in update])
    row = _cancel(draft, written, update)
    draft.add(Reason.SUBSTITUTE, row := split_logs(put_in(row, shortest)))
    draft.add(Reason.SIMPLIFY, row := with_shifted_gammas(row))
    return Section(topic, (draft.chain,), (), Result(variable, density, None, row, where))


def _with_squares(
    book: Notebook, update: Sequence[Solved], variable: Variable
) -> tuple[list[Section], list[Definition]]:
    """The update's sections, with a chain for each parameter whose square can be completed."""
    definitions = definitions_of(update)
    sections, shortest = [], []
    for item in update:
        chains = list(item.section.chains)
        for definition in item.section.definitions:
            full = put_in(definition.value, definitions)
            square = completed_square(full, variable.value)
            if square != full:
                draft = book.draft(definition.name, (), definitions)
                draft.add(Reason.SUBSTITUTE, full)
                inverts_sum = any(inverse.args[0].is_Add for inverse in full.atoms(Inverse))
                draft.add(Reason.WOODBURY if inverts_sum else Reason.COMPLETE_SQUARE, square)
                chains.append(draft.chain)
            shortest.append(
                replace(definition, value=square if square != full else definition.value)
            )
        sections.append(replace(item.section, chains=tuple(chains)))
    return sections, shortest


def _hats_put_in(
    book: Notebook, own: Sequence[Definition], hats: Sequence[Definition]
) -> list[Chain]:
    """Each parameter in terms of the data. A hat that is itself built on hats keeps its name."""
    names = [head(hat.name) for hat in hats]
    direct = [hat for hat in hats if not depends(hat.value, names)]
    chains = []
    for definition in own:
        if (value := put_in(definition.value, direct)) != definition.value:
            draft = book.draft(definition.name, (), [*hats, *own])
            draft.add(Reason.SUBSTITUTE, value)
            chains.append(draft.chain)
    return chains


def _sums_opened(row: Expr) -> Expr:
    """Each Σ of several terms as one Σ for each."""
    terms = []
    for term in Add.make_args(row):
        number, rest = term.as_coeff_Mul()
        is_single = isinstance(rest, Sum) and len(rest.limits) == 1
        terms.append(number * summed(rest.function, rest.limits[0]) if is_single else term)
    return Add(*terms)
