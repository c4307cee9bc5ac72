"""Syntax trees to terms: names, powers, products and applications.

Where notation is ambiguous the resolver asks `prefers`, which records the question, so that the
step can be read again with the other answer.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from derivations.checking.latex.layout import CONSTANT
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, concatenate, spanning, spell, unbraced
from derivations.checking.notation import applications, dots, operators
from derivations.checking.notation.shapes import is_capital
from derivations.checking.notation.vocabulary import Vocabulary, split_name
from derivations.checking.terms.names import is_bold, letter, plain
from derivations.checking.terms.trees import ONE, added, call, multiplied, names

_TRANSPOSES = (r"\top", r"\mathrm{T}", r"\mathbf{T}", r"\mathrm{t}")
_DECORATIONS = ("*", "+", "-", r"\prime", r"\circ", r"\dagger", r"\perp", r"\bullet")
_NO_VALUES = frozenset([r"\dots", r"\partial", r"\nabla", r"\top", r"\int", r"\lim", "|"])
_SET_OPERATORS = (r"\cap", r"\cup", r"\setminus", r"\odot", r"\circ")
# Letters that index a sequence or a process wherever something runs over them.
_STEPS = ("m", "n", "s", "t")
# With `^T` this often, it is a transpose even where T is a number too.
_A_HABIT = 3
_ENTRY = re.compile("[ijk],?[ijk]")
_ENCLOSURES = {r"\lfloor": "floor", r"\lceil": "ceiling", r"\langle": "E"}


def unread(node: Node, what: str = "") -> LatexError:
    return LatexError(f"{what or f'`{spell(node)}`'} was not understood", node.start)


def _is_vector(term: Node) -> bool:
    if term.kind in ("sum", "term"):
        return all(map(_is_vector, term.children))
    return (
        term.kind in ("symbol", "element")
        and is_bold(term.text)
        and letter(term.text).lstrip("\\").islower()
    )


def _is_mixed_number(items: Sequence[Node]) -> bool:
    """`2\\frac{1}{2}`, with nothing else in the product."""
    if len(items) != 2 or items[0].kind != "number" or items[1].text != r"\frac":
        return False
    digits = [own.text for own in (items[0], *items[1].children)]
    return all(own.isdecimal() and len(own) < 4 for own in digits) and int(digits[1]) < int(
        digits[2]
    )


class Resolver:
    def __init__(self, vocabulary: Vocabulary, others: frozenset[str] = frozenset()) -> None:
        self.vocabulary = vocabulary
        # The ambiguities to read the less usual way, and all those that were met.
        self.others = others
        self.met: set[str] = set()
        self.bound: list[str] = []
        self.is_in_sum = False

    def prefers(self, reading: str) -> bool:
        """Whether to take this less usual reading."""
        self.met.add(reading)
        return reading in self.others

    def term(self, node: Node) -> Node:
        if node.kind == "sum":
            return operators.summed(self, node)
        return self.product(node.children if node.kind == "run" else (node,))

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
                last, items = self.factor(operators.past_operators(rest))
                factors[-1] = dots.dotted("prod", factors[-2:], last)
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
        if sign in (r"\cdot", r"\times") and factors and _is_vector(factors[-1]):
            other, rest = self.factor(items)
            if _is_vector(other) and sign == r"\times":
                raise unread(other, "a cross product")
            if _is_vector(other):
                return [*factors[:-1], spanning("transpose", "", factors[-1]), other], rest
        if sign in (r"\,", r"\cdot", r"\times", "*"):
            return factors, items
        kind = "function" if sign in _SET_OPERATORS else "call"
        return [spanning(kind, sign, multiplied(factors), self.product(items))], ()

    def _denominator(self, items: Sequence[Node]) -> tuple[Node, Sequence[Node]]:
        """`K/AL` is K over AL, but `1/2 x` is half of x."""
        below, rest = self.factor(items)
        end = next((at for at, item in enumerate(items) if item.kind == "operator"), len(items))
        are_letters = all(map(split_name, items[:end]))
        if len(items) - len(rest) < end and are_letters != self.prefers("`/` has the other reach"):
            return self.product(items[:end]), items[end:]
        return below, rest

    def factor(self, items: Sequence[Node]) -> tuple[Node, Sequence[Node]]:
        """The first factor of a run, which may take up several items, and the items left."""
        if not items:
            raise LatexError("an operand is missing", 0)
        found = operators.prefixed(self, items) or applications.applied(self, items)
        return found or (self.atom(items[0]), items[1:])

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
        if self.is_decoration(upper):
            return self.name(node, stem, lower, upper)
        base = self.name(node, stem, lower, EMPTY)
        if spell(upper) == "-1" and _ENTRY.fullmatch(spell(lower)) and is_capital(stem):
            raise LatexError(
                "this may be an entry of an inverse, or the inverse of an entry", node.start
            )
        is_euler = base.kind == "constant" or (base.kind == "symbol" and upper.kind != "number")
        if base.text == "e" and is_euler and upper != EMPTY and not self._is_transpose(upper):
            return node.become("call", "exp", self.term(upper))
        return self.raised(node, base, upper)

    def is_decoration(self, upper: Node) -> bool:
        """Whether a superscript is part of a name."""
        if upper.kind == "group" and upper.text == "(":
            return upper[0].kind in ("name", "number") or not self.prefers("`^{(…)}` is a power")
        is_word = len(plain(upper.text)) > 1 and upper.text.startswith(r"\mathrm")
        marked = upper.text in _DECORATIONS or upper.text.startswith("'") or is_word
        return upper.kind == "words" or (upper.kind == "name" and marked)

    def name(self, node: Node, stem: str, lower: Node, upper: Node) -> Node:
        if lower == EMPTY and upper == EMPTY and (constant := self._constant(stem)):
            return node.become("constant", constant)
        is_size = lower.kind in ("name", "sum") or (
            lower.kind == "run" and len(set(lower.children)) > 1
        )
        is_indexed = stem in self.vocabulary.sequences and lower.text in self.vocabulary.indices
        if plain(stem) == "I" and is_size and upper == EMPTY and not is_indexed:
            return node.become("identity", "", self.term(lower))
        if stem in (r"\mathbf{0}", r"\mathbf{1}"):
            return self._filled(node, plain(stem), lower)
        if stem == r"\delta" and upper == EMPTY and (pair := self._kronecker(lower)):
            return node.become("call", "delta", *pair)
        label, indices = self._indices(stem, lower)
        mark = spell(upper).replace(r"\prime", "'")
        if upper.kind == "group" and upper[0].text in self.vocabulary.indices:
            mark, indices = r"(\circ)", [*indices, self.term(upper[0])]
        text = stem + (f"_{{{label}}}" if label else "")
        text += mark if mark.startswith("'") else f"^{{{mark}}}" if mark else ""
        return node.become("element" if indices else "symbol", text, *indices)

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
        if lower == EMPTY or not (is_bound or stem in known.sequences):
            return spell(lower), []
        if lower.kind == "number":
            if (stem, len(lower.text)) in known.arities:
                return "", [lower.become("number", digit) for digit in lower.text]
            return ("", [lower]) if (stem, 1) in known.arities else (lower.text, [])
        if not is_bound and not all(own in known.indices or own in known.counts for own in letters):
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
        if digit == "0":
            return node.become("number", "0")
        parts = lower.children if lower.kind in ("run", "list") else (lower,)
        sizes = [self.term(part) for part in parts if part.kind not in ("operator", "empty")]
        if len(sizes) > 2 or (lower.kind == "list" and lower[1].text != ","):
            raise unread(node)
        return node.become("ones", "", *sizes)

    def _is_transpose(self, upper: Node) -> bool:
        if upper.kind != "name":
            return False
        known = self.vocabulary
        is_number = any("T" in own for own in (known.counts, known.alone, known.named))
        if upper.text == "T" and is_number:
            return (known.raised_to_t >= _A_HABIT) != self.prefers("`^T` is read the other way")
        return upper.text in (*_TRANSPOSES, "T")

    def raised(self, node: Node, base: Node, upper: Node) -> Node:
        if upper == EMPTY:
            return base
        if (upper.text == "T" and any(map(is_bold, names(base)))) or self._is_transpose(upper):
            return node.become("transpose", "", base)
        if upper.kind == "sum" and len(upper.children) == 1 and self._is_transpose(upper[0][0]):
            inverse = node.become("sum", "", upper[0].become("term", "-", ONE))
            return node.become("power", "", node.become("transpose", "", base), inverse)
        if upper.text == r"\circ" and base.kind == "number":
            return node.become(
                "quotient", "", multiplied([base, Node("constant", "pi")]), Node("number", "180")
            )
        if upper.text.startswith("'") and (found := operators.primed(self, base, upper)):
            return node.become(found.kind, found.text, *found.children)
        if upper.kind == "name" and self.is_decoration(upper):
            return node.become("function", rf"(\cdot)^{{{upper.text}}}", base)
        return Node("power", "", (base, self.term(upper)), min(base.start, node.start), node.end)

    def _scripted(self, node: Node) -> Node:
        base, lower, upper = node.children
        if lower == EMPTY:
            return self.raised(node, self.atom(base), upper)
        if base.kind == "number" and base.text in ("0", "1"):
            return self.raised(node, self._filled(node, base.text, lower), upper)
        if base.kind != "group":
            raise unread(node)
        if base.text == "[" and upper != EMPTY and not self._is_transpose(upper):
            return operators.evaluated(self, self.term(base[0]), node)
        if base.text == r"\langle":
            return self.raised(node, applications.averaged(self, base, lower), upper)
        if base.text == r"\|" and plain(lower.text) in ("2", "F"):
            norm = self._group(base)
            return self.raised(node, norm.become("norm", plain(lower.text), *norm.children), upper)
        places = [own for own in lower.children if own.kind != "operator"] or [lower]
        if base.text not in "([" or len(places) > 2:
            raise unread(node)
        entry = node.become("entry", "", self.term(base[0]), *map(self.term, places))
        return self.raised(node, entry, upper)

    def _group(self, node: Node) -> Node:
        inside = node[0]
        if inside.kind == "list":
            return applications.listed(self, node)
        term = self.term(inside)
        if node.text in ("|", r"\|"):
            return node.become("bars" if node.text == "|" else "norm", "", term)
        if node.text in _ENCLOSURES:
            return node.become("call", _ENCLOSURES[node.text], term)
        return node.become(term.kind, term.text, *term.children)

    def _command(self, node: Node) -> Node:
        if node.text == r"\binom" and unbraced(node[1]).kind == "list":
            return dots.multinomial(self, node)
        parts = [self.term(child) for child in node.children]
        if node.text == r"\sqrt":
            degree = parts[1] if len(parts) > 1 else Node("number", "2")
            return node.become("power", "", parts[0], Node("quotient", "", (ONE, degree)))
        if node.text == r"\frac":
            return node.become("quotient", "", *parts)
        return node.become("call" if node.text == r"\binom" else "function", node.text, *parts)

    def _table(self, node: Node) -> Node:
        if node.text in ("cases", "dcases"):
            return node.become("cases", "", *map(self._case, node.children))
        rows = (row.become("row", "", *map(self.term, row.children)) for row in node.children)
        block = node.become("block", "", *rows)
        return call("det", block) if node.text == "vmatrix" else block

    def _case(self, row: Node) -> Node:
        condition = row[-1]
        if len(row.children) == 2 and re.search("otherwise|else", spell(condition)):
            return row.become("row", "", self.term(row[0]))
        if len(row.children) != 2 or condition.kind != "list":
            raise unread(row, "this case")
        parts = list(condition.children)
        if parts[0].kind == "run" and parts[0][0].kind == "words":
            parts[0] = spanning("run", "", *parts[0].children[1:])
        tests = (
            spanning("relation", parts[at].text, self.term(parts[at - 1]), self.term(parts[at + 1]))
            for at in range(1, len(parts), 2)
        )
        return row.become("row", "", self.term(row[0]), *tests)
