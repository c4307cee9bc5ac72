import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derivations.checking.sources import load
from derivations.errors import InputError


def loaded(text, name="a.md"):
    return load(Path(name), text=text)


def cut(text, name="a.md"):
    """Everything but prose, as `kind text`."""
    passages = loaded(text, name).document.passages
    return [f"{p.kind} {' '.join(p.text.split())}" for p in passages if p.kind != "prose"]


def prose(text, name="a.md"):
    passages = loaded(text, name).document.passages
    return " ".join("|".join(p.text for p in passages if p.kind == "prose").split())


def problems(text, name="a.md"):
    return [(p.code, p.place.line, p.place.column) for p in loaded(text, name).problems]


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("密度$$a=b$$$$c=d$$と$x$$y$", ["display a=b", "display c=d", "inline x", "inline y"]),
        (r"\[ a \\[2pt] = b \] and \( c \)", [r"display a \\[2pt] = b", "inline c"]),
        (r"\begin{align*} a &= b \end{align*}", [r"display \begin{align*} a &= b \end{align*}"]),
        (r"$$\begin{align}a\end{align}$$", [r"display \begin{align}a\end{align}"]),
        ("$$\na = b % not = c\n$$", ["display a = b"]),
        ("$$\na = 5\\% b\n$$", [r"display a = 5\% b"]),
        ("$$\n\na\n\n= b\n\n$$\n\nmore", ["display a = b"]),
        (r"\$1 and \$2, $\$ x$", [r"inline \$ x"]),
        (r"$a \text{ if $b$}$", [r"inline a \text{ if $b$}"]),
        ("$a +\nb$", ["inline a + b"]),
        ("$$a = b % derivations: ignore typo\n$$", ["directive ignore typo", "display a = b"]),
        (r"\newcommand{\f}[2][0]{ {#1} $#2$ } x", [r"macros \newcommand{\f}[2][0]{ {#1} $#2$ }"]),
        (r"\newcommand\R{\mathbb R}{x}", [r"macros \newcommand\R{\mathbb R}"]),
        (r"\def\a#1{\{#1} \let\b=\c", [r"macros \def\a#1{\{#1}", r"macros \let\b=\c"]),
        (r"\DeclareMathOperator*{\m}{m}", [r"macros \DeclareMathOperator*{\m}{m}"]),
        (r"\DeclarePairedDelimiter\abs||.", [r"macros \DeclarePairedDelimiter\abs||"]),
        (r"\default{a} \letter", []),
    ],
)
def test_math_and_macros_in_either_format(text, expected, name):
    assert cut(text, name) == expected
    assert problems(text, name) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ntitle: $$a=b$$\n---\n$x$", ["inline x"]),
        ("---\nheader-includes:\n- \\def\\a{b}\n---\n", [r"macros \def\a{b}"]),
        ("```python\n$$a=b$$\n```\n~~~\n$x$\n~~~\n", []),
        ("```{r}\nd$x = d$y\n```\n`r d$x` and ``a ` $b$``", []),
        ("text\n\n    code = $$a=b$$\n", []),
        ("<pre>$$a=b$$</pre> <!-- $$c=d$$ -->", []),
        ("<!-- derivations: assume $x > 0$ -->", ["directive assume $x > 0$"]),
        ("% derivations: ignore why\n% $$a=b$$\n", ["directive ignore why"]),
        ("```math\na = b\n```", ["display a = b"]),
        ("```math\n$$a = b$$\n```", ["display a = b"]),
        ("- item\n\n  ```math\n  a = b\n  ```\n", ["display a = b"]),
        ("1. item\n\n    $$\n    a = b\n    $$\n", ["display a = b"]),
        ("!!! note\n\n    So $x$:\n\n    $$a = b$$\n", ["inline x", "display a = b"]),
        ("> $$\n> a\n> > b\n> $$", ["display a > b"]),
        ("> > ```math\n> > a = b\n> > ```", ["display a = b"]),
        ("$$\na\n> b\n- c\n$$\n\n$$\nd\n=\ne\n$$", ["display a > b - c", "display d = e"]),
        ("\\begin{align}\na\n=\nb\n\\end{align}", [r"display \begin{align} a = b \end{align}"]),
        ("## On $x$\n\nTitle\n=====\n", ["heading ## On $x$", "heading Title"]),
        ("It costs $5 or $6, and $x$ is $ y $.", ["inline x", "inline y"]),
        ("Pay $5.\n$$a = b$$", ["display a = b"]),
        ("Pay in US$ at $$a = b$$", ["display a = b"]),
        ("$0 < p < 1 $ and $2$", ["inline 0 < p < 1", "inline 2"]),
        ("$`a`$ and {math}`b`", ["inline a", "inline b"]),
        (r"\\[ a = b \\] and \\(c\\)", ["display a = b", "inline c"]),
        ("```{math}\n:label: one\n\na = b\n```", [r"display a = b \label{one}"]),
        (":::{math}\n:label: one\na = b\n:::", [r"display a = b \label{one}"]),
        (
            "````{prf:proof}\n$x$\n```{math}\na\n```\n```c\n$y$\n```\n````",
            ["inline x", "display a"],
        ),
        ("::: {.callout-note}\n$$a = b$$ {#eq-one}\n:::", [r"display a = b\label{eq-one}"]),
        ("\r\r```math\na\n```", ["display a"]),
        ("```{math}\na = b\n\nc = d\n```", ["display a = b", "display c = d"]),
        ("```math\na = b\n\n+ c\n```", ["display a = b + c"]),
        ("```{math}\n\\begin{a}\n\n\\end{a}\n```", [r"display \begin{a} \end{a}"]),
        ("```{math} a = b\n:label: one\n```", [r"display a = b \label{one}"]),
        ("---\nmath:\n  '\\s': '#1^2'\n---\n", [r"macros \DeclareDocumentCommand{\s}{m}{#1^2}"]),
        (
            "---\nmath:\n  \\t:\n    macro: 'y'''\n---\n",
            [r"macros \DeclareDocumentCommand{\t}{}{y'}"],
        ),
        ("```{include} code.md\n:literal:\n```", []),
        (r"a \\[2pt] b \\]", []),
        ("50% of $x$", ["inline x"]),
    ],
)
def test_markdown(text, expected):
    assert cut(text) == expected
    assert problems(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("% $$a=b$$\n%% derivations: define $a = 1$", ["directive define $a = 1$"]),
        ("\\begin{align}a % \\end{align}\nb\\end{align}", [r"display \begin{align}a b\end{align}"]),
        (
            r"\title{$x$ \[}\def\a{b}\begin{document}$y$\end{document}$z$",
            [r"macros \def\a{b}", "inline y"],
        ),
        (r"\begin{verbatim}$$a=b$$\end{verbatim} \verb|$| \url{a%20$} $x$", ["inline x"]),
        (r"\iffalse $a$ \ifx $b$ \else \fi $c \iff d$ \else $e$ \fi", ["inline e"]),
        (r"\section*[a]{On {$x$}} \sectionmark", [r"heading \section*[a]{On {$x$}}"]),
        (r"a \\[2pt] b", []),
        (r"\begin{empheq}[left={[}]{align} a = b \end{empheq}", ["display a = b"]),
        (r"\def\eq#1{\[#1\]} \eq{a = {b}}", [r"macros \def\eq#1{\[#1\]}", r"display \eq{a = {b}}"]),
    ],
)
def test_latex(text, expected):
    assert cut(text, "a.tex") == expected
    assert problems(text, "a.tex") == []


