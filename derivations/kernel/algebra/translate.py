"""From SymPy's trees to normal forms, noting what each part needs in order to be defined."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import matrices, nodes
from derivations.kernel.algebra import (
    applied,
    cases,
    densities,
    functions,
    inverses,
    letters,
    obligations,
    one_hot,
    operators,
    powers,
    sums,
    traces,
    words,
)
from derivations.kernel.algebra.binders import bind
from derivations.kernel.algebra.ring import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Atom,
    Ring,
    Scalar,
    free_in,
    show,
)
from derivations.kernel.algebra.signs import RELATIONS, is_integer, is_within, require, sign
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    SUM,
    Range,
    bound,
    form_of,
    range_of,
)
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Improper, Undefined, Unsupported
from derivations.kernel.trees import contains, leaves, outermost

MASKS = {
    ">": POSITIVE,
    ">=": NONNEGATIVE,
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "!=": NONZERO,
    "==": ZERO,
}
_IMAGINARY = type(sympy.I)
_TRIGONOMETRIC: dict[type, Callable[[Scalar, Scalar], Scalar]] = {
    sympy.cos: lambda cosine, _: cosine,
    sympy.sin: lambda _, sine: sine,
    sympy.tan: lambda cosine, sine: sine / cosine,
    sympy.cot: lambda cosine, sine: cosine / sine,
    sympy.sec: lambda cosine, _: cosine**-1,
    sympy.csc: lambda _, sine: sine**-1,
}
_OF_FORMS: dict[type, Callable[..., Any]] = {
    sympy.exp: powers.exp,
    sympy.Abs: powers.absolute,
    sympy.sinh: lambda x: (powers.exp(x) - powers.exp(-x)) / 2,
    sympy.cosh: lambda x: (powers.exp(x) + powers.exp(-x)) / 2,
    sympy.tanh: lambda x: (powers.exp(x * 2) - 1) / (powers.exp(x * 2) + 1),
    sympy.floor: functions.floor,
    sympy.ceiling: lambda x: -functions.floor(-x),
    sympy.Mod: lambda x, m: x - m * functions.floor(x / m),
    sympy.erf: functions.erf,
    sympy.erfc: lambda x: -functions.erf(x) + 1,
    sympy.beta: lambda a, b: functions.gamma(a) * functions.gamma(b) / functions.gamma(a + b),
    sympy.KroneckerDelta: lambda i, j: functions.delta(i - j),
    nodes.LogMultiGamma: functions.log_multigamma,
}
_ONLY_REAL = (sympy.Abs, sympy.floor, sympy.ceiling, sympy.Mod)
_OF_MATRICES: dict[type, Callable[..., Any]] = {
    matrices.Transpose: words.transpose,
    matrices.Inverse: inverses.inverse,
    matrices.MatrixRoot: letters.root,
    matrices.Diagonal: letters.diagonal,
    matrices.Kronecker: letters.kronecker,
    matrices.Vectorized: letters.vectorized,
    matrices.Inner: traces.trace,
    matrices.Trace: traces.trace,
    matrices.Determinant: inverses.determinant,
}


class Translator:
    """Translates under one binding of variables; `under` gives the one for a binder's body."""

    def __init__(self, ring: Ring, values: dict[Any, Any] | None = None, learns: bool = True):
        self.ring, self.values, self.learns = ring, values or {}, learns
        self.done: dict[sympy.Basic, Any] = {}
        self._inside: dict[tuple[Any, Atom], Translator] = {}

    @classmethod
    def of(cls, ring: Ring) -> Translator:
        """The one with no bindings, which keeps its work for as long as the ring keeps its own."""
        return ring.memo.setdefault(("translator",), cls(ring))

    def under(self, values: dict[Any, Any], learns: bool = True) -> Translator:
        return Translator(self.ring, {**self.values, **values}, self.learns and learns)

    def __call__(self, expr: sympy.Basic) -> Any:
        if (known := self.values.get(expr, self.done.get(expr))) is None:
            known = self.done[expr] = self._translate(expr)
        return known

    def scalar(self, expr: sympy.Basic) -> Scalar:
        if not isinstance(value := self(expr), Scalar):
            raise matrices.ShapeError("a matrix where a number belongs")
        return value

    def matrix(self, expr: sympy.Basic) -> Matrix:
        value = self(expr)
        return value if isinstance(value, Matrix) else words.identity(self.ring.one) * value

    def _translate(self, expr: Any) -> Any:
        ring, kind = self.ring, type(expr)
        if expr.is_Rational:
            return ring.number(expr.p if expr.q == 1 else fmpq(expr.p, expr.q))
        if kind in _OF_FORMS:
            return _OF_FORMS[kind](
                *map(self._real if kind in _ONLY_REAL else self.scalar, expr.args)
            )
        if kind in _OF_MATRICES:
            return _OF_MATRICES[kind](*map(self.matrix, expr.args))
        if kind in _TRIGONOMETRIC:
            return _TRIGONOMETRIC[kind](*functions.cosine_and_sine(self._real(expr.args[0])))
        if expr.is_Add:
            return self._add([self(term) for term in expr.args])
        if expr.is_Mul:
            return self._multiply([self(factor) for factor in expr.args])
        if expr.is_Pow:
            return self._power(*expr.args)
        if expr is sympy.E:
            return powers.exp(ring.one)
        if expr is sympy.I:
            return functions.imaginary(ring)
        if isinstance(expr, sympy.Symbol) or expr in (sympy.pi, sympy.EulerGamma):
            return functions.symbol(ring, expr)
        if isinstance(expr, AppliedUndef) and expr.args in ((sympy.oo,), (-sympy.oo,)):
            # A limit, of which nothing is known.
            name = rf"{expr.name}({'-' * (expr.args[0] is not sympy.oo)}\infty)"
            return functions.symbol(ring, sympy.Symbol(name, real=True))
        if isinstance(expr, sympy.Indexed | AppliedUndef):
            is_indexed = isinstance(expr, sympy.Indexed)
            leaf, indices = (expr.base, expr.indices) if is_indexed else (expr.func, expr.args)
            value = functions.element(ring, leaf, (0,) * len(indices), *map(self, indices))
            return one_hot.as_delta(value) if ring.uses_one_hot and is_indexed else value
        if isinstance(expr, nodes.Node):
            return self._node(expr)
        if isinstance(expr, sympy.Sum | sympy.Product | sympy.Integral):
            return self._ranged(expr)
        return self._function(expr)

    def _real(self, expr: sympy.Basic) -> Scalar:
        if contains(expr, _IMAGINARY):
            raise Unsupported("this function of a complex number")
        return self.scalar(expr)

    def _need(self, expr: sympy.Expr, mask: int) -> Scalar:
        """The form of `expr`, which must have one of these signs for the claim to mean anything."""
        value = self._real(expr) if mask != NONZERO else self.scalar(expr)
        if is_within(value, mask) or contains(expr, _IMAGINARY):
            return value
        if not sign(value) & mask:
            raise Undefined(f"{expr} is outside the domain")
        if not self.learns:
            return value
        parts = [factor for factor, _ in value.factors()[1]] if mask == NONZERO else [value]
        if not any(map(obligations.bare_variables, parts)):
            self._take_on(expr, value, mask)
            return value
        for part in parts:
            if not obligations.bare_variables(part):
                self._take_on(show(part), part, mask)
            elif self._discharge(part, mask):
                powers.assume_sign(part, mask)
            else:  # It stays listed, and no rule may lean on it.
                self.ring.conditions.append(RELATIONS[mask](expr, 0, evaluate=False))
        return value

    def _discharge(self, value: Scalar, mask: int) -> bool:
        """Whether `value` has these signs over its whole range, given conditions on the ends."""
        if mask == NONZERO and obligations.meets_zero(value):
            raise Improper("a term of a sum divides by zero")
        if not (conditions := obligations.at_the_ends(value, mask)):
            return conditions is not None
        if mask == NONZERO:
            # That a pole lies outside the range narrows the domain. Only a closed form needs it.
            return self.ring.evaluates_integrals and all(
                require(*condition, self.ring.provisos) for condition in conditions
            )
        for condition, signs in conditions:
            self._take_on(show(condition), condition, signs)
        return True

    def _take_on(self, expr: sympy.Expr, value: Scalar, mask: int) -> None:
        self.ring.conditions.append(RELATIONS[mask](expr, 0, evaluate=False))
        powers.assume_sign(value, mask)

    def _need_ordered(self, low: sympy.Expr, high: sympy.Expr) -> None:
        """The rules for sums count terms as high − low + 1, which an empty range may undercut."""
        count = self._real(high - low + 1)
        if not obligations.bare_variables(count):
            self._need(high - low + 1, NONNEGATIVE)
        elif obligations.at_the_ends(count, NONNEGATIVE) == []:
            powers.assume_sign(count, NONNEGATIVE)
        else:
            raise Unsupported("an inner range that may run out")

    def _add(self, terms: list[Any]) -> Any:
        if all(isinstance(term, Scalar) for term in terms):
            return self.ring.sum(terms)
        first, *rest = (term for term in terms if isinstance(term, Matrix) or term)
        if not all(isinstance(term, Matrix) for term in (first, *rest)):
            raise matrices.ShapeError("a sum of a matrix and a number")
        return sum(rest, first)

    def _multiply(self, factors: list[Any]) -> Any:
        scale = self.ring.product(factor for factor in factors if isinstance(factor, Scalar))
        chain = [factor for factor in factors if isinstance(factor, Matrix)]
        if not chain:
            return scale
        return letters.multiply_kroneckers(words.product(chain[0].shape[0], chain)) * scale

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Any:
        value, count = self(base), self._real(exponent)
        if isinstance(value, Matrix):
            return inverses.matrix_power(value, count)
        if count.integer is None:
            self._real(base)
        if not is_integer(count):
            if self._is_square(base):
                powers.assume_sign(value, NONNEGATIVE)
            self._need(base, NONNEGATIVE if is_within(count, POSITIVE) else POSITIVE)
        elif count.integer is not None and count.integer < 0:
            self._need(base, NONZERO)
        return powers.power(value, count)

    def _is_square(self, expr: sympy.Expr) -> bool:
        """Whether it is written as vᵀv, whose sign the normal form would lose."""
        is_product = isinstance(expr, matrices.Inner) and expr.args[0].is_Mul
        chain = [self.matrix(factor) for factor in expr.args[0].args] if is_product else []
        return len(chain) == 2 and words.transpose(chain[0]) == chain[1]

    def _gamma(self, argument: sympy.Expr) -> Scalar:
        if is_integer(self._real(argument)):
            self._need(argument, POSITIVE)
        return functions.gamma(self.scalar(argument))

    def _function(self, expr: Any) -> Scalar:
        first = expr.args[0] if expr.args else expr
        match expr:
            case sympy.log() if len(expr.args) == 1:
                return powers.log(self._need(first, POSITIVE))
            case sympy.gamma():
                return self._gamma(first)
            case sympy.loggamma():
                return powers.log(functions.gamma(self._need(first, POSITIVE)))
            case sympy.factorial():
                return self._gamma(first + 1)
            case sympy.binomial():
                top, bottom = map(self._real, expr.args)
                if is_integer(top) and bottom.integer is None:
                    self._need(first, NONNEGATIVE)
                return functions.binomial(top, bottom)
            case sympy.polygamma() if first.is_Integer and first >= 0:
                return functions.polygamma(int(first), self._real(expr.args[1]))
            case sympy.sign() if is_within(value := self._real(first), NONZERO):
                return powers.parity(powers.negativity(value))
            case sympy.Max() | sympy.Min():
                values = [self._real(arg) for arg in expr.args]
                return reduce(partial(powers.extreme, isinstance(expr, sympy.Max)), values)
            case sympy.Piecewise():
                return self._piecewise(expr)
            case sympy.Function():
                return functions.opaque(self.ring, expr.func, *map(self._real, expr.args))
        if expr in (sympy.nan, sympy.zoo):
            raise Undefined("a value that does not exist")
        raise Unsupported("an infinite value" if expr.is_infinite else type(expr).__name__)

    def _piecewise(self, expr: sympy.Piecewise) -> Scalar:
        """Each case times its indicator. What only one case needs to be defined is not learnt."""
        total, remaining = self.ring.zero, self.ring.one
        for value, condition in expr.args:
            if applies := powers.settle(remaining * self.indicator(condition)):
                total += applies * self.under({}, learns=applies == 1).scalar(value)
                if not (remaining := powers.settle(remaining - applies)):
                    return total
        if not cases.is_zero_in_each_case(remaining):
            raise Unsupported("cases that may leave some values out")
        return total

    def indicator(self, condition: Any) -> Scalar:
        ring = self.ring
        if isinstance(condition, sympy.And):
            return ring.product(map(self.indicator, condition.args))
        if isinstance(condition, sympy.Or):
            return ring.one - ring.product(ring.one - self.indicator(p) for p in condition.args)
        if isinstance(condition, sympy.Not):
            return ring.one - self.indicator(condition.args[0])
        if condition in (sympy.true, sympy.false):
            return ring.number(int(bool(condition)))
        if not condition.is_Relational:
            raise Unsupported("this condition")
        gap = self._real(condition.lhs) - self._real(condition.rhs)
        return cases.has_sign(gap, MASKS[condition.rel_op])

    def opened(
        self, expr: Any, taken: frozenset[Any] = frozenset()
    ) -> tuple[Atom, Translator, sympy.Expr, int]:
        """The outermost variable of a sum, a product, an integral or a total; the translator for
        its body; the body; and −1 if the range was turned round."""
        if isinstance(expr, nodes.Binder):
            body, name, space, direction = expr.body, expr.variable, expr.args[-1], 1
            if isinstance(expr, nodes.Extremum):  # Its kind of variable is part of its domain.
                space = (space, name.is_integer, getattr(name, "structure", None))
            if name.is_commutative:
                span = Range(space, sign=functions.declared_sign(name))
            else:
                span = Range(space, shape=self.shape(name))
        else:
            body, (name, *ends) = outermost(expr)
            span, direction = self._range(ends, isinstance(expr, sympy.Integral))
        used = tuple(self.values[leaf] for leaf in self.values if leaf in leaves(expr))
        variable = bound(self.ring, span, free_in(used) | taken)
        if (name, variable) not in self._inside:
            self._inside[name, variable] = self.under({name: form_of(variable)})
        return variable, self._inside[name, variable], body, direction

    def _range(self, ends: list[Any], is_integral: bool) -> tuple[Range, int]:
        if len(ends) != 2:
            raise Unsupported("an integral without limits")
        if is_integral and (ends[0] is sympy.oo or ends[1] is -sympy.oo):
            raise Unsupported("an integral from right to left over an infinite range")
        low = None if ends[0] is -sympy.oo else self.scalar(ends[0])
        high = None if ends[1] is sympy.oo else self.scalar(ends[1])
        if low is not None and high is not None:
            if not is_integral:
                self._need_ordered(*ends)
            elif is_within(high - low, NEGATIVE):
                return Range(INTEGRAL, high, low), -1
        if not is_integral and not all(is_integer(end) for end in (low, high) if end is not None):
            raise Unsupported("a sum whose limits are not known to be integers")
        return Range(INTEGRAL if is_integral else SUM, low, high), 1

    def _ranged(self, expr: Any) -> Any:
        variable, under, body, direction = self.opened(expr)
        value = under(body)
        if self.ring.cuts_ranges and isinstance(expr, sympy.Integral) and isinstance(value, Scalar):
            return cases.integral_by_cases(variable, value) * direction
        if not isinstance(expr, sympy.Product):
            return bind((variable,), value) * direction
        is_finite = range_of(variable).is_finite_sum
        if not is_finite or not isinstance(value, Scalar) or contains(body, _IMAGINARY):
            raise Unsupported("this product")
        return sums.multiply(variable, value)

    def _node(self, expr: Any) -> Any:
        ring, first = self.ring, expr.args[0]
        match expr:
            case matrices.MatrixSymbol():
                return letters.matrix_symbol(expr, self.shape(expr))
            case matrices.Member():
                return letters.matrix_symbol(first, self.shape(expr), *map(self, expr.args[1:]))
            case matrices.Applied():
                if first.structure != "general" and first.structure not in (
                    "symmetric",
                    "positive-definite",
                ):
                    raise Unsupported(f"a function that is {first.structure}")
                return applied.applied(first, (), self.shape(expr), *map(self, expr.args[1:]))
            case matrices.Unit():
                return letters.unit(*map(self.scalar, expr.args))
            case nodes.Extremum():
                return operators.extremum(self, expr)
            case matrices.Identity():
                return words.identity(self.scalar(first))
            case matrices.Ones():
                rows, columns = self.shape(expr)
                return letters.ones(rows) @ words.transpose(letters.ones(columns))
            case matrices.Block():
                return self._block(expr)
            case matrices.Entry():
                return traces.entry(self.matrix(first), *map(self.scalar, expr.args[1:]))
            case nodes.Moment():
                return operators.moment(self, expr)
            case nodes.Density():
                of, given = (tuple((str(n), self(v)) for n, v in side) for side in expr.args[1:])
                law = str(first)
                return densities.joint(ring, law, of + given) / densities.joint(ring, law, given)
            case nodes.Total():
                return self._ranged(expr)
            case nodes.Indicator():
                return self.indicator(first)
            case nodes.At():
                return self.under({expr.variable: self(expr.args[2])})(first)
            case nodes.Limit():
                return operators.limit(self, *expr.args)
            case nodes.Derivative():
                return operators.derivative(self, *expr.args)
        raise Unsupported(type(expr).__name__)

    def shape(self, expr: sympy.Expr) -> words.Shape:
        rows, columns = matrices.shape(expr)
        return self.scalar(rows), self.scalar(columns)

    def _block(self, expr: matrices.Block) -> Matrix:
        heights, widths = (tuple(map(self.scalar, own)) for own in matrices.block_sizes(expr))
        result = Matrix(self.shape(expr))
        for i, row in enumerate(expr.args):
            for j, cell in enumerate(row):
                if cell != 0:
                    right = words.transpose(letters.part(widths, j))
                    result += letters.part(heights, i) @ self.matrix(cell) @ right
        return result
