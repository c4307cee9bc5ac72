"""Derivatives: fractions of differentials, `∇`, `∂ₓ` and primes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning
from derivations.checking.notation import syntax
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
from derivations.checking.terms.names import letter, signature
from derivations.checking.terms.trees import letters_in, names, replaced, symbol

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

_SIGNS = (*syntax.DIFFERENTIALS, r"\partial")
_MAX_ORDER = 8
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
    if base_of(head) == r"\partial" and (slashed := _as_fraction(items)):
        head, rest = slashed
    return _fraction(resolver, head, rest) if head.text == r"\frac" else None


def _gradient(resolver: Resolver, head: Node, items: Sequence[Node]) -> Found:
    """`∇f(x)` is taken in f's argument. Where that is not clear, `∇f` is known only as a name."""
    if head.kind == "script" and head[2].text != "2":
        raise unread(head, "a power of this operator")
    order = 1 if head.kind == "name" else 2
    body, rest = resolver.factor(items)
    inner = body[0] if body.kind == "transpose" else body
    if inner.kind not in ("function", "symbol", "element"):
        raise LatexError("it is not clear which variable `\\nabla` is taken in", head.start)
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


def _as_fraction(items: Sequence[Node]) -> Found | None:
    """`∂f/∂x`."""
    slash = next((at for at, item in enumerate(items) if item.text == "/"), len(items))
    if slash + 2 >= len(items) or items[slash + 1].text != r"\partial":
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
    is_letter = sign == "d" and "d" in resolver.vocabulary.introduced
    if is_letter and not resolver.prefers("d is a differential"):
        return None
    variables = _repeated(list(map(resolver.product, pieces)), scripts_of(above[0])[1], fraction)
    if len(above) == 1:
        return _differentiated(resolver, variables, rest)
    if rest and (found := _at_point(resolver, above[1:], variables, rest[0])):
        return found, rest[1:]
    body = resolver.product(above[1:])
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
    """`\\frac{df}{dx}(a)`, where f is a function of one argument."""
    key = syntax.use_key(above[0]) if len(above) == 1 else None
    if key not in resolver.vocabulary.applied or after.kind != "group" or after.text != "(":
        return None
    is_factor = after[0].kind == "sum" and not resolver.prefers(
        "a derivative is taken at the sum after it"
    )
    if after[0].kind == "list" or len(set(variables)) > 1 or is_factor:
        return None
    function = resolver.product([above[0], after])
    if function.kind != "function":
        return None
    return at_argument(function, len(variables))


def at_argument(function: Node, order: int) -> Node:
    """A function's derivative in its first argument."""
    body = function.become("function", function.text, _SLOT, *function.children[1:])
    return spanning("at", "", _nested(body, [_SLOT] * order), _SLOT, function[0])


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


def primed(body: Node, primes: Node) -> Node | None:
    """`(…)'` is a derivative if it holds x or t, and no capital that could be a matrix."""
    found = sorted(letters_in(body) & {"x", "t"})
    if len(found) == 1 and not any(letter(name).isupper() for name in letters_in(body)):
        return _nested(body, [symbol(found[0])] * len(primes.text[:_MAX_ORDER]))
    return None


def _nested(body: Node, variables: Sequence[Node]) -> Node:
    for variable in variables:
        if variable.kind == "transpose":
            body = spanning("transpose", "", _nested(body, [variable[0]]))
        elif variable.kind == "function" and variable in body.walk():
            # In ∂L/∂f(x) the value of f is the variable.
            value = symbol(f"{{{variable.text}}}'")
            inner = _nested(replaced(body, variable, value), [value])
            body = spanning("at", "", inner, value, variable)
        else:
            body = spanning("derivative", "", body, variable)
    return body
