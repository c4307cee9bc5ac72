"""One run of the checker: from paths, through the cache or a worker, to a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from derivations.checking.document import Document, Kind, Place
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.options import Options
from derivations.checking.report.gaps import gaps
from derivations.checking.report.result import Report
from derivations.checking.runner.baseline import apply_baseline
from derivations.checking.runner.cache import CACHE_FOLDER, Checked, file_digest, recall, remember
from derivations.checking.runner.discovery import (
    Target,
    find_targets,
    shared_settings,
    targets_above,
)
from derivations.checking.runner.pool import Cancellation, Pool, available_cores
from derivations.checking.runner.settings import Settings
from derivations.checking.runner.sharing import Board
from derivations.checking.runner.worker import Answer, Request
from derivations.checking.sources import Loaded, Project, load, may_include
from derivations.errors import InputError

PathLike = str | os.PathLike[str]
# Told, from any thread, by what share of the whole the work has just advanced.
Progress = Callable[[float], None]
# About as many steps as are decided in the time that it takes to start a worker.
_SIGNS_A_HELPER = 80


def check(*paths: PathLike, jobs: int | None = None, cache: bool = False) -> Report:
    """Check the derivations in files and folders, as `derivations check` does.

    Raises `InputError` if a file cannot be read. A wrong step raises nothing: see `Report.ok`.
    """
    if not paths:
        raise InputError("name at least one file or folder to check")
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    named = [Path(path) for path in paths]
    settings = shared_settings(named)
    with Pool(jobs or available_cores()) as pool:
        run = Run(pool, cache_folder(settings) if cache else None)
        report = judged(run.check(find_targets(named)), settings)
    if report.unreadable:
        raise InputError("\n".join(report.unreadable))
    return report


def cache_folder(settings: Settings) -> Path:
    return Path(os.environ.get("DERIVATIONS_CACHE_DIR") or (settings.root or Path()) / CACHE_FOLDER)


def judged(report: Report, settings: Settings) -> Report:
    """The report as the project's baseline and floor see it."""
    report = replace(report, min_decided=settings.min_decided)
    return apply_baseline(settings.baseline, report) if settings.baseline else report


def _merged(results: Sequence[Checked | InputError]) -> Report:
    """One report, in which a file that is included twice still has each step once."""
    checked = [result for result in results if isinstance(result, Checked)]
    diagnostics = dict.fromkeys(chain.from_iterable(one.diagnostics for one in checked))
    steps: dict[Place, Step] = {}
    for step in chain.from_iterable(one.steps for one in checked):
        if step.place not in steps or step.verdict == "refuted":
            steps[step.place] = step
    unreadable = (one.unreadable if isinstance(one, Checked) else [str(one)] for one in results)
    report = Report(
        tuple(steps.values()),
        tuple(diagnostics),
        unreadable=tuple(dict.fromkeys(chain.from_iterable(unreadable))),
        sources=tuple(chain.from_iterable(one.sources for one in checked)),
    )
    return replace(report, diagnostics=(*report.diagnostics, *gaps(report)))


