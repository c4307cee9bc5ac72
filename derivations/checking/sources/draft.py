"""What the scanners of one document's files share, and may ask of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

from derivations.checking.document import Block, BlockKind, Kind, Passage, Source
from derivations.checking.findings import Diagnostic
from derivations.checking.latex.definitions import Macro
from derivations.checking.latex.macros import Macros, Purse, package
from derivations.checking.sources.syntax import DEFINES

_MAX_BLOCK_DEPTH = 50


class Draft(ABC):
    """A document while it is being read."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.problems: list[Diagnostic] = []
        # Only the author's macros matter in prose, where a footnote or an overlay is printed.
        self.macros = Macros(package("programming"), Purse())
        # The names that are defined before `\begin{document}`.
        self.preamble: set[str] = set()
        self.within: tuple[Block, ...] = ()
        self._blocks = 0

    @abstractmethod
    def include(self, name: str, *, folder: str = "", macros_only: bool = False) -> str | None:
        """Read a file in place, or say why not."""

    @abstractmethod
    def define(self, text: str, source: Source) -> None:
        """Read the definitions in a piece of LaTeX that a setting in `source` holds."""

    def meaning(self, name: str) -> Macro | None:
        return self.macros.meaning(name)

    def open(self, kind: BlockKind, name: str = "", label: str = "", cites: str = "") -> Block:
        self._blocks += 1
        block = Block(kind, self._blocks, name, label, cites)
        if len(self.within) < _MAX_BLOCK_DEPTH:
            self.within += (block,)
        return block

    def close(self, block: Block) -> None:
        """End a block, and those that were left open in it."""
        if block in self.within:
            self.within = self.within[: self.within.index(block)]

    def keep_definitions(self, first: int) -> None:
        """Of the passages from `first` on, keep what text that is not printed can contribute."""
        # Markdown has its macros inside math.
        retyped = (
            replace(passage, kind=Kind.MACROS)
            if passage.kind in (Kind.INLINE, Kind.DISPLAY) and DEFINES.search(passage.text)
            else passage
            for passage in self.passages[first:]
        )
        self.passages[first:] = [
            passage for passage in retyped if passage.kind in (Kind.MACROS, Kind.DIRECTIVE)
        ]
