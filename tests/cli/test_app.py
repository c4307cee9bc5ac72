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
