"""Letters for one update's parameters: â after the prior's a, and else the family's usual ones.

Where two updates want the same letters, a subscript names the unknown, as in âτ. Beside an index
that would be taken for another index, so a model with plates changes the accent instead: â, ã, ā.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sympy import Expr, S

from derivations.families import Family
from derivations.families.domains import Domain
from derivations.families.family import Spelling
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import shape
from derivations.kernel.trees import head, leaves
from derivations.models.bayes.model import Statement
from derivations.models.bayes.names import plain_name, value_of
from derivations.models.bayes.statements.ranges import for_every
from derivations.models.schemes.summands import axes
from derivations.models.schemes.worksheet import Worksheet

_ACCENTS = ("hat", "tilde", "bar", "check", "breve")
_SPARE = ("c", "h", "s", "u", "rho", "kappa", "xi", "omega", "zeta", "chi")


class Naming:
    """`wishes` has, for each role, the letter that it would like."""

    def __init__(self, sheet: Worksheet, prior: Statement, wishes: Mapping[str, str]) -> None:
        self.sheet, self.variable, model = sheet, prior.variable, sheet.model
        self.definitions: list[Definition] = []
        self.stems: dict[str, str] = {}
        # A hat on another name's letter would seem to update that name.
        own = {v.name for v in model.constants if prior.pdf.has(v.leaf)}
        taken = {plain_name(v.leaf.name) for v in model.variables if v.name not in own}
        taken |= {str(symbol) for plate in model.plates for symbol in (plate.index, plate.size)}
        for role, wish in wishes.items():
            free = (s for s in (wish, *_SPARE) if s not in {*taken, *self.stems.values()})
            self.stems[role] = next(free, wish)
        used = set(sheet.letters.names.values())
        unused = [a for a in _ACCENTS if used.isdisjoint(f"{s}_{a}" for s in self.stems.values())]
        has_plates = any(axes(model, variable) for variable in sheet.unknowns)
        self.accent = unused[0] if has_plates and unused else "hat"
        if self.accent not in unused:
            self.stems = {role: f"{s}_{self.variable.name}" for role, s in self.stems.items()}

    def define(self, role: str, value: Expr, domain: Domain) -> Expr:
        """A new name for `value`, with those of the unknown's indices that it depends on."""
        model = self.sheet.model
        indices = [p.index for p in axes(model, self.variable) if p.index in leaves(value)]
        leaf = self.sheet.letters.new(
            [self.stems[role]], self.accent, domain, shape(value)[0], indexed=bool(indices)
        )
        name = value_of(leaf, domain, *indices)
        if domain is Domain.UNIT:
            self.sheet.hypotheses.append(for_every(model, name < 1))
        self.definitions.append(Definition(name, value))
        return name


def usual_letters(
    sheet: Worksheet, prior: Statement, family: Family, spellings: Sequence[Spelling]
) -> dict[str, str]:
    """The constant that the prior has in each place, or else the parameter's usual letter."""
    constants = {constant.leaf: constant.name for constant in sheet.model.constants}
    arguments = prior.distribution.arguments if family is prior.distribution.family else {}

    def letter(spelling: Spelling) -> str:
        # The mean of μ is m, and so are the other means beside it.
        is_location = family.parameter(spelling.name).domain in (Domain.REAL, Domain.VECTOR)
        usual = spelling.name[0] if is_location else plain_name(spelling.letter)
        return constants.get(head(arguments.get(spelling.name, S.Zero)), usual)

    return {spelling.name: letter(spelling) for spelling in spellings}
