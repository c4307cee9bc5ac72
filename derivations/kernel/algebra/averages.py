"""Sums, integrals and expectations as one thing: a linear operator that keeps signs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from derivations.kernel.algebra.binders import BINDER, bind
from derivations.kernel.algebra.moments import EXPECTATION, expectation, is_random
from derivations.kernel.algebra.powers import LOG, absolute, log
from derivations.kernel.algebra.ring import NONNEGATIVE, NONPOSITIVE, POSITIVE, Atom, Scalar
from derivations.kernel.algebra.signs import is_within
from derivations.kernel.algebra.variables import (
    INTEGRAL,
    bound,
    form_of,
    on,
    range_of,
    split,
    substitute,
)

_MAX_LOG_POWER = 12


@dataclass(frozen=True)
class Average:
    """Over these variables, innermost first; with none, the expectation. Not normalised."""

    variables: tuple[Atom, ...]

    def __call__(self, body: Any) -> Any:
        return bind(self.variables, body) if self.variables else expectation(body)

    def moves(self, atom: Atom) -> bool:
        return on(*self.variables)(atom) if self.variables else is_random(atom)

    @property
    def is_finite(self) -> bool:
        return all(None not in (span.low, span.high) for span in map(range_of, self.variables))

    @property
    def keeps_signs(self) -> bool:
        """An integral from right to left does not."""
        spans = map(range_of, self.variables)
        return all(span.measure != INTEGRAL or span.is_ordered for span in spans)


def recombined(value: Scalar) -> Iterator[tuple[Average, Scalar, Scalar]]:
    """Ways to write `value` as average(body) + rest, each with all the averages of one kind."""
    ring = value.ring
    kinds: dict[tuple[object, ...], list[Atom]] = {}
    for atom in value.atoms:
        if atom.kind is BINDER or (atom.kind is EXPECTATION and not atom.args[1]):
            spans = tuple(map(range_of, atom.args[0])) if atom.kind is BINDER else ()
            kinds.setdefault(spans, []).append(atom)
    for atoms in kinds.values():
        variables: list[Atom] = []
        for old in atoms[0].args[0] if atoms[0].kind is BINDER else ():
            variables.append(bound(ring, range_of(old), value.free | {*variables}))
        average = Average(tuple(variables))
        if not average.keeps_signs or (not variables and is_random(value)):
            continue
        body, rest = ring.zero, value
        for part, coefficient in split(value, atoms.__contains__).items():
            if part.as_atom is not None:
                atom = part.as_atom
                names = (
                    dict(zip(atom.args[0], map(form_of, variables), strict=True))
                    if variables
                    else {}
                )
                body += substitute(atom.args[1 if variables else 0], names) * coefficient
                rest -= part * coefficient
        if body:
            yield average, body, rest


def log_groups(
    value: Scalar, is_wanted: Callable[[Atom], bool]
) -> tuple[list[tuple[Scalar, Scalar]], Scalar]:
    """`value` as Σ w·ln u + rest, with each w ≥ 0 and u > 0. Logarithms of a weight are joined."""
    ring = value.ring
    by_weight: dict[Scalar, list[tuple[Scalar, Scalar]]] = {}
    for part, weight in split(value, lambda atom: atom.kind is LOG and is_wanted(atom)).items():
        if part.as_atom is not None:
            unit = weight / weight.num.leading_coefficient()
            unit = -unit if is_within(unit, NONPOSITIVE) else unit
            if is_within(unit, NONNEGATIVE):
                by_weight.setdefault(unit, []).append((part, weight / unit))
    groups = []
    for unit, logs in by_weight.items():
        shares = [share.num.leading_coefficient() for _, share in logs]
        common = abs(shares[0])
        for share in shares:
            common = common.gcd(share)
        powers = [int((share / common).p) for share in shares]
        if max(map(abs, powers)) <= _MAX_LOG_POWER:
            bases = (absolute(part.atoms[0].args[0]) for part, _ in logs)
            ratio = ring.product(base**power for base, power in zip(bases, powers, strict=True))
            groups.append((unit * common, ratio))
            value -= ring.sum(part * share for part, share in logs) * unit
    return groups, value


def log_sum_bound(average: Average, body: Scalar) -> Scalar | None:
    """A lower bound on the average, by Jensen's inequality: Σ w ln u ≥ W ln(W / Σ w/u), W = Σ w."""
    groups, rest = log_groups(body, average.moves)
    least = average(rest)
    for weight, ratio in groups:
        mass, other = average(weight), average(weight / ratio)
        is_jensen = is_within(mass, POSITIVE) and is_within(other, POSITIVE)
        least += mass * log(mass / other) if is_jensen else mass - other
    return least if groups else None
