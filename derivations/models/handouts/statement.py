"""The parts that every model's handout opens with: its densities, and the model itself."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sympy import Basic, Expr, Symbol, Tuple, pi

from derivations.errors import InputError
from derivations.families.domains import Domain, support
from derivations.kernel.matrices import Identity, MatrixSymbol
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.model import Model, Variable
from derivations.models.catalogue import ENTRIES
from derivations.models.chains import Chain
from derivations.models.handouts.densities import density_blocks, distributions_in
from derivations.models.handouts.document import Prose
from derivations.models.handouts.outline import Part
from derivations.models.handouts.ranges import DEFINITE, inline, stated_range
from derivations.models.handouts.wording import Wording
from derivations.models.schemes.summands import component_of
from derivations.printing.boxes import number, row


def title_of(model: Model, words: Wording, otherwise: str = "title.model") -> str:
    entry = ENTRIES.get(model.name)
    if entry and entry.model == model:
        return words.templates.get(f"catalogue.{entry.name}", entry.title)
    return words[otherwise].format(name=model.name)


def densities_part(model: Model, rows: Sequence[Expr], words: Wording) -> Part:
    rows = [*(statement.pdf for statement in model.observed + model.priors), *rows]
    if model.names_pi and Tuple(*rows).has(pi):
        raise InputError(
            f"{model.name}: the page needs π for the number, so rename the model's `pi`"
        )
    blocks = density_blocks(distributions_in(rows), _letters(model), words)
    return Part("densities", list(blocks), builds_on=False)


def _letters(model: Model) -> dict[Basic, Domain | None]:
    narrowed = {
        s.variable for s in model.statements if s.distribution.support != support(s.variable.domain)
    }
    counters = [symbol for plate in model.plates for symbol in (plate.index, plate.size)]
    counters += [size for variable in model.variables for size in variable.shape]
    # Beside a mean-field factor, q is no probability.
    counters += [Symbol("q")] * (not model.is_flat)
    return dict.fromkeys(counters) | {
        v.leaf: None if v.indexed or v in narrowed else v.domain for v in model.variables
    }


def ranges(model: Model, variables: Iterable[Variable], words: Wording) -> Prose:
    supports = {s.variable.name: s.distribution.support for s in model.statements}

    def stated(variable: Variable) -> Prose:
        where = supports.get(variable.name, variable.domain)
        if variable.choices:
            where = support(Domain.COUNT, lower=1, upper=variable.choices.size)
        return stated_range(variable.value, where, component_of(model, variable))

    return words.listed(map(stated, variables))


def recalled(
    model: Model, words: Wording, chains: Iterable[Chain], new: Sequence[Variable] = ()
) -> Prose:
    """The ranges that these rows rest on: without θ < 1, ln(1 − θ) has no value."""
    rows = Tuple(*(step.right for chain in chains for step in chain.steps))
    bounded = [v for v in model.variables if v.domain is Domain.UNIT] + [
        v for v in new if v.choices
    ]
    definite = (m for m in rows.atoms(MatrixSymbol) if m.structure == "positive-definite")
    stated = words.listed(
        [
            *(ranges(model, [v], words) for v in bounded if depends(rows, [v.leaf])),
            *(row(inline(matrix), DEFINITE, number(0)) for matrix in sorted(definite, key=str)),
        ]
    )
    return words.say("model.recall", ranges=stated) if stated else ()


def unknowns_and_knowns(model: Model, words: Wording) -> list[Prose]:
    """The sentences that give the range of everything but the data."""
    unknowns = [statement.variable for statement in model.priors]
    names = words.listed(inline(variable.leaf) for variable in unknowns)
    key = _counted("model.unknown", unknowns)
    sentences = [words.say(key, names=names, ranges=ranges(model, unknowns, words))]
    if model.constants:
        key = _counted("model.constant", model.constants)
        sentences.append(words.say(key, ranges=ranges(model, model.constants, words)))
    if model.covariates:
        key = "model.covariates" if model.is_flat else "model.columns"
        sentences.append(words.say(key, ranges=ranges(model, model.covariates, words)))
    in_ranges = {inline(v.value < 1) for v in model.variables if v.domain is Domain.UNIT}
    if conditions := words.listed(c for c in map(inline, model.conditions) if c not in in_ranges):
        sentences.append(words.say("model.conditions", conditions=conditions))
    if identities := Tuple(*(statement.pdf for statement in model.statements)).atoms(Identity):
        sentences.append(
            words.say("model.identity", name=words.listed(map(inline, sorted(identities, key=str))))
        )
    return sentences


def _counted(key: str, items: Sequence[Variable]) -> str:
    return key if len(items) == 1 else f"{key}s"
