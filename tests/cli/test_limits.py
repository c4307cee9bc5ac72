"""The page on limits states the figures in force, and what is past one stops nothing else."""

import ast
import re
from pathlib import Path

import pytest

from derivations import check

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"": 1, " s": 1, " kB": 1_000, " MB": 1_000_000}
# The beginning of a row, and the folder and name of its constant.
ROWS = {
    "A text file": "checking/sources:MAX_TEXT_BYTES",
    "A notebook": "checking/sources:MAX_NOTEBOOK_BYTES",
    "Included files": "checking/sources:MAX_INCLUDES",
    "Includes within": "checking/sources:MAX_INCLUDE_DEPTH",
    "Files searched": "checking/sources:MAX_PROJECT_ENTRIES",
    "A script": "checking/sources:MAX_SETTINGS_BYTES",
    "Warnings": "checking/sources:MAX_PROBLEMS",
    "Levels of brackets, braces": "checking/latex:MAX_NESTING",
    "Characters of": "checking/latex:MAX_FORMULA",
    "Tokens on one side": "checking/latex:MAX_TOKENS",
    r"`\\csname": "checking/latex:MAX_MACRO_DEPTH",
    "Tokens that the macros": "checking/latex:MAX_EXPANDED_TOKENS",
    "An exponent that": "checking/notation:MAX_EXPONENT",
    "The argument of a factorial": "checking/notation:MAX_FACTORIAL",
    "Digits of a computed": "checking/notation:MAX_DIGITS",
    "Parts of an expression": "kernel:MAX_UNFOLDED_NODES",
    "Terms of a polynomial": "kernel/algebra:MAX_TERMS",
    "A power": "kernel/algebra:MAX_EXPONENT",
    "The shift": "kernel/algebra:MAX_SHIFT",
    "A model file": "models/catalogue:MAX_FILE_BYTES",
    "Lines of a model": "models/bayes/statements:MAX_LINES",
    "Tokens of a statement": "models/bayes/statements:MAX_TOKENS",
    "Levels of brackets in": "models/bayes/statements:MAX_DEPTH",
    "Unknowns": "models/bayes/statements:MAX_UNKNOWNS",
    "An exponent in a model": "models/bayes/statements:MAX_EXPONENT",
    "A table": "models/fitting:MAX_BYTES",
}


@pytest.mark.parametrize("row", ROWS)
def test_the_page_states_the_limit_in_force(row):
    pattern = rf"^\| {row}[^|]*\| (\d+(?:,\d+)*)({'|'.join(filter(None, UNITS))}|)"
    ((number, unit),) = re.findall(pattern, PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    stated = int(number.replace(",", "")) * UNITS[unit]
    folder, name = ROWS[row].split(":")
    files = (PAGE.parents[1] / "derivations" / folder).rglob("*.py")
    code = "\n".join(file.read_text(encoding="utf-8") for file in files)
    (value,) = re.findall(rf"^{name} = (.*)", code, re.MULTILINE)
    assert stated == ast.literal_eval(value)


PAST_A_LIMIT = {
    "tower": "$$9^{9^{9^9}} = 9^{9^{9^9}} + 1 - 1$$",
    "factorial": "$$(10^{12})! = 10^{12} (10^{12} - 1)!$$",
    "brackets": "$$" + "(" * 20_000 + "a" + ")" * 20_000 + " = a$$",
    "braces": "$$" + "{" * 20_000 + "a" + "}" * 20_000 + " = a$$",
    "functions": "$$" + r"\ln " * 2_000 + "a = a$$",
    "quotients": "$$a" + "/a" * 20_000 + " = a$$",
    "digits": "$$" + "9" * 4_001 + " = 1 + 1$$",
    "macro": r"\def\again{\again\again} $$\again = a$$",
    "growing-macro": r"\def\again#1{\again{#1#1}} $$\again{a} = a$$",
}
ENDLESS = {
    "inline-tower": "Let $c = 9^{9^{9^9}}$. $$c + c = 3c$$",
    "expansion": "$$(a+b+c+d+f+g)^{900} = (a+b+c+d+f+g)^{899} (a+b+c+d+f) + g^{900}$$",
    "input": r"\input{input}",
    "circle": "Define $u = v + 1$ and $v = u + 1$. $$2u + v = 3u$$",
}


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, text in (PAST_A_LIMIT | ENDLESS).items():
        (folder / f"{name}.tex").write_text(f"{text}\n\n$$(x + 1)^2 = x^2 + 2x + 1$$\n")
    by_name = {}
    for step in check(folder, jobs=1).steps:
        by_name.setdefault(Path(step.place.path).stem, []).append(step)
    return by_name


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_one_step_is_unknown(name, steps):
    assert [step.verdict for step in steps[name]] == ["unknown", "proved"]
    assert "limit" in steps[name][0].reason
    assert "time limit" not in steps[name][0].reason


@pytest.mark.parametrize("name", ENDLESS)
def test_a_false_step_that_could_take_for_ever_is_not_accepted(name, steps):
    *endless, last = steps[name]
    assert last.verdict == "proved"
    assert not any(step.verdict in ("proved", "tested") for step in endless)
    assert not any(re.search("time limit|internal|died", step.reason) for step in endless)


def test_a_line_of_30_000_terms_is_refused_by_its_length_and_no_other_is_blamed(tmp_path):
    terms = " + ".join(f"x_{{{number}}}" for number in range(30_000))
    (tmp_path / "a.md").write_text(f"$$a + a = 2a$$\n\n$${terms} = y$$\n\n$$b + b = 2b$$\n")
    report = check(tmp_path / "a.md")
    assert [step.place.line for step in report.steps if step.verdict == "proved"] == [1, 5]
    said = [(step.place.line, step.reason) for step in report.steps]
    said += [(found.place.line, found.message) for found in report.diagnostics]
    assert {line for line, words in said if "limit" in words} == {3}
    assert not any("time limit" in words for _, words in said)
