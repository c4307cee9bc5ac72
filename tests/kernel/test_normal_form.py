"""Every rewrite is an identity: a random expression has the same value as its normal form.

The prover and the evaluator share no code, so each holds the other.
"""

from functools import partial
from unittest.mock import patch

import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Abs, Integral, KroneckerDelta, Product, Rational, Sum, exp, gamma, log, oo, sqrt

from derivations.kernel import matrices, nodes
from derivations.kernel.algebra import prove
from derivations.kernel.claim import Claim, Relation
from derivations.kernel.decide import difference, is_provable
from derivations.kernel.facts import Independent, Random
from derivations.kernel.matrices import Inverse, Transpose, matmul
from derivations.kernel.points.compare import PointSearch
from derivations.kernel.prepare import prepared
from derivations.kernel.relations import RELATIONS
from derivations.kernel.relations.equality import EQUAL

x, y, t, X, Y = sympy.symbols("x y t X Y", real=True)
a, b = sympy.symbols("a b", positive=True)
N, d = sympy.symbols("N d", integer=True, positive=True)
n, k = sympy.symbols("n k", integer=True)
xs, Z = sympy.IndexedBase("xs", real=True), sympy.IndexedBase("Z", real=True)
A, P = matrices.matrix("A", d, d), matrices.matrix("P", d, d, "positive-definite")
u, v = matrices.vector("u", d), matrices.vector("v", d)
half = Rational(1, 2)
many = settings(max_examples=settings().max_examples * 3)

ARITHMETIC = [lambda p, q: p + q, lambda p, q: p - q, lambda p, q: p * q, lambda p, q: p / q]
FUNCTIONS = [Abs, exp, log, sqrt, gamma, sympy.sin, lambda p: p**2, lambda p: p**N, lambda p: p**y]
EXTREMES = [partial(sympy.Max, evaluate=False), partial(sympy.Min, evaluate=False)]
RANGES = [(1, N), (0, N), (2, N + 1), (N + 1, 2 * N), (1, k), (0, 2)]


def grown(leaves, unary, binary=ARITHMETIC, size=6):
    def extend(inner):
        return st.builds(lambda f, p: f(p), st.sampled_from(unary), inner) | st.builds(
            lambda f, p, q: f(p, q), st.sampled_from(binary), inner, inner
        )

    return st.recursive(st.sampled_from(leaves).map(sympy.S), extend, max_leaves=size)


def check(expr, *hypotheses, uses_entries=True):
    assume(not expr.has(sympy.nan, sympy.zoo, sympy.I))
    with patch.object(
        prove, "_has_entries", prove._has_entries if uses_entries else lambda _: False
    ):
        normal = difference(Claim(expr, sympy.S.Zero, hypotheses=hypotheses))
    assume(normal is not None and not normal.has(sympy.Heaviside))
    search = PointSearch(prepared(Claim(expr, normal, hypotheses=hypotheses)), EQUAL.compare)
    search.run(2 if search.is_approximate else 6)
    assert not search.witnesses, normal


@many
@given(grown([x, y, a, b, 2, half, -3], FUNCTIONS, [*ARITHMETIC, *EXTREMES]))
def test_scalars(expr):
    check(expr)


@many
@given(
    grown([xs[n], xs[n + 1], xs[k], n, k, x, a**n, 2, KroneckerDelta(n, k)], FUNCTIONS[:5], size=4),
    st.sampled_from([Sum, Product]),
    st.sampled_from(RANGES),
    st.sampled_from([Sum, Product]),
)
def test_sums_and_products(body, inner, ends, outer):
    check(outer(inner(body, (n, *ends)), (k, 1, N)))


@given(
    st.lists(
        st.sampled_from(
            [
                t,
                t**a,
                1 - t,
                (1 - t) ** b,
                (a + t) ** (-b - 3),
                1 / t,
                log(t),
                Abs(t),
                1 / (1 + t**2),
            ]
        ),
        max_size=2,
    ),
    st.sampled_from([1, exp(-a * t), exp(-a * t**2 + x * t), exp(-b / t), exp(-(log(t) ** 2))]),
    st.sampled_from([(0, 1), (0, oo), (-oo, oo), (a, oo), (-oo, x), (x, y), (a, b), (-1, a)]),
)
def test_integrals(factors, weight, ends):
    check(Integral(sympy.Mul(*factors, weight), (t, *ends)))


