import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import IndexedBase, Symbol

from derivations.printing import pretty, to_latex


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["mu", "μ", "µ", r"\mu"], r"\mu"),
        (["lambda_mu", r"\lambda_\mu", "λ_μ"], r"\lambda_{\mu}"),
        (["x1", "x_1", "x_{1}"], "x_1"),
        (["a_hat", r"\hat a", r"\hat{a}"], r"\hat{a}"),
        (["lambda_mu_hat", r"\hat{\lambda_\mu}", r"\hat\lambda_\mu"], r"\hat{\lambda}_{\mu}"),
        (["x_star", "x_*", r"x_\ast"], r"x_{\ast}"),
        (["x_prime", "x'"], r"x^{\prime}"),
        (["rate", r"\mathrm{rate}", r"\text{rate}"], r"\mathrm{rate}"),
        ([r"\bm\mu", r"\mathbf{\mu}"], r"\boldsymbol{\mu}"),
    ],
)
def test_spellings_of_one_name(names, expected):
    for name in names:
        assert to_latex(Symbol(name)) == expected
    assert to_latex(Symbol(expected)) == expected


def test_an_index_joins_a_subscript():
    assert to_latex(IndexedBase("x_*")[Symbol("k")]) == r"x_{\ast,k}"


def test_a_name_that_is_no_formula_stays_text():
    name = Symbol(r"\input{/etc/passwd}")
    assert to_latex(name) == r"\mathrm{\backslash input\{/etc/passwd\}}"
    assert pretty(Symbol("a\x1b[0m\n")) == "a?[0m?"


PIECES = [*"{}$%#&^_~`<>\n x1", "\\", r"\\", r"\input", r"\def", r"\hat", r"\text", "^^5c", "日"]
HARMLESS = {"mathrm", "text", "hat", "backslash", "wedge", "sim", "mathdollar", "langle", "rangle"}


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_name_reaches_tex_as_markup(name):
    written = to_latex(Symbol(name))
    assert set(re.findall(r"\\([A-Za-z]+)", written)) <= HARMLESS
    unescaped = re.sub(r"\\[%#&_{} ]", "", written)
    assert not re.search(r"[$%#&~`<>\n]|\^\^|\\\\", unescaped)
    assert unescaped.count("{") == unescaped.count("}")
