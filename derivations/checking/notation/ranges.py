"""What a sum, a product or an integral runs over."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derivations.checking.latex.lexer import LatexError
from derivations.checking.latex.tree import EMPTY, Node, spanning, spell
from derivations.checking.notation import conditions, syntax
from derivations.checking.notation.binders import Under, free_letters, index_of
from derivations.checking.notation.syntax import unread
from derivations.checking.terms.trees import (
    INFINITY,
    ONE,
    ZERO,
    added,
    call,
    kinds,
    multiplied,
    names,
    rebuilt,
    replaced,
    substituted,
    symbol,
)

if TYPE_CHECKING:
    from derivations.checking.notation.resolver import Resolver

# The measure of an average, which may be a sum or an integral.
AVERAGE = "mean"
# Letters that usually name an event or a region, not all that a variable can be.
_SUBSETS = ("A", "B", "C", "D", "E")
# With no range, these run from 1 to their capital if the document has that as a count.
_COUNTED = ("d", "j", "k", "l", "m", "n", "t")


def variables_of(resolver: Resolver, signed: Under, body: Sequence[Node]) -> list[Node]:
    """The syntax of what a sum runs over."""
    found: list[Node] = []
    for subject in signed.subjects:
        if subject.kind == "group" and subject[0].kind == "list":
            found += subject[0].children[::2]
        else:
            found.append(_running_index(resolver, signed, subject) or subject)
    if len(found) == 1 and len(signed.span) == 2 and _is_over_pairs(resolver, signed, body):
        found.append(signed.span[1])
    return found


def _running_index(resolver: Resolver, signed: Under, subject: Node) -> Node | None:
    """In `g_i = k` the sum is over i, unless i has a value already."""
    index = index_of(subject) if signed.span and signed.upper == EMPTY else None
    return None if index is None or resolver.has_value(index.text) else index


def _is_over_pairs(resolver: Resolver, signed: Under, body: Sequence[Node]) -> bool:
    """`i ≠ j` and `i < j` run over both, if j is an index that has no value of its own."""
    sign, other = signed.span
    is_compared = sign.text in (r"\ne", "<", ">") and syntax.is_letter(signed.subjects[0])
    if not is_compared or other.text not in ("i", "j", "k", "l") or other.text in resolver.bound:
        return False
    is_fixed = other.text in resolver.context.free
    held = {signed.subjects[0].text, other.text} & free_letters(syntax.run_of(body))
    if len(held) < 2:
        return not (held or is_fixed)
    return is_fixed == resolver.prefers(f"`{other.text}` is read the other way under the sum")


class Range:
    """The sign of a sum or a product, with what is written under it."""

    def __init__(self, resolver: Resolver, operator: str, head: Node, signed: Under) -> None:
        self.resolver, self.operator, self.head, self.signed = resolver, operator, head, signed

    def around(self, body: Node, variables: Sequence[Node]) -> Node:
        signed = self.signed
        span, filters = signed.span, [own for own in signed.filters if not _is_a_draw(own)]
        subjects = [self.resolver.variable(own) for own in signed.subjects if own.kind != "group"]
        if span and (subjects != variables[: len(signed.subjects)] or span[0].text == r"\ne"):
            if span[0].text == r"\in":
                return self._within(body, signed, variables)
            filters, span = [*((own, *span) for own in signed.subjects), *filters], ()
        excluded: list[tuple[Node, Node]] = []
        for clause in filters:
            if self._excludes(clause, variables) and not excluded:
                excluded.append((self.resolver.term(clause[0]), self.resolver.term(clause[2])))
            else:
                body = self._filtered(body, conditions.condition(self.resolver, clause))
        if signed.ordering:
            return self._ordered(body, signed.ordering, variables)
        if span and span[0].text in syntax.ORDERS and len(variables) > len(signed.subjects):
            inner = self._one(body, variables[0], span, signed.upper)
            return self._one(inner, variables[1], (), signed.upper)
        if excluded and len(variables) > len(signed.subjects):
            variables = variables[::-1]
        for variable in reversed(variables):
            whole = self._one(body, variable, span, signed.upper)
            for _, value in (pair for pair in excluded if pair[0] == variable):
                whole = self._without(whole, replaced(body, variable, value))
            body = whole
        return body

    def _excludes(self, clause: Sequence[Node], variables: Sequence[Node]) -> bool:
        """Whether a clause leaves out one member of the range, as `j ≠ i` does."""
        if len(clause) != 3 or clause[1].text != r"\ne" or not syntax.is_letter(clause[0]):
            return False
        left, right = self.resolver.term(clause[0]), self.resolver.term(clause[2])
        is_later = right in variables and left in variables and len(self.signed.subjects) > 1
        is_later = is_later and variables.index(left) < variables.index(right)
        return left in variables and right.kind == "symbol" and not is_later

    def _within(self, body: Node, signed: Under, variables: Sequence[Node]) -> Node:
        """Over the tuples of a set, or over the indices of its members."""
        for clause in (*((own, *signed.span) for own in signed.subjects), *signed.filters):
            body = self._filtered(body, conditions.condition(self.resolver, clause))
        for variable in reversed(variables):
            is_index = signed.subjects[0].kind != "group"
            space = symbol("all")
            body = (
                self._one(body, variable, (), EMPTY)
                if is_index
                else self._total(body, variable, space)
            )
        return body

    def _filtered(self, body: Node, test: Node) -> Node:
        weight = conditions.indicator_of(test)
        if self.operator == "sum":
            return multiplied([weight, body])
        return spanning("power", "", body, weight)

    def _without(self, whole: Node, part: Node) -> Node:
        if self.operator == "sum":
            return added(("+", whole), ("-", part))
        return spanning("quotient", "", whole, part)

    def _ordered(self, body: Node, ordering: Sequence[Node], variables: Sequence[Node]) -> Node:
        """`1 ≤ i < j ≤ n`: each runs from the first end up to the next letter."""
        first = _beside(self.resolver.term(ordering[0]), ordering[1], "+")
        for at, variable in enumerate(variables):
            sign, bound = ordering[2 * at + 3 : 2 * at + 5]
            last = _beside(self.resolver.term(bound), sign, "-")
            body = spanning("ranged", self.operator, body, variable, first, last)
            first = _beside(first, sign, "+")
        return body

    def _one(self, body: Node, variable: Node, span: Sequence[Node], upper: Node) -> Node:
        body, variable = as_symbol(body, variable)
        sign = span[0].text if span else ""
        if len(span) > 2:
            raise self._unread()
        if sign == r"\in":
            return self._members(body, variable, span[1])
        bound = self.resolver.term(span[1]) if span else EMPTY
        first, last = self._usual_ends(variable) or (EMPTY, EMPTY)
        if upper != EMPTY:
            first = ONE if first == EMPTY or not span else first
            last = self.resolver.term(syntax.parts_of(upper)[-1])
        if sign == "=" and (upper != EMPTY or bound in (ZERO, ONE)):
            first = bound
        elif sign in (">", r"\ge"):
            first = _beside(bound, span[0], "+")
            last = INFINITY if upper == EMPTY and not names(bound) else last
        elif sign in ("<", r"\le") and upper == EMPTY:
            last = _beside(bound, span[0], "-")
        elif sign == "=" and bound.kind == "function":
            return self._members(body, variable, span[1])
        elif sign:
            raise self._unread()
        if EMPTY not in (first, last):
            return spanning("ranged", self.operator, body, variable, first, last)
        if sign in syntax.ORDERS:
            body = self._filtered(body, spanning("relation", sign, variable, bound))
        elif sign and bound != ONE:
            raise self._unread()
        peers = self.resolver.context.peers.get(variable.text, [variable.text])
        return self._total(body, variable, symbol(min(peers)))

    def _total(self, body: Node, variable: Node, space: Node) -> Node:
        body, variable = as_symbol(body, variable)
        if self.operator == "sum":
            return spanning("total", f"sum {space.text}", body, variable)
        return call("exp", spanning("total", f"sum {space.text}", call("log", body), variable))

    def _members(self, body: Node, variable: Node, region: Node) -> Node:
        parts = syntax.parts_of(region[0]) if region.text == r"\{" else ()
        if parts and all(sign.text == "," for sign in parts[1::2]):
            listed = [part.text for part in parts[::2]]
            if r"\dots" not in listed:
                cases = [
                    substituted(body, {variable.text: self.resolver.term(own)})
                    for own in parts[::2]
                ]
                is_sum = self.operator == "sum"
                return added(*(("+", case) for case in cases)) if is_sum else multiplied(cases)
            if listed[-2] == r"\dots" and listed[0] and "".join(listed[:-2]) in "0123":
                ends = map(self.resolver.term, (parts[0], parts[-1]))
                return spanning("ranged", self.operator, body, variable, *ends)
        if _is_whole(region):
            return self._total(body, variable, symbol(spell(region)))
        test = spanning("relation", r"\in", variable, conditions.named_set(region))
        return self._total(self._filtered(body, test), variable, symbol("all"))

    def _usual_ends(self, variable: Node) -> tuple[Node, Node] | None:
        """The one range that the statement gives this index, or else that the document does."""
        context, known = self.resolver.context, self.resolver.vocabulary
        peers = sorted(context.peers.get(variable.text, [variable.text]))
        nearby = {ends for peer in peers for ends in context.ranges.get(peer, ())}
        anywhere = {ends for peer in peers for ends in known.ranges.get(peer, ())}
        if not nearby and not context.outcomes.isdisjoint(peers):
            return None  # A sum over all the outcomes, whichever they are.
        capitals = {
            (ONE, Node("name", peer.upper()))
            for peer in peers
            if peer in _COUNTED and known.is_count(peer)
        }
        for found in (
            nearby & (anywhere if len(anywhere) == 1 else _whole(nearby)),
            anywhere,
            capitals,
        ):
            if len(found) == 1 and _whole(found):
                [(first, last)] = found
                return self.resolver.term(first), self.resolver.term(last)
        sizes = context.free & {"n", "N", "m", "M"}
        if peers == ["i"] == list(context.peers or peers) and len(sizes) == 1 and not anywhere:
            has_mean = any(name.startswith(r"\bar") for name in context.free)
            if has_mean != self.resolver.prefers("the range of i is read the other way"):
                return ONE, symbol(min(sizes))
        return None

    def _unread(self) -> LatexError:
        return unread(self.head, f"the range of this {self.operator}")


def _whole(ranges: set[tuple[Node, Node]]) -> set[tuple[Node, Node]]:
    """Those that can be all of an index's values: not `2 … n` or `1 … n − 1`."""
    return {
        ends for ends in ranges if ends[0] in (ZERO, ONE) and ends[1].kind in ("name", "number")
    }


