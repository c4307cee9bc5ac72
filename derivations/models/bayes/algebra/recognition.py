"""Which family has these sufficient statistics and this support, and with which parameters.

A family's own log density is collected, with unknown parameters, in the same way as the row.
Matching the two gives equations, which are solved one unknown at a time. So there is no table of
conjugate pairs, and a declared family is recognised with no further code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations

from sympy import Add, Basic, Expr, Mul, S, Sum, exp, gamma, log, loggamma

from derivations.families import FAMILIES, Distribution, Family
from derivations.families.domains import Support
from derivations.families.family import Spelling, reciprocal
from derivations.kernel.matrices import Identity, Inner, Inverse, shape
from derivations.kernel.trees import head, leaves
from derivations.models.bayes.algebra.products import depends, parted, split_logs, times
from derivations.models.bayes.algebra.statistics import Collected, collect
from derivations.models.bayes.algebra.tidy import simplified
from derivations.models.bayes.model import Variable
from derivations.models.bayes.names import value_of

_Equation = tuple[Expr, Expr]


@dataclass(frozen=True)
class Match:
    """A family, and the value of each parameter in terms of the row and those solved before it."""

    family: Family
    size: Expr | None
    # Each with the placeholder that the later values know it by.
    solved: tuple[tuple[Spelling, Expr, Expr], ...]

    def distribution(self, settle: Callable[[Spelling, Expr], Expr]) -> Distribution:
        """`settle` gives each value, in turn, the form that it is to have, such as a name."""
        settled: dict[Expr, Expr] = {}
        arguments = {}
        order = [self.family.parameter(spelling.name) for spelling, _, _ in self.solved]
        waiting = [self.solved[order.index(parameter)] for parameter in self.family.parameters]
        while waiting:  # in the family's order, as far as their dependence allows
            ready = next(item for item in waiting if not item[2].has(*(w[1] for w in waiting)))
            waiting.remove(ready)
            spelling, placeholder, value = ready
            settled[placeholder] = settle(spelling, _put(value, settled))
            arguments[spelling.name] = settled[placeholder]
        return self.family(size=self.size, **arguments)


def recognise(
    row: Collected, variable: Variable, where: Support, like: Distribution, size: Expr | None
) -> Match | None:
    """The family of `like`, in its spelling, if it fits; otherwise the simplest that does."""
    candidates = [
        family
        for family in FAMILIES.values()
        if (family.domain.kind, family.domain.discrete)
        == (where.domain.kind, where.domain.discrete)
        and (size is not None or not family.sized)
    ]
    candidates.sort(key=lambda family: (family is not like.family, len(family.parameters)))
    for family in candidates:
        spellings = [
            next(
                (s for s in p.spellings if s.name in like.arguments and family is like.family),
                p.spellings[0],
            )
            for p in family.parameters
        ]
        if match := _matched(family, spellings, row, variable, where, like, size):
            return match
    return None


def _matched(
    family: Family,
    spellings: list[Spelling],
    row: Collected,
    variable: Variable,
    where: Support,
    like: Distribution,
    size: Expr | None,
) -> Match | None:
    unknowns = {}
    for parameter, spelling in zip(family.parameters, spellings, strict=True):
        leaf = parameter.domain.leaf(f"?{spelling.name}", size)
        unknowns[value_of(leaf, parameter.domain)] = spelling
    template = family(size=size, **{s.name: unknown for unknown, s in unknowns.items()})
    own = template.support
    ends = [(own.lower, where.lower), (own.upper, where.upper)]
    ends += [(own.total, where.total)] if own.total is not None and where.total is not None else []
    if any(a != b and (b.is_infinite or not a.has(*unknowns)) for a, b in ends):
        return None
    pattern = collect(split_logs(template.log_density(variable.value)), variable.leaf)
    if family.from_coefficient:
        return _from_coefficient(family, unknowns, pattern, row, size)
    solutions = (
        _solved([*ends, *equations], unknowns)
        for equations in _pairings(pattern, row, variable.leaf, list(unknowns))
    )
    matches = [Match(family, size, solved) for solved in solutions if solved is not None]

    # Of two equal readings, take the one that keeps a parameter such as the number of trials.
    def kept(match: Match) -> int:
        return sum(like.arguments.get(s.name) == value for s, _, value in match.solved)

    return max(matches, key=kept, default=None)


def _from_coefficient(
    family: Family,
    unknowns: Mapping[Expr, Spelling],
    pattern: Collected,
    row: Collected,
    size: Expr,
) -> Match | None:
    if set(row.coefficients) != set(pattern.coefficients) or not family.from_coefficient:
        return None
    [(unknown, spelling)], [coefficient] = unknowns.items(), row.coefficients.values()
    return Match(family, size, ((spelling, unknown, family.from_coefficient(coefficient, size)),))


def _pairings(
    pattern: Collected, row: Collected, variable: Basic, unknowns: list[Expr]
) -> Iterator[list[_Equation]]:
    """The equations of each way to pair the statistics of a family with those of the row."""
    open_ = [statistic for statistic in pattern.coefficients if statistic.has(*unknowns)]
    plain = [statistic for statistic in pattern.coefficients if statistic not in open_]
    others = [statistic for statistic in row.coefficients if statistic not in plain]
    if len(others) != len(open_):
        return
    for order in permutations(others):
        equations = [(pattern.coefficients[s], row.coefficients.get(s, S.Zero)) for s in plain]
        for own, found in zip(open_, order, strict=True):
            (outline, holes), (other, values) = _outline(own, variable), _outline(found, variable)
            if outline != other:
                break
            equations.append((pattern.coefficients[own], row.coefficients[found]))
            equations += zip(holes, values, strict=True)
        else:
            yield equations


def _outline(expr: Expr, variable: Basic) -> tuple[object, list[Expr]]:
    """`expr` as offset + factor · core, from the outside in: the cores, and all the rest."""
    moving = [term for term in Add.make_args(expr) if depends(term, [variable])]
    if len(moving) != 1:
        return expr, []
    cores = [factor for factor in Mul.make_args(moving[0]) if depends(factor, [variable])]
    offset, core = expr - moving[0], cores[0]
    factor = Mul(*(factor for factor in Mul.make_args(moving[0]) if factor not in cores))
    if len(cores) > 1 or head(core) == variable:
        return Mul(*cores), [offset, factor]
    if isinstance(core, Inner):
        _, *between, column = parted(core.args[0])[1]
        outline, values = _outline(column, variable)
        weight = factor * (Mul(*between) if between else Identity(shape(column)[0]))
        return (Inner, outline), [offset, weight, *values]
    if isinstance(core, log) and isinstance(core.args[0], gamma):  # SymPy's way for whole numbers
        core = loggamma(core.args[0].args[0], evaluate=False)
    moving_args = [at for at, arg in enumerate(core.args) if depends(arg, [variable])]
    if moving_args != [0]:
        return core, [offset, factor]
    outline, values = _outline(core.args[0], variable)
    rest = [] if isinstance(core, Sum) else list(core.args[1:])
    return (core.func, outline), [offset, factor, *rest, *values]


def _solved(
    equations: list[_Equation], unknowns: Mapping[Expr, Spelling]
) -> tuple[tuple[Spelling, Expr, Expr], ...] | None:
    values: dict[Expr, Expr] = {}
    pending = list(equations)
    while len(values) < len(unknowns):
        for left, right in pending:
            missing = [u for u in unknowns if u not in values and left.has(u)]
            value = isolated(left, missing[0], right) if len(missing) == 1 else None
            if value is not None:
                pending.remove((left, right))
                values[missing[0]] = value
                break
        else:
            return None
    full: dict[Expr, Expr] = {}
    for unknown, value in values.items():
        full[unknown] = _put(value, full)
        must_be_positive = unknown.is_positive or shape(unknown)[1] != 1
        if full[unknown].has(S.ComplexInfinity, S.NaN) or (
            must_be_positive
            and (full[unknown] == 0 or full[unknown].is_positive is False)
            and (full[unknown].is_commutative)
        ):
            return None
    for left, right in pending:
        if left != right and (gap := _put(left, full) - right) != 0 and simplified(gap) != 0:
            return None
    return tuple((unknowns[unknown], unknown, value) for unknown, value in values.items())


def isolated(left: Expr, unknown: Expr, right: Expr) -> Expr | None:
    """The unknown from `left = right`, if it occurs once and each operation can be undone."""
    if left == unknown:
        return right
    holding = [arg for arg in left.args if arg.has(unknown)]
    if len(holding) != 1:
        return None
    [inner] = holding
    if left.is_Add:
        right = right - (left - inner)
    elif left.is_Mul:
        at = left.args.index(inner)
        before, after = Mul(*left.args[:at]), Mul(*left.args[at + 1 :])
        right = times(reciprocal(before), right, reciprocal(after))
    elif left.is_Pow and inner == left.base:
        right = right ** (1 / left.exp)
    elif isinstance(left, Inverse):
        right = reciprocal(right) if right != 0 else S.ComplexInfinity
    elif isinstance(left, log | exp):
        right = exp(right) if isinstance(left, log) else log(right)
    else:
        return None
    return isolated(inner, unknown, right)


def _put(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Substitute, and take scalars and double inverses out of each inverse."""
    if expr in values:
        return values[expr]
    if leaves(expr).isdisjoint(map(head, values)):
        return expr
    parts = [_put(arg, values) for arg in expr.args]
    if isinstance(expr, Inverse):
        return reciprocal(parts[0])
    return times(*parts) if expr.is_Mul else expr.func(*parts)
