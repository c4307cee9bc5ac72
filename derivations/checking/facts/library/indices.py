"""Indices such as t + 1, and their order."""

from __future__ import annotations

from collections import Counter

from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import added

# An index as a sum: how often it holds each letter, with "" for its number.
Index = Counter[str]


def linear(term: Node) -> Index:
    """Empty if it is no sum of letters and whole numbers."""
    index: Index = Counter({"": 0})
    for part in term.children if term.kind == "sum" else added(("+", term)).children:
        value, sign = part[0], -1 if part.text == "-" else 1
        if value.kind == "symbol":
            index[value.text] += sign
        elif value.kind == "sum" and (inner := linear(value)):
            index.update({key: sign * count for key, count in inner.items()})
        elif value.text.isdecimal():
            index[""] += sign * int(value.text[:9])
        else:
            return Counter()
    return index


def shifted(index: Index, by: int) -> Index:
    return Counter({**index, "": index[""] + by})


def precedes(earlier: Index, later: Index) -> bool:
    """Letters count steps, so n comes before n + m. The start of a chain comes before any t."""
    gap = {key: later[key] - earlier[key] for key in (*earlier, *later, "")}
    steps = [count for key, count in gap.items() if key and count]
    if not steps:
        return gap[""] > 0
    is_start = set(+earlier) <= {""} and earlier[""] <= 1
    return min(steps) > 0 and (gap[""] >= 0 or is_start)
