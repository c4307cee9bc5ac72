"""One document, from its main file, the files that it includes, and the macros that it borrows."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derivations.checking.document import BlockKind, Document, Kind, Passage, Source
from derivations.checking.findings import Diagnostic
from derivations.checking.latex.definitions import Macro
from derivations.checking.latex.macros import LENT
from derivations.checking.sources.formats import (
    MARKDOWN_SUFFIXES,
    MAX_TEXT_BYTES,
    TEX_SUFFIXES,
    FileDraft,
    is_tex,
    size_limit,
    sources_of,
)
from derivations.checking.sources.lending import Loan, Project, commands_in
from derivations.checking.sources.markdown import INCLUDE, MarkdownScanner
from derivations.checking.sources.tex import TexScanner
from derivations.errors import InputError
from derivations.files import read_text

MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 2_000

_HAS_PREAMBLE = re.compile(r"^[ \t]*\\documentclass(?!.*\{(?:subfiles|standalone)\})", re.MULTILINE)


@dataclass(frozen=True)
class Loaded:
    document: Document
    # What could not be read: unbalanced math, a missing include.
    problems: tuple[Diagnostic, ...]
    sources: tuple[Source, ...]
    # The files whose text, not only whose macros, is part of the document.
    included: tuple[Path, ...]
    # A message for each included file that is there but cannot be read.
    unreadable: tuple[str, ...] = ()
    loan: Loan = field(default_factory=Loan)


def read_document(path: str | Path) -> Document:
    return load(Path(path)).document


def load(
    path: Path,
    *,
    text: str | None = None,
    root: Path | None = None,
    macros: Sequence[Path] = (),
    consulting: Callable[[Path], None] = lambda path: None,
    project: Project | None = None,
    unsaved: Mapping[Path, str] | None = None,
) -> Loaded:
    """Read the file at `path`, or `text` under that name. No include may leave `root`.

    `consulting` is told of each file before it is read or looked for. It is not told of those
    that `project` searches for macros: see `Project.honours`. `unsaved` holds text that stands in
    for files, by their resolved paths.
    """
    project = project or (Project(root) if root else None)
    assembly = _Assembly(path, root or path.parent, consulting, project, unsaved or {})
    if text is None:
        consulting(path)
        text = assembly.text_of(path)
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    assembly.is_standalone = is_tex(path, text) and bool(_HAS_PREAMBLE.search(text))
    for shared in macros:
        consulting(shared)
        assembly.read(shared, macros_only=True)
    sources = sources_of(path, text)
    assembly.sources += sources
    for source in sources:
        (TexScanner if is_tex(path, text) else MarkdownScanner)(source, assembly).scan()
    return assembly.finish()


def may_include(path: Path) -> bool:
    """Whether other files may be parts of this one; much quicker than loading it."""
    if path.suffix.lower() not in MARKDOWN_SUFFIXES:
        return path.suffix.lower() in TEX_SUFFIXES
    try:
        text = read_text(path, limit=MAX_TEXT_BYTES) if path.is_file() else ""
    except (InputError, OSError):
        return False
    return any(INCLUDE.match(line) for line in text.split("\n") if "{" in line)


class _Assembly(FileDraft):
    def __init__(
        self,
        main: Path,
        root: Path,
        consulting: Callable[[Path], None],
        project: Project | None,
        unsaved: Mapping[Path, str],
    ) -> None:
        super().__init__()
        self._main, self._root, self._consulting = main, root.resolve(), consulting
        self._project, self._unsaved = project, unsaved
        self.is_standalone = False
        # The chain of files being read, outermost first.
        self._reading = [main]
        self.sources: list[Source] = []
        self._included: list[Path] = []
        self._unreadable: list[str] = []
        self._asked: set[str] = set()
        self._attempts = self._size = 0

    def text_of(self, path: Path) -> str:
        text = self._unsaved.get(Path(os.path.realpath(path))) if self._unsaved else None
        return read_text(path, limit=size_limit(path)) if text is None else text

    def meaning(self, name: str) -> Macro | None:
        """The scanner needs borrowed macros too, since one may open a display."""
        if name not in self.macros.own and name not in self._asked:
            self._asked.add(name)
            if definitions := self._borrow({name}).definitions:
                self.macros.read(f"{LENT}{{{definitions}}}")
        return super().meaning(name)

    def _borrow(self, commands: set[str]) -> Loan:
        if self._project is None:
            return Loan()
        return self._project.lend(self._main, commands, is_standalone=self.is_standalone)

    def finish(self) -> Loaded:
        texts = (passage.text for passage in self.passages if passage.kind is not Kind.PROSE)
        loan = self._borrow(self._asked | (commands_in("\n".join(texts)) - self.preamble))
        if loan.definitions:
            text = f"{LENT}{{{loan.definitions}}}"
            self.passages.insert(
                0, Passage(Kind.MACROS, self.sources[-1], 0, text, added=len(text))
            )
        return Loaded(
            Document(str(self._main), tuple(self.passages)),
            tuple(dict.fromkeys(self.problems)),
            tuple(self.sources),
            tuple(dict.fromkeys(self._included)),
            tuple(dict.fromkeys(self._unreadable)),
            loan,
        )

    def include(self, name: str, *, folder: str = "", macros_only: bool = False) -> str | None:
        self._attempts += 1
        if self._attempts > MAX_INCLUDES or self._size > MAX_TEXT_BYTES:
            return f"the limit is {MAX_INCLUDES} includes and {MAX_TEXT_BYTES / 1e6:g} MB in all"
        if len(self._reading) > MAX_INCLUDE_DEPTH:
            return f"the limit is {MAX_INCLUDE_DEPTH} includes within one another"
        try:
            inside = [
                p for p in self._places(name, folder) if p.resolve().is_relative_to(self._root)
            ]
            if not inside:
                return "it is outside the project's folder"
            for candidate in inside:
                self._consulting(candidate)
            path = next((path for path in inside if path.is_file()), None)
            if path is None:
                return "there is no such file in the project's folder"
            if path.resolve() in [outer.resolve() for outer in self._reading]:
                return "it includes itself"
            self.read(path, macros_only=macros_only)
        except InputError as error:
            if macros_only:
                return str(error)
            self._unreadable.append(str(error))
        except (OSError, RuntimeError, ValueError) as error:  # a loop of links; a NUL in a name
            return str(error)
        return None

    def _places(self, name: str, folder: str) -> list[Path]:
        # TeX looks beside the main file; `import` and `subfiles` look beside the including one.
        bases = [self._main.parent, self._reading[-1].parent]
        if self._reading[-1].suffix.lower() in MARKDOWN_SUFFIXES and name.startswith("/"):
            bases, name = [Path(os.path.relpath(self._root))], name.lstrip("/")
        elif self._reading[-1].suffix.lower() in MARKDOWN_SUFFIXES:
            # bookdown knits its chapters from the book's own folder.
            bases.append(Path(os.path.relpath(self._root)))
        spellings = (
            [name] if name.endswith((".sty", ".cls")) else [f"{name}.tex", name, f"{name}.Rnw"]
        )
        places = (
            os.path.normpath(base / folder / spelling) for base in bases for spelling in spellings
        )
        return list(map(Path, dict.fromkeys(places)))

    def read(self, path: Path, *, macros_only: bool) -> None:
        sources = sources_of(path, self.text_of(path))
        self._size += sum(len(source.text) for source in sources)
        self.sources += sources
        passages, problems, included = len(self.passages), len(self.problems), len(self._included)
        self._included.append(path)
        self._reading.append(path)
        block = self.open(BlockKind.FILE)
        for source in sources:
            self.scan_source(source, macros_only=macros_only)
        self.close(block)
        self._reading.pop()
        if macros_only:
            self.keep_definitions(passages)
            del self.problems[problems:], self._included[included:]
