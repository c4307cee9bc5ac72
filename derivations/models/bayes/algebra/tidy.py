"""Shorter forms of a value: simplified, with its square completed, or by cases.

Matrices are handled by their shadow. The expression is simplified as if every matrix were 1×1,
the result is put back in the one order that fits the shapes, and it is kept if it agrees with
the original at a few points. That finds the Woodbury and Sherman–Morrison forms with no rule for
either.
"""

from __future__ import annotations

from collections.abc import Sequence

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    KroneckerDelta,
    Mul,
    S,
    Sum,
    count_ops,
    denom,
    expand,
    log,
    loggamma,
    sqrt,
)

from derivations.families.family import reciprocal
from derivations.kernel.claim import Claim
from derivations.kernel.decide import agrees
from derivations.kernel.matrices import (
    SCALAR,
    Determinant,
    Identity,
    Inner,
    Inverse,
    MatrixSymbol,
    Shape,
    Transpose,
    matmul,
    shape,
    transpose,
)
from derivations.kernel.trees import leaves
from derivations.models.bayes.algebra.fractions import factored
from derivations.models.bayes.algebra.products import (
    depends,
    parted,
    summed,
    times,
    with_common_factors,
)
from derivations.models.bayes.algebra.statistics import collect


def simplified(value: Expr) -> Expr:
    if value.is_Pow and value.exp == -S.Half:
        return sqrt(simplified(1 / value.base))
    shadows = _Shadows(value)
    shadow = shadows.of(value)
    return value if shadow is None else _confirmed(value, shadows.lifted(shadow, shape(value)))


def shortest_sum(value: Expr) -> Expr:
    """A fraction as a sum, where that is shorter: v + 1/τ, not (vτ + 1)/τ."""
    if not value.is_commutative or value.has(MatrixSymbol, Sum) or denom(value).has(Add):
        return value
    terms = Add.make_args(expand(value, log=False, power_exp=False, power_base=False))
    forms = [value, Add(*terms)]
    for name in sorted(value.free_symbols, key=str):
        shared = [term for term in terms if term.has(name)]
        forms.append(factored(Add(*shared)) + Add(*(t for t in terms if t not in shared)))
    return min(forms, key=count_ops)


def completed_square(value: Expr, variable: Expr) -> Expr:
    """`d + A(t − c)²` if `value` is quadratic in the variable or in a function t of it."""
    if isinstance(value, Inverse) or (value.is_Pow and not depends(value.exp, [variable])):
        inner = completed_square(value.args[0], variable)
        return value.func(inner, *value.args[1:])
    shadows = _Shadows(value)
    shadow, stand_in = shadows.of(value), shadows.of(variable)
    if shadow is None or stand_in is None:
        return value
    collected = collect(shadow, stand_in)
    found = collected.coefficients
    root = next((t for t in found if len(found) == 2 and set(found) == {t, t**2}), None)
    if root is None:
        return value
    curvature = factored(found[root**2])
    if curvature == 0:
        return value
    centre = factored(-found[root] / (2 * curvature))
    offset = factored(collected.rest - curvature * centre**2)
    is_distance = value.is_commutative and not variable.is_commutative
    size = shape(variable)[0]
    parts = (
        shadows.lifted(curvature, (size, size) if is_distance else SCALAR),
        shadows.lifted(centre, shape(variable)),
        shadows.lifted(offset, shape(value)),
    )
    if parts[0] is None or parts[1] is None or parts[2] is None:
        return value
    if variable.is_commutative:
        square = parts[0] * (root - parts[1]) ** 2
    elif is_distance:
        square = matmul(times(transpose(variable - parts[1]), parts[0], variable - parts[1]))
    else:
        square = Mul(parts[0], variable - parts[1], transpose(variable - parts[1]))
    return _confirmed(value, parts[2] + square)


def _confirmed(value: Expr, candidate: Expr | None) -> Expr:
    if candidate is None or candidate == value:
        return value
    is_exact = not value.has(MatrixSymbol)
    return candidate if is_exact or agrees(Claim(value, candidate)) else value


