"""A claim at one point. Each relation says how its sides are compared there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from flint import arb

from derivations.kernel import effort
from derivations.kernel.claim import Claim, Undefined
from derivations.kernel.points import numbers
from derivations.kernel.points.draws import Style
from derivations.kernel.points.evaluate import compiled
from derivations.kernel.points.numbers import Diverges, OutsideDomain, Pole, Unsettled
from derivations.kernel.points.sampler import Sampler
from derivations.kernel.points.world import World
from derivations.kernel.trees import parts_of

_EFFORT_A_TERM = 4
# A point, and the two sides there. A side that has no value is None.
Witness = tuple[World, tuple[Any, Any]]


class Lopsided(Undefined):
    """One side has a value and the other has none, for the reason `cause`."""

    def __init__(self, cause: Undefined, witness: Witness) -> None:
        super().__init__(*cause.args)
        self.cause, self.witness = cause, witness


class Imprecise(Undefined):
    """More bits might settle this point."""

    def __init__(self) -> None:
        super().__init__("too little precision is left to compare the sides")


@dataclass(frozen=True)
class Observation:
    """What one trial showed."""

    holds: bool
    witnesses: tuple[Witness, ...]
    # Whether a slip would have shown, so that the point may count as a test.
    is_sharp: bool = False


@dataclass
class Trial:
    claim: Claim
    sampler: Sampler
    world: World
    style: Style
    # Whether the point is to count as a test, and so must be worked out finely.
    is_test: bool = False
    # Whether the claim holds an integral, a series, a limit or a derivative.
    is_approximate: bool = False
    # Every world that was used; and the values found, which trials of other sides share.
    worlds: list[World] = field(default_factory=list)
    values: dict[tuple[int, Any], Any] = field(default_factory=dict)

    def twin(self) -> World:
        """A point that differs from the first in what varies, and in nothing else."""
        if not self.worlds:
            self.worlds.append(self._new_twin())
        return self.worlds[0]

    def _new_twin(self) -> World:
        varying, first = set(self.claim.varying), self.world
        for _ in range(4):
            twin = self.sampler.twin(first, self.style)
            moving = [cell for cell in first.cells if cell[0] in varying]
            for cell in moving:
                if cell not in twin.cells:
                    twin.cells[cell] = twin.draw(twin, cell)
            if not moving or any(
                not numbers.is_same(twin.cells[cell], first.cells[cell]) for cell in moving
            ):
                return twin
        raise Undefined("no second point meets the hypotheses")

    def sides(self, world: World) -> Witness:
        if world.known is None:
            world.known, world.is_test = {}, self.is_test
            world.finest = arb.pos_inf() if self.is_test else None
        values: list[Any] = []
        for side in (self.claim.left, self.claim.right):
            try:
                if (id(world), side) not in self.values:
                    self.values[id(world), side] = self.value(side, world)
                values.append(self.values[id(world), side])
            except (OutsideDomain, Diverges, Pole, Unsettled) as error:
                values.append(error)
        missing = [value for value in values if isinstance(value, Undefined)]
        if len(missing) == 1:
            left, right = (None if value is missing[0] else value for value in values)
            raise Lopsided(missing[0], (world, (left, right)))
        if missing:
            raise missing[0]
        return world, (values[0], values[1])

    def value(self, expr: Any, world: World) -> Any:
        world.evaluations = 0
        try:
            return numbers.finite(compiled(expr)(world))
        except ZeroDivisionError:
            raise Undefined("division by zero") from None
        finally:
            self.sampler.evaluations += world.evaluations
            effort.spend(world.evaluations * _EFFORT_A_TERM + len(parts_of(expr)))

    def forget(self) -> None:
        """To be called when a value of the point has been changed."""
        self.values.clear()
        self.world.known = None


Comparer = Callable[[Trial], Observation]
