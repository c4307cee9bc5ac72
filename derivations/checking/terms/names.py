"""What the spelling of a name says."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

_FONT = re.compile(r"\\(?:math\w+|boldsymbol)\{(.*)\}")

_APPLIED = re.compile(r"\{(?P<stem>.*?)\}(?:_\{\\cdot(?P<slots>[^{}]*\\cdot)\})?")
# Every spelling of the Kullback–Leibler divergence.
KL = r"{\mathrm{KL}}_{\cdot\|\cdot}"


def function_name(stem: str, separators: Sequence[str]) -> str:
    """The name of a function whose arguments are parted by more than commas."""
    slots = "".join(rf"{sign}{' ' * sign[-1].isalpha()}\cdot" for sign in separators)
    return rf"{{{stem}}}_{{\cdot{slots}}}"


def signature(function: str) -> tuple[str, str]:
    """A function's letter without its font, and the signs between its arguments.

    Those are empty if all are commas, and a semicolon counts as a bar.
    """
    parts = _APPLIED.fullmatch(function)
    if parts is None:
        return plain(function), ""
    return plain(parts["stem"]), (parts["slots"] or "").replace(r"\cdot", "").replace(" ", "")


def phrase(words: str) -> str:
    """The name of a quantity or an event that is written in words."""
    return rf"\text{{{' '.join(words.lower().split()).strip('.,')}}}"


def is_phrase(name: str) -> bool:
    return name.startswith(r"\text{")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its font."""
    return styled[1] if (styled := _FONT.fullmatch(name)) else name


def is_bold(name: str) -> bool:
    stem = name.partition("_")[0]
    return r"\mathbf" in stem or r"\boldsymbol" in stem


@lru_cache(maxsize=4096)
def components_name(name: str) -> str:
    """What a vector's entries are called: its name in plain type, with room for an index."""
    light = re.sub(r"\\(?:mathbf|boldsymbol)\{([^{}]*)\}", r"\1", name)
    return re.sub(r"(_\{(?:[^{}]|\{[^{}]*\})*)\}", r"\1\\circ}", light, count=1)


@lru_cache(maxsize=4096)
def letter(name: str) -> str:
    """The letter that a name is built on: `\\beta` for `\\hat{\\beta}_{0}`."""
    found = re.match(r"(?:\\Delta |\\[a-z]+\{)*(\\?[A-Za-z]*)", name)
    return found[1] if found else ""


def is_capital(name: str) -> bool:
    stem = letter(name).lstrip("\\")
    return stem[:1].isupper() and (len(stem) == 1 or letter(name).startswith("\\"))


def has_hat(name: str) -> bool:
    """The name of a function may stand in braces."""
    return name.lstrip("{").startswith(r"\hat")
