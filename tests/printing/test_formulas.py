import pytest
from sympy import (
    Add,
    Dummy,
    Float,
    Function,
    ImmutableMatrix,
    IndexedBase,
    Integral,
    Mul,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    Tuple,
    binomial,
    exp,
    expand,
    factorial,
    gamma,
    log,
    loggamma,
    oo,
    pi,
    sqrt,
    symbols,
)
from sympy.core.symbol import Str

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Definition, Relation
from derivations.kernel.matrices import matmul, transpose
from derivations.printing import Notation, latex_step, pretty, pretty_step, to_latex

mu, m, y = symbols("mu m y", real=True)
lam, a, b, theta, nu, p = symbols("lambda a b theta nu p", positive=True)
N, n, D = symbols("N n D", integer=True, positive=True)
x = IndexedBase("x", real=True)
u, v = matrices.vector("u", D), matrices.vector("v", D)
A = matrices.matrix("A", D, D)


def total(term):
    return Sum(term, (n, 1, N))


class Gaussian(nodes.ScalarNode):
    def notation(self):
        return Notation(r"\mathcal{N}", self.args[:1], self.args[1:])


@pytest.mark.parametrize(
    ("expr", "varying", "expected"),
    [
        (x[n] - mu, [mu], r"x_n - \mu"),
        (mu - m, [mu], r"\mu - m"),
        (1 - theta, [theta], r"1 - \theta"),
        (N / 2 - 1 + a, [], r"a + \frac{N}{2} - 1"),
        (expand((mu - m) ** 2), [mu], r"\mu^2 - 2 m \mu + m^2"),
        (expand((mu - m) ** 2), [m], r"m^2 - 2 \mu m + \mu^2"),
        ((a - 1) * log(lam) - b * lam, [lam], r"(a - 1) \ln \lambda - b \lambda"),
        (-lam * (y - mu) ** 2 / 2, [mu], r"-\frac{\lambda}{2}(y - \mu)^2"),
        (sqrt(lam / (2 * pi)), [], r"\sqrt{\frac{\lambda}{2 \pi}}"),
        (1 / sqrt(2 * pi * b), [], r"\frac{1}{\sqrt{2 \pi b}}"),
        (y ** (-(nu + 1) / 2), [], r"y^{-(\nu+1)/2}"),
        (
            b**a / gamma(a) * lam ** (a - 1) * exp(-b * lam),
            [lam],
            r"\frac{b^a}{\Gamma(a)} \lambda^{a-1} \exp(-b \lambda)",
        ),
        (b + total(x[n]) / 2, [], r"b + \frac{1}{2} \sum_{n=1}^N x_n"),
        (Gaussian(y, mu, 1 / lam), [], r"\mathcal{N}(y \mid \mu, \lambda^{-1})"),
        (
            log(Gaussian(y, m, 1 / (b * lam))),
            [],
            r"\ln \mathcal{N} \bigl(y \mid m, (\lambda b)^{-1} \bigr)",
        ),
        (Add(b - 1, a + 2, evaluate=False), [], "b - 1 + a + 2"),
        (Float("1.5e-9"), [], r"1.5 \cdot 10^{-9}"),
        (binomial(N, n), [], r"\binom{N}{n}"),
        (matmul(transpose(u), A, v), [], r"\mathbf{u}^{\top} \mathbf{A} \mathbf{v}"),
    ],
)
def test_conventional_form(expr, varying, expected):
    assert to_latex(expr, varying) == expected


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (total(x[n]) * log(theta), r"\Biggl(\sum_{n=1}^N x_n \Biggr) \ln \theta"),
        (total(x[n] - 1), r"\sum_{n=1}^N(x_n - 1)"),
        (log(a) * log(b), r"(\ln a) \ln b"),
        (log(a) ** 2, r"(\ln a)^2"),
        (log(a**2, evaluate=False), r"\ln(a^2)"),
        (log(factorial(n)), r"\ln(n!)"),
        (3 * 2**a, r"3 \cdot 2^a"),
        (p * (1 - p), r"p \cdot(1 - p)"),
        (Mul(-1, a + b, evaluate=False), "-(a + b)"),
        ((-2) ** n, "(-2)^n"),
        (Rational(2, 3) ** a, r"\biggl(\frac{2}{3} \biggr)^a"),
        (y ** (a / (2 * b)), "y^{a/(2b)}"),
        (Symbol(r"\sigma^2") ** a, r"(\sigma^2)^a"),
        (matmul(transpose(u), v, u), r"(\mathbf{u}^{\top} \mathbf{v}) \mathbf{u}"),
        (transpose(matrices.Inverse(A)), r"(\mathbf{A}^{-1})^{\top}"),
        (Sum(n * Dummy("n"), (n, 1, N)), r"\sum_{j=1}^N j n"),
        (x[n] / total(x[n]), r"\frac{x_n}{\sum_{j=1}^N x_j}"),
    ],
)
def test_nothing_is_left_to_guess(expr, expected):
    assert to_latex(expr) == expected


