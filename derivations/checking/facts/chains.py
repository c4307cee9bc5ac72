"""Statements with their sides resolved into terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from derivations.checking.document import Place
from derivations.checking.facts.items import Item
from derivations.checking.facts.units import sets_value
from derivations.checking.language import cues
from derivations.checking.latex.lexer import LatexError, Token
from derivations.checking.latex.rows import Side, Statement
from derivations.checking.latex.tree import Node, spanning
from derivations.checking.notation import densities
from derivations.checking.notation.resolver import resolve
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import names

EQUALS = ("=", ":=", "=:", r"\equiv")
ORDER_SIGNS = ("<", ">", r"\le", r"\ge")
STEPS = ("=", ":=", "=:", r"\propto", r"\approx", *ORDER_SIGNS)
_HYPOTHESIS = re.compile(r"[{ ]*(?:\\[a-z]+[{ ]*)?H\W*(?:_|\Z)")


@dataclass(frozen=True)
class Row:
    """One side of a chain. `term` is None if it could not be read, and is without `+ const.`."""

    item: Item
    side: Side
    term: Node | None
    has_constant: bool = False
    ambiguities: frozenset[str] = frozenset()
    error: LatexError | None = None

    @property
    def place(self) -> Place:
        return self.item.place(self.side.start, self.side.end)


@dataclass(frozen=True, eq=False)
class Chain:
    item: Item
    statement: Statement
    rows: tuple[Row, ...]
    order: int
    # The chain that this one carries on, if it starts with a relation.
    continues: Chain | None = None

    @property
    def relations(self) -> tuple[Token, ...]:
        return self.statement.relations

    @property
    def head(self) -> Node | None:
        return self.continues.head if self.continues else self.rows[0].term

    @property
    def line(self) -> int:
        return self.item.place(self.relations[0].start if self.relations else 0).line

    @property
    def has_arrow(self) -> bool:
        return _has_arrow(self.statement)

    @cached_property
    def is_proviso(self) -> bool:
        """Whether it stands after the "if" of its formula, or is a value after "for" or "at"."""
        leads = [own.lead for own in (*self.statements_before, self.statement)]
        while leads[1:] and (leads[-1] == "," or cues.alone("link", leads[-1])):
            leads.pop()
        is_instance = sets_value(self.statement) and cues.closing("instance", leads[-1])
        return bool(is_instance or cues.closing("case", leads[-1]))

    @cached_property
    def is_hypothesis(self) -> bool:
        """Whether it is put up to be tested, as in `H₀: μ = 0`, and so may well be false."""
        before = self.statements_before
        if before and self.statement.lead.endswith(":"):
            return bool(_HYPOTHESIS.match(before[-1].sides[-1].text))
        return not before and bool(cues.closing("tested", self.item.words("clause")))

    @property
    def is_under_brace(self) -> bool:
        """Whether it equates a part of a row to what is written beside that part."""
        sides = (side for own in self.item.formula.statements for side in own.sides)
        start, end = self.rows[0].side.start, self.rows[0].side.end
        others = (side for side in sides if all(side is not own.side for own in self.rows))
        return self.statement.is_aside and any(
            own.start <= start < end <= own.end for own in others
        )

    @property
    def statements_before(self) -> list[Statement]:
        """Those of its own formula."""
        statements = self.item.formula.statements
        return list(takewhile(lambda statement: statement is not self.statement, statements))

    @property
    def follows_arrow(self) -> bool:
        """Whether an arrow stands anywhere before it in its formula."""
        return self.has_arrow or any(map(_has_arrow, self.statements_before))

    def step_place(self, at: int) -> Place:
        token = self.relations[at]
        return self.item.place(token.start, token.end)


def _has_arrow(statement: Statement) -> bool:
    return r"\implies" in statement.lead or r"\iff" in statement.lead


def read_row(
    item: Item, side: Side, vocabulary: Vocabulary, others: frozenset[str] = frozenset()
) -> Row:
    found = resolve(side, vocabulary, others)
    return Row(item, side, found.term, found.has_constant, found.ambiguities, found.error)


class RowReader:
    """Resolves a side once for each vocabulary, in this version of a document and the last."""

    def __init__(
        self, vocabulary_at: Callable[[Item], Vocabulary], earlier: RowReader | None
    ) -> None:
        self._vocabulary_at = vocabulary_at
        self._spelt: dict[int, str] = {}
        # By the identity of the side, since equal ones may be spaced differently.
        self._rows: dict[tuple[int, str], Row] = {}
        self._earlier = earlier._rows if earlier else {}

    def __call__(self, item: Item, side: Side) -> Row:
        vocabulary = self._vocabulary_at(item)
        if id(vocabulary) not in self._spelt:
            self._spelt[id(vocabulary)] = repr(vocabulary)
        key = id(side), self._spelt[id(vocabulary)]
        known = self._rows.get(key) or self._earlier.get(key)
        self._rows[key] = replace(known, item=item) if known else read_row(item, side, vocabulary)
        return self._rows[key]


def chains_of(items: Sequence[Item], read: RowReader) -> list[Chain]:
    chains: list[Chain] = []
    last: Chain | None = None
    for item, following in zip(items, [*items[1:], None], strict=False):
        for at, statement in enumerate(item.formula.statements):
            rows = [read(item, side) for side in statement.sides]
            if not at and item.order and _goes_on(items[item.order - 1], item):
                rows[0] = _broken(rows[0])
            if statement is item.formula.statements[-1] and following and _goes_on(item, following):
                rows[-1] = _broken(rows[-1])
            is_headless = not (at or rows[0].error or _has_head(rows[0].side))
            continues = last if is_headless and item.is_display else None
            if continues:
                rows[0] = continues.rows[-1]
            elif len(rows) > 1:
                rows[1] = _with_value(rows[0].term, rows[1])
            chains.append(Chain(item, statement, tuple(rows), len(chains), continues))
            if (
                item.is_display
                and statement.relations
                and (not last or last.item is not item or len(rows) > 2)
            ):
                last = chains[-1]
    return chains


def _has_head(side: Side) -> bool:
    """Words such as "right-hand side" are a head too. "Hence" and a reason in brackets are not."""
    words = side.remark.strip()
    is_link = words.startswith(("(", "[", "（")) or cues.opening("consequence", words)
    return bool(side.text or (any(map(str.isalpha, words)) and not is_link))


def _goes_on(item: Item, following: Item) -> bool:
    """Whether the next display starts in the middle of a row."""
    if not (item.is_display and following.is_display and following.formula.statements):
        return False
    first = following.formula.statements[0]
    text = first.sides[0].text
    is_open = text.startswith(("+", r"\times", r"\cdot")) or (
        text[:1] == "-" and not first.relations
    )
    return is_open and not following.before.strip()


def _broken(row: Row) -> Row:
    error = LatexError("this row is split over two displays", row.side.start)
    return replace(row, term=None, error=error)


def applied_to(value: Node, law: Node | None) -> Node | None:
    """`N(x | μ, σ²)` from `x` and `N(μ, σ²)`, if that is a standard family."""
    if law is None or law.kind != "function" or not densities.family_named(law.text):
        return None
    name = densities.density_function(law.text, len(law.children))
    return law.become("function", name, value, *law.children)


def _with_value(head: Node | None, row: Row) -> Row:
    """In `p(x) = N(μ, σ²)` the variable is understood."""
    if head is None or head.kind != "density" or len(head[0].children) != 1:
        return row
    law = row.term
    if law and (law.kind, law.text) == ("call", "beta") and "Beta" in row.side.text:
        law = law.become("function", r"\mathrm{Beta}", *law.children)  # Not Euler's B.
    return replace(row, term=applied_to(head[0][0][0], law) or row.term)


def density_in(term: Node | None) -> Node | None:
    """The abstract density that a term is, or is the logarithm of."""
    inner = term[0] if term and (term.kind, term.text) == ("call", "log") else term
    return inner if inner and inner.kind == "density" else None


def around_bar(term: Node) -> tuple[list[Node], list[Node]] | None:
    """What stands before and after the bar of p(x | θ), or of an f(x | θ) or π(θ | x)."""
    if term.kind == "density":
        of, given = ([own[0] for own in part.children] for part in term.children)
        return of, given
    if term.kind != "function" or "|" not in term.text:
        return None
    count = term.text.rpartition("_{")[2].partition("|")[0].count(r"\cdot")
    return list(term.children[:count]), list(term.children[count:])


def unscaled(term: Node | None) -> Node | None:
    """The ln p of −2 ln p."""
    if term is None or not (term.kind == "product" or term.children[:1] == term.children[-1:]):
        return term
    parts = [own for own in term.children if names(own)]
    is_scaled = term.kind in ("sum", "term", "product") and len(parts) == 1
    return unscaled(parts[0]) if is_scaled else term


def exponential(term: Node) -> Node:
    return term[0] if (term.kind, term.text) == ("call", "log") else spanning("call", "exp", term)


def is_step(chain: Chain, at: int) -> bool:
    """Whether a relation may be checked. `θ | y ~ Beta(a, b)` can state a result."""
    sign = chain.relations[at].text
    return not chain.item.is_directive and (sign in STEPS or (sign == r"\sim" and not at))
