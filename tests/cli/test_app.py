import os
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest

from derivations.cli import main


def test_version(capsys):
    with pytest.raises(SystemExit) as exit:
        main(["--version"])
    assert (exit.value.code, capsys.readouterr().out) == (
        0,
        f"derivations {version('derivations')}\n",
    )


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "derivations", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "check" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"sympy", "numpy", "flint", "rich", "jinja2", "hypothesis"}


def test_the_shell_can_complete_an_option(monkeypatch, capsys):
    monkeypatch.setenv("_DERIVATIONS_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "derivations check --format s")
    monkeypatch.setenv("COMP_CWORD", "3")
    with pytest.raises(SystemExit):
        main([])
    assert capsys.readouterr().out.split() == ["sarif"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--version > /dev/full", "no space left on device"),
        ("--help > /dev/full", "no space left on device"),
        ("check gone.md --format=json > /dev/full", "no space left on device"),
        ("--version >&-", "standard output is closed"),
    ],
)
def test_output_that_cannot_be_written_is_status_2(line, said):
    command = f"{shlex.quote(sys.executable)} -m derivations {line}"
    done = subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True, timeout=60)
    assert done.returncode == 2
    assert done.stderr.endswith(f"error: cannot write the output: {said}\n")
    assert "Traceback" not in done.stderr


def test_a_reader_that_has_left_is_not_taken_for_a_refutation():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        command = [sys.executable, "-m", "derivations", "--help"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr) == (2, b"")
