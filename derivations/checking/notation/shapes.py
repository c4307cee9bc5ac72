"""Which letters are vectors and matrices, and of what size, from declarations and from use.

A section settles what is usual for each letter. A step keeps to that as far as it makes sense,
so a letter may be a vector in one place and a number in the next. What may be a matrix stays
one, and so never commutes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count

from sympy import Expr

from derivations.checking.latex.tree import Node
from derivations.checking.notation import clues, events
from derivations.checking.notation.arrays import (
    A_NUMBER,
    Array,
    array_key,
    has_own_shape,
    is_identity,
    is_labelled,
)
from derivations.checking.notation.lowering import Lowering
from derivations.checking.notation.ranks import (
    ARRAY,
    COLUMN,
    MATRIX,
    NUMBER,
    ROW,
    Groups,
    Ranks,
    solve,
)
from derivations.checking.notation.sizes import Size, Sizes, unnamed
from derivations.checking.terms.names import is_bold, is_capital, is_phrase
from derivations.checking.terms.trees import MOMENTS, ONE, kinds, names

__all__ = ["Array", "Shapes", "array_key", "is_capital", "is_identity"]

_OF_CHANCE = MOMENTS.union(events.RELATIONS)
_MAX_PASSES = 3


class Shapes:
    """Those of one section. `groups` are lists of terms that are equal to each other."""

    def __init__(
        self,
        groups: Groups,
        declared: Mapping[str, Array],
        numbers: Iterable[str],
        is_own: Callable[[str], bool],
    ) -> None:
        self._is_own = is_own
        nodes = [node for terms in groups for term in terms for node in term.walk()]
        # The words of "an $n \times p$ matrix" are easily taken for the wrong letter's.
        counts = set(clues.used_as_counts(nodes))
        self.declared = declared = {name: declared[name] for name in declared if name not in counts}
        self._stated_numbers = set(numbers)
        self._numbers = {*self._stated_numbers, *clues.used_as_numbers(nodes)}
        self._ranks = {name: _rank_of(name, array) for name, array in declared.items()}
        self._surely_arrays = {*declared, *clues.used_as_arrays(nodes)}
        self._shown = {
            array_key(node if is_bold(node.text) else node[0])
            for node in nodes
            if is_bold(node.text) or node.kind in ("transpose", "norm")
        }
        gram = clues.with_gram_inverse(term for terms in groups for term in terms)
        self._designs = {name for name in gram if is_capital(name)} - declared.keys()
        fitting = self._learn(groups)
        self._covariances = set(clues.covariances(groups, nodes, self._ranks))
        self.arrays: dict[str, Array] = {}
        self.arrays = self._sized(fitting, self._ranks, is_loose=False)[0]
        self._adopted: list[Expr] = []
        self._by_groups: dict[Groups, Lowering] = {}
        self._lowerings: dict[frozenset[tuple[str, Array]], Lowering] = {}

    def lowering(self, groups: Groups) -> Lowering:
        """For the groups of one step."""
        if (key := tuple(map(tuple, groups))) not in self._by_groups:
            self._by_groups[key] = self._lowering(groups)
        return self._by_groups[key]

    def _lowering(self, groups: Groups) -> Lowering:
        is_plain = not (self._may_hold_arrays(groups) or (self.arrays and _holds_identity(groups)))
        arrays = self.arrays if is_plain else self._solved(groups)
        key = frozenset(arrays.items() - self.arrays.items()) | {
            (name, A_NUMBER) for name in self.arrays.keys() - arrays.keys()
        }
        if key not in self._lowerings:
            self._lowerings[key] = Lowering(arrays, self._is_own, known=self._adopted)
        return self._lowerings[key]

    def _solved(self, groups: Groups) -> dict[str, Array]:
        found = self._solve(groups)
        if found is None:
            # No reading makes sense. A bold capital must still not pass for a number.
            nodes = (node for terms in groups for term in terms for node in term.walk())
            found = {
                array_key(node): MATRIX
                for node in nodes
                if is_bold(node.text) and (is_capital(node.text) or node.kind == "function")
                if has_own_shape(node) and array_key(node) not in self._ranks
            }
        ranks = self._ranks | found
        arrays, has_conflict = self._sized(groups, ranks, is_loose=False)
        if has_conflict and not self._inverts_oblong(groups):
            return self._sized(groups, ranks, is_loose=True)[0]
        return arrays

    def _may_hold_arrays(self, groups: Groups) -> bool:
        terms = [term for terms in groups for term in terms]
        if any(not clues.SIGNS_OF_ARRAYS.isdisjoint(kinds(term)) for term in terms):
            return True
        return any(
            array_key(node) in self._ranks or clues.is_marked(node)
            for term in terms
            for node in term.walk()
            if node.kind not in ("number", "term")
        )

    def _learn(self, groups: Groups) -> list[Sequence[Node]]:
        """Find each letter's usual rank, and return the groups that keep to those."""
        solved: dict[int, dict[str, int]] = {}
        for _ in range(_MAX_PASSES):
            before = dict(self._ranks)
            for at, terms in enumerate(groups):
                is_list = any(_is_tuple(term) for term in terms)
                if is_list or (at in solved and self._keeps_to(solved[at])):
                    continue
                if self._may_hold_arrays([terms]) and (found := self._solve([terms], True)):
                    solved[at] = found
                    self._ranks |= {
                        name: rank for name, rank in found.items() if self._is_telling(name, rank)
                    }
            if self._ranks == before:
                break
        return [groups[at] for at, found in sorted(solved.items()) if self._keeps_to(found)]

    def _is_telling(self, name: str, rank: int) -> bool:
        """One garbled row must not make a vector of what the section uses as a number."""
        if rank == NUMBER or name in self.declared or _is_identity(name):
            return False
        is_doubtful = rank == COLUMN and (name in self._numbers or name.endswith(r",\circ}"))
        return not is_doubtful or name in self._shown

    def _keeps_to(self, found: Mapping[str, int]) -> bool:
        return all(
            self._ranks.get(name, NUMBER) == rank or _is_identity(name)
            for name, rank in found.items()
        )

    def _solve(self, groups: Groups, only_strict: bool = False) -> dict[str, int] | None:
        nodes = [node for terms in groups for term in terms for node in term.walk()]
        has_tuple = any(_is_tuple(term) for terms in groups for term in terms)
        for is_strict in (True,) if only_strict else (False,) if has_tuple else (True, False):
            if (found := self._cheapest(groups, nodes, is_strict)) is not None:
                return None if self._loses_algebra(nodes, found) else found
        return None

    def _cheapest(
        self, groups: Groups, nodes: Sequence[Node], is_strict: bool
    ) -> dict[str, int] | None:
        named = {array_key(node): node for node in nodes if has_own_shape(node)}
        counted, wanted = self._counted(nodes), set(clues.wanted_by_form(nodes, bool(self._ranks)))
        wanted.update(clues.rows_of_data(groups))
        has_signs = any(clues.shows_array(node) for node in nodes)
        found = None
        ranks = {name: self._likely(node, wanted, counted)[0] for name, node in named.items()}
        for _ in range(_MAX_PASSES):
            more = set(clues.wanted_in_products(nodes, Ranks(ranks), self._ranks)) - wanted
            if found is not None and not more:
                break
            wanted |= more
            costs = {}
            for name in sorted(
                named, key=lambda name: (name not in self._ranks, name not in wanted)
            ):
                likely = self._likely(named[name], wanted, counted)
                unlikely = {} if is_strict else self._unlikely(named[name], has_signs)
                costs[name] = {rank: 2 * at for at, rank in enumerate(likely)}
                costs[name] |= {rank: cost for rank, cost in unlikely.items() if rank not in likely}
                if name in self._numbers and likely[0] == NUMBER:
                    costs[name] = {rank: cost + bool(cost) for rank, cost in costs[name].items()}
            if (attempt := solve(groups, costs, is_strict)) is None:
                break
            found = ranks = attempt
        return found

    def _counted(self, nodes: Sequence[Node]) -> set[str]:
        """The names that these nodes use as only a number can be used."""
        powers = (node for node in nodes if node.kind == "power" and not is_labelled(node))
        raised = (array_key(node[0]) for node in powers)
        return {
            *clues.used_as_numbers(nodes),
            *(key for key in raised if self._ranks.get(key) == COLUMN),
        }

    def _loses_algebra(self, nodes: Sequence[Node], ranks: Mapping[str, int]) -> bool:
        """Whether arrays that are taken for numbers would gain rules that they do not have.

        One matrix commutes with itself, but two do not. A product of vectors is a dot product, and
        a vector has its side of a matrix.
        """
        counted = self._counted(nodes)
        demoted = {node for node in nodes if ranks.get(array_key(node)) == NUMBER}
        matrices = {
            array_key(node)
            for node in demoted
            if self._ranks.get(array_key(node)) == MATRIX
            if NUMBER not in self._likely(node, set(), counted)
        }
        if self._divides_by_matrix(nodes, matrices):
            return True
        if ROW in ranks.values():
            # With t as a row, the tA of a matrix exponential would pass for a number.
            matrices |= {name for name in ranks if self._ranks.get(name) == MATRIX != ranks[name]}
        vectors = {
            node
            for node in demoted
            if self._ranks.get(name := array_key(node)) == COLUMN and not is_capital(name)
            if name in self.declared or name in self._shown
        }
        if not vectors:
            return len(matrices) > 1
        stated = {
            node for node in vectors if array_key(node) in self.declared.keys() - self._numbers
        }
        for factors in (node.children for node in nodes if node.kind == "product"):
            parts = [set(_summands(factor)) for factor in factors]
            has_array = any(Ranks(dict(ranks)).of(factor) & ARRAY for factor in factors)
            if sum(bool(vectors & part) for part in parts) > 1 or (
                has_array and any(stated & part for part in parts)
            ):
                return True
        return len(matrices) > 1

    def _divides_by_matrix(self, nodes: Sequence[Node], demoted: set[str]) -> bool:
        """Only in a moment or a probability may the letter of a sized matrix be a variable."""
        sized = {name for name in demoted if self.declared.get(name, Array()).columns}
        if not sized or any(node.kind == "density" or node.text in _OF_CHANCE for node in nodes):
            return False
        below = (part for node in nodes if node.kind == "quotient" for part in _summands(node[1]))
        return any(not sized.isdisjoint(names(part)) for part in below)

    def _likely(self, node: Node, wanted: set[str], counted: set[str]) -> list[int]:
        """The ranks that a name may well have, the likeliest first."""
        name, is_upper = array_key(node), is_capital(node.text.lstrip("{"))
        usual, stated = self._ranks.get(name), self.declared.get(name)
        if is_identity(node) and not stated:
            if is_bold(node.text):
                return [MATRIX]
            return [MATRIX, NUMBER] if name in wanted else [NUMBER, MATRIX]
        if name in self._designs and name not in counted:
            return [MATRIX]
        others = [MATRIX, COLUMN] if is_upper else [COLUMN]
        if node.text.startswith(r"\nabla"):
            others = [MATRIX if "^{2}" in node.text else COLUMN]
        arrays = list(dict.fromkeys([usual, *others] if usual else others))
        if stated and usual and stated.columns is not None:
            arrays = [usual]
        if is_bold(node.text):
            # Some write 𝐱ᵢ for an entry of 𝐱.
            return [*arrays, NUMBER] if node.kind == "element" else arrays
        if usual and is_upper and usual != COLUMN:
            if name not in self._surely_arrays or len(node.children) > 1:
                return [NUMBER, *arrays] if name in self._numbers else [usual, NUMBER, *arrays[1:]]
            is_number = not stated and (name in counted or node.kind != "symbol")
            return [*arrays, NUMBER] if is_number else arrays
        if usual:
            is_firm = name in wanted or (is_upper and name not in counted)
            return arrays if is_firm else [arrays[0], NUMBER, *arrays[1:]]
        if name in self._stated_numbers or is_phrase(name):
            return [NUMBER]
        is_wanted = name in wanted and name not in self._numbers
        return [*arrays, NUMBER] if is_wanted else [NUMBER, *arrays]

    def _unlikely(self, node: Node, has_signs: bool) -> dict[int, int]:
        """The ranks that a name has only if nothing else makes sense, with their costs."""
        name = array_key(node)
        usual, stated = self._ranks.get(name), self.declared.get(name)
        if (stated and usual == MATRIX) or name in self._designs:
            return {} if has_signs or is_bold(node.text) else {NUMBER: 7}
        if is_identity(node) or node.text.startswith(r"\nabla"):
            return {MATRIX: 7}
        as_number = {} if is_bold(node.text) and node.kind != "function" else {NUMBER: 5}
        return {**as_number, COLUMN: 7, ROW: 7, MATRIX: 7}

    def _sized(
        self, groups: Groups, ranks: Mapping[str, int], is_loose: bool
    ) -> tuple[dict[str, Array], bool]:
        """The arrays, and whether the groups go against a size that is stated."""
        shapes: dict[str, tuple[Size, Size]] = {
            name: (ONE if rank == ROW else (name, 0), ONE if rank == COLUMN else (name, 1))
            for name, rank in ranks.items()
            if rank != NUMBER and (name in self.declared or not _is_identity(name))
        }
        if shapes and ranks.get("I") == NUMBER:
            shapes["I"] = ONE, ONE
        sizes = Sizes(shapes, self.declared)
        kept = (name for name in self.declared if ranks[name] == self._ranks[name])
        _adopt(sizes, {} if is_loose else {name: self.declared[name] for name in kept})
        for name, array in self.declared.items():
            if name in shapes and array.structure in _SQUARE:
                sizes.join(*shapes[name])
        sizes.has_conflict = False
        groups = [sizes.with_parts(terms) for terms in groups]
        for terms in groups:
            sizes.oblong = {
                name for name in clues.with_gram_inverse(terms) if not self._is_square(name)
            }
            sizes.alike(terms)
        has_conflict = sizes.has_conflict and not sizes.are_firm
        for terms in groups:
            sizes.note_ranges(terms)
        _adopt(sizes, self.arrays)
        fresh = map(unnamed, count(2 * len(self.arrays) + 1))
        found = {
            name: self._array(name, sizes.plain_term(rows, fresh), sizes.plain_term(columns, fresh))
            for name, (rows, columns) in shapes.items()
        }
        if not found and ranks.get("I", ranks.get(r"\mathbf{I}")) == MATRIX:
            found[""] = A_NUMBER  # So that the identity is read as one.
        return found, has_conflict

    def _array(self, name: str, rows: Node, columns: Node) -> Array:
        stated = self.declared.get(name, Array())
        structure = stated.structure
        if ONE in (rows, columns):
            structure = "general"
        elif rows != columns and structure in _SQUARE:
            structure = "orthonormal-columns" if structure == "orthogonal" else "general"
        if rows == columns != ONE and not stated.is_stated and name in self._covariances:
            structure = "positive-definite"
        return Array(rows, columns, structure, stated.is_stated)

    def _is_square(self, name: str) -> bool:
        stated = self.declared.get(name)
        return bool(
            stated
            and (stated.structure in _SQUARE or (stated.rows and stated.rows == stated.columns))
        )

    def _inverts_oblong(self, groups: Groups) -> bool:
        """The sizes of an n-by-p matrix are never forgotten to give it an inverse."""
        nodes = (node for terms in groups for term in terms for node in term.walk())
        stated = (self.declared.get(array_key(node[0])) for node in nodes if clues.is_inverse(node))
        return any(own and own.rows and own.columns and own.rows != own.columns for own in stated)


