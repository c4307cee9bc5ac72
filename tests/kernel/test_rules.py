"""Each way to reach `proved`, beside a false twin that must be refuted."""

import pytest
from sympy import (
    Abs,
    Function,
    I,
    IndexedBase,
    Integral,
    KroneckerDelta,
    Max,
    Min,
    Piecewise,
    Product,
    Rational,
    S,
    Sum,
    Tuple,
    atan,
    beta,
    binomial,
    cos,
    cosh,
    digamma,
    erf,
    exp,
    factorial,
    floor,
    gamma,
    log,
    loggamma,
    oo,
    pi,
    sign,
    sin,
    sinh,
    sqrt,
    symbols,
    tan,
)
from sympy.core.symbol import Str

from derivations.kernel.claim import Claim, Definition, Relation, Verdict
from derivations.kernel.decide import decide, is_provable
from derivations.kernel.facts import Equation, Every, Independent, Random
from derivations.kernel.matrices import (
    Block,
    Determinant,
    Diagonal,
    Entry,
    Identity,
    Inverse,
    Kronecker,
    MatrixRoot,
    Ones,
    Trace,
    matmul,
    matrix,
    vector,
)
from derivations.kernel.matrices import Transpose as T
from derivations.kernel.nodes import (
    At,
    Covariance,
    Derivative,
    Limit,
    LogMultiGamma,
    Total,
    Variance,
    density,
)
from derivations.kernel.nodes import Expectation as E

x, y, z, m, t, X, Y = symbols("x y z m t X Y", real=True)
a, b, c, q = symbols("a b c q", positive=True)
N, K, d, r = symbols("N K d r", integer=True, positive=True)
n, k, j = symbols("n k j", integer=True)
xs, ys, table = (IndexedBase(name, real=True) for name in ("xs", "ys", "table"))
ws = IndexedBase("ws", positive=True)
bits = IndexedBase("bits", integer=True, nonnegative=True)
f, g = Function("f", real=True), Function("g", real=True)
half = S.Half
u, v, mu = (vector(name, d) for name in ("u", "v", "mu"))
w = vector("w", r)
A, B = matrix("A", d, d), matrix("B", d, d)
P, Q = (matrix(name, d, d, "positive-definite") for name in "PQ")
W, R = matrix("W", d, r), matrix("R", r, r, "positive-definite")
one = Identity(d)
unit = {"hypotheses": (q < 1,)}
random = {"hypotheses": (Random(X, Y),)}
random_vector = {"hypotheses": (Random(u),)}


def over(body, index=n, size=N):
    return Sum(body, (index, 1, size))


def form(left, middle, right=None):
    return matmul(T(left), middle, left if right is None else right)


def dot(left, right):
    return matmul(T(left), right)


def outer(left):
    return matmul(left, T(left))


def written(*rows):
    return Block(*(Tuple(*row) for row in rows))


def p(of, given=()):
    return density("p", {str(own): own for own in of}, {str(own): own for own in given})


def total(body, variable):
    return Total(body, variable, Str(str(variable)))


def up_to_constant(*varying, **more):
    return {"relation": Relation.UP_TO_CONSTANT, "varying": varying, **more}


def proportional(*varying):
    return {"relation": Relation.PROPORTIONAL, "varying": varying}


mean = over(xs[n]) / N
gaussian = sqrt(a / (2 * pi)) * exp(-a * (t - m) ** 2 / 2)
precision = P + matmul(W, T(W))
centre = matmul(Inverse(precision), v)
gram = P + a * over(outer(u(n)))
fitted = a * matmul(Inverse(gram), over(ys[k] * u(k), k))

