"""Small changes to a term: the slips that people make, each undone.

A change is a function from a part of a term to what might have been meant there. A node that it
makes has no span, so that `spelling` can tell it from what the author wrote.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise

from derivations.checking.fixes.edits import HALF, TWO, Change, Edit, Part, Slip, unplaced
from derivations.checking.latex.tree import Node
from derivations.checking.terms.trees import (
    MINUS_ONE,
    NAMES_OF_VALUES,
    ONE,
    ZERO,
    factors_of,
    multiplied,
    names,
    symbol,
)

# Parts that stand for one value, so that a square or an inverse may have been lost from them.
_WHOLES = (*NAMES_OF_VALUES, "sum", "norm", "bars", "call", "function", "density", "entry")
_VALUES = (*_WHOLES, "number", "constant", "product", "quotient", "power", "transpose", "ranged")
_MAX_DIGITS = 5


def _term(sign: str, body: Node) -> Node:
    return Node("term", sign, (body,))


def _sum(*terms: Node) -> Node:
    return Node("sum", "", terms)


def _product(*factors: Node) -> Node:
    return factors[0] if len(factors) == 1 else Node("product", "", factors)


def _power(base: Node, exponent: Node) -> Node:
    return Node("power", "", (base, exponent))


def _whole_number(node: Node) -> int | None:
    is_whole = node.kind == "number" and node.text.isdecimal() and len(node.text) <= _MAX_DIGITS
    return int(node.text) if is_whole else None


def _is_exponent(part: Part) -> bool:
    parent = part.parent
    return parent is not None and (
        (parent.kind == "power" and part.at == 1) or (parent.kind, parent.text) == ("call", "exp")
    )


def _is_limit(part: Part) -> bool:
    return part.role == "ranged" and part.at > 1


def _is_monomial(part: Part) -> bool:
    """Whether a part is a whole product: a term, a side, a summand, an argument or an exponent."""
    is_operand = part.role in ("product", "transpose") or (part.role == "power" and not part.at)
    return (part.node.kind in _VALUES or part.node.kind in ("total", "derivative")) and not (
        is_operand or _is_limit(part) or (part.node.kind == "sum" and part.role != "term")
    )


def signs(part: Part) -> Iterator[Edit]:
    node = part.node
    if part.parent == MINUS_ONE and part.outer and part.outer.role == "power":
        return  # That would be an inverse.
    if node.kind == "term" and node.text in "+-":
        yield Edit(Slip.SIGN, part, _term("+" if node.text == "-" else "-", node[0]))
    elif node.kind != "sum" and node != ZERO and (not part.role or _is_exponent(part)):
        yield Edit(Slip.SIGN, part, _sum(_term("-", node)))


def turned_differences(part: Part) -> Iterator[Edit]:
    """`a − b` for `b − a`."""
    node = part.node
    if node.kind == "sum" and [own.text for own in node.children] == ["+", "-"]:
        yield Edit(Slip.TURN, part, _sum(_term("+", node[1][0]), _term("-", node[0][0])))


def digits(part: Part) -> Iterator[Edit]:
    """A number that is one too large or too small."""
    value = _whole_number(part.node)
    if value and not _is_limit(part) and not (value == 1 and part.role == "quotient"):
        for other in (value - 1, value + 1):
            if other > 1 or (other == 1 and part.role not in ("product", "power")):
                yield Edit(Slip.NUMBER, part, Node("number", str(other)))


def numbers(part: Part) -> Iterator[Edit]:
    """Any other small number, or two digits the other way round."""
    if (value := _whole_number(part.node)) is not None and not _is_limit(part):
        others = {*range(2, 13), int(str(value)[::-1]), value * 10, value * value, value + 10}
        others |= {0, 1} if part.role in ("", "term") else set()
        for other in sorted(others - {value - 1, value, value + 1}):
            yield Edit(Slip.NUMBER, part, Node("number", str(other)))


def twos(part: Part) -> Iterator[Edit]:
    """A lost half, or a lost factor of two. A number that stands there already takes it in."""
    node = part.node
    if (value := _whole_number(node)) and value > 1 and not _is_limit(part):
        yield Edit(Slip.TWO, part, Node("number", str(2 * value)))
        if value % 2 == 0 and value > 2:
            yield Edit(Slip.TWO, part, Node("number", str(value // 2)))
    if part.role == "product" and node in (TWO, HALF):
        yield Edit(Slip.TWO, part, None)
    elif node.kind == "quotient" and node[1] == TWO:
        yield Edit(Slip.TWO, part, node[0])
    if node.kind == "sum" and len(node.children) > 1 and part.role in ("", "function", "call"):
        yield from (Edit(Slip.TWO, part, _product(own, node)) for own in (HALF, TWO))
    if not _is_monomial(part) or node == ZERO:
        return
    first = factors_of(node)[0]
    if first.kind == "quotient":
        return
    if first.kind != "number":
        yield Edit(Slip.TWO, part, _product(TWO, node))
    if part.role != "quotient" and (_whole_number(first) or 1) % 2:
        is_short = node.kind in ("number", *NAMES_OF_VALUES)
        halved = Node("quotient", "", (node, TWO)) if is_short else _product(HALF, node)
        yield Edit(Slip.TWO, part, halved)


def _may_be_raised(part: Part) -> bool:
    node = part.node
    if node.kind == "quotient":
        return part.role in ("product", "term")
    is_signed = node.kind == "sum" and len(node.children) == 1
    return node.kind in _WHOLES and not (is_signed or _is_limit(part) or part.role == "power")


def _runs(part: Part) -> Iterator[Part]:
    """The stretches of a product that a bracket may have held, first those that are set off."""
    factors = part.node.children if part.node.kind == "product" else ()
    count = len(factors)
    gaps = [0, *(after.start - before.end for before, after in pairwise(factors)), 0]
    for length in range(2, min(count, 5)):
        starts = sorted(range(count - length + 1), key=lambda at: -min(gaps[at], gaps[at + length]))
        yield from (part.child(at, length) for at in starts)
    if count and part.role != "power":
        yield part


def squares(part: Part) -> Iterator[Edit]:
    is_number = part.node.kind == "number" and part.node not in (ZERO, ONE)
    if _may_be_raised(part) or (is_number and part.role != "power"):
        yield Edit(Slip.SQUARE, part, _power(part.node, TWO))


def exponents(part: Part) -> Iterator[Edit]:
    """A power that should not be there, or that stands on the wrong side of a bracket."""
    node = part.node
    if node.kind == "power" and node[1] != MINUS_ONE:
        yield Edit(Slip.ROOT if node[1] == HALF else Slip.EXPONENT, part, node[0])
        if (base := node[0]).kind == "call" and len(base.children) == 1:
            yield Edit(Slip.EXPONENT, part, Node("call", base.text, (_power(base[0], node[1]),)))
        elif base.kind == "sum" and len(base.children) == 2 and base[0][0] == ONE:
            last = _term(base[1].text, _power(base[1][0], node[1]))
            yield Edit(Slip.EXPONENT, part, _sum(base[0], last))
    elif node.kind == "call" and len(node.children) == 1 and node[0].kind == "power":
        base, exponent = node[0].children
        yield Edit(Slip.EXPONENT, part, _power(Node("call", node.text, (base,)), exponent))
    yield from (Edit(Slip.SQUARE, run, _power(run.node, TWO)) for run in _runs(part))


def inverses(part: Part) -> Iterator[Edit]:
    """A precision for a variance, a lost inverse, or a fraction that is upside down."""
    node = part.node
    if node.kind == "power" and node[1] == MINUS_ONE:
        yield Edit(Slip.INVERSE, part, node[0])
    elif _is_monomial(part) and any(own.kind == "quotient" for own in factors_of(node)):
        yield Edit(Slip.INVERSE, part, _upside_down(node))
    elif node.kind != "quotient" and (_may_be_raised(part) or _is_spread(part)):
        yield Edit(Slip.INVERSE, part, _power(node, MINUS_ONE))
    if node.kind == "quotient" and part.role == "product":
        yield Edit(Slip.INVERSE, part, _upside_down(node))
    yield from (Edit(Slip.INVERSE, run, _power(run.node, MINUS_ONE)) for run in _runs(part))


def _is_spread(part: Part) -> bool:
    """Whether a part is the last parameter of a density."""
    parent = part.parent
    is_density = parent is not None and parent.kind == "function" and "|" in parent.text
    return is_density and parent is not None and part.node is parent[-1]


def _upside_down(node: Node) -> Node:
    factors = factors_of(node)
    above = _product(*(own[1] for own in factors if own.kind == "quotient"))
    below = [own[0] if own.kind == "quotient" else own for own in factors]
    below = [own for own in below if own != ONE]
    return Node("quotient", "", (above, _product(*below))) if below else above


def doubled_logarithms(part: Part) -> Iterator[Edit]:
    if all((own.kind, own.text) == ("call", "log") for own in (part.node, *part.node.children[:1])):
        yield Edit(Slip.LOGARITHM, part, part.node[0])


def logarithms(part: Part) -> Iterator[Edit]:
    node = part.node
    if (node.kind, node.text) == ("call", "log"):
        yield Edit(Slip.LOGARITHM, part, node[0])
    elif (
        node.kind not in ("term", "indicator")
        and node not in (ZERO, ONE)
        and (
            part.role in ("", "term", "product", "quotient")
            or (part.role in ("ranged", "total", "call", "derivative") and not part.at)
        )
    ):
        yield Edit(Slip.LOGARITHM, part, Node("call", "log", (node,)))
    for run in _runs(part):
        if run is not part:
            yield Edit(Slip.LOGARITHM, run, Node("call", "log", (run.node,)))


def roots(part: Part) -> Iterator[Edit]:
    node = part.node
    is_whole = _is_monomial(part) or _may_be_raised(part) or part.role == "product"
    if is_whole and node not in (ZERO, ONE) and node.kind != "power":
        yield Edit(Slip.ROOT, part, _power(node, HALF))


def plus_signs(part: Part) -> Iterator[Edit]:
    """`a b` for `a + b`."""
    is_term = part.node.kind == "term"
    body = part.node[0] if is_term else part.node
    if body.kind == "product" and (is_term or not part.role):
        for cut in range(1, len(body.children)):
            first, second = multiplied(body.children[:cut]), multiplied(body.children[cut:])
            first = _term(part.node.text if is_term else "+", first)
            yield from (Edit(Slip.PLUS, part, _sum(first, _term(sign, second))) for sign in "+-")


def brackets(part: Part) -> Iterator[Edit]:
    """`a + b c + d` for `(a + b)(c + d)`, and `a b + c` for `a (b + c)`."""
    terms = part.node.children if part.node.kind == "sum" else ()
    for at, term in enumerate(terms if len(terms) > 1 else ()):
        before, after, factors = terms[:at], terms[at + 1 :], factors_of(term[0])
        for cut in range(1, len(factors)):
            first, second = multiplied(factors[:cut]), multiplied(factors[cut:])
            right = _sum(_term("+", second), *after) if after else second
            if before:
                left = _sum(*before, _term(term.text, first))
                yield Edit(Slip.BRACKET, part, _product(left, right))
            if after:
                inner = _term(term.text, _product(first, right))
                yield Edit(Slip.BRACKET, part, _sum(*before, inner))


def shifts(part: Part) -> Iterator[Edit]:
    """`n` for `n + 1` or `n - 1`."""
    node, parent = part.node, part.parent
    if node.kind == "symbol" and part.role != "term" and not _is_limit(part):
        for sign in "+-":
            yield Edit(Slip.NUMBER, part, _sum(_term("+", node), _term(sign, ONE)))
    elif parent and node.kind == "term":
        if node[0] == ONE and len(parent.children) > 1:
            yield Edit(Slip.NUMBER, part, None)
        elif node is parent[-1] and all(own[0].kind != "number" for own in parent.children):
            yield from (Edit(Slip.NUMBER, part, _sum(node, _term(sign, ONE))) for sign in "+-")


def wrong_operations(part: Part) -> Iterator[Edit]:
    """A quotient for a product and the other way round, or a sum of two for their product."""
    node = part.node
    if node.kind == "quotient" and node[0] != ONE:
        factors = node.children[::-1] if node[1].kind == "number" else node.children
        yield Edit(Slip.OPERATION, part, _product(*factors))
    elif node.kind == "product" and len(node.children) == 2:
        yield Edit(Slip.OPERATION, part, Node("quotient", "", node.children))
        yield Edit(Slip.OPERATION, part, Node("quotient", "", node.children[::-1]))
    elif node.kind == "sum" and [own.text for own in node.children] == ["+", "+"]:
        yield Edit(Slip.OPERATION, part, _product(node[0][0], node[1][0]))


def complements(part: Part) -> Iterator[Edit]:
    """`p` for `1 - p`, and the other way round."""
    node = part.node
    if node.kind == "sum" and [own.text for own in node.children] == ["+", "-"]:
        yield from [Edit(Slip.TERM, part, node[1][0])] * (node[0][0] == ONE)
    elif node.kind in (*NAMES_OF_VALUES, "density") and part.role != "term":
        yield Edit(Slip.TERM, part, _sum(_term("+", ONE), _term("-", node)))


def omissions(part: Part) -> Iterator[Edit]:
    """Take out one factor."""
    if part.role == "product":
        yield Edit(Slip.FACTOR, part, None)
    elif part.node.kind == "quotient":
        yield Edit(Slip.FACTOR, part, part.node[0])


def dropped_terms(part: Part) -> Iterator[Edit]:
    if part.parent and part.role == "sum" and len(part.parent.children) > 1:
        yield Edit(Slip.TERM, part, None)


def lost_factors(factors: Sequence[Node]) -> Change:
    """A factor goes in front, after any number, or into a fraction that stands there."""

    def change(part: Part) -> Iterator[Edit]:
        present = factors_of(part.node)
        is_whole = _is_monomial(part) or part.role == "quotient"
        if not is_whole or present[0].kind == "quotient" or part.node == ZERO:
            return
        for factor in factors:
            if factor in present or any(
                own.kind == "power" and own[0] == factor for own in present
            ):
                yield from _raised_further(part, factor)
                continue
            if present[0].kind != "number":
                yield Edit(Slip.FACTOR, part, _product(factor, part.node))
            else:
                first = part.child(0) if len(present) > 1 else part
                new = factor if first.node == ONE else _product(first.node, factor)
                yield Edit(Slip.FACTOR, first, new)
            if part.role != "quotient":
                yield Edit(Slip.FACTOR, part, Node("quotient", "", (part.node, factor)))

    return change


def _raised_further(part: Part, factor: Node) -> Iterator[Edit]:
    """`rⁿ⁺¹`, not `rⁿ r`. Squares, and whole exponents, are changed by other edits."""
    count = len(part.node.children) if part.node.kind == "product" else 0
    for power in map(part.child, range(count)) if count else [part]:
        if power.node.kind == "power" and power.node[0] == factor and power.node[1].end:
            exponent = power.node[1]
            for sign in "+-" if exponent.kind not in ("number", "symbol", "sum") else "":
                new = _sum(_term("+", exponent), _term(sign, ONE))
                yield Edit(Slip.EXPONENT, power.child(1), new)


def lost_exponents(exponents: Sequence[Node]) -> Change:
    def change(part: Part) -> Iterator[Edit]:
        if _may_be_raised(part) or (part.node.kind == "number" and part.role == "product"):
            yield from (Edit(Slip.EXPONENT, part, _power(part.node, own)) for own in exponents)

    return change


def repeated_terms(terms: Sequence[Node]) -> Change:
    """A term that was copied, and not then changed."""

    def change(part: Part) -> Iterator[Edit]:
        if part.role == "sum" and part.parent and part.node in part.parent.children[: part.at]:
            yield from (Edit(Slip.TERM, part, _term(part.node.text, own)) for own in terms)

    return change


def lost_terms(terms: Sequence[Node]) -> Change:
    def change(part: Part) -> Iterator[Edit]:
        is_last = part.parent is not None and part.role == "sum" and part.node is part.parent[-1]
        if is_last or (not part.role and part.node.kind not in ("sum", "number")):
            last = part.node if is_last else _term("+", part.node)
            for term in terms:
                yield from (Edit(Slip.TERM, part, _sum(last, _term(sign, term))) for sign in "+-")

    return change


def swaps(parts: Sequence[Part], others: Sequence[Node]) -> Iterator[Edit]:
    """One letter for another, or one function's value for another's, also within a name."""
    for part in parts:
        node = part.node
        if node.kind in (*NAMES_OF_VALUES, "function", "density", "derivative", "at"):
            is_letter = node.kind in NAMES_OF_VALUES
            for other in others:
                if other != node and (other.kind in NAMES_OF_VALUES) == is_letter:
                    yield Edit(Slip.LETTER, part, other)


def other_events(parts: Sequence[Part], *rows: Node) -> Iterator[Edit]:
    """Within a probability, another event about the same letter: `¬S` for `S`."""
    events = dict.fromkeys(own for row in rows for own in row.walk() if own.kind == "variable")
    for part in (own for own in parts if own.node.kind == "variable"):
        for other in events:
            if other != part.node and names(other) == names(part.node):
                yield Edit(Slip.LETTER, part, unplaced(other))


def running_indices(parts: Sequence[Part]) -> Iterator[Edit]:
    """`x₁` for `xᵢ`, in a sum over i that has no other i."""
    for part in (own for own in parts if own.role == "element" and own.node.kind == "number"):
        for whole in (node for node in part.ancestors if node.kind == "ranged"):
            if whole[1].text not in names(whole[0]):
                yield Edit(Slip.LETTER, part, unplaced(whole[1]))


def letters_for_digits(letters: Sequence[Node]) -> Change:
    def change(part: Part) -> Iterator[Edit]:
        if part.node.kind == "number" and len(part.node.text) == 1:
            yield from (Edit(Slip.LETTER, part, letter) for letter in letters)

    return change


def limits(part: Part) -> Iterator[Edit]:
    if not _is_limit(part):
        return
    node, value = part.node, _whole_number(part.node)
    others = [Node("number", str(own)) for own in (0, 1, 2)]
    if value is not None:
        others += [Node("number", str(own)) for own in (value - 1, value + 1, value * value + 1)]
    elif node.kind == "symbol":
        others += [_sum(_term("+", node), _term(sign, ONE)) for sign in "+-"]
    others += [Node("constant", "oo"), _sum(_term("-", Node("constant", "oo")))]
    for other in dict.fromkeys(others):
        if other != node and not other.text.startswith("-"):
            yield Edit(Slip.LIMIT, part, other)


def rebindings(name: str) -> Change:
    """Let a sum whose body lacks its variable run over this name instead."""

    def change(part: Part) -> Iterator[Edit]:
        node = part.node
        if node.kind in ("ranged", "total") and node[1].text not in names(node[0]):
            text = node.text.replace(f" {node[1].text}", f" {name}")
            renamed = Part(node.become(node.kind, text, *node.children), part.outer, part.at)
            yield Edit(Slip.LETTER, renamed.child(1), symbol(name))

    return change


def transpositions(arrays: Collection[str]) -> Change:
    def change(part: Part) -> Iterator[Edit]:
        node, is_raised = part.node, part.role in ("power", "transpose")
        if node.kind == "transpose" and node[0].text in arrays:
            yield Edit(Slip.TRANSPOSE, part, node[0])
        elif node.kind in NAMES_OF_VALUES and node.text in arrays and not is_raised:
            yield Edit(Slip.TRANSPOSE, part, Node("transpose", "", (node,)))

    return change


def exchanged_transposes(part: Part) -> Iterator[Edit]:
    """`Aᵀ S A` for `A S Aᵀ`."""
    factors = part.node.children if part.node.kind == "product" else ()
    for first, last in combinations(range(len(factors)), 2):
        one, other = factors[first], factors[last]
        if any(a.kind == "transpose" and a[0] == b for a, b in ((one, other), (other, one))):
            between = factors[first + 1 : last]
            if between:
                run = part.child(first, last - first + 1)
                yield Edit(Slip.TRANSPOSE, run, _product(other, *between, one))


def lost_matrices(matrices: Sequence[Node]) -> Change:
    """Put a matrix, its transpose or its inverse after one of the factors."""
    forms = [
        form
        for matrix in matrices
        for form in (matrix, Node("transpose", "", (matrix,)), _power(matrix, MINUS_ONE))
    ]

    def change(part: Part) -> Iterator[Edit]:
        for form in forms if part.role == "product" else ():
            yield Edit(Slip.FACTOR, part, _product(part.node, form))
            if not part.at:
                yield Edit(Slip.FACTOR, part, _product(form, part.node))

    return change


def reorderings(part: Part) -> Iterator[Edit]:
    factors = part.node.children if part.node.kind == "product" else ()
    for at in range(len(factors) - 1):
        yield Edit(Slip.ORDER, part.child(at, 2), _product(factors[at + 1], factors[at]))
