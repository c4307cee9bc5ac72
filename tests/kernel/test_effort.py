"""Work is bounded by a count, which does not depend on what was decided before."""

from pathlib import Path

import pytest
from sympy import IndexedBase, Sum, cosh, exp, symbols

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load
from derivations.kernel import effort
from derivations.kernel.claim import Claim, Relation, Verdict
from derivations.kernel.decide import agrees, decide
from derivations.kernel.facts import Independent, Random
from derivations.kernel.nodes import Variance

a, b, c, d, f, g = symbols("a b c d f g", real=True)
k, N = symbols("k N", integer=True, positive=True)


def is_enough(units, claim):
    try:
        with effort.allowance(units):
            decide(claim)
    except effort.OutOfEffort:
        return False
    return True


def test_a_proof_that_is_remembered_costs_what_it_did_at_first():
    claim = Claim(Sum((a + k) ** 3, (k, 1, N)) - (a + N) ** 3, Sum((a + k) ** 3, (k, 1, N - 1)))
    rising = [int(20 * 1.1**power) for power in range(80)]
    least = next(at for at, units in enumerate(rising) if is_enough(units, claim))
    assert least > 0
    assert is_enough(rising[least], claim)
    assert not is_enough(rising[least - 1], claim)


def test_a_slip_is_refuted_before_anything_is_multiplied_out():
    whole = a + b + c + d + f + g
    claim = Claim(whole**14, whole**13 * (whole - g) - g * whole**13)
    with effort.allowance(500):
        assert decide(claim).verdict is Verdict.REFUTED


def test_a_hard_inequality_takes_only_a_part_of_a_steps_allowance():
    claim = Claim(cosh(a) * cosh(b) * cosh(c), exp((a**2 + b**2 + c**2) / 2), Relation.AT_MOST)
    assert is_enough(effort.FOR_A_STEP // 3, claim)


def test_too_many_outcomes_are_given_up_at_once():
    x = IndexedBase("x", real=True)
    whole, apart = Variance(Sum(x[k], (k, 1, 12))), Sum(Variance(x[k]), (k, 1, 12))
    with effort.allowance(5_000):
        assert agrees(Claim(whole, apart, hypotheses=(Random(x), Independent(x)))) is None


def test_an_inner_allowance_neither_charges_nor_resets_the_outer():
    with effort.allowance(10):
        effort.spend(6)
        with effort.allowance(100):
            effort.spend(50)
        effort.spend(4)
        with pytest.raises(effort.OutOfEffort):
            effort.spend(1)


def test_a_step_that_runs_out_is_lost(monkeypatch):
    monkeypatch.setattr(effort, "FOR_A_STEP", 5)
    page = load(Path("page.md"), text="$$(a+b)^2 = a^2 + 2ab + b^2$$").document
    found = check_document(page, Options())
    assert [step.verdict for step in found.steps] == ["unknown"]
    assert [step.cause for step in found.steps] == ["lost"]


@pytest.mark.parametrize("slip", [0, 1])
def test_a_search_that_was_begun_ends_as_a_new_one_does_and_costs_as_much(slip):
    claim = Claim(Sum(a + k, (k, 1, N)), N * a + N * (N + 1 + slip) / 2)

    def decided():
        with effort.allowance(effort.FOR_A_STEP):
            return decide(claim), effort.spent()

    afresh = decided()
    assert agrees(claim) is (not slip)
    assert decided() == afresh
    assert decided() == afresh
