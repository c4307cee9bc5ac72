import json
from pathlib import Path

import pytest

# Stored by the first release. Every later one must read it.
VERSION_1 = """{"version": 1, "findings": [
    {"path": "book/a.md", "code": "wrong-step", "text": "$$old = refuted$$"}]}"""


def test_a_known_finding_may_move_and_be_respaced(write, run, monkeypatch):
    write("known.json", VERSION_1)
    write("book/a.md", "A new paragraph.", "", "  $$ old=refuted $$")
    monkeypatch.chdir("book")
    status, out, _ = run("a.md", "--baseline=../known.json")
    assert status == 0
    assert out.endswith("1 refuted (1 finding in the baseline)\n")


@pytest.mark.parametrize("added", ["$$new = refuted$$", "$$old = refuted$$"])
def test_a_new_finding_fails_even_if_it_is_a_copy(added, write, run):
    write("known.json", VERSION_1)
    write("derivations.toml", "baseline = 'known.json'")
    write("book/a.md", "$$old = refuted$$", added)
    status, out, _ = run("book", "--format=concise")
    assert status == 1
    assert out.splitlines()[:-1] == ["book/a.md:2:7: error[wrong-step]: wrong"]


def test_a_fixed_finding_is_pointed_out(write, run):
    write("known.json", VERSION_1)
    write("book/a.md", "$$old = proved$$")
    write("b.md", "$$b = proved$$")
    assert "can now be dropped" in run("book", "--baseline=known.json")[1]
    assert "can now be dropped" not in run("b.md", "--baseline=known.json")[1]


def test_writing_keeps_the_findings_of_other_files(write, run):
    write("book/a.md", "$$old = refuted$$")
    write("b.md", "$$b = refuted$$")
    assert run("book", "--write-baseline=known.json")[0] == 0
    assert json.loads(Path("known.json").read_text()) == json.loads(VERSION_1)
    run("b.md", "--write-baseline=known.json")
    assert run(".", "--baseline=known.json")[0] == 0


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize("content", ["$$a = b$$", "[]", '{"version": 2, "findings": []}'])
def test_another_kind_of_file_is_refused_and_left_alone(option, content, write, run):
    write("a.md", "$$a = refuted$$")
    write("known.json", content)
    status, _, err = run("a.md", option, "known.json")
    assert status == 2
    assert "known.json" in err
    assert Path("known.json").read_text() == content + "\n"


def test_no_baseline_hides_what_was_not_checked(write, run):
    write("a.md", r"$$\vx = unread$$", "$$a = killed$$")
    out = run("a.md", "--write-baseline=known.json")[1]
    assert json.loads(Path("known.json").read_text())["findings"] == []
    assert "[lost-step]" in out
    assert "[undefined-command]" in out


def test_files_on_two_drives(write, run, monkeypatch):
    def refuse(*paths):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    write("a.md", "$$a = refuted$$")
    write("derivations.toml", "exclude = ['old']")
    monkeypatch.setattr("os.path.relpath", refuse)
    monkeypatch.setattr("os.path.commonpath", refuse)
    assert run("a.md", "--write-baseline=known.json")[0] == 0
    assert run("a.md", "--baseline=known.json")[0] == 0
