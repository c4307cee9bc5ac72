"""Everything that is known of one document, ready to be asked from any step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from derivations.latex.tree import Node
from derivations.reading.context.chains import EQUALS, Chain, applied_to, chains_of
from derivations.reading.context.declarations import Declarations
from derivations.reading.context.equations import Equations
from derivations.reading.context.history import History
from derivations.reading.context.outline import Item
from derivations.reading.notation.lowering import Lowering
from derivations.reading.notation.shapes import Array, array_key, infer_arrays, loosened
from derivations.reading.notation.vocabulary import Vocabulary


class Scope:
    def __init__(self, items: Sequence[Item]) -> None:
        self.vocabulary = Vocabulary()
        for item in items:
            self.vocabulary.learn(item.formula)
        self.chains = chains_of(items, self.vocabulary)
        self.declarations = Declarations(self.chains, self.vocabulary)
        self.equations = Equations(self.chains, self.vocabulary)
        # Chains whose steps were all accepted, and so state nothing new.
        self.settled: set[Chain] = set()
        self._lowerings: dict[int, Lowering] = {}
        self._declared: dict[int, dict[str, Array]] = {}
        self._by_head: History[Chain] = History()
        for chain in self.chains:
            if chain.relations and not chain.item.is_assertion:
                self._by_head.add(chain.head, chain.order, chain)
        self._infer_shapes()

    def _infer_shapes(self) -> None:
        declared: dict[str, Array] = {}
        for section, chains in groupby(self.chains, key=lambda chain: chain.item.section):
            numbers = self.declarations.numbers.get(section, set())
            declared.update(self.declarations.arrays.get(section, {}))
            for name in numbers - self.declarations.arrays.get(section, {}).keys():
                declared.pop(name, None)
            equal = [terms for chain in chains for terms in _alike(chain)]
            used = {array_key(node) for terms in equal for term in terms for node in term.walk()}
            own = self._declared[section] = {
                name: declared[name] for name in sorted(used) if name in declared
            }
            self._lowerings[section] = Lowering(
                infer_arrays(equal, own, numbers), self.equations.own_functions
            )

    def arrays(self, chain: Chain) -> Mapping[str, Array]:
        return self._lowerings[chain.item.section].arrays

    def latest_about(self, chain: Chain) -> Chain | None:
        """The last chain before this one that starts with the same term."""
        return next(iter(self._by_head.until(chain.head, chain.order - 1)), None)

    def lowering(self, chain: Chain, terms: Sequence[Node]) -> Lowering:
        """With the shapes of the chain's section or, if the terms do not fit those, with their own."""
        section = chain.item.section
        usual = self._lowerings[section]
        if not usual.arrays or usual.fits(terms):
            return usual
        used = {array_key(node) for term in terms for node in term.walk()}
        others = {name: array for name, array in usual.arrays.items() if name not in used}
        numbers = self.declarations.numbers.get(section, set())
        for known in loosened(
            {name: own for name, own in usual.arrays.items() if name in used},
            self._declared[section],
        ):
            local = Lowering(others | infer_arrays([terms], known, numbers), usual.own_functions)
            if local.fits(terms):
                return local
        return usual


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
