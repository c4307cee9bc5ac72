"""What a claim says about the values that its leaves may take."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Unsupported
from derivations.kernel.points.draws import Domain
from derivations.kernel.points.moments import StatedMoment, stated_moment
from derivations.kernel.points.world import SHARED
from derivations.kernel.trees import RANGED, arguments, contains, evaluated, head, leaves, parts_of

# The largest sizes drawn: of a plain sum, a nested one, a matrix, and where each term is costly.
_PLAIN, _NESTED, _DIMENSION, _COSTLY = 9, 5, 4, 3


class Survey:
    def __init__(self, claim: Claim) -> None:
        self.whole = sympy.Tuple(claim.left, claim.right, *claim.hypotheses)
        self.parts = parts_of(self.whole)
        marks = {abs(fmpq(part.p, part.q)) for part in self.parts if part.is_Rational}
        self.landmarks = tuple(sorted(mark for mark in marks if mark > 3 or 0 < mark < fmpq(1, 4)))
        self.spaces = self._spaces()
        self.domains = self._domains(claim.hypotheses)
        self.integers = {leaf for leaf, domain in self.domains.items() if domain.is_integer}
        sums = (part for part in self.parts if isinstance(part, sympy.Sum | sympy.Product))
        self.integers.update(index for part in sums for index in part.variables)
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
        given = (
            item for part in self.parts if isinstance(part, nodes.Moment) for item in part.given
        )
        # What is given takes few values, or it would tell the outcome.
        self.given = {
            leaf for item in given if isinstance(item, sympy.Expr) for leaf in leaves(item)
        }
        self.outcome_counts = self._outcome_counts()
        self._check_extrema(claim)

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

    def _outcome_counts(self) -> dict[Any, int]:
        """A covariance matrix has full rank only over more outcomes than variables."""
        pairs = [moment.variables for moment in self.moments.values() if len(moment.variables) == 2]
        counts: dict[Any, int] = {head(a): 5 for a, _ in pairs if not a.is_commutative}
        is_conditional = any(isinstance(part, nodes.Moment) and part.given for part in self.parts)
        if counts or is_conditional or any(a != b for a, b in pairs):
            counts[SHARED] = 9
        return counts

    def _check_extrema(self, claim: Claim) -> None:
        """A named set is drawn as a few values. That is fair only if both sides range over it."""
        left, right = (
            {part.args[3].name for part in parts_of(side) if isinstance(part, nodes.Extremum)}
            - {""}
            for side in (claim.left, claim.right)
        )
        if left != right:
            self.undrawable.add(sympy.Tuple())

    def _spaces(self) -> dict[str, Any]:
        """The space that each variable of an abstract density is summed over."""
        found: dict[str, Any] = {}
        for total in (part for part in self.parts if isinstance(part, nodes.Total)):
            densities = (part for part in parts_of(total.body) if isinstance(part, nodes.Density))
            for name, value in (
                pair for own in densities for side in own.args[1:] for pair in side
            ):
                space = total.args[2]
                if value == total.variable and found.setdefault(str(name), space) != space:
                    raise Unsupported("one variable summed over two spaces")
        return found

    def _sizes(self) -> dict[Any, int]:
        cap = _COSTLY if contains(self.whole, facts.Random, sympy.Integral) else _PLAIN
        sizes: dict[Any, int] = {}
        for part in self.parts:
            if isinstance(part, sympy.Sum | sympy.Product):
                ends = [end for own in part.limits for end in own[1:]]
                largest = _NESTED if part.limits[1:] or contains(part.function, *RANGED) else _PLAIN
            elif isinstance(
                part, matrices.MatrixSymbol | matrices.Identity | matrices.Ones | matrices.Unit
            ):
                ends, largest = list(matrices.shape(part)), _DIMENSION
            else:
                continue
            for leaf in leaves(sympy.Tuple(*ends)):
                sizes[leaf] = min(largest, sizes.get(leaf, cap))
        return sizes

    def _domains(self, hypotheses: tuple[sympy.Basic, ...]) -> dict[Any, Domain]:
        sizes, subscripted = self._sizes(), sympy.Indexed | matrices.Member | matrices.Entry
        indices = {
            at
            for own in self.parts
            if isinstance(own, subscripted | matrices.Unit)
            for at in own.args[1:]
        }
        # In μ[z[n]], every z is an index.
        indices |= {at.base for at in indices if isinstance(at, sympy.Indexed)}
        integers = {own for f in hypotheses if isinstance(f, facts.IsInteger) for own in f.args}
        integers |= indices | sizes.keys()
        shapes = (part.args[1:3] for part in self.parts if isinstance(part, matrices.MatrixSymbol))
        dimensions = {leaf for shape in shapes for size in shape for leaf in leaves(size)}
        domains = {}
        for leaf in leaves(self.whole):
            if isinstance(leaf, sympy.Symbol | sympy.IndexedBase):
                domain = Domain(
                    is_integer=bool(leaf.is_integer) or leaf in integers,
                    largest_size=sizes.get(leaf),
                    is_index=leaf in indices and leaf not in sizes and bool(sizes),
                    is_dimension=leaf in dimensions,
                )
                declared = leaf.assumptions0
                ending = "" if declared.get("zero") is False else "="
                for name, relation in (("negative", ">"), ("positive", "<")):
                    if declared.get(name) is False:
                        domain = _bounded(domain, relation + ending, fmpq(0))
                domains[leaf] = domain
        return domains

    def _sort(self, fact: Any) -> None:
        names, statement = fact.args if isinstance(fact, facts.Every) else ((), fact)
        if isinstance(fact, facts.Random):
            self.random = dict.fromkeys(fact.args, False) | self.random
        elif isinstance(fact, facts.Independent):
            self.random |= dict.fromkeys(fact.args, True)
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
            self.element_relations.setdefault(head(pattern), []).append((pattern, relation))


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