@dataclass(frozen=True)
class _Unchecked:
    loaded: Loaded
    inputs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Run:
    """One look at the files: each is read once, and a later change needs a new run."""

    pool: Pool
    cache: Path | None = None
    explain: int | None = None
    progress: Progress = lambda share: None
    # Whether the same documents will come again, with few changes.
    remember: bool = False
    cancellation: Cancellation = field(default_factory=Cancellation)
    # Text that stands in for files, by their resolved paths.
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    # Runs may share these, for as long as no file with macros can have changed.
    projects: dict[tuple[Path, bool], Project] = field(default_factory=dict)
    _loads: dict[Target, _Unchecked] = field(default_factory=dict)

    def documents(self, targets: Sequence[Target]) -> list[Target]:
        """The targets that no other one includes."""
        if len(targets) == 1:
            return list(targets)
        by_file = {os.path.realpath(target.path): target for target in targets}
        parts: set[Target] = set()
        for target in targets:
            # Of files that include each other, the first stays.
            if target not in parts and may_include(target.path):
                files = {os.path.realpath(path) for path in _included(self._open(target))}
                parts.update(by_file[file] for file in files & by_file.keys())
        return [target for target in targets if target not in parts]

    def main_file(self, part: Target) -> Path:
        """The largest document above a file that includes it, or else the file itself."""
        file, sizes = os.path.realpath(part.path), {part.path: 0}
        for target in targets_above(part):
            included = _included(self._open(target)) if may_include(target.path) else ()
            if file in map(os.path.realpath, included):
                sizes[target.path] = len(included)
        return max(sizes, key=sizes.__getitem__)

    def load(self, target: Target) -> Loaded:
        return self._load(target).loaded

    def texts(self, targets: Sequence[Target]) -> Iterator[tuple[Document, tuple[str, ...]]]:
        """Each document that can be read, with the macros that its settings write out."""
        for target in self.documents(targets):
            with suppress(InputError):
                yield self.load(target).document, target.settings.macros

    def prepare(self, targets: Sequence[Target]) -> None:
        """Have a worker learn the document that was saved last, even if its findings are cached."""
        documents = self.documents(targets)
        with suppress(InputError, OSError):
            target = max(documents, key=lambda target: target.path.stat().st_mtime)
            request = self._request(self.load(target), target.settings)
            self.pool.submit(request, lambda: None, self.cancellation)

    def check(self, targets: Sequence[Target]) -> Report:
        targets = self.documents(targets)
        sizes = {target: _size(target) + 1 for target in targets}
        total = sum(sizes.values())
        results: dict[Target, Checked | InputError] = {}
        pending: dict[Target, tuple[_Unchecked, Future[Answer]]] = {}
        helpers: list[Callable[[], None]] = []
        # The longest first, so that no worker is left alone with one at the end.
        for target in sorted(targets, key=sizes.__getitem__, reverse=True):
            opened = self._open(target)
            if isinstance(opened, _Unchecked):
                job, wanted = self._submit(target, opened, sizes[target] / total)
                pending[target] = opened, job
                helpers += wanted
            else:
                results[target] = opened
                self.progress(sizes[target] / total)
        for submit_helper in helpers:
            submit_helper()
        for target, (unchecked, job) in pending.items():
            results[target] = self._close(target, unchecked, job.result())
        return _merged([results[target] for target in targets])

    def _submit(
        self, target: Target, opened: _Unchecked, share: float
    ) -> tuple[Future[Answer], list[Callable[[], None]]]:
        """Also returns a call for each helper that the document could keep busy."""
        passages = opened.loaded.document.passages
        # Only the worker can tell which of these signs are steps.
        signs = 1 + sum(own.text.count("=") for own in passages if own.kind is Kind.DISPLAY)
        parts = iter([share / signs] * signs)

        def on_step() -> None:
            self.progress(next(parts, 0))

        request, board = self._request(opened.loaded, target.settings), Board()
        # A worker remembers only what it has decided itself.
        helpers = 0 if self.remember else min(self.pool.jobs - 1, signs // _SIGNS_A_HELPER)
        job = self.pool.submit(request, on_step, self.cancellation, board if helpers else None)
        job.add_done_callback(lambda _: self.progress(sum(parts)))
        return job, [partial(self.pool.assist, request, on_step, board)] * helpers

    def _request(self, loaded: Loaded, settings: Settings) -> Request:
        options = Options(
            assume=settings.assume,
            define=settings.define,
            macros=settings.macros,
            explain=self.explain,
        )
        limits = settings.step_seconds, settings.memory_mb
        return Request(loaded.document, options, *limits, self.remember)

    def _cache_for(self, target: Target) -> Path | None:
        is_plain_file = target.text is None and _size(target) > 0  # a pipe has no size
        return self.cache if is_plain_file and not self.explain else None

    def _project(self, target: Target) -> Project:
        key = target.root, target.is_in_named_folder
        return self.projects.setdefault(key, Project(key[0], whole=key[1]))

    def _open(self, target: Target) -> Checked | _Unchecked | InputError:
        cache = self._cache_for(target)
        checked = recall(cache, target) if cache else None
        if checked and self._project(target).honours(checked.loan):
            return checked
        try:
            return self._load(target)
        except InputError as error:
            return error

    def _load(self, target: Target) -> _Unchecked:
        inputs: dict[str, str] = {}

        def note(path: Path) -> None:
            # Before the file is read: if it changes in between, the entry is stale, never wrong.
            if self._cache_for(target) and str(path) not in inputs:
                inputs[str(path)] = file_digest(path)

        if target not in self._loads:
            loaded = load(
                target.path,
                text=target.text,
                root=target.root,
                macros=target.settings.macro_files,
                consulting=note,
                project=self._project(target),
                unsaved=self.unsaved,
            )
            self._loads[target] = _Unchecked(loaded, tuple(inputs.items()))
        return self._loads[target]

    def _close(self, target: Target, opened: _Unchecked, answer: Answer) -> Checked | InputError:
        if isinstance(answer.result, InputError):
            return answer.result
        loaded = opened.loaded
        rank = {source.path: index for index, source in enumerate(loaded.sources)}

        def position(found: Diagnostic) -> tuple[int, ...]:
            place = found.place
            return rank.get(place.path, 0), place.cell or 0, place.line, place.column

        diagnostics = sorted([*loaded.problems, *answer.result.diagnostics], key=position)
        checked = Checked(
            steps=answer.result.steps,
            diagnostics=tuple(diagnostics),
            sources=loaded.sources,
            included=tuple(map(str, loaded.included)),
            inputs=opened.inputs,
            loan=loaded.loan,
            unreadable=loaded.unreadable,
        )
        # A file may become readable with no change to what it holds.
        if (cache := self._cache_for(target)) and answer.repeatable and not loaded.unreadable:
            remember(cache, target, checked)
        return checked


def _included(opened: Checked | _Unchecked | InputError) -> Sequence[PathLike]:
    if isinstance(opened, InputError):
        return ()
    return opened.included if isinstance(opened, Checked) else opened.loaded.included


def _size(target: Target) -> int:
    try:
        return target.path.stat().st_size
    except OSError:
        return 0