def test_an_authors_shorthand_opens_a_display():
    text = r"\newcommand{\be}{\begin{equation}} \def\ee{\end{equation}} \be \beta = \eel \ee"
    assert cut(text, "a.tex")[2:] == [r"display \beta = \eel"]


def test_prose_is_cut_at_math_and_loses_code_and_comments():
    assert (
        prose("Let $x$ be `code` real <!-- not -->.\n```\nno\n```\nEnd") == "Let | be real . |End"
    )
    assert prose("\\begin{theorem} So % not\n$x$", "a.tex") == r"\begin{theorem} So"


@pytest.mark.parametrize(
    ("broken", "name"),
    [
        ("$$ a = b\n\n", "a.md"),
        ("$$ a = b\n\nSo\n\n", "a.md"),
        ("$$\na = b\nand then we have\n", "a.md"),
        ("$$ a = b $\n\n", "a.md"),
        ("\\[\na = b\n\n", "a.md"),
        ("\\[ a = b\n", "a.tex"),
        ("$a = b\n\n", "a.tex"),
        ("\\begin{align} a = b\n", "a.tex"),
    ],
)
def test_unbalanced_math_is_named_and_stops_nothing(broken, name):
    rest = "$$ c = d $$\n\n\\[ e = f \\]\n\n\\begin{align} g \\end{align}\n\n$$\nh\n$$\n"
    assert problems(f"Text.\n\n{broken}{rest}", name) == [("unbalanced-math", 3, 1)]
    assert cut(broken + rest, name) == cut(rest, name)


