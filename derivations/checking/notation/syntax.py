"""What can be told of a syntax tree by its form alone."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from derivations.checking.latex.commands import ACCENTS
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.terms.names import phrase

BIG_OPERATORS = {r"\sum": "sum", r"\Sigma": "sum", r"\prod": "prod", r"\Pi": "prod"}
EXTREMA = {rf"\mathrm{{{name}}}": name for name in ("min", "max", "argmin", "argmax")}
EXTREMA |= {r"\mathrm{inf}": "min", r"\mathrm{sup}": "max"}
INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
DIFFERENTIALS = ("d", r"\mathrm{d}")
# The letters of densities, each with the name of its law.
LAWS = {"p": "p", "P": "p", "Pr": "p", "Prob": "p", "q": "q", r"\pi": r"\pi"}
ORDERS = ("<", ">", r"\le", r"\ge")
COMPARISONS = ("=", r"\ne", r"\in", r"\notin", *ORDERS)

# A factor, and the items of its run that are left.
Found = tuple[Node, Sequence[Node]]


def unread(node: Node, what: str = "") -> LatexError:
    return LatexError(f"{what or f'`{spell(node)}`'} was not understood", node.start)


def base_of(item: Node) -> str:
    """The name that an item is, or that carries its scripts."""
    base = item[0] if item.kind == "script" else item
    return base.text if base.kind == "name" else ""


def scripts_of(item: Node) -> tuple[Node, Node]:
    return (item[1], item[2]) if item.kind == "script" else (EMPTY, EMPTY)


def items_of(node: Node) -> Sequence[Node]:
    return node.children if node.kind == "run" else (node,)


def run_of(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else spanning("run", "", *items)


def parts_of(node: Node) -> Sequence[Node]:
    """The items of a list, with the operators between them."""
    return node.children if node.kind == "list" else (node,)


def split_at(parts: Sequence[Node], signs: Collection[str]) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for part in parts:
        if part.kind == "operator" and part.text in signs:
            pieces.append([])
        else:
            pieces[-1].append(part)
    return pieces


def past_operators(items: Sequence[Node]) -> Sequence[Node]:
    return items[1:] if items and items[0].kind == "operator" else items


def is_letter(node: Node) -> bool:
    """Whether it is one Latin letter, perhaps with a prime, as an index is."""
    if node.kind == "script":
        return node[1] == EMPTY and node[2].text.startswith("'") and is_letter(node[0])
    return node.kind == "name" and node.text.isalpha()


def letters_of(node: Node) -> list[str]:
    if is_letter(node):
        return [spell(node).replace("^{", "").rstrip("}")]
    return [found for child in node.children for found in letters_of(child)]


def is_comparison(node: Node) -> bool:
    return node.kind == "list" and any(sign.text in COMPARISONS for sign in node.children[1::2])


def lattice_operator(node: Node) -> str | None:
    """Between numbers, `x ∧ y` is their minimum and `x ∨ y` their maximum."""
    signs = {sign.text for sign in node.children[1::2]} if node.kind == "list" else ()
    is_capped = signs == {r"\land"} and base_of(node[0]).isupper()
    return "min" if signs == {r"\wedge"} or is_capped else "max" if signs == {r"\vee"} else None


def is_label(upper: Node) -> bool:
    """Whether a superscript is in brackets, as in `x^{(i)}` and `f^{[m]}`."""
    return upper.kind == "group" and upper.text in "(["


def split_name(node: Node) -> tuple[str, Node, Node] | None:
    """A decorated letter as its stem, subscript and superscript, however it was braced."""
    if node.kind == "name":
        return node.text, EMPTY, EMPTY
    if node.kind == "words":
        return phrase(node.text), EMPTY, EMPTY
    inner = split_name(node[0]) if node.kind in ("group", "command", "script") else None
    if inner is None:
        return None
    stem, lower, upper = inner
    if node.kind == "group":
        return inner if node.text == "{" else None
    if node.kind == "command":
        is_mean = node.text == r"\bar" and upper != EMPTY and not is_label(upper)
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


def use_key(node: Node) -> str | None:
    """A name with its subscript, by which its uses are counted."""
    if node.kind == "name":
        return node.text
    parts = split_name(node)
    return parts and parts[0] + (f"_{{{spell(parts[1])}}}" if parts[1] != EMPTY else "")
