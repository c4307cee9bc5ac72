"""Every example in the README and the manual is run, and what it prints is held against the page.

A page runs top to bottom in a scratch copy of docs/examples:

- `python` blocks share one namespace. One with `>>>` is a doctest; for any other, a `text` block
  directly after it is what it must print.
- In `console` blocks, each `$ ` command runs in a shell and must print the lines below it.
- In the expected output, `...` stands for anything: whole lines, or a part of one.
- `sh` and `yaml` blocks are for what a test cannot run, such as an install or `--watch`. Their
  `derivations` commands must still parse, and their scripts must exist.
- `toml` blocks must be valid settings, and a `text` block of `~` statements a valid model.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
from markdown_it import MarkdownIt

from derivations.checking.runner.settings import find_settings
from derivations.cli import app
from derivations.models.bayes import parse_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LANGUAGES = {"console", "python", "sh", "yaml", "toml", "text", "math", "json", "latex", "markdown"}
LANGUAGES |= {"lua", "elisp", "toml languages.toml"}  # an editor's own settings
COMMAND = re.compile(r"(?:^|run: |&& |/bin/)derivations ([a-z]+)([^|&>\n]*)", re.MULTILINE)
# A slow machine reports its progress.
PROGRESS = re.compile(r"^[a-z][\w ]*: \d+%\n", re.MULTILINE)
MODEL = re.compile(r"(?:(?:#.*)?\n)*(?:\S+ +~ \w+\(\w+=.*\n(?:(?:#.*)?\n)*)+")

# Runs in its own process, so that a page neither sees nor spoils the state of other tests.
INTERPRETER = """
import contextlib, doctest, io, json, sys, traceback, types
page = sys.modules["__main__"] = types.ModuleType("__main__")
for request in sys.stdin:
    code, printed, ran = json.loads(request), io.StringIO(), True
    with contextlib.redirect_stdout(printed):
        try:
            if code.startswith(">>>"):
                test = doctest.DocTestParser().get_doctest(code, {}, "example", None, 0)
                test.globs = vars(page)
                runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
                ran = not runner.run(test, clear_globs=False).failed
            else:
                exec(compile(code, "example", "exec"), vars(page))
        except BaseException:
            print(traceback.format_exc())
            ran = False
    print(json.dumps([ran, printed.getvalue()]), flush=True)
"""


def matches(expected, actual):
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + "\n"
        for line in expected.strip("\n").splitlines()
    )
    lines = actual.strip("\n").splitlines()
    return re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in lines)) is not None


def examples(page):
    """(line, language, code, what it must print or None)"""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if token.type == "fence" and token.info == "python":
            shown = after.content if after and after.info == "text" else None
            yield token.map[0] + 1, "python", token.content, shown
        elif token.type == "fence" and token.info == "console":
            for session in re.split(r"^\$ ", token.content, flags=re.MULTILINE)[1:]:
                command, shown = re.split(r"(?<!\\)\n", session, maxsplit=1)
                yield token.map[0] + 1, "console", command, shown


def run_page(page, folder):
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NO_COLOR": "1",
        "COLUMNS": "100",
        "MPLBACKEND": "agg",
        "PYTEST_ADDOPTS": "-p no:cacheprovider",
    }
    process = {"cwd": folder, "env": environment, "encoding": "utf-8", "stdout": subprocess.PIPE}
    status = 0
    interpreter = [sys.executable, "-c", INTERPRETER]
    with subprocess.Popen(interpreter, stdin=subprocess.PIPE, **process) as python:
        for line, language, code, shown in examples(page):
            where = f"{page.name}:{line}"
            if language == "python":
                print(json.dumps(code), file=python.stdin, flush=True)
                ran, printed = json.loads(python.stdout.readline())
                assert ran, f"{where} failed:\n{printed}"
            else:
                command = ["bash", "-c", f"(exit {status}); {code}"]
                done = subprocess.run(
                    command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, **process
                )
                status, printed = done.returncode, PROGRESS.sub("", done.stdout)
                is_shown_failing = "error" in shown.lower()
                assert status < 2 or is_shown_failing, f"{where}: `{code}` failed:\n{printed}"
                assert "Traceback" not in printed, f"{where}: `{code}` crashed:\n{printed}"
            assert shown is None or matches(shown, printed), f"{where}: {code}\nprints\n{printed}"


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_print_what_the_page_shows(page, tmp_path):
    # An example may name a file as it stands in docs/examples, or as seen from the checkout.
    for folder in (tmp_path, tmp_path / "docs" / "examples"):
        shutil.copytree(ROOT / "docs" / "examples", folder, dirs_exist_ok=True)
    run_page(page, tmp_path)


def inspect_unrun(page, folder):
    commands = typer.main.get_command(app).commands
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence":
            continue
        assert block.info in LANGUAGES, f"{page.name}:{block.map[0] + 1}: no test reads this block"
        if block.info == "toml":
            (folder / "derivations.toml").write_text(block.content, encoding="utf-8")
            assert find_settings(folder).root == folder
        elif block.info == "text" and MODEL.fullmatch(block.content):
            parse_model(block.content)
        elif block.info in ("sh", "yaml"):
            script = block.content.replace("\\\n", " ")
            for name, arguments in COMMAND.findall(script):
                commands[name].make_context(name, shlex.split(arguments, comments=True))
            assert all((ROOT / name).exists() for name in re.findall(r"tests/\S+\.py", script))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_other_blocks_are_valid(page, tmp_path):
    inspect_unrun(page, tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    for block in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        for token in block.children or ():
            link = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if link and ":" not in link:
                name, _, anchor = unquote(link).partition("#")
                target = page.parent / (name or page.name)
                assert target.exists(), f"{page.name}: {link}"
                assert not anchor or anchor in anchors(target), f"{page.name}: {link}"


@pytest.mark.parametrize(
    "block",
    [
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ echo one; echo two\none\n```",
        "```console\n$ no-such-command\n...\n```",
        "```python\nprint(1)\n```\n\n```text\n2\n```",
        "```python\n1 / 0\n```",
        "```python\n>>> 1 + 1\n3\n```",
    ],
)
def test_a_wrong_example_is_noticed(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(block + "\n")
    with pytest.raises(AssertionError):
        run_page(page, tmp_path)


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("```sh\nderivations check --wotch notes\n```", "No such option"),
        ("```toml\nmin_decided = 1\n```", "unknown setting"),
        ("```text\nx[n] ~ Normal(mean=0, width=1)\n```", "width"),
        ("```bash\nderivations list\n```", "no test reads"),
    ],
)
def test_a_wrong_block_that_is_not_run_is_noticed(block, complaint, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(block + "\n")
    with pytest.raises(Exception, match=complaint):
        inspect_unrun(page, tmp_path)