@pytest.mark.parametrize(
    ("thing", "expected"),
    [
        (2 * lam * y * mu, "2λμy"),
        (a / (2 * b), "a/(2b)"),
        ((a + 1) / b, "(a + 1)/b"),
        (log(a) / 2, "½ ln a"),
        (total((x[n] - mu) ** 2), "∑ₙ₌₁ᴺ (xₙ − μ)²"),
        (loggamma(a), "ln Γ(a)"),
        (Integral(exp(-y), (y, 0, oo)), "∫₀^∞ exp(−y) dy"),
        (Function("f")(y), "f(y)"),
        (Piecewise((y, y > 0), (0, True)), "{y if y > 0; 0 otherwise}"),
        (ImmutableMatrix([[1, 2], [3, -4]]), "[1, 2; 3, −4]"),
        (Definition(Symbol(r"\hat a"), a + 1), "a\u0302 = a + 1"),
        (nodes.Total(y, y, Str("Y")), "∫ y dy"),
        (nodes.Total(y, y, Str("sum y")), "∑_y y"),
        (nodes.At(y**2, y, 0), "[y²]_(y = 0)"),
        (nodes.Limit(1 / y, y, 0, 1), "lim_(y ↓ 0)(1/y)"),
        (nodes.Derivative(y + a, y), "(∂/∂y)(a + y)"),
        (nodes.Expectation(y**2), "E[y²]"),
        (nodes.Variance(y), "Var(y)"),
        (nodes.Covariance(y, m), "Cov(y, m)"),
        (nodes.LogMultiGamma(a, D), "ln Γ_D(a)"),
        (nodes.density("p", {"y": y}, {"z": 1 + 0 * y}), "p(y | z = 1)"),
        (u(n), "uₙ"),
        (matrices.Identity(D) + matrices.Ones(D, D), "I + 𝟏"),
        (matrices.MatrixRoot(A), "A^(1/2)"),
        (matrices.Diagonal(u), "diag(u)"),
        (matrices.Kronecker(A, A + A * A), "A ⊗ (A² + A)"),
        (matrices.Vectorized(A), "vec(A)"),
        (matrices.Block(Tuple(A, u)), "[A, u]"),
        (matrices.Trace(A), "tr(A)"),
        (matrices.Determinant(A), "|A|"),
        (matrices.Entry(A, 1, n), "A_(1, n)"),
        (facts.Equation(total(x[n]), 1), "∑ₙ₌₁ᴺ xₙ = 1"),
        (facts.Every((n,), x[n] > 0), "xₙ > 0 for all n"),
        (facts.IsInteger(y), "y is an integer"),
        (facts.Random(y, m), "y, m are random"),
        (facts.Independent(x), "the elements of x are independent"),
    ],
)
def test_unicode(thing, expected):
    assert pretty(thing) == expected


def test_steps():
    assert latex_step(a, Relation.UP_TO_CONSTANT) == ("=", r"a + \mathrm{const.}")
    assert pretty_step(a, Relation.PROPORTIONAL) == ("∝", "a")


def test_remainders_roundings_and_conditional_moments():
    t, u = Symbol("t", real=True), Symbol("u", real=True)
    assert pretty(t**2 / 2 + nodes.BigO(t**3) + t + 1) == "1 + t + t²/2 + O(t³)"
    assert pretty(nodes.Dots() + t + 1) == "1 + t + ⋯"
    assert pretty(nodes.rounded("0.0150") * t) == "0.0150t"
    assert pretty(nodes.Expectation(t, Tuple(u))) == "E[t | u]"
    assert pretty(nodes.Indicator(t > 0)) == "𝟏[t > 0]"
    assert pretty_step(t, Relation.EXPANSION, ())[0] == "≈"
    assert pretty_step(t + nodes.LittleO(t), Relation.EXPANSION, ())[0] == "="


def test_a_derivative_at_a_point_is_renamed_away_from_a_namesake():
    t, namesake = Symbol("t", real=True), Dummy("t", real=True)
    slope = nodes.At(nodes.Derivative(t * namesake, t), t, 0)
    assert pretty(slope) == "[(∂/∂t′)tt′]_(t′ = 0)"
