"""Matrices as sums of words in non-commuting letters, reduced by rewrite rules.

A relation such as M·M⁻¹ = I becomes a rule from its greatest word to the rest. `complete` adds
the consequences of overlapping rules, a bounded part of Buchberger's algorithm, which is what
proves identities like Woodbury's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import sympy

from derivations.kernel.algebra.powers import is_zero
from derivations.kernel.algebra.ring import Atom, Kind, Ring, Scalar, free_in, once, show
from derivations.kernel.matrices import Identity, ShapeError, Transpose

Word = tuple[Atom, ...]
Shape = tuple[Scalar, Scalar]
_COMPLETION_ROUNDS, _MAX_RULES, _MAX_OVERLAP = 4, 120, 8


class Matrix:
    """The empty word is the identity."""

    def __init__(self, shape: Shape, terms: Iterable[tuple[Word, Scalar]] = ()) -> None:
        self.shape, self.ring = shape, shape[0].ring
        merged: dict[Word, Scalar] = {}
        for word, coefficient in terms:
            merged[word] = merged[word] + coefficient if word in merged else coefficient
        self.terms = {word: coefficient for word, coefficient in merged.items() if coefficient}

    def __add__(self, other: Matrix) -> Matrix:
        if self.shape != other.shape:
            raise ShapeError("a sum of terms with different shapes")
        return Matrix(self.shape, [*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other * -1

    def __mul__(self, scale: Scalar | int) -> Matrix:
        if scale is self.ring.one:
            return self
        return Matrix(self.shape, [(word, own * scale) for word, own in self.terms.items()])

    def __matmul__(self, other: Matrix) -> Matrix:
        if self.shape[1] != other.shape[0]:
            raise ShapeError("a product of matrices whose inner sizes differ")
        products = (
            (left + right, a * b)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
        )
        return Matrix((self.shape[0], other.shape[1]), products).reduced()

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and (self.shape, self.terms) == (other.shape, other.terms)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def __repr__(self) -> str:
        return str(self.shown())

    @once
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(atom for word, own in self.terms.items() for atom in (*word, *own.atoms))

    @once
    def free(self) -> frozenset[Any]:
        return free_in((self.atoms, self.shape))

    @property
    def leading_word(self) -> Word:
        return max(self.terms, key=rank)

    def reduced(self) -> Matrix:
        if not self.ring.word_rules:
            return self
        done, todo = [], list(self.terms.items())
        while todo:
            self.ring.spend()
            word, coefficient = todo.pop()
            if (found := _find_rule(self.ring, word)) is None:
                done.append((word, coefficient))
                continue
            start, end, value = found
            for middle, own in value.terms.items():
                todo.append((word[:start] + middle + word[end:], coefficient * own))
        return Matrix(self.shape, done)

    def mapped(self, walk: Callable[[Any], Any], of_letter: Callable[[Atom], Matrix]) -> Matrix:
        result = Matrix(walk(self.shape))
        for word, coefficient in self.terms.items():
            result += product(result.shape[0], map(of_letter, word)) * walk(coefficient)
        return result

    def derived(
        self, derive: Callable[[Any], Any], of_letter: Callable[[Atom], Matrix | None]
    ) -> Matrix:
        result = Matrix(self.shape, ((word, derive(own)) for word, own in self.terms.items()))
        for word, coefficient in self.terms.items():
            for at, atom in enumerate(word):
                if change := of_letter(atom):
                    factors = [*map(letter, word[:at]), change, *map(letter, word[at + 1 :])]
                    result += product(self.shape[0], factors) * coefficient
        return result

    def shown(self) -> sympy.Expr:
        return sympy.Add(
            *(
                show(own) * (shown_word(word) if word else Identity(show(self.shape[0])))
                for word, own in self.terms.items()
            )
        )


def shape_of(atom: Atom) -> Shape:
    assert atom.shape is not None
    return atom.shape


def shown_word(word: Word) -> sympy.Expr:
    return sympy.Mul(*map(show, word))


def rank(word: Word) -> tuple[int, int, list[int]]:
    """Vectors weigh nothing, so a rule rewrites a matrix before an outer product."""
    weights = (atom.kind.weight for atom in word if 1 not in shape_of(atom) or atom.kind.weight > 1)
    return sum(weights), len(word), [atom.order for atom in word]


def letter(atom: Atom) -> Matrix:
    return of_word((atom,))


def new_letter(kind: Kind, shape: Shape, *args: Any, leaf: Any = None) -> Matrix:
    return letter(shape[0].ring.intern(kind, *args, leaf=leaf, shape=shape)).reduced()


def of_word(word: Word) -> Matrix:
    return Matrix((shape_of(word[0])[0], shape_of(word[-1])[1]), [(word, word[0].ring.one)])


def identity(size: Scalar) -> Matrix:
    return Matrix((size, size), [((), size.ring.one)])


def product(rows: Scalar, factors: Iterable[Matrix]) -> Matrix:
    result = None
    for factor in factors:
        if result is None and factor.shape[0] == rows:
            result = factor.reduced()
        else:
            result = (identity(rows) if result is None else result) @ factor
    return identity(rows) if result is None else result


def transpose(value: Matrix) -> Matrix:
    result = Matrix((value.shape[1], value.shape[0]))
    for word, coefficient in value.terms.items():
        result += product(result.shape[0], map(transposed, reversed(word))) * coefficient
    return result


def transposed(atom: Atom) -> Matrix:
    memo = atom.ring.memo
    if ("transposed", atom) not in memo:
        own, (rows, columns) = atom.kind.transpose(*atom.args), shape_of(atom)
        if own is None:
            own = new_letter(TRANSPOSED, (columns, rows), letter(atom))
        memo["transposed", atom] = own
    return memo["transposed", atom]


def _find_rule(ring: Ring, word: Word) -> tuple[int, int, Matrix] | None:
    for length in range(1, len(word) + 1):
        for start in range(len(word) - length + 1):
            if (value := ring.word_rules.get(word[start : start + length])) is not None:
                return start, start + length, value
    return None


def is_reducible(word: Word) -> bool:
    return bool(word) and _find_rule(word[0].ring, word) is not None


def add_relation(zero: Matrix, may_divide_by: Callable[[Scalar], bool]) -> bool:
    """Learn that `zero` is the zero matrix, and say whether that made a new rule."""
    zero = zero.reduced()
    zero = Matrix(zero.shape, (pair for pair in zero.terms.items() if not is_zero(pair[1])))
    if not zero or not (lead := zero.leading_word) or not may_divide_by(zero.terms[lead]):
        return False
    zero.ring.word_rules[lead] = of_word(lead) - zero * (zero.ring.one / zero.terms[lead])
    return True


def complete(ring: Ring, may_divide_by: Callable[[Scalar], bool]) -> bool:
    """Add rules that follow from the present ones, and say whether there were any."""
    before, seen = len(ring.word_rules), 0
    for _ in range(_COMPLETION_ROUNDS):
        leads = list(ring.word_rules)
        pairs = [
            (a, b) for i, a in enumerate(leads) for j, b in enumerate(leads) if max(i, j) >= seen
        ]
        seen = len(leads)
        for left, right in pairs:
            for consequence in _overlaps(ring, left, right):
                if len(ring.word_rules) < _MAX_RULES:
                    add_relation(consequence, may_divide_by)
    return len(ring.word_rules) > before


def _overlaps(ring: Ring, left: Word, right: Word) -> Iterator[Matrix]:
    """The differences between two ways of rewriting a word that both rules apply to."""
    for start in range(len(left)):
        shared = left[start : start + len(right)]
        whole = left + right[len(shared) :]
        if shared != right[: len(shared)] or whole == right or len(whole) > _MAX_OVERLAP:
            continue
        shape, ways = of_word(whole).shape, []
        for at, lead in ((0, left), (start, right)):
            terms = ring.word_rules[lead].terms.items()
            ways.append(
                Matrix(shape, ((whole[:at] + w + whole[at + len(lead) :], c) for w, c in terms))
            )
        yield ways[0] - ways[1]


TRANSPOSED = Kind(
    "a transpose",
    transpose,
    lambda value: Transpose(show(value)),
    derive=lambda derive, value: transpose(derive(value)),
    transpose=lambda value: value,
)
