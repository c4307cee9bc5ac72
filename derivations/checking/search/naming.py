"""Names in words, for the reasons that go with verdicts."""

from __future__ import annotations

import re
from collections.abc import Iterable

from derivations.checking.facts.fact import is_density_name
from derivations.checking.notation.lowering import scalar
from derivations.printing import pretty

_VARIABLE = re.compile(r"(?:[^,|{}]|\{[^{}]*\})+")
# A function's name, in the braces that set it apart and with the pattern of its arguments.
_FUNCTION = re.compile(r"^\{(.*?)\}(?:_\{\\cdot.*\})?$")
# That of the subscript `+t+1`.
_LEADING_PLUS = re.compile(r"(?<=[{(:])\+(?=[A-Za-z])")


def shown(found: Iterable[str]) -> str:
    """Names as a reader would say them."""
    return ", ".join(sorted(set(map(_said, found))))


def _said(name: str) -> str:
    if not is_density_name(name):
        name = _LEADING_PLUS.sub("", _FUNCTION.sub(r"\1", name))
        return pretty(scalar(name.replace(r"\circ", r"\cdot")))
    law, _, inside = name[:-1].partition("(")
    return f"{_said(law)}({re.sub(_VARIABLE, lambda own: _said(own[0]), inside)})"
