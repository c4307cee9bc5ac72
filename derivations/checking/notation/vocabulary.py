"""How one document uses its letters: which are sequences, indices or functions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from derivations.checking.latex.commands import ACCENTS
from derivations.checking.latex.rows import Formula
from derivations.checking.latex.tree import EMPTY, Node, spell

BIG_OPERATORS = {r"\sum": "sum", r"\Sigma": "sum", r"\prod": "prod", r"\Pi": "prod"}
_PI = Node("name", r"\pi")


def split_name(node: Node) -> tuple[str, Node, Node] | None:
    """A decorated letter as its stem, subscript and superscript, however it was braced."""
    if node.kind == "name":
        return node.text, EMPTY, EMPTY
    inner = split_name(node[0]) if node.kind in ("group", "command", "script") else None
    if inner is None:
        return None
    stem, lower, upper = inner
    if node.kind == "group":
        return inner if node.text == "{" else None
    if node.kind == "command":
        is_mean = node.text == r"\bar" and upper != EMPTY
        return (
            (f"{node.text}{{{stem}}}", lower, upper)
            if node.text in ACCENTS and not is_mean
            else None
        )
    if (lower != EMPTY and node[1] != EMPTY) or (upper != EMPTY and node[2] != EMPTY):
        return None
    return stem, node[1] if lower == EMPTY else lower, node[2] if upper == EMPTY else upper


def brackets(node: Node) -> Node | None:
    """The bracketed group that a factor is, or that it raises to a power."""
    group = node[0] if node.kind == "script" and node[1] == EMPTY else node
    if group.kind == "group" and group.text == "{":
        return brackets(group[0]) if group is node else None
    return group if group.kind == "group" and group.text in ("(", "[", r"\{") else None


def big_operator(node: Node) -> str | None:
    """`\\Sigma` and `\\Pi` are operators only if they have a range."""
    base = node[0] if node.kind == "script" else node
    if base.kind != "name":
        return None
    if base.text in (r"\Sigma", r"\Pi"):
        ranged = node.kind == "script" and node[1].kind == "list" and node[1][1].text != ","
        return BIG_OPERATORS[base.text] if ranged else None
    return BIG_OPERATORS.get(base.text)


@dataclass
class Vocabulary:
    sequences: set[str] = field(default_factory=set)
    # How many indices a sequence was seen with.
    arities: set[tuple[str, int]] = field(default_factory=set)
    indices: set[str] = field(default_factory=lambda: set("ijk"))
    # The ranges that each index is summed over, and the letters that end them.
    ranges: dict[str, dict[tuple[Node, Node], None]] = field(default_factory=dict)
    counts: set[str] = field(default_factory=set)
    # Letters with the subscript t, which are sequences once t is known to be an index.
    in_time: set[str] = field(default_factory=set)
    applied: set[str] = field(default_factory=set)
    defined_functions: set[str] = field(default_factory=set)
    # Letters that stand alone somewhere, and those that the document gives a meaning or domain.
    alone: set[str] = field(default_factory=set)
    introduced: set[str] = field(default_factory=set)
    # Letters that the prose names by themselves.
    named: set[str] = field(default_factory=set)
    differentials: set[str] = field(default_factory=set)
    # Whether δ is a quantity of the document's own, and not Kronecker's.
    has_own_delta: bool = False
    # How often a factor with `^T` has another factor after it.
    raised_to_t: int = 0
    # Whether some integral comes with a `+ C`.
    has_plus_c: bool = False
    # Whether the prose says that logarithms are to base 2, or only speaks of bits.
    is_base_two: bool = False
    may_be_base_two: bool = False

    def learn(self, formula: Formula, is_display: bool) -> None:
        trees = [side.tree for own in formula.statements for side in own.sides if side.tree]
        nodes = [node for tree in trees for node in tree.walk()]
        bound = {name for node in nodes if big_operator(node) for name in self._bound_by(node)}
        if any(node.text == r"\int" for node in nodes):
            self.has_plus_c |= any(own.kind == "sum" and own[-1][0].text == "C" for own in trees)
        has_dots = any(node.text == r"\dots" for node in nodes)
        for statement in formula.statements:
            first = statement.sides[0].tree
            if first and statement.relations:
                self._introduce(first, statement.relations[0].text)
                if has_dots and first.kind == "name" and statement.sides[1].text in ("0", "1"):
                    bound.add(first.text)
        self.indices |= bound
        for node in nodes:
            if node.kind == "script" and node[1] != EMPTY and not big_operator(node):
                self._subscript(node, bound, has_dots)
            self._uses(node)
            self._special_letters(node)
        for statement in formula.statements:
            relations = {token.text for token in statement.relations}
            is_bounded = {"<", r"\le"} & relations and [own.text for own in statement.sides][
                1:
            ] == [r"\pi", "1"]
            if is_bounded:
                self.introduced.add(r"\pi")
        if "t" in self.indices:
            self.sequences |= self.in_time
            self.arities.update((own, 1) for own in self.in_time)
        # In "let $f$ be a function", f is only named.
        is_named = not is_display and not any(own.relations for own in formula.statements)
        keys = (key for tree in trees if (key := use_key(tree)))
        (self.named if is_named else self.alone).update(keys)

    def _special_letters(self, node: Node) -> None:
        """A π that has a density, or is taken from 1, is a probability. δ̂ is no Kronecker's δ."""
        if node.kind == "command" and node.text in ACCENTS and node[0].text == r"\delta":
            self.has_own_delta = True
        elif node.kind == "sum" and _PI.key in node.key and spell(node) == r"+1-\pi":
            self.introduced.add(r"\pi")
        elif node.kind == "run":
            for head, after in pairwise(node.children):
                inside = after[0] if after.kind == "group" and head.text == "p" else EMPTY
                if _PI in (inside, *inside.children) and inside.kind in ("name", "list"):
                    self.introduced.add(r"\pi")

    def _introduce(self, left: Node, relation: str) -> None:
        if left.kind == "name" and relation in ("=", ":=", r"\in", r"\sim", ">"):
            self.introduced.add(left.text)
        is_applied = left.kind == "run" and len(left.children) == 2 and _is_simple_argument(left[1])
        if is_applied and relation in ("=", ":=") and (key := use_key(left[0])):
            self.defined_functions.add(key)

    def _bound_by(self, operator: Node) -> Iterable[str]:
        lower = operator[1] if operator.kind == "script" else EMPTY
        if lower.kind == "list" and lower[1].text == "=" and operator[2] != EMPTY:
            self.ranges.setdefault(lower[0].text, {})[lower[2], operator[2]] = None
            self.counts.update(node.text for node in operator[2].walk() if node.kind == "name")
        if lower == EMPTY:
            yield "i"
        parts = lower.children if lower.kind == "list" else (lower,)
        for part in parts:
            if part.text in ("=", r"\in", r"\ne"):
                return
            if part.kind == "name":
                yield part.text

    def _subscript(self, node: Node, bound: set[str], has_dots: bool) -> None:
        parts = split_name(node)
        letters = [own.text for own in node[1].walk() if own.kind == "name" and own.text.isalpha()]
        if parts and node[1].text == "t":
            self.in_time.add(parts[0])
        if parts and not bound.isdisjoint(letters):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], len(letters) if node[1].kind != "sum" else 1))
        elif parts and _is_shifted(node[1]):
            self.sequences.add(parts[0])
            self.arities.add((parts[0], 1))
            self.indices.add(letters[0])
        elif parts and has_dots and len(letters) == 1 and node[1].kind == "name":
            self.sequences.add(parts[0])
            self.arities.add((parts[0], 1))
            self.counts.add(letters[0])

    def _uses(self, node: Node) -> None:
        if node.kind == "command" and node.text in ACCENTS:
            return
        children = node.children[:1] if node.kind == "script" else node.children
        if node.kind == "script":
            children = tuple(child for child in node.children[2:] if child.text != "T")
        for child, after in zip(children, (*children[1:], EMPTY), strict=False):
            key = use_key(child)
            if (
                node.kind == "run"
                and after != EMPTY
                and child.kind == "script"
                and not big_operator(child)
            ):
                self.raised_to_t += child[2].text == "T" and child[0].text != r"\int"
            if node.kind == "run" and key in ("d", r"\mathrm{d}") and use_key(after):
                self.differentials.add(spell(after))
            if key and node.kind == "run" and brackets(after):
                if _is_simple_argument(after):
                    self.applied.add(key)
            elif key:
                self.alone.add(key)


def _is_shifted(lower: Node) -> bool:
    """Whether a subscript is like the `t - 1` of a sequence in time."""
    if lower.kind != "sum" or len(lower.children) != 2:
        return False
    return lower[0][0].text in ("t", "k", "i", "j") and lower[1][0].kind == "number"


def use_key(node: Node) -> str | None:
    """A name with its subscript, by which its uses are counted."""
    parts = split_name(node)
    return parts and parts[0] + (f"_{{{spell(parts[1])}}}" if parts[1] != EMPTY else "")


def _is_simple_argument(node: Node) -> bool:
    """Nobody brackets a lone letter or a list to multiply by it."""
    group = brackets(node)
    return bool(group and (group[0].kind in ("list", "number") or split_name(group[0])))
