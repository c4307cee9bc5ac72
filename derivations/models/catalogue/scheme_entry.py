"""An entry whose answer is a scheme, and its textbook updates. The engine never reads those."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from inspect import cleandoc
from types import SimpleNamespace
from typing import Any

from sympy import Expr, Sum, Symbol

from derivations.families import Distribution
from derivations.kernel.claim import Definition
from derivations.kernel.trees import substitute
from derivations.models.bayes import Model, parse_model
from derivations.models.chains import Chain, Reason, StepError
from derivations.models.schemes import Method, Scheme
from derivations.models.schemes.scheme import Update
from derivations.models.schemes.summands import with_components
from derivations.models.schemes.worksheet import Worksheet

ITERATIVE = (Method.GIBBS, Method.VARIATIONAL, Method.EM)


@dataclass(frozen=True)
class Updates:
    """Each by the name of its unknown.

    A textbook writes a full conditional like a mean-field factor, but for the expectations. So one
    formula serves: the expectation of what a method holds fixed is that thing itself.
    """

    # A distribution or, for a category, its log probability up to a constant.
    factors: Mapping[str, Distribution | Expr]
    # The M step.
    estimates: Mapping[str, Expr] = field(default_factory=dict)
    log_evidence: Expr | None = None


@dataclass(frozen=True)
class SchemeEntry:
    name: str
    title: str
    source: str
    # The methods that apply. The first is the one that the model is known for.
    methods: tuple[Method, ...]
    # It takes the model's symbols by their plain names; see `_symbols`.
    textbook: Callable[[Any], Updates]

    @cached_property
    def model(self) -> Model:
        return parse_model(self.source, self.name)


def entry(
    name: str, title: str, source: str, methods: tuple[Method, ...] = ITERATIVE
) -> Callable[[Callable[[Any], Updates]], SchemeEntry]:
    return lambda textbook: SchemeEntry(name, title, cleandoc(source) + "\n", methods, textbook)


def _symbols(model: Model) -> SimpleNamespace:
    """`s.a`, `s.x` for xₙ, `s.w` for wₖ, `s.n`, `s.N`, and `s.sum(term, s.n)`."""
    values = {v.name: with_components(model, v, v.value) for v in model.variables}
    values |= {str(size): size for variable in model.variables for size in variable.shape}
    values |= {str(name): name for plate in model.plates for name in (plate.index, plate.size)}
    limits = {plate.index: plate.limit for plate in model.plates}
    return SimpleNamespace(
        **{name.replace("lambda", "lam"): value for name, value in values.items()},
        sum=lambda term, *indices: Sum(term, *(limits[index] for index in indices)),
    )


def scheme_chains(entry: SchemeEntry, scheme: Scheme) -> tuple[Chain, ...]:
    """One step from each derived parameter to the textbook's.

    Raises `StepError` if the two do not even have the same families.
    """
    sheet, book = Worksheet(scheme.model, {}), entry.textbook(_symbols(scheme.model))
    random = sheet.unknowns if scheme.method is Method.VARIATIONAL else scheme.latent
    definitions = [
        Definition(known.name, scheme.spelt(known.value))
        for update in scheme.updates
        for known in update.definitions
    ]
    pairs = [pair for update in scheme.updates for pair in _pairs(scheme, update, book)]
    if scheme.log_evidence is not None:
        pairs.append((scheme.log_evidence, book.log_evidence))
    chains = []
    for derived, stated in pairs:
        rows = sheet.rows(scheme.spelt(derived), random=random)
        rows.knowing(definitions)
        rows.add(Reason.TEXTBOOK, [stated], using=definitions)
        chains.append(rows.chain)
    return tuple(chain for chain in chains if chain.steps)


def _pairs(scheme: Scheme, update: Update, book: Updates) -> Iterator[tuple[Expr, Expr]]:
    variable, found = update.variable, update.distribution
    stated = book.factors.get(variable.name)

    def placed(value: Expr) -> Expr:
        return with_components(scheme.model, variable, value)

    if update.estimate is not None:
        yield placed(update.estimate), book.estimates[variable.name]
    if isinstance(stated, Expr) and variable.choices and update.log_weight is not None:
        other = {variable.choices.index: Symbol("other", integer=True, positive=True)}
        yield (
            update.log_weight - substitute(update.log_weight, other),
            stated - substitute(stated, other),
        )
    elif isinstance(stated, Distribution) and found and found.family is stated.family:
        yield from zip(
            map(placed, found.parameters.values()), stated.parameters.values(), strict=True
        )
    elif stated is not None or found is not None:
        raise StepError(f"{variable.name} was not derived in the textbook's family")
