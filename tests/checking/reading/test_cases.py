"""Small documents, each modelled on one kind of fault, against their labels."""

import json
from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import read_document

CASES = Path(__file__).parent / "cases"
LABELS = json.loads((CASES / "labels.json").read_text(encoding="utf-8"))["labels"]


@pytest.mark.parametrize("name", sorted({label["file"] for label in LABELS}))
def test_case(name):
    steps = check_document(read_document(CASES / name), Options()).steps
    wrong_lines = set()
    for label in (label for label in LABELS if label["file"] == name):
        lines = {line for line, _ in label["at"]}
        verdicts = {step.verdict for step in steps if step.place.line in lines}
        if label["expect"] == "holds":
            assert verdicts and verdicts <= {"proved", "tested"}, label
        elif label["expect"] == "wrong":
            assert "refuted" in verdicts, label
            wrong_lines |= lines
    assert {step.place.line for step in steps if step.verdict == "refuted"} <= wrong_lines
