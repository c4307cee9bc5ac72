"""Syntax trees to terms. Sums and products are read here, and each kind of factor in its own file.

Where notation is ambiguous the resolver asks `prefers`, which records the question, so that the
step can be read again with the other answer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from derivations.checking.latex.layout import CONSTANT, MAX_NESTING
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.rows import Side
from derivations.checking.latex.tree import (
    Node,
    listed,
    spanning,
    spell,
)
from derivations.checking.notation import (
    applications,
    binders,
    conditions,
    derivatives,
    dots,
    groups,
    operators,
    probability,
    scripts,
    syntax,
    words,
)
from derivations.checking.notation.syntax import Found, split_name, unread
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import is_bold, is_capital
from derivations.checking.terms.trees import (
    ANY_CONSTANT,
    ELLIPSIS,
    NAMES_OF_VALUES,
    ZERO,
    added,
    depth,
    factors_of,
    kinds,
    multiplied,
    names,
    replaced,
    without_constant,
)

# The two readings of `±`.
SIGNS = ("± is read as its upper sign", "± is read as its lower sign")
SLASH = "`/` has the other reach"
_USUAL_VECTORS = ("u", "v", "w", "x")


# Bare functions and slashes nest with no bracket for the parser to count.
_MAX_DEPTH = 3 * MAX_NESTING


@dataclass(frozen=True)
class Resolved:
    """A side's term without its `+ const.`, or the reason why there is none."""

    term: Node | None
    has_constant: bool = False
    ambiguities: frozenset[str] = frozenset()
    error: LatexError | None = None


def resolve(side: Side, vocabulary: Vocabulary, others: frozenset[str] = frozenset()) -> Resolved:
    """`others` are the ambiguities to read the less usual way."""
    if side.tree is None:
        return Resolved(None, error=side.error)
    resolver = Resolver(vocabulary, others, side.company or (side.tree,))
    try:
        tree = words.as_meant(side, vocabulary)
        term, has_constant = without_constant(_whole(resolver, tree, side.is_law))
        if depth(term) > _MAX_DEPTH:
            raise RecursionError
        # Within a term, it is some number of which nothing is known.
        term = replaced(term, ANY_CONSTANT, Node("function", CONSTANT, (ZERO,)))
    except RecursionError:
        return Resolved(None, error=LatexError("past the limit on nesting", side.start))
    except LatexError as error:
        return Resolved(None, False, frozenset(resolver.met), error)
    return Resolved(term, has_constant, frozenset(resolver.met))


def _whole(resolver: Resolver, tree: Node, is_law: bool) -> Node:
    """Only a whole side can be `θ | y`, or a distribution such as `Beta(a, b)` or `χ²ₖ`."""
    if tree.kind == "list" and [sign.text for sign in tree.children[1::2] if sign.text != ","] == [
        "|"
    ]:
        return probability.density(resolver, "p", tree.children, None) or resolver.term(tree)
    if matrix := groups.by_entries(resolver, tree):
        return matrix
    return (is_law and probability.law(resolver, tree)) or resolver.term(tree)


def _is_mixed_number(items: Sequence[Node]) -> bool:
    """`2\\frac{1}{2}`, with nothing else in the product but a per cent sign."""
    rest = [item.text for item in items[2:]]
    if len(items) < 2 or rest not in ([], [r"\%"]):
        return False
    if items[0].kind != "number" or items[1].text != r"\frac":
        return False
    digits = [own.text for own in (items[0], *items[1].children)]
    return all(own.isdecimal() and len(own) < 4 for own in digits) and int(digits[1]) < int(
        digits[2]
    )