@pytest.mark.parametrize(
    ("formula", "column"),
    [
        (r"\frac{a = b", 8),
        (r"a} = b", 4),
        (r"\left( a = b )", 3),
        (r"(a \right) = b", 6),
        (r"\begin{aligned} a &= b", 3),
        ("\\left\\{ a \\right. \\leftarrow b % {\n", None),
    ],
)
def test_an_unpaired_mark_in_a_display_is_named(formula, column):
    assert problems(f"$${formula}$$") == ([("unbalanced-math", 1, column)] if column else [])


def test_columns_count_code_points():
    display = loaded("一\n𝒩は$$a = b$$").document.passages[-1]
    place = display.place(display.text.index("="))
    assert (place.line, place.column) == (2, 7)


def test_a_notebook_gives_cell_and_line():
    cells = [
        {"cell_type": "code", "source": ["'$$x = y$$'"]},
        {"cell_type": "markdown", "source": ["So\r\n", "$$a = b$$"]},
        {"cell_type": "markdown", "source": "$$c = d$$"},
    ]
    passages = loaded(json.dumps({"cells": cells}), "a.ipynb").document.passages
    places = [p.place(2) for p in passages if p.kind == "display"]
    assert [(p.cell, p.line, p.column) for p in places] == [(2, 2, 5), (3, 1, 5)]


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"cells": [1]}',
        '{"cells": [{"cell_type": "text", "source": ""}]}',
        "[" * 100_000,
    ],
    ids=len,
)
def test_a_damaged_notebook_is_refused(text):
    with pytest.raises(InputError, match=r"a\.ipynb.* notebook"):
        loaded(text, "a.ipynb")


MARKS = [
    *"${}%`>-=#a",
    *("$$", r"\[", r"\]", r"\(", r"\)", "<!--", "-->", "---"),
    *("```", "```math", "```{note}", ":::{math}", ":::"),
    *(r"\begin{align}", r"\end{align}", r"\def\a", r"\begin{document}", r"\iffalse", r"\section"),
    *("derivations: x", " ", "    ", "\n", "\n", "\n\n", "\\"),
]


@settings(max_examples=20 * settings().max_examples)
@given(st.lists(st.sampled_from(MARKS), max_size=30), st.sampled_from(["a.md", "a.tex"]))
def test_every_character_of_a_passage_stands_where_it_says(marks, name):
    text = "".join(marks) + "."
    end = 0
    for passage in loaded(text, name).document.passages:
        if passage.added:
            continue
        original = text[passage.start : passage.end]
        assert all(
            ours in (theirs, " ") for ours, theirs in zip(passage.text, original, strict=True)
        )
        if passage.kind != "directive":
            assert passage.start >= end
            end = passage.start + len(passage.text)
