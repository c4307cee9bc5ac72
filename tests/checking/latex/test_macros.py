"""A formula expands to what TeX would print."""

import pytest

from derivations.checking.latex.lexer import LatexError, tokenize, written
from derivations.checking.latex.macros import LENT, Macros


def printed(text):
    return written([token for token in Macros().expand(tokenize(text)) if token.text != " "])


def same(text):
    return written([token for token in tokenize(text) if token.text != " "])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\newcommand\p[2][2]{#2^#1} \p a \p[3]{b} \p[{[}]c", "a^2 b^3 c^["),
        (r"\newcommand{iid}{\sim} \iid", r"\sim"),
        (r"\def\a#1{\b} \def\b#1{(#1)} \a xy", "(y)"),
        (r"\def\p#1(#2|#3){#1(#3,#2)} \p{q}(a|b)", "q(b,a)"),
        (r"\def\E[#1]{E(#1)} \E[x]", "E(x)"),
        (r"\def\make#1{\def#1##1{##1^2}} \make\s \s x", "x^2"),
        (r"\let\old\phi \def\phi{\old_1} \phi", r"\phi_1"),
        (r"\def\a{1} \let\b=\a \edef\c{\a} \def\a{2} \a\b\c", "211"),
        (r"\providecommand\N{n} \providecommand\N{m} \N", "n"),
        (r"\DeclareMathOperator{\Inv2}{Inv} \Inv2(x)", r"\operatorname{Inv}(x)"),
        (r"\NewDocumentCommand\f{s O{2} m}{\IfBooleanT{#1}{-}#3^#2} \f x \f*[3]y", "x^2 -y^3"),
        (r"\NewDocumentCommand\E{e{_} r()}{E\IfValueT{#1}{_#1}[#2]} \E(x) \E_q(y)", "E[x] E_q[y]"),
        (r"\newcommandx\n[2][2={0,1}]{#1(#2)} \n N \n N[a]", "N(0,1) N(a)"),
        (r"\DeclarePairedDelimiter\p() \p*{a} \p[\big]{b}", r"\left(a\right) \left(b\right)"),
        (r"\DeclarePairedDelimiterXPP\P[2]{P}(){}{#1|#2} \P ab", r"P\left(a|b\right)"),
        (r"\newenvironment{m}[1]{#1(}{)} \begin{m}{f}x\end{m}", "f(x)"),
        (r"\def\s{a+b} \frac\s2 \sqrt\s", r"\frac{a+b}2 \sqrt{a+b}"),
        (r"\def\k{2} \begingroup \def\k{3} \k \endgroup \k", "32"),
        (r"\def\k{2} \begingroup \global\long\def\k{3} \endgroup \k", "3"),
        (r"\def\f#1{\ifx#1*a\else b\fi} \f* \f x", "ab"),
        (r"\def\f#1{f\if\relax\detokenize{#1}\relax\else_#1\fi} \f{} \f i", "f f_i"),
        (r"\def\f#1{\ifthenelse{\equal{#1}{}}{a}{b}} \f{} \f x", "ab"),
        (r"\def\f#1{\ifnum#1>9 a\else b\fi} \f{10} \f9", "ab"),
        (r"\def\f{\@ifstar{a}{b}} \f* \f", "ab"),
        (r"\newif\ifx@ \x@true \ifx@ a \iffalse b \else c \fi \else d \fi", "ac"),
        (
            r"\def\one#1{\expandafter\def\csname b#1\endcsname{\bm #1}}"
            r"\def\all#1{\ifx\all#1\else\one#1\expandafter\all\fi} \all xy\all \by",
            r"\bm y",
        ),
        (
            r"\foreach \l in {A,...,C}{\expandafter\xdef\csname c\l\endcsname{\mathcal\l}} \cB \l",
            r"\mathcal B \l",
        ),
        (r"\def\bar#1{\setbox0\hbox{#1}\mathaccent} \bar x", r"\bar x"),
        (r"\def\m#1{\setbox0=\hbox{$#1$}\setbox2=\null\ht2=\ht0(\box0\box2)} \m x", "({x})"),
        (
            rf"\def\a{{1}} {LENT}{{\def\a{{2}}\def\R{{3}}\def\b{{4}}}} \providecommand\b5 \a\R\b",
            "135",
        ),
    ],
)
def test_definitions(text, expected):
    assert printed(text) == same(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"a \displaybreak[0] \\[\jot] b \\*[-1ex] [c] \\ [d]", r"a \\ b \\ [c] \\ [d]"),
        (r"\smash[b]{a} \kern-2pt b \mkern 3mu c \mathop{}d", "abcd"),
        (r"\num{1.5e-3} \qty{e2}{m}", r"1.5\times10^{-3} 10^{2}\text{m}"),
        (r"\hbox to 0pt{.} \cfrac[l]ab \genfrac(){0pt}{}nk", r"\hbox{.} \frac ab \binom nk"),
        (r"a \eqno(3)", r"a \tag{3}"),
        (r"a \textcolor[rgb]{1,0,0}{+b} \color<2>{red} x^\textcolor{red}{2n}", "a+b x^{2n}"),
        (r"\pause a \onslide<2->{&= b} \alert<3>{+c} \alt<2>{d}{?}", "a &= b +c d"),
        (r"\mbox{\boldmath $\beta$} \text{\bf x} \mbox{$a$}", r"\boldsymbol{\beta} \mathbf{x} {a}"),
        (
            r"\dv{x} \dv[2]{f}{x}",
            r"\frac{\mathrm{d}}{\mathrm{d}x} \frac{\mathrm{d}^{2}f}{\mathrm{d}x^{2}}",
        ),
        (r"\pdv{f}{x}{y}", r"\frac{\partial^2 f}{\partial x \partial y}"),
        (r"\qty(a(b)) \qty{c} \abs*{d}", r"\left(a(b)\right) \left\{c\right\} \left|d\right|"),
        (r"\sin[2](x)", r"\sin[2](x)"),
        (r"\usepackage{physics} \sin[2](x) \sin[2] \sin x", r"\sin^{2}(x) \sin[2] \sin x"),
        (r"a (\#eq:one) \@ref(eq:two)", r"a \label{eq:one} \eqref{eq:two}"),
        ("a\u200b\u2062b", "ab"),
    ],
)
def test_markup_and_packages(text, expected):
    assert printed(text) == same(expected)


def test_an_argument_keeps_its_place_through_nested_calls():
    text = r"\def\a#1{\b{#1}} \def\b#1{2#1} \a{x-y}"
    tokens = [token for token in Macros().expand(tokenize(text)) if token.text != " "]
    assert [text[token.start : token.end] for token in tokens] == [r"\a{x-y}", "x", "-", "y"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\def\x{\x} \x", "limit"),
        (r"\def\x{\csname\x\endcsname} \x", "limit"),
        (r"\def\x{\if\x} \x", "limit"),
        (r"\def\x{\edef\y{\x}\x} \x", "limit"),
        (r"\def\f#1{#1} \f", "missing"),
        (r"\def\f#1;{#1} \f a", "missing"),
        (r"\ifnum\value{page}>1 a\fi", "only TeX"),
    ],
)
def test_what_cannot_be_expanded_is_refused(text, cause):
    with pytest.raises(LatexError, match=cause):
        printed(text)
