"""Symbols for a model's names, and new names that clash with none of them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from itertools import chain, count

from sympy import Basic, Expr, Symbol

from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.kernel.matrices import MatrixSymbol, vector
from derivations.printing import to_latex


def latex_name(plain: str, domain: Domain) -> str:
    """`\\lambda_\\mu` for `lambda_mu`; vectors and matrices are bold."""
    plain = re.sub(r"^(lam|lamb|lambd|lamda|lmbda)(?![a-z])", "lambda", plain)
    plain = re.sub("_+(?=_|$)", "", plain)  # `lambda_`, as Python makes one write it
    return to_latex(
        vector(plain, 2) if domain.kind in (Kind.VECTOR, Kind.MATRIX) else Symbol(plain)
    )


def plain_name(name: str) -> str:
    """`lambda_mu` for `\\lambda_{\\mu}`."""
    unstyled = re.sub(r"\\(mathbf|boldsymbol|mathrm|bm)", "", name)
    return "_".join(re.findall(r"[^\W_]+", unstyled)) or name


def value_of(leaf: Basic, domain: Domain, *at: Expr) -> Expr:
    """How `leaf` stands in a formula, at these indices."""
    indices = [*at, *([COMPONENT] if domain.kind is Kind.SEQUENCE else [])]
    if not indices:
        return leaf
    return leaf(*indices) if isinstance(leaf, MatrixSymbol) else leaf[tuple(indices)]


def unused(wishes: Iterable[str], taken: Container[str]) -> str:
    wishes = list(wishes)
    numbered = (f"{wishes[0]}_{number}" for number in count(1))
    return next(name for name in chain(wishes, numbered) if name not in taken)
