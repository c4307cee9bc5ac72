"""Derivatives: fractions of differentials, `∇`, `∂ₓ` and primes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning
from derivations.checking.notation import binders, syntax
from derivations.checking.notation.syntax import (
    Found,
    base_of,
    brackets,
    items_of,
    past_operators,
    run_of,
    scripts_of,
    unread,
)
from derivations.checking.terms.names import is_bold, is_capital, letter, signature
from derivations.checking.terms.trees import (
    NAMED,
    NAMES_OF_VALUES,
    added,
    factors_of,
    kinds,
    letters_in,
    multiplied,
    names,
    replaced,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_SIGNS = (*syntax.DIFFERENTIALS, r"\partial")
_MAX_ORDER = 8
# A letter with an accent or a label, such as θ̂, θ₀ or θ*.
_MARKED = re.compile(r"(?:\\(?:hat|tilde|bar)\{([^_^]*)\}|([^_^]*))(?:[_^]\{.*\})?")
# Stands for the argument of a function while that is differentiated.
_SLOT = symbol(r"\xi'")


def derivative(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    head, rest = items[0], items[1:]
    lower, upper = scripts_of(head)
    if base_of(head) in (r"\nabla", r"\partial") and lower != EMPTY:
        if upper != EMPTY and upper.text != "2":
            raise unread(head, "a power of this operator")
        variables = [resolver.term(lower)] * (1 if upper == EMPTY else 2)
        return _differentiated(resolver, variables, rest)
    if base_of(head) == r"\nabla" and rest:
        return _gradient(resolver, head, past_operators(rest))
    if base_of(head) in _SIGNS and (slashed := _as_fraction(items)):
        return _fraction(resolver, *slashed)
    return _fraction(resolver, head, rest) if head.text == r"\frac" else None


def reach(
    resolver: Resolver, items: Sequence[Node], later: Sequence[Node]
) -> tuple[int, int] | None:
    """`d/dx a + b` may cover b too. Where its body starts, and how many more terms it takes."""
    letters = _variables_of_operator(items[0])
    body = items[1:]
    if not letters or any(_is_differentiation(own) for term in later for own in term.walk()):
        return None
    if not body:
        return 1, len(later)
    is_closed = len(body) == 1 and body[0].kind == "group"
    is_moving = any(not letters.isdisjoint(binders.free_letters(term)) for term in later)
    if is_moving and not is_closed and resolver.prefers("the derivative covers all the terms"):
        return 1, len(later)
    return None


def _variables_of_operator(item: Node) -> frozenset[str]:
    """Those of a `d/dx` or `∇ₓ` that stands before its body."""
    if base_of(item) in (r"\nabla", r"\partial"):
        return binders.free_letters(scripts_of(item)[0])
    is_bare = _is_differentiation(item) and len(items_of(item[0])) == 1
    return binders.free_letters(item[1]).difference(_SIGNS) if is_bare else frozenset()


def _is_differentiation(item: Node) -> bool:
    if item.text != r"\frac":
        return item.text in (r"\nabla", r"\partial")
    above, below = (items_of(part) for part in item.children)
    return len(below) > 1 and base_of(above[0]) == base_of(below[0]) in _SIGNS


def _gradient(resolver: Resolver, head: Node, items: Sequence[Node]) -> Found:
    """`∇f(x)` is taken in f's argument. Where that is not clear, `∇f` is known only as a name."""
    if head.kind == "script" and head[2].text != "2":
        raise unread(head, "a power of this operator")
    order = 1 if head.kind == "name" else 2
    body, rest = resolver.factor(items)
    inner = body[0] if body.kind == "transpose" else body
    if inner.kind not in NAMED:
        return _differentiated(resolver, [_implied_variable(resolver, head, body)] * order, items)
    group = brackets(items[1]) if inner.kind == "function" and len(items) > 1 else None
    arguments = inner.children[: len(syntax.parts_of(group[0])[::2])] if group else ()
    are_letters = len({*arguments}) == len(arguments) and all(
        one.kind == "symbol" for one in arguments
    )
    is_defined = syntax.use_key(items[0]) in resolver.vocabulary.defined_functions
    if len(arguments) == 1:
        found = _nested(inner, [inner[0]] * order) if are_letters else at_argument(inner, order)
    elif arguments and are_letters and is_defined and order == 1 and not signature(inner.text)[1]:
        rows = (spanning("row", "", _nested(inner, [argument])) for argument in arguments)
        found = spanning("block", "", *rows)
    else:
        mark = r"\nabla" if order == 1 else r"\nabla^{2}"
        found = inner.become(inner.kind, f"{mark} {inner.text}", *inner.children)
    return found if inner is body else body.become("transpose", "", found), rest


