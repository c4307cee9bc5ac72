"""From the paths that a user names to the documents that they stand for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from derivations.checking.runner.settings import Settings, find_settings
from derivations.checking.sources import SUFFIXES, book_folder, is_written_by_hand
from derivations.errors import InputError
from derivations.files import read_text, relative_to

_PLACEHOLDER_BYTES = 1000


@dataclass(frozen=True)
class Target:
    path: Path
    settings: Settings
    # The folder that includes may not leave.
    root: Path
    # The content, if it comes from somewhere other than the file.
    text: str | None = None
    # Macros are then looked for in all that folder, even if nothing marks it as a project.
    is_in_named_folder: bool = False


def find_targets(paths: Sequence[Path]) -> list[Target]:
    """Each document once: files as they are named, and the content of folders in name order."""
    settings_of = cache(find_settings)
    targets: dict[str, Target] = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        files = list(_walk(path)) if is_folder else [path]
        if not files:
            raise InputError(f"{path}: no Markdown, LaTeX or notebook files are in this folder")
        root = _root(path if is_folder else path.parent)
        for file in files:
            settings = settings_of(file.parent)
            if not is_excluded(file, settings):
                target = Target(file, settings, settings.root or root, None, is_folder)
                targets.setdefault(os.path.realpath(file), target)
    return list(targets.values())


def text_target(path: Path, text: str | None) -> Target:
    """A document that goes by the name of `path`. If there is `text`, it stands for the file."""
    settings = find_settings(path.parent)
    return Target(path, settings, settings.root or _root(path.parent), text)


def _root(folder: Path) -> Path:
    return book_folder(folder) or folder


def targets_above(part: Target) -> Iterator[Target]:
    """The documents beside a file and in the folders above it, among which its main file is."""
    file = Path(os.path.realpath(part.path))
    # With nothing to mark the project, a chapter is still often one folder below its book.
    top = Path(os.path.realpath(part.settings.root or part.root.parent))
    for folder in (up for up in file.parents if up.is_relative_to(top)):
        with suppress(OSError, InputError):
            for path in sorted(folder.iterdir()):
                if path != file and path.suffix.lower() in SUFFIXES and os.path.isfile(path):
                    yield text_target(path, None)


def shared_settings(paths: Sequence[Path]) -> Settings:
    """The settings of the folder that holds all `paths`, which govern the run as a whole."""
    try:
        folder = os.path.commonpath([os.path.realpath(path) for path in paths])
    except ValueError:  # they are on two drives of Windows
        return Settings()
    return find_settings(Path(folder))


def is_empty(file: Path) -> bool:
    """Whether a file is a placeholder, with nothing but white space."""
    try:
        return (
            file.stat().st_size < _PLACEHOLDER_BYTES
            and not read_text(file, limit=_PLACEHOLDER_BYTES).strip()
        )
    except (OSError, InputError):
        return False


def _walk(top: Path) -> Iterator[Path]:
    inside = top.resolve()
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if is_written_by_hand(Path(folder, name)))
        for name in sorted(names):
            file = Path(folder, name)
            if name.startswith(".") or file.suffix.lower() not in SUFFIXES or not file.is_file():
                continue
            leads_out = file.is_symlink() and not file.resolve().is_relative_to(inside)
            if not (leads_out or is_empty(file)):
                yield file


def is_excluded(file: Path, settings: Settings) -> bool:
    if not (settings.exclude and settings.root):
        return False
    relative = relative_to(file.parent.resolve() / file.name, settings.root)
    names = [*relative.parts, *(part.as_posix() for part in (relative, *relative.parents[:-1]))]
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in settings.exclude]
    return any(fnmatch(name, pattern) for name in names for pattern in patterns)
