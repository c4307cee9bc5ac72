"""Finding documents and settings, and what makes a run fail."""

import io
import json
from pathlib import Path

import pytest

from derivations.checking.document import Place
from derivations.checking.findings import Step
from derivations.checking.report.result import VERDICTS, Report
from derivations.checking.runner.run import check
from derivations.checking.runner.settings import Settings, find_settings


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


def test_one_warning_says_what_undefined_commands_cost(write, run):
    write("a.md", "$$a = proved$$", r"$$\vx = unread$$", r"$$\E \vx = unread$$")
    write("b.md", r"$$\vx = unread$$", "$$ = unread$$")
    assert run(".", "--format=concise")[1].splitlines() == [
        "a.md:2:7: warning[undefined-command]: undefined commands keep 3 steps from being read: "
        r"`\vx` (3), `\E` (1)",
        "5 steps: 1 proved, 0 tested, 0 given, 4 unknown, 0 refuted; 4 not read",
    ]
    assert json.loads(run(".", "--format=json")[1])["summary"]["undefined"] == {r"\vx": 3, r"\E": 1}


# Stored by the first release. Every later one must read it.
SETTINGS_1 = r"""exclude = ["drafts", "*.generated.md"]
macros = ["macros.tex", '\newcommand{\E}{\mathbb{E}}']
assume = ['\sigma > 0']
define = ['\lambda = \sigma^{-2}']
baseline = "derivations-baseline.json"
min-decided = 0.6
step-seconds = 2.5
memory-mb = 512"""


@pytest.mark.parametrize(
    ("name", "table"), [("derivations.toml", ""), ("pyproject.toml", "[tool.derivations]")]
)
def test_the_settings_of_the_first_release(name, table, write):
    write(name, table, SETTINGS_1)
    here = Path().resolve()
    assert find_settings(here) == Settings(
        root=here,
        file=here / name,
        exclude=("drafts", "*.generated.md"),
        macros=(r"\newcommand{\E}{\mathbb{E}}",),
        macro_files=(here / "macros.tex",),
        assume=(r"\sigma > 0",),
        define=(r"\lambda = \sigma^{-2}",),
        baseline=here / "derivations-baseline.json",
        min_decided=0.6,
        step_seconds=2.5,
        memory_mb=512,
    )


def test_an_unknown_step_of_a_newer_kind_does_not_lower_the_share_decided():
    steps = [Step(Place("a", 1, 1), "<", verdict, "", optional=True) for verdict in VERDICTS]
    assert Report(tuple(steps)).decided == 1
    assert Report((*steps, Step(Place("a", 1, 1), "=", "unknown", ""))).decided == 0.75


def test_a_read_only_page_is_left_alone(write, run):
    write("a.md", "$$a = proved$$")
    write("a.html", "mine")
    Path("a.html").chmod(0o444)
    status, _, err = run("a.md", "--report=a.html")
    assert (status, err) == (2, "error: cannot write a.html: the file is read-only\n")
    assert Path("a.html").read_text() == "mine\n"


def test_a_chapter_that_cannot_be_read_is_status_2_and_the_rest_is_checked(write, run):
    write("main.tex", r"\input{old} $$a = proved$$")
    Path("old.tex").write_bytes(b"caf\xe9")
    for _ in ("afresh", "with the cache"):
        status, out, err = run("main.tex")
        assert (status, err) == (2, "error: old.tex:1: the file is not UTF-8; save it as UTF-8\n")
        assert out.startswith("1 step: 1 proved")
