"""Habits from blackboards and other languages, and what a model file has in their place."""

from __future__ import annotations

import re

from derivations.families import FAMILIES
from derivations.families.family import suggestion

_HABITS = {
    r"^[^~=]*\|.*~": "Leave out `|` and the names after it: the arguments show the dependence",
    r"\\[A-Za-z]": "Names have no backslash: write `theta` or `θ`",
    r"^\w+_\{": "Names have no braces: write `mu_0` for a subscript, and `x[n]` for the data",
    rf"^[^~=]*(=|<-|:)\s*(?i:{'|'.join(FAMILIES)})\(": "A distribution follows `~`",
    r"^for\b|\)[ ,]*(for\b|iid\b|i\.i\.d|\(?\w+ ?(=|in\b|∈))": (
        "An indexed name is observed N times, independently, so it needs no range or loop"
    ),
    r"\w\[[^]]*[-+,:]": "An index is one letter: an observation cannot depend on another",
    r"= ?(\[|c\()": (
        "A list is not written out: give it a name, or one number for all its components"
    ),
    r"\d,\d": "A decimal has a point, as in `1.5`",
    r"^\w+ ?=[^(]*,": "Give each value on a line of its own",
    r"^(//|%|--)": "A comment begins with `#`",
}
# What other software calls a family, where spelling alone would not lead to it.
_OTHER_NAMES = {
    "Gaussian": "Normal",
    "N": "Normal",
    "Exp": "Exponential",
    "IG": "InverseGamma",
    "InvGamma": "InverseGamma",
    "MvNormal": "MultivariateNormal",
    "MVN": "MultivariateNormal",
    "NegBin": "NegativeBinomial",
    "T": "StudentT",
    "U": "Uniform",
}
_SPECIAL_CASES = {
    "cauchy": "StudentT(location=m, scale=s, df=1)",
    "chisquare": "Gamma(shape=df/2, rate=1/2)",
    "chisquared": "Gamma(shape=df/2, rate=1/2)",
    "erlang": "Gamma(shape=k, rate=r)",
    "normalgamma": "a Gamma for the precision, and a Normal for the mean on a line of its own",
    "scaledinvchisquared": "InverseGamma(shape=df/2, scale=df*s^2/2)",
}


def habit(source: str) -> str:
    """A sentence to follow an error in this statement, if it shows a known habit."""
    return next((f". {hint}" for sign, hint in _HABITS.items() if re.search(sign, source)), "")


def for_family(name: str) -> str:
    """The end of the sentence which says that there is no such family."""
    if instead := _SPECIAL_CASES.get(name.lower().replace("_", "")):
        return f"; write it as {instead}"
    nearest = suggestion(name, _OTHER_NAMES | {family: family for family in FAMILIES})
    return f". The families are {', '.join(FAMILIES)}" if nearest == "." else nearest
