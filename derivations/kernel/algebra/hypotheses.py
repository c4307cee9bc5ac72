"""Putting hypotheses to use: signs are learnt, and an equation eliminates one of its atoms."""

from __future__ import annotations

from typing import Any

import sympy

from derivations.kernel import facts
from derivations.kernel.algebra import one_hot, words
from derivations.kernel.algebra.functions import ELEMENT, SYMBOL, delta
from derivations.kernel.algebra.moments import EXPECTATION, is_random
from derivations.kernel.algebra.powers import IMAGINARY, assume_sign, settle
from derivations.kernel.algebra.ring import (
    ANY,
    NONZERO,
    ZERO,
    Atom,
    Ring,
    Scalar,
    atoms_within,
)
from derivations.kernel.algebra.signs import is_within, sign
from derivations.kernel.algebra.traces import tidy
from derivations.kernel.algebra.translate import MASKS, Translator
from derivations.kernel.algebra.variables import substitute
from derivations.kernel.algebra.words import Matrix
from derivations.kernel.claim import Undefined, Unsupported
from derivations.kernel.trees import arguments, head, parts_of

_MAX_INSTANCE_DEPTH = 2


class Contradiction(Exception):
    """The hypotheses cannot all hold."""


def is_surely_nonzero(value: Scalar) -> bool:
    return is_within(value, NONZERO)


def learn(ring: Ring, hypotheses: tuple[sympy.Basic, ...], varying: frozenset[Any]) -> None:
    """What cannot be used is left out, which only makes the claim harder to prove."""
    for fact in hypotheses:
        if isinstance(fact, facts.IsInteger):
            ring.integers.update(fact.args)
        elif isinstance(fact, facts.Random):
            ring.random.update(fact.args)
        elif isinstance(fact, facts.Independent):
            ring.independent.append(frozenset(fact.args))
    general = [fact for fact in hypotheses if isinstance(fact, facts.Every)]
    if general:
        ring.on_new_element = _Instances(ring, general, varying)
    relations = [fact for fact in hypotheses if isinstance(fact, sympy.Rel)]
    relations.sort(key=lambda fact: len(parts_of(fact)))  # The plain ones simplify the others.
    equations = [fact for fact in hypotheses if isinstance(fact, facts.Equation)]
    # Signs come first, so that a coefficient may be divided by, and again for what then changed.
    for statement in [*relations, *equations, *(relations if equations else ())]:
        _state(Translator(ring), statement, varying)


def _state(translate: Translator, statement: Any, varying: frozenset[Any]) -> None:
    try:
        left, right = map(translate, statement.args)
        if (
            isinstance(statement, facts.Equation)
            and isinstance(statement.args[0], sympy.Sum)
            and right == 1
        ):
            index, under, term, _ = translate.opened(statement.args[0])
            one_hot.note(index, under.scalar(term))
    except Unsupported:
        return
    except Undefined as error:
        raise Contradiction from error
    if isinstance(left, Matrix) or isinstance(right, Matrix):
        _equate_matrices(left, right)
        return
    mask = MASKS[getattr(statement, "rel_op", "==")]
    gap = settle(left - right)
    if not any(atom.kind is IMAGINARY for atom in atoms_within(gap)):
        if not sign(gap) & mask:
            raise Contradiction
        if mask != ZERO:
            assume_sign(gap, mask)
    if mask == ZERO and gap and not _has_two_values(gap):
        _eliminate(gap.numerator, left.as_atom, varying)


def _has_two_values(zero: Scalar) -> bool:
    """From y² = 1, y is written with the indicator of y = 1, and so is taken case by case."""
    ring = zero.ring
    if len(zero.atoms) != 1 or (atom := zero.atoms[0]).kind not in (SYMBOL, ELEMENT):
        return False
    roots = [atom.value - factor for factor, _ in zero.numerator.factors()[1]]
    if len(roots) != 2 or any(root.constant is None for root in roots):
        return False
    ring.eliminated[atom] = roots[0] + (roots[1] - roots[0]) * delta(atom.value - roots[1])
    ring.memo.clear()
    return True


def _equate_matrices(left: Any, right: Any) -> None:
    sides = [side for side in (left, right * -1) if isinstance(side, Matrix) or side]
    if not all(isinstance(side, Matrix) for side in sides):
        return
    zero = tidy(sum(sides[1:], sides[0]))
    if list(zero.terms) == [()] and is_surely_nonzero(zero.terms[()]):
        raise Contradiction
    mirror = words.transpose(zero)
    words.add_relation(zero, is_surely_nonzero)
    words.add_relation(mirror, is_surely_nonzero)
    zero.ring.memo.clear()


def _eliminate(zero: Scalar, preferred: Atom | None, varying: frozenset[Any]) -> None:
    ring = zero.ring

    def preference(atom: Atom) -> tuple[bool, ...]:
        is_plain = atom.kind in (SYMBOL, ELEMENT)
        return (
            atom.free.isdisjoint(varying),
            atom is preferred,
            atom.kind is EXPECTATION,
            not is_plain,
        )

    # E[X] must not be rewritten to something random, or it would be averaged a second time.
    candidates = [atom for atom in reversed(zero.atoms) if is_random(atom) == is_random(zero)]
    for atom in sorted(candidates, key=preference, reverse=True):
        line = zero.coefficients(atom) or []
        if len(line) != 2 or not atom.free or not any(map(is_surely_nonzero, line)):
            continue
        if atom.kind is SYMBOL and not atom.args[1].is_Symbol:
            continue
        value = -line[0] / line[1]
        if atom in atoms_within(value) or any(isinstance(n, Atom) for n in value.free - atom.free):
            continue
        mask = sign(atom.value)
        if not sign(value) & mask:
            raise Contradiction
        if mask not in (ANY, ZERO):
            assume_sign(value, mask)
        ring.eliminated[atom] = value
        ring.memo.clear()
        for other, old in list(ring.eliminated.items()):
            if other is not atom and atom in atoms_within(old):
                ring.eliminated[other] = substitute(old, {}, everywhere=True)
        return


class _Instances:
    """States each `Every` for an element that it speaks of, when that element first appears."""

    def __init__(self, ring: Ring, general: list[facts.Every], varying: frozenset[Any]) -> None:
        self.ring, self.varying, self.depth = ring, varying, 0
        self.seen: set[tuple[Any, ...]] = set()
        self.patterns = [
            (part, fact)
            for fact in general
            for part in sympy.preorder_traversal(fact.args[1])
            if set(fact.args[0]) <= set(arguments(part))
        ]

    def __call__(self, leaf: Any, indices: tuple[Scalar, ...]) -> None:
        for pattern, fact in self.patterns:
            names, statement = fact.args
            if head(pattern) != leaf or len(arguments(pattern)) != len(indices):
                continue
            pairs = zip(arguments(pattern), indices, strict=True)
            values = {name: index for name, index in pairs if name in names}
            key = (fact, *(values[name] for name in names))
            if key not in self.seen and self.depth < _MAX_INSTANCE_DEPTH:
                self.seen.add(key)
                self.depth += 1
                try:
                    _state(Translator(self.ring, values, learns=False), statement, self.varying)
                except Contradiction:
                    pass  # The index may lie outside the sequence; the sampler will tell.
                finally:
                    self.depth -= 1
