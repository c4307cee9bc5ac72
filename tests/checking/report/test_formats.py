import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from derivations.checking.document import Place, Source
from derivations.checking.findings import Diagnostic, Step
from derivations.checking.report import machine, sarif, text
from derivations.checking.report.codes import CODES
from derivations.checking.report.result import Report

SOURCE = Source("notes.md", "\n" * 8 + "&= (a + b)^2 \\\\\n&= a^2 - 2ab + b^2\n")
FIRST, SECOND = Place("notes.md", 9, 2), Place("notes.md", 10, 2)
WRONG = Diagnostic(
    "error",
    "wrong-step",
    "the two sides are not equal",
    SECOND,
    highlight=Place("notes.md", 10, 8, 5),
    first_line=9,
    notes=("line 9 − line 10 = 4ab",),
    help="with `+ 2ab` the step is proved",
    steps=(SECOND,),
)
STEPS = (
    Step(FIRST, "=", "given", "a definition", "s", "(a + b)^2"),
    Step(SECOND, "=", "refuted", "a counterexample", "(a + b)^2", "a^2 - 2ab + b^2", ("a > 0",)),
)
REPORT = Report(STEPS, (WRONG,), sources=(SOURCE,))
SUMMARY = "2 steps: 0 proved, 0 tested, 1 given, 0 unknown, 1 refuted"
FULL = rf"""error[wrong-step]: the two sides are not equal
  --> notes.md:10:2
   |
 9 | &= (a + b)^2 \\
10 | &= a^2 - 2ab + b^2
   |        ^^^^^
   = line 9 − line 10 = 4ab
help: with `+ 2ab` the step is proved

{SUMMARY}"""


def about(line, place, **changes):
    found = Diagnostic("warning", "code", "message", place)
    source = Source(place.path, line, place.cell)
    return Report(diagnostics=(replace(found, **changes),), sources=(source,))


def test_full():
    assert str(REPORT) == FULL


def test_concise():
    line = "notes.md:10:2: error[wrong-step]: the two sides are not equal"
    assert text.concise(REPORT) == f"{line}\n{SUMMARY}"


@pytest.mark.parametrize("steps", [(), STEPS[:1]])
def test_a_run_that_checked_nothing_says_so(steps):
    assert "nothing was checked" in Report(steps).summary


def test_the_underline_allows_for_wide_letters_and_long_lines():
    *_, shown, marks, _, _ = str(about("ただし\tx = 1", Place("a.md", 1, 7))).split("\n")
    assert (shown, marks) == ("1 | ただし x = 1", "  |          ^")
    line = "a" * 500 + "HERE" + "b" * 500
    *_, shown, marks, _, _ = str(about(line, Place("a.md", 1, 501, 4))).split("\n")
    assert len(shown) < 120
    assert shown.index("HERE") == marks.index("^^^^")


def test_a_document_cannot_steer_the_terminal():
    report = about("\x1b[2J = 1", Place("a\x1b.md", 1, 1), message="\x1b]0;", notes=("\r",))
    assert not {"\x1b", "\r"} & set(text.full(report) + text.concise(report))


def test_json():
    record = json.loads(machine.as_json(REPORT))
    assert (record["version"], record["ok"], record["summary"]["refuted"]) == (1, False, 1)
    assert record["steps"][1] == {
        "path": "notes.md",
        "line": 10,
        "column": 2,
        "relation": "=",
        "verdict": "refuted",
        "reason": "a counterexample",
        "left": "(a + b)^2",
        "right": "a^2 - 2ab + b^2",
        "assumptions": ["a > 0"],
    }
    assert record["diagnostics"][0]["steps"] == [{"path": "notes.md", "line": 10, "column": 2}]


def test_an_annotation_is_one_line_whatever_its_text():
    report = about("", Place("a,b:\n.md", 1, 2), message="100%\n::stop-commands::x", help="h")
    assert machine.as_github(report).splitlines()[:-1] == [
        "::warning file=a%2Cb%3A%0A.md,line=1,col=2,title=derivations (code)"
        "::100%25 ::stop-commands::x%0Ahelp: h"
    ]


def test_sarif():
    (run,) = json.loads(sarif.as_sarif(about("", Place("my notes.md", 3, 4, 7))))["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "code"
    assert all(
        run["tool"]["driver"]["rules"][0][key]["text"] for key in ("fullDescription", "help")
    )
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20notes.md"},
        "region": {"startLine": 3, "startColumn": 4, "endLine": 3, "endColumn": 11},
    }


@pytest.mark.parametrize("show", [text.full, text.concise, machine.as_github, sarif.as_sarif])
def test_a_place_in_a_notebook_names_its_cell(show):
    assert "a.ipynb:cell 4:1:3" in show(about("a = b", Place("a.ipynb", 1, 3, cell=4)))


def test_every_code_is_described_in_sarif_and_in_the_manual():
    root = Path(__file__).parents[3]
    code = "".join(path.read_text("utf-8") for path in root.glob("derivations/checking/**/*.py"))
    given = re.findall(r'(?:warn\(|"warning",|"error",|warning ?= ?\(?)\s*"(\w+-[\w-]+)"', code)
    assert {"unused-ignore", "unbalanced-bracket"} <= set(given) <= set(CODES)
    manual = (root / "docs" / "check.md").read_text("utf-8")
    assert [name for name in CODES if f"`{name}`" not in manual] == []
