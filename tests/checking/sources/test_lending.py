"""A command that a page leaves undefined takes the project's definition, if there is just one."""

from pathlib import Path

import pytest

from derivations.checking.latex.lexer import joined, tokenize
from derivations.checking.latex.macros import Macros
from derivations.checking.sources import Project, book_folder, load


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


def formulas(page, **options):
    macros, found = Macros(), []
    for passage in load(Path(page), root=Path(), **options).document.passages:
        if passage.kind == "macros":
            macros.read(passage.text)
        elif passage.kind in ("display", "inline"):
            found.append(joined(macros.expand(tokenize(passage.text))).replace(" ", ""))
    return found


SCRIPT = r'window.MathJax = {tex: {macros: {sq: ["\\pw{#1}2", 1], pw: ["#1^#2", 2]}}};'
PLACES = {
    "js/mathjax.js": SCRIPT,
    "_layouts/page.html": f"{{% if page.math %}}<script>{SCRIPT}</script>{{% endif %}}",
    "_includes/old.html": "<script>MathJax.Hub.Config({TeX: {Macros: {sq: ['#1^2', 1]}}})</script>",
    "_includes/hidden.html": r"<div hidden>\(\newcommand{\sq}[1]{#1^2}\)</div>",
    "shared.js": r"const macros = {sq: [String.raw`#1^2`, 1]}; MathJax = {tex: {macros}};",
    "assigned.js": "MathJax.config['tex'].macros = {sq: ['#1^2', 1]}",
    "docusaurus.config.ts": r"const c: Config = {p: [[katex, {macros: {'\\sq': '#1^2'}}]]};",
    ".vscode/settings.json": r'{"markdown.math.macros": {"\\sq": "#1^2"}} // editor',
    "_config.yml": "sphinx: {config: {mathjax3_config: {tex: {macros: {sq: ['#1^2', 1]}}}}}",
    "myst.yml": "project:\n  math:\n    '\\sq':\n      macro: '#1^2'\n",
    "mkdocs.yml": "f: !!python/name:os.system\nextra: {macros: {'\\sq': '#1^2'}}",
    "_quarto.yml": "include-in-header:\n  text: |\n    \\newcommand{\\sq}[1]{#1^2}\n",
    "conf.py": "exit()\nm = dict(sq=['#1^2', 1])\nmathjax3_config = {'tex': {'macros': m}}",
    "docs/conf.py": r"latex_elements['preamble'] = r'\def\sq#1{#1^2}'",
    "hugo.toml": "[params.katex.macros]\n'\\sq' = '#1^2'",
    "index.Rmd": "$$a = b$$\n\n\\newcommand{\\sq}[1]{#1^2}",
    "_macros.qmd": "::: {.hidden}\n$$\\def\\sq#1{#1^2}$$\n:::",
    "style/notation.sty": r"\newcommand{\sq}[1]{#1^2}",
    "other.ipynb": r'{"cells": [{"cell_type": "markdown", "source": "$\\def\\sq#1{#1^2}$"}]}',
}


@pytest.mark.parametrize("place", PLACES)
def test_macros_are_found_where_books_keep_them(place, write):
    write({place: PLACES[place], "part/page.md": r"$$\sq{x}$$"})
    assert formulas("part/page.md") == ["x^2"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.js", f"// {SCRIPT}"),
        ("a.js", "Define({macros: {sq: 'HandleSquare'}})"),
        ("a.html", f"<!-- <script>{SCRIPT}</script> -->"),
        ("a.html", f'<meta name="generator" content="pandoc"><script>{SCRIPT}</script>'),
        ("_site/a.js", SCRIPT),
        ("a.tex", r"% \def\sq#1{#1^2}" "\n" r"\iffalse \def\sq#1{#1^2} \fi"),
        ("a.md", "```\n\\def\\sq#1{#1^2}\n```"),
        ("a.yml", "macros: [never closed"),
        ("conf.py", "macros = ("),
    ],
)
def test_what_defines_nothing_lends_nothing(name, text, write):
    write({name: text, "page.md": r"$$\sq{x}$$"})
    assert formulas("page.md") == [r"\sq{x}"]


