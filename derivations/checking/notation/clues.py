"""What the form of a formula shows of its letters: which are arrays, and which numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, permutations

from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities
from derivations.checking.notation.arrays import (
    array_key,
    has_own_shape,
    holds,
    is_identity,
    is_labelled,
    slice_of,
)
from derivations.checking.notation.ranks import ARRAY, COLUMN, MATRIX, NUMBER, ROW, Groups, Ranks
from derivations.checking.terms.names import is_bold, is_capital, letter
from derivations.checking.terms.trees import MINUS_ONE, factors_of, kinds

SIGNS_OF_ARRAYS = frozenset(["transpose", "block", "identity", "ones", "norm", "entry", "span"])
SIGNS_OF_ARRAYS |= {"tr", "det", "vec", "diag", "extremum", r"\otimes"}
# The letters that are taken for symmetric matrices where they are used as such.
_USUALLY_SYMMETRIC = (r"\Sigma", r"\Lambda")
# These are too, if their inverse is the weight of a quadratic form.
_USUAL_COVARIANCES = (*_USUALLY_SYMMETRIC, r"\Omega", r"\Psi", "C", "K", "S", "V")


def wanted_by_form(nodes: Sequence[Node], has_arrays: bool) -> Iterator[str]:
    """Capitals that are used as matrices mostly are, though a number could stand there."""
    for node in nodes:
        if is_marked(node) and node.kind in ("power", "bars"):
            yield array_key(node[0])
        elif node.kind == "bars" and has_arrays and node[0].kind == "symbol":
            yield from _capitals(node[0])
        elif node.kind == "block" and len(node[0].children) > 1:
            cells = [cell for row in node.children for cell in row.children if cell.text != "0"]
            if all(any(_capitals(cell)) for cell in cells):
                yield from (name for cell in cells for name in _capitals(cell))
        elif node.kind == "extremum":
            if any(part.kind == "element" and holds(node[1], part) for part in node.walk()):
                yield array_key(node[1])
        elif node.kind == "call" and node.text in ("tr", "det"):
            yield from _capitals(node[0])
        elif node.kind == "sum" and any(
            is_identity(factors_of(part[0])[-1]) for part in node.children
        ):
            if has_arrays or is_marked(node):
                yield from _capitals(node)
        elif has_own_shape(node) and node.text.startswith(r"\nabla") and has_arrays:
            yield array_key(node)


def rows_of_data(groups: Groups) -> Iterator[str]:
    """An xᵢ that gives way to Xᵀ on the other side is a row of the matrix X."""
    for terms in groups:
        sides = [term for term in terms if not kinds(term).isdisjoint(["transpose", "element"])]
        for one, other in permutations(sides, 2) if len(sides) == 2 else ():
            matrices = {node[0] for node in other.walk() if node.kind == "transpose"}
            for matrix in (
                node for node in matrices if node.kind == "symbol" and node not in one.walk()
            ):
                for node in one.walk():
                    is_case = node.kind == "element" and letter(node.text) == "x"
                    if is_case and slice_of(matrix, node) == "row":
                        yield array_key(node)


def wanted_in_products(
    nodes: Sequence[Node], ranks: Ranks, usual: Mapping[str, int]
) -> Iterator[str]:
    """Capitals beside an array, and the letter that a matrix or a row is applied to."""
    for node in nodes:
        if node.kind != "product":
            continue
        factors = [(factor, ranks.of(factor)) for factor in node.children]
        for (left, before), (right, after) in pairwise(factors):
            if before == NUMBER and after in (COLUMN, MATRIX):
                yield from _capitals(left)
            if before == after == COLUMN:
                yield from (array_key(left), array_key(right))  # A dot product.
            if before in (ROW, MATRIX):
                yield from _capitals(right)
        if (
            len(factors) > 1
            and factors[-2][1] in (ROW, MATRIX)
            and has_own_shape(last := factors[-1][0])
        ):
            is_known = array_key(last) in usual
            if (
                is_known
                or letter(last.text).isalpha()
                or letter(last.text) in (r"\beta", r"\theta", r"\mu", r"\phi")
            ):
                yield array_key(last)


def covariances(groups: Groups, nodes: Sequence[Node], usual: Mapping[str, int]) -> Iterator[str]:
    """Matrices that stand as a covariance or a precision, or have a letter that says so."""
    spreads = [
        term for terms in groups if any(own.text == "Var" for own in terms) for term in terms
    ]
    for node in nodes:
        if node.kind == "function" and (number := densities.count_of_covariances(node)):
            spreads += node.children[-number:]
    for spread in spreads:
        found = [
            array_key(node) for node in spread.walk() if usual.get(array_key(node), NUMBER) & ARRAY
        ]
        if (
            len(found) == 1
            and kinds(spread).isdisjoint(["Var", "E", "transpose"])
            and _is_scaled(spread)
        ):
            yield found[0]
    transposed = {array_key(node[0]) for node in nodes if node.kind == "transpose"}
    for node in nodes:
        weights = node.children[:1] if is_inverse(node) or node.kind == "bars" else ()
        if node.kind == "product":
            triples = zip(node.children, node.children[1:], node.children[2:], strict=False)
            weights = tuple(weight for left, weight, right in triples if left.children == (right,))
        for part in (part for weight in weights for part in factors_of(weight)):
            is_precision = node.kind == "product" and is_inverse(part)
            matrix = part[0] if is_precision else part
            letters = _USUAL_COVARIANCES if is_precision else _USUALLY_SYMMETRIC
            if letter(matrix.text) in letters and array_key(matrix) not in transposed:
                yield array_key(matrix)


def is_inverse(node: Node) -> bool:
    return node.kind == "power" and node[1] == MINUS_ONE


def _is_scaled(term: Node) -> bool:
    """Whether a term is one name, perhaps inverted or with factors."""
    return "sum" not in kinds(term) or all(
        node == MINUS_ONE or not any(is_capital(part.text) for part in node.walk())
        for node in term.walk()
        if node.kind == "sum"
    )


def shows_array(node: Node) -> bool:
    is_call = node.kind == "call" and node.text in SIGNS_OF_ARRAYS
    return is_call or node.kind in SIGNS_OF_ARRAYS or is_marked(node)


def is_marked(node: Node) -> bool:
    """Whether this alone suggests an array: bold type, `A⁻¹`, `|Σ|`, or `I + AB`."""
    if has_own_shape(node):
        return is_bold(node.text)
    if is_inverse(node):
        return node[0].kind in ("symbol", "element") and is_capital(node[0].text)
    if node.kind == "sum" and any(is_identity(part[0]) for part in node.children):
        return any(len(set(_capitals(part[0]))) > 1 for part in node.children)
    return node.kind == "bars" and letter(node[0].text) in _USUALLY_SYMMETRIC


def _capitals(term: Node) -> Iterator[str]:
    """The capitals whose rank a term's own follows. `N` and an entry `A_ij` are numbers."""
    if term.kind in ("symbol", "element"):
        if is_capital(term.text) and letter(term.text) != "N" and len(term.children) < 2:
            yield array_key(term)
    elif term.kind in ("sum", "term", "product"):
        yield from (name for part in term.children for name in _capitals(part))
    elif term.kind in ("power", "quotient") or (term.kind, term.text) == ("call", "E"):
        yield from _capitals(term[0])


