"""What prints is read and what does not is left out, and the reader is told the structure."""

import json
from pathlib import Path

import pytest

from derivations.checking.sources import load


def passages(text, name):
    return load(Path(name), text=text).document.passages


def formulas(text, name):
    found = (p for p in passages(text, name) if p.kind in ("display", "inline"))
    return [f"{p.kind[0]}:{''.join(p.text.split())}" for p in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\if0 $a$ \fi \if11 $b$ \else $c$ \fi", "i:b"),
        (r"\newif\ifkey \ifkey $a$ \fi \keytrue \ifkey $b$ \else $c$ \fi", "i:b"),
        (r"\unless\iftrue $a$ \else $b$ \fi \phantom{$c$}", "i:b"),
        (r"\begin{tikzcd}$a$\end{tikzcd} \begin{tikzpicture}\[b\]\end{tikzpicture}", "d:b"),
        (r"$\begin{split}a\end{split}$", r"d:\begin{split}a\end{split}"),
        (r"\ifpdf $a$ \else $b$ \fi", "i:a i:b"),
        (r"\iffalse \newif\ifx \ifthenelse{}{}{} \fi $a$", "i:a"),
        (r"\newtoggle{key}\toggletrue{key} \iftoggle{key}{$a$}{$b$}", "i:a"),
        (r"\newcommand\pick[2]{#2} \pick{$a$}{$b$}", "i:b"),
        (r"\newcommand\aside[1]{\footnote{#1}} \aside{$a$}", "i:a"),
        (r"\def\later#1{\gdef\kept{#1}} \later{$a$}", "i:a"),
        (r"\def\two#1#2{So $#1$: \[#2\]} \two{a}{b}", "i:a d:b"),
        (r"\def\eq#1#2{\begin{align}#1=#2\end{align}} \eq{a}{b}", r"d:\eq{a}{b}"),
        (r"\def\X{\ensuremath{X}} \X{} is", r"i:\X"),
        (r"\def\be#1{\begin{align}\label{#1}} \be{e} a \end{align}", r"d:a\label{e}"),
        (r"\newenvironment{e}{\[}{\]} \begin{e}a\end{e}", "d:a"),
        (r"\excludecomment{key} \begin{key}$a$\end{key} $b$", "i:b"),
        (
            r"\NewEnviron{y}{\BODY}\NewEnviron{n}{} \begin{y}$a$\end{y}\begin{n}$b$\end{n}",
            "i:a",
        ),
        (r"\path{a%b} \mintinline{r}|a$b| \begin{math}c\end{math}", "i:c"),
        ("<<a, echo=FALSE>>=\nd$x %*% $y$\n@\n\\Sexpr{d$x} \\[a = \\Sexpr{b %>% c}\\]", "d:a=`r`"),
        (r"\[ a \intertext{so $x$} = b \]", "d:a i:x d:=b"),
        (r"\[ a \uncover<2->{\intertext{so}} = b \]", "d:a d:=b"),
        (r"\[ \only<1>{a}\only<2->{b} + \only<3>{c} \]", r"d:\only<2->{b}+\only<3>{c}"),
        (r"\[ \only<+>{a}\only<+>{b} \]", r"d:\only<+>{b}"),
    ],
)
def test_latex(text, expected):
    assert formulas(text, "a.Rnw") == expected.split()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.md",
            "{% comment %}$a${% endcomment %}{% highlight r %}$b${% endhighlight %}$c$",
            "i:c",
        ),
        ("a.mdx", "{/* $a$ */}\n\n    so $b$\n", "i:b"),
        ("a.md", "[//]: # ($a$)\n{% m %}b{% em %} {% math %}c{% endmath %}", "i:b d:c"),
        ("a.md", '=== "Tab"\n\n    ??? note\n        ```math\n        a\n        ```\n', "d:a"),
        ("a.md", "!!! note\n\n    ~~~\n    $a$\n    ~~~\n\n        $b$\n", ""),
        ("a.qmd", "[^1]: One.\n\n    So $a$.\n\nTerm\n\n:   Text.\n\n    So $b$.\n", "i:a i:b"),
        (
            "a.md",
            "::::{grid}\n:::{code-block} tex\n$a$\n:::\n:::{math} b\n:::\n$c$\n::::",
            "d:b i:c",
        ),
        ("a.md", "```{figure} f.png\n$a$\n```\n```{code-cell}\n$b$\n```", "i:a"),
        (
            "a.Rmd",
            "```{lemma}\n$a$\n```\n```{proof, echo=FALSE}\n$b$\n```\n```{perl}\n$c$\n```",
            "i:a",
        ),
        ("a.qmd", "::: {.hidden}\n$a$\n:::\n$b$", "i:b"),
        ("a.Rmd", "(a) One\n\n    So $a$\n\n<div>\n\n    So $b$\n\n</div>\n\n    $c$", "i:a i:b"),
        (
            "a.md",
            "```{eval-rst}\n.. math::\n   :label: e\n\n   a\n\nSo :math:`b`\n```",
            r"d:a\label{e} i:b",
        ),
        (
            "a.md",
            '{{< katex display >}}a{{< /katex >}} <script type="math/tex">b</script>',
            "d:a i:b",
        ),
        ("a.md", "If {$$}a{/$$} holds, then\n\n{$$}\nb\n{/$$}\n", "i:a d:b"),
        ("a.md", "$$ a <!-- b --> $$", "d:a"),
        ("a.Rmd", "$a = `r d$x`$", "i:a=`rd$x`"),
        ("a.md", "If $$a$$ holds, so does $$b$$ here.\n\n$$c$$", "i:a i:b d:c"),
        ("a.md", "If $$a$$ holds for $x$, so does $$b$$ here.", "d:a i:x d:b"),
        ("a.md", r"$\\{a\\} \* b &lt; c$ $a \\{b}$", r"i:\{a\}*b<c i:a\\{b}"),
        ("a.md", "$$\n\na\n\n$$\n(one)\n\nSo\n\n$$\nb\n$$", r"d:a\label{one} d:b"),
        ("a.md", r"\begin{array}{l} a \end{array}", r"d:\begin{array}{l}a\end{array}"),
        ("a.md", "---\n### Step\n$a$\n\n---\n", "i:a"),
        (
            "a.ipynb",
            json.dumps({"cells": [{"cell_type": "code", "source": "%%latex\n$a$"}]}),
            "i:a",
        ),
    ],
)
def test_markdown(name, text, expected):
    assert formulas(text, name) == expected.split()


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.md", "```python\nx\n\n$$a = b$$\n", "unclosed-comment"),
        ("a.md", "{% comment %} $$a = b$$", "unclosed-comment"),
        ("a.Rnw", "<<>>=\nx\n\\[a = b\\]", "unclosed-comment"),
        ("a.tex", r"\[ a \only<1>{= b} \only<2>{= c} \]", "unread-overlay"),
    ],
)
def test_what_is_skipped_but_may_print_is_said(name, text, code):
    assert [problem.code for problem in load(Path(name), text=text).problems] == [code]


def test_a_definition_in_a_group_ends_with_it():
    text = r"\textbf{\def\a{1}} {\def\a{2}} \begin{proof}\item\def\a{3}\end{proof}"
    told = [p.text for p in passages(text, "a.tex") if p.kind == "macros"]
    grouped = [[r"\begingroup", rf"\def\a{{{value}}}", r"\endgroup"] for value in "23"]
    assert told == [r"\def\a{1}", *grouped[0], *grouped[1]]


def test_rows_after_words_continue_the_display():
    found = passages(r"\[ a \intertext{so} = b \] \[ c \]", "a.tex")
    assert [p.continues for p in found if p.kind == "display"] == [False, True, False]


def blocks(text, name):
    """The blocks around each formula."""
    found = (p for p in passages(text, name) if p.kind == "inline")
    return ["/".join(f"{block.kind}{block.number}" for block in p.within) for p in found]


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("a.tex", r"\begin{lemma}\label{one}$a$\end{lemma}", "one"),
        ("a.tex", r"\newtheorem{h}[x]{Lemma}\begin{h}[Name] \label{one}$a$\end{h}", "one"),
        ("a.tex", r"\def\bt{\begin{thm}}\def\et{\end{thm}} \bt $a$ \et", ""),
        ("a.Rmd", "```{theorem, one, name='Name'}\n$a$\n```", "one"),
        ("a.Rmd", "::: {.lemma #one}\n$a$\n:::", "one"),
        ("a.qmd", "::: {#thm-one}\n\n## Name\n\n::: {.aside}\n:::\n$a$\n:::", "thm-one"),
        ("a.md", "```{prf:theorem} Name\n:label: one\n$a$\n```", "one"),
        ("a.md", ":::{admonition} Lemma 2\n:name: one\n$a$\n:::", "one"),
        ("a.md", '!!! note "Theorem"\n    $a$', ""),
        ("a.md", '<div class="theorem"><div></div>\n$a$\n</div>', ""),
    ],
)
def test_a_theorem_is_a_block_in_every_format(name, text, label):
    found = passages(f"{text}\n\n$b$", name)
    assert blocks(f"{text}\n\n$b$", name) == ["theorem1", ""]
    assert {block.label for p in found for block in p.within} == {label}
    assert not any(p.kind == "heading" for p in found)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "1. $a$\n    - $b$\n\n   $c$\n2. $d$\n\n$e$"),
        (
            "a.tex",
            r"\begin{enumerate}\item $a$ \begin{itemize}\item $b$\end{itemize} $c$"
            r"\item $d$\end{enumerate} $e$",
        ),
    ],
)
def test_list_items_nest(name, text):
    assert blocks(text, name) == ["item1", "item1/item2", "item1", "item3", ""]


def test_frames_footnotes_and_proofs():
    text = (
        r"\begin{frame}$a$\footnote{$b$}\end{frame}\frame{\begin{proof}[Of \cref{t}]$c$\end{proof}}"
    )
    assert blocks(text, "a.tex") == ["frame1", "frame1/footnote2", "frame3/proof4"]
    assert {block.cites for p in passages(text, "a.tex") for block in p.within} == {"", "t"}


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "### The mean {#sec-mean}"), ("a.tex", r"\section*[M]{The mean\label{s}}")],
)
def test_a_heading_has_a_level_and_a_title(name, text):
    (heading,) = passages(text, name)
    assert (heading.level, heading.title) == (3, "The mean")


@pytest.mark.parametrize(
    "citation",
    [
        *(r"\@ref(eq:x)", "{eq}`eq:x`", ":eqref:`eq:x`", "@eq:x", "[](#eq:x)", r"$\eqref{eq:x}$"),
        *(r"\ref{eq:x}", r"\labelcref{eq:x}", r"\def\Eq#1{(\ref{eq:#1})}\Eq{x}"),
    ],
)
def test_citations_have_one_spelling(citation):
    text = f"By {citation}. So"
    prose = [p for p in passages(text, "a.md") if p.kind == "prose"]
    assert "".join(p.text for p in prose) == r"By \eqref{eq:x}. So"
    assert prose[-1].end == len(text)


@pytest.mark.parametrize("label", [" {#one}", " (one)", "\n:eqlabel:`one`"])
def test_labels_have_one_spelling(label):
    assert formulas(f"$$a$${label}\n", "a.md") == [r"d:a\label{one}"]


def test_a_macro_for_words_is_heard_as_its_words():
    found = passages(r"\def\iid{\emph{i.i.d.}\xspace}They are \iid", "a.tex")
    assert found[-1].text == "They are i.i.d."
