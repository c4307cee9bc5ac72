"""Everything that is known of one document, ready to be asked from any step."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from derivations.checking.facts.arrays import Region, is_unusual, region_of
from derivations.checking.facts.chains import EQUALS, Chain, RowReader, applied_to, chains_of
from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.equations import Equations
from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item, Reach
from derivations.checking.facts.library import Library
from derivations.checking.facts.usage import Usage
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import Lowering
from derivations.checking.notation.shapes import Array, Shapes, array_key
from derivations.checking.terms.trees import names


@dataclass(frozen=True)
class _Region:
    """What bears on the shapes in one region, and those shapes for each choice of structures."""

    equal: tuple[tuple[Node, ...], ...]
    declared: dict[str, Array] = field(hash=False)
    numbers: frozenset[str]
    own_functions: frozenset[Hashable]
    shapes: dict[tuple[Array, ...], Shapes] = field(default_factory=dict, compare=False)


class Scope:
    """What is unchanged since an `earlier` version of the document is not worked out again."""

    def __init__(self, items: Sequence[Item], earlier: Scope | None = None) -> None:
        self.usage = Usage(items)
        self.vocabulary = self.usage.vocabulary
        self._reader: RowReader = RowReader(
            self.usage.vocabulary_at, earlier._reader if earlier else None
        )
        self.chains = chains_of(items, self._reader)
        self.declarations = Declarations(self.chains, self.vocabulary)
        self.equations = Equations(self.chains, self.vocabulary, self.declarations)
        self._by_head: History[Chain] = History()
        for chain in self.chains:
            if chain.relations and not chain.item.is_assertion:
                self._by_head.add(chain.head, chain.item, chain.item.derived, chain)
        for chain in self.chains:
            value = chain.rows[1].term if chain.relations else None
            if value and chain.head and chain.head.kind == "symbol":
                says = partial(self._is_said_near, chain.item)
                self.declarations.arrays.note_factors(chain.item, value, says)
        known = {region: region for region in earlier._by_region.values()} if earlier else {}
        self._by_region: dict[Region, _Region] = {
            key: known.get(own, own) for key, own in self._regions()
        }
        self.library = Library(self)

    def _is_said_near(self, item: Item, kind: str) -> bool:
        return bool(
            item.cue(kind, "paragraph") or cues.find(kind, self.declarations.sentence(item))
        )

    def _regions(self) -> Iterator[tuple[Region, _Region]]:
        regions: dict[Region, list[Chain]] = {}
        for chain in self.chains:
            regions.setdefault(region_of(chain.item), []).append(chain)
        lasting: dict[str, Array] = {}
        for region, chains in regions.items():
            numbers = self.declarations.arrays.numbers.get(region, set())
            declared = dict(lasting) if region[1] else lasting
            for name in [
                *numbers,
                *(name for name in declared if is_unusual(name, declared[name])),
            ]:
                declared.pop(name, None)
            declared.update(self.declarations.arrays.declared.get(region, {}))
            equal = tuple(tuple(terms) for chain in chains for terms in _alike(chain))
            used = {array_key(node) for terms in equal for term in terms for node in term.walk()}
            here = {name: declared[name] for name in sorted(used & declared.keys())}
            defined = self.equations.own_functions
            own = frozenset(key for key in defined if defined.until(key, chains[-1].item))
            yield region, _Region(equal, here, frozenset(numbers), own)

    def first_use(self, name: str, chain: Chain) -> Chain:
        """The first chain in reach that relates a name to anything."""
        earlier = self._uses.until(name, chain.item, len(self.chains))
        return earlier[-1] if earlier else chain

    @cached_property
    def _uses(self) -> History[Chain]:
        uses: History[Chain] = History()
        seen: set[tuple[str, Reach]] = set()
        for chain in (chain for chain in self.chains if chain.relations):
            item = chain.item
            for name in frozenset().union(*(names(row.term) for row in chain.rows if row.term)):
                if (name, item.derived) not in seen:
                    seen.add((name, item.derived))
                    uses.add(name, item, item.derived, chain)
        return uses

    def declared_arrays(self, chain: Chain) -> dict[str, Array]:
        region = self._by_region[region_of(chain.item)]
        return self.declarations.arrays.with_structures(region.declared, chain.item)

    def _shapes(self, chain: Chain) -> Shapes:
        region, declared = self._by_region[region_of(chain.item)], self.declared_arrays(chain)
        if (key := tuple(declared.values())) not in region.shapes:
            is_own = region.own_functions.__contains__
            region.shapes[key] = Shapes(region.equal, declared, region.numbers, is_own)
        return region.shapes[key]

    def arrays(self, chain: Chain) -> Mapping[str, Array]:
        return self._shapes(chain).arrays

    def latest_about(self, chain: Chain) -> Chain | None:
        """The last chain of an earlier formula that starts with the same term."""
        found = self._by_head.until(chain.head, chain.item, 8)
        return next((own for own in found if own.item is not chain.item), None)

    def lowering(self, chain: Chain, *groups: Sequence[Node]) -> Lowering:
        """With the shapes of the section, as far as the terms of each group can then be equal."""
        return self._shapes(chain).lowering(groups)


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
