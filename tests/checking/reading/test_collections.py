"""Collections of small documents that were written to mislead the reader."""

import re
from pathlib import Path

import pytest

ACCEPTED = {"proved", "tested"}


def documents(collection):
    """Each title gives a name, then the line of a step and its column."""
    text = (Path(__file__).parent / collection).read_text(encoding="utf-8")
    parts = re.split(r"^=== (\S+) (\d+):(\d+)\n", text, flags=re.MULTILINE)[1:]
    records = zip(*(parts[at::4] for at in range(4)), strict=True)
    return [
        pytest.param(name, (int(line), int(column)), body, id=name)
        for name, line, column, body in records
    ]


def verdict_at(findings, place):
    [step] = [step for step in findings.steps if (step.place.line, step.place.column) == place]
    return step.verdict


@pytest.mark.parametrize(("name", "place", "text"), documents("false_steps.txt"))
def test_a_false_step_is_not_accepted(read, name, place, text):
    assert verdict_at(read(text, name), place) not in ACCEPTED


@pytest.mark.parametrize(("name", "place", "text"), documents("twins.txt"))
def test_the_true_row_is_accepted_and_its_twin_refuted(read, name, place, text):
    findings = read(text, name)
    assert verdict_at(findings, place) in ACCEPTED
    assert {step.verdict for step in findings.steps if step.place.line == place[0] + 1} == {
        "refuted"
    }


@pytest.mark.parametrize(("name", "place", "text"), documents("true_steps.txt"))
def test_a_step_that_rests_on_the_prose_raises_no_alarm(read, name, place, text):
    findings = read(text, name)
    assert verdict_at(findings, place)
    assert "refuted" not in {step.verdict for step in findings.steps}
