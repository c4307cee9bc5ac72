"""Densities, the probabilities of events, and moments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from derivations.checking.latex.commands import AND, OR
from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, listed, spanning, spell
from derivations.checking.notation import conditions, dots, events, ranges, scripts, syntax
from derivations.checking.notation.syntax import items_of, run_of, split_at, split_name
from derivations.checking.terms.names import is_capital, letter, plain
from derivations.checking.terms.trees import MINUS_ONE, multiplied, names, symbol

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_BARS = ("|", ";")
_COMPLEMENT = ("c", "C", r"\mathrm{c}", r"\mathrm{C}", r"\complement")
_CONNECTIVES = {r"\cap": AND[0], r"\cup": OR[0]}
_USUAL_EVENTS = frozenset("ABCEF")


def density(
    resolver: Resolver, law: str, parts: Sequence[Node], parameter: Node | None
) -> Node | None:
    """`p(x, Y = 0 | θ)`: each argument names a variable or an event. Else it is no density."""
    first, *others = split_at(parts, _BARS)
    if any(part.text == r"\|" for part in parts[1::2]):
        return None
    of = list(variables(resolver, first))
    if not all(variable.text for variable in of):
        return None
    given = [spanning("variable", r"\circ", parameter)] if parameter else []
    given += (found for piece in others for found in variables(resolver, piece, may_be_any=True))
    test = of[0][0]
    if law == "p" and len(of) == 1 and not given and test.text in events.NAMES:
        return test.become("function", events.NAMES[test.text], *test.children)
    of, given = _apart(of, given)
    return spanning(
        "density", law, spanning("variables", "", *of), spanning("variables", "", *given)
    )


def _apart(of: list[Node], given: list[Node]) -> tuple[list[Node], list[Node]]:
    """An estimate is a value of the variable that it estimates, unless that is there too."""
    taken = {variable.text for variable in (*of, *given)}

    def renamed(variable: Node) -> Node:
        bare = re.sub(r"^\\hat\{(.*?)\}$", r"\1", variable.text)
        is_estimate = variable[0].text == variable.text and bare not in taken
        return variable.become("variable", bare, variable[0]) if is_estimate else variable

    return list(map(renamed, of)), list(map(renamed, given))


def variables(
    resolver: Resolver, parts: Sequence[Node], may_be_any: bool = False
) -> Iterator[Node]:
    """Those of a list. One that names nothing has no text, or with `may_be_any` its spelling."""
    pieces = split_at(_with_connectives(parts), (",", *AND))
    while pieces:
        piece = pieces.pop(0)
        if len(piece) == 1 and (runs := dots.collection(resolver, piece[0])):
            yield from (spanning("variable", f"{run[0].text}_{{:}}", run) for run in runs)
            continue
        count = next((at for at, own in enumerate(pieces[:3]) if own[0].text == r"\dots"), -1)
        if 0 <= count < min(len(pieces) - 1, 2) and (
            run := _span(resolver, [piece, *pieces[: count + 2]])
        ):
            del pieces[: count + 2]
            yield run
            continue
        for variable in _conjuncts(_event(resolver, piece)):
            name = variable.text or (spell(listed(piece)) if may_be_any else "")
            yield variable.become("variable", name, variable[0])


def _with_connectives(parts: Sequence[Node]) -> list[Node]:
    """In `X = 1 ∩ Y = 2` the sign joins two relations, and not 1 and Y."""
    found = list(parts[:2])
    for at in range(2, len(parts)):
        is_between = at + 1 < len(parts) and all(
            parts[beside].text in syntax.COMPARISONS for beside in (at - 1, at + 1)
        )
        items = items_of(parts[at])
        signs = [item.text for item in items if item.text in _CONNECTIVES]
        if is_between and len(signs) == 1:
            first, second = map(run_of, split_at(items, signs))
            found += [first, Node("operator", _CONNECTIVES[signs[0]]), second]
        else:
            found.append(parts[at])
    return found


def _span(resolver: Resolver, pieces: Sequence[Sequence[Node]]) -> Node | None:
    """`x_1, …, x_n`, or `X_1 = x_1, …, X_n = x_n`."""
    values = [resolver.term(piece[-1]) for piece in (*pieces[:-2], pieces[-1])]
    if any(len(piece) > 1 and piece[1].text != "=" for piece in pieces):
        return None
    try:
        run = dots.whole_span(values[:-1], values[-1])
    except LatexError:
        return None
    return spanning("variable", f"{spell(pieces[0][0])},\\dots,{spell(pieces[-1][0])}", run)


def _conjuncts(variable: Node) -> Iterator[Node]:
    value = variable[0]
    if (value.kind, value.text) == ("logic", "and"):
        for part in value.children:
            yield from _conjuncts(part if part.kind == "variable" else _of_condition(part))
    else:
        yield variable


def _event(resolver: Resolver, parts: Sequence[Node]) -> Node:
    """One argument, as a `variable`."""
    if len(pieces := split_at(parts, OR)) > 1:
        return _of_condition(conditions.joined("or", [_event(resolver, own) for own in pieces]))
    if len(parts) == 3 and parts[1].text in ("=", r"\ne"):
        subject = resolver.term(parts[0])
        if subject.kind in ("symbol", "element"):
            # Pr(X = 0) is a value of the same function as p(x).
            name = _name(subject, parts[0])
            found = spanning(
                "variable", name.lower() if len(name) == 1 else name, resolver.term(parts[2])
            )
            return found if parts[1].text == "=" else _negated(found)
    if len(parts) > 1:
        return _of_condition(conditions.condition(resolver, parts))
    return _combination(resolver, parts[0]) or _value(resolver, parts[0])


def _combination(resolver: Resolver, node: Node) -> Node | None:
    """Unions, intersections and complements."""
    items = [item for item in items_of(node) if item.text != r"\,"]
    if any(item.text == r"\dots" for item in items):
        return None
    if any(item.text == r"\emptyset" for item in items):
        raise syntax.unread(node, "the empty event")
    for word, sign in (("or", r"\cup"), ("and", r"\cap")):
        if len(pieces := split_at(items, (sign,))) > 1:
            members = [_event(resolver, [run_of(piece)]) for piece in pieces]
            is_named = all(member.text for member in members)
            return _of_condition(conditions.joined(word, members)) if is_named else None
    if node.kind == "sum" and (found := _sum_of_events(resolver, node.children)):
        return found
    if len(items) > 1 and all(map(_is_usual_event, items)):
        return _of_condition(conditions.joined("and", [_event(resolver, [own]) for own in items]))
    if len(pieces := split_at(items, (r"\setminus",))) == 2 and all(pieces):
        kept, removed = (_event(resolver, [run_of(piece)]) for piece in pieces)
        if kept.text and all(_may_be_event(run_of(piece)) for piece in pieces):
            return _of_condition(conditions.joined("and", [kept, _negated(removed)]))
    if items[0].text in (r"\neg", r"\mathrm{not}") and len(items) > 1:
        return _negated(_event(resolver, [run_of(items[1:])]))
    if node.kind == "script" and node[2].text in _COMPLEMENT and _may_be_event(node[0]):
        base = node[0] if node[1] == EMPTY else node.become("script", "", node[0], node[1], EMPTY)
        return _negated(_event(resolver, [base]))
    if node.kind == "command" and node.text == r"\bar" and node[0].text in _USUAL_EVENTS:
        return _negated(_event(resolver, [node[0]]))
    if node.kind == "group" and node.text in ("(", "[", r"\{", "{"):
        if syntax.is_comparison(node[0]):
            members = list(variables(resolver, node[0].children, may_be_any=True))
            return (
                members[0]
                if len(members) == 1
                else _of_condition(conditions.joined("and", members))
            )
        return _combination(resolver, node[0])
    return None


def _sum_of_events(resolver: Resolver, terms: Sequence[Node]) -> Node | None:
    """`A + B` is a union, and `A − B` a difference."""
    signs = "".join(term.text for term in terms)
    if not all(_is_usual_event(item) for term in terms for item in items_of(term[0])):
        return None
    first, *others = (_event(resolver, term.children) for term in terms)
    if signs == "+-":
        return _of_condition(conditions.joined("and", [first, _negated(others[0])]))
    return _of_condition(conditions.joined("or", [first, *others])) if {*signs} == {"+"} else None


def _is_usual_event(node: Node) -> bool:
    """Such letters side by side, as in `P(A Bᶜ)`, are an intersection."""
    stem, _, upper = split_name(node) or ("", EMPTY, EMPTY)
    return letter(stem) in _USUAL_EVENTS | {"D", "H"} and upper.text in ("", *_COMPLEMENT)


def indicator(resolver: Resolver, head: Node) -> Node | None:
    """`I_A` and `1_{A ∩ B}`, of an event that is only named."""
    lower, upper = syntax.scripts_of(head)
    if lower == EMPTY or head[0].text not in (
        "1",
        "I",
        r"\mathbf{1}",
        r"\mathbb{1}",
        r"\mathbb{I}",
    ):
        return None
    members = [item for item in items_of(lower) if item.kind != "operator"]
    letters = {letter(syntax.use_key(member) or "") for member in members}
    if not (
        all(map(_is_usual_event, members)) and letters <= set("ABEF") - resolver.vocabulary.counts
    ):
        return None
    return scripts.raised(resolver, head, conditions.indicator_of(_event(resolver, [lower])), upper)


def _may_be_event(node: Node) -> bool:
    return node.kind == "group" or node.text.isupper()


def _negated(variable: Node) -> Node:
    if not variable.text:
        raise syntax.unread(variable, "the complement of this")
    return _of_condition(spanning("logic", "not", variable))


def _of_condition(test: Node) -> Node:
    """An event is named after its signs and letters, so that moving a term does not rename it."""
    if test.kind == "logic":
        inner = [own if own.kind == "variable" else _of_condition(own) for own in test.children]
        test = test.become("logic", test.text, *inner)
        name = "{" + " ".join([test.text, *sorted(own.text for own in inner)]) + "}"
    else:
        name = "{" + " ".join([test.text, *sorted(filter(is_capital, names(test)))]) + "}"
    return spanning("variable", name, test)


def _value(resolver: Resolver, node: Node) -> Node:
    value = symbol(node.text) if node.text == r"\dots" else resolver.term(node)
    name = _name(value, node)
    if value.kind == "power" and value[0].kind == "symbol" and value[1] == MINUS_ONE:
        value = value[0]
    return spanning("variable", name, value)


def _name(value: Node, written: Node) -> str:
    """σ² names the same variable as σ, and x + 1 is a value of x."""
    if value.kind == "power" and not names(value[1]):
        value = value[0]
    if value.kind == "sum" and value[0].text == "+" and value[0][0].kind == "symbol":
        is_shifted = len(value.children) == 2 and value[1][0].kind == "number"
        return value[0][0].text if is_shifted and not is_capital(value[0][0].text) else ""
    if value.kind == "constant" and value.text == "pi":
        return r"\pi"
    if value.kind == "element":
        is_plain = all(index.text for index in value.children)
        indices = ",".join(index.text for index in value.children)
        return f"{value.text}_{{{indices}}}" if is_plain else spell(written)
    return value.text if value.kind == "symbol" else ""


def law(resolver: Resolver, tree: Node) -> Node | None:
    """A distribution whose name would otherwise be read as something else."""
    head, *rest = (item for item in items_of(tree) if item.text != r"\,")
    stem, lower, upper = split_name(head) or ("", EMPTY, EMPTY)
    if plain(stem) in ("ln", "log") and rest and plain(rest[0].text) == "N":
        stem, rest = "LogNormal", rest[1:]
    group = syntax.brackets(rest[0]) if len(rest) == 1 else None
    parameters = syntax.parts_of(group[0] if group else lower)
    if (
        (rest and not group)
        or any(sign.text != "," for sign in parameters[1::2])
        or EMPTY in parameters
    ):
        return None
    name = {
        r"\chi2": "ChiSquared",
        r"\Gamma": "Gamma",
        "Beta": "Beta",
        "LogNormal": "LogNormal",
    }.get(plain(stem) + upper.text)
    if name is None or (group and lower != EMPTY):
        return None
    return tree.become("function", rf"\mathrm{{{name}}}", *map(resolver.term, parameters[::2]))


def moment(resolver: Resolver, name: str, parts: Sequence[Node], law: Node) -> Node:
    """`E[f | y]` or `Cov(a, b)`, with the subscript that says what is averaged over."""
    averaged, *conditioned = split_at(parts, ("|",))
    pieces = list(map(listed, split_at(averaged, (",",))))
    is_listed = any(piece.kind == "list" and not syntax.lattice_operator(piece) for piece in pieces)
    if is_listed or len(pieces) != 1 + (name == "Cov"):
        raise syntax.unread(parts[0], f"this argument of `{name}`")
    arguments = list(map(resolver.term, pieces))
    given = [found for piece in conditioned for found in _conditions(resolver, piece)]
    if given:
        arguments.append(spanning("given", "", *given))
    return labelled(resolver, name, arguments, law)


def _conditions(resolver: Resolver, parts: Sequence[Node]) -> Iterator[Node]:
    """What a moment is given. `Y = y` keeps both its letters here, as an event."""
    pieces = split_at(parts, (",", *AND))
    if all(len(piece) == 1 for piece in pieces):
        yield from variables(resolver, parts, may_be_any=True)
        return
    for piece in pieces:
        if len(piece) == 1:
            yield from variables(resolver, piece, may_be_any=True)
        else:
            yield _of_condition(conditions.condition(resolver, piece))


def labelled(resolver: Resolver, name: str, arguments: Sequence[Node], law: Node) -> Node:
    """An expectation that names a density is an integral against it."""
    if law == EMPTY:
        return spanning("call", name, *arguments)
    weight = _weight(resolver, law) if name == "E" and len(arguments) == 1 else None
    if weight is None:
        return spanning("call", name, *arguments, law.become("label", spell(law)))
    body = multiplied([weight, arguments[0]])
    for variable in reversed(weight[0].children):
        body = ranges.total(ranges.AVERAGE, body, variable[0])
    return body


def _weight(resolver: Resolver, law: Node) -> Node | None:
    """The density of `q(z)`, `z ∼ q(z | x)` or `z ∼ q`."""
    parts = syntax.parts_of(law)
    is_drawn = len(parts) == 3 and parts[1].text == r"\sim"
    if len(parts) > 1 and not is_drawn:
        return _written_weight(resolver, parts)
    items = items_of(parts[-1])
    stem = (split_name(items[0]) or [""])[0]
    if plain(stem) not in syntax.LAWS or len(items) + is_drawn < 2:
        return None
    if len(items) == 1:
        inside = parts[0][0] if parts[0].kind == "group" else parts[0]
        items = (items[0], _written_with(resolver, items[0], inside))
    weight = resolver.product(items)
    if weight.kind != "density":
        return None
    values = [variable[0] for variable in weight[0].children]
    is_random = any(letter(value.text).isupper() for value in values) and is_drawn
    are_letters = all(value.kind in ("symbol", "element") for value in values)
    return weight if are_letters and not is_random else None


def _applications(resolver: Resolver) -> Iterator[tuple[Node, Node]]:
    runs = (node for tree in resolver.statement for node in tree.walk() if node.kind == "run")
    return (pair for run in runs for pair in pairwise(run.children) if pair[1].kind == "group")


def _written_with(resolver: Resolver, law: Node, drawn: Node) -> Node:
    """The `(z | x)` after every q(z …) of a statement, or else just `(z)`."""
    found = {
        group
        for head, group in _applications(resolver)
        if head == law and split_at(syntax.parts_of(group[0]), _BARS)[0] == [drawn]
    }
    return found.pop() if len(found) == 1 else drawn.become("group", "(", drawn)


def _written_weight(resolver: Resolver, law: Sequence[Node]) -> Node | None:
    """The `p(z | x; θ)` that stands in a statement whose E has the subscript `Z | x, θ`."""
    wanted = [spell(part).lower() for part in law[::2]]
    for head, group in _applications(resolver):
        parts = syntax.parts_of(group[0])
        is_alike = [spell(part).lower() for part in parts[::2]] == wanted
        if is_alike and head.text in ("p", "P") and parts[1].text == law[1].text == "|":
            if parts[0].kind != "name" or not resolver.prefers("E is a sum against that density"):
                return None
            return resolver.product([head, group])
    return None
