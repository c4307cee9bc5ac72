"""Inequalities, rounded numbers and expansions: each true step beside a false twin."""

import pytest
from sympy import (
    Abs,
    Function,
    Ge,
    IndexedBase,
    Integral,
    Max,
    Rational,
    S,
    Sum,
    Tuple,
    cos,
    exp,
    factorial,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)
from sympy.core.symbol import Str

from derivations.kernel.claim import Claim, Definition, Relation, Verdict
from derivations.kernel.decide import Probe, decide, is_provable
from derivations.kernel.facts import Equation, Independent, Random
from derivations.kernel.matrices import Block, Transpose, matmul, matrix, vector
from derivations.kernel.nodes import (
    At,
    BigO,
    Covariance,
    Derivative,
    Dots,
    Indicator,
    LittleO,
    Total,
    Variance,
    density,
    rounded,
)
from derivations.kernel.nodes import Expectation as E
from derivations.kernel.relations import RELATIONS, compose
from derivations.kernel.relations.expansion import centres

x, y, z, t, m, X, Y = symbols("x y z t m X Y", real=True)
a, b, c, q, W = symbols("a b c q W", positive=True)
N, d = symbols("N d", integer=True, positive=True)
n = symbols("n", integer=True)
xs, ys = IndexedBase("xs", real=True), IndexedBase("ys", real=True)
ps, qs = IndexedBase("ps", positive=True), IndexedBase("qs", positive=True)
f = Function("f", real=True)
u, v, P = vector("u", d), vector("v", d), matrix("P", d, d, "positive-definite")
half, quarter = S.Half, Rational(1, 4)
random = (Random(X, Y, W),)


def over(body):
    return Sum(body, (n, 1, N))


def norm(column):
    return sqrt(matmul(Transpose(column), column))


def law(name, *variables):
    return density(name, {str(variable): variable for variable in variables})


def total(body, variable):
    return Total(body, variable, Str(str(variable)))


def chance(condition):
    return E(Indicator(condition))


