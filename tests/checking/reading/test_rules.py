"""Each rule of reading that can lead to `proved`, beside a twin that must not be accepted."""

import pytest

NORMAL = r"\mathcal{N}"
DIRICHLET = (
    r"$$\mathrm{Dir}(\boldsymbol u|\boldsymbol a) = C(\boldsymbol a) \prod_{k=1}^K u_k^{a_k-1}$$"
    r" Let $\theta_k > 0$. As a function of $\boldsymbol\theta$,"
)
TWO_NORMALS = (
    r"$$\mathcal{N}(u|m,v) = \frac{1}{\sqrt{2\pi v}} e^{-(u-m)^2/(2v)}$$"
    r" Let $\mathbf y \in \mathbb R^D$."
    r" $$\mathcal{N}(\mathbf y|\mathbf m,\mathbf S) = (2\pi)^{-D/2} |\mathbf S|^{-1/2}"
    r" e^{-\frac12 (\mathbf y-\mathbf m)^T \mathbf S^{-1} (\mathbf y-\mathbf m)}$$"
)

# The context, the left side, a true right side and a false one.
RULES = {
    "sign after a sum": (
        "",
        r"\sum_{i=1}^n -2(y_i - m)",
        r"2nm - 2\sum_{i=1}^n y_i",
        r"2m - 2\sum_{i=1}^n y_i",
    ),
    "bare sum": ("", r"\prod_{i=1}^n e^{-x_i}", r"e^{-\sum x_i}", r"e^{\sum x_i}"),
    "excluded index": (
        "",
        r"\sum_{i=1}^n q_i - q_k",
        r"\sum_{i \ne k} q_i",
        r"\sum_{i \ne k} q_i^2",
    ),
    "sum over a set": (
        "",
        r"\sum_{m_i \in f} 2 g(m_i)",
        r"2 \sum_{m_i \in f} g(m_i)",
        r"2 \sum_{m_i \in h} g(m_i)",
    ),
    "multinomial": ("", r"{n \choose {k, n-k}}", r"\binom{n}{k}", r"\binom{n}{k+1}"),
    "average and integral": (
        "",
        r"\int_\Theta q(t) \ln p(t) \, dt",
        r"\langle \ln p(t) \rangle_{q(t)}",
        r"\langle \ln q(t) \rangle_{q(t)}",
    ),
    "complement": ("", r"1 - \Pr(X + Y \le z)", r"\Pr(X > z - Y)", r"\Pr(X \ge z - Y)"),
    "distribution function": ("", r"2 \Pr(X \le 2t)", r"2 F_X(2t)", r"2 F_X(t)"),
    "density by its letter": (
        "",
        r"\sum_{y \in \mathcal Y} f_{X,Y}(x,y)",
        r"1 \cdot f_X(x)",
        r"1 \cdot f_Y(x)",
    ),
    "mean by its density": (
        "",
        r"2 \sum_{x \in \mathcal X} x f_X(x)",
        r"2 \mathrm E(X)",
        r"2 \mathrm E(X^2)",
    ),
    "named value": ("", r"\sum_{x \in \{0,1\}} x p(x)", r"1 \cdot p(X=1)", r"1 \cdot p(X=0)"),
    "bar is a mean": ("", r"\sum_{i=1}^n (x_i - \bar x)", "0", r"\bar x"),
    "components": (
        DIRICHLET,
        r"\ln \mathrm{Dir}(\boldsymbol\theta|\boldsymbol b)",
        r"\sum_{k=1}^K (b_k-1) \ln\theta_k + const.",
        r"\sum_{k=1}^K b_k \ln\theta_k + const.",
    ),
    "density of numbers or of vectors": (
        TWO_NORMALS,
        rf"\ln {NORMAL}(x|0,1) + x^2/2",
        r"-\frac12 \ln(2\pi)",
        r"-\frac{D}{2} \ln(2\pi)",
    ),
    "kronecker": (
        "",
        r"\sum_{i=1}^n \sum_{j=1}^n \delta_{ij} x_j",
        r"\sum_{i=1}^n x_i",
        r"n \sum_{i=1}^n x_i",
    ),
    "dot product": (
        "",
        r"(\mathbf a + \mathbf b) \cdot \mathbf a",
        r"\mathbf a^T \mathbf a + \mathbf a \cdot \mathbf b",
        r"2 \mathbf a \cdot \mathbf b",
    ),
    "declared identity": (
        r"The matrix $I$ is the $n \times n$ identity matrix."
        r" Let $A$ be an $n \times n$ matrix.",
        "(A + I)A",
        "A^2 + A",
        "A^2 + I",
    ),
    "bare trace": (
        "",
        r"Tr(\mathbf x \mathbf y^T)",
        r"\mathbf y^T \mathbf x",
        r"\mathbf y^T \mathbf y",
    ),
    "antiderivative": ("", r"\int x e^x dx", r"x e^x - e^x + C", r"x e^x + e^x + C"),
    "differential in a fraction": ("", r"\int_1^2 \frac{du}{u}", r"\ln 2", r"\ln 3"),
    "whole domain": (
        r"Let $\lambda > 0$, $b > 0$.",
        r"\int \lambda e^{-b\lambda} d\lambda",
        r"\frac{1}{b^2}",
        r"\frac{1}{b}",
    ),
    "implicit function": (
        "",
        r"\frac{d}{dx}(x^2 + y^2)",
        r"2x + 2y \frac{dy}{dx}",
        r"2x + 2 \frac{dy}{dx}",
    ),
    "prime": ("", r"(x^2 e^x)'", r"(x^2 + 2x) e^x", r"2x e^x"),
    "parameter in a subscript": (
        "",
        r"\frac{\partial}{\partial\theta} h_\theta(x)^2",
        r"2 h_\theta(x) \frac{\partial}{\partial\theta} h_\theta(x)",
        r"h_\theta(x) \frac{\partial}{\partial\theta} h_\theta(x)",
    ),
    "definition at another index": (
        r"Let $a_t = 1 - b_t$.",
        r"a_t a_{t-1}",
        r"(1-b_t)(1-b_{t-1})",
        r"(1-b_t)^2",
    ),
    "letters below a slash": ("", r"K/AL", r"\frac{K}{AL}", r"\frac{K}{A}"),
    "thousands": ("", r"1,250 \times 4", r"5\,000", r"1,000"),
    "decimal comma": ("", r"0{,}3 \cdot 10", "3", "30"),
    "pi as a probability": (
        r"Let $0 < \pi < 1$.",
        r"\frac{d}{d\pi} \ln \pi",
        r"\frac{1}{\pi}",
        "0",
    ),
    "base two": ("Logarithms are to base 2.", r"\log 8", "3", r"\ln 8"),
    "case": (r"If $n = 1$, then", r"x^n + x", "2x", "3x"),
    "redefinition": (
        r"Let $a = x + 1$. Now let $a = x - 1$.",
        "a^2",
        "x^2 - 2x + 1",
        "x^2 + 2x + 1",
    ),
    "powers kept as written": (
        r"Let $y$ be an $n \times 1$ vector.",
        r"\left(\frac{t}{2\pi}\right)^{n/2} \sqrt{\frac{l}{2\pi}}"
        r" e^{-l(a-b)^2} e^{-\sum_{i=1}^n y_i^2}",
        r"\left(\frac{t}{2\pi}\right)^{n/2} \sqrt{\frac{l}{2\pi}} e^{-l(a-b)^2 - y^T y}",
        r"\frac{y^T y}{y^T y}",
    ),
    "assume comment": (r"<!-- derivations: assume x < 0 -->", r"\sqrt{x^2}", "-x", "x"),
    "define comment": (
        r"<!-- derivations: define q = 1 - p -->",
        r"p^2 + pq",
        r"1 \cdot p",
        r"1 \cdot q",
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_rule(last, name):
    context, left, true, false = RULES[name]
    assert last(f"{context}\n\n$${left} = {true}$$").verdict == "proved"
    assert last(f"{context}\n\n$${left} = {false}$$").verdict not in ("proved", "tested")


def test_a_theorem_keeps_its_names_to_itself(last):
    theorem = "**Theorem:** Let $a = 2b$. Then $a > b$.\n\n**Proof:** "
    step = "$$3a = 6b$$"
    assert last(theorem + step).verdict == "proved"
    assert last(theorem + "Clear.\n\n**Theorem:** More.\n\n**Proof:** " + step).verdict != "proved"


def test_nothing_is_proved_from_a_wrong_row(last):
    step = last("$$S = (a+b)(a+b) = a^2 + 3ab + b^2$$ Hence $$2S = 2a^2 + 6ab + 2b^2$$")
    assert (step.verdict, "line 1" in step.reason) == ("unknown", True)


def test_settings_are_assumed_everywhere(last):
    assert last(r"$$\sqrt{x^2} = -x$$", assume=("x < 0",)).verdict == "proved"
    assert last(r"$$\sqrt{x^2} = x$$", assume=("x < 0",)).verdict != "proved"


def test_an_open_sign_is_listed(last):
    assert last(r"$$\ln(ab) = \ln a + \ln b$$").assumptions[:2] == (
        "a > 0 (not stated)",
        "b > 0 (not stated)",
    )
