import subprocess
import sys
from pathlib import Path

import pytest

from derivations.checking.runner import cache
from derivations.checking.runner.run import check


def test_only_what_changed_is_checked_again(write, run, checked):
    write("a.md", "$$a = refuted$$", "", "$$ unbalanced")
    write("b.md", "$$b = proved$$")
    first = run(".")
    assert checked() == ["a.md", "b.md"]
    assert run(".") == first
    assert checked() == []
    write("b.md", "$$b = tested$$")
    assert check(".", cache=True) == check(".", cache=False)
    assert checked() == ["a.md", "b.md", "b.md"]


@pytest.mark.parametrize(
    "change",
    [
        ("part.tex", "$$b = refuted$$"),
        ("later.tex", "$$c = proved$$"),
        ("own.sty", r"\def\a{b}"),
        ("shared.tex", r"\def\a{c}"),
        ("derivations.toml", "macros = ['shared.tex']", "assume = ['x > 0']"),
    ],
)
def test_whatever_a_document_rests_on_counts(change, write, run, checked):
    write("main.tex", r"\usepackage{own}\input{part}\input{later}")
    write("part.tex", "$$b = proved$$")
    write("shared.tex", r"\def\a{b}")
    write("derivations.toml", "macros = ['shared.tex']")
    run("main.tex")
    write(*change)
    run("main.tex")
    run("main.tex")
    assert checked() == ["main.tex"] * 2


def test_another_version_of_the_checker_starts_afresh(write, run, checked, monkeypatch):
    write("a.md", "$$a = proved$$")
    run("a.md")
    monkeypatch.setattr(cache, "_checker", lambda: ("newer",))
    run("a.md")
    assert checked() == ["a.md"] * 2


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda d: d.replace(b"refuted", b"proved")]
)
def test_a_damaged_entry_is_ignored(damage, write, run):
    write("a.md", "$$a = refuted$$")
    first = run("a.md")
    (entry,) = Path(cache.CACHE_FOLDER).glob("[!.]*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert run("a.md") == first


def test_a_cache_that_cannot_be_written_is_no_error(write, run):
    write("a.md", "$$a = proved$$")
    write(cache.CACHE_FOLDER, "a file is in the way")
    assert run("a.md")[0] == 0


def test_no_cache_writes_none(write, run):
    write("a.md", "$$a = proved$$")
    run("a.md", "--no-cache")
    assert not Path(cache.CACHE_FOLDER).exists()


@pytest.mark.parametrize(
    "step", ["a = killed", "a = abort", "a = dawdle", "kept = dawdle", "unwatched = dawdle"]
)
def test_what_an_accident_or_the_clock_shaped_is_never_kept(step, write, run, checked):
    write("derivations.toml", "step-seconds = 0.1")
    write("a.md", f"$${step}$$")
    run("a.md")
    checked()
    run("a.md")
    assert checked() != []


def test_a_cached_run_imports_nothing_heavy(write, run):
    write("a.md", "$$a = refuted$$")
    run("a.md")
    command = [sys.executable, "-X", "importtime", "-m", "derivations", "check", "a.md"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "error[wrong-step]" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"sympy", "numpy", "flint", "markdown_it", "jinja2"}


def test_borrowed_macros_count_and_the_prose_around_them_does_not(write, run, checked):
    write(".git/HEAD")
    write("a.md", r"$$\vx = proved$$")
    for lines, again in [
        ([], True),
        ([r"$\def\vx{x}$"], True),
        (["Words.", r"$\def\vx{x}$"], False),
        ([r"$\def\vx{y}$"], True),
    ]:
        write("deep/notation.md", *lines)
        run("a.md")
        assert checked() == ["a.md"] * again
