"""Traps: false steps that look true at most points or to a careless rule, and the reverse."""

import pytest
from sympy import (
    Abs,
    Eq,
    Function,
    IndexedBase,
    Integral,
    Max,
    Pow,
    Product,
    Rational,
    S,
    Sum,
    besseli,
    cos,
    erf,
    exp,
    factorial,
    floor,
    gamma,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
    tanh,
)

from derivations.kernel.claim import Claim, Definition, Relation, Verdict
from derivations.kernel.decide import agrees, decide, difference
from derivations.kernel.facts import Equation, Every, Independent, Random
from derivations.kernel.matrices import Identity, Inverse, Transpose, matmul, matrix
from derivations.kernel.nodes import Derivative, Expectation, Indicator, Limit

x, y, z, t, X, Y, Z = symbols("x y z t X Y Z", real=True)
a, b = symbols("a b", positive=True)
N, K = symbols("N K", integer=True, positive=True)
M = symbols("M", integer=True, nonnegative=True)
n = symbols("n", integer=True)
xs = IndexedBase("xs", real=True)
f = Function("f", real=True)
W = matrix("W", N, K)

FALSE = {
    "true below 40": Claim(Abs(a - 40), 40 - a),
    "true below a million": Claim(Max(a, 10**6), S(10**6)),
    "true above a thousandth": Claim(Abs(a - Rational(1, 1000)), a - Rational(1, 1000)),
    "a tiny term": Claim(x + exp(-900), x),
    "a tinier term": Claim(x + exp(-(10**6)), x),
    "a tiny term beside an integral": Claim(
        Integral(sin(t) / t, (t, 0, 1)) + x / 10**30, Integral(sin(t) / t, (t, 0, 1))
    ),
    "saturation": Claim(erf(60), S.One),
    "saturation of tanh": Claim(tanh(1000 + a), S.One),
    "true for N up to 6": Claim(floor(N / 7), S.Zero),
    "false only for an empty sum": Claim(Sum(Abs(M - 1), (n, 1, M)) + Abs(M - 1), M**2 - 1),
    "a pole inside an integral": Claim(Integral(1 / t**2, (t, -1, 1)), S(-2)),
    "a logarithm across zero": Claim(Integral(1 / t, (t, -1, 2)), log(2)),
    "a divergent integral": Claim(Integral(exp(-x * t), (t, 0, oo)), 1 / x),
    "a divergent series": Claim(Sum(x**n, (n, 0, oo)), 1 / (1 - x)),
    "a series that telescopes to a limit": Claim(
        Sum((n + 1) / (n + 2) - n / (n + 1), (n, 1, oo)), Rational(-1, 2)
    ),
    "a jump in an antiderivative": Claim(Integral(1 / (2 + cos(t)), (t, 0, 2 * pi)), S.Zero),
    "a limit that is infinite for one sign": Claim(Limit(exp(-x * t), t, oo, 0), S.Zero),
    "a limit that swings for one sign": Claim(Limit(sin(t) * Max(-x, 0), t, oo, 0), S.Zero),
    "a jump inside an integral": Claim(Integral(Indicator(t < a), (t, 0, 1)), S.One),
    "a jump very near its end": Claim(Integral(Indicator(t < a + 0.999), (t, 0, 1)), S.One),
    "a one-sided limit": Claim(Limit(Abs(t) / t, t, 0, 0), S.One),
    "a product that is zero": Claim(x, S.Zero, hypotheses=(Equation(x * y, 0),)),
    "a square root has two signs": Claim(x, S(2), hypotheses=(Equation(x**2, 4),)),
    "the logarithm of a square": Claim(log(x**2), 2 * log(x)),
    "the root of a product": Claim(sqrt(x * y), sqrt(x) * sqrt(y)),
    "a power of a power": Claim(Pow(x**2, y), Pow(x, 2 * y)),
    "contradictory signs": Claim(Abs(x), -x + 1, hypotheses=(x > 1, x < 0)),
    "contradictory equations": Claim(x, S(3), hypotheses=(Equation(x, 1), Equation(x, 2))),
    "an impossible equation": Claim(exp(x), S(-1), hypotheses=(Equation(exp(x), -1),)),
    "an impossible square": Claim(x**2, S(-1), hypotheses=(Equation(x**2, -1),)),
    "contradictory elements": Claim(
        Abs(xs[1]), -xs[1], hypotheses=(Every((n,), xs[n] > 1), Every((n,), xs[n] < 0))
    ),
    "nowhere defined": Claim(log(sin(x) - 2), log(sin(x) - 2)),
    "no left inverse": Claim(
        matmul(W, Inverse(matmul(Transpose(W), W)), Transpose(W)), Identity(N)
    ),
    "pairwise independence": Claim(
        Expectation(X * Y * Z),
        Expectation(X) * Expectation(Y) * Expectation(Z),
        hypotheses=(Random(X, Y, Z), Independent(X, Y), Independent(Y, Z), Independent(X, Z)),
    ),
    "a variable behind a name": Claim(
        z + y, y, Relation.UP_TO_CONSTANT, (x,), definitions=(Definition(z, x**2),)
    ),
    "a constant in nothing": Claim(x, y, Relation.UP_TO_CONSTANT),
    "proportional to zero": Claim((x + 1) ** 2 - x**2 - 2 * x - 1, x, Relation.PROPORTIONAL, (x,)),
    "a captured index": Claim(
        f(n), Sum(n * xs[n], (n, 1, N)), definitions=(Definition(f(t), Sum(t * xs[n], (n, 1, N))),)
    ),
    "a kink": Claim(Derivative(Abs(x), x), S.One),
    "a product with a sign": Claim(Product(xs[n], (n, 1, N)), Product(Abs(xs[n]), (n, 1, N))),
    "a statement in place of a proof": Claim(x, y, hypotheses=(Eq(x, x, evaluate=False),)),
}

