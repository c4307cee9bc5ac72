"""The command with the real reader and kernel behind it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from derivations.cli import main

NOTE = r"""Let $a, b \in \mathbb{R}$.

$$
\begin{aligned}
(a + b)^2 - b^2 &= a^2 + 2ab \\
&= a (a - 2b)
\end{aligned}
$$
"""


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("note.md").write_text(NOTE)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["check", "--jobs=1", *arguments])
        return exit.value.code, capsys.readouterr().out

    return run


def verdicts(out, path):
    return [step["verdict"] for step in json.loads(out)["steps"] if step["path"] == path]


def test_every_source_gives_the_same_verdicts(run):
    bare = NOTE.replace("$$\n", "").replace("aligned", "align")
    cells = [{"cell_type": "markdown", "source": part} for part in NOTE.split("\n\n")]
    files = {
        "windows.md": "\ufeff" + NOTE.replace("\n", "\r\n"),
        "note.qmd": f"---\ntitle: T\n---\n{NOTE}\n```{{r}}\nd$a = d$b\n```\n",
        "myst.md": NOTE.replace("$$", "```{math}\n:label: one", 1).replace("$$", "```"),
        "note.ipynb": json.dumps({"cells": cells}),
        "note.tex": bare.replace(r"\mathbb{R}", r"\R"),
    }
    for name, content in files.items():
        Path(name).write_bytes(content.encode())
    Path("macros.tex").write_text(r"\newcommand{\R}{\mathbb{R}}")
    Path("main.tex").write_text(r"\input{macros}\begin{document}\include{note}\end{document}")
    status, out = run(".", "--format=json")
    assert status == 1
    assert {name: verdicts(out, name) for name in files} == {
        name: ["proved", "refuted"] for name in files
    }


def test_a_slip_is_shown_with_its_fix_in_the_terminal_and_on_the_page(run):
    status, out = run("note.md", "--report", "note.html")
    assert status == 1
    assert out.startswith("error[wrong-step]")
    assert out.endswith("2 steps: 1 proved, 0 tested, 0 given, 0 unknown, 1 refuted\n")
    for shown in (out, Path("note.html").read_text()):
        assert "note.md:6:2" in shown
        assert "+ 2b" in shown


def test_explain_shows_one_line(run):
    status, out = run("--explain", "note.md:5")
    assert status == 0
    assert out.startswith("note.md:5:18: proved")
    assert "a² + 2ab" in out
    assert "refuted" not in out


def test_a_plain_script_can_call_check():
    script = "import derivations\nprint('once')\nprint(derivations.check('note.md').ok)"
    Path("script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("once\nFalse\n", "")
