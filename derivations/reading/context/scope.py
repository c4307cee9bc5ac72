"""Everything that is known of one document, ready to be asked from any step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from derivations.latex.tree import Node
from derivations.reading.context.chains import EQUALS, Chain, applied_to, chains_of
from derivations.reading.context.declarations import Declarations
from derivations.reading.context.equations import Equations
from derivations.reading.context.outline import Item
from derivations.reading.notation.lowering import Lowering
from derivations.reading.notation.shapes import Array, array_key, infer_arrays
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
        self._arrays: dict[int, dict[str, Array]] = {}
        self._lowerings: dict[tuple[int, bool], Lowering] = {}
        declared: dict[str, Array] = {}
        for section, chains in groupby(self.chains, key=lambda chain: chain.item.section):
            numbers = self.declarations.numbers.get(section, set())
            declared.update(self.declarations.arrays.get(section, {}))
            for name in numbers - self.declarations.arrays.get(section, {}).keys():
                declared.pop(name, None)
            equal = [terms for chain in chains for terms in _alike(chain)]
            used = {array_key(node) for terms in equal for term in terms for node in term.walk()}
            own = {name: declared[name] for name in sorted(used) if name in declared}
            self._arrays[section] = infer_arrays(equal, own, numbers)

    def lowering(self, chain: Chain, by_scale: bool = False) -> Lowering:
        key = (chain.item.section, by_scale)
        if key not in self._lowerings:
            self._lowerings[key] = Lowering(
                self._arrays[key[0]], self.equations.own_functions, by_scale
            )
        return self._lowerings[key]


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
