"""Documents as pytest's tests: one for each, and one for the floor if the settings have one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from derivations.checking.report.result import Report
from derivations.checking.report.text import floor_message
from derivations.checking.runner.discovery import Target, find_targets, shared_settings
from derivations.checking.runner.pool import Pool
from derivations.checking.runner.run import Run, cache_folder, judged
from derivations.checking.runner.settings import Settings
from derivations.errors import InputError


def collect(session: pytest.Session, names: Sequence[str]) -> Iterator[pytest.Item]:
    workers = ExitStack()
    session.config.add_cleanup(workers.close)
    paths = [Path(name) for name in names]
    try:
        settings = shared_settings(paths)
        run = Run(workers.enter_context(Pool(1)), cache_folder(settings).absolute())
        targets = run.documents(find_targets(paths))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    for target in targets:
        nodeid = f"{Path(os.path.relpath(target.path)).as_posix()}::derivations"
        alone = replace(settings, min_decided=0)
        yield Document.from_parent(
            session,
            nodeid=nodeid,
            path=target.path.absolute(),
            run=run,
            targets=[target],
            rules=alone,
        )
    if settings.min_decided:
        nodeid = "derivations::min-decided"
        yield Floor.from_parent(session, nodeid=nodeid, run=run, targets=targets, rules=settings)


class Document(pytest.Item):
    def __init__(self, *, run: Run, targets: list[Target], rules: Settings, **node: Any):
        super().__init__(name=node["nodeid"], **node)
        self._run, self._targets, self._rules = run, targets, rules

    def runtest(self) -> None:
        try:
            with chdir(self.config.invocation_params.dir):
                failure = self.failure(judged(self._run.check(self._targets), self._rules))
        except InputError as error:
            failure = str(error)
        if failure:
            pytest.fail(failure, pytrace=False)

    def failure(self, report: Report) -> str | None:
        return None if report.ok else "\n".join(report.unreadable) or str(report)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.nodeid.replace("::", " ")


class Floor(Document):
    def failure(self, report: Report) -> str | None:
        return floor_message(report) if report.below_floor else None
