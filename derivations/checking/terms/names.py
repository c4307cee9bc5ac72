"""What the spelling of a name says."""

from __future__ import annotations

import re
from functools import lru_cache

_FONT = re.compile(r"\\(?:math\w+|boldsymbol)\{(.*)\}")


def plain(name: str) -> str:
    """A name without its font."""
    return styled[1] if (styled := _FONT.fullmatch(name)) else name


def is_bold(name: str) -> bool:
    stem = name.partition("_")[0]
    return r"\mathbf" in stem or r"\boldsymbol" in stem


def components_name(name: str) -> str:
    """What a vector's entries are called: its name in plain type, with room for an index."""
    light = re.sub(r"\\(?:mathbf|boldsymbol)\{([^{}]*)\}", r"\1", name)
    return re.sub(r"(_\{(?:[^{}]|\{[^{}]*\})*)\}", r"\1\\circ}", light, count=1)


@lru_cache(maxsize=4096)
def letter(name: str) -> str:
    """The letter that a name is built on: `\\beta` for `\\hat{\\beta}_{0}`."""
    found = re.match(r"(?:\\[a-z]+\{)*(\\?[A-Za-z]*)", name)
    return found[1] if found else ""
