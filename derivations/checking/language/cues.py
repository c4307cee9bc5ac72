"""Finding cues in prose. Each language has one data file here, with its phrases for each kind.

A phrase is a regular expression, matched without regard to case, in which `□` stands for a
formula. In a language that spaces its words, a phrase matches whole words only. `en.toml` says
what each kind means; another language lists only the kinds that it has phrases for.
"""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

# What stands in for a formula in the prose around it.
FORMULA = "□"

# A word in Latin letters also ends where Chinese or Japanese begins, as in "在HMM中".
# The letters are spelt in both cases, which compiles and matches faster than ignoring case.
_BOUNDARY = r"(?-i:(?!(?<=@)@))".replace("@", "[A-Za-zÀ-ÖØ-öø-ɏ]")
# Where a phrase may stand, give or take punctuation.
_ANYWHERE, _FIRST, _LAST, _ALONE = "({})", r"\A[^\w□]*({})", r"({})[^\w□]*\Z", r"\A\W*?({})\W*\Z"


@dataclass(frozen=True)
class Cue:
    """What a piece of prose says, and its span in that prose."""

    kind: str
    words: str
    start: int
    end: int


def _spaced(phrase: str) -> str:
    """A space stands for any white space, except within square brackets."""
    return re.sub(r"(\[[^\]]*\])| ", lambda found: found[1] or r"(?:\s+)", phrase)


@cache
def phrases() -> dict[str, str]:
    """For each kind, one pattern that holds the phrases of all languages."""
    found: dict[str, dict[bool, list[str]]] = {}
    for path in sorted(files(__package__).iterdir(), key=lambda path: path.name):
        if path.name.endswith(".toml"):
            language = tomllib.loads(path.read_text(encoding="utf-8"))
            for table in ("cues", "traits"):
                for kind, listed in language.get(table, {}).items():
                    key = kind if table == "cues" else f"trait {kind}"
                    found.setdefault(key, {True: [], False: []})[language["spaced"]] += listed
    return {kind: _either(own[True], own[False]) for kind, own in found.items()}


def _either(words: list[str], others: list[str]) -> str:
    whole = [f"{_BOUNDARY}(?:{'|'.join(map(_spaced, words))}){_BOUNDARY}"] if words else []
    return "|".join([*whole, *map(_spaced, others)])


@cache
def pattern(kind: str, frame: str = _ANYWHERE) -> re.Pattern[str]:
    return re.compile(frame.format(phrases()[kind]), re.IGNORECASE)


@lru_cache(maxsize=2**17)
def _found(kind: str, frame: str, text: str) -> Cue | None:
    match = pattern(kind, frame).search(text)
    return Cue(kind, " ".join(match[1].split()), *match.span(1)) if match else None


def find(kind: str, text: str) -> Cue | None:
    return _found(kind, _ANYWHERE, text)


@lru_cache(maxsize=2**15)
def find_all(kind: str, text: str) -> tuple[Cue, ...]:
    return tuple(Cue(kind, match[1], *match.span(1)) for match in pattern(kind).finditer(text))


def opening(kind: str, text: str) -> Cue | None:
    """The cue with which a text starts."""
    return _found(kind, _FIRST, text)


def closing(kind: str, text: str) -> Cue | None:
    """The cue with which a text ends."""
    return _found(kind, _LAST, text)


def alone(kind: str, text: str) -> Cue | None:
    """The cue of which a text consists."""
    return _found(kind, _ALONE, text)
