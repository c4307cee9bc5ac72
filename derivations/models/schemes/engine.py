"""From a model and a method to its scheme. Nothing here knows a family or a model by name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from derivations.errors import InputError
from derivations.models.bayes.model import Model, Statement, Variable
from derivations.models.bayes.names import require_wishes_met
from derivations.models.schemes.averages import NoMoment
from derivations.models.schemes.conditional import update
from derivations.models.schemes.exact import further
from derivations.models.schemes.objective import expected_log
from derivations.models.schemes.obstacles import require_separable
from derivations.models.schemes.roles import named_latent, tie, usual_latent
from derivations.models.schemes.scheme import Method, Scheme, Term, Update
from derivations.models.schemes.worksheet import Worksheet
from derivations.printing import pretty


def derive_scheme(
    model: Model,
    method: Method | str,
    latent: Sequence[str] | None = None,
    letters: Mapping[str, str] | None = None,
) -> Scheme:
    """The updates of `method`. The kernel decides each step when it is first asked about it.

    `latent` names the unknowns that EM averages over, and `letters` renames updated parameters.
    """
    if method not in tuple(Method):
        raise InputError(f"no method `{method}`; the methods are {', '.join(Method)}")
    if latent is not None and method != Method.EM:
        raise InputError("only the method em has latent variables to choose")
    require_separable(model)
    sheet = Worksheet(model, letters or {})
    try:
        match Method(method):
            case Method.EXACT:
                scheme = _exact(sheet)
            case Method.GIBBS:
                scheme = _scheme(sheet, Method.GIBBS, _conditionals(sheet, _in_sweep(model)))
            case Method.VARIATIONAL:
                scheme = _variational(sheet)
            case Method.EM:
                scheme = _em(sheet, named_latent(model, latent) if latent else usual_latent(model))
    except NoMoment as error:
        cause = f"it needs {pretty(error.meaning)}, which has no closed form"
        raise refusal(model, Method(method), cause) from None
    require_wishes_met(letters or (), scheme.names.values())
    return scheme


def usual_method(model: Model) -> Method:
    """Exact if every unknown has a posterior of its own in closed form, and else Gibbs."""
    require_separable(model)
    sheet = Worksheet(model, {})
    is_tied = any(tie(model, *pair) for pair in combinations(sheet.unknowns, 2))
    is_open = is_tied or any(found.obstacle for found in _conditionals(sheet, model.priors))
    return Method.GIBBS if is_open else Method.EXACT


def _scheme(sheet: Worksheet, method: Method, updates: Iterable[Update]) -> Scheme:
    return Scheme(
        sheet.model,
        method,
        tuple(updates),
        (sheet.joint, sheet.factorised),
        names=sheet.letters.names,
    )


def _in_sweep(model: Model) -> list[Statement]:
    """From the data upwards, and what is discrete first, since the rest is easier to start."""
    return sorted(model.priors, key=lambda prior: prior.variable.domain.discrete)[::-1]


def _conditionals(sheet: Worksheet, priors: Iterable[Statement]) -> list[Update]:
    return [update(sheet, prior, None) for prior in priors]


def _exact(sheet: Worksheet) -> Scheme:
    model = sheet.model
    for one, other in combinations(sheet.unknowns, 2):
        if shared := tie(model, one, other):
            cause = f"{pretty(shared.pdf)} ties {pretty(one.leaf)} to {pretty(other.leaf)}"
            raise refusal(model, Method.EXACT, cause)
    updates = _closed(model, Method.EXACT, _conditionals(sheet, _in_sweep(model)))
    sections, log_evidence = further(sheet, updates)
    scheme = _scheme(sheet, Method.EXACT, updates)
    return replace(scheme, further=sections, log_evidence=log_evidence)


def _variational(sheet: Worksheet) -> Scheme:
    model, unknowns = sheet.model, sheet.unknowns
    # An obstacle is the same in every method, and is easiest to read with nothing averaged.
    _closed(model, Method.VARIATIONAL, _conditionals(Worksheet(model, {}), model.priors))
    factors = [
        update(sheet, prior, [other for other in unknowns if other != prior.variable])
        for prior in _in_sweep(model)
    ]
    terms = _terms(sheet, _closed(model, Method.VARIATIONAL, factors))
    scheme = _scheme(sheet, Method.VARIATIONAL, _with_moments(sheet, factors))
    return replace(scheme, terms=terms)


def _em(sheet: Worksheet, latent: Sequence[Variable]) -> Scheme:
    model, sweep = sheet.model, _in_sweep(sheet.model)
    for one, other in combinations(latent, 2):
        if shared := tie(model, one, other):
            cause = (
                f"{pretty(shared.pdf)} ties the latent {pretty(one.leaf)} to the latent "
                f"{pretty(other.leaf)}, so the E step has no closed form"
            )
            raise refusal(model, Method.EM, cause)
    estimated = [prior for prior in sweep if prior.variable not in latent]
    if not estimated or any(prior.variable.domain.discrete for prior in estimated):
        cause = "it estimates continuous unknowns, and averages over every discrete one"
        raise refusal(model, Method.EM, cause)
    e_steps = _conditionals(sheet, (prior for prior in sweep if prior.variable in latent))
    _closed(model, Method.EM, e_steps)
    m_steps = [update(sheet, prior, latent) for prior in estimated]
    m_steps = [replace(s, estimate=s.distribution and s.distribution.mode) for s in m_steps]
    terms = _terms(sheet, e_steps)
    scheme = _scheme(sheet, Method.EM, (*_with_moments(sheet, e_steps), *m_steps))
    return replace(scheme, latent=tuple(latent), terms=terms)


def _terms(sheet: Worksheet, factors: Sequence[Update]) -> tuple[Term, ...]:
    random = [factor.variable for factor in factors]
    stated = [Statement(f.variable, f.distribution) for f in factors if f.distribution]
    return (
        *(expected_log(sheet, statement, random) for statement in sheet.statements),
        *(expected_log(sheet, s, [s.variable], is_factor=True) for s in stated),
    )


def _with_moments(sheet: Worksheet, factors: Iterable[Update]) -> list[Update]:
    return [
        replace(factor, moments=sheet.averages.moments(factor.variable, factor.distribution))
        for factor in factors
        if factor.distribution
    ]


def _closed(model: Model, method: Method, updates: list[Update]) -> list[Update]:
    for found in updates:
        if found.obstacle:
            raise refusal(model, method, found.obstacle.message)
    return updates


def refusal(model: Model, method: Method, cause: str) -> InputError:
    return InputError(
        f"the method {method} is out of reach for {model.name}: {cause}. "
        "`--method gibbs` gives the full conditionals"
    )
