"""What to suggest for the name of a family that does not exist."""

from __future__ import annotations

from derivations.families import FAMILIES
from derivations.families.family import suggestion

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
    "chisquare": "Gamma(shape=df/2, rate=1/2)",
    "chisquared": "Gamma(shape=df/2, rate=1/2)",
    "erlang": "Gamma(shape=k, rate=r)",
    "normalgamma": "a Gamma for the precision, and a Normal for the mean on a line of its own",
    "scaledinvchisquared": "InverseGamma(shape=df/2, scale=df*s^2/2)",
}


def for_family(name: str) -> str:
    """The end of the sentence which says that there is no such family."""
    if instead := _SPECIAL_CASES.get(name.lower().replace("_", "")):
        return f"; write it as {instead}"
    nearest = suggestion(name, _OTHER_NAMES | {family: family for family in FAMILIES})
    return f". The families are {', '.join(FAMILIES)}" if nearest == "." else nearest
