"""Which letters are vectors and matrices, and of what size, from declarations and from use."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_bold, letter, plain
from derivations.checking.terms.names import is_capital as is_capital
from derivations.checking.terms.trees import MINUS_ONE, ONE, kinds, names, symbol

# A size is a term if the document gives it, and otherwise any other key.
Size = Hashable
Shape = tuple[Size, Size] | None

_SIGNS_OF_ARRAYS = frozenset(
    ["transpose", "block", "identity", "ones", "norm", "entry", "tr", "det", "vec"]
)
_TAKE_MATRICES = ("tr", "det", "vec", r"\otimes")
_USUALLY_SYMMETRIC = (*"CKPQRSUVW", r"\Sigma", r"\Lambda", r"\Psi", r"\Omega", r"\Gamma")
_MAX_PASSES = 6


@dataclass(frozen=True)
class Array:
    """What is known of a vector or matrix. A size of None is open."""

    rows: Node | None = None
    columns: Node | None = None
    structure: str = "general"
    # Whether the document states the structure, or the lack of one.
    is_stated: bool = False


def array_key(term: Node) -> str:
    """The elements of a sequence have a shape of their own: `x_i` may be a number, `x` not."""
    return term.text + r"_{\circ}" * (term.kind == "element")


def is_identity(term: Node) -> bool:
    return term.kind == "symbol" and plain(term.text) == "I"


def loosened(
    inferred: Mapping[str, Array], declared: Mapping[str, Array]
) -> Iterator[dict[str, Array]]:
    """Less and less to start from. What may be a matrix stays one, so it never commutes."""
    kept = {
        name: declared.get(name, Array())
        for name in inferred
        if name in declared or is_capital(name)
    }
    yield kept
    yield {
        name: own
        if own.rows == own.columns
        else replace(own, rows=None, columns=ONE if own.columns == ONE else None)
        for name, own in kept.items()
    }


def infer_arrays(
    chains: Sequence[Sequence[Node]], declared: Mapping[str, Array], numbers: Iterable[str]
) -> dict[str, Array]:
    """`chains` are lists of terms that are equal to each other."""
    terms = [term for chain in chains for term in chain]
    inference = _Inference(declared, set(numbers))
    nodes = [node for term in terms for node in term.walk()]
    for node in nodes:
        inference.note_numbers(node)
    for node in nodes:
        inference.note_arrays(node)
    if not inference.arrays and all(_SIGNS_OF_ARRAYS.isdisjoint(kinds(term)) for term in terms):
        return {}
    for _ in range(_MAX_PASSES):
        before = len(inference.arrays)
        inference.start()
        for chain in chains:
            inference.alike(chain)
        if len(inference.arrays) == before:
            break
    return inference.result()


class _Inference:
    def __init__(self, declared: Mapping[str, Array], numbers: set[str]) -> None:
        self.declared, self.numbers = declared, numbers
        self.arrays = dict.fromkeys(declared)
        self.parents: dict[Size, Size] = {}
        # Matrices that are transposed, and those used as only a symmetric one usually is.
        self.transposed: set[str] = set()
        # Names that are surely no numbers, and so have more than one row.
        self.long = {name for name, own in declared.items() if own.columns == ONE != own.rows}
        self.weights: set[str] = set()

    def note_numbers(self, node: Node) -> None:
        operands: Sequence[Node] = ()
        if node.kind in ("ranged", "element", "identity", "ones"):
            operands = node.children[1:] if node.kind == "ranged" else node.children
        elif node.kind == "quotient" or (node.kind == "power" and node[1] != MINUS_ONE):
            small = node.kind == "power" and not is_capital(node[0].text)
            operands = node.children if small else node.children[1:]
        elif node.kind == "call" and node.text in ("log", "gamma", "!"):
            operands = node.children
        self.numbers.update(array_key(own) for own in operands if own.kind in ("symbol", "element"))

    def note_arrays(self, node: Node) -> None:
        if node.kind in ("symbol", "element"):
            if is_bold(node.text):
                self.force(node)
                self.long.add(array_key(node))
        elif node.kind == "sum" and any(is_identity(part[0]) for part in node.children):
            if any(
                part[0].kind == "product" and sum(map(self.has_capital, part[0].children)) > 1
                for part in node.children
            ):
                self.force(node)
        elif node.kind == "power" and node[1] == MINUS_ONE and node[0].kind == "symbol":
            if is_capital(node[0].text):
                self.force(node[0])
        elif node.kind == "bars" and letter(node[0].text) in (r"\Sigma", r"\Lambda"):
            self.force(node[0])

    def note_weights(self, terms: Sequence[Node]) -> None:
        """Only a letter that is usually symmetric is taken to be so. A and B never are."""
        self.weights.update(own.text for own in terms if letter(own.text) in _USUALLY_SYMMETRIC)

    def start(self) -> None:
        self.parents = {}
        for name, array in self.declared.items():
            for axis, size in enumerate((array.rows, array.columns)):
                if size is not None:
                    self.join((name, axis), size)
            if array.structure != "general":
                self.join((name, 0), (name, 1))

    def find(self, size: Size) -> Size:
        while size in self.parents:
            size = self.parents[size]
        return size

    def join(self, first: Size, second: Size) -> None:
        """Sizes that the document tells apart are never merged."""
        first, second = self.find(first), self.find(second)
        if isinstance(first, Node):
            first, second = second, first
        is_long = second == ONE and any(self.find((name, 0)) == first for name in self.long)
        if first != second and not isinstance(first, Node) and not is_long:
            self.parents[first] = second

    def force(self, term: Node) -> None:
        """This term is an array: find the letters that make it one."""
        if term.kind in ("symbol", "element"):
            is_word = term.text.startswith(r"\mathrm") and len(letter(term.text)) > 1
            if not (is_word or is_identity(term) or array_key(term) in self.numbers):
                self.arrays.setdefault(array_key(term))
        elif term.kind == "sum":
            for part in term.children:
                self.force(part[0])
        elif term.kind == "product" and not any(map(self.shape, term.children)):
            able = [own for own in term.children if self.may_be_array(own)]
            for factor in [own for own in able if self.has_capital(own)] or able[-1:]:
                self.force(factor)
        elif (
            term.kind in ("quotient", "ranged", "total")
            or (term.kind, term.text)
            == (
                "call",
                "E",
            )
            or (term.kind == "power" and term[1] == MINUS_ONE and self.has_capital(term))
        ):
            self.force(term[0])

    def may_be_array(self, term: Node) -> bool:
        if term.kind in ("symbol", "element"):
            return array_key(term) not in self.numbers
        if term.kind == "sum":
            return all(self.may_be_array(part[0]) for part in term.children)
        if term.kind == "product":
            return any(map(self.may_be_array, term.children))
        inverse = term.kind == "power" and term[1] == MINUS_ONE and self.has_capital(term)
        return inverse or ((term.kind, term.text) == ("call", "E") and self.may_be_array(term[0]))

    def has_capital(self, term: Node) -> bool:
        return any(is_capital(name) and name not in self.numbers for name in names(term))

    def alike(self, terms: Sequence[Node]) -> Shape:
        shapes = [self.shape(term) for term in terms]
        found = next(filter(None, shapes), None)
        if found is None:
            return None
        for term, shape in zip(terms, shapes, strict=True):
            if shape:
                self.join(shape[0], found[0])
                self.join(shape[1], found[1])
            elif "transpose" not in kinds(term):
                self.force(term)
        return found

    def square(self, term: Node) -> Shape:
        if shape := self.shape(term):
            self.join(*shape)
        return shape

    def shape(self, term: Node) -> Shape:
        shape = self._shape(term)
        return None if shape and self.find(shape[0]) == self.find(shape[1]) == ONE else shape

    def _shape(self, term: Node) -> Shape:
        match term.kind:
            case "symbol" if is_identity(term):
                return (size := object()), size
            case "symbol" | "element":
                key = array_key(term)
                if key not in self.arrays:
                    return None
                if key not in self.declared and not is_capital(key) and key not in self.weights:
                    self.join((key, 1), ONE)
                return (key, 0), (key, 1)
            case "identity":
                return term[0], term[0]
            case "ones":
                return (*term.children, ONE)[:2] if term.children else (object(), ONE)  # type: ignore[return-value]
            case "sum":
                return self.alike([part[0] for part in term.children])
            case "product":
                return self._product(term.children)
            case "transpose":
                self.force(term[0])
                self.transposed.add(array_key(term[0]))
                shape = self.shape(term[0])
                return shape and (shape[1], shape[0])
            case "power" | "bars":
                if self.has_capital(term[0]) and term.kind == "bars" and self.arrays:
                    self.force(term[0])
                if term.kind == "bars" or term[1] == MINUS_ONE:
                    self.note_weights([term[0], *term[0].children])
                shape = self.shape(term[0])
                if shape and self.find(shape[1]) != ONE:
                    self.join(*shape)
                return shape if term.kind == "power" else None
            case "ranged" if term.text == "sum" and term[2] == ONE:
                for part in term[0].walk():
                    if (
                        part.kind == "element"
                        and part.children == (term[1],)
                        and part.text in self.arrays
                    ):
                        self.join((part.text, 0), term[3])
            case "norm" | "entry":
                self.force(term[0])
            case "call":
                return self._call(term)
            case "derivative":
                body, variable = map(self.shape, term.children)
                return body or variable
            case "block":
                cells = [self.shape(cell) for row in term.children for cell in row.children]
                counts = (Node("number", str(len(own.children))) for own in (term, term[0]))
                return (object(), object()) if any(cells) else tuple(counts)  # type: ignore[return-value]
            case "function" if r"\mathcal{N}" in term.text or r"\mathcal{MN}" in term.text:
                self._normal(term.children, matrix=r"\mathcal{MN}" in term.text)
                return None
        shapes = [self.shape(child) for child in term.children]
        return shapes[0] if term.kind in ("quotient", "ranged", "total", "at", "limit") else None

    def _normal(self, arguments: Sequence[Node], matrix: bool) -> None:
        """A normal density's value and mean are alike, and its covariances fit them."""
        count = 1 + matrix
        spreads = [self.square(own) for own in arguments[-count:]]
        if matrix or any(spreads):
            for own in arguments[:-count]:
                self.force(own)
        if shape := self.alike(arguments[:-count]):
            for axis, (own, spread) in enumerate(zip(arguments[-count:], spreads, strict=True)):
                self.force(own)
                if spread:
                    self.join(shape[axis], spread[0])
                    self.weights.update(
                        part.text for part in (own, *own.children) if is_capital(part.text)
                    )
            if not matrix:
                self.join(shape[1], ONE)

    def _call(self, term: Node) -> Shape:
        if term.text in _TAKE_MATRICES:
            for argument in term.children:
                self.force(argument)
        if term.text in ("tr", "det"):
            self.square(term[0])
            return None
        first, *others = map(self.shape, term.children)
        if not first:
            return None
        if term.text in ("Var", "Cov", "diag"):
            self.join(first[1], ONE)
            return first[0], (others[0] if others and others[0] else first)[0]
        if term.text in ("vec", r"\otimes"):
            return object(), ONE if term.text == "vec" else object()
        if term.text in ("exp", "log") and "transpose" in kinds(term):
            self.join(first[1], ONE)
            self.join(first[0], ONE)
        return first if term.text == "E" else None

    def _product(self, factors: Sequence[Node]) -> Shape:
        shapes = [self.shape(factor) for factor in factors]
        if not any(shapes):
            return None
        chain: list[tuple[Size, Size]] = []
        for at, (factor, shape) in enumerate(zip(factors, shapes, strict=True)):
            wanted = bool(chain) and self.find(chain[-1][1]) != ONE
            if not shape and self.may_be_array(factor) and "transpose" not in kinds(factor):
                is_last = (
                    at + 1 == len(factors)
                    or not shapes[at + 1]
                    or factors[at + 1].kind == "transpose"
                )
                if self.has_capital(factor) or (wanted and is_last):
                    self.force(factor)
                    shape = self.shape(factor)
            if not shape:
                continue
            if chain:
                self.join(chain[-1][1], shape[0])
                if at + 1 < len(factors) and factors[at - 1] == Node(
                    "transpose", "", (factors[at + 1],)
                ):
                    self.note_weights([factor])
            chain.append(shape)
            rows = [start for start, own in enumerate(chain) if self.find(own[0]) == ONE]
            if rows and self.find(shape[1]) == ONE:
                del chain[rows[-1] :]
        return (chain[0][0], chain[-1][1]) if chain else None

    def result(self) -> dict[str, Array]:
        unnamed: dict[Size, Node] = {}
        found = {}
        for name in self.arrays:
            if name not in self.declared and not is_capital(name):
                self.join((name, 1), ONE)
        for name in self.arrays:
            rows, columns = (
                size
                if isinstance(size, Node)
                else unnamed.setdefault(size, symbol(rf"\mathrm{{dim}}_{{{len(unnamed) + 1}}}"))
                for size in (self.find((name, 0)), self.find((name, 1)))
            )
            known = self.declared.get(name, Array())
            structure = known.structure if rows == columns else "general"
            if rows == columns and not known.is_stated and name in self.weights - self.transposed:
                structure = "positive-definite"
            if not rows == columns == ONE:
                found[name] = Array(rows, columns, structure, known.is_stated)
        return found
