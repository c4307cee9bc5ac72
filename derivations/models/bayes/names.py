"""Symbols for a model's names, and new names that clash with none of them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain, count

from sympy import Basic, Expr, Symbol

from derivations.errors import InputError
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.kernel.matrices import MatrixSymbol, vector
from derivations.models.bayes.model import Model
from derivations.printing import to_latex

_PLAIN = r"[^\W\d_][^\W_]{0,39}(_[^\W_]{1,39}){0,3}"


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


class Letters:
    """Names for updated parameters, such as `a_hat`, which print like nothing else on the page."""

    def __init__(self, model: Model, wishes: Mapping[str, str]) -> None:
        for wish in wishes.values():
            if not re.fullmatch(_PLAIN, wish):
                raise InputError(
                    f"`{wish}` is no name; write one as in a model file, such as `a_N`"
                )
        self.model, self.wishes = model, wishes
        # The plain name of each leaf that was made here, and that name without its accent.
        self.names: dict[Basic, str] = {}
        self.stems: dict[Basic, str] = {}

    def copy(self) -> Letters:
        twin = Letters(self.model, self.wishes)
        twin.names, twin.stems = {**self.names}, {**self.stems}
        return twin

    def new(
        self,
        stems: Sequence[str],
        accent: str,
        domain: Domain,
        *sizes: Expr | None,
        indexed: bool = False,
    ) -> Basic:
        """A leaf `stem_accent` with the first stem that is free, or the user's letter for it."""
        variables = self.model.variables
        known = (*self.names, *(variable.leaf for variable in variables))
        taken = {leaf.name.removesuffix("^2") for leaf in known}
        taken |= {*self.names.values(), *(variable.name for variable in variables)}
        squares = {v.name: v.leaf.name[:-2] for v in variables if v.leaf.name.endswith("^2")}

        def plain(stem: str) -> str:
            return f"{stem}_{accent}" if accent else stem

        def printed(stem: str) -> str:
            root = plain_name(squares[stem]) if stem in squares else stem
            return latex_name(plain(root), domain)

        numbered = (f"{stems[0]}_{number}" for number in count(1))
        stem = next(s for s in chain(stems, numbered) if taken.isdisjoint([plain(s), printed(s)]))
        name, spelling = plain(stem), printed(stem) + "^2" * (stem in squares)
        if wish := self.wishes.get(name):
            spelling = latex_name(wish, domain)
            lengths = (size for variable in variables for size in variable.shape)
            axes = (symbol for plate in self.model.plates for symbol in (plate.index, plate.size))
            if spelling in taken or wish in {str(symbol) for symbol in (*lengths, *axes)}:
                raise InputError(f"`{wish}` cannot stand for {name}: it has another meaning here")
        leaf = domain.leaf(spelling, *sizes, indexed=indexed)
        self.names[leaf], self.stems[leaf] = name, stem
        return leaf


def require_wishes_met(wishes: Iterable[str], names: Iterable[str]) -> None:
    names = list(names)
    for wish in wishes:
        if wish not in names:
            raise InputError(
                f"no parameter is called `{wish}`; there are {', '.join(names) or 'none'}"
            )
