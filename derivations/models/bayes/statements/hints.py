"""Habits from blackboards and other languages, and what a model file has in their place."""

from __future__ import annotations

import re

from derivations.families import FAMILIES

_HABITS = {
    r"^[^~=]*\|.*~": "Leave out `|` and the names after it: the arguments show the dependence",
    r"\\[A-Za-z]": "Names have no backslash: write `theta` or `θ`",
    r"^\w+_\{": "Names have no braces: write `mu_0` for a subscript, and `x[n]` for the data",
    rf"^[^~=]*(=|<-|:)\s*(?i:{'|'.join(FAMILIES)})\(": "A distribution follows `~`",
    r"^for\b|\)[ ,]*(for\b|iid\b|i\.i\.d|\(?\w+ ?(=|in\b|∈))": (
        "An indexed name is observed N times, independently, so it needs no range or loop"
    ),
    r"\w\[[^]]*[-+]": (
        "A time series or Markov chain is out of reach: an element cannot depend on another "
        "of the same name"
    ),
    r"\w\[[^]]*(:|\b\d)": "An index is a letter that runs over its whole plate, not a number",
    r"= ?(\[|c\()": (
        "A list is not written out: give it a name, or one number for all its components"
    ),
    r"\d,\d": "A decimal has a point, as in `1.5`",
    r"^\w+ ?=[^(]*,": "Give each value on a line of its own",
    r"^(//|%|--)": "A comment begins with `#`",
}


def habit(source: str) -> str:
    """A sentence to follow an error in this statement, if it shows a known habit."""
    return next((f". {hint}" for sign, hint in _HABITS.items() if re.search(sign, source)), "")
