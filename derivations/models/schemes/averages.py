"""Expectations under independent factors, brought down to the moments of single unknowns.

The unknowns are averaged out one at a time. A square stays centred: E[(x − μ)²] becomes
(x − E[μ])² + Var[μ], which loses no digits when x and μ are large.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, S, Sum

from derivations.families import Distribution
from derivations.families.domains import COMPONENT, Domain, Kind
from derivations.kernel.claim import Definition
from derivations.kernel.matrices import Inner, Member, Trace, Transpose, shape
from derivations.kernel.nodes import Expectation, Variance
from derivations.kernel.trees import head, parts_of, substitute, unfold
from derivations.models.bayes.algebra.products import depends, parted, times, transposed
from derivations.models.bayes.algebra.statistics import collect, multiplied_out
from derivations.models.bayes.model import Model, Variable
from derivations.models.schemes.scheme import Moment
from derivations.models.schemes.summands import axes, with_components
from derivations.printing import pretty


class NoMoment(Exception):
    """An expectation has no closed form."""

    def __init__(self, meaning: Expr) -> None:
        self.meaning = meaning


def single(variable: Variable) -> Basic:
    """A leaf with no index that stands for one element, or for one component of it."""
    if variable.domain.kind in (Kind.VECTOR, Kind.MATRIX):
        return variable.leaf
    is_real = variable.leaf.is_positive or not variable.domain.discrete
    domain = Domain.POSITIVE if variable.leaf.is_positive else Domain.REAL
    return (domain if is_real else Domain.COUNT).leaf(variable.leaf.name)


def element(model: Model, variable: Variable) -> Expr:
    """What `single` stands for: λₖ, the component ϕₖᵥ, or a category's indicator δ(zₙ, k)."""
    if variable.choices:
        return KroneckerDelta(variable.value, axes(model, variable)[-1].index)
    if variable.domain.kind is Kind.SEQUENCE:
        return variable.value.xreplace({COMPONENT: axes(model, variable)[-1].index})
    return variable.value


@dataclass
class Averages:
    """Names the moments as they come to be needed."""

    model: Model
    # By variable and by meaning, in which `single` stands for the element.
    needed: dict[Variable, dict[Expr, Basic]] = field(default_factory=dict)

    def of(self, expr: Expr, random: Iterable[Variable]) -> Expr:
        for variable in random:
            expr = self._over(expr, variable)
        return expr

    def spelt(self, expr: Expr) -> Expr:
        """With E[…] and Var[…] in the place of the moments' names."""
        named = (pair for variable in self.needed for pair in self._named(variable))
        return unfold(expr, [Definition(name, meaning) for name, meaning in named])

    def moments(self, variable: Variable, factor: Distribution) -> tuple[Moment, ...]:
        """The value of each moment of `variable` that was needed."""
        known = {Expectation(s): value for s, value in factor.moments(variable.value).items()}
        known[Variance(variable.value)] = factor.variance
        last = [{COMPONENT: plate.index} for plate in axes(self.model, variable)[-1:]] or [{}]
        known = {substitute(meaning, last[0]): value for meaning, value in known.items()}
        found = []
        for name, meaning in self._named(variable):
            if (value := known.get(meaning)) is None:
                raise NoMoment(meaning)
            found.append(
                Moment(variable, name, meaning, with_components(self.model, variable, value))
            )
        return tuple(found)

    def _named(self, variable: Variable) -> Iterator[tuple[Expr, Expr]]:
        indices = [plate.index for plate in axes(self.model, variable)]
        own = {single(variable): element(self.model, variable)}
        for meaning, leaf in self.needed.get(variable, {}).items():
            yield _at(leaf, indices), meaning.xreplace(own)

    def _moment(self, variable: Variable, meaning: Expr, indices: Iterable[Expr]) -> Expr:
        rows, columns = shape(meaning)
        if meaning.is_commutative:
            is_positive = isinstance(meaning, Variance) or meaning.args[0].is_positive
            domain = Domain.POSITIVE if is_positive else Domain.REAL
        else:
            domain = Domain.VECTOR if columns == 1 else Domain.POSITIVE_DEFINITE
        leaf = domain.leaf(pretty(meaning), rows, indexed=bool(axes(self.model, variable)))
        return _at(self.needed.setdefault(variable, {}).setdefault(meaning, leaf), indices)

    def _over(self, expr: Expr, variable: Variable) -> Expr:
        leaf = variable.leaf
        if not depends(expr, [leaf]):
            return expr
        holders = [part for part in expr.args if depends(part, [leaf])]
        if isinstance(expr, Sum):
            return Sum(self._over(expr.function, variable), *expr.limits)
        is_linear = isinstance(expr, Mul | Inner | Trace | Transpose) and len(holders) == 1
        is_split = variable.domain is Domain.VECTOR and _degree(expr, leaf) > 1 and not expr.is_Mul
        if expr.is_Add or (is_linear and not is_split):
            parts = [self._over(part, variable) for part in expr.args]
            return (
                _scalar(expr.func, parts[0])
                if isinstance(expr, Inner | Trace)
                else expr.func(*parts)
            )
        return self._statistic(expr, variable)

    def _statistic(self, expr: Expr, variable: Variable) -> Expr:
        one = single(variable)
        found = (p for p in parts_of(expr) if isinstance(p, Indexed | Member))
        places = [part for part in found if head(part) == variable.leaf] or [variable.leaf]
        place, indices = places[0], places[0].args[1:] if places[0] != variable.leaf else ()
        if variable.choices:
            if not (isinstance(expr, KroneckerDelta) and place in expr.args):
                raise NoMoment(Expectation(expr))
            [category] = set(expr.args) - {place}
            return self._moment(variable, Expectation(one), (*indices, category))
        if len(places) > 1:
            raise NoMoment(Expectation(expr))
        local = expr.xreplace({place: one})

        def moment(meaning: Expr) -> Expr:
            return self._moment(variable, meaning, indices)

        if local == one:
            return moment(Expectation(one))
        if variable.domain is Domain.VECTOR:
            terms = multiplied_out(local, one)
            if any(_degree(term, one) > 2 for term in terms):
                raise NoMoment(Expectation(expr))
            squares = [term for term in terms if _degree(term, one) == 2]
            spread = (_contracted(term, one, moment(Variance(one))) for term in squares)
            return Add(local.xreplace({one: moment(Expectation(one))}), *spread)
        if variable.domain.kind is Kind.MATRIX:
            return moment(Expectation(local))
        row = collect(local, one)
        if one**2 in row.coefficients and set(row.coefficients) <= {one, one**2}:
            spread = row.coefficients[one**2] * moment(Variance(one))
            return local.xreplace({one: moment(Expectation(one))}) + spread
        return Add(row.rest, *(c * moment(Expectation(s)) for s, c in row.coefficients.items()))


