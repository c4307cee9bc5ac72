"""Syntax trees to terms: names, powers, products and applications.

Where notation is ambiguous the resolver asks `prefers`, which records the question, so that the
step can be read again with the other answer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from derivations.checking.latex.commands import ACCENTS
from derivations.checking.latex.layout import CONSTANT, MAX_NESTING
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.rows import Side
from derivations.checking.latex.tree import (
    EMPTY,
    Node,
    concatenate,
    listed,
    spanning,
    spell,
    unbraced,
)
from derivations.checking.notation import (
    applications,
    binders,
    conditions,
    derivatives,
    dots,
    operators,
    probability,
    samples,
    syntax,
    words,
)
from derivations.checking.notation.arrays import SQUARED
from derivations.checking.notation.syntax import Found, split_name, unread
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.names import is_bold, is_capital, letter, plain
from derivations.checking.terms.trees import (
    ANY_CONSTANT,
    ELLIPSIS,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    added,
    call,
    depth,
    factors_of,
    kinds,
    multiplied,
    names,
    replaced,
    without_constant,
)

_TRANSPOSES = (
    r"\top",
    r"\mathrm{T}",
    r"\mathbf{T}",
    r"\mathrm{t}",
    r"\mathbf{t}",
    r"\boldsymbol{\top}",
)
_DECORATIONS = ("*", "+", "-", r"\prime", r"\circ", r"\dagger", r"\perp", r"\bullet")
_NO_VALUES = frozenset([r"\dots", r"\partial", r"\nabla", r"\top", r"\int", r"\lim", "|"])
_NO_VALUES |= {
    r"\mathrm{d}",
    r"\sum",
    r"\prod",
    r"\bigcup",
    r"\bigcap",
    r"\neg",
    r"\#",
    *syntax.EXTREMA,
}
# Letters that index a sequence or a process wherever something runs over them.
_STEPS = ("m", "n", "s", "t")
# With `^T` this often, it is a transpose even where T is a number too.
_A_HABIT = 3
# A superscript such as `old` or `MAP`. The `ikx` of a phase is no word.
_WORD = re.compile("old|new|[A-Z]{3,}|[b-z][a-z]*[aeiou][a-z]+[b-wz]")
# The two readings of `±`.
SIGNS = ("± is read as its upper sign", "± is read as its lower sign")
_USUAL_VECTORS = ("u", "v", "w", "x")
_ENTRY = re.compile("[ijk],?[ijk]")
_ENCLOSURES = {r"\lfloor": "floor", r"\lceil": "ceiling", r"\langle": "E"}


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
    return (is_law and probability.law(resolver, tree)) or resolver.term(tree)


def _is_spaced_out(run: Node) -> bool:
    return run.kind == "run" and {gap.text for gap in run.children[1::2]} == {r"\,"}


def _is_mixed_number(items: Sequence[Node]) -> bool:
    """`2\\frac{1}{2}`, with nothing else in the product."""
    if len(items) != 2 or items[0].kind != "number" or items[1].text != r"\frac":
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
        self.vocabulary, self._statement = vocabulary, statement
        # The ambiguities to read the less usual way, and all those that were met.
        self.others = others
        self.met: set[str] = set()
        self.bound: list[str] = []
        self.is_in_sum = False
        # How many integrals the present factor stands in.
        self.integrals = 0

    @cached_property
    def context(self) -> binders.Context:
        return binders.context_of(self._statement)

    def count_of(self, node: Node) -> int:
        """How often a piece of syntax stands in the statement."""
        return sum(part == node for tree in self._statement for part in tree.walk())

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
                factors, items = dots.in_product(factors, after), ()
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

    def _is_whole_vector(self, term: Node) -> bool:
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
        if len(items) - len(rest) < end and are_letters != self.prefers("`/` has the other reach"):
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
            return self._named(node, *parts)
        match node.kind:
            case "number":
                return node
            case "sum":
                return self.term(node)
            case "group":
                return self._group(node)
            case "script":
                return self._scripted(node)
            case "factorial":
                kind = "call" if node.text == "!" else "function"
                return node.become(kind, node.text, self.atom(node[0]))
            case "command":
                return self._command(node)
            case "table":
                return self._table(node)
        raise unread(node)

    def _named(self, node: Node, stem: str, lower: Node, upper: Node) -> Node:
        if stem == r"\%":
            return node.become("number", "0.01")
        if stem in _NO_VALUES:
            raise unread(node)
        if upper.text == "'" and self._prime_transposes(stem):
            return node.become("transpose", "", self.name(node, stem, lower, EMPTY))
        if self._counts_copies(stem, upper):
            upper = upper.become("group", "(", upper)
        if label := self._label_in(upper):
            return self.raised(node, self.name(node, stem, lower, label[0]), label[1])
        if self.is_decoration(upper):
            return self.name(node, stem, lower, upper)
        base = self.name(node, stem, lower, EMPTY)
        if spell(upper) == "-1" and _ENTRY.fullmatch(spell(lower)) and is_capital(stem):
            raise LatexError(
                "this may be an entry of an inverse, or the inverse of an entry", node.start
            )
        is_euler = base.kind == "constant" or (base.kind == "symbol" and upper.kind != "number")
        is_raised = upper.text == "t" or not (upper == EMPTY or self._is_transpose(upper))
        if base.text == "e" and is_euler and is_raised:
            return node.become("call", "exp", self.term(upper))
        return self.raised(node, base, upper)

    def _prime_transposes(self, stem: str) -> bool:
        known = self.vocabulary
        is_matrix = known.primed_squares and is_bold(stem) and is_capital(stem)
        return bool(is_matrix) or (known.primes_transpose and stem not in known.indices)

    def _counts_copies(self, stem: str, upper: Node) -> bool:
        """Whether `𝐱^i` or `θ^{t+1}` is written for `𝐱^{(i)}` or `θ^{(t+1)}`."""
        index = upper[0][0] if upper.kind == "sum" and upper[0].text == "+" else upper
        if index.text in self.vocabulary.layers:
            return stem != "e"
        if not (index.kind == "name" and index.text.isalpha() and index.text.islower()):
            return False
        if self._is_transpose(upper, stem):
            return False
        return stem in self.vocabulary.iterated or (is_bold(stem) and not is_capital(stem))

    def _label_in(self, upper: Node) -> tuple[Node, Node] | None:
        """`^{(i)T}`, `^{*2}` and `^{(i)^T}` are a label and then a power."""
        if upper.kind == "script" and upper[1] == EMPTY:
            label, power = upper[0], upper[2]
        elif upper.kind == "run" and len(upper.children) == 2:
            label, power = upper.children
        else:
            return None
        is_power = (
            self._is_transpose(power)
            or power.text == "T"
            or (power.text == "2" and upper.kind == "run")
        )
        is_label = (
            label[0].kind != "sum" or power.text != "2"
            if syntax.is_label(label)
            else self.is_decoration(label)
        )
        return (label, power) if is_power and is_label else None

    def is_decoration(self, upper: Node) -> bool:
        """Whether a superscript is part of a name."""
        if upper.kind == "group" and upper.text == "[":
            return True
        if upper.kind == "group" and upper.text == "(":
            return upper[0].kind in ("name", "number") or not self.prefers("`^{(…)}` is a power")
        if upper.kind == "run":
            return (
                upper[0].text in (r"\setminus", r"\odot")
                or _WORD.fullmatch(spell(upper)) is not None
            )
        is_word = len(plain(upper.text)) > 1 and upper.text.startswith(r"\mathrm")
        marked = upper.text in _DECORATIONS or upper.text.startswith("'") or is_word
        return upper.kind == "words" or (upper.kind == "name" and marked)

    def name(self, node: Node, stem: str, lower: Node, upper: Node) -> Node:
        if lower == EMPTY and upper == EMPTY and (constant := self._constant(stem)):
            return node.become("constant", constant)
        is_size = lower.kind in ("name", "sum", "script") or (
            lower.kind == "run" and len(set(lower.children)) > 1
        )
        is_indexed = stem in self.vocabulary.sequences and lower.text in self.vocabulary.indices
        is_indexed = is_indexed or (stem == "I" and stem in self.vocabulary.totals)
        is_indexed = is_indexed or (
            lower.kind == "run" and lower[-1].text in (*self.bound, "j", "k")
        )
        if plain(stem) == "I" and is_size and upper == EMPTY and not is_indexed:
            return node.become("identity", "", self.term(lower))
        if stem in (r"\mathbf{0}", r"\mathbf{1}", r"\mathbb{1}") or (stem, lower) == (
            r"\mathbf{O}",
            EMPTY,
        ):
            return self._filled(node, plain(stem), lower)
        if stem == r"\delta" and upper == EMPTY and (pair := self._kronecker(lower)):
            return node.become("call", "delta", *pair)
        label, indices = self._indices(stem, lower)
        mark = spell(upper).replace(r"\prime", "'")
        if syntax.is_label(upper) and self._is_counted(upper[0]):
            mark = spell(upper.become("group", upper.text, Node("name", r"\circ")))
            indices = [*indices, self.term(upper[0])]
        text = stem + (f"_{{{label}}}" if label else "")
        text += mark if mark.startswith("'") else f"^{{{mark}}}" if mark else ""
        return node.become("element" if indices else "symbol", text, *indices)

    def _is_counted(self, label: Node) -> bool:
        """Whether the label of `x^{(i)}` or `x^{(t+1)}` is an index."""
        letters = {name.rstrip("'") for name in syntax.letters_of(label)}
        is_known = not letters.isdisjoint(self.vocabulary.indices) or not letters.isdisjoint(
            self.bound
        )
        return is_known and (
            syntax.is_letter(label) or (label.kind == "sum" and label[0].text == "+")
        )

    def _kronecker(self, lower: Node) -> list[Node]:
        parts = [own for own in lower.children if own.kind != "operator"]
        if lower.kind not in ("run", "list") or len(parts) != 2:
            return []
        if self.vocabulary.has_own_delta or self.prefers("δ is not Kronecker's"):
            return []
        return [self.term(part) for part in parts]

    def _constant(self, name: str) -> str | None:
        if name in self.bound or name in self.vocabulary.introduced:
            return None
        if name == "e" and self.vocabulary.has_own_e:
            return "e" if self.prefers("e is Euler's number") else None
        if name == "i":
            return "i" if self.prefers("i is the imaginary unit") else None
        fixed = {CONSTANT: "const", r"\infty": "oo", r"\pi": "pi", r"\mathrm{i}": "i"}
        return "e" if name in ("e", r"\mathrm{e}") else fixed.get(name)

    def _indices(self, stem: str, lower: Node) -> tuple[str, list[Node]]:
        """Split a subscript into a label, which belongs to the name, and indices."""
        known = self.vocabulary
        letters = [own.text for own in lower.walk() if own.kind == "name" and own.text.isalpha()]
        is_bound = any(
            own in self.bound and (own in known.indices or own in _STEPS) for own in letters
        )
        is_bound = is_bound or _ENTRY.fullmatch(spell(lower)) is not None
        if lower == EMPTY or not (is_bound or stem in known.sequences):
            return spell(lower), []
        if lower.kind == "number":
            if (stem, len(lower.text)) in known.arities:
                return "", [lower.become("number", digit) for digit in lower.text]
            if len(lower.text) == 2 and lower.text[0] == "0":
                return r"0\circ", [lower.become("number", lower.text[1])]
            return ("", [lower]) if (stem, 1) in known.arities else (lower.text, [])
        # The w of `φ_{k,w_n}` is a sequence of indices.
        members = {part[0].text for part in lower.walk() if part.kind == "script"} & known.sequences
        is_known = all(
            own in known.indices or own in known.counts or own in members for own in letters
        )
        if not (is_bound or is_known):
            return spell(lower), []
        parts = lower.children if lower.kind in ("run", "list") else (lower,)
        if lower.kind == "list" and any(own.text != "," for own in parts[1::2]):
            return spell(lower), []
        labels, indices = [], []
        for part in (part for part in parts if part.kind != "operator" or part.text == r"\cdot"):
            is_index = part.text.isalpha() or part.kind in ("sum", "script", "run", "group")
            if part.kind == "number" and part.text != "0":
                is_index = (stem, len(parts) if lower.kind == "run" else 2) in known.arities
            labels.append(r"\circ" if is_index else spell(part))
            indices += [self.term(part)] if is_index else []
        return "" if len(indices) == len(labels) else concatenate(*labels), indices

    def _filled(self, node: Node, digit: str, lower: Node) -> Node:
        if digit != "1":
            return node.become("number", "0")
        parts = lower.children if lower.kind in ("run", "list") else (lower,)
        sizes = [self.term(part) for part in parts if part.kind not in ("operator", "empty")]
        if len(sizes) > 2 or (lower.kind == "list" and lower[1].text != ","):
            raise unread(node)
        return node.become("ones", "", *sizes)

    def _is_transpose(self, upper: Node, *letters: str) -> bool:
        """`letters` are those of what is raised."""
        if upper.kind != "name":
            return False
        known = self.vocabulary
        if upper.text == "t":
            if known.has_power_of_t or "t" in self.bound:
                return False
            is_array = any(is_bold(name) or is_capital(name) for name in letters)
            return known.lower_t_squares >= (1 if is_array else _A_HABIT)
        is_number = any("T" in own for own in (known.counts, known.alone, known.named))
        if upper.text == "T" and is_number:
            return (known.has_squared_t or known.raised_to_t >= _A_HABIT) != self.prefers(
                "`^T` is read the other way"
            )
        return upper.text in (*_TRANSPOSES, "T")

    def raised(self, node: Node, base: Node, upper: Node) -> Node:
        if upper == EMPTY:
            return base
        letters = [r"\mathbf{1}"] if base.kind == "ones" else names(base)
        if (upper.text == "T" and any(map(is_bold, letters))) or self._is_transpose(
            upper, *letters
        ):
            return node.become("transpose", "", base)
        if upper.kind == "sum" and len(upper.children) == 1 and self._is_transpose(upper[0][0]):
            inverse = node.become("sum", "", upper[0].become("term", "-", ONE))
            return node.become("power", "", node.become("transpose", "", base), inverse)
        if upper.text == "2" and upper.kind == "number" and self._is_whole_vector(base):
            if (letter(base.text) == r"\sigma") != self.prefers(
                "a vector's square is read the other way"
            ):
                return node.become("function", SQUARED, base)
            return node.become("power", "", base.become("norm", "", base), upper)
        if upper.text == r"\circ" and base.kind == "number":
            return node.become(
                "quotient", "", multiplied([base, Node("constant", "pi")]), Node("number", "180")
            )
        if upper.text == "'" and (
            self.vocabulary.primes_transpose or any(map(self._prime_transposes, letters))
        ):
            return node.become("transpose", "", base)
        if upper.text.startswith("'") and (found := derivatives.primed(base, upper)):
            return node.become(found.kind, found.text, *found.children)
        if upper.kind == "name" and self.is_decoration(upper):
            return node.become("function", rf"(\cdot)^{{{upper.text}}}", base)
        return Node("power", "", (base, self.term(upper)), min(base.start, node.start), node.end)

    def _scripted(self, node: Node) -> Node:
        base, lower, upper = node.children
        if lower == EMPTY:
            return self.raised(node, self.atom(base), upper)
        base = unbraced(base)
        if base.kind == "number" and base.text in ("0", "1"):
            return self.raised(node, self._filled(node, base.text, lower), upper)
        if base.kind == "number" and lower.text == "2" and set(base.text) <= {"0", "1"}:
            return self.raised(node, node.become("number", str(int(base.text[:999], 2))), upper)
        if base.text in ACCENTS and base.kind == "command":
            name = spell(node.become("script", "", base, lower, EMPTY))  # As in `\hat{SE}_0`.
            if set(syntax.letters_of(node)).isdisjoint(self.bound):
                return self.raised(node, node.become("symbol", name), upper)
        if base.kind != "group":
            raise unread(node)
        if base.text == "[" and upper != EMPTY and not self._is_transpose(upper):
            return operators.evaluated(self, self.term(base[0]), node)
        if base.text == r"\langle" and len(syntax.split_at(syntax.parts_of(base[0]), ",")) == 1:
            average = probability.moment(self, "E", syntax.parts_of(base[0]), lower)
            return self.raised(node, average, upper)
        if base.text == r"\langle":
            factors = map(self.term, base[0].children[::2])
            name = rf"\langle\cdot,\cdot\rangle_{{{spell(lower)}}}"
            return self.raised(node, node.become("function", name, *factors), upper)
        if base.text == r"\|":
            return self.raised(
                node, node.become("norm", plain(spell(lower)), self.term(base[0])), upper
            )
        if lower.text == "+":
            return self.raised(node, node.become("call", "max", self.term(base[0]), ZERO), upper)
        if base.text not in "([":
            raise unread(node)
        return self.entry(node, self.term(base[0]))

    def entry(self, script: Node, array: Node) -> Node:
        """The entry that a subscript picks, raised to the superscript."""
        _, lower, upper = script.children
        if syntax.is_comparison(lower):
            return operators.evaluated(self, array, script)
        written = lower.children if lower.kind in ("run", "list") else (lower,)
        places = [self.term(place) for place in written if place.kind != "operator"]
        if lower.kind == "number" and len(lower.text) == 2:
            places = [lower.become("number", digit) for digit in lower.text]
        if len(places) > 2:
            return self.raised(script, script.become("function", r"[\cdot]", array, *places), upper)
        return self.raised(script, script.become("entry", "", array, *places), upper)

    def _group(self, node: Node) -> Node:
        inside = node[0]
        if (
            inside.kind == "list"
            and inside[-2].text != r"\bmod"
            and not syntax.lattice_operator(inside)
        ):
            return self._listed(node)
        if (
            node.text in "(["
            and _is_spaced_out(inside)
            and self.prefers("spaces part the entries of a row")
        ):
            return self._block(node, [inside.children[::2]])
        term = self.term(inside)
        if node.text == "|" and self._may_be_complex(term):
            return node.become("function", r"|\cdot|", term)
        if node.text in ("|", r"\|"):
            return node.become("bars" if node.text == "|" else "norm", "", term)
        if node.text in _ENCLOSURES:
            return node.become("call", _ENCLOSURES[node.text], term)
        return node.become(term.kind, term.text, *term.children)

    def _may_be_complex(self, term: Node) -> bool:
        has_unit = "i" in names(term) and "i" not in self.bound and "i" not in self.context.indices
        return has_unit or not self.vocabulary.complex_names.isdisjoint(names(term))

    def _listed(self, group: Node) -> Node:
        """Brackets around a list: Iverson's, an inner product, an average, or a row."""
        parts = group[0].children
        signs, items = {sign.text for sign in parts[1::2]}, parts[::2]
        if group.text == "[" and syntax.is_comparison(group[0]):
            return group.become("indicator", "", conditions.condition(self, parts))
        if group.text == r"\langle" and signs == {","} and len(items) == 2:
            first, second = map(self.term, items)
            return group.become("product", "", spanning("transpose", "", first), second)
        if group.text not in ("[", "(") or signs != {","}:
            raise LatexError("a set or a list is no quantity that can be checked", group.start)
        return self._block(group, [items])

    def _block(self, node: Node, rows: Sequence[Sequence[Node]]) -> Node:
        cells = [cell for row in rows for cell in row]
        is_line = len(rows) in (1, len(cells))
        if is_line and len(cells) > 2 and cells[-2].text == r"\dots":
            column = dots.whole_span(list(map(self.term, cells[:-2])), self.term(cells[-1]))
            return node.become("span", "" if len(rows) > 1 else "row", *column.children)
        return node.become(
            "block", "", *(spanning("row", "", *map(self.term, row)) for row in rows)
        )

    def _command(self, node: Node) -> Node:
        below = unbraced(node[-1])
        has_dots = below.kind == "run" and any(item.text == r"\dots" for item in below.children)
        if node.text == r"\binom" and (below.kind == "list" or has_dots):
            return dots.multinomial(self, node)
        if node.text == r"\bar" and (mean := samples.mean(self, node)):
            return mean
        parts = [self.term(child) for child in node.children]
        if node.text == r"\sqrt":
            degree = parts[1] if len(parts) > 1 else Node("number", "2")
            return node.become("power", "", parts[0], Node("quotient", "", (ONE, degree)))
        if node.text == r"\binom" and any(is_bold(part.text) for part in parts):
            return dots.column(parts)
        if node.text == r"\frac":
            return node.become("quotient", "", *parts)
        return node.become("call" if node.text == r"\binom" else "function", node.text, *parts)

    def _table(self, node: Node) -> Node:
        if node.text in ("cases", "dcases"):
            return node.become("cases", "", *map(self._case, node.children))
        is_pair = [len(row.children) for row in node.children] == [1, 1]
        if (
            is_pair
            and node[0][0].text in ("n", "N")
            and not self.prefers("`n` over `k` is a vector")
        ):
            return self._command(node.become("command", r"\binom", node[0][0], node[1][0]))
        block = self._block(node, [row.children for row in node.children])
        return call("det", block) if node.text == "vmatrix" else block

    def _case(self, row: Node) -> Node:
        condition = row[-1]
        if len(row.children) == 2 and re.search(
            "otherwise|else|o\\.?w\\.", spell(condition).lower()
        ):
            return row.become("row", "", self.term(row[0]))
        if len(row.children) != 2 or condition.kind != "list":
            raise unread(row, "this case")
        test = conditions.condition(self, condition.children)
        tests = test.children if (test.kind, test.text) == ("logic", "and") else (test,)
        return row.become("row", "", self.term(row[0]), *tests)
