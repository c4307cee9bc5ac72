"""Small rewrites of products, sums and logarithms, for scalars and matrices alike."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from sympy import Add, Basic, Expr, Mul, S, Sum, Tuple, exp, log, pi

from derivations.families.family import reciprocal
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import (
    Determinant,
    Identity,
    Inner,
    Inverse,
    MatrixSymbol,
    Member,
    Transpose,
    shape,
)
from derivations.kernel.trees import head, leaves, unfold


def depends(expr: Basic, names: Iterable[Basic]) -> bool:
    return not leaves(expr).isdisjoint(names)


def parted(product: Expr) -> tuple[Expr, list[Expr]]:
    """The scalar factor of a product, and its matrices in order, less those that cancel."""
    scalars, factors = product.args_cnc()
    chain: list[Expr] = []
    for factor in factors:
        base, power = factor.as_base_exp()
        for matrix in [base] * int(power):
            if chain and (chain[-1] == Inverse(matrix) or matrix == Inverse(chain[-1])):
                chain[-1] = Identity(shape(matrix)[0])
            else:
                chain.append(matrix)
    return Mul(*scalars), [m for m in chain if not isinstance(m, Identity)] or chain[:1]


def times(*factors: Expr) -> Expr:
    scalar, chain = parted(Mul(*factors))
    if scalar.is_Number and len(chain) == 1:  # SymPy does this for scalars only
        return Add(*(scalar * term for term in Add.make_args(chain[0])))
    return Mul(scalar, *chain)


def put_in(expr: Expr, definitions: Iterable[Definition]) -> Expr:
    """Definitions unfolded, with scalars taken out of transposes and inverses that cancel gone."""
    return _evened(unfold(expr, definitions))


def _evened(expr: Expr) -> Expr:
    if not expr.has(MatrixSymbol) or isinstance(expr, MatrixSymbol | Member | Tuple):
        return expr
    parts = [_evened(arg) for arg in expr.args]
    if isinstance(expr, Transpose | Inverse):
        return (transposed if isinstance(expr, Transpose) else reciprocal)(parts[0])
    if isinstance(expr, Inner):
        scalar, chain = parted(parts[0])
        return scalar * Inner(Mul(*chain)) if scalar != 0 else scalar
    return times(*parts) if expr.is_Mul else expr.func(*parts)


def transposed(value: Expr) -> Expr:
    """The transpose, pushed down to the vectors. A square matrix is symmetric, unless it maps."""
    if value.is_commutative:
        return value
    if isinstance(value, Transpose):
        return value.args[0]
    if value.is_Mul:
        scalar, chain = parted(value)
        return Mul(scalar, *map(transposed, reversed(chain)))
    rows, columns = shape(value)
    maps = isinstance(head(value), MatrixSymbol) and head(value).structure == "general"
    return value if rows == columns and not maps else Transpose(value)


def summed(body: Expr, limit: Tuple) -> Expr:
    """Σ body, term by term, with what is free of the index taken outside."""
    index, lower, upper = limit
    total = S.Zero
    for term in Add.make_args(body):
        scalar, chain = parted(term)
        inside = [f for f in Mul.make_args(scalar) if depends(f, [index])]
        outside = [f for f in Mul.make_args(scalar) if not depends(f, [index])]
        moving = [at for at, matrix in enumerate(chain) if depends(matrix, [index])]
        first, last = (moving[0], moving[-1] + 1) if moving else (0, 0)
        core = Mul(*inside, *chain[first:last])
        if core == 1:
            core = upper - lower + 1
        elif core.is_Add:
            core = summed(core, limit)
        else:
            core = Sum(core, limit)
        total += Mul(*outside, *chain[:first], core, *chain[last:])
    return total


def with_common_factors(value: Expr) -> Expr:
    """A sum with the symbols that all its terms share taken out; its numbers stay inside."""
    if not value.is_Add:
        return value
    terms = [parted(term) for term in value.args]
    factors = [{f for f in Mul.make_args(scalar) if not f.is_number} for scalar, _ in terms]
    common = Mul(*reduce(set.intersection, factors))
    leading = terms[0][1][:1]
    if any(chain[:1] != leading for _, chain in terms) or len({len(c) > 1 for _, c in terms}) > 1:
        leading = []
    rest = Add(*(Mul(scalar / common, *chain[len(leading) :]) for scalar, chain in terms))
    return Mul(common, *leading, rest)


def split_logs(expr: Expr) -> Expr:
    """Logarithms of products, powers and scaled matrices, as sums. ln 2π stays whole."""
    if not expr.has(log):
        return expr
    if isinstance(expr, log):
        return _log_of(split_logs(expr.args[0]))
    return expr.func(*(split_logs(arg) if isinstance(arg, Expr) else arg for arg in expr.args))


def _log_of(value: Expr) -> Expr:
    if isinstance(value, Determinant):
        return _log_determinant(value.args[0])
    if value.is_Pow and (value.base.is_positive or not value.exp.is_even):
        return value.exp * _log_of(value.base)
    if isinstance(value, exp):
        return value.args[0]
    if value.is_Rational and value.p == 1:
        return -log(value.q)
    if value.is_Mul and value != 2 * pi:
        known = [factor for factor in value.args if factor.is_positive]
        if known:
            rest = Mul(*(factor for factor in value.args if not factor.is_positive))
            return Add(*map(_log_of, known), _log_of(rest))
    return log(value)


def _log_determinant(matrix: Expr) -> Expr:
    scalar, chain = parted(matrix)
    total = shape(matrix)[0] * _log_of(scalar)
    if len(chain) > 1:
        return total + log(Determinant(Mul(*chain)))
    if isinstance(chain[0], Inverse):
        return total - _log_determinant(reciprocal(chain[0]))
    return total if isinstance(chain[0], Identity) else total + log(Determinant(chain[0]))


def without_constants(expr: Expr, names: Iterable[Basic]) -> Expr:
    """The terms of `expr`, also those under a Σ, that depend on one of `names`."""
    names = frozenset(names)
    if not depends(expr, names):
        return S.Zero
    if expr.is_Add:
        return Add(*(without_constants(term, names) for term in expr.args))
    if isinstance(expr, Sum):
        return Sum(without_constants(expr.function, names), *expr.limits)
    moving = [factor for factor in Mul.make_args(expr) if depends(factor, names)]
    if expr.is_Mul and len(moving) == 1:
        return Mul(*(without_constants(f, names) if f in moving else f for f in expr.args))
    return expr
