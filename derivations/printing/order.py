"""The order in which people write terms and factors."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sympy
from sympy import (
    Add,
    Basic,
    Expr,
    Indexed,
    Integral,
    Mul,
    Pow,
    Product,
    Rational,
    S,
    Sum,
    Symbol,
    default_sort_key,
    exp,
    gamma,
    log,
    loggamma,
    preorder_traversal,
)

from derivations.kernel.matrices import Entry, Inner, MatrixSymbol, Member, Trace, Transpose
from derivations.kernel.nodes import (
    BigO,
    Density,
    Derivative,
    Dots,
    Limit,
    LittleO,
    LogMultiGamma,
    Rounded,
    Total,
)
from derivations.kernel.trees import head, leaves
from derivations.printing.names import GREEK, name_box
from derivations.printing.notation import is_notated
from derivations.printing.text import text

# These reach to the right as far as the product goes, so they stand last or in brackets.
OPERATORS = (Sum, Product, Integral, Total, Limit, Derivative, sympy.Limit, sympy.Derivative)
LOGARITHMS = (log, loggamma, LogMultiGamma)
REMAINDERS = (BigO, LittleO, Dots)
_NAMES = (Symbol, Indexed, MatrixSymbol, Member)
_ABOVE_ANY_POWER = 1000


def factors_of(term: Expr) -> list[Expr]:
    """The factors of a product, through any products left unevaluated inside it."""
    if isinstance(term, Mul):
        return _without_double_negative(
            [factor for arg in term.args for factor in factors_of(over_one_bar(arg))]
        )
    if isinstance(term, Sum) and is_negative(term.function):  # −∑ x, not ∑ (−x)
        return [S.NegativeOne, Sum(Mul(-1, term.function, evaluate=False), *term.limits)]
    return [term]


def _without_double_negative(factors: list[Expr]) -> list[Expr]:
    """β(ν − D + 1), not −β(D − ν − 1)."""
    if len(factors) > 2 and _has_minus(factors):
        for at, factor in enumerate(factors):
            negatives = sum(map(is_negative, factor.args)) if isinstance(factor, Add) else 0
            if 2 * negatives > len(factor.args) and not factor.has(Sum):
                flipped = Add(*(-term for term in factor.args), evaluate=False)
                return [S.NegativeOne, *factors[:at], flipped, *factors[at + 1 :]]
    return factors


def _has_minus(factors: list[Expr]) -> bool:
    return sum(bool(f.is_Number and f.is_extended_negative) for f in factors) % 2 == 1


def over_one_bar(expr: Basic) -> Basic:
    """Undo SymPy's spreading of a denominator over a sum: (ν + 1)/2, not ν/2 + 1/2."""
    if not isinstance(expr, Add):
        return expr
    coefficients = [term.as_coeff_Mul(rational=True)[0] for term in expr.args]
    denominator, *others = {coefficient.q for coefficient in coefficients}
    if others or denominator == 1:
        return expr
    if all(coefficient < 0 for coefficient in coefficients):
        denominator = -denominator
    numerator = Add(*(term * denominator for term in expr.args), evaluate=False)
    return Mul(Rational(1, denominator), numerator, evaluate=False)


def is_negative(term: Expr) -> bool:
    return _has_minus(factors_of(term))


def base_of(factor: Expr) -> Expr:
    return factor.base if isinstance(factor, Pow) else factor


def is_density(expr: Basic) -> bool:
    return isinstance(expr, Density) or (is_notated(expr) and bool(expr.notation().given))


