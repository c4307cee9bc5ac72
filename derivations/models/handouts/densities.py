"""The section that states each named density, in letters that agree with the rest of the page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count

from sympy import (
    Add,
    Basic,
    Expr,
    KroneckerDelta,
    Mul,
    Product,
    S,
    Sum,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
    preorder_traversal,
)

from derivations.families import Distribution, Family
from derivations.families.domains import COMPONENT, Domain, Kind, support
from derivations.families.family import Pdf, whole
from derivations.kernel.nodes import LogMultiGamma
from derivations.models.bayes.model import Plate
from derivations.models.handouts.document import Block, Display, Equation, Paragraph, Prose
from derivations.models.handouts.ranges import DEFINITE, inline, stated_range
from derivations.models.handouts.wording import Wording
from derivations.printing.boxes import Box, Glyph, Scripts, number, row
from derivations.printing.formulas import to_latex
from derivations.printing.layout import lay_out
from derivations.printing.order import is_negative, over_one_bar
from derivations.printing.products import inert_power

_VALUE_LETTERS = "yutzsw"
_SPARE_LETTERS = (r"\rho", r"\xi", r"\omega", r"\zeta", r"\kappa", r"\chi", r"\gamma", r"\epsilon")


def distributions_in(rows: Iterable[Basic]) -> list[Distribution]:
    """One distribution for each name of a density in the rows, in order of appearance."""
    found: dict[tuple[Family, str], Distribution] = {}
    for node in chain.from_iterable(map(preorder_traversal, rows)):
        if isinstance(node, Pdf):
            found.setdefault((node.distribution.family, node.notation().name), node.distribution)
    return list(found.values())


def density_blocks(
    used: list[Distribution], taken: Mapping[Basic, Domain | None], words: Wording
) -> Iterator[Block]:
    """`taken` has the page's symbols, each with its domain if another use may share the letter."""
    letters = {to_latex(leaf): domain for leaf, domain in taken.items()}
    notes: dict[str, Prose] = {}
    for distribution in used:
        value, generic = _in_free_letters(distribution, letters)
        family, components = generic.family, Plate(COMPONENT, generic.size)
        parameters = [
            words.say(
                "densities.parameter",
                name=words.term("parameter", name),
                range=stated_range(argument, family.parameter(name).domain, components),
            )
            for name, argument in generic.parameters.items()
        ]
        yield Paragraph(
            words.say(
                "densities.family",
                name=words.term("family", family.name),
                value=stated_range(value, generic.support, components),
                parameters=words.listed([*parameters, *map(inline, generic.requirements)]),
            )
        )
        yield Display((_definition(value, generic),))
        for key, values in _notes(value, generic):
            notes.setdefault(key, words.say(f"densities.{key}", **values))
    if notes:
        yield words.paragraph(*notes.values())


def _in_free_letters(
    distribution: Distribution, letters: dict[str, Domain | None]
) -> tuple[Expr, Distribution]:
    """The family in its usual letters, but for those that have another range on this page."""
    family, size = distribution.family, distribution.size
    mine: set[str] = set()

    def choose(names: Iterable[str], domain: Domain, shared: bool = True) -> Expr:
        for name in names:
            leaf = domain.leaf(name, size)
            spelling = to_latex(leaf)
            is_free = spelling not in letters or (shared and letters[spelling] is domain)
            if is_free and spelling not in mine:
                break
        mine.add(spelling)
        letters[spelling] = domain if shared else None
        return leaf[COMPONENT] if domain.kind is Kind.SEQUENCE else leaf

    def options(letter: str, domain: Domain) -> Iterable[str]:
        # Beside μₖ, a μ₀ would be one of its elements.
        is_indexed = letters.get(letter, Domain.REAL) is None
        is_indexed |= domain.kind is Kind.SEQUENCE
        return chain([letter], _SPARE_LETTERS if is_indexed else (), _numbered(letter))

    arguments = {
        parameter.name: choose(
            options(parameter.spellings[0].letter, parameter.domain), parameter.domain
        )
        for parameter in family.parameters
    }
    generic = Distribution(family, arguments, size)
    spare = _VALUE_LETTERS.upper() if family.domain.kind is Kind.MATRIX else _VALUE_LETTERS
    is_unbounded = generic.support == support(family.domain)
    return choose(
        chain(spare, _SPARE_LETTERS, _numbered(spare[0])), family.domain, is_unbounded
    ), generic


def _numbered(letter: str) -> Iterator[str]:
    return chain([letter], (f"{letter}_{{{number}}}" for number in count()))


def _definition(value: Expr, generic: Distribution) -> Equation:
    formula, varying = generic.log_density(value), [*whole(value).free_symbols]
    if formula.has(LogMultiGamma):  # which exists only as a logarithm
        return Equation(lay_out(generic.log_pdf(value)), lay_out(formula, varying))
    return Equation(lay_out(generic.pdf(value)), lay_out(exponentiated(formula, value), varying))


def exponentiated(log_density: Expr, value: Expr) -> Expr:
    """exp of a log density, with each logarithm turned back into a factor."""
    factors, rest = [], []
    for term in Add.make_args(log_density):
        logs = [f for f in Mul.make_args(term) if isinstance(f, log | loggamma | Sum)]
        if len(logs) != 1:
            rest.append(term)
            continue
        power = over_one_bar(term / logs[0])
        base = _antilogarithm(logs[0], value)
        if is_negative(power) and not base.has(value):  # a normaliser goes under the bar
            base, power = inert_power(base, over_one_bar(-term / logs[0])), S.NegativeOne
        factors.append(inert_power(base, power))
    return Mul(*factors, exp(Add(*rest), evaluate=False) if rest else S.One, evaluate=False)


def _antilogarithm(logarithm: Expr, value: Expr) -> Expr:
    argument = logarithm.args[0]
    if isinstance(logarithm, Sum):
        return Product(exponentiated(argument, value), *logarithm.limits)
    if isinstance(logarithm, log):
        if not isinstance(argument, gamma):
            return argument
        argument = argument.args[0]
    if argument.is_integer and argument.as_coeff_Add()[0] == 1:
        return factorial(argument - 1, evaluate=False)
    return gamma(argument, evaluate=False)


def _notes(value: Expr, generic: Distribution) -> Iterator[tuple[str, dict[str, Box]]]:
    """The notation that this density brings, each with the formulas that explain it."""
    formula = generic.log_density(value)
    for name, argument in generic.arguments.items():
        kind = generic.family.parameter(name).domain.kind
        if kind is Kind.MATRIX:
            yield "definite", {"example": row(inline(argument), DEFINITE, number(0))}
        if kind is Kind.SEQUENCE:
            yield "sequence", {"whole": inline(whole(argument)), "component": inline(argument)}
    for delta in formula.atoms(KroneckerDelta):
        yield "delta", {"delta": inline(delta)}
    if formula.has(LogMultiGamma):
        yield "multigamma", {"gamma": Scripts(Glyph(r"\Gamma", "Γ"), inline(generic.size))}
