from sympy import IndexedBase, Rational, S, Sum, log, symbols

from derivations.kernel.claim import Claim, Outcome, Point, Relation, Verdict
from derivations.kernel.decide import decide
from derivations.printing import explain, headline

mu, x, lam = symbols("mu x lambda", real=True)


def refuted(*points):
    return Outcome(Verdict.REFUTED, "counterexample", points)


def test_a_lost_term():
    claim = Claim(x, x, Relation.UP_TO_CONSTANT, (mu,), (lam > 0,))
    outcome = refuted(
        Point({lam: S.One, x: S.One, mu: S.Zero}, -S.Half, S.Zero),
        Point({lam: S.One, x: S.One, mu: S.One}, S.Zero, Rational(-3, 2)),
    )
    assert headline(claim, outcome) == "this step changes a term that depends on μ"
    assert explain(claim, outcome, "line 14", "line 15", 2 * lam * x * mu) == (
        "line 14 − line 15 = 2λxμ + const.",
        "at λ = 1, x = 1 the gap is −1/2 for μ = 0 but 3/2 for μ = 1",
        "assuming λ > 0",
    )


def test_a_ratio_with_a_zero_side_shows_the_sides():
    claim = Claim(x + 1, x, Relation.PROPORTIONAL, (x,))
    outcome = refuted(Point({x: S.Zero}, S.One, S.Zero), Point({x: S.One}, S(2), S.One))
    assert explain(claim, outcome) == ("the sides are 1 and 0 for x = 0 but 2 and 1 for x = 1",)


def test_close_values_are_told_apart():
    near = Rational(10**12 + 1, 10**12)
    (note,) = explain(Claim(x, x), refuted(Point({}, S.One, near)))
    assert note == "left is 1 but right is 1 + 1·10⁻¹²"


def test_the_kernels_counterexample_names_real_data():
    data, (n, size) = IndexedBase("x", real=True), symbols("n N", integer=True, positive=True)
    claim = Claim(Sum(data[n] ** 2, (n, 1, size)), Sum(data[n], (n, 1, size)) ** 2)
    (note,) = explain(claim, decide(claim))
    assert note.startswith("at N = ")
    assert "x₁ = " in note
    assert "x₂ = " in note


def test_an_unknown_step_says_what_would_settle_it():
    claim = Claim(log(x**2), 2 * log(x))
    assert explain(claim, decide(claim))[-1] == "it would be accepted if x > 0"
