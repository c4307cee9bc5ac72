"""Numbers that reach a gamma function, kept from being multiplied out.

ln Γ(5000) would become the logarithm of a number with 16,000 digits. So the model is derived with
a symbol that prints as `5000`, which proves each step for every number in that place.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Dummy, Expr, Integer, gamma, log, loggamma

from derivations.families import Distribution
from derivations.kernel.claim import Definition
from derivations.kernel.nodes import LogMultiGamma
from derivations.models.bayes.derivation import Derivation, Result, Section
from derivations.models.bayes.model import Model, Statement

# Up to Γ(5) = 24, a reader sees where the number came from.
_LARGEST_PLAIN = 4


class _Numeral(Dummy):
    __slots__ = ()


def with_numerals(model: Model) -> Model:
    made: dict[Expr, Expr] = {}

    def disguised(value: Expr) -> Expr:
        number, rest = value.as_coeff_Add()
        is_ambiguous = model.names_pi and value.is_Rational and value.q == 2  # Γ(1/2) is √π
        if not (is_ambiguous or (number > _LARGEST_PLAIN and rest.is_nonnegative)):
            return value
        # SymPy would rewrite ln Γ of half a whole number by the duplication formula.
        numeral = _Numeral(str(number.p), positive=True, integer=number.is_Integer or None)
        return made.setdefault(number, numeral) / number.q + rest

    def statement(old: Statement) -> Statement:
        names = _reaching_gamma(old)
        arguments = old.distribution.arguments.items()
        new = {name: disguised(value) if name in names else value for name, value in arguments}
        return replace(old, distribution=replace(old.distribution, arguments=new))

    priors, observed = (tuple(map(statement, own)) for own in (model.priors, model.observed))
    required = [
        fact
        for new, old in zip((*priors, *observed), model.statements, strict=True)
        for fact in new.distribution.requirements
        if new != old and fact.has(_Numeral)
    ]
    conditions = (*model.conditions, *required)
    return replace(model, priors=priors, observed=observed, conditions=conditions)


def _reaching_gamma(statement: Statement) -> list[str]:
    generic = statement.distribution.family.generic(statement.distribution.size, prefix="?")
    gammas = generic.log_density(statement.variable.value).atoms(gamma, loggamma, LogMultiGamma)
    return [name for name, value in generic.arguments.items() if any(g.has(value) for g in gammas)]


def with_numbers(derivation: Derivation, model: Model) -> Derivation:
    """The derivation of `model`, with true numbers in everything but the rows of its chains."""
    if derivation.model == model:
        return derivation

    def defined(definitions: tuple[Definition, ...]) -> tuple[Definition, ...]:
        return tuple(replace(old, value=_plain(old.value)) for old in definitions)

    def section(old: Section) -> Section:
        result = old.result and _result(old.result)
        return replace(old, definitions=defined(old.definitions), result=result)

    printed, centred = derivation.log_evidence, derivation.centred_log_evidence
    return replace(
        derivation,
        model=model,
        sections=tuple(map(section, derivation.sections)),
        givens=tuple((density, _plain(value)) for density, value in derivation.givens),
        log_evidence=None if printed is None else _plain(printed),
        centred=defined(derivation.centred),
        centred_log_evidence=None if centred is None else _plain(centred),
    )


def _result(old: Result) -> Result:
    where = old.support
    distribution: Distribution | None = old.distribution and old.distribution.map(_plain)
    total = None if where.total is None else _plain(where.total)
    support = replace(where, lower=_plain(where.lower), upper=_plain(where.upper), total=total)
    formula = _plain(old.log_density)
    return replace(old, distribution=distribution, log_density=formula, support=support)


def _plain(expr: Expr) -> Expr:
    if isinstance(expr, _Numeral):
        return Integer(int(expr.name))
    if not expr.has(_Numeral):
        return expr
    parts = map(_plain, expr.args)
    is_inert = isinstance(expr, gamma | loggamma) or (isinstance(expr, log) and expr.has(gamma))
    return expr.func(*parts, evaluate=False) if is_inert else expr.func(*parts)
