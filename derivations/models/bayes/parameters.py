"""Names for updated parameters: â after a, and β̂λ after βλ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sympy import Add, Basic, Expr, S, count_ops

from derivations.families import Distribution, Family
from derivations.families.domains import COMPONENT, Domain
from derivations.families.family import Spelling, reciprocal
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inverse, shape
from derivations.kernel.trees import head, leaves
from derivations.models.bayes.algebra.products import depends, put_in, times, with_common_factors
from derivations.models.bayes.algebra.recognition import Match
from derivations.models.bayes.algebra.statistics import collect
from derivations.models.bayes.model import Variable
from derivations.models.bayes.names import plain_name
from derivations.models.bayes.notebook import Notebook

# The factor of another unknown in a parameter such as the mean m + cθ.
_SLOPE = Spelling("gain", "c")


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

    def named(self, value: Expr, stems: Sequence[str], domain: Domain) -> Expr:
        if value.is_number or head(value) in leaves(value):
            return value
        if value.is_Add:  # b + N, not a + b + N + x − â
            value = min(value, put_in(value, self.definitions), key=count_ops)
        for definition in self.definitions:
            if definition.value == value:
                return definition.name
        sides = () if value.is_commutative else shape(value)
        name = self.book.new(stems, self.accent, domain, sides).value
        self.definitions.append(Definition(name, value))
        return name

    def _in_parts(self, value: Expr, before: Expr, spelling: Spelling, domain: Domain) -> Expr:
        unknown = next((leaf for leaf in self.unknowns if depends(value, [leaf])), None)
        if unknown is None:
            return self._whole(with_common_factors(value), before, spelling, domain)
        now, then = collect(value, unknown), collect(before, unknown)
        is_alone = len(now.coefficients) + (now.rest != 0) == 1

        def part(piece: Expr, earlier: Expr, role: Spelling) -> Expr:
            if not piece.is_commutative:
                maps = domain is Domain.VECTOR and not self.book.model.is_flat
                own = Domain.MATRIX if maps else Domain.POSITIVE_DEFINITE
                own = Domain.VECTOR if shape(piece)[1] == 1 else own
            elif is_alone and not now.coefficients:
                own = domain
            else:
                is_positive = piece.is_positive or (
                    is_alone and domain not in (Domain.REAL, Domain.VECTOR)
                )
                own = Domain.POSITIVE if is_positive else Domain.REAL
            if depends(piece, [COMPONENT]) and now.coefficients:
                return piece
            return self._in_parts(piece, earlier, role, own)

        role = spelling if is_alone else _SLOPE
        named = {
            statistic: part(coefficient, then.coefficients.get(statistic, S.Zero), role)
            for statistic, coefficient in now.coefficients.items()
        }
        rest = part(now.rest, then.rest, spelling)
        if value.is_commutative:
            return replace(now, coefficients=named).terms + rest
        return Add(*(times(name, statistic) for statistic, name in named.items())) + rest

    def _whole(self, value: Expr, before: Expr, spelling: Spelling, domain: Domain) -> Expr:
        if value == before:
            return value
        is_inverse = isinstance(before, Inverse)
        base, power = (before.args[0], S.NegativeOne) if is_inverse else before.as_base_exp()
        stems = self.book.letters.stems | {c.leaf: c.name for c in self.book.model.constants}
        if head(base) in stems and base.is_commutative == value.is_commutative:
            if power == 1:
                return self.named(value, [stems[head(base)]], domain)
            if power == -1:
                return reciprocal(self.named(reciprocal(value), [stems[head(base)]], domain))
            # A spread that was given as σ² stays a square.
            if (
                abs(power) == 2
                and domain is Domain.POSITIVE
                and self.variable.domain is Domain.REAL
            ):
                return self.named(value ** (1 / power), [stems[head(base)]], domain) ** power
        return self.named(value, self._letters(spelling, before), domain)

    def marginal(self, value: Expr, spelling: Spelling, domain: Domain) -> Expr:
        """A name such as λ_* or ν_μ, for a parameter of a predictive or a marginal."""
        letter, own = plain_name(spelling.letter), self.variable.name.removesuffix("_star")
        stems = [letter, spelling.name[0]] if letter != plain_name(self.variable.leaf.name) else []
        if self.accent == "star":
            stems = stems * (len(self.book.model.observed) == 1) + [f"{letter}_{own}"]
        return self.named(value, stems or [spelling.name[0]], domain)

    def _letters(self, spelling: Spelling, before: Expr) -> list[str]:
        """The parameter's usual letter, unless a hat on it would seem to update something else."""
        letter, model = plain_name(spelling.letter), self.book.model
        families = [prior.distribution.family for prior in model.priors]
        is_shared = families.count(self._family) > 1
        own = [constant for constant in model.constants if before.has(constant.leaf)]
        taken = {plain_name(v.leaf.name) for v in model.variables if v not in own}
        letter = spelling.name[0] if letter == plain_name(self.variable.leaf.name) else letter
        return [letter] * (letter not in taken and not is_shared) + [
            f"{letter}_{self.variable.name}"
        ]

    @property
    def _family(self) -> Family:
        [prior] = [s for s in self.book.model.priors if s.variable == self.variable]
        return prior.distribution.family
