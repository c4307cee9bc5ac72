"""Which files an editor has open, and the check that is under way or done for each."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from derivations.checking.report.gaps import GAP_CODES, gaps
from derivations.checking.report.result import Report
from derivations.checking.runner.discovery import Target, is_excluded, text_target
from derivations.checking.runner.pool import Pool
from derivations.checking.runner.run import Run, judged
from derivations.checking.runner.worker import Cancelled
from derivations.checking.server.buffers import Buffer
from derivations.checking.sources import Project
from derivations.errors import InputError

# Keys that are pressed in one burst start one check.
_PAUSE_SECONDS = 0.03


@dataclass(frozen=True)
class Snapshot:
    """What was found in one version of a buffer, and how to ask again."""

    buffer: Buffer
    # Steps and diagnostics of this buffer alone, and the sources of its whole document.
    report: Report
    run: Run
    target: Target | None = None

    async def explained(self, line: int) -> Report:
        assert self.target
        report = await asyncio.to_thread(replace(self.run, explain=line).check, [self.target])
        return _part_in(self.buffer.path, report)


@dataclass(frozen=True)
class _Check:
    run: Run
    task: asyncio.Task[Snapshot | None]


class Session:
    """`publish` is given each snapshot that no newer edit has overtaken."""

    def __init__(self, pool: Pool, publish: Callable[[Snapshot], None]) -> None:
        self.buffers: dict[str, Buffer] = {}
        self._pool, self._publish = pool, publish
        self._checks: dict[str, _Check] = {}
        # For each buffer: the file that it is checked as a part of, and the files that it reads.
        self._main_files: dict[str, Path] = {}
        self._reads: dict[str, set[Path]] = {}
        self._projects: dict[tuple[Path, bool], Project] = {}

    def change(self, buffer: Buffer) -> None:
        is_new = buffer.uri not in self.buffers
        self.buffers[buffer.uri] = buffer
        if is_new:
            self._projects = {}
        self._start(buffer)
        if not is_new:
            self._start_readers_of(buffer)

    def close(self, uri: str) -> None:
        if buffer := self.buffers.pop(uri, None):
            self._checks.pop(uri).run.cancellation.cancel()
            self._main_files.pop(uri, None)
            self._reads.pop(uri, None)
            self._start_readers_of(buffer)

    def refresh(self) -> None:
        """Files on disk have changed. A document that they do not touch costs no new work."""
        self._projects = {}
        for buffer in self.buffers.values():
            self._start(buffer)

    def stop(self) -> None:
        for check in self._checks.values():
            check.run.cancellation.cancel()

    async def snapshot(self, uri: str) -> Snapshot | None:
        """The findings in the buffer as it is now; None if it changes before they are ready."""
        buffer = self.buffers.get(uri)
        while buffer and self.buffers.get(uri) is buffer:
            check = self._checks[uri]
            snapshot = await asyncio.shield(check.task)
            if self._checks.get(uri) is check:
                return snapshot
        return None

    def _start_readers_of(self, changed: Buffer) -> None:
        for uri, buffer in self.buffers.items():
            if uri != changed.uri and changed.path in self._reads.get(uri, ()):
                self._start(buffer)

    def _start(self, buffer: Buffer) -> None:
        if older := self._checks.get(buffer.uri):
            older.run.cancellation.cancel()
        unsaved = {other.path: other.text for other in self.buffers.values()}
        run = Run(self._pool, remember=True, unsaved=unsaved, projects=self._projects)
        self._checks[buffer.uri] = _Check(run, asyncio.create_task(self._check(buffer, run, older)))

    async def _check(self, buffer: Buffer, run: Run, older: _Check | None) -> Snapshot | None:
        await asyncio.sleep(_PAUSE_SECONDS)
        if older:
            await older.task  # so that fast typing cannot pile up threads that read the text
        if run.cancellation.is_set:
            return None
        try:
            snapshot = await asyncio.to_thread(self._snapshot_of, buffer, run)
        except Cancelled:
            return None
        except InputError as error:
            snapshot = Snapshot(buffer, Report(unreadable=(str(error),)), run)
        except Exception as error:
            logging.getLogger(__name__).exception("checking %s", buffer.path)
            cause = f"internal error, please report it: {error!r:.200}"
            snapshot = Snapshot(buffer, Report(unreadable=(cause,)), run)
        if run.cancellation.is_set:
            return None
        self._reads[buffer.uri] = _files_of(snapshot.report)
        self._publish(snapshot)
        return snapshot

    def _snapshot_of(self, buffer: Buffer, run: Run) -> Snapshot:
        alone = text_target(buffer.path, buffer.text)
        if not buffer.text.strip() or is_excluded(alone.path, alone.settings):
            return Snapshot(buffer, Report(), run)
        if buffer.uri not in self._main_files:
            self._main_files[buffer.uri] = run.main_file(alone)
        main = self._main_files[buffer.uri]
        target = text_target(main, run.unsaved.get(main))
        report = run.check([target])
        if main != buffer.path and buffer.path not in _files_of(report):  # no longer included
            target, report = alone, run.check([alone])
        report = judged(report, replace(target.settings, min_decided=0))
        return Snapshot(buffer, _part_in(buffer.path, report), run, target)


def _files_of(report: Report) -> set[Path]:
    return {Path(os.path.realpath(name)) for name in {source.path for source in report.sources}}


def _part_in(file: Path, report: Report) -> Report:
    is_here = cache(lambda name: Path(os.path.realpath(name)) == file)
    part = replace(report, steps=tuple(step for step in report.steps if is_here(step.place.path)))
    found = [d for d in report.diagnostics if is_here(d.place.path) and d.code not in GAP_CODES]
    return replace(part, diagnostics=(*found, *gaps(part)))
