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


HOSTILE = {
    "tower": "$$9^{9^{9^9}} = 9^{9^{9^9}} + 1 - 1$$",
    "inline-tower": "Let $c = 9^{9^{9^9}}$. $$c + c = 3c$$",
    "expansion": "$$(a+b+c+d+f+g)^{900} = (a+b+c+d+f+g)^{899} (a+b+c+d+f) + g^{900}$$",
    "factorial": "$$(10^{12})! = 10^{12} (10^{12} - 1)!$$",
    "brackets": "$$" + "(" * 20_000 + "a" + ")" * 20_000 + " = a$$",
    "braces": "$$" + "{" * 20_000 + "a" + "}" * 20_000 + " = a$$",
    "macro": r"\def\again{\again\again} $$\again = a$$",
    "input": r"\input{input}",
    "circle": "Define $u = v + 1$ and $v = u + 1$. $$2u + v = 3u$$",
}


def test_hostile_input_stops_nothing_else(run):
    for name, hostile in HOSTILE.items():
        Path(f"{name}.tex").write_text(f"{hostile}\n\n$$(x + 1)^2 = x^2 + 2x + 1$$\n")
    status, out = run(*(f"{name}.tex" for name in HOSTILE), "--format=json")
    assert status in (0, 1)
    assert [verdicts(out, f"{name}.tex")[-1] for name in HOSTILE] == ["proved"] * len(HOSTILE)
    steps = json.loads(out)["steps"]
    reasons = {step["path"]: step["reason"] for step in reversed(steps)}
    assert all("limit" in reasons[f"{name}.tex"] for name in ("tower", "brackets", "macro"))
    assert not any("internal error" in step["reason"] for step in steps)
    for name in ("tower", "factorial", "brackets", "braces"):
        assert "refuted" not in verdicts(out, f"{name}.tex")
