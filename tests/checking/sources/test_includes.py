from pathlib import Path

import pytest

from derivations.checking.sources import load


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "book").mkdir()
    monkeypatch.chdir(tmp_path / "book")

    def read(files, main="main.tex", **options):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        loaded = load(Path(main), **options)
        passages = [p for p in loaded.document.passages if p.kind != "prose"]
        return [(p.source.path, p.text) for p in passages], [p.message for p in loaded.problems]

    return read


def test_included_files_are_read_in_place(project):
    files = {
        "main.tex": r"\usepackage{amsmath,own}\begin{document}$a$\include{parts/one}$d$",
        "own.sty": r"\def\R{x} $not this$",
        "parts/one.tex": r"$b$ \input parts/two.tex",
        "parts/two.tex": "$c$",
    }
    passages, problems = project(files)
    assert passages == [
        ("own.sty", r"\def\R{x}"),
        ("main.tex", "a"),
        ("parts/one.tex", "b"),
        ("parts/two.tex", "c"),
        ("main.tex", "d"),
    ]
    assert problems == []


def test_a_chapter_takes_its_macros_from_the_book(project):
    files = {
        "main.tex": r"\input{macros}\begin{document}$a$\input{parts/one}\end{document}",
        "macros.tex": r"\def\R{x}",
        "parts/one.tex": "% !TEX root = ../main.tex\n$b$",
    }
    expected = [("macros.tex", r"\def\R{x}"), ("parts/one.tex", "b")]
    assert project(files, "parts/one.tex", root=Path()) == (expected, [])


@pytest.mark.parametrize(
    "include",
    [
        "{{< include parts/_one.md >}}",
        "{{< include /parts/_one.md >}}",
        "```{include} parts/_one.md\n:heading-offset: 1\n```",
        "```{r one, child = 'parts/_one.md'}\n```",
    ],
)
def test_markdown_includes_are_read_in_place(include, project):
    files = {"a.md": f"$a$\n\n{include}\n\n$c$", "parts/_one.md": "`$code$` $b$"}
    assert project(files, "a.md") == ([("a.md", "a"), ("parts/_one.md", "b"), ("a.md", "c")], [])


def test_a_chapter_names_its_child_from_the_folder_of_the_book(project):
    files = {"parts/a.Rmd": "```{r, child = 'parts/one.Rmd'}\n```", "parts/one.Rmd": "$b$"}
    assert project(files, "parts/a.Rmd", root=Path()) == ([("parts/one.Rmd", "b")], [])


def test_shared_macros_may_stand_in_markdown(project):
    files = {"m.qmd": r"$$\def\R{x}$$ $a$", "a.md": "$b$"}
    passages, _ = project(files, "a.md", macros=[Path("m.qmd")])
    assert passages == [("m.qmd", r"\def\R{x}"), ("a.md", "b")]


def test_shared_macros_reach_markdown(project):
    passages, _ = project(
        {"m.tex": r"\def\R{x} $a$", "a.md": "$b$"}, "a.md", macros=[Path("m.tex")]
    )
    assert passages == [("m.tex", r"\def\R{x}"), ("a.md", "b")]


@pytest.mark.parametrize("name", ["../private", "{outside}", "link", "parts/../../private.tex"])
def test_includes_stay_inside_the_project(name, project, tmp_path):
    (tmp_path / "private.tex").write_text("$hidden$")
    Path("link.tex").symlink_to(tmp_path / "private.tex")
    name = name.format(outside=tmp_path / "private.tex")
    passages, (problem,) = project({"main.tex": rf"\input{{{name}}} $a$"})
    assert passages == [("main.tex", "a")]
    assert "project's folder" in problem


@pytest.mark.parametrize(
    ("other", "cause"),
    [(r"\input{main}", "includes itself"), (r"\input{gone}", "no such file")],
)
def test_a_bad_include_is_named_and_the_rest_is_read(other, cause, project):
    passages, (problem,) = project({"main.tex": r"\input{other} $a$", "other.tex": other})
    assert passages == [("main.tex", "a")]
    assert cause in problem


def test_includes_that_multiply_meet_a_limit(project):
    files = {f"{level}.tex": rf"\input{{{level + 1}}}" * 10 for level in range(12)}
    _, problems = project({**files, "12.tex": "x"}, "0.tex")
    assert "the limit is 2000 includes" in problems[0]


def test_missing_files_count_towards_the_limit(project, monkeypatch):
    monkeypatch.setattr("derivations.checking.sources.project.MAX_INCLUDES", 2)
    _, problems = project({"main.tex": r"\input{a}\input{b}\input{c}"})
    assert ["the limit" in problem for problem in problems] == [False, False, True]


def test_an_included_file_that_is_not_utf8_cannot_be_read(tmp_path):
    (tmp_path / "part.tex").write_bytes("$é$".encode("latin-1"))
    loaded = load(tmp_path / "main.tex", text=r"\input{part} $a$")
    assert ["not UTF-8" in message for message in loaded.unreadable] == [True]
    assert loaded.document.passages[-1].text == "a"


def test_a_macro_may_name_or_include_a_file(project):
    main = r"\def\dir{parts/}\def\chap#1{\include{\dir #1}} \chap{one} \input{\dir two}"
    passages, _ = project({"main.tex": main, "parts/one.tex": "$a$", "parts/two.tex": "$b$"})
    assert passages[2:] == [("parts/one.tex", "a"), ("parts/two.tex", "b")]
