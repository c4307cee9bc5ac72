"""Every policy rule has a reason, a true example and a false one."""

import tomllib
from pathlib import Path

import pytest

from derivations.checking.policy.rules import RULES, ablation
from derivations.checking.policy.ties import TIES
from derivations.checking.policy.vetoes import VETOES

EXAMPLES = tomllib.loads((Path(__file__).parent / "examples.toml").read_text(encoding="utf-8"))


def verdicts(read, example):
    return [step.verdict for step in read(example.replace("⏎", "\n\n")).steps]


def test_every_rule_has_a_reason_and_examples():
    assert {name for name, rule in RULES.items() if rule.reason} == EXAMPLES.keys()


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_rule_tells_its_two_examples_apart(read, rule):
    with ablation() as heard:
        true, false = (verdicts(read, EXAMPLES[rule][kind]) for kind in ("true", "false"))
    assert rule in heard
    assert "refuted" not in true
    if rule in VETOES or rule in TIES:
        assert true[-1] in ("proved", "tested")
        assert false[-1] == "unknown"
    else:
        assert "refuted" in false


def test_a_rule_can_be_switched_off(read):
    with ablation("inexact"):
        assert "refuted" in verdicts(read, EXAMPLES["inexact"]["true"])


@pytest.mark.parametrize(("between", "verdict"), [(5, "unknown"), (60, "refuted")])
def test_a_fact_that_has_lapsed_excuses_a_step_only_from_nearby(between, verdict, read):
    filler = "".join(f"$$ w_{{{at}}} = {at} $$\n\n" for at in range(between))
    step = "$$ s = a c + b^2 + a^3 = -b c + b^2 + a^3 $$"
    text = f"## One\nLet $a + b = 0$.\n\n{filler}## Two\n{step}"
    assert verdicts(read, text)[-1] == verdict
