"""The sizes of vectors and matrices: which must be equal, and what they are called."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count, product

from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities
from derivations.checking.notation.arrays import (
    FLIPPING,
    Array,
    array_key,
    has_own_shape,
    holds,
    is_identity,
    slice_of,
)
from derivations.checking.notation.functions import FUNCTIONS, Signature
from derivations.checking.terms.names import components_name
from derivations.checking.terms.trees import (
    ONE,
    ZERO,
    added,
    kinds,
    rebuilt,
    substituted,
    symbol,
)

_UNNAMED = r"\mathrm{dim}"


class Parts(tuple["Size", ...]):
    """The size of a matrix in blocks."""

    __slots__ = ()


# A term if the document names it, `Parts`, or else any other key.
Size = Hashable
Shape = tuple[Size, Size] | None


def unnamed(mark: object) -> Node:
    return symbol(f"{_UNNAMED}_{{{mark}}}")


def is_unnamed(size: Size) -> bool:
    return isinstance(size, Node) and size.text.startswith(_UNNAMED)


class Sizes:
    """Sizes that the document tells apart are never merged: that sets `has_conflict`."""

    def __init__(
        self, shapes: Mapping[str, tuple[Size, Size]], stated: Mapping[str, Array]
    ) -> None:
        self.shapes, self._stated = shapes, stated
        # Matrices that an inverse does not make square.
        self.oblong: set[str] = set()
        self.has_conflict = False
        # Whether a stated size has told rows from columns, and so may not be forgotten.
        self.are_firm = False
        self._parents: dict[Size, Size] = {}
        self._running: set[Node] = set()

    def find(self, size: Size) -> Size:
        while size in self._parents:
            size = self._parents[size]
        return size

    def join(self, first: Size, second: Size) -> None:
        first, second = sorted(map(self.find, (first, second)), key=_firmness)
        if first == second or first in self._leaves(second):
            return
        if isinstance(first, Parts) and isinstance(second, Parts):
            for pair in zip(first, second, strict=False) if len(first) == len(second) else ():
                self.join(*pair)
        elif isinstance(first, Parts):
            self._fill(first, second)
        elif (isinstance(first, Node) and not is_unnamed(first)) or second == ONE:
            self.has_conflict = True
        else:
            self._parents[first] = second

    def _fill(self, parts: Parts, whole: Size) -> None:
        """The one open part of a named size is what the others leave."""
        found = list(map(self.find, parts))
        known = [part for part in found if isinstance(part, Node) and not is_unnamed(part)]
        if isinstance(whole, Node) and len(known) == len(found) - 1:
            rest = added(("+", whole), *(("-", part) for part in known))
            self.join(next(part for part in found if part not in known), rest)

    def _leaves(self, size: Size) -> Iterator[Size]:
        for part in map(self.find, size) if isinstance(size, Parts) else ():
            yield part
            yield from self._leaves(part)

    def term(self, size: Size, fresh: Iterator[Node]) -> Node:
        """A size as a term. One that is still open takes the next fresh name."""
        size = self.find(size)
        if isinstance(size, Parts):
            return added(*(("+", self.term(part, fresh)) for part in size))
        if isinstance(size, Node):
            return size
        return self.term(self._parents.setdefault(size, next(fresh)), fresh)

    def plain_term(self, size: Size, fresh: Iterator[Node]) -> Node:
        """As `term`, but a size must rest neither on an array nor on an index that runs."""
        term = self.term(size, fresh)
        if any(self._of_name(node) or node in self._running for node in term.walk()):
            return self.term(("stand-in", term), fresh)
        return term

    def alike(self, terms: Iterable[Node]) -> Shape:
        shapes = list(filter(None, map(self.shape, terms)))
        for shape in shapes[1:]:
            self.join(shape[0], shapes[0][0])
            self.join(shape[1], shapes[0][1])
        return shapes[0] if shapes else None

    def square(self, term: Node) -> Shape:
        shape = self.shape(term)
        if shape and ONE not in shape and array_key(term) not in self.oblong:
            self.join(*shape)
        return shape

    def shape(self, term: Node) -> Shape:
        match term.kind:
            case "number":
                return None
            case "symbol" | "element":
                if is_identity(term) and self.shapes and term.text not in self.shapes:
                    return (size := object()), size
                return self._of_name(term)
            case "identity":
                return term[0], term[0]
            case "ones":
                return (term[0] if term.children else object()), (*term.children, ONE, ONE)[1]
            case "sum" | "term":
                return self.alike(term.children)
            case "product":
                return self._product(term.children)
            case "transpose":
                shape = self.shape(term[0])
                return shape and shape[::-1]
            case "power" | "bars":
                shape = self.square(term[0])
                for exponent in term.children[1:]:
                    self.shape(exponent)
                return shape if term.kind == "power" else None
            case "derivative":
                body, variable = map(self.shape, term.children)
                if not (body and variable):
                    return body or variable
                if body[0] == ONE or term.text:
                    return variable[0], body[body[0] == ONE]
                return body[0], variable[0]
            case "slice":
                shape = self.shape(term[0])
                return shape and (shape[term.text == "row"], ONE)
            case "relation":
                self.alike(term.children)
                return None
            case "at":
                self.alike(term.children[1:])
            case "span":
                length = (
                    term[3] if term[2] == ONE else added(("+", term[3]), ("-", term[2]), ("+", ONE))
                )
                rows, columns = self.shape(term[0]) or (ONE, ONE)
                return (rows, length) if term.text else (length, columns)
            case "block":
                return self._block(term)
            case "call":
                return self._call(term)
            case "function":
                return self._function(term)
        shapes = list(map(self.shape, term.children))
        if term.kind == "extremum":
            return shapes[1] if "arg" in term.text else None
        return shapes[0] if term.kind in ("quotient", "ranged", "total", "at", "limit") else None

    def _of_name(self, term: Node) -> Shape:
        shape = self.shapes.get(array_key(term))
        return None if shape == (ONE, ONE) else shape

    def _product(self, factors: Sequence[Node]) -> Shape:
        chain: list[tuple[Size, Size]] = []
        for shape in filter(None, map(self.shape, factors)):
            if chain and shape[0] != ONE:
                self.join(chain[-1][1], shape[0])
            chain.append(shape)
            starts = [at for at, (rows, _) in enumerate(chain) if rows == ONE]
            if starts and shape[1] == ONE:
                del chain[starts[-1] :]
        return (chain[0][0], chain[-1][1]) if chain else None

    def _block(self, term: Node) -> Shape:
        heights: dict[int, Size] = {}
        widths: dict[int, Size] = {}
        for down, row in enumerate(term.children):
            for across, cell in enumerate(row.children):
                if cell.text != "0":
                    rows, columns = self.shape(cell) or (ONE, ONE)
                    self.join(heights.setdefault(down, rows), rows)
                    self.join(widths.setdefault(across, columns), columns)
        rows, columns = (
            _total([found.get(at, ONE) for at in range(len(line.children))])
            for found, line in ((heights, term), (widths, term[0]))
        )
        return None if rows == columns == ONE else (rows, columns)

    def _call(self, term: Node) -> Shape:
        signature = FUNCTIONS[term.text].signature
        if signature is Signature.SQUARE_TO_NUMBER:
            self.square(term[0])
            return None
        first, *others = map(self.shape, term.children)
        if not first or signature is Signature.NUMBERS:
            return None
        if signature in (Signature.OUTER, Signature.DIAGONAL):
            length = first[first[0] == ONE]
            return length, others[0][0] if others and others[0] else length
        if signature is Signature.SAME:
            return first
        return object(), ONE if signature is Signature.TO_COLUMN else object()

    def _function(self, term: Node) -> Shape:
        if not has_own_shape(term):
            shape = self.alike(term.children)
            return shape[::-1] if shape and term.text in FLIPPING else shape
        if count := densities.count_of_covariances(term):
            value = self.alike(term.children[:-count])
            for axis, spread in enumerate(map(self.square, term.children[-count:])):
                if value and spread:
                    self.join(value[axis], spread[0])
            return None
        shapes = list(map(self.shape, term.children))
        found = self._of_name(term)
        if found and term.text.startswith(r"\nabla") and shapes and shapes[0]:
            self.join(found[0], shapes[0][0])
        return found

    def note_ranges(self, terms: Sequence[Node]) -> None:
        """An index that runs from 1 to n over the entries of an array gives it that size."""
        for node in (node for term in terms if "ranged" in kinds(term) for node in term.walk()):
            if node.kind == "ranged" and node[2] == ONE and node[3].kind == "symbol":
                self._running.add(node[1])
                for size in self._indexed_by(node[1], node[0]):
                    if node[3].text not in self.shapes and node.text != "int":
                        self.join(size, node[3])

    def _arrays_in(self, terms: Sequence[Node]) -> list[Node]:
        nodes = (node for term in terms for node in term.walk())
        found = (
            node for node in nodes if node.kind in ("symbol", "element") and self._of_name(node)
        )
        return list(dict.fromkeys(found))

    def _with_row_gradients(self, terms: Sequence[Node]) -> Sequence[Node]:
        """A gradient that is said to equal a row is written as a row."""
        if all("derivative" not in kinds(term) for term in terms):
            return terms
        shapes = [self.shape(term) or (None, None) for term in terms]
        if all(rows != ONE for rows, _ in shapes):
            return terms
        return [
            term.become("transpose", "", term)
            if columns == ONE and "derivative" in kinds(term)
            else term
            for term, (_, columns) in zip(terms, shapes, strict=True)
        ]

    def with_parts(self, terms: Sequence[Node]) -> Sequence[Node]:
        """Beside y, yᵢ is one of its entries. Where X takes their place, the xᵢ are its rows."""
        terms = self._with_row_gradients(terms)
        if all("element" not in kinds(term) for term in terms):
            return terms
        by_side = [self._arrays_in([term]) for term in terms]
        arrays = list(dict.fromkeys(array for found in by_side for array in found))
        terms = [self._with_entries(term, arrays) for term in self._with_intercepts(terms, arrays)]
        traded = [array for array in arrays if not all(array in found for found in by_side)]
        for whole, part in product(traded, repeat=2):
            is_whole = whole.kind == "symbol" and ONE not in self.shapes[whole.text]
            rows, columns = self.shapes[array_key(part)]
            if is_whole and ONE in (rows, columns) and (axis := slice_of(whole, part)):
                counted = self._counted_axis(whole, part[0], terms)
                self.are_firm |= bool(counted)
                sliced = part.become("slice", counted or axis, whole, part[0])
                sliced = sliced if columns == ONE else part.become("transpose", "", sliced)
                if not any(whole in found and part in found for found in by_side):
                    terms = [_everywhere(term, part, sliced) for term in terms]
        return terms

    def _with_intercepts(self, terms: Sequence[Node], arrays: Sequence[Node]) -> Sequence[Node]:
        """A β₀ that every side has beside the vector β is none of its entries."""
        for array in (array for array in arrays if array.kind == "symbol"):
            first = Node("element", components_name(array.text), (ZERO,))
            if array_key(first) not in self.shapes and all(first.key in term.key for term in terms):
                terms = [_everywhere(term, first, symbol(f"{first.text}_{{0}}")) for term in terms]
        return terms

    def _with_entries(self, term: Node, arrays: Sequence[Node]) -> Node:
        """Beside the vector y, yᵢ is one of its entries, and so is dᵢ beside a diagonal D."""
        if "element" not in kinds(term) or not arrays:
            return term
        term = rebuilt(term, [self._with_entries(child, arrays) for child in term.children])
        if term.kind != "element" or array_key(term) in self.shapes:
            return term
        for array in sorted(arrays, key=lambda own: (-len(own.children), own.text != term.text)):
            places = term.children[len(array.children) :]
            if len(places) == 2 - (ONE in self.shapes[array_key(array)]) and holds(array, term):
                return term.become("entry", "", array, *places)
        for array in arrays if len(term.children) == 1 else ():
            is_diagonal = self._stated.get(array_key(array), Array()).structure == "diagonal"
            if is_diagonal and components_name(array.text).lower() == term.text:
                return term.become("entry", "", array, term[0], term[0])
        return term

    def _counted_axis(self, matrix: Node, index: Node, terms: Sequence[Node]) -> str:
        """The one of a matrix's sizes that an index runs up to, as n does in a d-by-n X."""
        nodes = (node for term in terms for node in term.walk() if node.kind == "ranged")
        ends = {node[3] for node in nodes if node[1] == index}
        rows, columns = (self.find(size) in ends for size in self.shapes[matrix.text])
        return "" if rows == columns else "row" if rows else "column"

    def _indexed_by(self, index: Node, body: Node) -> Iterator[Size]:
        for part in (node for node in body.walk() if node.kind == "slice" and node[1] == index):
            yield self.shapes[part[0].text][part.text != "row"]
        for entry in (node for node in body.walk() if node.kind == "entry"):
            if shape := self.shape(entry[0]):
                axes = shape if len(entry.children) == 3 else [shape[shape[0] == ONE]]
                pairs = zip(entry.children[1:], axes, strict=True)
                yield from (size for place, size in pairs if place == index)

    def spelt_out(self, terms: Sequence[Node]) -> list[Node]:
        """Terms that are alike, with entries as such, and each size and range that is implied."""
        marks = count()
        opened: list[Node] = []

        def sized(node: Node) -> Node:
            is_bare = is_identity(node) and node.text not in self.shapes and bool(self.shapes)
            if is_bare or (node.kind == "ones" and not node.children):
                opened.append(unnamed(f"I{next(marks)}"))
                return node.become("identity" if is_bare else "ones", "", opened[-1])
            node = rebuilt(node, map(sized, node.children))
            if node.kind == "total" and node.text.startswith("sum") and len(node.text) == 5:
                lengths = set(self._indexed_by(node[1], node[0]))
                if len(lengths) == 1 and isinstance(length := lengths.pop(), Node):
                    return node.become("ranged", "sum", node[0], node[1], ONE, length)
            return node

        terms = list(map(sized, self.with_parts(terms)))
        if not opened:
            return terms
        self.alike(terms)
        found = {size.text: self.term(size, iter(())) for size in opened}
        found = {name: unnamed("I") if size in opened else size for name, size in found.items()}
        return [substituted(term, found) for term in terms]


def _firmness(size: Size) -> tuple[int, str]:
    """Of two sizes that are merged, the firmer one lends its name."""
    if isinstance(size, Node):
        return (
            (1, "~" + size.text if "I" not in size.text else size.text)
            if is_unnamed(size)
            else (3, "")
        )
    return (2 if isinstance(size, Parts) else 0), ""


def _total(parts: Sequence[Size]) -> Size:
    if all(part == ONE for part in parts):
        return Node("number", str(len(parts)))
    return parts[0] if len(parts) == 1 else Parts(parts)


def _everywhere(term: Node, old: Node, new: Node) -> Node:
    return (
        new
        if term == old
        else rebuilt(term, [_everywhere(child, old, new) for child in term.children])
    )


def shapes_of(arrays: Mapping[str, Array]) -> dict[str, tuple[Size, Size]]:
    return {name: (array.rows, array.columns) for name, array in arrays.items()}
