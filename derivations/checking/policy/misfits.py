"""Rows that have no value, because the shapes which the document states cannot fit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from derivations.checking.facts.arrays import region_of
from derivations.checking.findings import Counterexample
from derivations.checking.latex.tree import Node
from derivations.checking.policy.rules import RuleList
from derivations.checking.results.shared import hesitation
from derivations.checking.rulings import Ruling
from derivations.checking.search.naming import shown
from derivations.checking.search.obligation import Obligation
from derivations.checking.terms.trees import MINUS_ONE, kinds, names
from derivations.kernel.claim import Verdict

MISFITS: RuleList[[Obligation], Ruling] = RuleList()

_Shape = tuple[str, str]
_UNDEFINED = "undefined"


@MISFITS.add("shapes-cannot-fit")
def _product_of_misfits(step: Obligation) -> Ruling | None:
    """Two matrices of stated shapes have no product, though they would with one transposed.

    Sizes that merely have two names, such as d and p, would not fit that way either.
    """
    term, item = step.right.term, step.chain.item
    if term is None or not item.is_display or "product" not in kinds(term):
        return None
    shapes = _stated_shapes(step, term)
    for left, right in _neighbours(term, shapes) if shapes else ():
        (outer, one), (other, last) = left, right
        if one == other or not (outer == other or one == last) or _may_be_equal(step, one, other):
            continue
        if hesitation(item):
            return None
        sizes = (" × ".join(shown([size]) for size in shape) for shape in (left, right))
        reason = "it multiplies matrices of shapes {} and {}".format(*sizes)
        point = Counterexample({shown([one]): "2", shown([other]): "3"}, "", _UNDEFINED)
        return Ruling(Verdict.REFUTED, reason, misfit=point)
    return None


def _stated_shapes(step: Obligation, term: Node) -> dict[str, _Shape]:
    """Those that are stated in letters, in just one way, and not all in another section."""
    arrays, declared = step.scope.declarations.arrays, step.scope.declared_arrays(step.chain)
    if names(term).isdisjoint(arrays.declared.get(region_of(step.chain.item), ())):
        return {}
    return {
        name: (array.rows.text, array.columns.text)
        for name in names(term)
        if arrays.has_one_shape(name, step.chain.item)
        if (array := declared.get(name)) and array.rows and array.columns
        if array.rows.kind == array.columns.kind == "symbol"
    }


def _neighbours(term: Node, shapes: dict[str, _Shape]) -> Iterator[tuple[_Shape, _Shape]]:
    for product in (node for node in term.walk() if node.kind == "product"):
        for left, right in pairwise(_shape(factor, shapes) for factor in product.children):
            if left and right:
                yield left, right


def _shape(term: Node, shapes: dict[str, _Shape]) -> _Shape | None:
    if term.kind == "symbol":
        return shapes.get(term.text)
    if term.kind == "transpose":
        found = _shape(term[0], shapes)
        return found and (found[1], found[0])
    if term.kind == "product":
        first, last = _shape(term[0], shapes), _shape(term[-1], shapes)
        return first and last and (first[0], last[1])
    if term.kind in ("sum", "term") or (term.kind == "power" and term[1] == MINUS_ONE):
        return _shape(term[0], shapes)
    return None


def _may_be_equal(step: Obligation, *sizes: str) -> bool:
    """Whether an equation speaks of either size, or the text of square matrices."""
    search = step.search
    is_bound = any(search.definitions(size) or search.others(size) for size in sizes)
    return is_bound or bool(step.chain.item.cue("trait square", "paragraph", "rest"))
