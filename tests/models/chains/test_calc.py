import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import exp, log, sqrt

from derivations.errors import InputError
from derivations.families import Gamma, Normal, NormalGamma, Poisson
from derivations.models.chains import (
    StepError,
    calc,
    count,
    define,
    observations,
    positive,
    probability,
    real,
)

a, b, lam = positive(r"a b \lambda")
y, mu = real(r"y \mu")
x = observations("x")
n = sp.Symbol("D", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
w, m = sp.MatrixSymbol("w", n, 1), sp.MatrixSymbol("m", n, 1)


def verdicts(chain):
    return [step.outcome.verdict for step in chain.steps]


def precision_posterior(shape):
    log_likelihood = x.sum(Normal(mean=mu, precision=lam).log_pdf)
    a_hat = define(r"\hat a", shape)
    b_hat = define(r"\hat b", b + x.sum(lambda xn: (xn - mu) ** 2) / 2)
    return (
        calc(log_likelihood + Gamma(shape=a, rate=b).log_pdf(lam), varying=lam)
        .up_to_constant((a_hat - 1) * log(lam) - b_hat * lam, note="collect terms")
        .up_to_constant(Gamma(shape=a_hat, rate=b_hat).log_pdf(lam))
    )


def test_a_posterior_is_proved_for_any_number_of_observations():
    chain = precision_posterior(a + x.size / 2)
    assert chain.require_proved() is chain
    assert verdicts(chain) == ["proved", "proved"]


@pytest.mark.parametrize("shape", [a + (x.size + 1) / 2, a + x.size, a + x.size**2 / 2])
def test_a_wrong_definition_refutes_the_step_that_uses_it(shape):
    chain = precision_posterior(shape)
    assert verdicts(chain) == ["refuted", "proved"]
    with pytest.raises(StepError, match=r"--> step 1 \(collect terms\)") as caught:
        chain.require_proved()
    assert caught.value.step is chain.steps[0]


def test_the_error_reads_like_a_diagnostic_of_check():
    chain = calc(-lam * (y - mu) ** 2 / 2, varying=mu).up_to_constant(
        -lam * (mu**2 + 2 * y * mu) / 2
    )
    with pytest.raises(StepError) as caught:
        chain.require_proved()
    lines = str(caught.value).splitlines()
    assert lines[0] == "error[wrong-step]: this step changes a term that depends on μ"
    assert "   = row 0 − row 1 = 2λyμ + const." in lines


def test_a_step_that_is_only_tested_is_not_enough():
    chain = calc(sp.Limit((1 + 1 / y) ** y, y, sp.oo)).equals(sp.E)
    assert verdicts(chain) == ["tested"]
    with pytest.raises(StepError, match=r"unproved-step.*not proved[\s\S]*lim"):
        chain.require_proved()


def test_an_empty_chain_proves_nothing():
    with pytest.raises(StepError, match="no step"):
        calc(y).require_proved()


def test_a_chain_is_not_changed_by_going_on_from_it():
    start = calc((y + 1) ** 2)
    assert verdicts(start.equals(y**2)) == ["refuted"]
    assert verdicts(start.equals(y**2 + 2 * y + 1)) == ["proved"]


@pytest.mark.parametrize(
    ("chain", "verdict"),
    [
        (lambda: calc(sqrt(y**2)).equals(y), "refuted"),
        (lambda: calc(sqrt(y**2), assuming=y > 0).equals(y), "proved"),
        (lambda: calc(sqrt(y**2), assuming=(y > 0) & (y < 1)).equals(y), "proved"),
        (lambda: calc(y, assuming=[y > 1, y < 0]).equals(y + 1), "unknown"),
        (lambda: calc(abs(1 - probability("q"))).equals(1 - probability("q")), "proved"),
        (lambda: calc(abs(1 - a)).equals(1 - a), "refuted"),
        (lambda: calc(x.sum(lambda xn: xn**2)).equals(x.sum() ** 2), "refuted"),
        (lambda: calc(y + x.sum(), varying=x).up_to_constant(y), "refuted"),
        (lambda: calc(y + define("h", 2 * y), varying=y).up_to_constant(y), "refuted"),
        (lambda: calc(y / 10).equals(0.1 * y), "proved"),
        (lambda: calc(Fraction(1, 2)).equals(np.float64(0.5)), "proved"),
        (lambda: calc(np.int64(2)).equals(3), "refuted"),
        (lambda: calc(sp.Derivative(y**2, y)).equals(2 * y), "proved"),
        (lambda: calc(sp.Integral(exp(-a * y), (y, 0, sp.oo))).equals(1 / a), "proved"),
        (lambda: calc(sp.Trace(A * B)).equals(sp.Trace(B * A)), "proved"),
        (lambda: calc(A * B).equals(B * A), "refuted"),
        (lambda: calc(sp.Inverse(A * B)).equals(B.I * A.I), "proved"),
        (lambda: calc(sp.Matrix([[a, 0], [0, b]])).equals(sp.Matrix([[a, 0], [0, a]])), "refuted"),
    ],
)
def test_ordinary_sympy_expressions(chain, verdict):
    assert verdicts(chain()) == [verdict]


@pytest.mark.parametrize(("facts", "verdict"), [((), "refuted"), (sp.Eq(A, A.T), "proved")])
def test_a_quadratic_form_needs_its_matrix_symmetric(facts, verdict):
    chain = calc((w - m).T * A * (w - m), varying=w, assuming=facts)
    assert verdicts(chain.up_to_constant(w.T * A * w - 2 * m.T * A * w)) == [verdict]


def test_proportionality():
    k = observations("k", domain="count")
    likelihood = calc(k.product(Poisson(rate=lam).pdf), varying=lam)
    assert likelihood.proportional_to(lam ** k.sum() * exp(-k.size * lam)).proved
    assert verdicts(likelihood.proportional_to(lam ** k.sum() * exp(-lam))) == ["refuted"]


def test_the_normal_gamma_is_its_two_factors():
    joint = NormalGamma(mean=0, beta=2, shape=a, rate=b).log_pdf(mu, lam)
    kernel = (a - sp.S.Half) * log(lam) - lam * (b + mu**2)
    assert calc(joint, varying=[mu, lam]).up_to_constant(kernel).proved


def test_a_rounded_float_is_named_as_the_cause():
    with pytest.raises(StepError, match=r"Rational\(1, 3\)"):
        calc(y / 3).equals(1 / 3 * y).require_proved()


def test_jupyter_and_the_prompt_show_each_verdict():
    chain = calc((y - mu) ** 2, varying=mu).up_to_constant(mu**2 - 2 * y * mu).equals(mu**2)
    assert repr(chain).splitlines()[1:] == [
        "  = μ² − 2yμ + const.    [proved]",
        "  = μ² + const.    [refuted]",
    ]
    assert r"= \mu^2 + \mathrm{const.} && \text{refuted}" in chain._repr_latex_()


def test_definitions_survive_pickling():
    assert verdicts(pickle.loads(pickle.dumps(precision_posterior(a + x.size / 2))))[0] == "proved"
    assert verdicts(pickle.loads(pickle.dumps(precision_posterior(a))))[0] == "refuted"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: calc("y + 1"), "SymPy expression"),
        (lambda: calc(float("nan")), "finite number"),
        (lambda: calc(y).up_to_constant(y), "varying="),
        (lambda: calc(y, varying=2 * y), "varying= takes symbols"),
        (lambda: calc(y, assuming=y), "assuming= takes relations"),
        (lambda: calc(y, assuming=a < 0), "domains rule out"),
        (lambda: calc(sp.Symbol("a")).equals(a), "both named `a`"),
        (lambda: calc(define("h", a)).equals(define("h", b)), "both named `h`"),
        (lambda: observations("x", domain="postive"), "did you mean `positive`"),
        (lambda: count(" "), "not empty"),
    ],
)
def test_mistakes_get_a_plain_error(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
