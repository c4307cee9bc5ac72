"""In these documents, `⟨true¦false⟩` gives two versions of the step whose right side holds it."""

import re
from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load

CHOICE = re.compile("⟨(.*?)(?:¦(.*?))?⟩", re.DOTALL)


def findings_on(text):
    return check_document(load(Path("page.md"), text=text).document, Options())


def marked_step(template, version):
    """The verdict on the last relation before the mark, or "unlisted", and the errors."""
    text = CHOICE.sub(lambda found: found[version], template)
    before = template[: template.index("⟨")]
    sign = list(re.finditer(r"(?<![_{]\w)=|<|>|\\(?:approx|sim|propto|le|ge)\b", before))[-1]
    place = (
        before.count("\n", 0, sign.start()) + 1,
        sign.start() - before.rfind("\n", 0, sign.start()),
    )
    findings = findings_on(text)
    verdicts = {(step.place.line, step.place.column): step.verdict for step in findings.steps}
    errors = [found for found in findings.diagnostics if found.severity == "error"]
    return verdicts.get(place, "unlisted"), errors


@pytest.fixture
def check_twins():
    """The first version is accepted. The second is refuted, with one diagnostic."""

    def check(template):
        verdict, errors = marked_step(template, 1)
        assert verdict in ("proved", "tested")
        assert not errors
        verdict, errors = marked_step(template, 2)
        assert verdict == "refuted"
        assert len(errors) == 1

    return check


@pytest.fixture
def check_left_open():
    """The marked step is neither accepted nor refuted."""

    def check(template):
        verdict, errors = marked_step(template, 1)
        assert verdict in ("given", "unknown", "unlisted")
        assert not errors

    return check
