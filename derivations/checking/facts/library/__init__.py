"""Standard results, as facts that a step may use though the document does not state them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.conventions import Conventions
from derivations.checking.facts.fact import Fact
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import names

if TYPE_CHECKING:
    from derivations.checking.facts.scope import Scope


@dataclass(frozen=True)
class Proposal:
    """Results that are tried together: rewritings, and hypotheses for the kernel."""

    facts: tuple[Fact, ...] = ()
    equations: tuple[Fact, ...] = ()
    random: frozenset[str] = frozenset()
    independent: tuple[frozenset[str], ...] = ()
    # Whether the text states all of it, so that no convention was guessed.
    is_firm: bool = False


class Library:
    def __init__(self, scope: Scope) -> None:
        self._conventions = Conventions(scope.vocabulary)

    def definitions(self, name: str, chain: Chain) -> list[Fact]:
        return self._conventions.definitions(name)

    def proposals(self, sides: tuple[Node, Node], chain: Chain) -> Iterator[Proposal]:
        for name in sorted(names(sides[0]) | names(sides[1])):
            if facts := self._conventions.others(name):
                yield Proposal(tuple(facts))