class _Shadows:
    def __init__(self, value: Expr) -> None:
        matrices = sorted((m for m in leaves(value) if isinstance(m, MatrixSymbol)), key=str)
        # A matrix that maps a vector has no shadow: its shape would not tell where it stood.
        kept = (m for m in matrices if m.structure != "general" or shape(m)[1] == 1)
        self.symbols = {matrix: Dummy(real=True) for matrix in kept}

    def of(self, value: Expr) -> Expr | None:
        if isinstance(value, Identity):
            return S.One
        if isinstance(value, MatrixSymbol):
            return self.symbols.get(value)
        if not value.has(MatrixSymbol, Identity):
            return value
        if not isinstance(value, Inner | Inverse | Transpose | Add | Mul) and not value.is_Pow:
            return None
        parts = [self.of(arg) for arg in value.args]
        if parts[0] is None or None in parts:
            return None
        if isinstance(value, Inner | Transpose | Inverse):
            return parts[0] ** (-1 if isinstance(value, Inverse) else 1)
        return value.func(*parts)

    def lifted(self, shadow: Expr, wanted: Shape) -> Expr | None:
        if (direct := self._sum_of_words(shadow, wanted)) is not None or wanted[0] != wanted[1]:
            return direct
        number, rest = factored(shadow).as_coeff_Mul()
        inverse = self._sum_of_words(1 / rest, wanted)
        return None if inverse is None else number * reciprocal(inverse)

    def _sum_of_words(self, shadow: Expr, wanted: Shape) -> Expr | None:
        stand_ins = list(self.symbols.values())
        shadow = factored(shadow)
        if shadow == 0 or (wanted == SCALAR and not shadow.has(*stand_ins)):
            return shadow
        numerator, denominator = shadow.as_numer_denom()
        divisor, word_below = denominator.as_independent(*stand_ins, as_Add=False)
        scalars: dict[Expr, Expr] = {}
        for term in Add.make_args(expand(numerator)):
            scalar, word = term.as_independent(*stand_ins, as_Add=False)
            scalars[word / word_below] = scalars.get(word / word_below, S.Zero) + scalar
        words = [(factored(c / divisor), self._word(word, wanted)) for word, c in scalars.items()]
        if any(word is None for _, word in words):
            return None
        return with_common_factors(Add(*(scalar * word for scalar, word in words)))

    def _word(self, monomial: Expr, wanted: Shape) -> Expr | None:
        powers = {base: e for base, e in monomial.as_powers_dict().items() if base != 1}
        columns, squares = [], []
        for matrix, stand_in in self.symbols.items():
            power = int(powers.pop(stand_in, 0))
            if shape(matrix)[1] != 1:
                squares += [matrix if power > 0 else Inverse(matrix)] * abs(power)
            elif power < 0:
                return None
            else:
                columns += [matrix] * power
        if powers:
            return None
        match len(columns), wanted == SCALAR, wanted[1] == 1:
            case 0, True, _:
                return None if squares else S.One
            case 2, True, _:
                return Inner(Mul(Transpose(columns[0]), *squares, columns[1]))
            case 1, False, True:
                return Mul(*squares, columns[0])
            case 0, False, False:
                return Mul(*squares) if squares else Identity(wanted[0])
        return None


def by_determinant_lemma(expr: Expr, variable: Basic) -> Expr:
    """Each ln|A + c·uuᵀ| with the variable in u, as ln|A| + ln(1 + c·uᵀA⁻¹u)."""

    def lemma(matrix: Expr) -> Expr | None:
        moving = [term for term in Add.make_args(matrix) if depends(term, [variable])]
        scalar, chain = parted(moving[0])
        fixed = matrix - moving[0]
        if len(moving) > 1 or len(chain) != 2 or shape(chain[0])[1] != 1 or fixed == 0:
            return None
        distance = matmul(chain[1], reciprocal(fixed), chain[0])
        return log(Determinant(fixed)) + log(1 + scalar * distance)

    determinants = [d for d in expr.atoms(Determinant) if depends(d, [variable])]
    found = {log(determinant): lemma(determinant.args[0]) for determinant in determinants}
    return expr.xreplace({old: new for old, new in found.items() if new is not None})


def by_cases(expr: Expr, indicator: Expr) -> Expr:
    """f(δ) as f(0) + δ(f(1) − f(0)), term by term, for a δ that is 0 or 1."""
    if not expr.has(indicator):
        return expr
    if expr.is_Add:
        return Add(*(by_cases(term, indicator) for term in expr.args))
    if isinstance(expr, Sum) and isinstance(indicator, KroneckerDelta):
        return summed(by_cases(expr.function, indicator), expr.limits[0])
    if expr.has(Sum) and isinstance(indicator, KroneckerDelta):
        whole = expr.func(*(by_cases(arg, indicator) for arg in expr.args))
        ones = [total for total in whole.atoms(Sum) if total.function == indicator]
        return whole.xreplace(dict.fromkeys(ones, S.One))
    absent, present = (expr.xreplace({indicator: value}) for value in (S.Zero, S.One))
    return absent + indicator * with_shifted_gammas(present - absent)


def with_shifted_gammas(expr: Expr, only: Sequence[Basic] | None = None) -> Expr:
    """ln Γ(a + 1) as ln Γ(a) + ln a, where ln Γ(a) is there too; with `only`, where a has one."""
    gammas = {g for g in expr.atoms(loggamma) if only is None or depends(g, only)}
    lower = {g: loggamma(g.args[0] - 1) for g in gammas}
    return expr.xreplace(
        {g: below + log(g.args[0] - 1) for g, below in lower.items() if below in gammas}
    )