normalised = (Equation(over(ps[n]), 1), Equation(over(qs[n]), 1))
# name: the lesser side, the greater, a false greater side, and the hypotheses.
INEQUALITIES = {
    "a square": (2 * x * y, x**2 + y**2, x**2 + y**2 / 2),
    "a sum of squares": (x * y + y * z + z * x, x**2 + y**2 + z**2, x**2 + y**2),
    "a square in a square": (x**2, x**4 + quarter, x**4 + Rational(249, 1000)),
    "a narrow failure": (S.Zero, (x - pi) ** 2, (x - pi) ** 2 - Rational(1, 10**4)),
    "a coin's variance": (q * (1 - q), quarter, quarter / 2, q < 1),
    "factors": (q**3, q**2, q**4, q < 1),
    "open factors": (x**3 * y + x * y**3, x**4 + y**4, x**4 + y**4 / 2),
    "fractions": ((2 * N + 1) / (N + 1), (2 * N + 3) / (N + 2), (2 * N + 2) / (N + 2)),
    "a hypothesis": (a * x + 1, a * y + 1, y + 1, x <= y),
    "a hypothesis squared": (a**2, b**2, b, a <= b),
    "arithmetic and geometric means": (sqrt(a * b), (a + b) / 2, (a + b) / 3),
    "roots": (sqrt(a + b), sqrt(a) + sqrt(b), (sqrt(a) + sqrt(b)) / 2),
    "a monotone logarithm": ((log(a) + log(b)) / 2, log((a + b) / 2), log((a + b) / 4)),
    "a monotone exponential": (exp(-y), exp(-x), exp(-2 * x), x <= y),
    "the logarithm's tangent": (log(1 + a), a, a - a**2 / 2),
    "the exponential's tangent": (1 - x, exp(-x), exp(x)),
    "a rising gap": (a - a**2 / 2, log(1 + a), log(1 + a / 2)),
    "a convex gap": (1 + a + a**2 / 2, exp(a), exp(a / 2)),
    "a sine": (sin(a), a, a / 2),
    "a bounded cosine": (cos(x), S.One, Rational(99, 100)),
    "two-point divergence": (
        S.Zero,
        q * log(q / c) + (1 - q) * log((1 - q) / (1 - c)),
        q * log(q / c),
        q < 1,
        c < 1,
    ),
    "the triangle": (Abs(x + y), Abs(x) + Abs(y), Abs(x) - Abs(y)),
    "an extreme": ((x + y) / 2, Max(x, y), x),
    "term by term": (
        2 * over(xs[n] * ys[n]),
        over(xs[n] ** 2) + over(ys[n] ** 2),
        over(xs[n] ** 2),
    ),
    "under an integral": (
        Integral(f(t), (t, 0, a)),
        Integral(f(t) ** 2 + 1, (t, 0, a)),
        Integral(f(t) / 2, (t, 0, a)),
    ),
    "the mean is nearest": (
        over((xs[n] - over(xs[n]) / N) ** 2),
        over((xs[n] - m) ** 2),
        over((xs[n] - m) ** 2) / 2,
    ),
    "the triangle for sums": (Abs(over(xs[n])), over(Abs(xs[n])), over(xs[n])),
    "jensen": (exp(E(a * X)), E(exp(a * X)), E(exp(X)), *random),
    "jensen, concave": (E(log(W)), log(E(W)), log(E(W)) / 2, *random),
    "jensen for a root": (E(sqrt(W)), sqrt(E(W)), sqrt(E(W)) / 2, *random),
    "jensen for a reciprocal": (1 / E(W), E(1 / W), E(1 / W) / 2, *random),
    "jensen with weights": (
        over(ps[n] * xs[n]) ** 2,
        over(ps[n] * xs[n] ** 2),
        over(ps[n] ** 2 * xs[n] ** 2),
        normalised[0],
    ),
    "jensen under an outer sum": (
        over(total(law("q", z) * log(f(xs[n], z) ** 2 + 1), z)),
        over(log(total(law("q", z) * (f(xs[n], z) ** 2 + 1), z))),
        log(over(total(law("q", z) * (f(xs[n], z) ** 2 + 1), z))),
    ),
    "a variance": (S.Zero, Variance(X - Y), Variance(X) - Variance(Y), *random),
    "a second moment": (E(X) ** 2, E(X**2), Variance(X), *random),
    "a correlation": (Covariance(X, Y) ** 2, Variance(X) * Variance(Y), Variance(X) ** 2, *random),
    "cauchy-schwarz": (
        over(xs[n] * ys[n]) ** 2,
        over(xs[n] ** 2) * over(ys[n] ** 2),
        over(xs[n] ** 2 * ys[n] ** 2),
    ),
    "cauchy-schwarz for vectors": (
        Abs(matmul(Transpose(u), v)),
        norm(u) * norm(v),
        norm(u) + norm(v),
    ),
    "the triangle for vectors": (norm(u + v), norm(u) + norm(v), norm(u - v)),
    "a definite form": (S.Zero, matmul(Transpose(u - v), P, u - v), matmul(Transpose(u), P, v)),
    "markov": (chance(Ge(W, a)), E(W) / a, E(W) / a**2, *random),
    "chebyshev": (chance(Ge(Abs(X - E(X)), a)), Variance(X) / a**2, Variance(X) / a**3, *random),
    "chernoff": (
        chance(Ge(X, m)),
        E(exp(a * X)) * exp(-a * m),
        E(exp(a * X)) * exp(-a * m - 1),
        *random,
    ),
    "the union bound": (
        chance((a < X) | (b < Y)),
        chance(a < X) + chance(b < Y),
        chance(a < X) * chance(b < Y),
        *random,
    ),
    "gibbs": (
        over(ps[n] * log(qs[n])),
        over(ps[n] * log(ps[n])),
        over(qs[n] * log(ps[n])),
        *normalised,
    ),
    "the greatest entropy": (-over(ps[n] * log(ps[n])), log(N), log(N) / 2, normalised[0]),
    "the evidence lower bound": (
        total(law("q", z) * log(law("p", x, z) / law("q", z)), z),
        log(law("p", x)),
        log(law("p", x)) - 1,
    ),
    "mutual information": (
        S.Zero,
        total(total(law("p", x, y) * log(law("p", x, y) / law("p", x) / law("p", y)), x), y),
        total(total(law("p", x, y) * log(law("p", x) * law("p", y) / law("p", x, y)), x), y),
    ),
    "plain numbers": (pi**S.Exp1, exp(pi), S(22)),
}


