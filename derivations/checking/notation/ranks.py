"""Whether each name is a number, a column, a row or a matrix.

Each name has the ranks that it may take, each at a cost. A search finds the cheapest choice with
which the formula makes sense. Sets of ranks are bit masks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import dropwhile, islice, product, repeat
from math import inf
from operator import and_, or_

from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities, events
from derivations.checking.notation.arrays import array_key, has_own_shape, is_labelled
from derivations.checking.notation.functions import FUNCTIONS, Signature
from derivations.checking.terms.trees import NAMED, NAMES_OF_VALUES, ZERO, kinds

NUMBER, COLUMN, ROW, MATRIX = RANKS = 1, 2, 4, 8
ARRAY = COLUMN | ROW | MATRIX
ANY = NUMBER | ARRAY
_MAX_TRIALS = 250

_TRANSPOSED = {NUMBER: NUMBER, COLUMN: ROW, ROW: COLUMN, MATRIX: MATRIX}
_DERIVATIVES: dict[tuple[int, ...], int] = {(rank, NUMBER): rank for rank in RANKS}
_DERIVATIVES |= {(NUMBER, rank): rank for rank in RANKS}
_DERIVATIVES |= {(COLUMN, COLUMN): MATRIX, (ROW, COLUMN): MATRIX}
# Within a product: the rank so far, and whether a row is waiting for its column.
_State = tuple[int, bool]

Groups = Sequence[Sequence[Node]]


def solve(
    groups: Groups, costs: Mapping[str, Mapping[int, int]], is_strict: bool
) -> dict[str, int] | None:
    """The cheapest ranks with which the terms of each group are alike. Earlier names win a tie.

    Each name's ranks are listed cheapest first. If strict, no group is a row, and the arguments of
    a normal density must fit each other.
    """
    check = Ranks({name: next(iter(ranks)) for name, ranks in costs.items()}, is_strict)
    if check.accepts(groups):
        return check.of_name
    open_ranks = check.of_name = {name: reduce(or_, ranks) for name, ranks in costs.items()}

    def fitting(name: str) -> Iterator[int]:
        """Each rank that may do, which the name has while it is the current one."""
        before = open_ranks[name]
        for rank in costs[name]:
            open_ranks[name] = rank
            if rank & before and next(trials, False) and check.accepts(groups):
                yield rank
        open_ranks[name] = before

    trials = repeat(True, _MAX_TRIALS)
    if not check.accepts(groups):
        return None
    least = {}
    for name in costs:
        # Ranks that fail whatever the others are would only be tried again and again.
        first = list(costs[name])[:1] if len(costs[name]) == 1 else list(islice(fitting(name), 1))
        if not first:
            return None
        least[name] = costs[name][first[0]]
        open_ranks[name] = reduce(or_, dropwhile(first[0].__ne__, costs[name]))
    names = [name for name in costs if open_ranks[name] not in RANKS]
    best: tuple[float, dict[str, int] | None] = inf, None

    def settle(at: int, excess: int) -> None:
        nonlocal best
        if at == len(names):
            best = excess, dict(open_ranks)
            return
        name, before = names[at], open_ranks[names[at]]
        for rank in fitting(name):
            if (total := excess + costs[name][rank] - least[name]) < best[0]:
                settle(at + 1, total)
            if total >= best[0]:
                break
        open_ranks[name] = before

    settle(0, 0)
    return best[1]


class Ranks:
    """The ranks that a term can have. It has none if its parts cannot fit together."""

    def __init__(self, of_name: dict[str, int], is_strict: bool = False) -> None:
        self.of_name, self.is_strict = of_name, is_strict

    def accepts(self, groups: Groups) -> bool:
        if self.is_strict:
            return all(self.common(terms) & ~ROW for terms in groups)
        return all(reduce(and_, map(self._of_side, terms), ANY) for terms in groups)

    def _of_side(self, term: Node) -> int:
        """Some write a gradient as a row."""
        ranks = self.of(term)
        return ranks | ROW if ranks & COLUMN and "derivative" in kinds(term) else ranks

    def common(self, terms: Iterable[Node]) -> int:
        return reduce(and_, map(self.of, terms), ANY)

    def of(self, term: Node) -> int:
        if term.kind in NAMES_OF_VALUES:
            return self.of_name.get(array_key(term), NUMBER)
        names, known = _record(term)
        if (choice := (self.is_strict, *map(self.of_name.get, names))) not in known:
            known[choice] = self._afresh(term)
        return known[choice]

    def _afresh(self, term: Node) -> int:
        match term.kind:
            case "number":
                return ANY if term == ZERO else NUMBER
            case "sum" | "term":
                return self.common(term.children)
            case "product":
                return _end(reduce(_times, map(self.of, term.children), _START))
            case "quotient":
                return self._given_numbers(term.children[1:], self.of(term[0]))
            case "power":
                # The `i` of a vector's `x^i` can only be a label.
                bases = NUMBER | MATRIX | (COLUMN if is_labelled(term) else 0)
                return self._given_numbers(term.children[1:], self.of(term[0]) & bases)
            case "transpose":
                return _mapped(self._of_array(term[0]), _TRANSPOSED)
            case "ranged":
                body = self.of(term[0]) & (NUMBER if term.text == "prod" else ANY)
                return self._given_numbers(term.children[1:], body)
            case "total" | "limit":
                return self.of(term[0])
            case "at":
                return self.of(term[0]) if self.common(term.children[1:]) else 0
            case "extremum":
                return self._given_numbers(
                    [term[0]], self.of(term[1]) if "arg" in term.text else NUMBER
                )
            case "derivative":
                pairs = product(*(_each(self.of(child)) for child in term.children))
                return reduce(or_, (_DERIVATIVES.get(pair, 0) for pair in pairs), 0)
            case "norm":
                return NUMBER if self.of(term[0]) & ARRAY else 0
            case "entry":
                return (
                    NUMBER
                    if self.of(term[0]) & (MATRIX if term.children[2:] else COLUMN | ROW)
                    else 0
                )
            case "relation" if term.text == "=":
                return NUMBER if self.common(term.children) else 0
            case "relation" if term.text != r"\in":
                return self._given_numbers(term.children, NUMBER)
            case "identity":
                return MATRIX
            case "ones":
                return MATRIX if len(term.children) == 2 else COLUMN
            case "span" if term.text:
                return _mapped(self.of(term[0]), {NUMBER: ROW, COLUMN: MATRIX})
            case "span":
                return _mapped(self.of(term[0]), {NUMBER: COLUMN, ROW: MATRIX})
            case "block":
                return self._block(term)
            case "call":
                return self._call(term)
            case "function":
                return self._function(term)
            case "variable" if term[0].kind == "span":
                return NUMBER
        return NUMBER if all(map(self.of, term.children)) else 0

    def _given_numbers(self, terms: Iterable[Node], ranks: int) -> int:
        return ranks if all(self.of(term) & NUMBER for term in terms) else 0

    def _of_array(self, term: Node) -> int:
        """Nobody transposes a number or takes its trace, unless it is a product such as xᵀAx."""
        return self.of(term) & (ANY if "transpose" in kinds(term) else ARRAY)

    def _block(self, term: Node) -> int:
        cells = [self.of(cell) for row in term.children for cell in row.children]
        if len(cells) == 1 or not all(cells):
            return reduce(and_, cells)
        line = ROW if len(term.children) == 1 else COLUMN if len(cells) == len(term.children) else 0
        is_line = line and all(cell & (NUMBER | line) for cell in cells)
        is_wide = not line or all(cell & (MATRIX | _TRANSPOSED[line]) for cell in cells)
        return (line if is_line else 0) | (MATRIX if is_wide else 0)

    def _call(self, term: Node) -> int:
        operands = [child for child in term.children if child.kind not in ("given", "label")]
        if not all(self.of(child) for child in term.children if child.kind == "given"):
            return 0
        match FUNCTIONS[term.text].signature:
            case Signature.NUMBERS:
                return self._given_numbers(operands, NUMBER)
            case Signature.SAME:
                return self.of(operands[0])
            case Signature.SQUARE_TO_NUMBER:
                return NUMBER if self._of_array(operands[0]) & (NUMBER | MATRIX) else 0
            case Signature.OUTER:
                return _mapped(self.common(operands), {NUMBER: NUMBER, COLUMN: MATRIX})
            case Signature.DIAGONAL:
                return MATRIX if self.of(operands[0]) & (COLUMN | ROW) else 0
            case Signature.TO_COLUMN:
                return COLUMN if self.of(operands[0]) & ARRAY else 0
            case Signature.TO_MATRIX:
                return MATRIX | COLUMN if all(self.of(part) & ARRAY for part in operands) else 0

    def _function(self, term: Node) -> int:
        if not has_own_shape(term):
            return self.common(term.children)
        if term.text in events.RELATIONS:
            return self._given_numbers(term.children, NUMBER)
        if self.is_strict and (count := densities.count_of_covariances(term)):
            value, spread = self.common(term.children[:-count]), self.common(term.children[-count:])
            is_univariate = count == 1 and value & spread & NUMBER
            return (
                NUMBER
                if is_univariate or (spread & MATRIX and value & (COLUMN if count == 1 else MATRIX))
                else 0
            )
        return self.of_name.get(array_key(term), NUMBER) if all(map(self.of, term.children)) else 0


@lru_cache(maxsize=4096)
def _record(term: Node) -> tuple[tuple[str, ...], dict[tuple[int | None, ...], int]]:
    """The names in a term, and its ranks for each choice of theirs that has been tried."""
    inner = (name for child in term.children for name in _record(child)[0])
    return tuple({*inner, array_key(term)} if term.kind in NAMED else {*inner}), {}


def _each(ranks: int) -> list[int]:
    return [rank for rank in RANKS if ranks & rank]


def _mapped(ranks: int, image: Mapping[int, int]) -> int:
    return reduce(or_, (image.get(rank, 0) for rank in _each(ranks)), 0)


_START: frozenset[_State] = frozenset([(NUMBER, False)])


@cache
def _times(states: frozenset[_State], factor: int) -> frozenset[_State]:
    found: set[_State] = set()
    for (before, is_waiting), rank in product(states, _each(factor)):
        if rank == NUMBER or (is_waiting and rank == MATRIX):
            found.add((before, is_waiting))
        elif rank == (COLUMN if is_waiting else ROW):
            found.add((before, not is_waiting))
        elif not is_waiting and before != COLUMN:
            found.add((rank, False))
    return frozenset(found)


@cache
def _end(states: frozenset[_State]) -> int:
    after_row = {NUMBER: ROW, COLUMN: MATRIX, MATRIX: 0}
    return reduce(or_, (after_row[rank] if is_waiting else rank for rank, is_waiting in states), 0)
