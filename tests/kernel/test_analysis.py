"""Sums and integrals of what is not known, and sums over a space that is only named, with twins."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    Eq,
    Function,
    IndexedBase,
    Integral,
    KroneckerDelta,
    Mod,
    Ne,
    S,
    Sum,
    Tuple,
    ceiling,
    exp,
    factorial,
    floor,
    log,
    oo,
    sin,
    sqrt,
    symbols,
)
from sympy.core.symbol import Str

from derivations.kernel.claim import Claim, Relation, Verdict
from derivations.kernel.decide import decide, is_provable
from derivations.kernel.facts import Equation, Every, Independent, Random
from derivations.kernel.matrices import Identity, Inverse, Transpose, matmul, matrix, vector
from derivations.kernel.nodes import (
    At,
    Derivative,
    Extremum,
    Indicator,
    Limit,
    Total,
    Variance,
    density,
)
from derivations.kernel.nodes import Expectation as E

x, y, t, m, c = symbols("x y t m c", real=True)
a, b = symbols("a b", positive=True)
N, d = symbols("N d", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
xs, ws, Xs = (IndexedBase(name, real=True) for name in ("xs", "ws", "Xs"))
f, g = Function("f", real=True), Function("g", real=True)
A, B, u, v = matrix("A", d, d), matrix("B", d, d), vector("u", d), vector("v", d)
REGULAR = frozenset(["f", "g", "xs", "Xs"])
p = density("p", {"x": x}, {"m": m})


def line(body, variable=t):
    return Integral(body, (variable, -oo, oo))


def over(body, low, high, variable=t):
    return Integral(body, (variable, low, high))


def series(body, low=0, index=k):
    return Sum(body, (index, low, oo))


def total(body, variable=k, space="sum k"):
    return Total(body, variable, Str(space))


def slope(function, place=t):
    return At(Derivative(function(y), y), y, place)


def greatest(body, domain="S"):
    return Extremum(body, t, Str("max"), Str(domain))


def square(value):
    return matmul(Transpose(value), value)


def norm(value):
    return sqrt(square(value))


# The left side, the right side, a wrong right side, and hypotheses.
EQUATIONS = {
    "a shift": (line(t * f(t - m)), line((t + m) * f(t)), line((t - m) * f(t))),
    "a scale": (over(f(t / a), 0, b), a * over(f(t), 0, b / a), a * over(f(t), 0, b)),
    "a reflection": (line(f(m - t) * g(t)), line(f(t) * g(m - t)), -line(f(t) * g(m - t))),
    "a curved change": (over(2 * t * f(t**2), 0, a), over(f(t), 0, a**2), over(f(t), 0, a)),
    "onto the line": (over(f(log(t)) / t, 0, oo), line(f(t)), over(f(t), 0, oo)),
    "a falling change": (over(f(1 / t) / t**2, 0, 1), over(f(t), 1, oo), -over(f(t), 1, oo)),
    "an unknown change": (
        over(f(g(t)) * slope(g), m, c),
        over(f(t), g(m), g(c)),
        over(f(t), m, c),
    ),
    "the fundamental theorem": (over(slope(f), m, c), f(c) - f(m), f(m) - f(c)),
    "a power and its slope": (
        over(f(t) * slope(f), 0, 1) * 2,
        *(own * (f(1) ** 2 - f(0) ** 2) for own in (1, 2)),
    ),
    "by parts": (
        over(f(t) * slope(g), 0, 1),
        f(1) * g(1) - f(0) * g(0) - over(g(t) * slope(f), 0, 1),
        -over(g(t) * slope(f), 0, 1),
    ),
    "an indicator": (line(Indicator(t > m) * f(t)), over(f(t), m, oo), over(f(t), -oo, m)),
    "a window": (line(Indicator((t > 0) & (t < a)) * t), a**2 / 2, a**2),
    "a kink": (
        line(Abs(t - m) * f(t)),
        over((m - t) * f(t), -oo, m) + over((t - m) * f(t), m, oo),
        line((t - m) * f(t)),
    ),
    "the order of integration": (
        line(over(f(x, t), 0, 1), x),
        over(line(f(x, t), x), 0, 1),
        over(line(f(t, x), x), 0, 1),
    ),
    "a discounted series": (
        series(a**k * xs[k + 1]),
        xs[1] + a * series(a**k * xs[k + 2]),
        xs[1] + series(a**k * xs[k + 2]),
    ),
    "a factorial moves with the index": (
        series(k * a**k / factorial(k) * f(k), 1),
        a * series(a**k / factorial(k) * f(k + 1)),
        a * series(a**k / factorial(k) * f(k)),
    ),
    "a tail": (
        series(f(k), 1) - Sum(f(k), (k, 1, N)),
        series(f(k), N + 1),
        series(f(k), N),
    ),
    "a reversed sum": (Sum(f(N - k), (k, 0, N)), Sum(f(k), (k, 0, N)), Sum(f(k), (k, 1, N))),
    "a difference quotient": (Limit((f(x + t) - f(x)) / t, t, 0, 0), slope(f, x), -slope(f, x)),
    "l'Hôpital's rule": (Limit((t - sin(t)) / t**3, t, 0, 0), S.One / 6, S.One / 3),
    "the mean of a series": (
        E(series(a**k * Xs[k])),
        series(a**k * E(Xs[k])),
        series(a**k * Xs[k]),
        Random(Xs),
    ),
    "the mean of a total": (
        E(total(ws[k] * Xs[k])),
        total(ws[k] * E(Xs[k])),
        total(ws[k]) * total(E(Xs[k])),
        Random(Xs),
    ),
    "the variance of a total": (
        Variance(total(ws[k] * Xs[k])),
        total(ws[k] ** 2 * Variance(Xs[k])),
        total(ws[k] * Variance(Xs[k])),
        Random(Xs),
        Independent(Xs),
    ),
    "the slope of a total": (
        Derivative(total(ws[k] ** 2 * xs[k]), ws[j]),
        *(own * ws[j] * xs[j] for own in (2, 1)),
    ),
    "one term of a total": (total(Indicator(Eq(k, c)) * f(k)), f(c), total(f(k))),
    "pairs in order": (
        total(total(Indicator(i < k) * xs[i] * xs[k], i)) * 2,
        total(xs[k]) ** 2 - total(xs[k] ** 2),
        total(xs[k]) ** 2,
    ),
    "pairs in both orders": (
        total(total(Indicator(i < k) * (f(i, k) + f(k, i)), i)),
        total(total(f(i, k), i)) - total(f(k, k)),
        2 * total(total(Indicator(i < k) * f(i, k), i)),
    ),
    "the score": (
        Derivative(total(p * f(x), x, "int x"), m),
        total(p * Derivative(log(p), m) * f(x), x, "int x"),
        total(Derivative(log(p), m) * f(x), x, "int x"),
    ),
    "the mean of the score": (total(p * Derivative(log(p), m), x, "int x"), S.Zero, S.One),
    "a power of a matrix": (A ** (N + 1), matmul(A**N, A), matmul(A**N, Transpose(A))),
    "a power below": (matmul(B, A ** (N - 1), Transpose(Transpose(A))), B * A**N, A**N * B),
    "a tail integral": (
        over(over(f(x), t, oo, x), 0, oo),
        *(over(own * f(t), 0, oo) for own in (t, t**2)),
    ),
    "a tail series": (
        series(series(f(j), k + 1, j)),
        *(series(own * f(j), 1, j) for own in (j, j + 1)),
    ),
    "fractions of vectors": (
        Derivative(total(log(1 + exp(-matmul(Transpose(u), v(k))))), u),
        -total(v(k) / (1 + exp(matmul(Transpose(u), v(k))))),
        total(v(k) / (1 + exp(matmul(Transpose(u), v(k))))),
    ),
    "a sign squared": ((y - x) ** 2, (1 - y * x) ** 2, (1 + y * x) ** 2, Equation(y**2, 1)),
    "signs that agree": (
        total(exp(-a * xs[k] * ws[k])),
        total(exp(a) + (exp(-a) - exp(a)) * Indicator(Eq(xs[k], ws[k]))),
        total(exp(-a) + (exp(a) - exp(-a)) * Indicator(Eq(xs[k], ws[k]))),
        *(Every((k,), Equation(own[k] ** 2, 1)) for own in (xs, ws)),
    ),
    "a whole number leaves a floor": (floor(x + 2 * N), floor(x) + 2 * N, floor(x / 2) * 2 + 2 * N),
    "half of one does not": (ceiling(x - N), -floor(N - x), ceiling(x - N / 2) - N / 2),
    "a remainder": (Mod(x + a * N, a, evaluate=False), Mod(x, a), Mod(x + N, a)),
    "least squares": (
        Extremum(norm(v - matmul(A, u)) ** 2, u, Str("argmin"), Str("")),
        matmul(Inverse(matmul(Transpose(A), A)), Transpose(A), v),
        matmul(Inverse(matmul(Transpose(A), A)), v),
    ),
}

INEQUALITIES = {
    "Jensen's inequality for each term": (
        Sum(a * log(total(p * (1 + f(k, x) ** 2), x, "int x")), (k, 1, N)),
        Sum(a * total(p * log(1 + f(k, x) ** 2), x, "int x"), (k, 1, N)),
        Sum(total(p * log(1 + f(k, x) ** 2), x, "int x"), (k, 1, N)),
    ),
    "a floor": (floor(x) + 1, x, x + S.Half),
    "a geometric sum": (1 / (1 - a), Sum(a**k, (k, 0, N)), Sum(a**k, (k, -1, N)), a < 1),
    "a bound on the errors": (exp(-x * y), Indicator(x * y <= 0), Indicator(x * y <= 1)),
    "the norm of a sum": (total(norm(v(k))), norm(total(v(k))), 2 * norm(total(v(k)))),
    "the square of a mean": (E(square(v)), square(E(v)), 2 * square(E(v)), Random(v)),
    "the best predictor": (
        E((y - f(x)) ** 2),
        E((y - E(y, Tuple(x))) ** 2),
        Variance(y),
        Random(x, y),
    ),
    "the variance of a mean": (Variance(y), Variance(E(y, Tuple(x))), Variance(x), Random(x, y)),
    "a wider integral": (
        over(t * f(t) ** 2, 0, oo),
        over(t * f(t) ** 2, a, oo),
        over(2 * t * f(t) ** 2, a, oo),
    ),
    "a longer sum": (series(xs[k] ** 2, 1), Sum(xs[k] ** 2, (k, 1, N)), Sum(xs[k] ** 2, (k, 0, N))),
    "a sum of maxima": (
        greatest(f(t)) + greatest(g(t)),
        greatest(f(t) + g(t)),
        greatest(f(t) + g(t), "T"),
    ),
    "a value below a maximum": (greatest(f(t), ""), f(m), g(m)),
    "a square of a sum": (2 * square(u) + 2 * square(v), square(u + v), 2 * square(u + v)),
}


def claim(name, is_true):
    left, right, wrong, *hypotheses = (EQUATIONS | INEQUALITIES)[name]
    relation = Relation.EQUAL if name in EQUATIONS else Relation.AT_LEAST
    side = right if is_true else wrong
    return Claim(left, side, relation, hypotheses=tuple(hypotheses), regular=REGULAR)


@pytest.mark.parametrize("name", EQUATIONS | INEQUALITIES)
def test_the_true_step_is_proved(name):
    outcome = decide(claim(name, True))
    assert outcome.verdict is Verdict.PROVED, outcome.method


@pytest.mark.parametrize("name", EQUATIONS | INEQUALITIES)
def test_the_prover_alone_refuses_its_twin(name):
    assert not is_provable(claim(name, False))


@pytest.mark.parametrize(
    "name",
    [
        "an unknown change",
        "the fundamental theorem",
        "the order of integration",
        "a difference quotient",
        "the mean of a series",
    ],
)
def test_a_function_is_not_taken_to_be_regular_untold(name):
    assert not is_provable(replace(claim(name, True), regular=frozenset()))


pole = (x**2 - t**2) / (x**2 + t**2) ** 2 * f(x, t)
UNSOUND = {
    "a series that telescopes": Claim(series(xs[k] - xs[k + 1]), xs[0]),
    "an integral that telescopes": Claim(line(f(t + 1) - f(t)), S.Zero),
    "a scale of either sign": Claim(line(f(m * t)) * m, line(f(t))),
    "every other term": Claim(series(xs[2 * k]) * 2, series(xs[k])),
    "a shift by a fraction": Claim(series(f(k + S.Half)), series(f(k))),
    "a change with a pole": Claim(over(f(1 / t) / t**2, -1, 1), over(f(t), 1, -1)),
    "a primitive with a pole": Claim(over(slope(f) / t - f(t) / t**2, -1, 1), f(1) + f(-1)),
    "a cut outside the range": Claim(over(Indicator(t < m) * f(t), 0, 1), over(f(t), 0, m)),
    "an exchange across a pole": Claim(
        over(over(pole, 0, 1), 0, 1, x), over(over(pole, 0, 1, x), 0, 1)
    ),
    "two roots that are no numbers": Claim(y**2, m * y, hypotheses=(Equation(y**2, m**2),)),
    "a geometric sum whose ratio may be 1": Claim(
        Sum(a**k, (k, 1, N)) * Indicator(Eq(a, 1)), S.Zero
    ),
    "a triangle of other ends": Claim(over(over(f(x), t, 2, x), 0, 1), over(t * f(t), 0, 1)),
    "continuity": Claim(Limit(f(t), t, m, -1), f(m)),
    "one point of an integral": Claim(total(Indicator(Eq(t, c)) * f(t), t, "int t"), f(c)),
    "an index among its own neighbours": Claim(
        Derivative(total(ws[k], k, "sum N(j)"), ws[j]), S.One
    ),
    "an index in two spaces": Claim(
        total(KroneckerDelta(k, j), k, "sum S") + total(KroneckerDelta(k, j), k, "sum T"), S(2)
    ),
    "an index of another space": Claim(
        total(total(KroneckerDelta(k, j) * xs[k]), j, "sum S"), total(xs[j], j, "sum S")
    ),
    "a slope in the summed variable": Claim(total(Derivative(p, x), x, "int x"), S.Zero),
    "a power of a projection": Claim(A ** (N - 1), Identity(d), hypotheses=(Equation(A**2, A),)),
    "a range that adds negative terms": Claim(
        over(t * f(t) ** 2, -a, oo), over(t * f(t) ** 2, 0, oo), Relation.AT_LEAST
    ),
    "a value outside a named set": Claim(greatest(f(t)), f(m), Relation.AT_LEAST),
    "a mean of exponentials": Claim(
        E(exp(total(Xs[k]))), exp(total(E(Xs[k]))), hypotheses=(Random(Xs),)
    ),
}


@pytest.mark.parametrize("name", UNSOUND)
def test_a_rule_is_not_used_beyond_its_conditions(name):
    assert not is_provable(replace(UNSOUND[name], regular=REGULAR))


def test_a_limit_lists_what_it_divides_by():
    outcome = decide(Claim(Limit((m * t + t**2) / (m * t + 2 * t**2), t, 0, 0), S.One))
    assert [own.free_symbols for own in outcome.conditions if isinstance(own, Ne)] == [{m}]


@pytest.mark.parametrize("name", ["the slope of a total", "one term of a total"])
def test_a_free_index_is_drawn_inside_its_space_and_said_to_lie_there(name):
    assert decide(claim(name, False)).verdict is Verdict.REFUTED
    assert any(own.has(KroneckerDelta) for own in decide(claim(name, True)).conditions)
