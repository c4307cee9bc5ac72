"""TeX's conditionals, and the tests of xparse, ifthen and etoolbox that choose an argument."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Protocol

from derivations.checking.latex.commands import commands
from derivations.checking.latex.definitions import NO_VALUE, TRUE, Macro
from derivations.checking.latex.lexer import LatexError, Token, joined
from derivations.checking.latex.stream import Stream

# Named like conditionals, but no `\fi` ends them.
_OTHERS = re.compile(
    r"\\if(?:f|thenelse|str\w+|blank|toggle|bool|boolexpr|(?:cs|def|un|num|dim)(?!name$|ined$)\w+)"
)
_COMPARISON = re.compile(r" ?(-?\d+) ?([<=>]) ?(-?\d+) ?")
_ORDER = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_EMPTY = commands("empty @empty")


class Meanings(Protocol):
    """What a test may ask of the macros."""

    def meaning(self, name: str) -> Macro | None: ...
    def decide(self, stream: Stream) -> bool: ...
    def is_defined(self, name: str) -> bool: ...
    def expanded(self, tokens: list[Token]) -> list[Token]: ...
    def next_printed(self, stream: Stream) -> Token: ...


Test = Callable[[Stream, Meanings], bool]


def is_conditional(name: str) -> bool:
    return name.startswith(r"\if") and not _OTHERS.fullmatch(name)


def skip_branch(stream: Stream, *, to_else: bool) -> None:
    depth = 0
    while stream.pending:
        text = stream.pending.pop().text
        if not depth and (text == r"\fi" or (to_else and text == r"\else")):
            return
        depth += is_conditional(text) - (text == r"\fi")


def _same_meaning(stream: Stream, macros: Meanings) -> bool:
    def meaning(name: str) -> object:
        if name in _EMPTY:
            return Macro("", "")
        is_unknown = name.lstrip("\\@").lower() in ("undefined", "relax") or (
            name.startswith("\\") and not macros.is_defined(name)
        )
        return None if is_unknown else macros.meaning(name) or name

    return meaning(stream.token().text) == meaning(stream.token().text)


def _same_character(stream: Stream, macros: Meanings) -> bool:
    first, second = macros.next_printed(stream).text, macros.next_printed(stream).text
    return first == second or (first[0] == second[0] == "\\")


def _compares(stream: Stream, macros: Meanings) -> bool:
    text = ""
    while not (_COMPARISON.fullmatch(text) and not stream.ahead(1).isdecimal()):
        text += macros.next_printed(stream).text
        if not re.fullmatch(r"[-\d<=>]{,20}", text):
            raise _undecided(stream)
    return _holds(text, stream)


def _holds(comparison: str, stream: Stream) -> bool:
    if not (found := _COMPARISON.fullmatch(comparison[:40])):
        raise _undecided(stream)
    return bool(_ORDER[found[2]](int(found[1]), int(found[3])))


def _undecided(stream: Stream) -> LatexError:
    return LatexError("a condition that only TeX can decide", stream.last.start)


def _text(stream: Stream, macros: Meanings) -> str:
    return joined(macros.expanded(stream.argument())).strip()


def _switch(stream: Stream, macros: Meanings) -> bool:
    """ifthen's booleans and etoolbox's toggles are kept as the switches of `\\newif` are."""
    switch = macros.meaning(rf"\if{stream.word()}")
    if switch is None:
        raise _undecided(stream)
    return switch.body.strip() == r"\iftrue"


def _ifthen(stream: Stream, macros: Meanings) -> bool:
    test = Stream(stream.argument())
    is_negated = test.accept(r"\not") or test.accept(r"\NOT")
    if decide := _PROPOSITIONS.get(test.peek()):
        test.token()
        holds = decide(test, macros)
    else:
        holds = _holds(joined(macros.expanded(test.pending[::-1])), stream)
        test.pending.clear()
    if test.peek():
        raise _undecided(stream)
    return holds != is_negated


def _is_blank(stream: Stream, macros: Meanings) -> bool:
    return not stream.word()


def _are_equal(stream: Stream, macros: Meanings) -> bool:
    return _text(stream, macros) == _text(stream, macros)


_PROPOSITIONS: dict[str, Test] = {
    r"\equal": _are_equal,
    r"\isempty": _is_blank,
    r"\boolean": _switch,
    r"\isundefined": lambda stream, macros: not macros.is_defined(stream.word()),
}

# Tests whose branches end at `\else` and `\fi`.
CONDITIONALS: dict[str, Test] = {
    r"\iftrue": lambda stream, macros: True,
    r"\iffalse": lambda stream, macros: False,
    r"\ifmmode": lambda stream, macros: True,
    r"\ifhmode": lambda stream, macros: False,
    r"\ifvmode": lambda stream, macros: False,
    r"\unless": lambda stream, macros: not macros.decide(stream),
    r"\ifx": _same_meaning,
    r"\if": _same_character,
    r"\ifnum": _compares,
    r"\ifdefined": lambda stream, macros: macros.is_defined(stream.token().text),
    r"\ifcsname": lambda stream, macros: macros.is_defined(
        "\\" + joined(macros.expanded(stream.until(r"\endcsname"))).strip()
    ),
}

# Tests whose branches are the next two arguments.
CHOICES: dict[str, Test] = {
    r"\IfBooleanTF": lambda stream, macros: stream.word() == TRUE,
    r"\IfNoValueTF": lambda stream, macros: stream.word() == NO_VALUE,
    r"\IfBlankTF": _is_blank,
    r"\ifblank": _is_blank,
    r"\ifstrempty": _is_blank,
    r"\ifstrequal": _are_equal,
    r"\ifthenelse": _ifthen,
    r"\iftoggle": _switch,
    r"\ifbool": _switch,
    r"\@ifundefined": lambda stream, macros: not macros.is_defined("\\" + stream.word()),
    r"\ifdef": lambda stream, macros: macros.is_defined(stream.word()),
}
