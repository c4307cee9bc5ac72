"""Findings of earlier runs. An entry counts only while nothing that it rests on has changed."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from derivations.checking.document import Place, Source
from derivations.checking.findings import Counterexample, Diagnostic, Edit, Fix, Step, Use
from derivations.checking.runner.discovery import Target
from derivations.checking.sources import Loan
from derivations.errors import InputError
from derivations.files import replace_file

CACHE_FOLDER = ".derivations_cache"


@dataclass(frozen=True)
class Checked:
    """All that a run needs to know about one document."""

    steps: tuple[Step, ...]
    diagnostics: tuple[Diagnostic, ...]
    sources: tuple[Source, ...]
    included: tuple[str, ...]
    # The digest of each file that was read or looked for.
    inputs: tuple[tuple[str, str], ...]
    # The macros that it took from its project.
    loan: Loan
    unreadable: tuple[str, ...]


_PACKAGE = Path(__file__).parents[2]
_RECORDS: dict[str, type] = {
    kind.__name__: kind
    for kind in (Checked, Counterexample, Diagnostic, Edit, Fix, Loan, Place, Source, Step, Use)
}


def recall(folder: Path, target: Target) -> Checked | None:
    try:
        seal, _, body = _entry(folder, target).read_bytes().partition(b"\n")
    except OSError:
        return None
    if seal != _seal(target, body):
        return None
    checked: Checked = json.loads(body, object_hook=_revived)
    unchanged = all(file_digest(Path(name)) == digest for name, digest in checked.inputs)
    return checked if unchanged else None


def remember(folder: Path, target: Target, checked: Checked) -> None:
    body = json.dumps(checked, default=lambda item: {"": type(item).__name__, **vars(item)})
    with suppress(OSError, InputError):  # a folder that cannot be written costs only time
        if not folder.is_dir():
            folder.mkdir(parents=True)
            (folder / ".gitignore").write_text("*\n")
        replace_file(_entry(folder, target), _seal(target, body.encode()) + b"\n" + body.encode())


def _entry(folder: Path, target: Target) -> Path:
    return folder / _digest(ascii((target.path.absolute(), target.path)).encode())[:32]


def _seal(target: Target, body: bytes) -> bytes:
    """Changes with the checker, the settings, and any damage to the entry."""
    return _digest(ascii((_checker(), target)).encode() + body).encode()


@cache
def _checker() -> tuple[str, ...]:
    # The code itself, since its version number stays the same between two commits.
    files = [path for path in _PACKAGE.rglob("*.*") if path.suffix != ".pyc" and path.is_file()]
    code = [path.read_bytes() for path in sorted(files)]
    return _digest(b"".join(code)), *map(version, ("sympy", "python-flint", "markdown-it-py"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return "absent"


def _revived(record: dict[str, Any]) -> object:
    if "" not in record:
        return record
    kind = _RECORDS[record.pop("")]
    return kind(**{name: _frozen(value) for name, value in record.items()})


def _frozen(value: object) -> object:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
