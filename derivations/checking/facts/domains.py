"""The values that a document lets its letters take."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy

from derivations.checking.facts.history import History
from derivations.checking.facts.items import Item, Reach
from derivations.checking.language import cues, prose
from derivations.checking.latex.tree import Node, spell
from derivations.checking.notation import densities
from derivations.checking.terms.trees import (
    INFINITY,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    kinds,
    names,
)
from derivations.families.domains import Kind

ORDERS = ("<", ">", r"\le", r"\ge", r"\ne")
MINUS_INFINITY = added(("-", INFINITY))
# These end at a parameter.
_WITH_MOVING_ENDS = ("Uniform", "Pareto", "Power")


@dataclass(frozen=True)
class Domain:
    """Relations that a name meets. With none, it is any real number."""

    relations: tuple[Node, ...] = ()
    is_integer: bool = False

    def ends(self, name: str) -> tuple[Node, Node]:
        found = [MINUS_INFINITY, INFINITY]
        for bound in (part for part in self.relations if part.text != r"\ne"):
            is_left = bound[0].text == name
            found[(bound.text in ("<", r"\le")) == is_left] = bound[is_left]
        return found[0], found[1]


def relation(text: str, left: Node, right: Node) -> Node:
    return Node("relation", text, (left, right))


def support_of(density: Node) -> Domain | None:
    """Where the value of a standard density such as `Gam(λ | a, b)` lies."""
    family = densities.family_of(density.text) if density.kind == "function" else None
    if family is None or family.domain.kind is not Kind.SCALAR or family.name in _WITH_MOVING_ENDS:
        return None
    value, is_discrete = density[0], family.domain.discrete
    low, high = family.domain.bounds
    bounds = [relation(r"\ge" if is_discrete else ">", value, ZERO)] if low == 0 else []
    if high is not sympy.oo or family.name == "Bernoulli":
        bounds.append(relation(r"\le" if is_discrete else "<", value, ONE))
    return Domain(tuple(bounds), is_discrete)


def range_of(variable: str, value: Node) -> tuple[Node, Node] | None:
    """The range of a continuous variable, from the standard density of it that a term holds."""
    for node in (
        part for part in value.walk() if part.kind == "function" and part[0].text == variable
    ):
        family = densities.family_of(node.text)
        if family and family.name == "Uniform" and len(node.children) == 3:
            return node[1], node[2]
        if domain := support_of(node):
            return None if domain.is_integer else domain.ends(variable)
    return None


class Domains:
    def __init__(self) -> None:
        self._stated: History[Domain] = History()
        self._supports: History[Domain] = History()
        # Inequalities among several names, under each of them.
        self._bounds: History[Node] = History()
        # By formula, the inequalities that it states.
        self._said: dict[int, list[Node]] = {}
        self._pending: dict[str, Domain] = {}
        self._labels: set[str] = set()
        # The names that a display bounds only in an "if".
        self.provisional: set[str] = set()
        self._case: list[str] = []

    def stated(self, name: str, item: Item) -> Domain | None:
        """A new observation x_* lies where x does, and a count is a count wherever it is used."""
        for spelling in dict.fromkeys([name, name.replace("_{*}", "")]):
            for domain in self._stated.until(spelling, item):
                return domain
        support = self.support(name, item)
        return support if support and support.is_integer else None

    def support(self, name: str, item: Item) -> Domain | None:
        """That of the latest standard density whose value it is."""
        return next(iter(self._supports.until(name, item)), None)

    def bounds(self, name: str, item: Item) -> list[Node]:
        return self._bounds.until(name, item, 4)

    def beside(self, item: Item, row: range = range(0)) -> list[Node]:
        """The inequalities in a formula, in its sentence, and in the clause that follows it.

        Of those in the formula itself, a `row` that has its own takes no others.
        """
        is_linked = cues.alone("range-link", item.after) or item.after.strip() in ("(", "（")
        last = max(item.reach, item.order + bool(is_linked and not prose.ends_sentence(item.after)))
        said = {at: self._said.get(at, []) for at in range(item.sentence_start, last + 1)}
        own = [
            bound
            for bound in said[item.order]
            if any(side.start in row for side in bound.children if side.end)
        ]
        said[item.order] = own or said[item.order]
        return list(dict.fromkeys(bound for bounds in said.values() for bound in bounds))

    def note_bound(self, item: Item, *bounds: Node) -> None:
        finite = (bound for bound in bounds if INFINITY not in bound.walk())
        self._said.setdefault(item.order, []).extend(finite)

    def close(self, item: Item) -> None:
        """What one phrase says of a name replaces all that was said before."""
        for name, domain in self._pending.items():
            self._stated.add(name, item, self._reach(item, name), domain)
        if self._pending:
            self._case = list(self._pending) if item.opens_case else []
        self._pending, self._labels, self.provisional = {}, set(), set()

    def _reach(self, item: Item, *subjects: str) -> Reach:
        """The zₙ ∈ {1, …, K} of a model says what z is, and lasts as a definition does."""
        if not self.provisional.isdisjoint(subjects):
            return item.supposed.until(item.displays_before)
        is_lasting = not (self._labels.isdisjoint(subjects) or item.opens_case)
        return item.defined if is_lasting else item.supposed

    def open(self, item: Item) -> None:
        """After "otherwise", the names of the last case no longer lie where that case had them."""
        if cues.opening("otherwise", item.sentence):
            for name in self._case:
                self._stated.add(name, item, item.supposed, Domain())
            self._case = []

    def note_density(self, item: Item, density: Node) -> None:
        if (
            density.children
            and density[0].kind in NAMES_OF_VALUES
            and (found := support_of(density))
        ):
            self._supports.add(density[0].text, item, item.defined, found)
            family = densities.family_of(density.text)
            if family and family.name == "Binomial" and len(density.children) == 3:
                bound = relation(r"\le", density[0], density[1])
                self._bounds.add(density[0].text, item, item.defined, bound)

    def narrow(self, item: Item, subject: Node, *bounds: Node, integer: bool = False) -> None:
        self.note_bound(item, *bounds)
        known = self._pending.get(subject.text)
        if known is None:
            earlier = self.stated(subject.text, item)
            known = Domain((), bool(earlier and earlier.is_integer and bounds))
        self._pending[subject.text] = Domain(known.relations + bounds, known.is_integer or integer)

    def order(self, item: Item, bound: Node) -> None:
        self.note_bound(item, bound)
        subjects = [side for side in bound.children if side.kind in NAMES_OF_VALUES]
        if MINUS_INFINITY in bound.children:
            for subject in subjects:
                self.narrow(item, subject)
        elif INFINITY in bound.walk():
            return
        elif len(subjects) == 1 and not all(map(names, bound.children)):
            self.narrow(item, subjects[0], bound)
        elif names(bound) and kinds(bound).isdisjoint(["call", "density", "ranged", "total"]):
            reach = self._reach(item, *(subject.text for subject in subjects))
            if item.is_display and not item.cue("imposing"):
                # One that a display only mentions holds for that display.
                reach = replace(reach, last_display=item.displays_before)
            for name in names(bound):
                self._bounds.add(name, item, reach, bound)
            if len(subjects) == 1 and _is_negated(bound[bound.text in (">", r"\ge")]):
                self.narrow(item, subjects[0])

    def in_number_set(self, item: Item, subject: Node, letter: str, space: Node) -> None:
        """`letter` is that of ℝ, ℕ or ℤ."""
        written = spell(space)
        if re.search(r"-\}|<0", written):
            signs = ["<"]
        elif re.search(r"\+|>0", written):
            signs = [">"]
        else:
            signs = (
                [r"\le"] if r"\le" in written else [r"\ge"] * (r"\ge" in written or letter == "N")
            )
        bounds = (relation(sign, subject, ZERO) for sign in signs)
        self.narrow(item, subject, *bounds, integer=letter != "R")

    def between(
        self, item: Item, subject: Node, brackets: str, members: Sequence[Node | None]
    ) -> None:
        """An interval, or a set of whole numbers in a row. A member that was not read is None."""
        if brackets == r"\{":
            if not _are_consecutive(members):
                if any(part and _is_negated(part) for part in members):
                    self.narrow(item, subject)
                return
            self.narrow(item, subject, integer=True)
            if subject.kind == "element" and members[-1] and members[-1].kind == "symbol":
                self._labels.add(subject.text)
        elif len(members) != 2:
            return
        if low := members[0]:
            self.order(item, relation(">" if brackets[0] == "(" else r"\ge", subject, low))
        if high := members[-1]:
            self.order(item, relation("<" if brackets[-1] in "()" else r"\le", subject, high))


def _is_negated(term: Node) -> bool:
    return term.kind == "sum" and len(term.children) == 1 and term[0].text == "-"


def _are_consecutive(members: Sequence[Node | None]) -> bool:
    if members[0] is None or not members[0].text.isdecimal():
        return False
    numbers = [int(part.text[:9]) for part in members if part and part.text.isdecimal()]
    return (
        None in members
        or len(numbers) < 2
        or numbers == list(range(numbers[0], numbers[0] + len(members)))
    )
