"""A condition on a bound variable must hold over its whole range, and both sides must exist."""

import pytest
from sympy import (
    Abs,
    IndexedBase,
    Integral,
    Mul,
    Pow,
    S,
    Sum,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

from derivations.kernel.claim import Claim, Verdict
from derivations.kernel.decide import decide, is_provable
from derivations.kernel.facts import Equation
from derivations.kernel.matrices import Determinant, Inverse, matmul, matrix, vector
from derivations.kernel.nodes import Derivative

x, y, t = symbols("x y t", real=True)
a, b = symbols("a b", positive=True)
N, M = symbols("N M", integer=True, positive=True)
n, k = symbols("n k", integer=True)
ws = IndexedBase("ws", real=True)
A, u = matrix("A", N, N), vector("u", N)


def quotient(top, bottom):
    return Mul(top, Pow(bottom, -1, evaluate=False), evaluate=False)


def series(term):
    return Sum(term, (n, 1, oo))


REFUTED = {
    "a double pole": Claim(Integral((t - 1) ** -2, (t, 0, 2)), S(-2)),
    "a simple pole": Claim(Integral(1 / (t - 1), (t, 0, 3)), log(2)),
    "a pole between symbolic ends": Claim(Integral((t - a) ** -2, (t, 0, 3 * a)), -3 / (2 * a)),
    "a pole at an end": Claim(Integral(1 / t**2, (t, 0, 1)), S(-1)),
    "a tail that is too heavy": Claim(Integral(1 / sqrt(t), (t, 1, oo)), S(-2)),
    "an inner range that runs out": Claim(
        Sum(n, (k, n, N - n + 1), (n, 1, N)), N * (N + 1) * (4 - N) / 6
    ),
    "an inner range with another end": Claim(Sum(1, (k, n, M), (n, 1, N)), N * (2 * M - N + 1) / 2),
    "divergent parts": Claim(series(1 / n - 1 / (n + 1)), series(1 / n) - series(1 / (n + 1))),
    "terms that grow": Claim(Sum(2**n, (n, 0, oo)), S(-1)),
    "terms that alternate": Claim(Sum((-1) ** n, (n, 0, oo)), S.Half),
    "growth above the discount rate": Claim(
        series((1 + a) ** (n - 1) / (1 + b) ** n), 1 / (b - a), hypotheses=(a > b,)
    ),
    "a logarithm of a sign that changes": Claim(Integral(log(t - 1), (t, 0, 2)), S(-2)),
    "a slow series": Claim(series(1 / n**2), pi**2 / 8),
    "a series on half of its domain": Claim(
        log(1 + Abs(x)), series((-1) ** (n + 1) * x**n / n), hypotheses=(Abs(x) < 1,)
    ),
    "a term that is always 0/0": Claim(Sum(quotient(n, n), (n, 0, N)), N + 1),
    "a divisor that is said to be zero": Claim(
        quotient(x**2 - y**2, x - y), x + y, hypotheses=(Equation(x, y),)
    ),
    "the inverse of a singular matrix": Claim(
        matmul(Inverse(A), A, u), u, hypotheses=(Equation(Determinant(A), 0),)
    ),
    "one weight of a sum": Claim(Derivative(Sum(ws[n], (n, 1, N)) - 1, ws[k]), S.Zero),
}
UNDECIDED = {
    "a pole for some values": Claim(Integral((t - a) ** -2, (t, 0, 1)), 1 / (a * (a - 1))),
    "a term that is 0/0 in long sums": Claim(Sum(quotient(n - 20, n - 20), (n, 1, N)), N),
    "two series that diverge": Claim(series(2 / n), 2 * series(1 / n)),
}
ACCEPTED = {
    "beside a pole": Claim(Integral((t - 1) ** -2, (t, 2, 3)), S.Half),
    "ends in either order": Claim(Integral(1 / t, (t, a, b)), log(b) - log(a)),
    "an integrable pole": Claim(Integral(1 / sqrt(t), (t, 0, a)), 2 * sqrt(a)),
    "a triangle": Claim(Sum(1, (k, n + 1, N), (n, 1, N)), N * (N - 1) / 2),
    "an inner range that is long enough": Claim(
        Sum(1, (k, n, M), (n, 1, N)), N * (2 * M - N + 1) / 2, hypotheses=(M >= N,)
    ),
    "partial fractions": Claim(series(1 / (n * (n + 1))), series(1 / n - 1 / (n + 1))),
    "a slow series": Claim(series(1 / n**2), pi**2 / 6),
    "an alternating series": Claim(series((-1) ** (n + 1) / n), log(2)),
    "a divisor that misses zero": Claim(Sum(quotient(2 * n - 5, 2 * n - 5), (n, 1, N)), N),
    "a divisor that is data": Claim(Sum(quotient(ws[n], ws[n]), (n, 1, N)), N),
}


@pytest.mark.parametrize("name", REFUTED)
def test_it_is_refuted(name):
    outcome = decide(REFUTED[name])
    assert outcome.verdict is Verdict.REFUTED, outcome


@pytest.mark.parametrize("name", UNDECIDED)
def test_it_is_not_accepted(name):
    outcome = decide(UNDECIDED[name])
    assert outcome.verdict is Verdict.UNKNOWN
    assert "internal" not in outcome.method


@pytest.mark.parametrize("name", ACCEPTED)
def test_its_true_neighbour_is_accepted(name):
    outcome = decide(ACCEPTED[name])
    assert outcome.accepted, outcome


@pytest.mark.parametrize("name", [name for name in REFUTED if name != "divergent parts"])
def test_the_prover_alone_refuses_it(name):
    assert not is_provable(REFUTED[name])
