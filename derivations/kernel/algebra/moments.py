"""Expectations: linear, exchanged with finite sums, and split over independent factors."""

from __future__ import annotations

from typing import Any

from derivations.kernel import nodes
from derivations.kernel.algebra.binders import bind, linear, open_binders
from derivations.kernel.algebra.functions import ELEMENT, delta
from derivations.kernel.algebra.letters import SYMBOL_LETTER
from derivations.kernel.algebra.powers import EXP, exp
from derivations.kernel.algebra.ring import (
    ANY,
    NONZERO,
    Atom,
    Kind,
    Scalar,
    atoms_of,
    show,
)
from derivations.kernel.algebra.signs import sign
from derivations.kernel.algebra.traces import TRACE, entry, tidy, trace, with_binder_opened
from derivations.kernel.algebra.variables import range_of, split, substitute
from derivations.kernel.algebra.words import Matrix, Word, new_letter, of_word, transpose

# A random leaf and, for one element of a sequence, its indices; None stands for any element.
Source = tuple[Any, tuple[Scalar, ...] | None]


def sources(item: Any) -> frozenset[Source]:
    """The random variables that a form depends on."""
    if not isinstance(item, Atom):
        return frozenset().union(*map(sources, item if isinstance(item, tuple) else atoms_of(item)))
    random = item.ring.random
    if item.free.isdisjoint(random) or item.kind in (EXPECTATION, MATRIX_EXPECTATION):
        return frozenset()
    inside = sources(item.args)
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


def expectation(value: Any) -> Any:
    if isinstance(value, Matrix):
        return linear(tidy(value), is_random, expectation, _of_matrix_term)
    parts = split(value, is_random).items()
    return value.ring.sum(_of_term(part) * coefficient for part, coefficient in parts)


def covariance(left: Any, right: Any) -> Any:
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return expectation(left * right) - expectation(left) * expectation(right)
    right = transpose(right)
    return expectation(left @ right) - expectation(left) @ expectation(right)


def _is_fixed_sum(variables: tuple[Atom, ...]) -> bool:
    spans = map(range_of, variables)
    return all(span.is_finite_sum and not is_random((span.low, span.high)) for span in spans)


def _of_term(part: Scalar) -> Scalar:
    ring = part.ring
    if part == 1:
        return part
    ring.spend()
    variables, body = open_binders(part, (), _is_fixed_sum)
    if variables:
        return bind(variables, expectation(body))
    if (value := _by_independence(part)) is not None:
        return value
    if (value := _through_traces(part)) is not None:
        return value
    return ring.atom(EXPECTATION, part)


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


def _through_traces(part: Scalar) -> Scalar | None:
    """E[xᵀAx] = tr(A·E[xxᵀ]) and E[aᵀx·xᵀb] = aᵀ·E[xxᵀ]·b."""
    atoms = [atom for atom, count in part.terms[0][1] for _ in range(count)]
    if part.denominator != 1 or len(atoms) > 2 or any(atom.kind is not TRACE for atom in atoms):
        return None
    words: list[Matrix] = [atom.args[0] for atom in atoms]
    if len(words) == 2:
        if any(word.shape[0] != 1 for word in words):
            return None
        first, second = words
        first = transpose(first) if is_random(first.leading_word[0]) else first
        second = second if is_random(second.leading_word[0]) else transpose(second)
        whole = first @ second
    else:
        whole = words[0]
    if len(whole.terms) != 1:
        return None
    word = whole.leading_word
    turn = min((word[at:] + word[:at] for at in range(len(word))), key=_random_extent)
    inside = linear(of_word(turn), is_random, expectation, _of_matrix_term)
    return trace(inside) * whole.terms[word]


def _random_extent(word: Word) -> tuple[int, bool]:
    places = [at for at, atom in enumerate(word) if is_random(atom)]
    return places[-1] - places[0], of_word(word[places[0] : places[-1] + 1]).shape[0] == 1


def _of_matrix_term(term: Matrix) -> Matrix:
    [(word, coefficient)] = term.terms.items()
    if (found := with_binder_opened(word)) and _is_fixed_sum(found[0]) and coefficient == 1:
        return bind(found[0], expectation(found[1]))
    facts = term.ring.independent
    if facts and coefficient != 1 and _are_independent(facts, coefficient, word):
        return expectation(of_word(word)) * expectation(coefficient)
    for cut in range(1, len(word) if facts else 0):
        if _are_independent(facts, (coefficient, word[:cut]), word[cut:]):
            return expectation(of_word(word[:cut]) * coefficient) @ expectation(of_word(word[cut:]))
    return new_letter(MATRIX_EXPECTATION, term.shape, term)


EXPECTATION = Kind(
    "an expectation",
    expectation,
    lambda part: nodes.Expectation(show(part)),
    sign=lambda part: ANY if sign(part) & NONZERO == NONZERO else sign(part),
    derive=lambda derive, part: expectation(derive(part)),
    is_average=True,
    is_continuous=False,
)
MATRIX_EXPECTATION = Kind(
    "an expectation",
    expectation,
    lambda term: nodes.Expectation(show(term)),
    derive=lambda derive, term: expectation(derive(term)),
    transpose=lambda term: expectation(transpose(term)),
    is_average=True,
    weight=9,
    entry=lambda term, row, column: expectation(entry(term, row, column)),
)