# name: left, right, false right, and the rest of the claim.
RULES = {
    "fractions": (1 / a - 1 / (a + b), b / (a * (a + b)), a / (b * (a + b))),
    "decimals": (0.1 * x + 0.25 * y, x / 10 + y / 4, x / 10 + y / 4 + Rational(1, 10**30)),
    "logarithms": (log(a**2 * b + a**2), 2 * log(a) + log(b + 1), 2 * log(a) + log(b)),
    "logarithm of numbers": (log(12 * a), 2 * log(2) + log(3 * a), log(2) + log(3 * a)),
    "softplus": (log(1 + exp(-x)), log(1 + exp(x)) - x, log(1 + exp(x)) + x),
    "logistic": (1 / (1 + exp(-x)), exp(x) / (1 + exp(x)), 1 / (1 + exp(x))),
    "powers": ((a * b + a) ** (x - 1), a**x * (b + 1) ** x / (a * b + a), a**x * (b + 1) ** x / a),
    "roots": (
        1 / (sqrt(a) + sqrt(b + a)),
        (sqrt(b + a) - sqrt(a)) / b,
        (sqrt(b + a) + sqrt(a)) / b,
    ),
    "root of a square": (sqrt(x**2 + 2 * x + 1), Abs(x + 1), x + 1),
    "absolute values": (Abs(x * y + x), Abs(x) * Abs(y + 1), Abs(x) * (y + 1)),
    "stated sign": (Abs(q**2 - 1), 1 - q**2, q**2 - 1, unit),
    "chained signs": (Abs(x - z), z - x, x - z, {"hypotheses": (x < y, y < z)}),
    "sign of a product": (Abs(x * y), x * y, -x * y, {"hypotheses": (x * y > 0,)}),
    "sign function": (sign(q - 1), -1, 1, unit),
    "integer power": ((-x) ** N * x, (-1) ** N * x ** (N + 1), x ** (N + 1)),
    "extremes": (Max(x, y) + Min(x, y), x + y, 2 * x),
    "cases": (Piecewise((x, q > 1), (y, True)), y, x, unit),
    "gamma": (gamma(a + 2) / gamma(a), a * (a + 1), a * (a + 2)),
    "log gamma": (loggamma(a + 1), log(a * gamma(a)), log(gamma(a))),
    "beta": (beta(a + 1, b) / beta(a, b), a / (a + b), b / (a + b)),
    "pascal": (
        binomial(N + K, K) + binomial(N + K, K - 1),
        binomial(N + K + 1, K),
        binomial(N + K + 1, N),
    ),
    "digamma": (digamma(a + 1), digamma(a) + 1 / a, digamma(a)),
    "multivariate gamma": (
        LogMultiGamma(a + d + half, d) - LogMultiGamma(a + d, d),
        loggamma(a + d + half) - loggamma(a + d / 2 + half),
        loggamma(a + d + half) - loggamma(a + d / 2),
    ),
    "trigonometry": (cos(x) ** 4 - sin(x) ** 4, cos(2 * x), sin(2 * x)),
    "tangent": (tan(x + y), (tan(x) + tan(y)) / (1 - tan(x) * tan(y)), tan(x) + tan(y)),
    "hyperbolic": (cosh(x) ** 2 - sinh(x) ** 2, 1, -1),
    "imaginary unit": ((x + I * y) * (x - I * y), x**2 + y**2, x**2 - y**2),
    "opaque function": (floor(x * (y + 1)), floor(x * y + x), floor(x * y) + x),
    "unknown function": (f(x * (y + 1)), f(x * y + x), f(x * y) + f(x)),
    "definition": (
        z**2,
        (x - m) ** 2 / a**2,
        (x - m) ** 2 / a,
        {"definitions": (Definition(z, (x - m) / a),)},
    ),
    "defined function": (
        f(y) - f(1),
        y**2 - 1,
        x**2 - 1,
        {"definitions": (Definition(f(x), x**2),)},
    ),
    "equation": (x * a + y * a, a, 1, {"hypotheses": (Equation(x + y, 1),)}),
    "constant": (-a * (x - m) ** 2, -a * m**2 + 2 * a * x * m, -a * m**2, up_to_constant(m)),
    "constant tied by an equation": (
        x + y,
        3 * x,
        x,
        up_to_constant(x, hypotheses=(Equation(y, 2 * x),)),
    ),
    "proportional": (b**a * q**a * exp(-b * (q + 1)), q**a * exp(-b * q), q**a, proportional(q)),
    "scatter": (
        over((xs[n] - m) ** 2),
        over((xs[k] - mean) ** 2, k) + N * (mean - m) ** 2,
        over((xs[k] - mean) ** 2, k),
    ),
    "nested sums": (
        over(over(xs[n] * table[n, k], k, K)),
        over(over(xs[n] * table[n, k]), k, K),
        over(over(xs[n] * table[k, n]), k, K),
    ),
    "square of a sum": (over(xs[n]) ** 2, over(over(xs[n] * xs[k], k)), over(xs[n] ** 2)),
    "peeled sum": (
        Sum(xs[n], (n, 0, N + 1)),
        xs[0] + over(xs[n]) + xs[N + 1],
        over(xs[n]) + xs[N + 1],
    ),
    "telescope": (over(xs[n + 1] - xs[n]), xs[N + 1] - xs[1], xs[N] - xs[1]),
    "split range": (
        over(xs[n]) + Sum(xs[n], (n, N + 1, N + K)),
        over(xs[n], n, N + K),
        over(xs[n], n, K),
    ),
    "partial fractions": (over(ws[n] / (1 + ws[n])) + over(1 / (1 + ws[n])), N, 1),
    "sum of powers": (over(n**2), N * (N + 1) * (2 * N + 1) / 6, N * (3 * N - 1) / 2),
    "induction": (over(q**n), (q - q ** (N + 1)) / (1 - q), (q - q**N) / (1 - q), unit),
    "binomial theorem": (
        Sum(k * binomial(N, k) * q**k * (1 - q) ** (N - k), (k, 0, N)),
        N * q,
        q,
        unit,
    ),
    "exponential series": (
        Sum(k**2 * a**k / factorial(k), (k, 0, oo)),
        (a**2 + a) * exp(a),
        a**2 * exp(a),
    ),
    "geometric series": (Sum(k * q**k, (k, 1, oo)), q / (1 - q) ** 2, 1 / (1 - q) ** 2, unit),
    "product": (
        Product(a * exp(-a * xs[n]), (n, 1, N)),
        a**N * exp(-a * over(xs[n])),
        a * exp(-a * over(xs[n])),
    ),
    "product with signs": (
        Product(x * xs[n], (n, 1, N)),
        x**N * Product(xs[n], (n, 1, N)),
        Abs(x) ** N * Product(xs[n], (n, 1, N)),
    ),
    "rising factorial": (
        Product(a + n, (n, 1, N)),
        gamma(a + N + 1) / gamma(a + 1),
        gamma(a + N) / gamma(a),
    ),
    "sifting": (over(KroneckerDelta(n, j) * xs[n]), xs[j], xs[1], {"hypotheses": (j >= 1, j <= N)}),
    "indicator inside a function": (
        over(loggamma(ws[n] + KroneckerDelta(n, j))),
        over(loggamma(ws[n])) + log(ws[j]),
        over(loggamma(ws[n])) + ws[j],
        {"hypotheses": (j >= 1, j <= N)},
    ),
    "zero or one": (
        gamma(a + j) * gamma(b + 1 - j),
        a**j * b ** (1 - j) * gamma(a) * gamma(b),
        b**j * a ** (1 - j) * gamma(a) * gamma(b),
        {"hypotheses": (j >= 0, j <= 1)},
    ),
    "binary data": (
        Product(q ** bits[n] * (1 - q) ** (1 - bits[n] ** 2), (n, 1, N)),
        q ** over(bits[n]) * (1 - q) ** (N - over(bits[n])),
        q ** over(bits[n]) * (1 - q) ** N,
        {"hypotheses": (q < 1, Every((n,), bits[n] <= 1))},
    ),
    "greatest of positives": (
        Max(a, b) ** (x + 1),
        Max(a, b) * Max(a, b) ** x * (c + 1) / (c + 1)
        + Abs(Max(a, b) * (c + 1))
        - Max(a, b) * (c + 1),
        a * Max(a, b) ** x,
    ),
    "predictive covariance": (
        P - matmul(P, Inverse(P + Q), P),
        Inverse(Inverse(P) + Inverse(Q)),
        Inverse(P + Q),
    ),
    "predictive variance": (
        a - a**2 * form(v, Inverse(gram + a * outer(v))),
        1 / (1 / a + form(v, Inverse(gram))),
        a,
    ),
    "square with a sum of outer products": (
        a * over((ys[n] - dot(u(n), mu)) ** 2) + form(mu, P),
        form(mu - fitted, gram) - form(fitted, gram) + a * over(ys[n] ** 2),
        form(mu - fitted, gram) + a * over(ys[n] ** 2),
    ),
    "weights": (
        over(ws[n] * (xs[n] + y)),
        over(ws[n] * xs[n]) + y,
        over(ws[n] * xs[n]) + N * y,
        {"hypotheses": (Equation(over(ws[n]), 1),)},
    ),
    "bounds on elements": (
        over(Abs(xs[n] - 1)),
        N - over(xs[n]),
        over(xs[n]) - N,
        {"hypotheses": (Every((n,), xs[n] < 1),)},
    ),
    "derivative": (
        Derivative(a**x * log(a) / sqrt(1 + a), x),
        a**x * log(a) ** 2 / sqrt(1 + a),
        x * a ** (x - 1),
    ),
    "chain rule": (
        Derivative(f(x**2), x),
        2 * x * At(Derivative(f(t), t), t, x**2),
        At(Derivative(f(t), t), t, x**2),
    ),
    "second derivative": (
        Derivative(Derivative(loggamma(a) - atan(a), a), a),
        Derivative(digamma(a), a) + 2 * a / (1 + a**2) ** 2,
        Derivative(digamma(a), a),
    ),
    "derivative of a sum": (
        Derivative(over((xs[n] - m) ** 2), m),
        2 * N * m - 2 * over(xs[n]),
        2 * m - 2 * over(xs[n]),
    ),
    "derivative in an element": (
        Derivative(over(xs[n] ** 2), xs[j]),
        2 * xs[j],
        2 * over(xs[n]),
        {"hypotheses": (j >= 1, j <= N)},
    ),
    "limit": (Limit((3 * t**2 + x) / (t**2 + 1) + t**2 * exp(-a * t), t, oo, 0), 3, x),
    "limit at a pole": (Limit(a**2 + t * log(t), t, 0, 1), a**2, a**2 + 1),
    "linear integral": (
        Integral(a * f(t) + g(t), (t, 0, 1)),
        a * Integral(f(x), (x, 0, 1)) + Integral(g(t), (t, 0, 1)),
        a * Integral(f(t) + g(t), (t, 0, 1)),
    ),
    "split integral": (
        Integral(f(t), (t, -a, b)),
        Integral(f(t), (t, -a, m)) + Integral(f(x), (x, m, b)),
        Integral(f(t), (t, -a, m)) + Integral(f(x), (x, b, m)),
    ),
    "shifted integral": (
        Integral(f(t - m), (t, m, m + a)),
        a * Integral(f(a * t), (t, 0, 1)),
        Integral(f(a * t), (t, 0, 1)),
    ),
    "gaussian integral": (Integral(t**2 * gaussian, (t, -oo, oo)), m**2 + 1 / a, m**2 + a),
    "gaussian tail": (
        Integral(gaussian, (t, -oo, x)),
        (1 + erf((x - m) * sqrt(a / 2))) / 2,
        (1 + erf((x - m) * sqrt(a))) / 2,
    ),
    "gamma integral": (
        Integral(t**a * exp(-b * t) * log(t), (t, 0, oo)),
        gamma(a + 1) / b ** (a + 1) * (digamma(a + 1) - log(b)),
        gamma(a + 1) / b ** (a + 1) * (digamma(a) - log(b)),
    ),
    "inverse gamma integral": (
        Integral(t ** (-a - 1) * exp(-b / t), (t, 0, oo)),
        gamma(a) / b**a,
        gamma(a) * b**a,
    ),
    "beta integral": (Integral(t**a * (1 - t) ** (b - 1), (t, 0, 1)), beta(a + 1, b), beta(a, b)),
    "beta prime integral": (
        Integral(t**a / (c + t) ** (a + b + 1), (t, 0, oo)),
        beta(a + 1, b) / c**b,
        beta(a, b) / c**b,
    ),
    "student integral": (
        Integral(t**2 * (c + (t - m) ** 2) ** (-a - 2), (t, -oo, oo)),
        beta(half, a + 3 * half) * c ** (-a - 3 * half) * (m**2 + c / (2 * a + 1)),
        beta(half, a + 3 * half) * c ** (-a - 3 * half) * (m**2 + c),
    ),
    "log-normal integral": (
        Integral(exp(-((log(t) - m) ** 2) / 2), (t, 0, oo)),
        sqrt(2 * pi) * exp(m + half),
        sqrt(2 * pi) * exp(m),
    ),
    "antiderivative": (
        Integral(1 / t + t**2, (t, a, a + b)),
        log(1 + b / a) + ((a + b) ** 3 - a**3) / 3,
        log(b / a) + b**3 / 3,
    ),
    "by parts": (Integral(t * exp(-t), (t, 0, a)), 1 - (1 + a) * exp(-a), 1 - exp(-a)),
    "product rule": (p([x], [y]) * p([y]), p([y], [x]) * p([x]), p([x]) * p([y])),
    "marginal": (total(p([x], [y, z]) * p([y], [z]), y), p([x], [z]), p([x])),
    "nested totals": (
        total(total(p([x, y]) * log(p([x])), x), y),
        total(p([x]) * log(p([x])), x),
        total(p([y]) * log(p([y])), y),
    ),
    "variance": (
        Variance(a * X - Y + b),
        a**2 * Variance(X) - 2 * a * Covariance(X, Y) + Variance(Y),
        a**2 * Variance(X) + Variance(Y),
        random,
    ),
    "independence": (
        E(X**2 * exp(X + Y)),
        E(X**2 * exp(X)) * E(exp(Y)),
        E(X**2) * E(exp(X + Y)),
        {"hypotheses": (Random(X, Y), Independent(X, Y))},
    ),
    "independent sequence": (
        Variance(over(xs[n])),
        over(Variance(xs[n])),
        N * Variance(xs[1]),
        {"hypotheses": (Random(xs), Independent(xs))},
    ),
    "stated moments": (
        E((X - m) ** 2),
        a**2,
        a,
        {"hypotheses": (Random(X), Equation(E(X), m), Equation(Variance(X), a**2))},
    ),
    "common mean": (
        E(mean),
        m,
        N * m,
        {"hypotheses": (Random(xs), Every((n,), Equation(E(xs[n]), m)))},
    ),
    "covariance matrix": (
        Variance(matmul(A, u) + v),
        matmul(A, Variance(u), T(A)),
        matmul(T(A), Variance(u), A),
        random_vector,
    ),
    "mean of a form": (
        E(form(u, A)),
        Trace(matmul(A, Variance(u))) + form(E(u), A),
        form(E(u), A),
        random_vector,
    ),
    "no commuting": (matmul(A + B, A - B), A**2 - matmul(A, B) + matmul(B, A) - B**2, A**2 - B**2),
    "transpose": (
        T(matmul(A, Inverse(P), W)),
        matmul(T(W), Inverse(P), T(A)),
        matmul(T(W), Inverse(P), A),
    ),
    "inverse": (
        Inverse(matmul(A, B) * a),
        matmul(Inverse(B), Inverse(A)) / a,
        matmul(Inverse(A), Inverse(B)) / a,
    ),
    "trace": (Trace(matmul(A, B, P)), Trace(matmul(P, T(B), T(A))), Trace(matmul(B, A, P))),
    "form as a trace": (
        over(form(u(n), P)),
        Trace(matmul(P, over(outer(u(n))))),
        Trace(matmul(P, outer(over(u(n))))),
    ),
    "determinant": (
        log(Determinant(a * Inverse(P))),
        d * log(a) - log(Determinant(P)),
        log(a) - log(Determinant(P)),
    ),
    "determinant lemma": (
        Determinant(P + outer(u - v)),
        Determinant(P) * (1 + form(u - v, Inverse(P))),
        Determinant(P) * (1 + form(u - v, P)),
    ),
    "sherman-morrison": (
        Inverse(P + outer(u)),
        Inverse(P) - outer(matmul(Inverse(P), u)) / (1 + form(u, Inverse(P))),
        Inverse(P) - outer(matmul(Inverse(P), u)),
    ),
    "woodbury": (
        Inverse(precision),
        Inverse(P)
        - matmul(
            Inverse(P), W, Inverse(Identity(r) + matmul(T(W), Inverse(P), W)), T(W), Inverse(P)
        ),
        Inverse(P)
        - matmul(Inverse(P), W, Inverse(Identity(r) + matmul(T(W), P, W)), T(W), Inverse(P)),
    ),
    "sum of inverses": (Inverse(Inverse(P) + Inverse(Q)), matmul(P, Inverse(P + Q), Q), P + Q),
    "completed square": (
        form(u, precision) - 2 * dot(v, u),
        form(u - centre, precision) - form(centre, precision),
        form(u - centre, precision),
    ),
    "matrix equation": (
        matmul(A, P, u),
        u,
        matmul(A, u),
        {"hypotheses": (Equation(A, Inverse(P)),)},
    ),
    "entries": (
        dot(u, v),
        over(Entry(u, n, 1) * Entry(v, n, 1), n, d),
        over(Entry(u, n, 1), n, d) * over(Entry(v, n, 1), n, d),
    ),
    "ones": (Trace(one - outer(Ones(d, 1)) / d), d - 1, d),
    "diagonal": (matmul(Diagonal(u), Ones(d, 1)), u, Ones(d, 1)),
    "matrix root": (matmul(MatrixRoot(P), Inverse(P), MatrixRoot(P)), one, P),
    "kronecker": (
        Determinant(Kronecker(P, R)),
        Determinant(P) ** r * Determinant(R) ** d,
        Determinant(P) ** d * Determinant(R) ** r,
    ),
    "mixed product": (
        matmul(Kronecker(A, R), Kronecker(B, R)),
        Kronecker(matmul(A, B), R**2),
        Kronecker(matmul(B, A), R**2),
    ),
    "written out": (
        Inverse(written((x, y), (z, t))),
        written((t, -y), (-z, x)) / (x * t - y * z),
        written((t, -z), (-y, x)) / (x * t - y * z),
    ),
    "blocks": (
        form(written((u,), (w,)), written((P, W), (T(W), R))),
        form(u, P) + 2 * form(u, W, w) + form(w, R),
        form(u, P) + form(w, R),
    ),
    "gradient": (Derivative(form(u, A), u), matmul(A + T(A), u), 2 * matmul(A, u)),
    "gradient of a sum": (
        Derivative(over(form(u(n) - mu, P)), mu),
        2 * matmul(P, N * mu - over(u(n))),
        2 * matmul(P, mu - over(u(n))),
    ),
    "gradient in a matrix": (
        Derivative(log(Determinant(P)) - Trace(matmul(P, Q)), P),
        Inverse(P) - Q,
        P - Q,
    ),
}


def claim(name, side):
    left, right, wrong, *rest = RULES[name]
    return Claim(S(left), S(right if side == "true" else wrong), **(rest[0] if rest else {}))


@pytest.mark.parametrize("name", RULES)
def test_the_true_step_is_proved(name):
    outcome = decide(claim(name, "true"))
    assert outcome.verdict is Verdict.PROVED, outcome


@pytest.mark.parametrize("name", RULES)
def test_its_twin_is_refuted(name):
    outcome = decide(claim(name, "false"))
    assert outcome.verdict is Verdict.REFUTED, outcome


@pytest.mark.parametrize("name", RULES)
def test_the_prover_alone_refuses_the_twin(name):
    """`decide` refutes first, which would hide an unsound rule."""
    assert not is_provable(claim(name, "false"))
