"""Refuted, or merely unexplained?"""

import pytest

BERNOULLI = r"""
$$p(\mathcal D|\mu) = \prod_{n=1}^N \mathrm{Bern}(x_n|\mu)$$
$$p(\mu) = \mathrm{Beta}(\mu|a,b)$$
"""
POISSON = r"""
$$p(\mathcal D|\lambda) = \prod_{n=1}^N \mathrm{Poi}(x_n|\lambda)$$
$$p(\lambda) = \mathrm{Gam}(\lambda|a,b)$$ with rate $b$.
"""


def chain(*rows, before=""):
    return f"{before}\n\n$$\\begin{{aligned}}" + " \\\\\n&= ".join(rows) + r"\end{aligned}$$"


def test_a_wrong_row_gets_one_diagnostic_for_both_its_steps(read):
    findings = read(chain("(a+b)^2", "a^2 + 2ab + b^2", "a(a + b) + b^2", "a(a + 2b) + b^2"))
    assert [step.verdict for step in findings.steps] == ["proved", "refuted", "refuted"]
    assert [len(own.steps) for own in findings.diagnostics] == [2]


@pytest.mark.parametrize(
    "text",
    [
        chain("S", r"\sum_{i=1}^n w_i c", "c", before="Since the weights sum to one,"),
        chain("S", "g(x) f(-x)", "g(x) f(x)", before="As $f$ is even,"),
        chain("S", "x^T P P y + x^T P x", "x^T P y + x^T P x", before="As $P$ is idempotent,"),
        chain(
            "S",
            r"\mathrm E[X^2] - \mathrm E[X]^2",
            r"\mathrm E[X] - \mathrm E[X]^2",
            before="Since $X$ is binary,",
        ),
        chain("S", r"\underbrace{ab}_{=0} + a + b", "a + b"),
        chain("S", r"a x_{t-1} + e_t", r"a^2 x_{t-2} + a e_{t-1} + e_t"),
        chain("S", r"\frac{\sqrt 2}{2}", "0.707"),
        chain("S", "(x+y)^2", "x^2 + y^2", before="In characteristic 2,"),
        r"$$\int 2x \, dx = x^2 + C$$ so" + chain("y", "e^{x^2 + C}", "C e^{x^2}"),
        r"If $a > 0$, $$f(y) = g(y) \frac{y + a}{a}$$"
        r" If $a < 0$, $$f(y) = -g(y) \frac{y + a}{a} = h$$",
        r"$$x^2 - 3x = 2x - 6$$",
        chain(
            "S",
            r"\sum_{k=1}^n w_k x_k + c \sum_{k=1}^n w_k",
            r"\sum_{k=1}^n w_k x_k + c",
            before="By the lemma,",
        ),
    ],
)
def test_a_step_that_may_rest_on_another_fact_raises_no_alarm(read, text):
    findings = read(text)
    assert findings.steps and not findings.diagnostics


def test_a_theorem_is_held_against_the_end_of_its_proof(read):
    page = (
        "**Theorem:** The entropy is\n\n$$h = a + \\ln c {} \\ln b$$\n\n"
        "**Proof:** We have\n\n$$h = a + \\ln c - \\ln b$$"
    )
    assert not read(page.format("-")).diagnostics
    assert [own.code for own in read(page.format("+")).diagnostics] == ["wrong-result"]


def test_a_proportional_theorem_may_drop_a_factor(read):
    page = (
        "**Theorem:** Then\n\n$$p(t|y) \\propto p(y|t) \\, p(t)$$\n\n"
        "**Proof:**\n\n$$p(t|y) = p(y|t) \\, p(t) \\frac{1}{p(y)}$$"
    )
    assert [step.verdict for step in read(page).steps] == ["proved", "proved"]


@pytest.mark.parametrize(
    ("model", "result", "true", "false"),
    [
        (BERNOULLI, r"p(\mu|\mathcal D) = \mathrm{Beta}(\mu|a + S, %s)", "b + N - S", "b - S"),
        (
            BERNOULLI,
            r"p(x_*|\mathcal D) = \mathrm{Bern}(x_*|\frac{a + S}{%s})",
            "a + b + N",
            "a + b + N + 1",
        ),
        (BERNOULLI, r"p(x_* = 1) = \frac{%s}{a + b}", "a", "b"),
        (POISSON, r"p(\lambda|\mathcal D) = \mathrm{Gam}(\lambda|a + S, %s)", "b + N", "b + 1"),
        (
            POISSON,
            r"\ln p(\lambda|\mathcal D) = (%s) \ln\lambda - (N + b)\lambda + const.",
            "a + S - 1",
            "a + S",
        ),
    ],
)
def test_a_stated_result_is_held_against_the_model(last, model, result, true, false):
    page = model + r"Let $S = \sum_{n=1}^N x_n$, $a > 0$, $b > 0$. Then $$%s$$"
    assert last(page % (result % true)).verdict == "proved"
    assert last(page % (result % false)).verdict == "refuted"


def test_an_ignored_step_gives_its_reason(read):
    findings = read("<!-- derivations: ignore on purpose -->\n\n$$(a+b)^2 = a^2 + 3ab + b^2$$")
    assert [(own.verdict, own.reason) for own in findings.steps] == [
        ("unknown", "ignored: on purpose")
    ]
    assert not findings.diagnostics


def test_an_unknown_step_offers_a_comment_that_settles_it(last):
    step = last(chain("S", "a + uv", "a + w"))
    assert (step.cause, step.comment) == ("differs", "derivations: assume uv = w")
    assert step.counterexample.left != step.counterexample.right
    assert (
        last(chain("S", "a + uv", "a + w", before=f"<!-- {step.comment} -->")).verdict == "proved"
    )


def test_the_step_itself_is_never_offered_as_the_missing_fact(last):
    assert last(chain("S", "uv", "w + z")).comment.startswith("derivations: ignore")


@pytest.mark.parametrize(("rate", "is_right"), [("b + N", True), ("b + N + 1", False)])
def test_a_result_with_new_parameters_is_not_proved_from_its_old_form(read, rate, is_right):
    result = (
        r"$$\begin{aligned} p(\lambda|\mathcal D) &= \mathrm{Gam}(\lambda|\hat a, \hat b) \\"
        r" \text{where } \hat a &= a + \sum_{n=1}^N x_n \\ \hat b &= %s \end{aligned}$$"
    )
    findings = read(f"{POISSON}\n{result % 'N + b'}\n\nAgain,\n\n{result % rate}")
    assert findings.steps[-3].verdict == ("proved" if is_right else "refuted")


@pytest.mark.parametrize(
    ("rows", "is_slip"),
    [
        ([r"2 \int_{-\infty}^0 e^{-t^2/2} e^{-t^2/2} dt", r"2 \int_{-\infty}^0 e^{-t^3} dt"], True),
        ([r"\int_0^\infty e^{a t} dt", r"-\frac{1}{a}"], False),
    ],
)
def test_an_integral_is_refuted_for_diverging_only_if_no_sign_saves_it(read, rows, is_slip):
    assert bool(read(chain("S", *rows)).diagnostics) == is_slip
