import re
import shlex
from pathlib import Path

import pytest

from derivations.checking.sources import SUFFIXES

HOOKS = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"


def run_pytest(*arguments):
    return pytest.main(["-v", "-p", "no:cacheprovider", "--rootdir=.", *arguments])


def test_pytest_has_one_test_for_each_document_and_one_for_the_floor(write, capsys):
    write("derivations.toml", "min-decided = 0.9")
    write("notes/good.md", "$$a = proved$$", "$$b = unknown$$")
    write("notes/bad.tex", r"\input{part}")
    write("notes/part.tex", "$$a = refuted$$")
    assert run_pytest("--derivations", "notes") == pytest.ExitCode.TESTS_FAILED
    out = capsys.readouterr().out
    assert re.findall(r"^(\S+::\S+) .*?(PASSED|FAILED)", out, re.MULTILINE) == [
        ("notes/bad.tex::derivations", "FAILED"),
        ("notes/good.md::derivations", "PASSED"),
        ("derivations::min-decided", "FAILED"),
    ]
    assert "--> notes/part.tex:1:5" in out
    assert run_pytest("--derivations", "notes", "-k", "good") == pytest.ExitCode.OK


def test_the_hook_takes_every_format_and_minds_neither_the_floor_nor_empty_files(write, run):
    hook = dict(re.findall(r"^  (\w+): '?(.*?)'?$", HOOKS.read_text(), re.MULTILINE))
    assert all(re.search(hook["files"], f"a{suffix}") for suffix in SUFFIXES)
    options = shlex.split(hook["entry"].removeprefix("derivations check"))
    write("derivations.toml", "min-decided = 0.9")
    write("README.md", "No formula.")
    write("a.md", "$$a = refuted$$")
    write("todo.md", "\ufeff", "", "")
    assert run(*options, "todo.md")[0] == run(*options, "README.md", "todo.md")[0] == 0
    assert run(*options, "README.md", "a.md")[0] == 1
