"""An equation of the document, turned one way so that it can rewrite a term."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache

from derivations.checking.facts.chains import Chain
from derivations.checking.facts.instances import Bindings, Matcher, instance, spliced, with_children
from derivations.checking.facts.items import Reach
from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import is_bold
from derivations.checking.terms.trees import (
    BINDERS,
    NAMES_OF_VALUES,
    density_name,
    kinds,
    letters_in,
    names,
    symbol,
)
from derivations.kernel.claim import LimitExceeded
from derivations.kernel.replay.records import Premise, Rewriting

MAX_TERM_LENGTH = 400_000

_SUBSCRIPT = re.compile(r"_\{[^{}]*\}")
_Position = tuple[int, ...]
# Where a fact was used, with what bindings, and on which members of a sum or a product.
_Log = list[tuple[_Position, Bindings, tuple[int, ...]]]


class Role(StrEnum):
    # A name for a formula, or a statement of the model.
    DEFINED = "defined"
    # A value or a property that the text supposes.
    ASSUMED = "assumed"
    # An equation that is set up in order to be solved.
    IMPOSED = "imposed"
    # What the text derives or states.
    ASSERTED = "asserted"


@dataclass(frozen=True, eq=False)
class Fact:
    """`pattern = value`, for all values of the `parameters` that meet the `conditions`."""

    pattern: Node
    value: Node
    chain: Chain | None
    parameters: frozenset[str] = frozenset()
    # Whether it holds only up to a factor that is free of the pattern's own variables.
    is_loose: bool = False
    # Whether it reads an equation from right to left.
    is_reversed: bool = False
    # The fact in words, if no chain states it just so.
    origin: str = ""
    role: Role = Role.DEFINED
    reach: Reach = field(default_factory=Reach)
    conditions: tuple[Node, ...] = ()

    @cached_property
    def is_definition(self) -> bool:
        if self.is_reversed or not is_name(self.pattern):
            return False
        if name_of(self.pattern) not in names(self.value):
            return True
        # The n of n = ∑ nᵢ, and the x₀ of x₀ = ∑ cᵢxᵢ, only share a letter with their formulas.
        is_single = self.pattern.kind in NAMES_OF_VALUES and not indices_of(self.pattern)
        others = {own for own in self.value.walk() if own.text == self.pattern.text}
        if any(own.kind != "element" for own in others):
            return False
        if is_single:
            return all(map(indices_of, others))
        # Nor is μₙ = f(μ₀) a recurrence.
        return self.pattern.kind == "element" and not (
            self.parameters or any(map(indices_of, others))
        )

    @cached_property
    def premise(self) -> Premise:
        """What the kernel is told of it."""
        free_of = None
        if self.is_loose:
            variables = self.pattern[0]
            free_of = names(variables) | {variable.text for variable in variables.children}
        is_case = bool(self.chain and self.chain.item.opens_case and not names(self.value))
        return Premise(
            self.pattern,
            self.value,
            self.parameters,
            self.conditions,
            self._is_abbreviation,
            is_case,
            free_of,
        )

    def __call__(self, term: Node) -> Node:
        """The term with every occurrence of the pattern replaced."""
        if not self._may_occur(term):
            return term
        found = _rewritten(self, term)
        return term if found.key == term.key else found

    def rewritings(self, term: Node, side: int) -> list[Rewriting]:
        """What `__call__` does, one use at a time, for the kernel to replay."""
        log: _Log = []
        self._rewrite(term, log, ())
        return [Rewriting(self.premise, side, *use) for use in log]

    def bindings(self, term: Node) -> Bindings | None:
        """What the parameters stand for, if the whole term fits the pattern."""
        values: Bindings = {}
        return values if self._matcher.fits(self.pattern, term, values) else None

    @property
    def _is_abbreviation(self) -> bool:
        """Read backwards, y := x would be captured by a sum over y."""
        return self.role is Role.DEFINED and (
            not self.is_reversed or self.pattern.kind == "density"
        )

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.parameters, self.value)

    @cached_property
    def _needed(self) -> frozenset[str]:
        """The names without which a term cannot hold the pattern."""
        found = names(self.pattern) - self.parameters
        return frozenset(name for name in found if not is_density_name(name))

    @cached_property
    def _fixed(self) -> frozenset[str]:
        """The names that must not vary where the fact is used."""
        if not self._is_abbreviation:
            return (names(self.pattern) | names(self.value)) - self.parameters
        return frozenset() if self.pattern.kind == "density" else self._needed

    def _may_occur(self, term: Node) -> bool:
        if self.pattern.kind == "density":
            return "density" in kinds(term)
        return self._needed <= names(term)

    def _rewrite(self, term: Node, log: _Log | None, position: _Position) -> Node:
        """Inner parts first and from the right, so that the positions still to come stay valid."""
        if term.kind == "variable" and term[0].kind in ("symbol", "element"):
            return term  # p(y | θ) is no function of what y is modelled as.
        children = list(term.children)
        closed: tuple[int, ...] = ()
        if term.kind in BINDERS or term.kind == "derivative":
            closed = (0, 1) if term[1].text in self._fixed else (1,)
        for at in reversed(range(len(children))):
            if at in closed or not self._may_occur(child := children[at]):
                continue
            children[at] = (
                self(child) if log is None else self._rewrite(child, log, (*position, at))
            )
        term = with_children(term, children) if children else term
        if term.kind != self.pattern.kind and not self.parameters:
            return term
        if (values := self.bindings(term)) is not None and (found := self._value_at(values)):
            if log is not None:
                log.append((position, values, ()))
            return found
        return self._among_members(term, log, position) if term.kind == self.pattern.kind else term

    def _among_members(self, term: Node, log: _Log | None, position: _Position) -> Node:
        """The pattern as some of the terms of a sum, or as neighbouring factors of a product."""
        wanted, count = self.pattern.children, len(self.pattern.children)
        choices: list[tuple[int, ...]] = []
        if term.kind == "product":
            starts = range(len(term.children) - count, -1, -1)
            choices = [tuple(range(start, start + count)) for start in starts]
        elif term.kind == "sum" and len(set(wanted)) == count and set(wanted) <= set(term.children):
            choices = [tuple(map(term.children.index, wanted))]
        end = len(term.children)
        for members in choices:
            values: Bindings = {}
            fits = max(members) < end and all(
                self._matcher.fits(part, term[at], values)
                for part, at in zip(wanted, members, strict=True)
            )
            if fits and (found := self._value_at(values)):
                if log is not None:
                    log.append((position, values, members))
                term, end = spliced(term, members, found), members[0]
        return term

    def _value_at(self, values: Bindings) -> Node | None:
        subject = self.pattern[0].text if self.pattern.kind == "function" else ""
        is_family = "|" in self.pattern.text and is_bold(subject) and subject in values
        if is_family and not any(map(is_bold, names(values[subject]))):
            return None  # A density of vectors is not the one of numbers that has the same name.
        if any(values.get(name, symbol(name)) != symbol(name) for name in self._in_labels):
            return None
        return instance(self.value, values)

    @cached_property
    def _in_labels(self) -> frozenset[str]:
        """The indices that the value also holds within a name, where they cannot be replaced."""
        labels = [name.partition("_")[2] for name in letters_in(self.value)]
        indices = self.parameters & indices_of(self.pattern)
        return frozenset(name for name in indices if f"{{{name}}}" in labels)


def indices_of(term: Node) -> frozenset[str]:
    """The free names that stand as whole subscripts."""
    elements = (node for node in term.walk() if node.kind == "element")
    return names(term) & {index.text for node in elements for index in node.children}


def is_name(term: Node) -> bool:
    return term.kind in ("symbol", "element", "function", "density")


def name_of(term: Node) -> str:
    return density_name(term) if term.kind == "density" else term.text


def is_density_name(name: str) -> bool:
    return name.endswith(")")


@lru_cache(maxsize=4096)
def conditions_of(name: str) -> frozenset[str]:
    given = _SUBSCRIPT.sub("", name[:-1]).partition("|")[2] if is_density_name(name) else ""
    return frozenset(filter(None, given.split(",")))


@lru_cache(maxsize=4096)
def index_key(name: str) -> str:
    """Densities are filed under the letters of their variables, whatever they are given."""
    return _SUBSCRIPT.sub("", name).partition("|")[0].rstrip(")") if is_density_name(name) else name


def named(term: Node | None) -> Node | None:
    """The name that a side consists of, be it squared or under a logarithm."""
    if term is None:
        return None
    if (term.kind, term.text) == ("call", "log") or (term.kind == "power" and not names(term[1])):
        term = term[0]
    return term if is_name(term) else None


@lru_cache(maxsize=4096)
def _rewritten(fact: Fact, term: Node) -> Node:
    """Trial fixes of a side share most of their parts."""
    found = fact._rewrite(term, None, ())
    if len(found.key) > MAX_TERM_LENGTH:
        raise LimitExceeded("definitions that unfold to too many terms")
    return found
