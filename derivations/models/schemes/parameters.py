"""From collected coefficients to a distribution whose parameters have names."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr, Mul, Pow, S

from derivations.families import Distribution, Family
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.families.family import Parameter, Spelling
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inverse
from derivations.kernel.trees import head, leaves, substitute
from derivations.models.bayes.algebra.products import (
    depends,
    put_in,
    split_logs,
    with_common_factors,
)
from derivations.models.bayes.algebra.recognition import recognise
from derivations.models.bayes.algebra.statistics import Collected
from derivations.models.bayes.model import Statement
from derivations.models.schemes.averages import single
from derivations.models.schemes.naming import Naming, usual_letters
from derivations.models.schemes.summands import axes, with_components
from derivations.models.schemes.worksheet import Worksheet


@dataclass(frozen=True)
class Recognised:
    distribution: Distribution
    definitions: tuple[Definition, ...]
    log_weight: Expr | None = None


def recognised(sheet: Worksheet, prior: Statement, row: Collected) -> Recognised | None:
    """The family with the statistics of `row`, in which `single` stands for one element."""
    variable, family = prior.variable, prior.distribution.family
    if family.from_coefficient:
        return _from_weights(sheet, prior, row)
    own, one = axes(sheet.model, variable), single(variable)
    local = replace(variable, leaf=one, value=one)
    if variable.domain.kind is Kind.SEQUENCE:
        local = replace(variable, value=variable.leaf[COMPONENT])
        swaps = {one: local.value, own[-1].index: COMPONENT}
        pairs = row.coefficients.items()
        row = Collected({s.xreplace(swaps): substitute(c, swaps) for s, c in pairs}, S.Zero)
    row = row.mapped(with_common_factors)
    size = variable.shape[0] if variable.shape else None
    match = recognise(row, local, prior.distribution.support, _natural(family, size), size)
    if match is None:
        return None
    spellings = [spelling for spelling, _, _ in match.solved]
    naming = Naming(sheet, prior, usual_letters(sheet, prior, match.family, spellings))
    known = {other.leaf for other in (*sheet.model.constants, *sheet.model.covariates)}

    def settle(spelling: Spelling, value: Expr) -> Expr:
        if value.is_number or head(value) in known:
            return value
        value = _cancelled(_without_halves(value), naming.definitions)
        domain = match.family.parameter(spelling.name).domain
        if domain.kind is not Kind.SEQUENCE:
            return naming.define(spelling.name, value, domain)
        last = own[-1].index
        name = naming.define(spelling.name, substitute(value, {COMPONENT: last}), Domain.POSITIVE)
        return name.xreplace({last: COMPONENT})

    return Recognised(match.distribution(settle), tuple(naming.definitions))


def _without_halves(value: Expr) -> Expr:
    """τ(β + N), not −2τ(−β/2 − N/2)."""
    number, rest = value.as_coeff_Mul()
    sums = [factor for factor in Mul.make_args(rest) if factor.is_Add]
    if number == 1 or len(sums) != 1 or not sums[0].is_commutative:
        return value
    return Mul(*(number * f if f == sums[0] else f for f in Mul.make_args(rest)))


def _cancelled(value: Expr, definitions: list[Definition]) -> Expr:
    """A mean is written without its precision's name, if a factor such as an unknown then goes."""
    unfolded = put_in(value, definitions)
    used = [known for known in definitions if depends(value, [head(known.name)])]
    before = leaves(value).union(*(leaves(known.value) for known in used))
    return unfolded if leaves(unfolded) < before - {head(d.name) for d in used} else value


def _from_weights(sheet: Worksheet, prior: Statement, row: Collected) -> Recognised | None:
    """Over finitely many values, any coefficient of the indicators is a distribution."""
    variable, family = prior.variable, prior.distribution.family
    if set(row.coefficients) != {single(variable)} or not family.from_coefficient:
        return None
    size, [parameter] = prior.distribution.size, family.parameters
    naming = Naming(sheet, prior, {"weight": "eta", parameter.name: "r"})
    weight = naming.define("weight", row.coefficients[single(variable)], Domain.REAL)
    if variable.choices:
        last = {axes(sheet.model, variable)[-1].index: COMPONENT}
        value = family.from_coefficient(weight.xreplace(last), size)
        value = with_components(sheet.model, variable, value)
        chance = naming.define(parameter.name, value, Domain.POSITIVE).xreplace(last)
    else:
        chance = naming.define(parameter.name, family.from_coefficient(weight, size), Domain.UNIT)
    distribution = family(size=size, **{parameter.name: chance})
    return Recognised(distribution, tuple(naming.definitions), weight)


def _natural(family: Family, size: Expr | None) -> Distribution:
    """The family in the spellings that need no reciprocal, such as a precision."""
    generic = family.generic(size, prefix="?")
    value = family.domain.leaf("?", size)
    value = value[COMPONENT] if family.domain.kind is Kind.SEQUENCE else value

    def natural(parameter: Parameter) -> str:
        symbol = generic.arguments[parameter.name]
        others = {n: v for n, v in generic.arguments.items() if n != parameter.name}
        for spelling in parameter.spellings:
            trial = Distribution(family, {**others, spelling.name: symbol}, size)
            density = split_logs(trial.log_density(value))
            powers = (p for p in density.atoms(Pow) if p.base == symbol and p.exp.is_negative)
            if not any(powers) and not density.has(Inverse(symbol)):
                return spelling.name
        return parameter.name

    arguments = {natural(p): generic.arguments[p.name] for p in family.parameters}
    return Distribution(family, arguments, generic.size)
