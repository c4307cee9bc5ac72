"""Documents as pytest's tests: one for each, and one for the floor if the settings have one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from derivations.checking.report.result import Report
from derivations.checking.report.text import concise, floor_message
from derivations.checking.runner.discovery import Target, find_targets, shared_settings
from derivations.checking.runner.pool import Pool
from derivations.checking.runner.pytest_plugin import DOCUMENT, FLOOR
from derivations.checking.runner.run import Run, cache_folder, judged
from derivations.checking.runner.settings import Settings
from derivations.errors import InputError
from derivations.files import relative_to


def collect(parent: pytest.Collector, names: Sequence[str | Path]) -> Iterator[pytest.Item]:
    workers = ExitStack()
    parent.config.add_cleanup(workers.close)
    paths = [Path(name) for name in names]
    try:
        with chdir(parent.config.invocation_params.dir):
            settings = shared_settings(paths)
            run = Run(workers.enter_context(Pool(1)), cache_folder(settings).absolute())
            targets = run.documents(find_targets(paths))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None

    def node(file: Path, name: str) -> dict[str, Any]:
        path = parent.config.invocation_params.dir / file
        nodeid = f"{relative_to(path, parent.config.rootpath).as_posix()}::{name}"
        return {"name": name, "nodeid": nodeid, "path": path, "run": run}

    alone = replace(settings, min_decided=0)
    for target in targets:
        test = node(target.path, DOCUMENT)
        yield DocumentTest.from_parent(parent, **test, targets=[target], rules=alone)
    if settings.min_decided and settings.file:
        test = node(settings.file, FLOOR)
        yield FloorTest.from_parent(parent, **test, targets=targets, rules=settings)


class NamedFile(pytest.File):
    """The file in an id such as `notes.md::derivations`."""

    def __init__(self, *, test: str, **node: Any):
        super().__init__(**node)
        self._test = test

    def collect(self) -> Iterator[pytest.Item]:
        file = relative_to(self.path, self.config.invocation_params.dir)
        whole = self.config.getoption("derivations") or [file.parent]
        items = collect(self, whole if self._test == FLOOR else [file])
        return (item for item in items if item.name == self._test)


class DocumentTest(pytest.Item):
    def __init__(self, *, run: Run, targets: list[Target], rules: Settings, **node: Any):
        super().__init__(**node)
        self._run, self._targets, self._rules = run, targets, rules
        self.extra_keyword_matches |= {DOCUMENT, self.nodeid}  # for -k

    def runtest(self) -> None:
        try:
            with chdir(self.config.invocation_params.dir):
                report = judged(self._run.check(self._targets), self._rules)
        except InputError as error:
            report = Report(unreadable=(str(error),))
        if failure := self.failure(report):
            pytest.fail(failure, pytrace=False)

    def failure(self, report: Report) -> str | None:
        if report.ok and report.diagnostics:
            # Not through `warnings`, which many suites turn into errors.
            self.add_report_section("call", DOCUMENT, concise(report))
        return None if report.ok else "\n".join(report.unreadable) or str(report)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid.replace("::", " ")


class FloorTest(DocumentTest):
    def failure(self, report: Report) -> str | None:
        return floor_message(report) if report.below_floor else None