TESTED = {
    "duplication": Claim(gamma(a) * gamma(a + S.Half), 2 ** (1 - 2 * a) * sqrt(pi) * gamma(2 * a)),
    "bessel": Claim(besseli(S.Half, a), sqrt(2 / (pi * a)) * (exp(a) - exp(-a)) / 2),
    "kinks": Claim(Integral(3 * Abs(sin(t) * cos(t)), (t, 0, 2 * pi)), S(6)),
    "a jump": Claim(Integral(Indicator(t**2 < 2) * sin(t), (t, 0, 3)), 1 - cos(sqrt(2))),
    "compound interest": Claim(Limit((1 + x / t) ** t, t, oo, 0), exp(x)),
    "sine series": Claim(
        Sum((-1) ** n * x ** (2 * n + 1) / factorial(2 * n + 1), (n, 0, oo)), sin(x)
    ),
    "log-normal mean": Claim(
        Integral(exp(-((log(t) - x) ** 2) / 2), (t, 0, oo)), sqrt(2 * pi) * exp(x + S.Half)
    ),
}


@pytest.mark.parametrize("name", FALSE)
def test_a_false_step_is_not_accepted(name):
    outcome = decide(FALSE[name])
    assert not outcome.accepted, outcome
    assert "internal" not in outcome.method


@pytest.mark.parametrize("name", TESTED)
def test_a_true_step_beyond_the_prover_is_still_accepted(name):
    assert decide(TESTED[name]).accepted


@pytest.mark.parametrize("name", TESTED)
def test_and_is_refuted_when_off_by_a_thousandth(name):
    true = TESTED[name]
    assert decide(Claim(true.left, true.right * Rational(1001, 1000))).verdict is Verdict.REFUTED


def test_a_narrowed_domain_names_what_would_settle_it():
    outcome = decide(Claim(log(x**2), 2 * log(x)))
    assert outcome.needs == (x > 0,)
    assert decide(Claim(log(x**2), 2 * log(x), hypotheses=outcome.needs)).verdict is Verdict.PROVED


def test_conditions_travel_with_a_proof():
    outcome = decide(Claim((x**2 - 1) / (x - 1), x + 1))
    assert outcome.verdict is Verdict.PROVED
    assert [str(condition) for condition in outcome.conditions] == ["Ne(x - 1, 0)"]


def test_a_counterexample_meets_the_hypotheses():
    claim = Claim(x * y, x + y, hypotheses=(x > 1000, y < -x, Equation(x + y + z, 1)))
    [point] = decide(claim).counterexample
    at = point.values
    assert at[x] > 1000 and at[y] < -at[x] and at[x] + at[y] + at[z] == 1
    assert (point.left, point.right) == (at[x] * at[y], at[x] + at[y])


def test_a_constant_is_refuted_by_two_points_that_differ_only_in_its_variable():
    claim = Claim((x - y) ** 2, x**2 + 2 * x * y, Relation.UP_TO_CONSTANT, (x,))
    first, second = decide(claim).counterexample
    assert first.values[y] == second.values[y]
    assert first.left - first.right != second.left - second.right
    assert difference(claim) == -4 * x * y


def test_the_screen_agrees_with_the_verdict():
    assert agrees(Claim((x + 1) ** 2, x**2 + 2 * x + 1)) is True
    assert agrees(Claim((x + 1) ** 2, x**2 + 1)) is False
    assert agrees(Claim(Integral(f(x), x), x)) is None


@pytest.mark.parametrize(
    "claim",
    [
        Claim(
            (x + y + z + t + a + b) ** 900,
            (x + y + z + t + a + b) ** 899 * sin(x) ** 2
            + cos(x) ** 2 * (x + y + z + t + a + b) ** 900,
        ),
        Claim(factorial(10**12, evaluate=False), S.One),
        Claim(x, y, definitions=(Definition(x, z + 1), Definition(z, x + 1))),
        Claim(Sum(xs[n], (n, 1, 10**9)), xs[1]),
    ],
)
def test_a_huge_claim_ends_without_being_accepted(claim):
    assert not decide(claim).accepted


def test_an_element_that_cannot_be_drawn_is_no_crash():
    items, at, least = IndexedBase("items", real=True), *symbols("at least", real=True)
    hypotheses = (Every((at,), items[at] > least), Every((at,), items[at] < least), items[1] > 0)
    outcome = decide(Claim(items[1], least, hypotheses=hypotheses))
    assert outcome.verdict is Verdict.UNKNOWN
