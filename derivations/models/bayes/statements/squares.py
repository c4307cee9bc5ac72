"""Variances named as squares: `sigma^2 ~ InverseGamma(...)`, and `sigma2`, which prints as σ²."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from derivations.models.bayes.statements.syntax import Line, Tree

# With a 2 after them, these letters are a variance far more often than the second of a series.
_SPREADS = ("sigma", "σ", "tau", "τ", "s")
_NAMES = ("name", "element")
_TWO = Tree("number", "2")


def squares_named(lines: Sequence[Line]) -> tuple[list[Line], dict[str, str]]:
    """The lines with a name for each square on a left side, and the root of each such name."""
    used = _names(lines)
    named = {}
    for line in lines:
        if line.target.kind == "^":
            root = line.target.parts[0].text
            named[root] = f"{root}_2" if root[-1].isdigit() else f"{root}2"
            if named[root] in used:
                line.fail(f"`{root}^2` goes by the name `{named[root]}`, which is taken")
    for line in lines:
        if line.target.text in named:
            line.fail(f"`{line.target.text}` and its square cannot both be on the left")

    def walk(tree: Tree) -> Tree:
        if tree.kind in _NAMES and tree.text in named:
            return Tree("call", "sqrt", (replace(tree, text=named[tree.text]),))
        if tree.kind == "^" and tree.parts[0].kind in _NAMES and tree.parts[1] == _TWO:
            root = tree.parts[0]
            return replace(root, text=named[root.text]) if root.text in named else tree
        return tree if tree.kind == "element" else replace(tree, parts=tuple(map(walk, tree.parts)))

    rewritten = [
        replace(
            line,
            target=walk(line.target),
            arguments=tuple((name, walk(tree)) for name, tree in line.arguments),
            value=line.value and walk(line.value),
        )
        for line in lines
    ]
    return rewritten, _customary(used) | {name: root for root, name in named.items()}


def _customary(names: Collection[str]) -> dict[str, str]:
    return {
        f"{root}2": root
        for root in _SPREADS
        if not any(root + ending in names for ending in ("", "1", "_1", "3"))
    }


def _names(lines: Sequence[Line]) -> set[str]:
    return {name.text for line in lines for name in (*line.target.names(), *line.mentions)}
