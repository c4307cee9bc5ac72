"""The document's own model, which gives each posterior, marginal and predictive one value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from derivations.checking.facts.chains import Chain, applied_to, around_bar, density_in, exponential
from derivations.checking.facts.fact import Fact, named
from derivations.checking.facts.scope import Scope
from derivations.checking.language import cues
from derivations.checking.latex.tree import Node
from derivations.checking.notation import densities
from derivations.checking.terms.names import letter, plain
from derivations.checking.terms.trees import (
    ONE,
    factors_of,
    kinds,
    names,
    replaced,
    symbol,
)


@dataclass(frozen=True)
class Factor:
    """p(of | given) = value, as the model states it."""

    of: frozenset[str]
    given: frozenset[str]
    value: Node
    chain: Chain

    @property
    def is_drawn(self) -> bool:
        """Whether it is stated with `~`, which leaves more to convention than a formula does."""
        return self.chain.relations[0].text == r"\sim"


def variables(density: Node) -> tuple[frozenset[str], frozenset[str]]:
    of, given = (frozenset(own.text for own in part.children) for part in density.children)
    return of, given


def stated_density(chain: Chain, *, loosely: bool = False) -> tuple[Node, Node] | None:
    """The density and its formula, if the chain starts by giving one; `loosely`, up to a factor."""
    density, value = density_in(chain.head), chain.rows[1].term if chain.relations else None
    if chain.continues or density is None or value is None or "density" in kinds(value):
        return None
    relation, has_constant = chain.relations[0].text, any(row.has_constant for row in chain.rows)
    is_plain = density is chain.head
    is_loose = (relation, has_constant) == ((r"\propto", False) if is_plain else ("=", True))
    if not (is_loose if loosely else relation == "=" and not has_constant):
        return None
    return density, value if density is chain.head else exponential(value)


def is_approximation(density: Node) -> bool:
    """A q is fitted to the model's densities, and is none of them."""
    return letter(density.text) == "q"


