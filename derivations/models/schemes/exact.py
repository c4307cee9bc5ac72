"""What follows from an exact posterior: the evidence and, for one linear observation, the gain."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, Expr, Mul, log

from derivations.families.domains import Domain, Kind
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Identity, Inverse, shape
from derivations.kernel.trees import substitute
from derivations.models.bayes.algebra.products import (
    parted,
    put_in,
    times,
    transposed,
    without_constants,
)
from derivations.models.bayes.algebra.statistics import collect, multiplied_out
from derivations.models.bayes.derivation import Section, Topic
from derivations.models.bayes.model import Statement
from derivations.models.bayes.notebook import p
from derivations.models.chains import Reason
from derivations.models.schemes.averages import single
from derivations.models.schemes.scheme import Update
from derivations.models.schemes.summands import Summand, formula, repeated, spelt_out, without_zeros
from derivations.models.schemes.worksheet import Worksheet


def evidence(sheet: Worksheet, updates: Sequence[Update]) -> Section | None:
    """ln p(D) = ln p(D, θ) − ln p(θ | D), which holds at any θ. None if a θ is discrete."""
    if any(variable.domain.discrete for variable in sheet.unknowns):
        return None
    model = sheet.model
    factors = [Statement(u.variable, u.distribution) for u in updates if u.distribution]
    posterior = p([variable.leaf for variable in sheet.unknowns[::-1]], sheet.data)
    signed = [(1, s) for s in sheet.statements] + [(-1, s) for s in factors]
    summands = [(sign, part) for sign, s in signed for part in spelt_out(model, s, None, ())]
    written = [formula(model, summand, ()) for _, summand in summands]
    definitions = [definition for update in updates for definition in update.definitions]

    rows = sheet.rows(log(p(sheet.data)))
    rows.knowing(definitions)
    rows.add(Reason.BAYES, [log(sheet.joint), -log(posterior)])
    given = {sheet.joint: sheet.factorised, posterior: Mul(*map(repeated, factors))}
    rows.add(Reason.MODEL, [sign * Summand.of(s).named for sign, s in signed], given=given)
    pairs = list(zip(summands, written, strict=True))
    rows.add(Reason.DENSITIES, [sign * summand.total(body) for (sign, summand), body in pairs])
    rests = []
    for (sign, summand), body in pairs:
        for factor in factors:
            body = _rid_of(body, summand, factor)
        rests.append(sign * summand.total(body))
    about = [variable.leaf for variable in sheet.unknowns]
    rows.add(Reason.CANCEL, [Add(*rests)], using=definitions, about=about)
    return Section(Topic.EVIDENCE, (rows.chain,))


def _rid_of(body: Expr, summand: Summand, factor: Statement) -> Expr:
    """The terms that are free of an unknown. One on a whole line is put at its mean instead."""
    variable, mean = factor.variable, factor.distribution.mean
    for place in summand.elements(variable.leaf):
        if variable.domain.kind is Kind.SEQUENCE:
            return body - without_constants(body, [variable.leaf])
        if variable.domain in (Domain.REAL, Domain.VECTOR) and mean is not None:
            indices = dict(zip(variable.indices, place.args[1:], strict=False))
            return without_zeros(body.xreplace({place: substitute(mean, indices)}))
        return collect(body.xreplace({place: single(variable)}), single(variable)).rest
    return body


def gain(sheet: Worksheet, update: Update) -> Section | None:
    """The update as a correction of the prior, if one vector is seen through a linear map."""
    if len(sheet.statements) != 2 or update.distribution is None:
        return None
    seen, prior = sheet.statements
    state, posterior = update.variable, update.distribution
    mean, spread = prior.distribution.mean, prior.distribution.variance
    predicted, noise = seen.distribution.mean, seen.distribution.variance
    are_vectors = all(s.variable.domain is Domain.VECTOR for s in (seen, prior))
    if (
        seen.variable.indexed
        or not are_vectors
        or predicted is None
        or None in (mean, spread, noise)
    ):
        return None
    terms = [parted(term) for term in multiplied_out(predicted, state.leaf)]
    unit = Identity(state.shape[0])
    slope = Add(*(times(c, *word[:-1], unit) for c, word in terms if word[-1] == state.leaf))
    back = Add(*map(transposed, Add.make_args(slope)))

    def named(letter: str, value: Expr, domain: Domain) -> Definition:
        leaf = sheet.letters.new([letter], "", domain, *shape(value))
        return Definition(leaf, value)

    innovation = named("S", times(slope, spread, back) + noise, Domain.POSITIVE_DEFINITE)
    weight = named("K", times(spread, back, Inverse(innovation.name)), Domain.MATRIX)
    own, everything = (innovation, weight), (*update.definitions, innovation, weight)
    residual = seen.variable.value - without_zeros(predicted.xreplace({state.leaf: mean}))
    chains = []
    for start, end in (
        (posterior.variance, spread - times(weight.name, slope, spread)),
        (posterior.mean, mean + times(weight.name, residual)),
    ):
        rows = sheet.rows(start)
        rows.knowing(everything)
        rows.add(Reason.SUBSTITUTE, [put_in(start, update.definitions)], using=everything)
        rows.add(Reason.WOODBURY, [put_in(end, own)])
        rows.add(Reason.DEFINE, [end], using=own)
        chains.append(rows.chain)
    return Section(Topic.GAIN, tuple(chains), own)
