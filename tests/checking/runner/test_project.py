"""Finding documents and settings, and what makes a run fail."""

import io
import json
from pathlib import Path

import pytest

from derivations.checking.runner.run import check


def paths(report):
    return [step.place.path for step in report.steps]


def test_a_folder_is_searched_for_documents(write):
    found = ["a.Rmd", "b.qmd", "sub/c.tex"]
    for name in [*found, "d.txt", ".hidden/e.md", "node_modules/f.md", "env/g.md"]:
        write(name, "$$a = proved$$")
    write("env/pyvenv.cfg")
    write("empty.md")
    Path("loop").symlink_to(".")
    assert paths(check(".", "b.qmd", "d.txt")) == [*found, "d.txt"]


def test_an_included_file_is_checked_as_part_of_its_book(write, checked):
    write("main.tex", r"\input{a}\input{a}", "$$m = proved$$")
    write("a.tex", "$$a = refuted$$")
    write("y.tex", r"\input{z}")
    write("z.tex", r"\input{y}")
    report = check(".")
    assert paths(report) == ["a.tex", "main.tex"]
    assert [found.code for found in report.diagnostics] == ["wrong-step", "unread-include"]
    assert checked() == ["main.tex", "y.tex"]


def test_an_included_markdown_file_is_not_checked_alone(write, checked):
    write("_part.qmd", "$$a = proved$$")
    write("main.qmd", "{{< include _part.qmd >}}")
    assert paths(check(".")) == ["_part.qmd"]
    assert checked() == ["main.qmd"]


def test_macros_may_take_several_lines(write):
    write("derivations.toml", "macros = ['''", r"  \def\a{b}", r"\def\c{d}''']")
    write("a.md", "$$a = proved$$")
    assert check("a.md").steps[0].reason.split() == [r"\def\a{b}", r"\def\c{d}"]


def test_each_file_has_the_nearest_settings(write):
    write("pyproject.toml", "[tool.derivations]", "assume = ['a>0']", "exclude = ['old', 'x*.md']")
    write("sub/derivations.toml", r"macros = ['\def\a{b}']")
    write("other/pyproject.toml", "[project]")
    for name in ("a.md", "xy.md", "old/deep/b.md", "other/c.md", "sub/d.md"):
        write(name, "$$a = proved$$")
    reasons = {step.place.path: step.reason for step in check(".", "xy.md").steps}
    assert reasons == {"a.md": "a>0", "other/c.md": "a>0", "sub/d.md": r"\def\a{b}"}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("min_decided = 0.5", "unknown setting `min_decided`; there are assume"),
        ("min-decided = 60", "a share from 0 to 1"),
        ("step-seconds = true", "a number"),
        ("assume = 'x > 0'", "a list of strings"),
        (r'assume = ["\beta > 0"]', "single quotes"),
        (r'assume = ["\sigma > 0"]', "single quotes"),
        ("macros = ['../m.tex']", "outside the project's folder"),
        ("macros = ['gone.tex']", "gone.tex: no such file"),
        ("baseline = 'gone.json'", "gone.json: no such file"),
    ],
)
def test_a_bad_setting_is_named(setting, cause, write, run):
    write("derivations.toml", setting)
    write("a.md", "$$a = proved$$")
    status, _, err = run("a.md")
    assert status == 2
    assert cause in err


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b" \n", "is empty"), (b"\0\1", "binary"), (b"\xe9", "not UTF-8")],
)
def test_a_bad_file_is_named_and_the_others_are_checked(content, cause, write, run):
    write("good.md", "$$a = refuted$$")
    if content:
        Path("bad.md").write_bytes(content)
    status, out, err = run("bad.md", "good.md", "--format=json")
    assert status == 2
    assert err.startswith("error: bad.md")
    assert cause in err
    assert len(json.loads(out)["steps"]) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a file"),
        (["nothing"], "no Markdown, LaTeX or notebook files"),
        (["-", "--watch"], "standard input"),
        (["--report", "a.md", "a.md"], "must end in .html"),
        (["--explain", "a.md"], "FILE:LINE"),
        (["--explain", "a.md:7"], "the nearest is at a.md:1:5"),
        (["a.md", "--jobs", "0"], "--jobs"),
        (["x" * 5000], "too long"),
    ],
)
def test_bad_usage(arguments, cause, write, run):
    write("a.md", "$$a = proved$$")
    write("nothing/a.py")
    status, _, err = run(*arguments)
    assert status == 2
    assert cause in err


def test_standard_input_takes_its_format_from_its_name(run, monkeypatch):
    for options, expected in ([], "<stdin>:1:13"), (["--stdin-filename=a.tex"], "0 steps"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"So 50% ($$a = refuted$$)")))
        assert run("-", "--format=concise", *options)[1].startswith(expected)


def test_the_floor_counts_neither_given_nor_unknown_steps(write, run):
    write("a.md", "$$a = proved$$", "$$b = given$$", "$$c = unknown$$")
    write("derivations.toml", "min-decided = 0.51")
    status, out, _ = run("a.md")
    assert status == 1
    assert "50.0% of the steps are decided; the floor is 51.0%" in out
    assert run("a.md", "--min-decided=0.5")[0] == 0


def test_colour_obeys_the_environment(write, run, monkeypatch):
    write("a.md", "$$a = refuted$$")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in run("a.md")[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in run("a.md")[1]