class Model:
    """The factors stated so far. A variable that is given a new factor loses its old one."""

    def __init__(self, factors: Mapping[str, Factor] | None = None) -> None:
        self.factors = dict(factors or {})

    def take_in(self, chain: Chain, scope: Scope) -> None:
        if chain.relations and chain.relations[0].text == r"\sim":
            self._draw(chain, scope)
        elif (stated := stated_density(chain)) and not chain.item.is_assertion:
            # Inline math recalls a factor more often than it replaces one.
            is_new = chain.item.is_display or self.factors.keys().isdisjoint(names(stated[0]))
            if is_new and not (is_approximation(stated[0]) or self.is_result(*stated)):
                self._add(*stated, chain)

    def _add(self, density: Node, value: Node, chain: Chain) -> None:
        factor = Factor(*variables(density), value, chain)
        old = {self.factors[name] for name in factor.of if name in self.factors}
        self.factors = {name: own for name, own in self.factors.items() if own not in old}
        self.factors |= dict.fromkeys(factor.of, factor)

    def _draw(self, chain: Chain, scope: Scope) -> None:
        """Take in `θ ~ Gam(a, b)`, `y | θ ~ Bin(n, θ)`, and independent draws such as `xᵢ ~ …`."""
        head, law = chain.head, chain.rows[1].term
        is_conditional = head and head.kind == "density" and len(head[0].children) == 1
        drawn = head[0][0][0] if head and is_conditional else head
        is_applied = law and densities.family_of(law.text)
        if not (head and drawn and (value := law if is_applied else applied_to(drawn, law))):
            return
        if is_conditional and (chain.item.is_assertion or self.is_result(head, value)):
            return
        if drawn.kind == "symbol" or (value := _of_sample(chain, drawn, value, scope)):
            self.factors[drawn.text] = Factor(
                frozenset([drawn.text]), names(value) - {drawn.text}, value, chain
            )

    def observed(self, given: frozenset[str]) -> frozenset[str]:
        """A sample goes by its letter in any font, by its members, or by D."""
        samples = [
            name
            for name, factor in self.factors.items()
            if factor.is_drawn and (factor.value.kind, factor.value.text) == ("ranged", "prod")
        ]

        def meant(name: str) -> str:
            written = letter(plain(name))
            found = [own for own in samples if written in (letter(plain(own)), "D")]
            return found[0] if len(found) == 1 and name not in self.factors else name

        return frozenset(map(meant, given))

    def parents(self, factor: Factor, asked: frozenset[str] = frozenset()) -> frozenset[str]:
        """A name in the formula is a parent if it is conditioned on, or gets a prior afterwards."""
        implied = {
            name
            for name in names(factor.value) - factor.of
            if name in self.factors
            and (name in asked or self.factors[name].chain.order > factor.chain.order)
        }
        return frozenset(name for name in factor.given if name in self.factors) | implied

    def ancestors(self, start: Iterable[str], asked: frozenset[str]) -> list[Factor]:
        """The factors of these variables and of all that they depend on, children first."""
        found: dict[Factor, None] = {}

        def visit(name: str, trail: tuple[Factor, ...]) -> None:
            factor = self.factor(name)
            if factor and factor not in found and factor not in trail:
                for parent in sorted(self.parents(factor, asked)):
                    visit(parent, (*trail, factor))
                found[factor] = None

        for name in sorted(start):
            visit(name, ())
        return list(reversed(found))

    def factor(self, name: str) -> Factor | None:
        """A new observation such as x_* is drawn like the data."""
        if name in self.factors:
            return self.factors[name]
        for factor in self.factors.values():
            value = factor.value
            if (value.kind, value.text) == ("ranged", "prod") and name != letter(name):
                element = Node("element", letter(name), (value[1],))
                single = Fact(element, Node("symbol", name), None)(value[0])
                if value[1].text not in names(single) and single != value[0]:
                    return replace(factor, of=frozenset([name]), value=single)
        return None

    def data(self, value: Node) -> frozenset[str]:
        """The variables whose observations, as in ∑ xₙ, a formula holds."""
        sequences = {node.text for node in value.walk() if node.kind == "element"}
        return frozenset(
            name
            for name, factor in self.factors.items()
            if name not in names(factor.value) and not sequences.isdisjoint(names(factor.value))
        )

    def is_result(self, density: Node, value: Node) -> bool:
        """Whether the statement follows from the factors, as opposed to being one."""
        of, given = variables(density)
        given = self.observed(given)
        own = [self.factor(name) for name in of]
        if not all(own):
            return False
        asked = of | given
        if any(not factor.of.isdisjoint(of) for factor in self.ancestors(given - of, asked)):
            return True
        parents = frozenset().union(*(self.parents(factor, asked) for factor in own if factor))
        return bool(parents - asked - names(value)) or (len(set(own)) > 1 and bool(parents & of))


def _of_sample(chain: Chain, drawn: Node, value: Node, scope: Scope) -> Node | None:
    """The density of all of `xᵢ` or of `x₁, …, xₙ`, if they are said to be independent."""
    words = f"{chain.relations[0].note} {chain.item.sentence} {chain.item.words('rest')}"
    is_independent = cues.find("trait independent", words) and not cues.find("hedge", words)
    if not is_independent or drawn.kind != "element" or len(drawn.children) != 1:
        return None
    previous = scope.chains[chain.order - 1]
    if previous.item is chain.item and previous.rows[0].side.text == r"\dots":
        first = scope.chains[chain.order - 2].rows[0].term
        if first != Node("element", drawn.text, (ONE,)) or drawn[0].text in names(value[-1]):
            return None
        index, ends = symbol("i'"), [(ONE, drawn[0])]
        value = replaced(value, drawn, Node("element", drawn.text, (index,)))
    else:
        index, written = drawn[0], scope.vocabulary.ranges.get(drawn[0].text, ())
        ends = [
            (ONE, symbol(last.text)) for first, last in written if first.text == "1" and last.text
        ]
    return Node("ranged", "prod", (value, index, *ends[0])) if len(ends) == 1 else None


def is_normalised(value: Node, of: frozenset[str]) -> bool:
    """Whether a formula is a product of named densities, one for each variable."""
    found: list[str] = []
    for factor in factors_of(value):
        while (factor.kind, factor.text) == ("ranged", "prod"):
            factor = factor[0]
        if factor.kind != "function" or not (parts := around_bar(factor)):
            return False
        found += [(named(own) or own).text for own in parts[0]]
    return sorted(found) == sorted(of)
