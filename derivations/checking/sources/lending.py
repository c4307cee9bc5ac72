"""A book's folder, which lends a page the commands that the page leaves undefined."""

# Path.is_file and its kin raise for a name that is too long or may not be read; os.path does not.
# ruff: noqa: PTH110, PTH113

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import Path

from derivations.checking.document import Kind, Source
from derivations.checking.latex.definitions import Definitions, Macro, environment_macros
from derivations.checking.latex.macros import is_standard
from derivations.checking.sources.formats import SUFFIXES, TEX_SUFFIXES, FileDraft, size_limit
from derivations.checking.sources.settings import LANGUAGES, find_macros
from derivations.checking.sources.syntax import COMMAND, DEFINES
from derivations.errors import InputError
from derivations.files import read_text

MAX_PROJECT_ENTRIES = 100_000
# A larger script or page is a library or a build's output.
MAX_SETTINGS_BYTES = 300_000

_BOOK_FILES = frozenset(
    {"_quarto.yml", "_bookdown.yml", "_site.yml", "index.Rmd", "_config.yml", "conf.py", "myst.yml"}
    | {"mkdocs.yml", "mkdocs.yaml", "book.toml", "hugo.toml"}
    | {"docusaurus.config.js", "docusaurus.config.ts"}
)
_PROJECT_MARKS = _BOOK_FILES | {".git", "derivations.toml"}
_GENERATED = frozenset({"node_modules", "site-packages", "__pycache__", "_build", "_site", "_book"})
# Hidden folders in which site generators and editors keep their settings.
_SETTINGS_FOLDERS = frozenset({".vitepress", ".vuepress", ".crossnote", ".vscode"})
_STYLE_SUFFIXES = frozenset({".sty", ".cls", ".def"})
_MAY_DEFINE = re.compile(rf"{DEFINES.pattern}|[mM]acros|physics|in[-_]header|before[-_]body|math:")
_IS_BUILT = re.compile(r"""<meta\s[^>]*name=["']generator""")
_TYPEFACE = re.compile(r"\\(?:math(?:bbm?|bf|ds|rm|sf|cal|scr)|boldsymbol|bm|text|operatorname)")
_NAMES = re.compile(rf"\\begin\s*\{{([^{{}}\\]+)\}}|{COMMAND}")


class _Role(IntEnum):
    """Whom a file's definitions are meant for. The lower goes first."""

    SITE = 0  # every page of a site
    NOTATION = 1  # other files, since it has no display of its own
    PAGE = 2  # itself


@dataclass(frozen=True)
class _Lender:
    path: Path
    role: _Role
    definitions: Definitions
    headers: tuple[Path, ...] = ()
    # The folder of the book that it belongs to.
    book: Path = Path()
    # Whether a book's settings put it before every page, in one form of output or in all.
    is_header: bool = False


@dataclass(frozen=True)
class Loan:
    """What a page asked for, and what it got. Plain data, so that it can be cached."""

    page: str = ""
    commands: tuple[str, ...] = ()
    # A LaTeX document with a preamble of its own takes no new meaning for a standard command.
    is_standalone: bool = False
    definitions: str = ""


class Project:
    """One look at a folder, taken when it is first needed.

    Subfolders are searched if `whole` is set, or if a repository or a book's settings mark `root`.
    """

    def __init__(self, root: Path, *, whole: bool = False) -> None:
        self._root, self._whole = Path(os.path.realpath(root)), whole

    @property
    def files(self) -> list[Path]:
        """The files that may hold macros."""
        return list(self._books)

    def lend(self, page: Path, commands: Iterable[str], *, is_standalone: bool = False) -> Loan:
        asked, place = tuple(sorted(set(commands))), Path(os.path.realpath(page))
        if not asked:
            return Loan()
        lent: Definitions = {}
        # A definition's own commands mean what they mean in the file that it comes from.
        pending: list[tuple[str, _Lender | None]] = [(name, None) for name in asked]
        seen = set(asked)
        for name, via in pending:
            is_local = via and name in via.definitions and not is_standard(name)
            lender = via if is_local else self._lender(name, place, is_standalone)
            if lender:
                lent[name] = lender.definitions[name]
                needed = sorted(commands_in(lent[name].signature + lent[name].body) - seen)
                pending += [(other, lender) for other in needed]
                seen.update(needed)
        text = "\n".join(macro.definition(name) for name, macro in lent.items())
        return Loan(str(page), asked, is_standalone, text)

    def honours(self, loan: Loan) -> bool:
        """Whether the page would get the same again."""
        return loan == self.lend(Path(loan.page), loan.commands, is_standalone=loan.is_standalone)

    def _lender(self, name: str, page: Path, is_standalone: bool) -> _Lender | None:
        """The file to borrow from, if those with the best claim agree."""
        ranked = defaultdict(list)
        for lender in self._lenders.get(name, ()):
            if lender.path != page:
                ranked[_rank(lender, page)].append(lender)
        if not ranked:
            return None
        distance, role, _ = best = min(ranked)
        if is_standard(name) and (is_standalone or distance > 0 or role is _Role.PAGE):
            return None
        # Text is left unchecked only on the word of a file that is meant for this page.
        if _hides(ranked[best][0].definitions[name]) and (is_standalone or role is _Role.PAGE):
            return None
        meanings = {lender.definitions[name].gist for lender in ranked[best]}
        # The headers for print and for the web set the same text, each with the fonts that it has.
        if all(lender.is_header for lender in ranked[best]):
            meanings = {_TYPEFACE.sub("", meaning) for meaning in meanings}
        return ranked[best][0] if len(meanings) == 1 else None

    @cached_property
    def _books(self) -> dict[Path, Path]:
        """Each file that may hold macros, and the folder of its book."""
        files: dict[Path, Path] = {}
        is_deep = self._whole or any(os.path.lexists(self._root / name) for name in _PROJECT_MARKS)
        folders, entries = [(self._root, self._root)], 0
        for folder, book in folders:
            listing = _listing(folder)
            entries += len(listing)
            if entries > MAX_PROJECT_ENTRIES:
                break
            book = folder if _BOOK_FILES.intersection(entry.name for entry in listing) else book
            for entry in listing:
                if not entry.is_dir(follow_symlinks=False):
                    if _may_hold_macros(entry.name) and self._is_inside(entry):
                        files[folder / entry.name] = book
                elif is_deep and (
                    entry.name in _SETTINGS_FOLDERS or is_written_by_hand(folder / entry.name)
                ):
                    folders.append((folder / entry.name, book))
        return files

    def _is_inside(self, entry: os.DirEntry[str]) -> bool:
        is_link = entry.is_symlink()
        return (
            not is_link or Path(os.path.realpath(entry)).is_relative_to(self._root)
        ) and os.path.isfile(entry)

    @cached_property
    def _lenders(self) -> dict[str, list[_Lender]]:
        found = [
            replace(lender, book=self._books[lender.path]) for lender in _read_all(self._books)
        ]
        headers = {path for lender in found if lender.role is _Role.SITE for path in lender.headers}
        by_name = defaultdict(list)
        for lender in found:
            if lender.path in headers:
                lender = replace(lender, role=min(lender.role, _Role.NOTATION), is_header=True)
            for name in lender.definitions:
                by_name[name].append(lender)
        return by_name


