"""What a claim says about the values that its leaves may take."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Unsupported
from derivations.kernel.points.draws import Domain
from derivations.kernel.points.moments import StatedMoment, stated_moment
from derivations.kernel.points.world import SHARED
from derivations.kernel.trees import (
    RANGED,
    arguments,
    contains,
    evaluated,
    head,
    interned,
    leaves,
    parts_like,
    parts_of,
)

# The largest sizes drawn: of a plain sum, a nested one, a matrix, and where each term is costly.
_PLAIN, _NESTED, _DIMENSION, _COSTLY = 9, 5, 4, 3
_MOMENTS = (nodes.Expectation, nodes.Variance, nodes.Covariance)
_PLAIN_NAMES = (sympy.Symbol, sympy.Indexed)
_WITHOUT_BOUNDS = (facts.Random, facts.Independent, facts.IsInteger)
_SIZED = (matrices.MatrixSymbol, matrices.Identity, matrices.Ones, matrices.Unit)
_SUBSCRIPTED = (sympy.Indexed, matrices.Member, matrices.Entry, matrices.Unit)


class Survey:
    def __init__(self, claim: Claim) -> None:
        self.whole = sympy.Tuple(claim.left, claim.right, *claim.hypotheses)
        # Grouped side by side, since the next claim often has one of the same sides.
        self._by_type = [_by_type(part) for part in self.whole.args]
        self.spaces = self._spaces()
        stated = {leaf for f in claim.hypotheses if type(f) is facts.IsInteger for leaf in f.args}
        # No two outcomes share a real value, so the X and x of E[Y | X = x] are drawn whole.
        self.made_whole = self._matched(claim.hypotheses) - stated
        self.domains = self._domains(stated | self.made_whole)
        self.integers = {leaf for leaf, domain in self.domains.items() if domain.is_integer}
        sums = self.parts(sympy.Sum, sympy.Product)
        self.integers.update(limit[0] for part in sums for limit in part.args[1:])
        # Each random leaf, and whether it is independent of all the others.
        self.random: dict[Any, bool] = {}
        self.relations: list[sympy.Basic] = []
        # Equations, each with the indices that it holds for.
        self.equations: list[tuple[tuple[sympy.Symbol, ...], sympy.Basic]] = []
        # By sequence: a pattern such as `x[n]`, and a relation that holds for each such element.
        self.element_relations: dict[Any, list[tuple[sympy.Basic, sympy.Basic]]] = {}
        self.undrawable: set[sympy.Basic] = set()
        for fact in claim.hypotheses:
            self._sort(fact)
        # The structure that an equation such as UᵀU = I gives a general matrix.
        self.structures: dict[Any, str] = {}
        for leaf, structure in filter(None, (_structure(fact) for _, fact in self.equations)):
            both = {structure, self.structures.get(leaf)}
            self.structures[leaf] = (
                "projection" if both == {"symmetric", "idempotent"} else structure
            )
        self.moments = self._stated_moments()
        given = [item for part in self.parts(*_MOMENTS) for item in part.given]
        # What is given takes few values, or it would tell the outcome.
        self.given = {
            leaf for item in given if isinstance(item, sympy.Expr) for leaf in leaves(item)
        }
        self.outcome_counts = self._outcome_counts(bool(given))
        self._check_extrema()

    def parts(self, *kinds: type) -> list[Any]:
        """The subexpressions of exactly these types, in the sides and the hypotheses."""
        return [part for found in self._by_type for kind in kinds for part in found.get(kind, ())]

    @cached_property
    def landmarks(self) -> tuple[fmpq, ...]:
        marks = {abs(fmpq(part.p, part.q)) for part in self.parts(sympy.Integer, sympy.Rational)}
        return tuple(sorted(mark for mark in marks if mark > 3 or 0 < mark < fmpq(1, 4)))

    @cached_property
    def governed(self) -> set[tuple[Any, int]]:
        """Each sequence that an equation holds for at all indices, and how many it has."""
        return {
            (head(part), len(arguments(part)))
            for names, equation in self.equations
            for part in parts_like(equation, sympy.Indexed, matrices.Member)
            if not leaves(part).isdisjoint(names)
        }

    @cached_property
    def free_indices(self) -> list[sympy.Expr]:
        """The subscripts of the sides, such as t − 1, that are whole and that nothing runs over."""
        sides = sympy.Tuple(*self.whole.args[:2])
        ranged = {own[0] for part in self.parts(*RANGED) for own in part.limits}
        ranged |= {part.variable for part in self.parts(nodes.Total, nodes.Extremum, nodes.Limit)}
        whole = (leaves(sides) & self.integers) - ranged - self.random.keys()
        elements = parts_like(sides, sympy.Indexed, matrices.Member)
        found = (index for part in elements for index in arguments(part))
        return [index for index in dict.fromkeys(found) if leaves(index) <= whole]

    def _stated_moments(self) -> dict[sympy.Basic, StatedMoment]:
        """The equations that are met by moving outcomes, since nothing else in them can move."""
        found = {}
        for names, equation in self.equations if self.random else ():
            if (moment := stated_moment(equation)) is None:
                continue
            is_shared = sum(moment.value in leaves(other) for _, other in self.equations) > 1
            is_name = isinstance(moment.value, sympy.Symbol | matrices.MatrixSymbol)
            if (
                (names or is_shared or not is_name)
                and leaves(moment.value).isdisjoint(self.random)
                and all(self._is_free(head(variable)) for variable in moment.variables)
            ):
                found[equation] = moment
        return found

    def _is_free(self, leaf: Any) -> bool:
        if leaf not in self.random or leaf in self.element_relations:
            return False
        if isinstance(leaf, matrices.MatrixSymbol):
            return leaf.structure == "general"
        return self.domains[leaf] == Domain() and not any(leaf in leaves(r) for r in self.relations)

    def _outcome_counts(self, is_conditional: bool) -> dict[Any, int]:
        """A covariance matrix has full rank only over more outcomes than variables."""
        pairs = [moment.variables for moment in self.moments.values() if len(moment.variables) == 2]
        counts: dict[Any, int] = {head(a): 5 for a, _ in pairs if not a.is_commutative}
        if counts or is_conditional or any(a != b for a, b in pairs):
            counts[SHARED] = 9
        return counts

    def _check_extrema(self) -> None:
        """A named set is drawn as a few values. That is fair only if both sides range over it."""
        left, right = (
            {part.args[3].name for part in side.get(nodes.Extremum, ())} - {""}
            for side in self._by_type[:2]
        )
        if left != right:
            self.undrawable.add(sympy.Tuple())

    def _spaces(self) -> dict[str, Any]:
        """The space that each variable of an abstract density is summed over."""
        found: dict[str, Any] = {}
        for total in self.parts(nodes.Total):
            densities = parts_like(total.body, nodes.Density)
            for name, value in (
                pair for density in densities for side in density.args[1:] for pair in side
            ):
                space = total.args[2]
                if value == total.variable and found.setdefault(str(name), space) != space:
                    raise Unsupported("one variable summed over two spaces")
        return found

    def _sizes(self) -> dict[Any, int]:
        cap = _COSTLY if contains(self.whole, facts.Random, sympy.Integral) else _PLAIN
        sizes: dict[Any, int] = {}
        for power in (part for part in self.parts(sympy.Pow) if not part.is_commutative):
            sizes |= dict.fromkeys(leaves(power.exp), _DIMENSION)
        for part in self.parts(sympy.Sum, sympy.Product, *_SIZED):
            if type(part) in _SIZED:
                ends, largest = list(matrices.shape(part)), _DIMENSION
            else:
                ends = [end for limit in part.args[1:] for end in limit.args[1:]]
                largest = _NESTED if part.args[2:] or contains(part.args[0], *RANGED) else _PLAIN
            for leaf in (leaf for end in ends for leaf in leaves(end)):
                sizes[leaf] = min(largest, sizes.get(leaf, cap))
        return sizes

    def _matched(self, hypotheses: tuple[sympy.Basic, ...]) -> set[Any]:
        """Only plain names that no hypothesis bounds, set to one another or to an integer."""
        events = (item for part in self.parts(*_MOMENTS) for item in part.given)
        sides = [side for own in events for test in parts_like(own, sympy.Eq) for side in test.args]
        if not sides or not all(own.is_Integer or type(own) in _PLAIN_NAMES for own in sides):
            return set()
        found = {head(own) for own in sides if not own.is_integer}
        bounds = (fact for fact in hypotheses if not isinstance(fact, _WITHOUT_BOUNDS))
        return set() if any(found & leaves(fact) for fact in bounds) else found

    def _domains(self, whole: set[Any]) -> dict[Any, Domain]:
        sizes = self._sizes()
        indices = {at for part in self.parts(*_SUBSCRIPTED) for at in part.args[1:]}
        indices |= self._picked()
        # In μ[z[n]], every z is an index.
        indices |= {at.base for at in indices if type(at) is sympy.Indexed}
        integers = whole | indices | sizes.keys()
        has_ranges = bool(sizes) or contains(self.whole, nodes.Total)
        shapes = (part.args[1:3] for part in self.parts(matrices.MatrixSymbol))
        dimensions = {leaf for shape in shapes for size in shape for leaf in leaves(size)}
        return {
            leaf: _declared(
                leaf,
                leaf in integers,
                sizes.get(leaf),
                leaf in indices and leaf not in sizes and has_ranges,
                leaf in dimensions,
            )
            for leaf in leaves(self.whole)
            if isinstance(leaf, (sympy.Symbol, sympy.IndexedBase))
        }

    def _picked(self) -> set[Any]:
        """The letters that pick one term of a sum over a named space, by being equal to its own."""
        return {
            side
            for total in self.parts(nodes.Total)
            if nodes.is_discrete(total.args[2])
            for test in parts_like(total.body, sympy.Eq, sympy.KroneckerDelta)
            if total.variable in test.args
            for side in test.args
            if side.is_Symbol
        }

    def _sort(self, fact: Any) -> None:
        names, statement = fact.args if isinstance(fact, facts.Every) else ((), fact)
        if isinstance(fact, facts.Random):
            self.random = dict.fromkeys(map(interned, fact.args), False) | self.random
        elif isinstance(fact, facts.Independent):
            self.random |= dict.fromkeys(map(interned, fact.args), True)
        elif isinstance(statement, facts.Equation):
            self.equations.append((tuple(names), statement))
        elif isinstance(statement, sympy.Rel):
            self._sort_relation(set(names), statement)
        elif not isinstance(fact, facts.IsInteger):
            self.relations.append(statement)

    def _sort_relation(self, names: set[Any], relation: Any) -> None:
        plain = relation.reversed if relation.lhs.is_Rational else relation
        subject, end = plain.args
        if end.is_Rational:
            if isinstance(subject, AppliedUndef) and end <= 0 and ">" in plain.rel_op:
                return  # The functions that are drawn are positive.
            if (leaf := head(subject)) in self.domains and set(arguments(subject)) == names:
                self.domains[leaf] = _bounded(self.domains[leaf], plain.rel_op, fmpq(end.p, end.q))
        if not names:
            self.relations.append(relation)
            return
        patterns = [
            part
            for part in parts_of(relation)
            if isinstance(part, sympy.Indexed | matrices.Member) and names <= set(arguments(part))
        ]
        if not patterns or len(set(map(head, patterns))) < len(patterns):
            self.undrawable.add(relation)
            return
        for pattern in patterns:
            self.element_relations.setdefault(interned(head(pattern)), []).append(
                (pattern, relation)
            )


@lru_cache(maxsize=2048)
def _by_type(expr: sympy.Basic) -> dict[type, list[Any]]:
    found: dict[type, list[Any]] = {}
    for part in parts_of(expr):
        found.setdefault(type(part), []).append(part)
    return found


@lru_cache(maxsize=4096)
def _declared(
    leaf: Any, is_integer: bool, size: int | None, is_index: bool, is_dimension: bool
) -> Domain:
    declared = leaf.assumptions0
    domain = Domain(None, None, is_integer or bool(leaf.is_integer), size, is_index, is_dimension)
    ending = "" if declared.get("zero") is False else "="
    for name, relation in (("negative", ">"), ("positive", "<")):
        if declared.get(name) is False:
            domain = _bounded(domain, relation + ending, fmpq(0))
    return domain


@lru_cache(maxsize=1024)
def _structure(equation: Any) -> tuple[Any, str] | None:
    found = [leaf for leaf in leaves(equation) if isinstance(leaf, matrices.MatrixSymbol)]
    if len(found) != 1 or (leaf := found[0]).structure not in ("general", "symmetric"):
        return None
    turned, (rows, columns) = matrices.Transpose(leaf), matrices.shape(leaf)
    forms = {
        frozenset((leaf**2, leaf)): "projection" if leaf.is_symmetric else "idempotent",
        frozenset((turned, leaf)): "symmetric",
    }
    if not leaf.is_symmetric:
        forms[frozenset((leaf * turned, matrices.Identity(rows)))] = "orthonormal-rows"
        forms[frozenset((turned * leaf, matrices.Identity(columns)))] = "orthonormal-columns"
    structure = forms.get(frozenset(map(evaluated, equation.args)))
    return (leaf, structure) if structure else None


def _bounded(domain: Domain, relation: str, end: fmpq) -> Domain:
    is_closed = relation.endswith("=")
    if relation.startswith(">"):
        if domain.is_integer:
            end = fmpq(end.ceil() if is_closed else end.floor() + 1)
        return replace(domain, low=end if domain.low is None else max(domain.low, end))
    if relation.startswith("<"):
        if domain.is_integer:
            end = fmpq(end.floor() if is_closed else end.ceil() - 1)
        return replace(domain, high=end if domain.high is None else min(domain.high, end))
    return domain