def inequality(name, is_true=True, relation=Relation.AT_MOST):
    lesser, greater, wrong, *hypotheses = INEQUALITIES[name]
    return Claim(lesser, greater if is_true else wrong, relation, hypotheses=tuple(hypotheses))


@pytest.mark.parametrize("name", INEQUALITIES)
def test_an_inequality_is_proved(name):
    outcome = decide(inequality(name))
    assert outcome.verdict is Verdict.PROVED, outcome


@pytest.mark.parametrize("name", INEQUALITIES)
def test_its_twin_is_refuted_and_the_prover_alone_refuses_it(name):
    [point] = decide(inequality(name, is_true=False)).counterexample
    assert point.left > point.right
    assert not is_provable(inequality(name, is_true=False))


@pytest.mark.parametrize("name", INEQUALITIES)
def test_the_prover_refuses_it_reversed(name):
    assert not is_provable(inequality(name, relation=Relation.AT_LEAST))


@pytest.mark.parametrize(
    ("left", "right", "verdict"),
    [
        (x**2 + x + 1, S.Zero, Verdict.PROVED),
        (exp(a), 1 + a, Verdict.PROVED),
        (a, log(a), Verdict.PROVED),
        (exp(x), 1 + x, Verdict.UNKNOWN),
        ((x - y) ** 2, S.Zero, Verdict.UNKNOWN),
        (Abs(x) + Abs(y), Abs(x + y), Verdict.UNKNOWN),
        ((x + 1) ** 2, x**2 + 2 * x + 1, Verdict.REFUTED),
        (sqrt(x**2 + y**2), S.Zero, Verdict.UNKNOWN),
        (S(2), S(2), Verdict.REFUTED),
    ],
)
def test_a_strict_inequality_is_not_proved_where_the_sides_touch(left, right, verdict):
    assert decide(Claim(left, right, Relation.GREATER)).verdict is verdict
    assert decide(Claim(right, left, Relation.LESS)).verdict is verdict


def test_points_do_not_test_an_inequality():
    outcome = decide(
        Claim(x**6 + y**6 + z**6, 3 * (x * y * z) ** 2 * cos(t) ** 9, Relation.AT_LEAST)
    )
    assert outcome.verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("left", "right", "hypotheses"),
    [
        (S.Zero, Integral(f(t) ** 2, (t, x, y)), ()),
        (E(X) ** 3, E(X**3), random),
        (E(X * Y), E(X) * E(Y), random),
        (S.Zero, Abs(X) + E(X) - X + Indicator(X < 0) * Abs(E(X)), random),
        (chance(Ge(X, a)), E(X) / a, random),
        (S.Zero, over(ps[n] * log(ps[n] / qs[n])), ()),
        (1 / (1 - a), 1 / (1 - a) ** 2 + 1 / (1 - a) * 2 + Rational(1, 5), ()),
        (S.One, 1 / (1 - a), ()),
        (Variance(X + Y), Variance(X), (Random(X, Y), Independent(X, Y))),
    ],
)
def test_a_lemma_is_not_used_without_its_premises(left, right, hypotheses):
    assert not is_provable(Claim(left, right, Relation.AT_MOST, hypotheses=hypotheses))