class Resolver:
    def __init__(
        self,
        vocabulary: Vocabulary,
        others: frozenset[str] = frozenset(),
        statement: tuple[Node, ...] = (),
    ) -> None:
        self.vocabulary, self.statement = vocabulary, statement
        # The ambiguities to read the less usual way, and all those that were met.
        self.others = others
        self.met: set[str] = set()
        self.bound: list[str] = []
        self.is_in_sum = False
        # How many integrals the present factor stands in.
        self.integrals = 0

    @cached_property
    def context(self) -> binders.Context:
        return binders.context_of(self.statement)

    def count_of(self, node: Node) -> int:
        """How often a piece of syntax stands in the statement."""
        return sum(part == node for tree in self.statement for part in tree.walk())

    def has_value(self, name: str) -> bool:
        """Whether a letter is bound already, or is free in the statement."""
        return name in self.bound or name in self.context.free

    @contextmanager
    def binding(self, *variables: Node) -> Iterator[None]:
        before = len(self.bound)
        self.bound += (variable.text for variable in variables if variable.kind != "element")
        try:
            yield
        finally:
            del self.bound[before:]

    def variable(self, node: Node, may_be_any: bool = False) -> Node:
        with self.binding(node):
            term = self.term(node)
        if term.kind not in ("symbol", "element") and not may_be_any:
            raise unread(node, f"`{spell(node)}` as a variable")
        return term

    def prefers(self, reading: str) -> bool:
        """Whether to take this less usual reading."""
        self.met.add(reading)
        return reading in self.others

    def term(self, node: Node) -> Node:
        if node.kind == "sum":
            return self._sum(node)
        if node.kind == "list" and node[-2].text == r"\bmod":
            return node.become(
                "function",
                r"\mathrm{mod}",
                self.term(listed(node.children[:-2])),
                self.term(node[-1]),
            )
        if name := syntax.lattice_operator(node):
            return node.become("call", name, *map(self.term, node.children[::2]))
        return self.product(syntax.items_of(node))

    def _sum(self, node: Node) -> Node:
        written = operators.with_evaluation(self, dots.apart(node.children))
        terms: list[Node] = []
        for term in operators.with_reach(self, written):
            sign = term.text if term.text in "+-" else self._one_sign(term)
            self.is_in_sum = len(node.children) > 1
            is_dots = term[0].text == r"\dots"
            value = term[0].become("constant", ELLIPSIS.text) if is_dots else self.term(term[0])
            terms.append(term.become("term", sign, value))
        terms = dots.in_sum(self, terms)
        if len(terms) == 1 and terms[0].text == "+":
            return terms[0][0]
        return node.become("sum", "", *terms)

    def _one_sign(self, term: Node) -> str:
        """`±` is read only by one who asks for each sign in turn."""
        if self.others.isdisjoint(SIGNS):
            raise LatexError(f"`{term.text}` stands for two values", term.start)
        return "+" if (term.text == r"\pm") == (SIGNS[0] in self.others) else "-"

    def product(self, items: Sequence[Node]) -> Node:
        factors: list[Node] = []
        while items and items[-1].kind == "operator":
            items = items[:-1]
        while items:
            first, rest = items[0], items[1:]
            if first.kind == "script" and first[0].text == "|" and first[0].kind == "name":
                factors, items = [operators.evaluated(self, multiplied(factors), first)], rest
            elif first.kind == "operator":
                factors, items = self._operator(factors, first.text, rest)
            elif first.text == r"\dots" and factors:
                after = factors_of(self.product(syntax.past_operators(rest)))
                factors, items = dots.in_product(factors_of(multiplied(factors)), after), ()
            elif _is_mixed_number(items) and not self.prefers(
                "a number multiplies the fraction after it"
            ):
                factors.append(added(("+", first), ("+", self.atom(rest[0]))))
                items = rest[1:]
            else:
                factor, items = self.factor(items)
                factors.append(factor)
        return multiplied(factors)

    def _operator(
        self, factors: list[Node], sign: str, items: Sequence[Node]
    ) -> tuple[list[Node], Sequence[Node]]:
        if sign == "/":
            below, items = self._denominator(items)
            return [spanning("quotient", "", multiplied(factors), below)], items
        if sign in (r"\cdot", r"\times") and factors and self._is_vector(factors[-1]):
            other, rest = self.factor(items)
            # A number that multiplies a vector is written before it.
            is_plain = other.kind in NAMES_OF_VALUES and not any(map(is_bold, names(factors[-1])))
            if self._is_vector(other) or (is_plain and other.text in _USUAL_VECTORS):
                if sign == r"\times":
                    raise unread(other, "a cross product")
                return [*factors[:-1], spanning("transpose", "", factors[-1]), other], rest
        if (
            sign in (r"\,", r"\cdot", r"\times", "*")
            and sign not in self.vocabulary.defined_operators
        ):
            return factors, items
        kind = "call" if sign == r"\otimes" else "function"
        return [spanning(kind, sign, multiplied(factors), self.product(items))], ()

    def _is_vector(self, term: Node) -> bool:
        if term.kind in ("sum", "term"):
            return any(map(self._is_vector, term.children))
        if term.kind == "product":
            return self._is_vector(term[-1]) and "transpose" not in kinds(term)
        if term.kind not in NAMES_OF_VALUES or is_capital(term.text):
            return False
        stem, mark, _ = term.text.partition("_")
        is_indexed = bool(mark or term.children)
        return is_bold(stem) or (stem, is_indexed) in self.vocabulary.vectors

    def is_whole_vector(self, term: Node) -> bool:
        """Whether a term is a bold vector, and cannot be one of its entries."""
        parts = [part[0] for part in term.children] if term.kind == "sum" else [term]
        is_bold_name = (
            node.kind == "symbol" and is_bold(node.text) and "_" not in node.text
            for node in term.walk()
        )
        return all(map(self._is_vector, parts)) and any(is_bold_name)

    def _denominator(self, items: Sequence[Node]) -> tuple[Node, Sequence[Node]]:
        """`K/AL` is K over AL, but `1/2 x` is half of x."""
        below, rest = self.factor(items)
        end = next((at for at, item in enumerate(items) if item.kind == "operator"), len(items))
        are_letters = all(map(split_name, items[:end]))
        if len(items) - len(rest) < end and are_letters != self.prefers(SLASH):
            return self.product(items[:end]), items[end:]
        return below, rest

    def factor(self, items: Sequence[Node]) -> Found:
        """The first factor of a run, which may take up several items, and the items left."""
        if not items:
            raise LatexError("an operand is missing", 0)
        head = items[0]
        if found := operators.prefixed(self, items) or derivatives.derivative(self, items):
            term, rest = found
            return Node(
                term.kind, term.text, term.children, head.start, max(term.end, head.end)
            ), rest
        found = conditions.indicator(self, items) or applications.applied(self, items)
        return found or (probability.indicator(self, head) or self.atom(head), items[1:])

    def atom(self, node: Node) -> Node:
        if parts := split_name(node):
            return scripts.named(self, node, *parts)
        match node.kind:
            case "number":
                return node
            case "sum":
                return self.term(node)
            case "group":
                return groups.enclosed(self, node)
            case "script":
                return scripts.scripted(self, node)
            case "factorial":
                kind = "call" if node.text == "!" else "function"
                return node.become(kind, node.text, self.atom(node[0]))
            case "command":
                return groups.command(self, node)
            case "table":
                return groups.table(self, node)
        raise unread(node)
