import json
import os
import re
import shlex
from pathlib import Path

import jsonschema
import pytest

from derivations.checking.sources import SUFFIXES

HOOKS = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"
OUTCOME = re.compile(r"^(\S+::\S+) .*?(PASSED|FAILED)", re.MULTILINE)


def run_pytest(*arguments):
    return pytest.main(["-v", "-p", "no:cacheprovider", "--rootdir=.", *arguments])


def test_pytest_has_one_test_for_each_document_and_one_for_the_floor(write, capsys):
    write("derivations.toml", "min-decided = 0.9")
    write("notes/good.md", "$$a = proved$$", "$$b = unknown$$")
    write("notes/bad.tex", r"\input{part}")
    write("notes/part.tex", "$$a = refuted$$")
    assert run_pytest("--derivations", "notes") == pytest.ExitCode.TESTS_FAILED
    out = capsys.readouterr().out
    assert OUTCOME.findall(out) == [
        ("notes/bad.tex::derivations", "FAILED"),
        ("notes/good.md::derivations", "PASSED"),
        ("derivations.toml::min-decided", "FAILED"),
    ]
    assert "--> notes/part.tex:1:5" in out
    assert run_pytest("--derivations", "notes", "-k", "good") == pytest.ExitCode.OK


def outcomes(capsys):
    return OUTCOME.findall(capsys.readouterr().out)


@pytest.mark.parametrize(
    "test", ["../notes/bad.md::derivations", "../derivations.toml::min-decided"]
)
@pytest.mark.parametrize("options", [[], ["--derivations=../notes"]])
def test_an_id_runs_its_test_again(test, options, write, capsys, monkeypatch):
    write("derivations.toml", "min-decided = 0.9")
    write("notes/good.md", "$$b = unknown$$")
    write("notes/bad.md", "$$a = refuted$$")
    write("code/empty")
    monkeypatch.chdir("code")
    assert run_pytest(test, *options) == pytest.ExitCode.TESTS_FAILED
    assert outcomes(capsys) == [(test, "FAILED")]


def test_ids_are_relative_to_the_root(write, capsys, monkeypatch):
    write("notes/a.md", r"$$\vx = unread$$")
    monkeypatch.chdir("notes")
    run_pytest("--derivations=.", "--rootdir=..", "--collect-only", "-qq")
    assert capsys.readouterr().out.startswith("notes/a.md::derivations\n")
    assert run_pytest("--derivations=.", "-Werror::UserWarning") == pytest.ExitCode.OK
    assert "warning[undefined-command]" in capsys.readouterr().out


@pytest.mark.parametrize("standing", [False, True])
def test_a_book_elsewhere_leaves_the_root_and_its_settings(standing, write, capsys, monkeypatch):
    write("book/a.md", "$$a = proved$$")
    write("code/pytest.ini", "[pytest]", "python_functions = check_*")
    write("code/test_mine.py", "def check_it(): assert False")
    monkeypatch.chdir("code")
    monkeypatch.setenv("PYTEST_ADDOPTS", "--derivations ../book" * standing)
    arguments = [] if standing else ["--derivations", "../book"]
    status = pytest.main(["-v", "--import-mode=importlib", *arguments])
    assert status == pytest.ExitCode.TESTS_FAILED
    expected = [("test_mine.py::check_it", "FAILED"), ("../book/a.md::derivations", "PASSED")]
    assert outcomes(capsys) == expected


def test_the_plugin_answers_to_its_first_name(write, capsys, monkeypatch):
    write("a.md", "$$a = refuted$$")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    run_pytest("-p", "derivations.runner.pytest_plugin", "--derivations", "a.md")
    assert outcomes(capsys) == [("a.md::derivations", "FAILED")]


def test_a_code_host_gets_places_in_the_repository_and_in_the_stored_file(write, run, monkeypatch):
    cell = {"cell_type": "markdown", "source": ["é\n", "$$safe = refuted$$"]}
    write("book/a b.ipynb", json.dumps({"cells": [cell]}, indent=1))
    write(".git/HEAD")
    monkeypatch.chdir("book")
    assert run(".", "--format=github")[1].startswith("::error file=book/a b.ipynb,line=7,col=13,")
    (result,) = json.loads(run(str(Path.cwd()), "--format=sarif")[1])["runs"][0]["results"]
    artifact = {"uri": "book/a%20b.ipynb"}
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": artifact,
        "region": {"startLine": 7, "startColumn": 13, "endLine": 7, "endColumn": 14},
    }
    deleted = {"startLine": 7, "startColumn": 15, "endLine": 7, "endColumn": 22}
    replacement = {"deletedRegion": deleted, "insertedContent": {"text": "proved"}}
    assert result["fixes"][0]["artifactChanges"] == [
        {"artifactLocation": artifact, "replacements": [replacement]}
    ]


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names the schema's file")
def test_sarif_is_valid(write, run):
    write("a b.md", "$$safe = refuted$$", r"$$\vx = unread$$", "$$a = killed$$", "$$ {")
    write("b.ipynb", '{"cells": [{"cell_type": "markdown", "source": "$$unsafe = refuted$$"}]}')
    log = json.loads(run(".", "gone.md", "--format=sarif", "--min-decided=1")[1])
    assert len(log["runs"][0]["results"]) == 5
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())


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
