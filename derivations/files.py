"""Reading a user's text, and writing output so that a failed run loses nothing."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from derivations.errors import InputError

CHANGED = "the file has changed since it was read"


def decode(data: bytes, name: str) -> str:
    """UTF-8 text with `\\n` line ends and no byte-order mark."""
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        cause = f"the file is binary or UTF-16 (line {line} has a NUL byte)"
        raise InputError(f"{name}: {cause}; only UTF-8 text is read")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: the file is not UTF-8; save it as UTF-8") from None
    return plain_text(text)


def plain_text(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, *, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}") from None
    if len(data) > limit:
        raise InputError(f"{path}: the file is past the size limit of {limit / 1e6:g} MB")
    return data


def read_text(path: Path, *, limit: int) -> str:
    return decode(read_bytes(path, limit=limit), str(path))


def replace_file(path: Path, content: str | bytes, *, expected: bytes | None = None) -> None:
    """Write `content` to `path` whole, or leave the file as it was.

    A read-only file is refused, and so is one that no longer holds what is `expected`.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if path.is_char_device() or path.is_fifo():  # /dev/stdout is written to, not replaced
            path.write_bytes(data)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".derivations-") as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(data)
            if target.exists():
                _succeed(draft, target)
            if expected is not None and target.read_bytes() != expected:
                raise OSError(CHANGED)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {cause_of(error)}") from None


def _succeed(draft: Path, target: Path) -> None:
    """Make the draft fit to take the place of the file."""
    status = target.stat()
    # A rename needs no leave to write the file, and root has that leave anyway.
    if not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError("the file is read-only")
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, status.st_uid, status.st_gid)
    shutil.copymode(target, draft)


def relative_to(path: Path, folder: Path) -> Path:
    """The way from `folder` to `path`; between two drives of Windows, `path` itself."""
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:
        return path


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
