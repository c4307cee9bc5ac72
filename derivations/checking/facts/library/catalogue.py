"""The standard results, read from their LaTeX when they are first needed."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from derivations.checking.latex.macros import Macros
from derivations.checking.latex.rows import read_formula
from derivations.checking.latex.tree import Node
from derivations.checking.notation.resolver import Resolver
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import substituted


@cache
def sides_of(latex: str) -> tuple[Node, ...]:
    """The terms of one of the library's own formulas."""
    formula, vocabulary = read_formula(latex, Macros()), Vocabulary()
    vocabulary.learn(formula, True)
    (statement,) = formula.statements
    return tuple(Resolver(vocabulary).term(side.tree) for side in statement.sides if side.tree)


def instance(latex: str, values: Mapping[str, Node]) -> Node:
    """The last side of a formula, with its letters replaced."""
    return substituted(sides_of(latex)[-1], values)


@dataclass(frozen=True)
class Definition:
    name: str
    formula: str
    also: list[str] = field(default_factory=list)
    cue: str = ""
    must_be_named: bool = False


@dataclass(frozen=True)
class Form:
    """One way to parametrise a family: the usual parameters, in terms of those that are written."""

    cue: str
    letters: list[str]
    parameters: list[str]
    # Whether the letters only cast doubt on the usual form.
    is_doubtful: bool = False


@dataclass(frozen=True, eq=False)
class FamilyResults:
    name: str
    law: str
    moments: list[str]
    support: list[str] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    is_discrete: bool = False
    # Whether words such as "with mean μ" give a parameter.
    is_named_by_mean: bool = False
    density: str = ""
    generating: str = ""
    below: str = ""
    entropy: str = ""
    divergence: str = ""
    of_vectors: dict[str, str] = field(default_factory=dict)
    cue: str = ""
    forms: tuple[Form, ...] = ()

    @property
    def letters(self) -> list[str]:
        return [parameter.text for parameter in sides_of(self.law)[0].children]

    @property
    def spelling(self) -> str:
        return self.law.partition("(")[0]


@cache
def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))


@cache
def definitions() -> tuple[Definition, ...]:
    return tuple(Definition(**entry) for entry in _data("definitions.toml")["definition"])


@cache
def integrands() -> dict[str, Definition]:
    entries = _data("definitions.toml")["integrand"]
    return {key: Definition(**entry) for key, entry in entries.items()}


@cache
def families() -> tuple[FamilyResults, ...]:
    return tuple(
        FamilyResults(**entry | {"forms": tuple(Form(**form) for form in entry.get("forms", ()))})
        for entry in _data("families.toml")["family"]
    )
