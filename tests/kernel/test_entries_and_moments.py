"""Entries, structured matrices, matrix calculus, extremes and conditional moments, with twins."""

import pytest
from sympy import (
    Eq,
    Function,
    IndexedBase,
    KroneckerDelta,
    Ne,
    Piecewise,
    Product,
    S,
    Sum,
    Tuple,
    exp,
    log,
    sqrt,
    symbols,
)
from sympy.core.symbol import Str

from derivations.kernel.claim import Claim, Definition, Verdict
from derivations.kernel.decide import decide, is_provable
from derivations.kernel.facts import Equation, Every, Independent, Random
from derivations.kernel.matrices import (
    Applied,
    Block,
    Determinant,
    Diagonal,
    Entry,
    Identity,
    Inverse,
    Kronecker,
    Trace,
    Vectorized,
    matmul,
    matrix,
    row_of,
    vector,
)
from derivations.kernel.matrices import Transpose as T
from derivations.kernel.nodes import (
    At,
    Covariance,
    Derivative,
    Extremum,
    Indicator,
    Total,
    Variance,
    density,
)
from derivations.kernel.nodes import Expectation as E

x, y, m, t, X, Y, Z = symbols("x y m t X Y Z", real=True)
a, b = symbols("a b", positive=True)
N, K, d, r = symbols("N K d r", integer=True, positive=True)
n, k, i, j, C = symbols("n k i j C", integer=True)
xs, ys, cs = (IndexedBase(name, real=True) for name in ("xs", "ys", "cs"))
ws = IndexedBase("ws", positive=True)
hot = IndexedBase("hot", integer=True, nonnegative=True)
f = Function("f", real=True)
u, v, h, phi = (vector(name, d) for name in ("u", "v", "h", "phi"))
w = vector("w", r)
A, B, W = matrix("A", d, d), matrix("B", d, d), matrix("W", d, r)
P, R = matrix("P", d, d, "positive-definite"), matrix("R", r, r, "positive-definite")
Q, U = matrix("Q", r, r, "orthogonal"), matrix("U", d, r, "orthonormal-columns")
D, F = matrix("D", r, r, "diagonal"), matrix("F", r, r, "diagonal")
M = matmul(U, D, T(Q))
inside = (i >= 1, i <= d, j >= 1, j <= d)
random = Random(X, Y, Z)


def over(body, index=n, size=N):
    return Sum(body, (index, 1, size))


def dot(left, right=None):
    return matmul(T(left), left if right is None else right)


def blocks(*rows):
    return Block(*(Tuple(*row) for row in rows))


def given(*items):
    return Tuple(*items)


def extreme(kind, body, variable=t, domain="T"):
    return Extremum(body, variable, Str(kind), Str(domain))


def total(body, variable):
    return Total(body, variable, Str(str(variable)))


def p(*of):
    return density("p", {str(variable): variable for variable in of})


def chance(condition):
    return E(Indicator(condition))


