"""Finding points that meet a claim's hypotheses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from functools import lru_cache
from itertools import product
from random import Random
from typing import Any

import sympy
from flint import fmpq

from derivations.kernel import matrices
from derivations.kernel.claim import Claim, Undefined, Unsupported
from derivations.kernel.points import draws, equations, numbers
from derivations.kernel.points.draws import Domain, Style
from derivations.kernel.points.evaluate import compiled, indices_at, shape_at
from derivations.kernel.points.moments import Standardiser
from derivations.kernel.points.probability import Coefficients, Compiled, SpaceSize
from derivations.kernel.points.survey import Survey
from derivations.kernel.points.world import Cell, World
from derivations.kernel.trees import arguments, head, leaves, parts_like

_REPAIRS, _REDRAWS, _GIVEN_VALUES = 40, 12, 2
_ANY_REAL = Domain()


# A claim that passes the screening is surveyed again when it is decided.
_survey = lru_cache(maxsize=16)(Survey)


def _holds(world: World, relation: Compiled) -> bool:
    if not world.random:
        return bool(relation(world))
    return all(holds for _, holds in world.each_outcome(relation))


def _is_own_bound(world: World, relation: Any) -> bool:
    """That xᵢ > x₀ for all i is not said of x₀."""
    left, right = relation.args
    is_alike = type(left) is type(right) is sympy.Indexed and left.base == right.base
    return is_alike and indices_at(world, left) == indices_at(world, right)


class Sampler:
    def __init__(self, claim: Claim) -> None:
        self.claim, self.survey = claim, _survey(claim)
        # Hypotheses that a point may fail to meet, since there is no way to draw from them.
        self.unmet = set(self.survey.undrawable)
        # Whether some draw found no value that meets a relation.
        self.has_failed = False
        # The terms that the sides have taken, at all of its points.
        self.evaluations = 0
        self.switches: set[tuple[Any, bool]] = set()

    def world(self, seed: int, style: Style) -> World:
        """A point that meets the hypotheses, but for those in `unmet`; or raises `Undefined`."""

        def draw(world: World, cell: Cell) -> Any:
            return self._draw(world, cell, style)

        world = self._empty(draw, Random(seed), style is Style.CHANCES)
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

        world = self._empty(draw, first.rng, first.has_chances)
        self._meet(world, leaves(self.survey.whole) - varying)
        return world

    def moved(self, old: World, cell: Cell, value: Any) -> World:
        """A point with one value changed and its equations solved again, or `Undefined`."""
        world = self._empty(old.draw, old.rng, old.has_chances)
        world.cells = {**old.cells, cell: value}
        checked = (
            other for other in list(world.cells) if other[0] in self.survey.element_relations
        )
        if (
            not (isinstance(value, list) or self._admits(world, cell))
            or not all(self._element_holds(world, other) for other in checked)
            or self._violated(world) is not None
        ):
            raise Undefined("a move out of the domain")
        self._meet(world, set())
        return world

    def _empty(self, draw: Callable[[World, Cell], Any], rng: Random, has_chances: bool) -> World:
        survey = self.survey
        return World(
            draw,
            rng,
            survey.random,
            survey.spaces,
            survey.integers,
            survey.outcome_counts,
            self.switches,
            has_chances,
        )

    def _draw(self, world: World, cell: Cell, style: Style) -> Any:
        leaf, rng = cell[0], world.rng
        if isinstance(leaf, Coefficients):
            return [fmpq(rng.randint(1, 9), rng.choice((1, 2, 3))) for _ in range(leaf.length)]
        if isinstance(leaf, SpaceSize):
            return fmpq(rng.choice((2, 3)))
        is_repeat = leaf in self.survey.given and (cell[2] or 0) >= _GIVEN_VALUES
        if is_repeat and not world.random[leaf]:
            with world.changed(outcomes={world.source(*cell[:2]): rng.randrange(_GIVEN_VALUES)}):
                return world.read(*cell[:2])
        for attempt in range(_REDRAWS):
            own = style if attempt < 3 else rng.choice((Style.GENERIC, Style.WIDE, Style.NEARBY))
            if isinstance(leaf, matrices.MatrixSymbol):
                structure = self.survey.structures.get(leaf, leaf.structure)
                value = draws.matrix(rng, own, shape_at(world, leaf), structure)
            else:
                marks = self.survey.landmarks if own is Style.NEARBY else ()
                value = draws.number(rng, own, self.survey.domains.get(leaf, _ANY_REAL), marks)
            world.cells[cell] = value
            if self._element_holds(world, cell):
                return value
        del world.cells[cell]
        self.has_failed = True
        raise Undefined("no value meets the hypotheses")

    def _element_holds(self, world: World, cell: Cell) -> bool:
        leaf, indices, _ = cell
        for pattern, relation in self.survey.element_relations.get(leaf, ()):
            if len(arguments(pattern)) == len(indices):
                pairs = zip(arguments(pattern), indices, strict=True)
                bound = {name: fmpq(at) for name, at in pairs if name.is_Symbol}
                with world.changed(bound=bound, known=None):
                    if not (compiled(relation)(world) or _is_own_bound(world, relation)):
                        return False
        return True

    def _admits(self, world: World, cell: Cell) -> bool:
        """Whether a value that was solved for, not drawn, is one that its leaf may have."""
        leaf, value = cell[0], world.cells[cell]
        if isinstance(leaf, matrices.MatrixSymbol):
            if numbers.size(value) != shape_at(world, leaf):
                return False
            if leaf.structure == "diagonal":
                return numbers.is_diagonal(value)
            if leaf.structure == "positive-definite":
                return numbers.is_positive_definite(value)
            if leaf.structure.startswith("ortho"):
                return numbers.is_orthonormal(value)
            return leaf.structure == "general" or numbers.is_same(value, value.transpose())
        domain = self.survey.domains.get(leaf, _ANY_REAL)
        if domain.is_integer and not (isinstance(value, fmpq) and value.q == 1):
            return False
        return domain.admits(value) and self._element_holds(world, cell)

    def _meet(self, world: World, fixed: set[Any] | frozenset[Any]) -> None:
        self._repair(world, fixed)
        locked: set[Cell] = set()
        survey = self.survey
        pending = [pair for pair in survey.equations if pair[1] not in self.unmet]
        stated = [pair for pair in pending if pair[1] in survey.moments]
        standardised = {head(v) for _, fact in stated for v in survey.moments[fact].variables}
        # Stated moments come after what fixes their values, and before all else that is random.
        later = [pair for pair in pending if not standardised.isdisjoint(leaves(pair[1]))]
        for names, equation in (pair for pair in pending if pair not in later):
            self._solve(world, names, equation, locked, fixed)
        if stated:
            self._standardise(world, stated, locked, fixed)
        for names, equation in (pair for pair in later if pair not in stated):
            try:
                self._solve(world, names, equation, locked, fixed)
            except equations.Overdetermined:
                self.unmet.add(equation)
        if self.survey.equations and self._violated(world) is not None:
            raise Undefined("a solution outside the domain")
        world.evaluations = 0
        if survey.governed:
            world.constrained = set(world.cells)

    def is_constrained(self, world: World) -> bool:
        """Whether each equation for all indices was met at every element that was then read."""
        governed = self.survey.governed
        read = (cell for cell in world.cells if (cell[0], len(cell[1])) in governed)
        return world.constrained.issuperset(read)

    def _solve(
        self, world: World, names: Any, equation: Any, locked: set[Cell], fixed: Set[Any]
    ) -> None:
        try:
            for values in self._instances(world, names, equation):
                with world.changed(bound=values):
                    solved = equations.solve(world, equation, locked, fixed)
                if not all(self._admits(world, cell) for cell in solved):
                    raise Undefined("a solution outside the domain")
        except Unsupported:
            self.unmet.add(equation)

    def _standardise(
        self, world: World, stated: list[Any], locked: set[Cell], fixed: Set[Any]
    ) -> None:
        standardiser, world.touched = Standardiser(world), []
        try:
            for names, equation in stated:
                moment = self.survey.moments[equation]
                if not fixed.isdisjoint(map(head, moment.variables)):
                    raise Unsupported("moments of what may not move")
                for values in self._instances(world, names, equation):
                    with world.changed(bound=values):
                        elements = [(head(v), indices_at(world, v)) for v in moment.variables]
                        standardiser.state(
                            elements, moment.is_central, compiled(moment.value)(world)
                        )
            locked.update(standardiser.apply(), world.touched)
        except Unsupported:
            self.unmet.update(equation for _, equation in stated)

    def _instances(
        self, world: World, names: tuple[Any, ...], equation: Any
    ) -> Iterator[dict[Any, fmpq]]:
        """Index values that cover every range of the claim, with one to spare."""
        if not names:
            yield {}
            return
        subscripted = parts_like(equation, sympy.Indexed, matrices.Member, matrices.Entry)
        indices = {index for part in subscripted for index in part.args[1:]}
        if not all(name.is_integer or name in indices for name in names):
            raise Unsupported("an equation for all real values")
        sizes = [
            leaf
            for leaf, domain in self.survey.domains.items()
            if domain.largest_size or domain.is_index
        ]
        sizes = sorted((leaf for leaf in sizes if leaf.is_Symbol), key=sympy.default_sort_key)
        literal = (part.p for part in self.survey.parts(sympy.Integer) if part.p < 10)
        count = max([2, *literal, *(numbers.whole(world.read(leaf)) for leaf in sizes)]) + 1
        free = [numbers.whole(compiled(index)(world)) for index in self.survey.free_indices]
        covered = sorted({*range(count + 1), *free})
        for values in product(map(fmpq, covered), repeat=len(names)):
            yield dict(zip(names, values, strict=True))

    def _violated(self, world: World) -> list[Cell] | None:
        """The cells of the first relation that fails."""
        for relation in self.survey.relations:
            world.touched = []
            try:
                if _holds(world, compiled(relation)):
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
            leaf, domain = cell[0], self.survey.domains.get(cell[0])
            # Sizes and element bounds may depend on the cell, so what was drawn with it goes too.
            for other in [own for own in world.cells if self._rests_on(own[0], leaf)]:
                del world.cells[other]
            if domain is not None and domain.is_integer and attempt >= 4:
                world.cells.pop(cell, None)
                wider = replace(
                    domain, is_index=False, largest_size=domain.largest_size and 2 + attempt // 2
                )
                world.cells[cell] = draws.number(
                    world.rng, Style.GENERIC, wider, self.survey.landmarks
                )
            elif attempt >= 4:
                self._draw(world, cell, world.rng.choice((Style.GENERIC, Style.WIDE, Style.NEARBY)))
            else:
                world.cells.pop(cell, None)
        self.has_failed = True
        raise numbers.GaveUp("no point meets the hypotheses")

    def _rests_on(self, leaf: Any, other: Any) -> bool:
        if leaf == other:
            return False
        if isinstance(leaf, matrices.MatrixSymbol) and other in leaves(leaf):
            return True
        return any(
            other in leaves(relation) for _, relation in self.survey.element_relations.get(leaf, ())
        )
