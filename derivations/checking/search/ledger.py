"""What the search may ask about the steps before the one in hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.scope import Scope

if TYPE_CHECKING:
    from derivations.checking.search.claims import Justification


class Ledger(Protocol):
    """Only earlier steps are ever asked about, so no ruling can depend on itself."""

    @property
    def scope(self) -> Scope: ...

    def justification(self, chain: Chain, at: int) -> Justification | None:
        """That of an accepted step."""

    def is_settled(self, chain: Chain) -> bool:
        """Whether all of a chain's steps were accepted, so that it states nothing new."""

    def is_faulty(self, chain: Chain) -> bool:
        """Whether a chain ends in a wrong row."""
