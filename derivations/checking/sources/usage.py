"""What an author's macro does where it is called in prose, found by trying it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from derivations.checking.document import Kind
from derivations.checking.latex.lexer import LatexError, tokenize, written
from derivations.checking.latex.macros import Macros
from derivations.checking.sources.syntax import DISPLAY_ENVIRONMENT

_OPENS = rf"\\begin\s*\{{(?:{DISPLAY_ENVIRONMENT}|empheq)\}}|\\(?:equation|align|\[)(?![a-z])"
_CLOSES = rf"\\end\s*\{{(?:{DISPLAY_ENVIRONMENT}|empheq)\}}|\\(?:endequation|endalign|\])"
# The arguments of a trial are characters that no document holds.
_FIRST_STAND_IN = 0xE000
_MARKS = re.compile(
    rf"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<dollars>\$\$?)|(?P<argument>[\ue000-\ue008])"
    r"|\\[A-Za-z]+|\\."
)
_ONE_DISPLAY = re.compile(rf"\s*(?:(?:{_OPENS})\s*)+(?:(?!{_CLOSES}).)*(?:(?:{_CLOSES})\s*)+", re.S)
_ONE_FORMULA = re.compile(r"[\s{]*\\ensuremath\s*\{.*\}\s*", re.DOTALL)


class Effect(Enum):
    # The whole call is one formula.
    DISPLAY = auto()
    INLINE = auto()
    # It is half of a display's delimiters, as `\be` and `\ee` are.
    OPENS = auto()
    CLOSES = auto()
    DEFINES = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Usage:
    effect: Effect
    # What a call prints, with a stand-in for each mandatory argument.
    template: str = ""
    # How each mandatory argument is printed, by its position. One that is missing is not printed.
    printed_as: dict[int, Kind] = field(default_factory=dict)
    arity: int = 0

    def filled(self, arguments: list[str]) -> str:
        return self.template.translate(dict(enumerate(arguments, _FIRST_STAND_IN)))


def usage_of(name: str, macros: Macros) -> Usage | None:
    """None if a trial cannot tell, as for a macro that reads on past its arguments."""
    macro, trial = macros.meaning(name), macros.trial()
    try:
        arity = sum(parameter.kind == "m" for parameter in macro.parameters) if macro else 0
        stand_ins = "".join(f"{{{chr(_FIRST_STAND_IN + at)}}}" for at in range(arity))
        template = written(trial.expand(tokenize(name + stand_ins)))
    except LatexError:
        return None
    printed_as, is_open, closes = _arguments_in(template)
    if is_open or closes:
        return Usage(Effect.OPENS if is_open else Effect.CLOSES, template, printed_as, arity)
    if _ONE_DISPLAY.fullmatch(template):
        effect = Effect.DISPLAY
    elif _ONE_FORMULA.fullmatch(template):
        effect = Effect.INLINE
    else:
        effect = Effect.DEFINES if trial.definitions else Effect.TEXT
    return Usage(effect, template, printed_as, arity)


def _arguments_in(template: str) -> tuple[dict[int, Kind], bool, bool]:
    """Also whether it leaves a display open, and whether it closes one that it did not open."""
    printed_as: dict[int, Kind] = {}
    depth, dollars = 0, ""
    for mark in _MARKS.finditer(template):
        depth += bool(mark["opens"]) - bool(mark["closes"])
        if mark["dollars"]:
            dollars = "" if dollars else mark[0]
        elif mark["argument"]:
            inside = Kind.INLINE if dollars else Kind.PROSE
            kind = Kind.DISPLAY if depth > 0 or dollars == "$$" else inside
            printed_as.setdefault(ord(mark[0]) - _FIRST_STAND_IN, kind)
    return printed_as, depth > 0 or dollars == "$$", depth < 0
