"""An equation of the document as a rewriting fact."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from derivations.checking.facts.chains import Chain
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import components_name, is_bold
from derivations.checking.terms.trees import (
    BINDERS,
    MINUS_ONE,
    ONE,
    added,
    density_name,
    factors_of,
    has_components,
    letters_in,
    multiplied,
    names,
    rebuilt,
    substituted,
    symbol,
)
from derivations.kernel.claim import LimitExceeded

MAX_TERM_LENGTH = 400_000

Bindings = dict[str, Node]


@dataclass(frozen=True, eq=False)
class Fact:
    """`pattern = value`, for all values of the `parameters`."""

    pattern: Node
    value: Node
    chain: Chain | None
    parameters: frozenset[str] = frozenset()
    # Whether it holds only up to a factor that is free of the pattern's own variables.
    is_loose: bool = False
    # Whether it reads an equation from right to left.
    is_reversed: bool = False
    # The fact in words, if no chain states it.
    origin: str = ""
    _done: dict[Node, Node] = field(default_factory=dict, repr=False)

    @property
    def is_definition(self) -> bool:
        if self.is_reversed or not is_name(self.pattern):
            return False
        return name_of(self.pattern) not in names(self.value)

    def __call__(self, term: Node) -> Node:
        """The term with every occurrence of the pattern replaced."""
        if (found := self._done.get(term)) is None:
            found = self._done[term] = self._rewrite(term)
            if len(found.key) > MAX_TERM_LENGTH:
                raise LimitExceeded("definitions that unfold to too many terms")
        return term if found == term else found

    def bindings(self, term: Node) -> Bindings | None:
        """What the parameters stand for, if the whole term fits the pattern."""
        values: Bindings = {}
        return values if self._matches(self.pattern, term, values) else None

    def _rewrite(self, term: Node) -> Node:
        pattern = self.pattern
        needed = names(pattern) - self.parameters
        if pattern.kind != "density" and not needed <= names(term):
            return term
        if term.kind == "derivative" and term[1].text in needed and pattern.kind != "density":
            return term
        if term.kind == "variable" and term[0].kind in ("symbol", "element"):
            return term  # p(y | θ) is no function of what y is modelled as.
        if (values := self.bindings(term)) is not None and (found := self._instance(values)):
            return found
        if term.kind == pattern.kind == "product":
            return multiplied(map(self, self._within_product(term)))
        are_sums = term.kind == pattern.kind == "sum" and not self.parameters
        if are_sums and set(pattern.children) < set(term.children):
            rest = [(own.text, own[0]) for own in term.children if own not in pattern.children]
            return added(("+", self.value), *rest)
        if term.kind in BINDERS and term[1].text in needed:
            return rebuilt(term, [*term.children[:2], *map(self, term.children[2:])])
        if term.kind == "derivative" and term[0].kind == "symbol" and self(term[0]) != term[0]:
            # Only a name that is written so depends on the variable in a way that is not told.
            return rebuilt(term, [added(("+", self(term[0]))), term[1]])
        return rebuilt(term, map(self, term.children))

    def _instance(self, values: Bindings) -> Node | None:
        """In `Dir(u | α) = … uₖ …`, the uₖ are the components of whatever stands for u."""
        subject = self.pattern[0].text if self.pattern.kind == "function" else ""
        if is_bold(subject) and subject in values and not any(map(is_bold, names(values[subject]))):
            return None  # A density of vectors is not the one of numbers that has the same name.
        if any(values.get(name, symbol(name)) != symbol(name) for name in self._in_labels):
            return None
        values = {name: self(own) for name, own in values.items()}
        lists = {
            own: value
            for name, value in values.items()
            if (own := components_name(name)) in self._sequences and value != symbol(name)
        }
        if not all(map(has_components, lists.values())):
            return None
        return substituted(self.value, values, lists)

    @cached_property
    def _in_labels(self) -> frozenset[str]:
        """The indices that the value also holds within a name, where they cannot be replaced."""
        indices = {
            own.text
            for node in self.pattern.walk()
            if node.kind == "element"
            for own in node.children
        }
        labels = [name.partition("_")[2] for name in letters_in(self.value)]
        return frozenset(name for name in self.parameters & indices if f"{{{name}}}" in labels)

    @cached_property
    def _sequences(self) -> frozenset[str]:
        if self.pattern.kind not in ("function", "density"):
            return frozenset()
        return frozenset(node.text for node in self.value.walk() if node.kind == "element")

    def _within_product(self, term: Node) -> list[Node]:
        wanted, factors = self.pattern.children, list(term.children)
        for at in range(len(factors) - len(wanted), -1, -1):
            values: Bindings = {}
            pairs = zip(wanted, factors[at:], strict=False)
            if at + len(wanted) <= len(factors) and all(
                self._matches(*own, values) for own in pairs
            ):
                self._done.update((own, own) for own in factors_of(substituted(self.value, values)))
                factors[at : at + len(wanted)] = factors_of(substituted(self.value, values))
        return factors

    def _matches(
        self, pattern: Node, term: Node, values: Bindings, bound: frozenset[str] = frozenset()
    ) -> bool:
        if pattern.kind == "symbol" and (pattern.text in self.parameters or pattern.text in bound):
            return values.setdefault(pattern.text, term) == term
        is_raised = pattern.kind == "power" and pattern[0].text in self.parameters
        if is_raised and not names(pattern[1]) and (term.kind != "power" or term[1] != pattern[1]):
            base = root(term, pattern[1])
            return values.setdefault(pattern[0].text, base) == base
        if (pattern.kind, pattern.text) != (term.kind, term.text):
            return False
        if pattern.kind == "density":
            return self._same_density(pattern, term, values)
        if pattern.kind in BINDERS:
            bound |= {pattern[1].text}
        pairs = list(zip(pattern.children, term.children, strict=False))
        if len(pattern.children) != len(term.children):
            return False
        matches = all(self._matches(*pair, values, bound) for pair in pairs)
        if pattern.kind in BINDERS:
            values.pop(pattern[1].text, None)
        return matches

    def _same_density(self, pattern: Node, term: Node, values: Bindings) -> bool:
        """Conditioning on a name that the formula already holds changes nothing."""
        ours, theirs = (
            [{own.text: own[0] for own in part.children} for part in side.children]
            for side in (pattern, term)
        )
        extra = theirs[1].keys() - ours[1].keys()
        if ours[0].keys() != theirs[0].keys() or not ours[1].keys() <= theirs[1].keys():
            return False
        if not all(
            theirs[1][name].kind == "symbol" and theirs[1][name].text in names(self.value)
            for name in extra
        ):
            return False
        return all(
            self._matches(value, theirs[at][name], values)
            for at in (0, 1)
            for name, value in ours[at].items()
        )


def root(term: Node, exponent: Node) -> Node:
    inverse = exponent if exponent == MINUS_ONE else Node("quotient", "", (ONE, exponent))
    return Node("power", "", (term, inverse))


def is_name(term: Node) -> bool:
    return term.kind in ("symbol", "element", "function", "density")


def name_of(term: Node) -> str:
    return density_name(term) if term.kind == "density" else term.text


def is_density_name(name: str) -> bool:
    return name.endswith(")")


def conditions_of(name: str) -> frozenset[str]:
    return (
        frozenset(filter(None, name[:-1].partition("|")[2].split(",")))
        if is_density_name(name)
        else frozenset()
    )


def index_key(name: str) -> str:
    """Densities are filed under their variables, whatever they are conditioned on."""
    return name.partition("|")[0].rstrip(")") if is_density_name(name) else name


def named(term: Node | None) -> Node | None:
    """The name that a side consists of, be it squared or under a logarithm."""
    if term is None:
        return None
    if (term.kind, term.text) == ("call", "log") or (term.kind == "power" and not names(term[1])):
        term = term[0]
    return term if is_name(term) else None
