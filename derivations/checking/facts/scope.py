"""Everything that is known of one document, ready to be asked from any step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from derivations.checking.facts.chains import EQUALS, Chain, applied_to, chains_of
from derivations.checking.facts.declarations import Declarations
from derivations.checking.facts.equations import Equations
from derivations.checking.facts.history import History
from derivations.checking.facts.outline import Item
from derivations.checking.language import prose
from derivations.checking.latex.tree import Node
from derivations.checking.notation.lowering import Lowering
from derivations.checking.notation.shapes import Array, array_key, infer_arrays, loosened
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import MINUS_ONE


class Scope:
    def __init__(self, items: Sequence[Item]) -> None:
        self.vocabulary = Vocabulary()
        for item in items:
            self.vocabulary.learn(item.formula, item.is_display)
        words = " ".join(item.before + item.after for item in items)
        # Whether the prose uses these words anywhere.
        self.says = cache(lambda pattern: bool(pattern.search(words)))
        is_named = any(own.startswith(r"\delta_") for own in self.vocabulary.named)
        self.vocabulary.has_own_delta |= is_named
        self.vocabulary.has_own_delta &= not self.says(prose.KRONECKER)
        self.vocabulary.is_base_two = self.says(prose.BASE_TWO)
        self.vocabulary.may_be_base_two = self.says(prose.BITS)
        self.chains = chains_of(items, self.vocabulary)
        theorems = [item.theorem for item in items]
        self.declarations = Declarations(self.chains, self.vocabulary, theorems)
        self.equations = Equations(self.chains, self.vocabulary, theorems)
        self._lowerings: dict[tuple[int, int], Lowering] = {}
        self._declared: dict[tuple[int, int], dict[str, Array]] = {}
        self._by_head: History[Chain] = History(theorems)
        for chain in self.chains:
            if chain.relations and not chain.item.is_assertion:
                self._by_head.add(chain.head, chain.item.order, chain)
        self._infer_shapes()

    def _infer_shapes(self) -> None:
        """For each section, and for each theorem by itself."""
        parts: dict[tuple[int, int], list[Chain]] = {}
        for chain in self.chains:
            parts.setdefault(chain.item.part, []).append(chain)
        lasting: dict[str, Array] = {}
        for part, chains in parts.items():
            numbers = self.declarations.numbers.get(part, set())
            declared = dict(lasting) if part[1] else lasting
            for name in numbers:
                declared.pop(name, None)
            declared.update(self.declarations.arrays.get(part, {}))
            equal = [terms for chain in chains for terms in _alike(chain)]
            nodes = [node for terms in equal for term in terms for node in term.walk()]
            own = {
                name: declared[name] for name in sorted({*map(array_key, nodes)} & declared.keys())
            }
            is_own = partial(self._defines, chains[-1].item.order)
            self._declared[part] = own
            self._lowerings[part] = Lowering(infer_arrays(equal, own, numbers), is_own)

    def _defines(self, order: int, function: str) -> bool:
        return bool(self.equations.own_functions.until(function, order))

    def arrays(self, chain: Chain) -> Mapping[str, Array]:
        return self._lowerings[chain.item.part].arrays

    def latest_about(self, chain: Chain) -> Chain | None:
        """The last chain of an earlier formula that starts with the same term."""
        found = self._by_head.until(chain.head, chain.item.order, 8)
        return next((own for own in found if own.item is not chain.item), None)

    def lowering(self, chain: Chain, terms: Sequence[Node]) -> Lowering:
        """With the shapes of the section or, if the terms do not fit those, with their own."""
        part = chain.item.part
        usual = self._lowerings[part]
        if not usual.arrays or usual.fits(terms) or _inverts_oblong(terms, self._declared[part]):
            return usual
        used = {array_key(node) for term in terms for node in term.walk()}
        inside = {name: array for name, array in usual.arrays.items() if name in used}
        others = {name: array for name, array in usual.arrays.items() if name not in used}
        numbers = self.declarations.numbers.get(part, set())
        for known in loosened(inside, self._declared[part]):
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
