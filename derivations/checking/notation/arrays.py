"""The record of a vector or a matrix, and the names under which those are filed."""

from __future__ import annotations

from dataclasses import dataclass

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import components_name, letter, plain
from derivations.checking.terms.trees import NAMED, ONE

# Functions whose value has the shape of their first argument, or that shape transposed.
SQUARED = r"(\cdot)^{2}"
HADAMARD = (r"\odot", r"\circ")
ENTRYWISE = (*HADAMARD, SQUARED, r"\oplus", r"(\cdot)^{*}", r"(\cdot)^{'}")
_OF_DATA = ("x", "y", "z", "t", r"\phi")
# The superscript of `x^{(i)}`.
_OF_A_CASE = r"^{(\circ)}"
FLIPPING = (r"(\cdot)^{+}", r"(\cdot)^{-}", r"(\cdot)^{\dagger}")


@dataclass(frozen=True)
class Array:
    """What is known of a vector or matrix. A size of None is open."""

    rows: Node | None = None
    columns: Node | None = None
    structure: str = "general"
    # Whether the document states the structure, or the lack of one.
    is_stated: bool = False


# Filed under `I`, it says that this is no identity matrix.
A_NUMBER = Array(ONE, ONE)


def array_key(term: Node) -> str:
    """`x`, `x_i`, `x_ij` and `x(t)` each have a shape of their own."""
    if term.kind == "element":
        return term.text + "_{" + ",".join([r"\circ"] * len(term.children)) + "}"
    return term.text + "()" * (term.kind == "function")


def is_identity(term: Node) -> bool:
    return term.kind == "symbol" and plain(term.text) == "I"


def has_own_shape(term: Node) -> bool:
    return term.kind in NAMED and term.text not in ENTRYWISE + FLIPPING


def is_labelled(power: Node) -> bool:
    """Whether a power may be a name with a label, such as `x^i`."""
    return power[0].kind in ("symbol", "element") and power[1].kind == "symbol"


def holds(array: Node, element: Node) -> bool:
    """Whether an element is named as an entry of this array: `x_i` of `𝐱`, and `a_ij` of `A`."""
    if element.children[: len(array.children)] != array.children and array.kind == "element":
        return False
    light, name = components_name(array.text), element.text
    if array.kind == "symbol":
        name = name.removesuffix(_OF_A_CASE)
        if (len(element.children) == 2 and len(light) == 1) or light == "Y":
            return name in (array.text, light, light.lower())
    return name in (array.text, light)


def slice_of(matrix: Node, vector: Node) -> str:
    """Whether `x_i` is a "row" of X, as data are, or `u_i` a "column" of U. Empty if neither."""
    name, whole = (plain(components_name(own.text)) for own in (vector, matrix))
    name = name.removesuffix(_OF_A_CASE).lower()
    if len(vector.children) != 1 or name != whole.lower() or "_" in name:
        return ""
    return "row" if letter(name) in _OF_DATA and vector[0].text != "j" else "column"
