"""The standard densities under their usual names. Their formulas come from `families`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sympy import Expr

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import function_name, letter, plain
from derivations.errors import InputError
from derivations.families import FAMILIES
from derivations.families.domains import Kind
from derivations.families.family import Distribution, Family
from derivations.kernel.claim import Unsupported

SCALE_READING = "the last parameter is a scale, not a rate"

_OTHER_NAMES = {
    "Normal": "N Norm Gauss Gaussian",
    "Gamma": "Ga G",
    "Beta": "Bet Be",
    "Poisson": "Pois Poiss Po",
    "Exponential": "Exp Expon",
    "InverseGamma": "IG Inv-Gamma InvGamma",
    "StudentT": "Student",
    "Uniform": "U Unif",
    "Binomial": "Binom",
    "Bernoulli": "Ber",
}
_BY_NAME = {plain(family.symbol): family for family in FAMILIES.values() if not family.sized}
_BY_NAME |= {name: FAMILIES[own] for own, others in _OTHER_NAMES.items() for name in others.split()}
_BY_NAME |= {
    plain(own.symbol): own for own in FAMILIES.values() if plain(own.symbol) not in _BY_NAME
}
_BY_NAME |= FAMILIES
_FOR_VECTORS = {"Normal": "MultivariateNormal", "StudentT": "MultivariateStudentT"}
# The subscript of `N_p` only gives the dimension.
_WITH_SIZE = re.compile(r"(.+)_\{[A-Za-z1-9]\}")
_DENSITY = re.compile(r"\{(.*)\}_\{\\cdot\|[^|]*\}")


def family_named(name: str) -> Family | None:
    if (sized := _WITH_SIZE.fullmatch(name)) and plain(sized[1]) in ("N", "W", "Dir"):
        name = sized[1]
    is_upright = name.startswith((r"\mathrm", r"\mathcal")) or name == "N"
    return _BY_NAME.get(plain(name)) if is_upright else None


def family_of(function: str) -> Family | None:
    """The family of a function such as `N(x | μ, σ²)`, whose value stands before a bar."""
    return family_named(parts[1]) if (parts := _DENSITY.fullmatch(function)) else None


def count_of_covariances(function: Node) -> int:
    """How many of a function's last arguments are covariances: a normal density has some."""
    word = letter(function.text.lstrip("{"))
    count = {"N": 1, "Normal": 1, "MVN": 1, "MN": 2}.get(word, 0)
    is_named = r"\math" in function.text or "|" in function.text
    return count if is_named and len(function.children) - count in (1, 2) else 0


def density_function(family: str, count: int) -> str:
    """The name of `family(x | …)` with this many parameters."""
    return function_name(family, ["|", *"," * (count - 1)])


def has_open_convention(family: Family) -> bool:
    return family.name in ("Gamma", "Exponential")


def distribution(family: Family, parameters: Sequence[Expr], by_scale: bool) -> Distribution:
    if not all(own.is_commutative for own in parameters):
        family = FAMILIES[_FOR_VECTORS.get(family.name, family.name)]
    spellings = [parameter.name for parameter in family.parameters]
    if by_scale and has_open_convention(family):
        spellings[-1] = "scale"
    if family.name.endswith("Wishart") and not parameters[0].is_commutative:
        spellings.reverse()
    by_component = any(own.domain.kind is Kind.SEQUENCE for own in family.parameters)
    if len(parameters) != len(spellings) or by_component:
        raise Unsupported(f"this form of the {family.name} density")
    try:
        return family(**dict(zip(spellings, parameters, strict=True)))
    except InputError as error:
        raise Unsupported(f"a density in which {error}") from None
