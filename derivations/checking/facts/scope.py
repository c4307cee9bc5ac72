"""Everything that is known of one document, ready to be asked from any step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from derivations.checking.facts.arrays import Region, region_of
from derivations.checking.facts.chains import EQUALS, Chain, applied_to, chains_of
from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.equations import Equations
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item, Reach
from derivations.checking.facts.library import Library
from derivations.checking.facts.usage import Usage
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import Lowering
from derivations.checking.notation.shapes import Array, array_key, infer_arrays, loosened
from derivations.checking.terms.trees import MINUS_ONE, names


@dataclass
class _Shapes:
    """What is known of the shapes in one region, and a lowering for each choice of structures."""

    equal: list[list[Node]]
    declared: dict[str, Array]
    numbers: set[str]
    last: Item
    lowerings: dict[tuple[Array, ...], Lowering] = field(default_factory=dict)


class Scope:
    def __init__(self, items: Sequence[Item]) -> None:
        self.usage = Usage(items)
        self.vocabulary = self.usage.vocabulary
        self.chains = chains_of(items, self.usage.vocabulary_at)
        self.declarations = Declarations(self.chains, self.vocabulary)
        self.equations = Equations(self.chains, self.vocabulary, self.declarations)
        self._by_head: History[Chain] = History()
        for chain in self.chains:
            if chain.relations and not chain.item.is_assertion:
                self._by_head.add(chain.head, chain.item, chain.item.derived, chain)
        self._shapes = dict(self._regions())
        self.library = Library(self)

    def _regions(self) -> Iterator[tuple[Region, _Shapes]]:
        regions: dict[Region, list[Chain]] = {}
        for chain in self.chains:
            regions.setdefault(region_of(chain.item), []).append(chain)
        lasting: dict[str, Array] = {}
        for region, chains in regions.items():
            numbers = self.declarations.arrays.numbers.get(region, set())
            declared = dict(lasting) if region[1] else lasting
            for name in numbers:
                declared.pop(name, None)
            declared.update(self.declarations.arrays.declared.get(region, {}))
            equal = [terms for chain in chains for terms in _alike(chain)]
            used = {array_key(node) for terms in equal for term in terms for node in term.walk()}
            here = {name: declared[name] for name in sorted(used & declared.keys())}
            yield region, _Shapes(equal, here, numbers, chains[-1].item)

    def first_use(self, name: str, chain: Chain) -> int:
        """The order of the first chain in reach that relates a name to anything."""
        earlier = self._uses.until(name, chain.item, len(self.chains))
        return earlier[-1] if earlier else chain.order

    @cached_property
    def _uses(self) -> History[int]:
        uses: History[int] = History()
        seen: set[tuple[str, Reach]] = set()
        for chain in (chain for chain in self.chains if chain.relations):
            item = chain.item
            for name in frozenset().union(*(names(row.term) for row in chain.rows if row.term)):
                if (name, item.derived) not in seen:
                    seen.add((name, item.derived))
                    uses.add(name, item, item.derived, chain.order)
        return uses

    def declared_arrays(self, chain: Chain) -> dict[str, Array]:
        shapes = self._shapes[region_of(chain.item)]
        return self.declarations.arrays.with_structures(shapes.declared, chain.item)

    def _usual(self, chain: Chain) -> Lowering:
        shapes, declared = self._shapes[region_of(chain.item)], self.declared_arrays(chain)
        if (key := tuple(declared.values())) not in shapes.lowerings:
            arrays = infer_arrays(shapes.equal, declared, shapes.numbers)
            shapes.lowerings[key] = Lowering(arrays, partial(self._defines, shapes.last))
        return shapes.lowerings[key]

    def _defines(self, item: Item, function: str) -> bool:
        return bool(self.equations.own_functions.until(function, item))

    def arrays(self, chain: Chain) -> Mapping[str, Array]:
        return self._usual(chain).arrays

    def latest_about(self, chain: Chain) -> Chain | None:
        """The last chain of an earlier formula that starts with the same term."""
        found = self._by_head.until(chain.head, chain.item, 8)
        return next((own for own in found if own.item is not chain.item), None)

    def lowering(self, chain: Chain, terms: Sequence[Node]) -> Lowering:
        """With the shapes of the section or, if the terms do not fit those, with their own."""
        usual, declared = self._usual(chain), self.declared_arrays(chain)
        if not usual.arrays or usual.fits(terms) or _inverts_oblong(terms, declared):
            return usual
        used = {array_key(node) for term in terms for node in term.walk()}
        inside = {name: array for name, array in usual.arrays.items() if name in used}
        others = {name: array for name, array in usual.arrays.items() if name not in used}
        numbers = self._shapes[region_of(chain.item)].numbers
        for known in loosened(inside, declared):
            local = Lowering(others | infer_arrays([terms], known, numbers), usual.is_own)
            if local.fits(terms):
                return local
        return usual


def _inverts_oblong(terms: Sequence[Node], declared: Mapping[str, Array]) -> bool:
    """The sizes of an n-by-p matrix are never forgotten to give it an inverse."""
    powers = (node for term in terms for node in term.walk() if node.kind == "power")
    arrays = (declared.get(array_key(own[0])) for own in powers if own[1] == MINUS_ONE)
    return any(own and own.rows and own.columns and own.rows != own.columns for own in arrays)


def _alike(chain: Chain) -> Iterator[list[Node]]:
    """Groups of terms that have one shape."""
    terms: list[Node] = []
    for token, row in zip((None, *chain.relations), chain.rows, strict=True):
        drawn = (
            applied_to(terms[-1], row.term) if terms and token and token.text == r"\sim" else None
        )
        if token and token.text not in EQUALS:
            yield terms
            terms = []
        if row.term:
            terms.append(drawn or row.term)
    yield terms
