"""Notation that documents use without defining it. A definition of their own always wins."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derivations.checking.facts.fact import Fact
from derivations.checking.latex.tree import Node
from derivations.checking.notation import events
from derivations.checking.notation.ranges import AVERAGE
from derivations.checking.notation.vocabulary import Vocabulary
from derivations.checking.terms.trees import ONE, call, multiplied, symbol

_MEAN = re.compile(r"\\bar\{(.*)\}")
_DISTRIBUTION_FUNCTION = re.compile(r"F_\{([A-Z])\}")
_DENSITY = re.compile(r"f_\{([A-Z](?:,?[A-Z])?)\}")


class Conventions:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._found: dict[str, list[Fact]] = {}

    def definitions(self, name: str) -> list[Fact]:
        return [fact for fact in self._facts(name) if fact.is_definition]

    def others(self, name: str) -> list[Fact]:
        return [fact for fact in self._facts(name) if not fact.is_definition]

    def _facts(self, name: str) -> list[Fact]:
        if name not in self._found:
            self._found[name] = [*self._mean(name), *_of_random_variables(name)]
        return self._found[name]

    def _mean(self, name: str) -> Iterator[Fact]:
        known, stem = self._vocabulary, _MEAN.fullmatch(name)
        if not stem or {arity for own, arity in known.arities if own == stem[1]} != {1}:
            return
        spans = [(index, *span) for index, own in known.ranges.items() for span in own]
        if (
            len({span[1:] for span in spans}) == 1
            and spans[0][1] == ONE
            and spans[0][2].kind == "name"
        ):
            index, count = symbol(spans[0][0]), symbol(spans[0][2].text)
            total = Node("ranged", "sum", (Node("element", stem[1], (index,)), index, ONE, count))
            yield Fact(
                symbol(name), Node("quotient", "", (total, count)), None, origin="a bar is a mean"
            )


def _of_random_variables(name: str) -> Iterator[Fact]:
    if found := _DISTRIBUTION_FUNCTION.fullmatch(name):
        value = symbol(found[1].lower())
        event = Node("function", events.AT_MOST, (symbol(found[1]), value))
        origin = f"F is the distribution function of {found[1]}"
        yield Fact(
            Node("function", name, (value,)), event, None, frozenset([value.text]), origin=origin
        )
    elif found := _DENSITY.fullmatch(name):
        letters = found[1].replace(",", "")
        values = tuple(map(symbol, letters.lower()))
        variables = Node(
            "variables", "", tuple(Node("variable", own.text, (own,)) for own in values)
        )
        function, origin = Node("function", name, values), f"f is the density of {found[1]}"
        density = Node("density", "f", (variables, Node("variables")))
        yield Fact(function, density, None, frozenset(letters.lower()), origin=origin)
        if len(values) == 1:
            mean = Node(
                "total", f"{AVERAGE} {values[0].text}", (multiplied([*values, function]), *values)
            )
            yield Fact(call("E", symbol(letters)), mean, None, origin=origin)
