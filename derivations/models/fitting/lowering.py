"""SymPy expressions and model statements, carried over to the numerics.

Only a statement's family name and its arguments, as the user spelt them, cross over. The densities
on the other side are the hand-written ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Sum, Symbol

from derivations.errors import InputError
from derivations.families import Distribution
from derivations.families.domains import COMPONENT
from derivations.kernel import matrices
from derivations.kernel.nodes import LogMultiGamma
from derivations.kernel.trees import outermost
from derivations.models.bayes.model import Model
from numerics.arrays import Array
from numerics.densities import DENSITIES
from numerics.expressions import OPERATIONS, Call, Expression, padded
from numerics.statements import Statement

_NAMES: dict[type, str] = {
    sympy.Add: "add",
    sympy.Max: "maximum",
    sympy.Min: "minimum",
    sympy.Pow: "power",
    sympy.KroneckerDelta: "equal",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.Abs: "abs",
    sympy.loggamma: "loggamma",
    matrices.Transpose: "transpose",
    matrices.Inverse: "inverse",
    matrices.Trace: "trace",
}


def _call(operation: str, *arguments: Expression) -> Expression:
    """An operation of two arguments is chained over any number of them."""
    if len(OPERATIONS[operation]) == 2:
        return Call(operation, arguments)
    return reduce(lambda left, right: Call(operation, (left, right)), arguments)


@dataclass(frozen=True)
class Lowering:
    """For one model, with `size` observations, and `dimension` components in each vector."""

    model: Model
    size: int
    dimension: int
    # Adds a term up over the rows of the data. A model's own statements never need it.
    total: Callable[[Expression], Array] | None = None

    def key(self, leaf: Basic) -> str:
        """A model's variable goes by its name, and another symbol by a key that is no name."""
        for variable in self.model.variables:
            if variable.leaf == leaf:
                return variable.name
        return f"${leaf}"

    def statement(self, name: str, distribution: Distribution) -> Statement:
        family = DENSITIES[distribution.family.name]
        arguments = {key: self.lower(value) for key, value in distribution.arguments.items()}
        for key, value in distribution.arguments.items():
            if family.ranks.get(key) == 1 and value.is_commutative and not value.has(COMPONENT):
                arguments[key] = self._in_each_component(arguments[key])
        return Statement.of(name, family, arguments)

    def statements(self) -> list[Statement]:
        return [self.statement(s.variable.name, s.distribution) for s in self.model.statements]

    def lower(
        self, expr: Expr, components: frozenset[Basic] = frozenset([COMPONENT])
    ) -> Expression:
        """A sequence becomes a column, so each index in `components` becomes the column 1..K."""

        def lower(inner: Expr) -> Expression:
            return self.lower(inner, components)

        match expr:
            case _ if expr.is_Number or expr.is_NumberSymbol:
                return padded(float(expr))
            case Symbol() if expr in components:
                return padded(np.arange(1.0, self.dimension + 1))
            case Symbol() if expr in (self.model.size, self.model.dimension):
                return padded(self.size if expr == self.model.size else self.dimension)
            case Symbol() | IndexedBase() | matrices.MatrixSymbol():
                return self.key(expr)
            case Indexed() | matrices.Member() | matrices.Inner():
                return lower(expr.args[0])
            case Sum():
                return self._sum(expr, components)
            case sympy.Mul():
                scalars, chain = expr.args_cnc()
                product = [_call("matmul", *map(lower, chain))] if chain else []
                return _call("multiply", *map(lower, scalars), *product)
            case sympy.Pow() if not expr.is_commutative and expr.exp.is_Integer:
                base = lower(expr.base) if expr.exp > 0 else _call("inverse", lower(expr.base))
                return _call("matmul", *[base] * abs(expr.exp))
            case sympy.log() if expr.args[0].is_Rational and expr.args[0] > 0:
                return padded(math.log(expr.args[0].p) - math.log(expr.args[0].q))  # of any size
            case sympy.log() if isinstance(expr.args[0], matrices.Determinant):
                return _call("log_determinant", lower(expr.args[0].args[0]))
            case sympy.log() if isinstance(expr.args[0], sympy.gamma):
                return _call("loggamma", lower(expr.args[0].args[0]))
            case matrices.Determinant() | sympy.gamma():
                return _call("exp", lower(sympy.log(expr, evaluate=False)))
            case matrices.Identity():
                return padded(np.eye(self.dimension))
            case matrices.Ones():
                return padded(np.ones([1 if size == 1 else self.dimension for size in expr.args]))
            case LogMultiGamma():
                size, first = self.dimension, lower(expr.args[0])
                gammas = [
                    _call("loggamma", _call("add", first, padded(-j / 2))) for j in range(size)
                ]
                return _call("add", padded(size * (size - 1) * math.log(math.pi) / 4), *gammas)
            case _ if type(expr) in _NAMES:
                return _call(_NAMES[type(expr)], *map(lower, expr.args))
        raise InputError(f"the numerics cannot evaluate {type(expr).__name__}, in {expr}")

    def _sum(self, expr: Sum, components: frozenset[Basic]) -> Expression:
        body, (index, _, last) = outermost(expr)
        if last == self.model.size and self.total:
            return self.total(self.lower(body, components))
        terms = self._in_each_component(self.lower(body, components | {index}))
        return _call("matmul", padded(np.ones((1, self.dimension))), terms)

    def _in_each_component(self, term: Expression) -> Expression:
        return _call("multiply", term, padded(np.ones(self.dimension)))
