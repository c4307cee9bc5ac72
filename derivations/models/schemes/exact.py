"""What follows from an exact posterior: the evidence and, for one linear observation, the gain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sympy import Add, Expr, Mul, S, log

from derivations.families.domains import Domain, Kind
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Identity, Inverse, shape
from derivations.kernel.trees import substitute
from derivations.models.bayes.algebra.products import (
    depends,
    parted,
    put_in,
    times,
    transposed,
    without_constants,
)
from derivations.models.bayes.algebra.statistics import collect, multiplied_out
from derivations.models.bayes.derivation import Section, Topic
from derivations.models.bayes.model import Statement, Variable
from derivations.models.bayes.notebook import p
from derivations.models.chains import Reason
from derivations.models.schemes.averages import single
from derivations.models.schemes.scheme import Update
from derivations.models.schemes.summands import Summand, formula, repeated, spelt_out, without_zeros
from derivations.models.schemes.worksheet import Rows, Worksheet


def further(sheet: Worksheet, updates: Sequence[Update]) -> tuple[tuple[Section, ...], Expr | None]:
    """The sections after the posterior, and ln p(D) in the names that the updates define."""
    if any(variable.domain.discrete for variable in sheet.unknowns):
        return (), None
    rows, centred = _evidence(sheet, updates)
    gain, marginal = _gain(sheet, updates[0]) or (None, None)
    evidence = rows.chain
    # These are other forms of what we have, so each is shown only if the kernel can follow it.
    if gain is None or not all(chain.proved for chain in gain.chains):
        return (Section(Topic.EVIDENCE, (evidence,)),), centred
    rows.knowing(gain.definitions)
    rows.add(Reason.WOODBURY, [log(marginal)], using=rows.chain.definitions)
    evidence = rows.chain if rows.chain.steps[-1].proved else evidence
    return (gain, Section(Topic.EVIDENCE, (evidence,))), centred


def _evidence(sheet: Worksheet, updates: Sequence[Update]) -> tuple[Rows, Expr]:
    """ln p(D) = ln p(D, θ) − ln p(θ | D), and its value at the means, which loses no digits.

    The last row shows that θ cancels, so any θ gives the same value.
    """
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

    def rests(at_means: bool) -> Iterator[Expr]:
        for (sign, summand), body in pairs:
            for factor in factors:
                body = _rid_of(body, summand, factor, at_means)
            yield sign * summand.total(body)

    # Under a sum, the kernel sees the coefficients vanish, but not the squares around a mean.
    has_sums = any(statement.variable.indexed for statement in sheet.statements)
    if has_sums:
        moving = (sign * s.total(_moving(body, s, sheet.unknowns)) for (sign, s), body in pairs)
        rows.add(Reason.EXPAND, [*moving, Add(*rests(False))])
    about = [variable.leaf for variable in sheet.unknowns]
    rows.add(Reason.CANCEL, [Add(*rests(not has_sums))], using=definitions, about=about)
    return rows, Add(*rests(True))


def _moving(body: Expr, summand: Summand, unknowns: Sequence[Variable]) -> Expr:
    """The terms that hold an unknown, with its squares multiplied out."""
    for variable in unknowns:
        if variable.domain.kind is Kind.SEQUENCE and depends(body, [variable.leaf]):
            return without_constants(body, [variable.leaf])
        for place in summand.elements(variable.leaf):
            one = single(variable)
            return collect(body.xreplace({place: one}), one).terms.xreplace({one: place})
    return S.Zero


def _rid_of(body: Expr, summand: Summand, factor: Statement, at_mean: bool) -> Expr:
    """The terms that are free of an unknown, or the value at its mean if it is on a whole line."""
    variable, mean = factor.variable, factor.distribution.mean
    if not (places := summand.elements(variable.leaf)):
        return body
    if variable.domain.kind is Kind.SEQUENCE:
        return body - without_constants(body, [variable.leaf])
    if variable.domain in (Domain.REAL, Domain.VECTOR) and mean is not None:
        indices = dict(zip(variable.indices, places[0].args[1:], strict=False))
        value = substitute(mean, indices) if at_mean else S.Zero
        return put_in(without_zeros(body.xreplace({places[0]: value})), ())
    return collect(body.xreplace({places[0]: single(variable)}), single(variable)).rest


def _gain(sheet: Worksheet, update: Update) -> tuple[Section, Expr] | None:
    """The update as a correction of the prior, and the marginal density of the observation.

    None unless one vector is seen once, through a linear map.
    """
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
    expected = without_zeros(predicted.xreplace({state.leaf: mean}))
    residual, family = seen.variable.value - expected, seen.distribution.family
    names = (parameter.name for parameter in family.parameters)
    marginal = family(**dict(zip(names, (expected, innovation.name), strict=True)))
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
    return Section(Topic.GAIN, tuple(chains), own), marginal.pdf(seen.variable.value)
