"""The parts of running text: sentences, titles, citations, and phrases that describe a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from derivations.checking.language import cues
from derivations.checking.language.cues import FORMULA, Cue

_MARKUP = re.compile(
    r"\]\([^()\s]*\)|<br\s*/?>|\\begin\{[^}]*\}(?:\[[^\]]*\])?|\\(?:end|label)\{[^}]*\}"
    r"|^(?:[:`]{3}|:\w+:).*|\\(?:emph|textbf|textit|noindent|item)\b|[\[\]*_~]",
    re.MULTILINE,
)
# A full stop after a lone letter, as in "i.i.d.", ends a sentence only before a short word
# with a capital: "Then", but not "Poisson".
_SENTENCE_END = re.compile(
    r"(?<!\.\w)[.!?](?=\s|$)|(?<=\.d)\.(?=\s+[A-Z][a-z]{0,3}\b)|[。．]|\n\s*\n"
)
_REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\{([^}]*)\}|(?<![A-Z])\((\d+(?:\.\d+)*[a-z]?)\)")
_PART = r"^[ \t>*_]*\(?(?:[a-h]|[ivx]{1,4}|\d{1,2})\)"
_TITLE_END = r"[ \d.]*(?:\([^)]*\))?[*_]*[:.*：]"
_CLAUSE_END = re.compile("[,;:、，；：]")
_VALUE = re.compile(rf"{FORMULA}|\d+(?:\.\d+)?")
_GOES_ON = re.compile(r"\s*[-+/*%×^\\□]|,\d|\s*\Z")
_LAST_WORD = re.compile(r"([^\W\d]+),?\s*\Z")
TITLES = ("theorem", "exercise", "proof")


def cleaned(text: str) -> str:
    """Prose without its markup. References keep their spelling."""
    parts = re.split(r"(\\\w*ref\{[^}]*\})", text)
    return "".join(part if at % 2 else _MARKUP.sub(" ", part) for at, part in enumerate(parts))


@lru_cache(maxsize=4096)
def sentences(text: str) -> tuple[str, ...]:
    """At least one. The last is empty if the text ends a sentence."""
    return tuple(_SENTENCE_END.split(text))


def ends_sentence(text: str) -> bool:
    """Whether a sentence ends anywhere in the text."""
    return len(sentences(text)) > 1


def clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))


def values(text: str, start: int = 0, end: int | None = None) -> list[Cue]:
    """The formulas in some prose, and the numbers that it writes in digits."""
    found = _VALUE.finditer(text[:end], start)
    return [Cue("value", own[0], *own.span()) for own in found]


def sole_number(text: str) -> str | None:
    """In digits, the number with which a clause starts and ends."""
    digits = re.match(r"\s*(\d+(?:\.\d+)?)", text)
    found = [(digits[1], digits.end())] if digits else []
    for kind, value in (("zero", "0"), ("one", "1")):
        if word := cues.opening(kind, text):
            found.append((value, word.end))
    whole = ((value, text[end:]) for value, end in found if not _GOES_ON.match(text, end))
    return next((value for value, rest in whole if is_complete(rest)), None)


def last_word(text: str) -> Cue | None:
    found = _LAST_WORD.search(text)
    return Cue("word", found[1], *found.span(1)) if found else None


def is_complete(rest: str) -> bool:
    """Whether the words after a statement leave it as it stands."""
    return not re.match(r"\s*\w", rest) or bool(cues.opening("statement-end", rest))


def references(text: str) -> list[str]:
    found = (label or number for label, number in _REFERENCE.findall(text))
    return [label.strip() for labels in found for label in labels.split(",")]


def title_of(heading: str) -> str:
    """Which of the `TITLES` a heading starts with, or ""."""
    words = re.sub(r"^\W*\\\w+\*?\{", "", heading)
    for kind in TITLES:
        # "Problem 3" and "Example: coins" are exercises; "Problem setting" is not.
        if (title := cues.opening(kind, words)) and (
            kind != "exercise" or not re.match(r"\s+[a-zA-Z]{2}", words[title.end :])
        ):
            return kind
    return ""


@cache
def _landmarks() -> re.Pattern[str]:
    words = cues.phrases()
    marks = {
        kind: rf"^[^\w\n]{{0,6}}(?:{words[kind]})(?:{_TITLE_END}|(?<![a-z])(?=[\s\d]))"
        for kind in TITLES
    }
    marks["exercise"] += r"|^\*\*\d+[.)]"
    marks["proved"] = rf"\\qed\b|∎|{words['proof-end']}"
    marks["part"] = rf"{_PART}|^[^\w\n]{{0,6}}(?:{words['part']})"
    whole = "|".join(f"(?P<{kind}>{mark})" for kind, mark in marks.items())
    return re.compile(whole, re.IGNORECASE | re.MULTILINE)


def landmarks(text: str, *, starts_line: bool) -> Iterator[Cue]:
    """Where words, not markup, start or end a theorem, an exercise, a proof or a part."""
    lead = "" if starts_line else "w"  # a letter that numbers no part
    for mark in _landmarks().finditer(lead + text):
        yield Cue(str(mark.lastgroup), mark[0], mark.start() - len(lead), mark.end() - len(lead))


def _phrases(words: str) -> list[str]:
    """A comma or an "and" after an adjective only leads to the next adjective."""
    joined = re.sub(_between_adjectives(), r"\1", words)
    return re.split(rf"[,;:]|{cues.phrases()['phrase-end']}", joined, flags=re.IGNORECASE)


@cache
def _between_adjectives() -> re.Pattern[str]:
    words = cues.phrases()
    return re.compile(rf"({words['adjective']})(?:,?\s+(?:{words['and']})|,)")


def first_phrase(words: str) -> str:
    return _phrases(sentences(words)[0])[0][:80]


def last_phrase(words: str) -> str:
    """The few words that stand before a formula and may describe it."""
    phrase = _phrases(sentences(words)[-1])[-1]
    if cues.closing("particle", phrase):
        return ""
    return " ".join(phrase.split()[-5:]) if phrase.isascii() else phrase[-8:]


@cache
def _trait_kinds() -> list[str]:
    return [kind for kind in cues.phrases() if kind.startswith("trait ")]


# These make a step easier to prove, so a hedged phrase never gives them.
_STRENGTHENING = frozenset(
    [
        *("symmetric", "positive-definite", "diagonal", "orthogonal", "identity", "square"),
        *("independent", "constant", "integer", "positive", "non-negative", "negative", "scalar"),
        *("plus-or-minus-one", "zero-or-one"),
    ]
)


@lru_cache(maxsize=4096)
def traits(phrase: str) -> frozenset[str]:
    """What a phrase such as "a real symmetric matrix" says."""
    if not phrase.strip():
        return frozenset()
    found = {
        kind.removeprefix("trait ") for kind in _trait_kinds() if cues.pattern(kind).search(phrase)
    }
    if {"positive", "negative"} <= found:
        found = found - {"positive", "negative"} | {"real"}
    if not (found and cues.find("hedge", without("not-random", phrase))):
        return frozenset(found)
    withdrawn = {"general"}
    if "independent" in found:
        withdrawn.add("dependent")
    if found & {"positive", "non-negative", "negative"}:
        withdrawn.add("real")
    if found & {"symmetric", "positive-definite", "diagonal"}:
        withdrawn.add("unstructured")
    return frozenset(found - _STRENGTHENING | withdrawn)


def is_understood(sentence: str) -> bool:
    """Whether a sentence holds nothing but traits and words that say nothing."""
    for kind in (*_trait_kinds(), "filler"):
        sentence = cues.pattern(kind).sub(" ", sentence)
    return not has_words(sentence)


def without(kind: str, text: str) -> str:
    return cues.pattern(kind).sub(" ", text)
