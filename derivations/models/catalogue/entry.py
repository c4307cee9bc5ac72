"""A catalogue entry: a model, and what textbooks say of it. The engine never reads the latter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import cleandoc
from types import SimpleNamespace
from typing import Any

from sympy import Expr, Sum

from derivations.families import Distribution
from derivations.families.domains import over_components
from derivations.kernel.claim import Relation
from derivations.kernel.trees import head
from derivations.models.bayes import Derivation, Model, parse_model
from derivations.models.bayes.derivation import Result
from derivations.models.chains.chain import Chain, StepError, extended
from derivations.models.chains.reasons import Reason


@dataclass(frozen=True)
class Textbook:
    """Closed forms. The updated parameters come first, and the rest may use their names."""

    updated: Mapping[str, Expr]
    posterior: Sequence[Distribution]
    # A family, or the formula of the log density.
    predictive: Distribution | Expr
    log_evidence: Expr
    marginals: Mapping[str, Distribution] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    source: str
    # It takes the model's symbols by their plain names; see `symbols`.
    textbook: Callable[[Any], Textbook]
    theorems: tuple[Callable[[Derivation], Sequence[Chain]], ...] = ()

    @cached_property
    def model(self) -> Model:
        return parse_model(self.source, self.name)


def entry(
    name: str, title: str, source: str, *theorems: Callable[[Derivation], Sequence[Chain]]
) -> Callable[[Callable[[Any], Textbook]], Entry]:
    return lambda textbook: Entry(name, title, cleandoc(source) + "\n", textbook, theorems)


def symbols(derivation: Derivation) -> SimpleNamespace:
    """`s.a`, `s.x` for xₙ, `s.a_hat`, `s.x_star`, `s.N`, `s.D`; `s.sum` over n, `s.over` k."""
    model = derivation.model
    values = {variable.name: variable.value for variable in model.variables}
    values |= {derivation.names[head(d.name)]: d.name for d in derivation.definitions}
    values |= {derivation.names[variable.leaf]: variable.value for variable in derivation.new}
    values |= {derivation.names[extreme.name]: extreme.name for extreme in derivation.extremes}
    return SimpleNamespace(
        **{name.replace("lambda", "lam"): value for name, value in values.items()},
        N=model.size,
        D=model.dimension,
        sum=lambda term: Sum(term, (model.index, 1, model.size)),
        over=lambda term: over_components(term, model.dimension),
    )


def textbook_chains(entry: Entry, derivation: Derivation) -> tuple[Chain, ...]:
    """One step from each derived form to the textbook's, and then the entry's theorems.

    Raises `StepError` if the two do not even have the same families.
    """
    book = entry.textbook(symbols(derivation))
    known = {name: leaf for leaf, name in derivation.names.items()}
    values = {head(d.name): d for d in derivation.definitions}
    hats = [values[known[name]].name for name in book.updated]
    if set(hats) != {definition.name for definition in derivation.centred}:
        raise StepError(f"{entry.name}: the textbook updates other parameters than were derived")
    marginals = {result.variable.name: result for result in derivation.marginals}
    stated = [
        *zip(derivation.posterior, book.posterior, strict=True),
        *((marginals[name], marginal) for name, marginal in book.marginals.items()),
        (derivation.predictives[0], book.predictive),
    ]
    later = tuple(d for d in derivation.definitions if d.name not in hats)
    hypotheses = tuple(dict.fromkeys(h for step in derivation.steps for h in step.claim.hypotheses))

    def step(derived: Expr, textbook: Expr, definitions: Any) -> Chain:
        start = Chain(derived, (), hypotheses, definitions)
        return extended(start, Relation.EQUAL, textbook, reason=Reason.TEXTBOOK)

    everything = derivation.definitions
    return (
        *(
            step(hat, value, everything)
            for hat, value in zip(hats, book.updated.values(), strict=True)
        ),
        # These hold for any values of the updated parameters, so their definitions are withheld.
        *(step(*pair, later) for result, form in stated for pair in _pairs(result, form)),
        step(derivation.log_evidence, book.log_evidence, everything),
        *(chain for theorem in entry.theorems for chain in theorem(derivation)),
    )


def _pairs(result: Result, stated: Distribution | Expr) -> Iterator[tuple[Expr, Expr]]:
    if not isinstance(stated, Distribution):
        yield result.log_density, stated
    elif result.distribution is None or result.distribution.family is not stated.family:
        raise StepError(f"{result.density} was not derived as a {stated.family.name} distribution")
    else:
        yield from zip(
            result.distribution.parameters.values(), stated.parameters.values(), strict=True
        )