def _is_a_draw(clause: Sequence[Node]) -> bool:
    return len(clause) == 3 and clause[1].text == r"\sim"


def _beside(end: Node, sign: Node, direction: str) -> Node:
    """The nearest whole number that a bound allows."""
    return added(("+", end), (direction, ONE)) if sign.text in "<>" else end


def as_symbol(body: Node, variable: Node) -> tuple[Node, Node]:
    """A variable such as `z_n` is bound under a name of its own."""
    if variable.kind == "symbol":
        return body, variable
    indices = ",".join(
        index.text or "".join(sorted(names(index))) + "'" for index in variable.children
    )
    stand_in = symbol(f"{{{variable.text}}}_{{{indices}}}")
    body = replaced(body, variable, stand_in)
    others = (node for node in body.walk() if (node.kind, node.text) == ("element", variable.text))
    if any(not names(other) <= names(body) for other in others):
        raise unread(variable, "a variable that is also a term of a sum or a product")
    return body, stand_in


def _is_whole(space: Node) -> bool:
    is_named = space.kind in ("name", "empty") and space.text not in _SUBSETS
    return is_named or spell(space).startswith(r"\mathbb")


def total(measure: str, body: Node, variable: Node, space: Node = EMPTY) -> Node:
    """Over a space that is only named. With none, it is named after the variable."""
    body, variable = as_symbol(body, variable)
    if _is_whole(space):
        return spanning("total", f"{measure} {spell(space) or variable.text}", body, variable)
    test = spanning("relation", r"\in", variable, conditions.named_set(space))
    weighted = multiplied([conditions.indicator_of(test), body])
    return spanning("total", f"{measure} all", weighted, variable)


def in_one_space(terms: Sequence[Node]) -> list[Node]:
    """A variable whose space is left out runs over the one that is named for it elsewhere."""
    if not any("total" in kinds(term) for term in terms):
        return list(terms)
    spaces: dict[str, set[str]] = {}
    for node in (node for term in terms for node in term.walk() if node.kind == "total"):
        spaces.setdefault(node[1].text, set()).add(node.text)

    def settled(node: Node) -> Node:
        if "total" not in kinds(node):
            return node
        node = rebuilt(node, map(settled, node.children))
        if node.kind == "total" and node.text.partition(" ")[2] == node[1].text:
            others = {own for own in spaces[node[1].text] if not own.startswith(AVERAGE)}
            named = {own for own in others if own.partition(" ")[2] != node[1].text} or others
            if len(named) == 1 and not (space := named.pop()).endswith(" all"):
                return node.become("total", space, *node.children)
        return node

    return list(map(settled, terms))
