"""What a run asks of the reader. Plain data, so that it can be sent to a worker."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from derivations.checking.document import Place

# Told the place of a step before work on it starts, and None when a formula is done. It then
# returns whether any work on that formula was interrupted.
Watch = Callable[[Place | None], bool | None]


@dataclass(frozen=True)
class Options:
    # Book-wide settings, in LaTeX: `\sigma > 0`, `P = I - H`, `\newcommand{\R}{\mathbb{R}}`.
    assume: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()
    # Steps on this line, of any of the document's files, get `Step.explanation`.
    explain: int | None = None
    # Watched places to leave alone, each with the limit that it passed.
    give_up: Mapping[Place, str] = field(default_factory=dict)
