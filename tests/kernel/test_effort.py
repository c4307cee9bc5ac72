"""Work is bounded by a count, which does not depend on what was decided before."""

import pytest
from sympy import Sum, cosh, exp, symbols

from derivations.kernel import effort
from derivations.kernel.claim import Claim, Relation, Verdict
from derivations.kernel.decide import decide

a, b, c, d, f, g = symbols("a b c d f g", real=True)
k, N = symbols("k N", integer=True, positive=True)


@pytest.fixture(autouse=True)
def _lift_the_limit():
    yield
    effort.allow()


def is_enough(units, claim):
    effort.allow(units)
    try:
        return decide(claim).verdict is not None
    except effort.OutOfEffort:
        return False


def test_a_proof_that_is_remembered_costs_what_it_did_at_first():
    claim = Claim(Sum((a + k) ** 3, (k, 1, N)) - (a + N) ** 3, Sum((a + k) ** 3, (k, 1, N - 1)))
    rising = [int(20 * 1.1**power) for power in range(80)]
    least = next(at for at, units in enumerate(rising) if is_enough(units, claim))
    assert least > 0
    assert is_enough(rising[least], claim)
    assert not is_enough(rising[least - 1], claim)


def test_a_slip_is_refuted_before_anything_is_multiplied_out():
    whole = a + b + c + d + f + g
    effort.allow(500)
    claim = Claim(whole**14, whole**13 * (whole - g) - g * whole**13)
    assert decide(claim).verdict is Verdict.REFUTED


def test_a_hard_inequality_takes_only_a_part_of_a_steps_allowance():
    claim = Claim(cosh(a) * cosh(b) * cosh(c), exp((a**2 + b**2 + c**2) / 2), Relation.AT_MOST)
    assert is_enough(effort.FOR_A_STEP // 3, claim)