def _implied_variable(resolver: Resolver, head: Node, body: Node) -> Node:
    """The one letter that the document takes gradients in, or else the only small one."""
    letters = {node.text for node in body.walk() if node.kind == "symbol"} & names(body)
    found = letters & resolver.vocabulary.gradient_variables
    if not resolver.vocabulary.gradient_variables and "element" not in kinds(body):
        found = {name for name in letters if not is_capital(name)}
    if len(found) != 1:
        raise LatexError("it is not clear which variable `\\nabla` is taken in", head.start)
    return symbol(found.pop())


def _as_fraction(items: Sequence[Node]) -> Found | None:
    """`∂f/∂x` and `dy/dx`."""
    slash = next((at for at, item in enumerate(items) if item.text == "/"), len(items))
    if slash + 2 >= len(items) or items[slash + 1].text != base_of(items[0]):
        return None
    above, below = run_of(items[:slash]), run_of(items[slash + 1 : slash + 3])
    return spanning("command", r"\frac", above, below), items[slash + 3 :]


def _fraction(resolver: Resolver, fraction: Node, rest: Sequence[Node]) -> Found | None:
    above, below = (
        [item for item in items_of(part) if item.text != r"\,"] for part in fraction.children
    )
    sign = base_of(above[0])
    if len(below) == 2 and below[0] == above[0] and scripts_of(below[0])[1].text == "2":
        # `∂²θ` and `∂²θ²` are written for `∂θ²`.
        is_squared = scripts_of(below[1])[1].text == "2"
        below = [below[0][0], below[1]] * (1 if is_squared else 2)
    is_variation = sign == r"\delta" and len(below) == 2 and len(above) == 1
    if not (sign in _SIGNS or is_variation) or below[0].text != sign or len(below) < 2:
        return None
    pieces: list[list[Node]] = []
    for item in below:
        pieces += [[]] if item.text == sign else []
        pieces[-1] += [] if item.text == sign else [item]
    is_applied = [len(piece) == 2 and bool(brackets(piece[1])) for piece in pieces]
    if not all(pieces) or above[1:2] == [Node("operator", r"\cdot")]:
        return None
    if sign == "d" and not all(
        len(own) == 1 + flag for own, flag in zip(pieces, is_applied, strict=True)
    ):
        return None
    variables = _repeated(list(map(resolver.product, pieces)), scripts_of(above[0])[1], fraction)
    if len(above) == 1:
        return _differentiated(resolver, variables, rest)
    if rest and (found := _at_point(resolver, above[1:], variables, rest[0])):
        return found, rest[1:]
    body = resolver.product(above[1:])
    if point := _point_in(body, variables):
        return _at(body, variables, point), rest
    if body.kind == "function" and names(body).isdisjoint(names(variables[0])):
        # In df(x̂)/dx the derivative is taken first, and x̂ put in afterwards.
        name = rf"\partial_{{{len(variables)}}}{body.text}"
        return spanning("function", name, *body.children, *variables), rest
    return _nested(body, variables), rest


def _repeated(variables: list[Node], order: Node, fraction: Node) -> list[Node]:
    """`∂x²` under `∂²` is twice in x, but under `∂` it is once in x²."""
    if order == EMPTY or order.text == str(len(variables)):
        return variables
    found: list[Node] = []
    for variable in variables:
        is_repeated = variable.kind == "power" and variable[1].text in set("2345678")
        found += [variable[0]] * int(variable[1].text) if is_repeated else [variable]
    if order.text != str(len(found)):
        raise unread(fraction, "the order of this derivative")
    return found


