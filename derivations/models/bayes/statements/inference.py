"""What each constant of a model must be, read off from where it is used.

A name that stands alone as a parameter has that parameter's domain. The factors of a positive
product are positive. The terms of a sum are free, and the sum itself becomes a condition.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sympy import S

from derivations.families import FAMILIES
from derivations.families.domains import Domain, Kind
from derivations.models.bayes.statements.syntax import Line, Tree

IDENTITY = "I"
_NARROWEST_LAST = (Domain.REAL, Domain.POSITIVE, Domain.UNIT, Domain.COUNT, Domain.POSITIVES)
_ARGUMENT_OF = {
    "log": Domain.POSITIVE,
    "ln": Domain.POSITIVE,
    "sqrt": Domain.POSITIVE,
    "dot": Domain.VECTOR,
}


def infer_domains(
    statements: Sequence[Line], declared: dict[str, Domain], *, has_matrices: bool
) -> dict[str, Domain]:
    """The domain of every name. `declared` holds what is known beforehand.

    With `has_matrices`, a capital that multiplies a vector is a known matrix.
    """
    inference = _Inference(statements, declared, has_matrices)
    for line in statements:
        for index in (part for name in line.mentions for part in name.parts if part.parts):
            inference.demand(line, index.text, Domain.COUNT)
    uses = [
        (line, tree, FAMILIES[line.family].parameter(name).domain)
        for line in statements
        for name, tree in line.arguments
    ]
    # A name that stands alone says the most about itself.
    for line, tree, domain in sorted(uses, key=lambda use: use[1].kind not in ("name", "element")):
        inference.expect(line, tree, domain)
    for line in statements:
        for name, tree in line.arguments:
            if _bound(line, name):
                inference.scales_bound(line, tree)
    return inference.domains


def _bound(line: Line, parameter: str) -> str | None:
    """`lower` or `upper`, if the parameter is that end of the support."""
    generic = FAMILIES[line.family].generic(S.One)
    value, where = generic.arguments.get(parameter), generic.support
    return "lower" if value == where.lower else "upper" if value == where.upper else None


def _own_domain(line: Line) -> Domain:
    """A real variable is positive if its support starts at a number that has no minus sign."""
    domain = FAMILIES[line.family].domain
    starts = [tree for name, tree in line.arguments if _bound(line, name) == "lower"]
    is_positive = domain is Domain.REAL and any(tree.kind == "number" for tree in starts)
    return Domain.POSITIVE if is_positive else domain


class _Inference:
    def __init__(
        self, statements: Sequence[Line], declared: dict[str, Domain], has_matrices: bool
    ) -> None:
        self.has_matrices = has_matrices
        self.random = {line.target.text: _own_domain(line) for line in statements}
        self.domains = declared | self.random

    def expect(self, line: Line, tree: Tree, domain: Domain) -> None:
        scalar = domain.kind is Kind.SCALAR
        signed = domain if domain is not Domain.UNIT else Domain.POSITIVE
        match tree.kind:
            case "name" | "element":
                self.demand(line, tree.text, domain)
            case "+" | "-" if scalar and domain is not Domain.COUNT:
                shifts_random = tree.kind == "+" and any(
                    name.text in self.random for name in tree.names()
                )
                for part in tree.parts:
                    self.expect(line, part, signed if shifts_random else Domain.REAL)
            case "+" | "-":
                for part in tree.parts:
                    self.expect(line, part, domain)
            case "neg":
                self.expect(line, tree.parts[0], Domain.REAL if scalar else domain)
            case "'":
                is_matrix = domain is Domain.MATRIX
                self.expect(line, tree.parts[0], domain if is_matrix else Domain.VECTOR)
            case "*" | "/":
                self.product(line, tree, domain)
            case "^":
                base, exponent = tree.parts
                whole = exponent.kind == "number" and exponent.text.isdigit()
                self.expect(line, base, signed if whole or not scalar else Domain.POSITIVE)
                self.expect(line, exponent, Domain.REAL)
            case "call":
                inner = domain if tree.text == "inv" else _ARGUMENT_OF.get(tree.text, Domain.REAL)
                for part in tree.parts:
                    self.expect(line, part, inner)

    def product(self, line: Line, tree: Tree, domain: Domain) -> None:
        factors = list(_factors(tree))
        if self.has_matrices and domain is Domain.VECTOR:
            for factor, divides in factors[:-1]:
                name = _bare(factor).text
                if not divides and name[:1].isupper() and name != IDENTITY:
                    self.domains.setdefault(name, Domain.MATRIX)
        kinds = [self.kind(factor) for factor, _ in factors]
        free = [at for at, kind in enumerate(kinds) if kind is None and not factors[at][1]]
        wanted = domain.kind
        if wanted is Kind.SCALAR and kinds.count(Kind.VECTOR) == 1:  # w * z[n] is an inner product
            wanted = Kind.VECTOR
        elif wanted in kinds:
            capitals = [name for at in free if (name := factors[at][0].text)[:1].isupper()]
            if wanted is Kind.VECTOR and capitals and line.source:
                line.fail(
                    f"`{capitals[0]}` may be a matrix, but a vector can be multiplied only by a "
                    "number, or by a covariance or precision. Give a number a lower-case name. "
                    "A known matrix stands before the vector, in a model with an `observed` line"
                )
            free = []
        if wanted is not Kind.SCALAR and free:
            kinds[max(free, key=lambda at: (factors[at][0].kind == "element", at))] = wanted
        negated = any(factor.kind == "neg" for factor, _ in factors)
        for (factor, divides), kind in zip(factors, kinds, strict=True):
            if kind is Kind.VECTOR:
                part = Domain.VECTOR
            elif kind is Kind.MATRIX:
                is_general = self.domains.get(_bare(factor).text) is Domain.MATRIX
                part = Domain.MATRIX if is_general else Domain.POSITIVE_DEFINITE
            elif kind is Kind.SEQUENCE:
                part = domain
            elif negated or domain in (Domain.REAL, Domain.VECTOR):
                part = Domain.REAL
            else:
                part = domain if domain.kind is Kind.SCALAR and not divides else Domain.POSITIVE
            self.expect(line, factor, part)

    def scales_bound(self, line: Line, bound: Tree) -> None:
        """What multiplies an unknown in a bound is positive, so that the bound moves one way."""
        for part in bound.walk():
            factors = [factor for factor, _ in _factors(part)]
            if any(factor.text in self.random for factor in factors if factor.kind == "name"):
                for factor in factors:
                    for name in factor.names() if factor.kind in ("name", "element", "+") else ():
                        self.demand(line, name.text, Domain.POSITIVE)

    def kind(self, tree: Tree) -> Kind | None:
        if tree.kind in ("name", "element"):
            return self.domains[tree.text].kind if tree.text in self.domains else None
        if tree.kind == "'":
            return Kind.MATRIX if self.kind(tree.parts[0]) is Kind.MATRIX else Kind.VECTOR
        if tree.kind == "number" or (tree.kind == "call" and tree.text != "inv"):
            return Kind.SCALAR
        kinds = [self.kind(part) for part in tree.parts[: 1 if tree.kind == "^" else None]]
        if tree.kind == "*" and kinds.count(Kind.VECTOR) == 2:
            return Kind.SCALAR
        shaped = [kind for kind in kinds if kind not in (None, Kind.SCALAR)]
        return shaped[-1] if shaped else None if None in kinds else Kind.SCALAR

    def demand(self, line: Line, name: str, domain: Domain) -> None:
        if name == IDENTITY and domain.kind is Kind.MATRIX and name not in self.domains:
            return
        known = self.domains.setdefault(name, domain)
        # A number may stand for a multiple of the identity, or for equal components.
        spreads = known.kind is Kind.SCALAR and domain in (
            Domain.POSITIVE_DEFINITE,
            Domain.POSITIVES,
        )
        if known.kind is not domain.kind and not spreads:
            line.fail(f"`{name}` is a {known.kind}, but it is used here as a {domain.kind}")
        if Domain.MATRIX in (known, domain) and known is not domain:
            line.fail(f"`{name}` maps a vector, so it cannot also be a covariance or a precision")
        if name not in self.random and known is not domain and not spreads:
            order = (*_NARROWEST_LAST, Domain.SIMPLEX)
            self.domains[name] = max(known, domain, key=order.index)


def _bare(tree: Tree) -> Tree:
    """A factor without its sign or its transposition."""
    return _bare(tree.parts[0]) if tree.kind in ("'", "neg") else tree


def _factors(tree: Tree, divides: bool = False) -> Iterator[tuple[Tree, bool]]:
    if tree.kind in ("*", "/"):
        yield from _factors(tree.parts[0], divides)
        yield from _factors(tree.parts[1], divides != (tree.kind == "/"))
    else:
        yield tree, divides