def used_as_numbers(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        operands: Sequence[Node] = ()
        if node.kind in ("element", "identity", "ones") or (
            node.kind == "call" and node.text in ("gamma", "!")
        ):
            operands = node.children
        elif node.kind in ("ranged", "quotient", "entry"):
            operands = node.children[1:]
        elif node.kind == "power":
            may_be_matrix = (is_inverse(node) and node[0].children) or any(_capitals(node[0]))
            may_be_matrix = may_be_matrix or is_labelled(node)
            operands = node.children[1:] if may_be_matrix else node.children
        elif node.kind == "sum" and any(
            part[0].kind == "number" and part[0].text != "0" for part in node.children
        ):
            operands = node.children
        pending = list(operands)
        while pending:
            operand = pending.pop()
            if has_own_shape(operand):
                yield array_key(operand)
            elif operand.kind in ("sum", "term", "quotient") or (
                operand.kind == "product" and "transpose" not in kinds(operand)
            ):
                pending += operand.children


def used_as_counts(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        if node.kind in ("element", "identity") or (node.kind == "ranged" and node.text != "int"):
            parts = node.children[node.kind == "ranged" :]
            yield from (
                part.text for part in parts if part.kind == "symbol" and not is_bold(part.text)
            )


def used_as_arrays(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        if (
            node.kind in ("transpose", "norm", "entry")
            or node.text in ("tr", "det")
            or is_marked(node)
        ):
            yield from _capitals(node[0]) if node.children else ()
        if node.kind == "product" and sum(any(_capitals(factor)) for factor in node.children) > 1:
            yield from _capitals(node)
        elif node.kind == "product":
            pairs = pairwise(node.children)
            yield from (
                name
                for left, right in pairs
                if left.kind == "transpose"
                for name in _capitals(right)
            )


def with_gram_inverse(terms: Iterable[Node]) -> Iterator[str]:
    """Nobody inverts XᵀX if X itself has an inverse."""
    nodes = (node for term in terms if "transpose" in kinds(term) for node in term.walk())
    for gram in (node[0] for node in nodes if is_inverse(node)):
        if gram.kind == "product" and len(gram.children) == 2 and gram[0].children == (gram[1],):
            yield array_key(gram[1])