ridge = Inverse(dot(M) + a * Identity(r))
schur = R - matmul(T(W), Inverse(P), W)
# name: left, right, false right, and the hypotheses.
RULES = {
    "a sum as an entry": (
        over(Entry(A, k, i) * Entry(B, k, j), k, d),
        Entry(dot(A, B), i, j),
        Entry(matmul(A, B), i, j),
        *inside,
    ),
    "entries of an inverse": (
        over(Entry(A, i, k) * Entry(Inverse(A), k, j), k, d),
        KroneckerDelta(i, j),
        S.One,
        *inside,
    ),
    "orthonormal entries": (over(over(Entry(U, k, n) ** 2, k, d), n, r), r, d),
    "entries through a diagonal": (
        Entry(M, 1, 2),
        over(Entry(U, 1, k) * Entry(D, k, k) * Entry(Q, 2, k), k, r),
        over(Entry(U, 1, k) * Entry(D, k, k) * Entry(Q, k, 2), k, r) + 1,
    ),
    "the diagonal of an inverse": (
        Trace(matmul(D, Inverse(D**2 + a * Identity(r)), D)),
        over(Entry(D, k, k) ** 2 / (Entry(D, k, k) ** 2 + a), k, r),
        over(Entry(D, k, k) / (Entry(D, k, k) ** 2 + a), k, r),
    ),
    "rows": (over(matmul(row_of(W, n), T(row_of(W, n))), n, d), dot(W), 2 * dot(W)),
    "residuals": (
        over((Entry(u, n, 1) - dot(row_of(W, n), w)) ** 2, n, d),
        dot(u - matmul(W, w)),
        dot(u + matmul(W, w)),
    ),
    "leverages": (over(dot(row_of(W, n), matmul(Inverse(dot(W)), row_of(W, n))), n, d), r, r + 1),
    "singular values": (
        dot(M) + a * Identity(r),
        matmul(Q, D**2 + a * Identity(r), T(Q)),
        matmul(Q, D + a * Identity(r), T(Q)),
    ),
    "ridge": (
        matmul(M, ridge, T(M)),
        matmul(U, D**2, Inverse(D**2 + a * Identity(r)), T(U)),
        matmul(U, D, Inverse(D**2 + a * Identity(r)), T(U)),
    ),
    "an orthogonal inverse": (Inverse(Q), T(Q), Q),
    "an orthogonal determinant": (Determinant(Q) ** 2, S.One, Determinant(Q)),
    "a turned determinant": (
        Determinant(matmul(Q, D, T(Q)) + Identity(r)),
        Determinant(D + Identity(r)),
        Determinant(D) + 1,
    ),
    "only columns are orthonormal": (matmul(U, T(U), U, T(U)), matmul(U, T(U)), Identity(d)),
    "stated orthonormality": (dot(matmul(W, w)), dot(w), 2 * dot(w), Equation(dot(W), Identity(r))),
    "stated idempotence": (
        matmul(Identity(d) - A, Identity(d) - A),
        Identity(d) - A,
        Identity(d) - T(A),
        Equation(A * A, A),
    ),
    "diagonals commute": (matmul(D, F, Diagonal(w)), matmul(Diagonal(w), F, D), matmul(D, F, D)),
    "sylvester": (
        Determinant(Identity(d) + matmul(A, W, T(W))),
        Determinant(Identity(r) + matmul(T(W), A, W)),
        Determinant(Identity(r) + dot(W)),
    ),
    "the determinant lemma for blocks": (
        log(Determinant(P + matmul(W, R, T(W)))),
        log(Determinant(P))
        + log(Determinant(R))
        + log(Determinant(Inverse(R) + matmul(T(W), Inverse(P), W))),
        log(Determinant(P)) + log(Determinant(Inverse(R) + matmul(T(W), Inverse(P), W))),
    ),
    "schur's determinant": (
        Determinant(blocks((P, W), (T(W), R))),
        Determinant(P) * Determinant(schur),
        Determinant(P) * Determinant(R),
    ),
    "a triangle of blocks": (
        Inverse(blocks((A, W), (0, R))),
        blocks((Inverse(A), -matmul(Inverse(A), W, Inverse(R))), (0, Inverse(R))),
        blocks((Inverse(A), matmul(Inverse(A), W, Inverse(R))), (0, Inverse(R))),
    ),
    "the trace of a kronecker product": (
        Trace(Kronecker(A, R)),
        Trace(A) * Trace(R),
        Trace(A) + Trace(R),
    ),
    "vec": (
        dot(Vectorized(W), matmul(Kronecker(R, A), Vectorized(W))),
        Trace(matmul(T(W), A, W, R)),
        Trace(matmul(T(W), A, W)),
    ),
    "a derivative in an entry": (
        Derivative(dot(u, matmul(A, u)), Entry(u, j, 1)),
        Entry(matmul(A + T(A), u), j, 1),
        2 * Entry(matmul(A, u), j, 1),
        *inside[2:],
    ),
    "a determinant's slope in an entry": (
        Derivative(log(Determinant(A) ** 2), Entry(A, i, j)),
        2 * Entry(Inverse(A), j, i),
        2 * Entry(Inverse(A), i, j),
        *inside,
    ),
    "a gradient of entries": (Derivative(over(Entry(u, n, 1) ** 2, n, d), u), 2 * u, u),
    "a gradient in one member": (
        Derivative(over(ws[n] * dot(u(n) - v)), u(j)),
        2 * ws[j] * (u(j) - v),
        2 * (u(j) - v),
        j >= 1,
        j <= N,
    ),
    "a jacobian": (
        Derivative(matmul(A, u) * dot(v, u), u),
        A * dot(v, u) + matmul(A, u, T(v)),
        A * dot(v, u) + matmul(v, T(u), T(A)),
    ),
    "a hessian": (Derivative(Derivative(dot(u, matmul(A, u)), u), u), A + T(A), 2 * A),
    "the chain rule through a layer": (
        Derivative(f(matmul(B, h)), h),
        matmul(T(B), At(Derivative(f(u), u), u, matmul(B, h))),
        matmul(B, At(Derivative(f(u), u), u, matmul(B, h))),
    ),
    "features": (
        dot(v, matmul(B, Applied(phi, x))),
        dot(Applied(phi, x), matmul(T(B), v)),
        dot(Applied(phi, x), matmul(B, v)),
    ),
    "the slope of features": (
        Derivative(dot(Applied(phi, x)), x),
        2 * dot(Applied(phi, x), Derivative(Applied(phi, x), x)),
        S.Zero,
    ),
    "indicators": (Indicator(x > y) + Indicator(x <= y) ** 2, S.One, Indicator(x > y)),
    "open cases": (Piecewise((x, x > 0), (-x, True)) ** 3, x**2 * sqrt(x**2), x**3),
    "a filtered sum": (
        over(Indicator(Ne(n, j)) * xs[n]),
        over(xs[n]) - xs[j],
        over(xs[n]),
        j >= 1,
        j <= N,
    ),
    "one-hot": (
        Product(ws[k] ** hot[k], (k, 1, K)),
        over(hot[k] * ws[k], k, K),
        over(ws[k], k, K),
        Equation(over(hot[k], k, K), 1),
    ),
    "the place of a minimum": (
        extreme("argmin", 3 * t**2 - 6 * m * t + 7),
        extreme("argmin", (t - m) ** 2),
        extreme("argmin", (t + m) ** 2),
    ),
    "a maximum likelihood": (
        extreme("argmax", Product(exp(-a * (xs[n] - t) ** 2), (n, 1, N))),
        extreme("argmin", over((xs[n] - t) ** 2)),
        extreme("argmax", over((xs[n] - t) ** 2)),
    ),
    "a minimum": (
        extreme("min", 2 * f(t) + m),
        m - 2 * extreme("max", -f(t)),
        m + 2 * extreme("max", f(t)),
    ),
    "a vertex": (
        extreme("argmin", over((xs[n] - t) ** 2), domain=""),
        over(xs[n]) / N,
        over(xs[n]),
    ),
    "the vertex of ridge regression": (
        extreme("argmin", dot(u - matmul(W, w)) + a * dot(w), w, ""),
        matmul(Inverse(dot(W) + a * Identity(r)), T(W), u),
        matmul(Inverse(dot(W) + 2 * a * Identity(r)), T(W), u),
    ),
    "the tower rule": (E(X * E(Y, given(X))), E(X * Y), E(X) * E(Y), random),
    "a tower of two floors": (E(E(Y, given(X, Z)), given(X)), E(Y, given(X)), E(Y), random),
    "what is given comes out": (
        E(exp(X) * Y + Z, given(X)),
        exp(X) * E(Y, given(X)) + E(Z, given(X)),
        exp(X) * Y + E(Z, given(X)),
        random,
    ),
    "total variance": (
        Variance(Y),
        E(Variance(Y, given(X))) + Variance(E(Y, given(X))),
        E(Variance(Y, given(X))),
        random,
    ),
    "total covariance of vectors": (
        Variance(u),
        E(Variance(u, given(X))) + Variance(E(u, given(X))),
        E(Variance(u, given(X))),
        Random(u, X),
    ),
    "given what is independent": (
        E(X + Y, given(X)),
        X + E(Y),
        E(X) + E(Y),
        random,
        Independent(X, Y),
    ),
    "total expectation": (
        E(Y),
        over(E(Y, given(Eq(C, k))) * chance(Eq(C, k)), k, K),
        over(E(Y, given(Eq(C, k))), k, K),
        Random(Y, C),
        C >= 1,
        C <= K,
    ),
    "a value that is given": (
        E(m * C + Y, given(Eq(C, 2))),
        2 * m + E(Y, given(Eq(C, 2))),
        m + E(Y, given(Eq(C, 2))),
        Random(Y, C),
    ),
    "a value that is given, beside an inner mean": (
        E(C - E(C), given(Eq(C, 2))),
        2 - E(C),
        S.Zero,
        Random(C),
    ),
    "bayes over two values": (
        E(Indicator(Eq(C, 1)), given(m < X)),
        chance(Eq(C, 1) & (m < X)) / (chance(Eq(C, 1) & (m < X)) + chance(Eq(C, 0) & (m < X))),
        chance(Eq(C, 0) & (m < X)) / (chance(Eq(C, 1) & (m < X)) + chance(Eq(C, 0) & (m < X))),
        Random(X, C),
        C >= 0,
        C <= 1,
    ),
    "standard moments": (
        E((x - X) ** 2),
        x**2 + 1,
        x**2 - 1,
        random,
        Equation(E(X), 0),
        Equation(Variance(X), 1),
    ),
    "a stated covariance": (
        Variance(X - Y),
        S(3),
        S(5),
        random,
        Equation(Variance(X), 2),
        Equation(Variance(Y), 3),
        Equation(Covariance(X, Y), 1),
    ),
    "a common variance": (
        Variance(over(cs[n] * ys[n])),
        a * over(cs[n] ** 2),
        a * over(cs[n]) ** 2,
        Random(ys),
        Independent(ys),
        Every((n,), Equation(Variance(ys[n]), a)),
    ),
    "products of independent sequences": (
        over(E(xs[n] ** 2 * ys[n] ** 2)),
        N * a * b,
        N * (a + b),
        Random(xs, ys),
        Independent(xs, ys),
        Every((n,), Equation(E(xs[n]), 0)),
        Every((n,), Equation(Variance(xs[n]), a)),
        Every((n,), Equation(E(ys[n] ** 2), b)),
    ),
    "white noise": (
        E(dot(v + u, matmul(A, v + u))),
        dot(v, matmul(A, v)) + a * Trace(A),
        dot(v, matmul(A, v)) + a * d,
        Random(u),
        Equation(E(u), 0),
        Equation(Variance(u), a * Identity(d)),
    ),
    "a total with another factor": (
        total(total(p(x, y) * f(x), x), y),
        total(p(x) * f(x), x),
        total(f(x), x),
    ),
    "a normalised function": (
        total(f(x) * (x + a), x),
        total(f(x) * x, x) + a,
        total(f(x) * x, x),
        Equation(total(f(x), x), 1),
    ),
    "rows that add up to one": (
        over(over(ws[n, k] * xs[n], k, K)),
        over(xs[n]),
        K * over(xs[n]),
        Every((n,), Equation(over(ws[n, k], k, K), 1)),
    ),
}


