import io
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derivations.checking.document import Source
from derivations.checking.findings import Edit
from derivations.checking.report.stored import StoredText, spliced
from derivations.checking.runner.fixing import plan_fixes
from derivations.checking.runner.run import check
from derivations.errors import InputError

TEXT = "\ufeffé 𝑥\r\n\r\n$$safe = refuted$$ \r$$unsafe = refuted$$\n\n$$safe =\trefuted$$".encode()
NOTEBOOK = rb"""{"metadata": {"cells": ["refuted"]}, "cells": [
  {"outputs": [{"text": "$$safe = refuted$$", "n": 1.50}], "cell_type": "code", "source": []},
  {"source": ["\u00e9 \ud835\udc65 \"\/\r\n", "$$safe = refu", "ted$$"],
   "cell_type": "markdown"}]}"""


def test_only_the_edits_change(run):
    Path("a.md").write_bytes(TEXT)
    status, out, err = run("a.md", "--fix")
    safely = TEXT.replace(b"$safe = refuted", b"$safe = proved").replace(b"\trefuted", b"\tproved")
    assert Path("a.md").read_bytes() == safely
    assert (status, err) == (1, "Fixed 2 findings in a.md.\n")
    assert "`--fix --unsafe-fixes` can correct 1 finding\n3 steps: 2 proved" in out
    assert run("a.md", "--fix", "--unsafe-fixes")[0] == 0
    assert Path("a.md").read_bytes() == TEXT.replace(b"refuted", b"proved")


def test_a_notebook_keeps_its_outputs_and_its_spelling(run):
    Path("a.ipynb").write_bytes(NOTEBOOK)
    assert run("a.ipynb", "--fix")[0] == 0
    assert Path("a.ipynb").read_bytes() == NOTEBOOK.replace(b'refu", "ted', b'proved", "')


def test_an_edit_lands_once_in_the_file_that_is_included(write, run):
    write("one.tex", r"\input{part}")
    write("two.tex", r"\input{link}\input{part}")
    write("part.tex", "$$safe = refuted$$")
    Path("link.tex").symlink_to("part.tex")
    assert run("one.tex", "two.tex", "--fix")[0] == 0
    assert Path("part.tex").read_text() == "$$safe = proved$$\n"


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
def test_the_diff_is_a_patch_that_does_what_the_fix_does(run):
    Path("a b.md").write_bytes(TEXT)
    status, out, err = run(".", "--diff", "--unsafe-fixes")
    assert (status, Path("a b.md").read_bytes()) == (1, TEXT)
    assert "3 refuted" in err
    subprocess.run(["patch", "-p0", "--binary"], input=out.encode(), check=True, timeout=60)
    assert Path("a b.md").read_bytes() == TEXT.replace(b"refuted", b"proved")


def test_standard_input_is_fixed_onto_standard_output(write, run, monkeypatch):
    write("a.md", "not this")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT)))
    status, out, _ = run("-", "--stdin-filename=a.md", "--fix", "--unsafe-fixes")
    assert (status, out.encode()) == (0, TEXT.replace(b"refuted", b"proved"))
    assert Path("a.md").read_text() == "not this\n"


def test_a_file_that_changed_since_it_was_read_is_left_alone(write):
    write("a.md", "$$safe = refuted$$")
    report = check("a.md")
    (revision,) = plan_fixes(report, unsafe=False, piped={}).revisions
    write("a.md", "$$safe = refuted$$ and more")
    plan = plan_fixes(report, unsafe=False, piped={})
    assert plan.revisions == ()
    assert plan.refusals == ("cannot fix a.md: the file has changed since it was read",)
    with pytest.raises(InputError, match="has changed since it was read"):
        revision.write()
    assert Path("a.md").read_text() == "$$safe = refuted$$ and more\n"


def test_a_read_only_file_is_named_and_the_others_are_fixed(write, run):
    write("a.md", "$$safe = refuted$$")
    write("b.md", "$$safe = refuted$$")
    Path("a.md").chmod(0o444)
    status, out, err = run(".", "--fix")
    assert status == 2
    assert "cannot write a.md: the file is read-only" in err
    assert "1 proved" in out


def test_a_finding_in_the_baseline_is_not_fixed(write, run):
    write("a.md", "$$safe = refuted$$")
    run("a.md", "--write-baseline=known.json")
    assert run("a.md", "--baseline=known.json", "--diff")[:2] == (0, "")


def test_a_fix_comes_whole_through_the_cache_to_the_json(write, run, checked):
    write("a.md", "$$safe = refuted$$")
    first, again = (run("a.md", "--format=json")[1] for _ in range(2))
    assert (first, checked()) == (again, ["a.md"])
    span = {"line": 1, "column": 10, "end_line": 1, "end_column": 17}
    edit = {"path": "a.md", **span, "text": "proved", "replaces": "refuted"}
    assert json.loads(again)["diagnostics"][0]["fix"] == {"safe": True, "edits": [edit]}


TEXTS = st.text('a"\\\né𝑥\u2028 ', min_size=1, max_size=12)


@given(TEXTS, TEXTS, st.booleans(), st.data())
def test_any_edit_of_the_stored_file_is_that_edit_of_its_text(text, new, escaped, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    edit, edited = Edit.of(Source("", text), start, end, new), text[:start] + new + text[end:]
    windows = "\ufeff" + f"{text}\n".replace("\n", "\r\n")
    after = spliced(windows, StoredText(windows).splices(edit))
    assert after == "\ufeff" + f"{edited}\n".replace("\n", "\r\n")
    notebook = json.dumps({"cells": [{"source": text.splitlines(True)}]}, ensure_ascii=escaped)
    after = spliced(notebook, StoredText(notebook, 1).splices(edit))
    assert "".join(json.loads(after)["cells"][0]["source"]) == edited
    with pytest.raises(LookupError):
        StoredText(windows).splices(replace(edit, replaces="other"))