@many
@given(grown([x, y, a, 2, xs[1], sympy.Function("f", real=True)(x * y)], FUNCTIONS))
def test_derivatives(expr):
    check(nodes.Derivative(expr, x))


squares = grown(
    [
        A,
        P,
        matrices.Identity(d),
        matmul(u, Transpose(v)),
        Sum(matmul(u(n), Transpose(u(n))), (n, 1, N)),
    ],
    [Transpose, Inverse, lambda p: a * p, lambda p: p + P],
    [lambda p, q: p + q, lambda p, q: p - 2 * q, matmul],
    size=4,
)
READINGS = [
    lambda p: p,
    matrices.Trace,
    matrices.Determinant,
    lambda p: matmul(Transpose(u), p, v),
    lambda p: matrices.Entry(p, 1, d),
    lambda p: nodes.Derivative(matmul(Transpose(v), p, v), v),
]


@many
@given(squares, st.sampled_from(READINGS))
def test_matrices(square, read):
    assume(not square.is_commutative)
    check(read(square))


@given(
    grown(
        [X, Y, Z[1], Sum(Z[n], (n, 1, N)), x, 2], [exp, nodes.Expectation, nodes.Variance], size=4
    ),
    st.sampled_from([(), (Independent(X, Y, Z),), (Independent(Z),)]),
)
def test_moments(body, independence):
    check(nodes.Expectation(body), Random(X, Y, Z), *independence)


Q, D = matrices.matrix("Q", d, d, "orthogonal"), matrices.matrix("D", d, d, "diagonal")
structured = grown(
    [A, P, Q, D, matmul(u, Transpose(v)), matrices.Diagonal(u)],
    [
        Transpose,
        Inverse,
        lambda p: p + a * matrices.Identity(d),
        lambda p: matmul(Q, p, Transpose(Q)),
    ],
    [lambda p, q: p + q, matmul],
    size=3,
)


@given(structured, st.sampled_from(READINGS))
def test_structured_matrices(square, read):
    check(read(square))


places = st.sampled_from([(n, k), (k, n), (n, n), (k, k), (n, 1), (1, k)])


@given(st.lists(st.tuples(structured, places), min_size=1, max_size=3))
def test_sums_of_entries_as_products(factors):
    body = sympy.Mul(*(matrices.Entry(square, *place) for square, place in factors))
    check(Sum(body, (n, 1, d), (k, 1, d)), uses_entries=False)


def conditional(moment, *known):
    return lambda body: moment(body, sympy.Tuple(*known))


@given(
    grown(
        [X, Y, Z[1], x, nodes.Indicator(X > Y), nodes.Indicator(Y <= 1)],
        [
            nodes.Expectation,
            conditional(nodes.Expectation, X),
            conditional(nodes.Expectation, X, Y),
            conditional(nodes.Expectation, Y > 0),
            conditional(nodes.Variance, Y),
        ],
        ARITHMETIC[:3],
        size=4,
    ),
    st.sampled_from([(), (Independent(X, Y, Z),), (Independent(X, Z),)]),
)
def test_conditional_moments(body, independence):
    check(body, Random(X, Y, Z), *independence)


SIGNED = [Abs, exp, lambda p: p**2, lambda p: -p, lambda p: log(1 + p**2), lambda p: sqrt(Abs(p))]
AVERAGES = [nodes.Expectation, lambda p: Sum(p, (n, 1, N)) / N]


@given(
    grown(
        [x, a, X, xs[n], 1],
        [*SIGNED, log, lambda p: nodes.Indicator(sympy.Ge(p, a, evaluate=False))],
        size=3,
    ),
    st.sampled_from([*SIGNED, log, lambda p: 1 / p]),
    st.sampled_from([*AVERAGES, lambda p: p, lambda p: p / 2 + a / 2]),
    st.sampled_from([Relation.AT_MOST, Relation.AT_LEAST, Relation.LESS, Relation.GREATER]),
)
def test_no_inequality_that_is_proved_has_a_counterexample(inner, outer, average, relation):
    left, right = average(outer(inner)), outer(average(inner))
    assume(not sympy.Tuple(left, right).has(sympy.nan, sympy.zoo, sympy.I))
    claim = Claim(left, right, relation, hypotheses=(Random(X),))
    if is_provable(claim):
        search = PointSearch(prepared(claim), RELATIONS[relation].compare)
        search.run(12)
        RELATIONS[relation].pursue(search)
        assert not search.witnesses