def page(definition):
    return rf"${definition}$ $$a = b$$"


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"a.md": page(r"\def\k{1}"), "b/c.md": page(r"\def\k{2}")}, r"\k"),
        ({"a.tex": r"\def\k{1}", "c.tex": r"\def\k{2}"}, r"\k"),
        ({"a.md": page(r"\def\k{1}"), "c.md": page(r"\newcommand\k{ 1 }")}, "1"),
        ({"a.md": page(r"\def\k{1}"), "notation.tex": r"\def\k{2}"}, "2"),
        ({"a/notation.tex": r"\def\k{1}", "b/notation.tex": r"\def\k{2}"}, "2"),
        ({"print.tex": r"\def\k{1}", "myst.yml": r"math: {'\k': '2'}"}, "2"),
        (
            {"myst.yml": r"math: {'\k': '1'}", "b/_config.yml": "", "b/c.md": page(r"\def\k{2}")},
            "2",
        ),
    ],
)
def test_of_several_definitions_only_a_clear_first_is_taken(others, expected, write):
    write({**others, "b/page.md": r"$$\k$$"})
    assert formulas("b/page.md") == [expected]


def test_the_pages_own_definition_wins_from_where_it_stands(write):
    write({"notation.tex": r"\def\k{1}", "page.md": r"$\k$ $\providecommand\k{2}\k$"})
    assert formulas("page.md") == ["1", "2"]


def test_a_standard_command_changes_only_by_a_file_that_is_meant_for_the_page(write):
    write({"page.md": r"$\phi$", "own.tex": "\\documentclass{book}\\begin{document}$\\phi$"})
    write({"other.md": page(r"\def\phi{\psi}")})
    assert formulas("page.md") == [r"\phi"]
    write({"notation.tex": r"\def\phi{\varphi}"})
    assert (formulas("page.md"), formulas("own.tex")) == ([r"\varphi"], [r"\phi"])


def test_another_page_cannot_hide_this_pages_text(write):
    write({"exam.tex": r"\newcommand\answer[1]{} \[a\]", "key.tex": r"\answer{$b$}"})
    assert formulas("key.tex") == ["b"]


def test_a_borrowed_shorthand_opens_a_display(write):
    write({"notation.tex": r"\def\be{\begin{align}} \def\ee{\end{align}}", "a.tex": r"\be x \ee"})
    assert formulas("a.tex") == ["x"]


@pytest.mark.parametrize(
    ("for_print", "read"), [(r"\mathbb{E}", r"\mathbf{E}"), (r"\mathbb{V}", r"\k")]
)
def test_headers_that_differ_only_in_typeface_agree(for_print, read, write):
    write({"a.tex": r"\def\k{\mathbf{E}}", "b.tex": rf"\def\k{{{for_print}}}", "p.Rmd": r"$\k$"})
    write({"_output.yml": "web: {in_header: a.tex}\nprint: {in_header: b.tex}"})
    assert formulas("p.Rmd") == [read]


def test_a_pages_header_wins_over_the_project(write):
    write({"a.tex": r"\def\k{1}", "b.html": "<script>katex({macros: {'\\\\k': '2'}})</script>"})
    write({"page.qmd": "---\nformat:\n  pdf:\n    include-in-header: a.tex\n---\n$\\k$"})
    assert formulas("page.qmd") == ["1"]


def test_unsaved_text_is_read_with_the_projects_macros(write):
    write({"notation.tex": r"\def\k{1}", "main.tex": "", "part.tex": "$old$"})
    unsaved = {Path("part.tex").resolve(): r"$\k$"}
    assert formulas("main.tex", text=r"\input{part}", unsaved=unsaved) == ["1"]


@pytest.mark.parametrize(
    ("change", "is_honoured"),
    [
        ({"notation.tex": r"\def\k{2}"}, False),
        ({"notation.tex": ""}, False),
        ({"new.tex": r"\def\m{2}"}, False),
        ({"notation.tex": r"\def\k{1} \def\unused{2}"}, True),
    ],
)
def test_a_loan_lapses_when_its_definitions_change(change, is_honoured, write):
    write({"notation.tex": r"\def\k{1}", "page.md": r"$\k + \m$"})
    loan = load(Path("page.md"), root=Path()).loan
    write(change)
    assert Project(Path()).honours(loan) == is_honoured


def test_the_search_stays_in_the_project(write, tmp_path):
    write({"private.tex": r"\def\k{1}", "loose/page.md": "", "loose/deep/notation.tex": ""})
    Path("loose/link.tex").symlink_to(tmp_path / "private.tex")
    assert [path.name for path in Project(Path("loose")).files] == ["page.md"]
    assert len(Project(Path("loose"), whole=True).files) == 2


def test_a_books_settings_mark_its_folder(write):
    write({"book/_quarto.yml": "", "book/part/page.qmd": ""})
    assert book_folder(Path("book/part")) == Path("book").resolve()
