"""A formula as MathML, which browsers set themselves, with the signs of its steps marked."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from derivations.checking.latex.lexer import Token

MAX_TYPESET_CHARACTERS = 20_000

# Private characters stand for the marked signs while the formula is converted.
_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U000ffffd]")
_ENTITY = re.compile(r"&#x\w+;")
_SIGNS = frozenset("=∝<>≤≥⩽⩾≦≧≈≃≅≡≔≕≜")
# The source is a user's, so nothing but layout is copied from the conversion.
_TAGS = re.compile(
    "m(?:i|n|o|text|space|row|frac|sqrt|root|style|padded|phantom|sub|sup|subsup"
    "|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "accent|columnalign|displaystyle|fence|form|linethickness|[lr]space|m(?:ax|in)size"
    "|movablelimits|scriptlevel|stretchy|width"
)
_ACCENTS = {"^": "\u0302", "~": "\u0303"}
_ROWS = r"(?:align(?:ed)?(?:at)?|flalign|(?:IEEE)?eqnarray|gather(?:ed)?|multline(?:d)?|split)\*?"
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:begin|end) ?\{(?:equation|displaymath|dmath|dgroup|subequations)\*?\}", ""),
        (r"\\begin ?\{(?:align(?:ed)?at|IEEEeqnarray)\*?\} ?\{[^{}]*\}", r"\\begin{split}"),
        (rf"\\(begin|end) ?\{{{_ROWS}\}}(?:\[[tbc]\])?", r"\\\1{split}"),
        (r"\\label ?\{[^{}]*\}|\\(?:nonumber|notag|allowbreak|qedhere|nolimits)(?![A-Za-z])", ""),
        (r"\\arg(?![A-Za-z])", r"\\operatorname{arg}"),
        (r"\\cr(?![A-Za-z])", r"\\\\"),
        (r"\\tag ?\*? ?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
        (r"\\(?:eq)?ref ?\{([^{}]*)\}", r"\\text{(\1)}"),
        (r"\\\\\*?\[[^\[\]]{0,12}\]", r"\\\\ "),
        (r"\\sim\b", r"\\mathrel{∼}"),
        (r"\\bm\b", r"\\boldsymbol"),
        (r"\\(?:mathbbm|mathds)\b", r"\\mathbb"),
    )
]
# As in eqnarray's `&=&`.
_MIDDLE_COLUMN = re.compile(rf"& ?({_MARK.pattern}|[=<>]|\\(?:propto|approx|[lg]eq?|equiv)) ?&")
_LAYOUT = re.compile(r"\\begin\b|\\end\b|\\\\|\\.|[{}&]")


def typeset(
    tokens: Sequence[Token], marks: Sequence[tuple[int, str]], *, display: bool
) -> str | None:
    """None if it cannot be set. `marks` holds each step's offset and its verdict, in order."""
    words = [_MARK.sub("", token.text) for token in tokens]
    signs: list[str] = []
    pending = list(enumerate(marks, start=1))
    for at, token in enumerate(tokens):
        reached = [mark for mark in pending[:2] if mark[1][0] <= token.start]
        if reached and (sign := _sign(token.text)):
            number, (_, verdict) = reached[-1]
            del pending[: len(reached)]
            words[at] = chr(_FIRST_MARK + len(signs))
            signs.append(_marked(sign, verdict, number if len(marks) > 1 else None))
    latex = re.sub(r"(\\[A-Za-z]+)\0(?=[^\W\d_])", r"\1 ", "\0".join(words)).replace("\0", "")
    if (body := _converted(latex, display)) is None:
        return None
    body = _MARK.sub(lambda mark: signs[ord(mark[0]) - _FIRST_MARK], body)
    return f'<math display="block">{body}</math>' if display else f"<math>{body}</math>"


def _marked(sign: str, verdict: str, number: int | None) -> str:
    operator = f'<mo class="sign">{html.escape(sign)}</mo>'
    if number is None:
        return f'<mrow class="{verdict}">{operator}</mrow>'
    return f'<mover class="{verdict}">{operator}<mn class="number">{number}</mn></mover>'


@cache
def _sign(word: str) -> str | None:
    with suppress(Exception):
        sign = html.unescape("".join(convert_to_element(word).itertext()))
        return sign if sign in _SIGNS else None
    return None


@lru_cache(maxsize=10_000)
def _converted(latex: str, display: bool) -> str | None:
    if len(latex) > MAX_TYPESET_CHARACTERS:
        return None
    for pattern, replacement in _RESPELLINGS:
        latex = pattern.sub(replacement, latex)
    if "{array}" not in latex:
        latex = _MIDDLE_COLUMN.sub(r"&\1 ", latex)
    if _has_bare_rows(latex):
        latex = rf"\begin{{split}}{latex}\end{{split}}"
    try:
        return _copied(convert_to_element(latex, display="block" if display else "inline"))
    except Exception:  # latex2mathml raises errors of many unrelated kinds
        return None


def _has_bare_rows(latex: str) -> bool:
    depth = 0
    for mark in _LAYOUT.findall(latex):
        depth += (mark in ("{", r"\begin")) - (mark in ("}", r"\end"))
        if depth == 0 and mark in ("&", "\\\\"):
            return True
    return False


def _copied(element: Element) -> str:
    attributes = tuple(element.items())
    if element.tag == "mover" and element[-1].tag == "mo":
        attributes += (("accent", "true"),)
    opening, closing = _tags(element.tag, element.text or "", attributes)
    return opening + "".join(map(_copied, element)) + closing


@lru_cache(maxsize=10_000)
def _tags(tag: str, text: str, given: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    """What stands before an element's children, its text included, and what stands after."""
    if _MARK.fullmatch(text):
        return text, ""
    tag, variant = tag if _TAGS.fullmatch(tag) else "mrow", dict(given).get("mathvariant")
    attributes = {name: value for name, value in given if _ATTRIBUTES.fullmatch(name)}
    # An entity may become any character but a mark.
    text = _ENTITY.sub(lambda entity: _MARK.sub("", html.unescape(entity[0])), text)
    if variant == "normal":
        attributes["mathvariant"] = variant
    elif variant:
        text = "".join(_styled(letter, variant) for letter in text)
    if tag == "mtable" and {"columnspacing", "displaystyle"} <= dict(given).keys():
        attributes["class"] = "rows"
    elif tag == "mi" and len(text) > 1 and text.isalpha() and not variant:
        attributes["class"] = "function"
    elif tag == "mo":
        text = _ACCENTS.get(text, text)
    listed = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{html.escape(text)}", f"</{tag}>"


@cache
def _styled(letter: str, variant: str) -> str:
    """Browsers know no `mathvariant` but `normal`, so a bold letter is a character of its own."""
    name = re.sub(r"LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(letter, ""))
    for prefix in ("MATHEMATICAL ", ""):  # ℝ and its like came first, and have no prefix
        with suppress(KeyError):
            style = variant.upper().replace("BOLD-", "BOLD ")
            return unicodedata.lookup(f"{prefix}{style} {name}")
    return letter