@dataclass(frozen=True)
class Order:
    """Terms fall in powers of the `varying` symbols, which stand last in each product."""

    varying: frozenset[Basic]

    def varies(self, expr: Basic) -> bool:
        return not self.varying.isdisjoint(leaves(expr))

    def terms(self, terms: Sequence[Expr]) -> list[Expr]:
        remainders = [term for term in terms if term.has(*REMAINDERS)]
        if 0 < len(remainders) < len(terms):
            # A series rises towards its remainder.
            kept = self.terms([term for term in terms if term not in remainders])
            small = leaves(sympy.Tuple(*remainders)) or leaves(sympy.Tuple(*kept))
            return [*sorted(kept, key=lambda term: abs(_degree(term, small))), *remainders]
        if any(isinstance(term, Add) for term in terms):  # grouped by hand
            return [t for group in terms for t in self.terms(Add.make_args(group))]
        names = sorted({n for term in terms for n in _powers(term)}, key=_term_name_key)
        # A name that stands alone comes first, as a prior's parameter does in b + Nx².
        lone = {t for t in terms if t in names and sum(other.has(t) for other in terms) == 1}
        ordered = sorted(terms, key=lambda term: self._term_key(term, names, lone))
        if len(ordered) == 2 and ordered[1] == 1 and _is_ratio(ordered[0]):
            return ordered[::-1]
        positive = [term for term in ordered if not is_negative(term)]
        if positive and (self._degree(ordered[0]) <= 1 or _is_plain_difference(ordered)):
            ordered.remove(positive[0])
            ordered.insert(0, positive[0])
        return ordered

    def factors(self, factors: Iterable[Expr]) -> list[Expr]:
        return sorted(factors, key=self._factor_key)

    def _term_key(self, term: Expr, names: list[Basic], lone: set[Expr]) -> tuple[object, ...]:
        factors, powers = factors_of(term), _powers(term)
        has_sum = term.has(Sum, Product)
        if densities := [node for node in preorder_traversal(term) if is_density(node)]:
            return 0, is_negative(term), not has_sum, self._density_key(densities[0])
        exponents = [-powers.get(name, 0) for name in names]
        if self.varies(term):
            core = [factor for factor in factors if self.varies(factor)]
            size = sum(_size(f) for f in core if isinstance(f, LOGARITHMS))
            degrees = [-_degree(term, frozenset([v])) for v in sorted(self.varying, key=str)]
            return (
                1,
                -self._degree(term),
                size,
                degrees,
                not has_sum,
                exponents,
                default_sort_key(term),
            )
        if logarithms := [factor for factor in factors if _is_logarithmic(factor)]:
            return 3, _logarithm_key(logarithms[0]), is_negative(term), default_sort_key(term)
        functions = sum(not isinstance(base_of(f), (*_NAMES, Add)) for f in factors if f.args)
        rank = (
            term not in lone,
            term in lone and _is_observation(term),
            bool(functions),
            has_sum,
            term.has(Transpose),
        )
        return 4 if term.is_number else 2, term.is_Number, rank, exponents, _size(term), str(term)

    def _degree(self, term: Expr) -> float:
        return _degree(term, self.varying)

    def _density_key(self, node: Basic) -> tuple[object, ...]:
        """The likelihood, then the priors from the most conditional to the least."""
        if isinstance(node, Density):
            return 0, -len(node.args[2]), str(node)
        notation = node.notation()
        is_prior = any(map(self.varies, notation.of))
        return 1, not self.varies(node), is_prior, -len(leaves(node)), str(node)

    def _factor_key(self, factor: Expr) -> tuple[object, ...]:
        base, varies = base_of(factor), self.varies(factor)
        if isinstance(factor, LOGARITHMS):
            return 5, varies, default_sort_key(factor)
        if isinstance(factor, OPERATORS):
            return 4, varies, default_sort_key(factor)
        if is_density(base):
            return 3, self._density_key(base)
        if isinstance(factor, exp):
            return 2, varies, default_sort_key(factor)
        if isinstance(base, Rounded):
            kind = 0
        elif base.is_number and not base.is_Function:
            kind = 0 if base.is_Number else 1
        elif isinstance(base, _NAMES):
            return 1, varies, 2, _factor_name_key(base), default_sort_key(factor)
        else:
            kind = 3 if isinstance(base, Add) else 5 if isinstance(base, Inner | Trace) else 4
        return 1, varies, kind, (_size(factor),), default_sort_key(factor)


def _degree(expr: Basic, varying: frozenset[Basic]) -> float:
    if varying.isdisjoint(leaves(expr)):
        return 0
    match expr:
        case Symbol() | Indexed() | MatrixSymbol() | Member():
            return 1
        case Mul():
            return sum(_degree(arg, varying) for arg in expr.args)
        case Add():
            return max(_degree(arg, varying) for arg in expr.args)
        case Pow() if expr.exp.is_Rational:
            return _degree(expr.base, varying) * float(expr.exp)
        case Sum() | Inner() | Trace() | Transpose() | Entry():
            return _degree(expr.args[0], varying)
    return _ABOVE_ANY_POWER if isinstance(expr, LOGARITHMS) else 1


def _powers(term: Expr) -> dict[Basic, float]:
    """The names that are factors of a term, with their exponents."""
    return {
        base_of(factor): abs(float(factor.exp)) if isinstance(factor, Pow) else 1
        for factor in factors_of(term)
        if isinstance(base_of(factor), _NAMES)
        and (not isinstance(factor, Pow) or factor.exp.is_Rational)
    }


def _spelling(name: Basic) -> str:
    """How a name looks, with its numbers padded so that x₂ sorts before x₁₀."""
    spelling = text(name_box(head(name).name))
    return re.sub("[₀-₉]+", lambda digits: digits[0].rjust(6, "₀"), spelling)


def _is_observation(name: Basic) -> bool:
    return isinstance(name, Indexed | Member) or "*" in _spelling(name)


def _term_name_key(name: Basic) -> tuple[object, ...]:
    """Observations, then small letters, then capitals: xₙ − m, and a + N/2."""
    spelling, is_observation = _spelling(name), _is_observation(name)
    return not is_observation, spelling[0].isupper(), spelling, str(name)


def _factor_name_key(name: Basic) -> tuple[object, ...]:
    """Counts, then Greek, then Latin, then observations: Nλm, and λxₙ."""
    spelling, is_observation = _spelling(name), _is_observation(name)
    is_count = spelling[0].isupper() and bool(name.is_integer)
    is_letter = not spelling[0].isdigit()
    return is_letter, is_observation, not is_count, spelling[0] not in GREEK.values(), spelling


def _logarithm_key(logarithm: Expr) -> tuple[object, ...]:
    """Like logarithms stand together: ln Γ(â) − ln Γ(a) + a ln b − â ln b̂ − ln 2π."""
    names = (leaf for leaf in leaves(logarithm) if not isinstance(leaf, type))
    letters = sorted(_spelling(name)[0] for name in names)
    is_gamma = logarithm.has(gamma, loggamma, LogMultiGamma)
    return logarithm.is_number, isinstance(logarithm, Sum), not is_gamma, len(letters), letters


def _is_logarithmic(factor: Expr) -> bool:
    if isinstance(factor, Sum):
        return any(map(_is_logarithmic, factors_of(factor.function)))
    return isinstance(factor, LOGARITHMS)


def _size(expr: Basic) -> int:
    return sum(1 for _ in preorder_traversal(expr))


def _is_ratio(term: Expr) -> bool:
    """Whether this is the small part of a `1 + …`, as in a Student t or a logistic."""
    return any(
        isinstance(f, exp | Inner) or (isinstance(f, Pow) and (f.exp.is_negative or f.base.is_Add))
        for f in factors_of(term)
    )


def _is_plain_difference(terms: list[Expr]) -> bool:
    return len(terms) == 2 and terms[1].is_Number
