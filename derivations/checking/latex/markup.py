"""Markup in formulas that no macro can describe, since it goes by the look of what follows.

Each function takes the command and what follows it, and returns what is printed at once.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from derivations.checking.latex.commands import commands
from derivations.checking.latex.lexer import Token, joined
from derivations.checking.latex.stream import Stream

_UNIT = r"(?:pt|em|ex|mu|mm|cm|in|bp|pc|sp|px|\\[A-Za-z@]+)"
_LENGTH = rf" ?[-+]? ?[\d.,]* ?{_UNIT} ?"
_GLUE = re.compile(rf"=?{_LENGTH}(?:plus{_LENGTH})?(?:minus{_LENGTH})?")
_ROW_GAP = re.compile(
    r"\*?(?: ?\[ ?-? ?(?:[\d.,]+ ?(?:pt|em|ex|mm|cm|in)"
    r"|[\d.]* ?\\(?:jot|\w+(?:skip|amount|sep))) ?\])?"
)
_WIDTH = re.compile(rf" ?(?:to|spread){_LENGTH}(?=\{{)")
_FACES = {r"\bf": r"\mathbf", r"\bfseries": r"\mathbf", r"\boldmath": r"\boldsymbol"}
_UPRIGHT = commands("rm sf it tt em sc sl upshape itshape normalfont rmfamily sffamily scshape")
_DELIMITERS = {"(": ")", "[": "]", "|": "|", r"\{": r"\}"}


def _as(command: Token, *words: str) -> list[Token]:
    return [command._replace(text=word) for word in words]


def _braced(command: Token, content: Sequence[Token], last: Token) -> list[Token]:
    return [command._replace(text="{"), *content, last._replace(text="}")]


def _row_end(command: Token, stream: Stream) -> list[Token]:
    if gap := _ROW_GAP.match(stream.ahead(16)):
        stream.drop(gap.end())
    return [command]


def _glue(command: Token, stream: Stream) -> list[Token]:
    if not (glue := _GLUE.match(stream.ahead(40))):
        return []
    stream.drop(glue.end())
    return _as(command, r"\hspace", "{", *glue[0].strip(), "}") if command.text == r"\hskip" else []


def _operator(command: Token, stream: Stream) -> list[Token]:
    """`\\mathop{}` only makes space."""
    if stream.ahead(2) != "{}":
        return [command]
    stream.drop(2)
    return []


def _measure(command: Token, stream: Stream) -> list[Token]:
    """Setting a box's height, as `\\ht2=\\ht0` does, prints nothing."""
    if not (setting := re.match(r"\d=\\(?:ht|dp|wd)\d", stream.ahead(4))):
        return [command]
    stream.drop(setting.end())
    return []


def _number(command: Token, stream: Stream) -> list[Token]:
    """Plain TeX's `\\eqno(3)` takes the rest of the display."""
    rest = [token for token in reversed(stream.pending) if token.text not in "(){}$ "]
    stream.pending.clear()
    stream.push(_braced(command, rest, command))
    return _as(command, r"\tag")


def _box(command: Token, stream: Stream) -> list[Token]:
    """Text that is only mathematics again, such as `\\mbox{\\boldmath $x$}`, is mathematics."""
    if width := _WIDTH.match(stream.ahead(30)):
        stream.drop(width.end())
    if stream.peek() != "{":
        return [command]
    opener = stream.token()
    content = stream.until("}", nesting="{")
    closer, inner = stream.last, Stream(content)
    face = None
    while (switch := inner.peek()) in _FACES or switch in _UPRIGHT or switch in SIZES:
        face = _FACES.get(inner.token().text, face)
    content = inner.pending[::-1]
    if re.fullmatch(r"\s*\$[^$]+\$\s*", joined(content)):
        content = [token for token in content if token.text != "$"]
    elif face is None:
        stream.push([opener, *content, closer])
        return [command]
    stream.push([opener, *content, closer])
    return _as(command, face) if face else []


def _figure(command: Token, stream: Stream) -> list[Token]:
    """siunitx prints `1.5e3` with a power of ten."""
    stream.optional()
    digits = [token for token in stream.argument() if token.text != " "]
    at = next((at for at, token in enumerate(digits) if token.text in "eEdD"), None)
    if at is not None:
        power = _as(digits[at], r"\times", "1", "0", "^")[not at :]
        digits = [*digits[:at], *power, *_braced(digits[at], digits[at + 1 :], digits[-1])]
    stream.push(digits)
    return []


def _quantity(command: Token, stream: Stream) -> list[Token]:
    """The physics package's `\\qty(x)`, `\\qty[x]`, `\\qty|x|` and `\\qty{x}`."""
    if stream.peek() == "{":
        opener, content = stream.token()._replace(text=r"\{"), stream.until("}", nesting="{")
        if stream.peek() == "{":  # siunitx's number with a unit
            number = _braced(command, content, stream.last)
            stream.push([*_as(command, r"\num"), *number, *_as(command, r"\text")])
            return []
    elif stream.peek() in _DELIMITERS:
        opener = stream.token()
        content = stream.until(_DELIMITERS[opener.text], nesting=opener.text)
    else:
        return []
    closer = stream.last._replace(text=_DELIMITERS[opener.text])
    stream.push([*_as(opener, r"\left"), opener, *content, *_as(closer, r"\right"), closer])
    return []


SIZES = commands("tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge")

MARKUP: dict[str, Callable[[Token, Stream], list[Token]]] = {
    "\\\\": _row_end,
    r"\mathop": _operator,
    **dict.fromkeys(commands("ht dp wd"), _measure),
    r"\num": _figure,
    r"\qty": _quantity,
    r"\quantity": _quantity,
    **dict.fromkeys(commands("kern mkern hskip mskip vskip raise lower arraycolsep jot"), _glue),
    **dict.fromkeys(commands("eqno leqno"), _number),
    **dict.fromkeys(commands("text mbox hbox textrm textnormal textup"), _box),
}
