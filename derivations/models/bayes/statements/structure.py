"""The shape of a model: known families, consistent indices, abbreviations, and no cycle."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from string import ascii_uppercase

from derivations.errors import InputError
from derivations.families import FAMILIES
from derivations.families.advice import for_family
from derivations.families.domains import Domain
from derivations.families.family import suggestion
from derivations.models.bayes.names import latex_name
from derivations.models.bayes.statements.hints import habit
from derivations.models.bayes.statements.syntax import MAX_TOKENS, Line, Tree

MAX_UNKNOWNS = 8
# In a default, this name stands for the length of the model's vectors.
DIMENSION = "dimension"
_DECLARE = "a line that says which names are data, such as `observed x`"


def organise(
    lines: Sequence[Line], origin: str, declaration: Line | None
) -> tuple[list[Line], dict[str, Line]]:
    """The statements, each after those that it depends on, and the defaults by name.

    `declaration` is the line that lists what is observed, if there is one.
    """
    by_name: dict[str, Line] = {}
    for line in lines:
        if (first := by_name.setdefault(line.target.text, line)) is not line:
            line.fail(f"`{line.target.text}` is already on the left at {first.place}")
        if line.value is None:
            _check_family(line)
    _check_indices(lines, is_declared=declaration is not None)
    sizes = {DIMENSION, *(size_names(lines) if declaration else ())}
    statements, defaults, abbreviations = [], {}, dict[str, Line]()
    for line in _in_order(by_name):
        if line.value is None:
            arguments = tuple((n, _inlined(line, t, abbreviations)) for n, t in line.arguments)
            statements.append(replace(line, arguments=arguments))
        elif all(name.text in sizes for name in line.value.names()):
            defaults[line.target.text] = line
        else:
            value = _inlined(line, line.value, abbreviations)
            abbreviations[line.target.text] = replace(line, value=value)
    _check_roles(statements, origin, declaration)
    used = {name.text for line in lines for name in line.mentions}
    for name, line in by_name.items():
        may_be_size = declaration is not None and name in defaults and is_size_name(name)
        if name not in used and line.target.kind == "name" and line.value and not may_be_size:
            line.fail(f"`{name}` is given a value but never used{_meant(name, used)}")
    return statements, defaults


def is_size_name(name: str) -> bool:
    return name == DIMENSION or (len(name) == 1 and name in ascii_uppercase)


def size_names(lines: Iterable[Line]) -> set[str]:
    """The capital of each index letter."""
    return {index.text.upper() for line in lines for index in line.target.parts}


def observed_names(statements: Sequence[Line], declaration: Line | None) -> set[str]:
    """With no `observed` line, whatever has an index."""
    if declaration:
        return set(declaration.listed)
    return {line.target.text for line in statements if line.target.parts}


def _check_family(line: Line) -> None:
    if line.family not in FAMILIES:
        line.fail(f"there is no family `{line.family}`{for_family(line.family)}")
    family = FAMILIES[line.family]
    names = [name for name, _ in line.arguments]
    if "" in names:
        advice = f"write {family.signature}, each as name=value"
        hint = habit(line.source) if any(names) else ""
        line.fail(f"parameters are always named: {advice}{hint}")
    if twice := [name for name in names if names.count(name) > 1]:
        line.fail(f"the parameter `{twice[0]}` is given twice")
    try:
        family.check_names(names)
    except InputError as error:
        line.fail(str(error))


def _check_indices(lines: Sequence[Line], *, is_declared: bool) -> None:
    first = {line.target.text: (line, line.target) for line in lines}
    drawn = {line.target.text for line in lines if line.value is None}
    for line in lines:
        target = line.target
        letters = [index.text for index in target.parts]
        if any(index.parts for index in target.parts) or len(set(letters)) < len(letters):
            line.fail(f"on the left, the indices are different letters, unlike in `{target.shown}`")
        for name in (target, *line.mentions):
            is_plain = len(name.parts) <= 1 and not any(index.parts for index in name.parts)
            if not (is_declared or is_plain):
                line.fail(f"`{name.shown}` needs {_DECLARE}")
        for name in line.mentions:
            other_line, other = first.setdefault(name.text, (line, name))
            if len(other.parts) != len(name.parts):
                rule = "the same number of indices everywhere"
                rule = "an index everywhere or nowhere" if other.kind != name.kind else rule
                line.fail(
                    f"`{name.shown}` is written `{other.shown}` at {other_line.place}; "
                    f"a name has {rule}"
                )
            if all(index.parts or index.text in letters for index in name.parts):
                continue
            if single := next(
                (i.text for i in name.parts if i.text in drawn and not i.parts), None
            ):
                line.fail(
                    f"one category for all the data is out of reach; give `{single}` an index"
                )
            if not letters:
                line.fail(f"`{target.text}` has no index, so it cannot depend on `{name.shown}`")
            advice = (
                f"Pick one by a category or a group, as in `{name.text}[g[{letters[0]}]]`"
                if is_declared
                else f"Several plates need {_DECLARE}"
            )
            line.fail(f"`{name.shown}` and `{target.shown}` must have the same index. {advice}")


def _in_order(by_name: dict[str, Line]) -> list[Line]:
    needs = {
        name: [other.text for other in line.mentions if other.text in by_name]
        for name, line in by_name.items()
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = ", which depends on ".join(f"`{name}`" for name in cycle[1:])
        line = by_name[cycle[0]]
        series = ". A time series, a network or a field is out of reach" * bool(line.target.parts)
        line.fail(f"the statements form a cycle: `{cycle[0]}` depends on {path}{series}")
    ordered: list[str] = []
    while len(ordered) < len(needs):  # as near to the order of the file as can be
        ready = (n for n in needs if n not in ordered and set(needs[n]) <= set(ordered))
        ordered.append(next(ready))
    return [by_name[name] for name in ordered]


def _inlined(line: Line, tree: Tree, abbreviations: dict[str, Line]) -> Tree:
    def walk(part: Tree) -> Tree:
        part = replace(
            part, parts=tuple(map(inside if part.kind == "element" else walk, part.parts))
        )
        short = abbreviations.get(part.text) if part.kind in ("name", "element") else None
        if short is None or short.value is None:
            return part
        return _reindexed(short.value, dict(zip(short.target.parts, part.parts, strict=True)))

    def inside(index: Tree) -> Tree:
        if index.parts and (index := walk(index)).kind != "element":
            line.fail("an index is a letter, a category or a group, and cannot be computed")
        return index

    result = walk(tree)
    if sum(1 for _ in result.walk()) > MAX_TOKENS:
        line.fail(f"with its abbreviations written out, this has over {MAX_TOKENS} names and signs")
    return result


def _reindexed(tree: Tree, indices: dict[Tree, Tree]) -> Tree:
    swaps = indices if tree.kind == "element" else {}
    parts = (swaps.get(part) or _reindexed(part, indices) for part in tree.parts)
    return replace(tree, parts=tuple(parts))


def _check_roles(statements: Sequence[Line], origin: str, declaration: Line | None) -> None:
    if not statements:
        raise InputError(f"{origin}: there is no statement such as `x[n] ~ Poisson(rate=theta)`")
    drawn = [line.target.text for line in statements]
    for name in declaration.listed if declaration else ():
        if declaration and name not in drawn:
            declaration.fail(
                f"`{name}` is not on the left of any `~`{suggestion(name, drawn)} "
                "A known column needs no mention here"
            )
    observed = observed_names(statements, declaration)
    unknowns = [line for line in statements if line.target.text not in observed]
    if len(unknowns) == len(statements):
        last = statements[-1]
        indexed = re.sub("_([a-z])$", r"[\1]", last.target.text)
        example = indexed if "[" in indexed else f"{indexed}[n]"
        last.fail(f"nothing is observed; give the data an index, as in `{example}`")
    if not unknowns:
        statements[0].fail("nothing is unknown; give a parameter a prior, on a line of its own")
    if len(unknowns) > MAX_UNKNOWNS:
        unknowns[MAX_UNKNOWNS].fail(f"a model has at most {MAX_UNKNOWNS} unknowns")
    used = {name.text for line in statements for name in line.mentions}
    for line in unknowns:
        if (name := line.target.text) not in used:
            advice = _meant(name, used - set(drawn))
            advice += " If it is data, add it to the `observed` line" * bool(declaration)
            line.fail(f"`{name}` has a prior but is never used{advice}")


def _meant(name: str, others: Iterable[str]) -> str:
    printed = latex_name(name, Domain.REAL)
    for other in sorted(others):
        if latex_name(other, Domain.REAL) == printed:
            return f"; `{other}` is another name, so spell both the same way"
    return suggestion(name, sorted(others))
