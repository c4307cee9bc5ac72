"""Names for updated parameters: â after a, and β̂λ after βλ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sympy import Add, Basic, Expr, S

from derivations.bayes.algebra.products import depends, times, with_common_factors
from derivations.bayes.algebra.recognition import Match
from derivations.bayes.algebra.statistics import collect
from derivations.bayes.model import Variable
from derivations.bayes.names import plain_name
from derivations.bayes.notebook import Notebook
from derivations.families import Distribution
from derivations.families.domains import COMPONENT, Domain
from derivations.families.family import Spelling, reciprocal
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inverse, shape
from derivations.kernel.trees import head, leaves


@dataclass
class Namer:
    """Gives names to the parameters of one variable's distribution, and keeps the definitions.

    No name hides one of `unknowns`: they are still to be integrated out, so only their
    coefficients are named.
    """

    book: Notebook
    variable: Variable
    accent: str
    unknowns: Sequence[Basic] = ()
    definitions: list[Definition] = field(default_factory=list)

    def updated(self, match: Match, prior: Distribution) -> Distribution:
        def settle(spelling: Spelling, value: Expr) -> Expr:
            before = prior.arguments.get(spelling.name, S.Zero)
            return self._in_parts(
                value, before, spelling, match.family.parameter(spelling.name).domain
            )

        return match.distribution(settle)

    def named(self, value: Expr, stem: str, domain: Domain) -> Expr:
        if value.is_number or head(value) in leaves(value):
            return value
        for definition in self.definitions:
            if definition.value == value:
                return definition.name
        name = self.book.new(stem, self.accent, domain).value
        self.definitions.append(Definition(name, value))
        return name

    def _in_parts(self, value: Expr, before: Expr, spelling: Spelling, domain: Domain) -> Expr:
        unknown = next((leaf for leaf in self.unknowns if depends(value, [leaf])), None)
        if unknown is None:
            return self._whole(with_common_factors(value), before, spelling, domain)
        now, then = collect(value, unknown), collect(before, unknown)
        is_alone = len(now.coefficients) + (now.rest != 0) == 1

        def part(piece: Expr, earlier: Expr) -> Expr:
            if not piece.is_commutative:
                own = Domain.VECTOR if shape(piece)[1] == 1 else Domain.POSITIVE_DEFINITE
            elif is_alone and not now.coefficients:
                own = domain
            else:
                is_positive = piece.is_positive or (
                    is_alone and domain not in (Domain.REAL, Domain.VECTOR)
                )
                own = Domain.POSITIVE if is_positive else Domain.REAL
            return (
                piece
                if depends(piece, [COMPONENT]) and now.coefficients
                else self._in_parts(piece, earlier, spelling, own)
            )

        named = {s: part(c, then.coefficients.get(s, S.Zero)) for s, c in now.coefficients.items()}
        rest = part(now.rest, then.rest)
        if value.is_commutative:
            return replace(now, coefficients=named).terms + rest
        return Add(*(times(name, statistic) for statistic, name in named.items())) + rest

    def _whole(self, value: Expr, before: Expr, spelling: Spelling, domain: Domain) -> Expr:
        if value == before:
            return value
        base, power = (before.args[0], -1) if isinstance(before, Inverse) else before.as_base_exp()
        stems = self.book.stems | {c.leaf: c.name for c in self.book.model.constants}
        if head(base) in stems and base.is_commutative == value.is_commutative:
            if power == 1:
                return self.named(value, stems[head(base)], domain)
            if power == -1:
                return reciprocal(self.named(reciprocal(value), stems[head(base)], domain))
            if power.is_Rational and domain is Domain.POSITIVE:
                return self.named(value ** (1 / power), stems[head(base)], domain) ** power
        return self.named(value, self._letter(spelling), domain)

    def _letter(self, spelling: Spelling) -> str:
        """The parameter's usual letter, marked with the variable where that could be in doubt."""
        letter, model = plain_name(spelling.letter), self.book.model
        if letter == self.variable.name:
            return spelling.name[0]
        is_taken = any(statement.variable.name == letter for statement in model.statements)
        families = [prior.distribution.family for prior in model.priors]
        is_shared = len(set(families)) < len(families)
        return f"{letter}_{self.variable.name}" if is_taken or is_shared else letter