def _at_point(
    resolver: Resolver, above: Sequence[Node], variables: Sequence[Node], after: Node
) -> Node | None:
    """`\\frac{df}{dx}(a)`. Among several arguments, it is taken in the one with x's letter."""
    key = syntax.use_key(above[0]) if len(above) == 1 else None
    if key not in resolver.vocabulary.applied or after.kind != "group" or after.text != "(":
        return None
    is_factor = after[0].kind == "sum" and not resolver.prefers(
        "a derivative is taken at the sum after it"
    )
    if len(set(variables)) > 1 or is_factor:
        return None
    function = resolver.product([above[0], after])
    if function.kind != "function":
        return None
    stems = [letter(argument.text.lstrip("{")) for argument in function.children]
    if after[0].kind != "list":
        return at_argument(function, len(variables))
    if stems.count(stem := letter(variables[0].text)) != 1:
        raise unread(after, "the argument that this derivative is taken in")
    return at_argument(function, len(variables), stems.index(stem))


def at_argument(function: Node, order: int, place: int = 0) -> Node:
    """A function's derivative in one of its arguments."""
    arguments = (_SLOT if at == place else part for at, part in enumerate(function.children))
    body = function.become(function.kind, function.text, *arguments)
    return spanning("at", "", _nested(body, [_SLOT] * order), _SLOT, function[place])


def _point_in(body: Node, variables: Sequence[Node]) -> Node | None:
    """The z₀ of `d/dz f(z₀)`: nobody means the derivative of a constant by that."""
    variable, *others = {node[0] if node.kind == "transpose" else node for node in variables}
    if others or variable.kind != "symbol" or variable in body.walk():
        return None
    applied = (node for node in body.walk() if node.kind in ("function", "density"))
    points = {
        part
        for node in applied
        for part in node.walk()
        if part.kind in NAMES_OF_VALUES and names(part) <= names(body)
        if part.text != variable.text or not any(map(names, part.children))
        if (marked := _MARKED.fullmatch(part.text)) and variable.text in marked.groups()
    }
    if len(points) > 1:
        raise unread(body, "the point at which this derivative is taken")
    return points.pop() if points else None


def _at(body: Node, variables: Sequence[Node], point: Node) -> Node:
    variable = variables[0][0] if variables[0].kind == "transpose" else variables[0]
    return spanning("at", "", _nested(replaced(body, point, variable), variables), variable, point)


def _differentiated(resolver: Resolver, variables: list[Node], items: Sequence[Node]) -> Found:
    """A derivative covers the product after it, unless that looks like a product rule's term."""
    items, is_in_sum = past_operators(items), resolver.is_in_sum
    bar = next((at for at, item in enumerate(items) if base_of(item) == "|"), len(items))
    body, rest = resolver.factor(items[:bar])
    is_closed = brackets(items[0]) is not None and items[0].kind == "group"
    may_stop = (
        (is_closed or body.kind == "function")
        and bool(rest)
        and (is_in_sum or rest[0].kind == "operator")
    )
    stops = may_stop and is_closed != resolver.prefers("the derivative has the other reach")
    if rest and not stops:
        body, rest = resolver.product(items[:bar]), ()
    return _taylor_term(body, variables) or _nested(body, variables), [*rest, *items[bar:]]


def _taylor_term(body: Node, variables: Sequence[Node]) -> Node | None:
    """In `d²/dz² f(z₀) (z − z₀)²` the derivative is taken at z₀, and ends before the step."""
    moving, factors = symbol(min(names(variables[0]), default="")), factors_of(body)
    fixed = multiplied(takewhile(lambda factor: moving not in factor.walk(), factors))
    if not (point := _point_in(fixed, variables)):
        return None
    rest = factors[len(factors_of(fixed)) :]
    step = added(("+", moving), ("-", point))
    if any(moving in replaced(factor, step, point).walk() for factor in rest):
        return None
    return multiplied([_at(fixed, variables, point), *rest])


def primed(body: Node, primes: Node) -> Node | None:
    """`(…)'` is a derivative in x, t or its only letter, if no capital could be a matrix."""
    is_plain = kinds(body).isdisjoint(["element", "block"]) and body.kind != "symbol"
    only = {name for name in letters_in(body) if is_plain and not is_bold(name)}
    found = sorted(letters_in(body) & {"x", "t"} or (only if only == names(body) else ()))
    if len(found) == 1 and not any(letter(name).isupper() for name in letters_in(body)):
        return _nested(body, [symbol(found[0])] * len(primes.text[:_MAX_ORDER]))
    return None


def _nested(body: Node, variables: Sequence[Node]) -> Node:
    for variable in variables:
        if variable.kind == "transpose":
            body = spanning("transpose", "", spanning("derivative", "down", body, variable[0]))
        else:
            body = spanning("derivative", "", body, variable)
    return body