def _rank(lender: _Lender, page: Path) -> tuple[int, _Role, int]:
    """The page's own book goes first, then the role, then the nearest of files meant for others."""
    in_book = lender.book == page.parent or page.is_relative_to(lender.book)
    role = lender.role
    if role is _Role.SITE and page.suffix.lower() in TEX_SUFFIXES:
        role = _Role.PAGE
    shared = 0 if role is _Role.PAGE else len(Path(os.path.commonpath([lender.path, page])).parts)
    return -len(lender.book.parts) if in_book else 1, role, -shared


def _hides(macro: Macro) -> bool:
    body = macro.body.strip()
    return body in (r"\begin{comment}", r"\iffalse") or bool(macro.signature and not body)


def commands_in(text: str) -> set[str]:
    """The names that `text` may need, those of its environments among them."""
    names: set[str] = set()
    for found in _NAMES.finditer(text):
        names.update(environment_macros(found[1].strip()) if found[1] else [found[0]])
    return names


def book_folder(path: Path) -> Path | None:
    """The nearest folder at or above `path` that holds a book's settings."""
    start = Path(os.path.realpath(path))
    books = (f for f in (start, *start.parents) if any(os.path.isfile(f / n) for n in _BOOK_FILES))
    return next(books, None)


def is_written_by_hand(folder: Path) -> bool:
    hidden = folder.name.startswith(".") or folder.name in _GENERATED
    return not (hidden or os.path.exists(folder / "pyvenv.cfg"))


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)
    return []


def _may_hold_macros(name: str) -> bool:
    suffix = Path(name).suffix.lower()
    if suffix == ".py":
        return name == "conf.py"
    is_known = suffix in SUFFIXES or suffix in _STYLE_SUFFIXES or suffix in LANGUAGES
    return is_known and ".min." not in name and not name.startswith(".")


def _read_all(paths: Iterable[Path]) -> Iterator[_Lender]:
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            if lender := _read(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size)):
                yield lender


@lru_cache(maxsize=MAX_PROJECT_ENTRIES)
def _read(path: Path, stamp: tuple[int, ...]) -> _Lender | None:
    """`stamp` changes with the file, so that a long-lived process parses only what is new."""
    suffix = path.suffix.lower()
    draft = FileDraft()
    try:
        text = read_text(
            path, limit=MAX_SETTINGS_BYTES if suffix in LANGUAGES else size_limit(path)
        )
        if not _MAY_DEFINE.search(text) or (suffix == ".html" and _IS_BUILT.search(text)):
            return None
        if suffix in LANGUAGES:
            found = find_macros(text, suffix)
            for definitions in found.definitions:
                draft.define(definitions, Source(str(path), text))
            headers = tuple(Path(os.path.normpath(path.parent / name)) for name in found.headers)
            return _Lender(path, _Role.SITE, draft.macros.own, headers)
        draft.scan(path, text)
    except InputError:
        return None
    has_steps = any(
        passage.kind is Kind.DISPLAY and not DEFINES.search(passage.text)
        for passage in draft.passages
    )
    role = _Role.PAGE if has_steps and path.name != "index.Rmd" else _Role.NOTATION
    return _Lender(path, role, draft.macros.own)