r = rounded
NUMBERS = [
    (S(1) / 3, r("0.333"), Verdict.TESTED),
    (S(1) / 3, r("0.3"), Verdict.TESTED),
    (S(1) / 3, r("0.334"), Verdict.REFUTED),
    (S(1) / 8, r("0.13"), Verdict.TESTED),
    (S(2) / 3, r("0.66"), Verdict.UNKNOWN),
    (r("0.333"), S(1) / 3, Verdict.TESTED),
    (S(1) / 2500, r("0.004"), Verdict.REFUTED),
    (exp(7), r("1100"), Verdict.TESTED),
    (exp(7), r("1100.0"), Verdict.REFUTED),
    (exp(-7), r("9") / 10**4, Verdict.TESTED),
    (-pi, r("-3.14e0"), Verdict.TESTED),
    (sqrt(r("0.84") * r("0.16") / 600), r("0.015"), Verdict.TESTED),
    (r("0.5") / sqrt(600), r("0.015"), Verdict.REFUTED),
    (r("0.33") + r("0.33") + r("0.33"), r("1.00"), Verdict.TESTED),
    (r("0.33") + r("0.33") + r("0.33"), r("1.02"), Verdict.REFUTED),
    (1 - r("0.98"), r("0.04"), Verdict.REFUTED),
    (r("0.2") * r("0.6"), r("0.14"), Verdict.REFUTED),
    (r("0.2") + r("0.6"), r("0.9"), Verdict.UNKNOWN),
    (1 / r("0.95") ** 2 + 9 / r("0.017"), r("1.11") + r("529.41"), Verdict.TESTED),
    (x / 3 + y, r("0.333") * x + y, Verdict.TESTED),
    (x / 3 + y, r("0.338") * x + y, Verdict.REFUTED),
    (Block(Tuple(pi), Tuple(pi / 9)), Block(Tuple(r("3.14")), Tuple(r("0.3"))), Verdict.TESTED),
    (Block(Tuple(pi), Tuple(pi / 9)), Block(Tuple(r("3.14")), Tuple(r("0.5"))), Verdict.REFUTED),
    (Integral(exp(-(t**2)), (t, 0, 1)), r("0.747"), Verdict.TESTED),
    (Integral(exp(-(t**2)), (t, 0, 1)), r("0.774"), Verdict.REFUTED),
    (pi, S(22) / 7, Verdict.UNKNOWN),
]


@pytest.mark.parametrize(("left", "right", "verdict"), NUMBERS)
def test_numbers_agree_to_the_digits_written(left, right, verdict):
    outcome = decide(Claim(left, right, Relation.ROUNDED))
    assert outcome.verdict is verdict, outcome


def test_a_defined_number_may_be_rounded_too():
    third = (Definition(a, r("0.33")),)
    assert decide(Claim(300 * a, r("100.0"), Relation.ROUNDED, definitions=third)).accepted
    assert decide(Claim(300 * a, r("100.0"), definitions=third)).verdict is Verdict.REFUTED


slope = At(Derivative(f(t), t), t, m)
bend = At(Derivative(Derivative(f(t), t), t), t, m)
cosine = Sum((-1) ** n * x ** (2 * n) / factorial(2 * n), (n, 0, oo))
# name: left, right, false right, variable, limit, and the verdict on the true step.
EXPANSIONS = {
    "big O": (exp(x), 1 + x + BigO(x**2), 1 + x + BigO(x**3), x, 0, "proved"),
    "little o": (sin(x), x + LittleO(x**2), x + LittleO(x**3) + x**2, x, 0, "proved"),
    "dots": (
        cos(x),
        1 - x**2 / 2 + x**4 / 24 - Dots(),
        1 - x**2 / 2 - x**4 / 24 - Dots(),
        x,
        0,
        "proved",
    ),
    "no remainder": (1 / sqrt(1 + 4 * x), 1 - 2 * x, 1 + 2 * x, x, 0, "proved"),
    "a parameter": (
        (1 + a) ** N,
        1 + N * a + N * (N - 1) / 2 * a**2 + BigO(a**3),
        1 + N * a + N * (N + 1) / 2 * a**2 + BigO(a**3),
        a,
        0,
        "proved",
    ),
    "a removable pole": (sin(x) / x, 1 - x**2 / 6, 1 - x**2 / 3, x, 0, "proved"),
    "about a point": (log(b), log(a) + (b - a) / a, log(a) + (b - a), b, a, "proved"),
    "at infinity": (N / (N + 1), 1 - 1 / N + BigO(N**-2), 1 + 1 / N + BigO(N**-2), N, oo, "proved"),
    "growth": (N * (N + 1) / 2, BigO(N**2), BigO(N), N, oo, "proved"),
    "an unknown function": (
        f(m + x),
        f(m) + slope * x + bend * x**2 / 2,
        f(m) + slope * x + bend * x**2,
        x,
        0,
        "proved",
    ),
    "a product of expansions": (
        f(m + x) * exp(2 * x),
        (f(m) + slope * x) * (1 + 2 * x),
        (f(m) + slope * x) * (1 + x),
        x,
        0,
        "proved",
    ),
    "one factor to second order": (
        exp(x) / (1 - x),
        (1 + x + x**2 / 2) * (1 + x + x**2),
        (1 + x + x**2) * (1 + x + x**2),
        x,
        0,
        "proved",
    ),
    "inside an unknown function": (f(exp(x)), f(1 + x + x**2 / 2), f(1 + x + x**2), x, 0, "proved"),
    "both sides of a kink": (Abs(x), BigO(x), x + BigO(x**2), x, 0, "proved"),
    "remainders multiplied": (
        (1 + x + BigO(x**2)) * (1 - x + BigO(x**2)),
        1 + BigO(x**2),
        1 + x + BigO(x**2),
        x,
        0,
        "proved",
    ),
    "a series": (cosine, 1 - x**2 / 2 + Dots(), 1 + x**2 / 2 + Dots(), x, 0, "tested"),
    "stirling": (
        log(factorial(N)),
        N * log(N) - N + BigO(log(N)),
        N * log(N) + BigO(log(N)),
        N,
        oo,
        "unknown",
    ),
    "a limit inside": (
        (1 + x / a) ** a,
        exp(x) + BigO(1 / a),
        exp(x) + BigO(1 / a**2),
        a,
        oo,
        "tested",
    ),
}