def _at(leaf: Basic, indices: Iterable[Expr]) -> Expr:
    indices = tuple(indices)
    if not indices:
        return leaf
    return leaf[indices] if leaf.is_commutative else leaf(*indices)


def _scalar(node: type[Expr], product: Expr) -> Expr:
    return Add(*(parted(t)[0] * node(Mul(*parted(t)[1])) for t in Add.make_args(product)))


def _degree(expr: Expr, leaf: Basic) -> int:
    """The degree in a vector or matrix; above 2 if it is no polynomial."""
    if not depends(expr, [leaf]):
        return 0
    if head(expr) == leaf:
        return 1
    degrees = [_degree(part, leaf) for part in expr.args]
    if expr.is_Mul:
        return sum(degrees)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return degrees[0] * int(expr.exp)
    return max(degrees) if isinstance(expr, Add | Inner | Trace | Transpose) else 3


def _contracted(term: Expr, vector: Expr, covariance: Expr) -> Expr:
    """A product that holds a vector v twice, with `covariance` in the place of vvᵀ."""
    scalar, chain = parted(term)
    fixed, rows = S.One, []
    for factor in Mul.make_args(scalar):
        base, power = factor.as_base_exp()
        if not depends(factor, [vector]):
            fixed *= factor
            continue
        word = parted(base.args[0])[1]
        if word.count(vector) + word.count(Transpose(vector)) == 2:
            at = word.index(vector)
            turned = [*word[at + 1 :], *word[:at]]
            if turned[0] != Transpose(vector):
                raise NoMoment(Expectation(term))
            return term / factor * Trace(times(*turned[1:], covariance))
        word = word if word[0] == Transpose(vector) else [transposed(m) for m in word[::-1]]
        rows += [word] * int(power)
    # Each inner product is now vᵀa. It goes where it meets the other v.
    is_number = not chain
    if is_number:
        chain = [transposed(matrix) for matrix in rows.pop()[::-1]]
    if rows and vector in chain:
        at = chain.index(vector) + 1
        chain[at:at] = rows[0]
    elif rows:
        at = chain.index(Transpose(vector))
        chain[at:at] = [transposed(matrix) for matrix in rows[0][::-1]]
    at = chain.index(vector)
    if chain[at + 1 : at + 2] != [Transpose(vector)]:
        raise NoMoment(Expectation(term))
    product = times(*chain[:at], covariance, *chain[at + 2 :])
    return fixed * (Inner(product) if is_number else product)
