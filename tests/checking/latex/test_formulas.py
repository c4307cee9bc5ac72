"""From a formula's text to its statements, sides and positions."""

import pytest

from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import read_formula
from derivations.checking.latex.tree import spell


def statements(text):
    return read_formula(text, Macros()).statements


def sides(text):
    return [[side.tree and spell(side.tree) for side in own.sides] for own in statements(text)]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (r"\left( a \right) \Big[ b \Big]", "(a)[b]"),
        (r"\dfrac12 \tfrac{a}b", r"\frac{1}{2}\frac{a}{b}"),
        ("μ² − λ₁", r"\mu^2 - \lambda_1"),
        ("x^2_i", "x_i^2"),
        (r"exp(x) + \operatorname{exp}(y)", r"\exp(x) + \exp(y)"),
        (r"\underbrace{a + b}_{\text{both}} % a comment", "a + b"),
        (r"{n \choose k}", r"{\binom{n}{k}}"),
        (r"\newcommand{\sq}[1]{#1^2} \sq{x}", "x^2"),
        (r"\def\half#1{\frac{#1}{2}} \half x", r"\frac{x}{2}"),
        (r"\DeclareMathOperator{\Var}{Var} \Var(X)", r"\mathrm{Var}(X)"),
        (r"\overset{\sim}{x}", r"\tilde{x}"),
        ("1,250", "1250"),
        (r"0{,}5", "0.5"),
    ],
)
def test_spellings_that_print_the_same_read_the_same(typed, clean):
    assert sides(typed) == sides(clean) != [[None]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\begin{align} a &= b \\ &= c \end{align}", [["a", "b", "c"]]),
        (r"\begin{eqnarray} a &=& b \\ c &=& d \end{eqnarray}", [["a", "b"], ["c", "d"]]),
        (r"a &= b + \\ &\quad + c", [["a", "+b+c"]]),
        (r"a = 2 & c \\ = d", [["a", "2c", "d"]]),
        (r"a &= b && \text{by parts} \\ &= c \tag{3}", [["a", "b", "c"]]),
        (r"a &= b \\ \intertext{so $x$} &= c", [["a", "b", "c"]]),
        (r"a = b, \quad c = d", [["a", "b"], ["c", "d"]]),
        (r"a = b \quad (x < 0)", [["a", "b"], ["x", "0"]]),
        (r"a = b \quad (1 - p)", [["a", r"b\,(+1-p)"]]),
        (r"a = N(0,100)", [["a", "N(0,100)"]]),
        (r"a \overset{\eqref{e}}{=} \sum_{i=1}^n b", [["a", r"\sum_{i=1}^{n}b"]]),
    ],
)
def test_rows_are_cut_into_statements(text, expected):
    assert sides(text) == expected


def test_relations_and_errors_keep_their_offsets():
    text = r"\def\e{=} αβ \e c \propto \oops d"
    [statement] = statements(text)
    assert [token.start for token in statement.relations] == [
        text.index(r"\e c"),
        text.index(r"\propto"),
    ]
    assert statement.sides[2].error.offset == text.index(r"\oops")


def test_a_side_is_written_back_as_latex():
    [statement] = statements(r"\left( \frac{a}{b} \right) \mathrm{tr}(A) = 1")
    assert statement.sides[0].text == r"\left(\frac{a}{b}\right)\mathrm{tr}(A)"
