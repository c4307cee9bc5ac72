"""Collections of small documents that were written to mislead the reader."""

import re
from pathlib import Path

import pytest

ACCEPTED = {"proved", "tested"}


def documents(collection):
    text = (Path(__file__).parent / collection).read_text(encoding="utf-8")
    parts = re.split(r"^=== (\S+) (\d+)\n", text, flags=re.MULTILINE)[1:]
    triples = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return [pytest.param(name, int(line), body, id=name) for name, line, body in triples]


def verdicts_on(findings, line):
    return {step.verdict for step in findings.steps if step.place.line == line}


@pytest.mark.parametrize(("name", "line", "text"), documents("false_steps.txt"))
def test_a_false_step_is_not_accepted(read, name, line, text):
    assert verdicts_on(read(text, name), line) - ACCEPTED


@pytest.mark.parametrize(("name", "line", "text"), documents("twins.txt"))
def test_the_true_row_is_accepted_and_its_twin_refuted(read, name, line, text):
    findings = read(text, name)
    assert verdicts_on(findings, line) & ACCEPTED
    assert verdicts_on(findings, line + 1) == {"refuted"}


@pytest.mark.parametrize(("name", "line", "text"), documents("true_steps.txt"))
def test_a_step_that_rests_on_the_prose_raises_no_alarm(read, name, line, text):
    findings = read(text, name)
    assert findings.steps
    assert "refuted" not in verdicts_on(findings, line)
