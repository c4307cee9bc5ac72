"""Waiting for a document to be saved."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from derivations.checking.runner.discovery import find_targets
from derivations.errors import InputError

_POLL_SECONDS = 0.2


def wait_for_change(paths: Sequence[Path], others: Iterable[Path], *, since: float) -> None:
    """Return once a document under `paths`, its settings or one of `others` changes.

    `since` is when the last run began, so that a save during that run is not missed.
    """
    others = list(others)
    before = _state(paths, others)
    now = time.time()
    saved_meanwhile = any(since < modified <= now for modified, _ in before[1].values())
    while not saved_meanwhile and _state(paths, others) == before:
        time.sleep(_POLL_SECONDS)
    time.sleep(_POLL_SECONDS / 2)  # editors save in several moves


def _state(
    paths: Sequence[Path], others: list[Path]
) -> tuple[object, dict[Path, tuple[float, int]]]:
    try:
        targets = find_targets(paths)
    except InputError as error:
        return str(error), {}
    stamps = {}
    for path in (*(target.path for target in targets), *others):
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_mtime, status.st_size
    return targets, stamps
