"""Filling the parameters of a user's function by name."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Callable, Sequence
from typing import Any

from derivations.errors import InputError
from derivations.families.family import suggestion

Function = Callable[..., Any]


def spelt(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def wanted(role: str, function: Function, offered: Sequence[str]) -> list[str]:
    """The names to pass, in the order of the function's signature."""
    found: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found += [each for each in offered if each not in found]
        elif name in offered and parameter.kind is not parameter.POSITIONAL_ONLY:
            found.append(name)
        elif parameter.default is parameter.empty:
            raise InputError(
                f"the parameters of {role} are filled by name, and `{name}` cannot be"
                f"{suggestion(name, offered)} The names are {', '.join(offered)}."
            )
    return found
