"""An expression as Σ coefficient · statistic + rest, where only the statistics hold the variable.

A statistic is a scalar such as ln λ or (under a Σ over k) ln πₖ, a vector μ, its square μμᵀ, or
a matrix Λ. Only what holds the variable is multiplied out, so Σ(xₙ − μ)² stays whole as the
coefficient of λ.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import prod

from sympy import (
    Add,
    Basic,
    Expr,
    Mul,
    Pow,
    S,
    Sum,
    Tuple,
    exp,
    log,
    together,
)

from derivations.errors import InputError
from derivations.families.domains import COMPONENT
from derivations.families.family import reciprocal
from derivations.kernel.matrices import (
    Identity,
    Inner,
    Inverse,
    MatrixSymbol,
    Trace,
    Transpose,
    shape,
)
from derivations.kernel.trees import outermost
from derivations.models.bayes.algebra.products import (
    depends,
    parted,
    split_logs,
    summed,
    times,
    transposed,
    with_common_factors,
)

MAX_TERMS = 2000


@dataclass(frozen=True)
class Collected:
    coefficients: Mapping[Expr, Expr]
    rest: Expr
    # The range of k, for the statistics that stand under a Σ.
    components: Tuple | None = field(default=None, compare=False)

    def term(self, statistic: Expr, change: Callable[[Expr], Expr] = lambda same: same) -> Expr:
        """A statistic times its coefficient, with common numbers and signs taken outside.

        `change` rewrites what is left inside, so the outside stays the same from row to row.
        """
        number, coefficient = _content(self.coefficients[statistic])
        coefficient = with_common_factors(change(coefficient))
        if self.components and depends(statistic, [COMPONENT]):
            return number * Sum(coefficient * statistic, self.components)
        if statistic.is_commutative:
            return Mul(number, coefficient, statistic)
        scalar, chain = parted(coefficient)
        if statistic.is_Mul:
            column, row = statistic.args
            return Mul(number, scalar, Inner(times(row, *chain, column)))
        if shape(statistic)[1] == 1:
            return Mul(number, scalar, Inner(Mul(Transpose(statistic), *chain)))
        return Mul(number, scalar, Trace(times(*chain, statistic)))

    def mapped(self, change: Callable[[Expr], Expr]) -> Collected:
        changed = {statistic: change(value) for statistic, value in self.coefficients.items()}
        return replace(self, coefficients={s: value for s, value in changed.items() if value != 0})

    @property
    def terms(self) -> Expr:
        return Add(*map(self.term, self.coefficients))


def _content(coefficient: Expr) -> tuple[Expr, Expr]:
    if not coefficient.is_Add:
        return S.One, coefficient
    numbers = [term.as_coeff_Mul()[0] for term in coefficient.args]
    size = abs(numbers[0]) if len({abs(number) for number in numbers}) == 1 else S.One
    mostly_negative = 2 * sum(bool(number < 0) for number in numbers) > len(numbers)
    content = -size if mostly_negative and all(t.free_symbols for t in coefficient.args) else size
    if all(number < 0 for number in numbers):
        content = -size
    return content, Add(*(term / content for term in coefficient.args))


def collect(expr: Expr, variable: Basic) -> Collected:
    coefficients: dict[Expr, Expr] = {}
    components = None
    alike: dict[tuple[tuple[Tuple, ...], Expr], Expr] = {}
    for limits, term in _expanded(expr, variable):
        coefficient, statistic = _split(term, variable)
        alike[limits, statistic] = alike.get((limits, statistic), S.Zero) + coefficient
    for (limits, statistic), coefficient in alike.items():
        for limit in limits:
            if not depends(statistic, [limit[0]]):
                coefficient = summed(coefficient, limit)
            elif limit[0] == COMPONENT:
                components = limit
            else:
                coefficient, statistic = _split(summed(coefficient * statistic, limit), variable)
        coefficients[statistic] = coefficients.get(statistic, S.Zero) + coefficient
    rest = coefficients.pop(S.One, S.Zero)
    kept = {statistic: value for statistic, value in coefficients.items() if value != 0}
    return Collected(kept, rest, components)


def collect_in_turn(expr: Expr, variables: Iterable[Basic]) -> tuple[list[Collected], Expr]:
    """Collect in the first variable, what is left in the second, and so on; and the last rest."""
    found = []
    for variable in variables:
        found.append(collect(expr, variable))
        expr = found[-1].rest
    return found, expr


def opened_in_turn(expr: Expr, variables: Iterable[Basic]) -> Expr:
    return reduce(opened, variables, expr)


def opened(expr: Expr, variable: Basic) -> Expr:
    """Each square of the variable multiplied out where it stands."""
    if not depends(expr, [variable]):
        return expr
    if isinstance(expr, Inner) and shape(variable)[1] == 1 and not variable.is_commutative:
        return Add(*(term for _, term in _expanded(expr, variable)))
    if expr.is_Pow and expr.base.is_Add and not expr.has(Sum):
        return Add(*(term for _, term in _expanded(expr, variable)))
    if expr.is_Add or expr.is_Mul:
        return expr.func(*(opened(arg, variable) for arg in expr.args))
    if isinstance(expr, Sum):
        return Sum(opened(expr.function, variable), *expr.limits)
    return expr


def multiplied_out(expr: Expr, variable: Basic) -> list[Expr]:
    """The terms of an expression in which no Σ holds the variable."""
    return [term for _, term in _expanded(expr, variable)]


# A term, under the sums over these ranges, innermost first.
_Term = tuple[tuple[Tuple, ...], Expr]


def _expanded(expr: Expr, variable: Basic) -> list[_Term]:
    if not depends(expr, [variable]):
        return [((), expr)]
    match expr:
        case Add():
            return [term for arg in expr.args for term in _expanded(arg, variable)]
        case Mul():
            return _multiplied(expr.args, variable)
        case Pow() if expr.exp.is_Integer and expr.exp > 0:
            return _multiplied([expr.base] * int(expr.exp), variable)
        case Pow() if not depends(expr.exp, [variable]):
            return [((), _power(expr.base, expr.exp, variable))]
        case exp():
            moving, fixed = _moving_and_fixed(Add.make_args(expr.args[0]), variable)
            return [((), exp(Add(*fixed)) * exp(Add(*moving)))]
        case Sum():
            body, limit = outermost(expr)
            return [((*limits, limit), term) for limits, term in _expanded(body, variable)]
        case log():
            rewritten = _log(expr, variable)
            return [((), expr)] if rewritten == expr else _expanded(rewritten, variable)
        case Transpose():
            return [
                (limits, transposed(term)) for limits, term in _expanded(expr.args[0], variable)
            ]
        case Inverse():
            return [((), reciprocal(_single(expr.args[0], variable)))]
        case Inner() | Trace():
            inner = _expanded(expr.args[0], variable)
            return [(limits, _scalar(expr.func, term)) for limits, term in inner]
    return [((), expr)]


def _multiplied(factors: Iterable[Expr], variable: Basic) -> list[_Term]:
    choices, has_sum = [], False
    for factor in factors:
        terms = _expanded(factor, variable)
        if any(limits for limits, _ in terms):  # two sums would confuse their indices
            terms, has_sum = ([((), factor)] if has_sum else terms), True
        choices.append(_merged(terms))
    if prod(map(len, choices)) > MAX_TERMS:
        raise InputError(f"the log joint multiplies out to over {MAX_TERMS} terms")
    return _merged(
        [
            (sum((limits for limits, _ in choice), ()), times(*(term for _, term in choice)))
            for choice in product(*choices)
        ]
    )


def _merged(terms: list[_Term]) -> list[_Term]:
    numbers: dict[_Term, Expr] = {}
    for limits, term in terms:
        number, rest = term.as_coeff_Mul()
        numbers[limits, rest] = numbers.get((limits, rest), S.Zero) + number
    return [(limits, number * rest) for (limits, rest), number in numbers.items() if number != 0]


def _scalar(node: type[Expr], term: Expr) -> Expr:
    scalar, chain = parted(term)
    if node is Inner:  # aᵀb and bᵀa are one number
        chain = min(chain, [transposed(m) for m in reversed(chain)], key=str)
    return scalar * node(Mul(*chain))


def _single(value: Expr, variable: Basic) -> Expr:
    """A sum such as Nλ + βλ as the product (N + β)λ, where it is one."""
    if not value.is_Add:
        return value
    collected = collect(value, variable)
    if collected.rest != 0 or len(collected.coefficients) != 1:
        return value
    [(statistic, coefficient)] = collected.coefficients.items()
    return with_common_factors(coefficient) * statistic


def _power(base: Expr, exponent: Expr, variable: Basic) -> Expr:
    moving, fixed = _moving_and_fixed(Mul.make_args(_single(base, variable)), variable)
    if exponent.is_integer or all(factor.is_positive for factor in moving):
        return Mul(Mul(*fixed) ** exponent, *(factor**exponent for factor in moving))
    return base**exponent


def _log(expr: log, variable: Basic) -> Expr:
    """One step towards ln θ and ln(1 + cθ), the forms in which logarithms are compared."""
    if (split := split_logs(expr)) != expr:
        return split
    argument = expr.args[0]
    if argument.is_Mul:
        sums = [f for f in argument.args if f.as_base_exp()[0].is_Add]
        if len(sums) == len(argument.args):
            return Add(*(f.as_base_exp()[1] * log(f.as_base_exp()[0]) for f in sums))
    if not argument.is_Add:
        return expr
    moving, fixed = _moving_and_fixed(argument.args, variable)
    if any(depends(term.as_numer_denom()[1], [variable]) for term in moving):
        numerator, denominator = together(argument).as_numer_denom()
        return log(numerator.expand()) - log(denominator)
    if not fixed:
        return log(_single(argument, variable))
    constant = Add(*fixed)
    if constant.is_positive and constant != 1:
        return log(constant) + log(1 + Add(*(term / constant for term in moving)))
    return expr


def _moving_and_fixed(parts: Iterable[Expr], variable: Basic) -> tuple[list[Expr], list[Expr]]:
    parts = list(parts)
    moving = [part for part in parts if depends(part, [variable])]
    return moving, [part for part in parts if part not in moving]


def _split(term: Expr, variable: Basic) -> tuple[Expr, Expr]:
    """A product as its coefficient and its statistic."""
    scalar, chain = parted(term)
    moving, fixed = _moving_and_fixed(Mul.make_args(scalar), variable)
    if any(depends(matrix, [variable]) for matrix in chain):
        return Mul(*fixed), Mul(*moving, *chain)
    outside, statistic = Mul(*fixed, *chain), Mul(*moving)
    if isinstance(variable, MatrixSymbol) and moving and not chain:
        is_vector = shape(variable)[1] == 1
        found = (_vector_statistic if is_vector else _matrix_statistic)(statistic, variable)
        if found:
            return times(outside, found[0]), found[1]
    return outside, statistic


def _vector_statistic(statistic: Expr, vector: Expr) -> tuple[Expr, Expr] | None:
    factors = []
    for factor in Mul.make_args(statistic):
        base, power = factor.as_base_exp()
        if not isinstance(base, Inner) or power not in (1, 2):
            return None
        chain = parted(base.args[0])[1]
        if chain[0] != Transpose(vector):
            chain = [transposed(matrix) for matrix in reversed(chain)]
        if chain[0] != Transpose(vector):
            return None
        factors += [chain[1:]] * int(power)
    square = vector * Transpose(vector)
    if len(factors) == 1 and factors[0][-1] == vector:
        found = Mul(*factors[0][:-1]) if factors[0][:-1] else Identity(shape(vector)[0]), square
    elif len(factors) == 1:
        found = Mul(*factors[0]), vector
    elif len(factors) == 2:
        one, other = (Mul(*chain) for chain in factors)
        found = (one * transposed(other) + other * transposed(one)) / 2, square
    else:
        return None
    return None if depends(found[0], [vector]) else found


def _matrix_statistic(statistic: Expr, matrix: Expr) -> tuple[Expr, Expr] | None:
    if not isinstance(statistic, Inner | Trace):
        return None
    chain = parted(statistic.args[0])[1]
    places = [at for at, factor in enumerate(chain) if depends(factor, [matrix])]
    if len(places) != 1 or chain[places[0]] not in (matrix, Inverse(matrix)):
        return None
    around = [*chain[places[0] + 1 :], *chain[: places[0]]]
    return Mul(*around) if around else Identity(shape(matrix)[0]), chain[places[0]]
