"""Operators that bind a variable: sums, products, integrals, limits and derivatives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.notation import ranges
from derivations.checking.notation.dots import dotted
from derivations.checking.notation.vocabulary import big_operator, brackets, split_name
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    added,
    factors_of,
    kinds,
    letters_in,
    multiplied,
    names,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

Found = tuple[Node, Sequence[Node]]

_INTEGRALS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")
_MAX_ORDER = 8
_OF_PRIORS = ("density", "function")


def _base(item: Node) -> str:
    base = item[0] if item.kind == "script" else item
    return base.text if base.kind == "name" else ""


def _scripts(item: Node) -> tuple[Node, Node]:
    return (item[1], item[2]) if item.kind == "script" else (EMPTY, EMPTY)


def _items(node: Node) -> Sequence[Node]:
    return node.children if node.kind == "run" else (node,)


def past_operators(items: Sequence[Node]) -> Sequence[Node]:
    return items[1:] if items and items[0].kind == "operator" else items


@contextmanager
def _binding(resolver: Resolver, variable: Node) -> Iterator[None]:
    resolver.bound.append(variable.text)
    try:
        yield
    finally:
        resolver.bound.pop()


def _variable(resolver: Resolver, node: Node) -> Node:
    with _binding(resolver, node):
        term = resolver.term(node)
    if term.kind != "symbol":
        raise LatexError(f"`{spell(node)}` was not understood as a variable", node.start)
    return term


def prefixed(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    head, rest = items[0], items[1:]
    if operator := big_operator(head):
        found = _big(resolver, operator, head, past_operators(rest))
    elif _base(head) in _INTEGRALS:
        found = _integral(resolver, head, rest)
    elif _base(head) == r"\lim":
        found = _limit(resolver, head, past_operators(rest)), ()
    elif _base(head) in (r"\nabla", r"\partial") and _scripts(head)[0] != EMPTY:
        if head[2] != EMPTY:
            raise LatexError("a power of this operator was not understood", head.start)
        found = _differentiated(resolver, [resolver.term(head[1])], rest)
    elif _base(head) == r"\nabla" and head.kind == "name" and rest:
        body, rest = resolver.factor(rest)
        if body.kind != "function" or len(body.children) != 1 or body[0].kind != "symbol":
            raise LatexError("it is not clear which variable `\\nabla` is taken in", head.start)
        found = _nested(body, [body[0]]), rest
    elif head.text == r"\frac" and (derivative := _derivative(resolver, head, rest)):
        found = derivative
    else:
        return None
    term, rest = found
    return Node(term.kind, term.text, term.children, head.start, max(term.end, head.end)), rest


def summed(resolver: Resolver, node: Node) -> Node:
    terms: list[Node] = []
    pending = _with_whole_integrals(list(node.children))
    while pending:
        term = pending.pop(0)
        if term.text not in "+-":
            raise LatexError(f"`{term.text}` stands for two values", term.start)
        if term[0].text != r"\dots":
            resolver.is_in_sum = len(node.children) > 1
            terms.append(term.become("term", term.text, resolver.term(term[0])))
        elif terms and pending and terms[-1].text == term.text == pending[0].text:
            known = [own[0] for own in terms[-2:] if own.text == term.text]
            whole = dotted("sum", known, resolver.term(pending.pop(0)[0]))
            terms[-1] = spanning("term", term.text, whole)
        else:
            raise LatexError("the dots were not understood", term.start)
    if len(terms) == 1 and terms[0].text == "+":
        return terms[0][0]
    return node.become("sum", "", *terms)


def _is_differential(items: Sequence[Node], at: int) -> bool:
    if items[at].kind != "name" or items[at].text not in _DIFFERENTIALS[:2] or at + 1 == len(items):
        return False
    return bool(split_name(items[at + 1]) or (items[at].text != "d" and brackets(items[at + 1])))


def _open_integrals(items: Sequence[Node]) -> int:
    signs = sum(_INTEGRALS.get(_base(item), 0) for item in items)
    return signs - sum(_is_differential(items, at) for at in range(len(items)))


def _with_whole_integrals(terms: list[Node]) -> list[Node]:
    """`∫ a + b dx` is one term."""
    for first, term in enumerate(terms):
        items = _items(term[0])
        if _open_integrals(items) <= 0:
            continue
        for last in range(first + 1, len(terms)):
            closing = _items(terms[last][0])
            if _open_integrals(closing) < 0:
                start = 1 + max(at for at, item in enumerate(items) if _base(item) in _INTEGRALS)
                end = min(at for at in range(len(closing)) if _is_differential(closing, at))
                inner = [
                    spanning("term", "+", spanning("run", "", *items[start:])),
                    *terms[first + 1 : last],
                    spanning("term", terms[last].text, spanning("run", "", *closing[:end])),
                ]
                signed = inner[1:] if start == len(items) else inner
                run = spanning(
                    "run", "", *items[:start], spanning("sum", "", *signed), *closing[end:]
                )
                merged = Node("term", term.text, (run,), term.start, run.end)
                return [*terms[:first], merged, *_with_whole_integrals(terms[last + 1 :])]
    return terms


def _big(resolver: Resolver, operator: str, head: Node, items: Sequence[Node]) -> Found:
    lower, upper = _scripts(head)
    if lower == EMPTY and items:
        lower = _only_index(resolver, items)
    parts = lower.children if lower.kind == "list" else (lower,)
    relation = next((at for at, own in enumerate(parts) if at % 2 and own.text != ","), len(parts))
    if lower == EMPTY or not items:
        raise LatexError(f"a {operator} with no index or no body was not understood", head.start)
    variables = [_variable(resolver, _index_of(part)) for part in parts[:relation:2]]
    end = len(items)
    for at, item in enumerate(items):
        again = big_operator(item) and (_scripts(item)[0].children or [EMPTY])[0] == parts[0]
        if at and (again or (big_operator(item) and items[at - 1].text == "/")):
            end = at - (items[at - 1].kind == "operator")
            break
    resolver.bound += [variable.text for variable in variables]
    body = resolver.product(items[:end])
    del resolver.bound[-len(variables) :]
    is_set_off = any(own.kind == "operator" for own in items[:end]) or bool(brackets(items[0]))
    body, outside = (
        _reach(resolver, body, variables[0], is_set_off) if operator == "prod" else (body, ())
    )
    for variable in reversed(variables):
        body = ranges.over(resolver, operator, body, variable, parts[relation:], upper)
    return multiplied([body, *outside]), items[end:]


def _only_index(resolver: Resolver, items: Sequence[Node]) -> Node:
    """What a bare `\\sum` runs over: the one index in its body."""
    subscripts = (node[1] for item in items for node in item.walk() if node.kind == "script")
    found = {
        own
        for lower in subscripts
        for own in lower.walk()
        if own.text in resolver.vocabulary.indices
    }
    return found.pop() if len(found) == 1 else EMPTY


def _index_of(member: Node) -> Node:
    """A sum over the `m_i` of a set runs over their index."""
    is_member = member.kind == "script" and member[1].text in ("i", "j", "k") and member[2] == EMPTY
    return member[1] if is_member else member


def _reach(
    resolver: Resolver, body: Node, index: Node, is_set_off: bool
) -> tuple[Node, Sequence[Node]]:
    """What a product covers: up to the last factor that holds its index. Then the other factors."""
    factors = factors_of(body)
    holding = [at for at, factor in enumerate(factors, 1) if index.text in names(factor)]
    end = max(holding, default=1)
    inside, after = multiplied(factors[:end]), multiplied(factors[end:])
    is_more_of_the_same = names(after) <= names(inside) and kinds(after).isdisjoint(_OF_PRIORS)
    if holding and is_more_of_the_same and not is_set_off:
        return body, ()
    if (end < len(factors) and holding and resolver.prefers("∏ covers the whole product")) or (
        end < len(factors) and not holding and not resolver.prefers("∏ covers one factor only")
    ):
        end = len(factors)
    return multiplied(factors[:end]), factors[end:]


def _holds(items: Sequence[Node], variable: Node) -> bool:
    return any(variable in item.walk() for item in items)


def _with_differential_last(items: Sequence[Node]) -> Sequence[Node]:
    """`\\frac{x \\, dx}{a}` as `\\frac{x}{a} dx`."""
    for at, item in enumerate(items):
        if _is_differential(items, at):
            break
        above = (
            [own for own in _items(item[0]) if own.kind != "operator"]
            if item.text == r"\frac"
            else []
        )
        is_derivative = item.text == r"\frac" and _base(_items(item[1])[0]) in _DIFFERENTIALS
        if len(above) > 1 and _is_differential(above, len(above) - 2) and not is_derivative:
            top = spanning("run", "", *above[:-2]) if above[:-2] else ONE
            return [
                *items[:at],
                item.become("command", item.text, top, item[1]),
                *above[-2:],
                *items[at + 1 :],
            ]
    return items


def _integral(resolver: Resolver, head: Node, items: Sequence[Node]) -> Found:
    if (count := _INTEGRALS[_base(head)]) > 1:
        items = [*[head.become("name", r"\int")] * (count - 1), *items]
    depth, lower, upper = 1, *_scripts(head if count == 1 else EMPTY)
    items = _with_differential_last(items)
    for at in range(len(items)):
        depth += _INTEGRALS.get(_base(items[at]), 0) - _is_differential(items, at)
        if depth == 0:
            break
    else:
        raise LatexError("an integral with no differential was not understood", head.start)
    inside, rest = items[:at], items[at + 2 :]
    if (
        all(item.kind == "operator" for item in inside)
        and rest
        and (lower == EMPTY or _holds(rest, items[at + 1]))
    ):
        inside, rest = rest, ()
    if brackets(items[at + 1]):
        measure = resolver.term(items[at + 1])
        variable = _running_variable(resolver, measure, items[at + 1])
        weight = [spanning("derivative", "", measure, variable)]
    else:
        variable, weight = _variable(resolver, items[at + 1]), []
    with _binding(resolver, variable):
        body = multiplied([resolver.product(inside), *weight])
    if lower.text == r"\mathbb{R}":
        return spanning("ranged", "int", body, variable, added(("-", INFINITY)), INFINITY), rest
    if upper == EMPTY:
        return ranges.total("int", body, variable, lower), rest
    ends = (resolver.term(end[-1] if end.kind == "list" else end) for end in (lower, upper))
    return spanning("ranged", "int", body, variable, *ends), rest


def _running_variable(resolver: Resolver, body: Node, place: Node) -> Node:
    """The variable of `[F]_a^b` or `d(g)`: the one that the document integrates over."""
    found = sorted(names(body) & resolver.vocabulary.differentials)
    found = found or sorted(names(body) & set("xtzuy"))
    if not found:
        raise LatexError("it is not clear which variable runs here", place.start)
    other = len(found) > 1 and resolver.prefers(f"the variable is {found[-1]}")
    return symbol(found[-1] if other else found[0])


def evaluated(resolver: Resolver, body: Node, script: Node) -> Node:
    """`[F]_a^b`, `F|_a^b` and `F|_{x=a}`."""
    named = [end[0] for end in script.children[1:] if end.kind == "list" and end[1].text == "="]
    values = [end[-1] if end.kind == "list" else end for end in script.children[1:] if end != EMPTY]
    ends = [resolver.term(value) for value in values]
    if named:
        variable = _variable(resolver, named[0])
    else:
        moving = [symbol(name) for name in names(body).difference(*map(names, ends))]
        variable = _running_variable(resolver, multiplied(moving) if moving else body, script)
    at = [
        spanning("limit" if INFINITY in end.walk() else "at", "", body, variable, end)
        for end in ends
    ]
    return added(("+", at[1]), ("-", at[0])) if len(at) == 2 else at[0]


def _limit(resolver: Resolver, head: Node, items: Sequence[Node]) -> Node:
    lower = _scripts(head)[0]
    if lower.kind != "list" or len(lower.children) != 3 or lower[1].text != r"\to" or not items:
        raise LatexError("this limit was not understood", head.start)
    variable, point, side = _variable(resolver, lower[0]), lower[2], ""
    if point.kind == "script" and point[2].text in ("+", "-"):
        point, side = point[0], point[2].text
    with _binding(resolver, variable):
        body = resolver.product(items)
    return spanning("limit", side, body, variable, resolver.term(point))


def _derivative(resolver: Resolver, fraction: Node, rest: Sequence[Node]) -> Found | None:
    above, below = (
        [own for own in _items(part) if own.text != r"\,"] for part in fraction.children
    )
    sign = _base(above[0])
    if sign not in _DIFFERENTIALS or _base(below[0]) != sign or len(below) % 2:
        return None
    if any(_base(item) != sign for item in below[::2]) or above[1:2] == [
        Node("operator", r"\cdot")
    ]:
        return None
    is_letter = sign == "d" and "d" in resolver.vocabulary.introduced
    if is_letter and not resolver.prefers("d is a differential"):
        return None
    variables = [resolver.term(item) for item in below[1::2]]
    order = _scripts(above[0])[1].text or "1"
    if len(variables) == 1 and order != "1":
        if variables[0].kind != "power" or not order.isdecimal() or int(order[:3]) > _MAX_ORDER:
            raise LatexError("the order of this derivative was not understood", fraction.start)
        variables = [variables[0][0]] * int(order)
    if len(above) == 1:
        return _differentiated(resolver, variables, rest)
    body = resolver.product(above[1:])
    if body.kind == "function" and variables[0].text not in names(body):
        # In df(x̂)/dx the derivative is taken first, and x̂ put in afterwards.
        return spanning(
            "function", rf"\partial_{{{len(variables)}}}{body.text}", *body.children, *variables
        ), rest
    return _nested(body, variables), rest


def _differentiated(resolver: Resolver, variables: list[Node], items: Sequence[Node]) -> Found:
    """A derivative covers the product after it, unless that looks like a product rule's term."""
    items, is_in_sum = past_operators(items), resolver.is_in_sum
    body, rest = resolver.factor(items)
    is_closed = brackets(items[0]) is not None and items[0].kind == "group"
    may_stop = (
        (is_closed or body.kind == "function")
        and bool(rest)
        and (is_in_sum or rest[0].kind == "operator")
    )
    stops = may_stop and is_closed != resolver.prefers("the derivative has the other reach")
    if rest and not stops:
        body, rest = resolver.product(items), ()
    return _nested(body, variables), rest


def primed(resolver: Resolver, body: Node, primes: Node) -> Node | None:
    """`(…)'` is a derivative if it holds x or t, and no capital that could be a matrix."""
    found = sorted(letters_in(body) & {"x", "t"})
    if len(found) == 1 and not any(letter(name).isupper() for name in letters_in(body)):
        return _nested(body, [symbol(found[0])] * len(primes.text[:_MAX_ORDER]))
    return None


def _nested(body: Node, variables: list[Node]) -> Node:
    for variable in variables:
        body = spanning("derivative", "", body, variable)
    return body
