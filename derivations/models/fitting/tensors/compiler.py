"""From a SymPy formula to a graph of array operations.

A free index is an axis, and so are a matrix's rows and columns. A sum of products is then one
contraction, so Σₙ rₙₖ (xₙ − mₖ)(xₙ − mₖ)ᵀ never holds a matrix for each n and k.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import sympy
from scipy import special
from sympy import Basic, Expr, Indexed, KroneckerDelta, Mul, Sum, Symbol

from derivations.errors import InputError
from derivations.kernel import matrices
from derivations.kernel.nodes import LogMultiGamma
from derivations.kernel.trees import arguments, head, leaves, substitute
from derivations.models.fitting.tensors import graph
from derivations.models.fitting.tensors.graph import Axes, Axis, Operation, State
from numerics.arrays import Array, inverse, log_determinant

Scope = Mapping[Basic, Axis]

_ROW, _COLUMN = "row:", "column:"
# With more groups than this, adding each term to its own group beats multiplying by indicators.
_FEW_GROUPS = 12
_TINY = np.finfo(float).tiny


def _log(x: Array) -> Array:
    """Finite at 0, so that 0 ln 0 is 0."""
    return np.log(x + _TINY)


_FUNCTIONS: dict[type, Callable[..., Array]] = {
    sympy.Add: np.add,
    sympy.Max: np.maximum,
    sympy.Min: np.minimum,
    sympy.Pow: np.power,
    sympy.exp: np.exp,
    sympy.log: _log,
    sympy.Abs: np.abs,
    sympy.gamma: special.gamma,
    sympy.loggamma: special.gammaln,
    KroneckerDelta: lambda a, b: (a == b).astype(float),
}


@dataclass(frozen=True)
class Formula:
    """Its value has the axes (batch, indices, rows, columns), of length 1 where it is constant."""

    operation: Operation
    view: Callable[[Array], Array]
    shape: tuple[int, ...]

    def __call__(self, state: State) -> Array:
        return self.view(state.value(self.operation))

    def whole(self, state: State) -> Array:
        value = self(state)
        return (
            value
            if value.shape[1:] == self.shape
            else np.broadcast_to(value, (len(value), *self.shape))
        )


class Compiler:
    """`key` names the stored array of a leaf. Formulas of one compiler share their common parts."""

    def __init__(self, sizes: Mapping[Symbol, int], key: Callable[[Basic], str]) -> None:
        self._sizes, self._key = sizes, key
        self._compiled: dict[tuple[Basic, frozenset[Axis]], Operation] = {}

    @property
    def largest(self) -> int:
        """The most numbers that a value of one member of a batch has."""
        return max((graph.cells(op.axes) for op in self._compiled.values()), default=1)

    def formula(
        self, expr: Expr, indices: Mapping[Basic, int], shape: Sequence[int] | None = None
    ) -> Formula:
        """`indices` has the range of each free index. A `shape` is for where `expr` may be 0."""
        scope = {index: _axis(index, size) for index, size in indices.items()}
        operation = self._compile(sympy.S(expr), scope)
        sides = self._sides(expr) if shape is None else tuple(map(Axis, shape, (_ROW, _COLUMN)))
        axes = (*scope.values(), *sides)
        return Formula(operation, graph.arranger(operation.axes, axes), tuple(a.size for a in axes))

    def _size(self, expr: Expr) -> int:
        return int(expr.xreplace(self._sizes))

    def _sides(self, expr: Expr) -> Axes:
        sides = zip(matrices.shape(sympy.S(expr)), (_ROW, _COLUMN), strict=True)
        return tuple(Axis(self._size(size), name) for size, name in sides if size != 1)

    def _compile(self, expr: Expr, scope: Scope) -> Operation:
        identity = expr, frozenset(scope[leaf] for leaf in leaves(expr) if leaf in scope)
        if found := self._compiled.get(identity):
            found.kept = True
            return found
        return self._compiled.setdefault(identity, self._build(expr, scope))

    def _build(self, expr: Expr, scope: Scope) -> Operation:
        part = partial(self._compile, scope=scope)
        match expr:
            case _ if expr.is_Number or expr.is_NumberSymbol:
                return graph.constant(float(expr))
            case Symbol() if expr in scope:
                return graph.constant(np.arange(1.0, scope[expr].size + 1), (scope[expr],))
            case Symbol() if expr in self._sizes:
                return graph.constant(float(self._sizes[expr]))
            case Symbol() | Indexed() | matrices.MatrixSymbol() | matrices.Member():
                indices = [scope.get(at) or self._position(at, scope) for at in arguments(expr)]
                return graph.gathered(self._key(head(expr)), [*indices, *self._sides(expr)])
            case Sum():
                return self._sum(expr, scope)
            case Mul():
                return graph.contracted(*self._factors(expr.args, scope))
            case matrices.Inner():
                return part(expr.args[0])
            case matrices.Trace():
                return graph.contracted(*self._factors(Mul.make_args(expr.args[0]), scope, True))
            case matrices.Transpose():
                return graph.renamed(part(expr.args[0]), {_ROW: _COLUMN, _COLUMN: _ROW})
            case matrices.Inverse():
                return self._of_matrix(inverse, expr.args[0], scope, scalar=False)
            case matrices.Determinant():
                return self._of_matrix(np.linalg.det, expr.args[0], scope, scalar=True)
            case matrices.Identity() | matrices.Ones():
                sides = graph.union(self._sides(expr))
                sizes = [side.size for side in sides]
                is_ones = isinstance(expr, matrices.Ones)
                return Operation(
                    sides, lambda: (np.ones(sizes) if is_ones else np.eye(sizes[0]))[None]
                )
            case sympy.Pow() if not expr.is_commutative and expr.exp.is_Integer:
                base = expr.base if expr.exp > 0 else matrices.Inverse(expr.base)
                return graph.contracted(*self._factors([base] * abs(expr.exp), scope))
            case sympy.Pow() if expr.exp.is_Number and expr.is_commutative:
                exponent = float(expr.exp)
                return graph.elementwise(lambda base: base**exponent, part(expr.base))
            case sympy.log() if expr.args[0].is_Rational and expr.args[0] > 0:
                return graph.constant(math.log(expr.args[0].p) - math.log(expr.args[0].q))
            case sympy.log() if isinstance(expr.args[0], matrices.Determinant):
                return self._of_matrix(log_determinant, expr.args[0].args[0], scope, scalar=True)
            case sympy.log() if isinstance(expr.args[0], sympy.gamma):
                return graph.elementwise(special.gammaln, part(expr.args[0].args[0]))
            case sympy.polygamma() if expr.args[0] == 0:
                return graph.elementwise(special.digamma, part(expr.args[1]))
            case LogMultiGamma():
                order = self._size(expr.args[1])
                return graph.elementwise(partial(_log_multigamma, order), part(expr.args[0]))
            case _ if function := _FUNCTIONS.get(type(expr)):
                operands = list(map(part, expr.args))
                if len(operands) == 1:
                    return graph.elementwise(function, *operands)
                if expr.is_Add:  # the small terms first, so that few additions are large
                    operands.sort(key=lambda operand: graph.cells(operand.axes))
                return reduce(partial(graph.elementwise, function), operands)
        raise InputError(f"the numerics cannot evaluate {type(expr).__name__}, in {expr}")

    def _position(self, index: Expr, scope: Scope) -> Operation:
        return graph.elementwise(lambda at: at.astype(np.intp) - 1, self._compile(index, scope))

    def _of_matrix(
        self, function: Callable[[Array], Array], matrix: Expr, scope: Scope, *, scalar: bool
    ) -> Operation:
        operand = self._compile(matrix, scope)
        return graph.on_matrices(function, operand, pair=self._sides(matrix), scalar=scalar)

    def _factors(
        self, factors: Sequence[Expr], scope: Scope, is_traced: bool = False
    ) -> tuple[list[Operation], set[Axis]]:
        """The factors of a product, and the inner axes along which its matrices are multiplied."""
        found = [self._compile(factor, scope) for factor in factors if factor.is_commutative]
        chain = [factor for factor in factors if not factor.is_commutative]
        chain = [link for link in chain if not isinstance(link, matrices.Identity)] or chain[:1]
        if is_traced and len(chain) == 1:
            trace = partial(np.trace, axis1=-2, axis2=-1)
            return [*found, self._of_matrix(trace, chain[0], scope, scalar=True)], set()
        joints = [f"joint {at}:" for at in range(len(chain))]
        names = [*joints, *joints[:1]] if is_traced else [_ROW, *joints[1:], _COLUMN]
        for at, link in enumerate(chain):
            operand = self._compile(link, scope)
            found.append(graph.renamed(operand, {_ROW: names[at], _COLUMN: names[at + 1]}))
        return found, {axis for factor in found for axis in factor.axes if axis.name in joints}

    def _sum(self, expr: Sum, scope: Scope) -> Operation:
        if any(first != 1 for _, first, _ in expr.limits):
            raise InputError(f"the numerics cannot evaluate a sum that does not start at 1: {expr}")
        bound = {index: _axis(index, self._size(last)) for index, _, last in expr.limits}
        scope, summed = {**scope, **bound}, set(bound.values())
        factors, places = list(Mul.make_args(expr.function)), {}
        while grouping := self._grouping(factors, scope, summed):
            delta, index, group = grouping
            factors = [substitute(factor, {index: group}) for factor in factors if factor != delta]
            places[scope[index]] = self._position(group, scope)
        operands, joints = self._factors(factors, scope)
        if not places:
            return graph.contracted(operands, summed | joints)
        members = summed.intersection(graph.union(*(place.axes for place in places.values())))
        return graph.scattered(
            graph.contracted(operands, summed - members | joints), places, members
        )

    @staticmethod
    def _grouping(
        factors: Sequence[Expr], scope: Scope, summed: set[Axis]
    ) -> tuple[Expr, Basic, Expr] | None:
        """A factor δ(j, gₙ) that sorts the terms of a sum into many groups: it, j and gₙ."""
        for delta in (factor for factor in factors if isinstance(factor, KroneckerDelta)):
            for index, group in (delta.args, delta.args[::-1]):
                is_free = index in scope and scope[index] not in summed
                if is_free and isinstance(group, Indexed) and index not in leaves(group):
                    others = sum(isinstance(f, KroneckerDelta) and f.has(index) for f in factors)
                    if scope[index].size > _FEW_GROUPS and others == 1:
                        return delta, index, group
        return None


def _axis(index: Basic, size: int) -> Axis:
    return Axis(size, sympy.srepr(index))


def _log_multigamma(order: int, a: Array) -> Array:
    gammas = special.gammaln(a[..., None] - np.arange(order) / 2).sum(axis=-1)
    return gammas + order * (order - 1) / 4 * math.log(math.pi)
