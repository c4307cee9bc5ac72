"""Expectations: linear, exchanged with sums, and split over independent factors.

What is given, and all that is made of it, leaves a conditional expectation. The tower rule takes
an inner one away: E[h·E[Y | X]] = E[h·Y] if h is known once X is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import sympy

from derivations.kernel import nodes
from derivations.kernel.algebra.applied import APPLIED
from derivations.kernel.algebra.binders import (
    BINDER,
    bind,
    converges_absolutely,
    linear,
    open_binders,
)
from derivations.kernel.algebra.functions import DELTA, ELEMENT, SYMBOL, delta
from derivations.kernel.algebra.letters import SYMBOL_LETTER
from derivations.kernel.algebra.powers import EXP, exp
from derivations.kernel.algebra.ring import (
    ANY,
    NONZERO,
    Atom,
    Kind,
    Scalar,
    atoms_of,
    free_in,
    show,
)
from derivations.kernel.algebra.signs import sign
from derivations.kernel.algebra.traces import TRACE, entry, tidy, trace, with_binder_opened
from derivations.kernel.algebra.variables import range_of, split, substitute
from derivations.kernel.algebra.words import (
    Matrix,
    Word,
    letter,
    new_letter,
    of_word,
    product,
    transpose,
)
from derivations.kernel.claim import Unsupported

# A random leaf and, for one element of a sequence, its indices; None stands for any element.
Source = tuple[Any, tuple[Scalar, ...] | None]
# Random variables, each a symbol, an element or a matrix, in the order of their atoms.
Given = tuple[Any, ...]


def sources(item: Any) -> frozenset[Source]:
    """The random variables that a form depends on."""
    if not isinstance(item, Atom):
        return frozenset().union(*map(sources, item if isinstance(item, tuple) else atoms_of(item)))
    random = item.ring.random
    if item.free.isdisjoint(random):
        return frozenset()
    if item.kind in (EXPECTATION, MATRIX_EXPECTATION):
        return sources(item.args[1])
    inside = sources(item.args)
    if item.kind is APPLIED:
        return inside | ({(item.args[0], None)} if item.args[0] in random else set())
    if item.kind.binds:
        ends = tuple((range_of(name).low, range_of(name).high) for name in item.args[0])
        return frozenset((leaf, None) for leaf, _ in inside) | sources(ends)
    leaf = item.args[0] if item.kind is SYMBOL_LETTER else item.args[1:2] and item.args[1]
    if item.kind.build is None or not any(leaf is own or leaf == own for own in random):
        return inside
    indices = item.args[2:] if item.kind is SYMBOL_LETTER else item.args[3:]
    return inside | {(leaf, indices if item.kind in (ELEMENT, SYMBOL_LETTER) else ())}


def is_random(item: Any) -> bool:
    return bool(sources(item))


def as_given(variables: Iterable[Any]) -> Given:
    found = {}
    for variable in variables:
        if not is_random(variable):
            raise Unsupported("a mean given what is not random")
        atom = variable.atoms[0]
        is_plain = variable == (atom.value if atom.shape is None else letter(atom))
        if (
            not is_plain
            or atom.kind not in (SYMBOL, ELEMENT, SYMBOL_LETTER)
            or is_random(atom.args)
        ):
            raise Unsupported("a mean given a function of random variables")
        found[atom.order] = variable
    return tuple(found[order] for order in sorted(found))


def _is_open(given: Given, item: Any) -> bool:
    """Whether it is still random once `given` is known."""
    return not sources(item) <= sources(given)


def expectation(value: Any, given: Given = ()) -> Any:
    given = as_given(given)
    is_open = partial(_is_open, given)
    if isinstance(value, Matrix):
        mean = partial(expectation, given=given)
        return linear(tidy(value), is_open, mean, partial(_of_matrix_term, given))
    parts = split(value, is_open).items()
    return value.ring.sum(_of_term(part, given) * coefficient for part, coefficient in parts)


def covariance(left: Any, right: Any, mean: Callable[[Any], Any] = expectation) -> Any:
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return mean(left * right) - mean(left) * mean(right)
    right = transpose(right)
    return mean(left @ right) - mean(left) @ mean(right)


def sifted(index: Atom, part: Scalar) -> Scalar | None:
    """Σₖ E[f(k)·δ(N − k)] = E[f(N)], the law of total expectation."""
    for atom, count in part.terms[0][1]:
        if atom.kind is EXPECTATION and count == 1 and not atom.args[1]:
            rest, body = part / atom.value, atom.args[0]
            has_delta = any(inner.kind is DELTA and index in inner.free for inner in body.atoms)
            if (
                has_delta
                and range_of(index).is_finite_sum
                and _may_leave_mean((index,), body)
                and not is_random(rest)
            ):
                inside = bind((index,), rest * body)
                if not any(inner.kind is BINDER for inner in inside.atoms):
                    return expectation(inside)
    return None


def _may_leave_mean(variables: tuple[Atom, ...], body: Any) -> bool:
    ends = tuple((span.low, span.high) for span in map(range_of, variables))
    return not is_random(ends) and converges_absolutely(variables, body)


def _of_term(part: Scalar, given: Given) -> Scalar:
    ring = part.ring
    if part == 1:
        return part
    ring.spend()
    variables, body = open_binders(part, (), _may_leave_mean, free_in(given))
    if variables:
        return bind(variables, expectation(body, given))
    if (value := _by_tower(part, given)) is not None:
        return value
    if given and _are_independent(ring.independent, part, given):
        return expectation(part)
    if not given and (value := _by_independence(part)) is not None:
        return value
    if (value := _through_traces(part, given)) is not None:
        return value
    return ring.atom(EXPECTATION, part, given)


def _by_tower(part: Scalar, given: Given) -> Scalar | None:
    for atom, _ in part.terms[0][1]:
        if atom.kind is EXPECTATION and not _is_open(
            atom.args[1], (rest := part / atom.value, given)
        ):
            return expectation(rest * atom.args[0], given)
    # Backwards, where a hypothesis gives the inner mean.
    for atom, value in list(part.ring.eliminated.items()):
        if atom.kind is EXPECTATION and _is_open(given, atom.args[1]):
            rest = part / atom.args[0]
            is_closed = not any(
                inner.kind is EXPECTATION and inner.args[1] for inner in value.atoms
            )
            if is_closed and not _is_open(atom.args[1], (rest, given)):
                return expectation(rest * value, given)
    return None


def _factors(part: Scalar) -> list[Scalar]:
    found = []
    for factor, count in part.factors()[1]:
        if (atom := factor.as_atom) is not None and atom.kind is EXP:
            pieces = split(atom.args[0] * count, is_random).items()
            found += [exp(piece * coefficient) for piece, coefficient in pieces]
        else:
            found.append(factor**count)
    return found


def _are_independent(ring_facts: list[frozenset[Any]], left: Any, right: Any) -> bool:
    mine, theirs = sources(left), sources(right)
    leaves = {leaf for leaf, _ in mine | theirs}
    return any(leaves <= fact for fact in ring_facts) and all(
        a != b or (i and j and any(not delta(p - q) for p, q in zip(i, j, strict=False)))
        for a, i in mine
        for b, j in theirs
    )


def _by_independence(part: Scalar) -> Scalar | None:
    ring = part.ring
    if not ring.independent:
        return None
    factors = _factors(part)
    for seed in factors:
        own = ring.product(f for f in factors if sources(f) <= sources(seed))
        rest = ring.product(f for f in factors if not sources(f) <= sources(seed))
        if rest != 1 and _are_independent(ring.independent, own, rest):
            return expectation(own) * expectation(rest) * part.factors()[0]
    # E[f(Xᵢ)·g(Xⱼ)] has two cases, i = j and i ≠ j.
    found = sorted(sources(part), key=repr)
    if len(found) != 2 or found[0][0] != found[1][0] or any(len(i or ()) != 1 for _, i in found):
        return None
    first, second = ([f for f in factors if sources(f) == {source}] for source in found)
    i, j = (indices[0] for _, indices in found if indices)
    is_covered = any(found[0][0] in fact for fact in ring.independent)
    if len(first) + len(second) != len(factors) or not is_covered or (index := i.as_atom) is None:
        return None
    name = index if index.kind.build is None else index.args[1]
    if name not in index.free or name in j.free or index.kind is ELEMENT:
        return None
    apart = expectation(ring.product(first)) * expectation(ring.product(second))
    together = expectation(substitute(ring.product(factors), {name: j}))
    return (apart + delta(i - j) * (together - substitute(apart, {name: j}))) * part.factors()[0]


def _through_traces(part: Scalar, given: Given) -> Scalar | None:
    """E[xᵀAx] = tr(A·E[xxᵀ]) and E[aᵀx·xᵀb] = aᵀ·E[xxᵀ]·b."""
    atoms = [atom for atom, count in part.terms[0][1] for _ in range(count)]
    if part.denominator != 1 or len(atoms) > 2 or any(atom.kind is not TRACE for atom in atoms):
        return None
    is_open = partial(_is_open, given)
    words: list[Matrix] = [atom.args[0] for atom in atoms]
    if len(words) == 2:
        if any(word.shape[0] != 1 for word in words):
            return None
        first, second = words
        first = transpose(first) if is_open(first.leading_word[0]) else first
        second = second if is_open(second.leading_word[0]) else transpose(second)
        whole = first @ second
    else:
        whole = words[0]
    if len(whole.terms) != 1:
        return None
    word = whole.leading_word
    turn = min(
        (word[at:] + word[:at] for at in range(len(word))), key=partial(_random_extent, is_open)
    )
    inside = linear(
        of_word(turn), is_open, partial(expectation, given=given), partial(_of_matrix_term, given)
    )
    return trace(inside) * whole.terms[word]


def _random_extent(is_open: Callable[[Atom], bool], word: Word) -> tuple[int, bool]:
    places = [at for at, atom in enumerate(word) if is_open(atom)]
    return places[-1] - places[0], of_word(word[places[0] : places[-1] + 1]).shape[0] == 1


def _of_matrix_term(given: Given, term: Matrix) -> Matrix:
    [(word, coefficient)] = term.terms.items()
    found = with_binder_opened(word, free_in(given))
    if found and _may_leave_mean(*found) and coefficient == 1:
        return bind(found[0], expectation(found[1], given))
    for at, atom in enumerate(word):
        others = (word[:at], word[at + 1 :], coefficient, given)
        if atom.kind is MATRIX_EXPECTATION and not _is_open(atom.args[1], others):
            factors = [*map(letter, word[:at]), atom.args[0], *map(letter, word[at + 1 :])]
            return expectation(product(term.shape[0], factors) * coefficient, given)
    if given and _are_independent(term.ring.independent, term, given):
        return expectation(term)
    facts = [] if given else term.ring.independent
    if facts and coefficient != 1 and _are_independent(facts, coefficient, word):
        return expectation(of_word(word)) * expectation(coefficient)
    for cut in range(1, len(word) if facts else 0):
        if _are_independent(facts, (coefficient, word[:cut]), word[cut:]):
            return expectation(of_word(word[:cut]) * coefficient) @ expectation(of_word(word[cut:]))
    return new_letter(MATRIX_EXPECTATION, term.shape, term, given)


def _show(body: Any, given: Given) -> sympy.Expr:
    return nodes.Expectation(show(body), *([sympy.Tuple(*map(show, given))] if given else ()))


def _derive(derive: Callable[[Any], Any], body: Any, given: Given) -> Any:
    if any(map(derive, given)):
        raise Unsupported("the derivative of a mean in what it is given")
    return expectation(derive(body), given)


EXPECTATION = Kind(
    "an expectation",
    expectation,
    _show,
    sign=lambda part, _: ANY if sign(part) & NONZERO == NONZERO else sign(part),
    derive=_derive,
    is_average=True,
    is_mean=True,
    is_continuous=False,
)
MATRIX_EXPECTATION = Kind(
    "an expectation",
    expectation,
    _show,
    derive=_derive,
    transpose=lambda term, given: expectation(transpose(term), given),
    is_average=True,
    is_mean=True,
    weight=9,
    entry=lambda term, given, row, column: expectation(entry(term, row, column), given),
)
