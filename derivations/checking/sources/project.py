"""One document, from its main file and the files that it includes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derivations.checking.document import Document, Passage, Source
from derivations.checking.findings import Diagnostic
from derivations.checking.sources.markdown import INCLUDE, MarkdownScanner
from derivations.checking.sources.tex import TexScanner, keep_definitions
from derivations.errors import InputError
from derivations.files import read_text

TEX_SUFFIXES = frozenset({".tex", ".ltx", ".latex"})
_MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst"})
SUFFIXES = TEX_SUFFIXES | _MARKDOWN_SUFFIXES | {".ipynb"}

MAX_TEXT_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # mostly pictures, which are not read
MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 2_000

_LOOKS_LIKE_TEX = re.compile(r"^\s*\\(?:documentclass|begin\{document\}|section|chapter)", re.M)


@dataclass(frozen=True)
class Loaded:
    document: Document
    # What could not be read: unbalanced math, a missing include.
    problems: tuple[Diagnostic, ...]
    sources: tuple[Source, ...]
    # The files whose text, not only whose macros, is part of the document.
    included: tuple[Path, ...]


def read_document(path: str | Path) -> Document:
    return load(Path(path)).document


def load(
    path: Path,
    *,
    text: str | None = None,
    root: Path | None = None,
    macros: Sequence[Path] = (),
    consulting: Callable[[Path], None] = lambda path: None,
) -> Loaded:
    """Read the file at `path`, or `text` under that name. No include may leave `root`.

    `consulting` is told of each file before it is read or looked for.
    """
    suffix = path.suffix.lower()
    if text is None:
        consulting(path)
        text = read_text(path, limit=size_limit(path))
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    project = _Project(path.parent, (root or path.parent).resolve(), consulting, [path])
    for shared in macros:
        consulting(shared)
        project.read(shared, macros_only=True)
    if suffix in TEX_SUFFIXES or (suffix not in SUFFIXES and _LOOKS_LIKE_TEX.search(text)):
        project.sources.append(Source(str(path), text))
        TexScanner(project.sources[-1], project).scan()
    else:
        for source in _cells(path, text) if suffix == ".ipynb" else [Source(str(path), text)]:
            project.sources.append(source)
            MarkdownScanner(source, project).scan()
    return Loaded(
        Document(str(path), tuple(project.passages)),
        tuple(dict.fromkeys(project.problems)),
        tuple(project.sources),
        tuple(dict.fromkeys(project.included)),
    )


def may_include(path: Path) -> bool:
    """Whether other files may be parts of this one; much quicker than loading it."""
    if path.suffix.lower() not in _MARKDOWN_SUFFIXES:
        return path.suffix.lower() in TEX_SUFFIXES
    try:
        text = read_text(path, limit=MAX_TEXT_BYTES) if path.is_file() else ""
    except (InputError, OSError):
        return False
    return any(INCLUDE.match(line) for line in text.split("\n") if "{" in line)


def size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_TEXT_BYTES


def _cells(path: Path, text: str) -> Iterator[Source]:
    """A notebook's Markdown cells, numbered from 1 among all its cells."""
    try:
        for number, cell in enumerate(json.loads(text)["cells"], start=1):
            if cell["cell_type"] == "markdown":
                content = "".join(cell["source"]).replace("\r\n", "\n").replace("\r", "\n")
                yield Source(str(path), content.encode(errors="replace").decode(), number)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not a notebook: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a Jupyter notebook of format 4") from None


@dataclass
class _Project:
    folder: Path
    root: Path
    consulting: Callable[[Path], None]
    # The chain of files being read, outermost first.
    reading: list[Path]
    passages: list[Passage] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    included: list[Path] = field(default_factory=list)
    openers: set[str] = field(default_factory=set)
    closers: set[str] = field(default_factory=set)
    wrappers: set[str] = field(default_factory=set)
    attempts: int = 0
    size: int = 0

    def include(self, name: str, *, folder: str = "", macros_only: bool = False) -> str | None:
        self.attempts += 1
        if self.attempts > MAX_INCLUDES or self.size > MAX_TEXT_BYTES:
            return f"the limit is {MAX_INCLUDES} includes and {MAX_TEXT_BYTES / 1e6:g} MB in all"
        if len(self.reading) > MAX_INCLUDE_DEPTH:
            return f"the limit is {MAX_INCLUDE_DEPTH} includes within one another"
        # TeX looks beside the main file; `import` and `subfiles` look beside the including one.
        bases = [self.folder, self.reading[-1].parent]
        if self.reading[-1].suffix.lower() in _MARKDOWN_SUFFIXES and name.startswith("/"):
            bases, name = [Path(os.path.relpath(self.root))], name.lstrip("/")
        candidates = [
            Path(os.path.normpath(base / folder / spelling))
            for base in bases
            for spelling in (f"{name}.tex", name)
        ]
        try:
            inside = [path for path in candidates if path.resolve().is_relative_to(self.root)]
            if not inside:
                return "it is outside the project's folder"
            for candidate in inside:
                self.consulting(candidate)
            path = next((path for path in inside if path.is_file()), None)
            if path is None:
                return "there is no such file in the project's folder"
            if path.resolve() in [outer.resolve() for outer in self.reading]:
                return "it includes itself"
            self.read(path, macros_only=macros_only)
        except (InputError, OSError, RuntimeError) as error:  # RuntimeError: a loop of links
            return str(error)
        return None

    def read(self, path: Path, *, macros_only: bool) -> None:
        source = Source(str(path), read_text(path, limit=MAX_TEXT_BYTES))
        self.size += len(source.text)
        self.sources.append(source)
        passages, problems, included = len(self.passages), len(self.problems), len(self.included)
        self.included.append(path)
        self.reading.append(path)
        if path.suffix.lower() in _MARKDOWN_SUFFIXES:
            MarkdownScanner(source, self).scan()
        else:
            TexScanner(source, self).scan(preamble_only=macros_only)
        self.reading.pop()
        if macros_only:
            keep_definitions(self.passages, passages)
            del self.problems[problems:], self.included[included:]
