"""Syntax trees to SymPy expressions, and back again for statements made in Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from sympy import (
    Abs,
    Basic,
    Expr,
    Indexed,
    IndexedBase,
    Mul,
    Rational,
    S,
    Symbol,
    exp,
    log,
    sqrt,
)

from derivations.errors import InputError
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.families.family import reciprocal, suggestion
from derivations.kernel.matrices import (
    Identity,
    Inner,
    Inverse,
    MatrixSymbol,
    Member,
    ShapeError,
    Transpose,
    matmul,
    shape,
    transpose,
)
from derivations.models.bayes.names import plain_name
from derivations.models.bayes.statements.inference import IDENTITY
from derivations.models.bayes.statements.syntax import Line, Tree

MAX_EXPONENT = 12
MAX_DIGITS = 60


def _times(left: Expr, right: Expr) -> Expr:
    """A product, in which two vectors make their inner product."""
    if not (left.is_commutative or right.is_commutative) and shape(left)[1] == 1:
        scalars, chain = left.args_cnc()
        return matmul(*scalars, transpose(Mul(*chain)), right)
    return matmul(left, right)


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "abs": Abs,
    "dot": _times,
    "exp": exp,
    "inv": reciprocal,
    "ln": log,
    "log": log,
    "sqrt": sqrt,
}


@dataclass(frozen=True)
class Lowering:
    line: Line
    values: Mapping[str, Expr]
    dimension: Expr | None

    def argument(self, name: str, tree: Tree, domain: Domain) -> Expr:
        value = self.expression(tree)
        if domain.kind is Kind.MATRIX and value.is_commutative:
            value *= Identity(self.dimension)
        shapes = {Kind.VECTOR: (self.dimension, 1), Kind.MATRIX: (self.dimension, self.dimension)}
        if value != 0 and shape(value) != shapes.get(domain.kind, (1, 1)):
            self.line.fail(f"`{name}` must be a {domain.kind}")
        return value

    def expression(self, tree: Tree) -> Expr:
        try:
            value = self._node(
                tree, [] if tree.kind == "element" else [*map(self.expression, tree.parts)]
            )
            shape(value)
        except ShapeError as error:
            self.line.fail(f"the shapes do not fit: {error}")
        if value.has(S.ComplexInfinity, S.NaN, S.ImaginaryUnit) or (
            value.is_real is False and value.is_number
        ):
            self.line.fail("an argument divides by zero or is not a real number")
        if any(max(abs(r.p), r.q) >= 10**MAX_DIGITS for r in value.atoms(Rational)):
            self.line.fail(f"a number has at most {MAX_DIGITS} digits")
        return value

    def _node(self, tree: Tree, parts: list[Expr]) -> Expr:
        match tree.kind:
            case "number":
                if abs(int(tree.text.lower().partition("e")[2] or 0)) > MAX_DIGITS:
                    self.line.fail(f"a number has at most {MAX_DIGITS} digits")
                return Rational(Fraction(tree.text))
            case "name" | "element":
                value = self.values.get(tree.text, Identity(self.dimension or 1))
                return self._picked(value, tree)
            case "neg":
                return -parts[0]
            case "'":
                return transpose(parts[0])
            case "+":
                return parts[0] + parts[1]
            case "-":
                return parts[0] - parts[1]
            case "*":
                return _times(*parts)
            case "/":
                return _times(parts[0], self._power(parts[1], S.NegativeOne))
            case "^":
                return self._power(*parts)
        return self._call(tree.text, parts)

    def _picked(self, value: Expr, tree: Tree) -> Expr:
        """`mu[z[n]]` from `mu[k]`."""
        if not any(index.parts for index in tree.parts):
            return value
        leaf, *indices = value.args
        for at, index in enumerate(tree.parts):
            indices[at] = self.expression(index) if index.parts else indices[at]
        return value.func(leaf, *indices)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        if not base.is_commutative and exponent == -1 and len(set(shape(base))) == 1:
            return reciprocal(base)
        if not (base.is_commutative and exponent.is_commutative):
            self.line.fail("a vector has no powers, and a matrix only the power -1")
        self._check_exponent(exponent)
        value = base**exponent
        if value.is_Pow or value.is_Mul:
            for factor in Mul.make_args(value):
                self._check_exponent(factor.as_base_exp()[1])
        return value

    def _check_exponent(self, exponent: Expr) -> None:
        if any(max(abs(r.p), r.q) > 100 or abs(r) > MAX_EXPONENT for r in exponent.atoms(Rational)):
            self.line.fail(f"an exponent is at most {MAX_EXPONENT}, with at most two decimals")

    def _call(self, name: str, parts: list[Expr]) -> Expr:
        if name not in FUNCTIONS:
            self.line.fail(
                f"there is no function `{name}`{suggestion(name, FUNCTIONS)} The functions are "
                f"{', '.join(FUNCTIONS)}, and a product is written with `*`"
            )
        if len(parts) != (count := 2 if name == "dot" else 1):
            self.line.fail(f"`{name}` takes {count} argument{'s' * (count > 1)}")
        if name == "inv":
            return self._power(parts[0], S.NegativeOne)
        if name != "dot" and not parts[0].is_commutative:
            self.line.fail(f"`{name}` takes a number, not a vector or matrix")
        if name == "exp" and (parts[0].is_number or parts[0].has(log)):
            self._check_exponent(parts[0])
        return FUNCTIONS[name](*parts)


def tree_of(value: Expr, leaves: dict[str, Basic]) -> Tree:
    """The tree of a SymPy expression. Its symbols are entered in `leaves`, by their plain names."""

    def name(leaf: Basic, indices: tuple[Expr, ...] = ()) -> Tree:
        if leaves.setdefault(plain_name(leaf.name), leaf) != leaf:
            raise InputError(f"two different symbols are both named `{plain_name(leaf.name)}`")
        letters = tuple(
            walk(index) if isinstance(index, Indexed) else Tree("name", str(index))
            for index in indices
            if index != COMPONENT
        )
        return Tree("element" if letters else "name", plain_name(leaf.name), letters)

    def walk(part: Expr) -> Tree:
        match part:
            case Symbol() | MatrixSymbol() | IndexedBase():
                return name(part)
            case Indexed() | Member():
                return name(part.args[0], part.args[1:])
            case Identity():
                return Tree("name", IDENTITY)
            case Inner():
                return walk(part.args[0])
        if part.is_Number and part.is_finite:
            size = Tree("number", str(abs(part)))
            return Tree("neg", parts=(size,)) if part < 0 else size
        parts = tuple(map(walk, part.args))
        if part.is_Add or part.is_Mul or part.is_Pow:
            sign = "+" if part.is_Add else "*" if part.is_Mul else "^"
            return reduce(lambda left, right: Tree(sign, parts=(left, right)), parts)
        if isinstance(part, Transpose):
            return Tree("'", parts=parts)
        if isinstance(part, Abs | exp | log | Inverse):
            return Tree(
                "call", "inv" if isinstance(part, Inverse) else part.func.__name__.lower(), parts
            )
        raise InputError(f"a model's arguments are arithmetic expressions, which {part} is not")

    return walk(value)