@pytest.mark.parametrize("name", EXPANSIONS)
def test_an_expansion_is_held_to_the_order_kept(name):
    left, right, wrong, variable, limit, verdict = EXPANSIONS[name]
    true, false = (
        Claim(left, side, Relation.EXPANSION, (variable,), towards=S(limit))
        for side in (right, wrong)
    )
    assert decide(true).verdict == verdict, decide(true)
    assert decide(false).verdict is Verdict.REFUTED
    assert not is_provable(false)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (x + BigO(x**2), x + BigO(x**3)),
        (x + LittleO(x), x + BigO(x**2)),
        (x + BigO(x), x + LittleO(x)),
        (1 + x + Dots(), 1 + x + x**2 / 2 + Dots()),
        (exp(x), exp(2 * x)),
        (x * log(Abs(x)), BigO(x)),
    ],
)
def test_what_an_expansion_leaves_open_is_unknown(left, right):
    assert decide(Claim(left, right, Relation.EXPANSION, (x,))).verdict is Verdict.UNKNOWN


def test_a_remainder_is_no_number_in_an_equation():
    assert decide(Claim(x + Dots(), x + Dots())).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("right", "found"),
    [
        (1 - 2 * x, [(x, 0)]),
        (1 + N * a + BigO(a**2), [(a, 0)]),
        (1 - 1 / N + BigO(N**-2), [(N, oo)]),
        (N**2 / 2 + BigO(N), [(N, oo)]),
        (exp(x), []),
    ],
)
def test_the_limits_that_an_expansion_may_have(right, found):
    assert centres(right)[: len(found) or None] == found


def test_other_sides_can_be_tried_where_an_inequality_fails():
    probe = Probe.of(Claim(x**2 + 1, S.Zero, Relation.AT_MOST))
    assert probe.fits(-(x**2) - 1, S.Zero)
    assert not probe.fits(x**2 + 2, S.Zero)


def test_relations_compose():
    assert set(RELATIONS) == set(Relation)
    assert compose(Relation.EQUAL, Relation.PROPORTIONAL) is Relation.PROPORTIONAL
    assert compose(Relation.AT_MOST, Relation.AT_MOST) is Relation.AT_MOST
    assert compose(Relation.AT_LEAST, Relation.GREATER) is Relation.GREATER
    assert compose(Relation.AT_MOST, Relation.AT_LEAST) is None
    assert compose(Relation.LESS, Relation.UP_TO_CONSTANT) is None
    assert compose(Relation.ROUNDED, Relation.ROUNDED) is None
