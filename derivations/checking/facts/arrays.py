"""Which names the document declares to be vectors or matrices, and what structure it gives them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace

from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import Array, array_key
from derivations.checking.terms.names import is_bold, is_capital, letter
from derivations.checking.terms.trees import ONE

# The strongest first.
_STRUCTURES = ("positive-definite", "diagonal", "orthonormal-columns", "orthogonal", "symmetric")
_GENERAL = "general"

# Shapes are worked out for each section, and for each theorem by itself.
Region = tuple[int, int]


def region_of(item: Item) -> Region:
    return item.section, item.theorem


def is_unusual(name: str, array: Array) -> bool:
    """A small plain letter is a matrix only in the section that says so."""
    is_matrix = array.columns not in (None, ONE)
    return is_matrix and not (is_capital(name) or is_bold(name))


class Arrays:
    def __init__(self) -> None:
        self.declared: dict[Region, dict[str, Array]] = {}
        self.numbers: dict[Region, set[str]] = {}
        # Those that are given two shapes in one region.
        self._resized: set[str] = set()
        self._sized: History[bool] = History()
        self._structures: History[str] = History()
        self._roles: History[str] = History()

    def note_number(self, item: Item, subject: Node) -> None:
        self.numbers.setdefault(region_of(item), set()).add(array_key(subject))

    def note(self, item: Item, subject: Node, traits: Set[str], sizes: Sequence[Node]) -> None:
        arrays = self.declared.setdefault(region_of(item), {})
        array = arrays.get(array_key(subject), Array())
        if sizes and array.rows is not None and (array.rows, array.columns) != tuple(sizes):
            self._resized.add(array_key(subject))
        if sizes:
            self._sized.add(array_key(subject), item, item.defined, True)
        if sizes and array.rows is None:
            array = replace(array, rows=sizes[0], columns=sizes[1])
        if "vector" in traits and "matrix" not in traits and array.columns is None:
            array = replace(array, rows=ONE) if "row" in traits else replace(array, columns=ONE)
        is_stated = array.is_stated or not traits.isdisjoint(["array", "general", *_STRUCTURES])
        arrays[array_key(subject)] = replace(array, is_stated=is_stated)
        self.note_structure(item, subject, traits)

    def has_one_shape(self, name: str, item: Item) -> bool:
        """Whether a name has been given a shape by now, and is never given another."""
        return name not in self._resized and bool(self._sized.until(name, item))

    def note_structure(self, item: Item, subject: Node, traits: Set[str]) -> None:
        key = array_key(subject)
        structure = next((name for name in _STRUCTURES if name in traits), None)
        if structure == "orthogonal" and "matrix" not in traits and not is_capital(key):
            structure = None
        if structure == "symmetric" and self._structures.until(key, item) == ["positive-definite"]:
            return
        if structure:
            self._structures.add(key, item, item.defined, structure)
        elif (
            "unstructured" in traits
            or ("general" in traits and "square" not in traits)
            or (traits & {"matrix", "array"} and item.cue("naming"))
        ):
            self._structures.add(key, item, item.defined, _GENERAL)

    def note_factors(self, item: Item, product: Node, says: Callable[[str], bool]) -> None:
        """The factors of a decomposition have a structure by their role, unless one is stated."""
        for factor, structure in _roles(product, says):
            key = array_key(factor)
            self.declared.setdefault(region_of(item), {}).setdefault(key, Array(is_stated=True))
            self._roles.add(key, item, item.defined, structure)

    def with_structures(self, arrays: Mapping[str, Array], item: Item) -> dict[str, Array]:
        """Each array with the structure that is stated for it, before this item or just after."""
        found = {}
        for key, array in arrays.items():
            stated = self._structures.until(key, item) or self._structures.after(key, item)
            role = self._roles.until(key, item)[:1]
            if (role and stated[:1] in ([], [_GENERAL])) or role == ["orthonormal-columns"]:
                # The thin U of an SVD is often called orthogonal.
                stated = stated if stated and _is_square(array) and stated[0] != _GENERAL else role
            found[key] = replace(array, structure=stated[0]) if stated else array
        return found


def _is_square(array: Array) -> bool:
    return array.rows is not None and array.rows == array.columns


def _roles(product: Node, says: Callable[[str], bool]) -> list[tuple[Node, str]]:
    """`U D Vᵀ`, `Q Λ Qᵀ` and `Q R`, where the text names that decomposition."""
    *factors, last = product.children if product.kind == "product" else (product,)
    is_transposed = last.kind == "transpose"
    factors.append(last[0] if is_transposed else last)
    if not all(factor.kind == "symbol" and is_capital(factor.text) for factor in factors):
        return []
    structures: Sequence[str] = ()
    if len(factors) == 3 and is_transposed and factors[0] == factors[2] != factors[1]:
        is_named = says("eigenvalues") or says("singular-values")
        structures = ("orthogonal", "diagonal") if is_named else ()
    elif len(set(factors)) == 3 == len(factors) and is_transposed and says("singular-values"):
        structures = ("orthonormal-columns", "diagonal", "orthogonal")
    elif [letter(factor.text) for factor in factors] == ["Q", "R"] and says("qr"):
        structures = ("orthonormal-columns",)
    return list(zip(factors, structures, strict=False))
