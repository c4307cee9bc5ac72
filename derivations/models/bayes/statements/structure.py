"""The shape of a model: known families, consistent indices, abbreviations, and no cycle."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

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


def organise(lines: Sequence[Line], origin: str) -> tuple[list[Line], dict[str, Line]]:
    """The statements, each after those that it depends on, and the defaults by name."""
    by_name: dict[str, Line] = {}
    for line in lines:
        if (first := by_name.setdefault(line.target.text, line)) is not line:
            line.fail(f"`{line.target.text}` is already on the left at {first.place}")
        if line.value is None:
            _check_family(line)
    _check_indices(lines)
    statements, defaults, abbreviations = [], {}, dict[str, Tree]()
    for line in _in_order(by_name):
        if line.value is None:
            arguments = tuple((n, _inlined(line, t, abbreviations)) for n, t in line.arguments)
            statements.append(replace(line, arguments=arguments))
        elif all(name.text == DIMENSION for name in line.value.names()):
            defaults[line.target.text] = line
        else:
            abbreviations[line.target.text] = _inlined(line, line.value, abbreviations)
    _check_roles(statements, origin)
    used = {name.text for line in lines for name in line.mentions}
    for name, line in by_name.items():
        if name not in used and line.target.kind == "name" and line.value is not None:
            line.fail(f"`{name}` is given a value but never used{_meant(name, used)}")
    return statements, defaults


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


def _check_indices(lines: Sequence[Line]) -> None:
    first = {line.target.text: (line, line.target) for line in lines}
    for line in lines:
        for name in line.mentions:
            other_line, other = first.setdefault(name.text, (line, name))
            if other.kind != name.kind:
                line.fail(
                    f"`{_shown(name)}` is written `{_shown(other)}` at {other_line.place}; "
                    "a name has an index everywhere or nowhere"
                )
            if name.kind == "element" and line.target.kind == "name":
                line.fail(
                    f"`{line.target.text}` has no index, so it cannot depend on `{_shown(name)}`"
                )
            if name.kind == "element" and name.parts != line.target.parts:
                line.fail(f"`{_shown(name)}` and `{_shown(line.target)}` must have the same index")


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
        by_name[cycle[0]].fail(f"the statements form a cycle: `{cycle[0]}` depends on {path}")
    ordered: list[str] = []
    while len(ordered) < len(needs):  # as near to the order of the file as can be
        ready = (n for n in needs if n not in ordered and set(needs[n]) <= set(ordered))
        ordered.append(next(ready))
    return [by_name[name] for name in ordered]


def _inlined(line: Line, tree: Tree, abbreviations: dict[str, Tree]) -> Tree:
    def walk(part: Tree) -> Tree:
        if part.kind in ("name", "element"):
            return abbreviations.get(part.text, part)
        return replace(part, parts=tuple(map(walk, part.parts)))

    result = walk(tree)
    if sum(1 for _ in result.walk()) > MAX_TOKENS:
        line.fail(f"with its abbreviations written out, this has over {MAX_TOKENS} names and signs")
    return result


def _check_roles(statements: Sequence[Line], origin: str) -> None:
    unknowns = [line for line in statements if line.target.kind == "name"]
    if not statements:
        raise InputError(f"{origin}: there is no statement such as `x[n] ~ Poisson(rate=theta)`")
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
            constants = used - {other.target.text for other in statements}
            line.fail(f"`{name}` has a prior but is never used{_meant(name, constants)}")


def _meant(name: str, others: Iterable[str]) -> str:
    printed = latex_name(name, Domain.REAL)
    for other in sorted(others):
        if latex_name(other, Domain.REAL) == printed:
            return f"; `{other}` is another name, so spell both the same way"
    return suggestion(name, sorted(others))


def _shown(name: Tree) -> str:
    return f"{name.text}[{name.parts[0].text}]" if name.parts else name.text
