"""Symbols that carry what is known about them, so that a chain needs no separate list."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Product, Sum, Symbol
from sympy.core.symbol import Str

from derivations.errors import InputError
from derivations.families.domains import Domain
from derivations.families.family import as_expression, suggestion
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import MatrixSymbol, shape
from derivations.kernel.trees import leaves
from derivations.models.chains.rows import as_row

_SCALAR_DOMAINS = {"real": Domain.REAL, "positive": Domain.POSITIVE, "count": Domain.COUNT}


class _Probability(Symbol):
    """A symbol between 0 and 1, which SymPy's assumptions cannot say."""

    __slots__ = ()


class _Defined(Symbol):
    """A name for `value`. Two with one name and different values are different symbols."""

    __slots__ = ("value",)
    value: Expr

    def __new__(cls, name: str, value: Expr) -> _Defined:
        sign = {"positive": True} if value.is_positive else {"real": True}
        symbol = Symbol.__xnew__(cls, name, **sign)
        symbol.value = value
        return symbol

    def __getnewargs_ex__(self) -> tuple[tuple[str, Expr], dict[str, bool]]:
        return (self.name, self.value), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.value)


class _DefinedName(Str):
    """The name of a matrix symbol that stands for `value`."""

    __slots__ = ("value",)
    value: Expr

    def __new__(cls, name: str, value: Expr) -> _DefinedName:
        label = super().__new__(cls, name)
        label.value = value
        return label

    def __getnewargs__(self) -> tuple[str, Expr]:
        return self.name, self.value

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, self.value


def real(names: str) -> Any:
    """A real symbol, or a tuple of them if `names` holds several with spaces between."""
    return _symbols(names, Symbol, real=True)


def positive(names: str) -> Any:
    return _symbols(names, Symbol, positive=True)


def count(names: str) -> Any:
    """Symbols for whole numbers, 0 or more."""
    return _symbols(names, Symbol, integer=True, nonnegative=True)


def probability(names: str) -> Any:
    """Symbols strictly between 0 and 1."""
    return _symbols(names, _Probability, positive=True)


def _symbols(names: str, kind: type[Symbol], **assumptions: bool) -> Any:
    made = tuple(kind(name.rstrip(","), **assumptions) for name in _name(names).split())
    return made[0] if len(made) == 1 else made


def define(name: str, value: Any) -> Expr:
    """A symbol that prints as `name` and means `value`, a scalar, vector or matrix."""
    value = as_row(value, f"the value of {name}")
    if value.is_commutative:
        return _Defined(_name(name), value)
    return MatrixSymbol(_DefinedName(_name(name), value), *shape(value), Str("general"))


@dataclass(frozen=True)
class Observations:
    """x₁, …, x_N. `x[i]` is one of them, and `x.each` the one at the running index."""

    base: Basic
    index: Symbol
    size: Expr

    def __getitem__(self, index: Expr | int) -> Expr:
        return self.base(index) if isinstance(self.base, MatrixSymbol) else self.base[index]

    # Without this, `sum(x)` would ask `__getitem__` for x[0], x[1], ... without end.
    __iter__ = None

    @property
    def each(self) -> Expr:
        return self[self.index]

    def sum(self, term: Callable[[Expr], Any] = lambda value: value) -> Expr:
        return Sum(as_row(term(self.each), "a term"), (self.index, 1, self.size))

    def product(self, factor: Callable[[Expr], Any] = lambda value: value) -> Expr:
        return Product(as_row(factor(self.each), "a factor"), (self.index, 1, self.size))


def observations(
    name: str,
    *,
    domain: str = "real",
    size: Expr | int | str = "N",
    index: str = "n",
    dimension: Expr | int | None = None,
) -> Observations:
    """Observations of symbolic number: `real`, `positive` or `count`, or vectors of `dimension`."""
    if domain not in _SCALAR_DOMAINS:
        nearest = suggestion(domain, _SCALAR_DOMAINS)
        raise InputError(f"no domain `{domain}`{nearest} There are {', '.join(_SCALAR_DOMAINS)}")
    where = _SCALAR_DOMAINS[domain] if dimension is None else Domain.VECTOR
    return Observations(
        where.leaf(_name(name), dimension, indexed=True),
        Symbol(_name(index), integer=True, positive=True),
        count(size) if isinstance(size, str) else as_expression(size, "the size"),
    )


def carried(expressions: Iterable[Basic]) -> tuple[list[Definition], list[Basic]]:
    """The definitions and the hypotheses that the symbols of `expressions` bring with them."""
    definitions: list[Definition] = []
    facts: list[Basic] = []
    seen: set[Basic] = set()

    def visit(expr: Basic) -> None:
        for leaf in sorted(leaves(expr) - seen, key=str):
            seen.add(leaf)
            holder = leaf.args[0] if isinstance(leaf, MatrixSymbol) else leaf
            if isinstance(holder, _Defined | _DefinedName):
                visit(holder.value)
                definitions.append(Definition(leaf, holder.value))
            elif isinstance(leaf, _Probability):
                facts.append(leaf < 1)

    for expression in expressions:
        visit(expression)
    return list(dict.fromkeys(definitions)), facts


def _name(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"a name is text that is not empty, unlike {name!r}")
    return name
