"""Operators that bind a variable: sums, products, extrema, integrals and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.notation import binders, conditions, derivatives, ranges, samples, syntax
from derivations.checking.notation.syntax import (
    INTEGRALS,
    Found,
    base_of,
    big_operator,
    brackets,
    items_of,
    past_operators,
    run_of,
    scripts_of,
    split_name,
    unread,
)
from derivations.checking.terms.names import letter
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    ZERO,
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

_OF_PRIORS = ("density", "function")
_TOWARDS = {r"\to": "", r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}
_TIMES = (r"\cdot", r"\times")


def prefixed(resolver: Resolver, items: Sequence[Node]) -> Found | None:
    head, rest = items[0], items[1:]
    if head.text == r"\Sigma" and rest and resolver.vocabulary.sigma_sums:
        head = head.become("name", r"\sum")
    if operator := big_operator(head):
        return _big(resolver, operator, head, past_operators(rest))
    if base_of(head) in INTEGRALS:
        return _integral(resolver, head, rest)
    if base_of(head) == r"\lim":
        return _limit(resolver, head, past_operators(rest)), ()
    if base_of(head) in syntax.EXTREMA and rest and not _is_of_a_list(head, rest[0]):
        return _extremum(resolver, head, past_operators(rest)), ()
    return None


def with_reach(resolver: Resolver, terms: list[Node]) -> list[Node]:
    """The terms of a sum, with those joined that one operator reaches over."""
    for first, term in enumerate(terms[:-1]):
        items, later = items_of(term[0]), terms[first + 1 :]
        start, count = (
            _reach_of_integral(items, later)
            or derivatives.reach(resolver, items, later)
            or _reach_of_binder(resolver, term, later)
        )
        if not count:
            continue
        *middle, last = later[:count]
        closing = items_of(last[0])
        after: Sequence[Node] = ()
        if _open_integrals(closing) < 0 < _open_integrals(items):
            end = min(at for at in range(len(closing)) if _is_differential(closing, at))
            last, after = (
                spanning("term", last.text, spanning("run", "", *closing[:end])),
                closing[end:],
            )
        opening = [spanning("term", "+", run_of(items[start:]))] if items[start:] else []
        body = spanning("sum", "", *opening, *middle, last)
        run = spanning("run", "", *items[:start], body, *after)
        joined = Node("term", term.text, (run,), term.start, run.end)
        return [*terms[:first], joined, *with_reach(resolver, later[count:])]
    return terms


def with_evaluation(resolver: Resolver, terms: Sequence[Node]) -> list[Node]:
    """The bar of `x² − x |₀¹` covers the terms before it that hold its variable."""
    found: list[Node] = []
    for term in terms:
        *body, bar = items_of(term[0])
        start = len(found)
        if body and base_of(bar) == "|" and scripts_of(bar)[1] != EMPTY:
            variables = binders.free_letters(run_of(body)) - binders.free_letters(bar)
            variables &= resolver.vocabulary.differentials
            while start and _is_still_open(found[start - 1], variables):
                start -= 1
        if start < len(found):
            covered = spanning(
                "sum", "", *found[start:], term.become("term", term.text, run_of(body))
            )
            found[start:] = [spanning("term", "+", spanning("run", "", covered, bar))]
        else:
            found.append(term)
    return found


def _is_still_open(term: Node, variables: frozenset[str]) -> bool:
    is_closed = any(base_of(node) in ("|", *INTEGRALS) for node in term.walk())
    is_closed = is_closed or EMPTY not in scripts_of(items_of(term[0])[-1])
    return not (is_closed or variables.isdisjoint(binders.free_letters(term)))


def _reach_of_integral(items: Sequence[Node], later: Sequence[Node]) -> tuple[int, int] | None:
    """`∫ a + b dx` is one term. Where its body starts, and how many more terms it takes."""
    if _open_integrals(items) > 0:
        for count, term in enumerate(later, 1):
            if _open_integrals(items_of(term[0])) < 0:
                signs = (at for at, item in enumerate(items) if base_of(item) in INTEGRALS)
                return max(signs) + 1, count
    return None


def _reach_of_binder(resolver: Resolver, term: Node, later: Sequence[Node]) -> tuple[int, int]:
    """`∑ aᵢ + bᵢ` covers both terms if nothing else gives i a value, and `arg min` covers all."""
    for start, head in enumerate(items_of(term[0]), 1):
        extremum = syntax.EXTREMA.get(base_of(head), "")
        if not ((extremum and head.kind == "script") or big_operator(head) == "sum"):
            continue
        bound = {name for name in binders.bound_by(head) if not resolver.has_value(name)}
        taken = bound | _bound_in(items_of(term[0])[: start - 1])
        count = 0
        for at, other in enumerate(later, 1):
            if not taken.isdisjoint(_bound_in(items_of(other[0]))):
                break
            if extremum.startswith("arg") or not bound.isdisjoint(binders.free_letters(other)):
                count = at
        # After a minus sign the other readings would excuse any slip of a sign.
        is_settled = extremum or term.text == "-"
        if 0 < count < len(later) and not extremum and resolver.prefers("∑ covers all the terms"):
            count = len(later)
        if count and (is_settled or not resolver.prefers("∑ ends at the next sign")):
            return start, count
    return 0, 0


def _bound_in(items: Sequence[Node]) -> set[str]:
    heads = filter(binders.is_binder, items)
    return {name for head in heads for name in binders.bound_by(head)}


def _is_differential(items: Sequence[Node], at: int) -> bool:
    if items[at].kind != "name" or items[at].text not in syntax.DIFFERENTIALS:
        return False
    after = items[at + 1] if at + 1 < len(items) else EMPTY
    is_last = at + 2 == len(items) and after.kind == "group" and after[0].kind != "list"
    return bool(split_name(after) or ((items[at].text != "d" or is_last) and brackets(after)))


def _open_integrals(items: Sequence[Node]) -> int:
    signs = sum(INTEGRALS.get(base_of(item), 0) for item in items)
    return signs - sum(_is_differential(items, at) for at in range(len(items)))


def _big(resolver: Resolver, operator: str, head: Node, items: Sequence[Node]) -> Found:
    signed = binders.under(head)
    if not signed.subjects:
        signed = replace(signed, subjects=_only_index(resolver, items))
    if not signed.subjects and operator == "sum":
        signed, items = _without_index(resolver, signed, items)
    if not signed.subjects or not items:
        raise unread(head, f"a {operator} with no index or no body")
    signed = _running_first(resolver, signed)
    signed = replace(signed, subjects=tuple(_as_in_body(own, items) for own in signed.subjects))
    variables = [resolver.variable(node) for node in ranges.variables_of(resolver, signed, items)]
    end = _end_of_body(resolver, signed, items)
    with resolver.binding(*variables):
        body = resolver.product(items[:end])
        outside: Sequence[Node] = ()
        if operator == "prod":
            is_set_off = any(item.kind == "operator" for item in items[:end])
            body, outside = _reach(resolver, body, variables, is_set_off, items[0])
        body = ranges.Range(resolver, operator, head, signed).around(body, variables)
    return multiplied([body, *outside]), items[end:]


def _without_index(
    resolver: Resolver, signed: binders.Under, items: Sequence[Node]
) -> tuple[binders.Under, Sequence[Node]]:
    if (argument := samples.argument(items)) and argument.text not in resolver.bound:
        return replace(signed, subjects=(argument,)), items
    end = next(
        (
            at
            for at, item in enumerate(items)
            if big_operator(item) or item.text in ("/", r"\Sigma")
        ),
        len(items),
    )
    if resolver.has_value(samples.INDEX.text) or not (body := samples.indexed(items[:end])):
        return signed, items
    upper = Node("name", "n") if signed.upper == EMPTY else signed.upper
    return replace(signed, subjects=(samples.INDEX,), upper=upper), [*body, *items[end:]]


def _as_in_body(subject: Node, body: Sequence[Node]) -> Node:
    """Bold type is often left off under the sign."""
    font = r"\boldsymbol" if subject.text.startswith("\\") else r"\mathbf"
    bold = subject.become("name", f"{font}{{{subject.text}}}")
    return bold if _holds(body, bold) and not _holds(body, subject) else subject


def _running_first(resolver: Resolver, signed: binders.Under) -> binders.Under:
    """`i ≠ j` runs over j, if i has a value and j has none."""
    if len(signed.subjects) != 1 or len(signed.span) != 2 or signed.span[0].text != r"\ne":
        return signed
    one, (sign, other) = signed.subjects[0], signed.span
    is_free = resolver.has_value(one.text) and not resolver.has_value(other.text)
    if other.text in ("i", "j", "k", "l") and is_free:
        return replace(signed, subjects=(other,), span=(sign, one))
    return signed


def _end_of_body(resolver: Resolver, signed: binders.Under, items: Sequence[Node]) -> int:
    """A body ends where the same index is bound again, or is used at a value of its own."""
    is_free = not resolver.context.free.isdisjoint(signed.letters)
    for at, item in enumerate(items[1:], 1):
        is_again = big_operator(item) and binders.under(item).subjects[:1] == signed.subjects[:1]
        if item.text == r"\sum" and not signed.span:
            is_again = _only_index(resolver, items[at:]) in ((), signed.subjects)
        if is_again or (big_operator(item) and items[at - 1].text == "/"):
            return at - (items[at - 1].kind == "operator")
        if is_free and item.text in _TIMES and _binds_again(items[at:], signed):
            return at
    return len(items)


def _binds_again(items: Sequence[Node], signed: binders.Under) -> bool:
    heads = (node for item in items for node in item.walk() if node.kind == "script")
    return any(
        big_operator(head) and binders.under(head).letters == signed.letters for head in heads
    )


def _only_index(resolver: Resolver, items: Sequence[Node]) -> tuple[Node, ...]:
    """What a bare `\\sum` runs over: the one index in its body that has no value."""
    nodes = (node for item in items for node in item.walk() if node.kind == "script")
    found = {index for node in nodes for _, index in binders.slots(node)}
    found = (found & resolver.vocabulary.indices).difference(resolver.bound)
    if len(found) > 1:
        found = found - resolver.context.free or found & resolver.context.peers.keys()
    return (Node("name", found.pop()),) if len(found) == 1 else ()


def _reach(
    resolver: Resolver, body: Node, indices: Sequence[Node], is_set_off: bool, first: Node
) -> tuple[Node, Sequence[Node]]:
    """What a product covers: up to the last factor that holds its index. Then the other factors."""
    factors, letters = factors_of(body), {index.text for index in indices}
    holding = [at for at, factor in enumerate(factors, 1) if not letters.isdisjoint(names(factor))]
    end = max(holding, default=1)
    if end == len(factors):
        return body, ()
    inside, after = multiplied(factors[:end]), multiplied(factors[end:])
    if holding and names(after) <= names(inside) and kinds(after).isdisjoint(_OF_PRIORS):
        # More of the same may belong to each factor, as a Poisson's exp(−λ) does.
        if is_set_off and not brackets(first):
            raise LatexError("it is not clear how far this product reaches", first.start)
        if not brackets(first):
            return body, ()
    if resolver.prefers(
        "∏ covers the whole product" if holding else "∏ covers one factor only"
    ) == bool(holding):
        return body, ()
    return inside, factors[end:]


def _is_of_a_list(head: Node, after: Node) -> bool:
    return head.kind == "name" and brackets(after) is not None


def _extremum(resolver: Resolver, head: Node, items: Sequence[Node]) -> Node:
    kind, signed = syntax.EXTREMA[base_of(head)], binders.under(head)
    named = [resolver.term(own) for own in signed.subjects if split_name(own)]
    with resolver.binding(*named):
        body = resolver.product(items)
    is_plain = len(named) == len(signed.subjects) == 1 and not signed.filters
    if not is_plain or named[0].kind not in ("symbol", "element") or _hides(body, named[0]):
        # It is no factor, so nothing may be taken out of it or multiplied through.
        return spanning("function", spell(head), body)
    body, variable = ranges.as_symbol(body, named[0])
    domain = [conditions.named_set(spanning("list", "", *signed.span))] if signed.span else []
    labels = (own.become("label", own.text, *own.children) for own in domain)
    return spanning("extremum", kind, body, variable, *labels)


def _hides(body: Node, variable: Node) -> bool:
    """Whether a body may move with a variable in a way that its names do not show."""
    stem = letter(variable.text)
    for node in body.walk():
        if node.kind in ("function", "density") and letter(node.text.lstrip("{")) == stem:
            return True
        if (
            node.kind == "symbol"
            and node != variable
            and variable.text in node.text.partition("_")[2]
        ):
            return True
    is_held = any(node.text and letter(node.text) == stem for node in body.walk())
    return not is_held


def _holds(items: Sequence[Node], variable: Node) -> bool:
    return any(variable in item.walk() for item in items)


def _with_differential_last(items: Sequence[Node]) -> Sequence[Node]:
    """`\\frac{x \\, dx}{a}` as `\\frac{x}{a} dx`."""
    for at, item in enumerate(items):
        if _is_differential(items, at):
            break
        if item.text != r"\frac" or base_of(items_of(item[1])[0]) in syntax.DIFFERENTIALS:
            continue
        above = [factor for factor in items_of(item[0]) if factor.kind != "operator"]
        if len(above) > 1 and _is_differential(above, len(above) - 2):
            top = spanning("run", "", *above[:-2]) if above[:-2] else ONE
            fraction = item.become("command", item.text, top, item[1])
            return [*items[:at], fraction, *above[-2:], *items[at + 1 :]]
    return items


def _integral(resolver: Resolver, head: Node, items: Sequence[Node]) -> Found:
    if (count := INTEGRALS[base_of(head)]) > 1:
        items = [*[head.become("name", r"\int")] * (count - 1), *items]
    depth, lower, upper = 1, *scripts_of(head if count == 1 else EMPTY)
    if len(items) == 1 and items[0].kind == "group" and items[0].text == "{":
        items = items_of(items[0][0])
    items = _with_differential_last(items)
    for at in range(len(items)):
        depth += INTEGRALS.get(base_of(items[at]), 0) - _is_differential(items, at)
        if depth == 0:
            break
    else:
        if depth > 1 or (implied := _implied_variable(resolver, head, items)) is None:
            raise unread(head, "an integral with no differential")
        return _integral(resolver, head, [*items, Node("name", r"\mathrm{d}"), implied])
    lower = EMPTY if lower == items[at + 1] and upper == EMPTY else lower
    if is_measure := _is_measure(items[at + 1 : at + 3], items[:at]):
        items = [*items[: at + 1], run_of(items[at + 1 : at + 3]), *items[at + 3 :]]
    inside, rest = items[:at], past_operators(items[at + 2 :])
    if head.kind == "name" and rest and _is_differential(rest, 0) and not resolver.integrals:
        # One sign serves for several variables, as in `∫ f dx dy`.
        return _integral(resolver, head, [head, *items])
    rest = items[at + 2 :]
    is_bare = all(item.kind == "operator" for item in inside)
    if is_bare and rest and (lower == EMPTY or _holds(rest, items[at + 1])):
        inside, rest = rest, ()
    measure = resolver.variable(items[at + 1], may_be_any=True)
    variable, weight = measure, []
    ends = [resolver.term(syntax.parts_of(end)[-1]) for end in (lower, upper) if upper != EMPTY]
    if (
        letter(measure.text.lstrip("{")) in ("W", "B")
        and ends[:1] == [ZERO]
        and ends[1] != INFINITY
    ):
        raise unread(items[at + 1], "an integral against what may be a Brownian motion")
    if is_measure and measure.kind == "function":
        variable = measure[0]
        weight = [spanning("derivative", "", measure, variable)]
    elif is_measure and measure.kind == "density":
        variable, weight = measure[0][0][0], [measure]
    elif measure.kind not in ("symbol", "element"):
        variable = _variable_in(resolver, measure, items[at + 1], ends)
        weight = [spanning("derivative", "", measure, variable)]
    resolver.integrals += 1
    with resolver.binding(variable):
        body = multiplied([resolver.product(inside), *weight])
    resolver.integrals -= 1
    if lower.text == r"\mathbb{R}":
        ends = [added(("-", INFINITY)), INFINITY]
    if not ends:
        return ranges.total("int", body, variable, lower), rest
    return spanning("ranged", "int", *ranges.as_symbol(body, variable), *ends), rest


def _implied_variable(resolver: Resolver, head: Node, body: Sequence[Node]) -> Node | None:
    """The x of `∫ₓ p(x)`, or the one letter in the body that the document integrates over."""
    lower, upper = scripts_of(head)
    if any(node.text in syntax.DIFFERENTIALS for item in body for node in item.walk()):
        return None
    if upper == EMPTY and split_name(lower) and _holds(body, lower):
        return lower
    letters = (Node("name", name) for name in resolver.vocabulary.differentials)
    found = [name for name in letters if _holds(body, name) and not _holds([head], name)]
    return found[0] if len(found) == 1 and not resolver.is_in_sum else None


def _is_measure(items: Sequence[Node], body: Sequence[Node]) -> bool:
    """Whether a differential is like `dF(x)`."""
    if len(items) < 2 or items[1].text != "(" or _holds(body, items[0]):
        return False
    if items[1][0].kind == "list":
        raise unread(items[0], "a measure in several variables")
    return items[1][0].kind == "name"


def _variable_in(resolver: Resolver, measure: Node, written: Node, ends: Sequence[Node]) -> Node:
    """That of `d(g)`, or the σ of `dσ²`, whose ends 0 and ∞ are also those of σ."""
    if brackets(written) or measure.kind == "call":
        return _running_variable(resolver, measure, written)
    is_power = measure.kind == "power" and measure[0].kind == "symbol" and measure[1].text == "2"
    if not is_power or [end.text for end in ends] not in (["0", "oo"], []):
        raise unread(written, f"`{spell(written)}` as a variable")
    return measure[0]


def _running_variable(resolver: Resolver, body: Node, place: Node) -> Node:
    """The variable of `[F]_a^b` or `d(g)`: the one that the document integrates over."""
    found = sorted(names(body) & resolver.vocabulary.differentials)
    found = found or sorted(names(body) & set("xtzuy"))
    found = found or (list(letters_in(body)) if len(letters_in(body)) == 1 else [])
    if not found:
        raise LatexError("it is not clear which variable runs here", place.start)
    other = len(found) > 1 and resolver.prefers(f"the variable is {found[-1]}")
    return symbol(found[-1] if other else found[0])


def evaluated(resolver: Resolver, body: Node, script: Node) -> Node:
    """`[F]_a^b`, `F|_a^b` and `F|_{x=a}`."""
    _, lower, upper = script.children
    first, *others = syntax.split_at(syntax.parts_of(lower), (",",))
    if others:
        return _at_several(resolver, body, script, [first, *others])
    named = [end[0] for end in (lower, upper) if end.kind == "list" and end[1].text == "="]
    values = [end[-1] if end.kind == "list" else end for end in (lower, upper) if end != EMPTY]
    ends = [resolver.term(value) for value in values]
    differentiated = {node[1] for node in body.walk() if node.kind == "derivative"}
    if named:
        variable = resolver.variable(named[0])
    elif len(ends) == 1 and [node.kind for node in differentiated] == ["symbol"]:
        [variable] = differentiated
    else:
        moving = [symbol(name) for name in names(body).difference(*map(names, ends))]
        variable = _running_variable(resolver, multiplied(moving) if moving else body, script)
    body, variable = ranges.as_symbol(body, variable)
    at = [
        spanning("limit" if INFINITY in end.walk() else "at", "", body, variable, end)
        for end in ends
    ]
    return added(("+", at[1]), ("-", at[0])) if len(at) == 2 else at[0]


def _at_several(
    resolver: Resolver, body: Node, script: Node, settings: Sequence[Sequence[Node]]
) -> Node:
    """`F|_{x=a, y=b}`, where neither value holds the other's variable."""
    if script[2] != EMPTY or any(len(parts) != 3 or parts[1].text != "=" for parts in settings):
        raise unread(script[1])
    variables = {parts[0].text for parts in settings}
    for variable, _, value in settings:
        if (variables - {variable.text}) & binders.free_letters(value):
            raise unread(script[1])
        bound = ranges.as_symbol(body, resolver.variable(variable))
        body = spanning("at", "", *bound, resolver.term(value))
    return body


def _limit(resolver: Resolver, head: Node, items: Sequence[Node]) -> Node:
    lower = scripts_of(head)[0]
    if lower.text in ("n", "N", "m", "i", "k"):
        lower = lower.become("list", "", lower, Node("operator", r"\to"), Node("name", r"\infty"))
    if (
        lower.kind != "list"
        or len(lower.children) != 3
        or lower[1].text not in _TOWARDS
        or not items
    ):
        raise LatexError("this limit was not understood", head.start)
    variable, point, side = resolver.variable(lower[0]), lower[2], _TOWARDS[lower[1].text]
    if point.kind == "script" and point[2].text in ("+", "-"):
        point, side = point[0], point[2].text
    with resolver.binding(variable):
        body = resolver.product(items)
    return spanning("limit", side, *ranges.as_symbol(body, variable), resolver.term(point))
