"""Finding points that meet a claim's hypotheses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from derivations.kernel import facts, matrices, nodes
from derivations.kernel.claim import Claim, Undefined, Unsupported
from derivations.kernel.points import draws, equations, numbers
from derivations.kernel.points.draws import Domain, Style
from derivations.kernel.points.evaluate import compiled, shape_at
from derivations.kernel.points.probability import Coefficient, SpaceSize
from derivations.kernel.points.world import Cell, World
from derivations.kernel.trees import RANGED, arguments, contains, head, leaves, parts_of

_REPAIRS, _REDRAWS = 40, 12


class Sampler:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.whole = sympy.Tuple(claim.left, claim.right, *claim.hypotheses)
        self.relations: list[sympy.Basic] = []
        self.equations: list[tuple[tuple[sympy.Symbol, ...], sympy.Basic]] = []
        self.element_relations: dict[Any, list[tuple[sympy.Basic, sympy.Basic]]] = {}
        self.random: dict[Any, bool] = {}
        self.spaces: dict[str, Any] = {}
        self.domains: dict[Any, Domain] = {}
        # Hypotheses that a point may fail to meet, since there is no way to draw from them.
        self.unmet: set[sympy.Basic] = set()
        self.landmarks: tuple[fmpq, ...] = ()
        self._survey()
        for fact in claim.hypotheses:
            self._sort(fact)

    def _survey(self) -> None:
        """Which leaves are sizes or indices, and which numbers and spaces the claim mentions."""
        parts = parts_of(self.whole)
        is_costly = contains(self.whole, facts.Random, sympy.Integral)
        sizes: dict[Any, int] = {}
        indices: set[Any] = set()
        for part in parts:
            if isinstance(part, RANGED) and not isinstance(part, sympy.Integral):
                largest = (
                    3
                    if is_costly
                    else 5
                    if part.limits[1:] or contains(part.function, *RANGED)
                    else 9
                )
                for leaf in leaves(sympy.Tuple(*(end for own in part.limits for end in own[1:]))):
                    sizes[leaf] = min(largest, sizes.get(leaf, largest))
            elif isinstance(part, matrices.MatrixSymbol | matrices.Identity | matrices.Ones):
                sizes |= dict.fromkeys(
                    leaves(sympy.Tuple(*matrices.shape(part))), 3 if is_costly else 4
                )
            elif isinstance(part, sympy.Indexed | matrices.Member | matrices.Entry):
                indices.update(part.args[1:])
            elif isinstance(part, nodes.Total):
                for density in parts_of(part.body):
                    if isinstance(density, nodes.Density):
                        for name, value in (*density.args[1], *density.args[2]):
                            space = part.args[2]
                            if (
                                value == part.variable
                                and self.spaces.setdefault(str(name), space) != space
                            ):
                                raise Unsupported("one variable summed over two spaces")
        marks = {abs(fmpq(part.p, part.q)) for part in parts if part.is_Rational}
        self.landmarks = tuple(sorted(mark for mark in marks if mark > 3 or 0 < mark < fmpq(1, 4)))
        for leaf in leaves(self.whole):
            if isinstance(leaf, sympy.Symbol | sympy.IndexedBase):
                is_index = leaf in indices and leaf not in sizes and bool(sizes)
                is_integer = bool(leaf.is_integer) or leaf in sizes or leaf in indices
                self.domains[leaf] = Domain(None, None, is_integer, sizes.get(leaf), is_index)
        for fact in self.claim.hypotheses:
            for leaf in fact.args if isinstance(fact, facts.IsInteger) else ():
                self.domains[leaf] = replace(self.domains.get(leaf, Domain()), is_integer=True)
        for leaf in list(self.domains):
            declared = leaf.assumptions0
            for name, relation in (("negative", ">"), ("positive", "<")):
                if declared.get(name) is False:
                    self._bound(leaf, relation + "=" * (declared.get("zero") is not False), fmpq(0))

    def _bound(self, leaf: Any, relation: str, end: fmpq) -> None:
        domain = self.domains[leaf]
        if relation[0] == ">":
            if domain.is_integer:
                end = fmpq(end.ceil() if relation == ">=" else end.floor() + 1)
            self.domains[leaf] = replace(
                domain, low=end if domain.low is None else max(domain.low, end)
            )
        elif relation[0] == "<":
            if domain.is_integer:
                end = fmpq(end.floor() if relation == "<=" else end.ceil() - 1)
            self.domains[leaf] = replace(
                domain, high=end if domain.high is None else min(domain.high, end)
            )

    def _sort(self, fact: Any) -> None:
        names, statement = (
            (tuple(fact.args[0]), fact.args[1]) if isinstance(fact, facts.Every) else ((), fact)
        )
        if isinstance(fact, facts.Random):
            self.random = dict.fromkeys(fact.args, False) | self.random
        elif isinstance(fact, facts.Independent):
            self.random |= dict.fromkeys(fact.args, True)
        elif isinstance(statement, facts.Equation):
            self.equations.append((names, statement))
        elif isinstance(statement, sympy.Rel):
            self._sort_relation(fact, names, statement)
        elif not isinstance(fact, facts.IsInteger) and statement is not sympy.true:
            self.relations.append(statement)

    def _sort_relation(self, fact: Any, names: tuple[Any, ...], relation: Any) -> None:
        plain = relation.reversed if relation.lhs.is_Rational else relation
        subject, is_bound = plain.lhs, plain.rhs.is_Rational
        if is_bound and head(subject) in self.domains and set(arguments(subject)) == set(names):
            self._bound(head(subject), plain.rel_op, fmpq(plain.rhs.p, plain.rhs.q))
        if (
            is_bound
            and isinstance(subject, AppliedUndef)
            and plain.rhs <= 0
            and ">" in plain.rel_op
        ):
            return  # The functions that are drawn are positive.
        if not names:
            self.relations.append(relation)
            return
        patterns = [
            part
            for part in parts_of(relation)
            if isinstance(part, sympy.Indexed | matrices.Member)
            and set(names) <= set(arguments(part))
        ]
        if not patterns:
            self.unmet.add(fact)
        for pattern in patterns:
            if len({head(own) for own in patterns}) < len(patterns):
                self.unmet.add(fact)
            else:
                self.element_relations.setdefault(head(pattern), []).append((pattern, relation))

    def world(self, seed: int, style: Style) -> World:
        """A point that meets the hypotheses, but for those in `unmet`; or raises `Undefined`."""

        def draw(world: World, cell: Cell) -> Any:
            return self._draw(world, cell, style)

        world = World(draw, Random(seed), self.random, self.spaces)
        self._meet(world, set())
        return world

    def twin(self, first: World, style: Style) -> World:
        """A point that differs from `first` only in what the claim lets vary."""
        varying = set(self.claim.varying)

        def draw(world: World, cell: Cell) -> Any:
            if cell[0] in varying:
                return self._draw(world, cell, style)
            if cell not in first.cells:
                first.cells[cell] = first.draw(first, cell)
            world.cells[cell] = first.cells[cell]
            if not self._element_holds(world, cell):
                raise Undefined("no second point meets the hypotheses")
            return world.cells[cell]

        world = World(draw, first.rng, self.random, self.spaces)
        self._meet(world, leaves(self.whole) - varying)
        return world

    def _draw(self, world: World, cell: Cell, style: Style) -> Any:
        leaf, rng = cell[0], world.rng
        if isinstance(leaf, Coefficient):
            return fmpq(rng.randint(1, 9), rng.choice((1, 2, 3)))
        if isinstance(leaf, SpaceSize):
            return fmpq(rng.choice((2, 3)))
        for attempt in range(_REDRAWS):
            own = style if attempt < 3 else rng.choice((Style.GENERIC, Style.WIDE, Style.NEARBY))
            if isinstance(leaf, matrices.MatrixSymbol):
                value = draws.matrix(rng, own, shape_at(world, leaf), leaf.structure)
            else:
                value = draws.number(rng, own, self.domains.get(leaf, Domain()), self.landmarks)
            world.cells[cell] = value
            if self._element_holds(world, cell):
                return value
        del world.cells[cell]
        raise Undefined("no value meets the hypotheses")

    def _element_holds(self, world: World, cell: Cell) -> bool:
        leaf, indices, _ = cell
        for pattern, relation in self.element_relations.get(leaf, ()):
            if len(arguments(pattern)) == len(indices):
                pairs = zip(arguments(pattern), indices, strict=True)
                with world.changed(bound={name: at for name, at in pairs if name.is_Symbol}):
                    if not compiled(relation)(world):
                        return False
        return True

    def _admits(self, world: World, cell: Cell) -> bool:
        """Whether a value that was solved for, not drawn, is one that its leaf may have."""
        leaf, value = cell[0], world.cells[cell]
        if isinstance(leaf, matrices.MatrixSymbol):
            if numbers.size(value) != shape_at(world, leaf) or leaf.structure == "diagonal":
                return False
            if leaf.structure == "positive-definite":
                return numbers.is_positive_definite(value)
            return leaf.structure == "general" or numbers.is_same(value, value.transpose())
        domain = self.domains.get(leaf, Domain())
        if domain.is_integer and not (isinstance(value, fmpq) and value.q == 1):
            return False
        is_closed_end = value == 0 and leaf.is_zero is None and not self.relations
        return (
            domain.admits(value) or (is_closed_end and domain.low == 0)
        ) and self._element_holds(world, cell)

    def _meet(self, world: World, fixed: set[Any] | frozenset[Any]) -> None:
        self._repair(world, fixed)
        locked: set[Cell] = set()
        for names, equation in self.equations:
            if equation in self.unmet:
                continue
            try:
                for values in self._instances(world, names):
                    with world.changed(bound=values):
                        solved = equations.solve(world, equation, locked, fixed)
                    if not all(self._admits(world, cell) for cell in solved):
                        raise Undefined("a solution outside the domain")
            except Unsupported:
                self.unmet.add(equation)
        if self.equations and self._violated(world) is not None:
            raise Undefined("a solution outside the domain")
        world.evaluations = 0

    def _instances(self, world: World, names: tuple[Any, ...]) -> Iterator[dict[Any, fmpq]]:
        """Index values that cover every range of the claim, with one to spare."""
        if not names:
            yield {}
            return
        if not all(name.is_integer for name in names):
            raise Unsupported("an equation for all real values")
        sizes = [
            leaf for leaf, domain in self.domains.items() if domain.largest_size or domain.is_index
        ]
        sizes = sorted((leaf for leaf in sizes if leaf.is_Symbol), key=sympy.default_sort_key)
        literal = (int(part) for part in parts_of(self.whole) if part.is_Integer and part < 10)
        count = max([2, *literal, *(numbers.whole(world.read(leaf)) for leaf in sizes)]) + 1
        for values in product(map(fmpq, range(count + 1)), repeat=len(names)):
            yield dict(zip(names, values, strict=True))

    def _violated(self, world: World) -> list[Cell] | None:
        """The cells of the first relation that fails."""
        for relation in self.relations:
            world.touched = []
            try:
                if all(holds for _, holds in world.each_outcome(compiled(relation))):
                    continue
            except Undefined:
                pass
            except Unsupported:
                self.unmet.add(relation)
                continue
            return list(dict.fromkeys(world.touched))
        return None

    def _repair(self, world: World, fixed: set[Any] | frozenset[Any]) -> None:
        """Redraw one value of a failing relation at a time."""
        for attempt in range(_REPAIRS):
            if (cells := self._violated(world)) is None:
                return
            if not (cells := [cell for cell in cells if cell[0] not in fixed]):
                break
            cell = world.rng.choice(cells)
            leaf, domain = cell[0], self.domains.get(cell[0])
            # Sizes and element bounds may depend on the cell, so what was drawn with it goes too.
            for other in [own for own in world.cells if self._rests_on(own[0], leaf)]:
                del world.cells[other]
            if domain is not None and domain.is_integer and attempt >= 4:
                del world.cells[cell]
                wider = replace(
                    domain, is_index=False, largest_size=domain.largest_size and 2 + attempt // 2
                )
                world.cells[cell] = draws.number(world.rng, Style.GENERIC, wider, self.landmarks)
            elif attempt >= 4:
                self._draw(world, cell, world.rng.choice((Style.GENERIC, Style.WIDE, Style.NEARBY)))
            else:
                del world.cells[cell]
        raise Undefined("no point meets the hypotheses")

    def _rests_on(self, leaf: Any, other: Any) -> bool:
        if leaf == other:
            return False
        if isinstance(leaf, matrices.MatrixSymbol) and other in leaves(leaf):
            return True
        return any(
            other in leaves(relation) for _, relation in self.element_relations.get(leaf, ())
        )