_SQUARE = ("symmetric", "positive-definite", "diagonal", "orthogonal")


def _adopt(sizes: Sizes, arrays: Mapping[str, Array]) -> None:
    """Take on these sizes, where they go against none that is there."""
    for name, array in arrays.items():
        for size, known in zip(
            sizes.shapes.get(name, ()), (array.rows, array.columns), strict=False
        ):
            if known is not None and ONE not in (size, known):
                sizes.join(size, known)


def _rank_of(name: str, array: Array) -> int:
    if ONE in (array.rows, array.columns):
        return COLUMN if array.columns == ONE else ROW
    is_matrix = array.columns is not None or array.structure != "general" or is_capital(name)
    return MATRIX if is_matrix else COLUMN


def _is_identity(name: str) -> bool:
    return is_identity(Node("symbol", name))


def _holds_identity(groups: Groups) -> bool:
    return any(is_identity(node) for terms in groups for term in terms for node in term.walk())


def _summands(term: Node) -> Iterator[Node]:
    if term.kind in ("sum", "term", "product"):
        yield from (found for part in term.children for found in _summands(part))
    else:
        yield term


def _is_tuple(term: Node) -> bool:
    """`(a, b)` may as well be a pair or an interval, and says nothing of shapes."""
    return (term.kind == "block" and len(term.children) == 1) or (term.kind, term.text) == (
        "span",
        "row",
    )
