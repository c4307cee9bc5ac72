"""From a model to its derivation. Nothing here knows a family or a model by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations

from sympy import Basic, Expr

from derivations.errors import InputError
from derivations.families.domains import Domain, Kind, support
from derivations.kernel.claim import Definition
from derivations.kernel.facts import Every
from derivations.kernel.matrices import shape
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.algebra.statistics import collect_in_turn
from derivations.models.bayes.derivation import Derivation, Section, Topic
from derivations.models.bayes.marginal import evidence, marginal
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.names import Letters
from derivations.models.bayes.notebook import DATA, Factor, Notebook, p
from derivations.models.bayes.numerals import with_numbers, with_numerals
from derivations.models.bayes.obstacles import obstacle
from derivations.models.bayes.posterior import Problem, Solved, Stuck, definitions_of, solve
from derivations.models.chains.chain import Chain
from derivations.models.chains.reasons import Reason

# Orders of integration that are tried before a model is called not conjugate.
MAX_ORDERS = 6


def derive(model: Model, letters: Mapping[str, str] | None = None) -> Derivation:
    """The posterior, marginals, predictive and evidence; or what is in the way, and the full
    conditionals. The kernel decides each step when it is first asked for its outcome."""
    if not isinstance(model, Model):
        raise InputError(f"derive takes a Model, from load_model or parse_model, not {model!r}")
    if not takes_in_turn(model):
        raise InputError(f"{model.name} has latent variables or several plates; choose a method")
    return with_numbers(_derived(with_numerals(model), letters or {}), model)


def takes_in_turn(model: Model) -> bool:
    """Whether the unknowns can be integrated out one by one: none has an index, or is picked."""
    return model.is_flat or (
        not any(prior.variable.indexed for prior in model.priors)
        and all(v.indices in ((), (model.index,)) and not v.choices for v in model.variables)
    )


def _derived(model: Model, letters: Mapping[str, str]) -> Derivation:
    unknowns = [statement.variable.leaf for statement in model.priors[::-1]]
    factors = (Factor(p([DATA], unknowns), model.observed), Factor(p(unknowns), model.priors[::-1]))
    blank = Notebook(model, list(_hypotheses(model)), Letters(model, letters))
    failures = []
    for order in islice(permutations(model.priors[::-1]), MAX_ORDERS):
        book = blank.copy()
        posterior = solve(book, Problem(factors, order, (DATA,), Topic.POSTERIOR, "hat"))
        if not isinstance(posterior, Stuck):
            return _conjugate(book, factors, posterior)
        failures.append(posterior)
    return _conditionals(blank, factors, failures[0])


def _conjugate(book: Notebook, factors: Sequence[Factor], posterior: list[Solved]) -> Derivation:
    hats = definitions_of(posterior)
    sections = [item.section for item in posterior]
    for at, item in enumerate(posterior):
        later = posterior[at + 1 :]
        if depends(item.statement.pdf, [other.result.variable.leaf for other in later]):
            sections += marginal(book, item.factor, later, Topic.MARGINAL, hats)

    new, targets = _one_more(book, [item.result.variable.leaf for item in posterior])
    predicted = []
    for target in targets:
        if found := marginal(book, target, posterior, Topic.PREDICTIVE, hats):
            sections += found
            predicted.append(target)

    chain, centred_evidence = evidence(book, factors, posterior)
    sections.append(Section(Topic.EVIDENCE, (chain,)))
    centred = {d.name: d for item in posterior for d in (*item.section.definitions, *item.centred)}
    pairs = [(hat.name, centred[hat.name].value) for hat in hats if centred[hat.name] != hat]
    pairs += [(chain.end, centred_evidence)] if centred_evidence != chain.end else []
    if pairs:
        sections.append(
            Section(Topic.CENTRED, tuple(_centring(book, hats, *pair) for pair in pairs))
        )
    return Derivation(
        book.model,
        tuple(sections),
        tuple((factor.density, book.value(factor)) for factor in (*factors, *predicted)),
        new=new,
        extremes=tuple(book.extremes),
        log_evidence=chain.end,
        centred=tuple(centred.values()),
        centred_log_evidence=centred_evidence,
        names=book.names,
    )


def _centring(book: Notebook, hats: Sequence[Definition], start: Expr, centred: Expr) -> Chain:
    """From the form that a page shows to the one with squares about the posterior mean."""
    draft = book.draft(start, (), hats)
    vectors = [hat.name for hat in hats if shape(hat.name)[0] != 1 and shape(hat.name)[1] == 1]
    # The kernel sees a matrix meet its inverse only where sums of outer products stand whole.
    if means := [name for name in vectors if centred.is_commutative and centred.has(name)]:
        found, rest = collect_in_turn(centred, means)
        draft.add(Reason.SUBSTITUTE, [*(collected.terms for collected in found), rest])
    draft.add(Reason.COMPLETE_SQUARE if draft.chain.steps else Reason.CENTRE, centred)
    return draft.chain


def _conditionals(book: Notebook, factors: tuple[Factor, ...], stuck: Stuck) -> Derivation:
    priors = book.model.priors
    sections = []
    for prior in priors if len(priors) > 1 else ():
        seen = (*(other.variable.leaf for other in priors if other is not prior), DATA)
        found = solve(book, Problem(factors, (prior,), seen, Topic.CONDITIONAL, "hat"))
        if not isinstance(found, Stuck):
            sections.append(found[0].section)
    return Derivation(
        book.model,
        tuple(sections),
        tuple((factor.density, book.value(factor)) for factor in factors),
        extremes=tuple(book.extremes),
        names=book.names,
        obstacle=obstacle(book, factors, stuck),
    )


def _one_more(book: Notebook, unknowns: list[Basic]) -> tuple[tuple[Variable, ...], list[Factor]]:
    """x_* and its covariates, and p(x_* | θ, D) for each observed name that can be predicted."""
    model = book.model
    if not model.is_flat:
        return (), []
    new = {
        old.value: replace(old, leaf=fresh.leaf, value=fresh.value, plates=())
        for old in model.variables
        if old.indexed and (fresh := book.new([old.name], "star", old.domain))
    }
    values = {old: variable.value for old, variable in new.items()}
    statements = [
        Statement(new[s.variable.value], s.distribution.map(lambda value: value.xreplace(values)))
        for s in model.observed
    ]
    book.hypotheses += [fact for s in statements for fact in _facts(s, unknowns)]
    book.hypotheses += [
        fact.args[1].xreplace(values) for fact in _on_constants(model) if isinstance(fact, Every)
    ]
    # A new value that is drawn given another would first have to learn from that other.
    informative = [s.variable.leaf for s in statements if depends(s.pdf, unknowns)]
    return tuple(new.values()), [
        Factor(p([s.variable.leaf], [*unknowns, DATA]), (s,))
        for s in statements
        if s.variable.leaf in informative
        and not depends(s.pdf, set(informative) - {s.variable.leaf})
    ]


def _hypotheses(model: Model) -> Iterator[Basic]:
    unknowns = [statement.variable.leaf for statement in model.priors]
    yield from _on_constants(model)
    for statement in model.priors:
        yield from _facts(statement, set(unknowns) - {statement.variable.leaf})
    for statement in model.observed:
        yield from (Every((model.index,), fact) for fact in _facts(statement, unknowns))


def _on_constants(model: Model) -> Iterator[Basic]:
    yield from model.conditions
    for variable in (*model.constants, *model.covariates):
        if variable.domain is Domain.UNIT:
            [fact] = support(Domain.UNIT).facts(variable.value)
            yield Every((model.index,), fact) if variable.indexed else fact


def _facts(statement: Statement, unknowns: Iterable[Basic]) -> list[Basic]:
    """The fixed bounds of a scalar. No row needs a sequence's total, or a bound that moves."""
    if statement.variable.domain.kind is not Kind.SCALAR:
        return []
    facts = statement.distribution.support.facts(statement.variable.value)
    return [fact for fact in facts if not depends(fact, unknowns)]
