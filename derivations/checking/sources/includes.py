"""What a scanner may ask of the document that its file is a part of."""

from __future__ import annotations

from typing import Protocol

from derivations.checking.document import Passage
from derivations.checking.findings import Diagnostic


class Project(Protocol):
    """What the files of one document share."""

    passages: list[Passage]
    problems: list[Diagnostic]
    # The author's own names for the start and the end of a display, and for a whole one.
    openers: set[str]
    closers: set[str]
    wrappers: set[str]

    def include(self, name: str, *, folder: str = "", macros_only: bool = False) -> str | None:
        """Read a file in place, or say why not."""
