"""`pytest --derivations PATH`. Every run of pytest loads this file, so it imports little."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

OPTION = "--derivations"
# The names of a document's test, and of the floor's test in the settings file.
DOCUMENT, FLOOR = "derivations", "min-decided"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("derivations").addoption(
        OPTION,
        action="append",
        default=[],
        metavar="PATH",
        help="also check the derivations in a file or folder, as one test for each document",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Start again with `--derivations=PATH`, if `--derivations PATH` may have moved the root.

    pytest chooses its root and settings before it loads plugins. Not knowing the option yet, it
    takes PATH for a folder of tests.
    """
    arguments, standing = config.invocation_params.args, os.environ.get("PYTEST_ADDOPTS", "")
    if OPTION not in (*arguments, *shlex.split(standing)) or not _root_may_have_moved(config):
        return None
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_ADDOPTS", shlex.join(_joined(shlex.split(standing))))
        return pytest.main(list(_joined(arguments)), config.invocation_params.plugins)


def _root_may_have_moved(config: pytest.Config) -> bool:
    here = config.invocation_params.dir
    paths = [Path(os.path.normpath(here / name)) for name in config.getoption("derivations")]
    is_plain = here.is_relative_to(config.rootpath) and all(p.is_relative_to(here) for p in paths)
    return bool(paths and (config.getoption("file_or_dir") or not is_plain))


def _joined(arguments: Iterable[str]) -> Iterator[str]:
    rest = iter(arguments)
    for argument in rest:
        yield f"{OPTION}={next(rest, '')}" if argument == OPTION else argument


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if name := _named_tests(parent.config).get(file_path):
        from derivations.checking.runner.pytest_items import NamedFile

        return NamedFile.from_parent(parent, path=file_path, test=name)
    return None


@pytest.hookimpl(tryfirst=True)  # before -k and -m select among the tests
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if (paths := session.config.getoption("derivations")) and not _named_tests(session.config):
        from derivations.checking.runner.pytest_items import collect

        items += collect(session, paths)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """A document that passes may still have warnings, such as of steps that were not checked."""
    passed = terminalreporter.stats.get("passed", [])
    title = f"Captured {DOCUMENT} call"
    if warnings := [text for test in passed for name, text in test.sections if name == title]:
        terminalreporter.section("derivations: warnings")
        terminalreporter.line("\n".join(warnings))


def _named_tests(config: pytest.Config) -> dict[Path, str]:
    """The tests of this plugin that are asked for by their ids, as when one is run again."""
    ids = (argument.partition("::") for argument in config.args if "::" in argument)
    return {
        Path(os.path.normpath(config.invocation_params.dir / file)): name
        for file, _, name in ids
        if name in (DOCUMENT, FLOOR) and not file.endswith(".py")
    }
