"""Text to tokens, each with the offsets that it came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from derivations.checking.latex.commands import SPELLINGS


class Token(NamedTuple):
    text: str
    start: int
    end: int
    # Set by `layout`: name, words, remark, open, close, begin or end.
    kind: str = ""
    # What is written above a relation, such as a reference; or how a bracket is sized.
    note: str = ""


class LatexError(Exception):
    """Something that cannot be read, and the offset at which it stands."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


_TOKEN = re.compile(r"%[^\n]*|(?P<label>\(\\#[\w:/.-]+\))|\\[a-zA-Z@]+|\\.|#+\d|\s+|.", re.DOTALL)
# Zero-width spaces and joiners, the soft hyphen, and the invisible signs that MathML leaves behind.
_INVISIBLE = frozenset(
    "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\u2061\u2062\u2063\ufe0e\ufe0f\ufeff"
)
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
# TeX has no commands for the Greek letters that look like Latin ones.
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar"}


def tokenize(text: str) -> list[Token]:
    """A run of white space is one `" "` token; comments are dropped."""
    tokens: list[Token] = []
    script = ""
    for match in _TOKEN.finditer(text):
        word, (start, end) = match[0], match.span()
        if word[0] == "%" or word in _INVISIBLE:
            continue
        previous, script = script, ""
        if match.lastgroup:  # bookdown's spelling of a label
            tokens += (Token(part, start, end) for part in (r"\label", "{", *word[3:-1], "}"))
        elif word.isspace():
            tokens.append(Token(" ", start, end))
        elif word.isascii():
            tokens.append(Token(r"\," if word[1:].isspace() else word, start, end))
        elif word in _ACCENTS and tokens:
            tokens.insert(-1, Token(_ACCENTS[word], tokens[-1].start, end))
        else:
            script, parts = _unicode(word)
            if script and script == previous:
                tokens.pop()
                parts = parts[2:]
            tokens.extend(Token(part, start, end) for part in parts)
    return tokens


@cache
def _unicode(character: str) -> tuple[str, tuple[str, ...]]:
    """Whether a character is a raised or lowered one, and the LaTeX tokens that it stands for."""
    if character in SPELLINGS or len(character) > 1:
        return "", (character,)
    plain = unicodedata.normalize("NFKC", character)
    if script := _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return script, (script, "{", plain, "}")
    title = unicodedata.name(plain[0], "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", title):
        name = greek[2].lower().replace("lamda", "lambda")
        plain = _LIKE_LATIN.get(plain) or "\\" + (name if greek[1] == "SMALL" else name.title())
    elif len(plain) > 1:
        plain = character
    style = unicodedata.name(character, "")
    for mark, font in ("BOLD", r"\mathbf"), ("DOUBLE-", r"\mathbb"), ("SCRIPT", r"\mathcal"):
        if mark in style:
            return "", (font, plain)
    return "", (plain,)


def argument(tokens: Sequence[Token], at: int, brackets: str = "{}") -> tuple[list[Token], int]:
    """The argument that starts at `at`, braced or a single token, and where it ends."""
    at = skip_spaces(tokens, at)
    if at >= len(tokens):
        raise LatexError("an argument is missing", tokens[-1].start if tokens else 0)
    if tokens[at].text != brackets[0]:
        return [tokens[at]], at + 1
    depth = 0
    for end in range(at, len(tokens)):
        depth += (tokens[end].text == brackets[0]) - (tokens[end].text == brackets[1])
        if depth == 0:
            return list(tokens[at + 1 : end]), end + 1
    raise LatexError(f"this `{brackets[0]}` is never closed", tokens[at].start)


def skip_spaces(tokens: Sequence[Token], at: int) -> int:
    while at < len(tokens) and tokens[at].text == " ":
        at += 1
    return at


def peek(tokens: Sequence[Token], at: int) -> str:
    at = skip_spaces(tokens, at)
    return tokens[at].text if at < len(tokens) else ""


def joined(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def written(tokens: Sequence[Token]) -> str:
    """Text that gives these tokens again."""
    text = "\0".join(token.text for token in tokens)
    return re.sub(r"(\\[A-Za-z@]+)\0(?=[A-Za-z@])", r"\1 ", text).replace("\0", "")
