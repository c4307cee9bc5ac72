"""Chains of steps, each decided by the kernel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sympy import Basic, Expr

from derivations.calc.reasons import Reason
from derivations.kernel.claim import Claim, Definition, Outcome, Relation, Verdict


@dataclass(frozen=True)
class Step:
    """One row of a chain. The kernel decides it when its outcome is first asked for."""

    left: Expr
    right: Expr
    # The same two rows, with named densities written out.
    claim: Claim
    reason: Reason | None = None
    note: str = ""
    # The variables that the reason speaks of.
    about: tuple[Basic, ...] = ()

    @property
    def relation(self) -> Relation:
        return self.claim.relation

    @cached_property
    def outcome(self) -> Outcome:
        from derivations.kernel.decide import decide

        return decide(self.claim)

    @property
    def proved(self) -> bool:
        return self.outcome.verdict is Verdict.PROVED


@dataclass(frozen=True)
class Chain:
    """A first row and the steps from it. Each method returns a chain that is one step longer."""

    start: Expr
    varying: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    definitions: tuple[Definition, ...] = ()
    steps: tuple[Step, ...] = ()

    @property
    def end(self) -> Expr:
        return self.steps[-1].right if self.steps else self.start

    @property
    def proved(self) -> bool:
        return all(step.proved for step in self.steps)
