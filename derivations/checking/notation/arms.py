"""Letters at which 0 and 1 name the two arms of a trial, and are no powers or factors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from derivations.checking.latex.tree import Node
from derivations.checking.notation.syntax import split_name
from derivations.checking.terms.names import is_capital


def stems_in(side: Node) -> Iterator[str]:
    yield from _raised(side)
    for total in (node for node in side.walk() if node.kind == "sum"):
        for treated, control in pairwise(total.children):
            stem = _taken_at(treated[0], "1")
            if stem and control.text == "-" and stem == _taken_at(control[0], "0"):
                yield stem


def stem_named(mention: Node) -> Iterator[str]:
    """A θ⁰ that the prose names is a start or a true value, and not the number 1."""
    name = split_name(mention)
    if name and name[2].text == "0" and name[0] != "e":
        yield name[0]


def _taken_at(term: Node, arm: str) -> str | None:
    """The y of `yᵢ(1)`."""
    if term.kind != "run" or len(term.children) != 2 or term[1].text != "(":
        return None
    name = split_name(term[0])
    return name[0] if name and term[1][0].text == arm and name[0].isalpha() else None


def _raised(side: Node) -> Iterator[str]:
    """Nobody writes the powers 0 and 1 of a letter, but in a pattern with other powers."""
    raised = [node for node in side.walk() if node.kind == "script" and node[2].kind == "number"]
    if not any(node[2].text == "0" for node in raised):
        return
    uppers: dict[str, set[str]] = {}
    for node in raised:
        uppers.setdefault((split_name(node) or [""])[0], set()).add(node[2].text)
    if "0" in uppers.get("", ()) or any(node.text == r"\dots" for node in side.walk()):
        return
    taken_off = (node[0] for node in side.walk() if (node.kind, node.text) == ("term", "-"))
    baselines = {name[0] for name in map(split_name, taken_off) if name and name[2].text == "0"}
    for stem, found in uppers.items():
        if found == {"0", "1"} and stem != "e" and (is_capital(stem) or stem in baselines):
            yield stem