def claim(name, is_true):
    left, right, wrong, *hypotheses = RULES[name]
    return Claim(left, right if is_true else wrong, hypotheses=tuple(hypotheses))


@pytest.mark.parametrize("name", RULES)
def test_the_true_step_is_proved(name):
    outcome = decide(claim(name, True))
    assert outcome.verdict is Verdict.PROVED, outcome.method


@pytest.mark.parametrize("name", RULES)
def test_its_twin_is_refuted_and_the_prover_alone_refuses_it(name):
    outcome = decide(claim(name, False))
    assert outcome.verdict is Verdict.REFUTED, outcome.method
    assert not is_provable(claim(name, False))


def test_a_stated_conditional_mean_reaches_the_plain_one():
    facts = (random, Equation(E(Y, given(X)), 0))
    assert is_provable(Claim(E(X * Y), S.Zero, hypotheses=facts))
    assert not is_provable(Claim(E(Z * Y), S.Zero, hypotheses=facts))


def test_a_function_that_is_a_vector_can_be_defined():
    line = Definition(Applied(phi, t), t * u + v)
    assert decide(Claim(Applied(phi, 2 * x), 2 * x * u + v, definitions=(line,))).accepted


def test_an_indicator_that_is_never_on_is_no_evidence():
    outcome = decide(Claim(Indicator(Eq(exp(x) + x, 5)) * (x - 7), S.Zero))
    assert outcome.verdict is Verdict.UNKNOWN


def test_a_named_set_on_one_side_is_not_drawn():
    assert decide(Claim(extreme("argmin", (t - m) ** 2), m)).verdict is Verdict.UNKNOWN


@pytest.mark.parametrize("known", [m, Eq(m, 0)])
def test_what_is_given_must_be_random(known):
    outcome = decide(Claim(E(Y, given(known)), E(Y), hypotheses=(random,)))
    assert outcome.verdict is Verdict.UNKNOWN


def test_an_equation_for_all_indices_is_met_wherever_the_sides_read():
    noise = (
        *(Random(xs), Independent(xs)),
        *(Every((n,), Equation(E(xs[n] ** power), power - 1)) for power in (1, 2)),
    )
    spread = E((xs[i] + m * xs[i - 7]) ** 2)
    assert decide(Claim(spread, 1 + m**2, hypotheses=noise)).verdict is Verdict.PROVED
    assert decide(Claim(spread, 1 + m, hypotheses=noise)).verdict is Verdict.REFUTED


def test_an_element_beyond_those_is_no_counterexample():
    signs = (Every((n,), Equation(xs[n] ** 2, 1)),)
    assert decide(Claim(over(xs[20 * n] ** 2), N, hypotheses=signs)).verdict is Verdict.PROVED
