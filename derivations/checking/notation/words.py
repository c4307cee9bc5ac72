"""Words in a formula that are no factors: a unit, and "terms that do not depend on θ"."""

from __future__ import annotations

from derivations.checking.language import cues
from derivations.checking.latex.layout import CONSTANT
from derivations.checking.latex.rows import Side
from derivations.checking.latex.tree import EMPTY, Node
from derivations.checking.notation.syntax import items_of, run_of
from derivations.checking.notation.vocabulary import Vocabulary


def as_meant(side: Side, vocabulary: Vocabulary) -> Node:
    """The tree of a side, without its unit and with `const.` for what is left unwritten."""
    tree = side.tree or EMPTY
    if tree.kind == "sum" and len(tree.children) > 1 and _is_left_unwritten(tree[-1][0], side):
        last = tree[-1].become("term", "+", tree[-1][0].become("name", CONSTANT))
        return tree.become("sum", "", *tree.children[:-1], last)
    bare, unit = _with_unit_apart(tree)
    if unit == EMPTY or unit.text in vocabulary.introduced | vocabulary.named:
        return tree
    # `1 km = 1000 m` is no equation of numbers.
    others = (_with_unit_apart(other) for other in side.company)
    is_only = all(found in (EMPTY, unit) and unit not in rest.walk() for rest, found in others)
    return bare if is_only else tree


def _is_left_unwritten(term: Node, side: Side) -> bool:
    written = " ".join(node.text for node in term.walk() if node.kind == "words")
    if term.kind == "name":
        return bool(cues.opening("free-of-after", side.remark))
    return bool(cues.find("free-of", written) or cues.find("free-of-after", written))


def _with_unit_apart(tree: Node) -> tuple[Node, Node]:
    """A number and the word after it, or else the tree and nothing."""
    if tree.kind == "sum":
        last, unit = _with_unit_apart(tree[-1][0])
        bare = tree.become(
            "sum", "", *tree.children[:-1], tree[-1].become("term", tree[-1].text, last)
        )
    else:
        *items, unit = (item for item in items_of(tree) if item.text != r"\,")
        bare = run_of(items) if items else EMPTY
    word = unit.text.removeprefix(r"\mathrm{").removesuffix("}")
    is_word = word != unit.text or unit.kind == "words"
    if bare == EMPTY or not is_word or not cues.alone("unit", word):
        return tree, EMPTY
    return bare, unit
