"""Waiting for a document to be saved."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from derivations.checking.runner.discovery import find_targets
from derivations.checking.sources import Project
from derivations.errors import InputError

_POLL_SECONDS = 0.04
# A large project is looked at less often, so that waiting takes a small share of one core.
_REST_PER_LOOK = 10


def wait_for_change(paths: Sequence[Path], others: Iterable[Path], *, since: float) -> None:
    """Return once a document under `paths`, its settings, its macros or one of `others` changes.

    `since` is when the last run began, so that a save during that run is not missed.
    """
    others = list(others)
    started = time.process_time()
    before = _state(paths, others)
    rest = max(_POLL_SECONDS, _REST_PER_LOOK * (time.process_time() - started))
    now = time.time()
    saved_meanwhile = any(since < modified <= now for modified, _ in before[1].values())
    while not saved_meanwhile and _state(paths, others) == before:
        time.sleep(rest)
    time.sleep(_POLL_SECONDS)  # editors save in several moves


def _state(
    paths: Sequence[Path], others: list[Path]
) -> tuple[object, dict[Path, tuple[float, int]]]:
    try:
        targets = find_targets(paths)
    except InputError as error:
        return str(error), {}
    roots = {(target.root, target.is_in_named_folder) for target in targets}
    lenders = (file for root, whole in roots for file in Project(root, whole=whole).files)
    stamps = {}
    for path in (*(target.path for target in targets), *others, *lenders):
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_mtime, status.st_size
    return targets, stamps
