"""From a formula's text to its statements, sides and positions."""

import re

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


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (r"p(x \lvert y) q(z \rvert w)", "p(x | y) q(z | w)"),
        (r"K(p \mid\mid q) + ||x||", r"K(p \| q) + \|x\|"),
        (r"a {+ b} {\sum_i} c", r"a + b \sum_i c"),
        (r"\text{arg min}_x f + \arg\,\min_x f", r"\argmin_x f + \underset{x}{\argmin} f"),
        (r"\frac{\begin{split} &a \\ &+ b \end{split}}{c}", r"\frac{{a + b}^{}}{c}"),
        (r"A^{*^T}", r"A^{*T}"),
    ],
)
def test_the_source_is_read_as_it_prints(typed, clean):
    [[one]], [[other]] = sides(typed), sides(clean)
    assert re.sub("[{}]", "", one) == re.sub("[{}]", "", other)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"a = b ~~~~ s > 0", [["a", "b"], ["s", "0"]]),
        (r"a &= b \quad \mbox{at } u = c \\ &= d", [["a", "b", "d"], ["u", "c"]]),
        (r"a &= b \\ = c &= d", [["a", "b"], ["c", "d"]]),
        (r"a &= b \\ & (\text{with } c := e) \\ &= d", [["a", "b", "d"], ["c", "e"]]),
        (r"a &= b \\ & (\text{only if } c = 1) \\ &= d", [["a", "b", "d"]]),
        (r"a &= b \\ & \vdots \\ &= d", [["a", "b", "d"]]),
        (r"a = b, & k = 1, r \\ & c = d", [["a", "b"], ["k", "1"], ["r"], ["c", "d"]]),
        (r"a = 2 \times \text{prior odds}", [["a", r"2\times\text{prior odds}"]]),
        (r"|a||b| = ||a| - |b||", [["|a||b|", "|+|a|-|b||"]]),
    ],
)
def test_conditions_and_remarks_are_no_factors(text, expected):
    assert sides(text) == expected


@pytest.mark.parametrize(
    ("typed", "clean", "culprit"),
    [
        ("1 + f(2 + g(x)", "1 + f(2 + g(x))", 5),
        ("[(a - b] c", "[(a - b)] c", 1),
        ("x^{n/2)}", "x^{n/2}", 6),
        ("(a + b] c", "(a + b) c", 6),
    ],
)
def test_a_bracket_with_no_partner_is_mended_and_noted(typed, clean, culprit):
    assert sides(typed) == sides(clean)
    assert [note.start for note in read_formula(typed, Macros()).repairs] == [culprit]
    assert not read_formula(clean + r" + \chi(0, 1]", Macros()).repairs


def test_each_relation_has_one_spelling():
    [statement] = statements(r"a \leqslant b \lt c ≥ d \simeq e \eqqcolon f \overset{d}{=} g")
    signs = [token.text for token in statement.relations]
    assert signs == [r"\le", "<", r"\ge", r"\approx", "=:", r"\doteq"]


def test_an_unread_side_names_its_undefined_commands():
    [statement] = statements(r"\foo{x} + \frac{\alpha}{\baz} = y")
    assert [side.undefined for side in statement.sides] == [(r"\foo", r"\baz"), ()]


def test_a_formula_past_the_limit_is_one_unread_step():
    [statement] = statements("y = " + "+".join(["x"] * 30_000))
    assert [token.start for token in statement.relations] == [2]
    assert "limit on a formula's length" in str(statement.sides[1].error)
