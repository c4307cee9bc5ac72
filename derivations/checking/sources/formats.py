"""Which scanner reads which file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from derivations.checking.document import Source
from derivations.checking.sources.draft import Draft
from derivations.checking.sources.markdown import MarkdownScanner
from derivations.checking.sources.settings import LANGUAGES, find_macros
from derivations.checking.sources.tex import TexScanner
from derivations.errors import InputError

TEX_SUFFIXES = frozenset({".tex", ".ltx", ".latex", ".rnw", ".rtex"})
MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".qmd", ".rmd", ".myst"})
SUFFIXES = TEX_SUFFIXES | MARKDOWN_SUFFIXES | {".ipynb"}

MAX_TEXT_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # mostly pictures, which are not read

_IS_TEXT = {"markdown": True, "code": False, "raw": False}
_LOOKS_LIKE_TEX = re.compile(r"^[ \t]*\\(?:documentclass|begin\{document\}|section|chapter)", re.M)


def size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_TEXT_BYTES


def is_tex(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in TEX_SUFFIXES or (suffix not in SUFFIXES and bool(_LOOKS_LIKE_TEX.search(text)))


def sources_of(path: Path, text: str) -> list[Source]:
    return (
        list(_cells(path, text)) if path.suffix.lower() == ".ipynb" else [Source(str(path), text)]
    )


class FileDraft(Draft):
    """Reads a file alone, and follows none of its includes."""

    def include(self, name: str, *, folder: str = "", macros_only: bool = False) -> str | None:
        return "includes are not followed"

    def define(self, text: str, source: Source) -> None:
        passages, problems = len(self.passages), len(self.problems)
        TexScanner(Source(source.path, text, source.cell), self).scan()
        self.keep_definitions(passages)
        del self.problems[problems:]

    def scan(self, path: Path, text: str) -> None:
        """Read a file that a document names, or that holds its macros."""
        for source in sources_of(path, text):
            self.scan_source(source)

    def scan_source(self, source: Source, *, macros_only: bool = False) -> None:
        suffix = Path(source.path).suffix.lower()
        if suffix in MARKDOWN_SUFFIXES or suffix == ".ipynb":
            MarkdownScanner(source, self).scan()
        elif suffix in LANGUAGES:
            for definitions in find_macros(source.text, suffix).definitions:
                self.define(definitions, source)
        else:
            TexScanner(source, self, preamble_only=macros_only).scan()


def _cells(path: Path, text: str) -> Iterator[Source]:
    """A notebook's cells of text, numbered from 1 among all its cells."""
    try:
        for number, cell in enumerate(json.loads(text)["cells"], start=1):
            content = "".join(cell["source"]).replace("\r\n", "\n").replace("\r", "\n")
            if _IS_TEXT[cell["cell_type"]] or content.startswith(("%%latex", "%%markdown")):
                yield Source(str(path), content.encode(errors="replace").decode(), number)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not a notebook: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a Jupyter notebook of format 4") from None
