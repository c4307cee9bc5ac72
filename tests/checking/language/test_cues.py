"""The data files of the languages."""

import re
import tomllib
from pathlib import Path

import pytest

from derivations.checking.language import cues

FILES = sorted(Path(cues.__file__).parent.glob("*.toml"))


def kinds(path):
    language = tomllib.loads(path.read_text(encoding="utf-8"))
    return {(table, kind) for table in ("cues", "traits") for kind in language.get(table, {})}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_language_has_only_the_kinds_that_english_explains(path):
    assert kinds(path) <= kinds(path.with_stem("en"))


def test_no_cue_matches_nothing():
    assert [kind for kind, pattern in cues.phrases().items() if re.fullmatch(pattern, "")] == []


@pytest.mark.parametrize(
    ("text", "words"),
    [("Let □ be", "Let"), ("a Dirichlet outlet", None), ("令 □", "令"), ("wir haben □", None)],
)
def test_a_spaced_language_matches_whole_words(text, words):
    found = cues.find("naming", text)
    assert (found.words if found else None) == words
