"""What a scheme in progress has to hand: its hypotheses, its names, and a way to add rows."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sympy import Add, Basic, Expr, Mul, S

from derivations.families.domains import Domain, Kind, support
from derivations.kernel.claim import Definition, Relation
from derivations.kernel.facts import Independent, Random
from derivations.models.bayes.algebra.products import depends
from derivations.models.bayes.model import Model, Variable
from derivations.models.bayes.names import Letters
from derivations.models.bayes.notebook import p
from derivations.models.bayes.statements.ranges import for_every
from derivations.models.chains import Chain, Reason
from derivations.models.chains.chain import extended
from derivations.models.schemes.averages import Averages
from derivations.models.schemes.summands import repeated


class Worksheet:
    def __init__(self, model: Model, letters: Mapping[str, str]) -> None:
        self.model = model
        self.letters = Letters(model, letters)
        self.averages = Averages(model)
        self.hypotheses = list(_hypotheses(model))
        self.unknowns = [statement.variable for statement in model.priors]
        self.data = [statement.variable.leaf for statement in model.observed]
        self.statements = model.statements[::-1]
        self.joint = p([*self.data, *(variable.leaf for variable in self.unknowns[::-1])])
        self.factorised = Mul(*map(repeated, self.statements))

    def rows(
        self, start: Expr, varying: Sequence[Basic] = (), random: Collection[Variable] = ()
    ) -> Rows:
        """A chain from `start`, in which the `random` unknowns are independent."""
        names = [variable.leaf for variable in random]
        facts = (Random(*names), Independent(*names)) if names else ()
        return Rows(Chain(start, tuple(varying), (*self.hypotheses, *facts)))


@dataclass
class Rows:
    """A chain being written."""

    chain: Chain

    def add(
        self,
        reason: Reason,
        groups: Iterable[Expr],
        *,
        drops: bool = False,
        given: Mapping[Expr, Expr] | None = None,
        using: Container[Definition] = (),
        about: Iterable[Basic] = (),
    ) -> None:
        """Add a row, unless it only repeats the last. It `drops` a constant, or else is equal.

        The kernel sees only the definitions in `using`, and so proves more with less work.
        """
        kept = tuple(group for group in groups if group != 0)
        if Add(*kept) == Add(*Add.make_args(self.chain.end)):
            return
        self.chain = extended(
            self.chain,
            Relation.UP_TO_CONSTANT if drops else Relation.EQUAL,
            Add(*kept, evaluate=False),
            reason=reason,
            about=tuple(about),
            groups=kept,
            given=given,
            opaque=[known for known in self.chain.definitions if known not in using],
        )

    def knowing(self, definitions: Iterable[Definition]) -> None:
        self.chain = replace(self.chain, definitions=(*self.chain.definitions, *definitions))


def _hypotheses(model: Model) -> Iterator[Basic]:
    yield from model.conditions
    drawn = [statement.variable.leaf for statement in model.statements]
    supports = {
        statement.variable: statement.distribution.support for statement in model.statements
    }
    for variable in model.variables:
        if variable.domain.kind is not Kind.SCALAR:
            continue
        where = supports.get(variable) or support(variable.domain)
        if variable.choices:
            where = support(Domain.COUNT, lower=S.One, upper=variable.choices.size)
        for fact in where.facts(variable.value):
            if not depends(fact, set(drawn) - {variable.leaf}):
                yield for_every(model, fact)
