"""The probability of events, in terms of densities.

Complements and unions are worked out, so that only conjunctions remain. Pr(a ≤ b) depends on
a − b alone, so one event of that difference gives all four relations.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy
from sympy import Expr

from derivations.checking.latex.tree import Node
from derivations.checking.terms.names import function_name, is_capital
from derivations.checking.terms.trees import added, names
from derivations.kernel import nodes
from derivations.kernel.claim import LimitExceeded, Unsupported
from derivations.kernel.trees import evaluated

# The probability of one inequality is a function of its two sides.
NAMES = {sign: function_name(r"\mathrm{Pr}", [sign]) for sign in ("<", ">", r"\le", r"\ge")}
RELATIONS = {name: sign for sign, name in NAMES.items()}
AT_MOST = NAMES[r"\le"]
_MAX_CONNECTIVES = 6
_OPPOSITES = {">": r"\le", "<": r"\ge", r"\ne": "="}


def probability(
    law: str, of: Sequence[Node], given: Sequence[Node], lower: Callable[[Node], Expr]
) -> Expr:
    """Of `variable`s, whose values may be conditions."""
    of, given = ([_plain(variable) for variable in part] for part in (of, given))
    parts = (node for event in (*of, *given) for node in event.walk())
    if sum(node.kind == "logic" for node in parts) > _MAX_CONNECTIVES:
        raise LimitExceeded(f"an event with more than {_MAX_CONNECTIVES} connectives")
    fixed = [event for event in given if event.kind != "logic"]
    compound = [event for event in given if event.kind == "logic"]

    def chance(events: Sequence[Node]) -> Expr:
        for at, event in enumerate(events):
            if event.kind != "logic":
                continue
            rest, (first, *others) = [*events[:at], *events[at + 1 :]], event.children
            if event.text == "and":
                return chance([*rest, *event.children])
            if event.text == "not":
                return chance(rest) - chance([*rest, first])
            other = others[0] if len(others) == 1 else event.become("logic", "or", *others)
            return chance([*rest, first]) + chance([*rest, other]) - chance([*rest, first, other])
        return _conjunction(law, [event for event in events if event not in fixed], fixed, lower)

    return chance([*of, *compound]) / chance(compound) if compound else chance(of)


def _plain(event: Node) -> Node:
    """As `logic` over `variable`s, whose only relations are `≤`, `=` and `∈`."""
    test = event[0] if event.kind == "variable" else event
    if test.kind == "logic":
        return test.become("logic", test.text, *map(_plain, test.children))
    if test.kind != "relation":
        return event
    if test.text in _OPPOSITES:
        opposite = test.become("relation", _OPPOSITES[test.text], *test.children)
        return test.become("logic", "not", _plain(opposite))
    if test.text == r"\ge":
        test = test.become("relation", r"\le", test[1], test[0])
    random = sorted(name for name in names(test) if is_capital(name))
    return test.become("variable", "{" + " ".join([test.text, *random]) + "}", test)


def _conjunction(
    law: str, of: Sequence[Node], given: Sequence[Node], lower: Callable[[Node], Expr]
) -> Expr:
    if not of:
        return sympy.S.One
    values: list[dict[str, Expr]] = [{}, {}]
    for event in sorted({*of, *given}, key=repr):
        name, value = event.text, _value(event[0], lower)
        while name in values[0] or name in values[1]:
            if event[0].kind != "relation":
                raise Unsupported("a density that names one variable twice")
            name += "'"
        values[event in given][name] = value
    return nodes.density(law, *values)


def _value(value: Node, lower: Callable[[Node], Expr]) -> Expr:
    if value.kind == "span":
        ends = (lower(end) for end in value.children[2:])
        return sympy.Function(r"\mathrm{list}", real=True)(lower(_total(value)), *ends)
    if value.kind != "relation":
        return lower(value)
    if value.text == r"\in":
        return lower(
            value.become("function", rf"\in {value[1].text}", value[0], *value[1].children)
        )
    # A function of the difference, so that no sum over its letters is taken for a marginal.
    gap = evaluated(lower(added(("+", value[0]), ("-", value[1]))))
    return sympy.Function(r"\mathrm{event}", real=True)(gap)


def _total(span: Node) -> Node:
    """Something that moves with every member of a list."""
    member = span.become("function", r"\mathrm{member}", span[0], span[1])
    return span.become("ranged", "sum", member, *span.children[1:])
