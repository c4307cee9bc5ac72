"""Which names the document declares to be vectors or matrices, and what structure it gives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item
from derivations.checking.latex.tree import Node
from derivations.checking.notation.shapes import Array, array_key
from derivations.checking.terms.trees import ONE
from derivations.kernel.matrices import STRUCTURES

# The strongest first.
_STRUCTURES = [
    name
    for name in ("positive-definite", "diagonal", "orthogonal", "symmetric")
    if name in STRUCTURES
]
_GENERAL = "general"

# Shapes are worked out for each section, and for each theorem by itself.
Region = tuple[int, int]


def region_of(item: Item) -> Region:
    return item.section, item.theorem


class Arrays:
    def __init__(self) -> None:
        self.declared: dict[Region, dict[str, Array]] = {}
        self.numbers: dict[Region, set[str]] = {}
        self._structures: History[str] = History()

    def note_number(self, item: Item, subject: Node) -> None:
        self.numbers.setdefault(region_of(item), set()).add(array_key(subject))

    def note(self, item: Item, subject: Node, traits: Set[str], sizes: Sequence[Node]) -> None:
        arrays = self.declared.setdefault(region_of(item), {})
        array = arrays.get(array_key(subject), Array())
        if sizes and array.rows is None:
            array = replace(array, rows=sizes[0], columns=sizes[1])
        if "vector" in traits and "matrix" not in traits and array.columns is None:
            array = replace(array, columns=ONE)
        is_stated = array.is_stated or not traits.isdisjoint(["array", "general", *_STRUCTURES])
        arrays[array_key(subject)] = replace(array, is_stated=is_stated)
        self.note_structure(item, subject, traits)

    def note_structure(self, item: Item, subject: Node, traits: Set[str]) -> None:
        key = array_key(subject)
        structure = next((name for name in _STRUCTURES if name in traits), None)
        if structure == "orthogonal" and "matrix" not in traits:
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

    def with_structures(self, arrays: Mapping[str, Array], item: Item) -> dict[str, Array]:
        """Each array with the structure that is stated for it, before this item or just after."""
        found = {}
        for key, array in arrays.items():
            stated = self._structures.until(key, item) or self._structures.after(key, item)
            found[key] = replace(array, structure=stated[0]) if stated else array
        return found
