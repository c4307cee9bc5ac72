"""Names of symbols, in LaTeX (`\\hat{\\lambda}_\\mu`) or plain (`lambda_mu_hat`).

A name is a user's text. It is parsed against a short list of commands and written anew, so nothing
in it reaches TeX as a command; a name that does not parse is printed as escaped text.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from derivations.printing.boxes import COMMA, Box, Glyph, Role, Row, Scripts, joined, number, row
from derivations.printing.tex import tex
from derivations.printing.text import text

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδϵεζηθϑικλμνξπϖρϱσςτυϕφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))
_GREEK_BY_LETTER = {letter: name for name, letter in GREEK.items()}
_ACCENTS = {
    "hat": "\u0302",
    "widehat": "\u0302",
    "tilde": "\u0303",
    "widetilde": "\u0303",
    "bar": "\u0304",
    "overline": "\u0304",
    "breve": "\u0306",
    "dot": "\u0307",
    "ddot": "\u0308",
    "check": "\u030c",
    "vec": "\u20d7",
}
_WIDE = {"hat": "widehat", "tilde": "widetilde", "bar": "overline"}
_BOLD = ("mathbf", "boldsymbol", "bm")
_ALPHABETS = ("mathcal", "mathbb", "mathsf", "mathfrak")
_UPRIGHT = ("mathrm", "text", "textrm", "mathit", "operatorname")
# `\ast`, because Markdown takes two asterisks on a line for emphasis.
_STAR = Glyph(r"\ast", "*")
_PRIME = Glyph(r"\prime", "′")
_MARKS = {
    "*": _STAR,
    r"\ast": _STAR,
    r"\star": Glyph(r"\star", "⋆"),
    r"\prime": _PRIME,
    r"\infty": Glyph(r"\infty", "∞"),
    r"\max": Glyph(r"\max", "max", Role.WORD),
    r"\min": Glyph(r"\min", "min", Role.WORD),
    ",": COMMA,
    "|": Glyph(r"\vert", "|", Role.SIGN),
    **{mark: Glyph(mark, mark, Role.SIGN) for mark in "()+-/."},
}
_ESCAPES = {
    **{mark: "\\" + mark for mark in "_%&#{} "},
    "$": r"\mathdollar ",
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    "|": r"\vert ",
    "<": r"\langle ",
    ">": r"\rangle ",
    "*": r"\ast ",
}
_MAX_PARSED_LENGTH = 200


class _NotAName(Exception):
    pass


@lru_cache(maxsize=4096)
def name_box(name: str, bold: bool = False) -> Box:
    """The layout of a name. `bold` applies to plain names only: LaTeX says for itself."""
    if re.fullmatch(r"[^\W\d_][^\W_]*(_[^\W_]+)*", name):
        return _plain(name, bold)
    try:
        if len(name) > _MAX_PARSED_LENGTH:
            raise _NotAName
        tokens = re.findall(r"\\[A-Za-z]+|\S", name)[::-1]
        box = _scripted(tokens)
        if tokens:
            raise _NotAName
    except (_NotAName, IndexError):
        return _word(name)
    return box


def with_subscript(box: Box, index: Box) -> Box:
    if not isinstance(box, Scripts):
        return Scripts(box, below=index)
    return replace(box, below=row(box.below, COMMA, index) if box.below else index)


def _plain(name: str, bold: bool) -> Box:
    head, *rest = name.split("_")
    if numbered := re.fullmatch(r"(\D+)([0-9]+)", head):
        head, rest = numbered[1], [numbered[2], *rest]
    box: Box = _emboldened(_word(head)) if bold else _word(head)
    for accent in (part for part in rest if part in _ACCENTS):
        box = _accented(accent, box)
    below = [
        _STAR if part == "star" else _word(part)
        for part in rest
        if part not in _ACCENTS and part != "prime"
    ]
    above = [_PRIME] * rest.count("prime")
    if not below and not above:
        return box
    return Scripts(box, joined(below) if below else None, row(*above) if above else None)


def _word(word: str) -> Glyph:
    word = _GREEK_BY_LETTER.get(unicodedata.normalize("NFC", word).replace("µ", "μ"), word)
    if word in GREEK:
        return Glyph("\\" + word, GREEK[word])
    if re.fullmatch("[0-9]+", word):
        return number(word)
    if re.fullmatch("[A-Za-z]", word):
        return Glyph(word, word)
    shown = "".join(letter if letter.isprintable() else "?" for letter in word) or "?"
    return Glyph(rf"\mathrm{{{''.join(map(_escaped, shown))}}}", shown, Role.WORD)


def _escaped(letter: str) -> str:
    if letter in _GREEK_BY_LETTER:
        return rf"\{_GREEK_BY_LETTER[letter]} "
    if not letter.isascii():
        return rf"\text{{{letter}}}"
    return _ESCAPES.get(letter, letter if letter.isalnum() or letter in "()[]+-=/.,:;!" else "?")


def _emboldened(glyph: Glyph) -> Glyph:
    command = "mathbf" if glyph.latex.isalnum() else "boldsymbol"
    return replace(glyph, latex=rf"\{command}{{{glyph.latex}}}")


def _accented(accent: str, box: Box) -> Box:
    if isinstance(box, Scripts):  # the hat belongs on the letter, not on its subscript too
        return replace(box, base=_accented(accent, box.base))
    role = box.role if isinstance(box, Glyph) else Role.WORD
    accent = _WIDE.get(accent, accent) if role is Role.WORD else accent
    return Glyph(rf"\{accent}{{{tex(box)}}}", text(box) + _ACCENTS[accent], role)


def _scripted(tokens: list[str]) -> Box:
    box = _atom(tokens)
    while tokens and tokens[-1] in "_^'":
        mark = tokens.pop()
        script = _PRIME if mark == "'" else _atom(tokens)
        if mark == "_":
            box = with_subscript(box, script)
        elif isinstance(box, Scripts):
            box = replace(box, above=row(box.above, script) if box.above else script)
        else:
            box = Scripts(box, above=script)
    return box


def _atom(tokens: list[str]) -> Box:
    token = tokens.pop()
    command = token[1:] if token.startswith("\\") else None
    if token == "{":
        items = []
        while tokens[-1] != "}":
            items.append(_scripted(tokens))
        tokens.pop()
        if not items:
            raise _NotAName
        return row(*items)
    if token in _MARKS:
        return _MARKS[token]
    if command in GREEK or token.isalnum():
        return _word(command or token)
    if command in _ACCENTS:
        return _accented(command, _atom(tokens))
    if command in (*_BOLD, *_ALPHABETS, *_UPRIGHT):
        return _in_font(command, _atom(tokens))
    raise _NotAName


def _in_font(command: str, box: Box) -> Box:
    if isinstance(box, Scripts):
        return replace(box, base=_in_font(command, box.base))
    role = Role.WORD if isinstance(box, Row) else Role.LETTER
    letters = text(box).replace(" ", "")
    glyph = Glyph(letters if letters.isascii() and letters.isalnum() else tex(box), letters, role)
    if command in _BOLD:
        return _emboldened(glyph)
    font = "mathrm" if command in _UPRIGHT else command
    return replace(glyph, latex=rf"\{font}{{{glyph.latex}}}")
