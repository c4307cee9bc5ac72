"""Small documents against their labels: nothing false is accepted, and nothing true refuted."""

import json
from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import read_document

ACCEPTED = {"proved", "tested"}
HERE = Path(__file__).parent
# How many true steps may stay undecided, and how many false ones uncaught.
SHORTFALLS = {
    "cases": (0, 0),
    "trust": (1, 24),
    "alarms": (1, 0),
    "slips": (0, 2),
    "notation": (2, 7),
}


def outcomes(folder):
    """Each label with the verdicts at its places, and the refuted steps that have no label."""
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))["labels"]
    found, unlabelled = [], []
    for name in sorted({label["file"] for label in labels}):
        steps = check_document(read_document(folder / name), Options()).steps
        others = set(steps)
        for label in (label for label in labels if label["file"] == name):
            labelled = {
                step
                for line, column in label["at"]
                for step in steps
                if step.place.line == line and column in (None, step.place.column)
            }
            others -= labelled
            found.append((label, {step.verdict for step in labelled}))
        unlabelled += [step.place for step in others if step.verdict == "refuted"]
    return found, unlabelled


@pytest.mark.parametrize("suite", SHORTFALLS)
def test_suite(suite):
    found, unlabelled_alarms = outcomes(HERE / suite)

    def labelled(expectations, test):
        return [label for label, got in found if label["expect"] in expectations and test(got)]

    def is_accepted(verdicts):
        return bool(verdicts) and verdicts <= ACCEPTED

    assert labelled({"wrong", "unproved"}, is_accepted) == []
    assert labelled({"holds", "quiet"}, lambda got: "refuted" in got) + unlabelled_alarms == []
    undecided = labelled({"holds"}, lambda got: not is_accepted(got))
    missed = labelled({"wrong"}, lambda got: "refuted" not in got)
    assert len(undecided) <= SHORTFALLS[suite][0], undecided
    assert len(missed) <= SHORTFALLS[suite][1], missed
