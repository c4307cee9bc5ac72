"""Making an equation true at a point, by changing values that no earlier equation rests on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from functools import cache, lru_cache, partial
from typing import Any

import sympy
from flint import fmpq, fmpq_mat
from sympy.core.function import AppliedUndef

from derivations.kernel import matrices, nodes
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.points import numbers
from derivations.kernel.points.evaluate import compiled, indices_at
from derivations.kernel.points.world import Cell, World
from derivations.kernel.trees import head, leaves, parts_like

_NAMES = (sympy.Symbol, sympy.Indexed, matrices.MatrixSymbol, matrices.Member)


class Overdetermined(Undefined):
    """An equation fails, and earlier ones have fixed all that is in it."""


def solve(world: World, equation: Any, locked: set[Cell], fixed: Set[Any]) -> list[Cell]:
    """The cells that were changed. Raises `Unsupported` if there is no way to solve it."""
    changed: list[Cell] = []
    _normalise(world, equation, locked)

    def at_one_outcome(own: World) -> None:
        own.touched = []
        gap = _gap(own, equation)
        cells = list(dict.fromkeys(own.touched))
        free = [cell for cell in cells if cell not in locked and cell[0] not in fixed]
        if not all(isinstance(part, fmpq) and part == 0 for part in numbers.entries(gap)):
            if found := (
                _isolate(own, equation, free)
                or _one_hot(own, equation, free)
                or _along_a_line(own, equation, free, gap)
            ):
                changed.extend(found)
            elif not numbers.is_same(gap, fmpq(0)) or free:
                raise Unsupported("an equation that cannot be solved") if free else Overdetermined()
        locked.update(cells)

    list(world.each_outcome(at_one_outcome))
    return changed


def _normalise(world: World, equation: Any, locked: set[Cell]) -> None:
    """Scale an unknown function that is said to sum to a number."""
    for total, value in (equation.args, equation.args[::-1]):
        if isinstance(total, sympy.Sum | nodes.Total) and value.is_Rational and value > 0:
            function = total.args[0]
            is_used = isinstance(function, AppliedUndef) and any(
                getattr(cell[0], "owner", None) == function.name for cell in locked
            )
            if isinstance(function, AppliedUndef) and not is_used:
                if len(function.args) > 1:
                    raise Unsupported("a family of normalised functions")
                world.scales[function.name] = compiled(value)(world) / compiled(total)(world)


def _one_hot(world: World, equation: Any, free: list[Cell]) -> list[Cell]:
    """Whole numbers that add up to 1: one of them is 1."""
    cells = [cell for cell in free if cell[1] and cell[0] in world.integers]
    if not cells or sympy.S.One not in equation.args or len({cell[0] for cell in cells}) > 1:
        return []
    if any(world.cells[cell] < 0 for cell in cells):
        return []
    start, chosen = {cell: world.cells[cell] for cell in cells}, world.rng.choice(cells)
    world.cells.update({cell: fmpq(int(cell == chosen)) for cell in cells})
    if numbers.is_same(_gap(world, equation), fmpq(0)):
        return cells
    world.cells.update(start)
    return []


def _gap(world: World, equation: Any) -> Any:
    left, right = (compiled(side)(world) for side in equation.args)
    return numbers.subtract(left, right)


@lru_cache(maxsize=1024)
def _solutions(equation: Any) -> list[tuple[sympy.Expr, Callable[[], sympy.Expr]]]:
    """A solution is built only when it is wanted: SymPy's arithmetic is slow."""
    left, right = equation.args
    found = [*_solved(left, lambda: right), *_solved(right, lambda: left)]
    return [(name, cache(value)) for name, value in found]


def _solved(side: Any, value: Callable[[], Any]) -> Iterator[tuple[sympy.Expr, Callable[[], Any]]]:
    """Each name that can be brought to one side by undoing what is done to it."""
    if isinstance(side, _NAMES):
        yield side, value
    elif side.is_Add or side.is_Mul:
        for at, part in enumerate(side.args):
            others = (*side.args[:at], *side.args[at + 1 :])
            if side.is_Add or all(other.is_commutative for other in others):
                yield from _solved(part, partial(_without, side.func, others, value))
    elif side.is_Pow and side.exp.is_Rational and side.is_commutative:

        def root() -> Any:
            return sympy.Pow(value(), 1 / side.exp, evaluate=False)

        yield from _solved(side.base, root)
        if side.exp.is_even and not side.base.is_nonnegative:
            yield from _solved(side.base, lambda: sympy.Mul(-1, root(), evaluate=False))
    elif isinstance(side, sympy.exp | sympy.log):
        undo = sympy.log if isinstance(side, sympy.exp) else sympy.exp
        yield from _solved(side.args[0], lambda: undo(value(), evaluate=False))
    elif isinstance(side, matrices.Inverse | matrices.Transpose):
        yield from _solved(side.args[0], lambda: side.func(value()))


