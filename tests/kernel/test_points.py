"""Claims whose sides or hypotheses leave few points: each true step beside a false twin."""

import pytest
from sympy import (
    Abs,
    Function,
    IndexedBase,
    KroneckerDelta,
    Product,
    S,
    Sum,
    log,
    oo,
    sqrt,
    symbols,
)

from derivations.kernel.claim import Claim, Verdict
from derivations.kernel.decide import decide
from derivations.kernel.facts import Every
from derivations.kernel.nodes import At, Derivative

p, t, u, v = symbols("p t u v", real=True)
i, j = symbols("i j", integer=True)
N, K = symbols("N K", integer=True, positive=True)
x, y, mu = (IndexedBase(name, real=True) for name in ("x", "y", "mu"))
f = Function("f", real=True)
GRID = (i, 1, N + 2), (j, 1, K + 2)


@pytest.mark.parametrize("chance", [mu[i, j], f(x[i, j])])
def test_a_bernoulli_likelihood_has_points(chance):
    likelihood = log(Product(chance ** y[i] * (1 - chance) ** (1 - y[i]), *GRID))
    true, false = (
        decide(Claim(likelihood, Sum(y[i] * log(chance) + weight * log(1 - chance), *GRID)))
        for weight in (1 - y[i], y[i] - 1)
    )
    assert true.verdict is Verdict.PROVED
    assert false.verdict is Verdict.REFUTED


def test_points_between_zero_and_one_test_nothing():
    tail = log(1 - mu[i, j]) + log(1 - x[i, j])
    claim = Claim(Sum(Abs(x[i, j]) + tail, *GRID), Sum(x[i, j] + tail, *GRID))
    assert not decide(claim).accepted


def test_a_function_is_shown_as_it_was_drawn():
    [point] = decide(Claim(sqrt(1 - f(u)) * sqrt(1 - f(v)) * f(u), sqrt(1 - f(u)))).counterexample
    drawn = point.values[f](point.values[u])
    assert abs(sqrt(1 - drawn) - point.right) < 1e-12


def test_an_element_is_not_its_own_bound():
    above = (Every((i,), x[i] > x[0]),)
    distance = Sum(Abs(x[i] - x[0]), (i, 1, N))
    true, false = (Sum(x[i], (i, 1, N)) + sign * N * x[0] for sign in (-1, 1))
    assert decide(Claim(distance, true, hypotheses=above)).verdict is Verdict.PROVED
    assert decide(Claim(distance, false, hypotheses=above)).verdict is Verdict.REFUTED


def test_a_proof_may_do_without_hypotheses_that_no_point_meets():
    circle = (u < v, v < t, t < u)
    assert decide(Claim((u + v) ** 2, u**2 + 2 * u * v + v**2, hypotheses=circle)).accepted
    for false in Claim(u + v, u, hypotheses=circle), Claim(Abs(u - v), v - u, hypotheses=circle):
        assert decide(false).verdict is Verdict.UNKNOWN


def test_a_value_at_infinity_is_a_number_of_which_nothing_is_known():
    assert decide(Claim(2 * (f(oo) + u), 2 * f(oo) + 2 * u)).verdict is Verdict.PROVED
    for other in f(-oo), f(0), Abs(f(oo)), S.Zero:
        assert not decide(Claim(f(oo), other)).accepted


def test_what_a_slope_needs_is_said_of_the_place_where_it_is_taken():
    slope = At(Derivative(log(t / (1 - t)), t), t, p)
    needs = decide(Claim(slope, 1 / p + 1 / (1 - p))).needs
    assert needs == (p / (1 - p) > 0,)
    assert decide(Claim(slope, 1 / p + 1 / (1 - p), hypotheses=needs)).verdict is Verdict.PROVED
    assert decide(Claim(slope, 1 / p - 1 / (1 - p), hypotheses=needs)).verdict is Verdict.REFUTED


def test_a_delta_that_was_never_seen_to_be_one_is_not_tested():
    assert not decide(Claim(KroneckerDelta(u**3 + 7 * u, v**3 + S(1) / 97), S.Zero)).accepted


def test_an_inner_sum_is_kept_apart_for_each_value_of_its_indices():
    k = symbols("k", integer=True)

    def paired(first, second):
        inner = Sum(x[first, k] * y[second, k], (k, 1, K))
        return Sum(mu[i, j] * inner, (i, 1, N), (j, 1, N))

    flat = Sum(mu[i, j] * x[i, k] * y[j, k], (k, 1, K), (i, 1, N), (j, 1, N))
    assert decide(Claim(paired(i, j), flat)).verdict is Verdict.PROVED
    assert decide(Claim(paired(j, i), flat)).verdict is Verdict.REFUTED
