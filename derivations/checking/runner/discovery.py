"""From the paths that a user names to the documents that they stand for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from derivations.checking.runner.settings import Settings, find_settings
from derivations.checking.sources import SUFFIXES
from derivations.errors import InputError
from derivations.files import read_text, relative_to

_GENERATED = frozenset({"node_modules", "site-packages", "__pycache__", "_build", "_site", "_book"})
_PLACEHOLDER_BYTES = 1000


@dataclass(frozen=True)
class Target:
    path: Path
    settings: Settings
    # The folder that includes may not leave.
    root: Path
    # The content, if it comes from somewhere other than the file.
    text: str | None = None


def find_targets(paths: Sequence[Path]) -> list[Target]:
    """Each document once: files as they are named, and the content of folders in name order."""
    settings_of = cache(find_settings)
    targets: dict[str, Target] = {}
    for path in paths:
        is_folder = os.path.isdir(path)
        files = list(_walk(path)) if is_folder else [path]
        if not files:
            raise InputError(f"{path}: no Markdown, LaTeX or notebook files are in this folder")
        for file in files:
            settings = settings_of(file.parent)
            if not _is_excluded(file, settings):
                root = settings.root or (path if is_folder else path.parent)
                targets.setdefault(os.path.realpath(file), Target(file, settings, root))
    return list(targets.values())


def text_target(path: Path, text: str) -> Target:
    """A document that goes by the name of `path`, whatever that file holds."""
    settings = find_settings(path.parent)
    return Target(path, settings, settings.root or path.parent, text)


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
        folders[:] = sorted(name for name in folders if _is_written_by_hand(Path(folder, name)))
        for name in sorted(names):
            file = Path(folder, name)
            if name.startswith(".") or file.suffix.lower() not in SUFFIXES or not file.is_file():
                continue
            leads_out = file.is_symlink() and not file.resolve().is_relative_to(inside)
            if not (leads_out or is_empty(file)):
                yield file


def _is_written_by_hand(folder: Path) -> bool:
    hidden = folder.name.startswith(".") or folder.name in _GENERATED
    return not (hidden or os.path.exists(folder / "pyvenv.cfg"))


def _is_excluded(file: Path, settings: Settings) -> bool:
    if not (settings.exclude and settings.root):
        return False
    relative = relative_to(file.parent.resolve() / file.name, settings.root)
    names = [*relative.parts, *(part.as_posix() for part in (relative, *relative.parents[:-1]))]
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in settings.exclude]
    return any(fnmatch(name, pattern) for name in names for pattern in patterns)