def _without(operation: Any, others: tuple[Any, ...], value: Callable[[], Any]) -> Any:
    """Left unevaluated, since only the evaluator reads it."""
    rest = operation(*others, evaluate=False)
    undone = (
        sympy.Mul(-1, rest, evaluate=False)
        if operation is sympy.Add
        else sympy.Pow(rest, -1, evaluate=False)
    )
    return operation(value(), undone, evaluate=False)


def _sizes(world: World, equation: Any) -> set[Any]:
    """Leaves that set a range or a shape: changing one would change which cells there are."""
    found: set[Any] = set()
    for part in parts_like(equation, sympy.Sum, sympy.Product):
        found.update(leaf for limit in part.limits for end in limit[1:] for leaf in leaves(end))
    for leaf, _, _ in world.cells:
        if isinstance(leaf, matrices.MatrixSymbol):
            found |= leaves(leaf) - {leaf}
    return found


def _isolate(world: World, equation: Any, free: list[Cell]) -> list[Cell]:
    sizes = _sizes(world, equation)
    # In any order, so that each branch of xy = 0 or x² = 4 is visited.
    for name, value in world.rng.sample(_solutions(equation), len(_solutions(equation))):
        cell = world.cell(head(name), indices_at(world, name))
        if cell not in free or name in world.bound or cell[0] in sizes:
            continue
        if cell[2] is None and world.outcomes:
            continue  # One number cannot follow a random one.
        world.touched = []
        try:
            solution, before = numbers.finite(compiled(value())(world)), world.cells[cell]
        except Undefined:
            continue
        if cell in world.touched or numbers.size(solution) != numbers.size(before):
            continue
        world.cells[cell] = solution
        # Undoing a power or a product is not always valid, so the result is checked.
        if not numbers.is_same(_gap(world, equation), fmpq(0)):
            raise Undefined("no solution here")
        return [cell]
    return []


def _diagonal_units(value: Any) -> list[Any]:
    """Moving an entry of the diagonal keeps a matrix symmetric, or diagonal."""
    return [
        numbers.table(*numbers.size(value), lambda i, j, at=at: fmpq(int(i == j == at)))  # type: ignore[misc]
        for at in range(min(numbers.size(value)) if isinstance(value, fmpq_mat) else 0)
    ]


def _along_a_line(world: World, equation: Any, free: list[Cell], gap: Any) -> list[Cell]:
    """Scale a whole sequence, or move one value, where the gap is exactly linear in that."""
    if not isinstance(gap, fmpq):
        return []
    sizes = _sizes(world, equation)
    matrix_lines = [
        {cell: unit}
        for cell in reversed(free)
        if isinstance(cell[0], matrices.MatrixSymbol)
        for unit in _diagonal_units(world.cells[cell])
    ]
    free = [
        cell
        for cell in free
        if isinstance(world.cells[cell], fmpq)
        and isinstance(cell[0], sympy.Basic)
        and cell[0] not in sizes
    ]
    sequences = dict.fromkeys(cell[0] for cell in free if cell[1] and not cell[0].is_integer)
    lines = [{cell: world.cells[cell] for cell in free if cell[0] == leaf} for leaf in sequences]
    lines = [line for line in lines if all(value > 0 for value in line.values())]
    lines += [{cell: fmpq(1)} for cell in reversed(free)]
    for line in (*lines, *matrix_lines):
        start = {cell: world.cells[cell] for cell in line}

        def gap_at(distance: fmpq, line: Any = line, start: Any = start) -> Any:
            world.cells.update({cell: start[cell] + line[cell] * distance for cell in line})
            return _gap(world, equation)

        try:
            rise = gap_at(fmpq(1)) - gap
            # Scaling a sequence to zero solves many an equation, and tests nothing.
            if isinstance(rise, fmpq) and rise != 0 and (rise != gap or len(line) == 1):
                left = gap_at(-gap / rise)
                if isinstance(left, fmpq) and left == 0:
                    return list(line)
        except Undefined:
            pass
        world.cells.update(start)
    return []
