"""The SymPy nodes that SymPy lacks, or has only in a form that rewrites itself on construction.

All of them are inert: they hold their arguments as given. Scalars, sequences (`Indexed`),
unknown functions, `Sum`, `Product` and `Integral` are SymPy's own.
"""

from __future__ import annotations

from decimal import Decimal
from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Rational, Symbol, Tuple, sympify
from sympy.core.symbol import Str

# What a counterexample gives for a side that has no value there.
NO_VALUE = Symbol(r"\mathrm{undefined}")


class Node(Expr):
    is_number = False

    def __new__(cls, *args: Any) -> Node:
        return _made(cls, *(sympify(arg, strict=True) for arg in args))  # type: ignore[arg-type]

    def _sympystr(self, printer: Any) -> str:
        # SymPy's printers go by class name, and some of these names are also SymPy's.
        return f"{type(self).__name__}({', '.join(map(printer.doprint, self.args))})"


@lru_cache(maxsize=8192)
def _made(kind: type[Node], *args: Basic) -> Node:
    """One object for equal nodes, as SymPy has for its own: comparing two takes a walk of both."""
    return Expr.__new__(kind, *args)


class ScalarNode(Node):
    is_commutative = True
    is_real = True


class ShapedNode(Node):
    """An inert node that is a scalar or a matrix, as its arguments decide."""

    def _eval_is_commutative(self) -> bool:
        return all(arg.is_commutative for arg in self.args if isinstance(arg, Expr))


class Binder(ShapedNode):
    """A node `(body, variable, ...)` that binds its variable in its body alone."""

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def variable(self) -> Symbol:
        return self.args[1]

    def _eval_is_commutative(self) -> bool:
        return bool(self.body.is_commutative)

    @property
    def free_symbols(self) -> set[Basic]:
        outside = set().union(*(arg.free_symbols for arg in self.args[2:]))
        return (self.body.free_symbols - {self.variable}) | outside


class Total(Binder):
    """`Total(body, x, space)`: the sum or integral over all of a space that is only named.

    `space` is a `Str`. Totals over different names are unrelated. The variable may be a matrix.
    A space whose name begins with `sum` is discrete. No space is random.
    """


def is_discrete(space: Any) -> bool:
    return isinstance(space, Str) and space.name.startswith("sum")


class At(Binder):
    """`At(body, x, value)`: the body, derivatives taken first, at `x = value`."""


class Limit(Binder):
    """`Limit(body, x, point, side)`, with side 1 from above, -1 from below and 0 from both."""


class Extremum(Binder):
    """`Extremum(body, x, kind, domain)`. `kind` is a `Str`: min, max, argmin or argmax.

    `domain` is a `Str` that names a set, or is empty for all values of `x`, which may be a matrix.
    """

    @property
    def is_location(self) -> bool:
        return bool(self.args[2].name.startswith("arg"))

    @property
    def is_greatest(self) -> bool:
        return bool(self.args[2].name.endswith("max"))

    def _eval_is_commutative(self) -> bool:
        return not self.is_location or bool(self.variable.is_commutative)


class Derivative(ShapedNode):
    """`Derivative(body, x)` in a symbol, an element or an entry; nest it for higher orders.

    In a matrix it is the gradient of a scalar, and has that matrix's shape. Of a vector in a
    vector it is the Jacobian, with a row for each entry of the body.
    """


class Moment(ShapedNode):
    """A mean or a covariance, over the symbols that a `Random` hypothesis names.

    A last argument that is a `Tuple` holds what is given: random variables, which make the moment
    random too, and conditions such as `Eq(N, k)`.
    """

    @property
    def operands(self) -> tuple[Expr, ...]:
        return tuple(arg for arg in self.args if not isinstance(arg, Tuple))

    @property
    def given(self) -> tuple[Basic, ...]:
        return self.args[-1].args if isinstance(self.args[-1], Tuple) else ()


class Expectation(Moment):
    """`Expectation(body)`."""


class Variance(Moment):
    """`Variance(body)`; the covariance matrix if the body is a vector."""


class Covariance(Moment):
    """`Covariance(a, b)`; E[abᵀ] − E[a]E[b]ᵀ for vectors."""


class Density(ScalarNode):
    """`Density(law, of, given)`: p(of | given) under the joint distribution named `law`, a `Str`.

    `of` and `given` are tuples of pairs `(Str(variable), value)`. Build one with `density`.
    """

    is_positive = True


def density(law: str, of: dict[str, Expr], given: dict[str, Expr] | None = None) -> Density:
    """p(of | given), each a mapping from a random variable's name to the value it takes."""

    def pairs(values: dict[str, Expr]) -> Tuple:
        return Tuple(*(Tuple(Str(name), value) for name, value in values.items()))

    return Density(Str(law), pairs(of), pairs(given or {}))


class LogMultiGamma(ScalarNode):
    """`LogMultiGamma(a, d)`: ln Γ_d(a), the log of the multivariate gamma function."""


class Indicator(ScalarNode):
    """`Indicator(condition)`: 1 where it holds and 0 elsewhere. A probability is its expectation.

    The condition is a SymPy relation, or `And`, `Or` and `Not` of relations.
    """

    is_integer = is_nonnegative = True


class Rounded(ScalarNode):
    """`Rounded(value, unit)`: a number written to a last place of `unit`. Build one with `rounded`.

    Under `Relation.ROUNDED` it is any number that rounds to `value`. Elsewhere it is `value`.
    """


def rounded(digits: str) -> Rounded:
    """From text such as `0.0150` or `1.2e-3`. A whole number's trailing zeros are not digits."""
    number = Decimal(digits) if "." in digits else Decimal(digits).normalize()
    return Rounded(Rational(digits), Rational(10) ** number.as_tuple().exponent)


class BigO(ScalarNode):
    """`BigO(gauge)`: a remainder that is at most a multiple of the gauge, in an expansion."""


class LittleO(ScalarNode):
    """`LittleO(gauge)`: a remainder whose ratio to the gauge tends to zero."""


class Dots(ScalarNode):
    """`Dots()`, as a term of a sum: a remainder of higher order than every other term there."""
